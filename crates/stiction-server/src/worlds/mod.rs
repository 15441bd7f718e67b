//! The worlds that a server keeps, by id.

mod checkpoint;
mod history;
mod journal;
mod lifecycle;
mod messages;
mod record;
mod recovery;
mod world;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use stiction::Coordinator;
use tokio::runtime::Handle;
use tokio::sync::{RwLock, Semaphore};
use tokio_util::sync::CancellationToken;

pub(crate) use lifecycle::Beginning;
pub(crate) use world::{Present, Speed, Standing, World};

use crate::store::{Directory, Store};
use crate::work::Pool;
use crate::{Error, Limits};
use journal::Counts;

pub(crate) type Prepare =
    Arc<dyn Fn(String, Coordinator) -> BoxFuture<'static, Result<(), stiction::Error>> + Send + Sync>;

const LONGEST_ID: usize = 64;

enum Slot {
    /// Its world is being made.
    Claimed,
    /// Its world is being brought back. The token is cancelled once the slot is another.
    Restoring(CancellationToken),
    Ready(Arc<World>),
    /// Its file could not be restored. The id stays taken, so that nothing is written over that file.
    Unreadable(Error),
}

impl Slot {
    fn restoring(&self) -> Option<CancellationToken> {
        if let Self::Restoring(back) = self { Some(back.clone()) } else { None }
    }
}

pub(crate) struct Worlds {
    limits: Limits,
    engine: stiction::Builder,
    /// The one that was last chosen is at the back.
    runtimes: Mutex<Vec<Handle>>,
    prepare: Option<Prepare>,
    slots: Mutex<BTreeMap<Arc<str>, Slot>>,
    directory: Option<Directory>,
    checkpoint_interval: Duration,
    histories: Arc<Semaphore>,
    /// Each change to the worlds or their files reads this, and shutdown writes it, and so waits for them.
    changes: RwLock<()>,
    pub closing: CancellationToken,
    /// For parsing, starting and restoring.
    pub loading: Pool,
    pub counts: Arc<Counts>,
}

impl Drop for Worlds {
    fn drop(&mut self) {
        self.closing.cancel();
    }
}

/// A new world's id, and where it is to be kept.
#[derive(Clone)]
pub(crate) struct Birthplace {
    pub id: Arc<str>,
    pub store: Option<Arc<dyn Store>>,
}

/// An id and a place under the limit, which are given back unless a world fills them.
struct Claim {
    worlds: Arc<Worlds>,
    id: Arc<str>,
    store: Option<Arc<dyn Store>>,
}

impl Drop for Claim {
    fn drop(&mut self) {
        let mut slots = self.worlds.slots.lock();
        if matches!(slots.get(&self.id), Some(Slot::Claimed)) {
            slots.remove(&self.id);
        }
    }
}

/// Lower case only, since some file systems do not tell the cases apart.
pub(crate) fn is_id(text: &str) -> bool {
    let is_allowed = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_');
    (1..=LONGEST_ID).contains(&text.len()) && text.bytes().all(is_allowed)
}

pub(crate) fn check_id(id: &str) -> Result<(), Error> {
    let refusal = || Error::invalid(format!("an id is 1 to {LONGEST_ID} of a-z, 0-9, - and _, and not {id:?}"));
    if is_id(id) { Ok(()) } else { Err(refusal()) }
}

pub(crate) fn no_such_world(id: &str) -> Error {
    Error::not_found(format!("there is no world {id:?}"))
}

impl Worlds {
    pub fn new(
        limits: Limits,
        runtimes: Vec<Handle>,
        prepare: Option<Prepare>,
        directory: Option<Directory>,
        checkpoint_interval: Duration,
    ) -> Self {
        let engine = Coordinator::builder().backlog(limits.backlog);
        Self {
            limits,
            engine: engine.max_bodies(limits.bodies).max_links(limits.links).max_triangles(limits.triangles),
            runtimes: runtimes.into(),
            prepare,
            slots: Mutex::default(),
            directory,
            checkpoint_interval,
            histories: Arc::new(Semaphore::new(limits.histories)),
            changes: RwLock::default(),
            closing: CancellationToken::new(),
            loading: Pool::new(),
            counts: Arc::default(),
        }
    }

    /// What makes a world on the runtime that has the fewest bodies.
    fn engine(&self) -> stiction::Builder {
        let mut runtimes = self.runtimes.lock();
        let place = (0..runtimes.len()).min_by_key(|place| runtimes[*place].metrics().num_alive_tasks());
        let runtime = runtimes.remove(place.unwrap_or_default());
        runtimes.push(runtime.clone());
        self.engine.clone().runtime(runtime)
    }

    pub fn find(&self, id: &str) -> Result<Arc<World>, Error> {
        match self.slots.lock().get(id) {
            Some(Slot::Ready(world)) => Ok(world.clone()),
            Some(Slot::Unreadable(error)) => Err(error.clone()),
            _ => Err(no_such_world(id)),
        }
    }

    /// Likewise, once it is back if it is being restored.
    pub async fn wait_for(&self, id: &str) -> Result<Arc<World>, Error> {
        let back = self.slots.lock().get(id).and_then(Slot::restoring);
        if let Some(back) = back {
            back.cancelled().await;
        }
        self.find(id)
    }

    pub fn restoring(&self) -> Vec<Arc<str>> {
        self.slots.lock().iter().filter_map(|(id, slot)| slot.restoring().map(|_| id.clone())).collect()
    }

    pub fn all(&self) -> Vec<Arc<World>> {
        let ready = |slot: &Slot| if let Slot::Ready(world) = slot { Some(world.clone()) } else { None };
        self.slots.lock().values().filter_map(ready).collect()
    }

    pub fn unreadable(&self) -> Vec<(Arc<str>, Error)> {
        let fault = |slot: &Slot| match slot {
            Slot::Unreadable(error) => Some(error.clone()),
            Slot::Ready(world) => world.first.as_ref().err().cloned(),
            Slot::Claimed | Slot::Restoring(_) => None,
        };
        self.slots.lock().iter().filter_map(|(id, slot)| Some((id.clone(), fault(slot)?))).collect()
    }

    /// No answer is given once shutdown has begun, since its world may have ended before it was stored.
    pub async fn while_open<Value>(&self, work: impl Future<Output = Result<Value, Error>>) -> Result<Value, Error> {
        let outcome = self.closing.run_until_cancelled(work).await;
        outcome.filter(|_| !self.closing.is_cancelled()).unwrap_or_else(|| Err(Error::closing()))
    }

    pub fn check_room(&self) -> Result<(), Error> {
        self.has_room_beside(self.slots.lock().len())
    }

    fn has_room_beside(&self, others: usize) -> Result<(), Error> {
        let most = self.limits.worlds;
        if others < most { Ok(()) } else { Err(Error::full(format!("the server has its limit of {most} worlds"))) }
    }

    /// That of a world of this server's own.
    pub fn birthplace(&self, id: &str) -> Birthplace {
        Birthplace { id: id.into(), store: self.directory.as_ref().map(|directory| directory.store(id)) }
    }

    /// The time that its runtimes' threads have worked, in all.
    #[cfg(feature = "nats")]
    pub fn busy_time(&self) -> Duration {
        let all: Vec<_> = self.runtimes.lock().iter().map(Handle::metrics).collect();
        all.iter().flat_map(|one| (0..one.num_workers()).map(|worker| one.worker_total_busy_duration(worker))).sum()
    }

    fn claim(self: &Arc<Self>, Birthplace { id, store }: Birthplace) -> Result<Claim, Error> {
        check_id(&id)?;
        let mut slots = self.slots.lock();
        match slots.get(&id) {
            Some(Slot::Unreadable(error)) => return Err(error.clone()),
            Some(_) => return Err(Error::conflict(format!("there is already a world {id:?}"))),
            None => self.has_room_beside(slots.len())?,
        }
        slots.insert(id.clone(), Slot::Claimed);
        Ok(Claim { worlds: self.clone(), id, store })
    }
}
