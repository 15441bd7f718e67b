//! How heat is shared and conducted, and what it does to friction.

use std::f64::consts::TAU;

use glam::Vec3Swizzles;

use crate::mechanics::contact::surface::Substance;
use crate::mechanics::shape::solid::Solid;

/// The air that bodies lose heat to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Climate {
    pub temperature: f64,
    /// Watts for each square metre and kelvin.
    pub cooling: f64,
}

/// Friction falls in a straight line between two temperatures, to `share` of what it is when cold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Fade {
    pub from: f64,
    pub to: f64,
    pub share: f64,
}

impl Fade {
    /// The share of friction that is lost.
    pub fn at(&self, temperature: f64) -> f64 {
        (1.0 - self.share) * ((temperature - self.from) / (self.to - self.from)).clamp(0.0, 1.0)
    }
}

/// The share of friction's heat that goes into `own`. Two surfaces at one temperature take it in proportion to √(k ρ c).
pub(crate) fn share(own: &Substance, other: &Substance) -> f64 {
    let [own, other] = [own, other].map(|one| (one.conductivity * one.density * one.specific_heat).sqrt());
    own / (own + other)
}

/// Watts for each kelvin, from centre to centre of two cubes of this `size` that lie face to face.
pub(crate) fn conductance(first: &Substance, second: &Substance, size: f64) -> f64 {
    2.0 * size / (first.conductivity.recip() + second.conductivity.recip())
}

/// The surface that meets the air. A shape that is not a box, a ball or a tube counts as a cube of the same `volume`.
pub(crate) fn area(solid: &Solid, volume: f64) -> f64 {
    match *solid {
        Solid::Cuboid { half } => 8.0 * half.dot(half.yzx()),
        Solid::Sphere { radius } => 2.0 * TAU * radius * radius,
        Solid::Capsule { radius, half_height } => 2.0 * TAU * radius * (radius + half_height),
        Solid::Cylinder { radius, half_height } => TAU * radius * (radius + 2.0 * half_height),
        _ => 6.0 * volume.cbrt().powi(2),
    }
}
