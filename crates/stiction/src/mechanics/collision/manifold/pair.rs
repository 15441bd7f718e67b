//! Two convex pieces, and the points at which they face each other.

use std::f64::consts::FRAC_1_SQRT_2;

use arrayvec::ArrayVec;
use glam::DVec3;
use smallvec::SmallVec;

use super::convex;
use super::gjk::Guess;
use crate::mechanics::collision::clip::{Feature, crossing, push_all, side_by_side};
use crate::mechanics::collision::collide::{Found, Placed, Point, Separation};
use crate::mechanics::collision::facets::{self, EDGE_ON, onto_line};
use crate::mechanics::collision::outline::reduced;
use crate::mechanics::collision::piece::Piece;
use crate::mechanics::shape::solid::Solid;
use crate::mechanics::tolerance::Scale;

/// Room for the sixteen corners of one clip, the nearest point, and the four that stand for those before.
pub(super) type Corners = ArrayVec<Point, 21>;

/// Flat pieces are met in a few steps, and a graze of a round one in about this many.
const MOST_STEPS: usize = 12;

/// Whether the plane between a pair where they are now could be far from the one in which they meet.
pub(super) fn is_fast(travel: DVec3, scale: Scale) -> bool {
    travel.length_squared() > (scale.size / 4.0).powi(2)
}

#[derive(Clone, Copy)]
pub(super) struct Pair<'a> {
    pub upper: &'a Piece<'a>,
    /// Where it now lies.
    pub lower: &'a Piece<'a>,
    /// How far the lower piece was moved to find the separation.
    pub shift: DVec3,
    pub separation: Separation,
}

impl Pair<'_> {
    pub fn normal(&self) -> DVec3 {
        self.separation.normal
    }

    /// Along the normal, as the pieces now lie.
    pub fn gap(&self) -> f64 {
        self.separation.distance + self.shift.dot(self.normal())
    }

    /// Moves the pair to where `path` brings them together, or else to a plane between them that it does not cross
    /// (Mirtich 1996). Returns false if that plane is on the far side, where it would count as overlap now.
    pub fn advance(&mut self, path: DVec3, scale: Scale) -> bool {
        let (mut share, skin) = (0.0, scale.skin());
        let mut guess = Guess::along(self.normal());
        for _ in 0..MOST_STEPS {
            let (distance, closing) = (self.separation.distance, path.dot(self.normal()));
            if distance <= skin || closing * (1.0 - share) <= distance {
                break;
            }
            share += distance / closing;
            self.shift = path * share;
            let moved = self.lower.shifted(self.shift);
            self.separation = convex::separate(self.upper, &moved, &mut guess, f64::INFINITY, scale);
        }
        self.separation.distance <= skin || self.gap() >= 0.0
    }

    /// Takes an exact normal in place of one that a search has found.
    pub fn make_exact(&mut self, scale: Scale) {
        if let Found::Searched(_) = self.separation.found {
            self.separation = self.upper.separation(&self.lower.shifted(self.shift), scale.skin());
        }
    }

    /// Appends at least one point, with its gap as the pieces now lie.
    pub fn points(&self, scale: Scale, corners: &mut Corners) {
        let (Separation { normal, found, .. }, gap, first) = (self.separation, self.gap(), corners.len());
        // A search finds the gap only to the skin.
        let (nearest, error) = match found {
            Found::Point(position) => return corners.push(Point { position, gap }),
            Found::Face => return self.over_plane(scale, corners),
            Found::Features(None) => (None, scale.slop()),
            Found::Features(nearest) => (nearest, scale.skin() / 2.0),
            Found::Searched(nearest) => (Some(nearest), scale.slop()),
        };
        self.facing(scale, corners);
        // The two faces need not hold the edges that cross, and an octagon misses the rim between its corners.
        if corners[first..].iter().all(|point| point.gap > gap + error) {
            let (upper, lower) = (self.upper, &self.lower.shifted(self.shift));
            let closer = |point: DVec3, _| upper.nearest(lower.nearest(point));
            let mut position = nearest.unwrap_or_else(|| (0..2).fold(upper.support(-normal, 0.0), closer));
            if convex::has_cylinder(upper, lower) {
                position = onto_line(upper, lower, normal, position);
            }
            corners.push(Point { position, gap });
        }
    }

    /// The tilt that rolls a cylinder on its rim until that lies a skin below its present lowest point. At a lean `θ`, a
    /// tilt `δ` across it lowers the rim by `r (√(θ² + δ²) − θ)`.
    pub fn tilt_along_rim(&self, scale: Scale) -> f64 {
        let of = |piece: &Piece| {
            let Piece::Solid(Placed { solid: Solid::Cylinder { radius, .. }, axes, .. }) = piece else { return None };
            let (lean, sunk) = (axes.y_axis.cross(self.normal()).length(), scale.skin() / radius);
            (lean < FRAC_1_SQRT_2).then(|| (sunk * (sunk + 2.0 * lean)).sqrt())
        };
        [self.upper, self.lower].into_iter().filter_map(of).fold(f64::INFINITY, f64::min)
    }

    /// The lower piece is a plane, as far as the upper one can tell.
    fn over_plane(&self, scale: Scale, corners: &mut Corners) {
        let (Piece::Solid(upper), normal) = (self.upper, self.normal()) else { return };
        let level = self.lower.top(normal);
        let point = |position: DVec3| Point { position, gap: position.dot(normal) - level };
        let Solid::Hull(hull) = upper.solid else {
            return corners.extend(Feature::of(upper, -normal).corners.iter().copied().map(point));
        };
        let low = hull.leading(upper.axes.mul_transpose_vec3(-normal));
        let low: SmallVec<[Point; 16]> = low.map(|corner| point(upper.centre + upper.axes * corner)).collect();
        if low.spilled() { corners.extend(reduced(&low, normal, scale.skin())) } else { corners.extend(low) }
    }

    /// Appends the points at which one piece lies over the other along the normal. There may be none.
    pub fn facing(&self, scale: Scale, corners: &mut Corners) {
        let (normal, moved) = (self.normal(), self.shift.dot(self.normal()));
        let (mut above, mut below) = (Feature::empty(), Feature::empty());
        if !(feature(self.upper, -normal, &mut above) && feature(self.lower, normal, &mut below)) {
            let all =
                reduced(&facets::facing(self.upper, &self.lower.shifted(self.shift), normal), normal, scale.skin());
            return corners.extend(all.into_iter().map(|point| Point { gap: point.gap + moved, ..point }));
        }
        below.corners.iter_mut().for_each(|corner| *corner += self.shift);
        let squareness = |own: &Feature| if own.corners.len() > 2 { own.normal.dot(normal).abs() } else { 0.0 };
        let (upper_square, lower_square) = (squareness(&above), squareness(&below));
        // The slack keeps the four corners of a box that lies nearly square on its twin.
        if lower_square >= EDGE_ON && lower_square >= upper_square - 1e-9 {
            below.cover(&mut above.corners, normal, scale.slop());
            let point = |&position: &DVec3| Point { position, gap: below.height(position, normal) + moved };
            corners.extend(above.corners.iter().map(point));
        } else if upper_square >= EDGE_ON {
            above.cover(&mut below.corners, -normal, scale.slop());
            corners.extend(below.corners.iter().map(|&corner| {
                let gap = above.height(corner, -normal);
                Point { position: corner + normal * gap, gap: gap + moved }
            }));
        } else if let (&[start, end], &[other_start, other_end]) = (&above.corners[..], &below.corners[..]) {
            let shared = side_by_side([start, end], [other_start, other_end], normal);
            let crossed = || crossing([start, end], [other_start, other_end], normal);
            let points = shared.iter().copied().chain(shared.is_empty().then(crossed).flatten());
            corners.extend(points.map(|point| Point { gap: point.gap + moved, ..point }));
        }
    }
}

/// Fills `feature` with the part of `piece` that is foremost along `toward`. Returns false if that cannot stand for it.
pub(super) fn feature(piece: &Piece, toward: DVec3, feature: &mut Feature) -> bool {
    match piece {
        &Piece::Triangle([first, second, third], front) => {
            let is_front = front.dot(toward) >= 0.0;
            feature.normal = if is_front { front } else { -front };
            push_all(&mut feature.corners, if is_front { [first, second, third] } else { [third, second, first] });
        }
        Piece::Solid(Placed { solid: Solid::Hull(hull), centre, axes, .. }) => {
            let face = hull.foremost_face(axes.mul_transpose_vec3(toward));
            feature.normal = *axes * hull.faces[face].normal;
            if hull.rings[face].len() > feature.corners.capacity() / 2 || hull.is_slender() {
                return false;
            }
            feature.corners.extend(hull.rings[face].iter().map(|&corner| *centre + *axes * hull.corners[corner]));
        }
        Piece::Solid(placed) => {
            feature.fill(placed, toward);
            return !feature.corners.is_empty();
        }
    }
    true
}

/// Holds back the centre of the smaller solid, if `travel` takes it to the other's surface in the plane of `normal`,
/// where they have this `deepest` point.
///
/// A hard hit on a corner can spin a body by radians in a frame. The corner's straight path then clears a wall while
/// the body goes through it.
pub(super) fn core([upper, lower]: [&Placed; 2], normal: DVec3, deepest: Point, travel: DVec3) -> Option<Point> {
    let is_upper = upper.solid.radius() <= lower.solid.radius() || matches!(lower.solid, Solid::Mesh(_));
    let (small, large, side) = if is_upper { (upper, lower, 1.0) } else { (lower, upper, -1.0) };
    let height = side * (small.centre - deepest.position).dot(normal) + if is_upper { deepest.gap } else { 0.0 };
    let (closing, radius) = (travel.dot(normal), small.solid.core_radius());
    let gap = height - radius;
    if small.solid.swing() == 0.0 || gap >= closing || gap <= deepest.gap.max(0.0) {
        return None;
    }
    let foot = small.centre - (travel * (gap / closing) + normal * radius) * side;
    let position = if is_upper { upper.centre - normal * radius } else { lower.centre + normal * height };
    (large.nearest(foot).distance(foot) <= small.solid.thickness() / 8.0).then_some(Point { position, gap })
}
