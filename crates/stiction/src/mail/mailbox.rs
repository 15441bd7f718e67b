//! One actor's channel: a locked list of envelopes, and the means to wake its task.
//!
//! It is unbounded, so a sender never waits and no cycle of senders can deadlock. The protocol bounds it: a
//! neighbour sends a few envelopes at most between two of the owner's wake-ups.

use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use parking_lot::Mutex;

use super::desk::Desk;
use super::{Envelope, Id, Turn};
use crate::cache::{self, Extent, SharedExtent};

/// The stretches of memory that an actor may name for its next wake-up.
pub(crate) const FOOTPRINT: usize = 6;

/// What a sender reads comes first.
#[repr(C)]
pub(crate) struct Mailbox<Message> {
    pub(super) inner: Mutex<Inner<Message>>,
    pub id: Id,
    pub(super) footprint: [SharedExtent; FOOTPRINT],
    pub name: Arc<str>,
}

#[repr(C)]
pub(super) struct Inner<Message> {
    /// In order of round. The last `latest` of them are of `latest_round`.
    envelopes: Vec<Envelope<Message>>,
    latest: u32,
    latest_round: u32,
    /// The counted envelopes that the owner still waits for.
    pub awaited: u32,
    pub is_closed: bool,
    /// The last bookings made, so that a run of mail makes one.
    pub booked_round: u64,
    pub booked_turn: Turn,
    /// The owner is due while this is here.
    desk: Option<Box<Desk<Message>>>,
    waker: Option<Waker>,
}

/// The desk, and the mail of earlier rounds.
type WakeUp<Message> = (Box<Desk<Message>>, Vec<Envelope<Message>>);

impl<Message> Inner<Message> {
    #[inline(always)]
    pub fn put(&mut self, envelope: Envelope<Message>, spare: impl FnOnce() -> Vec<Envelope<Message>>) {
        if self.envelopes.capacity() == 0 {
            self.envelopes = spare();
        }
        self.latest = if self.latest_round == envelope.round { self.latest + 1 } else { 1 };
        self.latest_round = envelope.round;
        self.envelopes.push(envelope);
        // The next sender would wait for this line while it held the lock.
        cache::fetch_at(self.envelopes.as_ptr_range().end.addr(), size_of::<Envelope<Message>>());
    }
}

impl<Message> Mailbox<Message> {
    pub fn new(id: Id, name: Arc<str>) -> Arc<Self> {
        let inner = Inner {
            envelopes: Vec::new(),
            latest: 0,
            latest_round: 0,
            awaited: 0,
            booked_round: 0,
            booked_turn: Turn::default(),
            is_closed: false,
            desk: None,
            waker: None,
        };
        Arc::new(Self { id, name, inner: Mutex::new(inner), footprint: Default::default() })
    }

    /// Wakes the owner, or gives the desk back if it is gone.
    pub(super) fn call(&self, desk: Box<Desk<Message>>) -> Option<Box<Desk<Message>>> {
        let mut inner = self.inner.lock();
        if inner.is_closed {
            return Some(desk);
        }
        inner.desk = Some(desk);
        if let Some(waker) = &inner.waker {
            waker.wake_by_ref();
        }
        None
    }

    /// Asks the cache for the owner's task, its mail and what it has named.
    pub(super) fn warm_up(&self) {
        if let Some(inner) = self.inner.try_lock() {
            let mail = Extent::of(&inner.envelopes[..]);
            let task = inner.waker.as_ref().map(|waker| waker.data().addr());
            drop(inner);
            cache::fetch_at(task.unwrap_or_default(), 128);
            mail.fetch();
        }
        self.footprint.iter().for_each(|extent| extent.get().fetch());
    }

    /// Ready once the owner is due, and with None once the mailbox is closed.
    pub(super) fn poll_due(&self, context: &Context<'_>) -> Poll<Option<WakeUp<Message>>> {
        let mut inner = self.inner.lock();
        if let Some(desk) = inner.desk.take() {
            let unripe = if inner.latest_round == desk.clock.round as u32 { inner.latest as usize } else { 0 };
            let ripe = inner.envelopes.len().saturating_sub(unripe);
            if ripe == 0 {
                return Poll::Ready(Some((desk, Vec::new())));
            }
            let later = inner.envelopes.split_off(ripe);
            return Poll::Ready(Some((desk, std::mem::replace(&mut inner.envelopes, later))));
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
        // A desk is here only if the world ends in the middle of a round.
        let (waker, _unread, _desk) = (inner.waker.take(), std::mem::take(&mut inner.envelopes), inner.desk.take());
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
