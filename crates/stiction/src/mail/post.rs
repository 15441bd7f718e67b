//! What an actor can do while it is awake, and the task that wakes it.

use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::task::{Poll, ready};

use super::desk::Desk;
use super::events::WakeUp;
use super::mailbox::FOOTPRINT;
use super::{Envelope, Id, Mailbox, Message, OUTSIDE, Office, Stamp, Tracer, Turn};
use crate::cache::Extent;

/// When an envelope wakes its recipient. It is read at the first wake-up in any later round.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Delivery {
    NextRound,
    /// At this turn, or in the next round if the turn has come.
    At(Turn),
    /// When it completes the number that the recipient waits for. See [`Post::wait_for`].
    Counted,
}

/// A state machine driven by mail. Its handlers are synchronous.
pub(crate) trait Actor: Send + 'static {
    type Message: Message;

    /// Called first in each wake-up, with the mail that it will receive in no fixed order.
    fn wake(&mut self, _turn: Turn, _mail: &[Envelope<Self::Message>]) {}

    /// The memory that its next wake-up will read, to be fetched while the actor before it runs.
    fn footprint(&self) -> [Extent; FOOTPRINT] {
        Default::default()
    }

    fn receive(&mut self, envelope: &Envelope<Self::Message>, post: &mut Post<'_, Self::Message>);

    /// Called once in each wake-up, after the mail has been received.
    fn act(&mut self, post: &mut Post<'_, Self::Message>);

    /// Called when a handler has panicked. The actor is not run again.
    fn fail(&mut self);
}

pub(crate) struct Post<'a, Message> {
    office: &'a Office<Message>,
    desk: &'a mut Desk<Message>,
    own: &'a Arc<Mailbox<Message>>,
    serial: &'a mut u32,
    is_traced: bool,
}

impl<M: Message> Post<'_, M> {
    pub fn turn(&self) -> Turn {
        self.desk.clock.turn
    }

    pub fn address(&self) -> &Arc<Mailbox<M>> {
        self.own
    }

    /// Its place among the rounds of this frame, from 1.
    pub fn round(&self) -> u64 {
        self.desk.clock.round_of_frame()
    }

    pub fn tracer(&self) -> &Tracer {
        &self.office.tracer
    }

    fn events(&self) -> WakeUp<'_, M> {
        WakeUp { office: self.office, own: self.own, clock: self.desk.clock }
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
            self.desk.later.push((turn, self.own.clone()));
        } else {
            self.desk.next_round.push(self.own.clone());
        }
    }

    /// Asks to be woken once `count` counted envelopes have come, for one wake-up in place of many, or at `deadline`
    /// if they never do. It replaces any earlier wait, and none of them may be sent before the next round.
    pub fn wait_for(&mut self, count: usize, deadline: Turn) {
        let before = std::mem::replace(&mut self.own.inner.lock().awaited, count as u32);
        self.desk.waiting += isize::from(count > 0) - isize::from(before > 0);
        self.desk.deadline = deadline;
    }

    /// Adds one to the actors' own count of `kind`.
    pub fn mark(&mut self, kind: usize) {
        self.desk.tally.marks[kind] += 1;
    }

    /// Notes that an envelope from `from` was dropped, since its stamp had been acted on.
    pub fn drop_duplicate(&mut self, from: Id, stamp: Stamp) {
        self.desk.tally.duplicates += 1;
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
        let round = self.desk.clock.round;
        message.parts(1.0, |part| self.desk.tally.sent[part.number] += 1);
        if self.is_traced {
            self.events().send(to, stamp, *self.serial, &message);
        }
        let mut inner = to.inner.lock();
        if inner.is_closed {
            return;
        }
        let envelope = Envelope { from: self.own.id, stamp, serial: *self.serial, round: round as u32, message };
        inner.put(envelope, || self.desk.spare_list());
        match delivery {
            Delivery::At(turn) if turn > self.desk.clock.turn => {
                if std::mem::replace(&mut inner.booked_turn, turn) != turn {
                    self.desk.later.push((turn, to.clone()));
                }
            }
            Delivery::At(_) | Delivery::NextRound => {
                if std::mem::replace(&mut inner.booked_round, round + 1) != round + 1 {
                    self.desk.next_round.push(to.clone());
                }
            }
            Delivery::Counted => {
                if inner.awaited == 1 {
                    self.desk.waiting -= 1;
                    self.desk.next_round.push(to.clone());
                }
                inner.awaited = inner.awaited.saturating_sub(1);
            }
        }
    }

    /// Hands `mail` to `actor` in a fixed order, once each, and lets it act.
    fn run(&mut self, actor: &mut impl Actor<Message = M>, mail: &[Envelope<M>]) {
        actor.wake(self.turn(), mail);
        // Envelopes are large, so their keys are sorted and they stay where they are.
        let mut order = std::mem::take(&mut self.desk.order);
        let now = self.desk.clock.round as u32;
        let key = |(place, envelope): (usize, &Envelope<M>)| {
            let parts = [envelope.round.wrapping_sub(now), envelope.from, envelope.serial, place as u32];
            parts.into_iter().fold(0, |key, part| key << 32 | u128::from(part))
        };
        order.extend(mail.iter().enumerate().map(key));
        order.sort_unstable();
        let mut last = None;
        for entry in order.drain(..) {
            let (key, envelope) = (entry >> 32, &mail[entry as u32 as usize]);
            if last.replace(key) == Some(key) {
                self.drop_duplicate(envelope.from, envelope.stamp);
                continue;
            }
            if self.is_traced {
                self.events().receive(envelope);
            }
            actor.receive(envelope, self);
        }
        self.desk.order = order;
        self.desk.look_ahead();
        actor.act(self);
    }
}

/// An actor's task: sleeps until it is due, runs its handlers, and ends when its mailbox closes.
#[allow(clippy::manual_async_fn, reason = "an async function would hold the actor twice")]
pub(crate) fn serve<A: Actor>(
    mut actor: A,
    mailbox: Arc<Mailbox<A::Message>>,
    office: Arc<Office<A::Message>>,
) -> impl Future<Output = ()> {
    async move {
        let (mut frame, mut serial, mut has_failed) = (0, 0, false);
        poll_fn(|context| {
            loop {
                let Some((mut desk, mail)) = ready!(mailbox.poll_due(context)) else { return Poll::Ready(()) };
                #[cfg(test)]
                let mail = office.interfere(mail);
                desk.tally.wake_ups += 1;
                desk.tally.fullest_mailbox = desk.tally.fullest_mailbox.max(mail.len());
                if std::mem::replace(&mut frame, desk.clock.turn.frame) != frame {
                    serial = 0;
                }
                let wake_up = WakeUp { office: &office, own: &mailbox, clock: desk.clock };
                let span = wake_up.span(|| office.span.read().id()).entered();
                // Not entered: on leaving a span, a registry calls the thread's subscriber, which is the host's.
                let own_span = office.tracer.with_own(|| wake_up.span(|| None));
                let is_traced = !span.is_disabled() || own_span.as_ref().is_some_and(|span| !span.is_disabled());
                let mut post = Post { office: &office, desk: &mut desk, own: &mailbox, serial: &mut serial, is_traced };
                // A panic must still finish the round, or the barrier would wait for ever.
                if !has_failed && catch_unwind(AssertUnwindSafe(|| post.run(&mut actor, &mail))).is_err() {
                    has_failed = true;
                    actor.fail();
                }
                mailbox.footprint.iter().zip(actor.footprint()).for_each(|(shared, extent)| shared.set(extent));
                desk.keep_list(mail);
                drop((span, own_span));
                office.wake_next(desk);
            }
        })
        .await;
    }
}
