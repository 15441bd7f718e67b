//! A link as a scene writes it.

use serde_json::json;

use super::Link;
use crate::mechanics::link::LinkKind::{self, Ball, Distance, Fixed, Gear, Hinge, Slider, Spring};
use crate::scene::check::fault;
use crate::scene::fields::{Fields, Read, flag, keyword, list, number, rotation, text, two, vector};
use crate::scene::tree::Node;
use crate::scene::write::{Table, turn};

const KINDS: [LinkKind; 7] = [Spring, Fixed, Hinge, Slider, Ball, Distance, Gear];

const KEYS: &[&str] = &[
    "name",
    "kind",
    "bodies",
    "anchors",
    "pivot",
    "axis",
    "frames",
    "stiffness",
    "damping",
    "rest_length",
    "length",
    "ratio",
    "limits",
    "motor",
    "friction",
    "collide",
];

fn motor(fields: &Fields<'_>) -> Read<(f64, f64)> {
    Ok((fields.need("speed", number)?, fields.need("strength", number)?))
}

pub(in crate::scene) fn read(node: &Node) -> Read<Link> {
    let fields = Fields::of(node, KEYS)?;
    let (rest_length, length) = (fields.get("rest_length", number)?, fields.get("length", number)?);
    if rest_length.and(length).is_some() {
        return fault("length", "give either this or rest_length");
    }
    Ok(Link {
        name: fields.get("name", text)?,
        kind: fields.need("kind", |node| keyword(node, &KINDS.map(|kind| (kind.as_str(), kind))))?,
        bodies: fields.need("bodies", |node| list(node)?.iter().take(3).map(text).collect())?,
        anchors: fields.get("anchors", |node| two(node, vector, "points"))?,
        frames: fields.get("frames", |node| two(node, rotation, "rotations"))?,
        pivot: fields.get("pivot", vector)?,
        axis: fields.get("axis", vector)?,
        stiffness: fields.get("stiffness", number)?,
        damping: fields.get("damping", number)?,
        length: rest_length.or(length),
        ratio: fields.get("ratio", number)?,
        limits: fields.get("limits", |node| two(node, number, "numbers"))?,
        motor: fields.get("motor", |node| motor(&Fields::of(node, &["speed", "strength"])?))?,
        friction: fields.get("friction", number)?,
        collides: fields.get("collide", flag)?,
    })
}

pub(in crate::scene) fn write(link: &Link) -> Table {
    let Link {
        name,
        kind,
        bodies,
        anchors,
        frames,
        pivot,
        axis,
        stiffness,
        damping,
        length,
        ratio,
        limits,
        motor,
        friction,
        collides,
    } = link;
    Table::default()
        .with("name", name.as_deref())
        .with("kind", Some(kind.as_str()))
        .with("bodies", Some(&bodies[..]))
        .with("anchors", anchors.map(|anchors| json!(anchors)))
        .with("frames", frames.map(|frames| frames.map(turn)))
        .with_vector("pivot", *pivot)
        .with_vector("axis", *axis)
        .with("stiffness", *stiffness)
        .with("damping", *damping)
        .with(link.length_key(), *length)
        .with("ratio", *ratio)
        .with("limits", *limits)
        .with("motor", motor.map(|(speed, strength)| json!({ "speed": speed, "strength": strength })))
        .with("friction", *friction)
        .with("collide", *collides)
}

/// The link's name, and its new motor.
pub(in crate::scene) fn read_motor_change(node: &Node) -> Read<(String, (f64, f64))> {
    let fields = Fields::of(node, &["link", "speed", "strength"])?;
    Ok((fields.need("link", text)?, motor(&fields)?))
}

pub(in crate::scene) fn write_motor_change(name: &str, (speed, strength): (f64, f64)) -> Table {
    Table::default().with("link", Some(name)).with("speed", Some(speed)).with("strength", Some(strength))
}
