//! How a character walks, climbs and jumps.
//!
//! Its soles are a belt that runs backward at the velocity that it wants. So it walks by friction, which either solver works
//! out: it rides what it stands on, pushes that back, and pushes others no harder than its grip allows. Whatever is too steep
//! for a foothold has no friction on it. Only in the air and on a step do its [`Legs`] push it themselves.

use glam::DVec3;
use serde::{Deserialize, Serialize};

use crate::body::dig::neighbour::Neighbour;
use crate::body::dynamic::Dynamic;
use crate::body::rigid::RigidBody;
use crate::body::{Laws, Letter, Order, Outbox, Profile, Push, Stage};
use crate::limits::MAX_FRICTION;
use crate::mail::Delivery;
use crate::mechanics::collision::collide::Placed;
use crate::mechanics::collision::manifold::exact;
use crate::mechanics::collision::ray;
use crate::mechanics::contact::surface::Coefficients;
use crate::mechanics::spatial::Spatial;

/// Seconds for which a jump waits for a foothold, and by which a step is seen coming.
const FORESIGHT: f64 = 0.1;

/// The share of its strength with which it steers in the air.
const STEERING: f64 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Gait {
    pub step_height: f64,
    /// That of the steepest foothold.
    pub least_cosine: f64,
    pub strength: f64,
    pub walk: DVec3,
}

impl Laws {
    /// Where gravity does not say, it is y.
    fn upward(&self) -> DVec3 {
        -self.gravity.normalize_or(DVec3::NEG_Y)
    }
}

impl Profile {
    /// If a contact whose `normal` points at it is a foothold: its coefficient of friction there, and the velocity that it wants
    /// along that surface.
    pub(in crate::body) fn foothold(&self, normal: DVec3, laws: &Laws) -> Option<(f64, DVec3)> {
        let (gait, up) = (self.gait.as_deref()?, laws.upward());
        let cosine = Some(normal.dot(up)).filter(|cosine| *cosine >= gait.least_cosine - 1e-9)?;
        let weight = self.inertia?.mass * laws.gravity.length() * f64::from(self.gravity_scale).abs();
        // It has its strength beyond what holds it on the slope.
        let friction = (normal.cross(up).length() + gait.strength / weight.max(f64::MIN_POSITIVE)) / cosine;
        let level = gait.walk.reject_from_normalized(up);
        let along = (level - up * (level.dot(normal) / cosine)).normalize_or_zero() * level.length();
        Some((friction.min(MAX_FRICTION), along))
    }
}

/// The law of a character's contact, whatever the materials. Only their softness is left.
pub(in crate::body) fn footing_law(friction: f64, materials: &Coefficients) -> Coefficients {
    Coefficients {
        static_friction: friction,
        kinetic_friction: friction,
        softness: materials.softness,
        ..Default::default()
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Legs {
    /// The last frame that they have worked in.
    frame: Option<u64>,
    /// A jump's speed, and the last frame for it.
    jump: Option<(f64, u64)>,
    pub is_climbing: bool,
    /// That of what it last stood on.
    ground_velocity: DVec3,
}

/// A neighbour's surface near the body.
#[derive(Clone, Copy)]
struct Nearby {
    index: usize,
    normal: DVec3,
    gap: f64,
    /// On that surface, from the body's centre.
    point: DVec3,
}

impl RigidBody {
    /// As `frame` starts, from the body's centre.
    fn place_of<'a>(&self, other: &'a Neighbour, frame: u64) -> Placed<'a> {
        let pose = other.motion.start_of(frame, &self.laws);
        Placed::new(&other.profile.solid, pose.position - self.boundary.position, pose.rotation)
    }

    fn solid_neighbours(&self) -> impl Iterator<Item = (usize, &Neighbour)> {
        self.neighbours.iter().enumerate().filter(|(_, other)| !self.passes_through(other))
    }

    fn surfaces_within(&self, reach: f64, frame: u64) -> Vec<Nearby> {
        let own = Placed::new(&self.profile.solid, DVec3::ZERO, self.boundary.rotation);
        let near = |(index, other): (usize, &Neighbour)| {
            let (placed, scale) = (self.place_of(other, frame), self.profile.scale.smaller(other.profile.scale));
            let pair = ([&own, &placed], [self.profile.masks, other.profile.masks]);
            exact::as_they_lie(pair, DVec3::ZERO, reach, scale).into_iter().map(move |manifold| {
                let (deepest, normal) = (manifold.deepest(), manifold.normal);
                Nearby { index, normal, gap: deepest.gap, point: deepest.position - normal * deepest.gap }
            })
        };
        self.solid_neighbours().flat_map(near).filter(|surface| surface.gap <= reach).collect()
    }

    fn ground(&self, surfaces: &[Nearby]) -> Option<Nearby> {
        let bears = |one: &&Nearby| {
            one.gap <= self.profile.scale.margin() && self.profile.foothold(one.normal, &self.laws).is_some()
        };
        surfaces.iter().filter(bears).min_by(|left, right| left.gap.total_cmp(&right.gap)).copied()
    }

    /// When `frame` is coming.
    pub fn is_grounded(&self, frame: u64) -> bool {
        self.ground(&self.surfaces_within(self.profile.scale.margin(), frame)).is_some()
    }

    /// The top of the step whose `riser` is in its way, if it can climb that. Its gap is how far that lies above the feet.
    fn step_beyond(&self, riser: &Nearby, gait: &Gait, frame: u64) -> Option<Nearby> {
        let (up, scale) = (self.laws.upward(), self.profile.scale);
        let feet = -Placed::new(&self.profile.solid, DVec3::ZERO, self.boundary.rotation).top(-up);
        let inward = -riser.normal.reject_from_normalized(up).normalize_or_zero() * scale.margin();
        let highest = gait.step_height + scale.slop();
        let start = (riser.point + inward).reject_from_normalized(up) + up * (feet + highest);
        let down = |(index, other): (usize, &Neighbour)| {
            let placed = self.place_of(other, frame);
            let (depth, normal) = ray::cast(-up, &Placed { centre: placed.centre - start, ..placed })?;
            Some(Nearby { index, normal, gap: highest - depth, point: start - up * depth })
        };
        let top = self.solid_neighbours().filter_map(down).max_by(|left, right| left.gap.total_cmp(&right.gap))?;
        // A ray that starts inside finds a wall, and no top.
        let is_step = top.gap < highest && top.gap > scale.margin() && top.normal.dot(up) >= gait.least_cosine;
        let is_overhead = |one: &Nearby| {
            !self.neighbours[one.index].is_dynamic && one.gap + scale.slop() < -top.gap * one.normal.dot(up)
        };
        (is_step && !self.surfaces_within(top.gap, frame).iter().any(is_overhead)).then_some(top)
    }

    fn velocity_of_surface(&self, surface: &Nearby, frame: u64) -> DVec3 {
        let other = &self.neighbours[surface.index];
        let placed = self.place_of(other, frame);
        other.motion.velocity_at(frame, &self.laws).at(surface.point - placed.centre) + placed.axes * other.profile.belt
    }

    /// Gives what it stands on the reaction to a `force` of its legs in this frame. Legs move a light body little faster than
    /// they do their own, and the rest goes into whatever holds that up.
    fn push_off(&self, ground: &Nearby, force: DVec3, post: &mut Outbox<'_>) {
        let (other, frame) = (&self.neighbours[ground.index], post.turn().frame);
        if other.is_dynamic {
            let share = (2.0 * other.profile.mass() / self.inertia.mass).min(1.0);
            let push = for_one_frame(-force * share, self.place_of(other, frame).local(ground.point), frame);
            post.send(&other.address, Delivery::NextRound, Letter::Order(push));
        }
    }
}

fn for_one_frame(force: DVec3, point: DVec3, frame: u64) -> Order {
    let (initial, ramp) = (Spatial::along(force), Spatial::ZERO);
    Order::Push(Box::new(Push { initial, ramp, point, first_frame: frame, frames: 1.0, hand: None }))
}

impl Legs {
    pub fn jump(&mut self, speed: f64, frame: u64, laws: &Laws) {
        self.jump = Some((speed, frame + (FORESIGHT / laws.seconds).ceil() as u64));
    }

    /// Works once in a frame, with its orders, for as long as it walks or has a jump to make.
    pub fn act(&mut self, dynamic: &mut Dynamic, post: &mut Outbox<'_>) {
        let (body, frame) = (&dynamic.body, post.turn().frame);
        let Some(&gait) = body.profile.gait.as_deref().filter(|_| Stage::of(post.turn()) == Stage::Orders) else {
            return;
        };
        let (up, seconds, scale) = (body.laws.upward(), body.laws.seconds, body.profile.scale);
        let walk = gait.walk.reject_from_normalized(up);
        self.jump.take_if(|(_, last)| *last < frame);
        if walk == DVec3::ZERO && self.jump.is_none() {
            self.is_climbing = false;
            return;
        }
        if self.frame.replace(frame) == Some(frame) {
            return;
        }
        post.book(Stage::Orders.during(frame + 1));
        let velocity = body.shown_velocity().linear - self.ground_velocity;
        let ahead =
            if self.is_climbing { f64::INFINITY } else { velocity.reject_from_normalized(up).length() * FORESIGHT };
        let surfaces = body.surfaces_within(scale.margin() + ahead.min(body.profile.thickness / 4.0), frame);
        let ground = body.ground(&surfaces);
        // A climb goes on until the foot is on the edge, and not only above it.
        let steepest = if ground.is_some() { gait.least_cosine } else { 1.0 };
        let is_in_the_way =
            |one: &&Nearby| one.normal.dot(up) < steepest && one.normal.dot(walk) < -0.1 * walk.length();
        let risers = surfaces.iter().filter(is_in_the_way).filter(|_| ground.is_some() || self.is_climbing);
        let climb = risers
            .filter_map(|riser| Some((riser, body.step_beyond(riser, &gait, frame)?)))
            .max_by(|left, right| left.1.gap.total_cmp(&right.1.gap));
        let step = climb.map(|(_, step)| step);
        self.is_climbing = step.is_some();
        if let Some(footing) = ground.or(step) {
            self.ground_velocity = body.velocity_of_surface(&footing, frame);
            if let Some((speed, _)) = self.jump.take() {
                let impulse = up * (body.inertia.mass * speed);
                body.push_off(&footing, impulse / seconds, post);
                self.is_climbing = false;
                return dynamic.obey(Order::Impulse(Box::new((Spatial::along(impulse), DVec3::ZERO))), post);
            }
        }
        let (velocity, per_speed) = (body.shown_velocity().linear - self.ground_velocity, body.inertia.mass / seconds);
        let force = match climb {
            Some((riser, step)) => {
                // It rises just fast enough to reach the top, and no faster than keeps its foot on the edge as it walks on.
                let gravity = body.gravity().length();
                let rounding = (-walk.dot(riser.normal) - riser.gap / FORESIGHT) / riser.normal.dot(up).max(1e-9);
                let lacking = (2.0 * gravity * step.gap).sqrt().min(rounding) - velocity.dot(up);
                let weight = gravity * body.inertia.mass;
                let lift = (weight + lacking * per_speed).clamp(0.0, weight + gait.strength);
                let force = up * lift
                    + ((walk - velocity.reject_from_normalized(up)) * per_speed).clamp_length_max(gait.strength);
                body.push_off(&ground.unwrap_or(step), force, post);
                force
            }
            None if ground.is_none() => {
                // To steer into a wall would speed it along that, or up a slope that is too steep.
                let walls = surfaces.iter().filter(|one| one.normal.dot(up).abs() < gait.least_cosine);
                let outward = walls.map(|one| one.normal.reject_from_normalized(up).normalize_or_zero());
                let open = outward.fold(walk, |walk, way| walk - way * walk.dot(way).min(0.0));
                let heading = if open.length() > 1e-9 * walk.length() { open.normalize() } else { DVec3::ZERO };
                heading * ((open - velocity).dot(heading) * per_speed).clamp(0.0, STEERING * gait.strength)
            }
            None => DVec3::ZERO,
        };
        if force != DVec3::ZERO {
            dynamic.obey(for_one_frame(force, DVec3::ZERO, frame), post);
        }
    }
}
