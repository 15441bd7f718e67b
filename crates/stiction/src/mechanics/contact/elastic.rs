//! A spring and damper over one step, as a rule for the speed at its end.
//!
//! With `x` the stretch in the middle of the step and `u₀`, `u₁` its rate before and after, the impulse is
//! `-h [k (x + β h (u₁ - u₀) + γ h u₀) + c (θ u₁ + (1 - θ) u₀)]` (Newmark 1959). For a spring that the step can follow,
//! β = 1/12, γ = 0 and θ = 1/2, which loses no energy and has a period right to fourth order. For a stiffer one all three
//! tend to 1, which damps what cannot be followed.

use glam::{DMat3, DVec3};
use smallvec::SmallVec;

use crate::mechanics::contact::patch::Patch;
use crate::mechanics::contact::surface::Softness;
use crate::mechanics::spatial::invert;

/// `u₁ + compliance · impulse = -(per_stretch · x + per_speed · u₀)`.
pub(crate) struct Rule {
    pub compliance: f64,
    pub per_stretch: f64,
    pub per_speed: f64,
}

/// From 0, while `ratio` is under 1, toward 1.
pub(crate) fn excess(ratio: f64) -> f64 {
    (1.0 - ratio.recip()).max(0.0).powi(2)
}

impl Softness {
    /// `mobility` is the most that a unit impulse may add to the rate.
    pub fn rule(self, mobility: f64, seconds: f64) -> Rule {
        let Self { stiffness, damping } = self;
        let gamma = excess(stiffness * seconds * seconds * mobility);
        let (beta, theta) = ((1.0 + 11.0 * gamma) / 12.0, (1.0 + excess(damping * seconds * mobility)) / 2.0);
        let resistance = stiffness * beta * seconds + damping * theta;
        Rule {
            compliance: (seconds * resistance).recip(),
            per_stretch: stiffness / resistance,
            per_speed: (stiffness * (gamma - beta) * seconds + damping * (1.0 - theta)) / resistance,
        }
    }
}

impl Rule {
    /// The speed at which each corner of a soft patch may close with no load. `closing` is that at the step's start.
    pub fn allowances(&self, patch: &Patch, closing: DVec3, seconds: f64) -> SmallVec<[f64; 4]> {
        let allowance = |gap: f64, speed: f64| {
            let sprung = self.per_stretch * gap + self.per_speed * speed;
            // The damper must not act before they touch.
            if gap > 0.0 && gap + speed * seconds / 2.0 > 0.0 { sprung.max(gap / seconds) } else { sprung }
        };
        patch.corners.iter().map(|corner| allowance(corner.gap, corner.row.dot(closing))).collect()
    }
}

/// How a patch gives, in its `normal` group, if its corners share a spring of unit stiffness. It does not give about an
/// axis that they all lie on, to a twentieth of `size`.
pub(crate) fn bed(patch: &Patch, size: f64) -> DMat3 {
    let outer = |row: DVec3| DMat3::from_cols(row * row.x, row * row.y, row * row.z);
    let springs = patch.corners.iter().map(|corner| outer(corner.row)).sum::<DMat3>() / patch.corners.len() as f64;
    let inverse = invert(&(springs + DMat3::from_diagonal(DVec3::new(0.0, 1.0, 1.0) * (size / 20.0).powi(2))));
    inverse * springs * inverse
}
