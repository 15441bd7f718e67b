//! The coordinator's part in behaviours: it hands them to their bodies, tells them of events and relays their actions.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use super::reports::{Happening, sort_happenings};
use super::rollback::Sender;
use super::watchdog::Watchdog;
use super::world::World;
use crate::body::{Attached, Behaviour, Keeping, Letter, Order, Parcel, Probe, SavedBehaviour, Stage};
use crate::error::Error;
use crate::mail::Id;

pub(super) struct Behaviours {
    /// The bodies that have been given any.
    hosts: BTreeSet<Id>,
    /// What a snapshot kept of those that have not been attached again. Later snapshots keep it too.
    pub dormant: BTreeMap<Id, Vec<SavedBehaviour>>,
    pub keeping: Arc<Keeping>,
    /// Those whose bodies are not there and may come back by a rewind, each with the frame since which it has waited.
    pub homeless: Vec<(u64, Attached)>,
    patience: Duration,
    watchdog: Option<Watchdog>,
}

impl Behaviours {
    pub fn new(patience: Duration) -> Self {
        Self {
            hosts: BTreeSet::new(),
            dormant: BTreeMap::new(),
            keeping: Arc::default(),
            homeless: Vec::new(),
            patience,
            watchdog: None,
        }
    }

    /// With the same settings.
    pub fn emptied(&self) -> Self {
        Self { keeping: self.keeping.clone(), ..Self::new(self.patience) }
    }

    pub fn has_any(&self) -> bool {
        !self.hosts.is_empty()
    }

    pub fn forget(&mut self, id: Id) {
        self.hosts.remove(&id);
        self.dormant.remove(&id);
    }

    /// To drop one runs users' code, which must not hold up the coordinator or end it.
    pub fn drop_homeless(&mut self, is_dropped: impl Fn(u64, &Probe) -> bool) {
        for homeless in self.homeless.extract_if(.., |(since, attached)| is_dropped(*since, &attached.probe)) {
            tokio::task::spawn_blocking(move || drop(homeless));
        }
    }

    fn take_dormant(&mut self, id: Id, name: &str) -> Option<SavedBehaviour> {
        let saved = self.dormant.get_mut(&id)?;
        Some(saved.remove(saved.iter().position(|saved| saved.name == name)?))
    }
}

impl World {
    /// Attaches `behaviour` under `name`, or with None detaches what has that name. False if the body has left.
    pub async fn attach(&mut self, id: Id, name: String, behaviour: Option<Box<dyn Behaviour>>) -> Result<bool, Error> {
        let Some(body) = self.register.get(id) else { return Ok(false) };
        let state = &mut self.behaviours;
        state.drop_homeless(|_, probe| probe.body == body.name && probe.behaviour == name);
        let order = if let Some(behaviour) = behaviour {
            let watchdog = match &state.watchdog {
                Some(watchdog) => watchdog,
                None => state.watchdog.insert(Watchdog::start(state.patience, self.board.clone())?),
            };
            let probe = Arc::new(Probe {
                body: body.name.clone(),
                first_frame: body.first_frame,
                behaviour: name.clone(),
                since: Mutex::new(None),
                keeping: state.keeping.clone(),
            });
            watchdog.watch(&probe);
            state.hosts.insert(id);
            Order::Attach(Parcel::of(Attached::new(
                behaviour,
                probe,
                body.kind(),
                state.take_dormant(id, &name),
                self.frame,
            )))
        } else {
            state.take_dormant(id, &name);
            Order::Detach(name.into())
        };
        self.order_between_frames([(id, order)]).await;
        Ok(true)
    }

    /// Takes every behaviour from its body, to go on from `frame` once it is [housed](Self::house_behaviours).
    pub async fn recall_behaviours(&mut self, frame: u64) {
        let hosts = std::mem::take(&mut self.behaviours.hosts).into_iter().chain(self.departing.keys().copied());
        self.order_between_frames(hosts.map(|id| (id, Order::HandBack)).collect::<Vec<_>>()).await;
        self.behaviours.homeless.iter_mut().for_each(|(_, attached)| attached.rewind(frame));
    }

    /// Gives those that are homeless to their bodies, where these are back.
    pub async fn house_behaviours(&mut self) {
        let mut orders = Vec::new();
        for (since, attached) in std::mem::take(&mut self.behaviours.homeless) {
            match self
                .register
                .named(&attached.probe.body)
                .filter(|body| body.first_frame == attached.probe.first_frame)
            {
                Some(body) => orders.push((body.id, Order::Attach(Parcel::of(attached)))),
                None => self.behaviours.homeless.push((since, attached)),
            }
        }
        self.behaviours.hosts.extend(orders.iter().map(|(id, _)| *id));
        self.order_between_frames(orders).await;
    }

    /// Each as its body's name and its own.
    pub fn dormant_behaviours(&self) -> Vec<(String, String)> {
        let named =
            self.behaviours.dormant.iter().filter_map(|(id, saved)| Some((self.register.get(*id)?.name(), saved)));
        named.flat_map(|(body, saved)| saved.iter().map(|saved| (body.to_owned(), saved.name.clone()))).collect()
    }

    /// Only one body of a pair reports an event, and the behaviours of both are to see it.
    pub fn tell_behaviours(&mut self) {
        sort_happenings(&mut self.reports.happened);
        let mut events = BTreeMap::<Id, Vec<_>>::new();
        let broken = self.breaks().map(|(happening, _)| happening);
        for Happening { kind, body: id, other, .. } in self.reports.happened.iter().copied().chain(broken) {
            let ends = [(id, other)].into_iter().chain(other.map(|other| (other, Some(id))));
            for (id, other) in ends.filter(|(id, _)| self.behaviours.hosts.contains(id)) {
                events.entry(id).or_default().push((kind, other.and_then(|other| self.name(other))));
            }
        }
        for (id, events) in events {
            if let Some(member) = self.member(id) {
                self.scheduler.send(
                    &member.address,
                    Stage::Behave.during(self.frame),
                    Letter::Order(Order::Events(events.into())),
                );
            }
        }
    }

    /// Their actions are logged as any command is, so a replay needs none of their code.
    pub fn follow_behaviours(&mut self) {
        let mut acts = std::mem::take(&mut self.reports.acts);
        acts.sort_by_key(|(id, _)| *id);
        for (id, action) in acts {
            if let Some(name) = self.register.get(id).map(|body| body.name.clone()) {
                self.follow(&name, *action, Sender::Behaviour);
            }
        }
        if let Some(journaling) = &mut self.journaling {
            self.reports.behaviours.drain(..).for_each(|(id, saved)| journaling.note_behaviour(id, *saved));
        }
    }
}
