//! What an actor can do while it is awake, and the task that wakes it.

use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::task::{Poll, ready};

use tracing::level_filters::LevelFilter;

use super::events::WakeUp;
use super::mailbox::{Footprint, Letters};
use super::worker::Worker;
use super::{Awaited, Batons, Envelope, Id, Mailbox, Message, OUTSIDE, Scheduler, Stamp, Tracer, Turn};

/// When an envelope wakes its recipient. It is read at the first wake-up in any later round.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Delivery {
    NextRound,
    /// At this turn, or in the next round if the turn has come.
    At(Turn),
    /// It does not. The recipient is known to be due soon.
    Unhurried,
}

/// A state machine driven by mail. Its handlers are synchronous.
pub(crate) trait Actor: Send + 'static {
    type Message: Message;

    /// Called first in each wake-up, but for those of a relay.
    fn wake(&mut self, _turn: Turn) {}

    /// The memory that its next wake-up will read, in a relay if this one was and else in any other turn. It is fetched
    /// while the actor before it runs. None leaves it as it was.
    fn footprint(&self, _is_relay: bool) -> Option<Footprint> {
        None
    }

    fn receive(&mut self, envelope: &Envelope<Self::Message>, post: &mut Post<'_, Self::Message>);

    /// Called once in each wake-up, after the mail has been received.
    fn act(&mut self, post: &mut Post<'_, Self::Message>);

    /// Called in place of [`Self::act`] in a relay.
    fn relay(&mut self, _batons: &mut Batons<Self::Message>, _post: &mut Post<'_, Self::Message>) {}

    /// How many batons its next wake-up in a relay needs. For the first, the turn that it has booked counts as one.
    fn awaited(&self) -> Awaited {
        Awaited::InTray(0)
    }

    /// Called when a handler has panicked. The actor is not run again.
    fn fail(&mut self);
}

pub(crate) struct Post<'a, M: Message> {
    scheduler: &'a Scheduler<M>,
    pub(super) worker: &'a mut Worker<M>,
    pub(super) own: &'a Arc<Mailbox<M>>,
    pub(super) serial: &'a mut u32,
    pub(super) is_traced: bool,
    pub(super) has_left_relay: bool,
}

impl<M: Message> Post<'_, M> {
    pub fn turn(&self) -> Turn {
        self.worker.clock.turn
    }

    pub fn address(&self) -> &Arc<Mailbox<M>> {
        self.own
    }

    /// Its place among the rounds of this frame, from 1.
    pub fn round(&self) -> u64 {
        self.worker.clock.round_of_frame()
    }

    pub fn tracer(&self) -> &Tracer {
        &self.scheduler.tracer
    }

    pub(super) fn events(&self) -> WakeUp<'_, M> {
        WakeUp { scheduler: self.scheduler, own: self.own, clock: self.worker.clock }
    }

    /// A stamp that no other message bears.
    pub fn new_stamp(&mut self) -> Stamp {
        *self.serial += 1;
        self.turn().stamp(self.own.id, *self.serial)
    }

    /// The stamp that all actors share for `subject` in this frame, so that their floods merge.
    pub fn shared_stamp(&self, subject: u32) -> Stamp {
        self.turn().stamp(OUTSIDE, subject)
    }

    #[inline]
    pub fn send(&mut self, to: &Arc<Mailbox<M>>, delivery: Delivery, message: M) {
        let stamp = self.new_stamp();
        self.deliver(to, delivery, stamp, message);
    }

    /// Passes on a flood, which keeps its stamp.
    pub fn forward(&mut self, to: &Arc<Mailbox<M>>, delivery: Delivery, stamp: Stamp, message: M) {
        *self.serial += 1;
        self.deliver(to, delivery, stamp, message);
    }

    /// Asks to be woken at `turn`, or in the next round if it has come.
    pub fn book(&mut self, turn: Turn) {
        if turn > self.turn() {
            self.worker.later.push((turn, self.own.clone()));
        } else {
            self.worker.next_round.push(self.own.clone());
        }
    }

    /// Adds one to the actors' own count of `kind`.
    pub fn mark(&mut self, kind: usize) {
        self.worker.tally.marks[kind] += 1;
    }

    /// Notes that an envelope from `from` was dropped, since its stamp had been acted on.
    pub fn drop_duplicate(&mut self, from: Id, stamp: Stamp) {
        self.worker.tally.duplicates += 1;
        if self.is_traced {
            self.events().duplicate(from, stamp);
        }
    }

    /// Notes that the actor acts on a flood, which `from` was the first to bring.
    pub fn follow_flood(&self, from: Id, stamp: Stamp) {
        if self.is_traced {
            self.events().flood(from, stamp);
        }
    }

    #[inline(always)]
    fn deliver(&mut self, to: &Arc<Mailbox<M>>, delivery: Delivery, stamp: Stamp, message: M) {
        let round = self.worker.clock.round;
        message.parts(1.0, |part| self.worker.tally.sent[part.number] += 1);
        if self.is_traced {
            self.events().send(to, stamp, *self.serial, &message);
        }
        let mut inner =
            to.post(Envelope { from: self.own.id, stamp, serial: *self.serial, round: round as u32, message });
        self.worker.note_stir(to.id, &mut inner.epoch);
        match delivery {
            Delivery::Unhurried => {}
            Delivery::At(turn) if turn > self.worker.clock.turn => {
                if std::mem::replace(&mut inner.booked_turn, turn) != turn {
                    self.worker.later.push((turn, to.clone()));
                }
            }
            Delivery::At(_) | Delivery::NextRound => {
                if std::mem::replace(&mut inner.booked_round, round + 1) != round + 1 {
                    self.worker.next_round.push(to.clone());
                }
            }
        }
    }

    /// Hands `actor` its mail, and lets it act.
    #[inline]
    fn run(&mut self, actor: &mut impl Actor<Message = M>, inbox: &mut Inbox<M>) {
        self.worker.look_ahead();
        let has_letters = std::mem::take(&mut self.worker.has_letters);
        if !self.worker.clock.is_relay {
            return self.run_round(actor, inbox, has_letters);
        }
        if has_letters {
            self.read_letters(actor, inbox);
        }
        let mut hand = self.worker.hand.take().unwrap_or_default();
        #[cfg(test)]
        self.scheduler.interference.get().into_iter().for_each(|interfere| interfere(&mut Vec::new(), &mut hand));
        if !self.worker.receipts.is_empty() {
            std::mem::take(&mut self.worker.receipts).iter().for_each(|receipt| self.events().receipt(receipt));
        }
        actor.relay(&mut hand, self);
        hand.clear();
        (self.worker.hand, self.worker.clock.lap) = (Some(hand), 0);
    }

    #[inline(never)]
    fn run_round(&mut self, actor: &mut impl Actor<Message = M>, inbox: &mut Inbox<M>, has_letters: bool) {
        actor.wake(self.turn());
        if has_letters {
            self.read_letters(actor, inbox);
        }
        actor.act(self);
    }

    /// In a fixed order, and once each.
    #[inline(never)]
    fn read_letters(&mut self, actor: &mut impl Actor<Message = M>, inbox: &mut Inbox<M>) {
        let (mut mail, round) = (std::mem::take(&mut self.worker.mail), self.worker.clock.round as u32);
        inbox.take_ripe(round, &mut mail);
        if !inbox.early.is_empty() {
            self.own.inner.lock().has_letters = true;
        }
        #[cfg(test)]
        self.scheduler
            .interference
            .get()
            .into_iter()
            .for_each(|interfere| interfere(&mut mail, &mut Batons::<M>::new()));
        self.worker.tally.fullest_mailbox = self.worker.tally.fullest_mailbox.max(mail.len());
        let key = |envelope: &Envelope<M>| (envelope.round.wrapping_sub(round), envelope.from, envelope.serial);
        mail.sort_unstable_by_key(|envelope| key(envelope));
        let mut last = None;
        for envelope in mail.drain(..) {
            if last.replace(key(&envelope)) == Some(key(&envelope)) {
                self.drop_duplicate(envelope.from, envelope.stamp);
                continue;
            }
            if self.is_traced {
                self.events().receive(&envelope);
            }
            actor.receive(&envelope, self);
        }
        self.worker.mail = mail;
    }
}

/// The reading end of an actor's channel.
struct Inbox<M> {
    letters: Option<Letters<M>>,
    /// Those that were taken from the channel in the round in which they were sent.
    #[allow(clippy::vec_box, reason = "envelopes travel in their boxes")]
    early: Vec<Box<Envelope<M>>>,
}

impl<M> Inbox<M> {
    /// Adds the mail of rounds before this one to `mail`.
    #[allow(clippy::vec_box, reason = "envelopes travel in their boxes")]
    fn take_ripe(&mut self, round: u32, mail: &mut Vec<Box<Envelope<M>>>) {
        if !self.early.is_empty() {
            mail.append(&mut std::mem::take(&mut self.early));
        }
        while let Some(Ok(envelope)) =
            self.letters.as_ref().filter(|letters| !letters.is_empty()).map(Letters::try_recv)
        {
            if envelope.round == round { self.early.push(envelope) } else { mail.push(envelope) }
        }
    }
}

/// What an actor's task holds. The actor comes after all that a relay reads.
#[repr(C)]
struct Task<A: Actor> {
    mailbox: Arc<Mailbox<A::Message>>,
    scheduler: Arc<Scheduler<A::Message>>,
    /// The frame of its last wake-up, and how many envelopes it has sent in that.
    frame: u64,
    serial: u32,
    has_failed: bool,
    actor: A,
    inbox: Inbox<A::Message>,
}

/// An actor's task: sleeps until it is due, runs its handlers, and ends when its mailbox closes.
pub(crate) fn serve<A: Actor>(
    actor: A,
    mailbox: Arc<Mailbox<A::Message>>,
    scheduler: Arc<Scheduler<A::Message>>,
) -> impl Future<Output = ()> {
    let inbox = Inbox { letters: mailbox.letters.lock().take(), early: Vec::new() };
    mailbox.inner.lock().tray.expect(actor.awaited());
    let mut task = Task { mailbox, scheduler, frame: 0, serial: 0, has_failed: false, actor, inbox };
    poll_fn(move |context| {
        loop {
            let Some(mut worker) = ready!(task.mailbox.poll_due(context)) else { return Poll::Ready(()) };
            task.wake_up(&mut worker);
            // To be woken while it runs would send the task to the back of the runtime's queue.
            if !task.scheduler.wake_next(worker, Some(&task.mailbox)) {
                return Poll::Pending;
            }
        }
    })
}

impl<A: Actor> Task<A> {
    #[inline(always)]
    fn wake_up(&mut self, worker: &mut Worker<A::Message>) {
        let Self { mailbox, scheduler, frame, serial, has_failed, actor, inbox } = self;
        worker.tally.wake_ups += 1;
        if std::mem::replace(frame, worker.clock.turn.frame) != *frame {
            *serial = 0;
        }
        let spans = (LevelFilter::current() >= LevelFilter::DEBUG)
            .then(|| WakeUp { scheduler, own: mailbox, clock: worker.clock }.spans())
            .flatten();
        let mut post =
            Post { scheduler, worker, own: mailbox, serial, is_traced: spans.is_some(), has_left_relay: false };
        // A panic must still finish the round, or the barrier would wait for ever.
        if *has_failed {
            (post.worker.hand, post.worker.has_letters, inbox.letters) = (None, false, None);
        } else if catch_unwind(AssertUnwindSafe(|| post.run(actor, inbox))).is_err() {
            (*has_failed, post.worker.clock.lap) = (true, 0);
            actor.fail();
        }
        let (has_left_relay, is_relay) = (post.has_left_relay, worker.clock.is_relay);
        drop(spans);
        let (footprint, awaited) =
            (actor.footprint(is_relay), if *has_failed { Awaited::InTray(0) } else { actor.awaited() });
        let mut inner = mailbox.inner.lock();
        inner.is_in_relay &= !has_left_relay;
        worker.note_stir(mailbox.id, &mut inner.epoch);
        if let Some(footprint) = footprint {
            inner.footprints[usize::from(!is_relay)] = footprint;
        }
        if inner.tray.expect(awaited) {
            worker.ready.push_back(mailbox.clone());
        }
    }
}
