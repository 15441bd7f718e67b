//! Where a moving shape first meets a solid, by conservative advancement (van den Bergen 2004).
//!
//! Any plane that separates the two shows how far the shape can move untouched. The gap along it is measured exactly, so
//! a poor direction costs a step, and never a hit.

use glam::DVec3;
use parry3d_f64::math::Pose;
use parry3d_f64::query;

use crate::mechanics::collide::{Placed, Separation, separate};
use crate::mechanics::solid::Solid;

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
fn tolerance(shape: &Placed, target: &Placed) -> f64 {
    1e-9 * thickness(shape, target) + 8.0 * f64::EPSILON * (target.centre.length() + shape.solid.radius())
}

fn thickness(shape: &Placed, target: &Placed) -> f64 {
    shape.solid.thickness().min(target.solid.thickness())
}

impl Gap {
    fn between(shape: &Placed, target: &Placed) -> Self {
        let separation = separate(shape, target, tolerance(shape, target));
        let mut gap = Self { width: separation.distance, normal: separation.normal, separation, point: None };
        // The engine finds its direction with a cylinder's rim rounded off, and so can miss a narrow gap beside it.
        let solids = [shape.solid, target.solid];
        let has_rim = solids.iter().any(|solid| matches!(solid, Solid::Cylinder { .. }))
            && !solids.iter().any(|solid| matches!(solid, Solid::Plane | Solid::Point | Solid::Sphere { .. }));
        if has_rim && gap.width.abs() < 0.02 * thickness(shape, target) {
            gap.refine(shape, target);
        }
        gap
    }

    /// parry's direction is noise for solids that touch. Drawing them apart along the true one leaves their nearest
    /// points as they are, so they are drawn apart along the best so far, by less each time.
    fn refine(&mut self, shape: &Placed, target: &Placed) {
        let (mut normal, bias) = (self.normal, tolerance(shape, target));
        for share in [3e-2, 1e-2, 1e-2, 1e-3, 1e-3, 1e-4, 1e-5, 1e-6] {
            let apart = Pose::from_parts(shape.centre + normal * (share * thickness(shape, target)), shape.rotation);
            let place = Pose::from_parts(target.centre, target.rotation);
            let nearest = shape.with_parry(0.0, |first| {
                target.with_parry(0.0, |second| query::contact(&apart, first, &place, second, f64::MAX))
            });
            let Some(nearest) = nearest.ok().flatten().filter(|found| found.normal2.is_normalized()) else { return };
            (normal, self.point) = (nearest.normal2.normalize(), Some(nearest.point2));
            let width = -shape.top(-normal) - target.top(normal);
            if width > self.width + bias {
                (self.width, self.normal) = (width, normal);
            }
        }
    }

    /// The middle of the deepest points, unless a search has found one that lies nearer to both solids.
    fn point(&self, shape: &Placed, target: &Placed) -> DVec3 {
        let (mut points, near) = (self.separation.points(shape, target), tolerance(shape, target));
        let deepest = points.iter().map(|point| point.gap).fold(f64::INFINITY, f64::min);
        points.retain(|point| point.gap <= deepest + near);
        let middle = points.iter().map(|point| point.position).sum::<DVec3>() / points.len() as f64;
        let error = |point: DVec3| shape.nearest(point).distance(point) + target.nearest(point).distance(point);
        self.point.filter(|point| error(*point) + near < error(middle)).unwrap_or(middle)
    }
}

pub(super) fn touches(shape: &Placed, target: &Placed) -> bool {
    Gap::between(shape, target).width <= tolerance(shape, target)
}

/// The distance along the unit vector `direction`, the point and the normal.
pub(super) fn cast(shape: &Placed, direction: DVec3, length: f64, target: &Placed) -> Option<(f64, DVec3, DVec3)> {
    let (mut distance, mut steps) = (0.0, 0);
    loop {
        // The target moves, and not the shape, so that the numbers are small where they meet.
        let moved = Placed { centre: target.centre - direction * distance, ..*target };
        let (gap, near) = (Gap::between(shape, &moved), tolerance(shape, target).max(tolerance(shape, &moved)));
        let closing = -gap.normal.dot(direction);
        if gap.width >= -near && closing <= 4.0 * f64::EPSILON {
            return None;
        }
        if gap.width <= near || steps == MOST_STEPS {
            return Some((distance, direction * distance + gap.point(shape, &moved), gap.normal));
        }
        if gap.width - near > (length - distance) * closing {
            return None;
        }
        (distance, steps) = ((distance + gap.width / closing).min(length), steps + 1);
    }
}
