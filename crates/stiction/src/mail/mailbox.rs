//! One actor's address: a channel for its letters, a tray for batons, and the means to wake its task.
//!
//! The channel is unbounded, so a sender never waits and no cycle of senders can deadlock. The protocol bounds it: a
//! neighbour sends a few envelopes at most between two of the owner's wake-ups.

use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use crossbeam_channel::{Receiver, Sender};
use parking_lot::Mutex;

use super::relay::Tray;
use super::worker::Worker;
use super::{Envelope, Id, Message, Turn};
use crate::cache::{self, Extent, SharedExtent};

/// The stretches of memory that an actor may name for its next wake-up.
pub(crate) const FOOTPRINT: usize = 8;

/// A channel takes room for 31 messages at a time, so it holds pointers and not the envelopes themselves.
pub(super) type Letters<M> = Receiver<Box<Envelope<M>>>;

/// What a sender reads comes first.
#[repr(C)]
pub(crate) struct Mailbox<M: Message> {
    pub(super) inner: Mutex<Inner<M>>,
    pub(super) footprint: [SharedExtent; FOOTPRINT],
    pub id: Id,
    pub(super) channel: Sender<Box<Envelope<M>>>,
    pub name: Arc<str>,
    /// The owner's task takes this as it starts. Its end then drops what is unread, which may hold other mailboxes alive.
    pub(super) letters: Mutex<Option<Letters<M>>>,
}

#[repr(C)]
pub(super) struct Inner<M: Message> {
    pub is_closed: bool,
    pub tray: Tray<M>,
    /// The owner is due while this is here.
    worker: Option<Box<Worker<M>>>,
    waker: Option<Waker>,
    /// The last bookings made, so that a run of mail makes one.
    pub booked_round: u64,
    pub booked_turn: Turn,
}

impl<M: Message> Mailbox<M> {
    pub fn new(id: Id, name: Arc<str>) -> Arc<Self> {
        let (channel, letters) = crossbeam_channel::unbounded();
        let inner = Inner {
            tray: Tray::default(),
            is_closed: false,
            worker: None,
            waker: None,
            booked_round: 0,
            booked_turn: Turn::default(),
        };
        let (inner, letters) = (Mutex::new(inner), Mutex::new(Some(letters)));
        Arc::new(Self { inner, id, channel, footprint: Default::default(), name, letters })
    }

    /// It never parks the thread. Mail to one that has gone is dropped.
    pub(super) fn post(&self, envelope: Envelope<M>) {
        let _ = self.channel.try_send(Box::new(envelope));
    }

    /// Wakes the owner, or gives the worker back if it is gone.
    pub(super) fn call(&self, worker: Box<Worker<M>>) -> Option<Box<Worker<M>>> {
        let mut inner = self.inner.lock();
        if inner.is_closed {
            return Some(worker);
        }
        inner.worker = Some(worker);
        if let Some(waker) = &inner.waker {
            waker.wake_by_ref();
        }
        None
    }

    /// Asks the cache for what [`Self::warm_up`] reads.
    pub(super) fn fetch(&self) {
        Extent::start_of(self, std::mem::offset_of!(Self, channel)).fetch();
    }

    /// Asks the cache for what the owner has named.
    pub(super) fn warm_up(&self) {
        self.footprint.iter().for_each(|extent| extent.get().fetch());
    }

    /// Ready once the owner is due, and with None once the mailbox is closed.
    pub(super) fn poll_due(&self, context: &Context<'_>) -> Poll<Option<Box<Worker<M>>>> {
        let mut inner = self.inner.lock();
        if let Some(mut worker) = inner.worker.take() {
            if worker.clock.is_relay {
                inner.tray.empty_into(worker.hand.get_or_insert_default());
            }
            return Poll::Ready(Some(worker));
        }
        if inner.is_closed {
            return Poll::Ready(None);
        }
        if !inner.waker.as_ref().is_some_and(|waker| waker.will_wake(context.waker())) {
            inner.waker = Some(context.waker().clone());
            self.footprint[0].set(Extent::at(context.waker().data().addr(), 2 * cache::LINE));
        }
        Poll::Pending
    }

    /// Ends the owner's task, and drops its mail.
    pub fn close(&self) {
        let mut inner = self.inner.lock();
        inner.is_closed = true;
        // A worker is here only if the world ends in the middle of a round.
        let (waker, _unread, _worker) = (inner.waker.take(), std::mem::take(&mut inner.tray), inner.worker.take());
        drop(inner);
        drop(self.letters.lock().take());
        if let Some(waker) = waker {
            waker.wake();
        }
    }
}

impl<M: Message> std::fmt::Debug for Mailbox<M> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{:?}", self.name)
    }
}
