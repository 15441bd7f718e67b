//! What an exact answer means for each contact: its heat, its state and its events.

use glam::{DVec3, Vec3Swizzles};

use super::ExactBody;
use crate::body::Outbox;
use crate::body::contact::{Outcome, blow_to_come, clash};
use crate::mechanics::collision::collide::Placed;
use crate::mechanics::contact::footprint::is_round;
use crate::mechanics::contact::supports::Support;
use crate::mechanics::single::PackedLoad;
use crate::mechanics::spatial::Spatial;
use crate::mechanics::tolerance::AGREEMENT;

impl ExactBody<'_> {
    /// Counts heat, notes each contact's state, and tells fixed and kinematic supports of changed loads.
    pub fn commit_contacts(&mut self, post: &mut Outbox<'_>) {
        let is_accelerating = self.exact.trial.velocity != self.body.velocity;
        for index in 0..self.body.neighbours.len() {
            let places = if self.body.neighbours[index].is_lower { self.places_of(index) } else { 0..0 };
            if self.body.neighbours[index].is_lower {
                let mut outcome = Outcome::default();
                places.clone().for_each(|place| outcome.add(self.commit_support(place)));
                self.body.conclude(index, outcome);
                if !self.body.neighbours[index].is_dynamic
                    && (!places.is_empty() || self.body.neighbours[index].bond.is_some())
                {
                    let offset = self.exact.supports[places.clone()].first().map(|support| support.patch.offset);
                    let load = self.solved_load(places.clone());
                    self.body.tell_anchor(index, load, offset.unwrap_or_default(), AGREEMENT, post);
                }
            }
            let neighbour = &mut self.body.neighbours[index];
            if let Some(bond) = neighbour.bond.as_ref() {
                neighbour.keep_steady(PackedLoad::of(bond.load), is_accelerating);
                let part = |support: &Support| PackedLoad::of(support.patch.load(&support.answer.impulse));
                neighbour.keep_parts(self.exact.supports[places].iter().map(part));
            }
            neighbour.has_started_together = false;
        }
    }

    fn commit_support(&mut self, place: usize) -> Outcome {
        let (support, contact) = (&self.exact.supports[place], &self.exact.terms[place]);
        let (neighbour, seconds) = (&self.body.neighbours[contact.neighbour], self.body.laws.seconds);
        let (impulse, scale) = (support.answer.impulse, contact.scale);
        let (relative, slip) = (support.relative(self.exact.trial.velocity), support.slip(self.exact.trial.velocity));
        let slides =
            !self.exact.trial.holds_fast && slip > scale.slip() && !(support.is_loaded() && support.answer.sticks);
        let turning = relative.normal.yz().extend(relative.tangent.z);
        let mut heat = 0.0;
        if slides || contact.began_kinetic {
            heat += (-impulse.friction.dot(contact.first_slip + relative.tangent) / 2.0).max(0.0);
        }
        if support.grip.rolling > 0.0 {
            let first = support.patch.relative(self.body.velocity, self.velocity_of(neighbour)).normal.yz();
            heat += (-impulse.rolling.dot(first + turning.xy()) / 2.0).max(0.0);
        }
        let closing = |own: Spatial| {
            let theirs = neighbour.motion.velocity_at(self.frame(), &self.body.laws);
            [support.patch.relative(own, theirs), relative]
                .map(|motion| -impulse.normal.dot(motion.normal) / impulse.normal.x)
        };
        let gaps = support.patch.corners.iter().map(|corner| corner.gap + corner.row.dot(relative.normal) * seconds);
        let is_heard = self.body.laws.has_sound && support.is_loaded() && !contact.was_struck;
        let turns = turning.length() * scale.size > scale.slip();
        let rolls = || {
            let theirs = neighbour.motion.pose_at(self.frame(), &self.body.laws).rotation;
            let own = Placed::new(&self.body.profile.solid, DVec3::ZERO, self.body.pose.rotation);
            let other = Placed::new(&neighbour.profile.solid, support.patch.offset, theirs);
            let spin = self.exact.trial.velocity.angular - self.velocity_of(neighbour).angular;
            is_round([&own, &other], support.patch.normal(), spin)
        };
        let outcome = Outcome {
            touches: support.is_loaded() || neighbour.is_touched_at(gaps.fold(f64::INFINITY, f64::min), scale),
            slides,
            turns,
            rolls: turns && rolls(),
            normal: impulse.normal.x,
            friction: impulse.friction.xy().length(),
            overlap: if contact.was_struck { 0.0 } else { (-support.patch.gap).max(0.0) as f32 },
            heat,
            slip,
            clash: if is_heard { clash(impulse.normal.x, closing(self.body.velocity), scale) } else { 0.0 },
            to_come: match support.is_loaded() {
                _ if neighbour.touch().is_some() || support.give.is_some() => 0.0,
                true => {
                    let theirs = Some(neighbour.profile.mass()).filter(|mass| mass.is_finite()).unwrap_or(0.0);
                    blow_to_come(impulse.normal.x, closing(self.exact.trial.free), theirs.max(self.body.inertia.mass))
                }
                // The gap has closed with no impulse, so all of the blow is to come.
                false => {
                    let own = support.patch.response(support.patch.origin, &self.exact.trial.mobility.matrix());
                    (-relative.normal.x).max(0.0) / (own.normal.x_axis.x + neighbour.profile.mass().recip())
                }
            },
        };
        if slides != contact.is_kinetic {
            self.set_kinetic(place, slides);
        }
        if outcome.touches { outcome } else { Outcome::default() }
    }
}
