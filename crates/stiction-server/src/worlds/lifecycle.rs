//! Making, resetting and removing worlds. Each runs to its end once it has begun.

use std::sync::Arc;

use stiction::{Coordinator, Scene, Snapshot};
use tokio::sync::RwLockReadGuard;

use super::journal::{Journal, Writer};
use super::record::Mark;
use super::{Birthplace, Claim, Slot, World, Worlds, no_such_world};
use crate::Error;
use crate::work::{Work, to_the_end};

pub(crate) enum Beginning {
    Scene(Box<Scene>),
    Snapshot(Snapshot),
}

impl Worlds {
    pub(super) async fn begin_change(&self) -> Result<RwLockReadGuard<'_, ()>, Error> {
        self.while_open(async { Ok(self.changes.read().await) }).await
    }

    /// Makes a world of what `read` gives.
    pub async fn create(self: &Arc<Self>, place: Birthplace, read: impl Work<Beginning>) -> Result<Arc<str>, Error> {
        let claim = self.claim(place)?;
        let (engine, limits) = (self.engine(), self.limits);
        let start = move || match read()? {
            Beginning::Snapshot(snapshot) => Ok((engine.restore(&snapshot)?, Some(snapshot))),
            Beginning::Scene(scene) => {
                let counts =
                    [(scene.body_count(), limits.bodies, "bodies"), (scene.link_count(), limits.links, "links")];
                match counts.into_iter().find(|(count, most, _)| count > most) {
                    Some((count, most, what)) => Err(Error::invalid(format!(
                        "a world holds at most {most} {what}, and this scene has {count} with those that it adds later"
                    ))),
                    None => Ok((engine.start(*scene)?, None)),
                }
            }
        };
        let (coordinator, given) = self.loading.run(start).await?;
        to_the_end(async move {
            let _change = claim.worlds.begin_change().await?;
            // Before the hook, which a reset runs again.
            let first = match given {
                Some(snapshot) => snapshot,
                None => coordinator.snapshot().await?,
            };
            let journal = claim.journal();
            let writer = claim.worlds.prepare(&claim.id, &coordinator, journal.as_ref(), 0).await?;
            claim.store_and_fill(coordinator, first, journal.zip(writer)).await?;
            Ok(claim.id.clone())
        })
        .await
    }

    pub async fn insert(self: &Arc<Self>, place: Birthplace, coordinator: Coordinator) -> Result<(), Error> {
        let claim = self.claim(place)?;
        let (first, journal) = match claim.journal() {
            Some(journal) => {
                let writer = journal.follow(&coordinator, 0).await?;
                (coordinator.checkpoint().await?, Some((journal, writer)))
            }
            None => (coordinator.snapshot().await?, None),
        };
        coordinator.look().await?;
        to_the_end(async move {
            let _change = claim.worlds.begin_change().await?;
            claim.store_and_fill(coordinator, first, journal).await
        })
        .await
    }

    /// Readies a coordinator to be a world's after so many `resets`. The commands of the host's hook go in its journal.
    pub(super) async fn prepare(
        &self,
        id: &str,
        coordinator: &Coordinator,
        journal: Option<&Arc<Journal>>,
        resets: u64,
    ) -> Result<Option<Writer>, Error> {
        // From now on it keeps a frame ready.
        coordinator.look().await?;
        let writer = match journal {
            Some(journal) => Some(journal.follow(coordinator, resets).await?),
            None => None,
        };
        if let Some(prepare) = &self.prepare {
            self.while_open(async { Ok(prepare(id.to_owned(), coordinator.clone()).await?) }).await?;
        }
        Ok(writer)
    }

    pub(super) async fn restore(&self, snapshot: Snapshot) -> Result<Coordinator, Error> {
        let engine = self.engine();
        self.loading.run(move || Ok(engine.restore(&snapshot)?)).await
    }

    /// Puts a paused copy of its first state in its place, with the pace that it had.
    pub async fn reset(self: &Arc<Self>, world: Arc<World>) -> Result<(), Error> {
        let worlds = self.clone();
        to_the_end(async move {
            let _change = worlds.begin_change().await?;
            let _turn = world.changing.lock().await;
            world.check_present()?;
            let (first, old, resets) = (world.first.clone()?, world.coordinator(), world.present.borrow().resets + 1);
            let new = worlds.restore(first.clone()).await?;
            let writer = worlds.prepare(&world.id, &new, world.journal.as_ref(), resets).await?;
            new.set_pace(old.status().pace).await?;
            let mut recording = world.recording.lock().await;
            let new = Arc::new(new);
            let renewed = match &*recording {
                Some(recording) => Some(recording.begin_again(&new).await?),
                None => None,
            };
            if let Some((journal, writer)) = world.journal.as_ref().zip(writer) {
                journal.adopt(writer, Some(&first)).await?;
            }
            world.present.send_modify(|present| (present.coordinator, present.resets) = (new, resets));
            *recording = renewed;
            drop(recording);
            old.shutdown().await;
            world.sync().await
        })
        .await
    }

    pub async fn remove(self: &Arc<Self>, world: Arc<World>) -> Result<(), Error> {
        let worlds = self.clone();
        to_the_end(async move {
            let _change = worlds.begin_change().await?;
            let _turn = world.changing.lock().await;
            world.check_present()?;
            let mut fault = world.first.as_ref().err().cloned();
            let mut outcome = Ok(());
            if let Some(journal) = &world.journal {
                journal.close().await;
                // Some of its files may be left, so its id stays taken.
                outcome = journal.store.remove(fault.is_some()).await.inspect_err(|error| fault = Some(error.clone()));
            }
            match fault {
                None => worlds.slots.lock().remove(&world.id),
                Some(error) => worlds.slots.lock().insert(world.id.clone(), Slot::Unreadable(error)),
            };
            world.end().await;
            outcome
        })
        .await
    }
}

impl World {
    fn check_present(&self) -> Result<(), Error> {
        if self.present.borrow().is_deleted { Err(no_such_world(&self.id)) } else { Ok(()) }
    }

    async fn end(&self) {
        self.present.send_modify(|present| present.is_deleted = true);
        self.ending.cancel();
        self.coordinator().shutdown().await;
        self.recording.lock().await.take();
    }
}

/// A new world's journal, and what its coordinator has written so far. None if there is no store.
type Journaling = Option<(Arc<Journal>, Writer)>;

impl Claim {
    pub(super) fn journal(&self) -> Option<Arc<Journal>> {
        self.store.clone().map(|store| Journal::new(store, self.worlds.counts.clone()))
    }

    /// The world is in the store before anyone learns of it.
    async fn store_and_fill(
        &self,
        coordinator: Coordinator,
        first: Snapshot,
        journaling: Journaling,
    ) -> Result<(), Error> {
        let Some((store, (journal, _))) = self.store.as_ref().zip(journaling.as_ref()) else {
            return self.fill(coordinator, Ok(first), None).await;
        };
        journal.start(Mark::of(&first), 0, first.frame()).await;
        store.create(first.clone()).await?;
        let filled = self.fill(coordinator, Ok(first), journaling).await;
        if filled.is_err() {
            store.remove(false).await?;
        }
        filled
    }

    pub(super) async fn fill(
        &self,
        coordinator: Coordinator,
        first: Result<Snapshot, Error>,
        journaling: Journaling,
    ) -> Result<(), Error> {
        let (journal, writer) = journaling.unzip();
        if let Some((journal, writer)) = journal.as_ref().zip(writer) {
            journal.adopt(writer, None).await?;
            journal.sync().await?;
        }
        let world =
            Arc::new(World::new(self.id.clone(), coordinator, first, journal, self.worlds.closing.child_token()));
        world.keep_saving(self.worlds.checkpoint_interval, self.worlds.counts.clone());
        self.worlds.slots.lock().insert(self.id.clone(), Slot::Ready(world));
        Ok(())
    }
}
