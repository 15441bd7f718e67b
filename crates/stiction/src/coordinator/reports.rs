//! What bodies report, and the end of a frame.
//!
//! Reports come in any order, so each kind is sorted or keyed before it has any effect.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crossbeam_channel::Receiver;
use tracing::warn;

use super::validator::Validator;
use super::world::World;
use super::{Event, TARGET};
use crate::body::{EventKind, Kept, Report, Saved, SavedBehaviour};
use crate::mail::Id;
use crate::mechanics::effects::sound::Sound;
use crate::scene::Action;

/// An event as it is reported.
#[derive(Clone, Copy)]
pub(super) struct Happening {
    pub kind: EventKind,
    pub body: Id,
    /// The other of a pair.
    pub other: Option<Id>,
    /// The blow with which a contact began.
    pub impulse: f32,
}

impl Happening {
    pub fn of(kind: EventKind, body: Id, other: Option<Id>) -> Self {
        Self { kind, body, other, impulse: 0.0 }
    }
}

/// One number compares with no branches, and so faster than the three parts.
pub(super) fn sort_happenings(happenings: &mut [Happening]) {
    happenings.sort_unstable_by_key(|&Happening { kind, body, other, .. }| {
        (kind as u128) << 96 | u128::from(body) << 64 | other.map_or(0, |other| u128::from(other) + 1)
    });
}

pub(super) struct Reports {
    receiver: Receiver<Report>,
    /// Those whose state in the register is out of date.
    pub changed: Vec<Id>,
    /// How many states have been taken in since subscribers were last told.
    pub counted: usize,
    pub happened: Vec<Happening>,
    pub saved: BTreeMap<Id, Saved>,
    pub kept: Vec<(Id, Box<Kept>)>,
    pub acts: Vec<(Id, Box<Action>)>,
    pub behaviours: Vec<(Id, Box<SavedBehaviour>)>,
    /// The coordinator's own events, each with its body's name and its detail.
    pub notices: Vec<(EventKind, Arc<str>, Arc<str>)>,
    /// The numbers of the links that have broken in this frame.
    broken: BTreeSet<u32>,
    failures: Vec<(Id, Arc<str>)>,
    sounds: Vec<(Id, Id, Box<Sound>)>,
    left: Vec<(Id, f64)>,
    validator: Validator,
}

impl Reports {
    pub fn new(receiver: Receiver<Report>) -> Self {
        let (changed, happened, saved, acts, behaviours, notices, failures, sounds, left, validator) =
            Default::default();
        Self {
            receiver,
            changed,
            counted: 0,
            happened,
            saved,
            kept: Vec::new(),
            broken: BTreeSet::new(),
            acts,
            behaviours,
            notices,
            failures,
            sounds,
            left,
            validator,
        }
    }
}

impl World {
    pub fn read_reports(&mut self) {
        let reports = &mut self.reports;
        for report in reports.receiver.try_iter() {
            match report {
                Report::Bounds(id, bounds) => {
                    if let Some(&slot) = self.slots.get(&id) {
                        self.proximity.set_bounds(slot, *bounds);
                    }
                }
                Report::Changed(id) => reports.changed.push(id),
                Report::Event(id, kind, other) => reports.happened.push(Happening::of(kind, id, other)),
                Report::Met(id, other, impulse) => {
                    reports
                        .happened
                        .push(Happening { impulse, ..Happening::of(EventKind::ContactBegan, id, Some(other)) });
                }
                Report::Broke(number) => _ = reports.broken.insert(number),
                Report::Sound(id, other, sound) => reports.sounds.push((id, other, sound)),
                Report::Left(id, heat) => reports.left.push((id, heat)),
                Report::Saved(id, saved) => drop(reports.saved.insert(id, *saved)),
                Report::Kept(id, kept) => reports.kept.push((id, kept)),
                Report::HandedBack(parcel) => {
                    self.behaviours.homeless.extend(parcel.take().map(|attached| (self.frame, attached)));
                }
                Report::Edges(id, claims) => reports.validator.note(id, claims),
                Report::Act(id, action) => reports.acts.push((id, action)),
                Report::BehaviourSaved(id, saved) => reports.behaviours.push((id, saved)),
                Report::BehaviourFailed(id, failure) => {
                    reports.failures.push((id, format!("{:?} panicked: {}", failure.0, failure.1).into()));
                }
                Report::Census(id, state) => {
                    if let Some(body) = Arc::make_mut(&mut self.register).get_mut(id) {
                        (body.state, reports.counted) = (state.into(), reports.counted + 1);
                    }
                }
            }
        }
    }

    /// A body that is taken out leaves its partners' claims unanswered.
    pub fn validate(&mut self) {
        let disagreement = self.reports.validator.take_disagreement();
        debug_assert!(
            disagreement.is_none() || self.reports.happened.iter().any(|one| one.kind.takes_out()),
            "{disagreement:?}"
        );
    }

    /// Of a body that takes part in this frame.
    pub fn name(&self, id: Id) -> Option<Arc<str>> {
        let leaving = || self.leaving.get(&id).map(|(address, _)| &address.name);
        self.member(id).map(|member| &member.name).or_else(leaving).cloned()
    }

    /// Each link that has broken in this frame, with its name.
    pub fn breaks(&self) -> impl Iterator<Item = (Happening, Arc<str>)> {
        let entries = self.reports.broken.iter().filter_map(|number| self.register.links.get(number));
        entries.filter_map(|entry| {
            Some((Happening::of(EventKind::LinkBroke, entry.bodies[0]?, entry.bodies[1]), entry.name.clone()))
        })
    }

    /// Names, traces and announces the frame's events. Returns the bodies that are lost.
    fn announce_events(&mut self) -> Vec<(Id, String)> {
        self.name_events();
        sort_happenings(&mut self.reports.happened);
        self.reports.failures.sort();
        let happened = self.reports.happened.iter().map(|one| (*one, None));
        let broken: Vec<_> = self.breaks().map(|(one, link)| (one, Some(link))).collect();
        let failed = self
            .reports
            .failures
            .iter()
            .map(|(id, detail)| (Happening::of(EventKind::BehaviourFailed, *id, None), Some(detail.clone())));
        let (mut events, mut lost) = (Vec::with_capacity(self.reports.happened.len()), Vec::new());
        let (frame, time) = (self.frame, self.time());
        for (kind, body, detail) in self.reports.notices.drain(..) {
            events.push(Event {
                frame,
                time,
                kind,
                body,
                other: None,
                detail: Some(detail),
                impulse: 0.0,
                sound: None,
            });
        }
        for (Happening { kind, body: id, other, impulse }, detail) in happened.chain(failed).chain(broken) {
            let (Some(body), other) = (self.name(id), other.and_then(|other| self.name(other))) else { continue };
            self.trace_event(kind, &body, other.as_deref(), detail.as_deref());
            if kind.takes_out() {
                warn!(target: TARGET, body = &*body, reason = kind.as_str(), "a body was taken out");
                lost.push((id, body.to_string()));
            } else if let Some(detail) = detail.as_deref().filter(|_| kind == EventKind::BehaviourFailed) {
                warn!(target: TARGET, body = &*body, detail, "a behaviour was removed");
            }
            events.push(Event { frame, time, kind, body, other, detail, impulse, sound: None });
        }
        let mut sounds = std::mem::take(&mut self.reports.sounds);
        sounds.sort_unstable_by_key(|(id, other, sound)| (*id, *other, sound.kind()));
        for (id, other, sound) in sounds {
            let (Some(body), other, kind) = (self.name(id), self.name(other), EventKind::Sound) else { continue };
            self.trace_sound(&body, other.as_deref(), &sound);
            events.push(Event { frame, time, kind, body, other, detail: None, impulse: 0.0, sound: Some(sound) });
        }
        if !self.is_catching_up {
            self.board.announce(events);
        }
        lost
    }

    /// Publishes the frame's events, ends the tasks of bodies that have left, and takes out those that are lost.
    pub fn close_frame(&mut self) {
        self.heed_sensors();
        let is_plain = self.reports.failures.is_empty()
            && self.reports.broken.is_empty()
            && self.reports.sounds.is_empty()
            && self.reports.notices.is_empty();
        let lost = if is_plain && self.put_off_events() { Vec::new() } else { self.announce_events() };
        std::mem::take(&mut self.reports.broken).into_iter().for_each(|number| self.drop_link(number));
        let reports = &mut self.reports;
        reports.happened.clear();
        reports.failures.clear();
        reports.left.sort_unstable_by_key(|(id, _)| *id);
        self.departed_heat = reports.left.drain(..).fold(self.departed_heat, |sum, (_, heat)| sum + heat);
        if reports.changed.len() > 2 * self.slots.len() {
            reports.changed.retain(|id| self.slots.contains_key(id));
        }
        for (address, _) in std::mem::take(&mut self.leaving).into_values() {
            self.scheduler.close(&address);
        }
        for (id, name) in lost {
            if self.register.get(id).is_some() {
                self.hold_action(id, self.time(), name, Box::new(Action::remove()));
            }
        }
    }
}
