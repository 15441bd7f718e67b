//! Motors and servos, and the freedoms of a joint that they drive.

use crate::error::InputError;
use crate::limits::{MAX_DISTANCE, MAX_FORCE, MAX_SPEED, MAX_WINDING};
use crate::mechanics::contact::surface::Softness;
use crate::mechanics::link::{Coordinate, Restraint, Seeking};
use crate::scene::check::{self, fault};

/// Seconds in which a servo that gives no damping closes most of its error, if its stiffness is ample.
const TIME_CONSTANT: f64 = 0.1;

/// A spring and a damper that pull a joint toward a target, with a limited strength. It is stable at any stiffness.
///
/// ```
/// use stiction::{Link, Servo};
///
/// let elbow = Link::hinge(["forearm", "arm"], [0.0, 0.0, 1.0]).servo(Servo::to(30.0).stiffness(500.0).strength(80.0));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Servo {
    pub(super) target: Option<f64>,
    pub(super) stiffness: Option<f64>,
    pub(super) damping: Option<f64>,
    pub(super) strength: Option<f64>,
    pub(super) speed: Option<f64>,
    pub(super) top_speed: Option<f64>,
}

impl Servo {
    /// One that seeks this angle in degrees, or this offset or length in metres.
    pub fn to(target: f64) -> Self {
        Self { target: Some(target), ..Self::default() }
    }

    /// Sets its N·m for each radian or N for each metre that it is off. A new servo needs this.
    #[must_use]
    pub fn stiffness(self, stiffness: f64) -> Self {
        Self { stiffness: Some(stiffness), ..self }
    }

    /// Sets its N·m·s for each radian, or N·s/m. Unless set, it is the stiffness times 0.1 s.
    #[must_use]
    pub fn damping(self, damping: f64) -> Self {
        Self { damping: Some(damping), ..self }
    }

    /// Sets the most N·m or N that it gives, which has no limit unless set.
    #[must_use]
    pub fn strength(self, strength: f64) -> Self {
        Self { strength: Some(strength), ..self }
    }

    /// Sets the rad/s or m/s that its damper seeks, which is zero unless set. With no stiffness, it is then a soft motor.
    #[must_use]
    pub fn speed(self, speed: f64) -> Self {
        Self { speed: Some(speed), ..self }
    }

    /// Sets the most rad/s or m/s at which it goes to its target.
    #[must_use]
    pub fn top_speed(self, speed: f64) -> Self {
        Self { top_speed: Some(speed), ..self }
    }

    /// With what it leaves out taken from the one `before`.
    pub(in crate::scene) fn after(self, before: Option<Self>) -> Self {
        let before = before.unwrap_or_default();
        Self {
            target: self.target.or(before.target),
            stiffness: self.stiffness.or(before.stiffness),
            damping: self.damping.or(before.damping),
            strength: self.strength.or(before.strength),
            speed: self.speed.or(before.speed),
            top_speed: self.top_speed.or(before.top_speed),
        }
    }

    fn check(&self, furthest: f64) -> Result<(), InputError> {
        check::within("target", self.target.unwrap_or(0.0), &(-furthest..=furthest))?;
        for (key, value) in [("stiffness", self.stiffness), ("damping", self.damping), ("strength", self.strength)] {
            check::within(key, value.unwrap_or(0.0), &(0.0..=MAX_FORCE))?;
        }
        check::within("speed", self.speed.unwrap_or(0.0), &(-MAX_SPEED..=MAX_SPEED))?;
        check::within("top_speed", self.top_speed.unwrap_or(0.0), &(0.0..=MAX_SPEED))?;
        self.stiffness.map_or_else(|| fault("stiffness", "is missing"), |_| Ok(()))
    }
}

/// One of the six ways in which a link's first body can move against its second, in the link's own axes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Freedom {
    /// A slide along its axis.
    X,
    /// A slide along its [up](crate::Link::up).
    Y,
    /// A slide across both.
    Z,
    /// A turn about its axis.
    TurnX,
    /// A turn about its up.
    TurnY,
    /// A turn about the axis across both.
    TurnZ,
}

impl Freedom {
    /// All six, in order.
    pub const ALL: [Self; 6] = [Self::X, Self::Y, Self::Z, Self::TurnX, Self::TurnY, Self::TurnZ];

    /// The word for it in scenes, such as `turn_x`.
    pub fn as_str(self) -> &'static str {
        ["x", "y", "z", "turn_x", "turn_y", "turn_z"][self as usize]
    }

    pub(crate) fn coordinate(self) -> Coordinate {
        if self as u8 >= 3 { Coordinate::Turn(self as u8 - 3) } else { Coordinate::Shift(self as u8) }
    }
}

/// What acts on a [`Freedom`] that a link [allows](crate::Link::allow). Its values are those of the [`crate::Link`]'s methods.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Travel {
    pub(in crate::scene) limits: Option<[f64; 2]>,
    /// Speed and strength.
    pub(super) motor: Option<(f64, f64)>,
    pub(in crate::scene) servo: Option<Servo>,
    pub(super) friction: Option<f64>,
}

impl Travel {
    /// With nothing to hinder it.
    pub fn free() -> Self {
        Self::default()
    }

    /// Bounds it, in degrees or metres.
    #[must_use]
    pub fn limits(self, least: f64, most: f64) -> Self {
        Self { limits: Some([least, most]), ..self }
    }

    /// Drives it at `speed` in rad/s or m/s, with at most `strength` in N·m or N.
    #[must_use]
    pub fn motor(self, speed: f64, strength: f64) -> Self {
        Self { motor: Some((speed, strength)), ..self }
    }

    /// Pulls it toward a target.
    #[must_use]
    pub fn servo(self, servo: Servo) -> Self {
        Self { servo: Some(servo), ..self }
    }

    /// Sets the torque or force of its dry friction.
    #[must_use]
    pub fn friction(self, friction: f64) -> Self {
        Self { friction: Some(friction), ..self }
    }

    /// For a coordinate that goes no further from zero than `furthest`, and is never under zero unless it `is_signed`.
    pub(super) fn check(&self, furthest: f64, is_signed: bool) -> Result<(), InputError> {
        let (speed, strength) = self.motor.unwrap_or_default();
        check::within("friction", self.friction.unwrap_or(0.0), &(0.0..=MAX_FORCE))?;
        check::within("motor.speed", speed, &(-MAX_SPEED..=MAX_SPEED))?;
        check::within("motor.strength", strength, &(0.0..=MAX_FORCE))?;
        self.servo.iter().try_for_each(|servo| servo.check(furthest).map_err(|error| error.in_field("servo")))?;
        check_limits("limits", self.limits, if is_signed { -furthest } else { 0.0 }, furthest)
    }

    pub(super) fn restraint(&self, coordinate: Coordinate) -> Restraint {
        let exact = |value: f64| if coordinate.is_angle() { value.to_radians() } else { value };
        let seeking = |Servo { target, stiffness, damping, strength, speed, top_speed }: Servo| {
            let stiffness = stiffness.unwrap_or(0.0);
            let spring = Softness { stiffness, damping: damping.unwrap_or(stiffness * TIME_CONSTANT) };
            let [strength, top_speed] = [strength, top_speed].map(|most| most.unwrap_or(f64::INFINITY));
            let (target, speed) = (exact(target.unwrap_or(0.0)), speed.unwrap_or(0.0));
            Seeking { target, spring, strength, speed, top_speed, play: 0.0 }
        };
        Restraint {
            limits: self.limits.map(|limits| limits.map(exact)),
            motor: self.motor,
            friction: self.friction.unwrap_or(0.0),
            servo: self.servo.map(seeking),
            ..Restraint::free(coordinate)
        }
    }
}

/// How far from zero a limit or a target may lie, in degrees or metres.
pub(super) fn furthest(coordinate: Coordinate) -> f64 {
    if coordinate.is_angle() { MAX_WINDING } else { MAX_DISTANCE }
}

pub(super) fn check_limits(key: &str, limits: Option<[f64; 2]>, lowest: f64, highest: f64) -> Result<(), InputError> {
    limits.iter().flatten().try_for_each(|limit| check::within(key, *limit, &(lowest..=highest)).map(drop))?;
    match limits {
        Some([least, most]) if least > most => fault(key, "the least must come first"),
        _ => Ok(()),
    }
}

/// A new motor or servo for a link, or for one freedom of it.
#[derive(Clone, Debug)]
pub(crate) struct Drive {
    pub link: String,
    pub freedom: Option<Freedom>,
    pub change: DriveChange,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum DriveChange {
    Motor(f64, f64),
    Servo(Servo),
}

impl Drive {
    /// The key of its action.
    pub fn verb(&self) -> &'static str {
        if matches!(self.change, DriveChange::Motor(..)) { "set_motor" } else { "set_servo" }
    }
}
