//! A body's shape, as users see it.

use glam::DVec3;

use serde_json::json;

use super::Body;
use super::check::{self, fault};
use super::fields::{Fields, Read, mismatch, number, vector};
use super::tree::{Node, Value, is_keyword};
use crate::error::InputError;
use crate::limits::{DYNAMIC_SIZE, GROUND_SIZE};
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
    /// A mass with no size and no spin.
    Point,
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
            Self::Point => Body::point(),
        };
        body.check_shape(false).map(|()| body.solid)
    }

    pub(crate) fn of(solid: &Solid) -> Self {
        match *solid {
            Solid::Cuboid { half } => Self::Cuboid(2.0 * half),
            Solid::Sphere { radius } => Self::Sphere(radius),
            Solid::Capsule { radius, half_height } => Self::Capsule { radius, height: 2.0 * half_height },
            Solid::Cylinder { radius, half_height } => Self::Cylinder { radius, height: 2.0 * half_height },
            Solid::Plane => Self::Plane,
            Solid::Point => Self::Point,
        }
    }
}

impl Body {
    /// A mass with no size and no spin, which meets every shape but another point. A dynamic one needs [`Self::mass`].
    pub fn point() -> Self {
        Self::of(Solid::Point)
    }

    pub(super) fn check_shape(&self, is_dynamic: bool) -> Result<(), InputError> {
        let size = |field: &str, value: f64| {
            check::within(field, value, if is_dynamic { &DYNAMIC_SIZE } else { &GROUND_SIZE }).map(drop)
        };
        match self.solid {
            Solid::Cuboid { half } => half.to_array().into_iter().try_for_each(|half| size("shape.box", 2.0 * half)),
            Solid::Sphere { radius } => size("shape.sphere", radius),
            Solid::Capsule { radius, half_height } => {
                size("shape.capsule.radius", radius).and(size("shape.capsule.height", 2.0 * half_height))
            }
            Solid::Cylinder { radius, half_height } => {
                size("shape.cylinder.radius", radius).and(size("shape.cylinder.height", 2.0 * half_height))
            }
            Solid::Plane if is_dynamic => fault("kind", "a plane must be fixed or kinematic"),
            Solid::Plane | Solid::Point => Ok(()),
        }
    }
}

const SHAPES: &[&str] = &["box", "sphere", "capsule", "cylinder"];

pub(super) fn read(node: &Node) -> Read<Body> {
    const WANTED: &str = "\"plane\", \"point\", or a table with one of box, sphere, capsule and cylinder";
    match &node.value {
        Value::Text(text) if is_keyword(text, "plane") => return Ok(Body::plane()),
        Value::Text(text) if is_keyword(text, "point") => return Ok(Body::point()),
        Value::Table(entries) if entries.len() == 1 => {}
        _ => return mismatch(node, WANTED),
    }
    let fields = Fields::of(node, SHAPES)?;
    let round = |node: &Node| {
        let fields = Fields::of(node, &["radius", "height"])?;
        Ok((fields.need("radius", number)?, fields.need("height", number)?))
    };
    let body = (fields.get("box", vector)?.map(Body::cuboid))
        .or(fields.get("sphere", number)?.map(Body::sphere))
        .or(fields.get("capsule", round)?.map(|(radius, height)| Body::capsule(radius, height)))
        .or(fields.get("cylinder", round)?.map(|(radius, height)| Body::cylinder(radius, height)));
    body.map_or_else(|| mismatch(node, WANTED), Ok)
}

pub(super) fn write(solid: &Solid) -> serde_json::Value {
    let round = |radius: f64, half_height: f64| json!({ "radius": radius, "height": 2.0 * half_height });
    match *solid {
        Solid::Cuboid { half } => json!({ "box": (2.0 * half).to_array() }),
        Solid::Sphere { radius } => json!({ "sphere": radius }),
        Solid::Capsule { radius, half_height } => json!({ "capsule": round(radius, half_height) }),
        Solid::Cylinder { radius, half_height } => json!({ "cylinder": round(radius, half_height) }),
        Solid::Plane => json!("plane"),
        Solid::Point => json!("point"),
    }
}
