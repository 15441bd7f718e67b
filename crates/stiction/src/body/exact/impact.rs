//! Elastic impacts, taken one pair at a time in the order in which they happen.
//!
//! Each impact has a turn to itself, so no body is in two at once and none gains energy. A struck body then looks
//! for its own next impact, which carries a blow through touching bodies. An impact changes the body's course from
//! that moment on: the new course is kept as a velocity, and the shift of the pose that it would have started from.

use glam::DVec3;
use serde::{Deserialize, Serialize};

use super::{Before, ExactBody};
use crate::body::dig::motion::Motion;
use crate::body::message::{Letter, StateChange};
use crate::body::{Outbox, Stage};
use crate::mail::{Delivery, Turn};
use crate::mechanics::contact::friction::Ball;
use crate::mechanics::contact::normal::{Limit, Limits};
use crate::mechanics::contact::patch::Relative;
use crate::mechanics::contact::problem::{Answer, Problem};
use crate::mechanics::spatial::Spatial;

/// Each impact has a turn to itself, so a heap of them would take long. A body with more than the first of these in a frame
/// gives up, unless it lies in a row. One that rattles there past the second meets the rest with no bounce.
const MOST_IMPACTS: [u32; 2] = [12, 200];

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Impacts {
    /// The velocity that neighbours expect, with this frame's impacts.
    pub course: Spatial,
    pub count: u32,
    /// Seconds after the middle of the frame of the latest one that this body knows of.
    pub time: f64,
    is_stale: bool,
    /// Most bodies have no impact in most frames.
    effects: Option<Box<Effects>>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Effects {
    shift: Spatial,
    /// The shift as of the frame's end, which comes half way along the step.
    boundary_shift: Spatial,
    /// The change of velocity from impacts after the frame's end, which users are not yet to see.
    late: Spatial,
    /// The change that bounces left to the sweeps are expected to make.
    rebounds: Spatial,
    booked: Option<Turn>,
}

impl Impacts {
    /// The part of `velocity`, the frame's answer, that comes after its end. For a body that `fell` freely until a late
    /// impact, that is all that followed. For any other it is None if more did.
    pub fn still_to_come(&self, velocity: Spatial, fell: bool, radius: f64) -> Option<Box<Spatial>> {
        let Effects { rebounds, late, .. } = **self.effects.as_ref()?;
        let followed = velocity - self.course - rebounds;
        if fell && late != Spatial::ZERO {
            return Some(Box::new(late + followed));
        }
        (followed.speed(radius) < late.speed(radius) / 4.0).then(|| Box::new(late))
    }

    pub fn shift(&self) -> Spatial {
        self.effects.as_ref().map_or(Spatial::ZERO, |effects| effects.shift)
    }

    pub fn boundary_shift(&self) -> Spatial {
        self.effects.as_ref().map_or(Spatial::ZERO, |effects| effects.boundary_shift)
    }

    fn effects(&mut self) -> &mut Effects {
        self.effects.get_or_insert_default()
    }
}

impl ExactBody<'_> {
    /// The earliest elastic impact on a support, as its time and the support's place.
    pub fn next_impact(&self) -> Option<(f64, usize)> {
        let Impacts { course, count, time: now, .. } = self.exact.trial.impacts;
        let mut earliest: Option<(f64, usize)> = None;
        for (place, (support, contact)) in self.exact.supports.iter().zip(&self.exact.terms).enumerate() {
            let neighbour = &self.body.neighbours[contact.neighbour];
            if contact.law.restitution == 0.0 || neighbour.blows().rebound > 0.0 || count >= MOST_IMPACTS[1] {
                continue;
            }
            let relative = (support.patch.relative(course, self.velocity_of(neighbour)) - contact.carry).normal;
            // A hop shorter than a frame cannot be followed.
            let slowest =
                contact.scale.bounce() + self.body.gravity().dot(support.patch.normal()).abs() * self.body.laws.seconds;
            for corner in &support.patch.corners {
                let closing = -corner.row.dot(relative);
                let time = (corner.gap / closing).max(now);
                if closing > slowest && time <= self.body.laws.seconds && earliest.is_none_or(|(first, _)| time < first)
                {
                    earliest = Some((time, place));
                }
            }
        }
        earliest
    }

    pub fn book_impact(&mut self, post: &mut Outbox<'_>) {
        let now = post.turn();
        let booked = self.next_impact().map(|(time, _)| {
            let turn_at =
                |tick: u64| Turn { place: tick << 32 | u64::from(self.body.id), ..Stage::Impact.during(now.frame) };
            let tick = ((time / self.body.laws.seconds * 1e9) as u64).max(now.place >> 32);
            if turn_at(tick) > now { turn_at(tick) } else { turn_at(tick + 1) }
        });
        if booked.is_some() || self.exact.trial.impacts.effects.is_some() {
            self.exact.trial.impacts.effects().booked = booked;
        }
        if let Some(turn) = booked {
            post.book(turn);
        }
    }

    pub fn collide(&mut self, post: &mut Outbox<'_>) {
        let now = post.turn();
        if self.exact.trial.impacts.effects.as_ref().is_some_and(|effects| effects.booked == Some(now))
            && let Some((time, place)) = self.next_impact()
        {
            if self.exact.trial.impacts.count >= MOST_IMPACTS[0] && !self.is_in_row() {
                return self.give_up();
            }
            self.strike(place, time, post);
            self.exact.trial.impacts.is_stale = true;
        }
        if std::mem::take(&mut self.exact.trial.impacts.is_stale) {
            let time = (now.place >> 32) as f64 / 1e9 * self.body.laws.seconds;
            self.exact.trial.impacts.time = self.exact.trial.impacts.time.max(time.min(self.body.laws.seconds));
            self.find_patches(self.exact.trial.impacts.time);
            self.book_impact(post);
            post.book(self.turn(Stage::Down(0), now.frame));
        }
    }

    fn strike(&mut self, place: usize, time: f64, post: &mut Outbox<'_>) {
        let (support, contact) = (&self.exact.supports[place], &self.exact.terms[place]);
        let (patch, laws) = (&support.patch, &*self.body.laws);
        let theirs = self.velocity_of(&self.body.neighbours[contact.neighbour]);
        let neighbour = &mut self.body.neighbours[contact.neighbour];
        let (normal, restitution) = (patch.normal(), contact.law.restitution);
        let before = patch.relative(self.exact.trial.impacts.course, theirs) - contact.carry;
        // A course is the mean velocity of its step, and a falling body is slower than that early on and faster late.
        let lag = (self.body.announced.fall(laws) - neighbour.motion.fall(laws)).linear.dot(normal)
            * (time / laws.seconds - 0.5);
        let arrived = |corner: &&crate::mechanics::contact::patch::Corner| {
            corner.gap + corner.row.dot(before.normal) * time <= contact.scale.skin()
        };
        let bounce = |row: DVec3| (-restitution * (row.dot(before.normal) + lag) - lag).max(0.0);
        let mut limits: Limits = patch
            .corners
            .iter()
            .filter(arrived)
            .map(|corner| Limit { row: corner.row, allowance: -bounce(corner.row) })
            .collect();
        self.exact.trial.impacts.count += 1;

        let is_backed = |motion: &Motion, course: Spatial, push: DVec3| {
            // One that has bounced off its support in this frame has left it. The sweeps would give its speed to the other.
            let has_left =
                (course - motion.expected(post.turn().frame, laws)).linear.dot(push) < -contact.scale.bounce();
            if has_left { motion.is_held(push) } else { motion.is_backed(push) }
        };
        let is_own_backed = is_backed(&self.body.announced, self.exact.trial.impacts.course, normal);
        if is_own_backed || is_backed(&neighbour.motion, theirs, -normal) {
            // A body with a support behind it is no free mass. The sweeps know what it is, so they make the bounce.
            let fastest = limits.iter().min_by(|left, right| left.allowance.total_cmp(&right.allowance));
            let Some(fastest) = fastest else { return };
            neighbour.blows_mut().rebound = (-fastest.allowance).max(f64::MIN_POSITIVE);
            if !is_own_backed {
                let change = Spatial::along(normal * -fastest.slack(before.normal));
                self.exact.trial.impacts.effects().rebounds += change;
                self.note_if_late(change, time);
                self.shift_course(change, time);
                self.tell_course(post);
            }
            return;
        }

        let rotation = neighbour.motion.at(post.turn().frame, laws).pose.rotation;
        let lower = neighbour.profile.inertia.map(|inertia| inertia.mobility(rotation));
        let mut response = patch.free_response(patch.origin, &self.exact.trial.mobility);
        if let Some(lower) = &lower {
            response.add_scaled(&patch.free_response(patch.lower_origin(), lower), 1.0);
        }
        let mut answer = Answer::default();
        Problem { limits: &limits, grip: support.grip, response: &response }.solve(before, &mut answer);
        let mean = |answer: &Answer| before + response.apply(&(answer.impulse * 0.5));
        let work = |answer: &Answer, mean: Relative| {
            answer.impulse.friction.dot(mean.tangent) + answer.impulse.normal.dot(mean.normal + DVec3::X * lag)
        };
        if work(&answer, mean(&answer)) > 1e-9 * answer.impulse.normal.x * before.normal.x.abs() {
            // Newton's rule can gain energy with friction (Kane 1984). Twice the impulse of compression cannot.
            limits.iter_mut().for_each(|limit| limit.allowance = lag);
            Problem { limits: &limits, grip: support.grip, response: &response }.solve(before, &mut answer);
            answer.impulse = answer.impulse * (1.0 + restitution);
        }
        let slip = Ball::under(answer.impulse.normal, 0.0).slip(before.tangent).length();
        if slip > contact.scale.slip() || !answer.sticks {
            neighbour.blows_mut().heat += (-answer.impulse.friction.dot(mean(&answer).tangent)).max(0.0);
        }
        neighbour.blows_mut().clash += -answer.impulse.normal.dot(before.normal) / (2.0 * (1.0 + restitution));
        let load = patch.load(&answer.impulse);
        neighbour.blows_mut().impulse += load.total();
        neighbour.blows_mut().normal += answer.impulse.normal.x;
        neighbour.blows_mut().friction += load.friction.linear.length();
        if lower.is_some() {
            let letter = Letter::impact(load.reaction(patch.offset), time);
            post.send(&neighbour.address, Delivery::NextRound, letter);
            self.exact.trial.impacts.effects().late = Spatial::ZERO;
        } else {
            self.note_if_late(self.exact.trial.mobility.apply(load.total()), time);
        }
        self.change_course(load.total(), time, post);
    }

    pub fn take_impact(&mut self, index: usize, impulse: Spatial, time: f64, post: &mut Outbox<'_>) {
        self.rouse(post);
        self.body.neighbours[index].blows_mut().impulse += impulse;
        self.exact.trial.impacts.count += 1;
        self.exact.trial.impacts.effects().late = Spatial::ZERO;
        self.change_course(impulse, time, post);
    }

    pub fn note_strike(&mut self, index: usize, (velocity, shift): (Spatial, Spatial), post: &mut Outbox<'_>) {
        self.rouse(post);
        let neighbour = &mut self.body.neighbours[index];
        neighbour.bond().agree_on_velocity(Some(velocity));
        neighbour.blows_mut().shift = shift;
        self.exact.trial.impacts.is_stale = true;
    }

    fn change_course(&mut self, impulse: Spatial, time: f64, post: &mut Outbox<'_>) {
        let change = self.exact.trial.mobility.apply(impulse);
        self.exact.trial.free += change;
        self.exact.trial.velocity += change;
        self.exact.trial.impacts.course += change;
        self.shift_course(change, time);
        self.tell_course(post);
    }

    /// Only for bounces off what does not move, with no exchange after. Two free bodies could disagree on what to
    /// show, and would seem to gain momentum or energy.
    fn note_if_late(&mut self, change: Spatial, time: f64) {
        if time > self.body.laws.seconds / 2.0 {
            self.exact.trial.impacts.effects().late += change;
        }
    }

    fn shift_course(&mut self, change: Spatial, time: f64) {
        let change = Spatial::new(change.linear, change.angular + self.body.swing_with(change.linear));
        let impacts = &mut self.exact.trial.impacts;
        impacts.effects().shift -= change * time;

        impacts.effects().boundary_shift -= change * time.min(self.body.laws.seconds / 2.0);
        (impacts.time, impacts.is_stale, self.exact.before) = (time, true, Before::Moved);
    }

    fn tell_course(&mut self, post: &mut Outbox<'_>) {
        let (velocity, shift) = (self.exact.trial.impacts.course, self.exact.trial.impacts.shift());
        for upper in self.body.neighbours.iter_mut().filter(|neighbour| neighbour.is_rider()) {
            upper.bond().agree_on_velocity(Some(velocity));
            post.send(
                &upper.address,
                Delivery::NextRound,
                Letter::State(StateChange::Struck(Box::new((velocity, shift)))),
            );
        }
    }
}
