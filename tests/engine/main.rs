//! The engine through its public API. Every expected value comes from mechanics, and its formula is beside it.

mod actions;
mod collisions;
mod crowds;
mod events;
mod fixture;
mod friction;
mod gliding;
mod jolts;
mod layers;
mod lifecycle;
mod loads;
mod materials;
mod piles;
mod properties;
mod rest;
mod rolling;
mod rotation;
mod saving;
mod scales;
mod shapes;
mod why;
