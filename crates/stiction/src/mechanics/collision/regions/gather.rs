//! The pairs of pieces that are within reach of each other.

use glam::DVec3;
use parry3d_f64::bounding_volume::Aabb;
use parry3d_f64::query::Ray;
use parry3d_f64::query::RayCast;

use super::pair::Pair;
use super::{PARALLEL, SLOP};
use crate::mechanics::collision::collide::Placed;
use crate::mechanics::collision::facets::along;
use crate::mechanics::collision::manifold::triangle;
use crate::mechanics::collision::piece::Piece;
use crate::mechanics::collision::search::gap;
use crate::mechanics::shape::solid::Solid;

/// A fast body has more pieces than this within reach in all directions. Only those along its path are then taken.
const CROWD: usize = 256;

pub(super) fn pairs<'a>(
    upper: &Placed<'a>,
    lower: &Placed<'a>,
    travel: DVec3,
    [reach, sunk]: [f64; 2],
    skin: f64,
) -> Vec<Pair<'a>> {
    // A point has no depth by which to find a surface that it has sunk through.
    let depth = if upper.solid.is_point() { upper.solid.radius() + sunk } else { 0.0 };
    let (mut pairs, mut near) = (Vec::new(), Vec::new());
    for own in upper.pieces() {
        if own.centre().distance(lower.centre) > own.radius() + lower.solid.radius() + reach {
            continue;
        }
        let own_box = if lower.solid.is_convex() { Aabb::new_invalid() } else { lower.box_of(&own) };
        near.extend(lower.pieces_where(|bounds| gap(bounds, &own_box) <= reach.max(depth)).take(CROWD + 1));
        if near.len() > CROWD {
            let path = Ray::new(own_box.center(), lower.axes.mul_transpose_vec3(-travel));
            // The floor will turn the path, and stop the part of it that leads down.
            let width =
                own_box.half_extents() + (reach - travel.length()).max(depth) + travel.length().min(own.radius());
            near.clear();
            near.extend(lower.pieces_where(|bounds| bounds.add_half_extents(width).intersects_local_ray(&path, 1.0)));
        }
        pairs.extend(
            near.drain(..)
                .filter(|other| !is_clear(&own, other, reach.max(depth), skin))
                .map(|other| Pair::new(own, other, DVec3::ZERO, skin))
                .filter(|pair| pair.gap() <= reach.max(depth)),
        );
    }
    if upper.solid.is_point() {
        keep_fronts(&mut pairs, depth, skin);
    }
    pairs
}

/// Whether a box is out of `reach` of a triangle, by a test that takes a tenth of the time of the general one.
fn is_clear(own: &Piece, other: &Piece, reach: f64, skin: f64) -> bool {
    let (Piece::Solid(placed), Piece::Triangle(corners, front)) = (own, other) else { return false };
    let Solid::Cuboid { half } = *placed.solid else { return false };
    triangle::cuboid(placed, half, corners, *front, skin).distance > reach + skin
}

/// A point meets only the fronts of triangles. If the nearest has it less than `depth` behind, it has sunk through that.
fn keep_fronts(pairs: &mut Vec<Pair>, depth: f64, skin: f64) {
    if let Some(nearest) = pairs.iter_mut().min_by(|left, right| left.gap().total_cmp(&right.gap()))
        && let Piece::Triangle(_, front) = nearest.lower
        && nearest.normal().dot(front) < -PARALLEL
        && nearest.gap() < depth
    {
        nearest.separation = along(&nearest.upper, &nearest.lower, front);
    }
    pairs.retain(|pair| match pair.lower {
        Piece::Triangle([corner, ..], front) => {
            pair.normal() == front || front.dot(pair.upper.centre() - corner) >= -SLOP * skin
        }
        Piece::Solid(_) => true,
    });
}
