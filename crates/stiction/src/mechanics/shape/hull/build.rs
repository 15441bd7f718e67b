//! From a cloud of points to a hull's corners, whole faces, edges and mass.

use std::collections::{BTreeMap, BTreeSet};

use glam::DVec3;

use super::Hull;
use super::wrap::Stretch;
use crate::mechanics::collision::outline::{convex, flattened};
use crate::mechanics::collision::polytope::{Edge, Face, foremost};
use crate::mechanics::mass::distribution::{Bulk, Lump};

/// Points within this share of a hull's length of a plane lie in it. It covers an STL file's single precision.
const COPLANAR: f64 = 1e-6;

const ATTEMPTS: u64 = 4;

/// Why some points give no hull.
pub(crate) enum Flaw {
    /// They span only this many dimensions.
    Flat(usize),
    /// It would have about this many corners.
    Intricate(usize),
    Unresolved,
}

/// A hull's surface, in indices of the points that it was made from.
struct Surface {
    triangles: Vec<[usize; 3]>,
    /// Each face's normal and corners.
    faces: Vec<(DVec3, Vec<usize>)>,
    tolerance: f64,
}

impl Hull {
    /// There is at least one point, and all are finite.
    pub fn new(mut points: Vec<DVec3>, most_corners: usize) -> Result<Self, Flaw> {
        // Again from the corners alone, until all are corners, so that the hull is a function of what it writes back.
        loop {
            let surface = Surface::round(&points, most_corners)?;
            let corners: BTreeSet<usize> = surface.faces.iter().flat_map(|(_, ring)| ring.iter().copied()).collect();
            match corners.len() {
                count if count > most_corners => return Err(Flaw::Intricate(count)),
                count if count == points.len() => return Ok(Self::of(points, surface)),
                _ => points = corners.into_iter().map(|corner| points[corner]).collect(),
            }
        }
    }

    fn of(described: Vec<DVec3>, Surface { triangles, faces, tolerance }: Surface) -> Self {
        let inner = described.iter().sum::<DVec3>() / described.len() as f64;
        let lump = |triangle: &[usize; 3]| {
            let [first, second, third] = triangle.map(|corner| described[corner] - inner);
            Lump::tetrahedron([DVec3::ZERO, first, second, third])
        };
        let mut bulk = Bulk::of(&triangles.iter().map(lump).collect::<Vec<_>>());
        bulk.centre += inner;
        let vertices: Vec<DVec3> = described.iter().map(|point| *point - bulk.centre).collect();
        let reach = |normal: DVec3| foremost(&vertices, normal).dot(normal);
        let mut sides = BTreeMap::new();
        for (normal, ring) in &faces {
            sides.extend((0..ring.len()).map(|place| ((ring[place], ring[(place + 1) % ring.len()]), *normal)));
        }
        // Faces that are all but coplanar can overlap, and then leave a side with no twin.
        let edges = sides.iter().filter_map(|(&(from, to), &normal)| {
            let twin = sides.get(&(to, from));
            (from < to || twin.is_none())
                .then(|| Edge::new(vertices[from], vertices[to], [normal, twin.map_or(-normal, |twin| *twin)]))
        });
        let mut neighbours = vec![Vec::new(); vertices.len()];
        for triangle in &triangles {
            (0..3).for_each(|place| neighbours[triangle[place]].push(triangle[(place + 1) % 3] as u32));
        }
        let planes: Vec<Face> = faces.iter().map(|&(normal, _)| Face { normal, offset: reach(normal) }).collect();
        let faces_at = |vertex: &DVec3| {
            let is_at = |face: &Face| face.offset - face.normal.dot(*vertex) <= 2.0 * tolerance;
            (0..).zip(&planes).filter(|(_, face)| is_at(face)).map(|(index, _)| index).collect()
        };
        Self {
            neighbours,
            faces_at: vertices.iter().map(faces_at).collect(),
            triangles: triangles.iter().map(|triangle| triangle.map(|corner| corner as u32)).collect(),
            faces: planes,
            edges: edges.collect(),
            radius: vertices.iter().map(|vertex| vertex.length()).fold(0.0, f64::max),
            thickness: faces.iter().map(|&(normal, _)| reach(normal) + reach(-normal)).fold(f64::INFINITY, f64::min),
            rings: faces.into_iter().map(|(_, ring)| ring).collect(),
            described,
            corners: vertices,
            bulk,
        }
    }
}

impl Surface {
    fn round(points: &[DVec3], most_corners: usize) -> Result<Self, Flaw> {
        let stretch = Stretch::of(points).map_err(Flaw::Flat)?;
        for triangles in (0..ATTEMPTS).filter_map(|attempt| stretch.wrap(points, attempt)) {
            // Some of these may yet prove to lie in faces. Finding that out takes time as their square.
            if triangles.len() / 2 + 2 > 4 * most_corners {
                return Err(Flaw::Intricate(triangles.len() / 2 + 2));
            }
            if let Some(surface) = Self::merged(points, triangles, COPLANAR * stretch.length) {
                return Ok(surface);
            }
        }
        Err(Flaw::Unresolved)
    }

    /// None if the triangles leave a point outside.
    fn merged(points: &[DVec3], triangles: Vec<[usize; 3]>, tolerance: f64) -> Option<Self> {
        let used: BTreeSet<usize> = triangles.iter().flatten().copied().collect();
        let used: Vec<usize> = used.into_iter().collect();
        let area = |triangle: &[usize; 3]| {
            let [first, second, third] = triangle.map(|corner| points[corner]);
            (second - first).cross(third - first)
        };
        // The largest triangle of a face has the truest normal.
        let mut order: Vec<_> = triangles.iter().map(|triangle| (area(triangle), *triangle)).collect();
        order.sort_by(|left, right| right.0.length_squared().total_cmp(&left.0.length_squared()));
        let (mut faces, mut faces_at) = (Vec::new(), vec![Vec::new(); points.len()]);
        for (area, [first, second, third]) in order {
            let is_shared = |face: &usize| faces_at[second].contains(face) && faces_at[third].contains(face);
            let Some(normal) = area.try_normalize().filter(|_| !faces_at[first].iter().any(is_shared)) else {
                continue;
            };
            let height = |point: DVec3| normal.dot(point - points[first]);
            if height(foremost(points, normal)) > tolerance {
                // Only a sliver's normal is excused.
                let longest = points[first].distance(points[second]).max(points[first].distance(points[third]));
                if area.length() > 1e4 * tolerance * longest {
                    return None;
                }
                continue;
            }
            let members: Vec<usize> =
                used.iter().copied().filter(|&point| height(points[point]) >= -tolerance).collect();
            members.iter().for_each(|&member| faces_at[member].push(faces.len()));
            let flat = flattened(members.iter().map(|&member| points[member] - points[first]), normal);
            let ring = convex(&flat, (0..members.len()).collect(), tolerance);
            faces.push((normal, ring.into_iter().map(|place| members[place]).collect::<Vec<_>>()));
        }
        faces.retain(|(_, ring)| ring.len() > 2);
        (faces.len() > 3).then_some(Self { triangles, faces, tolerance })
    }
}
