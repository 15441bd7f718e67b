//! Undoing overlap by moving a body, and not by speeding it.

use crate::body::dig::neighbour::Neighbour;
use crate::body::exact::ExactBody;
use crate::body::exact::patches::Terms;
use crate::mechanics::contact::normal::{self, Bearing, Limit, Limits};
use crate::mechanics::contact::patch::{Impulse, Patch};
use crate::mechanics::contact::supports::Support;
use crate::mechanics::spatial::Spatial;
use crate::mechanics::tolerance::Scale;
use glam::DVec3;

/// Overlap that push-out has not ended in this time is left, since the body has nowhere to go.
const PUSH_OUT_SECONDS: f64 = 2.0;

/// A patch, and how its bodies move in this frame, in the `normal` group.
struct Overlap {
    patch: Patch,
    moved: DVec3,
    scale: Scale,
}

impl Overlap {
    /// Each corner's row, and its gap at the end of the frame.
    fn gaps(&self) -> impl Iterator<Item = (DVec3, f64)> {
        self.patch.corners.iter().map(|corner| (corner.row, corner.gap + corner.row.dot(self.moved)))
    }

    fn is_deep(&self) -> bool {
        self.gaps().any(|(_, gap)| gap < -self.scale.slop())
    }
}

impl ExactBody<'_> {
    /// Takes the height that push-out gave from the body's vertical speed, or a lively body would bounce ever higher.
    pub fn pay_for_lift(&mut self, pushed_out: Spatial) {
        let (up, gained) = (-self.body.gravity().normalize_or_zero(), -self.body.gravity().dot(pushed_out.linear));
        let rising = self.body.velocity.linear.dot(up);
        if gained > 0.0 {
            let paid = up * ((rising * rising - 2.0 * gained).max(0.0).sqrt().copysign(rising) - rising);
            self.body.velocity.linear += paid;
            // A bounce that users have yet to see pays it, and not the fall before.
            self.body.velocity_to_come.iter_mut().for_each(|late| late.linear += paid);
        }
    }

    /// The displacement that takes the body out of its supports. It changes no velocity, so it adds no kinetic energy.
    pub fn push_out(&mut self) -> Spatial {
        let seconds = self.body.laws.seconds;
        let is_settled =
            (self.is_settled() || self.body.announced.is_piled) && self.exact.trial.velocity == Spatial::ZERO;
        let is_fresh = self.exact.trial.has_new_patches && self.exact.trial.is_solved;
        let overlaps = if is_fresh && !is_settled { self.overlaps() } else { Vec::new() };
        if !overlaps.iter().any(Overlap::is_deep) {
            self.exact.push_out_frames = 0;
            return Spatial::ZERO;
        }
        if f64::from(self.exact.push_out_frames) * seconds > PUSH_OUT_SECONDS
            && self.exact.trial.velocity == Spatial::ZERO
        {
            return Spatial::ZERO;
        }
        let mut step = Spatial::ZERO;
        let mut pushes = vec![DVec3::ZERO; overlaps.len()];
        for _ in 0..if pushes.len() > 1 { 8 } else { 1 } {
            for (overlap, push) in overlaps.iter().zip(&mut pushes) {
                let deepest = overlap.gaps().map(|(_, gap)| gap).fold(0.0, f64::min);
                // Every corner is eased by the same share, so that a deep overlap does not turn the body.
                // A body stopped after a bounce gives back its shift at once, or it would end inside the wall.
                let most = overlap.scale.push_out() * seconds
                    + self.exact.trial.impacts.shift().speed(self.body.profile.radius);
                let share = (most / -deepest).min(1.0);
                let limit =
                    |(row, gap): (DVec3, f64)| Limit { row, allowance: if gap < 0.0 { gap * share } else { gap } };
                let (limits, patch): (Limits, _) = (overlap.gaps().map(limit).collect(), &overlap.patch);
                let response = patch.free_response(patch.origin, &self.exact.trial.mobility).normal;
                let free = patch.motion(patch.origin, step).normal - response * *push;
                let change = normal::solve(&limits, &response, free, &mut Bearing::default()) - *push;
                step += self.exact.trial.mobility.apply(patch.total(&Impulse { normal: change, ..Impulse::default() }));
                *push += change;
            }
        }
        let is_hemmed_in = step.linear.length() < 0.5 * self.body.profile.scale.push_out() * seconds;
        self.exact.push_out_frames += u32::from(is_hemmed_in);
        step
    }

    /// The displacement that keeps it in front of meshes, where it is struck and `pushed_out` of others in one step.
    pub fn way_back(&self, pushed_out: Spatial) -> DVec3 {
        let (body, trial) = (&*self.body, &self.exact.trial);
        if trial.impacts.count == 0 || body.profile.solid.core_radius() == 0.0 {
            return DVec3::ZERO;
        }
        let step = (trial.velocity * body.laws.seconds + trial.impacts.shift() + pushed_out).linear;
        let is_solid = |other: &&Neighbour| !other.is_dynamic && other.is_stationary() && !body.passes_through(other);
        let ground = body.neighbours.iter().filter(is_solid);
        ground.fold(DVec3::ZERO, |back, other| back + body.way_back(other, body.pose.position, step + back))
    }

    /// Whether a `lower` body lies on it, as a ball does in a bowl. It is that one which must make way.
    pub fn carries(&self, lower: &Neighbour, support: &Support) -> bool {
        lower.is_dynamic && support.patch.normal().dot(self.body.laws.up.as_dvec3()) < -0.5
    }

    /// Every rigid patch that it makes way for, or none if none overlaps.
    fn overlaps(&self) -> Vec<Overlap> {
        let moved = |support: &Support| support.relative(self.exact.trial.velocity).normal * self.body.laws.seconds;
        let yields = |(support, contact): &(&Support, &Terms)| {
            support.give.is_none() && !self.carries(&self.body.neighbours[contact.neighbour], support)
        };
        let all = || self.exact.supports.iter().zip(&self.exact.terms).filter(yields);
        let is_deep = |(support, contact): (&Support, &Terms)| {
            let moved = moved(support);
            support.patch.corners.iter().any(|corner| corner.gap + corner.row.dot(moved) < -contact.scale.slop())
        };
        let overlap = |(support, contact): (&Support, &Terms)| Overlap {
            patch: support.patch.clone(),
            moved: moved(support),
            scale: contact.scale,
        };
        if all().any(is_deep) { all().map(overlap).collect() } else { Vec::new() }
    }
}
