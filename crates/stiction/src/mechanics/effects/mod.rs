//! Drag, heat, magnets and sound.

pub(crate) mod drag;
pub(crate) mod heat;
pub(crate) mod magnet;
pub(crate) mod sound;
