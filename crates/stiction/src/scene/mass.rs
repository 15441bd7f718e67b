//! How a body's mass lies, and what it is free to do.

use std::borrow::Cow;
use std::sync::Arc;

use glam::{DMat3, DVec3};

use super::check::{self, fault};
use super::materials::DEFAULT;
use super::{Body, BodyKind, Materials};
use crate::error::InputError;
use crate::limits::{DYNAMIC_SIZE, MAX_GRAVITY_SCALE};
use crate::mechanics::mass::distribution::{Bulk, principal};
use crate::mechanics::mass::inertia::Inertia;
use crate::mechanics::mass::locks::Locks;
use crate::mechanics::shape::compound::Compound;
use crate::mechanics::shape::solid::Solid;

/// A moment that is given may be this many times those of the uniform solid, or as many times less. Contacts could not follow a
/// body that turned more easily.
pub(super) const MOMENT_RANGE: [f64; 2] = [1e-6, 1e12];

/// The share by which rounding in a flat body's figures may break the triangle inequality.
pub(super) const ROUNDING: f64 = 1e-3;

impl Body {
    /// Sets its centre of mass, in its own axes from its shape's origin. Unless its [inertia](Self::inertia) is set too, that
    /// is about this centre what the uniform solid's is about its own.
    #[must_use]
    pub fn centre_of_mass(self, centre: impl Into<DVec3>) -> Self {
        let (centre, solid) = (centre.into(), self.solid.described().clone());
        let has_volume = solid.volume().is_finite() && solid.volume() > 0.0;
        let solid = match check::vector("centre_of_mass", centre, *DYNAMIC_SIZE.end()) {
            Ok(()) if has_volume && centre != solid.centre() => {
                Solid::Compound(Arc::new(Compound::off_centre(&solid, centre)))
            }
            _ => solid,
        };
        Self { solid, centre_of_mass: Some(centre), ..self }
    }

    /// Sets its moments of inertia in kg·m², about its centre of mass and its own axes.
    #[must_use]
    pub fn inertia(self, moments: impl Into<DVec3>) -> Self {
        self.inertia_tensor(moments, DVec3::ZERO)
    }

    /// Likewise, with the elements xy, xz and yz of the tensor as its `products`.
    #[must_use]
    pub fn inertia_tensor(self, moments: impl Into<DVec3>, products: impl Into<DVec3>) -> Self {
        Self { inertia: Some([moments.into(), products.into()]), ..self }
    }

    /// Keeps it from turning about those of the world's x, y and z that are true.
    #[must_use]
    pub fn lock_rotation(self, axes: [bool; 3]) -> Self {
        Self { locks: Locks { rotation: axes, ..self.locks }, ..self }
    }

    /// Keeps its centre of mass from moving along those of the world's x, y and z that are true.
    #[must_use]
    pub fn lock_translation(self, axes: [bool; 3]) -> Self {
        Self { locks: Locks { translation: axes, ..self.locks }, ..self }
    }

    /// Makes gravity this many times as strong for it.
    #[must_use]
    pub fn gravity_scale(self, scale: f64) -> Self {
        Self { gravity_scale: scale, ..self }
    }

    /// A character never turns.
    pub(crate) fn locks(&self) -> Locks {
        if self.character.is_some() { Locks { rotation: [true; 3], ..self.locks } } else { self.locks }
    }

    pub(crate) fn inertia_of(&self, mass: f64) -> Inertia {
        let Some([own, products]) = self.inertia else { return self.solid.described().inertia(mass) };
        let [xy, xz, yz] = products.to_array();
        let (moments, axes) = principal(DMat3::from_cols_array(&[own.x, xy, xz, xy, own.y, yz, xz, yz, own.z]));
        Inertia::new(mass, moments, axes)
    }

    /// With the mass, the centre and the inertia that its parts' own materials give it, where it leaves those out. It then keeps
    /// them, whatever becomes of the materials.
    pub(crate) fn weighed(&self, materials: &Materials) -> Result<Cow<'_, Self>, InputError> {
        if let Some(split) = self.in_convex_parts(materials)? {
            return Ok(Cow::Owned(split));
        }
        let is_open = self.mass.and(self.centre_of_mass).and(self.inertia).is_none() && self.kind == BodyKind::Dynamic;
        let Solid::Compound(compound) = self.solid.described() else { return Ok(Cow::Borrowed(self)) };
        if compound.materials.is_empty() || !is_open {
            return Ok(Cow::Borrowed(self));
        }
        let own =
            materials.find(self.material.as_deref().unwrap_or(DEFAULT)).map_err(|error| error.in_field("material"))?;
        let coats = self.coats(materials)?;
        let bulk =
            compound.weighed(|coat| coat.checked_sub(1).map_or(own, |coat| coats[usize::from(coat)]).substance.density);
        Ok(Cow::Owned(self.clone().with_bulk(bulk, 1.0)))
    }

    /// With the mass, the centre and the inertia of this `bulk`, where it leaves those out.
    pub(super) fn with_bulk(self, bulk: Bulk, density: f64) -> Self {
        let mass = self.mass.unwrap_or(bulk.volume * density);
        let tensor = Inertia::new(mass, bulk.moments * mass, bulk.axes).matrix(glam::DQuat::IDENTITY).angular;
        let products = DVec3::new(tensor.x_axis.y, tensor.x_axis.z, tensor.y_axis.z);
        let (inertia, centre) =
            (self.inertia.or(Some([tensor.diagonal(), products])), self.centre_of_mass.unwrap_or(bulk.centre));
        Self { inertia, ..self }.mass(mass).centre_of_mass(centre)
    }

    /// `mass` is None unless it is dynamic.
    pub(super) fn check_mass(&self, mass: Option<f64>) -> Result<(), InputError> {
        let given = [
            ("centre_of_mass", self.centre_of_mass.is_some(), true),
            ("inertia", self.inertia.is_some(), true),
            ("lock_rotation", self.locks.turns().any(), false),
            ("lock_translation", self.locks.shifts().any(), false),
            ("gravity_scale", self.gravity_scale != 1.0, false),
        ];
        for (key, _, needs_size) in given.into_iter().filter(|(_, is_given, _)| *is_given) {
            // A kinematic body turns about its centre.
            if mass.is_none()
                && !(key == "centre_of_mass" && self.kind == BodyKind::Kinematic && self.solid.volume() > 0.0)
            {
                return fault(key, "is for a dynamic body");
            }
            if needs_size && self.solid.is_point() {
                return fault(key, "a point has no size and no spin");
            }
        }
        check::vector("centre_of_mass", self.centre_of_mass.unwrap_or_default(), *DYNAMIC_SIZE.end())?;
        check::within("gravity_scale", self.gravity_scale, &(-MAX_GRAVITY_SCALE..=MAX_GRAVITY_SCALE))?;
        let (Some(parts), Some(mass)) = (self.inertia, mass) else { return Ok(()) };
        parts.into_iter().try_for_each(|part| check::vector("inertia", part, 1e100))?;
        let (moments, uniform) = (self.inertia_of(mass).moments, self.solid.described().moments() * mass);
        let [least, most] = [moments.min_element(), moments.max_element()];
        let [lowest, highest] = [uniform.min_element() * MOMENT_RANGE[0], uniform.max_element() * MOMENT_RANGE[1]];
        let objection = match () {
            () if least <= 0.0 => "each must be above zero".to_owned(),
            () if 2.0 * most > moments.element_sum() * (1.0 + ROUNDING) => {
                "no body has one that is more than the other two together".to_owned()
            }
            () if least < lowest || most > highest => {
                format!("for this mass and shape each must be from {lowest:.3e} to {highest:.3e}")
            }
            () => return Ok(()),
        };
        let [x, y, z] = moments.as_vec3().to_array();
        fault("inertia", format!("its principal moments are {x}, {y} and {z}, and {objection}"))
    }
}
