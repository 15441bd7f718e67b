//! Telling neighbours of a motion that they would not predict.

use std::sync::Arc;

use glam::DVec3;

use super::dynamic::Dynamic;
use super::message::{Letter, StateChange};
use super::motion::{Motion, level};
use super::order::news_delivery;
use super::{Outbox, Stage};
use crate::mail::Delivery;
use crate::mechanics::rough::Packed;
use crate::mechanics::spatial::Spatial;

impl Dynamic {
    /// Tells every dynamic neighbour. Fixed and kinematic ones have no use for it.
    pub(super) fn announce(&mut self, motion: Motion, post: &mut Outbox<'_>) {
        self.is_unranked |= (motion.level, motion.substeps) != (self.announced.level, self.announced.substeps);
        self.announced = Arc::new(motion);
        (self.broadcast, self.is_broadcast_due) = (self.announced.clone(), false);
        let delivery = news_delivery(&motion, post);
        for neighbour in self.neighbours.iter().filter(|neighbour| neighbour.is_dynamic) {
            post.send(&neighbour.address, delivery, Letter::State(StateChange::Moved(self.broadcast.clone())));
        }
    }

    pub(super) fn announce_if_news(&mut self, frame: u64, post: &mut Outbox<'_>) {
        let substeps = self.plan_relaxation(frame);
        let (profile, laws) = (&*self.profile, &*self.laws);
        let motion = Motion {
            frame,
            pose: self.pose,
            velocity: Spatial::new(self.velocity.linear, self.coming_spin),
            level: level(self.pose.position, profile.thickness, self.announced.level, laws),
            bearing: self.bearing().normalize_or_zero().as_vec3(),
            substeps,
            lead: if substeps > 0 { Packed::of(self.lead(substeps)) } else { Packed::default() },
            loaded: if substeps > 0 { self.relaxation.loaded } else { 0 },
            falls: !self.is_still
                && self.pushes.is_empty()
                && self.influences.is_none()
                && self.neighbours.iter().all(|neighbour| !neighbour.is_loaded()),
            is_piled: self.is_piled(),
            is_wedged: self.is_wedged,
            is_linked: self.is_linked(),
            is_jointed: self.is_jointed(),
            is_jolted: false,
            is_steered: false,
            detour: glam::Vec3::ZERO,
            detours: 0,
        };
        let (told, pose) = (&*self.broadcast, self.broadcast.pose_at(frame, laws));
        let (velocity, error) = (told.velocity_at(frame, laws), motion.pose.distance(pose, profile.radius));
        let speed_error = (motion.velocity - velocity).speed(profile.radius);
        let is_ranked_alike = (motion.level, substeps) == (told.level, told.substeps);
        let is_roughly_known = error + speed_error * laws.seconds < profile.scale.margin() / 4.0;
        if substeps > 0 && self.was_relaxed && !self.is_broadcast_due && is_ranked_alike && is_roughly_known {
            return self.tell_partners(motion, post);
        }
        let is_news = self.announced.substeps > 0
            || !is_ranked_alike
            || (motion.falls, motion.is_piled) != (told.falls, told.is_piled)
            || (motion.is_linked, motion.is_jointed) != (told.is_linked, told.is_jointed)
            || motion.bearing.distance_squared(told.bearing) > 0.1
            || error > profile.scale.drift()
            || speed_error > 1e-3 * profile.scale.stillness()
            || (motion.velocity == Spatial::ZERO) != (velocity == Spatial::ZERO);
        if is_news {
            self.announce(motion, post);
        }
    }

    /// Those that will solve a contact with it need its exact pose: upper partners, and lower ones that may rise above it.
    fn tell_partners(&mut self, motion: Motion, post: &mut Outbox<'_>) {
        self.announced = Arc::new(motion);
        let state = &self.relaxation;
        let uppers = state.uppers.iter().map(|upper| &self.neighbours[upper.neighbour as usize]);
        let lowers = state.contacts.iter().map(|contact| &self.neighbours[contact.neighbour()]);

        let lowers = lowers.filter(|lower| lower.is_unranked && lower.substeps > 0);
        self.is_broadcast_due = lowers.clone().next().is_some();
        for partner in uppers.chain(lowers) {
            let news = StateChange::Moved(self.announced.clone());
            post.send(&partner.address, Delivery::At(Stage::Meet.during(motion.frame)), Letter::State(news));
        }
    }

    /// The sum of the normal loads that hold it up.
    fn bearing(&self) -> DVec3 {
        if self.was_relaxed || self.is_wedged || self.uppers().any(|upper| upper.substeps > 0) {
            // A contact above it may be among those that it solves, and one below it not.
            let pushes = self.loaded().map(|neighbour| neighbour.load().normal.linear);
            return pushes.filter(|push| push.dot(self.laws.gravity) < 0.0).sum();
        }
        self.supports.iter().map(|support| support.patch.normal() * support.answer.impulse.normal.x).sum()
    }
}
