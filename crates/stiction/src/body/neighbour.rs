//! One entry of a dynamic body's DIG list: all that it knows of another body.

use std::sync::Arc;

use super::motion::Motion;
use super::report::ContactState;
use super::{Address, Laws, Profile};
use crate::mail::Id;
use crate::mechanics::contact::Answer;
use crate::mechanics::normal::Bearing;
use crate::mechanics::patch::Load;
use crate::mechanics::spatial::{Spatial, Symmetric};
use crate::mechanics::surface::Coefficients;
use crate::mechanics::tolerance::Scale;

/// The fields keep this order, since most neighbours are out of reach and only the first cache line is read of those.
#[repr(C, align(64))]
pub(super) struct Neighbour {
    pub address: Address,
    pub id: Id,
    pub is_dynamic: bool,
    /// Whether this body, being the upper one, solves the contact.
    pub is_lower: bool,
    /// False only if it has no load, patch or touch, and has said nothing of them in this frame.
    pub is_engaged: bool,
    /// It moves fast enough to throw this body further than the search for neighbours allows for.
    pub is_fast: bool,
    /// The substeps of its give-up in this frame, or zero.
    pub substeps: u8,
    /// The lower body has spoken since the load was last sent.
    pub awaits_answer: bool,
    /// Copies, from its motion and its profile.
    pub level: f64,
    pub mass: f64,
    /// A distance that it is known to exceed, if it is lower and has no patch.
    pub clearance: f64,
    /// The speed at which a bounce that was left to the sweeps must part.
    pub rebound: f64,
    /// The contact's load on this body, as last sent or received.
    pub load: Load,
    /// The lower body's velocity as both ends believe it.
    pub agreed_velocity: Spatial,
    /// How far impacts in this frame have moved its course, or relaxation has moved it.
    pub shift: Spatial,
    /// The load on this body that goes with `agreed_velocity`.
    pub agreed_load: Spatial,
    /// An upper neighbour's inertia as felt through the contact, or a lower one's mobility.
    pub coupling: Option<Box<Symmetric>>,
    pub profile: Arc<Profile>,
    /// Copies from the profile, which lies elsewhere in memory.
    pub radius: f64,
    pub swing: f64,
    pub scale: Scale,
    /// As it last announced.
    pub motion: Motion,
    /// The sizes of this frame's impacts: normal, then friction.
    pub impacts: (f64, f64),
    /// Kept by the upper body.
    pub touch: Option<Touching>,
    /// The order of the pair has changed, and the new upper body has yet to look at the contact.
    pub is_inherited: bool,
    /// What the last solve found, to start the next.
    pub memory: Memory,
    pub law: Coefficients,
    /// The load that relaxation starts from. Both ends work it out alike, leaving out a frame's impact.
    pub steady: Load,
    /// The normal impulse of the frame, or the pass, before.
    pub earlier_press: f64,
}

/// A contact as it was committed. Loads are in newtons.
#[derive(Clone, Copy, Debug)]
pub(super) struct Touching {
    pub state: ContactState,
    pub normal_load: f64,
    pub friction: f64,
    /// Metres.
    pub overlap: f64,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Memory {
    pub bearing: Bearing,
    pub sticks: bool,
    pub stops_rolling: bool,
}

impl Memory {
    pub fn of(answer: &Answer) -> Self {
        Self { bearing: answer.bearing, sticks: answer.sticks, stops_rolling: answer.stops_rolling }
    }
}

impl Neighbour {
    pub fn new(address: Address, profile: Arc<Profile>, motion: Motion, law: Coefficients) -> Self {
        let is_dynamic = profile.inertia.is_some();
        Self {
            id: address.id,
            address,
            mass: profile.mass(),
            radius: profile.radius,
            swing: profile.solid.swing(),
            scale: profile.scale,
            profile,
            is_dynamic,
            motion,
            law,
            is_lower: !is_dynamic,
            is_engaged: false,
            is_fast: false,
            level: motion.level,
            load: Load::default(),
            steady: Load::default(),
            earlier_press: 0.0,
            agreed_velocity: Spatial::ZERO,
            agreed_load: Spatial::ZERO,
            coupling: None,
            shift: Spatial::ZERO,
            awaits_answer: false,
            substeps: 0,
            clearance: 0.0,
            rebound: 0.0,
            impacts: (0.0, 0.0),
            touch: None,
            is_inherited: false,
            memory: Memory::default(),
        }
    }

    /// Takes in an announcement. `own` is the profile of the body that keeps this entry.
    pub fn learn(&mut self, motion: &Motion, own: &Profile, laws: &Laws) {
        (self.motion, self.level) = (*motion, motion.level);
        self.is_fast = motion.falls || motion.velocity.linear.length() * laws.seconds > own.solid.thickness() / 8.0;
    }

    /// Clears what was said in the last frame.
    pub fn start_frame(&mut self) {
        (self.shift, self.rebound, self.impacts, self.awaits_answer) = (Spatial::ZERO, 0.0, (0.0, 0.0), false);
        if self.is_dynamic {
            self.agreed_load = self.load.total();
        }
        let has_history =
            self.touch.is_some() || self.is_inherited || self.coupling.is_some() || !self.steady.is_zero();
        self.is_engaged = has_history || !self.load.is_zero();
    }

    /// Keeps `load` for relaxation to start from, but not a sudden rise in it: an impact would be repeated.
    pub fn keep_steady(&mut self, load: Load) {
        let press = load.normal.linear.length();
        let share = if press > 1.5 * self.earlier_press { 1.5 * self.earlier_press / press } else { 1.0 };
        self.steady = Load { normal: load.normal * share, friction: load.friction * share };
        self.earlier_press = press;
    }

    /// Forgets the load, as the other end does at the same moment.
    pub fn unload(&mut self) {
        (self.load, self.agreed_load, self.coupling) = (Load::default(), Spatial::ZERO, None);
    }

    /// Whether its surface stands still, as far as this frame's mail says.
    pub fn is_stationary(&self) -> bool {
        self.agreed_velocity == Spatial::ZERO && (self.is_dynamic || self.profile.belt == glam::DVec3::ZERO)
    }
}
