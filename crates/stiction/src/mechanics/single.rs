//! Single-precision forms for relaxation, whose answers are rough anyway. They halve its memory and fit vector registers.

use std::ops::{Add, Mul, Sub};

use glam::{Mat3A, Vec3, Vec3A};
use serde::{Deserialize, Serialize};

use crate::mechanics::contact::patch::Load;
use crate::mechanics::mass::inertia::Mobility;
use crate::mechanics::spatial::Spatial;

/// A [`Spatial`] to compute with.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct SpatialF32 {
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

/// A [`Load`] to compute with.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct LoadF32 {
    pub normal: SpatialF32,
    pub friction: SpatialF32,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct MobilityF32 {
    pub linear: f32,
    pub angular: Mat3A,
}

impl SpatialF32 {
    pub fn of(exact: Spatial) -> Self {
        Self { linear: exact.linear.as_vec3a(), angular: exact.angular.as_vec3a() }
    }

    pub fn exact(self) -> Spatial {
        Spatial::new(self.linear.as_dvec3(), self.angular.as_dvec3())
    }

    pub fn packed(self) -> Packed {
        Packed { linear: self.linear.into(), angular: self.angular.into() }
    }

    pub fn dot(self, other: Self) -> f32 {
        (self.linear * other.linear + self.angular * other.angular).element_sum()
    }

    /// See [`Spatial::speed`].
    pub fn speed(self, radius: f32) -> f32 {
        (self.linear * self.linear + self.angular * self.angular * (radius * radius)).element_sum().sqrt()
    }

    /// As an impulse that acts `arm` from a centre: the same one, with its moment taken about that centre.
    #[inline(always)]
    pub fn acting_at(self, arm: Vec3A) -> Self {
        Self { linear: self.linear, angular: self.angular + arm.cross(self.linear) }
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

    pub fn unpacked(self) -> SpatialF32 {
        SpatialF32 { linear: self.linear.into(), angular: self.angular.into() }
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

    pub fn unpacked(&self) -> LoadF32 {
        LoadF32 { normal: self.normal.unpacked(), friction: self.friction.unpacked() }
    }

    pub fn is_zero(&self) -> bool {
        self.normal.linear == Vec3::ZERO
    }

    /// The size of the normal impulse. Its square may be too large for single precision.
    pub fn press(&self) -> f32 {
        self.normal.linear.as_dvec3().length() as f32
    }

    pub fn scaled(&self, factor: f32) -> Self {
        Self {
            normal: (self.normal.unpacked() * factor).packed(),
            friction: (self.friction.unpacked() * factor).packed(),
        }
    }
}

impl LoadF32 {
    pub fn packed(&self) -> PackedLoad {
        PackedLoad { normal: self.normal.packed(), friction: self.friction.packed() }
    }

    pub fn total(&self) -> SpatialF32 {
        self.normal + self.friction
    }

    pub fn is_zero(&self) -> bool {
        self.normal.linear == Vec3A::ZERO
    }

    /// See [`PackedLoad::press`].
    pub fn press(&self) -> f32 {
        self.normal.linear.as_dvec3().length() as f32
    }

    /// The load on the other body, whose centre lies `offset` from this one's.
    pub fn reaction(&self, offset: Vec3A) -> Self {
        Self { normal: self.normal.acting_at(-offset) * -1.0, friction: self.friction.acting_at(-offset) * -1.0 }
    }
}

impl MobilityF32 {
    pub fn of(mobility: &Mobility) -> Self {
        Self { linear: mobility.linear as f32, angular: mobility.angular.as_mat3().into() }
    }

    /// Rounding leaves it a little lopsided, and this does not.
    pub fn exact(&self) -> Mobility {
        let angular = self.angular.as_dmat3();
        Mobility { linear: self.linear.into(), angular: (angular + angular.transpose()) * 0.5 }
    }

    pub fn scaled(&self, factor: f32) -> Self {
        Self { linear: self.linear * factor, angular: self.angular * factor }
    }

    #[inline(always)]
    pub fn apply(&self, impulse: SpatialF32) -> SpatialF32 {
        SpatialF32 { linear: impulse.linear * self.linear, angular: self.angular * impulse.angular }
    }
}

/// That of a body that nothing moves.
impl Default for MobilityF32 {
    fn default() -> Self {
        Self { linear: 0.0, angular: Mat3A::ZERO }
    }
}

impl Add for LoadF32 {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self { normal: self.normal + other.normal, friction: self.friction + other.friction }
    }
}

impl Add for SpatialF32 {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self { linear: self.linear + other.linear, angular: self.angular + other.angular }
    }
}

impl Sub for SpatialF32 {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self { linear: self.linear - other.linear, angular: self.angular - other.angular }
    }
}

impl Mul<f32> for SpatialF32 {
    type Output = Self;
    fn mul(self, factor: f32) -> Self {
        Self { linear: self.linear * factor, angular: self.angular * factor }
    }
}
