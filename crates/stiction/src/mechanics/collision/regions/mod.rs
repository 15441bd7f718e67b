//! Where two solids touch, if either is made of many pieces.
//!
//! Each pair of pieces within reach is followed along the frame's path, loses any normal that the whole solids do not
//! have, and joins the pairs that touch in the same plane.

mod gather;
mod inner;
mod pair;

use glam::DVec3;

use crate::mechanics::collision::collide::{Placed, Point, Points, separate};
use crate::mechanics::collision::outline::reduced;
use inner::Surroundings;
use pair::{Pair, Touch};

/// The regions of one pair of solids. Those that the frame's path reaches are kept first.
const MOST_REGIONS: usize = 8;

/// The surfaces that one frame's path may be turned by: a floor and two walls leave it nowhere to go.
const MOST_TURNS: usize = 3;

/// Normals within about 1e-4 rad are one. Those of a flat mesh in single precision differ by less.
const PARALLEL: f64 = 1.0 - 5e-9;

/// Overlap under this many skins is left alone, as in [`crate::mechanics::tolerance::Scale::slop`].
const SLOP: f64 = 3.0;

/// One flat region of contact.
pub(crate) struct Region {
    /// It points at the upper solid.
    pub normal: DVec3,
    /// On the upper solid, in order round the region, with their gaps as the solids now lie.
    pub points: Points,
    /// How far the pieces that touch lie from their middle, on average. A table's legs resist a twist with this lever.
    pub stance: f64,
}

/// The regions that come within `reach`, nearest first, or else a distance that the solids are known to exceed.
///
/// `travel` is how far the lower solid moves in the frame, as seen from the upper one. `reach` includes that.
/// `sunk` is how far a point may lie under a soft surface.
pub(crate) fn regions(
    upper: &Placed,
    lower: &Placed,
    travel: DVec3,
    [reach, sunk]: [f64; 2],
    skin: f64,
) -> Result<Vec<Region>, f64> {
    let surroundings = Surroundings { lower, skin };
    let pairs = gather::pairs(upper, lower, travel, [reach, sunk], skin);
    if pairs.is_empty() {
        return Err(reach);
    }
    let (pairs, path) = followed(pairs, travel, &surroundings);
    let mut touches = surroundings.touches(pairs, path);
    touches.retain(|touch| touch.deepest.gap <= reach);
    if touches.is_empty() {
        return Err(separate(upper, lower, skin).distance);
    }
    touches.sort_by(|left, right| right.is_met.cmp(&left.is_met).then(left.deepest.gap.total_cmp(&right.deepest.gap)));
    let mut groups: Vec<(Touch, Vec<(DVec3, f64)>)> = Vec::new();
    for touch in touches {
        let is_full = groups.len() == MOST_REGIONS;
        match groups.iter_mut().find(|(group, _)| belongs(&touch, group, skin)) {
            Some((group, feet)) => {
                feet.extend(foot(&touch, group.deepest.gap, skin));
                group.points.extend(touch.points);
            }
            None if is_full => {}
            None => {
                let feet = foot(&touch, touch.deepest.gap, skin).into_iter().collect();
                groups.push((touch, feet));
            }
        }
    }
    groups.sort_by(|(left, _), (right, _)| left.deepest.gap.total_cmp(&right.deepest.gap));
    let region = |(group, feet): (Touch, Vec<(DVec3, f64)>)| {
        let mut points = reduced(&group.points, group.normal, skin);
        points.extend(core(upper, &group, travel));
        let whole = feet.iter().map(|(_, weight)| weight).sum::<f64>().max(f64::MIN_POSITIVE);
        let middle = feet.iter().map(|(centre, weight)| centre * (weight / whole)).sum::<DVec3>();
        let stance = feet.iter().map(|(centre, weight)| centre.distance(middle) * weight / whole).sum();
        Region { normal: group.normal, points, stance }
    };
    Ok(groups.into_iter().map(region).collect())
}

/// The pairs where the path brings them, and that path as the surfaces that it meets will turn it.
///
/// The path as it is given leads down through the floor, and would pass under the foot of a ramp.
fn followed<'a>(mut pairs: Vec<Pair<'a>>, mut path: DVec3, surroundings: &Surroundings) -> (Vec<Pair<'a>>, DVec3) {
    let (skin, mut met) = (surroundings.skin, Vec::new());
    let first_across = |pairs: &[Pair], path: DVec3| {
        let is_across = |pair: &Pair| pair.is_met(skin) && path.dot(pair.normal()) > pair.gap().max(0.0) + 0.1 * skin;
        let mut across: Vec<usize> = (0..pairs.len()).filter(|&place| is_across(&pairs[place])).collect();
        across.sort_by(|&left, &right| {
            pairs[left].shift.length_squared().total_cmp(&pairs[right].shift.length_squared())
        });
        // What the body lies on comes before the side of the next piece, which may prove to be a seam.
        across
            .into_iter()
            .find(|&place| surroundings.is_real(&pairs[place]) && !surroundings.is_seam(&pairs[place], pairs))
    };
    loop {
        let may_turn = met.len() < MOST_TURNS;
        let (place, pair) = match first_across(&pairs, path).filter(|_| may_turn) {
            Some(place) => (place, pairs[place]),
            None => {
                let mut advanced: Vec<Pair> = pairs.iter().map(|pair| pair.advanced(path, skin)).collect();
                let Some(place) = first_across(&advanced, path).filter(|_| may_turn) else {
                    advanced.splice(0..0, met);
                    return (advanced, path);
                };
                (place, advanced[place])
            }
        };
        path -= pair.normal() * (path.dot(pair.normal()) - pair.gap().max(0.0));
        pairs.swap_remove(place);
        met.push(pair);
    }
}

/// The middle of the part of `touch` that lies as deep as `gap`, and its area. A line or a point counts as a skin wide.
fn foot(touch: &Touch, gap: f64, skin: f64) -> Option<(DVec3, f64)> {
    let corners = || touch.points.iter().filter(|point| point.gap <= gap + 2.0 * skin).map(|point| point.position);
    let centre = corners().reduce(|sum, corner| sum + corner)? / corners().count() as f64;
    let edges = corners().zip(corners().cycle().skip(1));
    let area =
        edges.map(|(from, to)| (from - centre).cross(to - centre).length() + from.distance(to) * skin).sum::<f64>();
    Some((centre, area / 2.0 + skin * skin))
}

/// Whether `touch` can be part of the same patch as `group`. Its level matters only for the lever of its friction.
fn belongs(touch: &Touch, group: &Touch, skin: f64) -> bool {
    let above = (touch.deepest.position - group.deepest.position).dot(group.normal);
    let below = above - (touch.deepest.gap - group.deepest.gap);
    touch.normal.dot(group.normal) > PARALLEL && (!touch.is_met || above.abs().min(below.abs()) <= 2.0 * SLOP * skin)
}

/// As [`crate::mechanics::collision::collide::Separation::core`]: it holds back the centre of a fast body that a face will stop.
fn core(upper: &Placed, group: &Touch, travel: DVec3) -> Option<Point> {
    let Touch { normal, deepest, .. } = *group;
    let is_fast = travel.dot(normal) > upper.solid.thickness() / 4.0;
    if !(is_fast && group.is_met && group.is_on_face && upper.solid.swing() > 0.0) {
        return None;
    }
    let position = upper.centre - normal * upper.solid.core_radius();
    let gap = (position - deepest.position).dot(normal) + deepest.gap;
    (gap > deepest.gap.max(0.0)).then_some(Point { position, gap })
}
