//! The volume, centre and principal axes of a uniform solid that is made of simpler ones.

use glam::{DMat3, DQuat, DVec3};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Bulk {
    pub volume: f64,
    /// From the origin that the solid was described about.
    pub centre: DVec3,
    /// The principal moments of one kilogram.
    pub moments: DVec3,
    /// The turn from the principal axes to the solid's own.
    pub axes: DQuat,
}

/// A part's volume, its centre, and the mean of `r rᵀ` over it, with `r` taken from that centre.
pub(crate) struct Lump(f64, DVec3, DMat3);

pub(crate) fn square(vector: DVec3) -> DMat3 {
    DMat3::from_cols(vector * vector.x, vector * vector.y, vector * vector.z)
}

impl Lump {
    /// Its volume is negative if the last three corners run anticlockwise as the first sees them.
    pub fn tetrahedron(corners: [DVec3; 4]) -> Self {
        let [first, second, third] = [1, 2, 3].map(|corner| corners[corner] - corners[0]);
        let centre = corners.iter().sum::<DVec3>() / 4.0;
        let spread: DMat3 = corners.iter().map(|corner| square(*corner - centre)).sum();
        Self(first.dot(second.cross(third)) / 6.0, centre, spread / 20.0)
    }

    pub fn of(Bulk { volume, centre, moments, axes }: Bulk) -> Self {
        let (axes, spread) = (DMat3::from_quat(axes), moments.element_sum() / 2.0 - moments);
        Self(volume, centre, axes * DMat3::from_diagonal(spread) * axes.transpose())
    }
}

impl Bulk {
    /// By the parallel axis theorem.
    pub(crate) fn of(lumps: &[Lump]) -> Self {
        let volume: f64 = lumps.iter().map(|lump| lump.0).sum();
        let centre = lumps.iter().map(|lump| lump.1 * lump.0).sum::<DVec3>() / volume;
        let spread = lumps.iter().map(|lump| (lump.2 + square(lump.1 - centre)) * (lump.0 / volume)).sum();
        let (along, axes) = principal(spread);
        Self { volume, centre, moments: DVec3::new(along.y + along.z, along.x + along.z, along.x + along.y), axes }
    }
}

/// Jacobi's method. The closed form loses half its digits where two values are equal, as a square table's are.
pub(crate) fn principal(matrix: DMat3) -> (DVec3, DQuat) {
    let (mut axes, mut turned) = (DQuat::IDENTITY, matrix);
    for axis in (0..3).cycle().take(36) {
        let (next, last) = ((axis + 1) % 3, (axis + 2) % 3);
        let (first, second, product) = (turned.col(next)[next], turned.col(last)[last], turned.col(next)[last]);
        // Rounding alone must not turn the axes of a symmetric solid.
        if product.abs() > 1e-13 * (first + second) {
            let angle = (2.0 * product / (first - second)).atan() / 2.0;
            axes = (axes * DQuat::from_axis_angle(DVec3::AXES[axis], angle)).normalize();
            turned = DMat3::from_quat(axes).transpose() * matrix * DMat3::from_quat(axes);
        }
    }
    (DVec3::new(turned.x_axis.x, turned.y_axis.y, turned.z_axis.z), axes)
}
