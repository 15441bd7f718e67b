//! Pure functions of mechanics and geometry. No tasks and no channels.

pub(crate) mod collision;
pub(crate) mod contact;
pub(crate) mod effects;
pub(crate) mod link;
pub(crate) mod mass;
pub(crate) mod pose;
pub(crate) mod relay;
pub(crate) mod shape;
pub(crate) mod single;
pub(crate) mod spatial;
pub(crate) mod tolerance;
