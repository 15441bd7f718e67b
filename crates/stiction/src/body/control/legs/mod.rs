//! How a character walks, climbs and jumps.
//!
//! Its soles are a belt that runs backward at the velocity that it wants. So it walks by friction, which either solver works
//! out: it rides what it stands on, pushes that back, and pushes others no harder than its grip allows. Whatever is too steep
//! for a foothold has no friction on it, but for the edge of a step that it climbs. Only in the air does it push on nothing.

mod gait;
mod surfaces;

use glam::DVec3;
use serde::{Deserialize, Serialize};

use crate::body::dynamic::Dynamic;
use crate::body::rigid::RigidBody;
use crate::body::{Covering, Laws, Letter, Order, Outbox, Push, Stage};
use crate::mail::Delivery;
use crate::mechanics::spatial::Spatial;
use gait::Climb;
pub(crate) use gait::{Effort, Gait};
use surfaces::Nearby;

/// Seconds for which a jump waits for a foothold.
const JUMP_PATIENCE: f64 = 0.1;

/// Seconds for which a jump pushes on what may give. On rigid ground one frame comes to the same.
const PUSHING_OFF: f64 = 0.1;

/// The share of its strength with which it steers in the air.
const STEERING: f64 = 0.5;

/// The share of its weight with which it draws itself to a step's edge. With no normal load there would be no friction.
const CLINGING: f64 = 0.2;

/// The share of the speed at which it would fly off an edge, up to which it speeds up round that.
const ROUNDING: f64 = 0.8;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Legs {
    /// The last frame that they have worked in.
    frame: Option<u64>,
    jump: Option<Jump>,
    pub is_climbing: bool,
    /// That of what it last stood on.
    ground_velocity: DVec3,
}

/// Legs that straighten are feet that go down. So the body is pressed down with the jump's impulse, which its contacts pass on to all
/// that holds it up, and then it gets that impulse back. No momentum is made.
#[derive(Clone, Copy, Serialize, Deserialize)]
enum Jump {
    Wanted {
        speed: f64,
        until: u64,
    },
    /// It is pressed with this force for so many more frames, and is `owed` the impulse so far.
    Pushing {
        force: f64,
        frames: u64,
        owed: f64,
    },
}

fn for_one_frame(force: DVec3, point: DVec3, frame: u64) -> Order {
    let (initial, ramp) = (Spatial::along(force), Spatial::ZERO);
    Order::Push(Box::new(Push { initial, ramp, point, first_frame: frame, frames: 1.0, hand: None, is_of_legs: true }))
}

impl Legs {
    pub fn jump(&mut self, speed: f64, frame: u64, laws: &Laws) {
        if !matches!(self.jump, Some(Jump::Pushing { .. })) {
            self.jump = Some(Jump::Wanted { speed, until: frame + (JUMP_PATIENCE / laws.seconds).ceil() as u64 });
        }
    }

    /// Works once in a frame, with its orders, for as long as it walks or has a jump to make.
    pub fn act(&mut self, dynamic: &mut Dynamic, post: &mut Outbox<'_>) {
        let (body, frame) = (&dynamic.body, post.turn().frame);
        let Some(&gait) = body.profile.gait.as_deref().filter(|_| Stage::of(post.turn()) == Stage::Orders) else {
            return;
        };
        self.jump.take_if(|jump| matches!(*jump, Jump::Wanted { until, .. } if until < frame));
        let is_idle = gait.level_walk(&body.laws) == DVec3::ZERO && self.jump.is_none();
        if is_idle && !self.is_climbing || self.frame.replace(frame) == Some(frame) {
            return;
        }
        post.book(Stage::Orders.during(frame + 1));
        // It has yet to be told of its neighbours, and would take itself to be in the air.
        if body.last_step.frame.is_none() {
            return;
        }
        let was_straining = self.is_climbing || matches!(self.jump, Some(Jump::Pushing { .. }));
        let is_over =
            |jump: &mut Jump| matches!(*jump, Jump::Pushing { frames, .. } if frames == 0 || !body.is_grounded(frame));
        let (order, effort) = match self.jump.take_if(is_over) {
            Some(Jump::Pushing { owed, .. }) => {
                let impulse = Spatial::along(body.laws.upward() * owed);
                (Some(Order::Impulse(Box::new((impulse, DVec3::ZERO)))), Effort::default())
            }
            _ => {
                let (force, effort) = self.stride(body, &gait, post);
                ((force != DVec3::ZERO).then(|| for_one_frame(force, DVec3::ZERO, frame)), effort)
            }
        };
        self.is_climbing = effort.climb.is_some();
        let news = (was_straining || effort != Effort::default())
            .then(|| Order::SetSurface(Box::new(Covering::Effort(effort))));
        order.into_iter().chain(news).for_each(|order| dynamic.obey(order, post));
    }

    /// Their force on the body in this frame, and what its contacts must know of.
    fn stride(&mut self, body: &RigidBody, gait: &Gait, post: &mut Outbox<'_>) -> (DVec3, Effort) {
        let (frame, margin) = (post.turn().frame, body.profile.scale.margin());
        let travel = 2.0 * (body.shown_velocity().linear - self.ground_velocity).length() * body.laws.seconds;
        let ahead = if self.is_climbing { f64::INFINITY } else { travel };
        let surfaces = body.surfaces_within(margin + ahead.min(body.profile.thickness / 2.0), frame);
        let ground = body.ground(&surfaces);
        // A step is measured from the ground, or a round foot could hop onto one that is too high.
        let lifted = ground.map(|ground| ground.gap.max(0.0)).or(self.is_climbing.then_some(0.0));
        let step = lifted.and_then(|lifted| {
            body.step_among(&surfaces, &Gait { step_height: gait.step_height - lifted, ..*gait }, frame)
        });
        let edge = step.map(|(edge, _)| edge).filter(|edge| edge.gap <= margin);
        let footing = ground.or(edge);
        if let Some(footing) = &footing {
            self.ground_velocity = body.velocity_of_surface(footing, frame);
        }
        let velocity = body.shown_velocity().linear - self.ground_velocity;
        let pressing = footing.map_or(0.0, |footing| self.push_off(body, ground.is_some() && body.may_give(&footing)));
        let force = match edge {
            Some(edge) => body.cling(&edge, post),
            None if ground.is_some() => DVec3::ZERO,
            None => body.steering(gait, velocity, if step.is_some() { &[] } else { &surfaces }),
        };
        let climb = step.map(|(edge, height)| Climb {
            normal: edge.normal,
            velocity: body.velocity_round(&edge, height, gait, velocity),
        });
        (force - body.laws.upward() * pressing, Effort { pressing, climb })
    }

    /// The newtons with which a jump presses it down in this frame.
    fn push_off(&mut self, body: &RigidBody, ground_may_give: bool) -> f64 {
        let seconds = body.laws.seconds;
        if let Some(Jump::Wanted { speed, .. }) = self.jump {
            let frames = if ground_may_give { (PUSHING_OFF / seconds).round().max(1.0) } else { 1.0 };
            let force = body.inertia.mass * speed / (frames * seconds);
            self.jump = Some(Jump::Pushing { force, frames: frames as u64, owed: 0.0 });
        }
        let Some(Jump::Pushing { force, frames, owed }) = &mut self.jump else { return 0.0 };
        (*frames, *owed) = (frames.saturating_sub(1), *owed + *force * seconds);
        *force
    }
}

impl RigidBody {
    /// Draws an `edge` toward the body, and returns the force that draws the body to that.
    fn cling(&self, edge: &Nearby, post: &mut Outbox<'_>) -> DVec3 {
        let (other, frame) = (&self.neighbours[edge.index], post.turn().frame);
        let force = edge.normal * (CLINGING * self.inertia.mass * self.gravity().length());
        if other.is_dynamic {
            let pull = for_one_frame(force, self.place_of(other, frame).local(edge.point), frame);
            post.send(&other.address, Delivery::NextRound, Letter::Order(pull));
        }
        -force
    }

    /// The velocity that it wants on the `edge` of a step whose top is this `height` over its feet. It now has this `velocity`.
    fn velocity_round(&self, edge: &Nearby, height: f64, gait: &Gait, velocity: DVec3) -> DVec3 {
        let (up, gravity, walk) = (self.laws.upward(), self.gravity().length(), gait.level_walk(&self.laws));
        let inward = -edge.normal.reject_from_normalized(up).normalize_or_zero();
        let [sine, cosine] = [edge.normal.dot(up), -edge.normal.dot(inward)];
        let tangent = inward * sine + up * cosine;
        // It stays on the edge while v² / r is less than what draws it there.
        let staying = ROUNDING * (self.profile.thickness / 2.0 * gravity * (sine.max(0.0) + CLINGING)).sqrt();
        // It goes forward no faster than it walks, and rises no faster than takes it to the top.
        let fastest = (walk.dot(inward) / sine.max(1e-9)).min((2.0 * gravity * height).sqrt() / cosine);
        tangent * velocity.dot(tangent).max(staying).min(fastest) + walk.reject_from_normalized(inward)
    }

    /// The force that brings it toward its walk in the air. To steer into one of these `surfaces` would speed it along that, or
    /// up a slope that is too steep.
    fn steering(&self, gait: &Gait, velocity: DVec3, surfaces: &[Nearby]) -> DVec3 {
        let (up, walk) = (self.laws.upward(), gait.level_walk(&self.laws));
        let walls = surfaces.iter().filter(|one| one.normal.dot(up).abs() < gait.least_cosine);
        let outward = walls.map(|one| one.normal.reject_from_normalized(up).normalize_or_zero());
        let open = |wish: DVec3| outward.clone().fold(wish, |wish, way| wish - way * wish.dot(way).min(0.0));
        let needed = open(open(walk) - velocity.reject_from_normalized(up)) * self.inertia.mass / self.laws.seconds;
        needed.clamp_length_max(if walk == DVec3::ZERO { 0.0 } else { STEERING * gait.strength })
    }
}
