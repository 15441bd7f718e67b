//! What can be done to a body from outside.

use std::time::Duration;

use glam::{DQuat, DVec3};

use super::Nature;
use super::check::{self, Rotation, fault};
use super::{BodyKind, Grab, Materials, Target};
use crate::error::InputError;
use crate::limits::{DYNAMIC_SIZE, MAX_DISTANCE, MAX_FORCE, MAX_SECONDS, MAX_SPEED};

/// Something done to one body at the start of a frame. Vectors are in the world's axes.
///
/// ```
/// use std::time::Duration;
/// use stiction::Action;
///
/// let shove = Action::force([20.0, 0.0, 0.0]).lasting(Duration::from_millis(100)).at_point([0.0, 0.5, 0.0]);
/// let growing_push = Action::force([0.0, 0.0, 0.0]).force_ramp([2.0, 0.0, 0.0]);
/// ```
#[derive(Clone, Debug, Default)]
pub struct Action {
    pub(crate) impulse: Option<DVec3>,
    pub(crate) angular_impulse: Option<DVec3>,
    pub(crate) force: Option<DVec3>,
    pub(crate) torque: Option<DVec3>,
    pub(crate) force_ramp: Option<DVec3>,
    pub(crate) torque_ramp: Option<DVec3>,
    pub(crate) point: Option<DVec3>,
    pub(crate) duration: Option<f64>,
    pub(crate) until: Option<f64>,
    pub(crate) velocity: Option<DVec3>,
    pub(crate) angular_velocity: Option<DVec3>,
    pub(crate) position: Option<DVec3>,
    pub(crate) rotation: Option<Rotation>,
    pub(crate) surface_velocity: Option<DVec3>,
    pub(crate) walk: Option<DVec3>,
    pub(crate) jump: Option<f64>,
    pub(crate) material: Option<String>,
    pub(crate) hand: Option<String>,
    pub(crate) grab: Option<Box<Grab>>,
    pub(crate) target: Option<Box<Target>>,
    pub(crate) eases: bool,
    pub(crate) releases: bool,
    pub(crate) clears_forces: bool,
    pub(crate) removes: bool,
}

impl Action {
    /// An instant blow, in N·s.
    pub fn impulse(impulse: impl Into<DVec3>) -> Self {
        Self { impulse: Some(impulse.into()), ..Self::default() }
    }

    /// An instant twist, in N·m·s.
    pub fn angular_impulse(impulse: impl Into<DVec3>) -> Self {
        Self { angular_impulse: Some(impulse.into()), ..Self::default() }
    }

    /// A force in newtons, which adds to any others and lasts for ever unless told otherwise.
    pub fn force(force: impl Into<DVec3>) -> Self {
        Self { force: Some(force.into()), ..Self::default() }
    }

    /// A torque in N·m, which adds to any others and lasts for ever unless told otherwise.
    pub fn torque(torque: impl Into<DVec3>) -> Self {
        Self { torque: Some(torque.into()), ..Self::default() }
    }

    /// Ends every force and torque on the body.
    pub fn clear_forces() -> Self {
        Self { clears_forces: true, ..Self::default() }
    }

    /// Sets the body's velocity.
    pub fn set_velocity(velocity: impl Into<DVec3>) -> Self {
        Self { velocity: Some(velocity.into()), ..Self::default() }
    }

    /// Sets the body's spin, in rad/s.
    pub fn set_angular_velocity(spin: impl Into<DVec3>) -> Self {
        Self { angular_velocity: Some(spin.into()), ..Self::default() }
    }

    /// Puts the body's centre here.
    pub fn set_position(position: impl Into<DVec3>) -> Self {
        Self { position: Some(position.into()), ..Self::default() }
    }

    /// Gives the body this rotation.
    pub fn set_rotation(rotation: DQuat) -> Self {
        Self { rotation: Some(Rotation::Quaternion(rotation)), ..Self::default() }
    }

    /// Gives the body's surface another material. Its mass stays.
    pub fn set_material(name: impl Into<String>) -> Self {
        Self { material: Some(name.into()), ..Self::default() }
    }

    /// Changes a [belt's](crate::Body::surface_velocity) velocity, at once or evenly over the time that [`Self::lasting`] gives.
    pub fn set_surface_velocity(velocity: impl Into<DVec3>) -> Self {
        Self { surface_velocity: Some(velocity.into()), ..Self::default() }
    }

    /// Tells a [character](crate::Character) the velocity to walk at, over whatever it stands on, until it is told another.
    pub fn walk(velocity: impl Into<DVec3>) -> Self {
        Self { walk: Some(velocity.into()), ..Self::default() }
    }

    /// Makes a character leap up at this many m/s, if it is grounded or lands within 0.1 s.
    pub fn jump(speed: f64) -> Self {
        Self { jump: Some(speed), ..Self::default() }
    }

    /// Moves a kinematic or fixed body to `target` at a steady speed, and stops it there. What it carries feels that.
    ///
    /// It takes one frame, unless [`Self::lasting`] gives it longer. Of several for one frame, the latest wins.
    pub fn move_to(target: Target) -> Self {
        Self { target: Some(Box::new(target)), ..Self::default() }
    }

    /// Takes hold of a dynamic body with the hand of this name, until [`Self::release`].
    ///
    /// [`crate::BodyHandle::grab`] gives a hand that lets go by itself when its owner ends.
    pub fn grab(hand: impl Into<String>, grab: Grab) -> Self {
        Self { hand: Some(hand.into()), grab: Some(Box::new(grab)), ..Self::default() }
    }

    /// Gives one of the body's hands a new target.
    pub fn move_hand(hand: impl Into<String>, target: Target) -> Self {
        Self { hand: Some(hand.into()), ..Self::move_to(target) }
    }

    /// Lets go with one of the body's hands. The body keeps its velocity.
    pub fn release(hand: impl Into<String>) -> Self {
        Self { hand: Some(hand.into()), releases: true, ..Self::default() }
    }

    /// Takes the body out of the world.
    pub fn remove() -> Self {
        Self { removes: true, ..Self::default() }
    }

    /// Applies the impulse or force at this point of the body, in its own axes, and not at its centre.
    #[must_use]
    pub fn at_point(self, point: impl Into<DVec3>) -> Self {
        Self { point: Some(point.into()), ..self }
    }

    /// Ends the force, torque, move or change of a belt after this much simulated time. For a force, part of a frame counts as that part.
    #[must_use]
    pub fn lasting(self, duration: Duration) -> Self {
        Self { duration: Some(duration.as_secs_f64()), ..self }
    }

    /// Makes a [`Self::move_to`] start from the body's present velocity and slow to a stop, as gently as its time allows.
    #[must_use]
    pub fn eased(self) -> Self {
        Self { eases: true, ..self }
    }

    /// Makes the force grow by this much each second.
    #[must_use]
    pub fn force_ramp(self, each_second: impl Into<DVec3>) -> Self {
        Self { force_ramp: Some(each_second.into()), ..self }
    }

    /// Makes the torque grow by this much each second.
    #[must_use]
    pub fn torque_ramp(self, each_second: impl Into<DVec3>) -> Self {
        Self { torque_ramp: Some(each_second.into()), ..self }
    }

    pub(crate) fn pushes(&self) -> bool {
        self.force.or(self.torque).or(self.force_ramp).or(self.torque_ramp).is_some()
    }

    pub(crate) fn new_rotation(&self) -> Result<Option<DQuat>, InputError> {
        self.rotation.map(Rotation::resolve).transpose()
    }

    fn has_effects(&self) -> bool {
        let vectors = [self.impulse, self.angular_impulse, self.velocity, self.angular_velocity, self.position];
        vectors.iter().chain([&self.surface_velocity, &self.walk]).any(Option::is_some)
            || self.jump.is_some()
            || self.pushes()
            || self.rotation.is_some()
            || self.material.is_some()
            || self.grab.is_some()
            || self.releases
            || self.clears_forces
            || self.removes
    }

    /// Its target, if it does nothing else, so that a later one may take its place.
    pub(crate) fn only_target(&self) -> Option<Target> {
        self.target.as_deref().copied().filter(|_| !self.has_effects())
    }

    fn check_hand(&self, kind: BodyKind) -> Result<(), InputError> {
        self.grab.as_deref().map(Grab::check).transpose().map_err(|error| error.in_field("grab"))?;
        self.target.as_deref().map(Target::resolve).transpose().map_err(|error| error.in_field("target"))?;
        if self.eases && (self.target.is_none() || self.hand.is_some()) {
            return fault("ease", "needs a target with no hand");
        }
        let needs_hand = self.grab.is_some() || self.releases;
        match (self.hand.as_deref(), kind == BodyKind::Dynamic) {
            (Some(""), _) => fault("hand", "must not be empty"),
            (Some(_), false) => fault("hand", "only a dynamic body can be held; give this one a target with no hand"),
            (Some(_), true) if !needs_hand && self.target.is_none() => fault("hand", "needs grab, target or release"),
            (None, _) if needs_hand => fault("hand", "is missing"),
            (None, true) if self.target.is_some() => fault("target", "a dynamic body follows one only in a hand"),
            _ => Ok(()),
        }
    }

    /// Checks it for a body of `kind`, at `at` seconds.
    pub(crate) fn check(&self, body: Nature, at: f64, materials: &Materials) -> Result<(), InputError> {
        self.check_values(body.kind, at)?;
        let turns = [
            ("angular_velocity", self.angular_velocity),
            ("angular_impulse", self.angular_impulse),
            ("torque", self.torque),
            ("torque_ramp", self.torque_ramp),
            ("point", self.point),
        ];
        let is_given = |(_, value): &&(&str, Option<DVec3>)| value.is_some_and(|value| value != DVec3::ZERO);
        if let Some((field, _)) = turns.iter().filter(|_| body.is_point).find(is_given) {
            return check::fault(field, "a point has no spin");
        }
        if !body.is_character && (self.walk.is_some() || self.jump.is_some()) {
            return fault(if self.walk.is_some() { "walk" } else { "jump" }, "is for a character");
        }
        let material = self.material.as_deref().map(|name| materials.find(name)).transpose();
        material.map(drop).map_err(|error| error.in_field("material"))
    }

    /// All of [`Self::check`] but the material's name.
    pub(crate) fn check_values(&self, kind: BodyKind, at: f64) -> Result<(), InputError> {
        self.check_hand(kind)?;
        let unmoved = (kind != BodyKind::Dynamic).then_some("only a dynamic body feels it");
        let fixed = (kind == BodyKind::Fixed).then_some("a fixed body does not move; make it kinematic");
        let moved = (kind == BodyKind::Dynamic).then_some("only a fixed or kinematic body can be a belt");
        check::within("jump", self.jump.unwrap_or(0.0), &(0.0..=MAX_SPEED))?;
        let is_applied = self.impulse.or(self.force).or(self.force_ramp).is_some();
        for (field, value, largest, objection) in [
            ("impulse", self.impulse, MAX_FORCE, unmoved),
            ("angular_impulse", self.angular_impulse, MAX_FORCE, unmoved),
            ("force", self.force, MAX_FORCE, unmoved),
            ("torque", self.torque, MAX_FORCE, unmoved),
            ("force_ramp", self.force_ramp, MAX_FORCE, unmoved),
            ("torque_ramp", self.torque_ramp, MAX_FORCE, unmoved),
            ("point", self.point, *DYNAMIC_SIZE.end(), (!is_applied).then_some("needs an impulse or a force")),
            ("velocity", self.velocity, MAX_SPEED, fixed),
            ("angular_velocity", self.angular_velocity, MAX_SPEED, fixed),
            ("position", self.position, MAX_DISTANCE, None),
            ("surface_velocity", self.surface_velocity, MAX_SPEED, moved),
            ("walk", self.walk, MAX_SPEED, None),
        ] {
            let Some(value) = value else { continue };
            check::vector(field, value, largest)?;
            objection.map_or(Ok(()), |objection| fault(field, objection))?;
        }
        for (field, value, earliest) in [("until", self.until, at), ("duration", self.duration, 0.0)] {
            let Some(value) = value else { continue };
            check::within(field, value, &(earliest..=MAX_SECONDS))?;
            if !self.pushes() && self.surface_velocity.is_none() && (self.target.is_none() || self.hand.is_some()) {
                return fault(field, "needs a force or a torque, a surface_velocity, or a target with no hand");
            }
        }
        if self.until.and(self.duration).is_some() {
            return fault("duration", "give either this or until");
        }
        self.new_rotation()?;
        if self.has_effects() || self.target.is_some() {
            Ok(())
        } else {
            Err(InputError::new("does nothing; give it an impulse, a force or another effect"))
        }
    }
}
