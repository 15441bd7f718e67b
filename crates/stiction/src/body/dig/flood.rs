//! The flood that follows a support's going: it reaches all that the support carried within the frame.

use crate::body::dig::motion::Motion;
use crate::body::message::{Letter, StateChange};
use crate::body::report::{EventKind, Report};
use crate::body::rigid::RigidBody;
use crate::body::{Outbox, Stage};
use crate::mail::{Delivery, Stamp};

impl RigidBody {
    /// Acts on news that neighbour `index` may no longer bear this body.
    pub fn lose_support(&mut self, index: usize, stamp: Stamp, post: &mut Outbox<'_>) {
        let neighbour = &mut self.neighbours[index];
        let is_beneath = neighbour.is_lower && self.announced.substeps == 0;
        let was_carried = is_beneath && neighbour.is_loaded();
        if was_carried {
            neighbour.unload();
        }
        let from = self.ids[index];
        if self.seen.has(stamp) && is_beneath {
            post.drop_duplicate(from, stamp);
        } else if was_carried {
            post.follow_flood(from, stamp);
            self.unsettle(stamp, post);
        }
        post.book(Stage::Meet.during(post.turn().frame));
    }

    /// Floods all that this body carries. They start from free fall, and those that are still borne hear so.
    pub fn unsettle(&mut self, stamp: Stamp, post: &mut Outbox<'_>) {
        self.seen.insert(stamp);
        let frame = post.turn().frame;
        let (falls, motion) = (self.influences.is_none(), self.announced.at(frame, &self.laws));
        self.set_announced(Motion { falls, is_piled: false, ..motion });
        (self.changes.footing, self.changes.loads, self.changes.patches) = (true, true, true);
        for neighbour in self.neighbours.iter_mut().filter(|neighbour| neighbour.is_dynamic) {
            if !neighbour.is_rider() || motion.substeps > 0 {
                let news = StateChange::Moved(self.announced.clone());
                post.send(&neighbour.address, Delivery::At(Stage::Meet.during(frame)), Letter::State(news));
            } else {
                neighbour.unload();
                post.forward(
                    &neighbour.address,
                    Delivery::NextRound,
                    stamp,
                    Letter::State(StateChange::Unsettled(self.announced.clone())),
                );
            }
        }
    }

    pub fn end_contacts(&self) {
        for neighbour in self.neighbours.iter().filter(|neighbour| neighbour.touch().is_some()) {
            self.laws.report(Report::Event(self.id, EventKind::ContactEnded, Some(neighbour.address.id)));
        }
    }

    pub fn leave(&mut self, post: &mut Outbox<'_>) {
        let stamp = post.new_stamp();
        self.end_contacts();
        for neighbour in self.neighbours.drain(..) {
            post.forward(&neighbour.address, Delivery::NextRound, stamp, Letter::State(StateChange::Gone));
        }
        self.laws.report(Report::Left(self.id, self.heat));
        (self.ids, self.has_left) = (Vec::new(), true);
    }
}
