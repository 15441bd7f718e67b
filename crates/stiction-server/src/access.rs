//! What the host's authorisation hook is asked.

use std::sync::Arc;

use axum::http::request::Parts;

/// What a request or a WebSocket command would do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Access {
    /// Read the server's health, statistics or built-in scenes. These name no world.
    Inspect,
    /// List the worlds, and so learn their ids.
    List,
    /// Make a world.
    Create,
    /// Read or watch a world, query it, or take its snapshot.
    Read,
    /// Send actions, add or remove bodies, or use a hand.
    Act,
    /// Step, play or pause.
    Control,
    /// Take a world back to its first state.
    Reset,
    /// Keep a world's last frames, rewind it, or send actions that are late.
    Rewind,
    /// Switch or read a world's history, which slows it.
    Trace,
    /// Remove a world.
    Delete,
}

/// A request that has passed the checks of host, origin and token. See [`crate::Builder::authorise`].
#[derive(Clone, Debug)]
pub struct Attempt {
    pub(crate) request: Arc<Parts>,
    pub(crate) world: Option<Arc<str>>,
    pub(crate) access: Access,
}

impl Attempt {
    /// The request's head, with what the host's own layers have added. For a command, that which opened its WebSocket.
    pub fn request(&self) -> &Parts {
        &self.request
    }

    /// The id that it names. There may be no such world.
    pub fn world(&self) -> Option<&str> {
        self.world.as_deref()
    }

    /// What it would do.
    pub fn access(&self) -> Access {
        self.access
    }
}
