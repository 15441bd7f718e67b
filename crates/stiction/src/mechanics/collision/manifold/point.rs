//! Where a point meets a mesh. It has no depth by which to tell two sides apart, so it meets only the fronts of triangles.

use glam::DVec3;
use parry3d_f64::bounding_volume::{Aabb, BoundingVolume};
use parry3d_f64::query::{Ray, RayCast};
use smallvec::SmallVec;

use super::groups::{Group, Groups};
use crate::mechanics::collision::collide::{Placed, Point};
use crate::mechanics::collision::outline::nearest_on;
use crate::mechanics::collision::piece::Piece;
use crate::mechanics::collision::search::gap;

/// The surfaces that one frame's path may be turned by: a floor and two walls leave it nowhere to go.
const MOST_TURNS: usize = 3;

/// A triangle, as the point sees it.
struct Face<'a> {
    piece: Piece<'a>,
    front: DVec3,
    /// How far the point lies in front of its plane, and from its nearest point.
    height: f64,
    distance: f64,
    is_under: bool,
}

impl<'a> Face<'a> {
    fn of(piece: Piece<'a>, point: DVec3) -> Option<Self> {
        let Piece::Triangle(corners, front) = piece else { return None };
        let (foot, is_under) = nearest_on(&corners, front, point);
        Some(Self { piece, front, height: front.dot(point - corners[0]), distance: foot.distance(point), is_under })
    }
}

/// All is in the mesh's axes, and the mesh moves by `path`. A point less than `depth` behind the nearest triangle has
/// sunk through that.
pub(super) fn gather(point: DVec3, mesh: &Placed, mut path: DVec3, depth: f64, groups: &mut Groups<impl Group>) {
    // A point within `graze` of a triangle is on it. That is more than it may sink into the one beside.
    let (slop, graze) = (groups.scale.slop(), 2.0 * groups.scale.slop());
    let (spot, range) = (Aabb::new(point, point), (groups.reach - path.length()).max(depth));
    let near = mesh.pieces_where(|bounds| gap(bounds, &spot) <= range).filter_map(|piece| Face::of(piece, point));
    let mut near: SmallVec<[Face; 8]> = near.collect();
    near.sort_by(|left, right| left.distance.total_cmp(&right.distance));

    // What lies wholly below a floor that holds cannot be met.
    let is_hidden = |face: &Face, floors: &[Face]| {
        floors.iter().any(|floor| face.piece.top(floor.front) <= floor.piece.top(floor.front) + slop)
    };
    let mut floors = SmallVec::<[Face; 4]>::new();
    let nearest = &near[..near.partition_point(|face| face.distance <= near[0].distance + 1e-6 * slop)];
    // Behind a valley it lies under neither side, but within the angle of their normals.
    let is_behind = |face: &Face| {
        let spread = nearest.iter().map(|other| other.front.dot(face.front)).fold(1.0, f64::min).max(0.0);
        face.height < 0.0 && face.distance < depth && (face.is_under || -face.height >= spread * face.distance)
    };
    let sunk = if nearest.iter().all(is_behind) { nearest.len() } else { 0 };
    for (place, face) in near.into_iter().enumerate() {
        let is_met = place < sunk || face.distance <= graze && face.height >= -slop;
        // One that is only near is kept in case the point is pushed. A plane that the path crosses would deflect a miss.
        let is_clear = face.is_under && face.height >= path.dot(face.front).max(0.0);
        if (is_met || is_clear) && !is_hidden(&face, &floors) {
            groups.add(face.front, &[Point { position: point, gap: face.height }]);
            floors.extend(is_met.then_some(face));
        }
    }
    for _ in 0..MOST_TURNS {
        for floor in &floors {
            path -= floor.front * (path.dot(floor.front) - floor.height.max(0.0)).max(0.0);
        }
        let pierced = |piece| {
            let face = Face::of(piece, point).filter(|face| face.height >= -slop && !is_hidden(face, &floors))?;
            let share = Some(face.height.max(0.0) / path.dot(face.front)).filter(|_| path.dot(face.front) > 0.0)?;
            let there = point - path * share;
            (share < 1.0 && piece.nearest(there).distance(there) <= graze).then_some((share, face))
        };
        let ahead =
            mesh.pieces_where(|bounds| bounds.loosened(graze).intersects_local_ray(&Ray::new(point, -path), 1.0));
        let Some((_, face)) = ahead.filter_map(pierced).min_by(|left, right| left.0.total_cmp(&right.0)) else {
            return;
        };
        groups.add(face.front, &[Point { position: point, gap: face.height }]);
        floors.push(face);
    }
}
