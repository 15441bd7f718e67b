//! The narrow phase. It finds a normal for each pair of convex pieces, clips the features that face each other across it,
//! and sorts the points into [`groups`] by their planes, each of which gives a [`Manifold`]. Relaxation keeps four points
//! of each, and starts each search where the last one ended. The sweeps take [`exact`] ones.

mod axis;
mod candidates;
mod convex;
pub(crate) mod exact;
mod gjk;
mod groups;
mod pair;
mod point;
mod reduce;
mod relative;
mod seams;
#[cfg(test)]
mod tests;
mod triangle;

use arrayvec::ArrayVec;
use glam::DVec3;
use serde::{Deserialize, Serialize};

pub(crate) use axis::SeparatingAxis;

use crate::mechanics::collision::collide::{Placed, Point, Points};
use crate::mechanics::collision::masks::Masks;
use crate::mechanics::collision::piece::Piece;
use crate::mechanics::shape::solid::Solid;
use crate::mechanics::tolerance::Scale;
use candidates::Candidates;
use gjk::Guess;
use groups::Groups;
use pair::{Corners, Pair};
use reduce::Reduced;

/// The manifolds of one pair of solids.
const MOST_MANIFOLDS: usize = 8;

pub(crate) type Manifolds = ArrayVec<Manifold, MOST_MANIFOLDS>;

/// The points at which two solids meet, or are about to, with one normal.
#[derive(Clone, Debug)]
pub(crate) struct Manifold {
    /// In world axes, pointing at the upper solid.
    pub normal: DVec3,
    /// At least one. They are in world axes, from the upper solid's centre.
    pub points: Points,
    /// How far the pieces that touch lie from their middle, on average. A table's legs resist a twist with this lever.
    pub stance: f64,
    /// The [coats](crate::mechanics::shape::compound::Compound::materials) of the upper solid's pieces and of the lower one's.
    pub coats: [u16; 2],
    /// The radians of tilt that would bring down a corner that was left out of its points.
    pub spare_tilt: f64,
}

impl Manifold {
    #[inline(always)]
    fn new(normal: DVec3, points: &[Point]) -> Self {
        Self { normal, points: points.iter().copied().collect(), stance: 0.0, coats: [0; 2], spare_tilt: f64::INFINITY }
    }

    /// Whether it meets a mesh from behind, where the thin rim of a body has sunk through that at `front`. The two would wedge the
    /// rim, and wind up their loads without bound.
    fn is_underside_of(&self, front: &Self, scale: Scale) -> bool {
        if self.normal.dot(front.normal) > -0.5 {
            return false;
        }
        let (own, other) = (self.deepest(), front.deepest());
        let height = (own.position - self.normal * own.gap - other.position).dot(front.normal) + other.gap;
        other.gap < own.gap.min(0.0) && height < scale.slop() - other.gap
    }

    #[inline]
    pub fn deepest(&self) -> Point {
        self.points.iter().fold(self.points[0], |deepest, point| if point.gap < deepest.gap { *point } else { deepest })
    }
}

/// What is kept of a pair within reach from one search to the next.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct ManifoldCache {
    /// For a convex pair.
    guess: Guess,
    candidates: Option<Box<Candidates>>,
}

impl ManifoldCache {
    /// Sets `found` to the manifolds that have a point within `reach`.
    ///
    /// `upper` is centred on the origin. `travel` is how far `lower` moves in the frame, as seen from it.
    pub fn find(
        &mut self,
        ([upper, lower], masks): ([&Placed; 2], [Masks; 2]),
        travel: DVec3,
        reach: f64,
        scale: Scale,
        found: &mut Manifolds,
    ) {
        let is_fast = pair::is_fast(travel, scale);
        if !is_fast && let Some((normal, point)) = convex::with_sphere(upper, lower) {
            found.push(Manifold::new(normal, &[point]));
        } else if upper.solid.is_convex() && lower.solid.is_convex() {
            self.find_convex([upper, lower], travel, reach, scale, found);
        } else {
            self.find_by_pieces(([upper, lower], masks), travel, reach, scale, found);
        }
        found.retain(|manifold| manifold.deepest().gap <= reach);
        if is_fast && !found.is_full() {
            found.extend(found.iter().find_map(|manifold| {
                let core = pair::core([upper, lower], manifold.normal, manifold.deepest(), travel)?;
                Some(Manifold { coats: manifold.coats, ..Manifold::new(manifold.normal, &[core]) })
            }));
        }
    }

    fn find_convex(
        &mut self,
        [upper, lower]: [&Placed; 2],
        travel: DVec3,
        reach: f64,
        scale: Scale,
        found: &mut Manifolds,
    ) {
        let (above, below) = (Piece::Solid(*upper), Piece::Solid(*lower));
        let separation = convex::separate(&above, &below, &mut self.guess, reach, scale);
        let mut pair = Pair { upper: &above, lower: &below, shift: DVec3::ZERO, separation };
        if separation.distance <= reach && (!pair::is_fast(travel, scale) || pair.advance(travel, scale)) {
            let mut corners = Corners::new();
            pair.points(scale, &mut corners);
            let spare_tilt =
                if corners.len() > 4 { reduce::to_four(&mut corners, pair.normal(), scale) } else { f64::INFINITY };
            let spare_tilt = spare_tilt.min(pair.tilt_along_rim(scale));
            found.push(Manifold { spare_tilt, ..Manifold::new(pair.normal(), &corners) });
        }
    }

    /// Either solid is a compound or a mesh.
    fn find_by_pieces(
        &mut self,
        ([upper, lower], masks): ([&Placed; 2], [Masks; 2]),
        travel: DVec3,
        reach: f64,
        scale: Scale,
        found: &mut Manifolds,
    ) {
        let mut groups = Groups::<Reduced>::new(reach, scale, masks);
        let centre = self.candidates.get_or_insert_default().gather([upper, lower], travel, 0.0, &mut groups);
        let rim_tilt = groups.rim_tilt;
        for ((normal, coats), Reduced { corners, spare_tilt }) in groups.iter_mut() {
            let spare_tilt = reduce::to_four(corners, normal, scale).min(*spare_tilt).min(rim_tilt);
            corners.iter_mut().for_each(|point| point.position = lower.axes * (point.position - centre));
            found.push(Manifold { coats, spare_tilt, ..Manifold::new(lower.axes * normal, corners) });
        }
        let may_straddle = matches!(lower.solid, Solid::Mesh(_)) && found.len() > 1;
        for place in (0..found.len()).rev().filter(|_| may_straddle) {
            if found.iter().any(|other| found[place].is_underside_of(other, scale)) {
                found.remove(place);
            }
        }
    }
}
