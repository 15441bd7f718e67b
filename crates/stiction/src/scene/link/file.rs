//! A link as a scene writes it.

use serde_json::json;

use super::{Bound, Drive, DriveChange, Freedom, Link, Servo, Travel};
use crate::mechanics::link::LinkKind::{
    self, Apart, Ball, Distance, Fixed, Gear, Hinge, SixDof, Slider, Spring, Wheel,
};
use crate::scene::check::fault;
use crate::scene::fields::{Fields, Read, flag, keyword, list, number, rotation, text, two, vector};
use crate::scene::tree::{Node, Value};
use crate::scene::write::{Table, turn};

const KINDS: [LinkKind; 10] = [Spring, Fixed, Hinge, Slider, Ball, Distance, Gear, Wheel, SixDof, Apart];

const KEYS: &[&str] = &[
    "name",
    "kind",
    "bodies",
    "anchors",
    "pivot",
    "axis",
    "up",
    "frames",
    "stiffness",
    "damping",
    "rest_length",
    "length",
    "ratio",
    "limits",
    "motor",
    "servo",
    "friction",
    "twist_limits",
    "freedoms",
    "bounds",
    "pitch",
    "break_force",
    "break_torque",
    "turns",
    "collide",
];

fn motor(fields: &Fields<'_>) -> Read<(f64, f64)> {
    Ok((fields.need("speed", number)?, fields.need("strength", number)?))
}

const SERVO: [&str; 6] = ["target", "stiffness", "damping", "strength", "speed", "top_speed"];

fn servo(fields: &Fields<'_>) -> Read<Servo> {
    let [target, stiffness, damping, strength, speed, top_speed] = SERVO.map(|key| fields.get(key, number));
    let (speed, top_speed) = (speed?, top_speed?);
    Ok(Servo { target: target?, stiffness: stiffness?, damping: damping?, strength: strength?, speed, top_speed })
}

pub(in crate::scene) fn read_motor(node: &Node) -> Read<(f64, f64)> {
    motor(&Fields::of(node, &["speed", "strength"])?)
}

pub(in crate::scene) fn read_servo(node: &Node) -> Read<Servo> {
    servo(&Fields::of(node, &SERVO)?)
}

fn travel(fields: &Fields<'_>) -> Read<Travel> {
    Ok(Travel {
        limits: fields.get("limits", |node| two(node, number, "numbers"))?,
        motor: fields.get("motor", read_motor)?,
        servo: fields.get("servo", read_servo)?,
        friction: fields.get("friction", number)?,
    })
}

fn freedoms(node: &Node) -> Read<Box<[Option<Travel>; 6]>> {
    let (fields, mut all) = (Fields::of(node, &Freedom::ALL.map(Freedom::as_str))?, Box::new([None; 6]));
    let one = |node: &Node| match node.value {
        Value::Text(_) => keyword(node, &[("free", Some(Travel::free())), ("locked", None)]),
        _ => travel(&Fields::of(node, &["limits", "motor", "servo", "friction"])?).map(Some),
    };
    for freedom in Freedom::ALL {
        all[freedom as usize] = fields.get(freedom.as_str(), one)?.flatten();
    }
    Ok(all)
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
        up: fields.get("up", vector)?,
        stiffness: fields.get("stiffness", number)?,
        damping: fields.get("damping", number)?,
        length: rest_length.or(length),
        ratio: fields.get("ratio", number)?,
        travel: travel(&fields)?,
        twist_limits: fields.get("twist_limits", |node| two(node, number, "numbers"))?,
        freedoms: fields.get("freedoms", freedoms)?,
        bounds: fields.get("bounds", |node| list(node)?.iter().map(Bound::read).collect())?.unwrap_or_default(),
        pitch: fields.get("pitch", number)?,
        strength: [fields.get("break_force", number)?, fields.get("break_torque", number)?],
        turns: fields.get("turns", |node| two(node, number, "numbers"))?,
        collides: fields.get("collide", flag)?,
        handles: Vec::new(),
    })
}

fn with_servo(table: Table, Servo { target, stiffness, damping, strength, speed, top_speed }: Servo) -> Table {
    let values = [target, stiffness, damping, strength, speed, top_speed];
    SERVO.into_iter().zip(values).fold(table, |table, (key, value)| table.with(key, value))
}

fn with_travel(table: Table, Travel { limits, motor, servo, friction }: Travel) -> Table {
    table
        .with("limits", limits)
        .with("motor", motor.map(|(speed, strength)| json!({ "speed": speed, "strength": strength })))
        .with_table("servo", servo.map(|servo| with_servo(Table::default(), servo)))
        .with("friction", friction)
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
        up,
        stiffness,
        damping,
        length,
        ratio,
        travel,
        twist_limits,
        freedoms,
        bounds,
        pitch,
        strength,
        turns,
        collides,
        handles: _,
    } = link;
    let allow = |all: Table, (freedom, travel): (Freedom, Travel)| {
        all.with_table(freedom.as_str(), Some(with_travel(Table::default(), travel)))
    };
    let table = Table::default()
        .with("name", name.as_deref())
        .with("kind", Some(kind.as_str()))
        .with("bodies", Some(&bodies[..]))
        .with("anchors", anchors.map(|anchors| json!(anchors)))
        .with("frames", frames.map(|frames| frames.map(turn)))
        .with_vector("pivot", *pivot)
        .with_vector("axis", *axis)
        .with_vector("up", *up)
        .with("stiffness", *stiffness)
        .with("damping", *damping)
        .with(link.length_key(), *length)
        .with("ratio", *ratio);
    let bounds: Vec<String> = bounds.iter().map(|bound| bound.write().to_string()).collect();
    let table = if bounds.is_empty() { table } else { table.with_json("bounds", format!("[{}]", bounds.join(","))) };
    with_travel(table, *travel)
        .with("pitch", *pitch)
        .with("twist_limits", *twist_limits)
        .with_table("freedoms", freedoms.as_ref().map(|_| link.allowed().fold(Table::default(), allow)))
        .with("break_force", strength[0])
        .with("break_torque", strength[1])
        .with("turns", *turns)
        .with("collide", *collides)
}

fn drive(fields: &Fields<'_>, change: DriveChange) -> Read<Drive> {
    let freedom =
        fields.get("freedom", |node| keyword(node, &Freedom::ALL.map(|freedom| (freedom.as_str(), freedom))))?;
    Ok(Drive { link: fields.need("link", text)?, freedom, change })
}

pub(in crate::scene) fn read_motor_change(node: &Node) -> Read<Drive> {
    let fields = Fields::of(node, &["link", "freedom", "speed", "strength"])?;
    motor(&fields).and_then(|(speed, strength)| drive(&fields, DriveChange::Motor(speed, strength)))
}

pub(in crate::scene) fn read_servo_change(node: &Node) -> Read<Drive> {
    let fields = Fields::of(node, &[&["link", "freedom"][..], &SERVO].concat())?;
    drive(&fields, DriveChange::Servo(servo(&fields)?))
}

pub(in crate::scene) fn write_drive(Drive { link, freedom, change }: &Drive) -> Table {
    let table = Table::default().with("link", Some(link.as_str())).with("freedom", freedom.map(Freedom::as_str));
    match *change {
        DriveChange::Motor(speed, strength) => table.with("speed", Some(speed)).with("strength", Some(strength)),
        DriveChange::Servo(servo) => with_servo(table, servo),
    }
}
