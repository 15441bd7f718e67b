//! The convex hull of some points.

mod build;
mod wrap;

use glam::{DMat3, DVec3};
use smallvec::SmallVec;

pub(crate) use build::Flaw;

use super::mass::Bulk;
use super::outline::nearest_on;
use super::polytope::{Edge, Face, foremost};

/// A polygon's corners, in order.
pub(super) type Corners = SmallVec<[DVec3; 16]>;

/// All but `described` is taken from its centre of mass.
#[derive(Debug)]
pub(crate) struct Hull {
    /// Its corners as they were given. They alone give the same hull again, to the bit.
    pub described: Vec<DVec3>,
    /// Anticlockwise from outside.
    pub triangles: Vec<[u32; 3]>,
    pub corners: Vec<DVec3>,
    /// Triangles in one plane are one face.
    pub faces: Vec<Face>,
    /// Each face's vertices, anticlockwise from outside.
    rings: Vec<Vec<usize>>,
    pub edges: Vec<Edge>,
    pub bulk: Bulk,
    pub radius: f64,
    pub thickness: f64,
    /// A vertex this near to a face is on it.
    tolerance: f64,
}

impl PartialEq for Hull {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || self.described == other.described
    }
}

impl Hull {
    pub fn reach(&self, direction: DVec3) -> f64 {
        foremost(&self.corners, direction).dot(direction)
    }

    pub fn extent(&self, axes: &DMat3) -> DVec3 {
        self.corners.iter().fold(DVec3::ZERO, |extent, vertex| extent.max((*axes * *vertex).abs()))
    }

    /// The distance from its centre to the nearest face.
    pub fn depth(&self) -> f64 {
        self.faces.iter().map(|face| face.offset).fold(f64::INFINITY, f64::min)
    }

    fn outline(&self, face: usize) -> Corners {
        self.rings[face].iter().map(|&vertex| self.corners[vertex]).collect()
    }

    /// Of the faces at its foremost vertex, the one that looks most nearly along `direction`, and its normal.
    pub(super) fn face_toward(&self, direction: DVec3) -> (Corners, DVec3) {
        let tip = foremost(&self.corners, direction);
        let merit = |face: &Face| {
            let is_at_tip = face.offset - face.normal.dot(tip) <= 2.0 * self.tolerance;
            face.normal.dot(direction) + if is_at_tip { 2.0 } else { 0.0 }
        };
        let merits = self.faces.iter().map(merit).enumerate();
        let best = merits.max_by(|left, right| left.1.total_cmp(&right.1)).map_or(0, |(face, _)| face);
        (self.outline(best), self.faces[best].normal)
    }

    /// The outward normal nearest to `point`, and the point's signed distance.
    pub fn outward(&self, point: DVec3) -> (DVec3, f64) {
        let heights = || self.faces.iter().map(|face| (face.normal, face.normal.dot(point) - face.offset));
        let highest = heights().max_by(|left, right| left.1.total_cmp(&right.1)).unwrap_or((DVec3::Y, 0.0));
        if highest.1 <= 1e-12 * self.radius {
            return highest;
        }
        let mut nearest = (highest.0, f64::INFINITY);
        for (face, (normal, height)) in heights().enumerate().filter(|(_, (_, height))| *height > 0.0) {
            match nearest_on(&self.outline(face), normal, point) {
                (_, true) => return (normal, height),
                (foot, _) if foot.distance(point) < nearest.1 => {
                    nearest = ((point - foot).normalize_or(normal), foot.distance(point));
                }
                _ => {}
            }
        }
        nearest
    }
}
