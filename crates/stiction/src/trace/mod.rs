//! `tracing-subscriber` layers that turn a world's events into something to read.
//!
//! Each layer filters for itself, so it can join the host's subscriber without changing what other layers see. To
//! trace one world with nothing global installed, give a subscriber to [`crate::Coordinator::trace_to`].

mod accounts;
pub mod chart;
mod flow;
mod label;
mod output;
mod plot;
mod record;
mod selection;
mod text;
mod timeline;
mod why;

pub use flow::{Flow, FlowBuilder, Format, Kind};
pub use plot::Plot;
pub use timeline::{Timeline, TimelineBuilder};
pub use why::{Cause, CauseKind, Force, Grip, History, Method, Source, Why};
