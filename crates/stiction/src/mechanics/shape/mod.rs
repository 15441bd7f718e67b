//! The solids.

pub(crate) mod compound;
pub(crate) mod hull;
pub(crate) mod mesh;
pub(crate) mod solid;
