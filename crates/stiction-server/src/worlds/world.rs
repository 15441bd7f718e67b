//! One served world, and what clients can do to it.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use stiction::{Coordinator, Frame, Interest, Pace, Receipt, Snapshot};
use tokio::sync::{Notify, watch};

use super::history::Recording;
use super::room::{Batch, Promised};
use crate::socket::Cache;
use crate::{Error, Limits};

/// What a WebSocket watches besides the frames.
#[derive(Clone)]
pub(crate) struct Present {
    pub coordinator: Coordinator,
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
    /// The fingerprint of the saved snapshot. Saving, resetting and removing hold this lock, and so never cross.
    pub(super) saved: tokio::sync::Mutex<Option<u64>>,
    pub(super) recording: tokio::sync::Mutex<Option<Arc<Recording>>>,
    /// It lives as long as any WebSocket does.
    pub cache: Mutex<Weak<Cache>>,
    /// Steps take turns, so that each reads its own events.
    turn: tokio::sync::Mutex<()>,
    pauses: Notify,
    /// Batches that add links or shapes take turns, so that each counts those before it.
    promised: tokio::sync::Mutex<Promised>,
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
    pub error: Option<String>,
}

/// The world as it stands. [`Coordinator::frame`] would take the events that the host or a step is to read.
pub(crate) async fn look(coordinator: &Coordinator) -> Result<Frame, Error> {
    Ok(coordinator.subscribe(Interest::events()).await?.next().await?.frame().clone())
}

impl World {
    pub(super) fn new(
        id: Arc<str>,
        coordinator: Coordinator,
        first: Result<Snapshot, Error>,
        saved: Option<u64>,
    ) -> Self {
        let present = watch::Sender::new(Present { coordinator, resets: 0, batches: 0, is_deleted: false });
        Self {
            id,
            present,
            first,
            saved: saved.into(),
            recording: None.into(),
            cache: Mutex::default(),
            turn: ().into(),
            pauses: Notify::new(),
            promised: Promised::default().into(),
        }
    }

    pub fn coordinator(&self) -> Coordinator {
        self.present.borrow().coordinator.clone()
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
            error: failure.filter(|_| !present.is_deleted).map(|error| error.to_string()),
        }
    }

    pub async fn frame(&self) -> Result<Frame, Error> {
        look(&self.coordinator()).await
    }

    pub async fn send(&self, batch: Batch, limits: &Limits) -> Result<Receipt, Error> {
        let Present { coordinator, resets, .. } = self.present.borrow().clone();
        let receipt = if batch.additions.is_empty() {
            coordinator.send(batch.commands).await?
        } else {
            let (mut promised, frame) = (self.promised.lock().await, look(&coordinator).await?);
            promised.check(&batch, &frame, resets, limits)?;
            let receipt = coordinator.send(batch.commands).await?;
            promised.add(batch.additions, &frame, coordinator.status().rate);
            receipt
        };
        self.present.send_modify(|present| present.batches += 1);
        Ok(receipt)
    }

    pub async fn step(&self, frames: u64, limits: &Limits) -> Result<Frame, Error> {
        let most = limits.frames_a_step;
        if frames > most as u64 {
            return Err(Error::invalid(format!("frames: a step runs at most {most}, not {frames}")));
        }
        let (coordinator, paused) = (self.coordinator(), self.pauses.notified());
        let _turn = self.turn.lock().await;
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
        self.announce();
        Ok(frame?)
    }

    /// With no speed, it keeps the one that it has.
    pub async fn play(&self, speed: Option<Speed>) -> Result<Standing, Error> {
        let coordinator = self.coordinator();
        match speed {
            Some(Speed::Times(speed)) => coordinator.set_pace(Pace::times(speed)).await?,
            Some(Speed::Word(_)) => coordinator.set_pace(Pace::flat_out()).await?,
            None => {}
        }
        let frame = coordinator.play().await?;
        self.announce();
        Ok(Standing { frame, ..self.standing() })
    }

    /// It cuts short the steps that run or wait.
    pub async fn pause(&self) -> Result<Standing, Error> {
        // In the queue first, so that every step ahead of it hears.
        let _turn = tokio::join!(biased; self.turn.lock(), async { self.pauses.notify_waiters() });
        let frame = self.coordinator().pause().await?;
        self.announce();
        Ok(Standing { frame, ..self.standing() })
    }

    /// Makes the WebSockets look at its status now, and not at their next poll.
    fn announce(&self) {
        self.present.send_modify(|_| {});
    }
}
