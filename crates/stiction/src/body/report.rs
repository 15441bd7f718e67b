//! What bodies tell the coordinator.

use glam::{DVec2, DVec3};

use crate::body::Saved;
use crate::mail::Id;
use crate::mechanics::effects::sound::Sound;
use crate::mechanics::pose::{Bounds, Pose};
use crate::mechanics::spatial::Spatial;
use crate::scene::Action;

#[derive(Debug)]
pub(crate) enum Report {
    /// The body stays inside this box until it says otherwise.
    Bounds(Id, Box<Bounds>),
    /// The body's last census is out of date.
    Changed(Id),
    Event(Id, EventKind, Option<Id>),
    /// A contact on the second has begun, with a blow of this many N·s.
    Met(Id, Id, f32),
    /// The link of this number has borne more than its strength. Both its bodies may say so.
    Broke(u32),
    Sound(Id, Id, Box<Sound>),
    Census(Id, Box<State>),
    /// The friction heat of a body that has left.
    Left(Id, f64),
    Saved(Id, Box<Saved>),
    Kept(Id, Box<super::Kept>),
    /// A behaviour whose body is rewound, or has left and may come back by that.
    HandedBack(super::Parcel<super::Attached>),
    /// Only in debug builds.
    Edges(Id, Box<[super::Claim]>),
    /// What one of its behaviours does to it in the next frame.
    Act(Id, Box<Action>),
    /// What one of its behaviours saves, when that has changed and the world keeps a journal.
    BehaviourSaved(Id, Box<super::SavedBehaviour>),
    /// The name of a behaviour that panicked, and what it said.
    BehaviourFailed(Id, Box<(String, String)>),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct State {
    pub pose: Pose,
    pub velocity: Spatial,
    pub is_resting: bool,
    pub is_frozen: bool,
    /// Joules, from the contacts of which this is the upper body.
    pub heat: f64,
    /// Newtons: the sum of the loads that this body knows of.
    pub contact_force: DVec3,
    /// Those of which this is the upper body.
    pub contacts: Vec<Touch>,
    /// By id.
    pub neighbours: Vec<Id>,
    pub more: Option<Box<More>>,
}

/// What few bodies have to report.
#[derive(Clone, Debug, Default)]
pub(crate) struct More {
    pub links: Vec<LinkReading>,
    /// The force of each magnet or magnetic body on it.
    pub pulls: Vec<(Id, DVec3)>,
    pub warmth: Option<Warmth>,
    pub is_grounded: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct LinkReading {
    pub number: u32,
    /// Its force on this body, about the centre.
    pub load: Spatial,
    /// See [`crate::mechanics::link::Joint::turns`].
    pub turns: DVec2,
}

/// A body's temperature, with the joules that have made it so and those that it has lost to the air.
#[derive(Clone, Copy, Debug, Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct Warmth {
    pub temperature: f64,
    pub gained: f64,
    pub leaked: f64,
}

/// The sorted `ids`, with `others`.
pub(crate) fn union(mut ids: Vec<Id>, others: impl Iterator<Item = Id>) -> Vec<Id> {
    let count = ids.len();
    ids.extend(others);
    if ids.len() > count {
        ids.sort_unstable();
        ids.dedup();
    }
    ids
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Touch {
    pub lower: Id,
    pub normal_load: f64,
    pub friction: f64,
    pub overlap: f64,
    pub slip: f64,
    /// The normal impulse on the upper body, about its centre.
    pub press: Spatial,
    pub state: ContactState,
}

/// How two touching surfaces move on each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ContactState {
    /// They neither slip nor turn.
    Sticking,
    /// They slip.
    Sliding,
    /// They turn on each other without slip, and one is round there.
    Rolling,
    /// One turns about an edge or a corner, without slip.
    Tipping,
}

impl ContactState {
    /// The word for it in output: `sticking`, `sliding`, `rolling` or `tipping`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Sticking => "sticking",
            Self::Sliding => "sliding",
            Self::Rolling => "rolling",
            Self::Tipping => "tipping",
        }
    }
}

/// What happened to a body, or to a pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum EventKind {
    /// A body at rest began to move.
    Woke,
    /// Two bodies came to touch.
    ContactBegan,
    /// A contact began to slide.
    Slipped,
    /// A contact stopped sliding.
    Stuck,
    /// Two bodies parted.
    ContactEnded,
    /// A body began to overlap a sensor, which is the other of the pair.
    Entered,
    /// A body ceased to overlap a sensor.
    Exited,
    /// A body came to rest.
    Rested,
    /// A body was taken out, because it went past the limits on position or speed.
    OutOfBounds,
    /// A body was taken out, because its state was no longer finite or its task failed.
    Failed,
    /// A behaviour panicked, and was removed from its body.
    BehaviourFailed,
    /// A contact made a sound, which [`crate::Event::sound`] gives.
    Sound,
    /// A body was taken out, because it was near more others than its world has room for. See [`crate::limits::max_pairs`].
    CrowdedOut,
    /// A command had become impossible by its time. [`crate::Event::detail`] gives its number and the cause.
    Skipped,
    /// The [command log](crate::Coordinator::record) has reached its limit, and covers no more frames.
    RecordingFull,
    /// The world was [rewound](crate::Coordinator::rewind) to this event's frame. What was told of later ones is undone.
    Rewound,
    /// A link bore more than [its strength](crate::Link::break_force), and has ended. [`crate::Event::detail`] gives its name.
    LinkBroke,
}

impl EventKind {
    pub(crate) const TAKING_OUT: [Self; 3] = [Self::OutOfBounds, Self::Failed, Self::CrowdedOut];

    /// Whether its body has been taken out of the world.
    pub fn takes_out(self) -> bool {
        Self::TAKING_OUT.contains(&self)
    }

    /// Whether something of the host's is lost: a body, a behaviour, a command or a recording.
    pub fn is_loss(self) -> bool {
        self.takes_out() || matches!(self, Self::BehaviourFailed | Self::Skipped | Self::RecordingFull)
    }

    /// The word for it in output, such as `contact_began`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Woke => "woke",
            Self::ContactBegan => "contact_began",
            Self::Slipped => "slipped",
            Self::Stuck => "stuck",
            Self::ContactEnded => "contact_ended",
            Self::Entered => "entered",
            Self::Exited => "exited",
            Self::BehaviourFailed => "behaviour_failed",
            Self::Sound => "sound",
            Self::Rested => "rested",
            Self::OutOfBounds => "out_of_bounds",
            Self::Failed => "failed",
            Self::CrowdedOut => "crowded_out",
            Self::Skipped => "skipped",
            Self::RecordingFull => "recording_full",
            Self::Rewound => "rewound",
            Self::LinkBroke => "link_broke",
        }
    }
}
