//! The contact of a compound or a mesh as the sweeps take it: up to eight points in each plane, in double precision.

use glam::DVec3;

use super::candidates::Candidates;
use super::groups::{Group, Groups};
use super::pair;
use crate::mechanics::collision::collide::{Placed, Point, Points};
use crate::mechanics::collision::outline::reduced;
use crate::mechanics::tolerance::Scale;

/// One flat region of contact.
pub(crate) struct Region {
    /// It points at the upper solid.
    pub normal: DVec3,
    /// On the upper solid, in order round the region, with their gaps as the solids now lie.
    pub points: Points,
    /// How far the pieces that touch lie from their middle, on average. A table's legs resist a twist with this lever.
    pub stance: f64,
}

/// All the points in a plane, and where those of each pair of pieces end.
#[derive(Default)]
struct Feet {
    points: Vec<Point>,
    ends: Vec<usize>,
}

impl Group for Feet {
    /// About 1e-4 rad. The normals of a flat mesh in single precision differ by less.
    const PARALLEL: f64 = 1.0 - 5e-9;
    const IS_EXACT: bool = true;

    fn add(&mut self, points: &[Point], _: DVec3, _: Scale) {
        self.points.extend(points);
        self.ends.push(self.points.len());
    }
}

impl Feet {
    fn stance(&self, gap: f64, skin: f64) -> f64 {
        let starts = [0].into_iter().chain(self.ends.iter().copied());
        let feet = starts.zip(&self.ends).filter_map(|(start, end)| foot(&self.points[start..*end], gap, skin));
        let whole = feet.clone().map(|(_, area)| area).sum::<f64>().max(f64::MIN_POSITIVE);
        let middle = feet.clone().map(|(centre, area)| centre * (area / whole)).sum::<DVec3>();
        feet.map(|(centre, area)| centre.distance(middle) * area / whole).sum()
    }
}

/// The middle of the `points` that lie as deep as `gap`, and their area. A line or a point counts as a skin wide.
fn foot(points: &[Point], gap: f64, skin: f64) -> Option<(DVec3, f64)> {
    let corners = || points.iter().filter(|point| point.gap <= gap + 2.0 * skin).map(|point| point.position);
    let centre = corners().reduce(|sum, corner| sum + corner)? / corners().count() as f64;
    let edges = corners().zip(corners().cycle().skip(1));
    let area =
        edges.map(|(from, to)| (from - centre).cross(to - centre).length() + from.distance(to) * skin).sum::<f64>();
    Some((centre, area / 2.0 + skin * skin))
}

/// The regions that come within `reach`, nearest first.
///
/// `upper` is centred on the origin. `travel` is how far `lower` moves in the frame, as seen from it, and `reach`
/// includes that. `sunk` is how far a point may lie under a soft surface.
pub(crate) fn regions(
    [upper, lower]: [&Placed; 2],
    travel: DVec3,
    [reach, sunk]: [f64; 2],
    scale: Scale,
) -> Vec<Region> {
    let (mut groups, mut found) = (Groups::<Feet>::new(reach, scale), Vec::new());
    let centre = Candidates::default().gather([upper, lower], travel, sunk, &mut groups);
    for (normal, feet) in groups.iter_mut() {
        feet.points.iter_mut().for_each(|point| point.position = lower.axes * (point.position - centre));
        let Some(&deepest) = feet.points.iter().min_by(|left, right| left.gap.total_cmp(&right.gap)) else { continue };
        let (normal, stance) = (lower.axes * normal, feet.stance(deepest.gap, scale.skin()));
        let mut points = reduced(&feet.points, normal, scale.skin());
        points.extend(pair::core([upper, lower], normal, deepest, travel));
        found.push((deepest.gap, Region { normal, points, stance }));
    }
    found.sort_by(|left, right| left.0.total_cmp(&right.0));
    found.into_iter().map(|(_, region)| region).collect()
}
