//! The schema of a scene file: from its tree to a [`Scene`].

use std::collections::{HashMap, HashSet};

use glam::{DQuat, DVec3};

use super::check::{Rotation, fault};
use super::tree::{Node, Value, is_keyword};
use super::{Action, Body, BodyKind, Cue, Material, Scene};
use crate::error::{InputError, hint};
use crate::mechanics::surface::Combine;

type Read<Output> = Result<Output, InputError>;

/// The newest version of the format that this release reads.
pub(super) const FORMAT: f64 = 1.0;

/// How the error ends for a `"$name"` that was not filled in.
pub(super) const NO_PARAMETER: &str = "names none of the scene's parameters";

const SCENE: &[&str] =
    &["format", "description", "seconds", "parameters", "world", "materials", "pairs", "bodies", "actions"];
const WORLD: &[&str] = &["gravity", "rate", "combine", "rest"];
const SURFACE: &[&str] =
    &["static_friction", "kinetic_friction", "rolling_friction", "twisting_friction", "restitution"];
const BODY: &[&str] = &[
    "name",
    "kind",
    "shape",
    "material",
    "mass",
    "position",
    "rotation",
    "relative_to",
    "velocity",
    "angular_velocity",
    "surface_velocity",
];
const ACTION: &[&str] = &[
    "at",
    "body",
    "impulse",
    "angular_impulse",
    "force",
    "torque",
    "force_ramp",
    "torque_ramp",
    "point",
    "until",
    "duration",
    "velocity",
    "angular_velocity",
    "position",
    "rotation",
    "material",
    "clear_forces",
    "remove",
    "add",
];
const SHAPES: &[&str] = &["box", "sphere", "capsule", "cylinder"];
pub(super) const KINDS: &[(&str, BodyKind)] =
    &[("dynamic", BodyKind::Dynamic), ("fixed", BodyKind::Fixed), ("kinematic", BodyKind::Kinematic)];
pub(super) const RULES: &[(&str, Combine)] = &[
    ("geometric-mean", Combine::GeometricMean),
    ("min", Combine::Min),
    ("max", Combine::Max),
    ("average", Combine::Average),
    ("multiply", Combine::Multiply),
    ("sum", Combine::Sum),
];

/// A table whose keys are all known, and each given once.
struct Fields<'a>(&'a [(String, Node)]);

impl<'a> Fields<'a> {
    fn of(node: &'a Node, known: &[&str]) -> Read<Self> {
        let entries = entries(node)?;
        for (index, (key, _)) in entries.iter().enumerate() {
            if !known.iter().any(|keyword| is_keyword(key, keyword)) {
                return fault(key, format!("unknown key{}", choices(key, known.iter().copied())));
            }
            if entries[..index].iter().any(|(earlier, _)| is_keyword(earlier, key)) {
                return fault(key, "is given twice");
            }
        }
        Ok(Self(entries))
    }

    fn get<Output>(&self, key: &str, read: impl FnOnce(&'a Node) -> Read<Output>) -> Read<Option<Output>> {
        let node = self.0.iter().find(|(given, _)| is_keyword(given, key)).map(|(_, node)| node);
        node.map(read).transpose().map_err(|error| error.in_field(key))
    }

    fn need<Output>(&self, key: &str, read: impl FnOnce(&'a Node) -> Read<Output>) -> Read<Output> {
        self.get(key, read)?.map_or_else(|| fault(key, "is missing"), Ok)
    }
}

/// A near miss if there is one, and otherwise all that is allowed.
fn choices<'a>(given: &str, known: impl Iterator<Item = &'a str> + Clone) -> String {
    let near = hint(given, known.clone());
    if near.is_empty() { format!("; use one of {}", known.collect::<Vec<_>>().join(", ")) } else { near }
}

fn mismatch<Output>(node: &Node, wanted: &str) -> Read<Output> {
    Err(InputError::new(format!("must be {wanted}, not {}", node.describe())))
}

fn entries(node: &Node) -> Read<&[(String, Node)]> {
    if let Value::Table(entries) = &node.value { Ok(entries) } else { mismatch(node, "a table") }
}

fn list(node: &Node) -> Read<&[Node]> {
    if let Value::List(items) = &node.value { Ok(items) } else { mismatch(node, "a list") }
}

fn number(node: &Node) -> Read<f64> {
    match &node.value {
        Value::Number(number) => Ok(*number),
        Value::Text(text) if text.starts_with('$') => Err(InputError::new(format!("{text:?} {NO_PARAMETER}"))),
        _ => mismatch(node, "a number"),
    }
}

fn flag(node: &Node) -> Read<bool> {
    if let Value::Flag(flag) = node.value { Ok(flag) } else { mismatch(node, "true or false") }
}

fn text(node: &Node) -> Read<String> {
    if let Value::Text(text) = &node.value { Ok(text.clone()) } else { mismatch(node, "text in quotes") }
}

fn vector(node: &Node) -> Read<DVec3> {
    match list(node) {
        Ok([x, y, z]) => Ok(DVec3::new(number(x)?, number(y)?, number(z)?)),
        _ => mismatch(node, "a list of 3 numbers"),
    }
}

fn keyword<Output: Copy>(node: &Node, known: &[(&str, Output)]) -> Read<Output> {
    let given = text(node)?;
    let found = known.iter().find(|(keyword, _)| is_keyword(&given, keyword));
    let unknown =
        || InputError::new(format!("{given:?} is unknown{}", choices(&given, known.iter().map(|entry| entry.0))));
    found.map(|entry| entry.1).ok_or_else(unknown)
}

fn rotation(node: &Node) -> Read<Rotation> {
    match (&node.value, list(node)) {
        (Value::Table(_), _) => {
            let fields = Fields::of(node, &["axis", "degrees"])?;
            Ok(Rotation::About { axis: fields.need("axis", vector)?, degrees: fields.need("degrees", number)? })
        }
        (_, Ok([x, y, z, w])) => {
            Ok(Rotation::Quaternion(DQuat::from_xyzw(number(x)?, number(y)?, number(z)?, number(w)?)))
        }
        _ => mismatch(node, "an axis with degrees, or a quaternion [x, y, z, w]"),
    }
}

fn shape(node: &Node) -> Read<Body> {
    const WANTED: &str = "\"plane\", or a table with one of box, sphere, capsule and cylinder";
    match &node.value {
        Value::Text(text) if is_keyword(text, "plane") => return Ok(Body::plane()),
        Value::Table(entries) if entries.len() == 1 => {}
        _ => return mismatch(node, WANTED),
    }
    let fields = Fields::of(node, SHAPES)?;
    let round = |node: &Node| {
        let fields = Fields::of(node, &["radius", "height"])?;
        Ok((fields.need("radius", number)?, fields.need("height", number)?))
    };
    let body = (fields.get("box", vector)?.map(Body::cuboid))
        .or(fields.get("sphere", number)?.map(Body::sphere))
        .or(fields.get("capsule", round)?.map(|(radius, height)| Body::capsule(radius, height)))
        .or(fields.get("cylinder", round)?.map(|(radius, height)| Body::cylinder(radius, height)));
    body.map_or_else(|| mismatch(node, WANTED), Ok)
}

/// The starting poses of the bodies read so far, by name.
type Placed = HashMap<String, (DVec3, Rotation)>;

fn body(node: &Node, placed: &mut Placed) -> Read<Body> {
    let fields = Fields::of(node, BODY)?;
    let mut body = fields.need("shape", shape)?;
    body.name = fields.get("name", text)?;
    body.kind = fields.get("kind", |node| keyword(node, KINDS))?.unwrap_or(body.kind);
    body.material = fields.get("material", text)?;
    body.mass = fields.get("mass", number)?;
    body.position = fields.get("position", vector)?.unwrap_or_default();
    body.rotation = fields.get("rotation", rotation)?.unwrap_or(body.rotation);
    body.velocity.linear = fields.get("velocity", vector)?.unwrap_or_default();
    body.velocity.angular = fields.get("angular_velocity", vector)?.unwrap_or_default();
    body.surface_velocity = fields.get("surface_velocity", vector)?.unwrap_or_default();
    let own = body.rotation.resolve()?;
    if let Some(name) = fields.get("relative_to", text)? {
        let Some((origin, turn)) = placed.get(&name) else {
            return fault(
                "relative_to",
                format!("no earlier body is named {name:?}{}", hint(&name, placed.keys().map(String::as_str))),
            );
        };
        let turn = turn.resolve()?;
        (body.position, body.rotation) = (origin + turn * body.position, Rotation::Quaternion(turn * own));
    }
    placed.extend(body.name.clone().map(|name| (name, (body.position, body.rotation))));
    Ok(body)
}

/// `extra` is the one key that the table may have besides those of a surface.
fn material<'a>(node: &'a Node, extra: &str) -> Read<(Material, Fields<'a>)> {
    let fields = Fields::of(node, &[SURFACE, &[extra]].concat())?;
    let material = Material {
        static_friction: fields.get("static_friction", number)?,
        kinetic_friction: fields.get("kinetic_friction", number)?,
        rolling_friction: fields.get("rolling_friction", number)?,
        twisting_friction: fields.get("twisting_friction", number)?,
        restitution: fields.get("restitution", number)?,
        density: fields.get("density", number)?,
    };
    Ok((material, fields))
}

fn pair(node: &Node) -> Read<([String; 2], Material)> {
    let (values, fields) = material(node, "materials")?;
    let names = fields.need("materials", |node| match list(node) {
        Ok([first, second]) => Ok([text(first)?, text(second)?]),
        _ => mismatch(node, "a list of 2 names"),
    })?;
    Ok((names, values))
}

fn cue(node: &Node, placed: &mut Placed) -> Read<(f64, Cue)> {
    let fields = Fields::of(node, ACTION)?;
    let at = fields.get("at", number)?.unwrap_or(0.0);
    if let Some(body) = fields.get("add", |node| body(node, placed))? {
        return match fields.0.iter().find(|(key, _)| !is_keyword(key, "at") && !is_keyword(key, "add")) {
            Some((key, _)) => fault(key, "cannot go with add; give it an action of its own"),
            None => Ok((at, Cue::Add(Box::new(body)))),
        };
    }
    let action = Action {
        impulse: fields.get("impulse", vector)?,
        angular_impulse: fields.get("angular_impulse", vector)?,
        force: fields.get("force", vector)?,
        torque: fields.get("torque", vector)?,
        force_ramp: fields.get("force_ramp", vector)?,
        torque_ramp: fields.get("torque_ramp", vector)?,
        point: fields.get("point", vector)?,
        duration: fields.get("duration", number)?,
        until: fields.get("until", number)?,
        velocity: fields.get("velocity", vector)?,
        angular_velocity: fields.get("angular_velocity", vector)?,
        position: fields.get("position", vector)?,
        rotation: fields.get("rotation", rotation)?,
        material: fields.get("material", text)?,
        clears_forces: fields.get("clear_forces", flag)?.unwrap_or(false),
        removes: fields.get("remove", flag)?.unwrap_or(false),
    };
    Ok((at, Cue::Act(fields.need("body", text)?, Box::new(action))))
}

fn world(node: &Node, scene: &mut Scene) -> Read<()> {
    let fields = Fields::of(node, WORLD)?;
    scene.gravity = fields.get("gravity", vector)?.unwrap_or(scene.gravity);
    scene.rate = fields.get("rate", number)?.unwrap_or(scene.rate);
    scene.combine = fields.get("combine", |node| keyword(node, RULES))?.unwrap_or_default();
    scene.allows_rest = fields.get("rest", flag)?.unwrap_or(true);
    Ok(())
}

pub(super) fn scene(root: &Node) -> Read<Scene> {
    // Before the keys, since a newer file may have some that are unknown here.
    let format = root.child("format").map(number).transpose().map_err(|error| error.in_field("format"))?;
    if let Some(format) = format.filter(|format| *format != FORMAT) {
        return fault("format", format!("this release reads format {FORMAT}, not {format}"));
    }
    let fields = Fields::of(root, SCENE)?;
    let mut scene = Scene {
        description: fields.get("description", text)?,
        seconds: fields.get("seconds", number)?,
        ..Scene::new()
    };
    let mut seen = HashSet::new();
    for (name, node) in fields.get("parameters", entries)?.unwrap_or_default() {
        let locate = |error: InputError| error.in_item(format!("parameter {name:?}"), &[&"parameters", name]);
        if !seen.insert(name) {
            return Err(locate(InputError::new("is given twice")));
        }
        let value = number(node).map_err(locate)?;
        if !value.is_finite() {
            return Err(locate(InputError::new(format!("must be a finite number, not {value}"))));
        }
        scene.parameters.push((name.clone(), value));
    }
    if let Some(node) = fields.get("world", Ok)? {
        world(node, &mut scene).map_err(|error| error.in_item("world", &[&"world"]))?;
    }
    for (name, node) in fields.get("materials", entries)?.unwrap_or_default() {
        let read = material(node, "density")
            .map_err(|error| error.in_item(format!("material {name:?}"), &[&"materials", name]));
        scene.materials.push((name.clone(), read?.0));
    }
    for (index, node) in fields.get("pairs", list)?.unwrap_or_default().iter().enumerate() {
        scene
            .pairs
            .push(pair(node).map_err(|error| error.in_item(format!("pair {}", index + 1), &[&"pairs", &index]))?);
    }
    let mut placed = Placed::new();
    for (index, node) in fields.get("bodies", list)?.unwrap_or_default().iter().enumerate() {
        let label = || node.name().map_or_else(|| format!("body {}", index + 1), |name| format!("body {name:?}"));
        scene.bodies.push(body(node, &mut placed).map_err(|error| error.in_item(label(), &[&"bodies", &index]))?);
    }
    for (index, node) in fields.get("actions", list)?.unwrap_or_default().iter().enumerate() {
        let label = || match node.child("body").map(text) {
            Some(Ok(name)) => format!("action on {name:?}"),
            _ => format!("action {}", index + 1),
        };
        scene.timeline.push(cue(node, &mut placed).map_err(|error| error.in_item(label(), &[&"actions", &index]))?);
    }
    Ok(scene)
}
