//! Requests and WebSockets between nodes. The node that a client calls checks it, and the world's owner answers.

mod attend;
mod forward;
mod host;
mod parcel;
mod post;
mod relay;

pub(super) use post::Post;
pub(crate) use relay::Relay;
