//! How far a blow may throw a body within the coming frame, so that it knows its neighbours before it meets them.
//!
//! A body sees a fast neighbour coming, and widens its box. Once the search has shown who is in that, it warns those that it could
//! throw in turn, and they do the same. So a blow is followed down a line of bodies before it falls.

use glam::DVec3;
use serde::{Deserialize, Serialize};

use crate::body::dig::neighbour::Neighbour;
use crate::body::message::{Letter, StateChange};
use crate::body::report::Report;
use crate::body::rigid::RigidBody;
use crate::body::{Outbox, Stage};
use crate::mail::{Delivery, Turn};

/// A body with more in its box is in a crowd, where none gets far. To widen all their boxes would pair each with every other.
const CROWD: usize = 48;
/// The most bodies in a line that one frame's warnings reach.
const LONGEST_LINE: u64 = 64;
/// A warning is news if it is for this many times the last throw.
const NEWS: f64 = 1.25;

/// The most that a blow adds to the step of a body that stands at `start`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Throw {
    frame: u64,
    start: DVec3,
    step: DVec3,
    /// Its own, and that of those that push on behind it.
    mass: f64,
}

/// Each further search of a frame is followed by three turns: bodies introduce themselves, warn, and heed.
const TURNS: u64 = 3;

pub(crate) fn introductions(frame: u64, search: u64) -> Turn {
    Turn { place: TURNS * search, ..Stage::Reintroduce.during(frame) }
}

fn warnings(frame: u64, search: u64) -> Turn {
    Turn { place: TURNS * search + 1, ..Stage::Reintroduce.during(frame) }
}

impl RigidBody {
    /// How far its fast neighbours could throw it in `frame`. If they can, it books a turn to warn the others.
    pub fn expect_blows(&self, frame: u64, post: &mut Outbox<'_>) -> f64 {
        let furthest = self.furthest_throw(frame);
        // One that has only just been thrown was not seen coming.
        let was_thrown = self.throw.as_ref().is_some_and(|throw| throw.frame + 1 == frame);
        if furthest.is_some_and(|throw| self.is_flung(&throw)) || was_thrown && post.turn().frame < frame {
            post.book(warnings(frame, 0));
        }
        furthest.map_or(0.0, |throw| throw.step.length())
    }

    /// Whether the `throw` could carry it past another body. What is linked is held back.
    fn is_flung(&self, throw: &Throw) -> bool {
        self.profile.is_fast(throw.step) && !self.is_linked()
    }

    /// How far it may be thrown in `frame`, once all have been warned.
    pub fn thrown_in(&self, frame: u64) -> f64 {
        self.throw.as_ref().filter(|throw| throw.frame == frame).map_or(0.0, |throw| throw.step.length())
    }

    fn furthest_throw(&self, frame: u64) -> Option<Throw> {
        let throws =
            self.neighbours.iter().filter(|other| other.is_fast).filter_map(|other| self.throw_by(other, frame));
        throws.max_by(|left, right| left.step.length_squared().total_cmp(&right.step.length_squared()))
    }

    /// None unless `other` may strike it hard enough that it would pass through things.
    fn throw_by(&self, other: &Neighbour, frame: u64) -> Option<Throw> {
        let theirs = other.motion.velocity_at(frame, &self.laws).linear;
        let (step, mass) = ((theirs - self.velocity.linear) * self.laws.seconds, other.profile.mass());
        let throw = self.struck(other, frame, step, mass).filter(|_| theirs != DVec3::ZERO)?;
        let apart = self.pose.position - other.motion.pose_at(frame, &self.laws).position;
        let nearest = apart - step * (apart.dot(step) / step.length_squared()).clamp(-0.5, 1.0);
        (nearest.length() <= self.profile.radius + other.profile.radius).then_some(throw)
    }

    /// By `other` as it makes this `step`, with this `mass` behind it. None if that is too little to pass through things.
    fn struck(&self, other: &Neighbour, frame: u64, step: DVec3, mass: f64) -> Option<Throw> {
        let restitution = if self.laws.has_bounces { self.restitution(other) } else { 0.0 };
        let share = |mass: f64| (1.0 + self.inertia.mass / mass).recip();
        let step = step * ((1.0 + restitution) * share(other.profile.mass())).max(share(mass));
        let throw = Throw { frame, start: self.boundary.position, step, mass: mass + self.inertia.mass };
        (step.length_squared() > (self.profile.thickness / 2.0).powi(2)).then_some(throw)
    }

    /// Tells its neighbours how far it may go, if this is its turn for that.
    pub fn warn(&mut self, post: &mut Outbox<'_>) {
        let (now, frame) = (post.turn(), post.turn().frame);
        // Those that threw it in the last frame may be pushing it still.
        let mass =
            self.throw.as_ref().filter(|last| last.frame + 1 >= frame).map_or(self.inertia.mass, |last| last.mass);
        if now == warnings(frame, 0)
            && let Some(seen) = self
                .furthest_throw(frame)
                .filter(|seen| self.is_flung(seen) && seen.step.length() > self.thrown_in(frame))
        {
            self.prepare_for(seen, post);
        }
        if now.place % TURNS == 1 && self.neighbours.len() <= CROWD {
            let throw = self.throw.as_deref().filter(|throw| throw.frame == frame);
            let step = throw.map_or(DVec3::ZERO, |throw| throw.step) + self.velocity.linear * self.laws.seconds;
            let mass = throw.map_or(mass, |throw| throw.mass.max(mass));
            let whole = Throw { frame, start: self.boundary.position, step, mass };
            for other in self.neighbours.iter().filter(|other| other.is_dynamic) {
                post.send(
                    &other.address,
                    Delivery::At(Turn { place: now.place + 1, ..now }),
                    Letter::State(StateChange::Warns(Box::new(whole))),
                );
            }
        }
    }

    /// Widens its box, if neighbour `index` could strike it hard as it goes that `way`.
    pub fn heed(&mut self, index: usize, way: &Throw, post: &mut Outbox<'_>) {
        let (other, now) = (&self.neighbours[index], post.turn());
        let (apart, step) = (self.boundary.position - way.start, way.step - self.velocity.linear * self.laws.seconds);
        // A large body strikes square on with any part of its face.
        let aside = apart.reject_from_normalized(step.normalize_or_zero());
        let spare = (self.profile.radius - other.profile.radius).abs();
        let normal = (apart - aside.clamp_length_max(spare)).normalize_or_zero();
        // The sweeps' step ends half a frame after the frame does.
        let gap = apart.length() - self.profile.radius - other.profile.radius - step.dot(normal) / 2.0;
        let step = normal * (step.dot(normal) - gap.max(0.0)).max(0.0);
        let is_news = |own: &Throw| self.is_flung(own) && own.step.length() > NEWS * self.thrown_in(now.frame);
        let own = self.struck(other, now.frame, step, way.mass).filter(is_news);
        if let Some(own) = own.filter(|_| now.place / TURNS < LONGEST_LINE && !self.passes_through(other)) {
            self.prepare_for(own, post);
            post.book(warnings(now.frame, now.place / TURNS + 1));
        }
    }

    fn prepare_for(&mut self, throw: Throw, post: &mut Outbox<'_>) {
        let needed = self.present_box().swept(self.velocity.linear * self.laws.seconds).grown(throw.step.length());
        if !self.bounds.contains(&needed) {
            self.bounds = self.bounds.grown(throw.step.length() - self.thrown_in(throw.frame));
            self.laws.report(Report::Bounds(self.id, Box::new(self.bounds)));
            post.book(warnings(throw.frame, post.turn().place / TURNS + 1));
        }
        self.throw = Some(Box::new(throw));
        post.book(Stage::Gather.during(throw.frame));
        post.book(Stage::Meet.during(throw.frame));
    }
}
