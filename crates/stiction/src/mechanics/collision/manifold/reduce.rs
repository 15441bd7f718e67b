//! The four points that stand for many with one normal.

use arrayvec::ArrayVec;
use glam::DVec3;

use super::groups::Group;
use super::pair::Corners;
use super::seams;
use crate::mechanics::collision::collide::Point;
use crate::mechanics::tolerance::Scale;

/// Heights are taken on this slight slope. Among level points, rounding could else choose one that is not a corner.
const TILT: DVec3 = DVec3::new(3.1e-5, 1.9e-5, 1.3e-5);

/// The points of one plane so far, which are reduced whenever they fill their room.
pub(super) struct Reduced {
    pub corners: Corners,
    pub spare_tilt: f64,
}

impl Default for Reduced {
    fn default() -> Self {
        Self { corners: Corners::new(), spare_tilt: f64::INFINITY }
    }
}

impl Group for Reduced {
    const PARALLEL: f64 = seams::PARALLEL;
    const IS_EXACT: bool = false;

    fn add(&mut self, points: &[Point], normal: DVec3, scale: Scale) {
        for point in points {
            if self.corners.is_full() {
                self.spare_tilt = self.spare_tilt.min(to_four(&mut self.corners, normal, scale));
            }
            self.corners.push(*point);
        }
    }
}

/// Keeps the deepest point, then in turn those that a tilt would bring down first: the ones with most lever for their
/// height. Their order stays, and points that add no lever go. Returns the tilt that would bring down a fifth.
pub(super) fn to_four(corners: &mut Corners, normal: DVec3, scale: Scale) -> f64 {
    if corners.len() < 2 {
        return f64::INFINITY;
    }
    let height = |point: &Point| point.gap + (point.position - corners[0].position).dot(TILT);
    let lower = |best: (usize, f64), next: (usize, f64)| if next.1 < best.1 { next } else { best };
    let (deepest, least) = corners.iter().map(height).enumerate().fold((0, f64::INFINITY), lower);
    let origin = corners[deepest];
    // With its gap as its height, a point at a crease stands out from the line through its neighbours.
    let mut spots = ArrayVec::<(DVec3, f64), 21>::new();
    spots.extend(corners.iter().map(|point| {
        let apart = point.position - origin.position;
        let weight = 1.0 / (height(point) - least + 4.0 * scale.slop());
        (apart + normal * (point.gap - origin.gap - apart.dot(normal)), weight * weight)
    }));
    let (mut chosen, mut spare_tilt) = (1 << deepest, f64::INFINITY);
    let mut choose = |found: Option<usize>| found.inspect(|place| chosen |= 1 << place).map(|place| spots[place].0);
    let enough = (2.0 * scale.slop()).powi(2);
    if let Some(second) = choose(best(&spots, enough, DVec3::length_squared))
        && let enough = enough * second.length_squared()
        && let Some(third) = choose(best(&spots, enough, |spot| spot.cross(second).length_squared()))
    {
        let up = second.cross(third).normalize();
        let (right, far, left) = (second.cross(up), (third - second).cross(up), up.cross(third));
        let areas = |spot: DVec3| DVec3::new(right.dot(spot), far.dot(spot - second), left.dot(spot));
        if let Some(fourth) = choose(best(&spots, enough, |spot| areas(spot).max_element().max(0.0).powi(2)))
            && spots.len() > 4
        {
            let mut ring = [DVec3::ZERO, second, third, fourth];
            ring[areas(fourth).max_position() + 1..].rotate_right(1);
            spare_tilt = tilt_to_land(&spots, ring, up, 2.0 * scale.slop());
        }
    }
    let count = u32::count_ones(chosen) as usize;
    for place in 0..count {
        corners[place] = corners[chosen.trailing_zeros() as usize];
        chosen &= chosen - 1;
    }
    corners.truncate(count);
    spare_tilt
}

/// The least tilt about the deepest point that lands a spot which lies more than `slack` outside the `ring`.
fn tilt_to_land(spots: &[(DVec3, f64)], ring: [DVec3; 4], up: DVec3, slack: f64) -> f64 {
    let sides: [_; 4] =
        std::array::from_fn(|side| (ring[side], (ring[(side + 1) % 4] - ring[side]).cross(up).normalize_or_zero()));
    let is_outside = |spot: DVec3| sides.iter().any(|(start, outward)| outward.dot(spot - *start) > slack);
    let outside = spots.iter().filter(|(spot, _)| is_outside(*spot));
    outside.map(|(spot, weight)| spot.length_squared() * weight).fold(0.0, f64::max).sqrt().recip()
}

/// The spot with the greatest weighted square of a lever, of those with `enough` of it.
fn best(spots: &[(DVec3, f64)], enough: f64, square: impl Fn(DVec3) -> f64) -> Option<usize> {
    let (mut found, mut to_beat) = (None, 0.0);
    for (place, &(spot, weight)) in spots.iter().enumerate() {
        let square = square(spot);
        if square > enough && square * weight > to_beat {
            (found, to_beat) = (Some(place), square * weight);
        }
    }
    found
}
