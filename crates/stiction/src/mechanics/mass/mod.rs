//! How mass is spread, and what follows for motion.

pub(crate) mod distribution;
pub(crate) mod inertia;
pub(crate) mod locks;
