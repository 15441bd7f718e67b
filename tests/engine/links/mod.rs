//! Springs, joints and gears.

mod bounds;
mod changes;
mod gears;
mod joints;
mod loops;
mod mechanisms;
mod servos;
mod spins;
mod springs;
