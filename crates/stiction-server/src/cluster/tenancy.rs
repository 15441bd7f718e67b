//! One world's stay on one node.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Bytes;
use parking_lot::Mutex;
use tokio::sync::{OwnedRwLockReadGuard, RwLock};
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::digest;
use super::node::Node;
use super::storage::{Key, Ledger, Tempo};
use crate::Error;
use crate::worlds::{World, Worlds};

/// How long an answer waits to be stored, and a request for its world to have an owner.
pub(super) const PATIENCE: Duration = Duration::from_secs(5);

/// How often the frame of a world that plays is stored, and so how far a failover takes it back, unless NATS is slow.
const TICK: Duration = Duration::from_secs(1);

/// A tick is longer by so many times what its writes took, so that a NATS that is slow has room for commands.
const YIELDING: u32 = 10;

/// A takeover reads a journal's batches one at a time, and then runs their frames again. Either of these calls for a checkpoint.
const MOST_BATCHES: usize = 256;
const LONGEST_REPLAY: Duration = Duration::from_secs(2);

/// A world that cannot be read is tried again after this long.
const RETRY: Duration = Duration::from_secs(60);

pub(super) struct Tenancy {
    pub id: Arc<str>,
    /// The lease that its deed names.
    pub lease: Arc<str>,
    pub ledger: Arc<Ledger>,
    /// It came from another owner.
    pub is_inherited: bool,
    worlds: Arc<Worlds>,
    /// The time that its frames had taken when that last called for a checkpoint.
    busy_at_checkpoint: Mutex<Duration>,
    /// Each request reads this, and a handover writes it, and so waits for them.
    visits: Arc<RwLock<()>>,
    /// It takes no more requests.
    pub closed: CancellationToken,
}

/// An answer as it passes between nodes.
pub(super) struct Reply {
    pub status: u16,
    pub content_type: Option<String>,
    pub is_repeat: bool,
    pub body: Bytes,
}

impl Reply {
    pub fn json(status: u16, body: Bytes) -> Self {
        Self { status, content_type: (!body.is_empty()).then(|| "application/json".to_owned()), is_repeat: false, body }
    }

    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }
}

impl Tenancy {
    pub fn new(
        id: Arc<str>,
        lease: Arc<str>,
        ledger: Arc<Ledger>,
        is_inherited: bool,
        worlds: Arc<Worlds>,
    ) -> Arc<Self> {
        let (busy_at_checkpoint, visits, closed) = Default::default();
        Arc::new(Self { id, lease, ledger, is_inherited, worlds, busy_at_checkpoint, visits, closed })
    }

    pub fn world(&self) -> Result<Arc<World>, Error> {
        self.worlds.find(&self.id)
    }

    /// None if it is closed. The request has then had no effect.
    pub fn visit(&self) -> Option<OwnedRwLockReadGuard<()>> {
        self.visits
            .clone()
            .try_read_owned()
            .ok()
            .filter(|_| !self.closed.is_cancelled() && !self.ledger.ended.is_cancelled())
    }

    pub async fn until_closed<Value>(&self, work: impl Future<Output = Value>) -> Option<Value> {
        self.closed.run_until_cancelled(self.ledger.ended.run_until_cancelled(work)).await.flatten()
    }

    /// Ends once the requests that it has taken have been answered.
    pub async fn close(&self) {
        self.closed.cancel();
        drop(self.visits.write().await);
    }

    /// Returns whether it had no request, and is now closed.
    pub fn close_if_idle(&self) -> bool {
        !self.closed.is_cancelled() && self.visits.try_write().map(|_alone| self.closed.cancel()).is_ok()
    }

    pub fn note_tempo(&self) {
        if let Ok(world) = self.world() {
            self.ledger.note_tempo(|| {
                let standing = world.standing();
                Tempo { is_playing: standing.state == "playing", speed: standing.speed }
            });
        }
    }

    /// Ends once the world, as any answer so far may show it, would outlast this node.
    pub async fn settle(&self) -> Result<(), Error> {
        self.note_tempo();
        let mut failure = None;
        let flush = async {
            loop {
                match self.ledger.flush().await {
                    Err(error) if !self.ledger.ended.is_cancelled() => failure = Some(error),
                    outcome => return outcome,
                }
                sleep(TICK / 10).await;
            }
        };
        let flushed = timeout(PATIENCE, flush).await;
        let late = || {
            let is_held = self.ledger.gate.try_lock().is_err();
            let cause = if is_held { "a request with an Idempotency-Key is still running" } else { "NATS is slow" };
            failure
                .unwrap_or_else(|| Error::unavailable(cause))
                .about(format_args!("the world was not stored in {PATIENCE:?}"))
        };
        flushed.unwrap_or_else(|_| Err(late())).map_err(Error::in_doubt)
    }

    /// Makes a checkpoint if a takeover would else be slow. If that fails, the next one comes at its usual time.
    async fn bound_replay(&self) {
        let Ok(world) = self.world() else { return };
        let busy = world.coordinator().status().busy_time;
        // A reset starts the count again.
        if self.ledger.batches() > MOST_BATCHES || busy.abs_diff(*self.busy_at_checkpoint.lock()) > LONGEST_REPLAY {
            *self.busy_at_checkpoint.lock() = busy;
            let _ = timeout(PATIENCE, world.save(&self.worlds.counts)).await;
        }
    }

    /// Carries out a `request`, unless one with this key has been. It must not be dropped while the ledger goes on.
    pub async fn once(&self, key: Key, request: impl Future<Output = Result<Reply, Error>>) -> Result<Reply, Error> {
        let _gate = self.ledger.gate.lock().await;
        if let Some((status, body)) = self.ledger.answer_to(key)? {
            return Ok(Reply { is_repeat: true, ..Reply::json(status, body) });
        }
        let reply = request.await?;
        if reply.is_success() {
            self.note_tempo();
            self.ledger.note_answer(key, reply.status, &reply.body);
            // Nothing was stored while it ran.
            self.bound_replay().await;
        }
        Ok(reply)
    }

    /// Stores what no answer has called for, and clears up behind checkpoints. What fails is tried again at the next tick.
    pub async fn keep_up(self: Arc<Self>, node: Arc<Node>) {
        if self.world().is_err() {
            sleep(RETRY).await;
            return self.ledger.ended.cancel();
        }
        // Worlds that begin together would otherwise all write at once.
        sleep(TICK.mul_f64((digest(&[self.id.as_bytes()]) % 1000) as f64 / 1000.0)).await;
        while !self.closed.is_cancelled() {
            let mut tick = TICK;
            if node.serves(&self) {
                self.bound_replay().await;
                let (Some(visit), Ok(world), start) = (self.visit(), self.world(), Instant::now()) else { return };
                self.note_tempo();
                let stored = world.reach_present().await.and(self.ledger.flush().await);
                drop(visit);
                if stored.is_ok() && self.ledger.tidy().await.is_ok() {
                    tick = PATIENCE.min(TICK + start.elapsed() * YIELDING);
                }
                self.ledger.age_answers(tick);
            }
            sleep(tick).await;
        }
    }
}
