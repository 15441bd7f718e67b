//! The coordinator's own state, and the course of a frame.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use crossbeam_channel::Receiver;
use tracing::warn;

use super::events::TARGET;
use super::frame::{Event, Frame, Register};
use super::proximity::{Proximity, Slot};
use super::statistics::Timings;
use crate::body::{Address, EventKind, Laws, Letter, Order, Profile, Report, Stage};
use crate::error::Error;
use crate::limits::{MAX_EVENTS, max_pairs};
use crate::mail::{Id, Office, Tracer};
use crate::scene::{Cue, Materials, Scene};

pub(super) struct Member {
    pub address: Address,
    pub is_dynamic: bool,
}

pub(super) struct World {
    /// Tells this world's handles from another's.
    pub identity: u64,
    pub office: Arc<Office<Letter>>,
    pub laws: Arc<Laws>,
    pub materials: Materials,
    pub rate: f64,
    /// Frames that have run, which is the index of the next.
    pub frame: u64,
    pub next_id: Id,
    pub register: Arc<Register>,
    pub slots: HashMap<Id, Slot>,
    pub members: Vec<Option<Member>>,
    pub free_slots: Vec<Slot>,
    pub proximity: Proximity,
    pub profiles: VecDeque<Arc<Profile>>,
    /// Admitted commands, held until the next frame starts.
    pub orders: Vec<(Address, Order)>,
    /// Bodies that say goodbye in the next frame, with the neighbours to tell in case they cannot.
    pub leaving: BTreeMap<Id, (Address, Vec<Address>)>,
    /// The scene's actions by frame, each with the time that it was set for.
    timeline: BTreeMap<u64, Vec<(f64, Cue)>>,
    reports: Receiver<Report>,
    changed: Vec<Id>,
    happened: Vec<(EventKind, Id, Option<Id>)>,
    left: Vec<(Id, f64)>,
    events: Vec<Event>,
    events_missed: u64,
    departed_heat: f64,
    timings: Timings,
    failure: Option<Error>,
}

impl World {
    /// Spawns the scene's bodies on the present runtime.
    pub fn new(mut scene: Scene) -> Result<Self, Error> {
        static WORLDS: AtomicU64 = AtomicU64::new(0);
        let materials = scene.validate()?;
        let (sender, reports) = crossbeam_channel::unbounded();
        let laws = Laws {
            seconds: scene.rate.recip(),
            gravity: scene.gravity,
            allows_rest: scene.allows_rest,
            has_bounces: scene.has_bounces(),
            pairing: materials.pairing.clone(),
            reports: sender,
        };
        let mut timeline = BTreeMap::<u64, Vec<_>>::new();
        for (at, cue) in std::mem::take(&mut scene.timeline) {
            timeline.entry(scene.frame_at(at)).or_default().push((at, cue));
        }
        let identity = WORLDS.fetch_add(1, Ordering::Relaxed);
        let mut world = Self {
            identity,
            office: Arc::new(Office::new(Tracer::new(identity, scene.rate))),
            laws: Arc::new(laws),
            materials,
            rate: scene.rate,
            frame: 0,
            next_id: 0,
            register: Arc::default(),
            slots: HashMap::new(),
            members: Vec::new(),
            free_slots: Vec::new(),
            proximity: Proximity::default(),
            profiles: VecDeque::new(),
            orders: Vec::new(),
            leaving: BTreeMap::new(),
            timeline,
            reports,
            changed: Vec::new(),
            happened: Vec::new(),
            left: Vec::new(),
            events: Vec::new(),
            events_missed: 0,
            departed_heat: 0.0,
            timings: Timings::default(),
            failure: None,
        };
        let taken: std::collections::HashSet<&str> =
            scene.bodies.iter().filter_map(|body| body.name.as_deref()).collect();
        for body in &scene.bodies {
            world.add(body, |name| taken.contains(name))?;
        }
        Ok(world)
    }

    pub fn member(&self, slot: Slot) -> Option<&Member> {
        self.members[slot as usize].as_ref()
    }

    pub async fn run_frame(&mut self) -> Result<(), Error> {
        if let Some(failure) = &self.failure {
            return Err(failure.clone());
        }
        let (started, frame) = (Instant::now(), self.frame);
        let span = self.frame_span();
        self.office.start_frame();
        for (at, cue) in self.timeline.remove(&frame).unwrap_or_default() {
            if let Err(error) = self.follow(at, &cue) {
                warn!(target: TARGET, parent: &span, %error, "an action was skipped");
            }
        }
        for (address, order) in std::mem::take(&mut self.orders) {
            self.trace_action(&address.name, &order);
            self.office.send(&address, Stage::Orders.during(frame), Letter::Order(order));
        }
        self.office.run_until(Stage::Introduce.during(frame), &span).await;
        for (id, (_, neighbours)) in &self.leaving {
            for neighbour in neighbours {
                self.office.send(neighbour, Stage::Introduce.during(frame), Letter::Order(Order::Far(*id)));
            }
        }
        self.search(Stage::Introduce)?;
        self.office.run_until(Stage::Reintroduce.during(frame), &span).await;
        self.search(Stage::Reintroduce)?;
        self.office.run_until(Stage::Census.during(frame + 1), &span).await;
        self.read_reports();
        self.frame += 1;
        span.in_scope(|| {
            self.close_frame();
            self.trace_barrier();
        });
        self.timings.record(started.elapsed());
        Ok(())
    }

    /// Tells bodies who has come near or left.
    fn search(&mut self, stage: Stage) -> Result<(), Error> {
        self.read_reports();
        let (limit, turn) = (max_pairs(self.slots.len()), stage.during(self.frame));
        let is_within_limit = self.proximity.search(limit, |first, second, are_near| {
            let (Some(first), Some(second)) = (&self.members[first as usize], &self.members[second as usize]) else {
                return;
            };
            for (member, other) in [(first, second), (second, first)] {
                let near = || Order::Near { address: other.address.clone(), is_dynamic: other.is_dynamic };
                self.office.send(
                    &member.address,
                    turn,
                    Letter::Order(if are_near { near() } else { Order::Far(other.address.id) }),
                );
            }
        });
        if is_within_limit { Ok(()) } else { Err(self.failure.insert(Error::TooCrowded { limit }).clone()) }
    }

    /// Reports come in any order, so each kind is sorted or keyed before it has any effect.
    fn read_reports(&mut self) {
        for report in self.reports.try_iter() {
            match report {
                Report::Bounds(id, bounds) => {
                    if let Some(&slot) = self.slots.get(&id) {
                        self.proximity.set_bounds(slot, *bounds);
                    }
                }
                Report::Changed(id) => self.changed.push(id),
                Report::Event(id, kind, other) => self.happened.push((kind, id, other)),
                Report::Left(id, heat) => self.left.push((id, heat)),
                Report::Census(id, state) => {
                    if let Some(body) = Arc::make_mut(&mut self.register).bodies.get_mut(&id) {
                        body.state = state.into();
                    }
                }
            }
        }
    }

    /// Publishes the frame's events, ends the tasks of bodies that have left, and takes out those that are lost.
    fn close_frame(&mut self) {
        let is_loss = |kind: EventKind| matches!(kind, EventKind::OutOfBounds | EventKind::Failed);
        let name = |id: Id| {
            let present = self.register.bodies.get(&id).map(|body| &body.name);
            present.or_else(|| self.leaving.get(&id).map(|(address, _)| &address.name)).cloned()
        };
        let mut lost = Vec::new();
        self.happened.sort_unstable();
        for &(kind, id, other) in &self.happened {
            let (Some(body), other) = (name(id), other.and_then(name)) else { continue };
            self.trace_event(kind, &body, other.as_deref());
            if self.events.len() >= MAX_EVENTS && !is_loss(kind) {
                self.events_missed += 1;
            } else {
                if is_loss(kind) {
                    warn!(target: TARGET, body = &*body, reason = kind.as_str(), "a body was taken out");
                    lost.push(id);
                }
                let time = self.frame as f64 / self.rate;
                self.events.push(Event { frame: self.frame, time, kind, body, other });
            }
        }
        self.happened.clear();
        self.left.sort_unstable_by_key(|(id, _)| *id);
        self.departed_heat = self.left.drain(..).fold(self.departed_heat, |sum, (_, heat)| sum + heat);
        for (address, _) in std::mem::take(&mut self.leaving).into_values() {
            self.office.close(&address);
        }
        if self.changed.len() > 2 * self.slots.len() {
            self.changed.retain(|id| self.slots.contains_key(id));
        }
        for id in lost {
            self.remove(id);
        }
    }

    /// Asks the bodies that have changed for their state. A world that no one reads spends nothing on this.
    pub async fn publish(&mut self) -> Result<Frame, Error> {
        if let Some(failure) = &self.failure {
            return Err(failure.clone());
        }
        for id in std::mem::take(&mut self.changed) {
            if let Some(member) = self.slots.get(&id).and_then(|slot| self.member(*slot)) {
                self.office.send(&member.address, Stage::Census.during(self.frame), Letter::Order(Order::Census));
            }
        }
        // Bodies that are asked also read what mail they have for the next frame.
        self.office.run_uncounted_until(Stage::Orders.during(self.frame), &self.frame_span()).await;
        self.read_reports();
        Ok(Frame {
            world: self.identity,
            number: self.frame,
            time: self.frame as f64 / self.rate,
            register: self.register.clone(),
            events: std::mem::take(&mut self.events),
            events_missed: std::mem::take(&mut self.events_missed),
            departed_heat: self.departed_heat,
            statistics: self.timings.statistics(self.office.tally(), &self.office.stage_times()),
        })
    }
}

impl Drop for World {
    fn drop(&mut self) {
        self.trace_end();
        let present = self.members.iter().flatten().map(|member| &member.address);
        present.chain(self.leaving.values().map(|(address, _)| address)).for_each(|address| address.close());
    }
}
