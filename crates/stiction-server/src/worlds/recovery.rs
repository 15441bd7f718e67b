//! Bringing worlds back on start, each from its last checkpoint and its journal.

use std::sync::Arc;

use futures_util::future::join_all;

use super::record::{Mark, Replay};
use super::{Claim, Slot, Worlds};
use crate::Error;
use crate::store::{Part, Store};
use crate::work::to_the_end;

impl Worlds {
    pub async fn restore_all(self: &Arc<Self>) -> Result<(), Error> {
        let Some(store) = &self.store else { return Ok(()) };
        let ids = store.survey().await?;
        let claims: Vec<_> =
            ids.iter().map(|id| self.claim(id).map_err(|cause| store.unreadable(id, Part::Latest, &cause))).collect();
        let bring_back = |claim: Result<Claim, Error>| {
            let store = store.clone();
            to_the_end(async move { claim?.bring_back(&*store).await })
        };
        for (id, outcome) in ids.iter().zip(join_all(claims.into_iter().map(bring_back)).await) {
            if let Err(error) = outcome {
                self.slots.lock().insert(id.as_str().into(), Slot::Unreadable(error));
            }
        }
        self.unreadable().iter().for_each(|(_, error)| tracing::error!("{error}"));
        Ok(())
    }
}

impl Claim {
    async fn bring_back(self, store: &dyn Store) -> Result<(), Error> {
        let (id, worlds) = (&*self.id, &self.worlds);
        let reading = worlds.loading.turn().await?;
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
        coordinator.recover(&start, entries, frame).await.map_err(|cause| of_journal(&cause))?;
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
