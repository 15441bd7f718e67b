//! The parts of a frame that are timed apart.

use crate::body::Stage;

/// A part of a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Phase {
    /// The coordinator's own work: admitting commands, searching for neighbours and collecting events.
    Coordinator,
    /// Bodies take their orders, and introduce themselves to new neighbours.
    Introductions,
    /// Bodies find their contacts, or their edges if they relax. One that has no dynamic neighbour does its whole frame here.
    Contacts,
    /// Elastic impacts.
    Impacts,
    /// The exact sweeps of loads and velocities.
    Sweeps,
    /// Relaxation: its bodies prepare their edges, make their passes and move.
    Relaxation,
    /// The other bodies move and say so, and behaviours run.
    Commit,
}

impl Phase {
    pub(super) const ALL: [Self; 7] = [
        Self::Coordinator,
        Self::Introductions,
        Self::Contacts,
        Self::Impacts,
        Self::Sweeps,
        Self::Relaxation,
        Self::Commit,
    ];

    /// None for what happens between frames.
    pub(super) fn of(stage: Stage) -> Option<Self> {
        Some(match stage {
            Stage::Census => return None,
            Stage::Orders | Stage::Introduce | Stage::Jolt | Stage::Reintroduce => Self::Introductions,
            Stage::Attract | Stage::Gather | Stage::Meet => Self::Contacts,
            Stage::Impact => Self::Impacts,
            Stage::Link(_) | Stage::Down(_) | Stage::Up(_) | Stage::Switch(_) => Self::Sweeps,
            Stage::Relay => Self::Relaxation,
            Stage::Commit | Stage::End | Stage::Behave => Self::Commit,
        })
    }

    /// The word for it in output, such as `relaxation`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Coordinator => "coordinator",
            Self::Introductions => "introductions",
            Self::Contacts => "contacts",
            Self::Impacts => "impacts",
            Self::Sweeps => "sweeps",
            Self::Relaxation => "relaxation",
            Self::Commit => "commit",
        }
    }
}
