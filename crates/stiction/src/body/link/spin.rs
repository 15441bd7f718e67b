//! A linked body that spins fast.
//!
//! A body precesses once a frame as if it were free. A joint then takes most of that back, and with it energy, so that a
//! gyroscope would sink. Here the precession is worked out again for the spin that the links leave it.

use glam::DVec3;

use super::Links;
use crate::body::effects::influence::Moment;

/// Radians in an exact step, past which a better guess need not lead to a better answer.
const FASTEST_REFINED: f64 = 1.0;

#[derive(Default)]
pub(crate) struct Spin {
    /// What free precession adds to the spin over the frame.
    precession: DVec3,
    /// The angular impulse that puts that right.
    pub correction: DVec3,
}

impl Spin {
    pub fn starting(moment: &Moment<'_>) -> Self {
        Self { precession: moment.precession, correction: DVec3::ZERO }
    }
}

impl Links {
    pub fn is_too_fast(&self) -> bool {
        self.exact.velocity.angular.length() * self.exact.seconds > FASTEST_REFINED
    }

    /// The correction that goes with the last answer: `-ω × I ω` at its mean spin, less what was taken for that.
    pub fn wanted_correction(&self) -> DVec3 {
        let (Some((inertia, _)), end) = (self.exact.body, &self.exact.end) else { return DVec3::ZERO };
        let (moments, mean) =
            (inertia.matrix(end.pose.rotation).angular, (end.velocity.angular + self.exact.velocity.angular) / 2.0);
        (moments * mean).cross(mean) * self.exact.seconds - moments * self.spin.precession
    }

    /// The share of the assembly's energy, but for this spin, that the wrong precession loses in a second.
    pub fn precession_loss(&self) -> f64 {
        let Some((inertia, scale)) = self.exact.body.filter(|(inertia, _)| !inertia.is_even()) else { return 0.0 };
        let (error, end) = (self.wanted_correction() - self.spin.correction, &self.exact.end);
        let (means, spin) = (self.means(None), inertia.spin_energy(end.pose.rotation, end.velocity.angular));
        let rest = (means.energy - spin).max(1e-6 * spin) + inertia.mass * scale.jitter().powi(2);
        error.dot(end.mobility.angular * error) / (2.0 * rest * self.exact.seconds)
    }
}
