//! The coordinator's mail, and what a dynamic body does about it before the frame's physics.

use std::sync::Arc;

use glam::{DQuat, DVec3};

use super::dynamic::Dynamic;
use super::ledger;
use super::message::{Letter, StateChange};
use super::motion::Motion;
use super::neighbour::Neighbour;
use super::report::{EventKind, Report};
use super::{Address, BehaviourSlot, Hand, Laws, Move, Outbox, Profile, Push, Stage, Tie};
use crate::mail::{Delivery, Id, Stamp};

use crate::mechanics::spatial::Spatial;
use crate::mechanics::surface::Surface;

pub(crate) type Happenings = Arc<[(EventKind, Option<Arc<str>>)]>;

#[derive(Clone, Debug)]
pub(crate) enum Order {
    /// The body's first mail.
    Start,
    /// This body has come near, and wants an introduction if it is dynamic.
    Near {
        address: Address,
        is_dynamic: bool,
        is_magnet: bool,
    },
    Far(Id),
    /// An impulse and moment in world axes, at a point in the body's axes.
    Impulse(Box<(Spatial, DVec3)>),
    Push(Box<Push>),
    ClearPushes,
    SetVelocity(Box<(Option<DVec3>, Option<DVec3>)>),
    SetPose(Box<(Option<DVec3>, Option<DQuat>)>),
    SetSurface(Box<Surface>),
    SetLaws(Arc<Laws>),
    /// All its links.
    SetLinks(Box<[Tie]>),
    /// A hand takes hold at a point in the body's axes.
    Grab(Box<(Hand, DVec3)>),
    MoveHand(Box<(String, Option<DVec3>, Option<DQuat>)>),
    Release(Box<str>),
    MoveTo(Box<Move>),
    Freeze,
    Thaw,
    Attach(Arc<BehaviourSlot>),
    Detach(Box<str>),
    /// What happened to the body in this frame, and with whom, for its behaviours.
    Events(Happenings),
    Leave,
    Census,
    Save,
    /// Asks for the forces on it as they stand, for a subscriber that has just begun to listen.
    Account,
}

impl Order {
    /// The word in traces for an order that comes from an action, and its vector with a unit.
    pub fn summary(&self) -> Option<(&'static str, Option<(DVec3, &'static str)>)> {
        let either = |both: Spatial, linear: [&'static str; 2], angular: [&'static str; 2]| {
            let is_angular = both.linear == DVec3::ZERO && both.angular != DVec3::ZERO;
            let ([says, unit], vector) = if is_angular { (angular, both.angular) } else { (linear, both.linear) };
            (says, Some((vector, unit)))
        };
        Some(match self {
            Self::Start => ("add", None),
            Self::Impulse(parts) => either(parts.0, ["impulse", "N·s"], ["angular_impulse", "N·m·s"]),
            Self::Push(push) if push.initial == Spatial::ZERO => {
                either(push.ramp, ["force_ramp", "N/s"], ["torque_ramp", "N·m/s"])
            }
            Self::Push(push) => either(push.initial, ["force", "N"], ["torque", "N·m"]),
            Self::ClearPushes => ("clear_forces", None),
            Self::SetVelocity(parts) => match **parts {
                (Some(velocity), _) => ("velocity", Some((velocity, "m/s"))),
                (None, spin) => ("angular_velocity", spin.map(|spin| (spin, "rad/s"))),
            },
            Self::SetPose(parts) => parts.0.map_or(("rotation", None), |position| ("position", Some((position, "m")))),
            Self::SetSurface(_) => ("material", None),
            Self::Leave => ("remove", None),
            Self::Grab(parts) => ("grab", Some((parts.1, "m"))),
            Self::MoveHand(parts) => ("move_hand", parts.1.map(|position| (position, "m"))),
            Self::Release(_) => ("release", None),
            Self::MoveTo(parts) => ("target", parts.position.map(|position| (position, "m"))),
            Self::SetLinks(_) => ("links", None),
            Self::Freeze => ("freeze", None),
            Self::Thaw => ("thaw", None),
            _ => return None,
        })
    }
}

/// When a dynamic neighbour should read news of `motion`. A jolt may call for a wider search before the frame.
pub(super) fn news_delivery(motion: &Motion, post: &Outbox<'_>) -> Delivery {
    let is_sudden = motion.is_jolted
        && (motion.velocity != Spatial::ZERO || motion.detours > 0)
        && post.turn() <= Stage::Jolt.during(motion.frame);
    Delivery::At(if is_sudden { Stage::Jolt } else { Stage::Meet }.during(motion.frame))
}

pub(super) fn introduce(
    to: &Address,
    profile: &Arc<Profile>,
    motion: &Arc<Motion>,
    laws: &Laws,
    post: &mut Outbox<'_>,
) {
    let introduction = StateChange::Introduction(post.address().clone(), profile.clone(), motion.clone());
    post.send(to, news_delivery(&motion.at(post.turn().frame, laws), post), Letter::State(introduction));
}

impl Dynamic {
    pub(super) fn obey(&mut self, order: Order, post: &mut Outbox<'_>) {
        let frame = post.turn().frame;
        match order {
            // These are for the resident, or for an anchor.
            Order::Census
            | Order::Save
            | Order::Freeze
            | Order::Thaw
            | Order::Attach(_)
            | Order::Detach(_)
            | Order::Events(_)
            | Order::MoveTo(_) => return,
            Order::Account => return self.account_as_it_stands(post),
            Order::Near { address, is_dynamic, is_magnet } => {
                self.knows_magnets |= is_magnet;
                if is_magnet || self.profile.magnet.is_some() {
                    post.book(Stage::Attract.during(frame));
                }
                if is_dynamic {
                    introduce(&address, &self.profile, &self.broadcast, &self.laws, post);
                }
                return;
            }
            Order::Far(id) => {
                if !self.forget(id) {
                    return;
                }
            }
            Order::Start => self.jolt(self.boundary, self.velocity, post),
            Order::Impulse(parts) => {
                let (impulse, point) = *parts;
                let rotation = self.boundary.rotation;
                let change = self.inertia.mobility(rotation).apply(impulse.about(-(rotation * point)));
                ledger::enter("action", None, impulse.linear, post);
                self.jolt(self.boundary, self.velocity + change, post);
            }
            Order::SetVelocity(parts) => {
                let (linear, angular) = *parts;
                let velocity =
                    Spatial::new(linear.unwrap_or(self.velocity.linear), angular.unwrap_or(self.velocity.angular));
                ledger::enter("action", None, (velocity - self.velocity).linear * self.inertia.mass, post);
                self.jolt(self.boundary, velocity, post);
            }
            Order::SetPose(parts) => {
                let (position, rotation) = *parts;
                let pose = self.boundary.with(position, rotation, -self.profile.solid.centre());
                self.jolt(pose, self.velocity, post);
                self.unsettle(post.new_stamp(), post);
            }
            Order::Push(push) => self.pushes.push(*push),
            Order::ClearPushes => self.pushes.retain(|push| push.hand.is_some()),
            Order::Grab(parts) => self.grab(parts.0, parts.1, frame),
            Order::MoveHand(parts) => self.move_hand(&parts.0, parts.1, parts.2),
            Order::Release(name) => self.release(&name),
            Order::SetLinks(ties) => self.set_links(&ties, post),
            Order::SetLaws(laws) => {
                if std::mem::replace(&mut self.laws, laws).wind == self.laws.wind || self.profile.drag.is_none() {
                    return;
                }
            }
            Order::SetSurface(surface) => {
                self.profile = Arc::new(Profile { surface: *surface, ..Profile::clone(&self.profile) });
                for neighbour in self.neighbours.iter().filter(|neighbour| neighbour.is_dynamic) {
                    introduce(&neighbour.address, &self.profile, &self.broadcast, &self.laws, post);
                }
                self.patches_are_stale = true;
            }
            Order::Leave => return self.leave(post),
        }
        self.is_unbalanced = true;
        post.book(if self.knows_magnets { Stage::Attract } else { Stage::Meet }.during(frame));
    }

    pub(super) fn welcome(&mut self, address: &Address, profile: &Arc<Profile>, motion: &Arc<Motion>, frame: u64) {
        let place = self.ids.binary_search(&address.id);
        match place {
            Ok(index) => self.neighbours[index].profile = profile.clone(),
            Err(index) => {
                let mut neighbour = Neighbour::new(address.clone(), profile.clone(), motion.clone());
                if motion.velocity_at(frame, &self.laws).linear == self.velocity.linear
                    && self.trial.frame.is_none() | (motion.frame == frame && motion.is_jolted)
                {
                    // Two that start together have no impact, so their first load is a steady one.
                    neighbour.record().earlier_press = f32::INFINITY;
                }
                if self.neighbours.len() == self.neighbours.capacity() {
                    self.neighbours.reserve_exact(2 + self.neighbours.len() / 8);
                }
                self.ids.insert(index, address.id);
                self.neighbours.insert(index, neighbour);
                self.contacts
                    .iter_mut()
                    .filter(|contact| contact.neighbour >= index)
                    .for_each(|contact| contact.neighbour += 1);
                self.mark_changed();
            }
        }
        self.neighbours[place.unwrap_or_else(|index| index)].learn(motion, &self.profile, &self.laws);
        // A wedged body would otherwise not look at a new material, or at what is put into it.
        self.is_unbalanced |= place.is_ok() || motion.is_jolted && motion.frame == frame;
        (self.patches_are_stale, self.has_news) = (true, true);
    }

    /// Drops a neighbour, and says whether it bore on the body.
    pub(super) fn forget(&mut self, id: Id) -> bool {
        let Some(index) = self.find(id) else { return false };
        self.drop_support(index);
        self.ids.remove(index);
        let neighbour = self.neighbours.remove(index);
        if self.neighbours.capacity() > 4 + self.neighbours.len() * 5 / 4 {
            self.neighbours.shrink_to(self.neighbours.len() + 1);
        }
        self.contacts.iter_mut().filter(|contact| contact.neighbour > index).for_each(|contact| contact.neighbour -= 1);
        if neighbour.touch().is_some() {
            self.laws.report(Report::Event(self.id, EventKind::ContactEnded, Some(id)));
        }
        self.mark_changed();
        let touched = neighbour.touch().is_some() || neighbour.is_loaded();
        self.patches_are_stale |= touched;
        self.drop_pull(id) || touched
    }

    /// Acts on news that neighbour `index` may no longer bear this body.
    pub(super) fn lose_support(&mut self, index: usize, stamp: Stamp, post: &mut Outbox<'_>) {
        let neighbour = &mut self.neighbours[index];
        let is_beneath = neighbour.is_beneath(&self.announced);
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
    fn unsettle(&mut self, stamp: Stamp, post: &mut Outbox<'_>) {
        self.seen.insert(stamp);
        let frame = post.turn().frame;
        self.announced = Arc::new(Motion {
            falls: self.influences.is_none(),
            is_piled: false,
            ..self.announced.at(frame, &self.laws)
        });
        self.broadcast = self.announced.clone();
        (self.is_still, self.is_unbalanced, self.patches_are_stale) = (false, true, true);
        for neighbour in self.neighbours.iter_mut().filter(|neighbour| neighbour.is_dynamic) {
            if neighbour.is_beneath(&self.announced) {
                let news = StateChange::Moved(self.broadcast.clone());
                post.send(&neighbour.address, Delivery::At(Stage::Meet.during(frame)), Letter::State(news));
            } else {
                neighbour.unload();
                post.forward(
                    &neighbour.address,
                    Delivery::NextRound,
                    stamp,
                    Letter::State(StateChange::Unsettled(self.broadcast.clone())),
                );
            }
        }
    }

    pub(super) fn end_contacts(&self) {
        for neighbour in self.neighbours.iter().filter(|neighbour| neighbour.touch().is_some()) {
            self.laws.report(Report::Event(self.id, EventKind::ContactEnded, Some(neighbour.address.id)));
        }
    }

    fn leave(&mut self, post: &mut Outbox<'_>) {
        let stamp = post.new_stamp();
        self.end_contacts();
        for neighbour in self.neighbours.drain(..) {
            post.forward(&neighbour.address, Delivery::NextRound, stamp, Letter::State(StateChange::Gone));
        }
        self.laws.report(Report::Left(self.id, self.heat));
        (self.ids, self.contacts, self.supports, self.has_left) = (Vec::new(), Vec::new(), Vec::new(), true);
    }
}
