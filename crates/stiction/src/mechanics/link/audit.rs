//! Whether an exact answer can be believed.
//!
//! A joint asks for a little speed of its own, to close its error and to follow a turn. Where contacts hold its bodies
//! too, that can take a huge load, or be levered into a leap. Such a step is solved again with the joints asking nothing.

use std::ops::Add;

use super::End;
use super::rows::Row;
use super::steps::Known;
use crate::mechanics::mass::inertia::Inertia;
use crate::mechanics::spatial::Spatial;

/// What some bodies have to spend in a step, before their links and contacts act.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Means {
    mass: f64,
    pub energy: f64,
    /// The sum of the sizes of their momenta.
    momentum: f64,
    /// The sum of the speeds at which their joints close their errors.
    closing: f64,
}

impl Means {
    /// Of one body, at the velocity that it would reach alone.
    pub fn of(inertia: &Inertia, end: &End, free: Spatial) -> Self {
        let energy = inertia.energy(end.pose.rotation, free);
        Self { mass: inertia.mass, energy, momentum: (2.0 * inertia.mass * energy).sqrt(), closing: 0.0 }
    }

    pub fn with_rows(self, rows: &[Row]) -> Self {
        Self {
            closing: self.closing + rows.iter().map(|row| row.closing * row.pulls[0].linear.length()).sum::<f64>(),
            ..self
        }
    }

    /// The joules that are too few to matter, for bodies that may move at `speed` unnoticed.
    pub fn trifle(&self, speed: f64) -> f64 {
        self.mass * (speed + 2.0 * self.closing).powi(2) / 2.0 + self.energy / 10.0
    }

    /// Whether a sudden `impulse` can be believed, from their own motion and a blow at `speed`.
    pub fn affords(&self, impulse: f64, speed: f64) -> bool {
        impulse <= 10.0 * (self.momentum + self.mass * speed)
    }

    /// Whether the solved `rows` of one pair ask too much. `energy` is that of the pair as solved, and `last` the size of
    /// their impulse in the last step.
    pub fn is_overdrawn(&self, rows: &[Row], energy: f64, last: f64, speed: f64) -> bool {
        let (mut work, mut impulse) = (0.0, glam::DVec3::ZERO);
        for row in rows.iter().filter(|row| row.compliance() == 0.0) {
            if let Known::Speed { speed, springs: true } = row.known() {
                (work, impulse) =
                    (work + row.impulse * (speed + row.first_speed) / 2.0, impulse + row.pulls[0].linear * row.impulse);
            }
        }
        // A load that the links already bore is no surprise.
        let new = (impulse.length() - 1.5 * last).max(0.0);
        let work = if last > 0.0 { work * new / impulse.length().max(last) } else { work };
        work > self.trifle(speed) + energy / 10.0 || !self.affords(new, speed)
    }
}

impl Add for Means {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self {
            mass: self.mass + other.mass,
            energy: self.energy + other.energy,
            momentum: self.momentum + other.momentum,
            closing: self.closing + other.closing,
        }
    }
}
