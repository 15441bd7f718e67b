//! The kinds of line in a flow.

use std::fmt::{self, Display, Formatter};
use std::str::FromStr;

use crate::error::{Error, InputError, hint};
use crate::trace::record::Record;
use crate::words::{MessageKind, Name};

/// What a line of a [`super::Flow`] tells of. It is displayed and parsed as its name, such as `normal_load`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// A `NormalLoad` message.
    NormalLoad,
    /// A `Friction` message.
    Friction,
    /// A `StateChange` message.
    StateChange,
    /// A message across a spring, a joint or a gear.
    Link,
    /// A magnet's pull.
    Magnet,
    /// A flow of heat, or a temperature.
    Heat,
    /// A behaviour's signal.
    Signal,
    /// A flooded message that was dropped, because another route had brought it first.
    Duplicate,
    /// Something done to a body from outside.
    Action,
    /// Something that happened, such as `woke` or `slipped`.
    Event,
    /// The sound of a contact.
    Sound,
}

impl Kind {
    pub(super) const ALL: [Self; 11] = [
        Self::NormalLoad,
        Self::Friction,
        Self::StateChange,
        Self::Link,
        Self::Magnet,
        Self::Heat,
        Self::Signal,
        Self::Duplicate,
        Self::Action,
        Self::Event,
        Self::Sound,
    ];

    /// The kinds of message that only some worlds send, each with its name in the text.
    pub(super) const OCCASIONAL: [(Self, &str); 4] =
        [(Self::Link, "Link"), (Self::Magnet, "Magnet"), (Self::Heat, "Heat"), (Self::Signal, "Signal")];

    /// Its name.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::NormalLoad => "normal_load",
            Self::Friction => "friction",
            Self::StateChange => "state_change",
            Self::Link => "link",
            Self::Magnet => "magnet",
            Self::Heat => "heat",
            Self::Signal => "signal",
            Self::Duplicate => "duplicate",
            Self::Action => "action",
            Self::Event => "event",
            Self::Sound => "sound",
        }
    }

    pub(super) fn of(record: &Record) -> Option<Self> {
        Some(match record.what {
            Name::Send => match record.message()? {
                MessageKind::NormalLoad => Self::NormalLoad,
                MessageKind::Friction => Self::Friction,
                MessageKind::StateChange => Self::StateChange,
                MessageKind::Link => Self::Link,
                MessageKind::Magnet => Self::Magnet,
                MessageKind::Heat => Self::Heat,
                MessageKind::Signal => Self::Signal,
            },
            Name::Duplicate => Self::Duplicate,
            Name::Action => Self::Action,
            Name::Event if record.sound().is_some() => Self::Sound,
            Name::Event => Self::Event,
            _ => return None,
        })
    }
}

impl Display for Kind {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        formatter.pad(self.as_str())
    }
}

impl FromStr for Kind {
    type Err = Error;

    /// Takes any letter case, `-`, a space or nothing for `_`, and the plural.
    fn from_str(name: &str) -> Result<Self, Error> {
        let bare = |name: &str| name.replace(['-', '_', ' '], "").to_lowercase();
        let (given, names) = (bare(name), Self::ALL.map(Self::as_str));
        let singular = given.strip_suffix('s').unwrap_or(&given);
        Self::ALL.into_iter().find(|kind| bare(kind.as_str()) == singular).ok_or_else(|| {
            let (all, near) = (names.join(", "), hint(name, names));
            InputError::new(format!("there is no kind named {name:?} among {all}{near}")).into()
        })
    }
}
