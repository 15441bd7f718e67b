//! OBJ and STL files, as vertices and triangles.

use std::collections::HashMap;
use std::io::{Cursor, Read};
use std::path::Path;

use glam::DVec3;

use super::{check_points, too_many};
use crate::error::InputError;
use crate::limits::{MAX_FACE_CORNERS, MAX_MESH_FILE_BYTES, MAX_TRIANGLES, MAX_VERTICES};
use crate::scene::check;
use crate::scene::file::decode;

/// A binary STL file has a header that ends with its count of triangles, and then a record for each.
const STL_HEADER: usize = 84;
const STL_RECORD: usize = 50;

/// Vertices at the same place are one.
#[derive(Default)]
pub(super) struct Model {
    pub vertices: Vec<DVec3>,
    pub triangles: Vec<[u32; 3]>,
    places: HashMap<[u64; 3], u32>,
}

impl Model {
    fn vertex(&mut self, point: DVec3) -> u32 {
        *self.places.entry((point + 0.0).to_array().map(f64::to_bits)).or_insert_with(|| {
            self.vertices.push(point);
            self.vertices.len() as u32 - 1
        })
    }

    fn add(&mut self, corners: [DVec3; 3]) -> Result<(), InputError> {
        let triangle = corners.map(|corner| self.vertex(corner));
        self.triangles.push(triangle);
        if self.triangles.len() > MAX_TRIANGLES { Err(too_many(MAX_TRIANGLES, "triangles")) } else { Ok(()) }
    }

    /// By ear clipping, since a fan would cover the notch of a concave face.
    fn add_face(&mut self, corners: &[[f64; 3]]) -> Result<(), InputError> {
        let (mut flat, mut order) = (Vec::new(), Vec::<usize>::new());
        if corners.len() == 3 {
            order.extend(0..3);
        } else if corners.len() > 3 && earcut::utils3d::project3d_to_2d(corners, corners.len(), &mut flat) {
            earcut::Earcut::new().earcut(flat, &[], &mut order);
        }
        corners.iter().for_each(|corner| _ = self.vertex((*corner).into()));
        order.as_chunks::<3>().0.iter().try_for_each(|triangle| self.add(triangle.map(|corner| corners[corner].into())))
    }
}

pub(super) fn read(path: &Path, scale: f64) -> Result<Model, InputError> {
    check::within("scale", scale, &(1e-12..=1e12))?;
    let parse = match path.extension().and_then(|ending| ending.to_str()).map(str::to_ascii_lowercase).as_deref() {
        Some("obj") => obj,
        Some("stl") => stl,
        _ => return Err(InputError::new("must be an OBJ or STL file, with a name that ends in .obj or .stl")),
    };
    let mut model = parse(bytes(path)?)?;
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

fn bytes(path: &Path) -> Result<Vec<u8>, InputError> {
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

/// Names and comments may be in any encoding, since they are not read.
fn text(bytes: Vec<u8>) -> Result<String, InputError> {
    match bytes.as_slice() {
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => decode(bytes).map_err(|_| InputError::new("is not text")),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => Ok(String::from_utf8_lossy(rest).into_owned()),
    }
}

/// tobj is given the vertices and faces alone, so that no material is opened and no texture can be at fault.
fn obj(bytes: Vec<u8>) -> Result<Model, InputError> {
    let text = text(bytes)?.replace("\\\r\n", " ").replace("\\\n", " ");
    let (mut kept, mut vertices, mut triangles) = (String::new(), 0, 0);
    for line in text.split(['\n', '\r']) {
        let words = line.split('#').next().unwrap_or_default().split_whitespace();
        let count = match words.clone().next() {
            Some("v") => {
                vertices += 1;
                4
            }
            Some("f") => {
                let corners = words.clone().count() - 1;
                if corners > MAX_FACE_CORNERS {
                    return Err(too_many(MAX_FACE_CORNERS, "corners in one face"));
                }
                triangles += corners.max(3) - 2;
                corners + 1
            }
            _ => continue,
        };
        if triangles > MAX_TRIANGLES {
            return Err(too_many(MAX_TRIANGLES, "triangles"));
        }
        // Before they are welded, there may be three for each triangle.
        if vertices > 3 * MAX_VERTICES {
            return Err(too_many(MAX_VERTICES, "vertices"));
        }
        kept.extend(words.take(count).flat_map(|word| [word.split('/').next().unwrap_or(word), " "]).chain(["\n"]));
    }
    // tobj keeps only the vertices that are used, and a cloud of points for a hull has no faces.
    if triangles == 0 {
        kept.extend((1..=vertices).map(|vertex| format!("f {vertex}\n")));
    }
    let loaded = tobj::load_obj_buf(&mut kept.as_bytes(), &tobj::LoadOptions::default(), |_| Ok(Default::default()));
    let (objects, _) = loaded.map_err(|error| InputError::new(format!("is not valid OBJ: {}", obj_fault(error))))?;
    let mut model = Model::default();
    for tobj::Model { mesh, .. } in objects {
        let points = mesh.positions.as_chunks::<3>().0;
        points
            .iter()
            .try_for_each(|point| check::vector("", (*point).into(), 1e30).map_err(|error| bad_vertex(&error)))?;
        // tobj lists no sizes if every face is a triangle.
        let (mut sizes, mut rest) = (mesh.face_arities.iter().map(|size| *size as usize), &mesh.indices[..]);
        while let Some((face, later)) = rest.split_at_checked(sizes.next().unwrap_or(3)) {
            model.add_face(&face.iter().map(|corner| points[*corner as usize]).collect::<Vec<_>>())?;
            rest = later;
        }
    }
    Ok(model)
}

fn obj_fault(error: tobj::LoadError) -> String {
    match error {
        tobj::LoadError::PositionParseError => "a vertex is not three numbers".to_owned(),
        tobj::LoadError::FaceParseError => "a face is not a list of whole numbers".to_owned(),
        tobj::LoadError::FaceVertexOutOfBounds => "a face names a vertex that the file does not have".to_owned(),
        other => other.to_string(),
    }
}

/// stl_io takes any file that starts with "solid " for text, as many binary ones do, and no other. So the kind is told
/// here, and the start is made to suit.
fn stl(mut bytes: Vec<u8>) -> Result<Model, InputError> {
    let invalid =
        |cause: &str| InputError::new(format!("is not valid STL: {}", cause.chars().take(120).collect::<String>()));
    let count =
        bytes.get(STL_HEADER - 4..).and_then(<[u8]>::first_chunk).map(|count| u32::from_le_bytes(*count) as usize);
    let is_whole = count.is_some_and(|count| (bytes.len() - STL_HEADER) / STL_RECORD >= count);
    let is_wide = matches!(bytes[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
    if is_whole {
        if count > Some(MAX_TRIANGLES) {
            return Err(too_many(MAX_TRIANGLES, "triangles"));
        }
        bytes[0] = 0;
    } else if let Some(count) = count.filter(|_| !is_wide && bytes.contains(&0)) {
        return Err(invalid(&format!("it is cut short of the {count} triangles that its header counts")));
    } else {
        let text = text(bytes)?.to_ascii_lowercase();
        let lines = || text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty());
        if !lines().next().is_some_and(|line| line.starts_with("solid")) {
            return Err(invalid("it is not binary, and does not start with \"solid\""));
        }
        // Several solids become one, and normals, which some programs leave as NaN, are not read.
        let facets = lines().filter(|line| !line.starts_with("solid") && !line.starts_with("endsolid"));
        let facets = facets.map(|line| if line.starts_with("facet") { "facet normal 0 0 0" } else { line });
        let end = lines()
            .next_back()
            .filter(|line| line.starts_with("endsolid"))
            .ok_or_else(|| invalid("it is cut short of \"endsolid\""))?;
        bytes = ["solid all"]
            .into_iter()
            .chain(facets)
            .chain([end])
            .flat_map(|line| [line, "\n"])
            .collect::<String>()
            .into_bytes();
    }
    let (mut source, mut model) = (Cursor::new(bytes), Model::default());
    for triangle in stl_io::create_stl_reader(&mut source).map_err(|error| invalid(&error.to_string()))? {
        let corners = triangle.map_err(|error| invalid(&error.to_string()))?.vertices;
        model.add(corners.map(|corner| DVec3::from(corner.0.map(f64::from))))?;
    }
    Ok(model)
}
