//! Which lower neighbours a body may touch in this frame, and the terms of each contact.

use super::Profile;
use super::dynamic::Dynamic;
use super::neighbour::{Memory, Neighbour};
use super::report::ContactState;
use crate::mechanics::collide::{Placed, separate};
use crate::mechanics::contact::Answer;
use crate::mechanics::friction::{Ball, Grip};
use crate::mechanics::normal::{Limit, Limits};
use crate::mechanics::patch::{Impulse, Patch, Relative};
use crate::mechanics::pose::Pose;
use crate::mechanics::solid::Solid;
use crate::mechanics::spatial::Spatial;
use crate::mechanics::supports::Support;
use crate::mechanics::surface::Coefficients;
use crate::mechanics::tolerance::Scale;
use glam::DVec3;

/// A cap is clipped as an octagon, whose mean radius is less than the disc's by this factor.
const DISC_OVER_OCTAGON: f64 = 1.059;

/// The bookkeeping of one support.
pub(super) struct Contact {
    /// Its place in the DIG list.
    pub neighbour: usize,
    pub scale: Scale,
    /// The lower surface's motion beyond its body's velocity: a belt, or the curve of a turning face.
    pub carry: Relative,
    /// At the start of the frame, in the `tangent` group.
    pub first_slip: DVec3,
    /// A course that bounced starts, as it were, inside what it bounced from. That is no overlap.
    pub was_struck: bool,
    pub began_kinetic: bool,
    pub is_kinetic: bool,
    pub has_reversed: bool,
    /// How many contacts load the lower body, while it relaxes.
    pub sharing: u32,
    /// The lower body stands still, or means to from the end of this frame.
    pub settles: bool,
    /// The sum over relaxation's substeps.
    pub sum: Impulse,
}

impl Dynamic {
    /// Works out every patch afresh, for the courses as they stand `time` seconds after the middle of the frame.
    pub(super) fn find_patches(&mut self, time: f64) {
        for (support, contact) in self.supports.drain(..).zip(self.contacts.drain(..)) {
            self.neighbours[contact.neighbour].memory = Memory::of(&support.answer);
        }
        let course = self.trial.impacts.course;
        let reach = self.trial.free - course;
        for index in 0..self.neighbours.len() {
            if self.neighbours[index].is_lower {
                self.find_patch(index, course, reach.speed(self.profile.radius) * self.laws.seconds, time);
            }
        }
        self.drop_seams();
        self.drop_passers_by();
        (self.patches_are_stale, self.trial.has_new_patches, self.is_unbalanced) = (false, true, true);
    }

    /// Adds the patches that `velocity` brings within reach, and says whether there were any.
    pub(super) fn find_more_patches(&mut self, velocity: Spatial, wanted: impl Fn(&Neighbour) -> bool) -> bool {
        let before = self.supports.len();
        for index in 0..self.neighbours.len() {
            let neighbour = &self.neighbours[index];
            let within = || neighbour.clearance < closing(&self.profile, velocity, neighbour) * self.laws.seconds;
            if neighbour.is_lower && neighbour.clearance.is_finite() && wanted(neighbour) && within() {
                self.find_patch(index, velocity, 0.0, self.trial.impacts.time);
            }
        }
        if self.supports.len() > before {
            self.drop_seams();
        }
        self.supports.len() > before
    }

    fn frame(&self) -> u64 {
        self.trial.frame.unwrap_or_default()
    }

    /// `leeway` is how far the body may stray from `course` in the frame.
    fn find_patch(&mut self, index: usize, course: Spatial, leeway: f64, mut time: f64) {
        let (frame, seconds) = (self.frame(), self.laws.seconds);
        let neighbour = &mut self.neighbours[index];
        let scale = self.profile.scale.smaller(neighbour.scale);
        let motion = neighbour.motion.at(frame, &self.laws);
        let own_pose = self.pose.moved(self.trial.impacts.shift);
        let pose = motion.pose.moved(neighbour.shift);
        let drift = neighbour.agreed_velocity.linear - course.linear;
        let travel = closing(&self.profile, course, neighbour) * (seconds - time) + scale.margin();
        let reach = travel + leeway.min(scale.size / 4.0);
        let start = pose.position - own_pose.position;
        neighbour.clearance = (start + drift * time).length() - self.profile.radius - neighbour.radius;
        if neighbour.clearance > reach {
            return;
        }
        let own = Placed::new(self.profile.solid, DVec3::ZERO, own_pose.rotation);
        let mut other = Placed::new(neighbour.profile.solid, start + drift * time, pose.rotation);
        let mut separation = separate(&own, &other, scale.skin());
        neighbour.clearance = separation.distance;
        if separation.distance > reach {
            return;
        }
        // However fast a body spins, it stays in its bounding sphere. Its corners' straight paths would not.
        let swung = |placed: &Placed, radius: f64, toward: DVec3, spin: DVec3| {
            if spin == DVec3::ZERO { 0.0 } else { radius - placed.solid.reach(placed.axes.mul_transpose_vec3(toward)) }
        };
        if course.angular.length_squared().max(neighbour.agreed_velocity.angular.length_squared()) * seconds * seconds
            > 0.25
        {
            let swings = swung(&own, self.profile.radius, -separation.normal, course.angular)
                + swung(&other, neighbour.radius, separation.normal, neighbour.agreed_velocity.angular);
            let approach = drift.dot(separation.normal).max(0.0) * (seconds - time);
            if separation.distance > swings + approach + scale.margin() + leeway {
                return;
            }
        }
        // Conservative advancement (Mirtich 1996). The plane between a fast pair where they are now would
        // deflect a near miss, and give a glancing hit the wrong direction.
        let is_fast = neighbour.law.restitution > 0.0 || drift.length() * seconds > scale.size / 4.0;
        for _ in 0..if is_fast { 12 } else { 0 } {
            let wait = separation.distance / drift.dot(separation.normal);
            if separation.distance <= scale.skin() || wait <= 0.0 || time + wait > seconds {
                break;
            }
            time += wait;
            other.centre = start + drift * time;
            separation = separate(&own, &other, scale.skin());
        }
        let mut points = separation.points(&own, &other);
        if drift.length() * seconds > self.profile.solid.thickness() / 4.0 {
            points.extend(separation.core(&own, &other));
        }
        for point in &mut points {
            point.gap += drift.dot(separation.normal) * time;
        }
        let mut patch = Patch::new(separation.normal, &points, other.centre, scale.skin());
        if points.len() >= 8 && [own, other].iter().any(|placed| matches!(placed.solid, Solid::Cylinder { .. })) {
            patch.arm *= DISC_OVER_OCTAGON;
        }
        let is_flat = other.is_flat_toward(separation.normal);
        (neighbour.clearance, neighbour.is_engaged) = (f64::INFINITY, true);
        let strikes = drift.dot(separation.normal).min(neighbour.agreed_velocity.linear.length()) > scale.jitter();
        if strikes && neighbour.substeps == 0 && neighbour.load.is_zero() && !motion.is_backed(-separation.normal) {
            // A support is first taken to be immovable, but a pebble taken so would shake a wall before it could answer.
            let free = neighbour.profile.inertia.map(|inertia| Box::new(inertia.mobility(pose.rotation).matrix()));
            neighbour.coupling = neighbour.coupling.take().or(free);
        }
        self.add_support(
            index,
            patch,
            Pose { position: other.centre, ..pose },
            is_flat,
            motion.velocity,
            motion.is_jolted,
        );
    }

    fn add_support(
        &mut self,
        index: usize,
        patch: Patch,
        lower: Pose,
        is_flat: bool,
        velocity: Spatial,
        is_jolted: bool,
    ) {
        let neighbour = &self.neighbours[index];
        let (seconds, scale) = (self.laws.seconds, self.profile.scale.smaller(neighbour.scale));
        let sticks =
            neighbour.touch.is_some_and(|touch| touch.state != ContactState::Sliding) && !neighbour.load.is_zero();
        // A step is a chord, so riding a turning face takes half a frame's turn of the relative velocity.
        let rides = is_flat && (!neighbour.is_dynamic || sticks && patch.corners.len() > 2);
        let turn = velocity.angular.cross(self.velocity.linear - velocity.linear) * (seconds / 2.0);
        let across =
            |linear: DVec3| patch.motion(DVec3::ZERO, Spatial::along(if rides { linear } else { DVec3::ZERO }));
        let (curve, chord) = (across(turn), across(turn + chord_remainder(velocity.angular, -patch.offset, seconds)));
        let belt = patch.motion(DVec3::ZERO, Spatial::along(lower.rotation * neighbour.profile.belt)).tangent;
        let carry = Relative { tangent: chord.tangent + belt, normal: chord.normal };
        let was_struck = self.trial.impacts.count > 0 || neighbour.shift != Spatial::ZERO;
        let (own, theirs) =
            if was_struck { (self.trial.impacts.course, neighbour.agreed_velocity) } else { (self.velocity, velocity) };
        let first_slip = patch.relative(own, theirs).tangent + curve.tangent - belt;

        let radius = rolling_radius(&self.profile, &neighbour.profile);
        let rolls = neighbour.law.rolling_friction * radius > 0.0;
        let Memory { bearing, sticks: stuck, stops_rolling } = neighbour.memory;
        let impulse = patch.impulse(&neighbour.load, rolls);
        let answer = Answer { impulse, bearing, sticks: stuck, stops_rolling: stops_rolling && rolls };
        let is_jolted = is_jolted || was_struck || self.announced.is_jolted && self.announced.frame == self.frame();
        let threshold = if self.was_relaxed { scale.jitter() } else { scale.slip() };
        let slips = Ball::under(impulse.normal, patch.arm).slip(first_slip).length() > threshold;
        let is_kinetic = slips && (is_jolted || !sticks);
        let own = patch.free_response(patch.origin, &self.trial.mobility);
        self.supports.push(Support {
            limits: limits(&patch, scale, neighbour.rebound, seconds),
            grip: grip(&neighbour.law, is_kinetic, &patch, radius),
            patch,
            unloaded: Relative::default(),
            yielding: None,
            own,
            answer,
        });
        self.contacts.push(Contact {
            neighbour: index,
            scale,
            carry,
            first_slip,
            was_struck,
            began_kinetic: is_kinetic,
            is_kinetic,
            has_reversed: false,
            sharing: 1,
            settles: neighbour.is_stationary(),
            sum: Default::default(),
        });
    }

    /// Drops contacts with anything wholly below a plane that the body stands on, such as the next tile's edge.
    fn drop_seams(&mut self) {
        let mut index = self.supports.len();
        while index > 0 && self.supports.len() > 1 {
            index -= 1;
            let (patch, contact) = (&self.supports[index].patch, &self.contacts[index]);
            let neighbour = &self.neighbours[contact.neighbour];
            let slop = contact.scale.slop();
            let hides = |floor: &Support| {
                let normal = floor.patch.normal();
                if floor.patch.gap > slop || normal.dot(patch.normal()) > 1.0 - 1e-6 || neighbour.substeps > 0 {
                    return false;
                }
                let rotation = neighbour.motion.at(self.frame(), &self.laws).pose.rotation;
                let top = patch.offset.dot(normal) + neighbour.profile.solid.reach(rotation.conjugate() * normal);
                top <= floor.patch.origin.dot(normal) - floor.patch.gap + slop
            };
            if self.supports.iter().any(hides) {
                self.supports.remove(index);
                self.contacts.remove(index);
            }
        }
    }

    /// A still body leaves out relaxing neighbours that pass under it, or one ball in a hollow would keep a heap awake.
    fn drop_passers_by(&mut self) {
        for place in (0..if self.is_still { self.supports.len() } else { 0 }).rev() {
            let (patch, contact) = (&self.supports[place].patch, &self.contacts[place]);
            let lower = &self.neighbours[contact.neighbour];
            let step = patch.relative(Spatial::ZERO, lower.agreed_velocity).normal * self.laws.seconds;
            let stays_clear =
                patch.corners.iter().all(|corner| corner.gap + corner.row.dot(step) > -contact.scale.slop());
            if lower.substeps > 0 && lower.load.is_zero() && stays_clear {
                self.supports.remove(place);
                self.contacts.remove(place);
            }
        }
    }

    pub(super) fn set_kinetic(&mut self, place: usize, is_kinetic: bool) {
        let (support, contact) = (&mut self.supports[place], &mut self.contacts[place]);
        let neighbour = &self.neighbours[contact.neighbour];
        contact.is_kinetic = is_kinetic;
        support.grip =
            grip(&neighbour.law, is_kinetic, &support.patch, rolling_radius(&self.profile, &neighbour.profile));
    }
}

/// The fastest that the two surfaces can approach.
fn closing(own: &Profile, velocity: Spatial, neighbour: &Neighbour) -> f64 {
    let theirs = neighbour.agreed_velocity;
    let mut speed = velocity.linear.distance(theirs.linear) + velocity.angular.length() * own.solid.swing();
    if theirs.angular != DVec3::ZERO {
        speed += theirs.angular.length() * neighbour.swing;
    }
    speed
}

/// What half a turn of the last chord misses of the next, for a point at `arm` on a body of this `spin`.
/// It is of third order, but always along the path, so a rider would creep without it.
fn chord_remainder(spin: DVec3, arm: DVec3, seconds: f64) -> DVec3 {
    if spin == DVec3::ZERO {
        return DVec3::ZERO;
    }
    let turn = glam::DQuat::from_scaled_axis(spin * seconds);
    let last_velocity = (arm - turn.conjugate() * arm) / seconds;
    (turn * arm - arm) / seconds - spin.cross(arm) - spin.cross(last_velocity) * (seconds / 2.0)
}

/// The smaller radius if both bodies are round, and zero if neither is.
fn rolling_radius(own: &Profile, other: &Profile) -> f64 {
    match (own.solid.rolling_radius(), other.solid.rolling_radius()) {
        (Some(first), Some(second)) => first.min(second),
        (first, second) => first.or(second).unwrap_or(0.0),
    }
}

fn grip(law: &Coefficients, is_kinetic: bool, patch: &Patch, radius: f64) -> Grip {
    let sliding = if is_kinetic { law.kinetic_friction } else { law.static_friction };
    let twisting = if sliding > 0.0 { law.twisting_friction * radius / sliding } else { 0.0 };
    Grip { sliding, arm: patch.arm.max(twisting), rolling: law.rolling_friction * radius }
}

/// A corner may close its gap within the frame, and no more. Overlap is left to push-out, which adds no energy.
fn limits(patch: &Patch, scale: Scale, rebound: f64, seconds: f64) -> Limits {
    let allowance = |gap: f64| match gap {
        _ if rebound > 0.0 && gap <= patch.gap + scale.skin() => -rebound,
        _ if gap <= scale.skin() => 0.0,
        _ => gap / seconds,
    };
    patch.corners.iter().map(|corner| Limit { row: corner.row, allowance: allowance(corner.gap) }).collect()
}
