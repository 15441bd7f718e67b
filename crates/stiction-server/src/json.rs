//! The JSON forms that routes and WebSockets share.

use serde::{Deserialize, Serialize, Serializer};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use stiction::{BodyKind, BodyState, Command, Contact, ContactState, DQuat, DVec3, Event, Receipt};

use crate::Error;
use crate::link::MagnetForm;
use crate::shape::{self, ShapeForm};
use crate::worlds::Batch;

pub(crate) fn read<'a, Input: Deserialize<'a>>(text: &'a str) -> Result<Input, Error> {
    serde_json::from_str(text).map_err(|error| match error.is_data() {
        true => Error::invalid(error.to_string()),
        false => Error::invalid(format!("not valid JSON: {error}")),
    })
}

/// One action, or a list of at most `most`.
pub(crate) fn read_actions(text: &str, most: usize) -> Result<Batch, Error> {
    if !text.trim_start().starts_with('[') {
        return Ok(Batch::of(vec![Command::from_json(text)?]));
    }
    let actions: Vec<&RawValue> = read(text)?;
    if actions.len() > most {
        return Err(batch_too_long(actions.len(), most));
    }
    let command = |(place, action): (usize, &RawValue)| {
        Command::from_json(action.get()).map_err(|error| Error::from(error).about(format_args!("action {place}")))
    };
    (1..).zip(actions).map(command).collect::<Result<_, _>>().map(Batch::of)
}

pub(crate) fn batch_too_long(count: usize, most: usize) -> Error {
    Error::invalid(format!("a batch holds at most {most} actions, not {count}"))
}

pub(crate) fn receipt(receipt: &Receipt) -> Value {
    json!({ "frame": receipt.frame(), "added": receipt.added().iter().map(|body| body.name()).collect::<Vec<_>>() })
}

pub(crate) fn hash(hash: u64) -> String {
    format!("{hash:016x}")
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
    #[serde(skip_serializing_if = "Option::is_none")]
    surface_velocity: Option<DVec3>,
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
            centre: Some(shape.centre()).filter(|centre| *centre != DVec3::ZERO),
            magnet: body.magnet().map(MagnetForm::of),
            material: body.material(),
            mass: body.mass(),
            sensor: body.is_sensor(),
            surface_velocity: Some(body.surface_velocity()).filter(|belt| *belt != DVec3::ZERO),
            data: body.data(),
        }
    }
}

/// How a body stands.
#[derive(PartialEq, Serialize)]
pub(crate) struct Motion {
    position: DVec3,
    rotation: [f64; 4],
    velocity: DVec3,
    angular_velocity: DVec3,
    resting: bool,
    frozen: bool,
    heat: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<f64>,
}

impl Motion {
    pub fn of(body: &BodyState) -> Self {
        Self {
            position: body.position(),
            rotation: body.rotation().to_array(),
            velocity: body.velocity(),
            angular_velocity: body.angular_velocity(),
            resting: body.is_resting(),
            frozen: body.is_frozen(),
            heat: body.friction_heat(),
            temperature: body.temperature(),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Serialize)]
pub(crate) struct ContactRow<'a> {
    pub bodies: [&'a str; 2],
    pub normal_load: f64,
    pub friction: f64,
    pub state: ContactState,
}

impl<'a> ContactRow<'a> {
    pub fn of(contact: Contact<'a>) -> Self {
        let (normal_load, friction) = (contact.normal_load(), contact.friction());
        Self { bodies: contact.bodies(), normal_load, friction, state: contact.state() }
    }
}

#[derive(Serialize)]
pub(crate) struct EventRow<'a> {
    frame: u64,
    time: f64,
    kind: &'static str,
    bodies: Vec<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    detail: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sound: Option<SoundRow>,
}

#[derive(Serialize)]
struct SoundRow {
    kind: &'static str,
    loudness: f64,
    pitch: f64,
    position: DVec3,
}

impl<'a> EventRow<'a> {
    pub fn of(event: &'a Event) -> Self {
        let bodies = [event.body()].into_iter().chain(event.other()).collect();
        let sound = event.sound().map(|sound| SoundRow {
            kind: sound.kind().as_str(),
            loudness: sound.loudness(),
            pitch: sound.pitch(),
            position: sound.position(),
        });
        Self {
            frame: event.frame(),
            time: event.time(),
            kind: event.kind().as_str(),
            bodies,
            detail: event.detail(),
            sound,
        }
    }
}
