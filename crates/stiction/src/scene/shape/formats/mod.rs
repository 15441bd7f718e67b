//! OBJ, STL and glTF files, as vertices and triangles.

mod obj;
mod stl;

use std::collections::HashMap;
use std::io::Read;
use std::path::Path;

use glam::{DAffine3, DVec3};

use super::{check_points, too_many};
use crate::error::InputError;
use crate::limits::{MAX_FACE_CORNERS, MAX_MESH_FILE_BYTES, MAX_TRIANGLES};
use crate::scene::check;

/// Vertices at the same place are one.
#[derive(Default)]
pub(crate) struct Soup {
    pub vertices: Vec<DVec3>,
    pub triangles: Vec<[u32; 3]>,
    places: HashMap<[u64; 3], u32>,
}

impl Soup {
    fn vertex(&mut self, point: DVec3) -> u32 {
        *self.places.entry((point + 0.0).to_array().map(f64::to_bits)).or_insert_with(|| {
            self.vertices.push(point);
            self.vertices.len() as u32 - 1
        })
    }

    pub fn corners(&self) -> impl Iterator<Item = [DVec3; 3]> {
        self.triangles.iter().map(|triangle| triangle.map(|corner| self.vertices[corner as usize]))
    }

    /// Adds `triangles` as a `transform` leaves them, with the same side in front.
    pub fn extend(
        &mut self,
        triangles: impl Iterator<Item = [DVec3; 3]>,
        transform: DAffine3,
    ) -> Result<(), InputError> {
        let order = if transform.matrix3.determinant() < 0.0 { [0, 2, 1] } else { [0, 1, 2] };
        triangles
            .into_iter()
            .try_for_each(|corners| self.add(order.map(|corner| transform.transform_point3(corners[corner]))))
    }

    pub fn add(&mut self, corners: [DVec3; 3]) -> Result<(), InputError> {
        let triangle = corners.map(|corner| self.vertex(corner));
        self.triangles.push(triangle);
        if self.triangles.len() > MAX_TRIANGLES { Err(too_many(MAX_TRIANGLES, "triangles")) } else { Ok(()) }
    }

    /// By ear clipping, since a fan would cover the notch of a concave face.
    fn add_face(&mut self, corners: &[[f64; 3]]) -> Result<(), InputError> {
        if corners.len() > MAX_FACE_CORNERS {
            return Err(too_many(MAX_FACE_CORNERS, "corners in one face"));
        }
        corners
            .iter()
            .try_for_each(|corner| check::vector("", (*corner).into(), 1e30))
            .map_err(|error| bad_vertex(&error))?;
        let (mut flat, mut order) = (Vec::new(), Vec::<usize>::new());
        if corners.len() == 3 {
            order.extend(0..3);
        } else if corners.len() > 3 && earcut::utils3d::project3d_to_2d(corners, corners.len(), &mut flat) {
            earcut::Earcut::new().earcut(flat, &[], &mut order);
        }
        corners.iter().for_each(|corner| _ = self.vertex((*corner).into()));
        order.as_chunks::<3>().0.iter().try_for_each(|triangle| self.add(triangle.map(|corner| corners[corner].into())))
    }

    /// Whether its triangles leave no hole, as a model that has been cut short would have.
    pub fn is_closed(&self) -> bool {
        let mut sides = HashMap::<[u32; 2], usize>::new();
        for &[first, second, third] in &self.triangles {
            for (from, to) in
                [(first, second), (second, third), (third, first)].into_iter().filter(|(from, to)| from != to)
            {
                *sides.entry([from.min(to), from.max(to)]).or_default() += 1;
            }
        }
        sides.values().all(|count| count.is_multiple_of(2))
    }
}

/// In small letters.
pub(in crate::scene) fn ending(path: &Path) -> String {
    path.extension().map(|ending| ending.to_string_lossy().to_lowercase()).unwrap_or_default()
}

pub(in crate::scene) fn read(path: &Path, scale: f64) -> Result<Soup, InputError> {
    check::within("scale", scale, &(1e-12..=1e12))?;
    let mut model = match ending(path).as_str() {
        "obj" => obj::read(&bytes(path)?)?,
        "stl" => stl::read(&bytes(path)?)?,
        "gltf" | "glb" => crate::scene::model::soup_of_gltf(&bytes(path)?, path)?,
        _ => {
            return Err(InputError::new(
                "must be an OBJ, STL or glTF file, with a name that ends in .obj, .stl, .gltf or .glb",
            ));
        }
    };
    if model.vertices.is_empty() {
        return Err(InputError::new("has no vertices"));
    }
    model.vertices.iter_mut().for_each(|vertex| *vertex *= scale);
    check_points(&mut model.vertices).map_err(|error| bad_vertex(&error))?;
    Ok(model)
}

fn bad_vertex(error: &InputError) -> InputError {
    InputError::new(format!("has a vertex with a coordinate that {}", error.message()))
}

pub(in crate::scene) fn bytes(path: &Path) -> Result<Vec<u8>, InputError> {
    let unreadable = |error: std::io::Error| InputError::new(format!("cannot be read: {error}"));
    let too_large = || InputError::new(format!("is over the limit of {} MiB", MAX_MESH_FILE_BYTES >> 20));
    // Before it is opened, which for a pipe would wait for ever.
    match std::fs::metadata(path).map_err(unreadable)? {
        found if !found.is_file() => return Err(InputError::new("is not a file")),
        found if found.len() > MAX_MESH_FILE_BYTES as u64 => return Err(too_large()),
        _ => {}
    }
    let mut bytes = Vec::new();
    let file = std::fs::File::open(path).map_err(unreadable)?;
    file.take(MAX_MESH_FILE_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    if bytes.len() > MAX_MESH_FILE_BYTES { Err(too_large()) } else { Ok(bytes) }
}

/// The lines of a text, numbered from 1, whatever ends them. Old programs add a NUL or a Ctrl-Z to the last.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.trim_end_matches(char::is_control).lines().flat_map(|line| line.split('\r')))
}

/// The next three `words` as a vertex. What follows them is a weight or a colour.
fn point<'a>(mut words: impl Iterator<Item = &'a str>) -> Option<[f64; 3]> {
    let mut next = || words.next()?.parse().ok();
    Some([next()?, next()?, next()?])
}
