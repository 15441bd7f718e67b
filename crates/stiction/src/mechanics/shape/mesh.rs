//! A surface of triangles, which has no inside and no mass.

use std::sync::{Arc, OnceLock};

use crate::error::InputError;
use crate::mechanics::mass::distribution::Bulk;
use crate::mechanics::shape::compound::Compound;
use glam::{DMat3, DVec3};
use parry3d_f64::bounding_volume::Aabb;
use parry3d_f64::partitioning::Bvh;

use crate::mechanics::collision::polytope::foremost;
use crate::mechanics::collision::search;

/// Up to this many vertices, all are searched for the mesh's reach. Past it, the reach is that of its box.
const FEW: usize = 64;

/// The layout of a height field, whose vertices run along x in rows that follow one another along z.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Grid {
    pub size: [f64; 2],
    pub columns: usize,
}

/// It is taken from the origin that it was described about, so that it turns about that.
pub(crate) struct Mesh {
    pub vertices: Vec<DVec3>,
    /// Anticlockwise from the front. Each has an area.
    pub triangles: Vec<[u32; 3]>,
    pub grid: Option<Grid>,
    pub tree: Bvh,
    pub bounds: Aabb,
    pub radius: f64,
    /// Once a dynamic body has needed it.
    pub split: OnceLock<Result<Split, InputError>>,
}

/// The convex parts that stand for a mesh, and the bulk of what it encloses if it is closed.
#[derive(Clone)]
pub(crate) struct Split {
    pub parts: Arc<Compound>,
    pub bulk: Option<Bulk>,
}

impl PartialEq for Mesh {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
            || self.grid == other.grid && self.vertices == other.vertices && self.triangles == other.triangles
    }
}

impl std::fmt::Debug for Mesh {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{} triangles on {} vertices", self.triangles.len(), self.vertices.len())
    }
}

impl Mesh {
    /// The vertices are finite and the indices in range. Triangles with no area are left out, and None means all were.
    pub fn new(vertices: Vec<DVec3>, mut triangles: Vec<[u32; 3]>, grid: Option<Grid>) -> Option<Self> {
        let corners = |triangle: &[u32; 3]| triangle.map(|corner| vertices[corner as usize]);
        triangles.retain(|triangle| has_area(corners(triangle)));
        if triangles.is_empty() {
            return None;
        }
        let tree = search::tree(triangles.iter().map(|triangle| Aabb::from_points(corners(triangle))));
        let bounds = Aabb::from_points(vertices.iter().copied());
        let radius = vertices.iter().map(|vertex| vertex.length()).fold(0.0, f64::max);
        Some(Self { vertices, triangles, grid, tree, bounds, radius, split: OnceLock::new() })
    }

    /// `heights` fill at least two rows of at least two.
    pub fn of_heights(grid: Grid, heights: &[f64]) -> Option<Self> {
        let (Grid { size, columns }, rows) = (grid, heights.len() / grid.columns);
        let along = |step: usize, steps: usize, length: f64| (step as f64 / (steps - 1) as f64 - 0.5) * length;
        let vertex = |(index, height): (usize, &f64)| {
            DVec3::new(along(index % columns, columns, size[0]), *height, along(index / columns, rows, size[1]))
        };
        let cells = (0..heights.len() - columns).filter(|index| index % columns + 1 < columns);
        let triangles = cells.flat_map(|index| {
            let (near, far) = (index as u32, (index + columns) as u32);
            [[near, far, far + 1], [near, far + 1, near + 1]]
        });
        Self::new(heights.iter().enumerate().map(vertex).collect(), triangles.collect(), Some(grid))
    }

    pub fn corners(&self, triangle: usize) -> [DVec3; 3] {
        self.triangles[triangle].map(|corner| self.vertices[corner as usize])
    }

    /// Never less than the true reach.
    pub fn reach(&self, direction: DVec3) -> f64 {
        if self.vertices.len() <= FEW {
            return foremost(&self.vertices, direction).dot(direction);
        }
        self.bounds.center().dot(direction) + self.bounds.half_extents().dot(direction.abs())
    }

    pub fn extent(&self, axes: &DMat3) -> DVec3 {
        (*axes * self.bounds.center()).abs() + axes.abs() * self.bounds.half_extents()
    }
}

/// Whether it is wide enough, beside its length and its distance from the origin, for rounding to leave it a normal.
fn has_area([first, second, third]: [DVec3; 3]) -> bool {
    let length = first.distance(second).max(first.distance(third));
    (second - first).cross(third - first).length() > length * (1e-9 * length + 1e-13 * first.length() + 1e-12)
}
