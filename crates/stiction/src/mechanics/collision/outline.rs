//! Convex outlines, and the few points that stand for many in one contact.

use glam::{DVec2, DVec3};

use crate::mechanics::collision::collide::{Point, Points};

/// The corners that a patch can bear on.
const MOST_POINTS: usize = 8;

/// The points as they are seen against `normal`.
pub(crate) fn flattened(points: impl Iterator<Item = DVec3>, normal: DVec3) -> Vec<DVec2> {
    let (first, second) = normal.any_orthonormal_pair();
    points.map(|point| DVec2::new(point.dot(first), point.dot(second))).collect()
}

/// Those of `chosen` that are corners of their outline, anticlockwise (Andrew 1979). A corner stands out by more than
/// `tolerance`. Points in a line give its ends, where parry's outline would panic.
pub(crate) fn convex(flat: &[DVec2], mut chosen: Vec<usize>, tolerance: f64) -> Vec<usize> {
    chosen.sort_by(|&left, &right| flat[left].x.total_cmp(&flat[right].x).then(flat[left].y.total_cmp(&flat[right].y)));
    if chosen.len() < 2 {
        return chosen;
    }
    let mut ring: Vec<usize> = Vec::with_capacity(chosen.len() + 1);
    for _ in 0..2 {
        let start = ring.len();
        for &next in &chosen {
            while let [.., before, last] = ring[start..]
                && (flat[last] - flat[before]).perp_dot(flat[next] - flat[last]) <= 0.0
            {
                ring.pop();
            }
            ring.push(next);
        }
        ring.pop();
        chosen.reverse();
    }
    let mut place = 0;
    while place < ring.len() && ring.len() > 1 {
        let [before, here, after] = around(flat, &ring, place);
        if from_line(here, before, after) <= tolerance {
            ring.remove(place);
        } else {
            place += 1;
        }
    }
    ring
}

fn around(flat: &[DVec2], ring: &[usize], place: usize) -> [DVec2; 3] {
    [ring.len() - 1, 0, 1].map(|step| flat[ring[(place + step) % ring.len()]])
}

fn from_line(point: DVec2, start: DVec2, end: DVec2) -> f64 {
    let share = (point - start).dot(end - start) / start.distance_squared(end).max(f64::MIN_POSITIVE);
    point.distance(start.lerp(end, share.clamp(0.0, 1.0)))
}

/// How far `point` lies outside the outline.
fn beyond(flat: &[DVec2], ring: &[usize], point: DVec2) -> f64 {
    let sides = || (0..ring.len()).map(|place| (flat[ring[place]], flat[ring[(place + 1) % ring.len()]]));
    if ring.len() > 2 && sides().all(|(start, end)| (end - start).perp_dot(point - start) >= 0.0) {
        return 0.0;
    }
    sides().map(|(start, end)| from_line(point, start, end)).fold(f64::INFINITY, f64::min)
}

/// Drops the corners that add least area until `most` are left. `kept` stays.
fn thin(flat: &[DVec2], ring: &mut Vec<usize>, most: usize, kept: usize) {
    let worth = |ring: &[usize], place: usize| {
        let [before, here, after] = around(flat, ring, place);
        if ring[place] == kept { f64::INFINITY } else { (here - before).perp_dot(after - here) }
    };
    if ring.len() <= most {
        return;
    }
    let mut worths: Vec<f64> = (0..ring.len()).map(|place| worth(ring, place)).collect();
    while ring.len() > most {
        let least = (0..ring.len()).min_by(|&left, &right| worths[left].total_cmp(&worths[right])).unwrap_or(0);
        ring.remove(least);
        worths.remove(least);
        for place in [least + ring.len() - 1, least].map(|place| place % ring.len()) {
            worths[place] = worth(ring, place);
        }
    }
}

/// At most eight of `points`, in order: the outline of those that touch, and those that a tilt would bring down first.
pub(crate) fn reduced(points: &[Point], normal: DVec3, skin: f64) -> Points {
    let all = || 0..points.len();
    let Some(deepest) = all().min_by(|&left, &right| points[left].gap.total_cmp(&points[right].gap)) else {
        return Points::new();
    };
    let flat = flattened(points.iter().map(|point| point.position - points[deepest].position), normal);
    let (height, tolerance) = (|index: usize| points[index].gap - points[deepest].gap, 1e-3 * skin);
    let (touching, mut raised): (Vec<_>, Vec<_>) = all().partition(|&index| height(index) <= 2.0 * skin);
    let mut kept = convex(&flat, touching, tolerance);
    raised.retain(|&index| beyond(&flat, &kept, flat[index]) > tolerance);
    thin(&flat, &mut kept, MOST_POINTS - raised.len().min(2), deepest);
    let middle = kept.iter().map(|&index| flat[index]).sum::<DVec2>() / kept.len() as f64;
    while kept.len() < MOST_POINTS && !raised.is_empty() {
        let ring = convex(&flat, kept.clone(), tolerance);
        let mut soonest = (0.0, None);
        raised.retain(|&index| {
            let lever = beyond(&flat, &ring, flat[index]);
            // The skin makes the far end of a straight edge win over the points along it.
            let urgency = lever / (height(index) + skin);
            if lever > tolerance && urgency > soonest.0 {
                soonest = (urgency, Some(index));
            }
            lever > tolerance
        });
        let Some(next) = soonest.1 else { break };
        kept.push(next);
    }
    kept.sort_by(|&left, &right| bearing(flat[left] - middle).total_cmp(&bearing(flat[right] - middle)));
    kept.into_iter().map(|index| points[index]).collect()
}

/// A number that grows with the angle of `direction`.
fn bearing(direction: DVec2) -> f64 {
    (1.0 - direction.x / direction.abs().element_sum().max(f64::MIN_POSITIVE)).copysign(direction.y)
}

/// The point of a convex polygon that is nearest to `point`, and whether it lies straight under it.
/// The corners run anticlockwise about `normal`.
pub(crate) fn nearest_on(corners: &[DVec3], normal: DVec3, point: DVec3) -> (DVec3, bool) {
    let (mut nearest, mut start) = (None::<DVec3>, corners[corners.len() - 1]);
    for &end in corners {
        let (along, apart) = (end - start, point - start);
        // A point over an edge that two faces share must not fall between them by rounding.
        if normal.cross(along).dot(apart) < -1e-12 * along.length_squared() {
            let foot = start + along * (apart.dot(along) / along.length_squared()).clamp(0.0, 1.0);
            nearest =
                nearest.filter(|known| known.distance_squared(point) < foot.distance_squared(point)).or(Some(foot));
        }
        start = end;
    }
    nearest.map_or((point - normal * normal.dot(point - start), true), |foot| (foot, false))
}
