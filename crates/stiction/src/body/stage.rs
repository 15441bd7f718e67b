//! The stages of a frame, in order. A stage in which no body is due costs nothing.

use crate::mail::Turn;

/// Sweeps allowed for one set of static and kinetic contacts.
pub(crate) const SWEEPS_PER_TRIAL: u16 = 12;

/// A trial ends when contacts switch between static and kinetic friction, and the next begins.
pub(crate) const TRIALS: u16 = 4;

const FIRST_SWEEP: u16 = 9;
const AFTER_SWEEPS: u16 = FIRST_SWEEP + 4 * SWEEPS_PER_TRIAL * TRIALS;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    /// Between frames: bodies that have changed report their state, if a reader wants it.
    Census,
    /// Commands arrive, and news that a support has gone floods all that it carried.
    Orders,
    /// New neighbours introduce themselves.
    Introduce,
    /// Bodies keep the first half step after a set velocity from going through one another.
    Jolt,
    /// Neighbours found because of a jolt introduce themselves. Those that may be thrown warn them, and so it goes on.
    Reintroduce,
    /// Magnets work out their pulls.
    Attract,
    /// Bodies that relax find their edges, draw in those that they touch, and agree on their substeps.
    Gather,
    /// The upper body of each pair works out its patch.
    Meet,
    /// Elastic impacts, one at a time, earliest first.
    Impact,
    /// Bodies that links join tell each other how they yield.
    Link(u16),
    /// Loads travel down, highest body first.
    Down(u16),
    /// Velocities travel up, lowest body first.
    Up(u16),
    /// After a trial's last sweep, contacts that slipped turn kinetic, and those that reversed turn static.
    Switch(u16),
    /// Bodies that relax pass their batons round, once for each substep, and then move.
    Relay,
    /// The others move, and say so.
    Commit,
    /// Fixed and kinematic bodies read their loads.
    End,
    /// Behaviours run, and their signals travel.
    Behave,
}

impl Stage {
    pub fn of(turn: Turn) -> Self {
        match turn.stage {
            0 => Self::Census,
            1 => Self::Orders,
            2 => Self::Introduce,
            3 => Self::Jolt,
            4 => Self::Reintroduce,
            5 => Self::Attract,
            6 => Self::Gather,
            7 => Self::Meet,
            8 => Self::Impact,
            FIRST_SWEEP..AFTER_SWEEPS => {
                let step = turn.stage - FIRST_SWEEP;
                [Self::Link, Self::Down, Self::Up, Self::Switch][usize::from(step % 4)](step / 4)
            }
            later => [Self::Relay, Self::Commit, Self::End, Self::Behave][usize::from(later - AFTER_SWEEPS)],
        }
    }

    /// The start of this stage in `frame`.
    pub fn during(self, frame: u64) -> Turn {
        let stage = match self {
            Self::Census => 0,
            Self::Orders => 1,
            Self::Introduce => 2,
            Self::Jolt => 3,
            Self::Reintroduce => 4,
            Self::Attract => 5,
            Self::Gather => 6,
            Self::Meet => 7,
            Self::Impact => 8,
            Self::Link(sweep) => FIRST_SWEEP + 4 * sweep,
            Self::Down(sweep) => FIRST_SWEEP + 4 * sweep + 1,
            Self::Up(sweep) => FIRST_SWEEP + 4 * sweep + 2,
            Self::Switch(sweep) => FIRST_SWEEP + 4 * sweep + 3,
            Self::Relay => AFTER_SWEEPS,
            Self::Commit => AFTER_SWEEPS + 1,
            Self::End => AFTER_SWEEPS + 2,
            Self::Behave => AFTER_SWEEPS + 3,
        };
        Turn { frame, stage, place: 0 }
    }

    /// The word for it in traces.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Census => "census",
            Self::Orders => "orders",
            Self::Introduce | Self::Reintroduce => "introduce",
            Self::Jolt => "jolt",
            Self::Attract => "attract",
            Self::Meet => "meet",
            Self::Link(_) => "link",
            Self::Impact => "impact",
            Self::Down(_) => "sweep_down",
            Self::Up(_) => "sweep_up",
            Self::Switch(_) => "switch",
            Self::Gather => "gather",
            Self::Relay => "relax",
            Self::Commit => "commit",
            Self::End => "end",
            Self::Behave => "behave",
        }
    }

    /// The turn, in a stage that goes by height, of a body at `level`.
    pub fn at_level(self, frame: u64, level: f64) -> Turn {
        // These bits sort as the number does.
        let rising = if level < 0.0 { !level.to_bits() } else { level.to_bits() | 1 << 63 };
        Turn { place: if matches!(self, Self::Up(_)) { rising } else { !rising }, ..self.during(frame) }
    }
}
