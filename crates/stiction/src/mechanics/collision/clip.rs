//! The flat parts of two solids that face each other, and the region that they share.

use arrayvec::ArrayVec;
use glam::DVec3;

use crate::mechanics::collision::collide::{Placed, Point, Points};
use crate::mechanics::shape::solid::Solid;

/// Clipping an octagon by an octagon gives at most 16 corners.
type Outline = ArrayVec<DVec3, 16>;

/// Lines within this sine of each other touch along their length, not at one crossing.
const PARALLEL: f64 = 0.02;

/// A point, a line or a convex polygon on a solid's surface.
pub(super) struct Feature {
    pub corners: Outline,
    /// Outward. Corners run anticlockwise about it.
    pub normal: DVec3,
}

/// In a quarter of the instructions of `extend`.
#[inline(always)]
pub(super) fn push_all<const COUNT: usize>(outline: &mut Outline, corners: [DVec3; COUNT]) {
    outline.try_extend_from_slice(&corners).expect("a feature starts empty");
}

impl Feature {
    /// The part of `placed` that is foremost along the unit vector `toward`.
    pub fn of(placed: &Placed, toward: DVec3) -> Self {
        let mut feature = Self::empty();
        feature.fill(placed, toward);
        feature
    }

    #[inline(always)]
    pub fn empty() -> Self {
        Self { corners: Outline::new(), normal: DVec3::ZERO }
    }

    /// As [`Self::of`], in place. It is empty before.
    pub fn fill(&mut self, placed: &Placed, toward: DVec3) {
        let (centre, axes) = (placed.centre, &placed.axes);
        let local = axes.mul_transpose_vec3(toward);
        let (corners, mut normal) = (&mut self.corners, toward);
        match *placed.solid {
            Solid::Cuboid { half } => {
                let axis = local.abs().max_position();
                let side = local[axis].signum();
                normal = axes.col(axis) * side;
                let middle = centre + normal * half[axis];
                let along = axes.col((axis + 1) % 3) * half[(axis + 1) % 3];
                let across = axes.col((axis + 2) % 3) * (half[(axis + 2) % 3] * side);
                let (front, back) = (middle + along, middle - along);
                push_all(corners, [front + across, back + across, back - across, front - across]);
            }
            Solid::Cylinder { radius, half_height } => {
                let lean = local.with_y(0.0);
                let outward = *axes * if lean.length_squared() > 1e-14 { lean.normalize() } else { DVec3::X };
                if local.y.abs() > lean.length() {
                    // The first corner is the rim's deepest point, so a tilted cap rolls on its true edge.
                    normal = axes.y_axis * local.y.signum();
                    let (middle, along) = (centre + normal * half_height, outward * radius);
                    let across = normal.cross(along);
                    let (left, right) = ((across + along) * 0.5_f64.sqrt(), (across - along) * 0.5_f64.sqrt());
                    let spokes = [along, left, across, right, -along, -left, -across, -right];
                    spokes.into_iter().for_each(|spoke| corners.push(middle + spoke));
                } else {
                    let (middle, along) = (centre + outward * radius, axes.y_axis * half_height);
                    push_all(corners, [middle + along, middle - along]);
                }
            }
            Solid::Capsule { radius, half_height } => {
                let (middle, along) = (centre + toward * radius, axes.y_axis * half_height);
                push_all(corners, [middle + along, middle - along]);
            }
            Solid::Sphere { radius } => corners.push(centre + toward * radius),
            Solid::Point => corners.push(centre),
            // A plane has no corners, and the faces of the rest are clipped as facets.
            Solid::Plane | Solid::Hull(_) | Solid::Compound(_) | Solid::Mesh(_) | Solid::Refused(_) => {}
        }
        self.normal = normal;
    }

    /// How far `point` lies above this polygon's plane, along `direction`.
    pub fn height(&self, point: DVec3, direction: DVec3) -> f64 {
        (point - self.corners[0]).dot(self.normal) / direction.dot(self.normal)
    }

    /// Cuts `subject` down to what this polygon covers, seen along `direction`, which leaves its front. An edge that
    /// no corner lies more than `slack` beyond cuts nothing.
    pub fn cover(&self, subject: &mut Outline, direction: DVec3, slack: f64) {
        let mut from = self.corners[self.corners.len() - 1];
        for &to in &self.corners {
            let inward = direction.cross(to - from);
            // Edges that coincide must not cut each other by rounding.
            let (square, mut depths, mut beyond) = (inward.length_squared(), [0.0; 16], 0.0);
            let offset = inward.dot(std::mem::replace(&mut from, to)) - 1e-10 * square;
            for (depth, corner) in depths.iter_mut().zip(&*subject) {
                *depth = inward.dot(*corner) - offset;
                beyond = if *depth < beyond { *depth } else { beyond };
            }
            if beyond * beyond > slack * slack * square {
                cut(subject, &depths);
            }
        }
    }
}

/// Keeps the part of `outline` whose `depths` are not negative, as some are. It is convex, so those corners make one run.
fn cut(outline: &mut Outline, depths: &[f64; 16]) {
    let count = outline.len();
    let before = |place: usize| if place == 0 { count - 1 } else { place - 1 };
    // Rounding may make a second run of corners that lie on the edge.
    let mut first = (1..count).fold(0, |deepest, place| if depths[place] > depths[deepest] { place } else { deepest });
    if depths[first] < 0.0 {
        return outline.clear();
    }
    while depths[before(first)] >= 0.0 {
        first = before(first);
    }
    let crossing = |inside: usize, outside: usize| {
        outline[inside].lerp(outline[outside], depths[inside] / (depths[inside] - depths[outside]))
    };
    let (mut kept, mut last, mut place) = (Outline::new(), first, first);
    kept.push(crossing(first, before(first)));
    while depths[place] >= 0.0 {
        kept.push(outline[place]);
        (last, place) = (place, if place + 1 == count { 0 } else { place + 1 });
    }
    // A line has one edge, where a polygon has one for each corner.
    if count > 2 && !kept.is_full() {
        kept.push(crossing(last, place));
    }
    outline.clear();
    outline.try_extend_from_slice(&kept).expect("they are of one size");
}

/// The ends of the stretch that two nearly parallel lines share.
pub(super) fn side_by_side(upper: [DVec3; 2], lower: [DVec3; 2], normal: DVec3) -> Points {
    let (along, other) = (upper[1] - upper[0], lower[1] - lower[0]);
    let lengths = along.length() * other.length();
    let level = along.dot(normal).abs() < 0.5 * along.length();
    if !level || along.cross(other).length() >= PARALLEL * lengths {
        return Points::new();
    }
    let [first, second] = lower.map(|end| (end - upper[0]).dot(along) / along.length_squared());
    let (start, end) = (first.min(second).max(0.0), first.max(second).min(1.0));
    let point = |share: f64| {
        let position = upper[0] + along * share;
        let facing = lower[0] + other * ((share - first) / (second - first));
        Point { position, gap: (position - facing).dot(normal) }
    };
    if start < end { [start, end].map(point).into_iter().collect() } else { Points::new() }
}

/// Where one line passes over another, as seen along `normal`. A search would find that only roughly, and set a log rolling.
pub(super) fn crossing(upper: [DVec3; 2], lower: [DVec3; 2], normal: DVec3) -> Option<Point> {
    let (along, other, apart) = (upper[1] - upper[0], lower[1] - lower[0], lower[0] - upper[0]);
    let [own, theirs] = [other, along].map(|line| apart.cross(line).dot(normal) / along.cross(other).dot(normal));
    let position = upper[0] + along * own;
    let gap = (position - lower[0] - other * theirs).dot(normal);
    [own, theirs].iter().all(|share| (0.0..=1.0).contains(share)).then_some(Point { position, gap })
}
