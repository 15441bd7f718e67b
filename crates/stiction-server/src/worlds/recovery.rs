//! Bringing worlds back on start, each from its last checkpoint and its journal.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::record::{Mark, Replay};
use super::{Claim, Slot, Worlds};
use crate::Error;
use crate::store::{Part, Store};
use crate::work::to_the_end;

impl Worlds {
    /// Those that take longer than `patience` go on by themselves.
    pub async fn restore_all(self: &Arc<Self>, patience: Duration) -> Result<(), Error> {
        let Some(store) = &self.store else { return Ok(()) };
        let start = |id: String| {
            let claim = self.claim(&id).map_err(|cause| store.unreadable(&id, Part::Latest, &cause));
            let (worlds, store, back) = (self.clone(), store.clone(), CancellationToken::new());
            self.slots.lock().insert(id.as_str().into(), Slot::Restoring(back.clone()));
            tokio::spawn(async move {
                let _back = back.drop_guard();
                let outcome = to_the_end(async move { claim?.bring_back(&*store).await }).await;
                if let Some(error) = outcome.err().filter(|_| !worlds.closing.is_cancelled()) {
                    tracing::error!("{error}");
                    worlds.slots.lock().insert(id.into(), Slot::Unreadable(error));
                }
            })
        };
        let restoring: Vec<_> = store.survey().await?.into_iter().map(start).collect();
        let _ = timeout(patience, join_all(restoring)).await;
        Ok(())
    }
}

impl Claim {
    async fn bring_back(self, store: &dyn Store) -> Result<(), Error> {
        let (id, worlds) = (&*self.id, &self.worlds);
        let reading = (worlds.loading.turn().await?, worlds.begin_change().await?);
        let (first, latest) = (store.read(id, Part::First).await, store.read(id, Part::Latest).await?);
        let (part, checkpoint) = match latest {
            Some(latest) => (Part::Latest, Some(latest)),
            None => (Part::First, first.clone()?),
        };
        let checkpoint =
            checkpoint.ok_or_else(|| store.unreadable(id, Part::Journal, &"its world's snapshots have gone"))?;
        let (records, mark) = (store.read_journal(id).await?, Mark::of(&checkpoint));
        let of_journal = |cause: &dyn std::fmt::Display| store.unreadable(id, Part::Journal, cause);
        let Replay { is_reset, entries, frame } = Replay::of(&records, mark).map_err(|cause| of_journal(&cause))?;
        let (part, start) = if is_reset { (Part::First, first.clone()?) } else { (part, Some(checkpoint.clone())) };
        let start = start.ok_or_else(|| of_journal(&"it has a reset, and the first state has gone"))?;
        drop(reading);

        let coordinator = worlds.restore(start.clone()).await.map_err(|cause| store.unreadable(id, part, &cause))?;
        let recovered = async { coordinator.recover(&start, entries, frame).await.map_err(|cause| of_journal(&cause)) };
        worlds.while_open(recovered).await?;
        let _change = worlds.begin_change().await?;
        if let Err(error) = &first {
            tracing::error!("{error}");
        }
        let journal = self.journal();
        if let Some(journal) = &journal {
            journal.start(mark, records.len(), coordinator.status().frame).await;
        }
        let writer = worlds.prepare(id, &coordinator, journal.as_ref(), 0).await;
        let writer = writer.map_err(|cause| store.unreadable(id, part, &cause))?;
        if matches!(first, Ok(None)) {
            store.write(id, Part::First, checkpoint.clone()).await.unwrap_or_else(|error| tracing::warn!("{error}"));
        }
        self.fill(coordinator, first.map(|first| first.unwrap_or(checkpoint)), journal.zip(writer)).await
    }
}
