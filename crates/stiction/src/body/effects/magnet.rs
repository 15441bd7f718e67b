//! Magnets. A magnet's bounds reach as far as its range, so all that it can pull are its neighbours.
//!
//! One end of each pair works out the force before the frame's contacts, and sends the other its opposite when it has
//! changed. That end is the dynamic one, or else the magnet, or else the later added.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::DVec3;
use serde::{Deserialize, Serialize};

use crate::body::dig::neighbour::Neighbour;
use crate::body::effects::influence::{Entry, Influence, Lean};
use crate::body::rigid::RigidBody;
use crate::body::{Letter, Outbox, Stage};
use crate::mail::{Delivery, Id};
use crate::mechanics::collision::collide::Placed;
use crate::mechanics::spatial::Spatial;
use crate::mechanics::tolerance::AGREEMENT;
use crate::words::Source;

/// The whole pull of the sender on the recipient over a frame, about its centre. It replaces the last one.
#[derive(Clone, Debug)]
pub(crate) struct Pull {
    pub impulse: Spatial,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Magnets {
    /// Each neighbour's name and pull, unless that is zero.
    pulls: BTreeMap<Id, (Arc<str>, Spatial)>,
}

impl Magnets {
    pub fn total(&self) -> Spatial {
        self.pulls.values().fold(Spatial::ZERO, |sum, (_, impulse)| sum + *impulse)
    }
}

impl Influence for Magnets {
    fn lean(&self, sum: &mut Lean) {
        sum.momentum += self.total();
    }

    fn account<'a>(&'a self, visit: &mut dyn FnMut(Entry<'a>)) {
        for (name, impulse) in self.pulls.values() {
            visit(Entry { source: Source::Magnet, other: Some(name), link: None, impulse: *impulse });
        }
    }
}

impl RigidBody {
    /// Whether this end works out the force between itself and `other`, if there can be one.
    fn works_out(&self, other: &Neighbour) -> bool {
        match (self.profile.magnet, other.profile.magnet) {
            (Some(_), Some(_)) => !other.is_dynamic || self.id > other.address.id,
            (Some(_), None) => true,
            (None, Some(_)) => !other.is_dynamic,
            (None, None) => false,
        }
    }

    /// Whether `other` is a neighbour only for a magnet's sake.
    pub fn passes_through(&self, other: &Neighbour) -> bool {
        self.knows_magnets
            && (self.profile.solid.is_point() && other.profile.solid.is_point() || self.is_kept_apart(other.address.id))
    }

    fn pull_from(&self, id: Id) -> Spatial {
        let magnets = self.influences.as_ref().and_then(|all| all.magnets.as_ref());
        magnets.and_then(|magnets| magnets.pulls.get(&id)).map_or(Spatial::ZERO, |(_, impulse)| *impulse)
    }

    /// Returns the impulse on this body, and where the other's centre lies.
    fn attraction(&self, other: &Neighbour, frame: u64) -> (Spatial, DVec3) {
        let pose = other.motion.pose_at(frame, &self.laws);
        let offset = pose.position - self.pose.position;
        let own = Placed::new(&self.profile.solid, DVec3::ZERO, self.pose.rotation);
        let theirs = Placed::new(&other.profile.solid, offset, pose.rotation);
        let force = match (&self.profile.magnet, &other.profile.magnet) {
            (Some(magnet), twin) if twin.is_some() || other.profile.surface.substance.is_magnetic => {
                magnet.force(&own, &theirs, twin.as_ref())
            }
            (None, Some(magnet)) if self.profile.surface.substance.is_magnetic => {
                -magnet.force(&theirs, &own, None).about(-offset)
            }
            _ => Spatial::ZERO,
        };
        (force * self.laws.seconds, offset)
    }

    /// Works out the forces that are its to work out.
    pub fn attract(&mut self, post: &mut Outbox<'_>) {
        let frame = post.turn().frame;
        for index in 0..self.neighbours.len() {
            let other = &self.neighbours[index];
            if !self.works_out(other) {
                continue;
            }
            let ((impulse, offset), old) = (self.attraction(other, frame), self.pull_from(self.ids[index]));
            if (impulse - old).strength(self.profile.radius) > AGREEMENT * old.linear.length() {
                if other.is_dynamic {
                    let pull = Letter::Pull(Box::new(Pull { impulse: -impulse.about(offset) }));
                    post.send(&other.address, Delivery::At(Stage::Meet.during(frame)), pull);
                }
                self.take_pull(index, impulse);
            }
        }
        // It may have read mail that was to wake it there.
        post.book(Stage::Meet.during(frame));
    }

    pub fn take_pull(&mut self, index: usize, impulse: Spatial) {
        let (id, name) = (self.ids[index], self.neighbours[index].address.name.clone());
        self.influences.get_or_insert_default().magnets.get_or_insert_default().pulls.insert(id, (name, impulse));
        if impulse == Spatial::ZERO {
            self.drop_pull(id);
        }
        self.changes.loads = true;
    }

    pub fn pulls(&self) -> impl Iterator<Item = (Id, Spatial)> {
        let all = self.influences.iter().flat_map(|all| &all.magnets).flat_map(|magnets| &magnets.pulls);
        all.map(|(id, (_, impulse))| (*id, *impulse))
    }

    /// Returns whether there was one.
    pub fn drop_pull(&mut self, id: Id) -> bool {
        let Some(all) = &mut self.influences else { return false };
        let had_one = all.magnets.as_mut().is_some_and(|magnets| magnets.pulls.remove(&id).is_some());
        all.magnets.take_if(|magnets| magnets.pulls.is_empty());
        self.tidy_influences();
        had_one
    }

    /// Books the next frame's [`Self::attract`], if a force that it works out may have changed by then.
    pub fn watch_magnets(&self, has_news: bool, post: &mut Outbox<'_>) {
        let may_change = |other: &Neighbour| {
            let is_magnetic =
                [&self.profile, &other.profile].map(|one| one.magnet.is_some() || one.surface.substance.is_magnetic);
            let is_live = is_magnetic == [true; 2] || self.pull_from(other.address.id) != Spatial::ZERO;
            self.works_out(other) && is_live && (has_news || self.velocity != Spatial::ZERO || other.speed > 0.0)
        };
        if self.neighbours.iter().any(may_change) {
            post.book(Stage::Attract.during(post.turn().frame + 1));
        }
    }
}
