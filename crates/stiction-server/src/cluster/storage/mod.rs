//! What NATS keeps of a world: its journal, its checkpoints, and the answers to requests that had a key.

mod answers;
mod checkpoints;
mod journal;
mod ledger;

use axum::http::StatusCode;

pub(super) use answers::{Key, REMEMBERED, note_removal, was_removed};
pub(super) use checkpoints::{Scraps, delete_objects};
pub(super) use journal::{Tempo, world_ids};
pub(super) use ledger::{Ledger, read_world};

use crate::Error;

fn unreadable(id: &str, cause: impl std::fmt::Display) -> Error {
    Error::new(StatusCode::CONFLICT, "unreadable", format!("world {id} on NATS: {cause}; it is left as it is"))
}
