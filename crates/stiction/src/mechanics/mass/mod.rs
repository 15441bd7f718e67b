//! How mass is spread, and what follows for motion.

pub(super) mod distribution;
pub(crate) mod inertia;
