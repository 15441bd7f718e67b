//! What bodies say to each other.

use std::fmt::{self, Display, Formatter};
use std::sync::Arc;

use glam::DVec3;

use super::motion::Motion;
use super::{Address, Order, Profile};
use crate::mail::Message;
use crate::mechanics::patch::Load;
use crate::mechanics::spatial::{Spatial, Symmetric};

pub(crate) const NORMAL_LOAD: usize = 0;
pub(crate) const FRICTION: usize = 1;
pub(crate) const STATE_CHANGE: usize = 2;

/// The contents of one envelope. What is large and rare is boxed, so that an envelope is two cache lines.
#[derive(Clone, Debug)]
pub(crate) enum Letter {
    /// From the upper body of a contact to the lower one.
    Load(NormalLoad, Friction),
    /// A load from a sweep, and how it would change if the recipient moved otherwise.
    Sweep(Box<(NormalLoad, Friction, Reliance)>),
    /// An impact, this many seconds after the middle of the frame. It adds to the contact's load.
    Impact(Box<(NormalLoad, Friction, f64)>),
    State(StateChange),
    /// From the coordinator.
    Order(Order),
}

/// The whole push of a contact on the recipient over a frame, about its centre. It replaces the last one.
#[derive(Clone, Debug)]
pub(crate) struct NormalLoad {
    pub impulse: Spatial,
}

/// The whole friction of a contact on the recipient over a frame, about its centre. It replaces the last one.
#[derive(Clone, Debug)]
pub(crate) struct Friction {
    pub impulse: Spatial,
}

/// The load is `sent - inertia · (velocity - assumed)`, for as long as the contact holds as it does now.
#[derive(Clone, Debug)]
pub(crate) struct Reliance {
    pub assumed: Spatial,
    pub inertia: Symmetric,
}

#[derive(Clone, Debug)]
pub(crate) enum StateChange {
    /// Sent once to a new neighbour, and again if the profile changes.
    Introduction(Box<(Address, Arc<Profile>, Motion)>),
    /// The sender is not where its neighbours would predict.
    Moved(Arc<Motion>),
    /// A flood: the sender may have lost its support, and bears nothing until it says otherwise.
    Unsettled(Arc<Motion>),
    /// A flood's start: the sender has left the world.
    Gone,
    /// An impact changed the sender's course, which now runs as if from its pose moved by `shift`.
    Struck { velocity: Spatial, shift: Spatial },
    /// The answer to a sweep's load, if the sender moves otherwise than was assumed.
    Yielded(Box<Yield>),
    /// A flood: the sweeps are abandoned for this many substeps of relaxation. `momentum` is what may be passed on.
    GaveUp { substeps: u8, patience: u8, momentum: DVec3 },
    /// The sender's progress in relaxation, how many contacts are loading it, and whether it means to rest after.
    Passed { velocity: Spatial, displacement: Spatial, loaded: u32, settles: bool },
}

/// The lower body's velocity under `load`, and how it would change with the load. No mobility means held fast.
#[derive(Clone, Debug)]
pub(crate) struct Yield {
    pub velocity: Spatial,
    pub load: Spatial,
    pub mobility: Option<Symmetric>,
}

impl Letter {
    pub fn load(load: Load) -> Self {
        Self::Load(NormalLoad { impulse: load.normal }, Friction { impulse: load.friction })
    }

    pub fn sweep(load: Load, reliance: Reliance) -> Self {
        Self::Sweep(Box::new((NormalLoad { impulse: load.normal }, Friction { impulse: load.friction }, reliance)))
    }

    pub fn impact(load: Load, time: f64) -> Self {
        Self::Impact(Box::new((NormalLoad { impulse: load.normal }, Friction { impulse: load.friction }, time)))
    }
}

impl NormalLoad {
    pub fn with(&self, friction: &Friction) -> Load {
        Load { normal: self.impulse, friction: friction.impulse }
    }
}

impl Message for Letter {
    fn parts(&self, mut visit: impl FnMut(usize, &'static str, &dyn Display)) {
        let (normal, friction) = match self {
            Self::Load(normal, friction) => (normal, friction),
            Self::Sweep(sweep) => (&sweep.0, &sweep.1),
            Self::Impact(impact) => (&impact.0, &impact.1),
            Self::State(change) => return visit(STATE_CHANGE, "StateChange", change),
            Self::Order(_) => return,
        };
        visit(NORMAL_LOAD, "NormalLoad", normal);
        // A load with no word of friction has none.
        if friction.impulse != Spatial::ZERO {
            visit(FRICTION, "Friction", friction);
        }
    }
}

impl Display for NormalLoad {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:.4} N·s", self.impulse.linear.length())
    }
}

impl Display for Friction {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:.4} N·s", self.impulse.linear)
    }
}

impl Display for StateChange {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Introduction(_) => write!(formatter, "introduction"),
            Self::Moved(motion) => write!(formatter, "moves at {:.4} m/s", motion.velocity.linear),
            Self::Unsettled(_) => write!(formatter, "unsettled"),
            Self::Gone => write!(formatter, "gone"),
            Self::Struck { velocity, .. } => write!(formatter, "struck to {:.4} m/s", velocity.linear),
            Self::Yielded(answer) => write!(formatter, "yields at {:.4} m/s", answer.velocity.linear),
            Self::GaveUp { substeps, .. } => write!(formatter, "gives up for {substeps} substeps"),
            Self::Passed { velocity, .. } => write!(formatter, "relaxes at {:.4} m/s", velocity.linear),
        }
    }
}
