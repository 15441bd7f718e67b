//! Springs, joints and gears.

mod changes;
mod gears;
mod joints;
mod mechanisms;
mod spins;
mod springs;
