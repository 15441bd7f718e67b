//! What one body said of the forces on it in one frame.

use std::sync::Arc;

use glam::DVec3;
use smol_str::SmolStr;

use super::chain::Chain;
use super::roots::Roots;
use super::topple::Topple;
use super::{Method, Source};
use crate::FrictionLaw;
use crate::body::ContactState;
use crate::mechanics::tolerance::Scale;
use crate::trace::record::Record;
use crate::words::{Name, named};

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
    /// Its moment about the body's centre, and the size of that.
    pub moment: DVec3,
    pub torque: f64,
    /// For a link: its name, and the speed that its motor seeks if that has any strength.
    pub link: SmolStr,
    pub motor: Option<f64>,
    /// The target of its servo.
    pub servo: Option<f64>,
    pub servo_strength: Option<f64>,
    /// The most that the motor can give, and what the link gives along its freedom: a hinge's torque, or any other's force.
    pub strength: f64,
    pub effort: DVec3,
    /// A push's first frame, and the step with which a push, a motor or the wind began.
    pub since: u64,
    pub action: Chain,
}

impl Entry {
    /// What its motor and its servo are set to, if it has either.
    pub fn drive(&self) -> Option<[Option<f64>; 2]> {
        self.motor.or(self.servo).map(|_| [self.motor, self.servo])
    }

    /// Whether either seeks to move it.
    pub fn drives(&self) -> bool {
        self.motor.is_some_and(|speed| speed != 0.0) || self.servo.is_some()
    }

    /// The word for whichever does.
    pub fn driver(&self) -> &'static str {
        if self.servo.is_some() && self.motor.is_none_or(|speed| speed == 0.0) { "servo" } else { "motor" }
    }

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
    /// Those of `normal` and `friction`.
    pub moments: [DVec3; 2],
    pub twist: f64,
    /// The centre of pressure from the body's centre, and the margin against tipping. Both are known as `state` is.
    pub arm: Option<DVec3>,
    pub margin: Option<f64>,
    pub inward: DVec3,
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
    pub size: f64,
    /// In the middle of the frame.
    pub centre: DVec3,
    pub weight: DVec3,
    /// Velocities: at the frame's start, once actions have been applied, and at its end.
    pub start: DVec3,
    pub launch: DVec3,
    pub end: DVec3,
    pub start_spin: f64,
    pub spin: f64,
    pub angular_velocity: DVec3,
    /// See [`super::Why::turning`].
    pub turning: DVec3,
    pub belt: f64,
    /// The speed that a character wants, and the step with which it began to.
    pub walk: f64,
    pub walking: Chain,
    pub wind: f64,
    /// The speed that it may have from rounding in its links, and which is no motion.
    pub tremor: f64,
    pub entries: Vec<Entry>,
    pub touches: Vec<Touch>,
    pub topple: Option<Arc<Topple>>,
    pub reasons: Reasons,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Reasons {
    /// Why its motion or its loads last changed.
    pub latest: Chain,
    /// What set it moving.
    pub roots: Roots,
    /// The action or the impact that last let it go from rest, however little motion that gave it.
    pub trigger: Chain,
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
        let (source, state) = (record.source(), record.state());
        let Record { other, vector, moment, friction, twist, static_friction, kinetic_friction, mass, .. } = record;
        match (record.what, source) {
            (_, Some(source)) => {
                let list =
                    if matches!(source, Source::Action | Source::Impact) { &mut self.blows } else { &mut self.entries };
                list.push(Entry {
                    source,
                    other,
                    force: vector,
                    moment,
                    torque: twist,
                    link: record.link,
                    motor: (record.strength > 0.0).then_some(record.motor),
                    servo: record.servo,
                    servo_strength: record.servo_strength,
                    strength: record.strength,
                    effort: record.effort,
                    since: record.sent_frame,
                    action: None,
                });
            }
            (Name::Contact, _) => {
                let laws = [FrictionLaw::Pyramid(record.facets as u8), FrictionLaw::ConstantLimit];
                self.touches.push(Touch {
                    other,
                    state,
                    normal: vector,
                    friction,
                    moments: [moment, record.friction_moment],
                    twist,
                    arm: record.arm,
                    margin: record.margin,
                    inward: record.inward,
                    static_friction,
                    kinetic_friction,
                    law: laws.into_iter().find(|law| law.as_str() == record.law).unwrap_or_default(),
                    stiffness: record.stiffness,
                    fading: record.fading,
                });
            }
            (Name::Balance, _) => {
                self.last = Some(Account {
                    frame: record.frame,
                    round: record.round,
                    method: named(&record.says).unwrap_or_default(),
                    mass,
                    size: record.size,
                    centre: record.centre,
                    weight: record.gravity * mass,
                    start: record.start,
                    launch: record.start,
                    end: vector,
                    start_spin: record.start_spin,
                    spin: record.spin.length(),
                    angular_velocity: record.spin,
                    turning: record.turning,
                    belt: record.belt,
                    walk: record.walk,
                    wind: record.wind,
                    entries: std::mem::take(&mut self.entries),
                    touches: std::mem::take(&mut self.touches),
                    ..Account::default()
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
            let actions = account.entries.iter().filter(|entry| entry.source == Source::Action);
            account.turning += actions.map(|action| action.moment).sum::<DVec3>();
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
        let driven = self.pulls().filter(|pull| pull.drives());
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

    /// The metres at which its spin counts as a speed, and a moment on it as a force. A plane has no end.
    pub fn arm(&self) -> f64 {
        if self.size.is_finite() { self.size / 2.0 } else { 1.0 }
    }

    /// How fast its surface moves as the frame starts, and as it ends.
    pub fn paces(&self) -> [f64; 2] {
        [(self.launch, self.start_spin), (self.end, self.spin)]
            .map(|(velocity, spin)| velocity.length() + spin * self.arm() + self.belt)
    }

    /// The speed under which relaxation may move it for no cause.
    pub fn jitter(&self) -> f64 {
        Scale::of(2.0 * self.arm()).jitter()
    }

    /// As it stands in a later frame, in which the body had nothing new to say.
    pub fn carried_to(&self, frame: u64, rate: f64) -> Self {
        let mut account = self.clone();
        if frame > self.frame {
            (account.frame, account.start, account.launch) = (frame, self.end, self.end);
            (account.centre, account.turning) = (self.centre_in(frame, rate), DVec3::ZERO);
            account.entries.retain(|entry| entry.source.is_lasting());
            if self.method == Method::Relaxed {
                account.method = Method::Wedged;
            }
        }
        account
    }

    /// One that has said nothing since has kept its velocity.
    pub fn centre_in(&self, frame: u64, rate: f64) -> DVec3 {
        self.centre + self.end * (frame.saturating_sub(self.frame) as f64 / rate)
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
