//! A dynamic body's state.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::glide::Glide;
use super::impact::Impacts;
use super::influence::Influences;
use super::motion::Motion;
use super::neighbour::{Neighbour, Touching};
use super::patches::Contact;
use super::relax::Relaxation;
use super::report::{More, Report, State, Touch, union};
use super::sweep::LOOK_BACK;
use super::touch::Rub;
use super::{Laws, Profile, Push};
use crate::mail::{Id, Seen};
use crate::mechanics::inertia::{Inertia, Mobility};
use crate::mechanics::pose::{Bounds, Pose};
use crate::mechanics::rough::Packed;
use crate::mechanics::spatial::Spatial;
use crate::mechanics::supports::Support;

/// The fields keep this order, since a pass of relaxation reads only the first few.
#[derive(Serialize, Deserialize)]
#[repr(C)]
pub(crate) struct Dynamic {
    pub(super) relaxation: Relaxation,
    /// The DIG list, by id.
    pub(super) neighbours: Vec<Neighbour>,
    /// Their ids alone, so that finding a sender reads one cache line.
    pub(super) ids: Vec<Id>,
    #[serde(skip, default = "super::saving::no_laws")]
    pub(super) laws: Arc<Laws>,
    #[serde(skip, default = "super::saving::no_profile")]
    pub(super) profile: Arc<Profile>,
    pub(super) glide: Option<Box<Glide>>,
    pub(super) influences: Option<Box<Influences>>,
    pub(super) id: Id,
    pub(super) has_left: bool,
    /// It stands still and its loads balance. With rest allowed, it is at rest.
    pub(super) is_still: bool,
    /// It came to rest from relaxation, so its loads balance only roughly.
    pub(super) is_wedged: bool,
    /// Whether the last event said that it rests.
    pub(super) is_resting: bool,
    /// Something has changed since its supports were last solved.
    pub(super) is_unbalanced: bool,
    /// It is wedged, and has yet to weigh a new load.
    pub(super) is_reloaded: bool,
    /// Relaxed loads have moved it from its place in a pile, so it relaxes next.
    pub(super) is_dislodged: bool,
    /// A neighbour that is no longer a partner predicts from other news than the rest.
    pub(super) is_broadcast_due: bool,
    /// Its own rank has changed.
    pub(super) is_unranked: bool,
    pub(super) patches_are_stale: bool,
    /// A neighbour has moved or changed since it last looked for magnets.
    pub(super) has_news: bool,
    /// It is a magnet, or has been near one.
    pub(super) knows_magnets: bool,
    pub(super) was_relaxed: bool,
    pub(super) is_census_due: bool,
    /// It tries sweeps only in frames that are multiples of this, which grows as they fail.
    pub(super) patience: u8,
    /// The last frame in which it ranked its neighbours, and that in which it cleared their bonds, or `u64::MAX`.
    pub(super) met: u64,
    pub(super) bonds_frame: u64,
    pub(super) inertia: Inertia,
    /// In the middle of the coming frame. Contacts are solved there, which makes the step second order.
    pub(super) pose: Pose,
    /// At the start of the coming frame. This is the pose that users see.
    pub(super) boundary: Pose,
    pub(super) velocity: Spatial,
    /// The spin after the coming frame's gyroscopic torque. Neighbours are told this one, so that impacts use it.
    pub(super) coming_spin: glam::DVec3,
    /// The part of `velocity` from impacts between the frame's end and `pose`.
    pub(super) velocity_to_come: Option<Box<Spatial>>,
    /// The impulse that it held still against and has yet to pass on.
    pub(super) debt: Spatial,
    pub(super) pushes: Vec<Push>,
    pub(super) heat: f64,
    /// Those of this frame, if the world has heat or sound.
    #[serde(skip)]
    pub(super) rubs: Vec<Rub>,
    /// The contacts that it solves exactly: their mechanics, and in the same order their terms.
    pub(super) supports: Vec<Support>,
    pub(super) contacts: Vec<Contact>,
    /// What neighbours predict from.
    pub(super) announced: Arc<Motion>,
    /// The last announcement that went to all. Neighbours out of reach of a relaxing body need only a rough pose.
    pub(super) broadcast: Arc<Motion>,
    /// The box that the coordinator finds neighbours with.
    pub(super) bounds: Bounds,
    #[serde(skip)]
    pub(super) seen: Seen,
    /// The furthest that a point of it moved in the last frame.
    pub(super) last_travel: f32,
    /// Frames for which it has been too slow for relaxation to tell, or has been pushing out of an overlap.
    pub(super) slow_frames: u32,
    pub(super) push_out_frames: u32,
    pub(super) trial: Trial,
    /// A pose, and the frames for which it has stayed there.
    pub(super) stall: (Pose, u32),
}

/// The work of one frame, which nothing outside the body sees until it is committed.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Trial {
    pub frame: Option<u64>,
    pub mobility: Mobility,
    /// The velocity at the start of the frame, and at its end if no contact bore any load.
    pub start: Spatial,
    pub free: Spatial,
    /// The part of its debt that is in `free`, and the part that is left for later frames.
    pub debt: Spatial,
    pub deferred: Spatial,
    /// The best answer so far.
    pub velocity: Spatial,
    pub has_new_patches: bool,
    pub is_solved: bool,
    /// How much an impulse still changed when the last solve stopped.
    pub doubt: f64,
    /// It stands still by its [`Dynamic::allowances`], where an exact answer would move.
    pub holds_fast: bool,
    /// It holds fast past its allowances, in case a later sweep takes the load back.
    pub is_overloaded: bool,
    /// See [`super::message::GiveUp::is_carried`].
    pub is_carried: bool,
    /// The hardest blow that it has passed on with a give-up, and how many times it has sent one.
    pub blow: glam::DVec3,
    pub spreads: u8,
    pub is_committed: bool,
    /// The joules that its friction made, once it is committed.
    pub heat: f64,
    /// The last few sweeps, each with how much the loads changed in it.
    pub changes: [Option<(u16, f32)>; LOOK_BACK],
    /// The velocity that its first substep starts with, and how many contacts load it.
    pub first_substep: (Packed, u8),
    pub impacts: Impacts,
}

impl Trial {
    pub fn new(frame: Option<u64>, mobility: Mobility, free: Spatial, velocity: Spatial) -> Self {
        Self { frame, mobility, start: velocity, free, velocity, ..Self::default() }
    }
}

impl Dynamic {
    pub fn new(
        id: Id,
        laws: Arc<Laws>,
        profile: Arc<Profile>,
        inertia: Inertia,
        pose: Pose,
        velocity: Spatial,
    ) -> Self {
        let announced = Arc::new(Motion::starting(0, pose, velocity, &laws));
        Self {
            relaxation: Relaxation::default(),
            neighbours: Vec::new(),
            ids: Vec::new(),
            laws,
            influences: Influences::of(&profile),
            knows_magnets: profile.magnet.is_some(),
            profile,
            glide: None,
            id,
            has_left: false,
            is_still: false,
            is_wedged: false,
            is_resting: false,
            is_unbalanced: true,
            is_reloaded: false,
            is_dislodged: false,
            is_broadcast_due: false,
            is_unranked: true,
            patches_are_stale: true,
            has_news: false,
            was_relaxed: false,
            is_census_due: false,
            patience: 1,
            met: u64::MAX,
            bonds_frame: u64::MAX,
            inertia,
            pose,
            boundary: pose,
            velocity,
            coming_spin: velocity.angular,
            velocity_to_come: None,
            debt: Spatial::ZERO,
            pushes: Vec::new(),
            heat: 0.0,
            rubs: Vec::new(),
            supports: Vec::new(),
            contacts: Vec::new(),
            broadcast: announced.clone(),
            announced,
            bounds: Bounds::default(),
            seen: Seen::default(),
            last_travel: f32::INFINITY,
            slow_frames: 0,
            push_out_frames: 0,
            trial: Trial::default(),
            stall: (pose, 0),
        }
    }

    pub(super) fn find(&self, id: Id) -> Option<usize> {
        self.ids.binary_search(&id).ok()
    }

    pub(super) fn mark_changed(&mut self) {
        if !std::mem::replace(&mut self.is_census_due, true) {
            self.laws.report(Report::Changed(self.id));
        }
    }

    /// The coordinator has its state, which is out of date again at once if it glides.
    pub(super) fn mark_counted(&mut self) {
        self.is_census_due = false;
        if self.glide.is_some() {
            self.mark_changed();
        }
    }

    pub(super) fn state(&self) -> State {
        let touch = |(neighbour, &lower): (&Neighbour, &Id)| {
            let Touching { state, normal_load, friction, overlap } = neighbour.touch()?;
            Some(Touch { lower, normal_load, friction, overlap: overlap.into(), state })
        };
        let impulse = if self.was_relaxed && !self.is_still {
            self.relaxation.load_sum / f64::from(self.relaxation.substeps)
        } else {
            self.neighbours.iter().map(|neighbour| neighbour.load().total().linear).sum()
        };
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
                let links = self.link_loads().map(|(number, impulse)| (number, impulse * rate)).collect();
                let pulls = self.pulls().map(|(id, impulse)| (id, impulse.linear * rate)).collect();
                Box::new(More { links, pulls, warmth: None })
            }),
        }
    }
}
