//! The coordinator's mail, and what a dynamic body does about it before the frame's physics.

use std::sync::Arc;

use glam::{DQuat, DVec3};

use super::dynamic::Dynamic;
use super::message::{Letter, StateChange};
use super::motion::{Motion, level};
use super::neighbour::Neighbour;
use super::report::{EventKind, Report};
use super::{Address, Outbox, Profile, Push, Stage};
use crate::mail::{Delivery, Id, Stamp};
use crate::mechanics::collide::{Placed, separate};
use crate::mechanics::pose::Pose;
use crate::mechanics::spatial::Spatial;
use crate::mechanics::surface::Surface;

#[derive(Clone, Debug)]
pub(crate) enum Order {
    /// The body's first mail.
    Start,
    /// This body has come near, and wants an introduction if it is dynamic.
    Near {
        address: Address,
        is_dynamic: bool,
    },
    Far(Id),
    /// An impulse and moment in world axes, at a point in the body's axes.
    Impulse(Spatial, DVec3),
    Push(Box<Push>),
    ClearPushes,
    SetVelocity(Option<DVec3>, Option<DVec3>),
    SetPose(Option<DVec3>, Option<DQuat>),
    SetSurface(Surface),
    Leave,
    Census,
}

/// When a dynamic neighbour should read news of `motion`. A jolt may call for a wider search before the frame.
pub(super) fn news_delivery(motion: &Motion, post: &Outbox<'_>) -> Delivery {
    let is_sudden =
        motion.is_jolted && motion.velocity != Spatial::ZERO && post.turn() < Stage::Jolt.during(motion.frame);
    Delivery::At(if is_sudden { Stage::Jolt } else { Stage::Meet }.during(motion.frame))
}

pub(super) fn introduce(to: &Address, profile: &Arc<Profile>, motion: Motion, post: &mut Outbox<'_>) {
    let introduction = StateChange::Introduction(Box::new((post.address().clone(), profile.clone(), motion)));
    post.send(to, news_delivery(&motion, post), Letter::State(introduction));
}

impl Dynamic {
    pub(super) fn obey(&mut self, order: Order, post: &mut Outbox<'_>) {
        let frame = post.turn().frame;
        match order {
            Order::Census => return self.census(),
            Order::Near { address, is_dynamic } => {
                if is_dynamic {
                    introduce(&address, &self.profile, self.announced.at(frame, &self.laws), post);
                }
                return;
            }
            Order::Far(id) => {
                if !self.forget(id) {
                    return;
                }
            }
            Order::Start => self.jolt(self.boundary, self.velocity, post),
            Order::Impulse(impulse, point) => {
                let rotation = self.boundary.rotation;
                let change = self.inertia.mobility(rotation).apply(impulse.about(-(rotation * point)));
                self.jolt(self.boundary, self.velocity + change, post);
            }
            Order::SetVelocity(linear, angular) => {
                let velocity =
                    Spatial::new(linear.unwrap_or(self.velocity.linear), angular.unwrap_or(self.velocity.angular));
                self.jolt(self.boundary, velocity, post);
            }
            Order::SetPose(position, rotation) => {
                let Pose { position: old_position, rotation: old_rotation } = self.boundary;
                let pose =
                    Pose { position: position.unwrap_or(old_position), rotation: rotation.unwrap_or(old_rotation) };
                self.jolt(pose, self.velocity, post);
                self.unsettle(post.new_stamp(), post);
            }
            Order::Push(push) => self.pushes.push(*push),
            Order::ClearPushes => self.pushes.clear(),
            Order::SetSurface(surface) => {
                self.profile = Arc::new(Profile { surface, ..Profile::clone(&self.profile) });
                for neighbour in &mut self.neighbours {
                    neighbour.law = self.laws.pairing.between(&surface, &neighbour.profile.surface);
                    if neighbour.is_dynamic {
                        introduce(&neighbour.address, &self.profile, self.announced.at(frame, &self.laws), post);
                    }
                }
                self.patches_are_stale = true;
            }
            Order::Leave => return self.leave(post),
        }
        self.is_unbalanced = true;
        post.book(Stage::Meet.during(frame));
    }

    /// Starts the frame from a pose and velocity that the body's own motion did not lead to.
    fn jolt(&mut self, pose: Pose, velocity: Spatial, post: &mut Outbox<'_>) {
        let frame = post.turn().frame;
        let level = level(pose.position, self.profile.solid.thickness(), self.announced.level, &self.laws);
        let Motion { bearing, falls, substeps, .. } = self.announced;
        let motion = Motion { level, bearing, falls, substeps, ..Motion::starting(frame, pose, velocity, &self.laws) };
        (self.boundary, self.pose, self.velocity) = (pose, motion.pose, velocity);
        self.coming_spin = self.inertia.precess(self.pose.rotation, velocity.angular, self.laws.seconds);
        (self.is_still, self.is_wedged, self.patches_are_stale) = (false, false, true);
        self.announce(motion, post);
        self.watch_bounds(frame);
        if velocity != Spatial::ZERO {
            post.book(Stage::Jolt.during(frame));
        }
    }

    /// Takes out of a jolt's first half step whatever would carry the body into a neighbour.
    pub(super) fn shorten_half_step(&mut self, post: &mut Outbox<'_>) {
        let frame = post.turn().frame;
        self.watch_bounds(frame);
        if !self.announced.is_jolted || self.announced.frame != frame || self.velocity == Spatial::ZERO {
            return;
        }
        let whole = self.velocity * (self.laws.seconds / 2.0);
        let mut step = whole;
        let own = Placed::new(self.profile.solid, DVec3::ZERO, self.boundary.rotation);
        let meet = |neighbour: &Neighbour| {
            let motion = neighbour.motion.at(frame, &self.laws);
            let (start, scale) = (motion.start(&self.laws), self.profile.scale.smaller(neighbour.scale));
            let other = Placed::new(neighbour.profile.solid, start.position - self.boundary.position, start.rotation);
            (other, separate(&own, &other, scale.skin()), motion.velocity, scale)
        };
        let met: Vec<_> = self.neighbours.iter().map(meet).collect();
        let floors: Vec<_> =
            met.iter().filter(|(_, separation, _, scale)| separation.distance <= scale.slop()).collect();
        // Twice, since keeping off one neighbour may lead into another.
        for (other, separation, velocity, scale) in met.iter().chain(&met) {
            let is_seam = floors.iter().any(|(floor, standing, ..)| {
                standing.normal.dot(separation.normal) < 1.0 - 1e-6
                    && other.top(standing.normal) <= floor.top(standing.normal) + scale.slop()
            });
            if is_seam {
                continue;
            }
            let skin = scale.skin();
            let normal = separation.normal;
            for point in separation.points(&own, other) {
                let theirs = velocity.at(point.position - other.centre) * (self.laws.seconds / 2.0);
                let excess = |step: Spatial| (theirs - step.at(point.position)).dot(normal) - point.gap.max(0.0);
                if excess(step) > skin && excess(Spatial::along(step.linear)) < excess(step) - skin {
                    step.angular = DVec3::ZERO;
                }
                if excess(step) > skin {
                    step.linear += normal * excess(step).min(-step.linear.dot(normal)).max(0.0);
                }
            }
        }
        if step != whole {
            self.pose = self.boundary.moved(step);
            self.announce(Motion { pose: self.pose, ..self.announced }, post);
            self.watch_bounds(frame);
        }
    }

    pub(super) fn welcome(&mut self, address: Address, profile: Arc<Profile>, motion: Motion) {
        let law = self.laws.pairing.between(&self.profile.surface, &profile.surface);
        let place = self.ids.binary_search(&address.id);
        match place {
            Ok(index) => {
                let known = &mut self.neighbours[index];
                (known.profile, known.law) = (profile, law);
            }
            Err(index) => {
                self.ids.insert(index, address.id);
                let mut neighbour = Neighbour::new(address, profile, motion, law);
                if motion.velocity.linear == self.velocity.linear {
                    // Two that start together have no impact, so their first load is a steady one.
                    neighbour.earlier_press = f64::INFINITY;
                }
                self.neighbours.insert(index, neighbour);
                self.contacts
                    .iter_mut()
                    .filter(|contact| contact.neighbour >= index)
                    .for_each(|contact| contact.neighbour += 1);
                self.mark_changed();
            }
        }
        self.neighbours[place.unwrap_or_else(|index| index)].learn(&motion, &self.profile, &self.laws);
        self.patches_are_stale = true;
    }

    /// Drops a neighbour, and says whether the two were in contact.
    pub(super) fn forget(&mut self, id: Id) -> bool {
        let Some(index) = self.find(id) else { return false };
        self.ids.remove(index);
        let neighbour = self.neighbours.remove(index);
        if let Some(place) = self.place_of(index) {
            self.contacts.remove(place);
            self.supports.remove(place);
        }
        self.contacts.iter_mut().filter(|contact| contact.neighbour > index).for_each(|contact| contact.neighbour -= 1);
        if neighbour.touch.is_some() {
            self.laws.report(Report::Event(self.id, EventKind::ContactEnded, Some(id)));
        }
        self.mark_changed();
        let touched = neighbour.touch.is_some() || !neighbour.load.is_zero();
        self.patches_are_stale |= touched;
        touched
    }

    /// Acts on news that neighbour `index` may no longer bear this body.
    pub(super) fn lose_support(&mut self, index: usize, stamp: Stamp, post: &mut Outbox<'_>) {
        let neighbour = &mut self.neighbours[index];
        let was_carried = neighbour.is_lower && !neighbour.load.is_zero();
        if was_carried {
            neighbour.unload();
        }
        let from = neighbour.id;
        if was_carried || self.seen.has(stamp) && neighbour.is_lower {
            if self.seen.has(stamp) { post.drop_duplicate(from, stamp) } else { self.unsettle(stamp, post) }
        }
        post.book(Stage::Meet.during(post.turn().frame));
    }

    /// Floods all that this body carries. They start from free fall, and those that are still borne hear so.
    fn unsettle(&mut self, stamp: Stamp, post: &mut Outbox<'_>) {
        self.seen.insert(stamp);
        let frame = post.turn().frame;
        self.announced = Motion { falls: true, ..self.announced.at(frame, &self.laws) };
        self.broadcast = self.announced;
        (self.is_still, self.is_unbalanced, self.patches_are_stale) = (false, true, true);
        for neighbour in self.neighbours.iter_mut().filter(|neighbour| neighbour.is_dynamic) {
            if neighbour.is_lower {
                let news = StateChange::Moved(Arc::new(self.announced));
                post.send(&neighbour.address, Delivery::At(Stage::Meet.during(frame)), Letter::State(news));
            } else {
                neighbour.unload();
                post.forward(
                    &neighbour.address,
                    Delivery::NextRound,
                    stamp,
                    Letter::State(StateChange::Unsettled(Arc::new(self.announced))),
                );
            }
        }
    }

    fn leave(&mut self, post: &mut Outbox<'_>) {
        let stamp = post.new_stamp();
        for neighbour in self.neighbours.drain(..) {
            post.forward(&neighbour.address, Delivery::NextRound, stamp, Letter::State(StateChange::Gone));
            if neighbour.touch.is_some() {
                self.laws.report(Report::Event(self.id, EventKind::ContactEnded, Some(neighbour.id)));
            }
        }
        self.laws.report(Report::Left(self.id, self.heat));
        (self.ids, self.contacts, self.supports, self.has_left) = (Vec::new(), Vec::new(), Vec::new(), true);
    }
}
