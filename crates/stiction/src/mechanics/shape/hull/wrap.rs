//! Triangles round a cloud of points.
//!
//! parry takes a thin cloud for a flat one, and can fail where many points share a plane. So it gets the cloud
//! stretched to be round, and shaken by less than any tolerance (as Qhull's joggle does).

use std::collections::{BTreeSet, HashMap, HashSet};

use glam::{DMat3, DVec3, IVec3};
use parry3d_f64::transformation::try_convex_hull;
use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{RngCore, SeedableRng};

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

/// Those of `points` that are foremost in at most 866 directions, in their order. The directions lead to a grid on a
/// cube, which takes in the axes and the diagonals, and are bent so that a thin cloud has as many for its rim as for its faces.
pub(crate) fn outermost(points: &[DVec3]) -> Vec<DVec3> {
    const HALF: i32 = 6;
    let [low, high] = [DVec3::min, DVec3::max].map(|pick| points.iter().copied().reduce(pick).unwrap_or_default());
    let size = (high - low).max(DVec3::splat(FLAT * high.distance(low)));
    let steps = || -HALF..=HALF;
    let grid = steps().flat_map(|x| steps().flat_map(move |y| steps().map(move |z| IVec3::new(x, y, z))));
    let foremost = |direction: DVec3| {
        let higher = |best: (usize, f64), (place, point): (usize, &DVec3)| {
            let height = direction.dot(*point - low);
            if height > best.1 { (place, height) } else { best }
        };
        points.iter().enumerate().fold((0, f64::NEG_INFINITY), higher).0
    };
    let faces = grid.filter(|place| place.abs().max_element() == HALF);
    let kept: BTreeSet<usize> = faces.map(|place| foremost(place.as_dvec3() / size)).collect();
    kept.into_iter().map(|place| points[place]).collect()
}

/// From 0 to 1. The factor is the generator's own step, so this is its output at place `seed`.
fn noise(seed: u64) -> f64 {
    SplitMix64::seed_from_u64(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15)).next_u64() as f64 / u64::MAX as f64
}
