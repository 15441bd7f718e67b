//! The schema of one of a scene's actions, which is also that of a command.

use super::check::fault;
use super::fields::{Fields, Read, flag, mismatch, number, rotation, text, vector, whole};
use super::read::{Placed, body, pair};
use super::tree::{Node, Value, is_keyword};
use super::{Action, CommandKind, Grab, Material, Region, Routine, Target, link};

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
    "surface_velocity",
    "walk",
    "jump",
    "material",
    "clear_forces",
    "remove",
    "hand",
    "grab",
    "release",
    "target",
    "ease",
    "add",
    "freeze",
    "thaw",
    "define_material",
    "define_pair",
    "wind",
    "link",
    "unlink",
    "set_motor",
    "set_servo",
    "cancel",
    "every",
    "on_enter",
    "delay",
    "times",
    "seed",
    "done",
];

fn region(node: &Node) -> Read<Region> {
    if matches!(&node.value, Value::Text(text) if is_keyword(text, "everywhere")) {
        return Ok(Region::everywhere());
    }
    let Value::Table(_) = node.value else {
        return mismatch(node, "\"everywhere\", or a table with from and to, or with centre and radius");
    };
    if node.child("centre").or(node.child("radius")).is_some() {
        let fields = Fields::of(node, &["centre", "radius"])?;
        return Ok(Region::around(fields.need("centre", vector)?, fields.need("radius", number)?));
    }
    let fields = Fields::of(node, &["from", "to"])?;
    Ok(Region::between(fields.need("from", vector)?, fields.need("to", vector)?))
}

fn grab(node: &Node) -> Read<Grab> {
    let fields = Fields::of(node, &["point", "force", "torque"])?;
    Ok(Grab {
        point: fields.get("point", vector)?,
        force: fields.need("force", number)?,
        torque: fields.get("torque", number)?,
    })
}

fn target(node: &Node) -> Read<Box<Target>> {
    let fields = Fields::of(node, &["position", "rotation"])?;
    Ok(Box::new(Target { position: fields.get("position", vector)?, rotation: fields.get("rotation", rotation)? }))
}

/// One that is about no present body.
fn world_command(fields: &Fields<'_>, placed: &mut Placed) -> Read<Option<(&'static str, CommandKind)>> {
    let named = |node: &Node| {
        let (values, fields) = Material::read(node, Some("name"))?;
        Ok(CommandKind::DefineMaterial(fields.need("name", text)?, Box::new(values)))
    };
    let paired = |node: &Node| pair(node).map(|(names, values)| CommandKind::DefinePair(Box::new((names, values))));
    let kinds = [
        ("add", fields.get("add", |node| Ok(CommandKind::Add(Box::new(body(node, placed)?))))?),
        ("freeze", fields.get("freeze", |node| Ok(CommandKind::Freeze(Box::new(region(node)?))))?),
        ("thaw", fields.get("thaw", |node| Ok(CommandKind::Thaw(Box::new(region(node)?))))?),
        ("define_material", fields.get("define_material", named)?),
        ("define_pair", fields.get("define_pair", paired)?),
        ("wind", fields.get("wind", vector)?.map(CommandKind::Wind)),
        ("link", fields.get("link", link::read)?.map(|link| CommandKind::Link(Box::new(link)))),
        (
            "cancel",
            fields.get("cancel", |node| whole(node, "the number of a command that waits"))?.map(CommandKind::Cancel),
        ),
        ("unlink", fields.get("unlink", text)?.map(CommandKind::Unlink)),
        ("set_motor", fields.get("set_motor", link::read_motor_change)?.map(|drive| CommandKind::Drive(drive.into()))),
        ("set_servo", fields.get("set_servo", link::read_servo_change)?.map(|drive| CommandKind::Drive(drive.into()))),
    ];
    Ok(kinds.into_iter().find_map(|(key, kind)| Some((key, kind?))))
}

pub(super) fn command(node: &Node, placed: &mut Placed) -> Read<(Option<f64>, CommandKind)> {
    let fields = Fields::of(node, ACTION)?;
    let at = fields.get("at", number)?;
    match Routine::read(&fields, placed)? {
        Some(routine) => Ok((at, CommandKind::Routine(Box::new(routine)))),
        None => Ok((at, once(&fields, placed, false)?)),
    }
}

/// What is done once. If it `is_for_an_entrant`, it need name no body.
pub(super) fn once(fields: &Fields<'_>, placed: &mut Placed, is_for_an_entrant: bool) -> Read<CommandKind> {
    if let Some((verb, kind)) = world_command(fields, placed)? {
        return match fields.0.iter().find(|(key, _)| !is_keyword(key, "at") && !is_keyword(key, verb)) {
            Some((key, _)) => fault(key, format!("cannot go with {verb}; give it an action of its own")),
            None => Ok(kind),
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
        surface_velocity: fields.get("surface_velocity", vector)?,
        walk: fields.get("walk", vector)?,
        jump: fields.get("jump", number)?,
        material: fields.get("material", text)?,
        hand: fields.get("hand", text)?,
        grab: fields.get("grab", grab)?.map(Box::new),
        target: fields.get("target", target)?,
        eases: fields.get("ease", flag)?.unwrap_or(false),
        releases: fields.get("release", flag)?.unwrap_or(false),
        clears_forces: fields.get("clear_forces", flag)?.unwrap_or(false),
        removes: fields.get("remove", flag)?.unwrap_or(false),
    };
    let body =
        if is_for_an_entrant { fields.get("body", text)?.unwrap_or_default() } else { fields.need("body", text)? };
    Ok(CommandKind::Act(body, Box::new(action)))
}
