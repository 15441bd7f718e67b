//! The directions that a joint holds, solved as one block.
//!
//! With `u` and `w` the relative velocity and spin at the joint, and `F` and `T` its impulse and moment, the response is
//! `[u; w] = [A C; Cᵀ B] [F; T]`. Let `P` invert `B` on the held turns, and `Q` invert the Schur complement `A − C P Cᵀ`
//! on the held shifts. Then `F = −Q (u − C P w)` and `T = −P (w + Cᵀ F)` stop both.

use glam::{Mat3A, Vec3A};

use crate::mechanics::single::{MobilityF32, SpatialF32};

/// Which of three directions are held.
#[derive(Clone, Copy)]
pub(super) enum Held {
    None,
    /// The two across this unit vector.
    Across(Vec3A),
    All,
}

impl Held {
    #[inline(always)]
    pub fn part_of(self, vector: Vec3A) -> Vec3A {
        match self {
            Self::None => Vec3A::ZERO,
            Self::Across(axis) => vector.reject_from_normalized(axis),
            Self::All => vector,
        }
    }

    /// The inverse of a symmetric `response` on the held directions, and zero on the others.
    #[inline(always)]
    fn inverse(self, response: Mat3A) -> Mat3A {
        match self {
            Self::None => Mat3A::ZERO,
            Self::Across(axis) => {
                let (first, second) = axis.any_orthonormal_pair();
                let (moved, other) = (response * first, response * second);
                let (along, both, across) = (first.dot(moved), second.dot(moved), second.dot(other));
                let rest = second - first * (both / along);
                outer(first, first / along) + outer(rest, rest / (across - both * both / along).max(1e-6 * across))
            }
            Self::All => {
                // Scaled, so that the determinant is in range. A trace of give keeps rounding from making it negative.
                let size = (response.x_axis.x + response.y_axis.y + response.z_axis.z).recip();
                let Mat3A { x_axis, y_axis, z_axis } = response * size + Mat3A::from_diagonal(glam::Vec3::splat(1e-6));
                let cofactors = Mat3A::from_cols(y_axis.cross(z_axis), z_axis.cross(x_axis), x_axis.cross(y_axis));
                cofactors * (size / x_axis.dot(cofactors.x_axis))
            }
        }
    }
}

#[inline(always)]
fn outer(left: Vec3A, right: Vec3A) -> Mat3A {
    Mat3A::from_cols(left * right.x, left * right.y, left * right.z)
}

/// `matrix` with each column crossed by `arm`.
#[inline(always)]
fn crossed(matrix: &Mat3A, arm: Vec3A) -> Mat3A {
    Mat3A::from_cols(matrix.x_axis.cross(arm), matrix.y_axis.cross(arm), matrix.z_axis.cross(arm))
}

pub(super) struct Lock {
    /// `Q`.
    shifts: Mat3A,
    /// `P` and `C P`, if any turn is held.
    turns: Option<[Mat3A; 2]>,
}

impl Lock {
    #[inline(always)]
    pub fn new([shifts, turns]: [Held; 2], arms: [Vec3A; 2], mobilities: &[MobilityF32; 2]) -> Self {
        if matches!(shifts, Held::None) {
            return Self { shifts: Mat3A::ZERO, turns: None };
        }
        let (first, second) = (crossed(&mobilities[0].angular, arms[0]), crossed(&mobilities[1].angular, arms[1]));
        let mass = Mat3A::from_diagonal(glam::Vec3::splat(mobilities[0].linear + mobilities[1].linear));
        let response = mass + crossed(&first.transpose(), arms[0]) + crossed(&second.transpose(), arms[1]);
        if matches!(turns, Held::None) {
            return Self { shifts: shifts.inverse(response), turns: None };
        }
        let (cross, turns) = (first + second, turns.inverse(mobilities[0].angular + mobilities[1].angular));
        let lever = cross * turns;
        Self { shifts: shifts.inverse(response - lever * cross.transpose()), turns: Some([turns, lever]) }
    }

    /// The impulse that takes the held part of `motion` away.
    #[inline(always)]
    pub fn stop(&self, motion: SpatialF32) -> SpatialF32 {
        let Some([turns, lever]) = &self.turns else {
            return SpatialF32 { linear: -(self.shifts * motion.linear), angular: Vec3A::ZERO };
        };
        let linear = self.shifts * (*lever * motion.angular - motion.linear);
        SpatialF32 { linear, angular: -(*turns * motion.angular) - lever.transpose() * linear }
    }
}
