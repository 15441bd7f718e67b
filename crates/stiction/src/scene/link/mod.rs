//! The description of a spring, a joint or a gear.

mod bound;
mod check;
mod drive;
mod end;
mod file;
mod place;

use glam::{DQuat, DVec3};

pub use bound::Bound;
pub(crate) use check::{Nature, Tally, too_many_on};
pub(crate) use drive::{Drive, DriveChange};
pub use drive::{Freedom, Servo, Travel};
pub use end::LinkEnd;
pub(super) use file::{read, read_motor, read_motor_change, read_servo, read_servo_change, write, write_drive};
pub(crate) use place::Standing;

use super::check::Rotation;
use crate::coordinator::Identity;
use crate::mechanics::link::LinkKind;

/// A spring, a joint or a gear between two named bodies, or between one and the world.
///
/// What it does not set is taken from how its bodies lie when it is added. Angles, offsets and motor speeds are those of
/// the first body against the second, and start from zero. Its values are checked when it enters a world.
///
/// ```
/// use stiction::{Body, Link, Scene};
///
/// let scene = Scene::new()
///     .with(Body::cuboid([1.0, 2.0, 0.05]).name("door").at([0.5, 1.0, 0.0]))
///     .link(Link::hinge(["door"], [0.0, 1.0, 0.0]).pivot([0.0, 1.0, 0.0]).limits(0.0, 90.0).friction(2.0));
/// assert!(scene.check().is_ok());
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Link {
    pub(crate) name: Option<String>,
    pub(crate) kind: LinkKind,
    pub(crate) bodies: Vec<String>,
    pub(crate) anchors: Option<[DVec3; 2]>,
    frames: Option<[Rotation; 2]>,
    pivot: Option<DVec3>,
    axis: Option<DVec3>,
    stiffness: Option<f64>,
    damping: Option<f64>,
    length: Option<f64>,
    ratio: Option<f64>,
    /// What acts on the freedom that its kind leaves.
    pub(super) travel: Travel,
    twist_limits: Option<[f64; 2]>,
    up: Option<DVec3>,
    /// For each of the six, unless it is locked.
    freedoms: Option<Box<[Option<Travel>; 6]>>,
    bounds: Vec<Bound>,
    pitch: Option<f64>,
    /// The force and the torque that break it.
    strength: [Option<f64>; 2],
    /// See [`crate::mechanics::link::Joint::turns`]. These are in degrees.
    pub(crate) turns: Option<[f64; 2]>,
    collides: Option<bool>,
    /// Those that its bodies were given by, each with its world.
    pub(crate) handles: Vec<(u64, Identity)>,
}

impl Link {
    fn of(kind: LinkKind, bodies: impl IntoIterator<Item = impl Into<LinkEnd>>) -> Self {
        let (name, anchors, frames, pivot, axis, stiffness, damping, length, ratio) = Default::default();
        let (travel, twist_limits, up, freedoms, strength, turns, collides) = Default::default();
        let ends: Vec<LinkEnd> = bodies.into_iter().take(3).map(Into::into).collect();
        let handles = ends.iter().filter_map(|end| end.handle.clone()).collect();
        Self {
            name,
            kind,
            bodies: ends.into_iter().map(|end| end.name).collect(),
            anchors,
            frames,
            pivot,
            axis,
            stiffness,
            damping,
            length,
            ratio,
            travel,
            twist_limits,
            up,
            freedoms,
            bounds: Vec::new(),
            pitch: None,
            strength,
            turns,
            collides,
            handles,
        }
    }

    /// A spring of this many N/m.
    pub fn spring(bodies: impl IntoIterator<Item = impl Into<LinkEnd>>, stiffness: f64) -> Self {
        Self { stiffness: Some(stiffness), ..Self::of(LinkKind::Spring, bodies) }
    }

    /// A weld.
    pub fn fixed(bodies: impl IntoIterator<Item = impl Into<LinkEnd>>) -> Self {
        Self::of(LinkKind::Fixed, bodies)
    }

    /// A joint that turns about `axis`, in the world's axes.
    pub fn hinge(bodies: impl IntoIterator<Item = impl Into<LinkEnd>>, axis: impl Into<DVec3>) -> Self {
        Self::of(LinkKind::Hinge, bodies).axis(axis)
    }

    /// A joint that slides along `axis`, in the world's axes.
    pub fn slider(bodies: impl IntoIterator<Item = impl Into<LinkEnd>>, axis: impl Into<DVec3>) -> Self {
        Self::of(LinkKind::Slider, bodies).axis(axis)
    }

    /// A joint that turns every way about its pivot.
    pub fn ball(bodies: impl IntoIterator<Item = impl Into<LinkEnd>>) -> Self {
        Self::of(LinkKind::Ball, bodies)
    }

    /// A massless rod. With limits, a motor, a servo or friction its length is free, as a rope's or a winch's is.
    pub fn distance(bodies: impl IntoIterator<Item = impl Into<LinkEnd>>) -> Self {
        Self::of(LinkKind::Distance, bodies)
    }

    /// Makes two bodies turn opposite ways, and holds neither in place. With no axis, each turns about
    /// its first hinge, or else its own y.
    pub fn gear(bodies: impl IntoIterator<Item = impl Into<LinkEnd>>) -> Self {
        Self::of(LinkKind::Gear, bodies)
    }

    /// Joins a wheel, which is the first body, to its chassis. It spins about `axle`, in the world's axes.
    ///
    /// Its [motor](Self::motor) drives it, a [servo](Self::servo) steers it about its [up](Self::up), and it is
    /// [sprung](Self::suspension) along that, within its [limits](Self::limits).
    pub fn wheel(bodies: impl IntoIterator<Item = impl Into<LinkEnd>>, axle: impl Into<DVec3>) -> Self {
        Self::of(LinkKind::Wheel, bodies).axis(axle)
    }

    /// A joint that locks each of the six freedoms but those that it [allows](Self::allow). Its axes are the world's unless set.
    pub fn six_dof(bodies: impl IntoIterator<Item = impl Into<LinkEnd>>) -> Self {
        Self::of(LinkKind::SixDof, bodies)
    }

    /// Keeps two bodies from colliding, and holds nothing.
    pub fn apart(bodies: impl IntoIterator<Item = impl Into<LinkEnd>>) -> Self {
        Self::of(LinkKind::Apart, bodies)
    }

    /// Sets its name, which no other link may have. One without is named `link-N`.
    #[must_use]
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Sets the point that it holds on each body, in that body's own axes, or in the world's for the world.
    #[must_use]
    pub fn anchors(self, first: impl Into<DVec3>, second: impl Into<DVec3>) -> Self {
        Self { anchors: Some([first.into(), second.into()]), ..self }
    }

    /// Sets the point in the world at which a joint holds both bodies, or to which a link ties its only one.
    #[must_use]
    pub fn pivot(self, point: impl Into<DVec3>) -> Self {
        Self { pivot: Some(point.into()), ..self }
    }

    /// Sets its axis, in the world's axes. A ball's is the line from its pivot to the first body unless set.
    #[must_use]
    pub fn axis(self, axis: impl Into<DVec3>) -> Self {
        Self { axis: Some(axis.into()), ..self }
    }

    /// Sets its own axes in those of each body, in place of an axis. Its axis is their x.
    #[must_use]
    pub fn frames(self, first: DQuat, second: DQuat) -> Self {
        Self { frames: Some([first, second].map(Rotation::Quaternion)), axis: None, up: None, ..self }
    }

    /// Sets a spring's or a slider's damping in N·s/m, or a hinge's or a ball's in N·m·s for each radian.
    #[must_use]
    pub fn damping(self, damping: f64) -> Self {
        Self { damping: Some(damping), ..self }
    }

    /// Sets a spring's length at rest, or a rod's length.
    #[must_use]
    pub fn length(self, metres: f64) -> Self {
        Self { length: Some(metres), ..self }
    }

    /// Sets the turns of a gear's second body for each of the first. Unless set, that of their radii, or 1.
    #[must_use]
    pub fn ratio(self, ratio: f64) -> Self {
        Self { ratio: Some(ratio), ..self }
    }

    /// Bounds a hinge's angle or a ball's swing in degrees, or a slider's offset or a distance in metres.
    #[must_use]
    pub fn limits(self, least: f64, most: f64) -> Self {
        Self { travel: self.travel.limits(least, most), ..self }
    }

    /// Drives it at `speed` in rad/s or m/s, with at most `strength` in N·m or N.
    #[must_use]
    pub fn motor(self, speed: f64, strength: f64) -> Self {
        Self { travel: self.travel.motor(speed, strength), ..self }
    }

    /// Sets the torque or force of its own dry friction.
    #[must_use]
    pub fn friction(self, friction: f64) -> Self {
        Self { travel: self.travel.friction(friction), ..self }
    }

    /// Pulls a hinge, a slider or a distance toward a target, or steers a wheel. On a ball it turns about the axis to the
    /// target, and brings the swing back to zero.
    #[must_use]
    pub fn servo(self, servo: Servo) -> Self {
        Self { travel: self.travel.servo(servo), ..self }
    }

    /// Bounds a ball's turn about its axis, in degrees.
    #[must_use]
    pub fn twist_limits(self, least: f64, most: f64) -> Self {
        Self { twist_limits: Some([least, most]), ..self }
    }

    /// Sets the y of a wheel's or a six-dof joint's own axes, in the world's. Unless set, it is the nearest to the world's y.
    #[must_use]
    pub fn up(self, up: impl Into<DVec3>) -> Self {
        Self { up: Some(up.into()), ..self }
    }

    /// Springs a wheel, in N/m and N·s/m. The spring bears nothing as the wheel first lies.
    #[must_use]
    pub fn suspension(self, stiffness: f64, damping: f64) -> Self {
        Self { stiffness: Some(stiffness), damping: Some(damping), ..self }
    }

    /// Unlocks one freedom of a six-dof joint.
    #[must_use]
    pub fn allow(mut self, freedom: Freedom, travel: Travel) -> Self {
        self.freedoms.get_or_insert_default()[freedom as usize] = Some(travel);
        self
    }

    /// Gives a six-dof joint one more limit, on freedoms that it allows.
    #[must_use]
    pub fn bound(mut self, bound: Bound) -> Self {
        self.bounds.push(bound);
        self
    }

    /// Makes a six-dof joint a screw, which slides this many metres along its axis for each turn about that. It must allow both.
    #[must_use]
    pub fn pitch(self, metres: f64) -> Self {
        Self { pitch: Some(metres), ..self }
    }

    /// Ends it, with an [event](crate::EventKind::LinkBroke), after a frame in which its force is over this many newtons.
    #[must_use]
    pub fn break_force(self, newtons: f64) -> Self {
        Self { strength: [Some(newtons), self.strength[1]], ..self }
    }

    /// Likewise for its torque about the anchor, in N·m.
    #[must_use]
    pub fn break_torque(self, torque: f64) -> Self {
        Self { strength: [self.strength[0], Some(torque)], ..self }
    }

    /// Sets whether its two bodies collide. Unless set, they do for a spring or a distance link alone.
    #[must_use]
    pub fn collide(self, collides: bool) -> Self {
        Self { collides: Some(collides), ..self }
    }

    /// As JSON, in the form of a scene's link.
    pub fn to_json(&self) -> String {
        write(self).to_string()
    }

    /// Reads one in the form of a scene's link. Its values are checked when it enters a world.
    pub fn from_json(text: &str) -> Result<Self, crate::Error> {
        let node = super::tree::Node::from_json(text);
        Ok(read(&node.map_err(|(message, _)| crate::InputError::new(format!("not valid JSON: {message}")))?)?)
    }

    /// Whether it spans a gap, and is not a joint at one place.
    pub(super) fn spans(&self) -> bool {
        matches!(self.kind, LinkKind::Spring | LinkKind::Distance)
    }

    fn is_rod(&self) -> bool {
        let friction = self.travel.friction.filter(|friction| *friction != 0.0);
        self.kind == LinkKind::Distance && Travel { friction, ..self.travel } == Travel::free()
    }

    pub(crate) fn collides(&self) -> bool {
        self.collides.unwrap_or(self.spans())
    }

    /// What errors call it. `index` is its place in its list.
    pub(crate) fn label(&self, index: usize) -> String {
        self.name.as_ref().map_or_else(|| format!("link {}", index + 1), |name| format!("link {name:?}"))
    }
}
