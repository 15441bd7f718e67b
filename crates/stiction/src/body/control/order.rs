//! The coordinator's mail, and what a dynamic body does about it before the frame's physics.

use std::sync::Arc;

use glam::{DQuat, DVec3};
use parking_lot::Mutex;

use crate::body::dig::motion::Motion;
use crate::body::ledger;
use crate::body::message::{Letter, StateChange};
use crate::body::report::EventKind;
use crate::body::rigid::RigidBody;
use crate::body::{Address, Attached, Branch, Covering, Hand, Laws, Move, Outbox, Profile, Push, Resident, Stage, Tie};
use crate::mail::{Delivery, Id};

use crate::mechanics::spatial::Spatial;
use crate::words::Deed;

pub(crate) type Happenings = Arc<[(EventKind, Option<Arc<str>>)]>;

/// Carries what cannot be cloned. The first to open it takes that.
pub(crate) struct Parcel<Content>(Arc<Mutex<Option<Content>>>);

impl<Content> Parcel<Content> {
    pub fn of(content: Content) -> Self {
        Self(Arc::new(Mutex::new(Some(content))))
    }

    pub fn take(&self) -> Option<Content> {
        self.0.lock().take()
    }
}

impl<Content> Clone for Parcel<Content> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<Content> std::fmt::Debug for Parcel<Content> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("a parcel")
    }
}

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
    SetSurface(Box<Covering>),
    /// For a character, at this speed.
    Jump(f64),
    SetLaws(Arc<Laws>),
    /// All its links.
    SetLinks(Box<[Tie]>),
    SetBranch(Option<Branch>),
    /// A hand takes hold at a point in the body's axes.
    Grab(Box<(Hand, DVec3)>),
    MoveHand(Box<(String, Option<DVec3>, Option<DQuat>)>),
    Release(Box<str>),
    MoveTo(Box<Move>),
    Freeze,
    Thaw,
    Attach(Parcel<Attached>),
    Detach(Box<str>),
    /// Gives its behaviours to the coordinator, for a rewind.
    HandBack,
    /// What happened to the body in this frame, and with whom, for its behaviours.
    Events(Happenings),
    Leave,
    Census,
    Save,
    /// Asks for its state for a keyframe, and puts such a state in its place.
    Keep,
    Become(Parcel<Resident>),
    /// Asks for the forces on it as they stand, for a subscriber that has just begun to listen.
    Account,
}

impl Order {
    /// What an order that comes from an action does, and its vector with a unit.
    pub fn summary(&self) -> Option<(Deed, Option<(DVec3, &'static str)>)> {
        let either = |both: Spatial, linear: (Deed, &'static str), angular: (Deed, &'static str)| {
            let is_angular = both.linear == DVec3::ZERO && both.angular != DVec3::ZERO;
            let ((deed, unit), vector) = if is_angular { (angular, both.angular) } else { (linear, both.linear) };
            (deed, Some((vector, unit)))
        };
        Some(match self {
            Self::Start => (Deed::Add, None),
            Self::Impulse(parts) => either(parts.0, (Deed::Impulse, "N·s"), (Deed::AngularImpulse, "N·m·s")),
            Self::Push(push) if push.initial == Spatial::ZERO => {
                either(push.ramp, (Deed::ForceRamp, "N/s"), (Deed::TorqueRamp, "N·m/s"))
            }
            Self::Push(push) => either(push.initial, (Deed::Force, "N"), (Deed::Torque, "N·m")),
            Self::ClearPushes => (Deed::ClearForces, None),
            Self::SetVelocity(parts) => match **parts {
                (Some(velocity), _) => (Deed::Velocity, Some((velocity, "m/s"))),
                (None, spin) => (Deed::AngularVelocity, spin.map(|spin| (spin, "rad/s"))),
            },
            Self::SetPose(parts) => {
                parts.0.map_or((Deed::Rotation, None), |position| (Deed::Position, Some((position, "m"))))
            }
            Self::SetSurface(covering) => match **covering {
                Covering::Materials(..) => (Deed::Material, None),
                Covering::Belt(velocity) => (Deed::SurfaceVelocity, Some((velocity, "m/s"))),
                Covering::Walk(velocity) => (Deed::Walk, Some((velocity, "m/s"))),
                Covering::Effort(_) => return None,
            },
            Self::Jump(speed) => (Deed::Jump, Some((DVec3::Y * *speed, "m/s"))),
            Self::Leave => (Deed::Remove, None),
            Self::Grab(parts) => (Deed::Grab, Some((parts.1, "m"))),
            Self::MoveHand(parts) => (Deed::MoveHand, parts.1.map(|position| (position, "m"))),
            Self::Release(_) => (Deed::Release, None),
            Self::MoveTo(parts) => (Deed::Target, parts.position.map(|position| (position, "m"))),
            Self::SetLinks(_) => (Deed::Links, None),
            Self::Freeze => (Deed::Freeze, None),
            Self::Thaw => (Deed::Thaw, None),
            _ => return None,
        })
    }
}

/// When a dynamic neighbour should read news of `motion`. A jolt may call for a wider search before the frame.
pub(crate) fn news_delivery(motion: &Motion, post: &Outbox<'_>) -> Delivery {
    let is_sudden = motion.is_jolted
        && (motion.velocity != Spatial::ZERO || motion.detours > 0)
        && post.turn() <= Stage::Jolt.during(motion.frame);
    Delivery::At(if is_sudden { Stage::Jolt } else { Stage::Meet }.during(motion.frame))
}

pub(crate) fn introduce(
    to: &Address,
    profile: &Arc<Profile>,
    motion: &Arc<Motion>,
    laws: &Laws,
    post: &mut Outbox<'_>,
) {
    let introduction = StateChange::Introduction(post.address().clone(), profile.clone(), motion.clone());
    post.send(to, news_delivery(&motion.at(post.turn().frame, laws), post), Letter::State(introduction));
}

impl RigidBody {
    pub fn obey(&mut self, order: Order, post: &mut Outbox<'_>) {
        let frame = post.turn().frame;
        match order {
            // These are for the resident, for the mode, or for an anchor.
            Order::Census
            | Order::Save
            | Order::Keep
            | Order::Become(_)
            | Order::HandBack
            | Order::Freeze
            | Order::Thaw
            | Order::Attach(_)
            | Order::Detach(_)
            | Order::Events(_)
            | Order::MoveTo(_)
            | Order::Jump(_)
            | Order::Far(_)
            | Order::Leave
            | Order::Account => return,
            Order::Near { address, is_dynamic, is_magnet } => {
                self.knows_magnets |= is_magnet;
                if is_magnet || self.profile.magnet.is_some() {
                    post.book(Stage::Attract.during(frame));
                }
                if is_dynamic {
                    introduce(&address, &self.profile, &self.announced, &self.laws, post);
                }
                return;
            }
            Order::Start => self.jolt(self.boundary, self.velocity, post),
            Order::Impulse(parts) => {
                let (impulse, point) = *parts;
                let rotation = self.boundary.rotation;
                let impulse = impulse.about(-(rotation * point));
                let change = self.inertia.mobility(rotation).apply(impulse);
                ledger::enter_action(impulse, post);
                self.jolt(self.boundary, self.velocity + change, post);
            }
            Order::SetVelocity(parts) => {
                let (linear, angular) = *parts;
                let velocity =
                    Spatial::new(linear.unwrap_or(self.velocity.linear), angular.unwrap_or(self.velocity.angular));
                ledger::enter_action(self.momentum(self.boundary.rotation, velocity - self.velocity), post);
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
            Order::SetBranch(branch) => match self.links_mut().filter(|links| links.branch != branch) {
                Some(links) => (links.branch, self.changes.links) = (branch, true),
                None => return,
            },
            Order::SetLaws(laws) => {
                self.changes.terms = true;
                if std::mem::replace(&mut self.laws, laws).wind == self.laws.wind || self.profile.drag.is_none() {
                    return;
                }
            }
            Order::SetSurface(covering) => {
                self.profile = self.profile.covered(*covering);
                for neighbour in self.neighbours.iter().filter(|neighbour| neighbour.is_dynamic) {
                    introduce(&neighbour.address, &self.profile, &self.announced, &self.laws, post);
                }
                (self.changes.patches, self.changes.terms) = (true, true);
            }
        }
        self.changes.loads = true;
        self.book_meeting(post);
    }

    pub fn book_meeting(&self, post: &mut Outbox<'_>) {
        let frame = post.turn().frame;
        post.book(if self.knows_magnets { Stage::Attract } else { Stage::Meet }.during(frame));
    }
}
