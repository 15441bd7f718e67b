//! A node's copy of the key-value bucket: the nodes' leases, and the worlds' deeds.
//!
//! The copy may be behind. Whatever is done on its word is conditional on a revision, or is checked with the leader first.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use async_nats::jetstream::kv::{Entry, Operation, UpdateErrorKind};
use axum::body::Bytes;
use futures_util::StreamExt;
use parking_lot::{Mutex, MutexGuard};
use serde::{Deserialize, Serialize};
use tokio::sync::Notify;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::broker::{Broker, check_connected, unwritten};
use super::digest;
use super::lease::RENEWAL;
use crate::Error;

const LEASE: &str = "node.";
const DEED: &str = "world.";

/// The share of a node's processors that a world is taken to need beyond what was measured, since it may start to play.
const RESERVED: f64 = 0.002;

/// How long a deletion's marker stays, for the other nodes to see. A copy that stalls for longer has been loaded again.
const MARKER: Duration = Duration::from_secs(10);

/// What a node says of itself as it renews its lease.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Report {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Its worlds' busy threads for each processor. One that waits for a processor counts.
    pub load: f64,
    pub bodies: usize,
    pub most_worlds: usize,
    pub leaving: bool,
}

pub(super) struct Lease {
    pub revision: u64,
    /// When that revision was first seen here.
    pub seen: Instant,
    pub report: Report,
    pub gone: CancellationToken,
}

#[derive(Clone)]
pub(super) struct Deed {
    pub revision: u64,
    /// A lease's id.
    pub owner: Arc<str>,
}

#[derive(Default)]
pub(super) struct Known {
    pub leases: BTreeMap<Arc<str>, Lease>,
    pub deeds: HashMap<Arc<str>, Deed>,
    pub by_owner: HashMap<Arc<str>, HashSet<Arc<str>>>,
    /// Each one's key and revision, and when it was seen.
    markers: Vec<(String, u64, Instant)>,
}

pub(super) fn lease_key(id: &str) -> String {
    format!("{LEASE}{id}")
}

pub(super) fn deed_key(id: &str) -> String {
    format!("{DEED}{id}")
}

impl Known {
    /// Takes in a key's `value`, or its deletion, unless a later revision is known. Returns whether a world may need a new owner.
    fn note(&mut self, key: &str, revision: u64, value: Option<&[u8]>) -> bool {
        if let Some(id) =
            key.strip_prefix(LEASE).filter(|id| self.leases.get(*id).is_none_or(|old| old.revision < revision))
        {
            let gone = self.leases.remove(id).map(|old| old.gone).unwrap_or_default();
            let Some(value) = value else {
                gone.cancel();
                return true;
            };
            let report = serde_json::from_slice(value).unwrap_or_default();
            self.leases.insert(id.into(), Lease { revision, seen: Instant::now(), report, gone });
        }
        let Some(id) =
            key.strip_prefix(DEED).filter(|id| self.deeds.get(*id).is_none_or(|old| old.revision < revision))
        else {
            return false;
        };
        if let Some(Deed { owner, .. }) = self.deeds.remove(id)
            && self.by_owner.get_mut(&owner).is_some_and(|worlds| worlds.remove(id) && worlds.is_empty())
        {
            self.by_owner.remove(&owner);
        }
        if let Some(owner) = value {
            let (id, owner): (Arc<str>, Arc<str>) = (id.into(), String::from_utf8_lossy(owner).into());
            self.by_owner.entry(owner.clone()).or_default().insert(id.clone());
            self.deeds.insert(id, Deed { revision, owner });
        }
        value.is_some()
    }

    fn keys(&self) -> Vec<String> {
        self.leases.keys().map(|id| lease_key(id)).chain(self.deeds.keys().map(|id| deed_key(id))).collect()
    }

    pub fn worlds_of(&self, owner: &str) -> usize {
        self.by_owner.get(owner).map_or(0, HashSet::len)
    }

    fn with_room(&self) -> impl Iterator<Item = (&Arc<str>, &Lease)> {
        self.leases.iter().filter(|(id, lease)| !lease.report.leaving && self.worlds_of(id) < lease.report.most_worlds)
    }

    /// The node with room that has the least load. One that has missed a renewal is the last choice.
    pub fn least_loaded(&self) -> Option<Arc<str>> {
        let cost = |(id, lease): &(&Arc<str>, &Lease)| {
            (lease.seen.elapsed() > 2 * RENEWAL, lease.report.load + RESERVED * self.worlds_of(id) as f64)
        };
        self.with_room()
            .min_by(|left, right| cost(left).partial_cmp(&cost(right)).unwrap_or(std::cmp::Ordering::Equal))
            .map(|(id, _)| id.clone())
    }

    /// Who is to take a world that has no owner. All nodes find the same one, with no message (Thaler and Ravishankar 1998).
    pub fn heir(&self, world: &str) -> Option<&Arc<str>> {
        self.with_room().map(|(id, _)| id).max_by_key(|id| digest(&[id.as_bytes(), world.as_bytes()]))
    }
}

pub(super) struct Roster {
    broker: Arc<Broker>,
    known: Mutex<Known>,
    /// A world may need a new owner.
    pub has_news: Notify,
    /// It is cancelled once the first copy is whole.
    pub loaded: CancellationToken,
}

impl Roster {
    pub fn new(broker: Arc<Broker>) -> Self {
        Self { broker, known: Mutex::default(), has_news: Notify::new(), loaded: CancellationToken::new() }
    }

    pub fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock()
    }

    fn note(&self, key: &str, revision: u64, value: Option<&[u8]>) {
        if self.known().note(key, revision, value) {
            self.has_news.notify_one();
        }
    }

    /// Asks the leader for a key's revision, which is zero if it has none, and whether it has a value.
    pub async fn refresh(&self, key: &str) -> Result<(u64, bool), Error> {
        let Some(message) = self.broker.leases.last(&format!("{}{key}", self.broker.keys.prefix)).await? else {
            self.note(key, u64::MAX, None);
            return Ok((0, false));
        };
        let has_value = message.headers.get("KV-Operation").is_none();
        self.note(key, message.sequence, has_value.then_some(&message.payload));
        Ok((message.sequence, has_value))
    }

    /// Gives the new revision, or none if the key's was not this one.
    pub async fn update(&self, key: &str, value: Bytes, revision: u64) -> Result<Option<u64>, Error> {
        check_connected(&self.broker.client)?;
        match self.broker.keys.update(key, value.clone(), revision).await {
            Ok(revision) => {
                self.note(key, revision, Some(&value));
                Ok(Some(revision))
            }
            Err(error) if error.kind() == UpdateErrorKind::WrongLastRevision => self.refresh(key).await.map(|_| None),
            Err(error) => Err(unwritten(error)),
        }
    }

    /// Returns whether the key had this revision, and is deleted.
    pub async fn delete(&self, key: &str, revision: u64) -> Result<bool, Error> {
        check_connected(&self.broker.client)?;
        match self.broker.keys.delete_expect_revision(key, Some(revision)).await {
            Ok(()) => {
                self.note(key, revision + 1, None);
                Ok(true)
            }
            Err(error) if error.kind() == UpdateErrorKind::WrongLastRevision => self.refresh(key).await.map(|_| false),
            Err(error) => Err(unwritten(error)),
        }
    }

    /// Keeps the copy up to date, for ever.
    pub async fn follow(&self) {
        loop {
            if let Err(error) = self.watch().await {
                tracing::debug!("the watch on the leases starts again: {error}");
            }
            sleep(RENEWAL / 4).await;
        }
    }

    /// The node's own renewals show in it, so silence means that the watch was on a server that has died.
    async fn watch(&self) -> Result<(), async_nats::Error> {
        check_connected(&self.broker.client)?;
        let mut unseen: HashSet<String> = self.known().keys().into_iter().collect();
        let mut entries = self.broker.keys.watch_with_history(">").await?;
        while let Some(entry) = timeout(3 * RENEWAL, entries.next()).await? {
            let Entry { key, revision, value, operation, seen_current, .. } = entry?;
            self.note(&key, revision, (operation == Operation::Put).then_some(&value));
            unseen.remove(&key);
            if operation != Operation::Put {
                self.known().markers.push((key, revision, Instant::now()));
            }
            if seen_current {
                std::mem::take(&mut unseen).iter().for_each(|key| self.note(key, revision, None));
                self.loaded.cancel();
            }
        }
        Ok(())
    }

    /// Forgets the markers that all have seen. The node that `is_first` drops them from the bucket, which would else grow for ever.
    pub async fn drop_markers(&self, is_first: bool) -> Result<(), Error> {
        let old: Vec<_> = self.known().markers.extract_if(.., |(.., seen)| seen.elapsed() > MARKER).collect();
        for (key, revision, _) in old.into_iter().filter(|_| is_first) {
            self.broker.leases.delete_before(&format!("{}{key}", self.broker.keys.prefix), revision + 1).await?;
        }
        Ok(())
    }
}
