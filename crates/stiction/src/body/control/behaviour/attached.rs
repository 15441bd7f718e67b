//! One behaviour in its body: the guard round its code, and what it has saved.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Behaviour;
use crate::body::Report;
use crate::body::resident::Core;
use crate::limits::MAX_DATA_DEPTH;
use crate::scene::{BodyKind, nests_within};

/// Who needs what a world's behaviours save after each frame.
#[derive(Debug, Default)]
pub(crate) struct Keeping {
    pub is_journaled: AtomicBool,
    /// How far back the world may be rewound.
    pub frames: AtomicU64,
}

/// What the coordinator and the watchdog see of a behaviour.
#[derive(Debug)]
pub(crate) struct Probe {
    /// Its body's name and first frame.
    pub body: Arc<str>,
    pub first_frame: u64,
    pub behaviour: String,
    /// When the call that is running began.
    pub since: Mutex<Option<Instant>>,
    pub keeping: Arc<Keeping>,
}

/// A behaviour, as snapshots keep it. Its fields are part of their format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct SavedBehaviour {
    pub name: String,
    pub state: Value,
    pub waits: bool,
}

pub(crate) struct Attached {
    behaviour: Box<dyn Behaviour>,
    pub probe: Arc<Probe>,
    pub(super) kind: BodyKind,
    pub(super) waits: bool,
    /// How many frames had run when it was attached. A world that is rewound to before then does not call it yet.
    pub(super) first_frame: u64,
    /// The last frame that it was called in, and how much more it may send in that one.
    pub(super) budget: (u64, usize),
    /// What it has saved in the frames that its world keeps, each with how many had run. Oldest first.
    past: VecDeque<(u64, SavedBehaviour)>,
    /// What it is to take back when it reaches its body, and the frame that its world was rewound to.
    returning: (Option<SavedBehaviour>, Option<u64>),
}

impl Attached {
    /// `saved` is what a snapshot kept of it.
    pub fn new(
        behaviour: Box<dyn Behaviour>,
        probe: Arc<Probe>,
        kind: BodyKind,
        saved: Option<SavedBehaviour>,
        first_frame: u64,
    ) -> Self {
        let (budget, past, returning) = ((u64::MAX, 0), VecDeque::new(), (saved, None));
        Self { behaviour, probe, kind, waits: false, first_frame, budget, past, returning }
    }

    /// It will go on from what it had saved when `frame` frames had run, or else from how it was attached.
    pub fn rewind(&mut self, frame: u64) {
        self.past.truncate(self.past.partition_point(|(since, _)| *since <= frame).max(1));
        (self.returning, self.budget) =
            ((self.past.back().map(|(_, saved)| saved.clone()), Some(frame)), (u64::MAX, 0));
    }

    /// As it reaches its body. None here and below means that it panicked.
    pub(super) fn settle_in(&mut self, core: &Core, frame: u64) -> Option<()> {
        let (saved, rewound) = std::mem::take(&mut self.returning);
        if let Some(SavedBehaviour { state, waits, .. }) = saved {
            self.waits = waits;
            self.guarded(core, |behaviour| behaviour.restore(state))?;
        }
        match rewound {
            Some(frame) => self.guarded(core, |behaviour| behaviour.on_rewind(frame)),
            None => self.remember(core, frame),
        }
    }

    pub(super) fn save(&mut self, core: &Core) -> Option<SavedBehaviour> {
        let state = self.guarded(core, |behaviour| {
            let state = behaviour.save();
            assert!(nests_within(&state, 8 * MAX_DATA_DEPTH), "what it saves nests too deep to be read back");
            state
        })?;
        Some(SavedBehaviour { name: self.probe.behaviour.clone(), state, waits: self.waits })
    }

    pub(super) fn remember(&mut self, core: &Core, frame: u64) -> Option<()> {
        let kept = self.probe.keeping.frames.load(Relaxed);
        if kept == 0 {
            return Some(());
        }
        let saved = self.save(core)?;
        if self.past.back().is_none_or(|(since, last)| *since <= frame && *last != saved) {
            self.past.push_back((frame, saved));
        }
        while self.past.get(1).is_some_and(|(since, _)| since + kept <= frame) {
            self.past.pop_front();
        }
        Some(())
    }

    /// Runs users' code under the watchdog. A panic is reported.
    pub(super) fn guarded<Output>(
        &mut self,
        core: &Core,
        call: impl FnOnce(&mut Box<dyn Behaviour>) -> Output,
    ) -> Option<Output> {
        *self.probe.since.lock() = Some(Instant::now());
        let outcome = catch_unwind(AssertUnwindSafe(|| call(&mut self.behaviour)));
        *self.probe.since.lock() = None;
        let report = |panic: Box<dyn std::any::Any + Send>| {
            let text = panic.downcast_ref::<&str>().copied().or(panic.downcast_ref::<String>().map(String::as_str));
            let failure = (self.probe.behaviour.clone(), text.unwrap_or("no message").to_owned());
            core.laws().report(Report::BehaviourFailed(core.id(), Box::new(failure)));
        };
        outcome.map_err(report).ok()
    }

    /// Dropping it runs users' code too.
    pub(super) fn discard(&mut self, core: &Core) {
        struct Idle;
        impl Behaviour for Idle {}
        self.guarded(core, |behaviour| drop(std::mem::replace(behaviour, Box::new(Idle))));
    }
}
