//! A fixed, kinematic or frozen body. Nothing moves it, so it solves nothing and floods stop at it.

pub(crate) mod freeze;
pub(crate) mod steer;
mod tether;
pub(crate) mod visitors;

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::DVec3;
use serde::{Deserialize, Serialize};

use crate::body::anchor::freeze::Frozen;
use crate::body::control::order::{introduce, news_delivery};
use crate::body::dig::bounds::{Pace, renewed};
use crate::body::dig::motion::Motion;
use crate::body::ledger::Balance;
use crate::body::message::{Letter, StateChange};
use crate::body::report::{EventKind, Report, State, union};
use crate::body::{Arrival, Laws, Order, Outbox, Profile, Stage};
use crate::limits::MAX_DISTANCE;
use crate::mail::{Actor, Delivery, Envelope, Id};
use crate::mechanics::pose::{Bounds, Pose};
use crate::mechanics::shape::solid::Solid;
use crate::mechanics::single::SpatialF32;
use crate::mechanics::spatial::Spatial;
use crate::words::Method;
pub(super) use tether::Tether;
use visitors::{Visitor, Visitors};

#[derive(Serialize, Deserialize)]
pub(crate) struct Anchor {
    pub id: Id,
    #[serde(skip, default = "crate::body::saving::no_laws")]
    pub laws: Arc<Laws>,
    #[serde(skip, default = "crate::body::saving::no_profile")]
    pub profile: Arc<Profile>,
    /// The pose at the start of the frame of `motion`.
    start: Pose,
    pub motion: Arc<Motion>,
    /// That of the frame before that of `motion`.
    last_lurch: Spatial,
    pub arrival: Option<Arrival>,
    pub frozen: Option<Box<Frozen>>,
    bounds: Bounds,
    /// The DIG list.
    pub neighbours: Visitors,
    pub tethers: BTreeMap<Id, Tether>,
    pub is_census_due: bool,
    pub has_left: bool,
}

impl Anchor {
    pub fn new(id: Id, laws: Arc<Laws>, profile: Arc<Profile>, frame: u64, pose: Pose, velocity: Spatial) -> Self {
        Self {
            id,
            motion: Arc::new(Motion::starting(frame, pose, velocity, &laws)),
            laws,
            profile,
            start: pose,
            last_lurch: Spatial::ZERO,
            arrival: None,
            frozen: None,
            bounds: Bounds::default(),
            neighbours: Visitors::default(),
            tethers: BTreeMap::new(),
            is_census_due: false,
            has_left: false,
        }
    }

    pub fn pose(&self, frame: u64) -> Pose {
        self.start.moved(self.motion.velocity * ((frame - self.motion.frame) as f64 * self.laws.seconds))
    }

    pub fn obey(&mut self, order: Order, post: &mut Outbox<'_>) {
        let (frame, velocity) = (post.turn().frame, self.motion.velocity);
        let pose = self.pose(frame);
        match order {
            Order::Start => self.set_motion(pose, velocity, post),
            Order::Near { address, .. } => {
                introduce(&address, &self.profile, &self.motion, &self.laws, post);
                self.neighbours.insert(address);
            }
            Order::Far(id) => self.neighbours.remove(id),
            Order::SetVelocity(parts) => {
                let (linear, angular) = *parts;
                self.arrival = None;
                self.set_motion(
                    pose,
                    Spatial::new(linear.unwrap_or(velocity.linear), angular.unwrap_or(velocity.angular)),
                    post,
                );
                self.announce(post);
            }
            Order::MoveTo(parts) => self.move_to(*parts, frame),
            Order::SetPose(parts) => {
                let (position, rotation) = *parts;
                let pose = pose.with(position, rotation, -self.profile.solid.centre());
                let velocity = if self.arrival.take().is_some() { Spatial::ZERO } else { velocity };
                self.set_motion(pose, velocity, post);
                self.flood(&StateChange::Unsettled(self.motion.clone()), post);
            }
            Order::SetSurface(covering) => {
                self.profile = self.profile.covered(*covering);
                for Visitor { address, .. } in self.neighbours.iter() {
                    introduce(address, &self.profile, &self.motion, &self.laws, post);
                }
                self.account(post);
            }
            Order::Leave => {
                self.flood(&StateChange::Gone, post);
                self.neighbours = Visitors::default();
                self.laws.report(Report::Left(self.id, self.frozen.as_ref().map_or(0.0, |frozen| frozen.heat)));
                self.has_left = true;
            }
            Order::SetLinks(ties) => self.set_links(&ties, post),
            Order::SetLaws(laws) => return self.laws = laws,
            Order::Account => return self.account(post),
            // The others are for the resident, or for a dynamic body.
            _ => return,
        }
        self.mark_changed();
    }

    pub fn announce(&self, post: &mut Outbox<'_>) {
        for Visitor { address, .. } in self.neighbours.iter() {
            post.send(
                address,
                news_delivery(&self.motion, post),
                Letter::State(StateChange::Moved(self.motion.clone())),
            );
        }
    }

    fn flood(&self, change: &StateChange, post: &mut Outbox<'_>) {
        let stamp = post.new_stamp();
        for Visitor { address, .. } in self.neighbours.iter() {
            post.forward(address, Delivery::NextRound, stamp, Letter::State(change.clone()));
        }
    }

    pub fn set_motion(&mut self, pose: Pose, velocity: Spatial, post: &mut Outbox<'_>) {
        let frame = post.turn().frame;
        if self.motion.frame < frame {
            self.last_lurch = self.motion.lurch_in(frame - 1);
        }
        let lurch = velocity - self.motion.velocity + self.motion.lurch_in(frame);
        // As much of it as the last one had, in its direction (the minmod of van Leer 1979).
        let kept = |now: DVec3, last: DVec3| {
            now * (now.dot(last) / now.length_squared().max(f64::MIN_POSITIVE)).clamp(0.0, 1.0)
        };
        let ramp =
            Spatial::new(kept(lurch.linear, self.last_lurch.linear), kept(lurch.angular, self.last_lurch.angular));
        let [lurch, ramp] = [lurch, ramp].map(|change| SpatialF32::of(change).packed());
        self.start_motion(pose, Motion { lurch, ramp, ..Motion::starting(frame, pose, velocity, &self.laws) }, post);
    }

    fn start_motion(&mut self, pose: Pose, motion: Motion, post: &mut Outbox<'_>) {
        (self.start, self.motion) = (pose, Arc::new(motion));
        self.watch_bounds(motion.frame, post);
        self.tell_tethered(|_| true, post);
        self.account(post);
    }

    fn account(&self, post: &Outbox<'_>) {
        let (end, belt) = (self.motion.velocity, self.profile.belt.length());
        let (centre, size) = (self.motion.pose.position, self.profile.scale.size);
        Balance { method: Method::Anchored, centre, size, start: end, end, belt, ..Balance::default() }.give(post);
    }

    fn watch_bounds(&mut self, frame: u64, post: &mut Outbox<'_>) {
        let (pose, step) = (self.motion.at(frame, &self.laws).pose, self.motion.velocity * self.laws.seconds);
        let behind = if frame == self.motion.frame { step.linear / -2.0 } else { DVec3::ZERO };
        let room = Pace::Changing.room(self.id, &self.profile, step.linear);
        // A plane is every body's neighbour.
        if self.profile.solid != Solid::Plane
            && let Some(bounds) = renewed(Some(&self.bounds), &self.profile, pose, behind, step, 0.0, room)
        {
            self.bounds = bounds;
            self.laws.report(Report::Bounds(self.id, Box::new(bounds)));
        }
        if step != Spatial::ZERO {
            post.book(Stage::End.during(frame));
        }
    }

    pub fn mark_changed(&mut self) {
        if !std::mem::replace(&mut self.is_census_due, true) {
            self.laws.report(Report::Changed(self.id));
        }
    }

    pub fn state(&self, frame: u64) -> State {
        let impulse: DVec3 = self.neighbours.iter().map(|visitor| visitor.normal + visitor.friction).sum();
        State {
            pose: if frame == self.motion.frame { self.start } else { self.pose(frame) },
            velocity: self.motion.velocity,
            is_resting: self.motion.velocity == Spatial::ZERO,
            is_frozen: self.frozen.is_some(),
            heat: self.frozen.as_ref().map_or(0.0, |frozen| frozen.heat),
            contact_force: impulse / self.laws.seconds,
            contacts: Vec::new(),
            neighbours: union(self.neighbours.iter().map(|visitor| visitor.id).collect(), self.tethers.keys().copied()),
            more: None,
        }
    }
}

impl Actor for Anchor {
    type Message = Letter;

    fn receive(&mut self, envelope: &Envelope<Letter>, post: &mut Outbox<'_>) {
        match &envelope.message {
            _ if self.has_left => return,
            Letter::Order(order) => return self.obey(order.clone(), post),
            Letter::Load(load) => {
                if let Some(visitor) = self.neighbours.get_mut(envelope.from) {
                    (visitor.normal, visitor.friction) = (load.0.impulse.linear, load.1.impulse.linear);
                }
            }
            Letter::State(StateChange::Gone) => self.neighbours.remove(envelope.from),
            _ => {}
        }
        self.mark_changed();
    }

    fn act(&mut self, post: &mut Outbox<'_>) {
        if Stage::of(post.turn()) == Stage::Orders && !self.has_left {
            self.steer(post);
        }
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
