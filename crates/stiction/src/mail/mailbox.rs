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
    /// In order of round. The last `latest` of them are of `latest_round`.
    envelopes: Vec<Envelope<Message>>,
    latest: usize,
    latest_round: u32,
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

impl<Message> Inner<Message> {
    /// `spare` gives a list to write in. One that the sender's thread has just read is still in its cache.
    pub fn put(&mut self, envelope: Envelope<Message>, spare: impl FnOnce() -> Vec<Envelope<Message>>) {
        if self.envelopes.capacity() == 0 {
            self.envelopes = spare();
        }
        self.latest = if self.latest_round == envelope.round { self.latest + 1 } else { 1 };
        self.latest_round = envelope.round;
        self.envelopes.push(envelope);
    }
}

impl<Message> Mailbox<Message> {
    pub fn new(id: Id, name: Arc<str>) -> Arc<Self> {
        let inner = Inner {
            envelopes: Vec::new(),
            latest: 0,
            latest_round: 0,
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
        if let Some(waker) = &inner.waker {
            waker.wake_by_ref();
        }
        true
    }

    /// Ready with the mail of earlier rounds once the owner is due, and with None once the mailbox is closed.
    pub(super) fn poll_due(&self, context: &Context<'_>) -> Poll<Option<Vec<Envelope<Message>>>> {
        let mut inner = self.inner.lock();
        if inner.is_due {
            inner.is_due = false;
            let ready =
                inner.envelopes.len() - if inner.latest_round == inner.called_round as u32 { inner.latest } else { 0 };
            if ready == 0 {
                return Poll::Ready(Some(Vec::new()));
            }
            crate::cache::fetch(&inner.envelopes[..ready]);
            let later = inner.envelopes.split_off(ready);
            return Poll::Ready(Some(std::mem::replace(&mut inner.envelopes, later)));
        }
        if inner.is_closed {
            return Poll::Ready(None);
        }
        if !inner.waker.as_ref().is_some_and(|waker| waker.will_wake(context.waker())) {
            inner.waker = Some(context.waker().clone());
        }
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
