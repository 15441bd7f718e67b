//! A dynamic body's part of the DIG: its neighbours, what it tells them, and which end solves each contact.

mod announce;
pub(crate) mod bounds;
mod flood;
pub(crate) mod motion;
pub(crate) mod neighbour;
pub(crate) mod rank;
pub(crate) mod throw;
