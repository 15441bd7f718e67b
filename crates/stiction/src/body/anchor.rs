//! A fixed or kinematic body. Nothing moves it, so it solves nothing and floods stop at it.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::DVec3;

use super::bounds::renewed;
use super::ledger::Balance;
use super::message::{Letter, StateChange};
use super::motion::Motion;
use super::order::{introduce, news_delivery};
use super::report::{EventKind, Report, State};
use super::{Address, Laws, Order, Outbox, Profile, Stage};
use crate::limits::MAX_DISTANCE;
use crate::mail::{Actor, Delivery, Envelope, Id};
use crate::mechanics::pose::{Bounds, Pose};
use crate::mechanics::solid::Solid;
use crate::mechanics::spatial::Spatial;

pub(crate) struct Anchor {
    id: Id,
    laws: Arc<Laws>,
    profile: Arc<Profile>,
    /// The pose at the start of the frame of `motion`.
    start: Pose,
    motion: Arc<Motion>,
    bounds: Bounds,
    /// The DIG list: each neighbour's address, and the impulse with which it presses in a frame.
    neighbours: BTreeMap<Id, (Address, DVec3)>,
    is_census_due: bool,
    has_left: bool,
}

impl Anchor {
    pub fn new(id: Id, laws: Arc<Laws>, profile: Arc<Profile>, frame: u64, pose: Pose, velocity: Spatial) -> Self {
        Self {
            id,
            motion: Arc::new(Motion::starting(frame, pose, velocity, &laws)),
            laws,
            profile,
            start: pose,
            bounds: Bounds::default(),
            neighbours: BTreeMap::new(),
            is_census_due: false,
            has_left: false,
        }
    }

    fn pose(&self, frame: u64) -> Pose {
        self.start.moved(self.motion.velocity * ((frame - self.motion.frame) as f64 * self.laws.seconds))
    }

    fn obey(&mut self, order: Order, post: &mut Outbox<'_>) {
        let (frame, velocity) = (post.turn().frame, self.motion.velocity);
        let pose = self.pose(frame);
        match order {
            Order::Start => self.set_motion(pose, velocity, post),
            Order::Near { address, .. } => {
                introduce(&address, &self.profile, &self.motion, &self.laws, post);
                self.neighbours.insert(address.id, (address, DVec3::ZERO));
            }
            Order::Far(id) => drop(self.neighbours.remove(&id)),
            Order::SetVelocity(parts) => {
                let (linear, angular) = *parts;
                self.set_motion(
                    pose,
                    Spatial::new(linear.unwrap_or(velocity.linear), angular.unwrap_or(velocity.angular)),
                    post,
                );
                for (address, _) in self.neighbours.values() {
                    post.send(
                        address,
                        news_delivery(&self.motion, post),
                        Letter::State(StateChange::Moved(self.motion.clone())),
                    );
                }
            }
            Order::SetPose(parts) => {
                let (position, rotation) = *parts;
                let pose =
                    Pose { position: position.unwrap_or(pose.position), rotation: rotation.unwrap_or(pose.rotation) };
                self.set_motion(pose, velocity, post);
                self.flood(&StateChange::Unsettled(self.motion.clone()), post);
            }
            Order::SetSurface(surface) => {
                self.profile = Arc::new(Profile { surface: *surface, ..Profile::clone(&self.profile) });
                for (address, _) in self.neighbours.values() {
                    introduce(address, &self.profile, &self.motion, &self.laws, post);
                }
            }
            Order::Leave => {
                self.flood(&StateChange::Gone, post);
                self.neighbours.clear();
                self.has_left = true;
            }
            Order::Census => return self.census(pose),
            Order::Account => return self.account(post),
            // The coordinator refuses these for a body that is not dynamic.
            Order::Impulse(..) | Order::Push(_) | Order::ClearPushes => {}
        }
        self.mark_changed();
    }

    fn flood(&self, change: &StateChange, post: &mut Outbox<'_>) {
        let stamp = post.new_stamp();
        for (address, _) in self.neighbours.values() {
            post.forward(address, Delivery::NextRound, stamp, Letter::State(change.clone()));
        }
    }

    fn set_motion(&mut self, pose: Pose, velocity: Spatial, post: &mut Outbox<'_>) {
        let frame = post.turn().frame;
        (self.start, self.motion) = (pose, Arc::new(Motion::starting(frame, pose, velocity, &self.laws)));
        self.watch_bounds(frame, post);
        self.account(post);
    }

    fn account(&self, post: &Outbox<'_>) {
        let (end, belt) = (self.motion.velocity, self.profile.belt.length());
        Balance { method: "anchored", start: end.linear, end, belt, ..Balance::default() }.give(post);
    }

    fn watch_bounds(&mut self, frame: u64, post: &mut Outbox<'_>) {
        let (pose, step) = (self.motion.at(frame, &self.laws).pose, self.motion.velocity * self.laws.seconds);
        let behind = if frame == self.motion.frame { step.linear / -2.0 } else { DVec3::ZERO };
        // A plane is every body's neighbour.
        if self.profile.solid != Solid::Plane
            && let Some(bounds) = renewed(&self.bounds, &self.profile, pose, behind, step, 0.0, 6.0)
        {
            self.bounds = bounds;
            self.laws.report(Report::Bounds(self.id, Box::new(bounds)));
        }
        if step != Spatial::ZERO {
            post.book(Stage::End.during(frame));
        }
    }

    fn mark_changed(&mut self) {
        if !std::mem::replace(&mut self.is_census_due, true) {
            self.laws.report(Report::Changed(self.id));
        }
    }

    fn census(&mut self, pose: Pose) {
        self.is_census_due = false;
        let state = State {
            pose,
            velocity: self.motion.velocity,
            is_resting: self.motion.velocity == Spatial::ZERO,
            contact_force: self.neighbours.values().map(|(_, impulse)| *impulse).sum::<DVec3>() / self.laws.seconds,
            neighbours: self.neighbours.keys().copied().collect(),
            ..State::default()
        };
        self.laws.report(Report::Census(self.id, Box::new(state)));
    }
}

impl Actor for Anchor {
    type Message = Letter;

    fn receive(&mut self, envelope: &Envelope<Letter>, post: &mut Outbox<'_>) {
        match &envelope.message {
            _ if self.has_left => return,
            Letter::Order(order) => return self.obey(order.clone(), post),
            Letter::Load(load) => {
                if let Some((_, impulse)) = self.neighbours.get_mut(&envelope.from) {
                    *impulse = load.0.with(&load.1).total().linear;
                }
            }
            Letter::State(StateChange::Gone) => drop(self.neighbours.remove(&envelope.from)),
            Letter::State(_) | Letter::Pass(..) | Letter::Sweep(_) | Letter::Impact(_) => {}
        }
        self.mark_changed();
    }

    fn act(&mut self, post: &mut Outbox<'_>) {
        if Stage::of(post.turn()) != Stage::End || self.motion.velocity == Spatial::ZERO || self.has_left {
            return;
        }
        let next = post.turn().frame + 1;
        self.mark_changed();
        if self.pose(next).position.abs().max_element() > MAX_DISTANCE {
            return self.laws.report(Report::Event(self.id, EventKind::OutOfBounds, None));
        }
        self.watch_bounds(next, post);
    }

    fn fail(&mut self) {
        self.laws.report(Report::Event(self.id, EventKind::Failed, None));
    }
}
