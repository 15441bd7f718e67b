//! The coordinator's own state, and the course of a frame.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::ops::Add;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use crossbeam_channel::Sender;
use tracing::Span;

use super::admit::Pending;
use super::behaviours::Behaviours;
use super::board::Board;
use super::bulk::Bulk;
use super::crowding::Placed;
use super::hand::Owner;
use super::id_map::IdMap;
use super::journal::Journaling;
use super::links::Links;
use super::members::Member;
use super::proximity::{Change, Proximity, Slot};
use super::register::Register;
use super::reports::Reports;
use super::rollback::Past;
use super::statistics::Timings;
use super::timeline::Timeline;
use super::unnamed::Unnamed;
use super::{BodyState, Builder, CommandLog, Frame};
use crate::body::{Address, Laws, Letter, Order, Profile, Report, Stage, introductions};
use crate::error::Error;
use crate::limits::max_pairs;
use crate::mail::{Id, Scheduler, Tracer, Turn};
use crate::scene::{Body, CommandKind, Rules, Scene, free_name};

pub(super) struct World {
    /// Tells this world's handles from another's.
    pub identity: u64,
    pub scheduler: Arc<Scheduler<Letter>>,
    pub board: Arc<Board>,
    pub laws: Arc<Laws>,
    pub rules: Arc<Rules>,
    pub rate: f64,
    pub most: Bulk,
    /// Frames that have run, which is the index of the next.
    pub frame: u64,
    pub next_id: Id,
    pub register: Arc<Register>,
    pub slots: IdMap<Slot>,
    pub members: Vec<Option<Member>>,
    pub free_slots: Vec<Slot>,
    pub proximity: Proximity,
    pub profiles: VecDeque<Arc<Profile>>,
    pub templates: VecDeque<Arc<Body>>,
    /// Bodies that start in the next frame, and those that say goodbye in it.
    pub fresh: Vec<Id>,
    pub departing: BTreeMap<Id, BodyState>,
    /// Those that say goodbye in this frame, with the neighbours to tell in case they cannot.
    pub leaving: BTreeMap<Id, (Address, Vec<Address>)>,
    /// Commands for the next frame, and the places among them of targets, by body and hand.
    pub pending: Vec<Pending>,
    pub targets: HashMap<Id, HashMap<Option<String>, usize>>,
    /// Where bodies are added or put for the next frame.
    pub placed: Placed,
    pub timeline: Timeline,
    pub hands: BTreeMap<Id, BTreeMap<String, Owner>>,
    pub links: Links,
    pub behaviours: Behaviours,
    pub log: Option<CommandLog>,
    pub journaling: Option<Journaling>,
    /// None unless it keeps frames, and while it runs the frames after a keyframe again.
    pub past: Option<Past>,
    /// It is running those, so no one is told what happens.
    pub is_catching_up: bool,
    pub reports: Reports,
    pub unnamed: Unnamed,
    pub departed_heat: f64,
    pub timings: Timings,
}

pub(super) fn laws(rules: &Rules, reports: Sender<Report>) -> Arc<Laws> {
    let Rules { scene, materials } = rules;
    Arc::new(Laws {
        seconds: scene.rate.recip(),
        gravity: scene.gravity,
        up: -scene.gravity.normalize_or_zero().as_vec3a(),
        fall: (scene.gravity.length() / scene.rate.powi(2)) as f32,
        allows_rest: scene.allows_rest,
        has_bounces: scene.has_bounces(),
        has_sound: scene.has_sound,
        wind: scene.wind,
        climate: scene.climate,
        pairing: materials.pairing.clone(),
        reports,
    })
}

impl World {
    /// With no bodies, for the present runtime.
    pub fn empty(rules: Rules, settings: &Builder) -> Self {
        static WORLDS: AtomicU64 = AtomicU64::new(0);
        let (identity, rate) = (WORLDS.fetch_add(1, Ordering::Relaxed), rules.scene.rate);
        let (sender, receiver) = crossbeam_channel::unbounded();
        Self {
            identity,
            scheduler: Arc::new(Scheduler::new(Tracer::new(identity, rate))),
            board: Arc::new(Board::new(&rules.scene, settings.backlog)),
            laws: laws(&rules, sender),
            rules: Arc::new(rules),
            rate,
            most: settings.most,
            frame: 0,
            next_id: 0,
            register: Arc::default(),
            slots: IdMap::default(),
            members: Vec::new(),
            free_slots: Vec::new(),
            proximity: Proximity::default(),
            profiles: VecDeque::new(),
            templates: VecDeque::new(),
            fresh: Vec::new(),
            departing: BTreeMap::new(),
            leaving: BTreeMap::new(),
            pending: Vec::new(),
            targets: HashMap::new(),
            placed: Placed::default(),
            timeline: Timeline::default(),
            hands: BTreeMap::new(),
            behaviours: Behaviours::new(settings.watchdog),
            links: Links::default(),
            log: None,
            journaling: None,
            past: None,
            is_catching_up: false,
            reports: Reports::new(receiver),
            unnamed: Unnamed::default(),
            departed_heat: 0.0,
            timings: Timings::default(),
        }
    }

    /// Spawns the scene's bodies on the present runtime.
    pub fn new(scene: Scene, settings: &Builder) -> Result<Self, Error> {
        let links = Bulk { links: scene.links.len(), ..Bulk::default() };
        let later = scene.timeline.iter().map(|(_, kind)| Bulk { bodies: 0, links: 0, ..Bulk::of(kind) });
        scene
            .bodies
            .iter()
            .map(Bulk::of_body)
            .chain(later)
            .fold(links, Add::add)
            .check(Bulk::default(), settings.most)?;
        scene.validate()?;
        let mut world = Self::empty(scene.rules()?, settings);
        let taken: HashSet<&str> = scene.bodies.iter().filter_map(|body| body.name.as_deref()).collect();
        for body in &scene.bodies {
            let unnamed = || free_name("body", world.next_id, |name| taken.contains(name));
            world.add(body, &body.name.clone().unwrap_or_else(unnamed))?;
        }
        world.placed.check_pairs(scene.bodies.len())?;
        world.link(scene.links)?;
        scene.timeline.into_iter().for_each(|(at, kind)| _ = world.schedule(at, kind));
        Ok(world)
    }

    pub fn time(&self) -> f64 {
        self.frame as f64 / self.rate
    }

    /// An error ends the world.
    pub async fn run_frame(&mut self) -> Result<(), Error> {
        let (started, frame, span) = (Instant::now(), self.frame, self.frame_span());
        if self.timeline.due(frame).any(|(_, timed)| matches!(timed.kind, CommandKind::Link(_))) {
            self.take_census().await;
        }
        span.in_scope(|| self.follow_timeline());
        if !self.behaviours.homeless.is_empty() && !self.fresh.is_empty() && !self.is_catching_up {
            self.house_behaviours().await;
        }
        self.tell_if_log_is_full();
        if self.pending.iter().any(|pending| matches!(pending.kind, CommandKind::Freeze(_) | CommandKind::Thaw(_))) {
            self.take_census().await;
        }
        self.scheduler.start_frame();
        span.in_scope(|| self.send_orders());
        self.run_stages(&span).await?;
        self.frame += 1;
        span.in_scope(|| {
            self.close_frame();
            self.trace_barrier();
        });
        self.timings.record(started.elapsed());
        self.log_hash().await;
        self.follow_behaviours();
        self.keep_frame().await;
        Ok(())
    }

    async fn run_stages(&mut self, span: &Span) -> Result<(), Error> {
        let frame = self.frame;
        self.scheduler.run_until(Stage::Introduce.during(frame), span).await;
        for (id, (_, neighbours)) in &self.leaving {
            for neighbour in neighbours {
                self.scheduler.send(neighbour, Stage::Introduce.during(frame), Letter::Order(Order::Far(*id)));
            }
        }
        self.search(Stage::Introduce.during(frame)).await?;
        for turn in (0..).map(|search| introductions(frame, search)) {
            self.scheduler.run_until(turn, span).await;
            self.search(turn).await?;
            if !self.scheduler.has_turn_before(Stage::Attract.during(frame)) {
                break;
            }
        }
        if self.behaviours.has_any() {
            self.scheduler.run_until(Stage::Behave.during(frame), span).await;
            self.read_reports();
            self.tell_behaviours();
        }
        self.scheduler.run_until(Stage::Census.during(frame + 1), span).await;
        self.read_reports();
        self.validate();
        Ok(())
    }

    /// Tells bodies who has come near or left.
    async fn search(&mut self, turn: Turn) -> Result<(), Error> {
        self.read_reports();
        let changes = loop {
            match self.proximity.search(max_pairs(self.slots.len())).await {
                Err(Error::TooCrowded { .. }) => self.thin_out().await,
                changes => break changes?,
            }
        };
        let pair = |change: &Change| {
            let [first, second] = change.slots.map(|slot| self.members[slot as usize].as_ref());
            Some((first?, second?, change.are_near))
        };
        // A restored world has other slots, so each body hears of the others in order of their numbers.
        let mut pairs: Vec<_> = changes.iter().filter_map(pair).collect();
        pairs.sort_unstable_by_key(|(first, second, _)| {
            let ids = [first.address.id, second.address.id];
            (ids[0].min(ids[1]), ids[0].max(ids[1]))
        });
        for (first, second, are_near) in pairs {
            for (member, other) in [(first, second), (second, first)] {
                let near = || Order::Near {
                    address: other.address.clone(),
                    is_dynamic: other.is_dynamic,
                    is_magnet: other.is_magnet,
                };
                let order = if are_near { near() } else { Order::Far(other.address.id) };
                self.scheduler.send(&member.address, turn, Letter::Order(order));
            }
        }
        Ok(())
    }

    /// Gives orders between frames. Those that get one also read what mail they have for the next frame.
    pub async fn order_between_frames(&mut self, orders: impl IntoIterator<Item = (Id, Order)>) {
        for (id, order) in orders {
            if let Some(member) = self.member(id) {
                self.scheduler.send(&member.address, Stage::Census.during(self.frame), Letter::Order(order));
            }
        }
        self.scheduler.run_uncounted_until(Stage::Orders.during(self.frame), &self.frame_span()).await;
        self.read_reports();
    }

    /// Asks the bodies that have changed for their state. A world that no one reads spends nothing on this.
    pub async fn take_census(&mut self) {
        let changed = std::mem::take(&mut self.reports.changed);
        self.order_between_frames(changed.into_iter().map(|id| (id, Order::Census))).await;
    }

    /// As [`Self::look`], for a reader that will want the events up to it.
    pub async fn publish(&mut self) -> Frame {
        self.name_events();
        self.look().await
    }

    /// The world as it stands, with no events.
    pub async fn look(&mut self) -> Frame {
        self.take_census().await;
        Frame {
            world: self.identity,
            number: self.frame,
            time: self.time(),
            register: self.register.clone(),
            events: Vec::new(),
            events_missed: 0,
            events_announced: self.board.events.lock().count,
            departed_heat: self.departed_heat,
            statistics: self.timings.statistics(self.scheduler.tally(), &self.scheduler.stage_times()),
        }
    }
}

impl Drop for World {
    fn drop(&mut self) {
        self.board.end(Error::Stopped);
        self.trace_end();
        let present = self.members.iter().flatten().map(|member| &member.address);
        present.chain(self.leaving.values().map(|(address, _)| address)).for_each(|address| address.close());
    }
}
