//! A dynamic body: its state, and which handler each message and each stage goes to.

use std::sync::Arc;

use super::impact::Impacts;
use super::message::{Letter, StateChange};
use super::motion::Motion;
use super::neighbour::Neighbour;
use super::order::news_delivery;
use super::patches::Contact;
use super::relax::Relaxation;
use super::report::{EventKind, Report, State, Touch};
use super::sweep::LOOK_BACK;
use super::{Laws, Outbox, Profile, Push, Stage};

use crate::cache;
use crate::mail::{Actor, Envelope, Id, Seen, Stamp, Turn};
use crate::mechanics::inertia::{Inertia, Mobility};
use crate::mechanics::pose::{Bounds, Pose};
use crate::mechanics::spatial::Spatial;
use crate::mechanics::supports::Support;
use std::mem::offset_of;

pub(crate) struct Dynamic {
    pub(super) id: Id,
    pub(super) laws: Arc<Laws>,
    pub(super) profile: Arc<Profile>,
    pub(super) inertia: Inertia,
    /// In the middle of the coming frame. Contacts are solved there, which makes the step second order.
    pub(super) pose: Pose,
    /// At the start of the coming frame. This is the pose that users see.
    pub(super) boundary: Pose,
    pub(super) velocity: Spatial,
    /// The spin after the coming frame's gyroscopic torque. Neighbours are told this one, so that impacts use it.
    pub(super) coming_spin: glam::DVec3,
    /// The part of `velocity` from impacts between the frame's end and `pose`.
    pub(super) velocity_to_come: Spatial,
    pub(super) pushes: Vec<Push>,
    pub(super) heat: f64,
    /// The DIG list, by id.
    pub(super) neighbours: Vec<Neighbour>,
    /// Their ids alone, so that finding a sender reads one cache line.
    pub(super) ids: Vec<Id>,
    /// The places in the list of the upper neighbours that relax with this body.
    pub(super) partners: Vec<usize>,
    /// The contacts with lower neighbours: their mechanics, and in the same order their bookkeeping.
    pub(super) supports: Vec<Support>,
    pub(super) contacts: Vec<Contact>,
    /// What neighbours predict from.
    pub(super) announced: Motion,
    /// The last announcement that went to all. Neighbours out of reach of a relaxing body need only a rough pose.
    pub(super) broadcast: Motion,
    /// The box that the coordinator finds neighbours with.
    pub(super) bounds: Bounds,
    pub(super) seen: Seen,
    pub(super) trial: Trial,
    /// It stands still and its loads balance. With rest allowed, it is at rest.
    pub(super) is_still: bool,
    /// It came to rest from relaxation, so its loads balance only roughly.
    pub(super) is_wedged: bool,
    /// Whether the last event said that it rests.
    pub(super) is_resting: bool,
    /// Something has changed since its supports were last solved.
    pub(super) is_unbalanced: bool,
    pub(super) patches_are_stale: bool,
    pub(super) was_relaxed: bool,
    /// Frames for which it has been too slow for relaxation to tell, or has been pushing out of an overlap.
    pub(super) slow_frames: u32,
    pub(super) push_out_frames: u32,
    /// A pose, and the frames for which it has stayed there.
    pub(super) stall: (Pose, u32),
    /// It tries sweeps only in frames that are multiples of this, which grows as they fail.
    pub(super) patience: u8,
    pub(super) has_left: bool,
    is_census_due: bool,
}

/// The work of one frame, which nothing outside the body sees until it is committed.
pub(super) struct Trial {
    pub frame: Option<u64>,
    pub mobility: Mobility,
    /// The velocity at the end of the frame if no contact bore any load.
    pub free: Spatial,
    /// The best answer so far.
    pub velocity: Spatial,
    pub has_new_patches: bool,
    pub is_solved: bool,
    /// How much an impulse still changed when the last solve stopped.
    pub doubt: f64,
    /// It stands still by [`crate::mechanics::tolerance::WEDGED`], where an exact answer would move.
    pub holds_fast: bool,
    /// It was wedged in a heap, and relaxed loads have moved it.
    pub is_dislodged: bool,
    pub is_committed: bool,
    /// The last few sweeps, each with how much the loads changed in it.
    pub changes: [(u16, f64); LOOK_BACK],
    pub impacts: Impacts,
    pub relaxation: Relaxation,
}

impl Trial {
    pub fn new(frame: Option<u64>, mobility: Mobility, free: Spatial, velocity: Spatial) -> Self {
        Self {
            frame,
            mobility,
            free,
            velocity,
            has_new_patches: false,
            is_solved: false,
            doubt: 0.0,
            holds_fast: false,
            is_dislodged: false,
            is_committed: false,
            changes: [(0, f64::INFINITY); LOOK_BACK],
            impacts: Impacts::default(),
            relaxation: Relaxation::default(),
        }
    }
}

impl Dynamic {
    pub fn new(id: Id, laws: Arc<Laws>, profile: Profile, inertia: Inertia, pose: Pose, velocity: Spatial) -> Self {
        Self {
            id,
            announced: Motion::starting(0, pose, velocity, &laws),
            broadcast: Motion::starting(0, pose, velocity, &laws),
            laws,
            profile: Arc::new(profile),
            inertia,
            pose,
            boundary: pose,
            velocity,
            coming_spin: velocity.angular,
            velocity_to_come: Spatial::ZERO,
            pushes: Vec::new(),
            heat: 0.0,
            neighbours: Vec::new(),
            ids: Vec::new(),
            partners: Vec::new(),
            supports: Vec::new(),
            contacts: Vec::new(),
            bounds: Bounds::default(),
            seen: Seen::default(),
            trial: Trial::new(None, inertia.mobility(pose.rotation), velocity, velocity),
            is_still: false,
            is_wedged: false,
            is_resting: false,
            is_unbalanced: true,
            patches_are_stale: true,
            was_relaxed: false,
            slow_frames: 0,
            push_out_frames: 0,
            stall: (pose, 0),
            patience: 1,
            has_left: false,
            is_census_due: false,
        }
    }

    pub(super) fn find(&self, id: Id) -> Option<usize> {
        self.ids.binary_search(&id).ok()
    }

    /// The place among the supports of neighbour `index`, if it is one.
    pub(super) fn place_of(&self, index: usize) -> Option<usize> {
        self.contacts.iter().position(|contact| contact.neighbour == index)
    }

    /// The neighbours that are supports, in the same order.
    pub(super) fn lowers(&self) -> impl Iterator<Item = &Neighbour> + Clone {
        self.contacts.iter().map(|contact| &self.neighbours[contact.neighbour])
    }

    /// Tells every dynamic neighbour. Fixed and kinematic ones have no use for it.
    pub(super) fn announce(&mut self, motion: Motion, post: &mut Outbox<'_>) {
        (self.announced, self.broadcast) = (motion, motion);
        let delivery = news_delivery(&motion, post);
        let mut shared = None;
        for neighbour in self.neighbours.iter().filter(|neighbour| neighbour.is_dynamic) {
            let motion = shared.get_or_insert_with(|| Arc::new(motion)).clone();
            post.send(&neighbour.address, delivery, Letter::State(StateChange::Moved(motion)));
        }
    }

    pub(super) fn mark_changed(&mut self) {
        if !std::mem::replace(&mut self.is_census_due, true) {
            self.laws.report(Report::Changed(self.id));
        }
    }

    pub(super) fn census(&mut self) {
        self.is_census_due = false;
        let touch = |neighbour: &Neighbour| {
            let touch = neighbour.touch?;
            Some(Touch {
                lower: neighbour.id,
                normal_load: touch.normal_load,
                friction: touch.friction,
                overlap: touch.overlap,
                state: touch.state,
            })
        };
        let impulse: glam::DVec3 = self.neighbours.iter().map(|neighbour| neighbour.load.total().linear).sum();
        let state = State {
            pose: self.boundary,
            velocity: self.velocity - self.velocity_to_come,
            is_resting: self.is_resting,
            heat: self.heat,
            contact_force: impulse / self.laws.seconds,
            contacts: self.neighbours.iter().filter_map(touch).collect(),
            neighbours: self.ids.clone(),
        };
        self.laws.report(Report::Census(self.id, Box::new(state)));
    }

    fn hear(&mut self, index: usize, change: &StateChange, stamp: Stamp, post: &mut Outbox<'_>) {
        match *change {
            StateChange::Introduction(_) => {}
            StateChange::Moved(ref motion) => self.note_motion(index, motion),
            StateChange::Unsettled(ref motion) => {
                self.note_motion(index, motion);
                self.lose_support(index, stamp, post);
            }
            StateChange::Gone => {
                self.lose_support(index, stamp, post);
                self.is_unbalanced |= self.forget(self.neighbours[index].id);
            }
            StateChange::Struck { velocity, shift } => self.note_strike(index, velocity, shift, post),
            StateChange::Yielded(ref answer) => self.note_yield(index, answer, post),
            StateChange::GaveUp { substeps, patience, momentum } => {
                self.note_give_up(index, substeps, patience, momentum, stamp, post)
            }
            StateChange::Passed { velocity, displacement, loaded, settles } => {
                self.note_pass(index, velocity, displacement, loaded, settles)
            }
        }
    }

    fn note_motion(&mut self, index: usize, motion: &Motion) {
        let neighbour = &mut self.neighbours[index];
        neighbour.learn(motion, &self.profile, &self.laws);
        // An upper neighbour's news changes no patch of this body's, unless the two trade places.
        self.patches_are_stale |= neighbour.is_lower;
    }
}

impl Actor for Dynamic {
    type Message = Letter;

    fn warm_up(&self, turn: Turn) {
        cache::fetch(&self.ids[..]);
        let stage = Stage::of(turn);
        if turn < Stage::Meet.during(turn.frame) {
            return;
        }
        cache::fetch(&*self.profile);
        cache::fetch(&self.contacts[..]);
        let is_pass = stage == Stage::Relax && self.trial.relaxation.has_partners();
        let bytes = if is_pass { offset_of!(Neighbour, agreed_load) } else { size_of::<Neighbour>() };
        if !is_pass {
            self.neighbours.iter().take(32).for_each(|neighbour| cache::fetch_start(neighbour, 1));
        }
        let partners = || {
            self.partners.iter().filter_map(|index| self.neighbours.get(*index)).take(8).chain(self.lowers().take(8))
        };
        partners().for_each(|partner| cache::fetch_start(partner, bytes));
        self.supports.iter().take(8).for_each(Support::warm_up);
        partners().for_each(|partner| cache::fetch(&*partner.address));
    }

    fn receive(&mut self, envelope: &Envelope<Letter>, post: &mut Outbox<'_>) {
        if self.has_left {
            return;
        }
        let sender = self.find(envelope.from);
        match (&envelope.message, sender) {
            (Letter::Order(order), _) => self.obey(order.clone(), post),
            (Letter::State(StateChange::Introduction(introduction)), _) => {
                let (address, profile, motion) = (**introduction).clone();
                self.welcome(address, profile, motion);
            }
            (Letter::State(change), Some(index)) => self.hear(index, change, envelope.stamp, post),
            (Letter::Load(normal, friction), Some(index)) if self.is_in_passes(post) => {
                self.take_pass(index, normal.with(friction))
            }
            (Letter::Load(normal, friction), Some(index)) => self.take_load(index, normal.with(friction), None, post),
            (Letter::Sweep(sweep), Some(index)) => self.take_load(index, sweep.0.with(&sweep.1), Some(&sweep.2), post),
            (Letter::Impact(impact), Some(_)) => self.take_impact(impact.0.with(&impact.1).total(), impact.2, post),
            // The sender has since moved away.
            (_, None) => {}
        }
        let is_about_contact = !matches!(
            envelope.message,
            Letter::State(StateChange::Moved(_) | StateChange::Introduction(_) | StateChange::Gone)
        );
        if let Some(index) = sender.filter(|_| is_about_contact) {
            self.neighbours[index].is_engaged = true;
        }
    }

    fn act(&mut self, post: &mut Outbox<'_>) {
        if self.has_left {
            return;
        }
        match Stage::of(post.turn()) {
            Stage::Jolt => {
                self.check_half_step(post);
                post.book(Stage::Meet.during(post.turn().frame));
            }
            Stage::Meet => self.meet(post),
            Stage::Impact => self.collide(post),
            Stage::Refuse => self.refuse(post),
            Stage::Down(_) | Stage::Up(_) | Stage::Switch(_) if self.trial.relaxation.has_joined() => {}
            Stage::Down(sweep) => self.sweep_down(sweep, post),
            Stage::Up(sweep) => self.sweep_up(sweep, post),
            Stage::Switch(sweep) => self.switch_and_retry(sweep, post),
            Stage::Relax => self.relax(post),
            Stage::Hold => self.hold(post),
            Stage::Commit => self.commit(post),
            Stage::Census | Stage::Orders | Stage::Introduce | Stage::Reintroduce | Stage::End => {}
        }
    }

    fn fail(&mut self) {
        self.laws.report(Report::Event(self.id, EventKind::Failed, None));
    }
}
