//! Which lower neighbours a body may touch in this frame, and the terms of each contact.

use glam::DVec3;
use serde::{Deserialize, Serialize};

use super::{Before, ExactBody};
use crate::body::Profile;
use crate::body::contact::{closing, rolling_radius};
use crate::body::dig::motion::Motion;
use crate::body::dig::neighbour::{Neighbour, Range};
use crate::body::report::ContactState;
use crate::mechanics::collision::collide::{Placed, Points, Separation, separate};
use crate::mechanics::collision::manifold::{Manifold, SeparatingAxis, exact};
use crate::mechanics::contact::friction::{Ball, Grip};
use crate::mechanics::contact::patch::{Patch, Relative};
use crate::mechanics::contact::surface::{Coefficients, FrictionLaw};
use crate::mechanics::shape::solid::Solid;
use crate::mechanics::spatial::Spatial;
use crate::mechanics::tolerance::Scale;

/// A cap is clipped as an octagon, whose mean radius is less than the disc's by this factor.
const DISC_OVER_OCTAGON: f64 = 1.059;

/// The terms of a contact with a lower neighbour.
#[derive(Serialize, Deserialize)]
pub(crate) struct Terms {
    /// Its place in the DIG list.
    pub neighbour: usize,
    pub scale: Scale,
    pub law: Coefficients,
    rolling_radius: f64,
    /// The lower surface's motion beyond its body's velocity: a belt, or the curve of a turning face.
    pub carry: Relative,
    /// At the start of the frame, in the `tangent` group.
    pub first_slip: DVec3,
    /// A course that bounced starts, as it were, inside what it bounced from. That is no overlap.
    pub was_struck: bool,
    /// How many patches it has on this neighbour. They lie together in every list.
    pub patches: u8,
    /// Its part of a friction limit that those patches share, out of `u16::MAX`.
    share: u16,
    pub began_kinetic: bool,
    pub is_kinetic: bool,
    pub has_reversed: bool,
}

impl Terms {
    pub fn grip(&self, is_kinetic: bool, patch: &Patch, seconds: f64) -> Grip {
        let (law, radius) = (&self.law, self.rolling_radius);
        let sliding = if is_kinetic { law.kinetic_friction } else { law.static_friction };
        let twisting = if sliding > 0.0 { law.twisting_friction * radius / sliding } else { 0.0 };
        let (sliding, arm) = match law.friction_law {
            FrictionLaw::ConstantLimit => {
                (sliding * seconds * (f64::from(self.share) / f64::from(u16::MAX)), patch.arm)
            }
            FrictionLaw::Cone if is_kinetic && patch.arm > twisting => {
                let axes = patch.friction_axes(self.first_slip, self.scale.skin());
                axes.map_or((sliding, patch.arm), |[along, about]| (sliding * along, about / along))
            }
            _ => (sliding, patch.arm.max(twisting)),
        };
        let most = (law.most_friction > 0.0).then_some(law.most_friction * seconds as f32);
        Grip { sliding, arm, rolling: law.rolling_friction * radius, law: law.friction_law, is_kinetic, most }
    }
}

pub(crate) struct Meeting {
    pub patch: Patch,
    pub contact: Terms,
}

impl ExactBody<'_> {
    pub fn frame(&self) -> u64 {
        self.exact.trial.frame.unwrap_or_default()
    }

    /// The velocity that a lower neighbour will end this frame with, as far as this body knows.
    pub fn velocity_of(&self, lower: &Neighbour) -> Spatial {
        lower.velocity(self.frame(), &self.body.laws)
    }

    /// How far the body may stray from its expected course in this frame.
    pub fn leeway(&self) -> f64 {
        (self.exact.trial.free - self.exact.trial.impacts.course).speed(self.body.profile.radius)
            * self.body.laws.seconds
    }

    /// The patches on `wanted` lower neighbours, for the courses as they stand `time` seconds after the middle of the
    /// frame.
    pub fn find_meetings(
        &mut self,
        course: Spatial,
        leeway: f64,
        time: f64,
        wanted: impl Fn(&Self, &Neighbour) -> bool,
    ) -> Vec<Meeting> {
        let (scale, seconds) = (self.body.profile.scale, self.body.laws.seconds);
        let speed = course.linear.length() + course.angular.length() * self.body.profile.swing;
        let reach = (speed * seconds + scale.margin() + leeway.min(scale.size / 4.0)) as f32;
        let mut meetings = Vec::new();
        for index in 0..self.body.neighbours.len() {
            let neighbour = &self.body.neighbours[index];
            let is_open = match neighbour.range {
                Range::Beyond(clearance) => {
                    neighbour.bond.is_some() || clearance <= reach + neighbour.speed * seconds as f32
                }
                Range::Patch | Range::Ignored => false,
            };
            if neighbour.is_support() && is_open && wanted(self, neighbour) {
                let mut axis = neighbour.axis;
                let range = self.find_meeting((index, &mut axis), course, leeway, time, &mut meetings);
                (self.body.neighbours[index].range, self.body.neighbours[index].axis) = (range, axis);
            }
        }
        for place in (0..meetings.len()).rev() {
            let Meeting { patch, contact } = &meetings[place];
            let floors = || {
                meetings
                    .iter()
                    .map(|meeting| &meeting.patch)
                    .chain(self.exact.supports.iter().map(|floor| &floor.patch))
            };
            if self.is_seam(patch, contact, floors()) {
                let index = meetings.remove(place).contact.neighbour;
                let mut others = meetings.iter_mut().filter(|other| other.contact.neighbour == index).peekable();
                if others.peek().is_none() {
                    self.body.neighbours[index].range = Range::Ignored;
                }
                others.for_each(|other| other.contact.patches -= 1);
            }
        }
        meetings
    }

    /// `leeway` is how far the body may stray from `course` in the frame.
    fn find_meeting(
        &self,
        (index, axis): (usize, &mut SeparatingAxis),
        course: Spatial,
        leeway: f64,
        time: f64,
        meetings: &mut Vec<Meeting>,
    ) -> Range {
        let (frame, seconds, neighbour) = (self.frame(), self.body.laws.seconds, &self.body.neighbours[index]);
        if self.body.passes_through(neighbour) {
            return Range::Ignored;
        }
        let (scale, theirs) = (self.body.profile.scale.smaller(neighbour.profile.scale), self.velocity_of(neighbour));
        let (mut own_pose, mut pose) = (self.body.pose, neighbour.motion.pose_at(frame, &self.body.laws));
        if self.body.laws.has_bounces {
            (own_pose, pose) = (own_pose.moved(self.exact.trial.impacts.shift()), pose.moved(neighbour.blows().shift));
        }
        let drift = theirs.linear - course.linear;
        let travel =
            closing(&self.body.profile, course, &neighbour.profile, theirs) * (seconds - time) + scale.margin();
        let reach = travel + leeway.min(scale.size / 4.0);
        let start = pose.position - own_pose.position;
        let clearance = (start + drift * time).length() - self.body.profile.radius - neighbour.profile.radius;
        if clearance > reach {
            return Range::Beyond(clearance as f32);
        }
        let own = Placed::new(&self.body.profile.solid, DVec3::ZERO, own_pose.rotation);
        let mut other = Placed::new(&neighbour.profile.solid, start + drift * time, pose.rotation);
        if let Some(clearance) =
            neighbour.touch().is_none().then(|| axis.clearance(&own, &other, reach, scale)).flatten()
        {
            return Range::Beyond(clearance as f32);
        }
        let (profiles, path) = ([&*self.body.profile, &*neighbour.profile], drift * (seconds - time));
        let law_at = |coats: [u16; 2], normal: DVec3| self.body.laws.law_at(profiles, coats, normal);
        let lower = other;
        // Gaps are those that the two courses have in the middle of the frame.
        let patch_of = |Manifold { normal, mut points, stance, .. }: Manifold, offset: DVec3, law: &Coefficients| {
            points.iter_mut().for_each(|point| point.gap += drift.dot(normal) * time);
            for (placed, spin, side) in [(&own, course.angular, 1.0), (&lower, theirs.angular, -1.0)] {
                spare_rim(&mut points, placed, spin * seconds, normal * side);
            }
            let patch = shaped(normal, &points, offset, scale, law);
            Patch { arm: patch.arm.max(stance), ..patch }
        };
        if !own.solid.is_convex() || !other.solid.is_convex() {
            let is_soft = law_at([0; 2], DVec3::ZERO).0.softness().is_some();
            let sunk =
                neighbour.touch().filter(|_| is_soft).map_or(0.0, |touch| f64::from(touch.overlap) + 2.0 * reach);
            let mut found =
                exact::of_pieces(([&own, &other], profiles.map(|profile| profile.masks)), path, [reach, sunk], scale);
            found.retain_mut(|manifold| self.body.spare_pins(neighbour.address.id, own.rotation, scale, manifold));
            let (patches, mut has_limit) = (found.len(), false);
            for manifold in found {
                let law = law_at(manifold.coats, manifold.normal);
                let patch = patch_of(manifold, other.centre, &law.0);
                let contact = Terms { patches: patches as u8, ..self.terms(index, &patch, &other, law) };
                has_limit |= law.0.friction_law == FrictionLaw::ConstantLimit;
                meetings.push(Meeting { patch, contact });
            }
            if patches > 1 && has_limit {
                let first = meetings.len() - patches;
                share_limit(&mut meetings[first..], neighbour);
            }
            return if patches > 0 { Range::Patch } else { Range::UNKNOWN };
        }
        let separation = separate(&own, &other, scale.skin());
        if separation.distance > reach {
            return Range::Beyond(separation.distance as f32);
        }
        if self.grazes(neighbour, [own, other], &separation, path, scale) {
            return Range::UNKNOWN;
        }
        // However fast a body spins, it stays in its bounding sphere. Its corners' straight paths would not.
        let swung = |placed: &Placed, radius: f64, toward: DVec3, spin: DVec3| {
            if spin == DVec3::ZERO { 0.0 } else { radius - placed.solid.reach(placed.axes.mul_transpose_vec3(toward)) }
        };
        if course.angular.length_squared().max(theirs.angular.length_squared()) * seconds * seconds > 0.25 {
            let swings = swung(&own, self.body.profile.radius, -separation.normal, course.angular)
                + swung(&other, neighbour.profile.radius, separation.normal, theirs.angular);
            let approach = drift.dot(separation.normal).max(0.0) * (seconds - time);
            if separation.distance > swings + approach + scale.margin() + leeway {
                return Range::Beyond(separation.distance as f32);
            }
        }
        let mut law = law_at([0; 2], separation.normal);
        let Some((mut manifold, shift)) =
            exact::of_convex([&own, &other], separation, path, law.0.restitution > 0.0, scale)
        else {
            return Range::UNKNOWN;
        };
        if !self.body.spare_pins(neighbour.address.id, own.rotation, scale, &mut manifold) {
            return Range::UNKNOWN;
        }
        other.centre += shift;
        if manifold.normal != separation.normal && !profiles.into_iter().all(Profile::is_uniform) {
            law = law_at([0; 2], manifold.normal);
        }
        let mut patch = patch_of(manifold, other.centre, &law.0);
        // The far side of a solid that the path goes round would count as overlap now, and hide others as a floor.
        if patch.gap < 0.0 && patch.gap - (drift * time + shift).dot(patch.normal()) > scale.skin() {
            return Range::UNKNOWN;
        }
        if patch.corners.len() >= 8 && [own, other].iter().any(|placed| matches!(placed.solid, Solid::Cylinder { .. }))
        {
            patch.arm *= DISC_OVER_OCTAGON;
        }
        let contact = self.terms(index, &patch, &other, law);
        meetings.reserve(4);
        meetings.push(Meeting { patch, contact });
        Range::Patch
    }

    /// Whether two solids meet only at their rims, as diagonal neighbours in a stack do, before and after `shift`.
    /// Pressed together they would pass each other, so neither bears the other.
    fn grazes(
        &self,
        neighbour: &Neighbour,
        [own, other]: [Placed; 2],
        &Separation { normal, distance, .. }: &Separation,
        shift: DVec3,
        scale: Scale,
    ) -> bool {
        let (aside, inner) =
            (other.centre.reject_from_normalized(normal), self.body.profile.thickness + neighbour.profile.thickness);
        let passes = |shift: DVec3| {
            let mut pressed = other;
            pressed.centre += shift + normal * scale.margin();
            separate(&own, &pressed, scale.skin()).distance > -scale.skin()
        };
        distance.abs() <= scale.skin()
            && aside.length() > inner / 2.0 - scale.skin()
            && passes(DVec3::ZERO)
            && passes(shift)
    }

    fn terms(&self, index: usize, patch: &Patch, lower: &Placed, (law, walk): (Coefficients, DVec3)) -> Terms {
        let (neighbour, frame) = (&self.body.neighbours[index], self.frame());
        let (seconds, scale) = (self.body.laws.seconds, self.body.profile.scale.smaller(neighbour.profile.scale));
        let velocity = neighbour.motion.velocity_at(frame, &self.body.laws);
        let sticks = neighbour.is_loaded()
            && neighbour.touch().map_or(neighbour.is_inherited, |touch| touch.state != ContactState::Sliding);
        let was_struck = self.exact.trial.impacts.count > 0 || neighbour.blows().shift != Spatial::ZERO;
        let (own, theirs) = if was_struck {
            (self.exact.trial.impacts.course, self.velocity_of(neighbour))
        } else {
            (self.body.velocity, velocity)
        };
        let (mut first_slip, mut carry) = (patch.relative(own, theirs).tangent, Relative::default());
        let across = |linear: DVec3| patch.motion(DVec3::ZERO, Spatial::along(linear));
        let rides = (!neighbour.is_dynamic || sticks && patch.corners.len() > 2) && velocity.angular != DVec3::ZERO;
        if rides && lower.is_flat_toward(patch.normal()) {
            // A step is a chord, so riding a turning face takes half a frame's turn of the relative velocity.
            let turn = velocity.angular.cross(self.body.velocity.linear - velocity.linear) * (seconds / 2.0);
            carry = across(turn + chord_remainder(velocity.angular, -patch.offset, seconds));
            first_slip += across(turn).tangent;
        }
        if neighbour.profile.belt != DVec3::ZERO || walk != DVec3::ZERO {
            let belt = across(lower.rotation * neighbour.profile.belt + walk).tangent;
            (carry.tangent, first_slip) = (carry.tangent + belt, first_slip - belt);
        }
        // A driven body's lurch is its acceleration, which static friction may well bear.
        let is_jolted = |motion: &Motion| motion.is_jolted_in(frame) && motion.lurch_in(frame) == Spatial::ZERO;
        let is_knocked = neighbour.is_dynamic && is_jolted(&neighbour.motion) || is_jolted(&self.body.announced);
        let may_slip = !sticks || was_struck || is_knocked;
        let is_kinetic = may_slip && {
            let press =
                if patch.corners.len() > 1 { patch.impulse(&neighbour.load(), false).normal } else { DVec3::ZERO };
            let threshold = if matches!(self.exact.before, Before::Relaxed(_)) { scale.jitter() } else { scale.slip() };
            let lurch = if neighbour.is_dynamic { Spatial::ZERO } else { neighbour.motion.lurch_in(frame) };
            let slips = |slip: DVec3| Ball::under(press, patch.arm).slip(slip).length_squared() > threshold * threshold;
            slips(first_slip) && slips(first_slip - patch.relative(Spatial::ZERO, lurch).tangent)
        };
        Terms {
            neighbour: index,
            scale,
            law,
            rolling_radius: rolling_radius(
                [&self.body.profile, &neighbour.profile],
                patch.normal(),
                patch.origin,
                patch.offset,
            ),
            carry,
            first_slip,
            was_struck,
            patches: 1,
            share: u16::MAX,
            began_kinetic: is_kinetic,
            is_kinetic,
            has_reversed: false,
        }
    }

    /// Whether the neighbour lies wholly below a plane that the whole body stands on, as the next tile's edge does.
    fn is_seam<'a>(&self, patch: &Patch, contact: &Terms, mut floors: impl Iterator<Item = &'a Patch>) -> bool {
        let (neighbour, slop) = (&self.body.neighbours[contact.neighbour], contact.scale.slop());
        // A face that bears the body is no seam, even if the one beside it stands a little proud.
        let bears = || neighbour.load().normal.linear.normalize_or_zero().dot(patch.normal()) > 0.99;
        floors.any(|floor| {
            let normal = floor.normal();
            let height = floor.origin.dot(normal) - floor.gap + slop - patch.offset.dot(normal);
            if floor.gap > slop || height < 0.0 || normal.dot(patch.normal()) > 1.0 - 1e-6 {
                return false;
            }
            let rotation = neighbour.motion.pose_at(self.frame(), &self.body.laws).rotation;
            neighbour.profile.solid.reach(rotation.conjugate() * normal) <= height
                && self.body.lies_above(
                    self.body.pose.rotation,
                    normal,
                    floor.origin.dot(normal) - floor.gap.abs() - slop,
                )
        }) && !bears()
    }
}

/// A tilted cap's corners stay where they are as the cylinder turns about its axis, though the points of its rim go down and
/// up. So a corner that is clear has as much more room as that part of `turn` seems to take, against the `normal`.
fn spare_rim(points: &mut Points, placed: &Placed, turn: DVec3, normal: DVec3) {
    if matches!(placed.solid, Solid::Cylinder { .. }) && points.len() > 2 {
        let twist = turn.project_onto_normalized(placed.axes.y_axis);
        points
            .iter_mut()
            .for_each(|point| point.gap += (-twist.cross(point.position - placed.centre).dot(normal)).max(0.0));
    }
}

fn shaped(normal: DVec3, points: &Points, offset: DVec3, scale: Scale, law: &Coefficients) -> Patch {
    // All that has sunk into a soft surface touches it.
    let sunk = |_| points.iter().map(|point| -point.gap / 2.0).fold(scale.skin(), f64::max);
    let mut patch = Patch::new(normal, points, offset, law.softness().map_or(scale.skin(), sunk));
    if let FrictionLaw::Pyramid(_) = law.friction_law {
        patch.face_the_world();
    }
    patch
}

/// Divides one limit among the patches on `lower` as they last bore its load, or else equally among the nearest.
fn share_limit(meetings: &mut [Meeting], lower: &Neighbour) {
    let has_limit = |meeting: &&Meeting| meeting.contact.law.friction_law == FrictionLaw::ConstantLimit;
    let gaps = meetings.iter().filter(has_limit).map(|meeting| meeting.patch.gap);
    let nearest = gaps.fold(f64::INFINITY, f64::min).max(0.0);
    let weight = |meeting @ Meeting { patch, contact }: &Meeting| {
        let load = lower.part_on(patch).normal.linear.length();
        if has_limit(&meeting) && patch.gap <= nearest + contact.scale.slop() { load + 1e-12 } else { 0.0 }
    };
    let total: f64 = meetings.iter().map(weight).sum();
    for meeting in meetings {
        meeting.contact.share = (weight(meeting) / total * f64::from(u16::MAX)).round() as u16;
    }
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
