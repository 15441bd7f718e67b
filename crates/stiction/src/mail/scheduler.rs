//! The schedule of rounds. The last actor to finish a round starts the next, so silence is an answer.
//!
//! Those due in a round are woken in a few lines, one for each worker: an actor that has finished wakes the next. The
//! runtime's queues then stay short, no one thread does all the waking, and each line knows what to fetch ahead.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use parking_lot::{Mutex, RwLock};
use tokio::sync::{Notify, watch};
use tracing::Span;

use super::worker::{Clock, Worker};
use super::{Envelope, Id, Mailbox, Message, OUTSIDE, Tally, Tracer, Turn};

/// A further line starts only for this many more actors. Waking a thread costs as much as running them.
const WORTH_A_LINE: usize = 6;
/// The most actors that a line takes at once, and the fewest that it keeps ahead of it.
const LARGEST_BATCH: usize = 32;
const LOOK_AHEAD: usize = 3;

struct Schedule<M: Message> {
    clock: Clock,
    /// The barrier: no turn from this one on is taken.
    limit: Turn,
    turns: BTreeMap<Turn, Vec<Arc<Mailbox<M>>>>,
    /// Those due in this round, the stretch of them that is left to each thread, and those due in the next.
    due: Vec<Option<Arc<Mailbox<M>>>>,
    shares: Vec<Range<usize>>,
    next_round: Vec<Arc<Mailbox<M>>>,
    /// The lines that are running, and the workers of the others.
    lines: usize,
    #[allow(clippy::vec_box, reason = "a worker is handed from task to task in its box")]
    idle_workers: Vec<Box<Worker<M>>>,
    waiting: isize,
    laps: u8,
    outside_serial: u32,
    stirred: Vec<Id>,
    tally: Tally,
    /// The wall time spent in each stage, and when the present one began.
    stage_times: Vec<Duration>,
    stage_start: Option<Instant>,
}

/// A test's hand in the mail, applied to what an actor is about to read.
#[cfg(test)]
pub(crate) type Interference<M> = Box<dyn Fn(&mut Vec<Box<Envelope<M>>>, &mut super::Batons<M>) + Send + Sync>;

pub(crate) struct Scheduler<M: Message> {
    schedule: Mutex<Schedule<M>>,
    threads: usize,
    /// How many more lines could run in this round.
    free_threads: AtomicUsize,
    barrier: Notify,
    pub tracer: Tracer,
    /// Each actor's task holds the scheduler, so this closes when the last has ended.
    pub lifetime: watch::Sender<()>,
    /// Read only while tracing is on.
    pub(super) span: RwLock<Span>,
    mailboxes: RwLock<HashMap<Id, Arc<Mailbox<M>>>>,
    #[cfg(test)]
    pub interference: std::sync::OnceLock<Interference<M>>,
}

/// A number of its own for each thread. A thread that takes the same share of every round finds it in its cache.
fn thread_number() -> usize {
    static THREADS: AtomicUsize = AtomicUsize::new(0);
    thread_local!(static NUMBER: usize = THREADS.fetch_add(1, Ordering::Relaxed));
    NUMBER.with(|number| *number)
}

impl<M: Message> Scheduler<M> {
    /// For actors on the present runtime.
    pub fn new(tracer: Tracer) -> Self {
        let schedule = Schedule {
            clock: Clock::default(),
            limit: Turn::default(),
            turns: BTreeMap::new(),
            due: Vec::new(),
            shares: Vec::new(),
            next_round: Vec::new(),
            lines: 0,
            idle_workers: Vec::new(),
            waiting: 0,
            laps: 0,
            outside_serial: 0,
            stirred: Vec::new(),
            tally: Tally::default(),
            stage_times: Vec::new(),
            stage_start: None,
        };
        Self {
            schedule: Mutex::new(schedule),
            threads: tokio::runtime::Handle::try_current().map_or(1, |runtime| runtime.metrics().num_workers()),
            free_threads: AtomicUsize::new(0),
            barrier: Notify::new(),
            tracer,
            lifetime: watch::Sender::new(()),
            span: RwLock::new(Span::none()),
            mailboxes: RwLock::default(),
            #[cfg(test)]
            interference: std::sync::OnceLock::new(),
        }
    }

    pub fn open(&self, id: Id, name: Arc<str>) -> Arc<Mailbox<M>> {
        let mailbox = Mailbox::new(id, name);
        self.mailboxes.write().insert(id, mailbox.clone());
        mailbox
    }

    pub fn close(&self, mailbox: &Mailbox<M>) {
        self.mailboxes.write().remove(&mailbox.id);
        mailbox.close();
    }

    pub(super) fn name(&self, id: Id) -> Arc<str> {
        self.mailboxes.read().get(&id).map_or_else(|| format!("#{id}").into(), |mailbox| mailbox.name.clone())
    }

    /// Sends from outside, while no round runs. The recipient is woken at `turn`.
    pub fn send(&self, to: &Arc<Mailbox<M>>, turn: Turn, message: M) {
        let mut schedule = self.schedule.lock();
        schedule.outside_serial += 1;
        let serial = schedule.outside_serial;
        let stamp = turn.stamp(OUTSIDE, serial);
        drop(to.post(Envelope { from: OUTSIDE, stamp, serial, round: schedule.clock.round as u32, message }));
        schedule.turns.entry(turn).or_default().push(to.clone());
    }

    /// Who is due at which turn, between frames.
    pub fn bookings(&self) -> Vec<(Turn, Vec<Id>)> {
        let ids = |due: &[Arc<Mailbox<M>>]| {
            let ids: BTreeSet<Id> = due.iter().map(|mailbox| mailbox.id).collect();
            ids.into_iter().collect()
        };
        self.schedule.lock().turns.iter().map(|(turn, due)| (*turn, ids(due))).collect()
    }

    /// Makes again what [`Self::bookings`] gave.
    pub fn book(&self, turn: Turn, ids: &[Id]) {
        let due: Vec<_> = ids.iter().filter_map(|id| self.mailboxes.read().get(id).cloned()).collect();
        self.schedule.lock().turns.entry(turn).or_default().extend(due);
    }

    /// Drops every booking. Those that have been [stirred](Self::stirred) forget what they were last booked for.
    pub fn cancel_bookings(&self) {
        let (mut schedule, mailboxes) = (self.schedule.lock(), self.mailboxes.read());
        schedule.turns.clear();
        for mailbox in schedule.stirred.iter().filter_map(|id| mailboxes.get(id)) {
            mailbox.inner.lock().booked_turn = Turn::default();
        }
    }

    /// The actors that have woken, or have got a letter, in this epoch. No other can have changed.
    pub fn stirred(&self) -> Vec<Id> {
        self.schedule.lock().stirred.clone()
    }

    /// Starts that list again, or with false keeps none. A new mailbox has the epoch 0, and so is never listed in that one.
    pub fn begin_epoch(&self, is_kept: bool) {
        let mut schedule = self.schedule.lock();
        schedule.clock.epoch = if is_kept { schedule.clock.epoch.wrapping_add(1).max(1) } else { 0 };
        schedule.stirred.clear();
    }

    /// Counts rounds from here, in traces.
    pub fn start_frame(&self) {
        let clock = &mut self.schedule.lock().clock;
        clock.frame_start = clock.round;
    }

    /// Runs rounds, inside `span`, until no mail is due before `limit`.
    pub async fn run_until(&self, limit: Turn, span: &Span) {
        let worker = {
            let mut schedule = self.schedule.lock();
            if schedule.turns.first_key_value().is_none_or(|(next, _)| *next >= limit) {
                return;
            }
            schedule.limit = limit;
            self.start_line(&mut schedule)
        };
        *self.span.write() = span.clone();
        self.wake_next(worker, None);
        self.barrier.notified().await;
        *self.span.write() = Span::none();
    }

    pub fn has_turn_before(&self, limit: Turn) -> bool {
        self.schedule.lock().turns.first_key_value().is_some_and(|(next, _)| *next < limit)
    }

    /// As [`Self::run_until`], but left out of the counts, so that reading a world does not change them.
    pub async fn run_uncounted_until(&self, limit: Turn, span: &Span) {
        let Tally { rounds, wake_ups, fullest_mailbox, .. } = self.tally();
        self.schedule.lock().clock.frame_start = u64::MAX;
        self.run_until(limit, span).await;
        let tally = &mut self.schedule.lock().tally;
        *tally = Tally { rounds, wake_ups, fullest_mailbox, ..*tally };
    }

    /// As of the last round that has ended.
    pub fn tally(&self) -> Tally {
        self.schedule.lock().tally
    }

    /// The wall time of all rounds so far, by the stage of their turn.
    pub fn stage_times(&self) -> Vec<Duration> {
        self.schedule.lock().stage_times.clone()
    }

    /// Hands the worker to the next actor that is due. If the round is over, it starts the next or opens the barrier.
    /// Returns whether that actor is the one that is `running`.
    #[inline]
    pub(super) fn wake_next(&self, mut worker: Box<Worker<M>>, running: Option<&Arc<Mailbox<M>>>) -> bool {
        loop {
            while worker.ready.len() < LOOK_AHEAD && !worker.has_all {
                self.refill(&mut worker);
            }
            if worker.ready.len() >= 2 * WORTH_A_LINE && self.free_threads.load(Ordering::Relaxed) > 0 {
                self.split_line(&mut worker);
            }
            let (mailbox, is_relay) = (worker.ready.pop_front(), worker.clock.is_relay);
            let is_running = mailbox.as_ref().zip(running).is_some_and(|(next, own)| Arc::ptr_eq(next, own));
            let returned = match mailbox {
                Some(mailbox) => mailbox.call(worker, is_running, is_relay),
                None => self.end_line(worker),
            };
            let Some(returned) = returned else { return is_running };
            worker = returned;
        }
    }

    #[inline(never)]
    fn refill(&self, worker: &mut Worker<M>) {
        let first = worker.ready.len();
        self.schedule.lock().hand_out(worker);
        if worker.clock.is_relay {
            worker.ready.range(first..).for_each(|mailbox| mailbox.fetch_tray());
            let mut places = 0..;
            let mut enters = |mailbox: &Mailbox<M>| {
                let mut inner = mailbox.inner.lock();
                inner.is_in_relay = inner.tray.is_expecting();
                worker.waiting += isize::from(inner.is_in_relay);
                inner.is_in_relay && inner.tray.count()
            };
            worker.ready.retain(|mailbox| places.next() < Some(first) || enters(mailbox));
        }
    }

    /// In a relay, work turns up where batons go. A line with much of it gives half to a thread that has none.
    #[inline(never)]
    fn split_line(&self, worker: &mut Worker<M>) {
        let mut schedule = self.schedule.lock();
        if schedule.lines < self.threads {
            let mut other = self.start_line(&mut schedule);
            drop(schedule);
            other.ready.extend(worker.ready.drain(worker.ready.len() / 2..));
            self.wake_next(other, None);
        }
    }

    fn start_line(&self, schedule: &mut Schedule<M>) -> Box<Worker<M>> {
        let mut worker = schedule.idle_workers.pop().unwrap_or_else(Worker::new);
        (worker.clock, worker.has_all, schedule.lines) = (schedule.clock, false, schedule.lines + 1);
        self.free_threads.store(self.threads - schedule.lines, Ordering::Relaxed);
        worker
    }

    /// Gives a worker back if this line was the last of its round and there is another.
    #[inline(never)]
    fn end_line(&self, mut worker: Box<Worker<M>>) -> Option<Box<Worker<M>>> {
        let mut schedule = self.schedule.lock();
        schedule.take_in(&mut worker);
        schedule.idle_workers.push(worker);
        schedule.lines -= 1;
        if schedule.lines > 0 {
            self.free_threads.store(self.threads - schedule.lines, Ordering::Relaxed);
            return None;
        }
        if !self.advance(&mut schedule) {
            drop(schedule);
            self.barrier.notify_one();
            return None;
        }
        let (count, lines) = (schedule.due.len(), (schedule.due.len() / WORTH_A_LINE).clamp(1, self.threads));
        schedule.shares.clear();
        schedule.shares.extend((0..lines).map(|line| count * line / lines..count * (line + 1) / lines));
        let worker = self.start_line(&mut schedule);
        let others: Vec<_> = (1..lines).map(|_| self.start_line(&mut schedule)).collect();
        drop(schedule);
        // This line is still running, so none of these can end the round.
        others.into_iter().for_each(|other| _ = self.wake_next(other, None));
        Some(worker)
    }

    /// Moves the clock on to the next round. Returns false if the barrier is reached instead.
    fn advance(&self, schedule: &mut Schedule<M>) -> bool {
        let laps = u64::from(std::mem::take(&mut schedule.laps));
        (schedule.clock.round, schedule.tally.rounds) = (schedule.clock.round + laps, schedule.tally.rounds + laps);
        if std::mem::take(&mut schedule.clock.is_relay) && schedule.waiting > 0 {
            self.end_waits(schedule);
        }
        let mut due = std::mem::take(&mut schedule.next_round);
        if due.is_empty() {
            let limit = schedule.limit;
            let next = schedule.turns.first_entry().filter(|next| *next.key() < limit).map(|next| next.remove_entry());
            let stage = next.as_ref().map(|(turn, _)| turn.stage);
            if stage != Some(schedule.clock.turn.stage) || schedule.stage_start.is_none() {
                schedule.time_stage(stage.is_some());
            }
            let Some(next) = next else { return false };
            (schedule.clock.turn, due) = next;
            schedule.clock.is_relay = M::is_relay(schedule.clock.turn);
        }
        // Actors made together lie together in memory and are often neighbours. The order changes no result.
        due.sort_by_key(Arc::as_ptr);
        due.dedup_by_key(|mailbox| Arc::as_ptr(mailbox));
        schedule.due = due.into_iter().map(Some).collect();
        (schedule.clock.round, schedule.outside_serial) = (schedule.clock.round + 1, 0);
        schedule.tally.rounds += 1;
        true
    }

    /// An actor has failed with a baton in its hand. This is rare, so no list of those that wait is kept.
    fn end_waits(&self, schedule: &mut Schedule<M>) {
        let waits = |mailbox: &&Arc<Mailbox<M>>| {
            let mut inner = mailbox.inner.lock();
            std::mem::take(&mut inner.is_in_relay).then(|| inner.tray = Default::default()).is_some()
        };
        let after = Turn { stage: schedule.clock.turn.stage + 1, place: 0, ..schedule.clock.turn };
        schedule.turns.entry(after).or_default().extend(self.mailboxes.read().values().filter(waits).cloned());
        schedule.waiting = 0;
    }
}

impl<M: Message> Schedule<M> {
    /// From the front of this thread's share, or else from the back of the largest. Batches shrink toward the end of a
    /// round, so that the lines finish together.
    fn hand_out(&mut self, worker: &mut Worker<M>) {
        let left: usize = self.shares.iter().map(Range::len).sum();
        let most = (left / (2 * self.lines)).clamp(LOOK_AHEAD, LARGEST_BATCH);
        let batch = match thread_number().checked_rem(self.shares.len()).map(|own| &mut self.shares[own]) {
            Some(own) if own.start < own.end => {
                let start = own.start;
                own.start = own.end.min(start + most);
                start..own.start
            }
            _ => self.shares.iter_mut().max_by_key(|share| share.len()).map_or(0..0, |other| {
                let end = other.end;
                other.end -= most.min(other.len());
                other.end..end
            }),
        };
        worker.has_all = batch.len() == left;
        worker.ready.extend(self.due[batch].iter_mut().filter_map(Option::take));
    }

    fn take_in(&mut self, worker: &mut Worker<M>) {
        self.next_round.append(&mut worker.next_round);
        self.stirred.append(&mut worker.stirred);
        let mut later = worker.later.drain(..).peekable();
        while let Some(&(turn, _)) = later.peek() {
            let run = std::iter::from_fn(|| later.next_if(|next| next.0 == turn));
            self.turns.entry(turn).or_default().extend(run.map(|(_, mailbox)| mailbox));
        }
        self.tally.add(&std::mem::take(&mut worker.tally));
        self.waiting += std::mem::take(&mut worker.waiting);
        self.laps = self.laps.max(std::mem::take(&mut worker.laps));
    }

    /// Ends the timing of the present stage, and starts that of the next if there `is_more`.
    fn time_stage(&mut self, is_more: bool) {
        let (now, stage) = (Instant::now(), usize::from(self.clock.turn.stage));
        if let Some(start) = std::mem::replace(&mut self.stage_start, is_more.then_some(now)) {
            self.stage_times.resize(self.stage_times.len().max(stage + 1), Duration::ZERO);
            self.stage_times[stage] += now - start;
        }
    }
}
