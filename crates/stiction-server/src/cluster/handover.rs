//! How a node gives worlds to others: all when it leaves, and some when it has inherited more than its share.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use axum::body::Bytes;
use futures_util::{StreamExt, stream};
use tokio::time::{sleep, timeout};

use super::lease::RENEWAL;
use super::node::Node;
use super::roster::deed_key;
use super::takeover::NOBODY;
use super::tenancy::{PATIENCE, Tenancy};
use crate::Error;
use crate::work::to_the_end;
use crate::worlds::World;

/// Worlds that move at once. The rest go on meanwhile, so each pauses only for its own move.
const AT_ONCE: usize = 4;

/// How long a world's requests have to end, and then its frame. After that it goes on from what was last answered.
const DRAINING: Duration = Duration::from_millis(400);

/// How long the node's own clients have for their last answers.
const PARTING: Duration = Duration::from_secs(1);

impl Node {
    /// Every answer is stored already, so an error means only that the others must wait for the lease to lapse.
    pub async fn leave(self: &Arc<Self>) -> Result<(), Error> {
        let node = self.clone();
        to_the_end(async move { node.left.get_or_init(|| node.hand_all_over()).await.clone() }).await
    }

    async fn hand_all_over(self: &Arc<Self>) -> Result<(), Error> {
        self.leaving.cancel();
        let _ = self.renew().await;
        let ids: Vec<_> = self.berths.lock().keys().cloned().collect();
        let hand_over = |id: Arc<str>| async move {
            if let Ok(Some(tenancy)) = timeout(PATIENCE, self.tenancy(&id)).await {
                self.hand_over(&tenancy).await;
            }
        };
        stream::iter(ids).for_each_concurrent(AT_ONCE, hand_over).await;
        self.refusing.cancel();
        let _ = timeout(PARTING, self.requests.write()).await;
        self.stopped.cancel();
        self.tenancies().iter().for_each(|tenancy| self.vacate(tenancy));
        self.give_up_lease().await
    }

    /// The first node to start takes every world, and after a rolling upgrade the last has none. This evens them out, for ever.
    pub(super) async fn keep_balance(self: &Arc<Self>) {
        loop {
            match self.surplus() {
                Some(tenancy) => self.hand_over(&tenancy).await,
                None => sleep(RENEWAL).await,
            }
        }
    }

    /// Closes a world that should move, and whose move no one would notice. Each move evens out the counts, so none comes back.
    fn surplus(&self) -> Option<Arc<Tenancy>> {
        let own = self.lease().filter(|_| !self.leaving.is_cancelled() && self.failure().is_none())?;
        let [ours, theirs] = {
            let known = self.roster.known();
            [own, known.least_loaded()?].map(|lease| known.worlds_of(&lease))
        };
        if ours <= theirs + theirs / 8 + 1 {
            return None;
        }
        // A move would end a socket's hands, the frames kept for a rewind, and the handle of a host that made the world.
        let is_unnoticed = |world: Arc<World>| {
            world.cache.lock().strong_count() == 0 && world.coordinator().status().earliest_frame.is_none()
        };
        let mut inherited = self.tenancies().into_iter().filter(|tenancy| tenancy.is_inherited && self.serves(tenancy));
        inherited.find(|tenancy| tenancy.world().is_ok_and(is_unnoticed) && tenancy.close_if_idle())
    }

    async fn hand_over(self: &Arc<Self>, tenancy: &Arc<Tenancy>) {
        if let Err(error) = self.pass_deed(tenancy).await {
            tracing::warn!("world {} was not handed over, and goes on from what is stored: {error}", tenancy.id);
        }
    }

    async fn pass_deed(self: &Arc<Self>, tenancy: &Arc<Tenancy>) -> Result<(), Error> {
        let stored = self.store_last(tenancy).await;
        let heir = self.roster.known().least_loaded();
        let owner = Bytes::copy_from_slice(heir.as_deref().unwrap_or(NOBODY).as_bytes());
        self.vacate(tenancy);
        self.roster.update(&deed_key(&tenancy.id), owner, tenancy.ledger.epoch).await?;
        self.counts.handovers.fetch_add(1, Relaxed);
        if heir.is_some() {
            // The next waits for this one, or all would stand in the heir's queue.
            let _ = timeout(PATIENCE, self.await_owner(&tenancy.id)).await;
        }
        stored
    }

    /// A checkpoint comes first, while it still runs, so that its heir has little to replay.
    async fn store_last(&self, tenancy: &Tenancy) -> Result<(), Error> {
        let Ok(world) = tenancy.world() else { return Ok(()) };
        let late = |_| Error::unavailable(format!("its requests and its frame did not end in {DRAINING:?}"));
        let _ = timeout(PATIENCE, async {
            world.clone().save(&self.server.worlds.counts).await.and(tenancy.settle().await)
        })
        .await;
        let pause = async {
            tenancy.close().await;
            tenancy.note_tempo();
            world.coordinator().pause().await
        };
        timeout(DRAINING, pause).await.map_err(late)??;
        world.reach_present().await?;
        tenancy.ledger.flush().await
    }
}
