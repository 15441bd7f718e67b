//! The words of the tracing events. The engine writes them and the layers read them, both through these types.

use serde::de::value::{Error, StrDeserializer};
use serde::{Deserialize, Serialize, Serializer};
use strum::{EnumString, IntoStaticStr};

use crate::LinkKind;

/// The value that serialises as `word`.
pub(crate) fn named<'a, Value: Deserialize<'a>>(word: &'a str) -> Option<Value> {
    (!word.is_empty()).then(|| Value::deserialize(StrDeserializer::<Error>::new(word)).ok())?
}

/// The name of an event or a span.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub(crate) enum Name {
    Frame,
    Action,
    Event,
    Barrier,
    Rewind,
    End,
    Body,
    Send,
    Receive,
    Flood,
    Duplicate,
    Force,
    Contact,
    Balance,
    Warmth,
    /// One that no layer reads, such as a warning.
    #[default]
    Other,
}

impl Name {
    pub fn of(metadata: &tracing::Metadata<'_>) -> Self {
        metadata.name().parse().unwrap_or_default()
    }
}

/// The kind of a typed message. Its number is its place in the mail's tally.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(const_into_str)]
pub(crate) enum MessageKind {
    NormalLoad,
    Friction,
    StateChange,
    Signal,
    Link,
    Magnet,
    Heat,
}

/// What a message says. `docs/architecture.md` gives each one's meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub(crate) enum Subject {
    Load,
    Impact,
    Pass,
    Introduction,
    Moves,
    Unsettled,
    Warns,
    Gone,
    Struck,
    Yields,
    GivesUp,
    Relaxes,
    Introduces,
    Stirs,
    Steadies,
    Pull,
    Flows,
    Temperature,
}

/// What an action does to a body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub(crate) enum Deed {
    Add,
    Remove,
    Impulse,
    AngularImpulse,
    Force,
    Torque,
    ForceRamp,
    TorqueRamp,
    ClearForces,
    Velocity,
    AngularVelocity,
    Position,
    Rotation,
    Material,
    SurfaceVelocity,
    Walk,
    Jump,
    Grab,
    MoveHand,
    Release,
    Target,
    Links,
    Freeze,
    Thaw,
}

/// How a body's frame was solved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Method {
    /// Every contact's law holds.
    #[default]
    Exact,
    /// By relaxation, whose loads are approximate.
    Relaxed,
    /// It rests as relaxation left it, so its loads balance only roughly.
    Wedged,
    /// It stands still in a pile against an imbalance too slight to tell from rounding.
    Held,
    /// It is fixed or kinematic.
    Anchored,
    /// It has left the world.
    Removed,
}

impl Method {
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Exact => "exact",
            Self::Relaxed => "relaxed",
            Self::Wedged => "wedged",
            Self::Held => "held",
            Self::Anchored => "anchored",
            Self::Removed => "removed",
        }
    }
}

/// What a force comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Source {
    /// The body's weight.
    Gravity,
    /// An action's force.
    Push,
    /// A hand's pull. The other name is the hand's.
    Hand,
    /// A character's legs: as they steer it in the air, press it down for a jump, or draw it and a step together.
    Legs,
    /// An action's impulse or set velocity.
    Action,
    /// A contact's push.
    NormalLoad,
    /// A contact's friction.
    Friction,
    /// An elastic impact.
    Impact,
    /// The part of a bounce that was solved in one frame and falls in the next.
    Bounce,
    /// The speed that pays for the height gained in leaving an overlap.
    Overlap,
    /// The last trace of speed, which a body drops when it comes to rest from relaxation.
    Rest,
    /// A magnet's pull, whichever of the two bodies has the magnet.
    Magnet,
    /// Drag, in still air or in the wind.
    Air,
    /// A spring, a joint or a gear. It serialises as its kind, such as `hinge`.
    #[serde(untagged, serialize_with = "kind_of_link")]
    Link(LinkKind),
}

impl Source {
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Gravity => "gravity",
            Self::Push => "push",
            Self::Hand => "hand",
            Self::Legs => "legs",
            Self::Action => "action",
            Self::NormalLoad => "normal_load",
            Self::Friction => "friction",
            Self::Impact => "impact",
            Self::Bounce => "bounce",
            Self::Overlap => "overlap",
            Self::Rest => "rest",
            Self::Magnet => "magnet",
            Self::Air => "air",
            Self::Link(kind) => kind.as_str(),
        }
    }
}

fn kind_of_link<Output: Serializer>(kind: &LinkKind, output: Output) -> Result<Output::Ok, Output::Error> {
    output.serialize_str(kind.as_str())
}
