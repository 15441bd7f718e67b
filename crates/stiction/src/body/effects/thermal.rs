//! A body's temperature. Friction warms it, contacts conduct, and the air cools it.
//!
//! The upper body of a contact works out the watts that cross it, and tells the lower one when they change. The lower
//! one tells it when its temperature has. Both count what was last told, so no joule is lost. Between messages a
//! temperature runs in a straight line, and one that has settled says nothing and is not woken.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::body::dynamic::Dynamic;
use crate::body::profile::Covering;
use crate::body::report::Warmth;
use crate::body::resident::{Core, either};
use crate::body::{LEDGER, Letter, Order, Outbox, Profile, Stage};
use crate::mail::{Delivery, Id};
use crate::mechanics::contact::surface::Surface;
use crate::mechanics::effects::heat::{self, Climate};
use crate::words::Name;

/// A body this many kelvin from where its flows would balance has settled.
const SETTLED: f64 = 1e-4;

/// It looks again after this share of the time in which it would settle, and tells of changes of a fifth of that.
const STRIDE: f64 = 0.01;

/// A change in the share of friction lost that neighbours are told of.
const FADE_STEP: f64 = 0.002;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Heat {
    /// From the upper body of a contact. It replaces the last, and None ends the contact.
    Flows(Option<Flow>),
    Temperature(f64),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Flow {
    pub watts: f64,
    conductance: f64,
}

/// A contact of which this is the upper body.
#[derive(Serialize, Deserialize)]
struct Outlet {
    flow: Flow,
    /// The lower body's, as it last said.
    temperature: f64,
    /// Watts of friction.
    rubbing: f64,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Thermal {
    /// Joules for each kelvin. Infinite for a body with no bounds.
    capacity: f64,
    area: f64,
    /// As `frame` starts, and the watts that it gains and leaks from then on.
    warmth: Warmth,
    frame: u64,
    gaining: f64,
    leaking: f64,
    /// Watts of all its own friction, in its contacts and its joints.
    making: f64,
    outlets: BTreeMap<Id, Outlet>,
    /// Each upper body's flow, and the temperature that it believes.
    inlets: BTreeMap<Id, (Flow, f64)>,
    /// The last frame that it has booked.
    due: u64,
}

impl Thermal {
    pub fn new(profile: &Profile, warmth: Warmth, frame: u64) -> Self {
        let (solid, substance, capacity) = (&profile.solid, &profile.surface.substance, profile.heat_capacity);
        let mass = capacity / substance.specific_heat;
        let volume = if solid.is_point() { mass / substance.density } else { solid.volume() };
        let area = Some(heat::area(solid, volume)).filter(|area| area.is_finite() && mass.is_finite()).unwrap_or(0.0);
        let (outlets, inlets) = (BTreeMap::new(), BTreeMap::new());
        Self { capacity, area, warmth, frame, gaining: 0.0, leaking: 0.0, making: 0.0, outlets, inlets, due: 0 }
    }

    /// As `frame` starts.
    pub fn warmth(&self, frame: u64, seconds: f64) -> Warmth {
        let (Warmth { temperature, gained, leaked }, time) =
            (self.warmth, frame.saturating_sub(self.frame) as f64 * seconds);
        let temperature = temperature + self.gaining * time / self.capacity;
        Warmth { temperature, gained: gained + self.gaining * time, leaked: leaked + self.leaking * time }
    }

    pub fn is_changing(&self) -> bool {
        self.gaining != 0.0 || self.leaking != 0.0
    }

    pub fn hear(&mut self, from: Id, heat: Heat, air: f64) {
        match heat {
            Heat::Flows(Some(flow)) => self.inlets.entry(from).or_insert((flow, air)).0 = flow,
            Heat::Flows(None) => drop(self.inlets.remove(&from)),
            Heat::Temperature(told) => {
                self.outlets.get_mut(&from).into_iter().for_each(|outlet| outlet.temperature = told)
            }
        }
    }

    /// Drops the flows to and from one that is no longer a neighbour, which does likewise.
    pub fn forget(&mut self, id: Id) {
        self.outlets.remove(&id);
        self.inlets.remove(&id);
    }

    pub fn forget_all(&mut self) {
        self.outlets.clear();
        self.inlets.clear();
    }

    pub fn act(&mut self, core: &mut Core, post: &mut Outbox<'_>) {
        let (frame, seconds) = (post.turn().frame, core.laws().seconds);
        let (Some(climate), end) = (core.laws().climate, Stage::End.during(frame)) else { return };
        if Stage::of(post.turn()) == Stage::Orders
            && let Some(surface) = Self::faded(core.profile(), self.warmth(frame, seconds).temperature)
        {
            either!(&mut *core, body => body.obey(Order::SetSurface(Box::new(Covering::Materials(surface, None))), post));
        }
        if post.turn() < end {
            post.book(end);
        } else if post.turn() == end {
            (self.warmth, self.frame) = (self.warmth(frame, seconds), frame);
            let lasts =
                if let Core::Dynamic(body) = core { self.conduct(body, climate, post) } else { self.stop_making() };
            self.balance(core, climate, lasts, post);
            either!(core, body => body.mark_changed());
        }
    }

    /// Enters its temperature in the ledger, with the kelvins that it gains each second until it says otherwise.
    pub fn account(&self, seconds: f64, post: &Outbox<'_>) {
        post.tracer().emit(|| {
            let (world, frame, body) = (post.tracer().world, post.turn().frame + 1, &*post.address().name);
            let (temperature, warming) = (self.warmth(frame - 1, seconds).temperature, self.gaining / self.capacity);
            tracing::debug!(name: Name::Warmth.into_str(), target: LEDGER, { body, temperature, warming, world, frame }, "warmth");
        });
    }

    /// Its surface at this `temperature`, if that is news.
    fn faded(profile: &Profile, temperature: f64) -> Option<Surface> {
        let (fade, old) = (profile.surface.substance.fade?, profile.surface.fading);
        let fading = fade.at(temperature) as f32;
        let is_at_an_end = temperature <= fade.from || temperature >= fade.to;
        (f64::from((fading - old).abs()) > if is_at_an_end { 0.0 } else { FADE_STEP })
            .then_some(Surface { fading, ..profile.surface })
    }

    fn stop_making(&mut self) -> bool {
        self.making = 0.0;
        true
    }

    /// Works out the flow to each lower neighbour. Returns false if this frame's friction will not go on as it is.
    fn conduct(&mut self, dynamic: &Dynamic, climate: Climate, post: &mut Outbox<'_>) -> bool {
        let body = &dynamic.body;
        let (laws, own) = (&*body.laws, &body.profile.surface);
        let (has_stepped, glides) = (body.last_step.frame == Some(self.frame), dynamic.glides());
        self.making = if has_stepped || glides { body.last_step.heat / laws.seconds } else { 0.0 };
        for (lower, id) in body.neighbours.iter().zip(&body.ids) {
            let tell = |flow: Option<Flow>, post: &mut Outbox<'_>| {
                post.send(&lower.address, Delivery::NextRound, Letter::Heat(Heat::Flows(flow)));
            };
            if lower.touch().is_none() {
                self.outlets.remove(id).into_iter().for_each(|_| tell(None, post));
                continue;
            }
            let (old, other) = (self.outlets.get(id), &lower.profile.surface);
            let rub = body
                .last_step
                .rubs
                .iter()
                .find(|rub| rub.lower == *id && has_stepped)
                .map(|rub| rub.outcome.heat / laws.seconds);
            let rubbing = rub.or(old.filter(|_| glides && !has_stepped).map(|old| old.rubbing)).unwrap_or(0.0);
            let size = body.profile.scale.smaller(lower.profile.scale).size;
            let given = laws.pairing.given(own, other).and_then(|given| given.conductance);
            // More would carry a temperature past its neighbour's within a frame.
            let most = self.capacity.min(lower.profile.heat_capacity) / (8.0 * laws.seconds);
            let conductance =
                given.unwrap_or_else(|| heat::conductance(&own.substance, &other.substance, size)).min(most);
            let temperature = old.map_or(climate.temperature, |old| old.temperature);
            let conducted = conductance * (self.warmth.temperature - temperature);
            let mut flow =
                Flow { watts: rubbing * heat::share(&other.substance, &own.substance) + conducted, conductance };
            let tolerance = STRIDE / 5.0 * flow.watts.abs().min(self.gaining.abs()) + conductance * SETTLED / 8.0;
            match old.map(|old| old.flow) {
                Some(told) if (told.watts - flow.watts).abs() <= tolerance => flow = told,
                _ => tell(Some(flow), post),
            }
            self.outlets.insert(*id, Outlet { flow, temperature, rubbing });
        }
        glides || self.making == 0.0
    }

    /// Sums its flows, tells upper bodies of its temperature, and books its next look.
    fn balance(&mut self, core: &Core, climate: Climate, lasts: bool, post: &mut Outbox<'_>) {
        let (temperature, seconds) = (self.warmth.temperature, core.laws().seconds);
        let cooling = (climate.cooling * self.area).min(self.capacity / (8.0 * seconds));
        let (mut net, mut conductance) = (self.making, cooling);
        let outward = self.outlets.values().map(|outlet| (outlet.flow, -1.0));
        for (flow, sign) in self.inlets.values().map(|(flow, _)| (*flow, 1.0)).chain(outward) {
            (net, conductance) = (net + flow.watts * sign, conductance + flow.conductance);
        }
        self.leaking = cooling * (temperature - climate.temperature);
        self.gaining = net - self.leaking;
        if self.gaining.abs() <= conductance * SETTLED && self.capacity.is_finite() {
            (self.gaining, self.leaking) = (0.0, net);
        }
        self.account(seconds, post);
        let left = if self.capacity.is_finite() { self.gaining.abs() / conductance } else { 0.0 };
        for (id, (_, believed)) in &mut self.inlets {
            if (temperature - *believed).abs() > (STRIDE / 5.0 * left).clamp(SETTLED / 8.0, 0.1)
                && let Some(upper) = core.neighbour(*id)
            {
                *believed = temperature;
                post.send(upper, Delivery::NextRound, Letter::Heat(Heat::Temperature(temperature)));
            }
        }
        let (fade, next) = (core.profile().surface.substance.fade, self.frame + 1);
        let fading =
            fade.map_or(f64::INFINITY, |fade| FADE_STEP * (fade.to - fade.from) * self.capacity / self.gaining.abs());
        let wait = match () {
            () if !lasts => 0.0,
            () if self.gaining == 0.0 => f64::INFINITY,
            () => (STRIDE * self.capacity / conductance).min(fading) / seconds,
        };
        // An earlier booking that is still to come will do.
        let due = self.frame + wait.clamp(1.0, 1e12) as u64;
        if wait.is_finite() && !(next..=due).contains(&self.due) {
            self.due = due;
            post.book(Stage::End.during(due));
        }
        if Self::faded(core.profile(), self.warmth(next, seconds).temperature).is_some() {
            post.book(Stage::Orders.during(next));
        }
    }
}
