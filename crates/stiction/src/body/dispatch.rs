//! Which handler each of a dynamic body's messages and stages goes to.

use std::mem::offset_of;
use std::sync::Arc;

use super::dynamic::Dynamic;
use super::message::{Letter, StateChange};
use super::motion::Motion;
use super::report::{EventKind, Report};
use super::{Outbox, Stage};
use crate::cache::{self, Extent};
use crate::mail::{Actor, Envelope, FOOTPRINT, Stamp, Turn};
use crate::mechanics::rough::PackedLoad;

impl Dynamic {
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
        self.has_news = true;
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
                        if let Some(index) = self.find(envelope.from) {
                            cache::fetch_counts(&self.neighbours[index].motion);
                        }
                    }
                }
                if !self.is_resting {
                    self.fetch_records();
                }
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
            Letter::Link(news) => return self.hear_link(envelope.from, news, envelope.stamp, post),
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
            (Letter::Impact(impact), Some(index)) => {
                self.take_impact(index, impact.0.with(&impact.1).total(), impact.2, post)
            }
            (Letter::Pull(pull), Some(index)) => self.take_pull(index, pull.impulse),
            // The sender has since moved away.
            _ => {}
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
            Stage::Attract => self.attract(post),
            Stage::Meet => {
                self.meet(post);
                if self.knows_magnets {
                    let has_news = std::mem::take(&mut self.has_news);
                    self.watch_magnets(has_news, post);
                }
            }
            Stage::Impact => self.collide(post),
            Stage::Commit if self.has_joined(frame) && !self.trial.is_committed => {
                tracing::warn!(target: "stiction::frame", body = &*post.address().name, "a partner fell silent");
                self.relax(true, post);
            }
            _ if self.has_joined(frame) => {}
            Stage::Refuse if self.must_relax() => self.join(glam::DVec3::ZERO, post),
            Stage::Link(sweep) => self.solve_links(sweep, post),
            Stage::Down(sweep) => self.sweep_down(sweep, post),
            Stage::Up(sweep) => self.sweep_up(sweep, post),
            Stage::Switch(sweep) => self.switch_and_retry(sweep, post),
            Stage::Verdict => self.judge_hold(post),
            Stage::Hold => self.hold(post),
            Stage::Commit => self.commit(post),
            Stage::Census
            | Stage::Orders
            | Stage::Introduce
            | Stage::Reintroduce
            | Stage::Refuse
            | Stage::End
            | Stage::Behave => {}
        }
    }

    fn fail(&mut self) {
        self.laws.report(Report::Event(self.id, EventKind::Failed, None));
    }
}
