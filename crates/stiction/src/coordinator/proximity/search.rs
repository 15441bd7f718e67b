//! The queries for the bodies that have changed, shared among the runtime's workers.
//!
//! They only read. Whether two bodies are near depends on those two alone, and of two that have changed, the one of
//! lower rank answers for the pair. So each change is found once, however the queries are shared out.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use tokio::runtime::Handle;
use tokio::task::{JoinSet, coop};

use super::{Change, Proximity, Slot, aabb};
use crate::error::Error;

/// A further task starts only for this many more queries. Waking a thread costs about as much as making them.
const WORTH_A_TASK: usize = 128;

/// The queries that a task takes at once. It lets other tasks have the worker after about 128 batches.
const BATCH: usize = 16;

/// What the tasks of one search share.
struct Progress {
    next_rank: AtomicUsize,
    /// The pairs found so far, old and new. The world will have at least as many.
    pairs: AtomicUsize,
    limit: usize,
}

/// The changes, in no order, and how many nodes of the tree were visited.
type Findings = (Vec<Change>, usize);

pub(super) async fn run(proximity: &mut Proximity, limit: usize) -> Result<Findings, Error> {
    let progress = Progress { next_rank: AtomicUsize::new(0), pairs: AtomicUsize::new(0), limit };
    let tasks = (proximity.changed.len() / WORTH_A_TASK).min(Handle::current().metrics().num_workers());
    if tasks <= 1 {
        return proximity.take_batches(&progress).await;
    }
    // The caller only waits. If it took a share, the last task spawned would wait for the caller's own worker.
    let (shared, mut running) = (Arc::new((std::mem::take(proximity), progress)), JoinSet::new());
    for shared in std::iter::repeat_n(shared.clone(), tasks) {
        running.spawn(async move { shared.0.take_batches(&shared.1).await });
    }
    let mut outcomes = Vec::new();
    while let Some(outcome) = running.join_next().await {
        outcomes.push(outcome.map_err(|_| Error::Stopped)?);
    }
    // Each task let go of its share before it gave its findings.
    *proximity = Arc::into_inner(shared).ok_or(Error::Stopped)?.0;
    let (mut changes, mut visits) = Findings::default();
    for outcome in outcomes {
        let (more_changes, more_visits) = outcome?;
        changes.extend(more_changes);
        visits += more_visits;
    }
    Ok((changes, visits))
}

impl Proximity {
    /// Makes queries until none is left, or there are too many pairs.
    async fn take_batches(&self, progress: &Progress) -> Result<Findings, Error> {
        let (mut changes, mut visits) = Findings::default();
        let (mut found, mut queue) = (Vec::new(), Vec::new());
        while let Some(rest @ [_, ..]) = self.changed.get(progress.next_rank.fetch_add(BATCH, Relaxed)..) {
            let (earlier, mut pairs) = (progress.pairs.load(Relaxed), 0);
            for &slot in rest.iter().take(BATCH) {
                visits += self.find(slot, |other| self.answers_for(slot, other), &mut found, &mut queue);
                pairs += found.len();
                if earlier + pairs > progress.limit {
                    return Err(Error::TooCrowded { limit: progress.limit });
                }
                self.compare(slot, &found, &mut changes);
            }
            progress.pairs.fetch_add(pairs, Relaxed);
            coop::consume_budget().await;
        }
        Ok((changes, visits))
    }

    fn answers_for(&self, slot: Slot, other: Slot) -> bool {
        self.ranks[slot as usize] < self.ranks[other as usize]
    }

    fn may_meet(&self, slot: Slot, other: Slot) -> bool {
        let entry = &self.entries[slot as usize];
        entry.class.meets(self.entries[other as usize].class) && entry.apart.binary_search(&other).is_err()
    }

    /// Boxes move in jumps, so two bodies that move together would otherwise part and meet again and again.
    fn stays_near(&self, slot: Slot, other: Slot) -> bool {
        let [first, second] = [slot, other].map(|one| self.entries[one as usize].bounds.as_ref());
        first.zip(second).is_some_and(|(first, second)| first.nearly_meets(second)) && self.may_meet(slot, other)
    }

    /// Sets `found` to those near `slot` that are wanted, sorted. Returns the nodes visited.
    pub(super) fn find(
        &self,
        slot: Slot,
        is_wanted: impl Fn(Slot) -> bool,
        found: &mut Vec<Slot>,
        queue: &mut Vec<u32>,
    ) -> usize {
        let (entry, mut visits) = (&self.entries[slot as usize], 0);
        let may_meet = |other: &Slot| is_wanted(*other) && self.may_meet(slot, *other);
        let bounds_of = |other: Slot| self.entries[other as usize].bounds.as_ref();
        found.clear();
        if let Some(bounds) = &entry.bounds {
            visits = self.tree.query(&aabb(bounds), queue, |other| found.push(other));
            found.retain(|other| may_meet(other) && bounds_of(*other).is_some_and(|other| other.balls_meet(bounds)));
            found.extend(self.planes.iter().copied().filter(may_meet));
            found.sort_unstable();
        } else if self.planes.contains(&slot) {
            found.extend((0..self.entries.len() as Slot).filter(|other| bounds_of(*other).is_some()).filter(may_meet));
        }
        visits
    }

    /// Adds the differences between `found` and those that `slot` was near and answers for.
    fn compare(&self, slot: Slot, mut found: &[Slot], changes: &mut Vec<Change>) {
        let change = |other: Slot, are_near| Change { slots: [slot.min(other), slot.max(other)], are_near };
        for &old in self.near[slot as usize].iter().filter(|other| self.answers_for(slot, **other)) {
            while let Some(new) = found.first().filter(|new| **new < old) {
                changes.push(change(*new, true));
                found = &found[1..];
            }
            match found.strip_prefix(&[old]) {
                Some(rest) => found = rest,
                None if self.stays_near(slot, old) => {}
                None => changes.push(change(old, false)),
            }
        }
        changes.extend(found.iter().map(|new| change(*new, true)));
    }
}
