//! Where two solids meet, or how far apart they are.

pub(crate) mod clip;
pub(crate) mod collide;
pub(super) mod facets;
pub(crate) mod manifold;
pub(crate) mod masks;
pub(super) mod outline;
pub(super) mod outward;
pub(crate) mod piece;
pub(super) mod polytope;
pub(crate) mod ray;
pub(crate) mod search;
