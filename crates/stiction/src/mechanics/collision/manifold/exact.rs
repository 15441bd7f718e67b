//! Manifolds as the sweeps take them: with exact normals, and up to eight points each.

use glam::DVec3;

use super::Manifold;
use super::candidates::Candidates;
use super::groups::{Group, Groups};
use super::pair::{self, Corners, Pair};
use crate::mechanics::collision::collide::{Placed, Point, Points, Separation, separate};
use crate::mechanics::collision::masks::Masks;
use crate::mechanics::collision::outline::reduced;
use crate::mechanics::collision::piece::Piece;
use crate::mechanics::tolerance::Scale;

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

/// The manifolds of a compound or a mesh that come within `reach`, nearest first.
///
/// `upper` is centred on the origin. `travel` is how far `lower` moves in the frame, as seen from it, and `reach`
/// includes that. `sunk` is how far a point may lie under a soft surface.
pub(crate) fn of_pieces(
    ([upper, lower], masks): ([&Placed; 2], [Masks; 2]),
    travel: DVec3,
    [reach, sunk]: [f64; 2],
    scale: Scale,
) -> Vec<Manifold> {
    let (mut groups, mut found) = (Groups::<Feet>::new(reach, scale, masks), Vec::new());
    let centre = Candidates::default().gather([upper, lower], travel, sunk, &mut groups);
    for ((normal, coats), feet) in groups.iter_mut() {
        feet.points.iter_mut().for_each(|point| point.position = lower.axes * (point.position - centre));
        let normal = lower.axes * normal;
        let mut manifold = Manifold::new(normal, &reduced(&feet.points, normal, scale.skin()));
        (manifold.stance, manifold.coats) = (feet.stance(manifold.deepest().gap, scale.skin()), coats);
        manifold.points.extend(pair::core([upper, lower], normal, manifold.deepest(), travel));
        found.push(manifold);
    }
    found.sort_by(|left, right| left.deepest().gap.total_cmp(&right.deepest().gap));
    found
}

/// The manifold of two convex solids that have this `separation` now, and how far `lower` moves before they meet. There is
/// none if its `travel` takes it round the other. A pair that `bounces` is followed to the meeting however slow it is.
pub(crate) fn of_convex(
    [upper, lower]: [&Placed; 2],
    separation: Separation,
    travel: DVec3,
    bounces: bool,
    scale: Scale,
) -> Option<(Manifold, DVec3)> {
    let (above, below) = (Piece::Solid(*upper), Piece::Solid(*lower));
    let mut pair = Pair { upper: &above, lower: &below, shift: DVec3::ZERO, separation };
    if (bounces || pair::is_fast(travel, scale)) && !pair.advance(travel, scale) {
        return None;
    }
    pair.make_exact(scale);
    let mut manifold = Manifold::new(pair.normal(), &outline(&pair, scale));
    manifold.points.extend(pair::core([upper, lower], pair.normal(), manifold.deepest(), travel));
    Some((manifold, pair.shift))
}

/// The manifolds of any two solids where they now are. The arguments are those of [`of_pieces`].
pub(crate) fn as_they_lie(
    ([upper, lower], masks): ([&Placed; 2], [Masks; 2]),
    travel: DVec3,
    reach: f64,
    scale: Scale,
) -> Vec<Manifold> {
    if !upper.solid.is_convex() || !lower.solid.is_convex() {
        return of_pieces(([upper, lower], masks), travel, [reach, 0.0], scale);
    }
    let separation = separate(upper, lower, scale.skin());
    let points = points(&Piece::Solid(*upper), &Piece::Solid(*lower), separation, scale);
    vec![Manifold::new(separation.normal, &points)]
}

/// At least one point on `upper`, in order round the region in which two pieces with this `separation` meet.
pub(crate) fn points(upper: &Piece, lower: &Piece, separation: Separation, scale: Scale) -> Points {
    outline(&Pair { upper, lower, shift: DVec3::ZERO, separation }, scale)
}

fn outline(pair: &Pair, scale: Scale) -> Points {
    let mut corners = Corners::new();
    pair.points(scale, &mut corners);
    if corners.len() > 4 { reduced(&corners, pair.normal(), scale.skin()) } else { corners.into_iter().collect() }
}
