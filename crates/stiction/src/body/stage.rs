//! The stages of a frame, in order. A stage in which no body is due costs nothing.

use crate::mail::Turn;

/// Sweeps allowed for one set of static and kinetic contacts.
pub(super) const SWEEPS_PER_TRIAL: u16 = 12;

/// A trial ends when contacts switch between static and kinetic friction, and the next begins.
pub(super) const TRIALS: u16 = 4;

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
    /// Neighbours found because of a jolt introduce themselves.
    Reintroduce,
    /// Magnets work out their pulls.
    Attract,
    /// The upper body of each pair works out its patch.
    Meet,
    /// Elastic impacts, one at a time, earliest first.
    Impact,
    /// Bodies that have announced relaxation give up. Where nothing can bounce, they did so on meeting.
    Refuse,
    /// Bodies that links join tell each other how they yield.
    Link(u16),
    /// Loads travel down, highest body first.
    Down(u16),
    /// Velocities travel up, lowest body first.
    Up(u16),
    /// After a trial's last sweep, contacts that slipped turn kinetic, and those that reversed turn static.
    Switch(u16),
    /// Bodies in piles have held still through the sweeps. Those that could not have done so give up.
    Verdict,
    /// Bodies that gave up relax, each pass as soon as its mail is in.
    Relax,
    /// The loads of relaxed bodies travel down through those that held still.
    Hold,
    /// Bodies move, and say so.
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
            6 => Self::Meet,
            7 => Self::Impact,
            8 => Self::Refuse,
            FIRST_SWEEP..AFTER_SWEEPS => {
                let step = turn.stage - FIRST_SWEEP;
                [Self::Link, Self::Down, Self::Up, Self::Switch][usize::from(step % 4)](step / 4)
            }
            later => [Self::Verdict, Self::Relax, Self::Hold, Self::Commit, Self::End, Self::Behave]
                [usize::from(later - AFTER_SWEEPS)],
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
            Self::Meet => 6,
            Self::Impact => 7,
            Self::Refuse => 8,
            Self::Link(sweep) => FIRST_SWEEP + 4 * sweep,
            Self::Down(sweep) => FIRST_SWEEP + 4 * sweep + 1,
            Self::Up(sweep) => FIRST_SWEEP + 4 * sweep + 2,
            Self::Switch(sweep) => FIRST_SWEEP + 4 * sweep + 3,
            Self::Verdict => AFTER_SWEEPS,
            Self::Relax => AFTER_SWEEPS + 1,
            Self::Hold => AFTER_SWEEPS + 2,
            Self::Commit => AFTER_SWEEPS + 3,
            Self::End => AFTER_SWEEPS + 4,
            Self::Behave => AFTER_SWEEPS + 5,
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
            Self::Verdict => "verdict",
            Self::Refuse | Self::Relax => "relax",
            Self::Hold => "hold",
            Self::Commit => "commit",
            Self::End => "end",
            Self::Behave => "behave",
        }
    }

    /// The turn, in a stage that goes by height, of a body at `level`.
    pub(super) fn at_level(self, frame: u64, level: f64) -> Turn {
        // These bits sort as the number does.
        let rising = if level < 0.0 { !level.to_bits() } else { level.to_bits() | 1 << 63 };
        Turn { place: if matches!(self, Self::Up(_)) { rising } else { !rising }, ..self.during(frame) }
    }
}
