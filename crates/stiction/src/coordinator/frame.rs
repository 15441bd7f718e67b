//! The world at one barrier, as its bodies reported it.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use glam::{DQuat, DVec3};

use super::{BodyHandle, Statistics};
use crate::body::{ContactState, EventKind, State, Touch};
use crate::error::{Error, hint};
use crate::mail::Id;
use crate::scene::BodyKind;

/// The bodies' last reports. A frame shares it until the world next changes it.
#[derive(Clone, Debug, Default)]
pub(super) struct Register {
    pub bodies: BTreeMap<Id, BodyState>,
    pub names: HashMap<Arc<str>, Id>,
}

impl Register {
    pub fn id(&self, name: &str) -> Result<Id, Error> {
        let unknown =
            || Error::UnknownBody { name: name.to_owned(), hint: hint(name, self.names.keys().map(|name| &**name)) };
        self.names.get(name).copied().ok_or_else(unknown)
    }
}

/// The state of a world between two frames. It does not change as the world runs on.
#[derive(Clone, Debug)]
pub struct Frame {
    pub(super) world: u64,
    pub(super) number: u64,
    pub(super) time: f64,
    pub(super) register: Arc<Register>,
    pub(super) events: Vec<Event>,
    pub(super) events_missed: u64,
    pub(super) departed_heat: f64,
    pub(super) statistics: Statistics,
}

impl Frame {
    /// How many frames have run.
    pub fn number(&self) -> u64 {
        self.number
    }

    /// Simulated seconds since the start.
    pub fn time(&self) -> f64 {
        self.time
    }

    /// One body, by its handle or its name.
    pub fn body(&self, key: &(impl BodyKey + ?Sized)) -> Result<&BodyState, Error> {
        key.find(self)
    }

    /// Every body, in the order in which they were added.
    pub fn bodies(&self) -> impl ExactSizeIterator<Item = &BodyState> {
        self.register.bodies.values()
    }

    /// One entry for each touching pair, resting ones too.
    pub fn contacts(&self) -> impl Iterator<Item = Contact<'_>> {
        self.bodies().flat_map(move |upper| {
            upper.state.contacts.iter().filter_map(move |touch| {
                let bodies = [upper.name(), self.register.bodies.get(&touch.lower)?.name()];
                Some(Contact { bodies, touch })
            })
        })
    }

    /// The contact between two named bodies, if they touch.
    pub fn contact(&self, first: &str, second: &str) -> Option<Contact<'_>> {
        self.contacts().find(|contact| contact.bodies == [first, second] || contact.bodies == [second, first])
    }

    /// The largest [`Contact::overlap`], or zero.
    pub fn deepest_overlap(&self) -> f64 {
        self.contacts().map(|contact| contact.overlap()).fold(0.0, f64::max)
    }

    /// The names in a body's DIG list: all that are near enough to influence it.
    pub fn neighbours<'a>(&'a self, body: &'a BodyState) -> impl Iterator<Item = &'a str> {
        body.state.neighbours.iter().filter_map(|id| Some(self.register.bodies.get(id)?.name()))
    }

    /// What has happened since a frame was last read from this world, in order.
    pub fn events(&self) -> &[Event] {
        &self.events
    }

    /// How many more events there were, past [`crate::limits::MAX_EVENTS`]. A body's being taken out is never missed.
    pub fn events_missed(&self) -> u64 {
        self.events_missed
    }

    /// The joules that friction has turned into heat since the start.
    pub fn friction_heat(&self) -> f64 {
        self.bodies().fold(self.departed_heat, |sum, body| sum + body.state.heat)
    }

    /// Message counts and frame times since the start.
    pub fn statistics(&self) -> &Statistics {
        &self.statistics
    }

    /// A hash of the exact bits of every body's pose and velocities (64-bit FNV-1a).
    pub fn state_hash(&self) -> u64 {
        let numbers = self.bodies().flat_map(|body| {
            let vectors = [body.position(), body.velocity(), body.angular_velocity()];
            vectors.into_iter().flat_map(|vector| vector.to_array()).chain(body.rotation().to_array())
        });
        numbers
            .flat_map(f64::to_le_bytes)
            .fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
    }
}

/// A way to name a body: its [`BodyHandle`], or its name.
pub trait BodyKey: sealed::Find {}

impl<Key: sealed::Find + ?Sized> BodyKey for Key {}

mod sealed {
    use super::{BodyHandle, BodyState, Error, Frame};

    pub trait Find {
        fn find<'a>(&self, frame: &'a Frame) -> Result<&'a BodyState, Error>;
    }

    impl Find for str {
        fn find<'a>(&self, frame: &'a Frame) -> Result<&'a BodyState, Error> {
            Ok(&frame.register.bodies[&frame.register.id(self)?])
        }
    }

    impl Find for String {
        fn find<'a>(&self, frame: &'a Frame) -> Result<&'a BodyState, Error> {
            Find::find(self.as_str(), frame)
        }
    }

    impl Find for BodyHandle {
        fn find<'a>(&self, frame: &'a Frame) -> Result<&'a BodyState, Error> {
            frame
                .register
                .bodies
                .get(&self.id)
                .filter(|_| self.world.identity == frame.world)
                .ok_or_else(|| self.unknown())
        }
    }
}

/// One body in a [`Frame`].
#[derive(Clone, Debug)]
pub struct BodyState {
    pub(super) name: Arc<str>,
    pub(super) kind: BodyKind,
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
        self.kind
    }

    /// In kilograms, if it is dynamic.
    pub fn mass(&self) -> Option<f64> {
        self.mass
    }

    /// The position of its centre.
    pub fn position(&self) -> DVec3 {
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

    /// The sum of the forces of its contacts on it, in newtons, without elastic impacts.
    pub fn contact_force(&self) -> DVec3 {
        self.state.contact_force
    }
}

/// Two bodies that touch.
#[derive(Clone, Copy, Debug)]
pub struct Contact<'a> {
    bodies: [&'a str; 2],
    touch: &'a Touch,
}

impl<'a> Contact<'a> {
    /// Their names, the upper one first.
    pub fn bodies(&self) -> [&'a str; 2] {
        self.bodies
    }

    /// In newtons, over the last frame.
    pub fn normal_load(&self) -> f64 {
        self.touch.normal_load
    }

    /// In newtons, over the last frame.
    pub fn friction(&self) -> f64 {
        self.touch.friction
    }

    /// How deep they lay in each other in the middle of the last frame, in metres.
    pub fn overlap(&self) -> f64 {
        self.touch.overlap
    }

    /// How they move on each other.
    pub fn state(&self) -> ContactState {
        self.touch.state
    }
}

/// Something that happened to a body or a pair.
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub(super) frame: u64,
    pub(super) time: f64,
    pub(super) kind: EventKind,
    pub(super) body: Arc<str>,
    pub(super) other: Option<Arc<str>>,
}

impl Event {
    /// The number of the first [`Frame`] that shows it.
    pub fn frame(&self) -> u64 {
        self.frame
    }

    /// That frame's time, in simulated seconds.
    pub fn time(&self) -> f64 {
        self.time
    }

    /// What happened.
    pub fn kind(&self) -> EventKind {
        self.kind
    }

    /// The body's name, or that of the upper one of a pair.
    pub fn body(&self) -> &str {
        &self.body
    }

    /// The name of the lower one of a pair.
    pub fn other(&self) -> Option<&str> {
        self.other.as_deref()
    }
}
