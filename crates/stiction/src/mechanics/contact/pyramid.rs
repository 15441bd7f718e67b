//! Friction within a regular polygon in place of a circle.
//!
//! The limit is `p² + twist² ≤ limit²`, where `p` is the largest part of the sliding friction across any facet.

use std::f64::consts::PI;

use glam::{DMat3, DVec2, DVec3, Vec3Swizzles};

use crate::mechanics::contact::friction;
use crate::mechanics::spatial::invert;

/// The direction of each facet that is not opposite an earlier one, turned on by `share` of a facet.
fn directions(facets: u8, share: f64) -> impl Iterator<Item = DVec2> {
    (0..facets / 2).map(move |facet| DVec2::from_angle(2.0 * PI * (f64::from(facet) + share) / f64::from(facets)))
}

/// The least limit that `friction` lies within.
pub(crate) fn size(facets: u8, friction: DVec3) -> f64 {
    directions(facets, 0.0).map(|across| across.dot(friction.xy()).abs()).fold(0.0, f64::max).hypot(friction.z)
}

/// As [`friction::bounded`]. The answer lies inside, on a facet or on an edge, and each of those is an ellipse's problem.
pub(crate) fn bounded(facets: u8, response: &DMat3, free: DVec3, limit: f64, precision: f64) -> (DVec3, bool) {
    let inside = -(invert(response) * free);
    if size(facets, inside) <= limit {
        return (inside, limit > 0.0);
    }
    // The best of `start + x · first + z · third` with x² + z² ≤ limit².
    let best = |start: DVec3, first: DVec3, third: DVec3| {
        let basis = DMat3::from_cols(first, DVec3::ZERO, third);
        let mut reduced = basis.transpose() * *response * basis;
        reduced.y_axis.y = reduced.x_axis.x;
        let slip = basis.mul_transpose_vec3(free + *response * start);
        start + basis * friction::bounded(&reduced, slip, limit, precision).0
    };
    let on_facet = |across: DVec2| {
        // Friction along the facet is unbounded, and so stops all slip that way.
        let along = across.perp().extend(0.0);
        let stopping = |slip: DVec3| along * (-along.dot(slip) / along.dot(*response * along));
        let [first, third] = [across.extend(0.0), DVec3::Z].map(|axis| axis + stopping(*response * axis));
        best(stopping(free), first, third)
    };
    let on_edge = |toward: DVec2| best(DVec3::ZERO, toward.extend(0.0) / (PI / f64::from(facets)).cos(), DVec3::Z);
    let energy = |friction: &DVec3| friction.dot(*response * *friction / 2.0 + free);
    let faces =
        directions(facets, 0.0).map(on_facet).filter(|friction| size(facets, *friction) <= limit * (1.0 + 1e-9));
    let least =
        faces.chain(directions(facets, 0.5).map(on_edge)).min_by(|left, right| energy(left).total_cmp(&energy(right)));
    (least.unwrap_or_default(), false)
}
