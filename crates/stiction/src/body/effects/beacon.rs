//! A dynamic sensor's side of sensing. It meets nothing, so it has no neighbours of its own to tell how it moves.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::body::anchor::Tether;
use crate::body::control::order::introduce;
use crate::body::dig::motion::Motion;
use crate::body::dynamic::Dynamic;
use crate::body::message::{Letter, StateChange};
use crate::body::resident::{Core, either};
use crate::body::{Order, Outbox, Stage};
use crate::mail::{Delivery, Id};
use crate::mechanics::pose::Pose;
use crate::mechanics::spatial::Spatial;

#[derive(Serialize, Deserialize)]
pub(crate) struct Beacon {
    /// The bodies near it.
    pub watchers: BTreeMap<Id, Tether>,
    motion: Arc<Motion>,
}

impl Beacon {
    pub fn new(core: &Core, frame: u64, pose: Pose, velocity: Spatial) -> Self {
        Self { watchers: BTreeMap::new(), motion: Arc::new(Motion::starting(frame, pose, velocity, core.laws())) }
    }

    /// Returns false if the order is for the core too.
    pub fn obey(&mut self, order: &Order, core: &mut Core, post: &mut Outbox<'_>) -> bool {
        match order {
            Order::Near { address, .. } => {
                let profile = either!(&*core, state body => &body.profile);
                introduce(address, profile, &self.motion, core.laws(), post);
                self.watchers.insert(address.id, Tether { address: address.clone() });
            }
            Order::Far(id) => drop(self.watchers.remove(id)),
            Order::Leave => {
                self.tell(&StateChange::Gone, Delivery::NextRound, post);
                self.watchers.clear();
                return false;
            }
            _ => return false,
        }
        either!(core, body => body.mark_changed());
        true
    }

    pub fn act(&mut self, core: &mut Core, post: &mut Outbox<'_>) {
        let (frame, end) = (post.turn().frame, Stage::End.during(post.turn().frame));
        if post.turn() != end {
            return if post.turn() < end {
                post.book(end)
            };
        }
        let (pose, velocity) = core.after(frame);
        let motion = Motion { is_jolted: false, ..Motion::starting(frame + 1, pose, velocity, core.laws()) };
        if (motion.pose, velocity) != (self.motion.pose, self.motion.velocity) {
            self.motion = Arc::new(motion);
            self.tell(&StateChange::Moved(self.motion.clone()), Delivery::At(Stage::Meet.during(frame + 1)), post);
        }
        if velocity != Spatial::ZERO {
            post.book(Stage::End.during(frame + 1));
        }
    }

    fn tell(&self, change: &StateChange, delivery: Delivery, post: &mut Outbox<'_>) {
        self.watchers.values().for_each(|watcher| post.send(&watcher.address, delivery, Letter::State(change.clone())));
    }
}
