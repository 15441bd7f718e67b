//! Where one solid lies in the axes of another.

use glam::{DMat3, DQuat, DVec3};
use serde::{Deserialize, Serialize};

use crate::mechanics::collision::collide::Placed;

/// The upper solid's pose, in the lower one's axes and from its centre.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct RelativePose {
    pub centre: DVec3,
    rotation: DQuat,
}

impl RelativePose {
    pub fn of(upper: &Placed, lower: &Placed) -> Self {
        Self { centre: lower.local(upper.centre), rotation: lower.rotation.conjugate() * upper.rotation }
    }

    /// The most that a point within `radius` of the upper solid's centre has moved.
    pub fn moved_from(&self, before: &Self, radius: f64) -> f64 {
        let turn = self.rotation - before.rotation * self.rotation.dot(before.rotation).signum();
        self.centre.distance(before.centre) + 2.0 * turn.length() * radius
    }

    /// Both solids in the lower one's axes, where its pieces need no turning.
    pub fn placed<'a>(&self, upper: &Placed<'a>, lower: &Placed<'a>) -> [Placed<'a>; 2] {
        let below =
            Placed { solid: lower.solid, centre: DVec3::ZERO, rotation: DQuat::IDENTITY, axes: DMat3::IDENTITY };
        [Placed::new(upper.solid, self.centre, self.rotation), below]
    }
}
