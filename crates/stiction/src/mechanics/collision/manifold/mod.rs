//! The narrow phase of the iterative solver: contact manifolds that last from frame to frame.
//!
//! A pair that has barely moved keeps its points in the bodies' axes. Any other finds a normal for each pair of convex
//! pieces, clips the features that face each other across it, and keeps four points for each normal.

mod axis;
mod candidates;
mod convex;
mod gjk;
mod pair;
mod reduce;
mod relative;
mod seams;
#[cfg(test)]
mod tests;
mod triangle;

use glam::{DVec3, Mat3A, Vec3A, Vec4};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

pub(crate) use axis::SeparatingAxis;

use crate::mechanics::collision::collide::{Placed, Point};
use crate::mechanics::collision::piece::Piece;
use crate::mechanics::collision::regions::regions;
use crate::mechanics::tolerance::Scale;
use candidates::Candidates;
use gjk::Guess;
use pair::{Corners, Pair};
use relative::RelativePose;

/// The gap of a lane that holds no point.
pub(crate) const NO_POINT: f32 = 1e20;

/// The manifolds of one pair of solids.
const MOST_MANIFOLDS: usize = 8;

/// Points are kept until the surfaces have moved by this share of the size. A gap then errs by about its square.
const KEPT_WITHIN: f64 = 0.01;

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
    /// There are from one to four points.
    fn new(normal: DVec3, points: &[Point]) -> Self {
        let gap = |lane: usize| points.get(lane).map_or(NO_POINT, |point| point.gap as f32);
        let position = |lane: usize| points.get(lane).unwrap_or(&points[0]).position.as_vec3a();
        Self {
            normal: normal.as_vec3a(),
            points: [position(0), position(1), position(2), position(3)],
            gaps: Vec4::new(gap(0), gap(1), gap(2), gap(3)),
            count: points.len() as u8,
        }
    }

    /// How far each point lies from the upper solid's centre along the normal.
    fn heights(&self) -> Vec4 {
        Vec4::from(self.points.map(|point| point.dot(self.normal)))
    }

    fn is_within(&self, reach: f64) -> bool {
        self.gaps.min_element() <= reach as f32
    }
}

/// What is kept of a pair within reach from frame to frame.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct ManifoldCache {
    /// Normals are in the lower solid's axes and points in the upper one's. Gaps leave out the points' heights.
    kept: SmallVec<[Manifold; 1]>,
    /// Where they were built.
    pose: RelativePose,
    /// How far the surfaces may move from there. It is zero if nothing is kept.
    leeway: f32,
    /// No manifold within this distance was left out.
    range: f32,
    /// A bit for each of them that the last call gave.
    given: u8,
    /// For a convex pair.
    guess: Guess,
    candidates: Option<Box<Candidates>>,
}

impl ManifoldCache {
    /// Appends the manifolds that have a point within `reach`. Returns whether they are those of the last call, with
    /// only their places and gaps brought up to date.
    ///
    /// `upper` is centred on the origin. `travel` is how far `lower` moves in the frame, as seen from it.
    pub fn update(
        &mut self,
        upper: &Placed,
        lower: &Placed,
        travel: DVec3,
        reach: f64,
        scale: Scale,
        found: &mut Vec<Manifold>,
    ) -> bool {
        let (first, is_fast) = (found.len(), pair::is_fast(travel, scale));
        if !is_fast && let Some((normal, point)) = convex::with_sphere(upper, lower) {
            let given = u8::from(point.gap <= reach);
            if given == 1 {
                found.push(Manifold::new(normal, &[point]));
            }
            return std::mem::replace(&mut self.given, given) == given;
        }
        let (pose, leeway) = (RelativePose::of(upper, lower), KEPT_WITHIN * scale.size);
        let is_slow = travel.length_squared() < leeway * leeway;
        if is_slow && self.leeway > 0.0 {
            let moved = pose.moved_from(&self.pose, upper.solid.radius());
            if moved < f64::from(self.leeway) && reach + moved <= f64::from(self.range) {
                return self.carry(upper, lower, &pose, reach, found);
            }
        }
        let range = if is_slow { reach + 2.0 * leeway } else { reach };
        let is_convex = upper.solid.is_convex() && lower.solid.is_convex();
        let rolls = if is_convex {
            self.build_convex(upper, lower, travel, range, scale, found)
        } else {
            self.build_pieces(upper, lower, &pose, travel, range, scale, found)
        };
        (self.leeway, self.given) = (0.0, u8::from(found.len() > first));
        if is_slow {
            // A kept point leaves the foremost line of a body that rolls, and would then push it on.
            self.leeway = if rolls { scale.skin() } else { leeway } as f32;
            self.range = if is_convex && found.len() > first { f32::MAX } else { range as f32 };
            self.pose = pose;
            self.keep(upper, lower, &found[first..], reach);
        }
        for place in (first..found.len()).rev() {
            if !found[place].is_within(reach) {
                found.remove(place);
            }
        }
        if is_fast && found.len() - first < MOST_MANIFOLDS {
            let core = found[first..].iter().find_map(|manifold| pair::core(upper, lower, manifold, travel));
            found.extend(core);
        }
        false
    }

    /// Returns whether either solid rolls in a way that kept points cannot follow.
    fn build_convex(
        &mut self,
        upper: &Placed,
        lower: &Placed,
        travel: DVec3,
        range: f64,
        scale: Scale,
        found: &mut Vec<Manifold>,
    ) -> bool {
        let (above, below) = (Piece::Solid(*upper), Piece::Solid(*lower));
        let separation = convex::separate(&above, &below, &mut self.guess, range, scale);
        let mut pair = Pair { upper: &above, lower: &below, shift: DVec3::ZERO, separation };
        if separation.distance <= range && pair.advance(travel, scale) {
            let mut corners = Corners::new();
            pair.points(scale, &mut corners);
            if corners.len() > 4 {
                reduce::to_four(&mut corners, pair.normal(), scale);
            }
            found.push(Manifold::new(pair.normal(), &corners));
        }
        pair.rolls(upper.solid)
    }

    /// The same, if either solid is a compound or a mesh.
    #[expect(clippy::too_many_arguments)]
    fn build_pieces(
        &mut self,
        upper: &Placed,
        lower: &Placed,
        pose: &RelativePose,
        travel: DVec3,
        range: f64,
        scale: Scale,
        found: &mut Vec<Manifold>,
    ) -> bool {
        let candidates = self.candidates.get_or_insert_default();
        let ([above, below], path) = (pose.placed(upper, lower), lower.axes.mul_transpose_vec3(travel));
        if upper.solid.is_point()
            || !candidates.refresh(&above, &below, pose, range, scale, pair::is_fast(travel, scale))
        {
            for region in regions(upper, lower, travel, [range, 0.0], scale.skin()).unwrap_or_default() {
                let mut corners = Corners::from_iter(region.points);
                reduce::to_four(&mut corners, region.normal, scale);
                found.push(Manifold::new(region.normal, &corners));
            }
            return true;
        }
        let mut near = SmallVec::new();
        candidates.within(&above, &below, range, scale, &mut near);
        seams::manifolds(&near, [&above, &below], path, range, scale, |normal, corners| {
            corners.iter_mut().for_each(|point| point.position = lower.axes * (point.position - above.centre));
            found.push(Manifold::new(lower.axes * normal, corners));
        })
    }

    fn keep(&mut self, upper: &Placed, lower: &Placed, built: &[Manifold], reach: f64) {
        let (above, below) = (single(upper).transpose(), single(lower).transpose());
        self.kept.clear();
        self.given = 0;
        for (place, manifold) in built.iter().enumerate() {
            self.given |= u8::from(manifold.is_within(reach)) << place;
            let inward = manifold.normal * convex::rounding(upper.solid) as f32;
            self.kept.push(Manifold {
                normal: below * manifold.normal,
                points: manifold.points.map(|point| above * (point + inward)),
                gaps: manifold.gaps - manifold.heights(),
                count: manifold.count,
            });
        }
    }

    /// Brings the kept manifolds up to date.
    fn carry(
        &mut self,
        upper: &Placed,
        lower: &Placed,
        pose: &RelativePose,
        reach: f64,
        found: &mut Vec<Manifold>,
    ) -> bool {
        let (above, below, mut given) = (single(upper), single(lower), 0);
        let step = (pose.centre - self.pose.centre).as_vec3a();
        for (place, kept) in self.kept.iter().enumerate().take(MOST_MANIFOLDS) {
            let normal = below * kept.normal;
            let inward = normal * convex::rounding(upper.solid) as f32;
            let points = kept.points.map(|point| above * point - inward);
            let mut manifold = Manifold { normal, points, gaps: kept.gaps, count: kept.count.clamp(1, 4) };
            manifold.gaps += manifold.heights() + step.dot(kept.normal);
            if manifold.is_within(reach) {
                given |= 1 << place;
                found.push(manifold);
            }
        }
        std::mem::replace(&mut self.given, given) == given
    }
}

/// Its axes in single precision.
fn single(placed: &Placed) -> Mat3A {
    Mat3A::from_cols(placed.axes.x_axis.as_vec3a(), placed.axes.y_axis.as_vec3a(), placed.axes.z_axis.as_vec3a())
}
