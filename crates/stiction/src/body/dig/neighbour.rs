//! One entry of a dynamic body's DIG list: all that it knows of another body.

use std::sync::Arc;

use glam::DVec3;
use serde::{Deserialize, Serialize};

use crate::body::contact::{Bond, Contact};
use crate::body::dig::motion::Motion;
use crate::body::{Address, Laws, Profile};
use crate::mechanics::collision::manifold::SeparatingAxis;
use crate::mechanics::spatial::Spatial;

/// Most neighbours are out of reach, and have neither a contact nor a bond.
#[derive(Serialize, Deserialize)]
pub(crate) struct Neighbour {
    #[serde(skip, default = "crate::body::saving::no_address")]
    pub address: Address,
    #[serde(skip, default = "crate::body::saving::no_profile")]
    pub profile: Arc<Profile>,
    /// As it last announced.
    pub motion: Arc<Motion>,
    pub bond: Option<Box<Bond>>,
    pub contact: Option<Box<Contact>>,
    pub is_dynamic: bool,
    /// Whether this body, being the upper one, solves the contact. See [`super::rank`].
    pub is_lower: bool,
    /// Which of the two is lower must be worked out again.
    pub is_unranked: bool,
    /// The order of the pair has changed, and the new upper body has yet to look at the contact.
    pub is_inherited: bool,
    /// The two have had no frame yet, and start it at one velocity. So their first load is no blow.
    pub has_started_together: bool,
    /// It moves fast enough to throw this body further than the search for neighbours allows for.
    pub is_fast: bool,
    relaxes: bool,
    /// The substeps that it has just flooded, which it need not be told of in turn.
    pub asked: u8,
    pub range: Range,
    pub axis: SeparatingAxis,
    /// The fastest that any point of it moves. Infinite in free fall.
    pub speed: f32,
}

/// What the upper body knows of how near a neighbour is.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Range {
    /// It is at least this many metres away.
    Beyond(f32),
    /// The body has a patch on it.
    Patch,
    /// It is left out for the rest of the frame, however the body moves.
    Ignored,
}

impl Range {
    pub const UNKNOWN: Self = Self::Beyond(0.0);
}

impl Neighbour {
    pub fn new(address: Address, profile: Arc<Profile>, motion: Arc<Motion>) -> Self {
        let is_dynamic = profile.inertia.is_some();
        Self {
            address,
            profile,
            motion,
            bond: None,
            contact: None,
            is_dynamic,
            is_lower: !is_dynamic,
            is_unranked: is_dynamic,
            is_inherited: false,
            has_started_together: false,
            is_fast: false,
            relaxes: false,
            asked: 0,
            range: Range::UNKNOWN,
            axis: SeparatingAxis::default(),
            speed: 0.0,
        }
    }

    /// Takes in an announcement. `own` is the profile of the body that keeps this entry.
    pub fn learn(&mut self, motion: &Arc<Motion>, own: &Profile, laws: &Laws) {
        let has_moved = !self.relaxes() && (motion.level, motion.place) != (self.motion.level, self.motion.place);
        self.is_unranked |= self.is_dynamic && (has_moved || self.relaxes() != (motion.substeps > 0));
        (self.motion, self.relaxes) = (motion.clone(), motion.substeps > 0);
        let Spatial { linear, angular } = motion.velocity;
        let swing = if angular == DVec3::ZERO { 0.0 } else { angular.length() * self.profile.radius };
        let falls = motion.fall(laws) != Spatial::ZERO;
        self.speed = if falls { f32::INFINITY } else { (linear.length() + swing) as f32 };
        // One that relaxes says nothing more once it is slow.
        self.is_fast = (falls || linear.length() * laws.seconds > own.thickness / 8.0)
            && (!self.relaxes || self.profile.is_fast(linear * laws.seconds));
        if self.range != Range::Patch {
            self.range = Range::UNKNOWN;
        }
    }

    pub fn relaxes(&self) -> bool {
        self.relaxes
    }

    /// Whether relaxation would have to draw it in before touching it.
    pub fn is_outside(&self) -> bool {
        self.is_dynamic && !self.relaxes
    }

    /// Whether the sweeps take it for a support, or for something that the body carries. They leave out one that relaxes.
    pub fn is_support(&self) -> bool {
        self.is_lower && !self.relaxes()
    }

    pub fn is_rider(&self) -> bool {
        !self.is_lower && !self.relaxes()
    }

    /// Whether this body, being the upper one, has a patch on it.
    pub fn has_patch(&self) -> bool {
        self.range == Range::Patch
    }

    /// Whether a lower neighbour's surface stands still, as far as this frame's mail says.
    pub fn is_stationary(&self) -> bool {
        self.agreed_velocity().map_or(self.speed == 0.0, |velocity| velocity == Spatial::ZERO)
            && (self.is_dynamic || self.profile.belt == DVec3::ZERO)
    }
}
