//! A node's own lease, and the revoking of others'.
//!
//! No two clocks are compared. A holder counts from when it sent a renewal, and the others from when they saw it, which is later.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use tokio::time::{Instant, sleep, sleep_until};

use super::node::Node;
use super::roster::{Report, lease_key};
use super::to_json;
use crate::Error;

pub(super) const RENEWAL: Duration = Duration::from_secs(1);

/// How long a lease lasts for the others. Its holder gives up a little sooner, in case its clock runs slow.
const TERM: Duration = Duration::from_secs(4);
const MARGIN: Duration = Duration::from_millis(100);

pub(super) struct Holding {
    /// The node's address, a dash, and a count of the leases that it has lost.
    pub id: Arc<str>,
    lost: u64,
    until: Instant,
    /// Since when every renewal has been on time. Others are judged by that time alone, since a silent NATS is no dead node.
    sound_since: Instant,
    /// Why the last renewal failed, if it did.
    failure: Option<Error>,
}

impl Holding {
    pub fn new(address: &str, lost: u64) -> Self {
        Self {
            id: format!("{address}-{lost}").into(),
            lost,
            until: Instant::now(),
            sound_since: Instant::now(),
            failure: None,
        }
    }

    pub fn is_valid(&self) -> bool {
        Instant::now() < self.until
    }
}

pub(super) fn address_of(lease: &str) -> &str {
    lease.split_once('-').map_or(lease, |(address, _)| address)
}

/// What renewals keep from one to the next.
pub(super) struct Renewals {
    /// The key's revision, unless the last renewal had no answer.
    revision: Option<u64>,
    last: Option<Instant>,
    /// When the load was last measured, the runtimes' busy time then, and the load.
    meter: (Instant, Duration, f64),
}

impl Renewals {
    pub fn new() -> Self {
        Self { revision: Some(0), last: None, meter: (Instant::now(), Duration::ZERO, 0.0) }
    }
}

impl Node {
    /// Its lease's id, while that is valid.
    pub(super) fn lease(&self) -> Option<Arc<str>> {
        let holding = self.holding.lock();
        holding.is_valid().then(|| holding.id.clone())
    }

    /// Why it cannot renew that.
    pub(super) fn failure(&self) -> Option<Error> {
        self.holding.lock().failure.clone()
    }

    pub(super) async fn keep_lease(&self) {
        loop {
            let next = Instant::now() + RENEWAL;
            let renewed = self.renew().await;
            self.holding.lock().failure = renewed.clone().err();
            match renewed {
                Ok(()) => sleep_until(next).await,
                Err(error) => {
                    if self.counts.failed_renewals.fetch_add(1, Relaxed).is_multiple_of(64) {
                        tracing::warn!("cannot renew the lease: {error}");
                    }
                    sleep(RENEWAL / 5).await;
                }
            }
        }
    }

    fn report(&self, (since, busy, load): &mut (Instant, Duration, f64)) -> Report {
        let worlds = &self.server.worlds;
        if since.elapsed() > RENEWAL / 2 {
            let processors = std::thread::available_parallelism().map_or(1, usize::from) as f64;
            let (now, seconds) = (worlds.busy_time(), std::mem::replace(since, Instant::now()).elapsed().as_secs_f64());
            *load = now.saturating_sub(std::mem::replace(busy, now)).as_secs_f64() / (seconds * processors);
        }
        Report {
            name: self.name.clone(),
            load: (*load * 1e3).round() / 1e3,
            bodies: worlds.all().iter().map(|world| world.coordinator().status().bodies).sum(),
            most_worlds: self.server.limits.worlds,
            leaving: self.leaving.is_cancelled(),
        }
    }

    pub(super) async fn renew(&self) -> Result<(), Error> {
        let Renewals { revision, last, meter } = &mut *self.renewals.lock().await;
        let mut key = lease_key(&self.holding.lock().id);
        let known = match revision.take() {
            Some(known) => known,
            None => match self.roster.refresh(&key).await? {
                (known, true) => known,
                // It has yet to hold this one.
                (known, false) if last.is_none() => known,
                _ => {
                    (key, *last) = (self.start_afresh(), None);
                    0
                }
            },
        };
        let sent = Instant::now();
        *revision = self.roster.update(&key, to_json(&self.report(meter)).into(), known).await?;
        revision.ok_or_else(|| Error::unavailable("another node has revoked it"))?;
        let mut holding = self.holding.lock();
        holding.until = sent + TERM - MARGIN;
        if last.replace(sent).is_none_or(|last| last.elapsed() > 2 * RENEWAL) {
            holding.sound_since = Instant::now();
        }
        self.counts.renewals.fetch_add(1, Relaxed);
        Ok(())
    }

    /// For one whose lease has been revoked. Its worlds are others' now. Returns the key of its next lease.
    fn start_afresh(&self) -> String {
        tracing::warn!("this node's lease was revoked, so it lets go of its worlds and joins again");
        self.counts.leases_lost.fetch_add(1, Relaxed);
        let mut holding = self.holding.lock();
        *holding = Holding::new(&self.post.address, holding.lost + 1);
        self.roster.has_news.notify_one();
        lease_key(&holding.id)
    }

    /// A lease that was renewed meanwhile has another revision, and stays.
    pub(super) async fn revoke_lapsed(&self) -> Result<(), Error> {
        let (own, renewed, sound_since) = {
            let holding = self.holding.lock();
            (holding.id.clone(), holding.until + MARGIN, holding.sound_since)
        };
        if renewed < Instant::now() + TERM - 2 * RENEWAL {
            return Ok(());
        }
        let lapsed: Vec<_> = (self.roster.known().leases.iter())
            .filter(|(id, lease)| **id != own && lease.seen.max(sound_since).elapsed() > TERM)
            .map(|(id, lease)| (lease_key(id), lease.revision))
            .collect();
        for (key, revision) in lapsed {
            // The other nodes are about to do the same.
            if self.roster.refresh(&key).await? == (revision, true) && self.roster.delete(&key, revision).await? {
                tracing::warn!("revoked the lease of {key}, which was not renewed for {TERM:?}");
                self.counts.leases_revoked.fetch_add(1, Relaxed);
            }
        }
        Ok(())
    }

    /// For one that has stopped renewing.
    pub(super) async fn give_up_lease(&self) -> Result<(), Error> {
        let key = {
            let mut holding = self.holding.lock();
            holding.until = Instant::now();
            lease_key(&holding.id)
        };
        if let (revision, true) = self.roster.refresh(&key).await? {
            self.roster.delete(&key, revision).await?;
        }
        Ok(())
    }
}
