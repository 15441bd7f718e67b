//! One served world, and what clients can do to it.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use stiction::{Command, Coordinator, Frame, Pace, Receipt, Snapshot, Undone};
use tokio::sync::{Notify, watch};
use tokio_util::sync::CancellationToken;

use super::history::Recording;
use super::journal::Journal;
use crate::socket::Cache;
use crate::{Error, Limits};

/// What a WebSocket watches besides the frames.
#[derive(Clone)]
pub(crate) struct Present {
    /// A clone of the handle itself would be one more reader of events.
    pub coordinator: Arc<Coordinator>,
    pub resets: u64,
    /// Batches admitted. Each may have added or removed a body with no frame to show it.
    pub batches: u64,
    pub is_deleted: bool,
}

pub(crate) struct World {
    pub id: Arc<str>,
    pub present: watch::Sender<Present>,
    /// What a reset returns to, or why its file cannot be read.
    pub(super) first: Result<Snapshot, Error>,
    pub(super) journal: Option<Arc<Journal>>,
    /// Checkpoints take turns.
    pub(super) saving: tokio::sync::Mutex<()>,
    /// Storing a checkpoint, resetting and removing hold this lock, and so never cross. No frame is waited for under it.
    pub(super) changing: tokio::sync::Mutex<()>,
    /// Ends the task that makes its checkpoints.
    pub(super) ending: CancellationToken,
    pub(super) recording: tokio::sync::Mutex<Option<Arc<Recording>>>,
    /// It lives as long as any WebSocket does.
    pub cache: Mutex<Weak<Cache>>,
    /// Steps take turns, so that each reads its own events.
    turn: tokio::sync::Mutex<()>,
    pauses: Notify,
}

/// Simulated seconds in a second.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "a speed must be a number or \"flat-out\"")]
pub(crate) enum Speed {
    Times(f64),
    Word(FlatOut),
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum FlatOut {
    FlatOut,
}

impl Speed {
    fn pace(self) -> Pace {
        if let Self::Times(speed) = self { Pace::times(speed) } else { Pace::flat_out() }
    }
}

#[derive(Clone, Serialize)]
pub(crate) struct Standing {
    pub id: Arc<str>,
    pub state: &'static str,
    pub frame: u64,
    pub rate: f64,
    pub speed: Speed,
    pub bodies: usize,
    pub frames_behind: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub earliest_frame: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

impl World {
    pub(super) fn new(
        id: Arc<str>,
        coordinator: Coordinator,
        first: Result<Snapshot, Error>,
        journal: Option<Arc<Journal>>,
        ending: CancellationToken,
    ) -> Self {
        let present =
            watch::Sender::new(Present { coordinator: coordinator.into(), resets: 0, batches: 0, is_deleted: false });
        let (saving, changing, recording, cache, turn, pauses) = Default::default();
        Self { id, present, first, journal, saving, changing, ending, recording, cache, turn, pauses }
    }

    pub fn coordinator(&self) -> Arc<Coordinator> {
        self.present.borrow().coordinator.clone()
    }

    /// Ends once every command so far would outlast a crash.
    pub async fn sync(&self) -> Result<(), Error> {
        if let Some(journal) = &self.journal { journal.sync().await } else { Ok(()) }
    }

    /// Likewise for a `frame` of the world as it was `present`. No answer names one before this has ended.
    async fn reach(&self, present: &Present, frame: u64) -> Result<(), Error> {
        if let Some(journal) = &self.journal { journal.reach(present.resets, frame).await } else { Ok(()) }
    }

    pub async fn reach_present(&self) -> Result<(), Error> {
        let present = self.present.borrow().clone();
        self.reach(&present, present.coordinator.status().frame).await
    }

    /// Its standing, to answer with. If its frame cannot be stored, it has the last that was, and says why.
    pub async fn stored_standing(&self) -> Standing {
        let (present, standing) = {
            let present = self.present.borrow();
            (present.clone(), self.standing_in(&present))
        };
        match (self.reach(&present, standing.frame).await, &self.journal) {
            (Err(error), Some(journal)) => {
                Standing { frame: journal.frame().await, error: standing.error.or(Some(error.to_string())), ..standing }
            }
            _ => standing,
        }
    }

    pub fn standing(&self) -> Standing {
        self.standing_in(&self.present.borrow())
    }

    pub fn standing_in(&self, present: &Present) -> Standing {
        let (status, failure) = (present.coordinator.status(), present.coordinator.failure());
        let speed = status.pace.speed();
        Standing {
            id: self.id.clone(),
            state: match failure {
                _ if present.is_deleted => "deleted",
                Some(_) => "failed",
                None if status.is_playing => "playing",
                None => "paused",
            },
            frame: status.frame,
            rate: status.rate,
            speed: if speed.is_finite() { Speed::Times(speed) } else { Speed::Word(FlatOut::FlatOut) },
            bodies: status.bodies,
            frames_behind: status.frames_behind,
            earliest_frame: status.earliest_frame,
            error: failure.filter(|_| !present.is_deleted).map(|error| error.to_string()),
        }
    }

    /// Its last frame, with no wait for one that is running.
    pub async fn frame(&self) -> Result<Frame, Error> {
        let present = self.present.borrow().clone();
        let frame = present.coordinator.look().await?;
        self.reach(&present, frame.number()).await.map(|()| frame)
    }

    pub async fn snapshot(&self) -> Result<Snapshot, Error> {
        let present = self.present.borrow().clone();
        let snapshot = present.coordinator.snapshot().await?;
        self.reach(&present, snapshot.frame()).await.map(|()| snapshot)
    }

    pub async fn send(&self, commands: Vec<Command>) -> Result<Receipt, Error> {
        self.send_as_of(None, commands).await
    }

    /// Commands that are late name the `frame` after which they should have come.
    pub async fn send_as_of(&self, frame: Option<u64>, commands: Vec<Command>) -> Result<Receipt, Error> {
        let receipt = match frame {
            Some(frame) => self.ready_to_rewind().await?.amend(frame, commands).await?,
            None => self.coordinator().send(commands).await?,
        };
        self.present.send_modify(|present| present.batches += 1);
        self.sync().await.map(|()| receipt)
    }

    pub async fn rewind(&self, frame: u64) -> Result<Vec<Undone>, Error> {
        let undone = self.ready_to_rewind().await?.rewind(frame).await?;
        self.announce();
        self.sync().await.map(|()| undone)
    }

    /// A rewind is journaled only once it is done, so a full disk must refuse it beforehand.
    async fn ready_to_rewind(&self) -> Result<Arc<Coordinator>, Error> {
        self.check_room().await.map(|()| self.coordinator())
    }

    /// Frames that could not be stored are not run.
    async fn check_room(&self) -> Result<(), Error> {
        if let Some(journal) = &self.journal { journal.check_room().await } else { Ok(()) }
    }

    pub async fn step(&self, frames: u64, limits: &Limits) -> Result<Frame, Error> {
        let most = limits.frames_a_step;
        if frames > most as u64 {
            return Err(Error::invalid(format!("frames: a step runs at most {most}, not {frames}")));
        }
        let (present, paused) = (self.present.borrow().clone(), self.pauses.notified());
        let (coordinator, turn) = (&present.coordinator, self.turn.lock().await);
        self.check_room().await?;
        // The events of a long play would leave no room for this step's.
        coordinator.frame().await?;
        let frame = tokio::select! {
            biased;
            () = paused => None,
            frame = coordinator.step(frames) => Some(frame),
        };
        let frame = match frame {
            Some(frame) => frame,
            None => coordinator.frame().await,
        };
        drop(turn);
        self.announce();
        let frame = frame?;
        self.reach(&present, frame.number()).await.map(|()| frame)
    }

    /// With no speed, it keeps the one that it has.
    pub async fn play(&self, speed: Option<Speed>) -> Result<Standing, Error> {
        let coordinator = self.coordinator();
        self.check_room().await?;
        if let Some(speed) = speed {
            coordinator.set_pace(speed.pace()).await?;
        }
        let frame = coordinator.play().await?;
        Ok(self.standing_at(frame).await)
    }

    /// Goes on as it did on another node.
    #[cfg(feature = "nats")]
    pub async fn resume(&self, speed: Speed, is_playing: bool) -> Result<(), Error> {
        self.coordinator().set_pace(speed.pace()).await?;
        if is_playing {
            self.coordinator().play().await?;
        }
        Ok(())
    }

    /// It cuts short the steps that run or wait.
    pub async fn pause(&self) -> Result<Standing, Error> {
        // In the queue first, so that every step ahead of it hears.
        let _turn = tokio::join!(biased; self.turn.lock(), async { self.pauses.notify_waiters() });
        let frame = self.coordinator().pause().await?;
        Ok(self.standing_at(frame).await)
    }

    /// For a world that began or ceased to play after `frame`.
    async fn standing_at(&self, frame: u64) -> Standing {
        self.announce();
        let standing = self.stored_standing().await;
        Standing { frame: frame.min(standing.frame), ..standing }
    }

    /// Makes the WebSockets look at its status now, and not at their next poll.
    fn announce(&self) {
        self.present.send_modify(|_| {});
    }
}
