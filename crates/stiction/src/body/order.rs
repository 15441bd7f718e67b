//! The coordinator's mail, and what a dynamic body does about it before the frame's physics.

use std::sync::Arc;

use glam::{DQuat, DVec3};

use super::dynamic::Dynamic;
use super::message::{Letter, StateChange};
use super::motion::Motion;
use super::neighbour::Neighbour;
use super::report::{EventKind, Report};
use super::{Address, Outbox, Profile, Push, Stage};
use crate::mail::{Delivery, Id, Stamp};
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
    let is_sudden = motion.is_jolted
        && (motion.velocity != Spatial::ZERO || motion.detours > 0)
        && post.turn() <= Stage::Jolt.during(motion.frame);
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
