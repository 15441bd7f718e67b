//! The normal and distance between a convex solid and a triangle, where they have a closed form.

use glam::{DVec3, Vec3Swizzles};

use super::convex::{SHALLOW, between_segments, foremost};
use crate::mechanics::collision::collide::{Found, Placed, Separation};
use crate::mechanics::shape::solid::Solid;
use crate::mechanics::tolerance::Scale;

/// Across the triangle's plane, if that gap is `enough` or the solid's deepest point lies over the triangle.
#[inline]
pub(super) fn over_face(
    upper: &Placed,
    corners: &[DVec3; 3],
    front: DVec3,
    enough: f64,
    scale: Scale,
) -> Option<Separation> {
    let normal = front * front.dot(upper.centre - corners[0]).signum();
    let point = foremost(upper, -normal);
    let distance = normal.dot(point - corners[0]);
    let is_inside = |from: usize, to: usize| front.cross(corners[to] - corners[from]).dot(point - corners[from]) >= 0.0;
    let is_over = || is_inside(0, 1) && is_inside(1, 2) && is_inside(2, 0) && distance > -SHALLOW * scale.size;
    (distance > enough || is_over()).then_some(Separation { normal, distance, found: Found::Features(Some(point)) })
}

/// For a box or a capsule, where [`over_face`] gives nothing.
pub(super) fn beside(upper: &Placed, corners: &[DVec3; 3], front: DVec3, scale: Scale) -> Option<Separation> {
    match *upper.solid {
        Solid::Cuboid { half } => Some(cuboid(upper, half, corners, front, scale.skin())),
        Solid::Capsule { radius, half_height } => {
            let (axis, height) = (upper.axes.y_axis * half_height, front.dot(upper.centre - corners[0]).abs());
            // An axis that is clear of the plane, with its deeper end not over the triangle, is nearest to an edge.
            if height - front.dot(axis).abs() < radius - SHALLOW * scale.size + scale.skin() {
                return None;
            }
            let edge =
                |from: DVec3, to: DVec3| between_segments([upper.centre, axis], [from.midpoint(to), (to - from) / 2.0]);
            let square = |[point, foot]: [DVec3; 2]| point.distance_squared(foot);
            let nearer = |left, right| if square(right) < square(left) { right } else { left };
            let [first, second, third] = *corners;
            let [point, foot] = nearer(nearer(edge(first, second), edge(second, third)), edge(third, first));
            let (normal, length) = (point - foot).normalize_and_length();
            let found = Found::Features(Some(point - normal * radius));
            (length > scale.skin()).then_some(Separation { normal, distance: length - radius, found })
        }
        _ => None,
    }
}

/// The separating axis test, in the box's axes (Akenine-Möller 2001). An edge must beat a face by `bias`.
fn cuboid(upper: &Placed, half: DVec3, corners: &[DVec3; 3], front: DVec3, bias: f64) -> Separation {
    let [first, second, third] = corners.map(|corner| upper.local(corner));
    let front = upper.axes.mul_transpose_vec3(front);
    let mut normal = front * -front.dot(first).signum();
    let mut distance = front.dot(first).abs() - half.dot(front.abs());
    let (above, below) = (first.min(second).min(third), -first.max(second).max(third));
    let faces = above.max(below) - half;
    if faces.max_element() > distance + bias {
        let axis = faces.max_position();
        (normal, distance) = (DVec3::AXES[axis] * (below[axis] - above[axis]).signum(), faces[axis]);
    }
    let mut to_beat = distance + bias;
    for (from, to, far) in [(first, second, third), (second, third, first), (third, first, second)] {
        // Element i of each vector belongs to the axis `box edge i × triangle edge`.
        let edge = to - from;
        let (own, size, square) = (edge.cross(from), edge.abs(), edge * edge);
        let sides = (edge.cross(far) - own).signum();
        let gaps = own * sides - half.yzx() * size.zxy() - half.zxy() * size.yzx();
        let squares = square.yzx() + square.zxy();
        for axis in 0..3 {
            // Signed squares keep their order, and need no root.
            let is_better = gaps[axis] * gaps[axis].abs() > to_beat * to_beat.abs() * squares[axis];
            if is_better && squares[axis] > 1e-6 * square[axis] {
                let length = squares[axis].sqrt();
                (normal, distance) = (DVec3::AXES[axis].cross(edge) * (-sides[axis] / length), gaps[axis] / length);
                to_beat = distance;
            }
        }
    }
    Separation { normal: upper.axes * normal, distance, found: Found::Features(None) }
}
