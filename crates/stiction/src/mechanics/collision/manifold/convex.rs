//! The normal and distance between two convex pieces, by the cheapest method that suits them.

use glam::{DVec3, Vec3};

use super::gjk::{self, Guess};
use super::{pair, triangle};
use crate::mechanics::collision::clip::Feature;
use crate::mechanics::collision::collide::{Found, Placed, Point, Separation, broad_face, cuboids};
use crate::mechanics::collision::facets::ball;
use crate::mechanics::collision::outward::outward;
use crate::mechanics::collision::piece::Piece;
use crate::mechanics::shape::solid::Solid;
use crate::mechanics::tolerance::Scale;

/// In overlap beyond this share of the size, a way out that is only the best nearby may be far from the best.
pub(super) const SHALLOW: f64 = 0.06;

/// The radius round the point or line that is the core of a sphere or a capsule.
pub(super) fn rounding(solid: &Solid) -> f64 {
    match *solid {
        Solid::Sphere { radius } | Solid::Capsule { radius, .. } => radius,
        _ => 0.0,
    }
}

/// The point of a solid that is foremost along the unit vector `direction`.
#[inline]
pub(super) fn foremost(placed: &Placed, direction: DVec3) -> DVec3 {
    let radius = rounding(placed.solid);
    let is_sphere = matches!(placed.solid, Solid::Sphere { .. });
    direction * radius + if is_sphere { placed.centre } else { Piece::Solid(*placed).support(direction, radius) }
}

/// The normal and the one point of a convex pair, if either is a sphere.
#[inline]
pub(super) fn with_sphere(upper: &Placed, lower: &Placed) -> Option<(DVec3, Point)> {
    let (normal, distance, radius) = match (upper.solid, lower.solid) {
        (&Solid::Sphere { radius }, &Solid::Sphere { radius: other }) => {
            let apart = upper.centre - lower.centre;
            (apart.normalize_or(DVec3::Y), apart.length() - other, radius)
        }
        (&Solid::Sphere { radius }, other) if other.is_convex() => {
            let (normal, distance) = outward(lower, upper.centre);
            (normal, distance, radius)
        }
        (other, &Solid::Sphere { radius }) if other.is_convex() => {
            let (away, distance) = outward(upper, lower.centre);
            return Some((-away, Point { position: lower.centre - away * distance, gap: distance - radius }));
        }
        _ => return None,
    };
    Some((normal, Point { position: upper.centre - normal * radius, gap: distance - radius }))
}

/// Beyond `enough`, the distance may be less than the true one.
pub(super) fn separate(upper: &Piece, lower: &Piece, guess: &mut Guess, enough: f64, scale: Scale) -> Separation {
    let shallow = -SHALLOW * scale.size;
    let closed = match (upper, lower) {
        (Piece::Solid(above), Piece::Solid(below)) => of_solids(above, below, shallow, scale),
        (Piece::Solid(above), Piece::Triangle(corners, front)) => {
            triangle::over_face(above, corners, *front, enough, scale)
                .or_else(|| triangle::beside(above, corners, *front, scale))
        }
        _ => None,
    };
    if let Some(separation) = closed {
        *guess = Guess::along(separation.normal);
        return separation;
    }
    if ball(upper).or(ball(lower)).is_some() {
        return upper.separation(lower, scale.skin());
    }
    if guess.normal == Vec3::ZERO {
        let is_flat = matches!(lower.solid(), None | Some(Solid::Cuboid { .. }));
        let foot = if is_flat { lower.nearest(upper.centre()) } else { lower.centre() };
        *guess = Guess::along((upper.centre() - foot).normalize_or(DVec3::Y));
    }
    let mut found = gjk::separate(upper, lower, guess, enough, scale);
    if found.distance < shallow {
        found = upper.separation(lower, scale.skin());
        *guess = Guess::along(found.normal);
    } else if found.distance <= enough && has_cylinder(upper, lower) {
        // The search is noisy on a curved side, so a face that separates as well is preferred.
        for (piece, side) in [(upper, -1.0), (lower, 1.0)] {
            let mut face = Feature::empty();
            pair::feature(piece, found.normal * side, &mut face);
            let normal = face.normal * side;
            let distance = -upper.top(-normal) - lower.top(normal);
            if distance > found.distance - 0.1 * scale.skin() {
                found = Separation { normal, distance, ..found };
            }
        }
    }
    found
}

pub(super) fn has_cylinder(upper: &Piece, lower: &Piece) -> bool {
    [upper, lower].iter().any(|piece| matches!(piece.solid(), Some(Solid::Cylinder { .. })))
}

fn of_solids(upper: &Placed, lower: &Placed, shallow: f64, scale: Scale) -> Option<Separation> {
    if let Some((normal, Point { position, gap })) = with_sphere(upper, lower) {
        return Some(Separation { normal, distance: gap, found: Found::Point(position) });
    }
    if let Some(normal) = broad_face(upper, lower) {
        return Some(Separation { normal, distance: -upper.top(-normal) - lower.top(normal), found: Found::Face });
    }
    match (upper.solid, lower.solid) {
        (&Solid::Cuboid { half }, &Solid::Cuboid { half: other }) => {
            Some(cuboids(upper, half, lower, other, scale.skin()))
        }
        (&Solid::Capsule { radius, half_height }, &Solid::Capsule { radius: other, half_height: half }) => {
            let [point, foot] = between_segments(
                [upper.centre, upper.axes.y_axis * half_height],
                [lower.centre, lower.axes.y_axis * half],
            );
            let (normal, length) = (point - foot).normalize_and_length();
            let (position, is_across) =
                (point - normal * radius, upper.axes.y_axis.dot(lower.axes.y_axis).abs() < 0.999);
            let found = if is_across { Found::Point(position) } else { Found::Features(Some(position)) };
            (length > scale.skin()).then_some(Separation { normal, distance: length - radius - other, found })
        }
        (_, &Solid::Cuboid { half }) => {
            let (normal, distance, _) = over_cuboid(upper, lower, half)?;
            (distance > shallow).then_some(Separation { normal, distance, found: Found::Features(None) })
        }
        (&Solid::Cuboid { half }, _) => {
            let (away, distance, point) = over_cuboid(lower, upper, half)?;
            let found = Found::Features(Some(point - away * distance));
            (distance > shallow).then_some(Separation { normal: -away, distance, found })
        }
        _ => None,
    }
}

/// The nearest points of two segments, each given by its middle and the step to one end (Ericson 2005).
pub(super) fn between_segments([middle, own]: [DVec3; 2], [centre, other]: [DVec3; 2]) -> [DVec3; 2] {
    let share = |above: f64, below: f64| (above / (below + f64::MIN_POSITIVE)).clamp(-1.0, 1.0);
    let (own_square, shared, other_square) = (own.length_squared(), own.dot(other), other.length_squared());
    let (along_own, along_other) = (own.dot(middle - centre), other.dot(middle - centre));
    let area = (own_square * other_square - shared * shared).abs();
    let theirs =
        share(along_other + shared * share(shared * along_other - along_own * other_square, area), other_square);
    [middle + own * share(shared * theirs - along_own, own_square), centre + other * theirs]
}

/// The normal of a box's face, the gap to it and the deepest point of `solid`, if that point lies over the face.
fn over_cuboid(solid: &Placed, cuboid: &Placed, half: DVec3) -> Option<(DVec3, f64, DVec3)> {
    let centre = cuboid.local(solid.centre);
    let axis = (centre.abs() - half).max_position();
    let normal = cuboid.axes.col(axis) * centre[axis].signum();
    let point = foremost(solid, -normal);
    let mut outside = cuboid.local(point).abs() - half;
    outside[axis] = 0.0;
    (outside.max_element() <= 0.0).then(|| (normal, (point - cuboid.centre).dot(normal) - half[axis], point))
}
