//! A body's shape, as users see it.

mod compound;
mod cutting;
pub(super) mod files;
pub(super) mod formats;
mod hull;
mod mesh;
pub(super) mod split;
pub(crate) mod tessellate;
mod text;

use glam::DVec3;

pub use compound::{Compound, Part};
pub use hull::Hull;
pub use mesh::{HeightField, Mesh};
pub(super) use text::{read, write};

use super::check::{self, fault};
use super::{Body, BodyKind};
use crate::error::InputError;
use crate::limits::{DYNAMIC_SIZE, GROUND_SIZE};
use crate::mechanics::shape::solid::Solid;

/// A shape about its origin, which for a box, a ball or a tube is its centre. Tubes lie along their own y.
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
    /// A mass with no size and no spin.
    Point,
    /// A convex solid with flat faces.
    Hull(Hull),
    /// Convex solids that are joined rigidly.
    Compound(Compound),
    /// A surface of triangles.
    Mesh(Mesh),
    /// Ground with a height at each point of a grid.
    HeightField(HeightField),
}

impl Shape {
    pub(super) fn solid(&self) -> Solid {
        match *self {
            Self::Cuboid(edges) => Solid::Cuboid { half: edges / 2.0 },
            Self::Sphere(radius) => Solid::Sphere { radius },
            Self::Capsule { radius, height } => Solid::Capsule { radius, half_height: height / 2.0 },
            Self::Cylinder { radius, height } => Solid::Cylinder { radius, half_height: height / 2.0 },
            Self::Plane => Solid::Plane,
            Self::Point => Solid::Point,
            Self::Hull(Hull(ref hull)) => Solid::Hull(hull.clone()),
            Self::Compound(Compound(ref compound)) => Solid::Compound(compound.clone()),
            Self::Mesh(Mesh(ref mesh)) | Self::HeightField(HeightField(ref mesh, _)) => Solid::Mesh(mesh.clone()),
        }
    }

    /// Its solid, if a fixed body could have these sizes.
    pub(crate) fn checked(&self) -> Result<Solid, InputError> {
        let solid = self.solid();
        check_sizes(&solid, false).map_err(|error| error.in_field("shape")).map(|()| solid)
    }

    pub(crate) fn of(solid: &Solid) -> Self {
        match *solid.described() {
            Solid::Cuboid { half } => Self::Cuboid(2.0 * half),
            Solid::Sphere { radius } => Self::Sphere(radius),
            Solid::Capsule { radius, half_height } => Self::Capsule { radius, height: 2.0 * half_height },
            Solid::Cylinder { radius, half_height } => Self::Cylinder { radius, height: 2.0 * half_height },
            Solid::Plane => Self::Plane,
            Solid::Point | Solid::Refused(_) => Self::Point,
            Solid::Hull(ref hull) => Self::Hull(Hull(hull.clone())),
            Solid::Compound(ref compound) => Self::Compound(Compound(compound.clone())),
            Solid::Mesh(ref mesh) => match mesh.grid {
                Some(grid) => Self::HeightField(HeightField(mesh.clone(), grid)),
                None => Self::Mesh(Mesh(mesh.clone())),
            },
        }
    }

    /// Its centre of mass, from its origin. A plane, a mesh and a height field have no mass, and give their origin.
    pub fn centre(&self) -> DVec3 {
        self.solid().centre()
    }

    /// The radius of a ball about [`Self::centre`] that holds it. It is infinite for a plane.
    pub fn radius(&self) -> f64 {
        if *self == Self::Point { 0.0 } else { self.solid().radius() }
    }
}

impl Body {
    /// A body of any shape. A plane, a mesh and a height field start as fixed.
    pub fn shaped(shape: impl Into<Shape>) -> Self {
        let solid = shape.into().solid();
        let kind = if matches!(solid, Solid::Plane | Solid::Mesh(_)) { BodyKind::Fixed } else { BodyKind::Dynamic };
        Self::of(solid).kind(kind)
    }

    /// A mass with no size and no spin, which meets every shape but another point. A dynamic one needs [`Self::mass`].
    pub fn point() -> Self {
        Self::of(Solid::Point)
    }

    /// A bad shape is carried until the body enters a world.
    fn attempted(shape: Result<impl Into<Shape>, InputError>) -> Self {
        shape.map_or_else(|error| Self::of(Solid::Refused(error)), Self::shaped)
    }

    pub(super) fn check_shape(&self, is_dynamic: bool) -> Result<(), InputError> {
        match self.solid.described() {
            Solid::Plane if is_dynamic => fault("kind", "a plane must be fixed or kinematic"),
            Solid::Mesh(_) if is_dynamic => fault("kind", "a height field must be fixed or kinematic"),
            Solid::Mesh(_) if self.is_sensor => {
                fault("sensor", "a mesh or a height field has no inside to enter; use a hull or a compound")
            }
            solid => check_sizes(solid, is_dynamic).map_err(|error| error.in_field("shape")),
        }
    }
}

fn check_sizes(solid: &Solid, is_dynamic: bool) -> Result<(), InputError> {
    let range = if is_dynamic { &DYNAMIC_SIZE } else { &GROUND_SIZE };
    let size = |field: &str, value: f64| check::within(field, value, range).map(drop);
    let measure = |field: &str, what: &str, value: f64| {
        size(field, value).or_else(|error| fault(field, format!("its {what} {}", error.message())))
    };
    match *solid {
        Solid::Cuboid { half } => half.to_array().into_iter().try_for_each(|half| size("box", 2.0 * half)),
        Solid::Sphere { radius } => size("sphere", radius),
        Solid::Capsule { radius, half_height } => {
            size("capsule.radius", radius).and(size("capsule.height", 2.0 * half_height))
        }
        Solid::Cylinder { radius, half_height } => {
            size("cylinder.radius", radius).and(size("cylinder.height", 2.0 * half_height))
        }
        Solid::Plane | Solid::Point => Ok(()),
        Solid::Hull(ref hull) => {
            measure("hull", "thickness", hull.thickness).and(measure("hull", "radius", hull.radius))
        }
        Solid::Compound(ref compound) => {
            for (index, part) in compound.parts.iter().enumerate() {
                check_sizes(&part.solid, is_dynamic)
                    .map_err(|error| error.in_field(&format!("compound.{index}.shape")))?;
            }
            measure("compound", "radius", compound.radius.max(*range.start()))
        }
        Solid::Mesh(ref mesh) => {
            measure(if mesh.grid.is_some() { "height_field" } else { "mesh" }, "width", solid.size())
        }
        Solid::Refused(ref error) => Err(error.clone()),
    }
}

/// At most `most` of `items`. An endless iterator is refused like any other that is too long.
fn at_most<Item>(items: impl IntoIterator<Item = Item>, most: usize, what: &str) -> Result<Vec<Item>, InputError> {
    let items: Vec<Item> = items.into_iter().take(most + 1).collect();
    if items.len() > most { Err(too_many(most, what)) } else { Ok(items) }
}

fn too_many(most: usize, what: &str) -> InputError {
    InputError::new(format!("has more than the limit of {most} {what}"))
}

/// Checks the points, and takes the sign off their zeros, so that equal shapes have equal bits.
fn check_points(points: &mut [DVec3]) -> Result<(), InputError> {
    let farthest = *GROUND_SIZE.end();
    match points.iter().position(|point| !point.abs().cmple(DVec3::splat(farthest)).all()) {
        Some(index) => check::vector(&index.to_string(), points[index], farthest),
        None => {
            points.iter_mut().for_each(|point| *point += 0.0);
            Ok(())
        }
    }
}
