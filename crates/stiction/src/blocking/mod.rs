//! A front for synchronous programs. Each call waits, and otherwise does what its namesake in the crate's root does.
//!
//! ```
//! use std::time::Duration;
//! use stiction::blocking::Coordinator;
//! use stiction::{Body, Scene};
//!
//! # fn main() -> Result<(), stiction::Error> {
//! let world = Coordinator::start(Scene::new().with(Body::ground()))?;
//! let block = world.add(Body::cuboid([1.0, 0.2, 1.0]).mass(2.0).at([0.0, 0.1, 0.0]))?;
//! block.impulse([8.0, 0.0, 0.0])?;
//! let frame = world.run_for(Duration::from_secs(2))?;
//!
//! // It slides v² / 2μg.
//! assert!((frame.body(&block)?.position().x - 4.0 * 4.0 / (2.0 * 0.5 * 9.81)).abs() < 1e-3);
//! # Ok(())
//! # }
//! ```
//!
//! Each world runs on threads of its own. A call from an async task therefore works, though it holds up that task's
//! worker. A call from a world's own thread, in a behaviour or a tracing layer, would wait for itself, and is refused.

mod body_handle;
mod builder;
mod coordinator;
mod subscription;
mod wait;

pub use body_handle::{BodyHandle, Hand, Receipt};
pub use builder::Builder;
pub use coordinator::Coordinator;
pub use subscription::Subscription;
pub(crate) use wait::forbid_on_this_thread;
