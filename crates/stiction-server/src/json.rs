//! The JSON forms that routes and WebSockets share.

use serde::{Deserialize, Serialize, Serializer};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use stiction::{BodyKind, BodyState, Command, Contact, ContactState, DQuat, DVec3, Event, Receipt, Shape};

use crate::Error;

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

/// A shape as a scene writes it.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum ShapeForm {
    Box(DVec3),
    Sphere(f64),
    Capsule { radius: f64, height: f64 },
    Cylinder { radius: f64, height: f64 },
    Plane,
}

impl ShapeForm {
    fn of(shape: Shape) -> Option<Self> {
        Some(match shape {
            Shape::Cuboid(edges) => Self::Box(edges),
            Shape::Sphere(radius) => Self::Sphere(radius),
            Shape::Capsule { radius, height } => Self::Capsule { radius, height },
            Shape::Cylinder { radius, height } => Self::Cylinder { radius, height },
            Shape::Plane => Self::Plane,
            _ => return None,
        })
    }

    pub fn shape(&self) -> Shape {
        match *self {
            Self::Box(edges) => Shape::Cuboid(edges),
            Self::Sphere(radius) => Shape::Sphere(radius),
            Self::Capsule { radius, height } => Shape::Capsule { radius, height },
            Self::Cylinder { radius, height } => Shape::Cylinder { radius, height },
            Self::Plane => Shape::Plane,
        }
    }
}

/// A rotation as a scene writes it.
#[derive(Deserialize)]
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
        Self {
            number: body.number(),
            name: body.name(),
            kind: match body.kind() {
                BodyKind::Dynamic => "dynamic",
                BodyKind::Kinematic => "kinematic",
                _ => "fixed",
            },
            shape: ShapeForm::of(body.shape()),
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
}

impl<'a> EventRow<'a> {
    pub fn of(event: &'a Event) -> Self {
        let bodies = [event.body()].into_iter().chain(event.other()).collect();
        Self { frame: event.frame(), time: event.time(), kind: event.kind().as_str(), bodies, detail: event.detail() }
    }
}
