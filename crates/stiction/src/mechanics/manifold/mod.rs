//! The narrow phase of the iterative solver: contact manifolds that last from frame to frame.

use glam::{DVec3, Vec3A, Vec4};
use serde::{Deserialize, Serialize};

use super::collide::{Placed, Point, separate};
use super::regions::regions;
use super::tolerance::Scale;

/// The gap of a lane that holds no point.
pub(crate) const NO_POINT: f32 = 1e20;

/// Up to four points with one normal.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Manifold {
    /// In world axes, pointing at the upper solid.
    pub normal: Vec3A,
    /// In world axes, from the upper solid's centre, on its surface. Unused lanes repeat the first.
    pub points: [Vec3A; 4],
    /// Along the normal; negative in overlap. Unused lanes hold [`NO_POINT`].
    pub gaps: Vec4,
    pub count: u8,
}

impl Manifold {
    /// The deepest of `points`, and those that lie furthest from the ones before.
    fn of(normal: DVec3, points: &[Point]) -> Option<Self> {
        let mut kept = vec![*points.iter().min_by(|left, right| left.gap.total_cmp(&right.gap))?];
        while kept.len() < points.len().min(4) {
            let spread = |point: &Point| kept.iter().map(|own| own.position.distance(point.position)).product::<f64>();
            kept.push(*points.iter().max_by(|left, right| spread(left).total_cmp(&spread(right)))?);
        }
        Some(Self {
            normal: normal.as_vec3a(),
            points: std::array::from_fn(|lane| kept.get(lane).unwrap_or(&kept[0]).position.as_vec3a()),
            gaps: Vec4::from(std::array::from_fn(|lane| kept.get(lane).map_or(NO_POINT, |point| point.gap as f32))),
            count: kept.len() as u8,
        })
    }
}

/// The last direction that separated a pair.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct SeparatingAxis {}

impl SeparatingAxis {
    /// A distance over `reach` that the solids are known to exceed, or None if they may be within reach.
    pub fn clearance(&mut self, upper: &Placed, lower: &Placed, reach: f64, scale: Scale) -> Option<f64> {
        let spheres = lower.centre.length() - upper.solid.radius() - lower.solid.radius();
        let distance = if spheres > reach { spheres } else { separate(upper, lower, scale.skin()).distance };
        (distance > reach).then_some(distance)
    }
}

/// What is kept of a pair within reach from frame to frame.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct ManifoldCache {}

impl ManifoldCache {
    /// Appends the manifolds that have a point within `reach`. Returns whether they are those of the last call.
    pub fn update(
        &mut self,
        upper: &Placed,
        lower: &Placed,
        travel: DVec3,
        reach: f64,
        scale: Scale,
        found: &mut Vec<Manifold>,
    ) -> bool {
        let skin = scale.skin();
        if !upper.solid.is_convex() || !lower.solid.is_convex() {
            let regions = regions(upper, lower, travel, [reach, 0.0], skin).unwrap_or_default();
            found.extend(regions.iter().filter_map(|region| Manifold::of(region.normal, &region.points)));
            return false;
        }
        let (mut separation, mut moved, mut share) = (separate(upper, lower, skin), *lower, 0.0);
        if separation.distance > reach {
            return false;
        }
        for _ in 0..if travel.length() > scale.size / 4.0 { 12 } else { 0 } {
            let wait = separation.distance / travel.dot(separation.normal);
            if separation.distance <= skin || wait <= 0.0 || share + wait > 1.0 {
                break;
            }
            share += wait;
            moved.centre = lower.centre + travel * share;
            separation = separate(upper, &moved, skin);
        }
        let shift = travel.dot(separation.normal) * share;
        if separation.distance <= skin || separation.distance + shift >= 0.0 {
            let mut points = separation.points(upper, &moved);
            points.iter_mut().for_each(|point| point.gap += shift);
            found.extend(Manifold::of(separation.normal, &points));
        }
        false
    }
}
