//! Where a moving shape first meets a solid, by conservative advancement (van den Bergen 2004).
//!
//! Any plane that separates two convex pieces shows how far one can move untouched. The gap along it is measured
//! exactly, so a poor direction costs a step, and never a hit.

use glam::DVec3;
use parry3d_f64::bounding_volume::{Aabb, BoundingVolume};
use parry3d_f64::math::Pose;
use parry3d_f64::query;

use crate::mechanics::collision::collide::{Placed, Separation};
use crate::mechanics::collision::manifold::exact;
use crate::mechanics::collision::piece::Piece;
use crate::mechanics::collision::ray;
use crate::mechanics::shape::solid::Solid;
use crate::mechanics::tolerance::Scale;

/// A graze of a curved side is slowest, and quarters the gap at each step.
const MOST_STEPS: usize = 100;

struct Gap {
    width: f64,
    /// Out of the target.
    normal: DVec3,
    separation: Separation,
    /// The target's nearest point, where that was searched for.
    point: Option<DVec3>,
}

/// Solids this near touch. The second part covers the rounding of their places.
fn tolerance(shape: &Piece, target: &Piece) -> f64 {
    let corners = if target.solid().is_none() { target.radius() } else { 0.0 };
    1e-9 * thickness(shape, target) + 8.0 * f64::EPSILON * (target.centre().length() + corners + shape.radius())
}

fn thickness(shape: &Piece, target: &Piece) -> f64 {
    shape.thickness().min(target.thickness())
}

/// By GJK: the normal out of `target`, and its nearest point.
fn searched(shape: &Piece, target: &Piece) -> Option<(DVec3, DVec3)> {
    let pose = |placed: &Placed| Pose::from_parts(placed.centre, placed.rotation);
    if let (Piece::Solid(own), Piece::Solid(other)) = (shape, target)
        && let Some(Some(nearest)) = own.with_parry(0.0, |first| {
            other.with_parry(0.0, |second| query::contact(&pose(own), first, &pose(other), second, f64::MAX))
        })
    {
        let nearest = nearest.ok().flatten().filter(|found| found.normal2.is_normalized())?;
        return Some((nearest.normal2.normalize(), nearest.point2));
    }
    shape.searched(target, [0.0; 2]).map(|(normal, [_, point])| (normal, point))
}

impl Gap {
    fn between(shape: &Piece, target: &Piece) -> Self {
        let separation = shape.separation(target, tolerance(shape, target));
        let mut gap = Self { width: separation.distance, normal: separation.normal, separation, point: None };
        // The engine finds its direction with a cylinder's rim rounded off, and so can miss a narrow gap beside it.
        let solids = || [shape, target].into_iter().filter_map(Piece::solid);
        let has_rim = solids().any(|solid| matches!(solid, Solid::Cylinder { .. }))
            && !solids().any(|solid| matches!(solid, Solid::Plane | Solid::Point | Solid::Sphere { .. }));
        if has_rim && gap.width.abs() < 0.02 * thickness(shape, target) {
            gap.refine(shape, target);
        }
        gap
    }

    /// parry's direction is noise for solids that touch. Drawing them apart along the true one leaves their nearest
    /// points as they are, so they are drawn apart along the best so far, by less each time.
    fn refine(&mut self, shape: &Piece, target: &Piece) {
        let (mut normal, bias) = (self.normal, tolerance(shape, target));
        for share in [3e-2, 1e-2, 1e-2, 1e-3, 1e-3, 1e-4, 1e-5, 1e-6] {
            let apart = shape.shifted(normal * (share * thickness(shape, target)));
            let Some((found, point)) = searched(&apart, target) else { return };
            (normal, self.point) = (found, Some(point));
            let width = -shape.top(-normal) - target.top(normal);
            if width > self.width + bias {
                (self.width, self.normal) = (width, normal);
            }
        }
    }

    /// The middle of the deepest points, unless a search has found one that lies nearer to both solids.
    fn point(&self, shape: &Piece, target: &Piece) -> DVec3 {
        let near = tolerance(shape, target);
        // A query's point is wanted a thousand times finer than a contact's.
        let mut points = exact::points(shape, target, self.separation, Scale::of(1e-3 * thickness(shape, target)));
        let deepest = points.iter().map(|point| point.gap).fold(f64::INFINITY, f64::min);
        points.retain(|point| point.gap <= deepest + near);
        let middle = points.iter().map(|point| point.position).sum::<DVec3>() / points.len() as f64;
        let error = |point: DVec3| shape.nearest(point).distance(point) + target.nearest(point).distance(point);
        self.point.filter(|point| error(*point) + near < error(middle)).unwrap_or(middle)
    }
}

/// The box of `piece` in the axes of `target`, with room for what counts as touching.
fn box_in(target: &Placed, piece: &Piece) -> Aabb {
    target.box_of(piece).loosened(1e-8 * piece.radius())
}

pub(super) fn touches(shape: &Placed, target: &Placed) -> bool {
    shape.pieces().any(|own| {
        let own_box = box_in(target, &own);
        let mut near = target.pieces_where(|bounds| bounds.intersects(&own_box));
        near.any(|other| Gap::between(&own, &other).width <= tolerance(&own, &other))
    })
}

/// The distance along the unit vector `direction`, the point and the normal.
pub(super) fn cast(
    shape: &Placed,
    direction: DVec3,
    length: f64,
    target: &Placed,
    ignores_start: bool,
) -> Option<(f64, DVec3, DVec3)> {
    let (local, mut best) = (target.axes.mul_transpose_vec3(direction), None);
    for own in shape.pieces() {
        let own_box = box_in(target, &own);
        // Pieces that overlap at the start rank by their depth, so that the deepest gives the way out.
        let entry = |bounds: &Aabb| match ray::into_box(bounds.mins - own_box.maxs, bounds.maxs - own_box.mins, local) {
            Some((0.0, _)) => f64::MIN,
            Some((entry, _)) if entry <= length => entry,
            _ => f64::INFINITY,
        };
        let most = best.map_or(f64::INFINITY, |(rank, _)| rank);
        let found = target.cheapest(most, entry, |other| {
            cast_piece(&own, direction, length, other).filter(|_| !ignores_start || !starts_at(&own, other))
        });
        best = found.map(|(_, found)| found).or(best);
    }
    best.map(|(rank, (point, normal))| (rank.max(0.0), point, normal))
}

/// Whether the two are as near as bodies that rest on each other may be.
fn starts_at(shape: &Piece, target: &Piece) -> bool {
    Gap::between(shape, target).width <= Scale::of(shape.thickness()).slop()
}

/// The distance, or the negative gap of an overlap at the start, with the point and the normal.
fn cast_piece(shape: &Piece, direction: DVec3, length: f64, target: &Piece) -> Option<(f64, (DVec3, DVec3))> {
    if skims(shape, direction, target) {
        return None;
    }
    let (mut distance, mut steps) = (0.0, 0);
    loop {
        // The target moves, and not the shape, so that the numbers are small where they meet.
        let moved = target.shifted(-direction * distance);
        let (gap, near) = (Gap::between(shape, &moved), tolerance(shape, target).max(tolerance(shape, &moved)));
        let closing = -gap.normal.dot(direction);
        if gap.width >= -near && closing <= 4.0 * f64::EPSILON {
            return None;
        }
        if gap.width <= near || steps == MOST_STEPS {
            let rank = if distance == 0.0 { gap.width.min(0.0) } else { distance };
            return Some((rank, (direction * distance + gap.point(shape, &moved), gap.normal)));
        }
        if gap.width - near > (length - distance) * closing {
            return None;
        }
        (distance, steps) = ((distance + gap.width / closing).min(length), steps + 1);
    }
}

/// Whether the shape stays on one side of a triangle's plane until it has passed. It would graze the near edge.
fn skims(shape: &Piece, direction: DVec3, target: &Piece) -> bool {
    let Piece::Triangle(_, front) = *target else { return false };
    // A point that goes straight through would have passed just as it came to the plane.
    let beyond = shape.solid().filter(|solid| solid.is_point()).map_or(0.0, Solid::radius);
    let (passage, near) = ((target.top(direction) + shape.top(-direction)).max(0.0) + beyond, tolerance(shape, target));
    [front, -front].into_iter().any(|normal| {
        let gap = -shape.top(-normal) - target.top(normal);
        gap.min(gap + normal.dot(direction) * passage) >= -near
    })
}
