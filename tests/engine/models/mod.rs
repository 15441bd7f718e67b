//! glTF and URDF in, and animations out. Each test makes its own files.

mod animation;
mod bad_files;
mod gltf;
mod splits;
mod urdf;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use stiction::{Error, Scene, SceneFile};
use tempfile::TempDir;

const BODIES: &str = "KHR_physics_rigid_bodies";

fn folder(files: &[(&str, &[u8])]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, contents) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, contents).unwrap();
    }
    folder
}

/// The triangles of an open box 1 m wide and high, with walls 0.1 m thick, that stands on its origin.
fn cup() -> Vec<[[f32; 3]; 3]> {
    let profile = [(0.0, 0.0), (0.5, 0.0), (0.5, 1.0), (0.4, 1.0), (0.4, 0.1), (0.0, 0.1)];
    let corner = |(half, y): (f32, f32), side: usize| {
        let [x, z] = [[1.0, 1.0], [1.0, -1.0], [-1.0, -1.0], [-1.0, 1.0]][side % 4];
        [x * half, y, z * half]
    };
    let quads = profile.windows(2).flat_map(|rings| {
        (0..4).map(move |side| {
            [(0, side), (0, side + 1), (1, side + 1), (1, side)].map(|(ring, side)| corner(rings[ring], side))
        })
    });
    let triangles = quads.flat_map(|[first, second, third, fourth]| [[first, second, third], [first, third, fourth]]);
    triangles.filter(|[first, second, third]| first != second && second != third && third != first).collect()
}

fn obj(triangles: &[[[f32; 3]; 3]]) -> String {
    triangles
        .iter()
        .flat_map(|corners| {
            corners.map(|[x, y, z]| format!("v {x} {y} {z}\n")).into_iter().chain(["f -3 -2 -1\n".to_owned()])
        })
        .collect()
}

/// A glTF file with these `nodes`, and these `tables` of the physics extension. Its mesh 0 is the cup, in red, and its shapes are a
/// unit box, a ball of 0.5 m, a plane and a cone.
fn asset(nodes: Value, tables: Value) -> Value {
    let bytes: Vec<u8> = cup().as_flattened().as_flattened().iter().flat_map(|part| part.to_le_bytes()).collect();
    let shapes = json!([{"type": "box"}, {"type": "sphere"}, {"type": "plane"}, {"type": "cylinder", "cylinder": {"height": 1, "radiusBottom": 1, "radiusTop": 0}}]);
    let corners = json!({"bufferView": 0, "componentType": 5126, "count": bytes.len() / 12, "type": "VEC3", "min": [-0.5, 0, -0.5], "max": [0.5, 1, 0.5]});
    json!({
        "asset": {"version": "2.0"},
        "extensionsRequired": [BODIES, "KHR_implicit_shapes"],
        "extensions": {BODIES: tables, "KHR_implicit_shapes": {"shapes": shapes}},
        "nodes": nodes,
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "material": 0}]}],
        "materials": [{"name": "red", "pbrMetallicRoughness": {"baseColorFactor": [1, 0, 0, 1]}}],
        "accessors": [corners],
        "bufferViews": [{"buffer": 0, "byteLength": bytes.len()}],
        "buffers": [{"byteLength": bytes.len(), "uri": format!("data:application/octet-stream;base64,{}", BASE64_STANDARD.encode(&bytes))}],
    })
}

fn node(name: &str, at: [f64; 3], physics: Value) -> Value {
    json!({"name": name, "translation": at, "extensions": {BODIES: physics}})
}

/// `table`, with `more` keys.
fn with(mut table: Value, more: Value) -> Value {
    table.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    table
}

fn shape(index: usize) -> Value {
    json!({"geometry": {"shape": index}})
}

fn opened(name: &str, bytes: impl Into<Vec<u8>>) -> Result<Scene, Error> {
    SceneFile::from_bytes(name, bytes.into())?.scene()
}

fn loaded(asset: &Value) -> Scene {
    opened("test.gltf", asset.to_string()).unwrap()
}

/// A link whose centre of mass is at `centre`, with these `moments` about each axis.
fn link(name: &str, mass: f64, centre: &str, moment: f64, more: &str) -> String {
    let inertia = format!(r#"<inertia ixx="{moment}" iyy="{moment}" izz="{moment}" ixy="0" ixz="0" iyz="0"/>"#);
    format!(
        r#"<link name="{name}"><inertial><origin xyz="{centre}"/><mass value="{mass}"/>{inertia}</inertial>{more}</link>"#
    )
}

fn joint(name: &str, kind: &str, [parent, child]: [&str; 2], [origin, axis]: [&str; 2], more: &str) -> String {
    format!(
        r#"<joint name="{name}" type="{kind}"><parent link="{parent}"/><child link="{child}"/><origin xyz="{origin}"/><axis xyz="{axis}"/>{more}</joint>"#
    )
}

/// Its root is the massless link `world`.
fn robot(parts: &[String]) -> String {
    format!(r#"<?xml version="1.0"?><robot name="test"><link name="world"/>{}</robot>"#, parts.concat())
}
