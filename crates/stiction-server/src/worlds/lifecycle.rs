//! Making, resetting and removing worlds. Each runs to its end once it has begun.

use std::sync::Arc;

use stiction::{Coordinator, Scene, Snapshot};
use tokio::sync::RwLockReadGuard;
use uuid::Uuid;

use super::room::Bulk;
use super::store::Part;
use super::{Claim, Slot, World, Worlds, look, no_such_world};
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

    /// Makes a world of what `read` gives, under a new id.
    pub async fn create(self: &Arc<Self>, read: impl Work<Beginning>) -> Result<Arc<str>, Error> {
        let claim = self.claim(&Uuid::new_v4().simple().to_string())?;
        let (engine, most, limits) = (self.engine.clone(), self.limits.bodies, self.limits);
        let start = move || match read()? {
            Beginning::Snapshot(snapshot) => Ok((engine.restore(&snapshot)?, Some(snapshot))),
            Beginning::Scene(scene) => match scene.body_count() {
                count if count > most => Err(Error::invalid(format!(
                    "a world holds at most {most} bodies, and this scene has {count} with those that it adds later"
                ))),
                _ => {
                    Bulk { links: scene.link_count(), triangles: 0 }.check(Bulk::default(), &limits)?;
                    Ok((engine.start(*scene)?, None))
                }
            },
        };
        let (coordinator, given) = self.loading.run(start).await?;
        Bulk::of(&look(&coordinator).await?).check(Bulk::default(), &limits)?;
        to_the_end(async move {
            let _change = claim.worlds.begin_change().await?;
            // Before the hook, which a reset runs again.
            let first = match given {
                Some(snapshot) => snapshot,
                None => coordinator.snapshot().await?,
            };
            claim.worlds.prepare(&claim.id, &coordinator).await?;
            claim.fill(coordinator, first).await?;
            Ok(claim.id.clone())
        })
        .await
    }

    pub async fn insert(self: &Arc<Self>, id: &str, coordinator: Coordinator) -> Result<(), Error> {
        let claim = self.claim(id)?;
        let first = coordinator.snapshot().await?;
        to_the_end(async move {
            let _change = claim.worlds.begin_change().await?;
            claim.fill(coordinator, first).await
        })
        .await
    }

    async fn prepare(&self, id: &str, coordinator: &Coordinator) -> Result<(), Error> {
        let Some(prepare) = &self.prepare else { return Ok(()) };
        self.while_open(async { Ok(prepare(id.to_owned(), coordinator.clone()).await?) }).await
    }

    pub(super) async fn restore(&self, id: &str, snapshot: Snapshot) -> Result<Coordinator, Error> {
        let engine = self.engine.clone();
        let coordinator = self.loading.run(move || Ok(engine.restore(&snapshot)?)).await?;
        self.prepare(id, &coordinator).await?;
        Ok(coordinator)
    }

    /// Puts a paused copy of its first state in its place, with the pace that it had.
    pub async fn reset(self: &Arc<Self>, world: Arc<World>) -> Result<(), Error> {
        let worlds = self.clone();
        to_the_end(async move {
            let _change = worlds.begin_change().await?;
            let _turn = world.saved.lock().await;
            world.check_present()?;
            let (old, new) = (world.coordinator(), worlds.restore(&world.id, world.first.clone()?).await?);
            new.set_pace(old.status().pace).await?;
            let mut recording = world.recording.lock().await;
            if let Some(recording) = recording.as_mut() {
                *recording = recording.begin_again(&new).await?;
            }
            world.present.send_modify(|present| (present.coordinator, present.resets) = (new, present.resets + 1));
            drop(recording);
            old.shutdown().await;
            Ok(())
        })
        .await
    }

    pub async fn remove(self: &Arc<Self>, world: Arc<World>) -> Result<(), Error> {
        let worlds = self.clone();
        to_the_end(async move {
            let _change = worlds.begin_change().await?;
            let mut saved = world.saved.lock().await;
            world.check_present()?;
            if let Some(store) = worlds.store.clone() {
                // If only some files go, the next checkpoint writes the world again.
                *saved = None;
                let (id, parts) =
                    (world.id.clone(), if world.first.is_ok() { &Part::ALL[..] } else { &[Part::Latest] });
                worlds.saving.run(move || store.remove(&id, parts)).await?;
            }
            match &world.first {
                Ok(_) => worlds.slots.lock().remove(&world.id),
                Err(error) => worlds.slots.lock().insert(world.id.clone(), Slot::Unreadable(error.clone())),
            };
            world.end().await;
            Ok(())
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
        self.coordinator().shutdown().await;
        self.recording.lock().await.take();
    }
}

impl Claim {
    /// The world is on disk before anyone learns of it.
    async fn fill(&self, coordinator: Coordinator, first: Snapshot) -> Result<(), Error> {
        let mut saved = None;
        if let Some(store) = self.worlds.store.clone() {
            let (id, first) = (self.id.clone(), first.clone());
            saved = Some(self.worlds.saving.run(move || store.create(&id, &first)).await?);
        }
        let world = Arc::new(World::new(self.id.clone(), coordinator, Ok(first), saved));
        self.worlds.slots.lock().insert(self.id.clone(), Slot::Ready(world));
        Ok(())
    }
}
