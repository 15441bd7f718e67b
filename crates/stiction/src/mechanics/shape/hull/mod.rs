//! The convex hull of some points.

mod build;
mod wrap;

use glam::{DMat3, DVec3};
use smallvec::SmallVec;

pub(crate) use build::Flaw;
pub(crate) use wrap::outermost;

use crate::mechanics::collision::outline::nearest_on;
use crate::mechanics::collision::polytope::{Edge, Face};
use crate::mechanics::mass::distribution::Bulk;

/// Up to this many corners, trying them all is faster than climbing edges. It is a power of two.
const FEW: usize = 32;

/// Radians: about the most that either solver lets a body turn before it looks for its contacts again.
const SLIGHT_TURN: f64 = 0.25;

/// A polygon's corners, in order.
pub(crate) type Corners = SmallVec<[DVec3; 16]>;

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
    pub rings: Vec<Vec<usize>>,
    /// For each corner, the corners that share a triangle with it.
    neighbours: Vec<Vec<u32>>,
    /// For each corner, the faces that meet there.
    faces_at: Vec<Vec<u32>>,
    pub edges: Vec<Edge>,
    pub bulk: Bulk,
    pub radius: f64,
    pub thickness: f64,
}

impl PartialEq for Hull {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || self.described == other.described
    }
}

impl Hull {
    /// Its corners that are nearly foremost along `toward`, or that a slight turn would make so. As it rolls, the next
    /// to land is not on its present face.
    pub fn leading(&self, toward: DVec3) -> impl Iterator<Item = DVec3> {
        let tip = self.corners[self.tip(toward)];
        self.corners.iter().copied().filter(move |corner| {
            let behind = (tip - *corner).dot(toward);
            behind <= self.thickness / 4.0
                || behind * behind <= SLIGHT_TURN * SLIGHT_TURN * tip.distance_squared(*corner)
        })
    }

    /// Whether a slight turn moves its ends by more than its thickness, so that one face is no guide to what lands next.
    pub fn is_slender(&self) -> bool {
        2.0 * SLIGHT_TURN * self.radius > self.thickness
    }

    pub fn reach(&self, direction: DVec3) -> f64 {
        self.corners[self.tip(direction)].dot(direction)
    }

    /// The corner that is foremost along `direction`. On a convex solid, one with no higher neighbour is the highest.
    pub fn tip(&self, direction: DVec3) -> usize {
        let higher = |best: (usize, f64), corner: usize| {
            let height = self.corners[corner].dot(direction);
            if height > best.1 { (corner, height) } else { best }
        };
        if self.corners.len() <= FEW {
            // Each height carries its index in its last bits, which spares a branch that cannot be predicted.
            let mask = FEW as u64 - 1;
            let tagged =
                |(index, corner): (u64, &DVec3)| f64::from_bits(corner.dot(direction).to_bits() & !mask | index);
            let heights = (0..).zip(&self.corners).map(tagged);
            return (heights.fold(f64::NEG_INFINITY, |most, next| if next > most { next } else { most }).to_bits()
                & mask) as usize;
        }
        let mut best = (0, self.corners[0].dot(direction));
        loop {
            let next = self.neighbours[best.0].iter().map(|&corner| corner as usize).fold(best, higher);
            if next.0 == best.0 {
                return best.0;
            }
            best = next;
        }
    }

    /// Of the faces at its foremost corner, the one that looks most nearly along `direction`.
    pub fn foremost_face(&self, direction: DVec3) -> usize {
        let squarer = |best: (usize, f64), &face: &u32| {
            let cosine = self.faces[face as usize].normal.dot(direction);
            if cosine >= best.1 { (face as usize, cosine) } else { best }
        };
        self.faces_at[self.tip(direction)].iter().fold((0, f64::NEG_INFINITY), squarer).0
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

    /// The corners and normal of [`Self::foremost_face`].
    pub(crate) fn face_toward(&self, direction: DVec3) -> (Corners, DVec3) {
        let best = self.foremost_face(direction);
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
