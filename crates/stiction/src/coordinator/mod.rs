//! The coordinator: it admits commands between frames, finds which bodies are near each other, holds the frame
//! barrier and publishes what bodies report. It computes no forces.

mod admit;
mod assemblies;
mod batch_validator;
mod behaviours;
mod board;
mod body_handle;
mod body_state;
mod builder;
mod driver;
mod event;
mod feed;
mod frame;
mod hand;
mod handle;
mod id_map;
mod link_state;
mod links;
mod log;
mod members;
mod orders;
mod pace;
mod phase;
mod proximity;
mod query;
mod register;
mod reports;
mod snapshot;
mod statistics;
mod subscription;
#[cfg(test)]
mod tests;
mod traces;
mod unnamed;
mod validator;
mod watchdog;
mod world;

pub use body_handle::{BodyHandle, Receipt};
pub use body_state::{BodyState, Contact};
pub use builder::Builder;
pub use event::Event;
pub use frame::{BodyKey, Frame};
pub use hand::Hand;
pub use handle::Coordinator;
pub use link_state::LinkState;
pub use log::CommandLog;
pub use pace::{Pace, Status};
pub use phase::Phase;
pub use query::{Filter, Hit};
pub use snapshot::Snapshot;
pub use statistics::Statistics;
pub use subscription::{Interest, Subscription, Update};
pub(crate) use traces::TARGET;
