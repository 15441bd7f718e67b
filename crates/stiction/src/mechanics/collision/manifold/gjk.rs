//! The normal between two convex pieces, apart or in shallow overlap, from their support points alone.
//!
//! GJK (Gilbert, Johnson and Keerthi 1988) finds the point of the Minkowski difference `upper − lower` that is nearest
//! to the origin. In overlap the origin is inside, so the search aims instead at a point just beyond the best plane so
//! far, as in Nordby's depth refiner. That ends at a local minimum of depth, near the normal that it started from.

use glam::{BVec3, DVec3, Vec3};
use serde::{Deserialize, Serialize};

use super::convex::rounding;
use crate::mechanics::collision::collide::{Found, Separation};
use crate::mechanics::collision::piece::Piece;
use crate::mechanics::shape::solid::Solid;
use crate::mechanics::tolerance::Scale;

/// Flat pieces take about five steps, and the side of a cylinder about twelve.
const MOST_STEPS: usize = 40;

/// A pair that is apart needs its gap only to this share.
const ROUGH: f64 = 0.02;

/// The index of a support point that is not a corner.
const CURVED: u16 = u16::MAX;

/// Where the last search ended. The next then takes one or two steps.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Guess {
    /// Zero before the first search.
    pub normal: Vec3,
    /// The simplex, as a corner of each piece.
    corners: [[u16; 2]; 3],
    count: u8,
}

impl Guess {
    pub fn along(normal: DVec3) -> Self {
        Self { normal: normal.as_vec3(), ..Self::default() }
    }
}

/// A point of the Minkowski difference, and where it comes from.
#[derive(Clone, Copy, Default)]
struct Vertex {
    apart: DVec3,
    upper: DVec3,
    corners: [u16; 2],
}

/// A corner of a piece's core.
#[inline]
fn corner(piece: &Piece, index: u16) -> Option<DVec3> {
    let placed = match piece {
        Piece::Triangle(corners, _) => return corners.get(usize::from(index)).copied(),
        Piece::Solid(placed) => placed,
    };
    let signs = DVec3::select(BVec3::new(index & 1 > 0, index & 2 > 0, index & 4 > 0), DVec3::NEG_ONE, DVec3::ONE);
    let local = match *placed.solid {
        Solid::Hull(ref hull) => *hull.corners.get(usize::from(index))?,
        Solid::Cuboid { half } => half * signs,
        Solid::Capsule { half_height, .. } => DVec3::new(0.0, half_height * signs.y, 0.0),
        _ => return None,
    };
    Some(placed.centre + placed.axes * local)
}

/// The foremost point of a piece's core, and its index.
#[inline]
fn tip(piece: &Piece, direction: DVec3) -> (DVec3, u16) {
    let index = match piece {
        Piece::Triangle(corners, _) => DVec3::from(corners.map(|corner| corner.dot(direction))).max_position() as u16,
        Piece::Solid(placed) => match (placed.solid, placed.axes.mul_transpose_vec3(direction)) {
            (Solid::Hull(hull), local) => hull.tip(local) as u16,
            (Solid::Cuboid { .. } | Solid::Capsule { .. }, local) => local.is_negative_bitmask() as u16,
            _ => CURVED,
        },
    };
    (corner(piece, index).unwrap_or_else(|| piece.support(direction, 0.0)), index)
}

/// Neither piece is a sphere. The search ends early once they are more than `enough` apart.
pub(super) fn separate(upper: &Piece, lower: &Piece, guess: &mut Guess, enough: f64, scale: Scale) -> Separation {
    let radii = [upper, lower].map(|piece| piece.solid().map_or(0.0, rounding));
    let (skin, radius) = (scale.skin(), radii[0] + radii[1]);
    let support = |normal: DVec3| {
        let (above, below) = (tip(upper, -normal), tip(lower, normal));
        Vertex { apart: above.0 - below.0, upper: above.0, corners: [above.1, below.1] }
    };
    let (mut simplex, mut count) = ([Vertex::default(); 4], 0);
    for &corners in guess.corners.iter().take(guess.count.into()) {
        if let (Some(above), Some(below)) = (corner(upper, corners[0]), corner(lower, corners[1])) {
            simplex[count] = Vertex { apart: above - below, upper: above, corners };
            count += 1;
        }
    }
    let mut normal = guess.normal.as_dvec3();
    if count == 3 {
        let across = (simplex[1].apart - simplex[0].apart).cross(simplex[2].apart - simplex[0].apart);
        if across.dot(normal).powi(2) > 0.9 * across.length_squared() {
            normal = across * across.dot(normal).signum();
        }
    }
    normal = normal.normalize_or(DVec3::Y);
    let first = support(normal);
    if count == 0 {
        (simplex[0], count) = (first, 1);
    }
    let (mut gap, mut weights) = (first.apart.dot(normal), DVec3::X);
    for _ in 0..MOST_STEPS {
        if gap - radius > enough {
            break;
        }
        let sink = if gap > skin { 0.0 } else { gap.abs().max(skin) - gap };
        let toward;
        (toward, weights) = nearest(&mut simplex, &mut count, normal * -sink);
        let length = toward.length();
        // The simplex bounds the distance from above, and the plane bounds it from below.
        if length - gap - sink <= 0.05 * skin + ROUGH * (gap - radius - scale.margin()).max(0.0) {
            break;
        }
        let direction = toward / length;
        let vertex = support(direction);
        let along = vertex.apart.dot(direction);
        // A vertex that adds nothing would make the simplex flat.
        if (toward - normal * sink).dot(direction) - along > 1e-3 * skin {
            simplex[count] = vertex;
            count += 1;
        } else if along <= gap {
            break;
        }
        if along > gap {
            (normal, gap) = (direction, along);
        }
    }
    let corners = [simplex[0].corners, simplex[1].corners, simplex[2].corners];
    *guess = Guess { normal: normal.as_vec3(), corners, count: count.min(3) as u8 };
    let point = simplex[0].upper * weights.x + simplex[1].upper * weights.y + simplex[2].upper * weights.z;
    Separation { normal, distance: gap - radius, found: Found::Searched(point - normal * radii[0]) }
}

/// The step from `target` to the nearest point of the simplex, and that point's weights. It drops unused vertices.
fn nearest(simplex: &mut [Vertex; 4], count: &mut usize, target: DVec3) -> (DVec3, DVec3) {
    let at = |place: usize| simplex[place].apart - target;
    let (mut places, mut best) = match *count {
        1 => return (at(0), DVec3::X),
        2 => ([0, 1, 1], on_segment(at(0), at(1))),
        3 => ([0, 1, 2], on_triangle(at(0), at(1), at(2))),
        _ => ([0, 1, 3], on_triangle(at(0), at(1), at(3))),
    };
    if *count == 4 {
        // The target is outside, so the nearest point is on a face at the newest vertex.
        for [first, second] in [[0, 2], [1, 2]] {
            let other = on_triangle(at(first), at(second), at(3));
            if other.0.length_squared() < best.0.length_squared() {
                (places, best) = ([first, second, 3], other);
            }
        }
    }
    let mut weights = [0.0; 3];
    *count = 0;
    for (place, weight) in places.into_iter().zip(best.1.to_array()) {
        if weight > 0.0 {
            (simplex[*count], weights[*count]) = (simplex[place], weight);
            *count += 1;
        }
    }
    (best.0, weights.into())
}

/// The point that is nearest to the origin, and its weights.
fn on_segment(start: DVec3, end: DVec3) -> (DVec3, DVec3) {
    let along = end - start;
    let share = (-start.dot(along) / (along.length_squared() + f64::MIN_POSITIVE)).clamp(0.0, 1.0);
    (start + along * share, DVec3::new(1.0 - share, share, 0.0))
}

/// The same, by the triangle's Voronoi regions (Ericson 2005).
#[inline]
fn on_triangle(first: DVec3, second: DVec3, third: DVec3) -> (DVec3, DVec3) {
    let (along, across) = (second - first, third - first);
    let (own, shared, other) = (along.length_squared(), along.dot(across), across.length_squared());
    let (ahead, aside) = (-first.dot(along), -first.dot(across));
    let area = own * other - shared * shared;
    let (by_second, by_third) = (other * ahead - shared * aside, own * aside - shared * ahead);
    let by_first = area - by_second - by_third;
    if by_first > 0.0 && by_second > 0.0 && by_third > 0.0 && area > 1e-14 * own * other {
        let normal = along.cross(across);
        return (normal * (normal.dot(first) / area), DVec3::new(by_first, by_second, by_third) / area);
    }
    if by_third <= 0.0 && ahead > 0.0 && ahead < own || ahead <= 0.0 && aside <= 0.0 {
        on_segment(first, second)
    } else if by_second <= 0.0 && aside > 0.0 && aside < other {
        let (point, weights) = on_segment(first, third);
        (point, DVec3::new(weights.x, 0.0, weights.y))
    } else {
        let (point, weights) = on_segment(second, third);
        (point, DVec3::new(0.0, weights.x, weights.y))
    }
}
