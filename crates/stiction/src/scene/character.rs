//! The description of a character.
//!
//! Neither solver knows of characters. Their soles are a belt that runs backward at the wanted velocity, and what is too steep has no friction.
//! The edge of a step that they climb has a constant limit of friction. For a jump they are pressed down, and then get that impulse back.
//! So all but their steering in the air is solved as a contact, and keeps momentum.

use glam::DVec3;

use super::check::{self, fault};
use super::fields::{Fields, Read, number, vector};
use super::tree::{Node, Value};
use super::write::Table;
use super::{Body, BodyKind};
use crate::body::Gait;
use crate::error::InputError;
use crate::limits::{DYNAMIC_SIZE, MAX_FORCE, MAX_SPEED};
use crate::mechanics::shape::solid::Solid;

/// Newtons for each kilogram, unless it says.
const STRENGTH: f64 = 10.0;

/// What makes a capsule walk. It stays upright, and is a dynamic body in all else.
///
/// ```
/// use stiction::{Action, Body, Character, Scene};
///
/// let hero = Body::capsule(0.3, 1.2).name("hero").mass(80.0).at([0.0, 0.9, 0.0]).character(Character::new());
/// let scene = Scene::new().with(Body::ground()).with(hero).action(0.0, "hero", Action::walk([1.5, 0.0, 0.0]));
/// assert!(scene.check().is_ok());
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Character {
    step_height: f64,
    max_slope: f64,
    strength: Option<f64>,
    pub(crate) walk: DVec3,
}

impl Default for Character {
    fn default() -> Self {
        Self::new()
    }
}

impl Character {
    /// One that stands, climbs 0.3 m and keeps to slopes of 45°.
    pub fn new() -> Self {
        Self { step_height: 0.3, max_slope: 45.0, strength: None, walk: DVec3::ZERO }
    }

    /// Sets the highest step that it climbs.
    #[must_use]
    pub fn step_height(self, metres: f64) -> Self {
        Self { step_height: metres, ..self }
    }

    /// Sets the steepest slope on which it has a foothold. It slides down any other.
    #[must_use]
    pub fn max_slope(self, degrees: f64) -> Self {
        Self { max_slope: degrees, ..self }
    }

    /// Sets the most newtons with which it speeds up, stops and pushes. Unless set, it is 10 for each kilogram.
    #[must_use]
    pub fn strength(self, newtons: f64) -> Self {
        Self { strength: Some(newtons), ..self }
    }

    /// Sets the velocity that it wants at first. See [`crate::Action::walk`].
    #[must_use]
    pub fn walk(self, velocity: impl Into<DVec3>) -> Self {
        Self { walk: velocity.into(), ..self }
    }

    /// The velocity that it wants.
    pub fn wanted_velocity(&self) -> DVec3 {
        self.walk
    }

    pub(super) fn gait(&self, body: &Body, mass: Option<f64>) -> Result<Gait, InputError> {
        let is_capsule = matches!(body.solid.described(), Solid::Capsule { .. });
        let Some(mass) = mass.filter(|_| is_capsule && body.kind == BodyKind::Dynamic) else {
            return fault("character", "must be a dynamic capsule");
        };
        check::vector("character.walk", self.walk, MAX_SPEED)?;
        Ok(Gait {
            step_height: check::within("character.step_height", self.step_height, &(0.0..=*DYNAMIC_SIZE.end()))?,
            least_cosine: check::within("character.max_slope", self.max_slope, &(1.0..=85.0))?.to_radians().cos(),
            strength: check::within(
                "character.strength",
                self.strength.unwrap_or(STRENGTH * mass),
                &(0.0..=MAX_FORCE),
            )?,
            walk: self.walk,
            effort: Default::default(),
        })
    }

    pub(super) fn read(node: &Node) -> Read<Option<Self>> {
        if let Value::Flag(is_one) = node.value {
            return Ok(is_one.then(Self::new));
        }
        let (fields, usual) = (Fields::of(node, &["step_height", "max_slope", "strength", "walk"])?, Self::new());
        Ok(Some(Self {
            step_height: fields.get("step_height", number)?.unwrap_or(usual.step_height),
            max_slope: fields.get("max_slope", number)?.unwrap_or(usual.max_slope),
            strength: fields.get("strength", number)?,
            walk: fields.get("walk", vector)?.unwrap_or_default(),
        }))
    }

    pub(super) fn write(self) -> Table {
        let Self { step_height, max_slope, strength, walk } = self;
        let table = Table::default().with("step_height", Some(step_height)).with("max_slope", Some(max_slope));
        table.with("strength", strength).with_vector("walk", Some(walk))
    }
}

impl Body {
    /// Makes a dynamic capsule a character.
    #[must_use]
    pub fn character(self, character: Character) -> Self {
        Self { character: Some(character), ..self }
    }
}
