//! Six-dimensional vectors and matrices, in world axes about a body's centre of mass.

use std::ops::{Add, AddAssign, Mul, Neg, Sub, SubAssign};

use glam::{DMat3, DVec3};
use serde::{Deserialize, Serialize};

/// A velocity with its spin, or an impulse with its moment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Spatial {
    pub linear: DVec3,
    pub angular: DVec3,
}

impl Spatial {
    pub const ZERO: Self = Self { linear: DVec3::ZERO, angular: DVec3::ZERO };

    pub const fn new(linear: DVec3, angular: DVec3) -> Self {
        Self { linear, angular }
    }

    pub const fn along(linear: DVec3) -> Self {
        Self { linear, angular: DVec3::ZERO }
    }

    pub fn dot(self, other: Self) -> f64 {
        self.linear.dot(other.linear) + self.angular.dot(other.angular)
    }

    /// As a velocity: that of the material at `point`.
    pub fn at(self, point: DVec3) -> DVec3 {
        self.linear + self.angular.cross(point)
    }

    /// As an impulse: the same one, with its moment taken about `point`.
    pub fn about(self, point: DVec3) -> Self {
        Self { linear: self.linear, angular: self.angular - point.cross(self.linear) }
    }

    /// As a velocity: the speed of a typical point `radius` from the centre.
    pub fn speed(self, radius: f64) -> f64 {
        (self.linear.length_squared() + self.angular.length_squared() * radius * radius).sqrt()
    }

    /// As an impulse: its size, with the moment counted as a couple of arm `radius`.
    pub fn strength(self, radius: f64) -> f64 {
        self.speed(radius.recip())
    }

    pub fn is_finite(self) -> bool {
        self.linear.is_finite() && self.angular.is_finite()
    }
}

impl Add for Spatial {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self::new(self.linear + other.linear, self.angular + other.angular)
    }
}

impl Sub for Spatial {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self::new(self.linear - other.linear, self.angular - other.angular)
    }
}

impl Mul<f64> for Spatial {
    type Output = Self;
    fn mul(self, factor: f64) -> Self {
        Self::new(self.linear * factor, self.angular * factor)
    }
}

impl Neg for Spatial {
    type Output = Self;
    fn neg(self) -> Self {
        Self::new(-self.linear, -self.angular)
    }
}

impl AddAssign for Spatial {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Spatial {
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

/// A symmetric 6x6 matrix `[linear cross; crossᵀ angular]`: an inertia, or its inverse, a mobility.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Symmetric {
    pub linear: DMat3,
    pub cross: DMat3,
    pub angular: DMat3,
}

impl Symmetric {
    pub const ZERO: Self = Self { linear: DMat3::ZERO, cross: DMat3::ZERO, angular: DMat3::ZERO };

    pub fn blocks(linear: f64, angular: DMat3) -> Self {
        Self { linear: DMat3::from_diagonal(DVec3::splat(linear)), cross: DMat3::ZERO, angular }
    }

    pub fn apply(&self, vector: Spatial) -> Spatial {
        Spatial {
            linear: self.linear * vector.linear + self.cross * vector.angular,
            angular: self.cross.mul_transpose_vec3(vector.linear) + self.angular * vector.angular,
        }
    }

    /// Adds `weight · v vᵀ`.
    pub fn add_outer(&mut self, vector: Spatial, weight: f64) {
        let scaled = vector * weight;
        self.linear += outer(scaled.linear, vector.linear);
        self.cross += outer(scaled.linear, vector.angular);
        self.angular += outer(scaled.angular, vector.angular);
    }

    /// Adds `weight · other`.
    pub fn add_scaled(&mut self, other: &Self, weight: f64) {
        self.linear += other.linear * weight;
        self.cross += other.cross * weight;
        self.angular += other.angular * weight;
    }

    /// The largest ratio of a diagonal element to that of `whole`.
    pub fn share_of(&self, whole: &Self) -> f64 {
        let (linear, angular) =
            (self.linear.diagonal() / whole.linear.diagonal(), self.angular.diagonal() / whole.angular.diagonal());
        linear.max(angular).max_element()
    }

    /// The inverse of a positive definite matrix, by the Schur complement of its linear block.
    pub fn inverse(&self) -> Self {
        let linear = invert(&self.linear);
        let lever = linear * self.cross;
        let angular = invert(&(self.angular - self.cross.transpose() * lever));
        let cross = -(lever * angular);
        Self { linear: linear - cross * lever.transpose(), cross, angular }
    }
}

/// The inverse of a symmetric positive definite matrix. Factoring as `L D Lᵀ` keeps its accuracy where
/// cofactors lose it, when one direction is a million times heavier than another.
pub(crate) fn invert(matrix: &DMat3) -> DMat3 {
    let first = matrix.x_axis.x.recip();
    let (yx, zx) = (matrix.x_axis.y * first, matrix.x_axis.z * first);
    let second = (matrix.y_axis.y - yx * matrix.x_axis.y).recip();
    let reduced = matrix.y_axis.z - zx * matrix.x_axis.y;
    let zy = reduced * second;
    let third = (matrix.z_axis.z - zx * matrix.x_axis.z - zy * reduced).recip();
    let corner = yx * zy - zx;
    let (xz, yz) = (corner * third, -zy * third);
    let xy = -yx * second - zy * xz;
    DMat3::from_cols(
        DVec3::new(first + yx * yx * second + corner * xz, xy, xz),
        DVec3::new(xy, second - zy * yz, yz),
        DVec3::new(xz, yz, third),
    )
}

fn outer(left: DVec3, right: DVec3) -> DMat3 {
    DMat3::from_cols(left * right.x, left * right.y, left * right.z)
}
