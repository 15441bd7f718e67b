//! A dynamic body: which handler each message and stage goes to, in each of its modes.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::dig::motion::Motion;
use super::exact::{Before, Exact};
use super::link::LinkNews;
use super::message::{Letter, Reliance, StateChange};
use super::mode::Mode;
use super::report::{EventKind, Report};
use super::rigid::RigidBody;
use super::{Order, Outbox, Stage};
use crate::cache::Extent;
use crate::mail::{Actor, Awaited, Batons, Envelope, Footprint, Id, Stamp, Turn};
use crate::mechanics::contact::patch::Load;
use crate::mechanics::spatial::Spatial;

#[derive(Serialize, Deserialize)]
#[repr(C)]
pub(crate) struct Dynamic {
    pub(super) mode: Mode,
    pub(super) body: RigidBody,
}

impl Dynamic {
    pub fn new(mut body: RigidBody) -> Self {
        Self { mode: Mode::Exact(Exact::new(Before::Moved, &mut body)), body }
    }

    pub fn glides(&self) -> bool {
        matches!(self.mode, Mode::Gliding(_))
    }

    /// Brings a gliding body to where it is when `frame` is coming.
    pub fn catch_up(&mut self, frame: u64) {
        if let Mode::Gliding(glide) = &self.mode {
            glide.catch_up(&mut self.body, frame);
        }
    }

    pub fn mark_changed(&mut self) {
        self.body.mark_changed();
    }

    /// The coordinator has its state, which is out of date again at once if it glides.
    pub fn mark_counted(&mut self) {
        self.body.is_census_due = false;
        if self.glides() {
            self.mark_changed();
        }
    }

    pub fn obey(&mut self, order: Order, post: &mut Outbox<'_>) {
        match order {
            Order::Account => self.body.account_as_it_stands(self.mode.method(), post),
            Order::Leave => self.leave(post),
            Order::Far(id) => {
                if let Some(index) = self.body.find(id) {
                    self.forget(index, post);
                }
            }
            order => {
                if let (Order::Near { is_dynamic: true, .. }, Mode::Relaxing(relaxing)) = (&order, &self.mode) {
                    relaxing.renew_motion(&mut self.body, post.turn().frame);
                }
                self.body.obey(order, post);
            }
        }
        self.check_footing();
    }

    /// See [`super::relax::Relaxing::record_loads`].
    pub fn record_loads(&mut self) {
        if let Mode::Relaxing(relaxing) = &mut self.mode {
            relaxing.record_loads(&mut self.body);
        }
    }

    fn update_partner(&mut self, id: Id) {
        if let Mode::Relaxing(relaxing) = &mut self.mode {
            relaxing.update_partner(&mut self.body, id);
        }
    }

    fn note_motion(&mut self, index: usize, motion: &Arc<Motion>) {
        let relaxed = self.body.neighbours[index].relaxes();
        self.body.note_motion(index, motion);
        if !(relaxed && motion.substeps > 0) || self.body.neighbours[index].is_fast {
            self.update_partner(self.body.ids[index]);
        }
    }

    fn check_footing(&mut self) {
        if std::mem::take(&mut self.body.changes.footing) {
            self.lose_footing();
        }
    }

    fn forget(&mut self, index: usize, post: &mut Outbox<'_>) {
        let id = self.body.ids[index];
        self.body.forget(index);
        match &mut self.mode {
            Mode::Relaxing(relaxing) => return relaxing.update_partner(&mut self.body, id),
            Mode::Exact(exact) => exact.close_up(index),
            Mode::Resting(_) | Mode::Gliding(_) => {}
        }
        if self.body.changes.loads {
            self.body.book_meeting(post);
        }
    }

    fn hear(&mut self, index: usize, change: &StateChange, stamp: Stamp, post: &mut Outbox<'_>) {
        match change {
            StateChange::Introduction(..) => {}
            StateChange::Moved(motion) => self.note_motion(index, motion),
            StateChange::Unsettled(motion) => {
                self.note_motion(index, motion);
                self.body.lose_support(index, stamp, post);
            }
            StateChange::Gone => {
                self.body.lose_support(index, stamp, post);
                self.forget(index, post);
            }
            StateChange::Warns(throw) => self.body.heed(index, throw, post),
            StateChange::Struck(course) => self.exactly(post, |body, post| body.note_strike(index, **course, post)),
            StateChange::Yielded(answer) => self.exactly(post, |body, post| body.note_yield(index, answer, post)),
            StateChange::GaveUp(motion, pulls) => self.note_give_up(index, motion, *pulls, stamp, post),
            StateChange::Needs(substeps) => {
                if let Mode::Relaxing(relaxing) = &mut self.mode {
                    let from = self.body.ids[index];
                    relaxing.note_flood(&mut self.body, from, *substeps, stamp, post);
                }
            }
        }
        self.check_footing();
    }

    /// A body that a relaxing one touches relaxes too, before any load between them is worked out.
    fn note_give_up(&mut self, index: usize, motion: &Arc<Motion>, pulls: bool, stamp: Stamp, post: &mut Outbox<'_>) {
        let (from, was_relaxing) = (self.body.ids[index], self.body.neighbours[index].relaxes());
        self.note_motion(index, motion);
        let is_drawn = match &mut self.mode {
            Mode::Relaxing(relaxing) => {
                if !was_relaxing {
                    relaxing.answer(&self.body, index, motion.substeps, post);
                }
                return relaxing.note_flood(&mut self.body, from, motion.substeps, stamp, post);
            }
            Mode::Exact(exact) => exact.let_go(&self.body, index) || pulls,
            Mode::Resting(_) | Mode::Gliding(_) => pulls || self.body.neighbours[index].is_loaded(),
        };
        if is_drawn {
            post.follow_flood(from, stamp);
            self.relax(motion.substeps, post);
        }
    }

    fn hear_link(&mut self, envelope: &Envelope<Letter>, news: &LinkNews, post: &mut Outbox<'_>) {
        let Envelope { from, stamp, .. } = *envelope;
        let Some(place) = self.body.note_link(from, news) else { return };
        match (news, Stage::of(post.turn())) {
            (&LinkNews::GivesUp(substeps @ 1..), _) => match &mut self.mode {
                Mode::Relaxing(relaxing) => relaxing.note_flood(&mut self.body, from, substeps, stamp, post),
                _ => {
                    post.follow_flood(from, stamp);
                    self.relax(substeps, post);
                }
            },
            (&LinkNews::Stirs(attempt), Stage::Link(sweep)) => {
                self.exactly(post, |body, post| body.note_stir(from, sweep, attempt, stamp, post));
            }
            (LinkNews::Yields(answer), Stage::Link(sweep)) => {
                self.exactly(post, |body, post| body.note_yielding(place, sweep, answer, post));
            }
            (LinkNews::Moves(_), _) => self.body.changes.links = true,
            _ => {}
        }
    }

    fn take_load(&mut self, index: usize, load: Load, reliance: Option<&Reliance>, post: &mut Outbox<'_>) {
        let is_taken_as_still = reliance.is_none_or(|reliance| reliance.assumed == Spatial::ZERO);
        match &self.mode {
            Mode::Resting(rest) if is_taken_as_still && rest.bears(&mut self.body, index, load, post) => {}
            _ => self.exactly(post, |body, post| body.take_load(index, load, reliance, post)),
        }
    }

    fn meet(&mut self, post: &mut Outbox<'_>) {
        self.body.rank_neighbours();
        match &self.mode {
            Mode::Resting(rest) if rest.is_left_alone(&self.body, post.turn().frame) => {
                rest.look_up(&mut self.body, post)
            }
            _ => self.exactly(post, |body, post| body.meet(post)),
        }
    }
}

impl Actor for Dynamic {
    type Message = Letter;

    fn wake(&mut self, turn: Turn) {
        self.catch_up(turn.frame);
        if turn < Stage::Introduce.during(turn.frame) {
            self.record_loads();
        }
    }

    #[inline]
    fn footprint(&self, is_relay: bool) -> Option<Footprint> {
        let mode = match &self.mode {
            Mode::Relaxing(relaxing) if is_relay => return relaxing.footprint(Extent::of(self), &self.body),
            Mode::Relaxing(relaxing) => relaxing.lists(),
            Mode::Exact(exact) => [Extent::of(&**exact), Extent::of(&exact.supports[..]), Extent::of(&exact.terms[..])],
            Mode::Resting(_) | Mode::Gliding(_) => Default::default(),
        };
        let own = [Extent::of(self), Extent::of(&self.body.ids[..]), Extent::of(&self.body.neighbours[..])];
        let mut footprint = Footprint::default();
        footprint
            .iter_mut()
            .zip(own.into_iter().chain(mode).filter(|one| !one.is_empty()))
            .for_each(|(place, one)| *place = one);
        Some(footprint)
    }

    #[inline]
    fn awaited(&self) -> Awaited {
        match &self.mode {
            Mode::Relaxing(relaxing) => relaxing.awaited(),
            _ => Awaited::InTray(0),
        }
    }

    fn receive(&mut self, envelope: &Envelope<Letter>, post: &mut Outbox<'_>) {
        if self.body.has_left {
            return;
        }
        match (&envelope.message, self.body.find(envelope.from)) {
            (Letter::Order(order), _) => self.obey(order.clone(), post),
            (Letter::Link(news), _) => self.hear_link(envelope, news, post),
            (Letter::State(StateChange::Introduction(address, profile, motion)), _) => {
                match (self.body.welcome(address, profile, motion, post.turn().frame), &mut self.mode) {
                    (Some(index), Mode::Exact(exact)) => exact.make_room(index),
                    (_, Mode::Relaxing(relaxing)) => {
                        relaxing.raise(motion.substeps);
                        relaxing.update_partner(&mut self.body, address.id);
                    }
                    _ => {}
                }
            }
            (Letter::State(change), Some(index)) => self.hear(index, change, envelope.stamp, post),
            (Letter::Load(load), Some(index)) => self.take_load(index, load.0.with(&load.1), None, post),
            (Letter::Sweep(sweep), Some(index)) => self.take_load(index, sweep.0.with(&sweep.1), Some(&sweep.2), post),
            (Letter::Impact(impact), Some(index)) => {
                let impulse = impact.0.with(&impact.1).total();
                self.exactly(post, |body, post| body.take_impact(index, impulse, impact.2, post));
            }
            (Letter::Pull(pull), Some(index)) => self.body.take_pull(index, pull.impulse),
            // The sender has since moved away.
            _ => {}
        }
    }

    fn act(&mut self, post: &mut Outbox<'_>) {
        if self.body.has_left {
            return;
        }
        let (frame, stage) = (post.turn().frame, Stage::of(post.turn()));
        match (stage, &mut self.mode) {
            (Stage::Census | Stage::Orders | Stage::Introduce, _) => {}
            (Stage::Reintroduce, _) => self.body.warn(post),
            (Stage::Relay | Stage::End | Stage::Behave, _) => {}
            (Stage::Jolt, _) => {
                self.body.check_half_step(post);
                self.check_footing();
                post.book(Stage::Meet.during(frame));
            }
            (Stage::Attract, _) => self.body.attract(post),
            (Stage::Commit, Mode::Relaxing(relaxing)) => {
                if let Some(ending) = relaxing.finish_alone(&mut self.body, post) {
                    self.end_mode(ending, post);
                }
            }
            (_, Mode::Relaxing(relaxing)) => relaxing.gather(&mut self.body, post),
            (Stage::Meet, _) => {
                self.meet(post);
                if self.body.knows_magnets {
                    let has_news = std::mem::take(&mut self.body.changes.motions);
                    self.body.watch_magnets(has_news, post);
                }
            }
            (_, Mode::Resting(_) | Mode::Gliding(_)) | (Stage::Gather, _) => {}
            (Stage::Impact, _) => self.exactly(post, |body, post| body.collide(post)),
            (Stage::Link(sweep), _) => self.exactly(post, |body, post| body.solve_links(sweep, post)),
            (Stage::Down(sweep), _) => self.exactly(post, |body, post| body.sweep_down(sweep, post)),
            (Stage::Up(sweep), _) => self.exactly(post, |body, post| body.sweep_up(sweep, post)),
            (Stage::Switch(sweep), _) => self.exactly(post, |body, post| body.switch_and_retry(sweep, post)),
            (Stage::Commit, _) => self.exactly(post, |body, post| body.commit(post)),
        }
    }

    #[inline]
    fn relay(&mut self, batons: &mut Batons<Letter>, post: &mut Outbox<'_>) {
        if let Mode::Relaxing(relaxing) = &mut self.mode
            && let Some(ending) = relaxing.take_turn(&mut self.body, batons, post)
        {
            self.end_mode(ending, post);
        }
    }

    fn fail(&mut self) {
        self.body.laws.report(Report::Event(self.body.id, EventKind::Failed, None));
    }
}
