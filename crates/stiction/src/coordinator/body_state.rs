//! One body and one contact, as a frame shows them.

use std::sync::Arc;

use glam::{DQuat, DVec3};
use serde_json::Value;

use crate::body::{LinkReading, State, Warmth};
use crate::mail::Id;
use crate::mechanics::effects::magnet::Magnet;
use crate::mechanics::spatial::Spatial;
use crate::scene::{Body, BodyKind, Character, DEFAULT_MATERIAL, Shape};

/// One body in a [`crate::Frame`].
#[derive(Clone, Debug)]
pub struct BodyState {
    pub(super) id: Id,
    pub(super) name: Arc<str>,
    pub(super) template: Arc<Body>,
    pub(super) first_frame: u64,
    pub(super) mass: Option<f64>,
    pub(super) state: Arc<State>,
}

impl BodyState {
    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What moves it.
    pub fn kind(&self) -> BodyKind {
        self.template.kind
    }

    /// Its place in the order of adding, from 0. No other body of its world ever has it, whatever their names.
    pub fn number(&self) -> u32 {
        self.id
    }

    /// Its shape.
    pub fn shape(&self) -> Shape {
        Shape::of(&self.template.solid)
    }

    /// Its material's name.
    pub fn material(&self) -> &str {
        self.template.material.as_deref().unwrap_or(DEFAULT_MATERIAL)
    }

    /// See [`Body::data`].
    pub fn data(&self) -> Option<&Value> {
        self.template.data.as_deref()
    }

    /// See [`Body::look`].
    pub fn look(&self) -> Option<&str> {
        self.template.look.as_deref()
    }

    /// See [`Body::sensor`].
    pub fn is_sensor(&self) -> bool {
        self.template.is_sensor
    }

    /// See [`Body::surface_velocity`].
    pub fn surface_velocity(&self) -> DVec3 {
        self.template.surface_velocity
    }

    /// See [`Body::groups`]. A compound's are those of all its parts.
    pub fn groups(&self) -> u32 {
        self.template.solid.widest(self.template.masks()).groups
    }

    /// Its centre of mass, in its own axes from its shape's origin.
    pub fn centre_of_mass(&self) -> DVec3 {
        self.template.solid.centre()
    }

    /// See [`Body::character`].
    pub fn character(&self) -> Option<Character> {
        self.template.character
    }

    /// Whether it is a character that stands on something no steeper than it can walk on, or climbs a step.
    pub fn is_grounded(&self) -> bool {
        self.state.more.as_ref().is_some_and(|more| more.is_grounded)
    }

    pub(super) fn reading(&self, link: u32) -> Option<&LinkReading> {
        self.state.more.as_ref()?.links.iter().find(|read| read.number == link)
    }

    /// A description that would add such a body where this one is, moving as it does.
    pub fn to_body(&self) -> Body {
        let velocity = if self.kind() == BodyKind::Fixed { Spatial::ZERO } else { self.state.velocity };
        let body = Body::clone(&self.template).name(self.name()).placed(self.state.pose, velocity);
        self.temperature().into_iter().fold(self.mass.into_iter().fold(body, Body::mass), Body::temperature)
    }

    /// In kilograms, if it is dynamic.
    pub fn mass(&self) -> Option<f64> {
        self.mass
    }

    /// The position of its shape's origin, which for a box, a ball or a tube is its centre.
    pub fn position(&self) -> DVec3 {
        self.state.pose.shifted(-self.template.solid.centre()).position
    }

    /// The position of its centre of mass.
    pub fn centre(&self) -> DVec3 {
        self.state.pose.position
    }

    /// Its rotation.
    pub fn rotation(&self) -> DQuat {
        self.state.pose.rotation
    }

    /// The velocity of its centre.
    pub fn velocity(&self) -> DVec3 {
        self.state.velocity.linear
    }

    /// Its spin, in rad/s about the world's axes.
    pub fn angular_velocity(&self) -> DVec3 {
        self.state.velocity.angular
    }

    /// Whether it is at rest, and costs nothing until it is disturbed.
    pub fn is_resting(&self) -> bool {
        self.state.is_resting
    }

    /// Whether it is in a region that was frozen. Its velocity then shows as zero.
    pub fn is_frozen(&self) -> bool {
        self.state.is_frozen
    }

    /// The joules of friction heat from its joints, and from the contacts of which it was the upper body.
    pub fn friction_heat(&self) -> f64 {
        self.state.heat
    }

    fn warmth(&self) -> Option<Warmth> {
        self.state.more.as_ref()?.warmth
    }

    /// In °C, if the world has [heat](crate::Scene::heat).
    pub fn temperature(&self) -> Option<f64> {
        self.warmth().map(|warmth| warmth.temperature)
    }

    /// The joules of heat that it holds beyond what it started with.
    pub fn heat_gained(&self) -> f64 {
        self.warmth().map_or(0.0, |warmth| warmth.gained)
    }

    /// The joules of heat that it has lost to the air.
    pub fn heat_leaked(&self) -> f64 {
        self.warmth().map_or(0.0, |warmth| warmth.leaked)
    }

    /// See [`Body::magnet`].
    pub fn magnet(&self) -> Option<Magnet> {
        self.template.magnet
    }

    /// The sum of the forces of its contacts on it, in newtons, without elastic impacts.
    pub fn contact_force(&self) -> DVec3 {
        self.state.contact_force
    }
}
