//! The actor that is one body: its state, its neighbours and its handlers.
//!
//! [`stage`] lists what happens in a frame, in order, and [`message`] what bodies say. A dynamic body is a
//! [`rigid`] body in one [`mode`]: at [`rest`] or gliding, [`exact`], or in [`relax`]ation. [`dynamic`] hands each
//! message and stage to that mode. Fixed and kinematic bodies are [`anchor`]s. A body's task runs a [`resident`], which
//! holds either.

mod anchor;
mod contact;
mod control;
mod dig;
mod dynamic;
mod effects;
mod exact;
mod ledger;
mod link;
mod message;
mod mode;
mod profile;
mod relax;
mod report;
mod resident;
mod rest;
mod rigid;
mod saving;
mod stage;
mod validate;

use std::sync::Arc;

use crossbeam_channel::Sender;
use glam::{DVec3, Vec3A};

pub(crate) use anchor::steer::{Arrival, Move};
pub(crate) use control::behaviour::{Attached, Keeping, Probe, SavedBehaviour};
pub use control::behaviour::{Behaviour, Context, Peer, Signal};
pub(crate) use control::hand::Hand;
pub(crate) use control::legs::Gait;
pub(crate) use control::order::{Order, Parcel};
pub(crate) use control::push::Push;
pub(crate) use dig::throw::introductions;
pub(crate) use ledger::TARGET as LEDGER;
pub(crate) use link::{Branch, Tie};
pub(crate) use message::Letter;
pub(crate) use mode::{EXACT, RELAXED};
pub(crate) use profile::{Covering, Profile};
pub use report::{ContactState, EventKind};
pub(crate) use report::{LinkReading, Report, State, Touch, Warmth};
pub(crate) use resident::Resident;
pub(crate) use saving::{Kept, LAYOUT, Saved};
pub(crate) use stage::Stage;
pub(crate) use validate::Claim;

use crate::mail::{Mailbox, Post};
use crate::mechanics::contact::surface::Pairing;
use crate::mechanics::effects::heat::Climate;

pub(crate) type Address = Arc<Mailbox<Letter>>;
type Outbox<'a> = Post<'a, Letter>;

/// What is the same for every body of a world.
#[derive(Clone, Debug)]
pub(crate) struct Laws {
    /// The length of a frame.
    pub seconds: f64,
    pub gravity: DVec3,
    /// The direction against it, and `g dt²`.
    pub up: Vec3A,
    pub fall: f32,
    pub allows_rest: bool,
    /// Whether any material or pair has restitution.
    pub has_bounces: bool,

    pub has_sound: bool,
    pub wind: DVec3,
    /// None unless bodies have temperatures.
    pub climate: Option<Climate>,
    pub pairing: Pairing,
    /// Unbounded, so sending never parks a worker. The coordinator empties it each frame.
    pub reports: Sender<Report>,
}

impl Laws {
    /// Whether heat or sound reads what each contact did in a frame.
    fn hears_rubs(&self) -> bool {
        self.has_sound || self.climate.is_some()
    }

    fn report(&self, report: Report) {
        // The coordinator is gone only when the world is ending.
        let _ = self.reports.send(report);
    }
}
