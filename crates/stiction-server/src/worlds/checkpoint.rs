//! Bringing worlds back on start, and saving them at intervals and at shutdown.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use futures_util::{StreamExt, stream};

use super::store::{Part, Store, fingerprint};
use super::{Slot, World, Worlds};
use crate::Error;
use crate::work::to_the_end;

/// Worlds that are being saved at once, each with its snapshot in memory.
const SAVES_AT_ONCE: usize = 4;

impl Worlds {
    pub async fn open(&mut self, directory: PathBuf) -> Result<(), Error> {
        self.store = Some(Arc::new(self.saving.run(|| Store::open(directory)).await?));
        Ok(())
    }

    pub async fn restore_all(self: &Arc<Self>) -> Result<(), Error> {
        let Some(store) = &self.store else { return Ok(()) };
        let surveyor = store.clone();
        for id in self.saving.run(move || surveyor.survey()).await? {
            let slot = self.bring_back(store, &id).await.map_or_else(Slot::Unreadable, Slot::Ready);
            self.slots.lock().insert(id.into(), slot);
        }
        self.unreadable().iter().for_each(|(_, error)| tracing::error!("{error}"));
        Ok(())
    }

    async fn bring_back(self: &Arc<Self>, store: &Arc<Store>, id: &str) -> Result<Arc<World>, Error> {
        let (reader, name) = (store.clone(), id.to_owned());
        let [first, latest] = self.saving.run(move || Ok(Part::ALL.map(|part| reader.read(&name, part)))).await?;
        let part = if latest.is_some() { Part::Latest } else { Part::First };
        let unreadable = |cause: Error| store.unreadable(id, part, cause);
        let snapshot = latest.or(first.clone()).ok_or_else(|| unreadable(Error::internal("it has gone")))??;
        let claim = self.claim(id).map_err(unreadable)?;
        let coordinator = self.restore(id, snapshot.clone()).await.map_err(unreadable)?;
        let (writer, name, lacks_first, kept) = (store.clone(), claim.id.clone(), first.is_none(), snapshot.clone());
        let settle = move || {
            if lacks_first {
                writer.write(&name, Part::First, &kept).unwrap_or_else(|error| tracing::warn!("{error}"));
            }
            Ok(matches!(part, Part::Latest).then(|| fingerprint(&kept)))
        };
        let saved = self.saving.run(settle).await?;
        Ok(Arc::new(World::new(claim.id.clone(), coordinator, first.unwrap_or(Ok(snapshot)), saved)))
    }

    /// The task does not keep the worlds alive.
    pub fn keep_saving(self: &Arc<Self>, interval: Duration) {
        if self.store.is_none() {
            return;
        }
        let worlds = Arc::downgrade(self);
        tokio::spawn(self.closing.clone().run_until_cancelled_owned(async move {
            loop {
                tokio::time::sleep(interval).await;
                let Some(worlds) = worlds.upgrade() else { return };
                // Each failure is logged and counted where it happens, and tried again in the next round.
                let _ = worlds.save_all().await;
            }
        }));
    }

    pub async fn save_all(self: &Arc<Self>) -> Result<(), Error> {
        let worlds = self.clone();
        to_the_end(async move {
            let _change = worlds.begin_change().await?;
            worlds.save_each().await
        })
        .await
    }

    async fn save_each(&self) -> Result<(), Error> {
        let Some(store) = &self.store else { return Ok(()) };
        let saves: Vec<_> = self.all().into_iter().map(|world| self.save(store.clone(), world)).collect();
        let outcomes: Vec<_> = stream::iter(saves).buffer_unordered(SAVES_AT_ONCE).collect().await;
        for error in outcomes.iter().filter_map(|outcome| outcome.as_ref().err()) {
            self.failed_saves.fetch_add(1, Relaxed);
            tracing::error!("{error}");
        }
        outcomes.into_iter().collect()
    }

    /// Only the snapshot tells whether it has changed, since the host can send commands through its own handle.
    async fn save(&self, store: Arc<Store>, world: Arc<World>) -> Result<(), Error> {
        let mut saved = world.saved.lock().await;
        let coordinator = world.coordinator();
        let snapshot = match coordinator.snapshot().await {
            Ok(snapshot) => snapshot,
            // One that was removed has no file, and one that has failed keeps its last.
            Err(_) if coordinator.failure().is_some() => return Ok(()),
            Err(error) => return Err(Error::from(error).about(format_args!("world {}", world.id))),
        };
        let (id, before) = (world.id.clone(), saved.take());
        let write = move || match Some(fingerprint(&snapshot)) {
            now if now == before => Ok(now),
            now => store.write(&id, Part::Latest, &snapshot).map(|()| now),
        };
        *saved = self.saving.run(write).await?;
        self.saves.fetch_add(u64::from(*saved != before), Relaxed);
        Ok(())
    }

    pub async fn close(self: &Arc<Self>) -> Result<(), Error> {
        self.closing.cancel();
        let worlds = self.clone();
        to_the_end(async move {
            // First, so that worlds that run flat out do not slow the saving. One that has failed needs no pause.
            for world in worlds.all() {
                let _ = world.coordinator().pause().await;
            }
            let _alone = worlds.changes.write().await;
            let outcome = worlds.save_each().await;
            for world in worlds.all() {
                world.coordinator().shutdown().await;
            }
            worlds.slots.lock().clear();
            outcome.and(worlds.store.as_ref().map_or(Ok(()), |store| store.unlock()))
        })
        .await
    }
}
