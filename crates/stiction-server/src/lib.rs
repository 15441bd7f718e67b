//! Stiction's worlds over HTTP and WebSocket, as an axum router. `docs/server.md` gives the routes and the protocol.
//!
//! ```
//! use stiction::{Body, Coordinator, Scene};
//! use stiction_server::{Access, Error, Server};
//!
//! # #[tokio::main]
//! # async fn main() -> Result<(), Error> {
//! let server = Server::builder()
//!     .authorise(|attempt| async move {
//!         match attempt.access() {
//!             Access::Read | Access::Act => Ok(()),
//!             _ => Err(Error::forbidden("guests may only watch and push")),
//!         }
//!     })
//!     .build()
//!     .await?;
//! server.insert("lobby", Coordinator::start(Scene::new().with(Body::ground()))?).await?;
//! let application: axum::Router = axum::Router::new().nest("/physics", server.router());
//! assert_eq!(server.list(), ["lobby"]);
//! # Ok(())
//! # }
//! ```

mod access;
mod builder;
mod caller;
#[cfg(feature = "nats")]
mod cluster;
mod error;
mod guard;
mod json;
mod limits;
mod link;
mod listen;
mod routes;
mod server;
mod shape;
mod socket;
mod store;
mod upload;
mod viewer;
mod work;
mod worlds;

pub use access::{Access, Attempt};
pub use builder::Builder;
#[cfg(feature = "nats")]
pub use cluster::Nats;
pub use error::Error;
pub use limits::Limits;
pub use server::Server;
