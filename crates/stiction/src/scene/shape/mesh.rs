//! Triangle meshes and height fields.

use std::path::Path;
use std::sync::Arc;

use glam::DVec3;

use super::{Shape, at_most, check_points, formats, too_many};
use crate::error::{Error, InputError};
use crate::limits::{GROUND_SIZE, MAX_TRIANGLES, MAX_VERTICES};
use crate::mechanics::shape::mesh::{self, Grid};
use crate::scene::Body;
use crate::scene::check::{self, fault};

/// A surface of triangles. Both sides stop a solid, and only the front stops a point. On a dynamic body it is [split](Self::split).
#[derive(Clone, Debug, PartialEq)]
pub struct Mesh(pub(super) Arc<mesh::Mesh>);

/// Ground with a height at each point of a grid that is centred on its origin, for a fixed or kinematic body.
#[derive(Clone, Debug, PartialEq)]
pub struct HeightField(pub(super) Arc<mesh::Mesh>, pub(super) Grid);

impl Mesh {
    /// Each triangle is three indices from zero, anticlockwise as seen from its front. One with no area is left out.
    pub fn new(
        vertices: impl IntoIterator<Item = impl Into<DVec3>>,
        triangles: impl IntoIterator<Item = [u32; 3]>,
    ) -> Result<Self, Error> {
        Ok(Self::checked(vertices, triangles).map_err(|error| error.in_field("mesh"))?)
    }

    /// The faces in an OBJ, STL or glTF file, with each vertex multiplied by `scale`.
    pub fn read(path: impl AsRef<Path>, scale: f64) -> Result<Self, Error> {
        let path = path.as_ref();
        Ok(Self::of_file(path, scale).map_err(|error| error.in_file(&path.display().to_string(), None))?)
    }

    /// From its origin.
    pub fn vertices(&self) -> &[DVec3] {
        &self.0.vertices
    }

    /// As indices into [`Self::vertices`].
    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.0.triangles
    }

    pub(super) fn of_file(path: &Path, scale: f64) -> Result<Self, InputError> {
        let model = formats::read(path, scale)?;
        Self::checked(model.vertices, model.triangles)
    }

    pub(in crate::scene) fn checked(
        vertices: impl IntoIterator<Item = impl Into<DVec3>>,
        triangles: impl IntoIterator<Item = [u32; 3]>,
    ) -> Result<Self, InputError> {
        let mut vertices = at_most(vertices.into_iter().map(Into::into), MAX_VERTICES, "vertices")?;
        let triangles = at_most(triangles, MAX_TRIANGLES, "triangles")?;
        check_points(&mut vertices).map_err(|error| error.in_field("vertices"))?;
        if triangles.is_empty() {
            return Err(InputError::new("has no triangles"));
        }
        let count = vertices.len();
        for (index, triangle) in triangles.iter().enumerate() {
            if let Some(corner) = triangle.iter().find(|corner| **corner as usize >= count) {
                let message = format!("there is no vertex {corner}: there are {count}, counted from 0");
                return fault(&format!("triangles.{index}"), message);
            }
        }
        mesh::Mesh::new(vertices, triangles, None).map(Arc::new).map(Self).ok_or_else(no_area)
    }
}

fn no_area() -> InputError {
    InputError::new("has no area: the corners of each triangle lie on one line")
}

impl HeightField {
    /// `size` is its length along x and along z. Each row of `heights` runs toward +x, and the rows follow toward +z.
    pub fn new(
        size: [f64; 2],
        heights: impl IntoIterator<Item = impl IntoIterator<Item = f64>>,
    ) -> Result<Self, Error> {
        Ok(Self::checked(size, heights).map_err(|error| error.in_field("height_field"))?)
    }

    /// Its length along x and along z.
    pub fn size(&self) -> [f64; 2] {
        self.1.size
    }

    /// The heights in each row.
    pub fn columns(&self) -> usize {
        self.1.columns
    }

    /// The points of its grid, row by row, with the heights as their y.
    pub fn vertices(&self) -> &[DVec3] {
        &self.0.vertices
    }

    /// Two for each cell, as indices into [`Self::vertices`] that run anticlockwise from above.
    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.0.triangles
    }

    pub(super) fn checked(
        size: [f64; 2],
        rows: impl IntoIterator<Item = impl IntoIterator<Item = f64>>,
    ) -> Result<Self, InputError> {
        size.into_iter().try_for_each(|length| check::within("size", length, &GROUND_SIZE).map(drop))?;
        let (mut heights, mut columns, allowed) = (Vec::new(), 0, -GROUND_SIZE.end()..=*GROUND_SIZE.end());
        for (index, row) in rows.into_iter().enumerate() {
            let row = at_most(row, MAX_VERTICES, "heights")?;
            columns = if index == 0 { row.len() } else { columns };
            if row.len() != columns {
                let message = format!("has {} heights, where the first row has {columns}", row.len());
                return fault(&format!("heights.{index}"), message);
            }
            if columns < 2 {
                break;
            }
            if 2 * index * (columns - 1) > MAX_TRIANGLES {
                return Err(too_many(MAX_TRIANGLES, "triangles, at two for each cell"));
            }
            if let Some(column) = row.iter().position(|height| !allowed.contains(height)) {
                check::within(&format!("heights.{index}.{column}"), row[column], &allowed)?;
            }
            heights.extend(row.into_iter().map(|height| height + 0.0));
        }
        if columns < 2 || heights.len() < 2 * columns {
            return fault("heights", "needs at least 2 rows of at least 2 heights");
        }
        let grid = Grid { size, columns };
        mesh::Mesh::of_heights(grid, &heights).map(|mesh| Self(Arc::new(mesh), grid)).ok_or_else(no_area)
    }
}

impl From<Mesh> for Shape {
    fn from(mesh: Mesh) -> Self {
        Self::Mesh(mesh)
    }
}

impl From<HeightField> for Shape {
    fn from(field: HeightField) -> Self {
        Self::HeightField(field)
    }
}

impl Body {
    /// A fixed surface of triangles. See [`Mesh::new`].
    pub fn mesh(
        vertices: impl IntoIterator<Item = impl Into<DVec3>>,
        triangles: impl IntoIterator<Item = [u32; 3]>,
    ) -> Self {
        Self::attempted(Mesh::checked(vertices, triangles).map_err(|error| error.in_field("mesh"))).fixed()
    }

    /// Fixed ground with a height at each point of a grid. See [`HeightField::new`].
    pub fn height_field(size: [f64; 2], heights: impl IntoIterator<Item = impl IntoIterator<Item = f64>>) -> Self {
        Self::attempted(HeightField::checked(size, heights).map_err(|error| error.in_field("height_field"))).fixed()
    }
}
