//! `tracing-subscriber` layers that turn a world's events into something to read.
//!
//! Each layer filters for itself, so it can join the host's subscriber without changing what other layers see. To
//! trace one world with nothing global installed, give a subscriber to [`crate::Coordinator::trace_to`].

mod record;
mod text;
mod why;

pub use why::{Cause, CauseKind, Force, Grip, History, Method, Source, Why};
