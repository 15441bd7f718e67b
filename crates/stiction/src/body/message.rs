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

/// The contents of one envelope.
#[derive(Clone, Debug)]
pub(crate) enum Letter {
    /// From the upper body of a contact to the lower one.
    Contact(Option<NormalLoad>, Option<Friction>, Occasion),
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

/// The stage that a load belongs to.
#[derive(Clone, Debug)]
pub(crate) enum Occasion {
    /// An impact, this many seconds after the middle of the frame. It adds to the contact's load.
    Impact(f64),
    /// A load from a sweep, and how it would change if the recipient moved otherwise.
    Sweep(Option<Box<Reliance>>),
    /// A pass of relaxation.
    Pass,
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
    Moved(Motion),
    /// A flood: the sender may have lost its support, and bears nothing until it says otherwise.
    Unsettled(Motion),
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
    /// The messages that turn the recipient's copy of a contact from `old` to `new`. Friction that stays zero is not sent.
    pub fn load(new: &Load, old: &Load, occasion: Occasion) -> Self {
        let rubs = new.friction != Spatial::ZERO || old.friction != Spatial::ZERO;
        Self::Contact(
            Some(NormalLoad { impulse: new.normal }),
            rubs.then_some(Friction { impulse: new.friction }),
            occasion,
        )
    }
}

impl Message for Letter {
    fn parts(&self, mut visit: impl FnMut(usize, &'static str, &dyn Display)) {
        match self {
            Self::Contact(normal, friction, _) => {
                if let Some(normal) = normal {
                    visit(NORMAL_LOAD, "NormalLoad", normal);
                }
                if let Some(friction) = friction {
                    visit(FRICTION, "Friction", friction);
                }
            }
            Self::State(change) => visit(STATE_CHANGE, "StateChange", change),
            Self::Order(_) => {}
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
