//! The laws of contact, and their exact solution for one body.

pub(crate) mod coupling;
pub(crate) mod elastic;
pub(crate) mod footprint;
pub(crate) mod friction;
pub(crate) mod normal;
pub(crate) mod patch;
pub(crate) mod problem;
pub(crate) mod pyramid;
pub(crate) mod supports;
pub(crate) mod surface;
