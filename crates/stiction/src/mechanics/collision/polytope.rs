//! Solids with flat faces, and the separating axis test between two of them.
//!
//! It is exact where faces touch, which is where GJK's direction is noise.

use glam::{DMat3, DVec3};
use smallvec::SmallVec;

/// The solid lies where `normal · point ≤ offset`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Face {
    pub normal: DVec3,
    pub offset: f64,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Edge {
    start: DVec3,
    direction: DVec3,
    length: f64,
    normals: [DVec3; 2],
    /// From the edge into each of its faces.
    wings: [DVec3; 2],
}

impl Edge {
    /// It runs anticlockwise round the face of the first normal.
    pub fn new(start: DVec3, end: DVec3, normals: [DVec3; 2]) -> Self {
        let (direction, length) = (end - start).normalize_and_length();
        Self { start, direction, length, normals, wings: [normals[0].cross(direction), direction.cross(normals[1])] }
    }

    fn moved(&self, axes: &DMat3, centre: DVec3) -> Self {
        let turned = |vector: DVec3| *axes * vector;
        Self {
            start: centre + turned(self.start),
            direction: turned(self.direction),
            length: self.length,
            normals: self.normals.map(turned),
            wings: self.wings.map(turned),
        }
    }

    /// The most that `point` lies beyond any plane that touches the solid along this edge.
    fn clearance(&self, point: DVec3) -> f64 {
        let apart = point - self.start;
        if self.wings.iter().all(|wing| wing.dot(apart) <= 0.0) {
            apart.cross(self.direction).length()
        } else {
            self.normals[0].dot(apart).max(self.normals[1].dot(apart))
        }
    }

    /// The normal of the plane that touches the solid along this edge and runs along `direction`, if there is one.
    fn across(&self, direction: DVec3) -> Option<DVec3> {
        let axis = self.direction.cross(direction);
        let [first, second] = self.wings.map(|wing| wing.dot(axis));
        (first * second > 0.0 && axis.length_squared() > 1e-12).then(|| axis.normalize() * -first.signum())
    }

    /// Its point that is nearest to a line that it is not parallel to.
    fn crossing(&self, other: &Self) -> DVec3 {
        let across = other.direction.cross(self.direction.cross(other.direction));
        let along = (other.start - self.start).dot(across) / self.direction.dot(across);
        self.start + self.direction * along.clamp(0.0, self.length)
    }
}

/// The lists are in its own axes, from its centre.
pub(crate) struct Polytope<'a> {
    pub vertices: &'a [DVec3],
    pub faces: &'a [Face],
    pub edges: &'a [Edge],
    pub centre: DVec3,
    pub axes: DMat3,
}

/// The one of `vertices` that is foremost along `direction`.
pub(crate) fn foremost(vertices: &[DVec3], direction: DVec3) -> DVec3 {
    let further = |best: (f64, DVec3), vertex: &DVec3| {
        let reach = vertex.dot(direction);
        if reach > best.0 { (reach, *vertex) } else { best }
    };
    vertices.iter().fold((f64::NEG_INFINITY, DVec3::ZERO), further).1
}

impl Polytope<'_> {
    pub fn with_cuboid<Output>(
        half: DVec3,
        centre: DVec3,
        axes: DMat3,
        task: impl FnOnce(&Polytope) -> Output,
    ) -> Output {
        let sign = |bits: usize, bit: usize| if bits >> bit & 1 == 0 { 1.0 } else { -1.0 };
        let vertices: [_; 8] = std::array::from_fn(|bits| half * DVec3::from([0, 1, 2].map(|bit| sign(bits, bit))));
        let faces: [_; 6] =
            std::array::from_fn(|side| Face { normal: DVec3::AXES[side / 2] * sign(side, 0), offset: half[side / 2] });
        let edges: [_; 12] = std::array::from_fn(|bits| {
            let normals = [0, 1].map(|bit| DVec3::AXES[(bits / 4 + 1 + bit) % 3] * sign(bits, bit));
            let (middle, along) = ((normals[0] + normals[1]) * half, normals[0].cross(normals[1]) * half);
            Edge::new(middle - along, middle + along, normals)
        });
        task(&Polytope { vertices: &vertices, faces: &faces, edges: &edges, centre, axes })
    }

    pub fn with_triangle<Output>(
        corners: &[DVec3; 3],
        normal: DVec3,
        task: impl FnOnce(&Polytope) -> Output,
    ) -> Output {
        let faces = [normal, -normal].map(|normal| Face { normal, offset: normal.dot(corners[0]) });
        let edges = [0, 1, 2].map(|from| Edge::new(corners[from], corners[(from + 1) % 3], [normal, -normal]));
        task(&Polytope { vertices: corners, faces: &faces, edges: &edges, centre: DVec3::ZERO, axes: DMat3::IDENTITY })
    }

    fn local(&self, point: DVec3) -> DVec3 {
        self.axes.mul_transpose_vec3(point - self.centre)
    }

    fn support(&self, direction: DVec3) -> DVec3 {
        self.centre + self.axes * foremost(self.vertices, self.axes.mul_transpose_vec3(direction))
    }

    /// The face that another solid lies furthest beyond: its normal, that gap, and the other's deepest point.
    /// `support` gives the other's foremost point in a direction.
    pub fn best_face(&self, support: impl Fn(DVec3) -> DVec3) -> (DVec3, f64, DVec3) {
        let (mut best, mut known) = ((DVec3::Y, f64::NEG_INFINITY, DVec3::ZERO), None::<DVec3>);
        for face in self.faces {
            // Any one point bounds the gap, which rules out most faces without a search.
            if known.is_some_and(|point| face.normal.dot(point) - face.offset <= best.1) {
                continue;
            }
            let normal = self.axes * face.normal;
            let deepest = support(-normal);
            let gap = face.normal.dot(*known.insert(self.local(deepest))) - face.offset;
            if gap > best.1 {
                best = (normal, gap, deepest);
            }
        }
        best
    }

    /// The outward normals of the planes that touch it along an edge and run along `direction`.
    pub fn silhouette(&self, direction: DVec3) -> impl Iterator<Item = DVec3> {
        let local = self.axes.mul_transpose_vec3(direction);
        self.edges.iter().filter_map(move |edge| Some(self.axes * edge.across(local)?))
    }

    /// The edges that could leave more than `gap` to a solid that holds both `points`.
    fn edges_clear_of(&self, points: [DVec3; 2], gap: f64) -> SmallVec<[Edge; 8]> {
        let points = points.map(|point| self.local(point));
        let clear = self.edges.iter().filter(|edge| points.iter().all(|point| edge.clearance(*point) > gap));
        clear.map(|edge| edge.moved(&self.axes, self.centre)).collect()
    }
}

/// The normal, which points at `upper`, and the gap along it. If two edges give it, also their crossing on `upper`.
pub(crate) fn separate(upper: &Polytope, lower: &Polytope, bias: f64) -> (DVec3, f64, Option<DVec3>) {
    let (below, below_gap, upper_point) = lower.best_face(|direction| upper.support(direction));
    let (above, above_gap, lower_point) = upper.best_face(|direction| lower.support(direction));
    let (normal, gap) = if above_gap > below_gap + 1e-3 * bias { (-above, above_gap) } else { (below, below_gap) };
    let lower_edges = lower.edges_clear_of([upper_point, upper.support(above)], gap + bias);
    let mut best = (normal, gap, None);
    if lower_edges.is_empty() {
        return best;
    }
    let mut to_beat = gap + bias;
    for own in &upper.edges_clear_of([lower_point, lower.support(below)], to_beat) {
        for other in &lower_edges {
            let Some(axis) = other.across(own.direction) else { continue };
            if own.wings.iter().all(|wing| wing.dot(axis) >= 0.0) && axis.dot(own.start - other.start) > to_beat {
                let gap = axis.dot(upper.support(-axis) - lower.support(axis));
                if gap > to_beat {
                    (best, to_beat) = ((axis, gap, Some(own.crossing(other))), gap);
                }
            }
        }
    }
    best
}
