//! A rigid-body engine in which every body is an actor.
//!
//! Each body is a tokio task that owns its state and its list of neighbours. Bodies exchange normal loads, friction
//! and changes of state as messages, and meet at the [`Coordinator`]'s barrier each frame. Units are SI, and y is up.
//!
//! ```
//! use std::time::Duration;
//! use stiction::{Body, Coordinator, Scene};
//!
//! # #[tokio::main]
//! # async fn main() -> Result<(), stiction::Error> {
//! let world = Coordinator::start(Scene::new().with(Body::ground()))?;
//! let block = world.add(Body::cuboid([1.0, 0.2, 1.0]).mass(2.0).at([0.0, 0.1, 0.0])).await?;
//! block.impulse([8.0, 0.0, 0.0]).await?;
//! let frame = world.run_for(Duration::from_secs(2)).await?;
//!
//! // It slides v² / 2μg.
//! let distance = frame.body(&block)?.position().x;
//! assert!((distance - 4.0 * 4.0 / (2.0 * 0.5 * 9.81)).abs() < 1e-3);
//! # Ok(())
//! # }
//! ```

#![cfg_attr(not(all(feature = "gltf", feature = "urdf")), allow(dead_code, reason = "the formats share helpers"))]

#[cfg(feature = "gltf")]
mod animation;
pub mod blocking;
mod body;
mod cache;
mod coordinator;
mod crowd;
mod error;
pub mod json;
pub mod limits;
mod mail;
mod mechanics;
mod scene;
mod text;
pub mod trace;
mod wide;
mod words;

#[cfg(feature = "gltf")]
pub use animation::Animation;
pub use body::{Behaviour, ContactState, Context, EventKind, Peer, Signal};
pub use coordinator::{
    Appending, BodyHandle, BodyKey, BodyState, Builder, CommandLog, Contact, Coordinator, Event, Filter, Frame, Hand,
    Hit, Hold, Interest, Journal, JournalEntry, LinkState, Pace, Phase, Receipt, Snapshot, Statistics, Status,
    Subscription, Undone, Update, Waiting,
};
pub use crowd::{Crowd, CrowdKind};
pub use error::{Error, InputError};
pub use glam::{DQuat, DVec3};
pub use mechanics::contact::surface::{Combine, FrictionLaw};
pub use mechanics::effects::drag::Drag;
pub use mechanics::effects::magnet::{Magnet, Pole};
pub use mechanics::effects::sound::{Sound, SoundKind};
pub use mechanics::link::LinkKind;
pub use scene::shape::{Compound, HeightField, Hull, Mesh, Part, Shape};
pub use scene::{
    Action, Body, BodyKind, Bound, Character, Command, Freedom, Grab, Link, LinkEnd, Material, Model, Placement,
    Region, Scene, SceneFile, Servo, SoftBody, Target, Travel,
};
pub use serde_json::Value;
pub use text::decode_text;
