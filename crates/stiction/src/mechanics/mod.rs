//! Pure functions of mechanics and geometry. No tasks and no channels.

pub(crate) mod clip;
pub(crate) mod collide;
pub(crate) mod contact;
pub(crate) mod drag;
pub(crate) mod elastic;
pub(crate) mod friction;
pub(crate) mod heat;
pub(crate) mod inertia;
pub(crate) mod link;
pub(crate) mod magnet;
pub(crate) mod normal;
mod outward;
pub(crate) mod patch;
pub(crate) mod pose;
pub(crate) mod pyramid;
pub(crate) mod regions;
pub(crate) mod rough;
pub(crate) mod soft;
pub(crate) mod solid;
pub(crate) mod sound;
pub(crate) mod spatial;
pub(crate) mod supports;
pub(crate) mod surface;
pub(crate) mod tolerance;
