//! Pure functions of mechanics and geometry. No tasks and no channels.

pub(crate) mod clip;
pub(crate) mod collide;
pub(crate) mod compound;
pub(crate) mod contact;
pub(crate) mod drag;
pub(crate) mod elastic;
mod facets;
pub(crate) mod friction;
pub(crate) mod heat;
pub(crate) mod hull;
pub(crate) mod inertia;
pub(crate) mod link;
pub(crate) mod magnet;
#[allow(dead_code)]
pub(crate) mod manifold;
mod mass;
pub(crate) mod mesh;
pub(crate) mod normal;
mod outline;
mod outward;
pub(crate) mod patch;
pub(crate) mod piece;
mod polytope;
pub(crate) mod pose;
pub(crate) mod pyramid;
pub(crate) mod regions;
pub(crate) mod rough;
pub(crate) mod search;
pub(crate) mod soft;
pub(crate) mod solid;
pub(crate) mod sound;
pub(crate) mod spatial;
pub(crate) mod supports;
pub(crate) mod surface;
pub(crate) mod tolerance;
