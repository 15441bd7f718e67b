//! The schedule of rounds. The last actor to finish a round starts the next, so silence is an answer.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard, RwLock};
use tokio::sync::Notify;
use tracing::Span;

use super::{Envelope, Id, KINDS, Mailbox, OUTSIDE, Turn};

/// Threads beyond this many share a desk.
const DESKS: usize = 16;

/// Counts since the start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Tally {
    pub sent: [u64; KINDS],
    pub duplicates: u64,
    pub wake_ups: u64,
    pub rounds: u64,
    /// What the actors count for themselves.
    pub marks: [u64; KINDS],
    /// The most envelopes read in one wake-up.
    pub fullest_mailbox: usize,
}

/// One thread's bookings and counts, on cache lines of its own.
#[repr(align(128))]
pub(super) struct Desk<Message> {
    pub next_round: Vec<Arc<Mailbox<Message>>>,
    pub later: Vec<(Turn, Arc<Mailbox<Message>>)>,
    pub tally: Tally,
    /// Room to sort mail in: round, sender, serial and the envelope's place, 32 bits each.
    pub order: Vec<u128>,
    /// Empty lists, the most recently read last.
    pub spare_lists: Vec<Vec<Envelope<Message>>>,
    /// A copy of the schedule's, so that reading it contends with no other thread.
    pub clock: Clock,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Clock {
    pub round: u64,
    pub turn: Turn,
}

struct Schedule<Message> {
    clock: Clock,
    /// The barrier: no turn from this one on is taken.
    limit: Turn,
    turns: BTreeMap<Turn, Vec<Arc<Mailbox<Message>>>>,
    due: Vec<Arc<Mailbox<Message>>>,
    outside_serial: u32,
    uncounted: Tally,
    /// The wall time spent in each stage, and when the present one began.
    stage_times: Vec<Duration>,
    stage_start: Option<Instant>,
}

impl<Message> Schedule<Message> {
    /// Ends the timing of the present stage, and starts that of the next if there `is_more`.
    fn time_stage(&mut self, is_more: bool) {
        if self.stage_start.is_none() && !is_more {
            return;
        }
        let (now, stage) = (Instant::now(), usize::from(self.clock.turn.stage));
        if let Some(start) = std::mem::replace(&mut self.stage_start, is_more.then_some(now)) {
            self.stage_times.resize(self.stage_times.len().max(stage + 1), Duration::ZERO);
            self.stage_times[stage] += now - start;
        }
    }
}

/// A test's hand in the mail, applied to what an actor is about to read.
#[cfg(test)]
pub(crate) type Interference<Message> = Box<dyn Fn(&mut Vec<Envelope<Message>>) + Send + Sync>;

pub(crate) struct Office<Message> {
    desks: Vec<Mutex<Desk<Message>>>,
    /// How many desks any thread has used.
    desks_used: AtomicUsize,
    schedule: Mutex<Schedule<Message>>,
    /// Actors yet to finish the present round.
    unfinished: AtomicUsize,
    barrier: Notify,
    /// Read only while tracing is on.
    pub(super) span: RwLock<Span>,
    names: RwLock<HashMap<Id, Arc<str>>>,
    #[cfg(test)]
    pub interference: std::sync::OnceLock<Interference<Message>>,
}

impl<Message> Office<Message> {
    pub fn new() -> Self {
        let clock = Clock::default();
        let desk = |_| {
            Mutex::new(Desk {
                next_round: Vec::new(),
                later: Vec::new(),
                order: Vec::new(),
                spare_lists: Vec::new(),
                tally: Tally::default(),
                clock,
            })
        };
        let schedule = Schedule {
            clock,
            limit: clock.turn,
            turns: BTreeMap::new(),
            due: Vec::new(),
            outside_serial: 0,
            uncounted: Tally::default(),
            stage_times: Vec::new(),
            stage_start: None,
        };
        Self {
            desks: (0..DESKS).map(desk).collect(),
            desks_used: AtomicUsize::new(0),
            schedule: Mutex::new(schedule),
            unfinished: AtomicUsize::new(0),
            barrier: Notify::new(),
            span: RwLock::new(Span::none()),
            names: RwLock::default(),
            #[cfg(test)]
            interference: std::sync::OnceLock::new(),
        }
    }

    pub fn open(&self, id: Id, name: Arc<str>) -> Arc<Mailbox<Message>> {
        self.names.write().insert(id, name.clone());
        Mailbox::new(id, name)
    }

    pub fn close(&self, mailbox: &Mailbox<Message>) {
        self.names.write().remove(&mailbox.id);
        mailbox.close();
    }

    pub(super) fn name(&self, id: Id) -> Arc<str> {
        self.names.read().get(&id).cloned().unwrap_or_else(|| format!("#{id}").into())
    }

    /// Sends from outside, while no round runs. The recipient is woken at `turn`.
    pub fn send(&self, to: &Arc<Mailbox<Message>>, turn: Turn, message: Message) {
        let mut schedule = self.schedule.lock();
        schedule.outside_serial += 1;
        let serial = schedule.outside_serial;
        let stamp = turn.stamp(OUTSIDE, serial);
        let mut inner = to.inner.lock();
        if !inner.is_closed {
            inner.put(Envelope { from: OUTSIDE, stamp, serial, round: schedule.clock.round as u32, message }, Vec::new);
            schedule.turns.entry(turn).or_default().push(to.clone());
        }
    }

    /// Runs rounds, inside `span`, until no mail is due before `limit`.
    pub async fn run_until(&self, limit: Turn, span: &Span) {
        *self.span.write() = span.clone();
        self.schedule.lock().limit = limit;
        if self.start_round() {
            self.barrier.notified().await;
        }
        *self.span.write() = Span::none();
    }

    /// As [`Self::run_until`], but left out of the counts, so that reading a world does not change them.
    pub async fn run_uncounted_until(&self, limit: Turn, span: &Span) {
        let before = self.tally();
        self.run_until(limit, span).await;
        let after = self.tally();
        let uncounted = &mut self.schedule.lock().uncounted;
        uncounted.rounds += after.rounds - before.rounds;
        uncounted.wake_ups += after.wake_ups - before.wake_ups;
    }

    pub fn tally(&self) -> Tally {
        let schedule = self.schedule.lock();
        let mut sum = Tally { rounds: schedule.clock.round - schedule.uncounted.rounds, ..Tally::default() };
        for desk in &self.desks {
            let tally = desk.lock().tally;
            sum.sent = std::array::from_fn(|kind| sum.sent[kind] + tally.sent[kind]);
            sum.marks = std::array::from_fn(|kind| sum.marks[kind] + tally.marks[kind]);
            sum.fullest_mailbox = sum.fullest_mailbox.max(tally.fullest_mailbox);
            sum.duplicates += tally.duplicates;
            sum.wake_ups += tally.wake_ups;
        }
        Tally { wake_ups: sum.wake_ups - schedule.uncounted.wake_ups, ..sum }
    }

    /// The wall time of all rounds so far, by the stage of their turn.
    pub fn stage_times(&self) -> Vec<Duration> {
        self.schedule.lock().stage_times.clone()
    }

    /// The calling thread's desk.
    pub(super) fn desk(&self) -> MutexGuard<'_, Desk<Message>> {
        static THREADS: AtomicUsize = AtomicUsize::new(0);
        thread_local!(static PLACE: usize = THREADS.fetch_add(1, Ordering::Relaxed) % DESKS);
        let place = PLACE.with(|place| *place);
        if self.desks_used.load(Ordering::Acquire) <= place {
            // A desk that no round has visited has a stale clock.
            let schedule = self.schedule.lock();
            for desk in self.desks.iter().take(place + 1).skip(self.desks_used.load(Ordering::Acquire)) {
                desk.lock().clock = schedule.clock;
            }
            self.desks_used.fetch_max(place + 1, Ordering::AcqRel);
        }
        self.desks[place].lock()
    }

    /// Called by each actor at the end of its wake-up.
    pub(super) fn finish(&self) {
        if self.unfinished.fetch_sub(1, Ordering::AcqRel) == 1 && !self.start_round() {
            self.barrier.notify_one();
        }
    }

    /// Wakes those due next. Returns false if the barrier is reached instead.
    fn start_round(&self) -> bool {
        loop {
            let Some((round, mut due)) = self.advance() else { return false };
            // The extra one keeps the round open until all have been called.
            self.unfinished.store(due.len() + 1, Ordering::Release);
            // Actors made together lie together in memory and are often neighbours. The order changes no result.
            due.sort_unstable_by_key(Arc::as_ptr);
            let mut absent = 0;
            for (place, mailbox) in due.iter().enumerate() {
                if let Some(later) = due.get(place + 8) {
                    crate::cache::fetch(&**later);
                }
                absent += usize::from(!mailbox.call(round));
            }
            due.clear();
            self.schedule.lock().due = due;
            if self.unfinished.fetch_sub(absent + 1, Ordering::AcqRel) != absent + 1 {
                return true;
            }
        }
    }

    /// Gathers the bookings, moves the clock on, and returns the new round with those due in it.
    fn advance(&self) -> Option<(u64, Vec<Arc<Mailbox<Message>>>)> {
        let mut schedule = self.schedule.lock();
        let desks = &self.desks[..self.desks_used.load(Ordering::Acquire)];
        let mut due = std::mem::take(&mut schedule.due);
        for desk in desks {
            let mut desk = desk.lock();
            due.append(&mut desk.next_round);
            for (turn, mailbox) in desk.later.drain(..) {
                schedule.turns.entry(turn).or_default().push(mailbox);
            }
        }
        if due.is_empty() {
            let limit = schedule.limit;
            let next = schedule.turns.first_entry().filter(|next| *next.key() < limit).map(|next| next.remove_entry());
            let stage = next.as_ref().map(|(turn, _)| turn.stage);
            if stage != Some(schedule.clock.turn.stage) || schedule.stage_start.is_none() {
                schedule.time_stage(stage.is_some());
            }
            (schedule.clock.turn, due) = next?;
        }
        (schedule.clock.round, schedule.outside_serial) = (schedule.clock.round + 1, 0);
        for desk in desks {
            desk.lock().clock = schedule.clock;
        }
        Some((schedule.clock.round, due))
    }
}
