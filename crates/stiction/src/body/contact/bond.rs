//! What the two ends of a contact have told each other in the sweeps.

use serde::{Deserialize, Serialize};

use crate::body::Laws;
use crate::body::dig::neighbour::Neighbour;
use crate::mechanics::contact::normal::Bearing;
use crate::mechanics::contact::patch::Load;
use crate::mechanics::contact::problem::Answer;
use crate::mechanics::single::PackedLoad;
use crate::mechanics::spatial::{Spatial, Symmetric};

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
    pub impulse: Spatial,
    pub normal: f64,
    pub friction: f64,
    /// Their heat, and the energy with which they met.
    pub heat: f64,
    pub clash: f64,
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
    pub fn bond(&mut self) -> &mut Bond {
        self.bond.get_or_insert_with(|| {
            let load = self.contact.as_ref().map(|contact| contact.steady.exact()).unwrap_or_default();
            let mut bond = Box::new(Bond { load, ..Bond::default() });
            bond.agree(None, (!self.is_dynamic).then_some(Spatial::ZERO));
            bond
        })
    }

    /// The contact's load on this body.
    pub fn load(&self) -> Load {
        self.bond.as_ref().map_or_else(|| self.steady().exact(), |bond| bond.load)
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

    /// Forgets the load, as the other end does at the same moment.
    pub fn unload(&mut self) {
        let bond = self.bond();
        (bond.load, bond.agreed, bond.coupling) = (Load::default(), None, None);
        self.set_steady(PackedLoad::ZERO);
    }
}
