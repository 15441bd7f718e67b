//! A body's shape, as users see it.

use glam::DVec3;

use super::Body;
use crate::error::InputError;
use crate::mechanics::solid::Solid;

/// A shape about its centre. Round ones have their axis along their own y.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Shape {
    /// A box, by its full edge lengths.
    Cuboid(DVec3),
    /// A ball, by its radius.
    Sphere(f64),
    /// A tube with round ends.
    Capsule {
        /// Of the tube and its ends.
        radius: f64,
        /// Of the straight part.
        height: f64,
    },
    /// A tube with flat ends.
    Cylinder {
        /// Of the tube.
        radius: f64,
        /// From end to end.
        height: f64,
    },
    /// The endless solid below its own y = 0.
    Plane,
}

impl Shape {
    /// Its solid, if a fixed body could have these sizes.
    pub(crate) fn checked(&self) -> Result<Solid, InputError> {
        let body = match *self {
            Self::Cuboid(edges) => Body::cuboid(edges),
            Self::Sphere(radius) => Body::sphere(radius),
            Self::Capsule { radius, height } => Body::capsule(radius, height),
            Self::Cylinder { radius, height } => Body::cylinder(radius, height),
            Self::Plane => Body::plane(),
        };
        body.check_shape(false).map(|()| body.solid)
    }

    pub(crate) fn of(solid: Solid) -> Self {
        match solid {
            Solid::Cuboid { half } => Self::Cuboid(2.0 * half),
            Solid::Sphere { radius } => Self::Sphere(radius),
            Solid::Capsule { radius, half_height } => Self::Capsule { radius, height: 2.0 * half_height },
            Solid::Cylinder { radius, half_height } => Self::Cylinder { radius, height: 2.0 * half_height },
            Solid::Plane => Self::Plane,
        }
    }
}
