//! What bodies say to each other.
//!
//! Loads are absolute, so each replaces the last, except that of an elastic impact. A flood keeps its stamp. Give-ups share the stamp
//! `world@frame.substeps`, so that those which cross merge.

use std::sync::Arc;

use glam::DVec3;

use crate::body::dig::motion::Motion;
use crate::body::dig::throw::Throw;
use crate::body::effects::magnet::Pull;
use crate::body::effects::thermal::Heat;
use crate::body::link::LinkNews;
use crate::body::relax::Baton;
use crate::body::{Address, Order, Profile, Signal, Stage};
use crate::mail::{Id, Message, Part, Turn};
use crate::mechanics::contact::patch::Load;
use crate::mechanics::spatial::{Spatial, Symmetric};
use crate::words::{MessageKind, Subject};

impl MessageKind {
    /// A message of this kind, as the mail counts and traces it.
    #[inline(always)]
    pub fn part(self, subject: Subject, value: Option<(DVec3, &'static str)>) -> Part {
        let value = value.map(|(vector, unit)| (vector.to_array(), unit));
        Part { number: self as usize, kind: self.into_str(), says: subject.into_str(), value }
    }
}

/// The contents of one envelope. What is large is boxed, so that an envelope is small.
#[derive(Clone, Debug)]
pub(crate) enum Letter {
    /// From the upper body of a contact to the lower one.
    Load(Box<(NormalLoad, Friction)>),
    /// A load from a sweep, and how it would change if the recipient moved otherwise.
    Sweep(Box<(NormalLoad, Friction, Reliance)>),
    /// An impact, this many seconds after the middle of the frame. It adds to the contact's load.
    Impact(Box<(NormalLoad, Friction, f64)>),
    State(StateChange),
    /// Across a spring, a joint or a gear.
    Link(LinkNews),
    /// From a magnet.
    Pull(Box<Pull>),
    /// Across a contact.
    Heat(Heat),
    /// From a behaviour.
    Signal(Arc<Signal>),
    /// From the coordinator.
    Order(Order),
}

/// The whole push of a contact on the recipient over a frame, about its centre. It replaces the last one.
#[derive(Clone, Debug)]
pub(crate) struct NormalLoad {
    pub impulse: Spatial,
}

/// The whole friction of a contact on the recipient over a frame, about its centre. It replaces the last one.
#[derive(Clone, Debug)]
pub(crate) struct Friction {
    pub impulse: Spatial,
}

/// The load is `sent - inertia · (velocity - assumed)`, for as long as the contact holds as it does now.
#[derive(Clone, Debug)]
pub(crate) struct Reliance {
    pub assumed: Spatial,
    pub inertia: Symmetric,
}

#[derive(Clone, Debug)]
pub(crate) enum StateChange {
    /// Sent once to a new neighbour, and again if the profile changes.
    Introduction(Address, Arc<Profile>, Arc<Motion>),
    /// The sender is not where its neighbours would predict.
    Moved(Arc<Motion>),
    /// A flood: the sender may have lost its support, and bears nothing until it says otherwise.
    Unsettled(Arc<Motion>),
    /// A flood's start: the sender has left the world.
    Gone,
    /// An impact changed the sender's course: its velocity, and the shift of the pose that it runs as if from.
    Struck(Box<(Spatial, Spatial)>),
    /// A blow may throw the sender in this frame.
    Warns(Box<Throw>),
    /// The answer to a sweep's load, if the sender moves otherwise than was assumed.
    Yielded(Box<Yield>),
    /// A flood: the sender relaxes in this frame, with the substeps in its motion. If the flag is set it touches the
    /// recipient, or is about to, and so that must relax too.
    GaveUp(Arc<Motion>, bool),
    /// The same flood, between two that relax already: the sender needs this many substeps.
    Needs(u8),
}

/// The lower body's velocity under `load`, and how it would change with the load. No mobility means held fast.
#[derive(Clone, Debug)]
pub(crate) struct Yield {
    pub velocity: Spatial,
    pub load: Spatial,
    pub mobility: Option<Symmetric>,
}

impl Letter {
    pub fn load(load: Load) -> Self {
        Self::Load(Box::new((NormalLoad { impulse: load.normal }, Friction { impulse: load.friction })))
    }

    pub fn sweep(load: Load, reliance: Reliance) -> Self {
        Self::Sweep(Box::new((NormalLoad { impulse: load.normal }, Friction { impulse: load.friction }, reliance)))
    }

    pub fn impact(load: Load, time: f64) -> Self {
        Self::Impact(Box::new((NormalLoad { impulse: load.normal }, Friction { impulse: load.friction }, time)))
    }
}

impl NormalLoad {
    pub fn with(&self, friction: &Friction) -> Load {
        Load { normal: self.impulse, friction: friction.impulse }
    }
}

impl Message for Letter {
    type Baton = Baton;

    #[inline(always)]
    fn is_aside(baton: &Baton, to: Id) -> bool {
        baton.is_aside(to)
    }

    fn is_relay(turn: Turn) -> bool {
        Stage::of(turn) == Stage::Relay
    }

    #[inline(always)]
    fn parts(&self, rate: f64, mut visit: impl FnMut(Part)) {
        let exact = |normal: &NormalLoad, friction: &Friction| {
            (normal.impulse.linear, (friction.impulse != Spatial::ZERO).then_some(friction.impulse.linear))
        };
        let force = |impulse: DVec3| Some((impulse * rate, "N"));
        let moving = |kind: MessageKind, (subject, velocity): (Subject, Option<DVec3>)| {
            kind.part(subject, velocity.map(|velocity| (velocity, "m/s")))
        };
        let (subject, (normal, friction)) = match self {
            Self::Load(load) => (Subject::Load, exact(&load.0, &load.1)),
            Self::Sweep(sweep) => (Subject::Load, exact(&sweep.0, &sweep.1)),
            Self::Impact(impact) => (Subject::Impact, exact(&impact.0, &impact.1)),
            Self::State(change) => return visit(moving(MessageKind::StateChange, change.summary())),
            Self::Link(news) => return visit(moving(MessageKind::Link, news.summary())),
            Self::Heat(heat) => {
                let (subject, value, unit) = match *heat {
                    Heat::Flows(flow) => (Subject::Flows, flow.map_or(0.0, |flow| flow.watts), "W"),
                    Heat::Temperature(temperature) => (Subject::Temperature, temperature, "°C"),
                };
                return visit(MessageKind::Heat.part(subject, Some((DVec3::new(value, 0.0, 0.0), unit))));
            }
            Self::Pull(pull) => return visit(MessageKind::Magnet.part(Subject::Pull, force(pull.impulse.linear))),
            Self::Signal(signal) => {
                let kind = MessageKind::Signal;
                return visit(Part {
                    number: kind as usize,
                    kind: kind.into_str(),
                    says: signal.type_name(),
                    value: None,
                });
            }
            Self::Order(_) => return,
        };
        visit(MessageKind::NormalLoad.part(subject, force(normal)));
        // A load with no word of friction has none.
        if let Some(friction) = friction {
            visit(MessageKind::Friction.part(subject, force(friction)));
        }
    }

    fn stage(turn: Turn) -> &'static str {
        Stage::of(turn).as_str()
    }
}

impl StateChange {
    /// Its subject, and the velocity that it tells of.
    #[inline(always)]
    fn summary(&self) -> (Subject, Option<DVec3>) {
        match self {
            Self::Introduction(..) => (Subject::Introduction, None),
            Self::Moved(motion) => (Subject::Moves, Some(motion.velocity.linear)),
            Self::Unsettled(_) => (Subject::Unsettled, None),
            Self::Warns(_) => (Subject::Warns, None),
            Self::Gone => (Subject::Gone, None),
            Self::Struck(course) => (Subject::Struck, Some(course.0.linear)),
            Self::Yielded(answer) => (Subject::Yields, Some(answer.velocity.linear)),
            Self::GaveUp(..) | Self::Needs(_) => (Subject::GivesUp, None),
        }
    }
}
