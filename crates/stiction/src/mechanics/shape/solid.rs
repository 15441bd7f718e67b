//! The solids, and what follows from their dimensions alone.

use std::f64::consts::PI;
use std::sync::Arc;

use glam::{DMat3, DQuat, DVec3};

use crate::error::InputError;
use crate::mechanics::mass::distribution::Bulk;
use crate::mechanics::mass::inertia::Inertia;
use crate::mechanics::shape::compound::Compound;
use crate::mechanics::shape::hull::Hull;
use crate::mechanics::shape::mesh::Mesh;

/// Metres. A point has no size, but tolerances are multiples of one.
const POINT_SIZE: f64 = 0.1;

/// The moments of one kilogram of a point, which are too large for any torque to turn it.
const POINT_MOMENT: f64 = 1e12;

/// Round solids have their axis along local y. A plane is the solid below local y = 0.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Solid {
    Cuboid {
        half: DVec3,
    },
    Sphere {
        radius: f64,
    },
    Capsule {
        radius: f64,
        half_height: f64,
    },
    Cylinder {
        radius: f64,
        half_height: f64,
    },
    Plane,
    Point,
    Hull(Arc<Hull>),
    Compound(Arc<Compound>),
    Mesh(Arc<Mesh>),
    /// A bad description, which a body carries until it is checked. It never enters a world.
    Refused(InputError),
}

// Every profile holds one, so a shape that needs more room than a box keeps it behind a pointer.
const _: () = assert!(size_of::<Solid>() <= 32);

impl Solid {
    /// Its centre of mass, from the origin that it was described about. All else here is taken from that centre.
    pub fn centre(&self) -> DVec3 {
        self.bulk().map_or(DVec3::ZERO, |bulk| bulk.centre)
    }

    fn bulk(&self) -> Option<&Bulk> {
        match self {
            Self::Hull(hull) => Some(&hull.bulk),
            Self::Compound(compound) => Some(&compound.bulk),
            _ => None,
        }
    }

    /// The turn from its principal axes to its own.
    pub fn axes(&self) -> DQuat {
        self.bulk().map_or(DQuat::IDENTITY, |bulk| bulk.axes)
    }

    /// Whether it is one convex piece, which touches another such in one patch.
    pub fn is_convex(&self) -> bool {
        !matches!(self, Self::Compound(_) | Self::Mesh(_))
    }

    pub fn is_point(&self) -> bool {
        matches!(self, Self::Point)
    }

    /// Of the uniform solid.
    pub fn inertia(&self, mass: f64) -> Inertia {
        Inertia::new(mass, self.moments() * mass, self.axes())
    }

    pub fn volume(&self) -> f64 {
        match *self {
            Self::Cuboid { half } => 8.0 * half.element_product(),
            Self::Sphere { radius } => 4.0 / 3.0 * PI * radius.powi(3),
            Self::Capsule { radius, half_height } => PI * radius * radius * (2.0 * half_height + 4.0 / 3.0 * radius),
            Self::Cylinder { radius, half_height } => 2.0 * PI * radius * radius * half_height,
            Self::Plane => f64::INFINITY,
            Self::Point | Self::Mesh(_) | Self::Refused(_) => 0.0,
            Self::Hull(ref hull) => hull.bulk.volume,
            Self::Compound(ref compound) => compound.bulk.volume,
        }
    }

    /// The principal moments of one kilogram of the uniform solid.
    pub fn moments(&self) -> DVec3 {
        match *self {
            Self::Cuboid { half } => {
                let square = half * half;
                DVec3::new(square.y + square.z, square.x + square.z, square.x + square.y) / 3.0
            }
            Self::Sphere { radius } => DVec3::splat(0.4 * radius * radius),
            Self::Capsule { radius, half_height } => {
                let tube = half_height / (half_height + 2.0 / 3.0 * radius);
                // Each cap's centre of mass lies 3/8 of the radius beyond the tube's end.
                let shifted = half_height * (half_height + 0.75 * radius);
                let caps = Self::Sphere { radius }.moments() + DVec3::new(shifted, 0.0, shifted);
                Self::Cylinder { radius, half_height }.moments() * tube + caps * (1.0 - tube)
            }
            Self::Cylinder { radius, half_height } => {
                let across = radius * radius / 4.0 + half_height * half_height / 3.0;
                DVec3::new(across, radius * radius / 2.0, across)
            }
            Self::Plane | Self::Mesh(_) | Self::Refused(_) => DVec3::INFINITY,
            Self::Point => DVec3::splat(POINT_MOMENT),
            Self::Hull(ref hull) => hull.bulk.moments,
            Self::Compound(ref compound) => compound.bulk.moments,
        }
    }

    /// Half the edges of the bounding box, for the solid turned by `axes`.
    pub fn extent(&self, axes: &DMat3) -> DVec3 {
        match *self {
            Self::Cuboid { half } => axes.abs() * half,
            Self::Sphere { radius } => DVec3::splat(radius),
            Self::Capsule { radius, half_height } => axes.y_axis.abs() * half_height + radius,
            Self::Cylinder { radius, half_height } => {
                let across = (DVec3::ONE - axes.y_axis * axes.y_axis).max(DVec3::ZERO).map(f64::sqrt);
                axes.y_axis.abs() * half_height + across * radius
            }
            Self::Plane => DVec3::INFINITY,
            Self::Point | Self::Refused(_) => DVec3::ZERO,
            Self::Hull(ref hull) => hull.extent(axes),
            Self::Compound(ref compound) => compound.extent(axes),
            Self::Mesh(ref mesh) => mesh.extent(axes),
        }
    }

    /// How far the solid reaches from its centre along the local unit vector `direction`.
    #[inline]
    pub fn reach(&self, direction: DVec3) -> f64 {
        match *self {
            Self::Cuboid { half } => half.dot(direction.abs()),
            Self::Sphere { radius } => radius,
            Self::Capsule { radius, half_height } => radius + half_height * direction.y.abs(),
            Self::Cylinder { radius, half_height } => {
                radius * direction.with_y(0.0).length() + half_height * direction.y.abs()
            }
            Self::Plane if direction.y > 1.0 - 1e-12 => 0.0,
            Self::Plane => f64::INFINITY,
            Self::Point | Self::Refused(_) => 0.0,
            Self::Hull(ref hull) => hull.reach(direction),
            Self::Compound(ref compound) => compound.reach(direction),
            Self::Mesh(ref mesh) => mesh.reach(direction),
        }
    }

    /// The smallest width, of any part. A mesh, like a plane, leaves tolerances to the body that meets it.
    pub fn thickness(&self) -> f64 {
        match self {
            Self::Point => POINT_SIZE,
            Self::Hull(hull) => hull.thickness,
            Self::Compound(compound) => compound.thickness,
            Self::Mesh(mesh) => mesh.bounds.extents().max_element(),
            _ => 2.0 * self.extent(&DMat3::IDENTITY).min_element(),
        }
    }

    /// The radius of a ball about its centre that no flat face of another solid can reach.
    pub fn core_radius(&self) -> f64 {
        match self {
            Self::Hull(hull) => 0.9 * hull.depth(),
            Self::Point | Self::Compound(_) | Self::Mesh(_) => 0.0,
            _ => 0.45 * self.thickness(),
        }
    }

    /// The radius of the bounding sphere.
    #[inline]
    pub fn radius(&self) -> f64 {
        match *self {
            Self::Cuboid { half } => half.length(),
            Self::Sphere { radius } => radius,
            Self::Capsule { radius, half_height } => radius + half_height,
            Self::Cylinder { radius, half_height } => radius.hypot(half_height),
            Self::Plane => f64::INFINITY,
            Self::Point | Self::Refused(_) => POINT_SIZE / 2.0,
            Self::Hull(ref hull) => hull.radius,
            Self::Compound(ref compound) => compound.radius,
            Self::Mesh(ref mesh) => mesh.radius,
        }
    }

    /// The fastest that the surface advances for a spin of 1 rad/s.
    pub fn swing(&self) -> f64 {
        match *self {
            Self::Sphere { .. } | Self::Point => 0.0,
            Self::Capsule { half_height, .. } => half_height,
            _ => self.radius(),
        }
    }

    /// The part of a `spin`, in its own axes, that moves its surface. A round solid's turn about its axis does not.
    pub fn tumbling(&self, spin: DVec3) -> DVec3 {
        match self {
            Self::Sphere { .. } | Self::Point => DVec3::ZERO,
            Self::Capsule { .. } | Self::Cylinder { .. } => spin.with_y(0.0),
            _ => spin,
        }
    }

    /// The radius that the solid rolls on, if it is round.
    pub fn rolling_radius(&self) -> Option<f64> {
        match *self {
            Self::Sphere { radius } | Self::Capsule { radius, .. } | Self::Cylinder { radius, .. } => Some(radius),
            _ => None,
        }
    }

    /// The length that tolerances scale with: the edge of a cube of equal volume, or less for a thin plate.
    pub fn size(&self) -> f64 {
        match self {
            Self::Point | Self::Mesh(_) => self.thickness(),
            _ => self.volume().cbrt().min(4.0 * self.thickness()),
        }
    }
}
