//! Worlds across machines, on NATS. `docs/cluster.md` says what is promised.
//!
//! A node holds a *lease*, and each world has a *deed* that names a lease. Those say who should serve a world. What keeps
//! it to one writer is its journal, where each message must name the one before.

mod broker;
mod counts;
mod handover;
mod lease;
mod mesh;
mod node;
mod roster;
mod settings;
mod storage;
mod takeover;
mod tenancy;
mod transfer;

pub(crate) use mesh::Relay;
pub(crate) use node::{Member, Node};
pub use settings::Nats;

/// The first half of the SHA-256 of these `parts`, none of which can run into the next.
fn digest(parts: &[&[u8]]) -> u128 {
    let mut hash = ring::digest::Context::new(&ring::digest::SHA256);
    for part in parts {
        hash.update(&(part.len() as u64).to_le_bytes());
        hash.update(part);
    }
    hash.finish().as_ref().iter().take(16).fold(0, |sum, byte| sum << 8 | u128::from(*byte))
}

fn to_json(value: &impl serde::Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("it has only text for keys")
}

/// A message of a line of JSON, and then any bytes.
fn headed(head: &impl serde::Serialize, body: &[u8]) -> axum::body::Bytes {
    [&to_json(head), &b"\n"[..], body].concat().into()
}

fn behead<Head: serde::de::DeserializeOwned>(message: &axum::body::Bytes) -> Option<(Head, axum::body::Bytes)> {
    let end = message.iter().position(|byte| *byte == b'\n')?;
    Some((serde_json::from_slice(&message[..end]).ok()?, message.slice(end + 1..)))
}
