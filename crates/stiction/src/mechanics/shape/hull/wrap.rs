//! Triangles round a cloud of points.
//!
//! parry takes a thin cloud for a flat one, and can fail where many points share a plane. So it gets the cloud
//! stretched to be round, and shaken by less than any tolerance (as Qhull's joggle does).

use std::collections::{HashMap, HashSet};

use glam::{DMat3, DVec3};
use parry3d_f64::transformation::try_convex_hull;

/// A cloud is flat if its depth is under this share of its length.
const FLAT: f64 = 1e-4;

/// A cloud's length, and the map that makes it about as wide and as deep as it is long.
pub(super) struct Stretch {
    pub length: f64,
    origin: DVec3,
    rows: DMat3,
}

impl Stretch {
    /// If the cloud has no volume, the number of dimensions that it spans.
    pub fn of(points: &[DVec3]) -> Result<Self, usize> {
        let longest = |measure: &dyn Fn(DVec3) -> DVec3| {
            let measured = points.iter().map(|point| measure(*point));
            measured.max_by(|left, right| left.length_squared().total_cmp(&right.length_squared())).unwrap_or_default()
        };
        let origin = points[0] + longest(&|point| point - points[0]);
        let along = longest(&|point| point - origin);
        let length = Some(along.length()).filter(|length| *length > 1e-30).ok_or(0_usize)?;
        let spans = |vector: &DVec3| vector.length() > FLAT * length;
        let across = Some(longest(&|point| (point - origin).reject_from(along))).filter(spans).ok_or(1_usize)?;
        let normal = along.cross(across).normalize();
        let depth = Some(longest(&|point| normal * normal.dot(point - origin))).filter(spans).ok_or(2_usize)?;
        let [first, second] = [along, across].map(|axis| axis / axis.length_squared());
        Ok(Self { length, origin, rows: DMat3::from_cols(first, second, normal / depth.length()) })
    }

    /// A closed surface, anticlockwise from outside, unless parry fails. Each `attempt` shakes the points differently.
    pub fn wrap(&self, points: &[DVec3], attempt: u64) -> Option<Vec<[usize; 3]>> {
        let shake = |index: usize| DVec3::from([0, 1, 2].map(|axis| noise(attempt << 32 | (3 * index + axis) as u64)));
        let moved =
            |(index, point): (usize, &DVec3)| self.rows.mul_transpose_vec3(*point - self.origin) + shake(index) * 1e-9;
        let shaken: Vec<DVec3> = points.iter().enumerate().map(moved).collect();
        let bits = |point: &DVec3| point.to_array().map(f64::to_bits);
        let places: HashMap<_, _> = shaken.iter().map(bits).zip(0..).collect();
        let (vertices, triangles) = std::panic::catch_unwind(|| try_convex_hull(&shaken)).ok()?.ok()?;
        let vertices: Vec<usize> =
            vertices.iter().map(|vertex| places.get(&bits(vertex)).copied()).collect::<Option<_>>()?;
        let triangles: Vec<_> =
            triangles.iter().map(|triangle| triangle.map(|corner| vertices[corner as usize])).collect();
        let sides: HashSet<_> = triangles
            .iter()
            .flat_map(|&[first, second, third]| [(first, second), (second, third), (third, first)])
            .collect();
        let is_closed =
            sides.len() == 3 * triangles.len() && sides.iter().all(|&(from, to)| sides.contains(&(to, from)));
        is_closed.then_some(triangles)
    }
}

/// From 0 to 1, by SplitMix64's mixing.
fn noise(seed: u64) -> f64 {
    let mix = |value: u64, (shift, factor): (u32, u64)| (value ^ value >> shift).wrapping_mul(factor);
    let start = seed.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    [(30, 0xbf58_476d_1ce4_e5b9), (27, 0x94d0_49bb_1331_11eb)].into_iter().fold(start, mix) as f64 / u64::MAX as f64
}
