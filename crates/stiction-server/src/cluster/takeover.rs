//! How a node comes by a world, new or another's, and how it lets go of one that is no longer its own.

use std::collections::hash_map::Entry;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use axum::body::Bytes;
use stiction::Coordinator;
use tokio::time::{sleep, timeout};

use super::lease::RENEWAL;
use super::node::{Berth, Node};
use super::roster::{deed_key, lease_key};
use super::storage::Ledger;
use super::tenancy::Tenancy;
use crate::Error;
use crate::store::Store;
use crate::work::to_the_end;
use crate::worlds::{Birthplace, check_id};

/// A berth that is being filled. It is given up unless it has been.
struct Reservation {
    node: Arc<Node>,
    id: Arc<str>,
    berth: Arc<Berth>,
}

impl Drop for Reservation {
    fn drop(&mut self) {
        if !self.berth.tenancy.initialized() {
            self.node.berths.lock().remove(&self.id);
        }
        self.berth.is_settled.cancel();
    }
}

impl Reservation {
    /// Takes the deed from this `revision`, and then fences the journal. None if another node was first at either.
    async fn claim(&self, revision: u64, is_inherited: bool) -> Result<Option<Arc<Tenancy>>, Error> {
        let (node, id) = (&self.node, &self.id);
        let Some(lease) = node.lease() else { return Ok(None) };
        let owner = Bytes::copy_from_slice(lease.as_bytes());
        let Some(epoch) = node.roster.update(&deed_key(id), owner, revision).await? else { return Ok(None) };
        let ledger = Ledger::open(node.broker.clone(), id.clone(), epoch, is_inherited).await?;
        Ok(ledger.map(|ledger| Tenancy::new(id.clone(), lease, ledger, is_inherited, node.server.worlds.clone())))
    }

    fn fill(&self, tenancy: Arc<Tenancy>) {
        let _ = self.berth.tenancy.set(tenancy.clone());
        let (ended, node) = (tenancy.ledger.ended.clone(), self.node.clone());
        self.node.spawn(async move { _ = ended.run_until_cancelled(tenancy.keep_up(node)).await });
    }

    /// A world that cannot be read keeps its berth, and says why to all who ask.
    async fn restore(&self, tenancy: Arc<Tenancy>) -> Result<(), Error> {
        let (kept, tempo) = match tenancy.ledger.read().await {
            Ok((kept, tempo)) => (Ok(kept), tempo),
            Err(error) if error.is_passing() => return Err(error),
            Err(error) => (Err(error), None),
        };
        self.node.server.worlds.take_in(&self.id, tenancy.ledger.clone(), kept).await?;
        if let Some((world, tempo)) = tenancy.world().ok().zip(tempo) {
            // It fails only for a world that has failed, whose status says so.
            let _ = world.resume(tempo.speed, tempo.is_playing).await;
        }
        self.node.counts.takeovers.fetch_add(1, Relaxed);
        self.fill(tenancy);
        Ok(())
    }

    async fn take_over(&self) -> Result<(), Error> {
        let (node, key) = (&self.node, deed_key(&self.id));
        let _turn = node.takeovers.acquire().await.map_err(Error::internal)?;
        let Some(deed) = node.roster.known().deeds.get(&self.id).cloned() else { return Ok(()) };
        // The copy may have its deed, and not yet the lease of an owner that has only just joined.
        if node.lease().as_ref() != Some(&deed.owner) && node.roster.refresh(&lease_key(&deed.owner)).await?.1 {
            return Ok(());
        }
        if node.leaving.is_cancelled() {
            return Ok(());
        }
        if node.server.worlds.check_room().is_err() {
            return node.roster.update(&key, NOBODY.into(), deed.revision).await.map(drop);
        }
        match self.claim(deed.revision, true).await? {
            Some(tenancy) if tenancy.ledger.has_world().await => self.restore(tenancy).await,
            // Its last owner died while making or removing it.
            Some(tenancy) => node.erase(&tenancy).await,
            None => Ok(()),
        }
    }
}

/// The owner of a world that any node may take.
pub(super) const NOBODY: &str = "nobody";

impl Node {
    fn reserve(self: &Arc<Self>, id: &Arc<str>) -> Option<Reservation> {
        let mut berths = self.berths.lock();
        let Entry::Vacant(place) = berths.entry(id.clone()) else { return None };
        Some(Reservation { node: self.clone(), id: id.clone(), berth: place.insert(Arc::default()).clone() })
    }

    /// Has `make` start a world under a new `id`, and stores it. None if the id is taken. It must not be dropped.
    pub(super) async fn found<Value>(
        self: &Arc<Self>,
        id: &Arc<str>,
        make: impl AsyncFnOnce(Birthplace) -> Result<Value, Error>,
    ) -> Result<Option<Value>, Error> {
        let Some(reservation) = self.reserve(id) else { return Ok(None) };
        let (revision, false) = self.roster.refresh(&deed_key(id)).await? else { return Ok(None) };
        let Some(tenancy) = reservation.claim(revision, false).await? else { return Ok(None) };
        if tenancy.ledger.has_world().await {
            return reservation.restore(tenancy).await.map(|()| None);
        }
        let made = make(Birthplace { id: id.clone(), store: Some(tenancy.ledger.clone()) }).await;
        if tenancy.world().is_err() {
            // What is left is cleared by the next to take the deed.
            let _ = self.erase(&tenancy).await;
            return made.map(Some);
        }
        reservation.fill(tenancy.clone());
        drop(reservation);
        tenancy.settle().await.and(made).map(Some)
    }

    pub async fn insert(self: &Arc<Self>, id: &str, coordinator: Coordinator) -> Result<(), Error> {
        check_id(id)?;
        self.check_health()?;
        let (node, id): (_, Arc<str>) = (self.clone(), id.into());
        to_the_end(async move {
            let worlds = node.server.worlds.clone();
            let made = node.found(&id, async move |place| worlds.insert(place, coordinator).await).await?;
            made.ok_or_else(|| Error::conflict(format!("there is already a world {id:?}")))
        })
        .await
    }

    /// Drops all that NATS has of a world.
    pub(super) async fn erase(&self, tenancy: &Tenancy) -> Result<(), Error> {
        tenancy.ledger.remove(false).await?;
        self.drop_deed(tenancy).await
    }

    pub(super) async fn drop_deed(&self, tenancy: &Tenancy) -> Result<(), Error> {
        self.roster.delete(&deed_key(&tenancy.id), tenancy.ledger.epoch).await.map(drop)
    }

    /// Ends its copy of a world, and stores nothing more of it.
    pub(super) fn vacate(&self, tenancy: &Arc<Tenancy>) {
        tenancy.ledger.ended.cancel();
        let mut berths = self.berths.lock();
        if berths.get(&tenancy.id).and_then(|berth| berth.tenancy.get()).is_some_and(|own| Arc::ptr_eq(own, tenancy)) {
            self.server.worlds.let_go(&tenancy.id);
            berths.remove(&tenancy.id);
        }
    }

    /// Lets go of the worlds that it has lost, and takes those that fall to it, for ever.
    pub(super) async fn keep_worlds(self: &Arc<Self>) {
        self.roster.loaded.cancelled().await;
        loop {
            let _ = timeout(RENEWAL / 2, self.roster.has_news.notified()).await;
            let own = self.holding.lock().id.clone();
            // One that is closed is being handed over or removed.
            let is_lost = |tenancy: &Arc<Tenancy>| {
                (tenancy.lease != own || tenancy.ledger.ended.is_cancelled()) && !tenancy.closed.is_cancelled()
            };
            for tenancy in self.tenancies().into_iter().filter(is_lost) {
                self.counts.evictions.fetch_add(1, Relaxed);
                self.vacate(&tenancy);
            }
            if self.lease().is_some() && !self.leaving.is_cancelled() {
                for reservation in self.due(&own).iter().filter_map(|id| self.reserve(id)) {
                    self.spawn(async move {
                        if let Err(error) = reservation.take_over().await {
                            tracing::warn!("cannot take over world {} yet: {error}", reservation.id);
                        }
                    });
                }
            }
            // News comes in bursts.
            sleep(RENEWAL / 100).await;
        }
    }

    /// The worlds whose deeds name this lease, and those with no owner that fall to it.
    fn due(&self, own: &Arc<str>) -> Vec<Arc<str>> {
        let known = self.roster.known();
        let unowned = known.by_owner.iter().filter(|(owner, _)| !known.leases.contains_key(*owner));
        let inherited = unowned.flat_map(|(_, worlds)| worlds).filter(|id| known.heir(id) == Some(own));
        let room = self.server.limits.worlds.saturating_sub(known.worlds_of(own));
        known.by_owner.get(own).into_iter().flatten().chain(inherited.take(room)).cloned().collect()
    }
}
