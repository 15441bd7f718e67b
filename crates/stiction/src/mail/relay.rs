//! The relay: a turn with no rounds, in which an actor wakes as soon as it holds all the batons that it waits for.
//!
//! A baton goes from actor to actor, and only one holds it at a time. Batons are by far the most mail, and a channel
//! would make a frame up to twice as long, so each mailbox has a tray for them. It holds at most one for each edge.

use std::sync::Arc;

use smallvec::SmallVec;

use super::events::Receipt;
use super::{Mailbox, Message, Part, Post};

/// What has come for an actor's next wake-up in a relay, in no fixed order.
#[repr(C)]
pub(crate) struct Tray<M: Message> {
    /// The batons that have come, and how many wake the owner. At the start, the turn itself counts as one.
    arrived: u32,
    pub(super) awaited: u32,
    pub batons: SmallVec<[Box<M::Baton>; 4]>,
    /// What travels with the batons and wakes no one.
    pub slips: Vec<M::Slip>,
    /// Kept only while tracing is on.
    #[allow(clippy::box_collection, reason = "it is nearly always empty, and this is a third of the size")]
    pub(super) receipts: Option<Box<Vec<Receipt>>>,
}

impl<M: Message> Default for Tray<M> {
    fn default() -> Self {
        Self { arrived: 0, awaited: 0, batons: SmallVec::new(), slips: Vec::new(), receipts: None }
    }
}

impl<M: Message> Tray<M> {
    /// Counts one more, and says whether that was the last.
    pub(super) fn count(&mut self) -> bool {
        self.arrived += 1;
        self.arrived == self.awaited
    }

    /// Whether this is the first wake-up of the relay.
    pub(super) fn is_start(&self) -> bool {
        self.arrived as usize > self.batons.len()
    }

    pub(super) fn empty_into(&mut self, hand: &mut Self) {
        hand.arrived = std::mem::take(&mut self.arrived);
        while let Some(baton) = self.batons.pop() {
            hand.batons.push(baton);
        }
        if !self.slips.is_empty() {
            hand.slips = std::mem::take(&mut self.slips);
        }
        hand.receipts = self.receipts.take();
    }
}

impl<M: Message> Post<'_, M> {
    /// From now on it is woken in a relay by each `count` batons. If they never come, it is woken in the stage after.
    ///
    /// No baton may be on its way to it.
    pub fn await_batons(&mut self, count: usize) {
        let tray = &mut self.own.inner.lock().tray;
        self.worker.waiting += isize::from(count > 0) - isize::from(tray.awaited > 0);
        tray.awaited = count as u32;
    }

    /// Gives back the memory of its tray.
    pub fn leave_relay(&mut self) {
        self.await_batons(0);
        self.own.inner.lock().tray = Tray::default();
    }

    /// What it sends from now on is traced this many rounds after the relay's start.
    pub fn set_lap(&mut self, lap: u8) {
        (self.worker.clock.lap, self.worker.laps) = (lap, self.worker.laps.max(lap));
    }

    #[inline]
    pub fn pass_baton(&mut self, to: &Arc<Mailbox<M>>, baton: Box<M::Baton>) {
        let mut inner = to.inner.lock();
        if !inner.is_closed {
            inner.tray.batons.push(baton);
            if inner.tray.count() {
                drop(inner);
                self.worker.ready.push_back(to.clone());
            }
        }
    }

    /// It is read when a baton that is passed after it wakes the recipient.
    #[inline]
    pub fn pass_slip(&mut self, to: &Mailbox<M>, slip: M::Slip) {
        let mut inner = to.inner.lock();
        if !inner.is_closed {
            if inner.tray.slips.capacity() == 0 {
                // A list that has just been read is still in the cache.
                inner.tray.slips = self.worker.spare_slips.pop().unwrap_or_default();
            }
            inner.tray.slips.push(slip);
        }
    }

    /// Whether [`Self::declare`] would trace. If not, [`Self::declare_unseen`] does as well.
    pub fn is_traced(&self) -> bool {
        self.is_traced
    }

    pub fn declare_unseen(&mut self, number: usize, count: usize) {
        self.worker.tally.sent[number] += count as u64;
        *self.serial += count as u32;
    }

    /// Stamps, counts and traces a typed message for `to` that a baton or a slip is about to carry.
    #[inline]
    pub fn declare(&mut self, to: &Mailbox<M>, number: usize, part: impl FnOnce(f64) -> Part) {
        let stamp = self.new_stamp();
        self.worker.tally.sent[number] += 1;
        if self.is_traced {
            let receipt = self.events().carry(to, stamp, part(self.tracer().rate));
            to.inner.lock().tray.receipts.get_or_insert_default().push(receipt);
        }
    }
}
