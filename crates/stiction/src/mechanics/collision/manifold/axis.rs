//! The cheap test that a pair is still out of reach.

use std::cell::Cell;

use glam::{DQuat, DVec3, Vec3, Vec3A};
use parry3d_f64::bounding_volume::Aabb;
use parry3d_f64::partitioning::BvhNode;
use serde::{Deserialize, Serialize};

use super::convex;
use super::gjk::Guess;
use crate::mechanics::collision::collide::{Placed, broad_face};
use crate::mechanics::collision::piece::Piece;
use crate::mechanics::collision::search::gap;
use crate::mechanics::tolerance::Scale;

/// The last direction that separated a pair, in the lower solid's axes. It is zero until there is one.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct SeparatingAxis(Vec3);

impl SeparatingAxis {
    /// A distance over `reach` that the solids are known to exceed, or None if they may be within reach.
    pub fn clearance(&mut self, upper: &Placed, lower: &Placed, reach: f64, scale: Scale) -> Option<f64> {
        let (apart, radii) = (upper.centre - lower.centre, upper.solid.radius() + lower.solid.radius());
        if apart.length_squared() > (radii + reach).powi(2) {
            return Some(apart.length() - radii).filter(|distance| *distance > reach);
        }
        let distance = if upper.solid.is_convex() && lower.solid.is_convex() {
            self.of_convex(upper, lower, reach, scale)
        } else if let Some(normal) = broad_face(upper, lower) {
            -upper.top(-normal) - lower.top(normal)
        } else if lower.solid.is_convex() {
            by_boxes(upper, lower, reach, scale)
        } else {
            by_boxes(lower, upper, reach, scale)
        };
        (distance > reach).then_some(distance)
    }

    /// Toward the upper solid, if there is one and the lower solid has this `rotation`.
    pub fn direction(&self, rotation: DQuat) -> Option<Vec3A> {
        (self.0 != Vec3::ZERO).then(|| rotation.as_quat() * Vec3A::from(self.0))
    }

    fn of_convex(&mut self, upper: &Placed, lower: &Placed, reach: f64, scale: Scale) -> f64 {
        let mut normal = DVec3::ZERO;
        if self.0.is_normalized() {
            normal = lower.axes * self.0.as_dvec3();
            let distance = -upper.top(-normal) - lower.centre.dot(normal) - lower.solid.reach(self.0.as_dvec3());
            if distance > reach {
                return distance;
            }
        }
        // An axis that only just separates would fail again in the next frame.
        let (above, below) = (Piece::Solid(*upper), Piece::Solid(*lower));
        let separation = convex::separate(&above, &below, &mut Guess::along(normal), 4.0 * reach, scale);
        self.0 = lower.axes.mul_transpose_vec3(separation.normal).as_vec3();
        separation.distance
    }
}

/// Never more than the distance from the pieces of `many` to `other`. The search ends at the first within `reach`.
fn by_boxes(many: &Placed, other: &Placed, reach: f64, scale: Scale) -> f64 {
    let Some(tree) = many.tree() else { return 0.0 };
    // A point that lies less than its radius behind a triangle has sunk through it.
    let depth = if other.solid.is_point() { other.solid.radius() } else { 0.0 };
    let extent = other.solid.extent(&(many.axes.transpose() * other.axes)) + depth;
    let own = Aabb::from_half_extents(many.local(other.centre), extent);
    // Looking further than this costs more than asking again.
    let horizon = 2.0 * reach + scale.size / 4.0;
    let least = Cell::new(horizon);
    let is_near = |node: &BvhNode| {
        let distance = gap(&node.aabb(), &own);
        if node.is_leaf() {
            least.set(least.get().min(distance));
        }
        distance <= least.get()
    };
    tree.leaves(is_near).any(|_| least.get() <= reach);
    least.get()
}
