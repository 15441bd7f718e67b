//! A query's checked values. Its geometry is worked from its own origin, which keeps precision far from the world's.

use glam::{DQuat, DVec3};
use parry3d_f64::bounding_volume::Aabb;

use super::{Hit, sweep};
use crate::coordinator::BodyState;
use crate::error::InputError;
use crate::limits::MAX_DISTANCE;
use crate::mechanics::collision::collide::Placed;
use crate::mechanics::collision::ray;
use crate::mechanics::shape::solid::Solid;
use crate::scene::Shape;
use crate::scene::check::{self, Rotation, fault};

/// Metres: well past any body but a plane, and small enough that no product overflows.
const FARTHEST: f64 = 1e12;

/// A point or a shape, and the line that it moves along.
pub(super) struct Probe {
    origin: DVec3,
    /// With its centre at the origin.
    shape: Option<(Solid, DQuat)>,
    /// Half the edges of its box.
    extent: DVec3,
    direction: DVec3,
    length: f64,
}

impl Probe {
    pub fn point(origin: DVec3) -> Result<Self, InputError> {
        check::vector("origin", origin, MAX_DISTANCE)?;
        Ok(Self { origin, shape: None, extent: DVec3::ZERO, direction: DVec3::X, length: 0.0 })
    }

    pub fn shape(shape: &Shape, position: DVec3, rotation: DQuat) -> Result<Self, InputError> {
        let solid = shape.checked()?;
        if solid == Solid::Plane {
            return fault("shape", "a query's shape cannot be a plane; use a large box");
        }
        if matches!(solid, Solid::Mesh(_)) {
            return fault("shape", "a query's shape cannot be a mesh or a height field; use a hull or a compound");
        }
        check::vector("position", position, MAX_DISTANCE)?;
        let rotation = Rotation::Quaternion(rotation).resolve()?;
        let extent = solid.extent(&glam::DMat3::from_quat(rotation));
        let origin = position + rotation * solid.centre();
        Ok(Self { origin, shape: Some((solid, rotation)), extent, ..Self::point(position)? })
    }

    pub fn along(self, direction: DVec3, max_distance: f64) -> Result<Self, InputError> {
        check::vector("direction", direction, f64::MAX)?;
        if direction == DVec3::ZERO {
            return fault("direction", "must not be zero");
        }
        if max_distance.is_nan() || max_distance < 0.0 {
            return fault("max_distance", format!("must be zero or more, not {max_distance}"));
        }
        // Scaled first, since the square of a very long or short vector is out of range.
        let direction = (direction / direction.abs().max_element()).normalize();
        Ok(Self { direction, length: max_distance.min(FARTHEST), ..self })
    }

    /// How far it moves before its box meets this one.
    pub fn reaches(&self, bounds: &Aabb) -> Option<f64> {
        let (low, high) = (bounds.mins - self.origin - self.extent, bounds.maxs - self.origin + self.extent);
        ray::into_box(low, high, self.direction).map(|(entry, _)| entry).filter(|entry| *entry <= self.length)
    }

    fn own(&self) -> Option<Placed<'_>> {
        self.shape.as_ref().map(|(solid, rotation)| Placed::new(solid, DVec3::ZERO, *rotation))
    }

    fn place<'a>(&self, body: &'a BodyState) -> Placed<'a> {
        Placed::new(&body.template.solid, body.centre() - self.origin, body.rotation())
    }

    pub fn hit<'a>(&self, body: &'a BodyState, ignores_start: bool) -> Option<Hit<'a>> {
        let target = self.place(body);
        let (distance, point, normal) = match &self.own() {
            Some(shape) => sweep::cast(shape, self.direction, self.length, &target, ignores_start)?,
            None => {
                let (distance, normal) =
                    ray::cast(self.direction, &target).filter(|hit| !ignores_start || hit.0 > 0.0)?;
                (distance, self.direction * distance, normal)
            }
        };
        // Adding zero takes the sign off a negative zero, which would sort first.
        let distance = distance + 0.0;
        (distance <= self.length).then_some(Hit { body, distance, point: self.origin + point, normal: normal + 0.0 })
    }

    pub fn touches(&self, body: &BodyState) -> bool {
        self.own().is_some_and(|shape| sweep::touches(&shape, &self.place(body)))
    }
}
