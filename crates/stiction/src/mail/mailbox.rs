//! One actor's address: a channel for its letters, a tray for batons, and the means to wake its task.
//!
//! The channel is unbounded, so a sender never waits and no cycle of senders can deadlock. The protocol bounds it: a
//! neighbour sends a few envelopes at most between two of the owner's wake-ups.

use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use crossbeam_channel::{Receiver, Sender};
use parking_lot::{Mutex, MutexGuard};

use super::events::Receipt;
use super::relay::Tray;
use super::worker::Worker;
use super::{Envelope, Id, Message, Turn};
use crate::cache::{self, Extent};

/// The stretches of memory that an actor names for its next wake-up, in the order in which it reads them. The first empty
/// one ends the list.
pub(crate) type Footprint = [Extent; 8];

/// As many are fetched a whole wake-up ahead, and the rest while the runtime changes tasks. All at once would stall.
const EARLY: usize = 2;

/// A channel takes room for 31 messages at a time, so it holds pointers and not the envelopes themselves.
pub(super) type Letters<M> = Receiver<Box<Envelope<M>>>;

/// What a sender reads comes first.
#[repr(C)]
pub(crate) struct Mailbox<M: Message> {
    pub(super) inner: Mutex<Inner<M>>,
    pub id: Id,
    pub(super) channel: Sender<Box<Envelope<M>>>,
    pub name: Arc<str>,
    /// The owner's task takes this as it starts. Its end then drops what is unread, which may hold other mailboxes alive.
    pub(super) letters: Mutex<Option<Letters<M>>>,
}

#[repr(C)]
pub(super) struct Inner<M: Message> {
    pub is_closed: bool,
    /// The channel may not be empty. To ask it would cost two more cache misses.
    pub has_letters: bool,
    /// The turn of a relay has come for the owner, which has yet to leave it.
    pub is_in_relay: bool,
    /// The last [epoch](super::Scheduler::begin_epoch) in which the owner woke or got a letter.
    pub epoch: u32,
    pub tray: Tray<M>,
    /// The owner is due while this is here.
    worker: Option<Box<Worker<M>>>,
    waker: Option<Waker>,
    /// Kept only while tracing is on.
    #[allow(clippy::box_collection, reason = "it is nearly always empty, and this is a third of the size")]
    pub receipts: Option<Box<Vec<Receipt>>>,
    /// For a relay, and for any other turn.
    pub footprints: [Footprint; 2],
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
            has_letters: false,
            is_in_relay: false,
            epoch: 0,
            receipts: None,
            footprints: Default::default(),
            worker: None,
            waker: None,
            booked_round: 0,
            booked_turn: Turn::default(),
        };
        let (inner, letters) = (Mutex::new(inner), Mutex::new(Some(letters)));
        Arc::new(Self { inner, id, channel, name, letters })
    }

    /// It never parks the thread. Mail to one that has gone is dropped.
    pub(super) fn post(&self, envelope: Envelope<M>) -> MutexGuard<'_, Inner<M>> {
        let _ = self.channel.try_send(Box::new(envelope));
        let mut inner = self.inner.lock();
        inner.has_letters = true;
        inner
    }

    /// Makes the owner due, or gives the worker back if it is gone. One that `is_running` needs no waking.
    #[inline]
    pub(super) fn call(&self, worker: Box<Worker<M>>, is_running: bool, is_relay: bool) -> Option<Box<Worker<M>>> {
        let mut inner = self.inner.lock();
        if inner.is_closed {
            return Some(worker);
        }
        inner.worker = Some(worker);
        fetch_all(&inner.footprints[usize::from(!is_relay)][EARLY..]);
        if let Some(waker) = inner.waker.as_ref().filter(|_| !is_running) {
            waker.wake_by_ref();
        }
        None
    }

    /// Asks the cache for what a baton's sender reads.
    #[inline(always)]
    pub fn fetch_tray(&self) {
        cache::fetch::<2>(self);
    }

    /// Asks the cache for what [`Self::warm_up`] reads.
    #[inline(always)]
    pub(super) fn fetch(&self, is_relay: bool) {
        if is_relay { cache::fetch::<3>(self) } else { cache::fetch::<6>(self) }
    }

    /// Asks the cache for the start of the owner's task, its batons and the first of what it has named.
    #[inline]
    pub(super) fn warm_up(&self, is_relay: bool) {
        let inner = self.inner.lock();
        inner.waker.iter().for_each(|waker| cache::fetch_lines::<6>(waker.data().addr()));
        inner.tray.batons.iter().for_each(|baton| cache::fetch::<4>(&**baton));
        fetch_all(&inner.footprints[usize::from(!is_relay)][..EARLY]);
    }

    /// Ready once the owner is due, and with None once the mailbox is closed.
    #[inline]
    pub(super) fn poll_due(&self, context: &Context<'_>) -> Poll<Option<Box<Worker<M>>>> {
        let mut inner = self.inner.lock();
        if !inner.is_closed && !inner.waker.as_ref().is_some_and(|waker| waker.will_wake(context.waker())) {
            inner.waker = Some(context.waker().clone());
        }
        let Some(mut worker) = inner.worker.take() else {
            return if inner.is_closed { Poll::Ready(None) } else { Poll::Pending };
        };
        // Letters that come in a relay are for a later turn.
        if !worker.clock.is_relay || inner.tray.is_start() {
            worker.has_letters = std::mem::take(&mut inner.has_letters);
        }
        if worker.clock.is_relay {
            inner.tray.empty_into(worker.hand.get_or_insert_default());
            inner.receipts.take().into_iter().for_each(|receipts| worker.receipts = *receipts);
        }
        Poll::Ready(Some(worker))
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

#[inline(always)]
fn fetch_all(extents: &[Extent]) {
    extents.iter().take_while(|extent| !extent.is_empty()).for_each(|extent| extent.fetch());
}

impl<M: Message> std::fmt::Debug for Mailbox<M> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{:?}", self.name)
    }
}
