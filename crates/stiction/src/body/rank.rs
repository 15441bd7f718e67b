//! Which of two neighbours is the upper one, and so solves their contact.
//!
//! A body that relaxes is above one that does not, so it can move under a pile without waking it. Otherwise the upper
//! is the higher against gravity, then the heavier, then the later added. Both ends work this out alike.

use super::dynamic::Dynamic;
use super::report::{EventKind, Report};

impl Dynamic {
    /// Orders the pairs that have changed, at the start of a frame.
    pub(super) fn rank_neighbours(&mut self) {
        let has_moved = std::mem::take(&mut self.is_unranked);
        for index in 0..self.neighbours.len() {
            let neighbour = &mut self.neighbours[index];
            if neighbour.is_dynamic && std::mem::take(&mut neighbour.is_unranked) | has_moved {
                neighbour.substeps = neighbour.motion.substeps;
                self.rank(index);
                let neighbour = &mut self.neighbours[index];
                neighbour.is_paired &=
                    if neighbour.is_lower { self.announced.substeps } else { neighbour.substeps } > 0;
            }
        }
    }

    /// Orders one pair by what the two have announced, and says whether that changed it.
    pub(super) fn rank(&mut self, index: usize) -> bool {
        let (neighbour, own) = (&self.neighbours[index], &self.announced);
        let theirs = (neighbour.motion.substeps > 0, neighbour.motion.level, neighbour.profile.mass(), self.ids[index]);
        let is_lower = theirs < (own.substeps > 0, own.level, self.inertia.mass, self.id);
        let has_changed = is_lower != neighbour.is_lower;
        if has_changed {
            self.trade_places(index);
        }
        has_changed
    }

    /// Hands the contact to the neighbour, or takes it over. A loaded one goes on without an event.
    pub(super) fn trade_places(&mut self, index: usize) {
        self.drop_support(index);
        let neighbour = &mut self.neighbours[index];
        neighbour.is_lower = !neighbour.is_lower;
        neighbour.is_inherited = neighbour.is_lower && neighbour.is_loaded();
        (neighbour.is_paired, neighbour.clearance) = (false, 0.0);
        if let Some(bond) = &mut neighbour.bond {
            (bond.coupling, bond.awaits_answer) = (None, false);
        }
        if neighbour.set_touch(None).is_some() && !neighbour.is_loaded() {
            self.laws.report(Report::Event(self.id, EventKind::ContactEnded, Some(self.ids[index])));
        }
        self.patches_are_stale |= neighbour.is_lower;
        self.mark_changed();
    }

    /// Leaves the contact with a lower neighbour that has given up to that neighbour, for this frame.
    pub(super) fn cede(&mut self, index: usize) {
        self.trade_places(index);
        self.neighbours[index].is_unranked = true;
        // What the sweeps made of that contact no longer counts.
        self.trial.is_overloaded = false;
        if let Some(bond) = &mut self.neighbours[index].bond {
            bond.agreed = None;
        }
    }
}
