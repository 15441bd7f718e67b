//! Single-precision forms for relaxation, whose answers are rough anyway. They halve its memory and fit vector registers.

use std::ops::{Add, Mul, Sub};

use glam::{Mat3A, Vec3, Vec3A};
use serde::{Deserialize, Serialize};

use super::inertia::Mobility;
use super::patch::Load;
use super::spatial::Spatial;

/// A [`Spatial`] to compute with.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Rough {
    pub linear: Vec3A,
    pub angular: Vec3A,
}

/// A [`Spatial`] to store or send.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Packed {
    pub linear: Vec3,
    pub angular: Vec3,
}

/// A [`Load`] to store or send.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct PackedLoad {
    pub normal: Packed,
    pub friction: Packed,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct RoughMobility {
    pub linear: f32,
    pub angular: Mat3A,
}

impl Rough {
    pub fn of(exact: Spatial) -> Self {
        Self { linear: exact.linear.as_vec3a(), angular: exact.angular.as_vec3a() }
    }

    pub fn exact(self) -> Spatial {
        Spatial::new(self.linear.as_dvec3(), self.angular.as_dvec3())
    }

    pub fn packed(self) -> Packed {
        Packed { linear: self.linear.into(), angular: self.angular.into() }
    }

    /// As a velocity: that of the material at `point`.
    pub fn at(self, point: Vec3A) -> Vec3A {
        self.linear + self.angular.cross(point)
    }
}

impl Packed {
    pub const ZERO: Self = Self { linear: Vec3::ZERO, angular: Vec3::ZERO };

    pub fn of(exact: Spatial) -> Self {
        Self { linear: exact.linear.as_vec3(), angular: exact.angular.as_vec3() }
    }

    pub fn exact(self) -> Spatial {
        Spatial::new(self.linear.as_dvec3(), self.angular.as_dvec3())
    }

    pub fn rough(self) -> Rough {
        Rough { linear: self.linear.into(), angular: self.angular.into() }
    }
}

impl PackedLoad {
    pub const ZERO: Self = Self { normal: Packed::ZERO, friction: Packed::ZERO };

    pub fn of(load: Load) -> Self {
        Self { normal: Packed::of(load.normal), friction: Packed::of(load.friction) }
    }

    pub fn exact(&self) -> Load {
        Load { normal: self.normal.exact(), friction: self.friction.exact() }
    }

    /// Both ends of a contact round this sum alike, so momentum is conserved exactly.
    pub fn total(&self) -> Rough {
        self.normal.rough() + self.friction.rough()
    }

    pub fn is_zero(&self) -> bool {
        self.normal.linear == Vec3::ZERO
    }

    /// The size of the normal impulse. Its square may be too large for single precision.
    pub fn press(&self) -> f32 {
        self.normal.linear.as_dvec3().length() as f32
    }

    pub fn scaled(&self, factor: f32) -> Self {
        Self { normal: (self.normal.rough() * factor).packed(), friction: (self.friction.rough() * factor).packed() }
    }
}

impl RoughMobility {
    pub fn of(mobility: &Mobility, factor: f64) -> Self {
        let [x, y, z] = [0, 1, 2].map(|axis| (mobility.angular.col(axis) * factor).as_vec3a());
        Self { linear: (mobility.linear * factor) as f32, angular: Mat3A::from_cols(x, y, z) }
    }

    pub fn apply(&self, impulse: Rough) -> Rough {
        Rough { linear: impulse.linear * self.linear, angular: self.angular * impulse.angular }
    }
}

impl Add for PackedLoad {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        let sum = |first: Packed, second: Packed| (first.rough() + second.rough()).packed();
        Self { normal: sum(self.normal, other.normal), friction: sum(self.friction, other.friction) }
    }
}

impl Add for Rough {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self { linear: self.linear + other.linear, angular: self.angular + other.angular }
    }
}

impl Sub for Rough {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self { linear: self.linear - other.linear, angular: self.angular - other.angular }
    }
}

impl Mul<f32> for Rough {
    type Output = Self;
    fn mul(self, factor: f32) -> Self {
        Self { linear: self.linear * factor, angular: self.angular * factor }
    }
}
