//! Bringing worlds back on start, each from its last checkpoint and its journal.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::record::{Mark, Replay};
use super::{Claim, Slot, Worlds};
use crate::Error;
use crate::store::{Kept, Part, Store};
use crate::work::to_the_end;

impl Worlds {
    /// Those that take longer than `patience` go on by themselves.
    pub async fn restore_all(self: &Arc<Self>, patience: Duration) -> Result<(), Error> {
        let Some(directory) = &self.directory else { return Ok(()) };
        let start = |id: String| {
            let claim =
                self.claim(self.birthplace(&id)).map_err(|cause| directory.store(&id).unreadable(Part::Latest, &cause));
            let (worlds, back) = (self.clone(), CancellationToken::new());
            self.slots.lock().insert(id.as_str().into(), Slot::Restoring(back.clone()));
            tokio::spawn(async move {
                let _back = back.drop_guard();
                let outcome = to_the_end(async move { claim?.read_and_bring_back().await }).await;
                worlds.note_outcome(&id, outcome);
            })
        };
        let restoring: Vec<_> = directory.survey().await?.into_iter().map(start).collect();
        let _ = timeout(patience, join_all(restoring)).await;
        Ok(())
    }

    /// Brings back a world that another node has had. It fails only if there is no room: one that cannot be read keeps its id.
    #[cfg(feature = "nats")]
    pub async fn take_in(
        self: &Arc<Self>,
        id: &str,
        store: Arc<dyn Store>,
        kept: Result<Kept, Error>,
    ) -> Result<(), Error> {
        let claim = self.claim(super::Birthplace { id: id.into(), store: Some(store.clone()) })?;
        self.note_outcome(id, to_the_end(async move { claim.bring_back(&*store, kept?).await }).await);
        Ok(())
    }

    fn note_outcome(&self, id: &str, outcome: Result<(), Error>) {
        if let Some(error) = outcome.err().filter(|_| !self.closing.is_cancelled()) {
            tracing::error!("{error}");
            self.slots.lock().insert(id.into(), Slot::Unreadable(error));
        }
    }
}

impl Claim {
    async fn read_and_bring_back(self) -> Result<(), Error> {
        let Some((directory, store)) = self.worlds.directory.as_ref().zip(self.store.as_deref()) else { return Ok(()) };
        let reading = (self.worlds.loading.turn().await?, self.worlds.begin_change().await?);
        let kept = directory.read(&self.id).await?;
        drop(reading);
        self.bring_back(store, kept).await
    }

    async fn bring_back(&self, store: &dyn Store, kept: Kept) -> Result<(), Error> {
        let (id, worlds, Kept { first, checkpoint: (part, checkpoint), records }) = (&*self.id, &self.worlds, kept);
        let mark = Mark::of(&checkpoint);
        let of_journal = |cause: &dyn std::fmt::Display| store.unreadable(Part::Journal, cause);
        let Replay { is_reset, entries, frame } = Replay::of(&records, mark).map_err(|cause| of_journal(&cause))?;
        let (part, start) = if is_reset { (Part::First, first.clone()?) } else { (part, Some(checkpoint.clone())) };
        let start = start.ok_or_else(|| of_journal(&"it has a reset, and the first state has gone"))?;

        let coordinator = worlds.restore(start.clone()).await.map_err(|cause| store.unreadable(part, &cause))?;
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
        let writer = writer.map_err(|cause| store.unreadable(part, &cause))?;
        if let (Ok(None), Some(directory)) = (&first, &worlds.directory) {
            directory.write_first(id, checkpoint.clone()).await.unwrap_or_else(|error| tracing::warn!("{error}"));
        }
        self.fill(coordinator, first.map(|first| first.unwrap_or(checkpoint)), journal.zip(writer)).await
    }
}
