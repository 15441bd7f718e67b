//! From pairs of pieces to the contact of whole solids, without the normals of seams and inner edges.
//!
//! Pairs are taken deepest first. One that lies wholly on either side of a plane already taken shares that plane's
//! normal. One whose normal leads toward another piece takes that of its own face. Neither rule needs shared vertices,
//! so both hold across cracks and T-junctions.

use arrayvec::ArrayVec;
use glam::DVec3;
use parry3d_f64::bounding_volume::Aabb;
use smallvec::SmallVec;

use super::candidates::Near;
use super::groups::{Group, Groups};
use super::pair::{self, Corners, Pair};
use crate::mechanics::collision::clip::Feature;
use crate::mechanics::collision::collide::{Found, Placed, Separation};
use crate::mechanics::collision::facets::ball;
use crate::mechanics::collision::piece::Piece;
use crate::mechanics::collision::search::gap;
use crate::mechanics::shape::solid::Solid;
use crate::mechanics::tolerance::Scale;

/// Normals within a quarter of a degree are one.
pub(super) const PARALLEL: f64 = 1.0 - 1e-5;

/// A triangle within about six degrees of the one under a body is met by its face. The gap to its edges differs from
/// that by under 0.5% of a round body's radius, and takes a search.
const SMOOTH: f64 = 0.995;

/// With more pairs than this, the tree finds the pieces round a point sooner than their list does.
const FEW: usize = 24;

/// A plane that the solver will hold, by how far each of its pieces reaches toward the other.
struct Floor {
    normal: DVec3,
    lower: f64,
    upper: f64,
    /// How far the lower solid was moved to find its points.
    shift: DVec3,
    /// The upper piece, if its deepest point lies over the lower one.
    bears: Option<u32>,
}

struct Gathering<'a, Kept> {
    near: &'a [Near<'a>],
    lower: &'a Placed<'a>,
    scale: Scale,
    floors: ArrayVec<Floor, 16>,
    groups: &'a mut Groups<Kept>,
}

/// Adds the points of the pairs that are `near` to `groups`, nearest first. All is in the lower solid's axes.
pub(super) fn gather<Kept: Group>(near: &[Near], lower: &Placed, mut path: DVec3, groups: &mut Groups<Kept>) {
    if near.is_empty() {
        return;
    }
    let mut order: SmallVec<[&Near; 16]> = near.iter().collect();
    let rank = |near: &Near| (near.guess.is_some(), near.separation.distance);
    order.sort_by(|left, right| rank(left).0.cmp(&rank(right).0).then(rank(left).1.total_cmp(&rank(right).1)));
    let (reach, scale) = (groups.reach, groups.scale);
    let mut all = Gathering { near, lower, scale, floors: ArrayVec::new(), groups };
    let (mut inner, mut corners) = (SmallVec::<[(Pair, [u16; 2]); 8]>::new(), Corners::new());
    let mut deepest = f64::INFINITY;
    for next @ Near { upper: above, lower: below, separation, .. } in order {
        let mut pair = Pair { upper: above, lower: below, shift: DVec3::ZERO, separation: *separation };
        all.groups.coats = next.coats;
        if all.hide(pair) {
            continue;
        }
        if !pair::is_fast(path, scale) && all.continue_floor(next, path) {
            continue;
        }
        pair.separation = next.refined(reach, scale);
        if pair.gap() > reach || pair::is_fast(path, scale) && !pair.advance(path, scale) {
            continue;
        }
        if Kept::IS_EXACT {
            pair.make_exact(scale);
        }
        corners.clear();
        if !all.is_real(&pair, &mut corners) {
            inner.push((pair, next.coats));
            continue;
        }
        if corners.is_empty() {
            pair.points(scale, &mut corners);
        }
        let (normal, gap) = (pair.normal(), pair.gap());
        // The path as it is given leads down through the floor, and would pass under the foot of a wall.
        let blocked = (path.dot(normal) - gap.max(0.0)).max(0.0);
        (path, deepest) = (path - normal * blocked, deepest.min(gap));
        all.groups.rim_tilt = all.groups.rim_tilt.min(pair.tilt_along_rim(scale));
        if !all.groups.add(normal, &corners) || near.len() == 1 {
            continue;
        }
        if blocked > scale.margin() && !lower.solid.is_convex() && ball(above).is_none() {
            // A box that meets a ramp with one corner brings the next over it in the same frame.
            pair.shift += (path - pair.shift).clamp_length_max(scale.size / 4.0);
            corners.clear();
            pair.facing(scale, &mut corners);
            all.groups.add(normal, &corners);
        }
        let (shift, bears) = (pair.shift, next.guess.is_none().then_some(next.index));
        all.floors.try_push(Floor { normal, lower: below.top(normal), upper: above.top(-normal), shift, bears }).ok();
    }
    for (pair, coats) in inner {
        all.groups.coats = coats;
        if !all.hide(Pair { shift: DVec3::ZERO, ..pair }) {
            all.mend(pair, path, deepest);
        }
    }
}

fn mean(points: impl Iterator<Item = DVec3>) -> DVec3 {
    let (sum, count) = points.fold((DVec3::ZERO, 0.0), |(sum, count), point| (sum + point, count + 1.0));
    sum / count
}

impl<Kept: Group> Gathering<'_, Kept> {
    /// If a floor parts the pair, it cannot meet in another way while that holds, and it takes the floor's normal.
    fn hide(&mut self, mut pair: Pair) -> bool {
        let slop = self.scale.slop();
        let parts = |floor: &&Floor| {
            pair.lower.top(floor.normal) <= floor.lower + slop && pair.upper.top(-floor.normal) <= floor.upper + slop
        };
        let Some(&Floor { normal, shift, .. }) = self.floors.iter().find(parts) else { return false };
        let mut corners = Corners::new();
        if normal.dot(pair.normal()) > PARALLEL && pair.lower.solid().is_some() {
            pair.points(self.scale, &mut corners);
        } else if ball(pair.upper).is_none() {
            (pair.separation.normal, pair.shift) = (normal, shift);
            pair.facing(self.scale, &mut corners);
        }
        self.groups.add(normal, &corners);
        true
    }

    /// Adds a triangle by its face, if it carries on smoothly from the one that its upper piece lies over.
    fn continue_floor(&mut self, near: &Near, path: DVec3) -> bool {
        let (Piece::Triangle(_, front), Some(_)) = (&near.lower, near.guess) else { return false };
        let leads = |floor: &&Floor| {
            floor.bears == Some(near.index)
                && front.dot(floor.normal).abs() > SMOOTH
                && -near.lower.top(-floor.normal) <= floor.lower + self.scale.slop()
        };
        let Some(floor) = self.floors.iter().find(leads) else { return false };
        let (normal, mut corners) = (*front * front.dot(floor.normal).signum(), Corners::new());
        let shift = if path.dot(normal) > self.scale.skin() { path } else { DVec3::ZERO };
        let separation = Separation { normal, ..near.separation };
        Pair { upper: &near.upper, lower: &near.lower, shift, separation }.facing(self.scale, &mut corners);
        self.groups.add(normal, &corners);
        true
    }

    /// Whether `normal` would push a body down through a height field.
    fn is_under(&self, normal: DVec3) -> bool {
        normal.y < -0.1 && self.is_height_field()
    }

    fn is_height_field(&self) -> bool {
        matches!(self.lower.solid, Solid::Mesh(mesh) if mesh.grid.is_some())
    }

    /// Whether the lower solid has the pair's normal, and not only its piece: just off the piece, along the normal, no
    /// other is nearer. It leaves the pair's points in `corners` if it needed them.
    fn is_real(&self, pair: &Pair, corners: &mut Corners) -> bool {
        let (normal, margin) = (pair.normal(), self.scale.margin());
        if self.is_under(normal) {
            return false;
        }
        let is_front = matches!(pair.lower, Piece::Triangle(_, front) if front.dot(normal).abs() > 1.0 - 1e-9);
        if is_front || self.near.len() == 1 || self.lower.solid.is_convex() {
            return true;
        }
        let touch = match (pair.separation.found, pair.lower) {
            (Found::Point(position) | Found::Searched(position) | Found::Features(Some(position)), _) => {
                position - normal * pair.separation.distance
            }
            (_, Piece::Triangle(corners, _)) => {
                let level = pair.lower.top(normal) - self.scale.skin();
                mean(corners.iter().copied().filter(|corner| corner.dot(normal) >= level)) + pair.shift
            }
            _ => {
                pair.points(self.scale, corners);
                let deep = corners.iter().filter(|point| point.gap <= pair.gap() + margin);
                mean(deep.map(|point| point.position - normal * point.gap)) + pair.shift.project_onto_normalized(normal)
            }
        };
        let probe = pair.lower.nearest(touch - pair.shift) + normal * (margin / 2.0);
        let own = pair.lower.nearest(probe).distance(probe) * PARALLEL;
        let is_nearer = |piece: &Piece| piece.nearest(probe).distance_squared(probe) < own * own;
        if self.near.len() <= FEW {
            return !self.near.iter().any(|other| !std::ptr::eq(&other.lower, pair.lower) && is_nearer(&other.lower));
        }
        !self.lower.pieces_where(|bounds| gap(bounds, &Aabb::new(probe, probe)) < own).any(|piece| is_nearer(&piece))
    }

    /// Adds a pair whose own normal is false. `deepest` is the least gap of the pairs whose normals are real.
    fn mend(&mut self, pair: Pair, path: DVec3, deepest: f64) {
        let (scale, mut on_face, mut corners) = (self.scale, pair, Corners::new());
        on_face.separation.normal = match *pair.lower {
            Piece::Triangle(_, front) if self.is_height_field() => front,
            Piece::Triangle([corner, ..], front) => front * front.dot(pair.upper.centre() - corner).signum(),
            Piece::Solid(_) => {
                let mut face = Feature::empty();
                pair::feature(pair.lower, self.groups.first_normal().unwrap_or(pair.normal()), &mut face);
                face.normal
            }
        };
        // A body that is about to cross a crease is not yet over the face beyond it.
        let rest = path - pair.shift;
        if rest.dot(pair.normal()) > pair.separation.distance.max(0.0) {
            on_face.shift += rest.clamp_length_max(scale.size / 4.0);
        }
        on_face.facing(scale, &mut corners);
        // A face that shows much more overlap than the solids have is not the one that the body came through.
        let is_alone = pair.gap() < 0.0 && deepest > scale.slop();
        let least = 2.0 * deepest.min(pair.gap()).min(0.0) - scale.margin() / 4.0;
        if is_alone || corners.iter().all(|point| point.gap >= least) {
            self.groups.add(on_face.normal(), &corners);
        } else if !self.is_under(pair.normal()) {
            corners.clear();
            pair.points(scale, &mut corners);
            self.groups.add(pair.normal(), &corners);
        }
    }
}
