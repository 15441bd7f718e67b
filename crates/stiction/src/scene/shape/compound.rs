//! Compounds and their parts.

use std::sync::Arc;

use glam::{DQuat, DVec3};

use super::{Shape, at_most};
use crate::error::{Error, InputError};
use crate::limits::{MAX_DISTANCE, MAX_PARTS};
use crate::mechanics::shape::compound::{self, Finish};
use crate::mechanics::shape::solid::Solid;
use crate::scene::Body;
use crate::scene::check::{self, Rotation, fault};

/// Convex solids that are joined rigidly. Where parts overlap, their mass counts twice.
///
/// ```
/// use stiction::{Body, Part, Shape};
///
/// let head = Part::new(Shape::Cuboid([0.12, 0.04, 0.04].into())).at([0.0, 0.17, 0.0]);
/// let handle = Part::new(Shape::Cylinder { radius: 0.015, height: 0.3 });
/// let hammer = Body::compound([head, handle]).at([0.0, 1.0, 0.0]);
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Compound(pub(super) Arc<compound::Compound>);

/// A box, ball, capsule, cylinder or hull, at its place in a compound.
#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    pub(super) shape: Shape,
    pub(super) position: DVec3,
    pub(super) rotation: Rotation,
    pub(super) finish: Finish,
}

impl Part {
    /// At the compound's origin, and not turned.
    pub fn new(shape: impl Into<Shape>) -> Self {
        Self {
            shape: shape.into(),
            position: DVec3::ZERO,
            rotation: Rotation::Quaternion(DQuat::IDENTITY),
            finish: Finish::default(),
        }
    }

    /// Sets the position of its origin, from the compound's.
    #[must_use]
    pub fn at(self, position: impl Into<DVec3>) -> Self {
        Self { position: position.into(), ..self }
    }

    /// Sets its rotation as a turn about an axis.
    #[must_use]
    pub fn turned(self, axis: impl Into<DVec3>, degrees: f64) -> Self {
        Self { rotation: Rotation::About { axis: axis.into(), degrees }, ..self }
    }

    /// Sets its rotation.
    #[must_use]
    pub fn rotation(self, rotation: DQuat) -> Self {
        Self { rotation: Rotation::Quaternion(rotation), ..self }
    }

    /// Gives it a material in place of its body's, for its contacts and for its share of the mass.
    #[must_use]
    pub fn material(self, name: impl Into<String>) -> Self {
        Self { finish: Finish { material: Some(name.into()), ..self.finish }, ..self }
    }

    /// Gives it [groups](Body::groups) in place of its body's.
    #[must_use]
    pub fn groups(self, bits: u32) -> Self {
        Self { finish: Finish { groups: Some(bits), ..self.finish }, ..self }
    }

    /// Sets the groups that it [meets](Body::collides_with), in place of its body's.
    #[must_use]
    pub fn collides_with(self, bits: u32) -> Self {
        Self { finish: Finish { collides_with: Some(bits), ..self.finish }, ..self }
    }

    pub(in crate::scene) fn finished(self, finish: Finish) -> Self {
        Self { finish, ..self }
    }

    fn checked(self) -> Result<compound::Part, InputError> {
        let solid = self.shape.checked()?;
        if !solid.is_convex() || matches!(solid, Solid::Plane | Solid::Point) {
            return fault("shape", "a part must be a box, sphere, capsule, cylinder or hull");
        }
        check::vector("position", self.position, MAX_DISTANCE)?;
        let resolved = self.rotation.resolve()?;
        let given = if let Rotation::Quaternion(given) = self.rotation { given } else { resolved };
        Ok(compound::Part {
            solid,
            finish: self.finish,
            position: self.position + 0.0,
            rotation: DQuat::from_array(given.to_array().map(|element| element + 0.0)),
        })
    }
}

impl Compound {
    /// Joins one or more parts.
    pub fn new(parts: impl IntoIterator<Item = Part>) -> Result<Self, Error> {
        Ok(Self::checked(parts).map_err(|error| error.in_field("compound"))?)
    }

    /// Each part's shape, the position of its origin from the compound's, and its rotation.
    pub fn parts(&self) -> impl ExactSizeIterator<Item = (Shape, DVec3, DQuat)> {
        self.0.parts.iter().map(|part| (Shape::of(&part.solid), part.position, part.rotation.normalize()))
    }

    pub(in crate::scene) fn checked(parts: impl IntoIterator<Item = Part>) -> Result<Self, InputError> {
        let parts = at_most(parts, MAX_PARTS, "parts")?;
        if parts.is_empty() {
            return Err(InputError::new("needs at least one part"));
        }
        let checked = |(index, part): (usize, Part)| part.checked().map_err(|error| error.in_field(&index.to_string()));
        let parts = parts.into_iter().enumerate().map(checked).collect::<Result<_, _>>()?;
        Ok(Self(Arc::new(compound::Compound::new(parts))))
    }
}

impl From<Compound> for Shape {
    fn from(compound: Compound) -> Self {
        Self::Compound(compound)
    }
}

impl Body {
    /// Convex parts that move as one. See [`Compound`].
    pub fn compound(parts: impl IntoIterator<Item = Part>) -> Self {
        Self::attempted(Compound::checked(parts).map_err(|error| error.in_field("compound")))
    }
}
