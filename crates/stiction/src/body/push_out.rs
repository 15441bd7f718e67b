//! Undoing overlap by moving a body, and not by speeding it.

use super::dynamic::Dynamic;
use super::patches::Contact;
use super::relax::SoftContact;
use crate::mechanics::normal::{self, Bearing, Limit, Limits};
use crate::mechanics::patch::{Impulse, Patch};
use crate::mechanics::rough::Rough;
use crate::mechanics::spatial::Spatial;
use crate::mechanics::supports::Support;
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

impl Dynamic {
    /// Takes the height that push-out gave from the body's vertical speed, or a lively body would bounce ever higher.
    pub(super) fn pay_for_lift(&mut self, pushed_out: Spatial) {
        let (up, gained) = (-self.laws.gravity.normalize_or_zero(), -self.laws.gravity.dot(pushed_out.linear));
        let rising = self.velocity.linear.dot(up);
        if gained > 0.0 {
            self.velocity.linear += up * ((rising * rising - 2.0 * gained).max(0.0).sqrt().copysign(rising) - rising);
        }
    }

    /// The displacement that takes the body out of its supports. It changes no velocity, so it adds no kinetic energy.
    pub(super) fn push_out(&mut self) -> Spatial {
        let seconds = self.laws.seconds;
        let is_settled =
            self.is_dislodged || (self.is_wedged || self.announced.is_piled) && self.trial.velocity == Spatial::ZERO;
        let overlaps = match () {
            () if self.relaxation.has_joined() => self.soft_overlaps(),
            () if self.trial.has_new_patches && self.trial.is_solved && !is_settled => self.overlaps(),
            () => Vec::new(),
        };
        if !overlaps.iter().any(Overlap::is_deep) {
            self.push_out_frames = 0;
            return Spatial::ZERO;
        }
        if f64::from(self.push_out_frames) * seconds > PUSH_OUT_SECONDS && self.trial.velocity == Spatial::ZERO {
            return Spatial::ZERO;
        }
        let mut step = Spatial::ZERO;
        let mut pushes = vec![DVec3::ZERO; overlaps.len()];
        for _ in 0..if pushes.len() > 1 { 8 } else { 1 } {
            for (overlap, push) in overlaps.iter().zip(&mut pushes) {
                let deepest = overlap.gaps().map(|(_, gap)| gap).fold(0.0, f64::min);
                // Every corner is eased by the same share, so that a deep overlap does not turn the body.
                // A body stopped after a bounce gives back its shift at once, or it would end inside the wall.
                let most = overlap.scale.push_out() * seconds + self.trial.impacts.shift().speed(self.profile.radius);
                let share = (most / -deepest).min(1.0);
                let limit =
                    |(row, gap): (DVec3, f64)| Limit { row, allowance: if gap < 0.0 { gap * share } else { gap } };
                let (limits, patch): (Limits, _) = (overlap.gaps().map(limit).collect(), &overlap.patch);
                let response = patch.free_response(patch.origin, &self.trial.mobility).normal;
                let free = patch.motion(patch.origin, step).normal - response * *push;
                let change = normal::solve(&limits, &response, free, &mut Bearing::default()) - *push;
                step += self.trial.mobility.apply(patch.total(&Impulse { normal: change, ..Impulse::default() }));
                *push += change;
            }
        }
        let is_hemmed_in = step.linear.length() < 0.5 * self.profile.scale.push_out() * seconds;
        self.push_out_frames += u32::from(is_hemmed_in);
        step
    }

    /// Every rigid patch, or none if none overlaps.
    fn overlaps(&self) -> Vec<Overlap> {
        let moved = |support: &Support| support.relative(self.trial.velocity).normal * self.laws.seconds;
        let all = || self.supports.iter().zip(&self.contacts).filter(|(support, _)| support.give.is_none());
        let is_deep = |(support, contact): (&Support, &Contact)| {
            let moved = moved(support);
            support.patch.corners.iter().any(|corner| corner.gap + corner.row.dot(moved) < -contact.scale.slop())
        };
        let overlap = |(support, contact): (&Support, &Contact)| Overlap {
            patch: support.patch.clone(),
            moved: moved(support),
            scale: contact.scale,
        };
        if all().any(is_deep) { all().map(overlap).collect() } else { Vec::new() }
    }

    /// A relaxed contact needs some overlap to bear its load, so the margin is left to it.
    fn soft_overlaps(&self) -> Vec<Overlap> {
        let (state, seconds) = (&self.relaxation, self.laws.seconds as f32);
        let scale =
            |contact: &SoftContact| self.profile.scale.smaller(self.neighbours[contact.neighbour()].profile.scale);
        let overlap = |contact: &SoftContact| {
            let moved =
                contact.patch.relative(Rough::of(state.displacement), contact.patch.lower.rough() * seconds, seconds);
            let (moved, scale) = (moved.normal.as_dvec3(), scale(contact));
            Overlap { patch: contact.patch.patch(), moved: moved + DVec3::X * scale.margin(), scale }
        };
        let is_deep =
            |contact: &SoftContact| contact.patch.gap < 0.0 && f64::from(contact.patch.gap) < -scale(contact).margin();
        let all = || state.contacts.iter().filter(|contact| !contact.patch.is_soft());
        if all().any(is_deep) { all().map(overlap).collect() } else { Vec::new() }
    }
}
