//! A world's history, which is on only while someone asks for it.

use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use stiction::Coordinator;
use stiction::trace::{Flow, Format, History};
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::{CancellationToken, DropGuard};
use tracing_subscriber::layer::SubscriberExt;

use super::messages::Messages;
use super::{World, Worlds};
use crate::Error;
use crate::work::to_the_end;

const FRAMES: usize = 600;
const BYTES: usize = 64 << 20;

/// What lasts through a reset.
struct Lease {
    asked: Mutex<Instant>,
    _place: OwnedSemaphorePermit,
    /// Ends the task that waits for it to fall idle.
    _timer: DropGuard,
}

pub(crate) struct Recording {
    pub coordinator: Arc<Coordinator>,
    pub history: History,
    pub messages: Messages,
    lease: Arc<Lease>,
}

impl Recording {
    async fn begin(coordinator: &Arc<Coordinator>, lease: Arc<Lease>) -> Result<Arc<Self>, Error> {
        let (history, messages) = (History::new(FRAMES).memory(BYTES), Messages::default());
        let flow = Flow::builder().format(Format::JsonLines).write_to(messages.writer());
        coordinator.trace_to(tracing_subscriber::registry().with(history.layer()).with(flow.layer())).await?;
        Ok(Arc::new(Self { coordinator: coordinator.clone(), history, messages, lease }))
    }

    pub(super) async fn begin_again(&self, coordinator: &Arc<Coordinator>) -> Result<Arc<Self>, Error> {
        Self::begin(coordinator, self.lease.clone()).await
    }
}

impl Worlds {
    /// Turns a world's history on, or keeps it on for a while longer.
    pub async fn record(&self, world: Arc<World>) -> Result<Arc<Recording>, Error> {
        let (places, most, idle) = (self.histories.clone(), self.limits.histories, self.limits.history_idle);
        to_the_end(async move {
            let mut recording = world.recording.lock().await;
            if let Some(recording) = &*recording {
                *recording.lease.asked.lock() = Instant::now();
                return Ok(recording.clone());
            }
            let full = |_| Error::full(format!("the server has its limit of {most} worlds with their history on"));
            let (_place, timer) = (places.try_acquire_owned().map_err(full)?, CancellationToken::new());
            let lease = Lease { asked: Instant::now().into(), _place, _timer: timer.clone().drop_guard() };
            let begun = Recording::begin(&world.coordinator(), Arc::new(lease)).await?;
            tokio::spawn(timer.run_until_cancelled_owned(stop_when_idle(Arc::downgrade(&world), idle)));
            Ok(recording.insert(begun).clone())
        })
        .await
    }
}

impl World {
    pub async fn stop_recording(self: Arc<Self>) -> Result<(), Error> {
        to_the_end(async move {
            stop(&mut *self.recording.lock().await).await;
            Ok(())
        })
        .await
    }

    /// One that is being turned on or off counts as on, since that waits for a frame to end.
    pub fn is_recording(&self) -> bool {
        self.recording.try_lock().map_or(true, |recording| recording.is_some())
    }
}

async fn stop(recording: &mut Option<Arc<Recording>>) {
    if let Some(recording) = recording {
        // It fails only for a world that has ended, which traces nothing.
        let _ = recording.coordinator.stop_tracing().await;
    }
    *recording = None;
}

async fn stop_when_idle(world: Weak<World>, idle: Duration) -> Option<()> {
    let mut due = Instant::now() + idle;
    loop {
        sleep_until(due).await;
        let world = world.upgrade()?;
        let mut recording = world.recording.lock().await;
        due = *recording.as_ref()?.lease.asked.lock() + idle;
        if due <= Instant::now() {
            stop(&mut recording).await;
            return None;
        }
    }
}
