//! A shape in a scene's text. What is written is read back to the same bits, and names no file.

use glam::{DQuat, DVec3};
use serde_json::json;

use super::{Compound, HeightField, Hull, Mesh, Part, Shape, files, too_many};
use crate::error::InputError;
use crate::limits::MAX_PARTS;
use crate::mechanics::shape::compound;
use crate::mechanics::shape::solid::Solid;
use crate::scene::Body;
use crate::scene::fields::{Fields, Read, groups, list, mismatch, number, rotation, text, vector};
use crate::scene::tree::{Node, Value, is_keyword};
use crate::scene::write::group_numbers;

type Reader = fn(&Node) -> Read<Shape>;

const SHAPES: [(&str, Reader); 8] = [
    ("box", |node| vector(node).map(Shape::Cuboid)),
    ("sphere", |node| number(node).map(Shape::Sphere)),
    ("capsule", |node| tube(node).map(|(radius, height)| Shape::Capsule { radius, height })),
    ("cylinder", |node| tube(node).map(|(radius, height)| Shape::Cylinder { radius, height })),
    ("hull", hull),
    ("compound", compound),
    ("mesh", mesh),
    ("height_field", height_field),
];

pub(in crate::scene) fn read(node: &Node) -> Read<Body> {
    shape(node).map(Body::shaped)
}

fn shape(node: &Node) -> Read<Shape> {
    const WANTED: &str = "\"plane\", \"point\", or a table with one of box, sphere, capsule, cylinder, hull, compound, mesh and height_field";
    match &node.value {
        Value::Text(text) if is_keyword(text, "plane") => return Ok(Shape::Plane),
        Value::Text(text) if is_keyword(text, "point") => return Ok(Shape::Point),
        Value::Table(entries) if entries.len() == 1 => {}
        _ => return mismatch(node, WANTED),
    }
    let fields = Fields::of(node, &SHAPES.map(|(key, _)| key))?;
    let found = SHAPES.iter().find_map(|(key, reader)| fields.get(key, reader).transpose());
    found.unwrap_or_else(|| mismatch(node, WANTED))
}

/// An error names the item by its index.
fn each<Item>(node: &Node, read: impl Fn(&Node) -> Read<Item>) -> Read<Vec<Item>> {
    let item = |(index, node): (usize, &Node)| read(node).map_err(|error| error.in_field(&index.to_string()));
    list(node)?.iter().enumerate().map(item).collect()
}

fn tube(node: &Node) -> Read<(f64, f64)> {
    let fields = Fields::of(node, &["radius", "height"])?;
    Ok((fields.need("radius", number)?, fields.need("height", number)?))
}

fn hull(node: &Node) -> Read<Shape> {
    match node.value {
        Value::List(_) => Hull::checked(each(node, vector)?).map(Shape::Hull),
        Value::Table(_) => files::read(node, "hull", |path, scale| Hull::of_file(path, scale).map(Shape::Hull)),
        _ => mismatch(node, "a list of points, or a table with a file"),
    }
}

fn compound(node: &Node) -> Read<Shape> {
    if list(node)?.len() > MAX_PARTS {
        return Err(too_many(MAX_PARTS, "parts"));
    }
    let part = |node: &Node| {
        let fields = Fields::of(node, &["shape", "position", "rotation", "material", "groups", "collides_with"])?;
        let part = Part::new(fields.need("shape", shape)?).at(fields.get("position", vector)?.unwrap_or_default());
        let finish = compound::Finish {
            material: fields.get("material", text)?,
            groups: fields.get("groups", groups)?,
            collides_with: fields.get("collides_with", groups)?,
        };
        Ok(Part { rotation: fields.get("rotation", rotation)?.unwrap_or(part.rotation), finish, ..part })
    };
    Compound::checked(each(node, part)?).map(Shape::Compound)
}

fn mesh(node: &Node) -> Read<Shape> {
    let fields = Fields::of(node, &["vertices", "triangles", "file", "scale"])?;
    match [["file", "scale"], ["vertices", "triangles"]].map(|keys| keys.iter().any(|key| node.child(key).is_some())) {
        [true, true] => {
            return Err(InputError::new("takes a file and its scale, or vertices and triangles, but not both"));
        }
        [true, false] => return files::read(node, "mesh", |path, scale| Mesh::of_file(path, scale).map(Shape::Mesh)),
        [false, _] => {}
    }
    let index = |node: &Node| match number(node)? {
        whole if whole == f64::from(whole as u32) => Ok(whole as u32),
        _ => mismatch(node, "the index of a vertex, counted from 0"),
    };
    let triangle = |node: &Node| match list(node) {
        Ok([first, second, third]) => Ok([index(first)?, index(second)?, index(third)?]),
        _ => mismatch(node, "a list of 3 indices"),
    };
    let vertices = fields.need("vertices", |node| each(node, vector))?;
    Mesh::checked(vertices, fields.need("triangles", |node| each(node, triangle))?).map(Shape::Mesh)
}

fn height_field(node: &Node) -> Read<Shape> {
    let fields = Fields::of(node, &["size", "heights"])?;
    let size = fields.need("size", |node| match list(node) {
        Ok([x, z]) => Ok([number(x)?, number(z)?]),
        _ => mismatch(node, "a list of 2 lengths, along x and z"),
    })?;
    let heights = fields.need("heights", |node| each(node, |row| each(row, number)))?;
    HeightField::checked(size, heights).map(Shape::HeightField)
}

pub(in crate::scene) fn write(solid: &Solid) -> serde_json::Value {
    let round = |radius: f64, half_height: f64| json!({ "radius": radius, "height": 2.0 * half_height });
    match *solid {
        Solid::Cuboid { half } => json!({ "box": (2.0 * half).to_array() }),
        Solid::Sphere { radius } => json!({ "sphere": radius }),
        Solid::Capsule { radius, half_height } => json!({ "capsule": round(radius, half_height) }),
        Solid::Cylinder { radius, half_height } => json!({ "cylinder": round(radius, half_height) }),
        Solid::Plane => json!("plane"),
        Solid::Point => json!("point"),
        Solid::Hull(ref hull) => json!({ "hull": hull.described }),
        Solid::Compound(ref compound) => {
            json!({ "compound": compound.parts.iter().map(write_part).collect::<Vec<_>>() })
        }
        Solid::Mesh(ref mesh) => match mesh.grid {
            Some(grid) => {
                let row = |row: &[DVec3]| row.iter().map(|vertex| vertex.y).collect::<Vec<_>>();
                let heights: Vec<_> = mesh.vertices.chunks(grid.columns).map(row).collect();
                json!({ "height_field": { "size": grid.size, "heights": heights } })
            }
            None => json!({ "mesh": { "vertices": mesh.vertices, "triangles": mesh.triangles } }),
        },
        Solid::Refused(ref error) => json!(format!("refused: {error}")),
    }
}

fn write_part(part: &compound::Part) -> serde_json::Value {
    let mut table = json!({ "shape": write(&part.solid), "position": part.position });
    if part.rotation != DQuat::IDENTITY {
        table["rotation"] = json!(part.rotation);
    }
    let compound::Finish { material, groups, collides_with } = &part.finish;
    let [groups, collides_with] = [groups, collides_with].map(|bits| bits.map(|bits| json!(group_numbers(bits))));
    for (key, value) in
        [("material", material.as_deref().map(Into::into)), ("groups", groups), ("collides_with", collides_with)]
    {
        value.into_iter().for_each(|value| table[key] = value);
    }
    table
}
