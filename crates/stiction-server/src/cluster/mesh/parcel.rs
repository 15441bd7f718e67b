//! What two nodes say to each other. Nodes of different releases meet in an upgrade, so these forms may only grow.

use std::sync::Arc;

use axum::body::Bytes;
use serde::{Deserialize, Serialize};
use tokio::sync::mpsc;

use crate::Error;
use crate::cluster::storage::Key;
use crate::cluster::tenancy::Reply;
use crate::cluster::to_json;
use crate::socket::View;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(in crate::cluster) enum Label {
    /// A pipe opens with one of these four. The first has a request's body.
    Request(Call),
    List,
    /// Answer once the world is served.
    Await(Arc<str>),
    Watch {
        world: Arc<str>,
        view: View,
        window: Option<u32>,
    },
    /// With a body.
    Reply {
        status: u16,
        content_type: Option<String>,
        is_repeat: bool,
    },
    /// This node does not serve the world now. What it has not answered has had no effect.
    Elsewhere,
    /// From a WebSocket's client: a command's text, or an acknowledgement of a frame.
    Command,
    Ack,
    /// The command has been carried out. It has the reply, if there is one.
    Done,
    /// For a WebSocket's client.
    Text,
    Binary,
    Close(u16),
}

#[derive(Clone, Serialize, Deserialize)]
pub(in crate::cluster) struct Call {
    pub world: Arc<str>,
    pub purpose: Purpose,
    pub method: String,
    pub uri: String,
    pub key: Option<Key>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(in crate::cluster) enum Purpose {
    Create,
    Read,
    Change,
    Remove,
}

#[derive(Clone)]
pub(in crate::cluster) struct Parcel {
    pub label: Label,
    pub bytes: Bytes,
}

impl From<Label> for Parcel {
    fn from(label: Label) -> Self {
        Self { label, bytes: Bytes::new() }
    }
}

impl From<Reply> for Parcel {
    fn from(Reply { status, content_type, is_repeat, body }: Reply) -> Self {
        Self { label: Label::Reply { status, content_type, is_repeat }, bytes: body }
    }
}

impl From<Error> for Reply {
    fn from(error: Error) -> Self {
        Self::json(error.status().as_u16(), to_json(&error.to_json()).into())
    }
}

impl Parcel {
    pub fn reply(self) -> Option<Reply> {
        let Label::Reply { status, content_type, is_repeat } = self.label else { return None };
        Some(Reply { status, content_type, is_repeat, body: self.bytes })
    }
}

/// One end of a conversation. Parcels come in order, and it ends at once if any is lost.
pub(in crate::cluster) struct Pipe {
    pub sender: mpsc::Sender<Parcel>,
    pub receiver: mpsc::Receiver<Parcel>,
}

impl Pipe {
    pub fn pair() -> [Self; 2] {
        let ((there, arrivals), (back, returns)) = (mpsc::channel(1), mpsc::channel(1));
        [Self { sender: there, receiver: returns }, Self { sender: back, receiver: arrivals }]
    }

    /// If the other end has gone, the next receive says so.
    pub async fn send(&self, parcel: impl Into<Parcel>) {
        let _ = self.sender.send(parcel.into()).await;
    }
}
