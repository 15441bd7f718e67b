//! How far a relaxed link falls short of a rigid one, from which its group's substeps follow.

use glam::{DQuat, Vec3A};

use super::{CLOSING, JointConstraint};
use crate::mechanics::link::{Joint, LinkKind};
use crate::mechanics::mass::inertia::Inertia;
use crate::mechanics::relay::{Substep, sinking};
use crate::mechanics::single::{MobilityF32, SpatialF32};

/// The most that a load may [swing](JointConstraint::swing) a body. Any more would shake a chain apart within the frame, so the
/// joint gives way instead, until the substeps have risen.
const MOST_SWING: f32 = 1.0;

impl Joint {
    /// About how many passes a blow on one of its bodies needs to cross to a `partner` of this mass.
    ///
    /// A pass moves the partner only as far as the body's own inertia can, so that is `M / m` for an effective mass `m`.
    /// Each turn that the joint holds is a lever, which lessens `m`.
    pub(crate) fn passes_to_cross(&self, is_on_second: bool, inertia: &Inertia, partner: f64) -> f32 {
        let (mobility, end) = (inertia.mobility(DQuat::IDENTITY), usize::from(is_on_second));
        let axes = self.kind.held_turns().iter().map(|axis| self.frames[end] * *axis);
        let levers =
            axes.map(|axis| axis.dot(mobility.angular * axis) * axis.cross(self.anchors[end]).length_squared());
        if self.kind.is_rigid() { ((mobility.linear + levers.sum::<f64>()) * partner) as f32 } else { 0.0 }
    }
}

impl JointConstraint {
    /// As shares of the bodies' size: how far it gives under its load, and the widest that its lock has stood open since
    /// this was last called.
    #[inline]
    pub fn take_errors(&mut self, mobilities: [&MobilityF32; 2], step: Substep) -> (f32, f32) {
        let mobilities = self.ordered(mobilities);
        let (first, second) =
            (mobilities[0].apply(self.applied[0] * self.unit), mobilities[1].apply(self.applied[1] * self.unit));
        let moved = SpatialF32 {
            linear: first.at(self.arms[0]) - second.at(self.arms[1]),
            angular: first.angular - second.angular,
        };
        let is_locked = matches!(self.kind, LinkKind::Fixed | LinkKind::Hinge | LinkKind::Slider | LinkKind::Ball);
        let opened = if is_locked { (1.0 - CLOSING / 2.0) * sinking(moved.speed(self.size), step) } else { 0.0 };
        (opened.max(std::mem::take(&mut self.error)) / self.size, std::mem::take(&mut self.gap) / self.size)
    }

    /// The square of the angle by which its load would swing either body in a substep, for each radian that the body
    /// is out of line. Near 1, a loaded chain flutters.
    pub fn swing(&self, mobilities: [&MobilityF32; 2], step: Substep) -> f32 {
        let mobilities = self.ordered(mobilities);
        let swing = |end: usize| {
            self.applied[end].linear.dot(self.arms[end]).abs() * self.turning(self.arms[end], mobilities[end])
        };
        swing(0).max(swing(1)) * step.seconds
    }

    /// Sets the load that would swing either body by [`MOST_SWING`].
    pub fn set_strength(&mut self, mobilities: [&MobilityF32; 2], step: Substep) {
        let mobilities = self.ordered(mobilities);
        let swing = |end: usize| self.arms[end].length() * self.turning(self.arms[end], mobilities[end]);
        self.strength = (MOST_SWING * step.rate / swing(0).max(swing(1))).powi(2).min(f32::MAX);
    }

    /// The mean spin that a unit moment across an `arm` gives a body.
    pub(super) fn turning(&self, arm: Vec3A, mobility: &MobilityF32) -> f32 {
        let turning = mobility.angular * self.unit;
        let along = arm.dot(turning * arm) / arm.length_squared().max(1e-30);
        (turning.x_axis.x + turning.y_axis.y + turning.z_axis.z - along) / 2.0
    }
}
