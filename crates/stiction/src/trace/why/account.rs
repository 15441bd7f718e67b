//! What one body said of the forces on it in one frame.

use glam::DVec3;
use smol_str::SmolStr;

use super::chain::Link;
use super::{Method, Source};
use crate::body::ContactState;
use crate::trace::record::Record;

/// A force that is neither gravity nor a lasting contact's.
#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub source: Source,
    pub other: SmolStr,
    pub force: DVec3,
}

#[derive(Clone, Debug)]
pub(super) struct Touch {
    pub other: SmolStr,
    /// Known only to the body that solves the contact.
    pub state: Option<ContactState>,
    pub normal: DVec3,
    pub friction: DVec3,
    pub twist: f64,
    pub static_friction: f64,
    pub kinetic_friction: f64,
}

/// It stands until the body gives another.
#[derive(Clone, Debug, Default)]
pub(super) struct Account {
    pub frame: u64,
    pub round: u64,
    pub method: Method,
    pub mass: f64,
    pub weight: DVec3,
    /// Velocities: at the frame's start, once actions have been applied, and at its end.
    pub start: DVec3,
    pub launch: DVec3,
    pub end: DVec3,
    pub spin: f64,
    pub belt: f64,
    pub entries: Vec<Entry>,
    pub touches: Vec<Touch>,
    pub reasons: Reasons,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Reasons {
    /// Why its motion or its loads last changed.
    pub latest: Link,
    /// What set it moving.
    pub origin: Link,
    /// The action behind its latest push.
    pub push: Link,
    /// The last frame in which a blow reached it or it stopped. Loads take a frame or two to settle after that.
    pub shaken: Option<u64>,
}

/// A body's events in the present frame.
#[derive(Default)]
pub(super) struct Draft {
    blows: Vec<Entry>,
    entries: Vec<Entry>,
    touches: Vec<Touch>,
    last: Option<Account>,
}

impl Draft {
    pub fn read(&mut self, record: Record) {
        let Record { other, vector, friction, twist, static_friction, kinetic_friction, mass, .. } = record;
        match (record.what, &*record.says) {
            ("force", "action") => self.blows.push(Entry { source: Source::Action, other, force: vector }),
            ("force", "impact") => self.blows.push(Entry { source: Source::Impact, other, force: vector }),
            ("force", "push") => self.entries.push(Entry { source: Source::Push, other, force: vector }),
            ("force", "hand") => self.entries.push(Entry { source: Source::Hand, other, force: vector }),
            ("force", "bounce") => self.entries.push(Entry { source: Source::Bounce, other, force: vector }),
            ("force", "overlap") => self.entries.push(Entry { source: Source::Overlap, other, force: vector }),
            ("force", "rest") => self.entries.push(Entry { source: Source::Rest, other, force: vector }),
            ("contact", says) => {
                let states = [ContactState::Sticking, ContactState::Sliding, ContactState::Rolling];
                let state = states.into_iter().find(|state| state.as_str() == says);
                let normal = vector;
                self.touches.push(Touch { other, state, normal, friction, twist, static_friction, kinetic_friction });
            }
            ("balance", says) => {
                self.last = Some(Account {
                    frame: record.frame,
                    round: record.round,
                    method: Method::named(says),
                    mass,
                    weight: record.gravity * mass,
                    start: record.start,
                    launch: record.start,
                    end: vector,
                    spin: record.spin,
                    belt: record.belt,
                    entries: std::mem::take(&mut self.entries),
                    touches: std::mem::take(&mut self.touches),
                    reasons: Reasons::default(),
                });
            }
            _ => {}
        }
    }

    /// The last account that it gave, with every blow of the frame.
    pub fn finish(self, rate: f64) -> Option<Account> {
        let mut account = self.last?;
        account.entries.extend(self.blows);
        if account.mass > 0.0 {
            account.start -= account.total(Source::Action) / (account.mass * rate);
        }
        Some(account)
    }
}

impl Account {
    pub fn total(&self, source: Source) -> DVec3 {
        self.entries.iter().filter(|entry| entry.source == source).map(|entry| entry.force).sum()
    }

    pub fn touch(&self, other: &str) -> Option<&Touch> {
        self.touches.iter().find(|touch| touch.other == other)
    }

    /// Whether it moves at the frame's end.
    pub fn moves(&self) -> bool {
        self.end != DVec3::ZERO || self.spin != 0.0
    }

    /// As it stands in a later frame, in which the body had nothing new to say.
    pub fn carried_to(&self, frame: u64) -> Self {
        let mut account = self.clone();
        if frame > self.frame {
            (account.frame, account.start, account.launch) = (frame, self.end, self.end);
            account.entries.retain(|entry| entry.source.is_lasting());
            if self.method == Method::Relaxed {
                account.method = Method::Wedged;
            }
        }
        account
    }

    /// The size of the largest force on it.
    pub fn largest(&self) -> f64 {
        let forces = self.entries.iter().map(|entry| entry.force).chain(self.touches.iter().map(|touch| touch.normal));
        forces.map(DVec3::length).fold(self.weight.length(), f64::max)
    }

    pub fn bytes(&self) -> usize {
        size_of::<Self>() + self.entries.capacity() * size_of::<Entry>() + self.touches.capacity() * size_of::<Touch>()
    }
}
