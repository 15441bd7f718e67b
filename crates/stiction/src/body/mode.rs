//! The modes of a dynamic body, and every change from one to another.
//!
//! ```text
//!            stops                    repeats a frame
//!   Resting ◀───────────── Exact ─────────────────────▶ Gliding
//!      │  ▲ ─────────────▶  │ ▲  ◀─────────────────────    │
//!      │  │  a change       │ │   mail, or time is up      │
//!      │  │        gives up ▼ │ its group is steady        │
//!      │  └────────────── Relaxing ◀───────────────────────┘
//!      │   its group is slow  ▲        touched by one that relaxes
//!      └──────────────────────┘
//! ```

use serde::{Deserialize, Serialize};

use super::dynamic::Dynamic;
use super::exact::{Before, Exact, ExactBody};
use super::relax::Relaxing;
use super::rest::Rest;
use super::rest::glide::Glide;
use super::rigid::LEAST_PATIENCE;
use super::{Outbox, Stage};
use crate::words::Method;

/// The methods by which a body's frame is solved, as they are counted.
pub(crate) const EXACT: usize = 0;
pub(crate) const RELAXED: usize = 1;

#[derive(Serialize, Deserialize)]
#[allow(clippy::large_enum_variant, reason = "a box would cost each pass of relaxation a cache miss")]
#[repr(u8)]
pub(super) enum Mode {
    /// It stands still and takes no turn, until a load, a command or a moving neighbour changes something.
    Resting(Rest),
    /// Its next frames would repeat its last, so it skips them until mail comes or their number is up.
    Gliding(Glide),
    /// It takes part in the sweeps. Every body starts so, and one at rest is so for as long as it passes on a new load.
    Exact(Box<Exact>),
    /// It takes part in the relay, since the sweeps have failed it or a body that it touches.
    Relaxing(Relaxing),
}

/// How a mode ends.
#[derive(Serialize, Deserialize)]
pub(super) enum Ending {
    Rests(Rest),
    Glides(Glide),
    /// The sweeps cannot settle this frame.
    GivesUp,
    /// Its group has been steady for long enough, with these substeps, to try the sweeps.
    Steadies(u8),
}

impl Mode {
    /// How well the loads balance.
    pub fn method(&self) -> Method {
        match self {
            Self::Resting(rest) => rest.before().method(),
            Self::Gliding(_) => Method::Exact,
            Self::Exact(exact) => exact.before.method(),
            Self::Relaxing(_) => Method::Relaxed,
        }
    }
}

impl Dynamic {
    pub(super) fn end_mode(&mut self, ending: Ending, post: &mut Outbox<'_>) {
        match ending {
            Ending::Rests(rest) => {
                debug_assert!(self.body.is_in_balance(post.turn().frame), "{} rests out of balance", self.body.id);
                self.mode = Mode::Resting(rest);
            }
            Ending::Glides(glide) => self.mode = Mode::Gliding(glide),
            Ending::Steadies(substeps) => {
                self.mode = Mode::Exact(Exact::new(Before::Relaxed(substeps), &mut self.body))
            }
            Ending::GivesUp => self.relax(0, post),
        }
    }

    /// Runs `handler` in the exact mode, which a body that rests or glides enters for it. One that relaxes does nothing.
    pub(super) fn exactly(&mut self, post: &mut Outbox<'_>, handler: impl FnOnce(&mut ExactBody<'_>, &mut Outbox<'_>)) {
        match &self.mode {
            Mode::Resting(rest) => self.mode = Mode::Exact(Exact::new(rest.before(), &mut self.body)),
            Mode::Gliding(_) => self.mode = Mode::Exact(Exact::new(Before::Glided, &mut self.body)),
            Mode::Exact(_) | Mode::Relaxing(_) => {}
        }
        let Mode::Exact(exact) = &mut self.mode else { return };
        handler(&mut ExactBody { body: &mut self.body, exact }, post);
        if let Some(ending) = exact.ending.take() {
            self.end_mode(ending, post);
        }
    }

    /// It leaves the world, and so takes no more turns.
    pub(super) fn leave(&mut self, post: &mut Outbox<'_>) {
        self.body.leave(post);
        self.mode = Mode::Resting(Rest::new(&self.body, Before::Stood, post.turn().frame));
    }

    /// A command has moved it, or its support has gone.
    pub(super) fn lose_footing(&mut self) {
        match &mut self.mode {
            Mode::Relaxing(_) => {}
            Mode::Exact(exact) => exact.before = Before::Moved,
            Mode::Resting(_) | Mode::Gliding(_) => self.mode = Mode::Exact(Exact::new(Before::Moved, &mut self.body)),
        }
    }

    /// Relaxes from the start of this frame, with at least `substeps`. Whatever the sweeps have tried is discarded.
    pub(super) fn relax(&mut self, substeps: u8, post: &mut Outbox<'_>) {
        debug_assert!(post.turn() < Stage::Relay.during(post.turn().frame));
        let before = match &self.mode {
            Mode::Relaxing(_) => return,
            Mode::Resting(rest) => rest.before(),
            Mode::Gliding(_) => Before::Glided,
            Mode::Exact(exact) => exact.before,
        };
        // The sweeps have failed it, or it is drawn in again as soon as it has left. Two that are near would else take turns for ever.
        if substeps == 0 || matches!(before, Before::Relaxed(_)) {
            self.body.patience = self.body.patience.saturating_mul(2).max(LEAST_PATIENCE);
        }
        self.mode = Mode::Relaxing(Relaxing::new(&mut self.body, before, substeps, post));
    }
}
