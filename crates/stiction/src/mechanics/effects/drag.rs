//! The drag of air: `F = -(linear + quadratic · |u|) u` for a velocity `u` through it, and `-angular · ω` on the spin.

use glam::DVec3;

use crate::mechanics::spatial::Spatial;

/// How the air resists a body. Each part is zero until it is set.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Drag {
    pub(crate) linear: f64,
    pub(crate) quadratic: f64,
    pub(crate) angular: f64,
}

impl Drag {
    /// No drag.
    pub fn new() -> Self {
        Self::default()
    }

    /// Newtons for each m/s through the air.
    #[must_use]
    pub fn linear(self, linear: f64) -> Self {
        Self { linear, ..self }
    }

    /// Newtons for each (m/s)²: half the air's density, times the drag coefficient, times the frontal area.
    #[must_use]
    pub fn quadratic(self, quadratic: f64) -> Self {
        Self { quadratic, ..self }
    }

    /// N·m for each rad/s.
    #[must_use]
    pub fn angular(self, angular: f64) -> Self {
        Self { angular, ..self }
    }

    pub(crate) fn force(&self, through: Spatial) -> Spatial {
        -Spatial::new(
            through.linear * (self.linear + self.quadratic * through.linear.length()),
            through.angular * self.angular,
        )
    }

    /// How fast the force and the torque grow with speed, at most.
    fn slopes(&self, through: DVec3) -> [f64; 2] {
        [self.linear + 2.0 * self.quadratic * through.length(), self.angular]
    }

    /// The mass and the moment of inertia that make the drag of a step's start into its mean over the step, for a body of these `mobilities`.
    ///
    /// They give linear drag's exact decay, however strong that is, and leave a steady speed as it is.
    pub(crate) fn lag(&self, through: DVec3, mobilities: [f64; 2], seconds: f64) -> [f64; 2] {
        let slopes = self.slopes(through);
        [0, 1].map(|part| {
            let decay = slopes[part] * seconds * mobilities[part];
            slopes[part] * seconds * if decay < 1e-4 { 0.5 } else { -(-decay).exp_m1().recip() - decay.recip() }
        })
    }
}
