//! Runs one body's behaviours, and passes floods of signals on whether it has any or not.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::Behaviour;
use super::attached::{Attached, SavedBehaviour};
use super::context::{Context, Deed, peers};
use super::signal::{Reach, Signal};
use crate::body::control::order::Happenings;
use crate::body::resident::Core;
use crate::body::{Letter, Order, Outbox, Parcel, Report, Stage};
use crate::limits::MAX_BEHAVIOUR_SENDS;
use crate::mail::{Delivery, Envelope, Id, Seen, Stamp};

#[derive(Default)]
pub(in crate::body) struct Host {
    attached: Vec<Attached>,
    seen: Seen,
    events: Option<Happenings>,
    signals: Vec<Arc<Signal>>,
    /// The last frame whose physics woke the body, and the last in which behaviours had their turn.
    stirred: Option<u64>,
    ran: Option<u64>,
    /// What the journal was last told.
    journaled: Vec<SavedBehaviour>,
}

impl Host {
    pub fn obey(&mut self, order: &Order, core: &Core, post: &mut Outbox<'_>) {
        match order {
            Order::Attach(parcel) => {
                let Some(mut attached) = parcel.take() else { return };
                self.detach(&attached.probe.behaviour, core);
                if attached.settle_in(core, post.turn().frame).is_none() {
                    return attached.discard(core);
                }
                // By name, so that the order does not depend on that in which they are attached again.
                let place = self.attached.partition_point(|other| other.probe.behaviour < attached.probe.behaviour);
                self.attached.insert(place, attached);
                post.book(Stage::Behave.during(post.turn().frame));
            }
            Order::Detach(name) => self.detach(name, core),
            Order::HandBack => self.hand_back(core),
            Order::Events(events) => self.events = Some(events.clone()),
            _ => {}
        }
    }

    fn detach(&mut self, name: &str, core: &Core) {
        self.keep_if(core, |attached| attached.probe.behaviour != name);
    }

    fn keep_if(&mut self, core: &Core, mut is_kept: impl FnMut(&mut Attached) -> bool) {
        self.attached.retain_mut(|attached| {
            let is_kept = is_kept(attached);
            if !is_kept {
                attached.discard(core);
            }
            is_kept
        });
    }

    pub fn save(&mut self, core: &Core) -> Vec<SavedBehaviour> {
        let mut all = Vec::new();
        self.keep_if(core, |attached| attached.save(core).map(|saved| all.push(saved)).is_some());
        all
    }

    /// Has each note how it stands once `frame` frames have run, if its world keeps frames.
    pub fn remember(&mut self, core: &Core, frame: u64) {
        self.keep_if(core, |attached| attached.remember(core, frame).is_some());
    }

    /// Gives them to the coordinator, if a rewind may need them.
    pub fn hand_back(&mut self, core: &Core) {
        for attached in self.attached.extract_if(.., |attached| attached.probe.keeping.frames.load(Relaxed) > 0) {
            core.laws().report(Report::HandedBack(Parcel::of(attached)));
        }
        (self.stirred, self.ran, self.journaled) = Default::default();
    }

    pub fn receive(&mut self, signal: &Arc<Signal>, envelope: &Envelope<Letter>, core: &Core, post: &mut Outbox<'_>) {
        if signal.reach != Reach::Neighbour {
            if self.seen.has(envelope.stamp) {
                return post.drop_duplicate(envelope.from, envelope.stamp);
            }
            post.follow_flood(envelope.from, envelope.stamp);
            self.seen.insert(envelope.stamp);
            if matches!(core, Core::Dynamic(_)) {
                pass_on(signal, envelope.stamp, Some(envelope.from), core, post);
            }
        }
        if !self.attached.is_empty() {
            self.signals.push(signal.clone());
        }
    }

    pub fn act(&mut self, core: &mut Core, post: &mut Outbox<'_>) {
        let frame = post.turn().frame;
        let (events, signals) = (self.events.take(), std::mem::take(&mut self.signals));
        if self.attached.is_empty() {
            return;
        }
        if Stage::of(post.turn()) != Stage::Behave {
            if self.stirred.replace(frame) != Some(frame) {
                post.book(Stage::Behave.during(frame));
            }
            return;
        }
        for (kind, other) in events.iter().flat_map(|events| events.iter()) {
            self.call(core, post, |behaviour, body| behaviour.on_event(*kind, other.as_deref(), body));
        }
        if self.ran.replace(frame) != Some(frame) {
            let is_stirred = self.stirred == Some(frame);
            self.call(core, post, |behaviour, body| {
                if is_stirred || !body.waits {
                    body.waits = false;
                    behaviour.on_frame(body);
                }
            });
        }
        for signal in signals {
            self.call(core, post, |behaviour, body| behaviour.on_signal(&signal, body));
        }
        self.remember(core, frame + 1);
        if self.attached.iter().any(|attached| attached.probe.keeping.is_journaled.load(Relaxed)) {
            let all = self.save(core);
            for saved in all.iter().filter(|saved| !self.journaled.contains(saved)) {
                core.laws().report(Report::BehaviourSaved(core.id(), Box::new(saved.clone())));
            }
            self.journaled = all;
        }
        if self.attached.iter().any(|attached| !attached.waits) {
            post.book(Stage::Behave.during(frame + 1));
        }
    }

    /// Calls each behaviour, and carries out what it asks for.
    fn call(&mut self, core: &mut Core, post: &mut Outbox<'_>, call: impl Fn(&mut dyn Behaviour, &mut Context<'_>)) {
        let (frame, name) = (post.turn().frame, &post.address().name);
        let ((pose, velocity), core, mut deeds) = (core.after(frame), &*core, Vec::new());
        self.keep_if(core, |attached| {
            if frame < attached.first_frame {
                return true;
            }
            let sends_left = if attached.budget.0 == frame { attached.budget.1 } else { MAX_BEHAVIOUR_SENDS };
            let Attached { kind, waits, .. } = *attached;
            let mut body = Context { core, name, kind, frame, pose, velocity, deeds: Vec::new(), sends_left, waits };
            let has_returned = attached.guarded(core, |behaviour| call(&mut **behaviour, &mut body)).is_some();
            (attached.waits, attached.budget) = (body.waits, (frame, body.sends_left));
            deeds.extend(body.deeds.into_iter().filter(|_| has_returned));
            has_returned
        });
        for deed in deeds {
            match deed {
                Deed::Act(action) => core.laws().report(Report::Act(core.id(), action)),
                Deed::Send(address, signal) => post.send(&address, Delivery::NextRound, Letter::Signal(signal)),
                Deed::Flood(signal) => {
                    let stamp = post.new_stamp();
                    self.seen.insert(stamp);
                    pass_on(&signal, stamp, None, core, post);
                }
            }
        }
    }
}

fn pass_on(signal: &Arc<Signal>, stamp: Stamp, sender: Option<Id>, core: &Core, post: &mut Outbox<'_>) {
    for peer in peers(core, post.turn().frame) {
        if Some(peer.address.id) != sender && (peer.is_touching || signal.reach == Reach::Near) {
            post.forward(peer.address, Delivery::NextRound, stamp, Letter::Signal(signal.clone()));
        }
    }
}
