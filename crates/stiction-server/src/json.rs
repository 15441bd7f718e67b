//! The JSON forms that routes and WebSockets share.

use serde::{Deserialize, Serialize, Serializer};
use serde_json::value::RawValue;
use serde_json::{Value, json};
pub(crate) use stiction::json::{ContactRow, EventRow, LinkRow, Motion, hash};
use stiction::{BodyKind, BodyState, Command, DQuat, DVec3, Receipt, Undone};

use crate::Error;
use crate::link::MagnetForm;
use crate::shape::{self, ShapeForm};

pub(crate) fn read<'a, Input: Deserialize<'a>>(text: &'a str) -> Result<Input, Error> {
    serde_json::from_str(text).map_err(|error| match error.is_data() {
        true => Error::invalid(error.to_string()),
        false => Error::invalid(format!("not valid JSON: {error}")),
    })
}

/// One action, or a list of at most `most`.
pub(crate) fn read_actions(text: &str, most: usize) -> Result<Vec<Command>, Error> {
    if !text.trim_start().starts_with('[') {
        return Ok(vec![Command::from_json(text)?]);
    }
    let actions: Vec<&RawValue> = read(text)?;
    if actions.len() > most {
        return Err(batch_too_long(actions.len(), most));
    }
    let command = |(place, action): (usize, &RawValue)| {
        Command::from_json(action.get()).map_err(|error| Error::from(error).about(format_args!("action {place}")))
    };
    (1..).zip(actions).map(command).collect()
}

pub(crate) fn batch_too_long(count: usize, most: usize) -> Error {
    Error::invalid(format!("a batch holds at most {most} actions, not {count}"))
}

pub(crate) fn receipt(receipt: &Receipt) -> Value {
    let added: Vec<&str> = receipt.added().iter().map(|body| body.name()).collect();
    let mut answer = json!({ "frame": receipt.frame(), "added": added });
    if !receipt.waiting().is_empty() {
        answer["waiting"] = receipt.waiting().into();
    }
    answer
}

pub(crate) fn rewound(frame: u64, undone: &[Undone]) -> Result<Value, Error> {
    let row = |one: &Undone| Ok(json!({ "frame": one.frame, "action": read::<Value>(&one.command.to_json())? }));
    Ok(json!({ "frame": frame, "undone": undone.iter().map(row).collect::<Result<Vec<_>, Error>>()? }))
}

/// Pairs that are written as an object, in their order.
pub(crate) struct Object<'a, Entry>(pub Vec<(&'a str, Entry)>);

impl<Entry: Serialize> Serialize for Object<'_, Entry> {
    fn serialize<Output: Serializer>(&self, output: Output) -> Result<Output::Ok, Output::Error> {
        output.collect_map(self.0.iter().map(|(key, entry)| (key, entry)))
    }
}

/// A rotation as a scene writes it.
#[derive(Serialize, Deserialize)]
#[serde(untagged, deny_unknown_fields, expecting = "a rotation must be [x, y, z, w], or have an axis and degrees")]
pub(crate) enum RotationForm {
    Quaternion([f64; 4]),
    About { axis: DVec3, degrees: f64 },
}

impl RotationForm {
    /// The engine checks a quaternion where it is used.
    pub fn rotation(self) -> Result<DQuat, Error> {
        match self {
            Self::Quaternion(parts) => Ok(DQuat::from_array(parts)),
            Self::About { axis, degrees } => {
                let axis = axis.try_normalize().ok_or_else(|| Error::invalid("rotation.axis: must not be zero"))?;
                Ok(DQuat::from_axis_angle(axis, degrees.to_radians()))
            }
        }
    }
}

/// What a body is.
#[derive(Serialize)]
pub(crate) struct Description<'a> {
    number: u32,
    name: &'a str,
    kind: &'static str,
    shape: Option<ShapeForm>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    surfaces: Vec<Vec<[u32; 3]>>,
    /// Of mass, unless that is the shape's origin.
    #[serde(skip_serializing_if = "Option::is_none")]
    centre: Option<DVec3>,
    #[serde(skip_serializing_if = "Option::is_none")]
    magnet: Option<MagnetForm>,
    material: &'a str,
    mass: Option<f64>,
    sensor: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    character: bool,
    /// It collides with nothing.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    intangible: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    surface_velocity: Option<DVec3>,
    #[serde(skip_serializing_if = "Option::is_none")]
    look: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    data: Option<&'a Value>,
}

impl<'a> Description<'a> {
    pub fn of(body: &'a BodyState) -> Self {
        let shape = body.shape();
        Self {
            number: body.number(),
            name: body.name(),
            kind: match body.kind() {
                BodyKind::Dynamic => "dynamic",
                BodyKind::Kinematic => "kinematic",
                _ => "fixed",
            },
            shape: ShapeForm::of(&shape),
            surfaces: shape::surfaces(&shape),
            centre: Some(body.centre_of_mass()).filter(|centre| *centre != DVec3::ZERO),
            magnet: body.magnet().map(MagnetForm::of),
            material: body.material(),
            mass: body.mass(),
            sensor: body.is_sensor(),
            character: body.character().is_some(),
            intangible: body.groups() == 0 && !body.is_sensor(),
            surface_velocity: Some(body.surface_velocity()).filter(|belt| *belt != DVec3::ZERO),
            look: body.look(),
            data: body.data(),
        }
    }
}
