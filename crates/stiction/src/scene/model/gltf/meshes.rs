//! A glTF file's meshes, as skins.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::Vec3;
use gltf::accessor::DataType::{F32, U8, U16, U32};
use gltf::accessor::Dimensions::{Scalar, Vec2 as Two, Vec3 as Three, Vec4 as Four};
use gltf::mesh::Mode;
use gltf::{Primitive, Semantic};

use super::container::{Container, invalid};
use super::paints::Paints;
use super::tree::Node;
use crate::error::InputError;
use crate::scene::look::Skin;
use crate::scene::model::reading::Reading;

fn unit(direction: &[f32]) -> [f32; 3] {
    Vec3::from_slice(direction).normalize_or(Vec3::Y).to_array()
}

fn attributes(
    primitive: &Primitive<'_>,
    container: &Container<'_>,
    reading: &mut Reading<'_>,
) -> Result<BTreeMap<String, Vec<f32>>, InputError> {
    let (reader, mut all) = (primitive.reader(|buffer| container.buffer(&buffer)), BTreeMap::new());
    for (semantic, accessor) in
        primitive.attributes().filter(|(semantic, _)| Skin::width(&semantic.to_string()).is_some())
    {
        match semantic {
            Semantic::Positions | Semantic::Normals => container.check(&accessor, &[Three], &[F32]),
            Semantic::Tangents => container.check(&accessor, &[Four], &[F32]),
            Semantic::TexCoords(_) => container.check(&accessor, &[Two], &[F32, U8, U16]),
            _ => container.check(&accessor, &[Three, Four], &[F32, U8, U16]),
        }?;
        // Nine numbers take the room of one triangle's corners.
        reading.allowance.spend_triangles(accessor.count() / 9)?;
        let tangent = |tangent: [f32; 4]| unit(&tangent).into_iter().chain([1.0_f32.copysign(tangent[3])]);
        let numbers: Option<Vec<f32>> = match semantic {
            Semantic::Positions => reader.read_positions().map(|all| all.flatten().collect()),
            Semantic::Normals => reader.read_normals().map(|all| all.flat_map(|normal| unit(&normal)).collect()),
            Semantic::Tangents => reader.read_tangents().map(|all| all.flat_map(tangent).collect()),
            Semantic::TexCoords(set) => reader.read_tex_coords(set).map(|all| all.into_f32().flatten().collect()),
            _ => reader
                .read_colors(0)
                .map(|all| all.into_rgba_f32().flatten().map(|part| part.clamp(0.0, 1.0)).collect()),
        };
        all.extend(numbers.map(|numbers| (semantic.to_string(), numbers)));
    }
    Ok(all)
}

/// None if it is of points or lines.
fn skin(
    primitive: &Primitive<'_>,
    container: &Container<'_>,
    reading: &mut Reading<'_>,
) -> Result<Option<Skin>, InputError> {
    if !matches!(primitive.mode(), Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan) {
        return Ok(None);
    }
    let mut skin = Skin { attributes: attributes(primitive, container, reading)?, triangles: Vec::new(), paint: None };
    primitive.indices().iter().try_for_each(|indices| container.check(indices, &[Scalar], &[U8, U16, U32]))?;
    let count = primitive.indices().map_or(skin.positions().len(), |indices| indices.count());
    reading.allowance.spend_triangles(if primitive.mode() == Mode::Triangles { count / 3 } else { count })?;
    let indices = primitive.reader(|buffer| container.buffer(&buffer)).read_indices();
    let corners: Vec<u32> = indices.map_or_else(|| (0..count as u32).collect(), |indices| indices.into_u32().collect());
    let runs = corners.windows(3);
    skin.triangles = match primitive.mode() {
        Mode::TriangleStrip => {
            runs.enumerate().map(|(place, run)| [run[place % 2], run[1 - place % 2], run[2]]).collect()
        }
        Mode::TriangleFan => runs.map(|run| [corners[0], run[1], run[2]]).collect(),
        _ => corners.as_chunks().0.to_vec(),
    };
    match skin.flaw() {
        _ if skin.triangles.is_empty() => Ok(None),
        Some(flaw) => Err(invalid(flaw)),
        None => Ok(Some(skin)),
    }
}

/// The skins of each mesh.
pub(super) fn read(
    container: &Container<'_>,
    nodes: &[Node],
    reading: &mut Reading<'_>,
) -> Result<Vec<Vec<Arc<Skin>>>, InputError> {
    let (mut paints, mut meshes) = (Paints::default(), Vec::new());
    for mesh in container.document.meshes() {
        let (item, mut skins) =
            (mesh.name().map_or_else(|| format!("mesh {}", mesh.index()), |name| format!("mesh {name:?}")), Vec::new());
        for primitive in mesh.primitives() {
            let Some(mut skin) = skin(&primitive, container, reading).map_err(|error| error.in_item(&item, &[]))?
            else {
                continue;
            };
            skin.paint = primitive.material().index().map(|material| paints.get(material, container, reading));
            skins.push(Arc::new(skin));
        }
        meshes.push(skins);
    }
    for (node, mesh) in container.document.nodes().filter_map(|node| Some((node.clone(), node.mesh()?))) {
        let item = nodes[node.index()].item();
        if meshes[mesh.index()].len() < mesh.primitives().len() {
            reading.warn(&item, "its mesh's points and lines are left out");
        }
        let is_morphed =
            node.weights().or(mesh.weights()).is_some_and(|weights| weights.iter().any(|weight| *weight != 0.0));
        if node.skin().is_some() || is_morphed {
            reading.warn(&item, "its mesh is taken as it is stored, with no skin or morph applied");
        }
    }
    Ok(meshes)
}
