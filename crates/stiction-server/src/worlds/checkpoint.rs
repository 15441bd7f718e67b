//! Saving worlds at intervals and at shutdown, each by itself. The journal has all that was answered, so this only keeps a restart short.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::{sleep, timeout};

use super::journal::Counts;
use super::{World, Worlds};
use crate::Error;
use crate::work::to_the_end;

/// How long shutdown waits for a world to end its frame, and then for its checkpoint.
const PATIENCE: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(5)];

impl World {
    /// The task does not keep the world alive.
    pub(super) fn keep_saving(self: &Arc<Self>, interval: Duration, counts: Arc<Counts>) {
        let (Some(journal), world) = (self.journal.clone(), Arc::downgrade(self)) else { return };
        // Worlds that begin together would otherwise all load the disk at once, at every interval.
        let mut wait = interval.mul_f64(1.0 - f64::from(crc32fast::hash(self.id.as_bytes()) % 1000) / 1250.0);
        tokio::spawn(self.ending.clone().run_until_cancelled_owned(async move {
            loop {
                tokio::select! {
                    () = sleep(std::mem::replace(&mut wait, interval)) => {}
                    () = journal.has_grown.notified() => {}
                }
                let Some(world) = world.upgrade() else { return };
                // A failure is logged and counted, and the next round tries again.
                let _ = world.save(&counts).await;
            }
        }));
    }

    pub async fn save(self: Arc<Self>, counts: &Counts) -> Result<(), Error> {
        let id = self.id.clone();
        to_the_end(self.checkpoint()).await.map_err(|error| error.about(format_args!("world {id}"))).inspect_err(
            |error| {
                counts.failed_saves.fetch_add(1, Relaxed);
                // A node that is cut off says so once, and not for each world.
                if !error.is_passing() {
                    tracing::error!("{error}");
                }
            },
        )
    }

    async fn checkpoint(self: Arc<Self>) -> Result<(), Error> {
        let Some(journal) = &self.journal else { return Ok(()) };
        let (_turn, coordinator) = (self.saving.lock().await, self.coordinator());
        if journal.is_empty_at(coordinator.status().frame).await {
            return Ok(());
        }
        let snapshot = match coordinator.checkpoint().await {
            // One that was reset or removed has no use for it, and one that has failed keeps its last.
            Err(error) if matches!(error, stiction::Error::Stopped) || coordinator.failure().is_some() => return Ok(()),
            snapshot => snapshot?,
        };
        let _files = self.changing.lock().await;
        if journal.is_closed().await { Ok(()) } else { journal.store_checkpoint(snapshot).await }
    }

    /// A behaviour that is still running is not waited for.
    async fn stop(&self) {
        let _ = timeout(PATIENCE[0], self.coordinator().shutdown()).await;
    }

    async fn close_journal(&self) {
        if let Some(journal) = &self.journal {
            let _files = self.changing.lock().await;
            journal.close().await;
        }
    }

    /// A world in a long frame is left to its journal.
    async fn save_and_end(self: Arc<Self>, counts: &Counts) -> Result<(), Error> {
        let mut saved = Ok(());
        if self.journal.is_some() && timeout(PATIENCE[0], self.coordinator().pause()).await.is_ok() {
            saved = timeout(PATIENCE[1], self.clone().save(counts)).await.unwrap_or(Ok(()));
        }
        self.stop().await;
        saved.and(self.reach_present().await)
    }
}

impl Worlds {
    pub async fn save_all(&self) -> Result<(), Error> {
        let saves = join_all(self.all().into_iter().map(|world| world.save(&self.counts)));
        self.while_open(async { saves.await.into_iter().collect() }).await
    }

    /// Ends a world that is now another node's, and frees its id at once. What is stored of it stays.
    #[cfg(feature = "nats")]
    pub fn let_go(&self, id: &str) {
        if let Some(super::Slot::Ready(world)) = self.slots.lock().remove(id) {
            world.ending.cancel();
            tokio::spawn(async move {
                world.close_journal().await;
                world.coordinator().shutdown().await;
            });
        }
    }

    pub async fn close(self: &Arc<Self>) -> Result<(), Error> {
        self.closing.cancel();
        let worlds = self.clone();
        to_the_end(async move {
            let outcomes = join_all(worlds.all().into_iter().map(|world| world.save_and_end(&worlds.counts))).await;
            // A creation or a reset may have been under way. Neither has been answered.
            let _alone = worlds.changes.write().await;
            join_all(worlds.all().iter().map(|world| world.stop())).await;
            for world in worlds.all() {
                world.close_journal().await;
            }
            worlds.slots.lock().clear();
            let closed = if let Some(directory) = &worlds.directory { directory.close().await } else { Ok(()) };
            outcomes.into_iter().chain([closed]).collect()
        })
        .await
    }
}
