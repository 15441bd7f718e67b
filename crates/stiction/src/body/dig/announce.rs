//! Telling neighbours of a motion that they would not predict, and taking in what they tell.

use std::sync::Arc;

use glam::DVec3;

use super::motion::{Motion, Play, level, place};
use super::neighbour::Neighbour;
use crate::body::control::order::news_delivery;
use crate::body::message::{Letter, StateChange};
use crate::body::report::{EventKind, Report};
use crate::body::rigid::RigidBody;
use crate::body::{Address, Outbox, Profile};
use crate::mail::Id;
use crate::mechanics::single::Packed;
use crate::mechanics::spatial::Spatial;

impl RigidBody {
    /// How it moves as `frame` is coming, if it neither relaxes nor stands in a pile.
    pub fn motion(&self, frame: u64) -> Motion {
        let is_free = self.pushes.is_empty() && self.is_uninfluenced() && self.loaded().next().is_none();
        Motion {
            frame,
            pose: self.pose,
            velocity: Spatial::new(self.velocity.linear, self.coming_spin),
            level: self.level(),
            place: if self.velocity == Spatial::ZERO {
                place(self.pose.position, self.profile.thickness, self.announced.place)
            } else {
                self.announced.place
            },
            bearing: glam::Vec3::ZERO,
            substeps: 0,
            falls: is_free,
            gravity_scale: self.profile.gravity_scale,
            is_piled: false,
            play: Play::Free,
            is_jolted: false,
            detour: glam::Vec3::ZERO,
            detours: 0,
            lurch: Packed::ZERO,
            ramp: Packed::ZERO,
        }
    }

    /// One that moves and carries nothing ranks above any pile that it is near. It then solves all its contacts with the
    /// pile together, and sends loads that the pile may bear where it stands.
    fn level(&self) -> f64 {
        let own = level(self.pose.position, self.profile.thickness, self.announced.level, &self.laws);
        if self.velocity == Spatial::ZERO || self.loaded().any(Neighbour::is_rider) {
            return own;
        }
        let piled =
            self.neighbours.iter().filter(|other| other.is_dynamic && other.speed == 0.0 && other.motion.is_piled);
        piled.map(|other| other.motion.level.next_up()).fold(own, f64::max)
    }

    /// The direction of the normal loads that hold it up.
    pub fn bearing(&self) -> glam::Vec3 {
        let pushes = self.loaded().map(|neighbour| neighbour.load().normal.linear);
        pushes.filter(|push| push.dot(self.laws.gravity) < 0.0).sum::<DVec3>().normalize_or_zero().as_vec3()
    }

    pub fn set_announced(&mut self, motion: Motion) {
        let old = &self.announced;
        self.changes.rank |= (motion.substeps > 0) != (old.substeps > 0)
            || motion.substeps == 0 && (motion.level, motion.place) != (old.level, old.place);
        self.announced = Arc::new(motion);
    }

    /// Tells every dynamic neighbour. Fixed and kinematic ones have no use for it.
    pub fn announce(&mut self, motion: Motion, post: &mut Outbox<'_>) {
        self.set_announced(motion);
        let delivery = news_delivery(&motion, post);
        for neighbour in self.neighbours.iter().filter(|neighbour| neighbour.is_dynamic) {
            post.send(&neighbour.address, delivery, Letter::State(StateChange::Moved(self.announced.clone())));
        }
    }

    pub fn note_motion(&mut self, index: usize, motion: &Arc<Motion>) {
        let neighbour = &mut self.neighbours[index];
        let was_support = neighbour.is_support();
        neighbour.learn(motion, &self.profile, &self.laws);
        // An upper neighbour's news changes no patch of this body's, unless the two trade places.
        self.changes.patches |= neighbour.is_support() || was_support && neighbour.has_patch();
        self.changes.loads |= neighbour.is_support() && motion.is_jolted;
        self.changes.motions = true;
    }

    /// Takes in an introduction. Returns the place of a neighbour that is new.
    pub fn welcome(
        &mut self,
        address: &Address,
        profile: &Arc<Profile>,
        motion: &Arc<Motion>,
        frame: u64,
    ) -> Option<usize> {
        let place = self.ids.binary_search(&address.id);
        self.is_near_character |= profile.gait.is_some();
        match place {
            Ok(index) => self.neighbours[index].profile = profile.clone(),
            Err(index) => {
                let mut neighbour = Neighbour::new(address.clone(), profile.clone(), motion.clone());
                neighbour.has_started_together = motion.velocity_at(frame, &self.laws).linear == self.velocity.linear
                    && self.last_step.frame.is_none() | motion.is_jolted_in(frame);
                if self.neighbours.len() == self.neighbours.capacity() {
                    self.neighbours.reserve_exact(2 + self.neighbours.len() / 8);
                }
                self.ids.insert(index, address.id);
                self.neighbours.insert(index, neighbour);
                self.mark_changed();
            }
        }
        self.note_motion(place.unwrap_or_else(|index| index), motion);
        // A settled body would otherwise not look at a new material, or at what is put into it.
        self.changes.loads |= place.is_ok() || motion.is_jolted_in(frame);
        self.changes.patches |= motion.substeps == 0;
        place.err()
    }

    /// Drops the neighbour at `index`.
    pub fn forget(&mut self, index: usize) {
        let (id, neighbour): (Id, _) = (self.ids.remove(index), self.neighbours.remove(index));
        if self.neighbours.capacity() > 4 + self.neighbours.len() * 5 / 4 {
            self.neighbours.shrink_to(self.neighbours.len() + 1);
        }
        if self.is_near_character {
            self.is_near_character = self.neighbours.iter().any(|other| other.profile.gait.is_some());
        }
        if neighbour.touch().is_some() {
            self.laws.report(Report::Event(self.id, EventKind::ContactEnded, Some(id)));
        }
        self.mark_changed();
        let touched = neighbour.touch().is_some() || neighbour.is_loaded();
        self.changes.patches |= touched;
        self.changes.loads |= self.drop_pull(id) || touched;
    }
}
