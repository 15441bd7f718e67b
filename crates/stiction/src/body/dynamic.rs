//! A dynamic body: its state, and which handler each message and each stage goes to.

use std::sync::Arc;

use super::glide::Glide;
use super::impact::Impacts;
use super::message::{Letter, StateChange};
use super::motion::Motion;
use super::neighbour::{Neighbour, Touching};
use super::patches::Contact;
use super::relax::Relaxation;
use super::report::{EventKind, Report, State, Touch};
use super::sweep::LOOK_BACK;
use super::{Laws, Outbox, Profile, Push, Stage};

use crate::cache::{self, Extent};
use crate::mail::{Actor, Envelope, FOOTPRINT, Id, Seen, Stamp, Turn};
use crate::mechanics::inertia::{Inertia, Mobility};
use crate::mechanics::pose::{Bounds, Pose};
use crate::mechanics::rough::{Packed, PackedLoad};
use crate::mechanics::spatial::Spatial;
use crate::mechanics::supports::Support;
use std::mem::offset_of;

/// The fields keep this order, since a pass of relaxation reads only the first few.
#[repr(C)]
pub(crate) struct Dynamic {
    pub(super) relaxation: Relaxation,
    /// The DIG list, by id.
    pub(super) neighbours: Vec<Neighbour>,
    /// Their ids alone, so that finding a sender reads one cache line.
    pub(super) ids: Vec<Id>,
    pub(super) laws: Arc<Laws>,
    pub(super) profile: Arc<Profile>,
    pub(super) glide: Option<Box<Glide>>,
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
    pub(super) was_relaxed: bool,
    is_census_due: bool,
    /// It tries sweeps only in frames that are multiples of this, which grows as they fail.
    pub(super) patience: u8,
    /// The last frame in which it ranked its neighbours, and that in which it cleared their bonds.
    pub(super) met: Option<u64>,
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
    /// The contacts that it solves exactly: their mechanics, and in the same order their terms.
    pub(super) supports: Vec<Support>,
    pub(super) contacts: Vec<Contact>,
    /// What neighbours predict from.
    pub(super) announced: Arc<Motion>,
    /// The last announcement that went to all. Neighbours out of reach of a relaxing body need only a rough pose.
    pub(super) broadcast: Arc<Motion>,
    /// The box that the coordinator finds neighbours with.
    pub(super) bounds: Bounds,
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
#[derive(Default)]
pub(super) struct Trial {
    pub frame: Option<u64>,
    pub mobility: Mobility,
    /// The velocity at the start of the frame, and at its end if no contact bore any load.
    pub start: Spatial,
    pub free: Spatial,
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
    pub is_committed: bool,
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
            was_relaxed: false,
            is_census_due: false,
            patience: 1,
            met: None,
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

    pub(super) fn census(&mut self) {
        self.is_census_due = false;
        if self.glide.is_some() {
            self.mark_changed();
        }
        let touch = |(neighbour, &lower): (&Neighbour, &Id)| {
            let Touching { state, normal_load, friction, overlap } = neighbour.touch()?;
            Some(Touch { lower, normal_load, friction, overlap: overlap.into(), state })
        };
        let impulse = if self.was_relaxed && !self.is_still {
            self.relaxation.load_sum / f64::from(self.relaxation.substeps)
        } else {
            self.neighbours.iter().map(|neighbour| neighbour.load().total().linear).sum()
        };
        let state = State {
            pose: self.boundary,
            velocity: self.velocity - self.velocity_to_come.as_deref().copied().unwrap_or_default(),
            is_resting: self.is_resting,
            heat: self.heat,
            contact_force: impulse / self.laws.seconds,
            contacts: self.neighbours.iter().zip(&self.ids).filter_map(touch).collect(),
            neighbours: self.ids.clone(),
        };
        self.laws.report(Report::Census(self.id, Box::new(state)));
    }

    fn hear(&mut self, index: usize, change: &StateChange, stamp: Stamp, post: &mut Outbox<'_>) {
        match change {
            StateChange::Passed(_) | StateChange::Introduction(..) => {}
            StateChange::Moved(motion) => self.note_motion(index, motion),
            StateChange::Unsettled(motion) => {
                self.note_motion(index, motion);
                self.lose_support(index, stamp, post);
            }
            StateChange::Gone => {
                self.lose_support(index, stamp, post);
                self.is_unbalanced |= self.forget(self.ids[index]);
            }
            StateChange::Struck(course) => self.note_strike(index, course.0, course.1, post),
            StateChange::Yielded(answer) => self.note_yield(index, answer, post),
            StateChange::GaveUp(news) => self.note_give_up(index, news, stamp, post),
            StateChange::Refused if self.has_joined(post.turn().frame) => {}
            StateChange::Refused => self.give_up(post),
            StateChange::Parted => self.note_parting(index, post),
        }
    }

    fn note_motion(&mut self, index: usize, motion: &Arc<Motion>) {
        let neighbour = &mut self.neighbours[index];
        neighbour.learn(motion, &self.profile, &self.laws);
        // An upper neighbour's news changes no patch of this body's, unless the two trade places.
        self.patches_are_stale |= neighbour.is_lower;
        self.is_unbalanced |= neighbour.is_lower && motion.is_jolted;
    }

    fn fetch_records(&self) {
        self.neighbours.iter().take(32).filter_map(|neighbour| neighbour.record.as_deref()).for_each(cache::fetch);
    }

    /// Asks the cache for what lies beyond its [`Actor::footprint`].
    fn warm_up(&self, turn: Turn, mail: &[Envelope<Letter>]) {
        let state = &self.relaxation;
        let mailbox =
            |index: usize| self.neighbours.get(index).map(|neighbour| cache::fetch_start(&*neighbour.address, 1));
        match Stage::of(turn) {
            Stage::Relax => {
                for contact in &state.contacts {
                    mailbox(contact.neighbour());
                }
                for upper in &state.uppers {
                    mailbox(upper.neighbour as usize);
                }
                if state.pass + 1 == state.substeps {
                    cache::fetch(&*self.broadcast);
                    self.fetch_records();
                }
            }
            Stage::Meet => {
                for envelope in mail {
                    if let Letter::State(StateChange::Moved(motion)) = &envelope.message {
                        cache::fetch_shared(motion);
                    }
                }
                for neighbour in self.neighbours.iter().take(32) {
                    cache::fetch_start(&*neighbour.motion, 1);
                }
                self.fetch_records();
            }
            _ => {}
        }
    }
}

impl Actor for Dynamic {
    type Message = Letter;

    fn wake(&mut self, turn: Turn, mail: &[Envelope<Letter>]) {
        self.warm_up(turn, mail);
        self.catch_up(turn.frame);
    }

    fn footprint(&self) -> [Extent; FOOTPRINT] {
        let (state, neighbours) = (&self.relaxation, Extent::of(&self.neighbours[..]));
        let (contacts, uppers) = (Extent::of(&state.contacts[..]), Extent::of(&state.uppers[..]));
        if state.is_between_passes() {
            return [
                Extent::start_of(self, offset_of!(Self, inertia)),
                neighbours,
                contacts,
                uppers,
                Extent::default(),
                Extent::default(),
            ];
        }
        let patches = if state.contacts.is_empty() { Extent::of(&self.supports[..]) } else { contacts };
        [Extent::of(self), neighbours, patches, uppers, Extent::of(&self.ids[..]), Extent::of(&*self.announced)]
    }

    fn receive(&mut self, envelope: &Envelope<Letter>, post: &mut Outbox<'_>) {
        if self.has_left {
            return;
        }
        match &envelope.message {
            Letter::Pass(normal, friction) => {
                return self
                    .take_pass(envelope.from, PackedLoad { normal: normal.impulse, friction: friction.impulse });
            }
            Letter::State(StateChange::Passed(progress)) => return self.note_pass(envelope.from, progress),
            _ => {}
        }
        match (&envelope.message, self.find(envelope.from)) {
            (Letter::Order(order), _) => self.obey(order.clone(), post),
            (Letter::State(StateChange::Introduction(address, profile, motion)), _) => {
                self.welcome(address, profile, motion, post.turn().frame)
            }
            (Letter::State(change), Some(index)) => self.hear(index, change, envelope.stamp, post),
            (Letter::Load(load), Some(index)) => self.take_load(index, load.0.with(&load.1), None, post),
            (Letter::Sweep(sweep), Some(index)) => self.take_load(index, sweep.0.with(&sweep.1), Some(&sweep.2), post),
            (Letter::Impact(impact), Some(_)) => self.take_impact(impact.0.with(&impact.1).total(), impact.2, post),
            // The sender has since moved away.
            (Letter::Pass(..), _) | (_, None) => {}
        }
    }

    fn act(&mut self, post: &mut Outbox<'_>) {
        if self.has_left {
            return;
        }
        let frame = post.turn().frame;
        match Stage::of(post.turn()) {
            Stage::Relax => self.relax(false, post),
            Stage::Jolt => {
                self.check_half_step(post);
                post.book(Stage::Meet.during(frame));
            }
            Stage::Meet => self.meet(post),
            Stage::Impact => self.collide(post),
            Stage::Commit if self.has_joined(frame) && !self.trial.is_committed => {
                tracing::warn!(target: "stiction::frame", body = &*post.address().name, "a partner fell silent");
                self.relax(true, post);
            }
            _ if self.has_joined(frame) => {}
            Stage::Refuse if self.must_relax() => self.join(glam::DVec3::ZERO, post),
            Stage::Down(sweep) => self.sweep_down(sweep, post),
            Stage::Up(sweep) => self.sweep_up(sweep, post),
            Stage::Switch(sweep) => self.switch_and_retry(sweep, post),
            Stage::Verdict => self.judge_hold(post),
            Stage::Hold => self.hold(post),
            Stage::Commit => self.commit(post),
            Stage::Census | Stage::Orders | Stage::Introduce | Stage::Reintroduce | Stage::Refuse | Stage::End => {}
        }
    }

    fn fail(&mut self) {
        self.laws.report(Report::Event(self.id, EventKind::Failed, None));
    }
}
