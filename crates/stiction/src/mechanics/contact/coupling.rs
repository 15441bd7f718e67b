//! How sliding and twisting share the friction of a face that does both (Contensou 1963).
//!
//! Each part of the face rubs against its own slip, which is a turn about one centre `c`. Under an even pressure the force is
//! the mean of those directions, and the power is `|ω|` times the mean of `|r − c|`. Both are sums over the face's edges.

use glam::{DVec2, DVec3, Vec3Swizzles};

/// The centre of the slip is kept between these many arms from the middle of the face. Beyond them the shares hardly
/// change, and rounding would spoil the smaller one.
const NEAREST: f64 = 1e-3;
const FURTHEST: f64 = 1e2;

/// The half axes, for sliding and for twisting, of the ellipsoid that gives the true friction at this `slip`, over `μ N`.
///
/// `outline` is the face, in order and about its middle. It is taken at the size whose mean radius is `arm`, so an octagon can
/// stand for a disc. An ellipsoid with half axes `a` and `b` gives a force `a² v / P` and a moment `b² ω / P`, at a power `P`.
pub(crate) fn half_axes(outline: &[DVec2], arm: f64, slip: DVec3) -> Option<[f64; 2]> {
    let (radius, _) = means(outline, DVec2::ZERO, arm)?;
    // All is for a unit spin.
    let speed = (slip.xy().length() / (slip.z.abs() * arm)).clamp(NEAREST, FURTHEST) * radius;
    let across = slip.xy().normalize_or(DVec2::X).perp() * slip.z.signum();
    let (power, outward) = means(outline, across * speed, arm)?;
    let force = -outward.dot(across);
    let axes = [(force * power / speed).sqrt(), ((power - force * speed) * power).sqrt() * arm / radius];
    axes.iter().all(|axis| *axis > 0.0).then_some(axes)
}

/// The mean distance and the mean direction from `centre`, over a face of about this `size`. None if it is only a line.
fn means(outline: &[DVec2], centre: DVec2, size: f64) -> Option<(f64, DVec2)> {
    let (mut area, mut distance, mut direction) = (0.0, 0.0, DVec2::ZERO);
    for (from, to) in outline.iter().zip(outline.iter().cycle().skip(1)).filter(|(from, to)| from != to) {
        let along = (*to - *from).normalize();
        let height = (*from - centre).perp_dot(along);
        let integral = |point: DVec2| {
            let length = point.dot(along);
            (length * point.length() + height * height * (length / height.abs().max(1e-9 * size)).asinh()) / 2.0
        };
        let sum = integral(*to - centre) - integral(*from - centre);
        area += from.perp_dot(*to) / 2.0;
        (distance, direction) = (distance + height * sum / 3.0, direction - along.perp() * sum);
    }
    (area.abs() > 1e-3 * size * size).then(|| (distance / area, direction / area))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A unit disc has a force of `v / ω` and a moment of 2/3 as `v` goes to zero, and 1 and `ω / 4 v` as `ω` does.
    #[test]
    fn a_disc_has_the_limits_that_farkas_and_others_give() {
        let disc: Vec<DVec2> =
            (0..256).map(|step| DVec2::from_angle(f64::from(step) * std::f64::consts::TAU / 256.0)).collect();
        for (slip, expected) in
            [([1e-6, 0.0, -5.0], [(2.0_f64 / 3.0).sqrt(), 2.0 / 3.0]), ([3.0, -4.0, 1e-6], [1.0, 0.5])]
        {
            let axes = half_axes(&disc, 2.0 / 3.0, slip.into()).unwrap();
            assert!(DVec2::from(axes).distance(expected.into()) < 1e-3, "{axes:?}");
        }
    }
}
