//! What a body tells a new neighbour about itself.

use std::sync::Arc;

use glam::DVec3;

use super::Gait;
use super::control::legs::Effort;
use crate::mechanics::collision::masks::Masks;
use crate::mechanics::contact::surface::Surface;
use crate::mechanics::effects::drag::Drag;
use crate::mechanics::effects::magnet::Magnet;
use crate::mechanics::mass::inertia::Inertia;
use crate::mechanics::mass::locks::Locks;
use crate::mechanics::shape::solid::Solid;
use crate::mechanics::tolerance::Scale;
use crate::scene::Blueprint;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Profile {
    pub solid: Solid,
    pub surface: Surface,
    /// Those of the materials that its parts name.
    pub coats: Box<[Surface]>,
    pub masks: Masks,
    /// None for fixed and kinematic bodies.
    pub inertia: Option<Inertia>,
    pub locks: Locks,
    pub gravity_scale: f32,
    /// The velocity of a belt's surface, in the body's axes.
    pub belt: DVec3,
    pub gait: Option<Box<Gait>>,
    pub is_sensor: bool,
    pub drag: Option<Drag>,
    pub magnet: Option<Magnet>,
    /// Joules for each kelvin, if the world has heat.
    pub heat_capacity: f64,
    pub(super) scale: Scale,
    pub(super) radius: f64,
    pub(super) swing: f64,
    pub(super) thickness: f64,
}

/// A change in how a body's surface acts on others.
#[derive(Clone, Debug)]
pub(crate) enum Covering {
    /// Its own, and perhaps its parts'.
    Materials(Surface, Option<Box<[Surface]>>),
    Belt(DVec3),
    Walk(DVec3),
    Effort(Effort),
}

impl Profile {
    /// That of a fixed body with nothing more to it.
    pub(super) fn plain(solid: Solid, surface: Surface) -> Self {
        let (radius, swing, thickness, scale) =
            (solid.radius(), solid.swing(), solid.thickness(), Scale::of(solid.size()));
        Self {
            solid,
            surface,
            coats: Box::default(),
            masks: Masks::DEFAULT,
            inertia: None,
            locks: Locks::NONE,
            gravity_scale: 1.0,
            belt: DVec3::ZERO,
            gait: None,
            is_sensor: false,
            drag: None,
            magnet: None,
            heat_capacity: 0.0,
            scale,
            radius,
            swing,
            thickness,
        }
    }

    pub fn of(blueprint: &Blueprint, is_sensor: bool) -> Self {
        let Blueprint { surface, masks, inertia, locks, gravity_scale, gait, belt, drag, magnet, thermal, .. } =
            *blueprint;
        let heat_capacity = thermal.map_or(0.0, |(mass, _)| mass * surface.substance.specific_heat);
        let (coats, gait, plain) =
            (blueprint.coats.clone(), gait.map(Box::new), Self::plain(blueprint.solid.clone(), surface));
        Self {
            coats,
            masks,
            inertia,
            locks,
            gravity_scale,
            belt,
            gait,
            is_sensor,
            drag,
            magnet,
            heat_capacity,
            ..plain
        }
    }

    /// With this share of its friction lost to heat.
    pub fn faded(&self, fading: f32) -> Arc<Self> {
        Arc::new(Self { surface: Surface { fading, ..self.surface }, ..self.clone() })
    }

    pub(super) fn covered(&self, covering: Covering) -> Arc<Self> {
        let mut profile = self.clone();
        match covering {
            Covering::Materials(surface, coats) => {
                (profile.surface, profile.coats) = (surface, coats.unwrap_or(profile.coats))
            }
            Covering::Belt(velocity) => profile.belt = velocity,
            Covering::Walk(velocity) => profile.gait.iter_mut().for_each(|gait| gait.walk = velocity),
            Covering::Effort(effort) => profile.gait.iter_mut().for_each(|gait| gait.effort = effort),
        }
        Arc::new(profile)
    }

    /// That of the parts with this `coat`.
    pub(super) fn surface_of(&self, coat: u16) -> Surface {
        let own = coat.checked_sub(1).and_then(|coat| self.coats.get(usize::from(coat)));
        own.map_or(self.surface, |own| Surface { fading: self.surface.fading, ..*own })
    }

    /// Whether all its contacts with one body have one law.
    pub(super) fn is_uniform(&self) -> bool {
        self.coats.is_empty() && self.gait.is_none()
    }

    /// Whether a body that makes this `step` in a frame must be seen coming a frame early.
    pub(super) fn is_fast(&self, step: DVec3) -> bool {
        step.length_squared() > (self.scale.size / 2.0).powi(2)
    }

    pub(super) fn mass(&self) -> f64 {
        self.inertia.map_or(f64::INFINITY, |inertia| inertia.mass)
    }
}
