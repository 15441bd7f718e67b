//! What one body said of the forces on it in one frame.

use glam::DVec3;
use smol_str::SmolStr;

use super::chain::Chain;
use super::{Method, Source};
use crate::body::ContactState;
use crate::trace::record::Record;
use crate::{FrictionLaw, LinkKind};

const LINKS: [LinkKind; 7] = [
    LinkKind::Spring,
    LinkKind::Fixed,
    LinkKind::Hinge,
    LinkKind::Slider,
    LinkKind::Ball,
    LinkKind::Distance,
    LinkKind::Gear,
];

/// Of the speed that a body's most loaded link alone would give it in a frame.
const TREMOR: f64 = 1e-6;

/// Metres at which a spin is taken to be a speed, to compare it with that.
const SMALLEST_ARM: f64 = 0.1;

/// A force that is neither gravity nor a lasting contact's.
#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub source: Source,
    pub other: SmolStr,
    pub force: DVec3,
    /// The size of its moment.
    pub torque: f64,
    /// For a link: its name, and the speed that its motor seeks if that has any strength.
    pub link: SmolStr,
    pub motor: Option<f64>,
    /// For a push: its first frame, and the action behind it.
    pub since: u64,
    pub action: Chain,
}

impl Entry {
    /// Enough to tell which of several pushes matters most.
    pub fn size(&self) -> f64 {
        self.force.length() + self.torque
    }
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
    pub law: FrictionLaw,
    /// Zero for a rigid contact, and for one that heat has not faded.
    pub stiffness: f64,
    pub fading: f64,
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
    pub start_spin: f64,
    pub spin: f64,
    pub belt: f64,
    pub wind: f64,
    /// The speed that it may have from rounding in its links, and which is no motion.
    pub tremor: f64,
    pub entries: Vec<Entry>,
    pub touches: Vec<Touch>,
    pub reasons: Reasons,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Reasons {
    /// Why its motion or its loads last changed.
    pub latest: Chain,
    /// What set it moving.
    pub origin: Chain,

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
            ("force", says) => {
                let (source, list) = match says {
                    "action" => (Source::Action, &mut self.blows),
                    "impact" => (Source::Impact, &mut self.blows),
                    "hand" => (Source::Hand, &mut self.entries),
                    "bounce" => (Source::Bounce, &mut self.entries),
                    "overlap" => (Source::Overlap, &mut self.entries),
                    "rest" => (Source::Rest, &mut self.entries),
                    "magnet" => (Source::Magnet, &mut self.entries),
                    "air" => (Source::Air, &mut self.entries),
                    _ => {
                        let kind = LINKS.into_iter().find(|kind| kind.as_str() == says);
                        (kind.map_or(Source::Push, Source::Link), &mut self.entries)
                    }
                };
                list.push(Entry {
                    source,
                    other,
                    force: vector,
                    torque: twist,
                    link: record.link,
                    motor: (record.strength > 0.0).then_some(record.motor),
                    since: record.sent_frame,
                    action: None,
                });
            }
            ("contact", says) => {
                let states = [ContactState::Sticking, ContactState::Sliding, ContactState::Rolling];
                let state = states.into_iter().find(|state| state.as_str() == says);
                let laws = [FrictionLaw::Pyramid(record.facets as u8), FrictionLaw::ConstantLimit];
                let law = laws.into_iter().find(|law| law.as_str() == record.law).unwrap_or_default();
                let (normal, stiffness, fading) = (vector, record.stiffness, record.fading);
                self.touches.push(Touch {
                    other,
                    state,
                    normal,
                    friction,
                    twist,
                    static_friction,
                    kinetic_friction,
                    law,
                    stiffness,
                    fading,
                });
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
                    start_spin: record.start_spin,
                    spin: record.spin,
                    belt: record.belt,
                    wind: record.wind,
                    tremor: 0.0,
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
        let tension = account.pulls().map(|pull| pull.force.length()).fold(0.0, f64::max);
        account.tremor = if tension > 0.0 { TREMOR * tension / (account.mass * rate) } else { 0.0 };
        Some(account)
    }
}

impl Account {
    pub fn total(&self, source: Source) -> DVec3 {
        self.entries.iter().filter(|entry| entry.source == source).map(|entry| entry.force).sum()
    }

    /// Its pushes, and its hands' pulls.
    pub fn pushes(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.source.is_push())
    }

    /// Its links, and the pulls of magnets.
    pub fn pulls(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.source.is_pull())
    }

    /// The most loaded of its links whose motor seeks to move it.
    pub fn motor(&self) -> Option<&Entry> {
        let driven = self.pulls().filter(|pull| pull.motor.is_some_and(|speed| speed != 0.0));
        driven.max_by(|left, right| left.size().total_cmp(&right.size()))
    }

    pub fn main_push(&self) -> Option<&Entry> {
        self.pushes().max_by(|left, right| left.size().total_cmp(&right.size()))
    }

    pub fn touch(&self, other: &str) -> Option<&Touch> {
        self.touches.iter().find(|touch| touch.other == other)
    }

    /// Whether it moves at the frame's end.
    pub fn moves(&self) -> bool {
        self.end.length() > self.tremor || self.spin > self.tremor / SMALLEST_ARM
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

    /// The same, with its pulls taken together. A taut chain's nearly cancel, and would make all else seem slight.
    pub fn largest_net(&self) -> f64 {
        let others = self.entries.iter().filter(|entry| !entry.source.is_pull()).map(|entry| entry.force);
        let forces = others.chain(self.touches.iter().map(|touch| touch.normal));
        let pulled: DVec3 = self.pulls().map(|pull| pull.force).sum();
        forces.chain([pulled]).map(DVec3::length).fold(self.weight.length(), f64::max)
    }

    pub fn bytes(&self) -> usize {
        size_of::<Self>() + self.entries.capacity() * size_of::<Entry>() + self.touches.capacity() * size_of::<Touch>()
    }
}
