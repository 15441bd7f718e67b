//! What a dynamic body has in every mode.

use std::sync::Arc;

use glam::{DQuat, DVec3};
use serde::{Deserialize, Serialize};

use super::contact::{Rub, Touching};
use super::dig::motion::Motion;
use super::dig::neighbour::Neighbour;
use super::dig::throw::Throw;
use super::effects::influence::Influences;
use super::report::{EventKind, More, Report, State, Touch, union};
use super::{Laws, Profile, Push};
use crate::limits::{MAX_DISTANCE, MAX_SPEED};
use crate::mail::{Id, Seen};
use crate::mechanics::mass::inertia::{Inertia, Mobility, ROUNDING};
use crate::mechanics::mass::locks::Locks;
use crate::mechanics::pose::{Bounds, Pose};
use crate::mechanics::spatial::Spatial;

/// The steady frames that a relaxing body waits for before it tries the sweeps again, unless they have failed it lately.
pub(super) const LEAST_PATIENCE: u8 = 8;

#[derive(Serialize, Deserialize)]
pub(crate) struct RigidBody {
    pub id: Id,
    #[serde(skip, default = "super::saving::no_laws")]
    pub laws: Arc<Laws>,
    #[serde(skip, default = "super::saving::no_profile")]
    pub profile: Arc<Profile>,
    pub inertia: Inertia,
    /// The DIG list, by id.
    pub neighbours: Vec<Neighbour>,
    /// Their ids alone, so that finding a sender reads one cache line.
    pub ids: Vec<Id>,
    pub influences: Option<Box<Influences>>,
    pub pushes: Vec<Push>,
    /// At the start of the coming frame. This is the pose that users see, and that relaxation starts from.
    pub boundary: Pose,
    /// In the middle of the coming frame. The sweeps solve contacts there, which makes their step second order.
    pub pose: Pose,
    pub velocity: Spatial,
    /// The spin that the coming frame's contacts meet, after the gyroscopic torque. Neighbours are told this one.
    pub coming_spin: DVec3,
    /// The part of `velocity` from impacts between the frame's end and `pose`.
    pub velocity_to_come: Option<Box<Spatial>>,
    pub heat: f64,
    pub last_step: LastStep,
    /// What neighbours predict from.
    pub announced: Arc<Motion>,
    /// The box that the coordinator finds neighbours with.
    pub bounds: Bounds,
    /// The furthest that it has been warned that it may be thrown.
    pub throw: Option<Box<Throw>>,
    #[serde(skip)]
    pub seen: Seen,
    pub changes: Changes,
    /// See [`LEAST_PATIENCE`]. It doubles whenever the sweeps fail.
    pub patience: u8,
    /// It is a magnet, or has been near one.
    pub knows_magnets: bool,
    pub is_near_character: bool,
    /// Whether the last event said that it rests.
    pub is_resting: bool,
    pub is_census_due: bool,
    pub has_left: bool,
}

/// What mail has changed, that the body's mode has yet to act on.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Changes {
    /// The forces on it, and where its supports lie.
    pub loads: bool,
    pub patches: bool,
    /// It has been moved or has lost its support, so it no longer stands still or glides.
    pub footing: bool,
    /// Its own rank, its links, and its material or the laws of the world.
    pub rank: bool,
    pub links: bool,
    pub terms: bool,
    /// Any neighbour's motion, for its magnets.
    pub motions: bool,
}

/// What the last frame that it took part in came to.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct LastStep {
    pub frame: Option<u64>,
    /// The joules that its friction made.
    pub heat: f64,
    /// The furthest that a point of it moved.
    pub travel: f32,
    /// Kept if the world has heat or sound.
    #[serde(skip)]
    pub rubs: Vec<Rub>,
}

impl RigidBody {
    pub fn new(
        id: Id,
        laws: Arc<Laws>,
        profile: Arc<Profile>,
        inertia: Inertia,
        pose: Pose,
        velocity: Spatial,
    ) -> Self {
        Self {
            id,
            announced: Arc::new(Motion::starting(0, pose, velocity, &laws)),
            laws,
            influences: Influences::of(&profile),
            knows_magnets: profile.magnet.is_some(),
            is_near_character: false,
            profile,
            inertia,
            neighbours: Vec::new(),
            ids: Vec::new(),
            pushes: Vec::new(),
            boundary: pose,
            pose,
            velocity,
            coming_spin: velocity.angular,
            velocity_to_come: None,
            heat: 0.0,
            last_step: LastStep::default(),
            bounds: Bounds::default(),
            throw: None,
            seen: Seen::default(),
            changes: Changes { loads: true, patches: true, rank: true, ..Changes::default() },
            patience: LEAST_PATIENCE,
            is_resting: false,
            is_census_due: false,
            has_left: false,
        }
    }

    pub fn find(&self, id: Id) -> Option<usize> {
        self.ids.binary_search(&id).ok()
    }

    pub fn loaded(&self) -> impl Iterator<Item = &Neighbour> {
        self.neighbours.iter().filter(|neighbour| neighbour.is_loaded())
    }

    /// As it acts on this body.
    pub fn gravity(&self) -> DVec3 {
        self.laws.gravity * f64::from(self.profile.gravity_scale)
    }

    /// The velocity that users see.
    pub fn shown_velocity(&self) -> Spatial {
        self.velocity - self.velocity_to_come.as_deref().copied().unwrap_or_default()
    }

    /// Linear, and angular about its centre.
    pub fn momentum(&self, rotation: DQuat, velocity: Spatial) -> Spatial {
        self.inertia.matrix(rotation).apply(velocity)
    }

    /// The velocity that it would end `frame` with under gravity, actions and hands alone. Actions that are over go.
    pub fn free_velocity(&mut self, frame: u64, mobility: &Mobility) -> Spatial {
        let free = Spatial::new(self.velocity.linear + self.gravity() * self.laws.seconds, self.coming_spin);
        if self.pushes.is_empty() {
            return free;
        }
        self.pushes.retain(|push| !push.is_over(frame));
        self.pull_by_hands(free + mobility.apply(self.pushed(frame)), mobility)
    }

    /// Sets `pose` and `coming_spin` for a body that goes on from `boundary` with no step of the sweeps behind it.
    pub fn take_half_step(&mut self) {
        let (Self { boundary, velocity, inertia, .. }, seconds) = (&*self, self.laws.seconds);
        let pose = boundary.moved(*velocity * (seconds / 2.0));
        let (rotation, spin) = if self.is_linked() {
            (pose.rotation, inertia.precess(pose.rotation, velocity.angular, seconds))
        } else {
            inertia.tumble(boundary.rotation, velocity.angular, seconds / 2.0, ROUNDING)
        };
        (self.pose, self.coming_spin) = (Pose { rotation, ..pose }, spin);
    }

    /// The impulse of actions and hands in `frame`.
    pub fn pushed(&self, frame: u64) -> Spatial {
        let impulses = self.pushes.iter().map(|push| push.impulse(frame, self.laws.seconds, self.pose.rotation));
        impulses.fold(Spatial::ZERO, |sum, impulse| sum + impulse)
    }

    /// Ends `frame`, in which it has made `step` from `start` and its heat has grown from `heat`. Returns false if it is taken out.
    pub fn end_step(&mut self, frame: u64, (start, step): (Pose, Spatial), heat: f64) -> bool {
        if self.influences.is_some() && self.profile.locks != Locks::NONE {
            self.keep_locks(start);
        }
        if let Some(fate) = self.fate() {
            // What it worked out in this frame must not reach the temperatures of others, or the world's totals.
            (self.heat, self.last_step.rubs) = (heat, Vec::new());
            self.laws.report(Report::Event(self.id, fate, None));
            return false;
        }
        (self.last_step.frame, self.last_step.heat) = (Some(frame), self.heat - heat);
        self.last_step.travel = (step.linear.length() + step.angular.length() * self.profile.swing) as f32;
        self.mark_changed();
        true
    }

    /// Why it must be taken out, if it must.
    fn fate(&self) -> Option<EventKind> {
        let Self { velocity, pose, heat, .. } = self;
        if !velocity.is_finite() || !pose.position.is_finite() || !pose.rotation.is_finite() || !heat.is_finite() {
            return Some(EventKind::Failed);
        }
        let square = velocity.linear.length_squared().max(velocity.angular.length_squared());
        (self.boundary.position.abs().max_element() > MAX_DISTANCE || square > MAX_SPEED * MAX_SPEED)
            .then_some(EventKind::OutOfBounds)
    }

    pub fn set_resting(&mut self, rests: bool) {
        if std::mem::replace(&mut self.is_resting, rests) != rests {
            self.laws.report(Report::Event(self.id, if rests { EventKind::Rested } else { EventKind::Woke }, None));
        }
    }

    pub fn mark_changed(&mut self) {
        if !std::mem::replace(&mut self.is_census_due, true) {
            self.laws.report(Report::Changed(self.id));
        }
    }

    pub fn state(&self) -> State {
        let touch = |(neighbour, &lower): (&Neighbour, &Id)| {
            let Touching { state, normal_load, friction, overlap, slip } = neighbour.touch()?;
            let press = neighbour.load().normal;
            Some(Touch { lower, normal_load, friction, overlap: overlap.into(), slip: slip.into(), press, state })
        };
        let impulse: DVec3 = self.neighbours.iter().map(|neighbour| neighbour.load().total().linear).sum();
        State {
            is_frozen: false,
            pose: self.boundary,
            velocity: self.shown_velocity(),
            is_resting: self.is_resting,
            heat: self.heat,
            contact_force: impulse / self.laws.seconds,
            contacts: self.neighbours.iter().zip(&self.ids).filter_map(touch).collect(),
            neighbours: union(self.ids.clone(), self.partners().map(|partner| partner.id)),
            more: self.influences.as_ref().map(|_| {
                let rate = self.laws.seconds.recip();
                let links = self.link_readings();
                let pulls = self.pulls().map(|(id, impulse)| (id, impulse.linear * rate)).collect();
                Box::new(More { links, pulls, ..More::default() })
            }),
        }
    }
}
