//! One entry of a dynamic body's DIG list: all that it knows of another body.

use std::sync::Arc;

use glam::DVec3;
use serde::{Deserialize, Serialize};

use crate::body::dig::motion::Motion;
use crate::body::report::ContactState;
use crate::body::{Address, Laws, Profile};
use crate::mechanics::collision::manifold::SeparatingAxis;
use crate::mechanics::contact::normal::Bearing;
use crate::mechanics::contact::patch::{Load, Patch};
use crate::mechanics::contact::problem::Answer;
use crate::mechanics::single::PackedLoad;
use crate::mechanics::spatial::{Spatial, Symmetric};
use crate::mechanics::tolerance::{BALANCE, Scale};

/// Most neighbours are out of reach, and have neither a bond nor a record.
#[derive(Serialize, Deserialize)]
pub(crate) struct Neighbour {
    #[serde(skip, default = "crate::body::saving::no_address")]
    pub address: Address,
    #[serde(skip, default = "crate::body::saving::no_profile")]
    pub profile: Arc<Profile>,
    /// As it last announced.
    pub motion: Arc<Motion>,
    pub bond: Option<Box<Bond>>,
    pub record: Option<Box<Record>>,
    pub is_dynamic: bool,
    /// Whether this body, being the upper one, solves the contact. See [`super::rank`].
    pub is_lower: bool,
    /// Which of the two is lower must be worked out again.
    pub is_unranked: bool,
    /// The order of the pair has changed, and the new upper body has yet to look at the contact.
    pub is_inherited: bool,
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

/// What is kept of a contact from one frame to the next.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Record {
    /// The whole of the last normal impulse, and the least of it and of the one before.
    earlier_press: f32,
    least_press: f32,
    /// The most normal impulse that is known to be no blow. The sweeps spread one over two frames: the first closes the gap.
    lasting_press: f32,
    /// The last load, less any sudden rise in it.
    pub steady: PackedLoad,
    /// Kept by the upper body.
    pub touch: Option<Touching>,
    /// The load of each patch, if there were several.
    #[allow(clippy::box_collection, reason = "few records have any, and this is a third of the size")]
    pub parts: Option<Box<Vec<PackedLoad>>>,
}

/// What the two ends of a contact have agreed. A pair that relaxes needs none.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Bond {
    /// The contact's load on this body, as last sent or received.
    pub load: Load,
    /// Set only where it differs from what is announced and from `load`.
    pub agreed: Option<Box<Agreed>>,
    /// An upper neighbour's inertia as felt through the contact, or a lower one's mobility.
    pub coupling: Option<Box<Symmetric>>,
    pub blows: Option<Box<Blows>>,
    /// The lower body has spoken since the load was last sent.
    pub awaits_answer: bool,
    /// What the last solve found, to start the next.
    pub memory: Memory,
}

/// The lower body's velocity as both ends believe it, and the load on this body that goes with it. An anchor's `load`
/// is the one that it was told.
#[derive(Serialize, Deserialize)]
pub(crate) struct Agreed {
    pub velocity: Option<Spatial>,
    pub load: Option<Spatial>,
}

impl Bond {
    pub fn agreed_load(&self) -> Spatial {
        self.agreed.as_ref().and_then(|agreed| agreed.load).unwrap_or_else(|| self.load.total())
    }

    /// Leaves the load that was agreed as it is.
    pub fn set_load(&mut self, load: Load) {
        self.agree(None, Some(self.agreed_load()));
        self.load = load;
    }

    pub fn agree(&mut self, velocity: Option<Spatial>, load: Option<Spatial>) {
        match &mut self.agreed {
            Some(agreed) => **agreed = Agreed { velocity, load },
            None => self.agreed = (velocity.is_some() || load.is_some()).then(|| Box::new(Agreed { velocity, load })),
        }
    }

    pub fn agree_on_velocity(&mut self, velocity: Option<Spatial>) {
        self.agree(velocity, self.agreed.as_ref().and_then(|agreed| agreed.load));
    }
}

/// This frame's elastic impacts.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Blows {
    /// How far they have moved the neighbour's course.
    pub shift: Spatial,
    /// The speed at which a bounce that was left to the sweeps must part.
    pub rebound: f64,
    /// The impulse of those between the two bodies, and the sizes of its parts.
    pub impulse: DVec3,
    pub normal: f64,
    pub friction: f64,
    /// Their heat, and the energy with which they met.
    pub heat: f64,
    pub clash: f64,
}

/// A contact as it was committed. Loads are in newtons.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Touching {
    pub state: ContactState,
    pub normal_load: f64,
    pub friction: f64,
    /// Metres.
    pub overlap: f32,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Memory {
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
    pub fn new(address: Address, profile: Arc<Profile>, motion: Arc<Motion>) -> Self {
        let is_dynamic = profile.inertia.is_some();
        Self {
            address,
            profile,
            motion,
            bond: None,
            record: None,
            is_dynamic,
            is_lower: !is_dynamic,
            is_unranked: is_dynamic,
            is_inherited: false,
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
        let has_moved = !self.relaxes() && motion.level != self.motion.level;
        self.is_unranked |= self.is_dynamic && (has_moved || self.relaxes() != (motion.substeps > 0));
        (self.motion, self.relaxes) = (motion.clone(), motion.substeps > 0);
        let Spatial { linear, angular } = motion.velocity;
        let swing = if angular == DVec3::ZERO { 0.0 } else { angular.length() * self.profile.radius };
        let falls = motion.falls && laws.gravity != DVec3::ZERO;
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

    pub fn record(&mut self) -> &mut Record {
        self.record.get_or_insert_default()
    }

    pub fn steady(&self) -> &PackedLoad {
        self.record.as_ref().map_or(&PackedLoad::ZERO, |record| &record.steady)
    }

    /// The last load on about this `patch`, which is one of several.
    pub fn part_on(&self, patch: &Patch) -> Load {
        match self.record.as_ref().and_then(|record| record.parts.as_deref()) {
            Some(parts) => patch.likest(parts.iter().map(PackedLoad::exact)),
            None => patch.likest([self.steady().exact()].into_iter()),
        }
    }

    /// The steady load, patch by patch.
    pub fn steady_parts(&self) -> impl Iterator<Item = &PackedLoad> {
        let parts = self.record.as_ref().and_then(|record| record.parts.as_deref());
        parts.map_or(std::slice::from_ref(self.steady()), Vec::as_slice).iter()
    }

    /// Keeps each patch's share of the steady load, which has just been set.
    pub fn keep_parts(&mut self, parts: impl ExactSizeIterator<Item = PackedLoad>) {
        let Some(record) = &mut self.record else { return };
        let share = || (record.steady.press() / record.earlier_press).min(1.0);
        record.parts = (parts.len() > 1).then(|| Box::new(parts.map(|part| part.scaled(share())).collect()));
    }

    pub fn touch(&self) -> Option<Touching> {
        self.record.as_ref()?.touch
    }

    /// Whether an unloaded patch with this `gap` counts as touching. One that did so before may part a little further.
    pub fn is_touched_at(&self, gap: f64, scale: Scale) -> bool {
        self.blows().normal > 0.0 || gap <= if self.touch().is_some() { scale.slop() } else { scale.skin() }
    }

    /// Returns the touch that it replaces.
    pub fn set_touch(&mut self, touch: Option<Touching>) -> Option<Touching> {
        if touch.is_none() && self.record.is_none() {
            return None;
        }
        std::mem::replace(&mut self.record().touch, touch)
    }

    pub fn bond(&mut self) -> &mut Bond {
        self.bond.get_or_insert_with(|| {
            let load = self.record.as_ref().map(|record| record.steady.exact()).unwrap_or_default();
            let mut bond = Box::new(Bond { load, ..Bond::default() });
            bond.agree(None, (!self.is_dynamic).then_some(Spatial::ZERO));
            bond
        })
    }

    /// The contact's load on this body.
    pub fn load(&self) -> Load {
        self.bond.as_ref().map_or_else(|| self.steady().exact(), |bond| bond.load)
    }

    /// Whether this body, being the upper one, has a patch on it.
    pub fn has_patch(&self) -> bool {
        self.range == Range::Patch
    }

    pub fn is_loaded(&self) -> bool {
        !self.bond.as_ref().map_or_else(|| self.steady().is_zero(), |bond| bond.load.is_zero())
    }

    pub fn agreed_load(&self) -> Spatial {
        self.bond.as_ref().map_or_else(|| self.steady().exact().total(), |bond| bond.agreed_load())
    }

    pub fn agreed_velocity(&self) -> Option<Spatial> {
        self.bond.as_ref()?.agreed.as_ref()?.velocity
    }

    /// The velocity that a lower neighbour will end `frame` with, as far as this body knows.
    pub fn velocity(&self, frame: u64, laws: &Laws) -> Spatial {
        self.agreed_velocity().unwrap_or_else(|| self.motion.expected(frame, laws))
    }

    pub fn coupling(&self) -> Option<&Symmetric> {
        self.bond.as_ref()?.coupling.as_deref()
    }

    pub fn blows(&self) -> Blows {
        self.bond.as_ref().and_then(|bond| bond.blows.as_deref()).copied().unwrap_or_default()
    }

    pub fn blows_mut(&mut self) -> &mut Blows {
        self.bond().blows.get_or_insert_default()
    }

    /// Clears what was said in the last frame.
    pub fn start_frame(&mut self) {
        let Some(bond) = &mut self.bond else { return };
        (bond.blows, bond.awaits_answer) = (None, false);
        if self.is_dynamic {
            bond.agreed = None;
        }
        if bond.load.is_zero()
            && bond.coupling.is_none()
            && bond.agreed_load() == Spatial::ZERO
            && self.steady().is_zero()
        {
            self.bond = None;
        }
    }

    /// Keeps the `load` of an exact frame, but not a sudden rise in it.
    pub fn keep_steady(&mut self, load: PackedLoad) {
        let [last, least] = self.record.as_ref().map_or([0.0; 2], |record| [record.earlier_press, record.least_press]);
        self.set_steady(load);
        let (Some(record), press) = (&mut self.record, load.press()) else { return };
        if (press - last).abs() > BALANCE as f32 * press {
            (record.least_press, record.lasting_press) = (press.min(last), press.min(least));
        }
        if press > 1.5 * last {
            record.steady = load.scaled(1.5 * last / press);
        }
    }

    /// Takes the load of the coming frame to be no blow.
    pub fn trust_first_load(&mut self) {
        let record = self.record();
        (record.earlier_press, record.least_press) = (f32::INFINITY, f32::INFINITY);
    }

    /// Leaves any blow out of the steady load, since relaxation starts from that and would give it again.
    pub fn forget_blow(&mut self) {
        if let Some(record) = self.record.as_mut().filter(|record| record.lasting_press < record.steady.press()) {
            let share = record.lasting_press / record.steady.press();
            let parts = record.parts.iter_mut().flat_map(|parts| parts.iter_mut());
            parts.chain([&mut record.steady]).for_each(|load| *load = load.scaled(share));
        }
    }

    pub fn set_steady(&mut self, load: PackedLoad) {
        if load.is_zero() && self.touch().is_none() {
            self.record = None;
        } else {
            let record = self.record();
            (record.steady, record.parts) = (load, None);
            [record.earlier_press, record.least_press, record.lasting_press] = [load.press(); 3];
        }
    }

    /// Forgets the load, as the other end does at the same moment.
    pub fn unload(&mut self) {
        let bond = self.bond();
        (bond.load, bond.agreed, bond.coupling) = (Load::default(), None, None);
        self.set_steady(PackedLoad::ZERO);
    }

    /// Whether a lower neighbour's surface stands still, as far as this frame's mail says.
    pub fn is_stationary(&self) -> bool {
        self.agreed_velocity().map_or(self.speed == 0.0, |velocity| velocity == Spatial::ZERO)
            && (self.is_dynamic || self.profile.belt == DVec3::ZERO)
    }
}
