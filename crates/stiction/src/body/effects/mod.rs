//! What few bodies have besides contacts and links: air, magnets, heat, sound and sensors.

mod air;
pub(crate) mod beacon;
pub(crate) mod influence;
pub(crate) mod magnet;
pub(crate) mod sensing;
pub(crate) mod thermal;
pub(crate) mod voice;
