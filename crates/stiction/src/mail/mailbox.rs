//! One actor's channel: a locked list of envelopes, and the means to wake its task.
//!
//! It is unbounded, so a sender never waits and no cycle of senders can deadlock. The protocol bounds it: a
//! neighbour sends a few envelopes at most between two of the owner's wake-ups.

use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use parking_lot::Mutex;

use super::{Envelope, Id, Turn};

pub(crate) struct Mailbox<Message> {
    pub id: Id,
    pub name: Arc<str>,
    pub(super) inner: Mutex<Inner<Message>>,
}

pub(super) struct Inner<Message> {
    /// In order of round.
    pub envelopes: Vec<Envelope<Message>>,
    /// Counted envelopes that have come, less those that the owner has waited for.
    pub credit: i32,
    pub is_waiting: bool,
    /// The last bookings made, so that a run of mail makes one.
    pub booked_round: u64,
    pub booked_turn: Turn,
    pub is_closed: bool,
    called_round: u64,
    is_due: bool,
    waker: Option<Waker>,
}

impl<Message> Mailbox<Message> {
    pub fn new(id: Id, name: Arc<str>) -> Arc<Self> {
        let inner = Inner {
            envelopes: Vec::new(),
            credit: 0,
            is_waiting: false,
            booked_round: 0,
            booked_turn: Turn::default(),
            is_closed: false,
            called_round: 0,
            is_due: false,
            waker: None,
        };
        Arc::new(Self { id, name, inner: Mutex::new(inner) })
    }

    /// Wakes the owner for `round`, unless it has been woken for it or is gone.
    pub(super) fn call(&self, round: u64) -> bool {
        let mut inner = self.inner.lock();
        if inner.called_round == round || inner.is_closed {
            return false;
        }
        (inner.called_round, inner.is_due) = (round, true);
        let waker = inner.waker.take();
        drop(inner);
        if let Some(waker) = waker {
            waker.wake();
        }
        true
    }

    /// Ready with true once the owner is due, with the mail of earlier rounds moved to `mail`, and with false
    /// once the mailbox is closed.
    pub(super) fn poll_due(&self, context: &Context<'_>, mail: &mut Vec<Envelope<Message>>) -> Poll<bool> {
        let mut inner = self.inner.lock();
        if inner.is_due {
            inner.is_due = false;
            let round = inner.called_round;
            let later = inner.envelopes.iter().rev().take_while(|envelope| envelope.round >= round).count();
            let ready = inner.envelopes.len() - later;
            if later == 0 && ready > 0 {
                std::mem::swap(mail, &mut inner.envelopes);
            } else {
                mail.extend(inner.envelopes.drain(..ready));
            }
            return Poll::Ready(true);
        }
        if inner.is_closed {
            return Poll::Ready(false);
        }
        inner.waker = Some(context.waker().clone());
        Poll::Pending
    }

    /// Ends the owner's task, and drops its mail, which may hold other mailboxes alive.
    pub fn close(&self) {
        let mut inner = self.inner.lock();
        inner.is_closed = true;
        let (waker, _unread) = (inner.waker.take(), std::mem::take(&mut inner.envelopes));
        drop(inner);
        if let Some(waker) = waker {
            waker.wake();
        }
    }
}

impl<Message> std::fmt::Debug for Mailbox<Message> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{:?}", self.name)
    }
}
