//! What bodies say to each other.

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

pub(crate) const NORMAL_LOAD: usize = 0;
pub(crate) const FRICTION: usize = 1;
pub(crate) const STATE_CHANGE: usize = 2;
pub(crate) const SIGNAL: usize = 3;
pub(crate) const LINK: usize = 4;
pub(crate) const MAGNET: usize = 5;
pub(crate) const HEAT: usize = 6;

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
        let (says, (normal, friction)) = match self {
            Self::Load(load) => ("load", exact(&load.0, &load.1)),
            Self::Sweep(sweep) => ("load", exact(&sweep.0, &sweep.1)),
            Self::Impact(impact) => ("impact", exact(&impact.0, &impact.1)),
            Self::State(change) => {
                let (says, velocity) = change.summary();
                let value = velocity.map(|velocity| (velocity.to_array(), "m/s"));
                return visit(Part { number: STATE_CHANGE, kind: "StateChange", says, value });
            }
            Self::Link(news) => {
                let (says, velocity) = news.summary();
                let value = velocity.map(|velocity| (velocity.to_array(), "m/s"));
                return visit(Part { number: LINK, kind: "Link", says, value });
            }
            Self::Heat(heat) => {
                let (says, value, unit) = match *heat {
                    Heat::Flows(flow) => ("flows", flow.map_or(0.0, |flow| flow.watts), "W"),
                    Heat::Temperature(temperature) => ("temperature", temperature, "°C"),
                };
                return visit(Part { number: HEAT, kind: "Heat", says, value: Some(([value, 0.0, 0.0], unit)) });
            }
            Self::Pull(pull) => {
                let value = Some(((pull.impulse.linear * rate).to_array(), "N"));
                return visit(Part { number: MAGNET, kind: "Magnet", says: "pull", value });
            }
            Self::Signal(signal) => {
                return visit(Part { number: SIGNAL, kind: "Signal", says: signal.type_name(), value: None });
            }
            Self::Order(_) => return,
        };
        let force = |impulse: DVec3| Some(((impulse * rate).to_array(), "N"));
        visit(Part { number: NORMAL_LOAD, kind: "NormalLoad", says, value: force(normal) });
        // A load with no word of friction has none.
        if let Some(friction) = friction {
            visit(Part { number: FRICTION, kind: "Friction", says, value: force(friction) });
        }
    }

    fn stage(turn: Turn) -> &'static str {
        Stage::of(turn).as_str()
    }
}

impl StateChange {
    /// The word for it in traces, and the velocity that it tells of.
    #[inline(always)]
    fn summary(&self) -> (&'static str, Option<DVec3>) {
        match self {
            Self::Introduction(..) => ("introduction", None),
            Self::Moved(motion) => ("moves", Some(motion.velocity.linear)),
            Self::Unsettled(_) => ("unsettled", None),
            Self::Warns(_) => ("warns", None),
            Self::Gone => ("gone", None),
            Self::Struck(course) => ("struck", Some(course.0.linear)),
            Self::Yielded(answer) => ("yields", Some(answer.velocity.linear)),
            Self::GaveUp(..) | Self::Needs(_) => ("gives_up", None),
        }
    }
}
