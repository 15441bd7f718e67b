//! What a server accepts.

use std::time::Duration;

use serde::{Serialize, Serializer};

/// Keeps sums and products of limits, and deadlines, far from overflow.
const LARGEST: usize = usize::MAX >> 8;
const LONGEST: Duration = Duration::from_secs(365 * 24 * 3600);

/// A server's limits. `docs/server.md` lists the defaults, and what happens past each.
#[derive(Clone, Copy, Debug, Serialize)]
#[must_use]
pub struct Limits {
    pub(crate) request_bytes: usize,
    pub(crate) snapshot_bytes: usize,
    pub(crate) message_bytes: usize,
    pub(crate) bodies: usize,
    pub(crate) links: usize,
    pub(crate) triangles: usize,
    pub(crate) worlds: usize,
    pub(crate) frames_a_step: usize,
    pub(crate) batch: usize,
    pub(crate) connections: usize,
    pub(crate) sockets: usize,
    pub(crate) hands: usize,
    pub(crate) backlog: usize,
    pub(crate) histories: usize,
    #[serde(rename = "patience_seconds", serialize_with = "seconds")]
    pub(crate) patience: Duration,
    #[serde(rename = "history_idle_seconds", serialize_with = "seconds")]
    pub(crate) history_idle: Duration,
}

fn seconds<Output: Serializer>(time: &Duration, output: Output) -> Result<Output::Ok, Output::Error> {
    output.serialize_f64(time.as_secs_f64())
}

/// Within what a timer can be set to.
pub(crate) fn usable(time: Duration) -> Duration {
    time.clamp(Duration::from_millis(1), LONGEST)
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            request_bytes: 8 << 20,
            snapshot_bytes: 128 << 20,
            message_bytes: 256 << 10,
            bodies: 20_000,
            links: 200_000,
            triangles: 1_000_000,
            worlds: 2048,
            frames_a_step: 100_000,
            batch: 10_000,
            connections: 2048,
            sockets: 1024,
            hands: 8,
            backlog: 256,
            histories: 8,
            patience: Duration::from_secs(30),
            history_idle: Duration::from_secs(60),
        }
    }
}

macro_rules! counts {
    ($($(#[$documentation:meta])* $name:ident,)*) => {$(
        $(#[$documentation])*
        pub fn $name(self, most: usize) -> Self {
            Self { $name: most.min(LARGEST), ..self }
        }
    )*};
}

impl Limits {
    counts! {
        /// Bytes in a request's body, unless it is a snapshot.
        request_bytes,
        /// Bytes in a posted snapshot.
        snapshot_bytes,
        /// Bytes in a WebSocket message from a client.
        message_bytes,
        /// Bodies in a world that the server starts, with those that its scene adds later.
        bodies,
        /// Links in a world, with those of its soft bodies and those that wait for their time.
        links,
        /// Triangles in all the hulls, compounds, meshes and height fields of a world.
        triangles,
        /// Worlds at once.
        worlds,
        /// Frames in one step.
        frames_a_step,
        /// Actions in one batch.
        batch,
        /// Connections to [`crate::Server::serve`], WebSockets included.
        connections,
        /// WebSockets at once.
        sockets,
        /// Hands on one WebSocket.
        hands,
        /// Frames that a world keeps for clients who lag. See [`stiction::Builder::backlog`].
        backlog,
        /// Worlds whose history is on at once.
        histories,
    }

    /// How long a peer may take to send a request's head or its body, to take any output, or to answer a ping.
    pub fn patience(self, time: Duration) -> Self {
        Self { patience: usable(time), ..self }
    }

    /// How long a world's history stays on after it was last asked for.
    pub fn history_idle(self, time: Duration) -> Self {
        Self { history_idle: usable(time), ..self }
    }
}
