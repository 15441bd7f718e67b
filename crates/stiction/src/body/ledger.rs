//! A body's own account of the forces on it, as tracing events. [`crate::trace`] lists their fields.
//!
//! An account stands until the body gives another, so one that rests or glides says nothing.

use glam::{DQuat, DVec3};
use tracing::{Span, debug, debug_span};

use crate::LinkKind;
use crate::body::Outbox;
use crate::body::effects::influence::Entry;
use crate::body::link::Link;
use crate::body::rigid::RigidBody;
use crate::mechanics::collision::collide::Placed;
use crate::mechanics::contact::footprint::Footprint;
use crate::mechanics::contact::surface::FrictionLaw;
use crate::mechanics::pose::Pose;
use crate::mechanics::spatial::Spatial;
use crate::words::{Method, Name, Source};

pub(crate) const TARGET: &str = "stiction::ledger";

/// The last line of an account.
#[derive(Default)]
pub(crate) struct Balance {
    pub method: Method,
    pub mass: Option<f64>,
    pub size: f64,
    /// In the middle of the frame.
    pub centre: DVec3,
    pub gravity: DVec3,
    pub wind: DVec3,
    /// Velocities at the frame's start, after any action, and at its end.
    pub start: Spatial,
    pub end: Spatial,
    /// The change in its angular momentum between those, for each second.
    pub turning: DVec3,
    /// The speed of a belt's surface, and that which a character wants.
    pub belt: f64,
    pub walk: Option<f64>,
}

/// A frame that a body has just stepped.
pub(crate) struct Step<'a> {
    pub method: Method,
    /// The velocity that was shown before it, and the angular momentum that went with that.
    pub start: (Spatial, DVec3),
    pub middle: Pose,
    /// The momentum that the solver gave it, and no force did.
    pub changes: &'a [(Source, Spatial)],
}

/// Where a body and a neighbour lay as their contact was solved.
pub(crate) struct Meeting {
    pub rotations: [DQuat; 2],
    /// The neighbour's centre, from the body's.
    pub offset: DVec3,
}

/// Gives that of a neighbour, by its index.
type MetAt<'a> = &'a dyn Fn(usize) -> Option<Meeting>;

/// World, frame and body.
fn heading<'a>(post: &'a Outbox<'_>) -> (u64, u64, &'a str) {
    (post.tracer().world, post.turn().frame + 1, &post.address().name)
}

fn span() -> Span {
    debug_span!(target: TARGET, "ledger")
}

/// Whether any subscriber reads accounts.
#[inline]
pub(crate) fn is_kept(post: &Outbox<'_>) -> bool {
    !span().is_disabled() || post.tracer().with_own(|| !span().is_disabled()) == Some(true)
}

/// A line of an account that is no lasting contact's.
struct Line<'a> {
    source: Source,
    other: Option<&'a str>,
    impulse: Spatial,
    /// A push's first frame.
    since: Option<u64>,
    /// With the rotation of the body that it is on.
    link: Option<(&'a Link, DQuat)>,
}

impl<'a> Line<'a> {
    fn new(source: Source, other: Option<&'a str>, impulse: Spatial) -> Self {
        Self { source, other, impulse, since: None, link: None }
    }

    fn write(&self, post: &Outbox<'_>) {
        let (Self { other, since, .. }, (world, frame, body)) = (self, heading(post));
        let mean @ Spatial { linear: DVec3 { x, y, z }, angular: moment } = self.impulse * post.tracer().rate;
        let (motor, strength) = self.link.and_then(|(link, _)| Some(link.joint.motors().next()?.1)).unzip();
        // A wheel's first is its suspension.
        let servo = self.link.and_then(|(link, _)| {
            link.joint
                .servos()
                .find(|servo| servo.1.drives() && (link.joint.kind != LinkKind::Wheel || servo.0.is_angle()))
        });
        let servo_strength = servo.map(|(_, servo)| servo.strength).filter(|strength| strength.is_finite());
        let servo = servo
            .map(|(coordinate, servo)| if coordinate.is_angle() { servo.target.to_degrees() } else { servo.target });
        let driven = self.link.filter(|_| motor.or(servo).is_some());
        let effort = driven.map(|(link, rotation)| effort(link, rotation, mean));
        let [effort_x, effort_y, effort_z] = parts(effort);
        debug!(name: Name::Force.into_str(), target: TARGET, {
            body, source = self.source.as_str(), other, link = self.link.map(|(link, _)| &*link.name), x, y, z,
            moment_x = moment.x, moment_y = moment.y, moment_z = moment.z, twist = moment.length(),
            motor, strength, servo, servo_strength, effort_x, effort_y, effort_z, since, world, frame
        }, "force");
    }
}

fn parts(vector: Option<DVec3>) -> [Option<f64>; 3] {
    [0, 1, 2].map(|axis| vector.map(|vector| vector[axis]))
}

/// The part of a link's `pull` that lies along its freedom: a hinge's torque, or any other's force.
fn effort(link: &Link, rotation: DQuat, pull: Spatial) -> DVec3 {
    let end = usize::from(link.is_on_second());
    let axis = rotation * link.joint.frames[end] * DVec3::X;
    match link.joint.kind {
        LinkKind::Hinge | LinkKind::Wheel => {
            pull.about(rotation * link.joint.anchors[end]).angular.project_onto_normalized(axis)
        }
        LinkKind::Slider => pull.linear.project_onto_normalized(axis),
        _ => pull.linear,
    }
}

/// Enters the `impulse` of an action, about the body's centre.
pub(crate) fn enter_action(impulse: Spatial, post: &Outbox<'_>) {
    post.tracer().emit(|| Line::new(Source::Action, None, impulse).write(post));
}

/// What `law` multiplies its coefficients by to give ratios to the `normal` load, along this `friction`.
fn reach(law: FrictionLaw, normal: DVec3, friction: DVec3) -> f64 {
    let reach = match (law, normal.try_normalize()) {
        (FrictionLaw::ConstantLimit, Some(_)) => normal.length().recip(),
        (FrictionLaw::ConstantLimit, None) => 0.0,
        (FrictionLaw::Pyramid(_), Some(normal)) => {
            // As `Patch::face_the_world` turns it.
            let first = if normal.x.abs() < 0.999 { DVec3::X } else { DVec3::Z }.reject_from(normal).normalize();
            let flat = DVec3::new(friction.dot(first), friction.dot(normal.cross(first)), 0.0);
            flat.length() / law.size(flat)
        }
        _ => 1.0,
    };
    if reach.is_finite() { reach } else { 1.0 }
}

impl Balance {
    fn write(&self, post: &Outbox<'_>) {
        let ((world, frame, body), Self { method, mass, size, centre, gravity, wind, start, end, turning, belt, walk }) =
            (heading(post), self);
        debug!(name: Name::Balance.into_str(), target: TARGET, {
            body, method = method.as_str(), mass, size, x = end.linear.x, y = end.linear.y, z = end.linear.z,
            spin = end.angular.length(), spin_x = end.angular.x, spin_y = end.angular.y, spin_z = end.angular.z, belt, walk,
            wind = (*wind != DVec3::ZERO).then(|| wind.length()), start_spin = start.angular.length(),
            start_x = start.linear.x, start_y = start.linear.y, start_z = start.linear.z,
            turning_x = turning.x, turning_y = turning.y, turning_z = turning.z,
            centre_x = centre.x, centre_y = centre.y, centre_z = centre.z,
            gravity_x = gravity.x, gravity_y = gravity.y, gravity_z = gravity.z, world, frame, round = post.round()
        }, "balance");
    }

    /// The whole account of a body that no force moves.
    pub fn give(&self, post: &Outbox<'_>) {
        post.tracer().emit(|| self.write(post));
    }
}

impl RigidBody {
    pub fn account_for_step(&self, step: Step<'_>, met_at: MetAt<'_>, post: &Outbox<'_>) {
        post.tracer().emit_within(span, || {
            let changes = step.changes.iter().map(|&(source, change)| Line::new(source, None, change));
            let blows = self.neighbours.iter();
            let blows = blows.map(|other| Line::new(Source::Impact, Some(&other.address.name), other.blows().impulse));
            changes.chain(blows).filter(|line| line.impulse != Spatial::ZERO).for_each(|line| line.write(post));
            self.write_account(&step, met_at, post);
        });
    }

    /// Accounts for a frame in which it makes no step.
    pub fn account_as_it_stands(&self, method: Method, post: &Outbox<'_>) {
        post.tracer().emit_within(span, || {
            let shown = self.shown_velocity();
            let start = (shown, self.momentum(self.boundary.rotation, shown).angular);
            let step = Step { method, start, middle: self.pose, changes: &[] };
            self.write_account(&step, &|index| self.met_at(index, self.pose, post.turn().frame), post);
        });
    }

    /// For a body that lies at `pose` in the middle of `frame`, and a neighbour that is where it has said.
    pub fn met_at(&self, index: usize, pose: Pose, frame: u64) -> Option<Meeting> {
        let theirs = self.neighbours.get(index)?.motion.pose_at(frame, &self.laws);
        Some(Meeting { rotations: [pose.rotation, theirs.rotation], offset: theirs.position - pose.position })
    }

    fn write_account(&self, &Step { method, start, middle, .. }: &Step<'_>, met_at: MetAt<'_>, post: &Outbox<'_>) {
        let (laws, frame) = (&*self.laws, post.turn().frame);
        for push in self.pushes.iter().filter(|push| !push.is_over(frame)) {
            let hand = push.hand.as_ref().map(|hand| &*hand.name);
            let source = match hand {
                Some(_) => Source::Hand,
                None if push.is_of_legs => Source::Legs,
                None => Source::Push,
            };
            let line = Line::new(source, hand, push.impulse(frame, laws.seconds, middle.rotation));
            Line { since: Some(push.first_frame + 1), ..line }.write(post);
        }
        if let Some(influences) = &self.influences {
            influences.account(|Entry { source, other, link, impulse }| {
                Line { link: link.map(|link| (link, middle.rotation)), ..Line::new(source, other, impulse) }
                    .write(post);
            });
        }
        for (index, neighbour) in self.neighbours.iter().enumerate() {
            if neighbour.touch().is_some() || neighbour.is_loaded() {
                self.write_contact(index, met_at, post);
            }
        }
        let (mass, size, end) = (Some(self.inertia.mass), self.profile.scale.size, self.shown_velocity());
        let turning = (self.momentum(self.boundary.rotation, end).angular - start.1) * post.tracer().rate;
        let (gravity, wind, centre) = (self.gravity(), laws.wind, middle.position);
        let walk = self.profile.gait.as_ref().map(|gait| gait.walk.length());
        Balance { method, mass, size, centre, gravity, wind, start: start.0, end, turning, belt: 0.0, walk }
            .write(post);
    }

    fn write_contact(&self, index: usize, met_at: MetAt<'_>, post: &Outbox<'_>) {
        let neighbour = &self.neighbours[index];
        let ((world, frame, body), rate) = (heading(post), post.tracer().rate);
        let [normal, friction] = [neighbour.load().normal, neighbour.load().friction].map(|impulse| impulse * rate);
        let twist = friction.angular.dot(normal.linear.normalize_or_zero()).abs();
        let fading = f64::from(self.profile.surface.fading.max(neighbour.profile.surface.fading));
        let footprint = neighbour.touch().and_then(|_| met_at(index)).and_then(|Meeting { rotations, offset }| {
            let own = Placed::new(&self.profile.solid, DVec3::ZERO, rotations[0]);
            let other = Placed::new(&neighbour.profile.solid, offset, rotations[1]);
            let pair = ([&own, &other], [self.profile.masks, neighbour.profile.masks]);
            Footprint::of(pair, normal, self.profile.scale.smaller(neighbour.profile.scale))
        });
        let law = self.mean_law(neighbour, footprint.as_ref().map_or(&[], |footprint| &footprint.coats));
        let reach = reach(law.friction_law, normal.linear, friction.linear);
        let [arm_x, arm_y, arm_z] = parts(footprint.as_ref().map(|footprint| footprint.centre_of_pressure));
        let [inward_x, inward_y, inward_z] = parts(footprint.as_ref().map(|footprint| footprint.inward));
        debug!(name: Name::Contact.into_str(), target: TARGET, {
            body, other = &*neighbour.address.name, state = neighbour.touch().map(|touch| touch.state.as_str()),
            normal_x = normal.linear.x, normal_y = normal.linear.y, normal_z = normal.linear.z,
            moment_x = normal.angular.x, moment_y = normal.angular.y, moment_z = normal.angular.z,
            friction_x = friction.linear.x, friction_y = friction.linear.y, friction_z = friction.linear.z,
            friction_moment_x = friction.angular.x, friction_moment_y = friction.angular.y,
            friction_moment_z = friction.angular.z, twist,
            arm_x, arm_y, arm_z, inward_x, inward_y, inward_z, margin = footprint.and_then(|footprint| footprint.margin),
            static_friction = law.static_friction * reach, kinetic_friction = law.kinetic_friction * reach,
            law = (law.friction_law != FrictionLaw::Cone).then(|| law.friction_law.as_str()),
            facets = if let FrictionLaw::Pyramid(facets) = law.friction_law { Some(u64::from(facets)) } else { None },
            stiffness = law.softness().map(|softness| softness.stiffness), fading = (fading > 0.0).then_some(fading),
            world, frame
        }, "contact");
    }
}
