//! A linked body that spins fast.
//!
//! A body precesses once a frame as if it were free. A joint then takes most of that back, and with it energy, so that a
//! gyroscope would sink. Here the precession is worked out again for the spin that the links leave it.

use glam::{DQuat, DVec3};

use super::Links;
use crate::body::dynamic::Dynamic;
use crate::body::influence::Moment;
use crate::mechanics::link::End;
use crate::mechanics::pose::Pose;
use crate::mechanics::spatial::Spatial;

/// Radians in an exact step, past which a better guess need not lead to a better answer.
const FASTEST_REFINED: f64 = 1.0;

/// Radians in a substep.
const TURN_IN_A_SUBSTEP: f64 = 0.05;

#[derive(Default)]
pub(super) struct Spin {
    /// What free precession adds to the spin over the frame.
    precession: DVec3,
    /// The angular impulse that puts that right, in an exact solve.
    pub correction: DVec3,
    /// In relaxation: how it lies now, its step to the frame's end, and what it precesses in the present substep.
    rotation: DQuat,
    halfway: Option<Spatial>,
    swerve: DVec3,
    /// The angular impulse of its links in the last one, and what that added to its spin.
    twist: [DVec3; 2],
}

impl Spin {
    pub fn starting(moment: &Moment<'_>) -> Self {
        Self { precession: moment.precession, rotation: moment.body.pose.rotation, ..Self::default() }
    }
}

impl Links {
    pub(super) fn is_too_fast(&self) -> bool {
        self.exact.velocity.angular.length() * self.exact.seconds > FASTEST_REFINED
    }

    /// The correction that goes with the last answer: `-ω × I ω` at its mean spin, less what was taken for that.
    pub(super) fn wanted_correction(&self) -> DVec3 {
        let (Some((inertia, _)), end) = (self.exact.body, &self.exact.end) else { return DVec3::ZERO };
        let (moments, mean) =
            (inertia.matrix(end.pose.rotation).angular, (end.velocity.angular + self.exact.velocity.angular) / 2.0);
        (moments * mean).cross(mean) * self.exact.seconds - moments * self.spin.precession
    }

    /// The share of the assembly's energy, but for this spin, that the wrong precession loses in a second.
    pub(super) fn precession_loss(&self) -> f64 {
        let Some((inertia, scale)) = self.exact.body.filter(|(inertia, _)| !inertia.is_even()) else { return 0.0 };
        let (error, end) = (self.wanted_correction() - self.spin.correction, &self.exact.end);
        let (means, spin) = (self.means(None), inertia.spin_energy(end.pose.rotation, end.velocity.angular));
        let rest = (means.energy - spin).max(1e-6 * spin) + inertia.mass * scale.jitter().powi(2);
        error.dot(end.mobility.angular * error) / (2.0 * rest * self.exact.seconds)
    }

    /// Relaxation keeps the inertia that the frame starts with. This is the angular impulse that does to that what `twist`
    /// and precession do to the body as it now lies.
    pub(super) fn turned_twist(&mut self, twist: DVec3, moment: &Moment<'_>) -> DVec3 {
        let Some(inertia) = moment.profile.inertia.filter(|inertia| !inertia.is_even()) else { return twist };
        let even_share = self.spin.precession * (moment.seconds / moment.laws.seconds);
        self.spin.twist = [twist, moment.body.mobility.angular * twist];
        inertia.matrix(self.exact.end.pose.rotation).angular * (self.spin.twist[1] + self.spin.swerve - even_share)
    }
}

impl Dynamic {
    /// The substeps that follow its turn.
    pub(super) fn turning_substeps(&self) -> f64 {
        self.velocity.angular.length() * self.laws.seconds / TURN_IN_A_SUBSTEP
    }

    /// Settles the precession of the substep that it starts as `end`. Returns all that this adds to its velocity if the
    /// loads stay as they are, which on a slender body that has turned is not what they added before.
    pub(super) fn plan_substep(&mut self, end: &End) -> Spatial {
        let (substeps, lead) =
            (self.relaxation.substeps, (self.relaxation.pass == 0).then(|| self.lead(self.relaxation.substeps)));
        let (inertia, seconds) = (self.inertia, self.laws.seconds / f64::from(substeps));
        let Some(Links { spin, relaxed, .. }) = self.links_mut() else { return Spatial::ZERO };
        let Spatial { linear, angular } = lead.unwrap_or(relaxed.change);
        let forced = match lead {
            _ if inertia.is_even() => return Spatial::new(linear, angular),
            Some(_) => angular - spin.precession / f64::from(substeps),
            None => angular - spin.swerve - spin.twist[1] + end.mobility.angular * spin.twist[0],
        };
        // Half of the forced change comes first, which keeps energy. That is a guess, so at speed it leans toward a loss.
        let turn = end.velocity.angular.length() * seconds;
        let middle = end.velocity.angular + forced * (0.5 - 2.0 * turn * turn).max(0.0);
        spin.swerve = inertia.precess(end.pose.rotation, middle, seconds) - middle;
        Spatial::new(linear, forced + spin.swerve)
    }

    /// How it lies after the passes so far.
    pub(in crate::body) fn relaxed_pose(&self) -> Pose {
        let step = self.relaxation.displacement;
        let linked = |links: &Links| Pose { position: self.pose.position + step.linear, rotation: links.spin.rotation };
        self.links().map_or_else(|| self.pose.moved(step), linked)
    }

    /// After a pass. Turns about changing axes do not add up as vectors do.
    pub(in crate::body) fn follow_turn(&mut self) {
        let Some(Links { spin, .. }) = self.influences.as_mut().and_then(|all| all.links.as_mut()) else { return };
        let state = &mut self.relaxation;
        let turn = Spatial::new(DVec3::ZERO, state.velocity.angular * state.step);
        spin.rotation = Pose { position: DVec3::ZERO, rotation: spin.rotation }.moved(turn).rotation;
        let step = || Spatial::new(state.displacement.linear, self.pose.turn_to(spin.rotation));
        if state.pass == state.substeps / 2 {
            spin.halfway = Some(step());
        } else if state.pass == state.substeps {
            state.displacement = step();
        }
    }

    /// Its step to the frame's end, if it has followed its turn.
    pub(in crate::body) fn followed_half_step(&self) -> Option<Spatial> {
        self.links()?.spin.halfway
    }
}
