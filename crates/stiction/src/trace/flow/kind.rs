//! The kinds of line in a flow.

use std::fmt::{self, Display, Formatter};
use std::str::FromStr;

use crate::error::{Error, InputError, hint};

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
    /// A behaviour's signal.
    Signal,
    /// A flooded message that was dropped, because another route had brought it first.
    Duplicate,
    /// Something done to a body from outside.
    Action,
    /// Something that happened, such as `woke` or `slipped`.
    Event,
}

impl Kind {
    pub(super) const ALL: [Self; 7] =
        [Self::NormalLoad, Self::Friction, Self::StateChange, Self::Signal, Self::Duplicate, Self::Action, Self::Event];

    /// Its name.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::NormalLoad => "normal_load",
            Self::Friction => "friction",
            Self::StateChange => "state_change",
            Self::Signal => "signal",
            Self::Duplicate => "duplicate",
            Self::Action => "action",
            Self::Event => "event",
        }
    }

    /// That of the tracing event named `what`, with this `kind` field.
    pub(super) fn of(what: &str, kind: &str) -> Option<Self> {
        Some(match (what, kind) {
            ("send", "NormalLoad") => Self::NormalLoad,
            ("send", "Friction") => Self::Friction,
            ("send", "StateChange") => Self::StateChange,
            ("send", "Signal") => Self::Signal,
            ("duplicate", _) => Self::Duplicate,
            ("action", _) => Self::Action,
            ("event", _) => Self::Event,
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
