//! Which of two neighbours is the upper one, and so solves their contact. Both ends work this out alike.
//!
//! In the sweeps it is the one of higher level, which is nearly always its height against gravity, then the further along a
//! fixed line, so that one sweep runs the length of a row, then the later added. In relaxation it is the one of higher [`priority`], which never changes, so a contact stays where it is
//! kept for as long as the two relax.

use crate::body::dig::neighbour::Range;
use crate::body::report::{EventKind, Report};
use crate::body::rigid::RigidBody;
use crate::mail::Id;

/// A shuffle of the ids. In their own order each body of a pile would wait for the one before it, and an error would run
/// down the whole pile in one pass, which a warm start turns into a growing wave.
pub(crate) fn shuffled(id: Id) -> u32 {
    let mixed = (id ^ id >> 16).wrapping_mul(0x9e37_79b9);
    (mixed ^ mixed >> 15).wrapping_mul(0x85eb_ca6b)
}

/// A body with this many times the mass of another is heavy to it.
pub(crate) const HEAVY: f64 = 8.0;

/// A body ranks above all that are [heavy](HEAVY) to it, so that it solves its edges to them. The rest are [`shuffled`].
pub(crate) fn priority(id: Id, mass: f64) -> u64 {
    let class = (mass.to_bits() >> 52) / u64::from((HEAVY as u32).ilog2());
    !class << 32 | u64::from(shuffled(id))
}

impl RigidBody {
    /// Orders the pairs that have changed. A pair of which only one relaxes has no contact, and stays as it is.
    pub fn rank_neighbours(&mut self) {
        let (has_moved, own) =
            (std::mem::take(&mut self.changes.rank), (self.announced.level, self.announced.place, self.id));
        for index in 0..self.neighbours.len() {
            let neighbour = &mut self.neighbours[index];
            if !neighbour.is_dynamic || !(std::mem::take(&mut neighbour.is_unranked) | has_moved) {
                continue;
            }
            let is_lower = match (self.announced.substeps > 0, neighbour.relaxes()) {
                (true, true) => {
                    priority(self.ids[index], neighbour.profile.mass()) < priority(self.id, self.inertia.mass)
                }
                (false, false) => (neighbour.motion.level, neighbour.motion.place, self.ids[index]) < own,
                _ => neighbour.is_lower,
            };
            if is_lower != neighbour.is_lower {
                self.trade_places(index);
            }
        }
    }

    /// Hands the contact to the neighbour, or takes it over. A loaded one goes on without an event.
    fn trade_places(&mut self, index: usize) {
        let neighbour = &mut self.neighbours[index];
        self.changes.patches |= !neighbour.is_lower || neighbour.has_patch();
        (neighbour.is_lower, neighbour.range) = (!neighbour.is_lower, Range::UNKNOWN);
        neighbour.is_inherited = neighbour.is_lower && neighbour.is_loaded();
        if let Some(bond) = &mut neighbour.bond {
            (bond.coupling, bond.awaits_answer) = (None, false);
        }
        if neighbour.set_touch(None).is_some() && !neighbour.is_loaded() {
            self.laws.report(Report::Event(self.id, EventKind::ContactEnded, Some(self.ids[index])));
        }
        self.mark_changed();
    }
}
