//! The schema of a scene file: from its tree to a [`Scene`].

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use glam::DVec3;

use super::check::{Rotation, fault};
use super::fields::{
    Fields, Read, data, entries, flag, groups, keyword, list, mismatch, number, rotation, text, two, vector, whole,
};
use super::read_command::command;
use super::tree::Node;
use super::{Body, BodyKind, Character, Material, Progress, Scene, SoftBody, link, look, model, shape};
use crate::error::{InputError, hint};
use crate::limits::MAX_SOFT_POINTS;
use crate::mechanics::contact::surface::Combine;
use crate::mechanics::effects::drag::Drag;
use crate::mechanics::effects::heat::Climate;
use crate::mechanics::effects::magnet::{Magnet, Pole};

/// The newest version of the format that this release reads.
pub(super) const FORMAT: f64 = 1.0;

const SCENE: &[&str] = &[
    "format",
    "description",
    "seconds",
    "parameters",
    "world",
    "materials",
    "pairs",
    "models",
    "bodies",
    "links",
    "soft_bodies",
    "actions",
    "artwork",
];
const WORLD: &[&str] =
    &["gravity", "rate", "combine", "rest", "wind", "heat", "air_temperature", "cooling", "sound", "keep_frames"];
const BODY: &[&str] = &[
    "name",
    "kind",
    "shape",
    "material",
    "mass",
    "centre_of_mass",
    "inertia",
    "lock_rotation",
    "lock_translation",
    "gravity_scale",
    "character",
    "position",
    "rotation",
    "relative_to",
    "velocity",
    "angular_velocity",
    "surface_velocity",
    "sensor",
    "groups",
    "collides_with",
    "family",
    "look",
    "data",
    "drag",
    "magnet",
    "temperature",
];
pub(super) const AXES: &[(&str, usize)] = &[("x", 0), ("y", 1), ("z", 2)];
pub(super) const POLES: &[(&str, Pole)] = &[("north", Pole::North), ("south", Pole::South)];
pub(super) const KINDS: &[(&str, BodyKind)] =
    &[("dynamic", BodyKind::Dynamic), ("fixed", BodyKind::Fixed), ("kinematic", BodyKind::Kinematic)];
pub(super) const RULES: &[(&str, Combine)] = &[
    ("geometric-mean", Combine::GeometricMean),
    ("min", Combine::Min),
    ("max", Combine::Max),
    ("average", Combine::Average),
    ("multiply", Combine::Multiply),
    ("sum", Combine::Sum),
    ("weak-average", Combine::WeakAverage),
];

pub(super) fn drag(node: &Node) -> Read<Drag> {
    let fields = Fields::of(node, &["linear", "quadratic", "angular"])?;
    let part = |key: &str| fields.get(key, number).map(Option::unwrap_or_default);
    Ok(Drag { linear: part("linear")?, quadratic: part("quadratic")?, angular: part("angular")? })
}

fn magnet(node: &Node) -> Read<Magnet> {
    let fields = Fields::of(node, &["pull", "range", "pole"])?;
    let pole = fields.get("pole", |node| keyword(node, POLES))?;
    Ok(Magnet { pull: fields.need("pull", number)?, range: fields.need("range", number)?, pole })
}

fn inertia(node: &Node) -> Read<[DVec3; 2]> {
    match list(node).map(|items| items.iter().take(7).map(number).collect::<Read<Vec<f64>>>()) {
        Ok(Ok(parts)) if parts.len() == 3 => Ok([DVec3::from_slice(&parts), DVec3::ZERO]),
        Ok(Ok(parts)) if parts.len() == 6 => Ok([DVec3::from_slice(&parts), DVec3::from_slice(&parts[3..])]),
        Ok(Err(error)) => Err(error),
        _ => mismatch(node, "a list of 3 moments, or of those with xy, xz and yz"),
    }
}

/// Whether each of the world's axes is named.
fn axes(node: &Node) -> Read<[bool; 3]> {
    if let Ok(all) = flag(node) {
        return Ok([all; 3]);
    }
    let (mut axes, Ok(named)) = ([false; 3], list(node)) else {
        return mismatch(node, "true, or a list such as [\"x\", \"z\"]");
    };
    for axis in named {
        axes[keyword(axis, AXES)?] = true;
    }
    Ok(axes)
}

/// The starting poses of the bodies read so far, by name.
pub(super) type Placed = HashMap<String, (DVec3, Rotation)>;

pub(super) fn body(node: &Node, placed: &mut Placed) -> Read<Body> {
    let fields = Fields::of(node, BODY)?;
    let mut body = fields.need("shape", shape::read)?;
    body.name = fields.get("name", text)?;
    if fields.get("sensor", flag)? == Some(true) {
        body = body.sensor();
    }
    body.kind = fields.get("kind", |node| keyword(node, KINDS))?.unwrap_or(body.kind);
    body.material = fields.get("material", text)?;
    body.mass = fields.get("mass", number)?;
    body = fields.get("centre_of_mass", vector)?.into_iter().fold(body, Body::centre_of_mass);
    body.inertia = fields.get("inertia", inertia)?;
    body.locks.rotation = fields.get("lock_rotation", axes)?.unwrap_or_default();
    body.locks.translation = fields.get("lock_translation", axes)?.unwrap_or_default();
    body.gravity_scale = fields.get("gravity_scale", number)?.unwrap_or(1.0);
    body.character = fields.get("character", Character::read)?.flatten();
    body.position = fields.get("position", vector)?.unwrap_or_default();
    body.rotation = fields.get("rotation", rotation)?.unwrap_or(body.rotation);
    body.velocity.linear = fields.get("velocity", vector)?.unwrap_or_default();
    body.velocity.angular = fields.get("angular_velocity", vector)?.unwrap_or_default();
    body.surface_velocity = fields.get("surface_velocity", vector)?.unwrap_or_default();
    body.groups = fields.get("groups", groups)?.unwrap_or(body.groups);
    body.collides_with = fields.get("collides_with", groups)?.unwrap_or(body.collides_with);
    body.family = fields.get("family", text)?;
    body.look = fields.get("look", text)?;
    body.data = fields.get("data", data)?.map(Into::into);
    body.drag = fields.get("drag", drag)?;
    body.magnet = fields.get("magnet", magnet)?;
    body.temperature = fields.get("temperature", number)?;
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

pub(super) fn pair(node: &Node) -> Read<([String; 2], Material)> {
    let (values, fields) = Material::read(node, Some("materials"))?;
    let names = fields.need("materials", |node| two(node, text, "names"))?;
    Ok((names, values))
}

fn world(node: &Node, scene: &mut Scene) -> Read<()> {
    let fields = Fields::of(node, WORLD)?;
    scene.gravity = fields.get("gravity", vector)?.unwrap_or(scene.gravity);
    scene.rate = fields.get("rate", number)?.unwrap_or(scene.rate);
    scene.combine = fields.get("combine", |node| keyword(node, RULES))?.unwrap_or_default();
    scene.allows_rest = fields.get("rest", flag)?.unwrap_or(true);
    scene.wind = fields.get("wind", vector)?.unwrap_or_default();
    scene.has_sound = fields.get("sound", flag)?.unwrap_or(false);
    scene.kept_frames = fields.get("keep_frames", |node| whole(node, "a whole number of frames"))?.unwrap_or(0);
    let (temperature, cooling) = (fields.get("air_temperature", number)?, fields.get("cooling", number)?);
    let climate = Climate { temperature: temperature.unwrap_or(20.0), cooling: cooling.unwrap_or(10.0) };
    scene.climate = fields.get("heat", flag)?.unwrap_or(temperature.or(cooling).is_some()).then_some(climate);
    Ok(())
}

/// `progress` is told of each mesh that is about to be split.
pub(super) fn scene(root: &Node, progress: Progress<'_>) -> Read<Scene> {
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
        let read = Material::read(node, None)
            .map_err(|error| error.in_item(format!("material {name:?}"), &[&"materials", name]));
        scene.materials.push((name.clone(), read?.0));
    }
    for (index, node) in fields.get("pairs", list)?.unwrap_or_default().iter().enumerate() {
        scene
            .pairs
            .push(pair(node).map_err(|error| error.in_item(format!("pair {}", index + 1), &[&"pairs", &index]))?);
    }
    scene.looks = Arc::new(fields.get("artwork", look::read)?.unwrap_or_default());
    let mut allowance = None;
    for (index, node) in fields.get("models", list)?.unwrap_or_default().iter().enumerate() {
        let locate = |error: InputError| {
            let item = error.item().map_or_else(|| format!("model {}", index + 1), str::to_owned);
            error.in_item(item, &[&"models", &index])
        };
        model::read(node, &mut scene, &mut allowance, progress).map_err(locate)?;
    }
    scene.imported = [scene.bodies.len(), scene.links.len(), scene.timeline.len()];
    let standing = |body: &Body| Some((body.name.clone()?, (body.position, body.rotation)));
    let mut placed: Placed = scene.bodies.iter().filter_map(standing).collect();
    for (index, node) in fields.get("bodies", list)?.unwrap_or_default().iter().enumerate() {
        let label = || node.name().map_or_else(|| format!("body {}", index + 1), |name| format!("body {name:?}"));
        scene.bodies.push(body(node, &mut placed).map_err(|error| error.in_item(label(), &[&"bodies", &index]))?);
    }
    for (index, node) in fields.get("links", list)?.unwrap_or_default().iter().enumerate() {
        let label = || node.name().map_or_else(|| format!("link {}", index + 1), |name| format!("link {name:?}"));
        scene.links.push(link::read(node).map_err(|error| error.in_item(label(), &[&"links", &index]))?);
    }
    let most = scene.bodies.len() + MAX_SOFT_POINTS;
    for (index, node) in fields.get("soft_bodies", list)?.unwrap_or_default().iter().enumerate() {
        let label =
            || node.name().map_or_else(|| format!("soft body {}", index + 1), |name| format!("soft body {name:?}"));
        let locate = |error: InputError| error.in_item(label(), &[&"soft_bodies", &index]);
        let (bodies, links) = SoftBody::read(node).and_then(|body| body.parts()).map_err(locate)?;
        scene.bodies.extend(bodies);
        scene.links.extend(links);
        if scene.bodies.len() > most {
            return fault("points", format!("a file's soft bodies have at most {MAX_SOFT_POINTS} in all"))
                .map_err(locate);
        }
    }
    for (index, node) in fields.get("actions", list)?.unwrap_or_default().iter().enumerate() {
        let label = || match node.child("body").map(text) {
            Some(Ok(name)) => format!("action on {name:?}"),
            _ => format!("action {}", index + 1),
        };
        let (at, kind) = command(node, &mut placed).map_err(|error| error.in_item(label(), &[&"actions", &index]))?;
        scene.timeline.push((at.unwrap_or(0.0), kind));
    }
    scene.split_meshes(progress)?;
    Ok(scene)
}
