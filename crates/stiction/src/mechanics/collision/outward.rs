//! The way out of a convex solid from a point, in closed form.
//!
//! The line to the nearest point gives no direction for a point that lies on the surface, as a point mass at rest does.

use glam::DVec3;

use crate::mechanics::collision::collide::Placed;
use crate::mechanics::shape::solid::Solid;

/// A point that lies within this share of a solid's size of a face is on it, and takes its normal even at its edge.
const ROUNDING: f64 = 1e-12;

/// The outward normal of `placed` nearest to `point`, and the point's signed distance.
pub(super) fn outward(placed: &Placed, point: DVec3) -> (DVec3, f64) {
    let local = placed.axes.mul_transpose_vec3(point - placed.centre);
    let round = |apart: DVec3, radius: f64, otherwise: DVec3| (apart.normalize_or(otherwise), apart.length() - radius);
    let (normal, distance) = match *placed.solid {
        Solid::Cuboid { half } => {
            let (normal, distance) = past_corner(local.abs() - half, half.max_element());
            (normal * local.signum(), distance)
        }
        Solid::Cylinder { radius, half_height } => {
            let (radial, beyond) = round(local.with_y(0.0), radius, DVec3::X);
            let outside = DVec3::new(beyond, local.y.abs() - half_height, f64::NEG_INFINITY);
            let (normal, distance) = past_corner(outside, radius.max(half_height));
            (radial * normal.x + DVec3::Y * (normal.y * local.y.signum()), distance)
        }
        Solid::Capsule { radius, half_height } => {
            round(local - DVec3::Y * local.y.clamp(-half_height, half_height), radius, DVec3::X)
        }
        Solid::Sphere { radius } => round(local, radius, DVec3::Y),
        Solid::Point | Solid::Refused(_) => round(local, 0.0, DVec3::Y),
        Solid::Hull(ref hull) => hull.outward(local),
        Solid::Compound(_) | Solid::Mesh(_) => round(local - placed.local(placed.nearest(point)), 0.0, DVec3::Y),
        Solid::Plane => (DVec3::Y, local.y),
    };
    (placed.axes * normal, distance)
}

/// For a point that lies `outside` each of three faces that meet at right angles.
fn past_corner(outside: DVec3, size: f64) -> (DVec3, f64) {
    let apart = outside.max(DVec3::ZERO);
    if apart.length() > ROUNDING * size {
        (apart.normalize(), apart.length())
    } else {
        (DVec3::AXES[outside.max_position()], outside.max_element())
    }
}
