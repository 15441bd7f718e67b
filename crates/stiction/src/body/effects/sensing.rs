//! The sensors near a body. They bear no load, so the body only says when it enters one and when it leaves.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::body::dig::motion::Motion;
use crate::body::message::StateChange;
use crate::body::report::{EventKind, Report};
use crate::body::resident::Core;
use crate::body::{Outbox, Profile, Stage};
use crate::mail::Id;
use crate::mechanics::collision::collide::{Placed, separate};
use crate::mechanics::pose::Pose;
use crate::mechanics::spatial::Spatial;

/// A fast body is looked for at up to this many places along its step, so that it does not jump a thin sensor.
const MOST_LOOKS: f64 = 32.0;

#[derive(Serialize, Deserialize)]
pub(crate) struct Sensor {
    #[serde(skip, default = "crate::body::saving::no_profile")]
    pub profile: Arc<Profile>,
    motion: Arc<Motion>,
    is_inside: bool,
    /// It is out of reach from the middle of this frame on, and gets one last look for the half before.
    #[serde(skip)]
    is_behind: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Sensing {
    pub near: BTreeMap<Id, Sensor>,
}

impl Sensing {
    pub fn sensors(&self) -> impl Iterator<Item = Id> {
        self.near.keys().copied()
    }

    pub fn welcome(&mut self, id: Id, profile: &Arc<Profile>, motion: &Arc<Motion>) {
        let is_inside = self.near.get(&id).is_some_and(|known| known.is_inside);
        self.near.insert(id, Sensor { profile: profile.clone(), motion: motion.clone(), is_inside, is_behind: false });
    }

    /// Returns whether the sender is a sensor.
    pub fn hear(&mut self, from: Id, change: &StateChange, core: &Core) -> bool {
        let Some(sensor) = self.near.get_mut(&from) else { return false };
        match change {
            StateChange::Moved(motion) | StateChange::Unsettled(motion) => sensor.motion = motion.clone(),
            StateChange::Gone => self.forget(core, |id, _| id == from),
            _ => {}
        }
        true
    }

    pub fn leave_behind(&mut self, id: Id) {
        self.near.entry(id).and_modify(|sensor| sensor.is_behind = true);
    }

    pub fn forget(&mut self, core: &Core, is_forgotten: impl Fn(Id, &Sensor) -> bool) {
        self.near.retain(|id, sensor| {
            if is_forgotten(*id, sensor) && sensor.is_inside {
                core.laws().report(Report::Event(core.id(), EventKind::Exited, Some(*id)));
            }
            !is_forgotten(*id, sensor)
        });
    }

    pub fn act(&mut self, core: &mut Core, post: &mut Outbox<'_>) {
        let (frame, end) = (post.turn().frame, Stage::End.during(post.turn().frame));
        if self.near.is_empty() || post.turn() > end {
            return;
        }
        if post.turn() < end {
            return post.book(end);
        }
        let (pose, velocity) = core.after(frame);
        for (id, sensor) in &mut self.near {
            let (is_inside, has_crossed) = sensor.look(core, pose, velocity, frame);
            let kinds: &[EventKind] = match (std::mem::replace(&mut sensor.is_inside, is_inside), is_inside) {
                (false, true) => &[EventKind::Entered],
                (true, false) => &[EventKind::Exited],
                (false, false) if has_crossed => &[EventKind::Entered, EventKind::Exited],
                _ => &[],
            };
            kinds.iter().for_each(|kind| core.laws().report(Report::Event(core.id(), *kind, Some(*id))));
        }
        self.forget(core, |_, sensor| sensor.is_behind);
        if velocity != Spatial::ZERO || self.near.values().any(|sensor| sensor.motion.velocity != Spatial::ZERO) {
            post.book(Stage::End.during(frame + 1));
        }
    }
}

impl Sensor {
    /// Whether a body that ends `frame` at `pose` overlaps it then, and whether it did on the way.
    fn look(&self, core: &Core, pose: Pose, velocity: Spatial, frame: u64) -> (bool, bool) {
        let (laws, profile) = (core.laws(), core.profile());
        let place = self.motion.at(frame + 1, laws).start(laws);
        let step = (velocity.linear - self.motion.velocity.linear) * laws.seconds;
        let overlaps = |share: f64| {
            let own = Placed::new(&profile.solid, glam::DVec3::ZERO, pose.rotation);
            let sensor =
                Placed::new(&self.profile.solid, place.position - pose.position + step * share, place.rotation);
            // What only touches it, as a box on the floor does a pit below, is not in it.
            separate(&own, &sensor, 0.0).distance < -profile.scale.smaller(self.profile.scale).slop()
        };
        let looks = (step.length() / profile.thickness).ceil().min(MOST_LOOKS);
        (overlaps(0.0), (1..looks as u32).any(|look| overlaps(f64::from(look) / looks)))
    }
}
