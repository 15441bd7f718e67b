//! What a body sends in the sweeps: changed loads down, and a changed velocity up.

use std::ops::Range;

use glam::DVec3;

use crate::body::dig::neighbour::Neighbour;
use crate::body::exact::ExactBody;
use crate::body::message::{Letter, Reliance, StateChange, Yield};
use crate::body::{Outbox, Stage};
use crate::mail::Delivery;
use crate::mechanics::contact::patch::Load;
use crate::mechanics::contact::supports::Support;
use crate::mechanics::spatial::{Spatial, Symmetric};
use crate::mechanics::tolerance::{AGREEMENT, BALANCE};

/// The share by which a speed must change the load of one that leans on the body, for that one to be told.
pub(super) const LEAST_LEAN: f64 = 30.0 * AGREEMENT;

impl ExactBody<'_> {
    /// What a change of load is measured against.
    pub(super) fn load_scale(&self) -> f64 {
        self.borne() + self.slightest_load()
    }

    /// Where nothing weighs, the rounding of its momentum may be all its load, and would never agree.
    fn slightest_load(&self) -> f64 {
        let (body, speed) = (&*self.body, self.exact.trial.velocity.speed(self.body.profile.radius));
        AGREEMENT * body.inertia.mass * (speed + body.profile.scale.speed)
    }

    /// The share of its load by which one must change to be sent. Those of a settled body are rough anyway.
    fn agreement(&self) -> f64 {
        if self.is_settled() && self.exact.trial.velocity == Spatial::ZERO { BALANCE / 4.0 } else { AGREEMENT }
    }

    /// This body's velocity as `upper` believes it.
    pub fn believed_by(&self, upper: &Neighbour) -> Spatial {
        upper.agreed_velocity().unwrap_or(self.exact.trial.impacts.course)
    }

    /// The load that each lower neighbour bears by the last solve, with the places of its supports.
    fn solved_loads(&self) -> impl Iterator<Item = (usize, Range<usize>, Load)> {
        let mut next = 0;
        let borne = std::iter::from_fn(move || {
            let contact = self.exact.terms.get(next)?;
            let places = next..next + usize::from(contact.patches);
            next = places.end;
            Some((contact.neighbour, places.clone(), self.solved_load(places)))
        });
        let parted = self.body.neighbours.iter().enumerate().filter(|(index, neighbour)| {
            neighbour.is_support()
                && neighbour.is_loaded()
                && self.exact.terms.iter().all(|contact| contact.neighbour != *index)
        });
        borne.chain(parted.map(|(index, _)| (index, 0..0, Load::default())))
    }

    fn is_news(&self, index: usize, load: &Load, tolerance: f64) -> bool {
        let lower = &self.body.neighbours[index];
        let change = load.total() - lower.load().total();
        // A millionth of a heavy body's load is no small thing to a light one that is free to move.
        let moves = |mobility: &Symmetric| {
            mobility.apply(Spatial::along(change.linear)).speed(lower.profile.radius)
                > 10.0 * lower.profile.scale.slip()
        };
        let matters = || {
            change.strength(self.body.profile.radius) > tolerance
                || tolerance <= AGREEMENT * self.load_scale() && lower.coupling().is_some_and(moves)
        };
        lower.is_dynamic && (lower.bond.as_ref().is_some_and(|bond| bond.awaits_answer) || matters())
    }

    /// The largest change in a load that has yet to be sent.
    pub fn unsent_change(&self) -> Option<f64> {
        let tolerance = self.agreement() * self.load_scale();
        let news = self.solved_loads().filter(|(index, _, load)| self.is_news(*index, load, tolerance));
        news.map(|(index, _, load)| {
            (load.total() - self.body.neighbours[index].load().total()).strength(self.body.profile.radius)
        })
        .chain(self.body.changes.loads.then_some(self.exact.trial.doubt))
        .reduce(f64::max)
    }

    /// Sends the loads that have changed.
    pub fn send_loads(&mut self, sweep: u16, post: &mut Outbox<'_>) {
        let (stage, tolerance) = (Stage::Down(sweep), self.agreement() * self.load_scale());
        let news: Vec<_> =
            self.solved_loads().filter(|(index, _, load)| self.is_news(*index, load, tolerance)).collect();
        let bearers = self.exact.supports.iter().zip(&self.exact.terms);
        let (bearers, facing) = bearers
            .filter(|(support, contact)| support.is_loaded() && self.body.neighbours[contact.neighbour].is_dynamic)
            .fold((0, DVec3::ZERO), |(count, sum), (support, _)| (count + 1, sum + support.patch.normal()));
        // Two on either side of it are a row, which closes no loop as an arch does. Each then feels all of it, and the other through it.
        let is_between = bearers == 2 && facing.length() < 0.5 && !self.is_hung();
        let is_laden = !news.is_empty() && !self.is_piled();
        let laden = if is_laden { self.laden_inertia() } else { None };
        let mobility = laden.map_or_else(|| self.exact.trial.mobility.matrix(), |inertia| inertia.inverse());
        for (index, places, load) in news {
            let load = load.without_rounding(self.body.profile.radius);
            let (mobility, share) = if is_between {
                (self.restrained_but_for(&mobility, places.clone()), 1.0)
            } else {
                (mobility, f64::from(bearers).recip())
            };
            let mut assumed = self.velocity_of(&self.body.neighbours[index]);
            let lower = &mut self.body.neighbours[index];
            let mut agreed = lower.agreed_velocity();
            let bond = lower.bond();
            let supports = &self.exact.supports[places];
            let offset = supports.first().map_or(DVec3::ZERO, |support| support.patch.offset);
            let reliance = supports.iter().any(Support::is_loaded).then(|| {
                if let Some(mobility) = &bond.coupling {
                    assumed += mobility.apply(-(load.total() - bond.agreed_load()).about(offset));
                    agreed = Some(assumed);
                }
                // Each of several supports feels its share, or the inertia would double with every row of a pyramid.
                let (mut inertia, closed) = (Symmetric::ZERO, self.body.profile.scale.slip());
                for support in supports {
                    support.add_felt_below(&mut inertia, &mobility, self.exact.trial.velocity, closed, share);
                }
                Reliance { assumed, inertia }
            });
            let reaction = load.reaction(offset);
            let letter = reliance.map_or_else(|| Letter::load(reaction), |reliance| Letter::sweep(reaction, reliance));
            (bond.load, bond.awaits_answer) = (load, false);
            bond.agree(agreed, None);
            post.send(&lower.address, Delivery::At(stage.at_level(post.turn().frame, lower.motion.level)), letter);
        }
    }

    /// The load of `upper` at the solved velocity, if its contact holds as it said.
    fn leaning(&self, upper: &Neighbour) -> Spatial {
        // A jointed one feels all but infinitely heavy, so a speed that rounds to none still changes its load.
        let velocity = self.exact.trial.velocity + self.exact.trial.rounded_off;
        let change = upper.coupling().map(|felt| felt.apply(velocity - self.believed_by(upper)));
        upper.agreed_load() - change.unwrap_or_default()
    }

    /// Whether the solved velocity is news to `upper`.
    pub fn surprises(&self, upper: &Neighbour) -> bool {
        let (radius, scale) = (self.body.profile.radius, self.body.profile.scale.smaller(upper.profile.scale));
        let tolerance = scale.stillness() + AGREEMENT * (self.exact.trial.velocity - self.body.velocity).speed(radius);
        let leans = || {
            upper.coupling().is_some()
                && (self.leaning(upper) - upper.agreed_load()).strength(radius)
                    > LEAST_LEAN * (upper.agreed_load().strength(radius) + self.slightest_load())
        };
        (self.exact.trial.velocity - self.believed_by(upper)).speed(radius) > tolerance || leans()
    }

    pub fn send_yields(&mut self, sweep: u16, post: &mut Outbox<'_>) {
        let laden = self.laden_inertia().unwrap_or_else(|| self.body.inertia.matrix(self.body.pose.rotation));
        let mut unburdened = None;
        for index in 0..self.body.neighbours.len() {
            let upper = &self.body.neighbours[index];
            if !upper.is_rider() || !self.surprises(upper) {
                continue;
            }
            let mobility = match upper.coupling() {
                Some(felt) => {
                    let mut others = laden;
                    others.add_scaled(felt, -1.0);
                    self.mobility_on_supports(&others)
                }
                None => *unburdened.get_or_insert_with(|| self.mobility_on_supports(&laden)),
            };
            let answer = Yield { velocity: self.exact.trial.velocity, load: self.leaning(upper), mobility };
            let upper = &mut self.body.neighbours[index];
            upper.bond().agree(Some(answer.velocity), Some(answer.load));
            let turn = Stage::Up(sweep).at_level(post.turn().frame, upper.motion.level);
            post.send(&upper.address, Delivery::At(turn), Letter::State(StateChange::Yielded(Box::new(answer))));
        }
    }

    /// What is left of a `free` mobility while its supports hold as they do.
    pub fn restrained(&self, free: &Symmetric) -> Symmetric {
        self.restrained_but_for(free, 0..0)
    }

    /// Leaves out the supports at these `places`.
    fn restrained_but_for(&self, free: &Symmetric, places: Range<usize>) -> Symmetric {
        let (mut mobility, supports) = (*free, &self.exact.supports);
        for support in supports[..places.start].iter().chain(&supports[places.end..]) {
            support.restrain(&mut mobility, free, self.exact.trial.velocity, self.body.profile.scale.slip());
        }
        mobility
    }

    /// How a body of `inertia` yields to a further push while its supports hold as they do. None if it does not.
    fn mobility_on_supports(&self, inertia: &Symmetric) -> Option<Symmetric> {
        let free = inertia.inverse();
        let mobility = self.restrained(&free);
        (!self.exact.trial.holds_fast && mobility.share_of(&free) > 1e-7).then_some(mobility)
    }
}
