//! What a client can send.

use axum::extract::ws::Utf8Bytes;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use stiction::{Command, DVec3};

use super::view::Change;
use crate::json::{self, RotationForm};
use crate::server::Shared;
use crate::worlds::Speed;
use crate::{Access, Error};

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum Order {
    Act {
        #[serde(deserialize_with = "actions")]
        action: Vec<Command>,
        as_of: Option<u64>,
    },
    Step {
        frames: u64,
    },
    Play {
        speed: Option<Speed>,
    },
    Pause {},
    Reset {},
    Rewind {
        frame: u64,
    },
    Grab {
        hand: String,
        body: String,
        force: f64,
        torque: Option<f64>,
        point: Option<DVec3>,
    },
    Move {
        hand: String,
        position: Option<DVec3>,
        rotation: Option<RotationForm>,
    },
    Release {
        hand: String,
    },
    View(Change),
    Ack {},
}

fn actions<'a, Input: Deserializer<'a>>(input: Input) -> Result<Vec<Command>, Input::Error> {
    json::read_actions(&Value::deserialize(input)?.to_string(), usize::MAX).map_err(serde::de::Error::custom)
}

impl Order {
    pub fn access(&self) -> Access {
        match self {
            Self::Rewind { .. } => Access::Rewind,
            Self::Act { .. } | Self::Grab { .. } | Self::Move { .. } | Self::Release { .. } => Access::Act,
            Self::Step { .. } | Self::Play { .. } | Self::Pause {} => Access::Control,
            Self::Reset {} => Access::Reset,
            Self::View(_) | Self::Ack {} => Access::Read,
        }
    }
}

/// A command, with the id that its reply is to carry.
pub(crate) struct Envelope {
    pub id: Option<Value>,
    pub order: Result<Order, Error>,
    /// As it came, for the node that has its world.
    #[cfg_attr(not(feature = "nats"), expect(dead_code))]
    pub text: Utf8Bytes,
}

impl Envelope {
    pub fn refused(error: Error) -> Self {
        Self { id: None, order: Err(error), text: Utf8Bytes::default() }
    }

    pub async fn read(server: &Shared, text: Utf8Bytes) -> Self {
        let (size, most) = (text.len(), server.limits.batch);
        server.worlds.loading.for_bytes(size, move || Ok(Self::parse(text, most))).await.unwrap_or_else(Self::refused)
    }

    /// A batch may have `most` actions.
    fn parse(text: Utf8Bytes, most: usize) -> Self {
        let mut fields: serde_json::Map<_, _> = match json::read(&text) {
            Ok(fields) => fields,
            Err(error) => return Self::refused(error),
        };
        let id = fields.remove("id");
        let order = match fields.get("action").and_then(Value::as_array).map(Vec::len) {
            Some(count) if count > most => Err(json::batch_too_long(count, most)),
            _ => Order::deserialize(Value::Object(fields)).map_err(|error| Error::invalid(error.to_string())),
        };
        Self { id, order, text }
    }
}
