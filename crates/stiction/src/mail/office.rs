//! The schedule of rounds. The last actor to finish a round starts the next, so silence is an answer.
//!
//! Those due in a round are woken in a few lines, one for each worker: an actor that has finished wakes the next. The
//! runtime's queues then stay short, no one thread does all the waking, and each line knows what to fetch ahead.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Mutex, RwLock};
use tokio::sync::{Notify, watch};
use tracing::Span;

use super::desk::{Clock, Desk};
use super::{Envelope, Id, Mailbox, OUTSIDE, Tally, Tracer, Turn};

/// A further line starts only for this many more actors. Waking a thread costs as much as running them.
const WORTH_A_LINE: usize = 6;

/// The most actors that a line takes at once, and the fewest that it keeps ahead of it.
const LARGEST_BATCH: usize = 64;
const LOOK_AHEAD: usize = 3;

struct Schedule<Message> {
    clock: Clock,
    /// The barrier: no turn from this one on is taken.
    limit: Turn,
    turns: BTreeMap<Turn, Vec<Arc<Mailbox<Message>>>>,
    /// Those due in this round that no line has taken, and those due in the next.
    due: VecDeque<Arc<Mailbox<Message>>>,
    next_round: Vec<Arc<Mailbox<Message>>>,
    /// The lines that are running, and the desks of the others.
    lines: usize,
    #[allow(clippy::vec_box, reason = "a desk is handed from task to task in its box")]
    idle_desks: Vec<Box<Desk<Message>>>,
    waiting: isize,
    deadline: Turn,
    actors: usize,
    outside_serial: u32,
    tally: Tally,
    /// The wall time spent in each stage, and when the present one began.
    stage_times: Vec<Duration>,
    stage_start: Option<Instant>,
}

/// A test's hand in the mail, applied to what an actor is about to read.
#[cfg(test)]
pub(crate) type Interference<Message> = Box<dyn Fn(&mut Vec<Envelope<Message>>) + Send + Sync>;

pub(crate) struct Office<Message> {
    schedule: Mutex<Schedule<Message>>,
    workers: usize,
    barrier: Notify,
    pub tracer: Tracer,
    /// Each actor's task holds the office, so this closes when the last has ended.
    pub lifetime: watch::Sender<()>,
    /// Read only while tracing is on.
    pub(super) span: RwLock<Span>,
    mailboxes: RwLock<HashMap<Id, Arc<Mailbox<Message>>>>,
    #[cfg(test)]
    pub interference: std::sync::OnceLock<Interference<Message>>,
}

impl<Message> Office<Message> {
    /// For actors on the present runtime.
    pub fn new(tracer: Tracer) -> Self {
        let schedule = Schedule {
            clock: Clock::default(),
            limit: Turn::default(),
            turns: BTreeMap::new(),
            due: VecDeque::new(),
            next_round: Vec::new(),
            lines: 0,
            idle_desks: Vec::new(),
            waiting: 0,
            deadline: Turn::default(),
            actors: 0,
            outside_serial: 0,
            tally: Tally::default(),
            stage_times: Vec::new(),
            stage_start: None,
        };
        Self {
            schedule: Mutex::new(schedule),
            workers: tokio::runtime::Handle::try_current().map_or(1, |runtime| runtime.metrics().num_workers()),
            barrier: Notify::new(),
            tracer,
            lifetime: watch::Sender::new(()),
            span: RwLock::new(Span::none()),
            mailboxes: RwLock::default(),
            #[cfg(test)]
            interference: std::sync::OnceLock::new(),
        }
    }

    pub fn open(&self, id: Id, name: Arc<str>) -> Arc<Mailbox<Message>> {
        let mailbox = Mailbox::new(id, name);
        self.mailboxes.write().insert(id, mailbox.clone());
        mailbox
    }

    pub fn close(&self, mailbox: &Mailbox<Message>) {
        self.mailboxes.write().remove(&mailbox.id);
        mailbox.close();
    }

    #[cfg(test)]
    pub(super) fn interfere(&self, mut mail: Vec<Envelope<Message>>) -> Vec<Envelope<Message>> {
        if let Some(interfere) = self.interference.get() {
            interfere(&mut mail);
        }
        mail
    }

    pub(super) fn name(&self, id: Id) -> Arc<str> {
        self.mailboxes.read().get(&id).map_or_else(|| format!("#{id}").into(), |mailbox| mailbox.name.clone())
    }

    /// Sends from outside, while no round runs. The recipient is woken at `turn`.
    pub fn send(&self, to: &Arc<Mailbox<Message>>, turn: Turn, message: Message) {
        let mut schedule = self.schedule.lock();
        schedule.outside_serial += 1;
        let serial = schedule.outside_serial;
        let stamp = turn.stamp(OUTSIDE, serial);
        let mut inner = to.inner.lock();
        if !inner.is_closed {
            let envelope = Envelope { from: OUTSIDE, stamp, serial, round: schedule.clock.round as u32, message };
            inner.put(envelope, || Vec::with_capacity(1));
            schedule.turns.entry(turn).or_default().push(to.clone());
        }
    }

    /// Who is due at which turn, between frames.
    pub fn bookings(&self) -> Vec<(Turn, Vec<Id>)> {
        let ids = |due: &[Arc<Mailbox<Message>>]| {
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

    /// Counts rounds from here, in traces.
    pub fn start_frame(&self) {
        let clock = &mut self.schedule.lock().clock;
        clock.frame_start = clock.round;
    }

    /// Runs rounds, inside `span`, until no mail is due before `limit`.
    pub async fn run_until(&self, limit: Turn, span: &Span) {
        let desk = {
            let mut schedule = self.schedule.lock();
            if schedule.turns.first_key_value().is_none_or(|(next, _)| *next >= limit) {
                return;
            }
            (schedule.limit, schedule.lines, schedule.actors) = (limit, 1, self.mailboxes.read().len());
            schedule.idle_desks.pop().unwrap_or_else(Desk::new)
        };
        *self.span.write() = span.clone();
        self.wake_next(desk);
        self.barrier.notified().await;
        *self.span.write() = Span::none();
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

    /// Hands the desk to the next actor that is due. If the round is over, it starts the next or opens the barrier.
    pub(super) fn wake_next(&self, mut desk: Box<Desk<Message>>) {
        loop {
            if desk.queue.len() < LOOK_AHEAD && !desk.has_all {
                self.schedule.lock().hand_out(&mut desk);
            }
            let next = match desk.queue.pop_front() {
                Some(mailbox) => mailbox.call(desk),
                None => self.end_line(desk),
            };
            let Some(returned) = next else { return };
            desk = returned;
        }
    }

    /// Gives the desk back, filled, if this line was the last of its round and there is another.
    fn end_line(&self, mut desk: Box<Desk<Message>>) -> Option<Box<Desk<Message>>> {
        let mut schedule = self.schedule.lock();
        schedule.take_in(&mut desk);
        schedule.lines -= 1;
        if schedule.lines > 0 || !self.advance(&mut schedule) {
            schedule.idle_desks.push(desk);
            if schedule.lines == 0 {
                drop(schedule);
                self.barrier.notify_one();
            }
            return None;
        }
        schedule.lines = (schedule.due.len() / WORTH_A_LINE).clamp(1, self.workers);
        schedule.hand_out(&mut desk);
        let mut others = Vec::new();
        for _ in 1..schedule.lines {
            let mut other = schedule.idle_desks.pop().unwrap_or_else(Desk::new);
            schedule.hand_out(&mut other);
            others.push(other);
        }
        drop(schedule);
        // This line is still running, so none of these can end the round.
        others.into_iter().for_each(|other| self.wake_next(other));
        Some(desk)
    }

    /// Moves the clock on to the next round. Returns false if the barrier is reached instead.
    fn advance(&self, schedule: &mut Schedule<Message>) -> bool {
        let mut due = std::mem::take(&mut schedule.next_round);
        if due.is_empty() {
            let (limit, deadline) = (schedule.limit, schedule.deadline);
            if schedule.waiting > 0 && schedule.turns.first_key_value().is_none_or(|(next, _)| *next >= deadline) {
                // A sender has failed. This is rare, so no list of those that wait is kept.
                let mailboxes = self.mailboxes.read();
                let waits = |mailbox: &&Arc<Mailbox<Message>>| std::mem::take(&mut mailbox.inner.lock().awaited) > 0;
                schedule.turns.entry(deadline).or_default().extend(mailboxes.values().filter(waits).cloned());
                schedule.waiting = 0;
            }
            let next = schedule.turns.first_entry().filter(|next| *next.key() < limit).map(|next| next.remove_entry());
            let stage = next.as_ref().map(|(turn, _)| turn.stage);
            if stage != Some(schedule.clock.turn.stage) || schedule.stage_start.is_none() {
                schedule.time_stage(stage.is_some());
            }
            let Some(next) = next else { return false };
            (schedule.clock.turn, due) = next;
        }
        // Actors made together lie together in memory and are often neighbours. The order changes no result.
        due.sort_unstable_by_key(Arc::as_ptr);
        due.dedup_by_key(|mailbox| Arc::as_ptr(mailbox));
        schedule.next_round = std::mem::replace(&mut schedule.due, due.into()).into();
        (schedule.clock.round, schedule.outside_serial) = (schedule.clock.round + 1, 0);
        schedule.tally.rounds += 1;
        true
    }
}

impl<Message> Schedule<Message> {
    /// Batches shrink toward the end of a round, so that the lines finish together.
    fn hand_out(&mut self, desk: &mut Desk<Message>) {
        let batch = (self.due.len() / (2 * self.lines)).clamp(LOOK_AHEAD, LARGEST_BATCH).min(self.due.len());
        desk.queue.extend(self.due.drain(..batch));
        (desk.has_all, desk.clock, desk.actors) = (self.due.is_empty(), self.clock, self.actors);
    }

    fn take_in(&mut self, desk: &mut Desk<Message>) {
        self.next_round.append(&mut desk.next_round);
        for (turn, mailbox) in desk.later.drain(..) {
            self.turns.entry(turn).or_default().push(mailbox);
        }
        self.tally.add(&std::mem::take(&mut desk.tally));
        (self.waiting, self.deadline) =
            (self.waiting + std::mem::take(&mut desk.waiting), self.deadline.max(desk.deadline));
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
