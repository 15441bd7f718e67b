//! What users do to a body: actions, hands and behaviours.

pub(crate) mod behaviour;
pub(crate) mod hand;
mod jolt;
pub(crate) mod legs;
pub(crate) mod order;
pub(crate) mod push;
