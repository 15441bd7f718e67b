//! How a hand holds a body, and where it or a kinematic body is to go.

use glam::{DQuat, DVec3};

use super::check::{self, Rotation};
use crate::error::InputError;
use crate::limits::{DYNAMIC_SIZE, MAX_DISTANCE, MAX_FORCE};

/// Where a hand takes hold of a body, and how strong it is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grab {
    pub(crate) point: Option<DVec3>,
    pub(crate) force: f64,
    pub(crate) torque: Option<f64>,
}

impl Grab {
    /// A hold on the body's centre that exerts at most this many newtons.
    pub fn with_force(newtons: f64) -> Self {
        Self { point: None, force: newtons, torque: None }
    }

    /// Holds this point of the body, in its own axes.
    #[must_use]
    pub fn at_point(self, point: impl Into<DVec3>) -> Self {
        Self { point: Some(point.into()), ..self }
    }

    /// Limits its torque, in N·m. Unless set, that is its force times the radius of the body's bounding sphere.
    #[must_use]
    pub fn torque(self, newton_metres: f64) -> Self {
        Self { torque: Some(newton_metres), ..self }
    }

    pub(super) fn check(&self) -> Result<(), InputError> {
        check::vector("point", self.point.unwrap_or_default(), *DYNAMIC_SIZE.end())?;
        check::within("force", self.force, &(f64::MIN_POSITIVE..=MAX_FORCE))?;
        check::within("torque", self.torque.unwrap_or(0.0), &(0.0..=MAX_FORCE)).map(drop)
    }
}

/// A position, a rotation, or both. What it leaves out stays as the last target had it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Target {
    pub(crate) position: Option<DVec3>,
    pub(super) rotation: Option<Rotation>,
}

impl Target {
    /// For a hand, where the point that it holds is to be. For a kinematic body, where its centre is to be.
    pub fn position(position: impl Into<DVec3>) -> Self {
        Self { position: Some(position.into()), rotation: None }
    }

    /// The rotation that the body is to have.
    pub fn rotation(rotation: DQuat) -> Self {
        Self { position: None, rotation: Some(Rotation::Quaternion(rotation)) }
    }

    /// Both.
    pub fn pose(position: impl Into<DVec3>, rotation: DQuat) -> Self {
        Self { position: Some(position.into()), ..Self::rotation(rotation) }
    }

    /// With what it leaves out taken from an `earlier` one.
    pub(crate) fn after(self, earlier: Self) -> Self {
        Self { position: self.position.or(earlier.position), rotation: self.rotation.or(earlier.rotation) }
    }

    pub(crate) fn resolve(&self) -> Result<(Option<DVec3>, Option<DQuat>), InputError> {
        if self.position.is_none() && self.rotation.is_none() {
            return Err(InputError::new("needs a position or a rotation"));
        }
        check::vector("position", self.position.unwrap_or_default(), MAX_DISTANCE)?;
        Ok((self.position, self.rotation.map(Rotation::resolve).transpose()?))
    }
}
