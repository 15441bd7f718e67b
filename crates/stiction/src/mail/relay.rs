//! The relay: a turn with no rounds, in which an actor wakes as soon as it holds all the batons that it waits for.
//!
//! A baton goes from actor to actor, and only one holds it at a time. Batons are by far the most mail, and a channel
//! would make a frame up to twice as long, so each mailbox has a tray for them. It holds at most one for each edge.
//! Some batons come *aside*. They are counted apart, so that an actor can wait for them while others pile up.

use std::sync::Arc;

use arrayvec::ArrayVec;

use super::{Mailbox, Message, Part, Post};

pub(crate) type Batons<M> = Vec<Box<<M as Message>::Baton>>;

/// The batons that wake an actor.
#[derive(Clone, Copy)]
pub(crate) enum Awaited {
    InTray(u32),
    Aside(u32),
}

/// What has come for an actor's next wake-up in a relay, in no fixed order.
#[repr(C)]
pub(super) struct Tray<M: Message> {
    /// The batons that have come, and how many wake the owner. At the start, the turn itself counts as one.
    arrived: u32,
    awaited: u32,
    pub batons: ArrayVec<Box<M::Baton>, 5>,
    /// Those for which there is no room above.
    more: Batons<M>,
    /// Those that have come aside, and how many of them wake the owner.
    aside: Option<Box<(Batons<M>, usize)>>,
}

impl<M: Message> Default for Tray<M> {
    fn default() -> Self {
        Self { arrived: 0, awaited: 0, batons: ArrayVec::new(), more: Vec::new(), aside: None }
    }
}

impl<M: Message> Tray<M> {
    /// Says whether it was the last.
    #[inline(always)]
    fn take(&mut self, baton: Box<M::Baton>, is_aside: bool) -> bool {
        if is_aside {
            let (batons, awaited) = &mut **self.aside.get_or_insert_default();
            batons.push(baton);
            return batons.len() == *awaited;
        }
        if let Err(spare) = self.batons.try_push(baton) {
            self.more.push(spare.element());
        }
        self.count()
    }

    /// Counts one more, and says whether that was the last.
    #[inline]
    pub fn count(&mut self) -> bool {
        self.arrived += 1;
        self.arrived == self.awaited
    }

    /// Whether this is the first wake-up of the relay.
    pub fn is_start(&self) -> bool {
        self.arrived as usize > self.batons.len() + self.more.len()
    }

    pub fn is_expecting(&self) -> bool {
        self.awaited > 0
    }

    /// Says whether as many have come already.
    #[inline]
    pub fn expect(&mut self, awaited: Awaited) -> bool {
        match awaited {
            Awaited::InTray(count) => {
                self.awaited = count;
                count > 0 && self.arrived == count
            }
            Awaited::Aside(count) => {
                let (batons, awaited) = &mut **self.aside.get_or_insert_default();
                (*awaited, self.awaited) = (count as usize, 0);
                batons.len() == *awaited
            }
        }
    }

    /// Until the owner says what it expects, nothing that comes can wake it.
    #[inline]
    pub fn empty_into(&mut self, hand: &mut Batons<M>) {
        if self.awaited == 0
            && let Some((batons, awaited)) = self.aside.as_deref_mut()
        {
            *awaited = 0;
            return hand.append(batons);
        }
        (self.arrived, self.awaited) = (0, 0);
        if self.batons.is_full() {
            hand.append(&mut self.more);
        }
        while let Some(baton) = self.batons.pop() {
            hand.push(baton);
        }
    }
}

impl<M: Message> Post<'_, M> {
    /// What it sends from now on is traced this many rounds after the relay's start.
    pub fn set_lap(&mut self, lap: u8) {
        (self.worker.clock.lap, self.worker.laps) = (lap, self.worker.laps.max(lap));
    }

    /// It has done its part in this relay. If it never says so, it is woken in the stage after.
    pub fn leave_relay(&mut self) {
        (self.worker.waiting, self.has_left_relay) = (self.worker.waiting - 1, true);
    }

    #[inline(always)]
    pub fn pass_baton(&mut self, to: &Arc<Mailbox<M>>, baton: Box<M::Baton>) {
        let (is_aside, mut inner) = (M::is_aside(&baton, to.id), to.inner.lock());
        if !inner.is_closed && inner.tray.take(baton, is_aside) {
            drop(inner);
            self.worker.ready.push_back(to.clone());
        }
    }

    /// Whether [`Self::declare`] would trace. If not, [`Self::declare_unseen`] does as well.
    pub fn is_traced(&self) -> bool {
        self.is_traced
    }

    #[inline]
    pub fn declare_unseen(&mut self, number: usize, count: u32) {
        self.worker.tally.sent[number] += u64::from(count);
        *self.serial += count;
    }

    pub fn declare_if_traced(&mut self, to: &Mailbox<M>, part: Part) {
        if self.is_traced { self.declare(to, part) } else { self.declare_unseen(part.number, 1) }
    }

    /// Stamps, counts and traces a typed message for `to` that a baton is about to carry.
    pub fn declare(&mut self, to: &Mailbox<M>, part: Part) {
        let stamp = self.new_stamp();
        self.worker.tally.sent[part.number] += 1;
        let receipt = self.events().carry(to, stamp, part);
        to.inner.lock().receipts.get_or_insert_default().push(receipt);
    }
}
