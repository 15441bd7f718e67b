//! The coordinator: it admits commands between frames, finds which bodies are near each other, holds the frame
//! barrier and publishes what bodies report. It computes no forces.

mod commands;
mod events;
mod frame;
mod handle;
mod phase;
mod proximity;
mod statistics;
#[cfg(test)]
mod tests;
mod world;

pub(crate) use events::TARGET;
pub use frame::{BodyKey, BodyState, Contact, Event, Frame};
pub use handle::{BodyHandle, Coordinator};
pub use phase::Phase;
pub use statistics::Statistics;
