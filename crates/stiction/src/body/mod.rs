//! The actor that is one body: its state, its neighbours and its handlers.
//!
//! [`stage`] lists what happens in a frame, in order, and [`message`] what bodies say. A dynamic body is a
//! [`rigid`] body in one [`mode`]: at [`rest`] or gliding, [`exact`], or in [`relax`]ation. [`dynamic`] hands each
//! message and stage to that mode. Fixed and kinematic bodies are [`anchor`]s. A body's task runs a [`resident`], which
//! holds either.

mod anchor;
mod contact;
mod control;
mod dig;
mod dynamic;
mod effects;
mod exact;
mod ledger;
mod link;
mod message;
mod mode;
mod relax;
mod report;
mod resident;
mod rest;
mod rigid;
mod saving;
mod stage;
mod validate;

use std::sync::Arc;

use crossbeam_channel::Sender;
use glam::{DVec3, Vec3A};

pub(crate) use anchor::steer::{Arrival, Move};
pub(crate) use control::behaviour::{Attached, Keeping, Probe, SavedBehaviour};
pub use control::behaviour::{Behaviour, Context, Peer, Signal};
pub(crate) use control::hand::Hand;
pub(crate) use control::order::{Order, Parcel};
pub(crate) use control::push::Push;
pub(crate) use dig::throw::introductions;
pub(crate) use ledger::TARGET as LEDGER;
pub(crate) use link::{Branch, Tie};
pub(crate) use message::Letter;
pub(crate) use mode::{EXACT, RELAXED};
pub use report::{ContactState, EventKind};
pub(crate) use report::{Report, State, Touch, Warmth};
pub(crate) use resident::Resident;
pub(crate) use saving::{Kept, LAYOUT, Saved};
pub(crate) use stage::Stage;
pub(crate) use validate::Claim;

use crate::mail::{Mailbox, Post};
use crate::mechanics::contact::surface::{Pairing, Surface};
use crate::mechanics::effects::drag::Drag;
use crate::mechanics::effects::heat::Climate;
use crate::mechanics::effects::magnet::Magnet;
use crate::mechanics::mass::inertia::Inertia;
use crate::mechanics::shape::solid::Solid;
use crate::mechanics::tolerance::Scale;
use crate::scene::Blueprint;

pub(crate) type Address = Arc<Mailbox<Letter>>;
type Outbox<'a> = Post<'a, Letter>;

/// What is the same for every body of a world.
#[derive(Clone, Debug)]
pub(crate) struct Laws {
    /// The length of a frame.
    pub seconds: f64,
    pub gravity: DVec3,
    /// The direction against it, and `g dt²`.
    pub up: Vec3A,
    pub fall: f32,
    pub allows_rest: bool,
    /// Whether any material or pair has restitution.
    pub has_bounces: bool,

    pub has_sound: bool,
    pub wind: DVec3,
    /// None unless bodies have temperatures.
    pub climate: Option<Climate>,
    pub pairing: Pairing,
    /// Unbounded, so sending never parks a worker. The coordinator empties it each frame.
    pub reports: Sender<Report>,
}

impl Laws {
    /// Whether heat or sound reads what each contact did in a frame.
    fn hears_rubs(&self) -> bool {
        self.has_sound || self.climate.is_some()
    }

    fn report(&self, report: Report) {
        // The coordinator is gone only when the world is ending.
        let _ = self.reports.send(report);
    }
}

/// What a body tells a new neighbour about itself.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Profile {
    pub solid: Solid,
    pub surface: Surface,
    /// None for fixed and kinematic bodies.
    pub inertia: Option<Inertia>,
    /// The velocity of a belt's surface, in the body's axes.
    pub belt: DVec3,
    pub is_sensor: bool,
    pub drag: Option<Drag>,
    pub magnet: Option<Magnet>,
    /// Joules for each kelvin, if the world has heat.
    pub heat_capacity: f64,
    scale: Scale,
    radius: f64,
    swing: f64,
    thickness: f64,
}

impl Profile {
    fn new(solid: Solid, surface: Surface, inertia: Option<Inertia>, belt: DVec3, is_sensor: bool) -> Self {
        let (radius, swing, thickness, scale) =
            (solid.radius(), solid.swing(), solid.thickness(), Scale::of(solid.size()));
        Self {
            solid,
            surface,
            inertia,
            belt,
            is_sensor,
            drag: None,
            magnet: None,
            heat_capacity: 0.0,
            scale,
            radius,
            swing,
            thickness,
        }
    }

    pub fn of(blueprint: &Blueprint, is_sensor: bool) -> Self {
        let Blueprint { ref solid, surface, inertia, belt, drag, magnet, thermal, .. } = *blueprint;
        let heat_capacity = thermal.map_or(0.0, |(mass, _)| mass * surface.substance.specific_heat);
        Self { drag, magnet, heat_capacity, ..Self::new(solid.clone(), surface, inertia, belt, is_sensor) }
    }

    /// With this share of its friction lost to heat.
    pub fn faded(&self, fading: f32) -> Arc<Self> {
        Arc::new(Self { surface: Surface { fading, ..self.surface }, ..self.clone() })
    }

    /// Whether a body that makes this `step` in a frame must be seen coming a frame early.
    fn is_fast(&self, step: DVec3) -> bool {
        step.length_squared() > (self.scale.size / 2.0).powi(2)
    }

    fn mass(&self) -> f64 {
        self.inertia.map_or(f64::INFINITY, |inertia| inertia.mass)
    }
}
