//! From a [`Scene`] to the text of its file.
//!
//! Each struct is taken apart in full, so that a new field cannot be forgotten here.

use std::fmt::{self, Display, Formatter};

use glam::{DQuat, DVec3};
use serde_json::{Value, json};

use super::check::Rotation;
use super::read::{AXES, FORMAT, KINDS, POLES, RULES};
use super::region::Extent;
use super::{Action, Body, BodyKind, Character, CommandKind, Grab, Material, Region, Scene, Target, link};
use crate::mechanics::effects::magnet::Magnet;
use crate::mechanics::shape::solid::Solid;

/// A checked scene, displayed with a line for each material, pair, body and action.
pub(super) struct Json<'a>(pub &'a Scene);

impl Display for Json<'_> {
    fn fmt(&self, output: &mut Formatter<'_>) -> fmt::Result {
        let Scene {
            gravity,
            rate,
            allows_rest,
            wind,
            climate,
            has_sound,
            kept_frames,
            combine,
            materials,
            pairs,
            bodies,
            links,
            timeline,
            description,
            seconds,
            looks,
            parameters: _,
            systems: _,
            warnings: _,
            imported: _,
        } = self.0;
        let world = Table::default()
            .with("gravity", Some(gravity.to_array()))
            .with("rate", Some(*rate))
            .with("combine", keyword(RULES, *combine))
            .with("rest", Some(*allows_rest))
            .with_vector("wind", unless_zero(*wind))
            .with("air_temperature", climate.map(|air| air.temperature))
            .with("cooling", climate.map(|air| air.cooling))
            .with("sound", has_sound.then_some(true))
            .with("keep_frames", Some(*kept_frames).filter(|frames| *frames > 0));
        let head = Table::default()
            .with("format", Some(FORMAT as u64))
            .with("description", description.as_deref())
            .with("seconds", *seconds);
        write!(output, "{{{},\n\"world\": {world}", head.0)?;
        let materials = materials.iter().map(|(name, values)| format!("{}: {}", json!(name), material(values)));
        section(output, "materials", ['{', '}'], materials)?;
        let pairs = pairs.iter().map(|(names, values)| material(values).with("materials", Some(&names[..])));
        section(output, "pairs", ['[', ']'], pairs)?;
        section(output, "bodies", ['[', ']'], bodies.iter().map(body))?;
        if !links.is_empty() {
            section(output, "links", ['[', ']'], links.iter().map(link::write))?;
        }
        section(output, "actions", ['[', ']'], timeline.iter().map(|(at, what)| command(Some(*at), what)))?;
        if !looks.is_empty() {
            write!(output, ",\n\"artwork\": {}", super::look::write(looks))?;
        }
        writeln!(output, "}}")
    }
}

fn section(
    output: &mut Formatter<'_>,
    key: &str,
    [open, close]: [char; 2],
    lines: impl Iterator<Item = impl Display>,
) -> fmt::Result {
    write!(output, ",\n\"{key}\": {open}")?;
    for (index, line) in lines.enumerate() {
        write!(output, "{}\n  {line}", if index == 0 { "" } else { "," })?;
    }
    write!(output, "{close}")
}

/// The entries of an object, in the order given. serde_json's own would sort them.
#[derive(Default)]
pub(super) struct Table(String);

impl Table {
    pub fn with(self, key: &str, value: Option<impl Into<Value>>) -> Self {
        match value {
            Some(value) => self.with_json(key, value.into()),
            None => self,
        }
    }

    pub fn with_vector(self, key: &str, vector: Option<DVec3>) -> Self {
        self.with(key, vector.map(|vector| vector.to_array()))
    }

    pub fn with_table(self, key: &str, table: Option<Self>) -> Self {
        table.into_iter().fold(self, |outer, table| outer.with_json(key, table))
    }

    /// With the entries of `other` after its own.
    pub fn and(self, other: Self) -> Self {
        Self([self.0, other.0].iter().filter(|entries| !entries.is_empty()).cloned().collect::<Vec<_>>().join(","))
    }

    pub fn with_json(self, key: &str, json: impl Display) -> Self {
        Self(format!("{}{}\"{key}\":{json}", self.0, if self.0.is_empty() { "" } else { "," }))
    }
}

impl Display for Table {
    fn fmt(&self, output: &mut Formatter<'_>) -> fmt::Result {
        write!(output, "{{{}}}", self.0)
    }
}

pub(super) fn keyword<Meaning: PartialEq>(known: &[(&'static str, Meaning)], meaning: Meaning) -> Option<&'static str> {
    known.iter().find(|entry| entry.1 == meaning).map(|entry| entry.0)
}

/// By their bits, since the state hash tells -0 from 0.
fn are_identical<const COUNT: usize>(first: [f64; COUNT], second: [f64; COUNT]) -> bool {
    first.map(f64::to_bits) == second.map(f64::to_bits)
}

fn unless_zero(vector: DVec3) -> Option<DVec3> {
    (!are_identical(vector.to_array(), [0.0; 3])).then_some(vector)
}

pub(super) fn turn(rotation: Rotation) -> Value {
    match rotation {
        Rotation::About { axis, degrees } => json!({ "axis": axis.to_array(), "degrees": degrees }),
        Rotation::Quaternion(turn) => json!(turn.to_array()),
    }
}

fn material(values: &Material) -> Table {
    values.entries().into_iter().fold(Table::default(), |table, (key, value)| table.with_json(key, value))
}

pub(super) fn group_numbers(bits: u32) -> Vec<u32> {
    (0..32).filter(|group| bits >> group & 1 == 1).collect()
}

pub(super) fn body(body: &Body) -> Table {
    let Body {
        name,
        kind,
        solid,
        material,
        mass,
        centre_of_mass,
        inertia,
        locks,
        gravity_scale,
        character,
        position,
        rotation,
        velocity,
        surface_velocity,
        is_sensor,
        groups,
        collides_with,
        family,
        look,
        data,
        drag,
        magnet,
        temperature,
    } = body;
    let magnet = magnet.map(|Magnet { pull, range, pole }| match pole.and_then(|pole| keyword(POLES, pole)) {
        Some(pole) => json!({ "pull": pull, "range": range, "pole": pole }),
        None => json!({ "pull": pull, "range": range }),
    });
    let axes = |locked: [bool; 3]| {
        let named: Vec<&str> = AXES.iter().filter(|(_, axis)| locked[*axis]).map(|(name, _)| *name).collect();
        (!named.is_empty()).then_some(named)
    };
    let starts_fixed = *is_sensor || matches!(solid.described(), Solid::Mesh(_));
    let is_upright =
        matches!(rotation, Rotation::Quaternion(turn) if are_identical(turn.to_array(), DQuat::IDENTITY.to_array()));
    Table::default()
        .with("name", name.as_deref())
        .with("kind", keyword(KINDS, *kind).filter(|_| *kind != BodyKind::Dynamic || starts_fixed))
        .with("shape", Some(super::shape::write(solid.described())))
        .with("material", material.as_deref())
        .with("mass", *mass)
        .with_vector("centre_of_mass", *centre_of_mass)
        .with("inertia", inertia.map(|parts| parts.map(|part| part.to_array()).concat()))
        .with("lock_rotation", axes(locks.rotation))
        .with("lock_translation", axes(locks.translation))
        .with("gravity_scale", Some(*gravity_scale).filter(|scale| *scale != 1.0))
        .with_table("character", character.map(Character::write))
        .with_vector("position", Some(*position))
        .with("rotation", (!is_upright).then(|| turn(*rotation)))
        .with_vector("velocity", unless_zero(velocity.linear))
        .with_vector("angular_velocity", unless_zero(velocity.angular))
        .with_vector("surface_velocity", unless_zero(*surface_velocity))
        .with("sensor", is_sensor.then_some(true))
        .with("groups", (*groups != 1).then(|| group_numbers(*groups)))
        .with("collides_with", (*collides_with != u32::MAX).then(|| group_numbers(*collides_with)))
        .with(
            "drag",
            drag.map(|drag| json!({ "linear": drag.linear, "quadratic": drag.quadratic, "angular": drag.angular })),
        )
        .with("family", family.as_deref())
        .with("look", look.as_deref())
        .with("magnet", magnet)
        .with("temperature", *temperature)
        .with("data", data.as_deref().cloned())
}

fn region(Region(extent): &Region) -> Value {
    match extent {
        Extent::Everywhere => json!("everywhere"),
        Extent::Between(from, to) => json!({ "from": from.to_array(), "to": to.to_array() }),
        Extent::Around(centre, radius) => json!({ "centre": centre.to_array(), "radius": radius }),
    }
}

pub(super) fn command(at: Option<f64>, kind: &CommandKind) -> Table {
    let table = Table::default().with("at", at);
    match kind {
        CommandKind::Add(added) => table.with_json("add", body(added)),
        CommandKind::Act(name, action) => {
            effects(table.with("body", Some(name.as_str()).filter(|name| !name.is_empty())), action)
        }
        CommandKind::Freeze(frozen) => table.with_json("freeze", region(frozen)),
        CommandKind::Thaw(thawed) => table.with_json("thaw", region(thawed)),
        CommandKind::DefineMaterial(name, values) => {
            table.with_json("define_material", material(values).with("name", Some(&**name)))
        }
        CommandKind::DefinePair(pair) => {
            table.with_json("define_pair", material(&pair.1).with("materials", Some(&pair.0[..])))
        }
        CommandKind::Wind(wind) => table.with_vector("wind", Some(*wind)),
        CommandKind::Link(added) => table.with_json("link", link::write(added)),
        CommandKind::Cancel(number) => table.with("cancel", Some(*number)),
        CommandKind::Unlink(name) => table.with("unlink", Some(name.as_str())),
        CommandKind::Drive(drive) => table.with_json(drive.verb(), link::write_drive(drive)),
        CommandKind::Routine(routine) => table.and(routine.write()),
    }
}

fn effects(table: Table, action: &Action) -> Table {
    let Action {
        impulse,
        angular_impulse,
        force,
        torque,
        force_ramp,
        torque_ramp,
        point,
        duration,
        until,
        velocity,
        angular_velocity,
        position,
        rotation,
        surface_velocity,
        walk,
        jump,
        ref material,
        ref hand,
        ref grab,
        ref target,
        eases,
        releases,
        clears_forces,
        removes,
    } = *action;
    let table = match grab.as_deref() {
        Some(&Grab { point, force, torque }) => table.with_json(
            "grab",
            Table::default().with_vector("point", point).with("force", Some(force)).with("torque", torque),
        ),
        None => table,
    };
    let table = match target.as_deref() {
        Some(&Target { position, rotation }) => table.with_json(
            "target",
            Table::default().with_vector("position", position).with("rotation", rotation.map(turn)),
        ),
        None => table,
    };
    table
        .with("hand", hand.as_deref())
        .with("ease", eases.then_some(true))
        .with("release", releases.then_some(true))
        .with_vector("impulse", impulse)
        .with_vector("angular_impulse", angular_impulse)
        .with_vector("force", force)
        .with_vector("torque", torque)
        .with_vector("force_ramp", force_ramp)
        .with_vector("torque_ramp", torque_ramp)
        .with_vector("point", point)
        .with("duration", duration)
        .with("until", until)
        .with_vector("velocity", velocity)
        .with_vector("angular_velocity", angular_velocity)
        .with_vector("position", position)
        .with("rotation", rotation.map(turn))
        .with_vector("surface_velocity", surface_velocity)
        .with_vector("walk", walk)
        .with("jump", jump)
        .with("material", material.as_deref())
        .with("clear_forces", clears_forces.then_some(true))
        .with("remove", removes.then_some(true))
}
