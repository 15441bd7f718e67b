//! A snapshot's two sections.
//!
//! The description is JSON that every later release must read: add fields with defaults, and rename none. The solver's
//! state is for releases with the same [`crate::body::LAYOUT`] alone.

use glam::{DQuat, DVec3};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::body::{Hand, Push, SavedBehaviour};
use crate::mail::{Id, Turn};
use crate::mechanics::pose::Bounds;
use crate::mechanics::spatial::Spatial;

#[derive(Serialize, Deserialize)]
pub(super) struct Description {
    /// A scene with no bodies.
    pub rules: Box<RawValue>,
    pub next_id: Id,
    pub departed_heat: f64,
    /// In order of id.
    pub bodies: Vec<BodyEntry>,
    /// Commands for the next frame, each with the body that it acts on. The rest already shows what they define or remove.
    pub pending: Vec<(Option<Id>, Box<RawValue>)>,
    /// Commands for later frames.
    pub timeline: Vec<Box<RawValue>>,
    /// Their numbers, which rise, and the last that was given. Without these they are counted from 1.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub timeline_numbers: Vec<u64>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub last_command: u64,
    /// Each link's number, and the link in a scene's form.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub links: Vec<(u32, Box<RawValue>)>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub next_link: u32,
    /// The bodies that have yet to hear of a change in their links.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub relinked: Vec<Id>,
}

fn is_default<Field: Default + PartialEq>(field: &Field) -> bool {
    *field == Field::default()
}

#[derive(Serialize, Deserialize)]
pub(super) struct BodyEntry {
    pub id: Id,
    pub first_frame: u64,
    /// In a scene's form, as it now stands, but for its data.
    pub body: Box<RawValue>,
    /// One value or none, so that a null is kept.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub data: Vec<Value>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub heat: f64,
    /// The joules of heat that it has gained, and those that it has lost to the air.
    #[serde(default, skip_serializing_if = "is_default")]
    pub warmth: [f64; 2],
    /// The share of its friction that heat has taken, as its neighbours know it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub fading: f32,
    /// It has yet to take part in a frame.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_fresh: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_frozen: bool,
    /// It has been removed, and has yet to tell its neighbours.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_departing: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub forces: Vec<Force>,
    /// The command that would take it on to the target that it is moving to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<Box<RawValue>>,
    /// Each one's name, and whether it has an owner.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hands: Vec<(String, bool)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub behaviours: Vec<SavedBehaviour>,
}

/// A push as it stands. For a hand, the force and the torque are the last that it exerted.
#[derive(Serialize, Deserialize)]
pub(super) struct Force {
    force: DVec3,
    torque: DVec3,
    force_ramp: DVec3,
    torque_ramp: DVec3,
    point: DVec3,
    /// Those left, or none for ever.
    frames: Option<f64>,
    hand: Option<Hold>,
}

#[derive(Serialize, Deserialize)]
struct Hold {
    name: String,
    force: f64,
    torque: f64,
    position: DVec3,
    rotation: Option<DQuat>,
}

impl Force {
    pub fn of(push: Push, frame: u64, rate: f64) -> Self {
        let done = frame.saturating_sub(push.first_frame) as f64;
        let (Spatial { linear: force, angular: torque }, ramp) = (push.initial + push.ramp * (done / rate), push.ramp);
        let frames = push.frames.is_finite().then_some(push.frames - done);
        let hand = push.hand.map(|hand| {
            let Hand { name, force, torque, position, rotation } = *hand;
            Hold { name, force, torque, position, rotation }
        });
        Self { force, torque, force_ramp: ramp.linear, torque_ramp: ramp.angular, point: push.point, frames, hand }
    }

    pub fn push(self, frame: u64) -> Push {
        let hand = |Hold { name, force, torque, position, rotation }| {
            Box::new(Hand { name, force, torque, position, rotation })
        };
        Push {
            initial: Spatial::new(self.force, self.torque),
            ramp: Spatial::new(self.force_ramp, self.torque_ramp),
            point: self.point,
            first_frame: frame,
            frames: self.frames.unwrap_or(f64::INFINITY),
            hand: self.hand.map(hand),
            is_of_legs: false,
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Solver<'a> {
    /// In the order of the description's.
    #[serde(borrow)]
    pub bodies: Vec<Whole<'a>>,
    pub bookings: Vec<(Turn, Vec<Id>)>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Whole<'a> {
    /// Empty for a body whose task has failed.
    #[serde(serialize_with = "as_bytes")]
    pub state: &'a [u8],
    pub bounds: Option<Bounds>,
    pub near: Vec<Id>,
}

/// In one copy, where serde would take a slice byte by byte.
fn as_bytes<Output: serde::Serializer>(bytes: &&[u8], output: Output) -> Result<Output::Ok, Output::Error> {
    output.serialize_bytes(bytes)
}
