//! The world at one barrier, as its bodies reported it.

use std::sync::Arc;

use super::register::Register;
use super::{BodyHandle, BodyState, Contact, Event, Statistics};
use crate::error::Error;

/// The state of a world between two frames. It does not change as the world runs on.
#[derive(Clone, Debug)]
pub struct Frame {
    pub(super) world: u64,
    pub(super) number: u64,
    pub(super) time: f64,
    pub(super) register: Arc<Register>,
    pub(super) events: Vec<Event>,
    pub(super) events_missed: u64,
    /// How many events its world had announced.
    pub(super) events_announced: u64,
    pub(super) departed_heat: f64,
    pub(super) statistics: Statistics,
}

impl Frame {
    /// How many frames have run.
    pub fn number(&self) -> u64 {
        self.number
    }

    /// How often its world had been [rewound](crate::Coordinator::rewind). Two frames of one number are the same only if this is too.
    pub fn rewinds(&self) -> u64 {
        self.register.rewinds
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
        self.register.bodies()
    }

    /// One entry for each touching pair, resting ones too.
    pub fn contacts(&self) -> impl Iterator<Item = Contact<'_>> {
        self.bodies().flat_map(move |upper| self.contacts_below(upper))
    }

    fn contacts_below<'a>(&'a self, upper: &'a BodyState) -> impl Iterator<Item = Contact<'a>> {
        upper
            .state
            .contacts
            .iter()
            .filter_map(move |touch| Some(Contact { bodies: [upper, self.register.get(touch.lower)?], touch }))
    }

    /// All the contacts of one body.
    pub fn contacts_of<'a>(&'a self, body: &'a BodyState) -> impl Iterator<Item = Contact<'a>> {
        let others = body.state.neighbours.iter().filter_map(|id| self.register.get(*id));
        let above =
            others.flat_map(|other| self.contacts_below(other)).filter(|contact| contact.touch.lower == body.id);
        self.contacts_below(body).chain(above)
    }

    /// The contact between two named bodies, if they touch.
    pub fn contact(&self, first: &str, second: &str) -> Option<Contact<'_>> {
        let [first, second] = [self.register.named(first)?, self.register.named(second)?];
        let below =
            |upper, lower: &BodyState| self.contacts_below(upper).find(|contact| contact.touch.lower == lower.id);
        below(first, second).or_else(|| below(second, first))
    }

    /// The largest [`Contact::overlap`], or zero.
    pub fn deepest_overlap(&self) -> f64 {
        self.contacts().map(|contact| contact.overlap()).fold(0.0, f64::max)
    }

    /// The names in a body's DIG list: all that are near enough to influence it.
    pub fn neighbours<'a>(&'a self, body: &'a BodyState) -> impl Iterator<Item = &'a str> {
        body.state.neighbours.iter().filter_map(|id| Some(self.register.get(*id)?.name()))
    }

    /// What has happened since the handle that gave it last read a frame, in order. Each clone of a handle gets every event.
    pub fn events(&self) -> &[Event] {
        &self.events
    }

    /// How many more events there were, past [`crate::limits::MAX_EVENTS`]. [Losses](crate::EventKind::is_loss) have as much room again.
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
        self.register.hash()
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
            frame.register.find(self)
        }
    }

    impl Find for String {
        fn find<'a>(&self, frame: &'a Frame) -> Result<&'a BodyState, Error> {
            Find::find(self.as_str(), frame)
        }
    }

    impl Find for crate::blocking::BodyHandle {
        fn find<'a>(&self, frame: &'a Frame) -> Result<&'a BodyState, Error> {
            self.as_async().find(frame)
        }
    }

    impl Find for BodyHandle {
        fn find<'a>(&self, frame: &'a Frame) -> Result<&'a BodyState, Error> {
            frame
                .register
                .identify(&self.key)
                .filter(|_| self.world.identity() == frame.world)
                .ok_or_else(|| self.stale())
        }
    }
}
