//! The world's axes that a body cannot move along, or turn about.

use glam::{BVec3, DVec3};

use crate::mechanics::link::{Coordinate, Joint, LinkKind, Restraint};
use crate::mechanics::spatial::Spatial;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Locks {
    pub translation: [bool; 3],
    pub rotation: [bool; 3],
}

impl Locks {
    pub const NONE: Self = Self { translation: [false; 3], rotation: [false; 3] };

    pub fn shifts(self) -> BVec3 {
        self.translation.into()
    }

    pub fn turns(self) -> BVec3 {
        self.rotation.into()
    }

    pub fn free_part(self, Spatial { linear, angular }: Spatial) -> Spatial {
        Spatial::new(
            DVec3::select(self.shifts(), DVec3::ZERO, linear),
            DVec3::select(self.turns(), DVec3::ZERO, angular),
        )
    }

    /// The link to the world that holds them, if there are any.
    pub fn joint(self) -> Option<Joint> {
        let drifts = (0..3).map(Coordinate::Drift).zip(self.translation);
        let all = drifts.chain((0..3).map(Coordinate::Spin).zip(self.rotation));
        let locked = all.filter(|(_, is_locked)| *is_locked).map(|(coordinate, _)| Restraint::locked(coordinate));
        (self != Self::NONE).then(|| Joint::of(LinkKind::Lock, locked.collect()))
    }
}
