//! The description of a spring, a joint or a gear.

mod check;
mod file;
mod place;

use glam::DVec3;

pub(crate) use check::{Nature, Tally, too_many_on};
pub(super) use file::{read, read_motor_change, write, write_motor_change};
pub(crate) use place::Standing;

use super::check::Rotation;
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
    limits: Option<[f64; 2]>,
    /// Speed and strength.
    pub(crate) motor: Option<(f64, f64)>,
    friction: Option<f64>,
    collides: Option<bool>,
}

impl Link {
    fn of(kind: LinkKind, bodies: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let (name, anchors, frames, pivot, axis, stiffness, damping) = Default::default();
        let (length, ratio, limits, motor, friction, collides) = Default::default();
        let bodies = bodies.into_iter().take(3).map(Into::into).collect();
        Self {
            name,
            kind,
            bodies,
            anchors,
            frames,
            pivot,
            axis,
            stiffness,
            damping,
            length,
            ratio,
            limits,
            motor,
            friction,
            collides,
        }
    }

    /// A spring of this many N/m.
    pub fn spring(bodies: impl IntoIterator<Item = impl Into<String>>, stiffness: f64) -> Self {
        Self { stiffness: Some(stiffness), ..Self::of(LinkKind::Spring, bodies) }
    }

    /// A weld.
    pub fn fixed(bodies: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self::of(LinkKind::Fixed, bodies)
    }

    /// A joint that turns about `axis`, in the world's axes.
    pub fn hinge(bodies: impl IntoIterator<Item = impl Into<String>>, axis: impl Into<DVec3>) -> Self {
        Self::of(LinkKind::Hinge, bodies).axis(axis)
    }

    /// A joint that slides along `axis`, in the world's axes.
    pub fn slider(bodies: impl IntoIterator<Item = impl Into<String>>, axis: impl Into<DVec3>) -> Self {
        Self::of(LinkKind::Slider, bodies).axis(axis)
    }

    /// A joint that turns every way about its pivot.
    pub fn ball(bodies: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self::of(LinkKind::Ball, bodies)
    }

    /// A massless rod. With limits, a motor or friction its length is free, as a rope's or a winch's is.
    pub fn distance(bodies: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self::of(LinkKind::Distance, bodies)
    }

    /// Makes two bodies turn opposite ways, and holds neither in place. With no axis, each turns about
    /// its first hinge, or else its own y.
    pub fn gear(bodies: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self::of(LinkKind::Gear, bodies)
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

    /// Sets a spring's damping, in N·s/m.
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
        Self { limits: Some([least, most]), ..self }
    }

    /// Drives it at `speed` in rad/s or m/s, with at most `strength` in N·m or N.
    #[must_use]
    pub fn motor(self, speed: f64, strength: f64) -> Self {
        Self { motor: Some((speed, strength)), ..self }
    }

    /// Sets the torque or force of its own dry friction.
    #[must_use]
    pub fn friction(self, friction: f64) -> Self {
        Self { friction: Some(friction), ..self }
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
    fn spans(&self) -> bool {
        matches!(self.kind, LinkKind::Spring | LinkKind::Distance)
    }

    fn is_rod(&self) -> bool {
        self.kind == LinkKind::Distance
            && self.limits.is_none()
            && self.motor.is_none()
            && self.friction.unwrap_or(0.0) == 0.0
    }

    pub(crate) fn collides(&self) -> bool {
        self.collides.unwrap_or(self.spans())
    }

    /// What errors call it. `index` is its place in its list.
    pub(crate) fn label(&self, index: usize) -> String {
        self.name.as_ref().map_or_else(|| format!("link {}", index + 1), |name| format!("link {name:?}"))
    }
}
