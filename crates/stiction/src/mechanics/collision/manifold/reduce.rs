//! The four points that stand for many with one normal.

use arrayvec::ArrayVec;
use glam::DVec3;

use super::pair::Corners;
use crate::mechanics::collision::collide::Point;
use crate::mechanics::tolerance::Scale;

/// Heights are taken on this slight slope. Among level points, rounding could else choose one that is not a corner.
const TILT: DVec3 = DVec3::new(3.1e-5, 1.9e-5, 1.3e-5);

pub(super) fn push(corners: &mut Corners, point: Point, normal: DVec3, scale: Scale) {
    if corners.is_full() {
        to_four(corners, normal, scale);
    }
    corners.push(point);
}

/// Keeps the deepest point, then in turn those that a tilt would bring down first: the ones with most lever for their
/// height. Their order stays, and points that add no lever go.
pub(super) fn to_four(corners: &mut Corners, normal: DVec3, scale: Scale) {
    if corners.len() < 2 {
        return;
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
    let mut chosen = 1 << deepest;
    let mut choose = |found: Option<usize>| found.inspect(|place| chosen |= 1 << place).map(|place| spots[place].0);
    let enough = (2.0 * scale.slop()).powi(2);
    if let Some(second) = choose(best(&spots, enough, DVec3::length_squared))
        && let enough = enough * second.length_squared()
        && let Some(third) = choose(best(&spots, enough, |spot| spot.cross(second).length_squared()))
    {
        let up = second.cross(third).normalize();
        let (right, far, left) = (second.cross(up), (third - second).cross(up), up.cross(third));
        choose(best(&spots, enough, |spot| {
            let areas = [right.dot(spot), far.dot(spot - second), left.dot(spot)];
            areas.into_iter().fold(0.0, |most, area| if area > most { area } else { most }).powi(2)
        }));
    }
    let count = u32::count_ones(chosen) as usize;
    for place in 0..count {
        corners[place] = corners[chosen.trailing_zeros() as usize];
        chosen &= chosen - 1;
    }
    corners.truncate(count);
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
