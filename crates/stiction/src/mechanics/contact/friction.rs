//! Coulomb friction on a patch.
//!
//! It acts at the centre of pressure, within one ellipsoid for sliding and twisting (Goyal, Ruina and
//! Papadopoulos 1991): `fx² + fy² + (twist / arm)² ≤ (μ N)²`. Of the impulses inside, it is the one that leaves the
//! least kinetic energy, which opposes the remaining slip exactly.

use glam::{DMat3, DVec2, DVec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};

use crate::mechanics::contact::pyramid;
use crate::mechanics::contact::surface::FrictionLaw;
use crate::mechanics::spatial::invert;

/// The limits of a patch's friction, each as a multiple of its normal load.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Grip {
    pub sliding: f64,
    /// Metres: the limit on twisting is `sliding · arm`.
    pub arm: f64,
    /// Metres.
    pub rolling: f64,
    /// Under a constant limit, `sliding` is that limit over a frame.
    pub law: FrictionLaw,
    /// The surfaces were sliding as the frame began.
    pub is_kinetic: bool,
    /// The impulse that friction stays within under any load.
    pub most: Option<f32>,
}

impl Grip {
    /// The limit on friction under the normal impulse `load`.
    pub fn limit(&self, load: f64) -> f64 {
        let limit =
            if self.law == FrictionLaw::ConstantLimit && load > 0.0 { self.sliding } else { self.sliding * load };
        self.most.map_or(limit, |most| limit.min(most.into()))
    }
}

impl FrictionLaw {
    /// The least limit that `friction` lies within.
    pub(crate) fn size(self, friction: DVec3) -> f64 {
        if let Self::Pyramid(facets) = self { pyramid::size(facets, friction) } else { friction.length() }
    }

    /// See [`bounded`].
    pub(crate) fn bounded(self, response: &DMat3, free: DVec3, limit: f64, precision: f64) -> (DVec3, bool) {
        match self {
            Self::Pyramid(facets) => pyramid::bounded(facets, response, free, limit, precision),
            _ => bounded(response, free, limit, precision),
        }
    }
}

/// The directions in which the ellipsoid is a ball, as columns in the `tangent` group.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ball {
    pub directions: DMat3,
}

impl Ball {
    /// For the centre of pressure of `normal`, or the patch's origin if there is no load.
    pub fn under(normal: DVec3, arm: f64) -> Self {
        let lever = if normal.x > 0.0 { -normal.yz() / normal.x } else { DVec2::ZERO };
        Self {
            directions: DMat3::from_cols(DVec3::new(1.0, 0.0, lever.x), DVec3::new(0.0, 1.0, lever.y), DVec3::Z * arm),
        }
    }

    /// The slip that friction resists, in m/s.
    pub fn slip(&self, tangent: DVec3) -> DVec3 {
        self.directions.mul_transpose_vec3(tangent)
    }

    pub fn response(&self, tangent: &DMat3) -> DMat3 {
        let mut response = self.directions.transpose() * (*tangent * self.directions);
        if self.directions.z_axis.z == 0.0 {
            // A point resists no twist, so any positive value keeps that element at zero.
            response.z_axis.z = response.x_axis.x;
        }
        response
    }
}

/// The `x` with `|x| ≤ limit` that minimises `x·A x / 2 + x·free`, and whether it lies inside.
///
/// On the boundary `(A + σ I) x = -free`. Newton's method on `1 / |x(σ)|` finds σ (Moré and Sorensen 1983).
pub(crate) fn bounded(response: &DMat3, free: DVec3, limit: f64, precision: f64) -> (DVec3, bool) {
    if limit <= 1e-100 {
        return (DVec3::ZERO, false);
    }
    // No eigenvalue exceeds the trace, so σ is at least this.
    let trace = response.x_axis.x + response.y_axis.y + response.z_axis.z;
    let mut shift = (free.length() / limit - trace).max(0.0);
    let mut attempts = 0;
    loop {
        let inverse = invert(&(*response + DMat3::from_diagonal(DVec3::splat(shift))));
        let answer = -(inverse * free);
        let length = answer.length();
        if shift == 0.0 && length <= limit {
            return (answer, true);
        }
        attempts += 1;
        if length <= limit * (1.0 + precision) || attempts == 12 {
            return (answer * (limit / length), false);
        }
        shift += (length / limit - 1.0) * length * length / answer.dot(inverse * answer);
    }
}

/// The moment within `limit` that best stops `turning`, given the `normal` group's response and the moment so far.
pub(crate) fn resist_rolling(response: &DMat3, turning: DVec3, moment: DVec2, limit: f64) -> (DVec2, bool) {
    // A trace of compliance, for a tilt that the rest of the patch already holds.
    let floor = 1e-9 * (response.y_axis.y + response.z_axis.z);
    let tilts = DMat3::from_cols(
        DVec3::new(response.y_axis.y + floor, response.y_axis.z, 0.0),
        DVec3::new(response.y_axis.z, response.z_axis.z + floor, 0.0),
        DVec3::Z * (response.y_axis.y + floor),
    );
    let (moment, holds) = bounded(&tilts, turning.yz().extend(0.0) - tilts * moment.extend(0.0), limit, 1e-6);
    (moment.xy(), holds)
}
