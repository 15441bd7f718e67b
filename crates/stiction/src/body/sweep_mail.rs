//! What a body sends in the sweeps: changed loads down, and a changed velocity up.

use std::ops::Range;

use super::dynamic::Dynamic;
use super::message::{Letter, Reliance, StateChange, Yield};
use super::neighbour::Neighbour;
use super::{Outbox, Stage};
use crate::mail::Delivery;
use crate::mechanics::patch::Load;
use crate::mechanics::spatial::{Spatial, Symmetric};
use crate::mechanics::supports::Support;
use crate::mechanics::tolerance::AGREEMENT;

impl Dynamic {
    /// The share of its load by which one must change to be sent. Those in a resting heap are rough anyway.
    pub(super) fn agreement(&self) -> f64 {
        let is_rough = self.is_wedged && self.trial.velocity == Spatial::ZERO && self.is_surrounded();
        if is_rough { self.leniency() / 4.0 } else { AGREEMENT }
    }

    /// This body's velocity as `upper` believes it.
    pub(super) fn believed_by(&self, upper: &Neighbour) -> Spatial {
        upper.agreed_velocity().unwrap_or(self.trial.impacts.course)
    }

    /// The load that each lower neighbour bears by the last solve, with the places of its supports.
    fn solved_loads(&self) -> impl Iterator<Item = (usize, Range<usize>, Load)> {
        let mut next = 0;
        let borne = std::iter::from_fn(move || {
            let contact = self.contacts.get(next)?;
            let places = next..next + usize::from(contact.patches);
            next = places.end;
            Some((contact.neighbour, places.clone(), self.solved_load(places)))
        });
        let parted = self.neighbours.iter().enumerate().filter(|(index, neighbour)| {
            neighbour.is_lower
                && neighbour.is_loaded()
                && self.contacts.iter().all(|contact| contact.neighbour != *index)
        });
        borne.chain(parted.map(|(index, _)| (index, 0..0, Load::default())))
    }

    fn is_news(&self, index: usize, load: &Load, tolerance: f64) -> bool {
        let lower = &self.neighbours[index];
        let change = load.total() - lower.load().total();
        // A millionth of a heavy body's load is no small thing to a light one that is free to move.
        let moves = |mobility: &Symmetric| {
            mobility.apply(Spatial::along(change.linear)).speed(lower.profile.radius)
                > 10.0 * lower.profile.scale.slip()
        };
        let matters = || {
            change.strength(self.profile.radius) > tolerance
                || tolerance <= AGREEMENT * self.borne() && lower.coupling().is_some_and(moves)
        };
        lower.is_dynamic
            && lower.substeps == 0
            && (lower.bond.as_ref().is_some_and(|bond| bond.awaits_answer) || matters())
    }

    /// The largest change in a load that has yet to be sent.
    pub(super) fn unsent_change(&self) -> Option<f64> {
        let tolerance = self.agreement() * self.borne();
        let news = self.solved_loads().filter(|(index, _, load)| self.is_news(*index, load, tolerance));
        news.map(|(index, _, load)| {
            (load.total() - self.neighbours[index].load().total()).strength(self.profile.radius)
        })
        .chain(self.is_unbalanced.then_some(self.trial.doubt))
        .reduce(f64::max)
    }

    /// Sends the loads that have changed by more than `share` of all that the body bears, to be read in `stage`.
    pub(super) fn send_loads(&mut self, stage: Stage, share: f64, post: &mut Outbox<'_>) {
        let tolerance = share * self.borne();
        let news: Vec<_> =
            self.solved_loads().filter(|(index, _, load)| self.is_news(*index, load, tolerance)).collect();
        let bearers = self.supports.iter().zip(&self.contacts);
        let bearers = bearers
            .filter(|(support, contact)| support.is_loaded() && self.neighbours[contact.neighbour].is_dynamic)
            .count();
        let is_laden = !news.is_empty() && stage != Stage::Hold && !self.is_piled();
        let laden = if is_laden { self.laden_inertia() } else { None };
        let mobility = laden.map_or_else(|| self.trial.mobility.matrix(), |inertia| inertia.inverse());
        for (index, places, load) in news {
            let load = load.without_rounding(self.profile.radius);
            let mut assumed = self.velocity_of(&self.neighbours[index]);
            let lower = &mut self.neighbours[index];
            let mut agreed = lower.agreed_velocity();
            let bond = lower.bond();
            let supports = &self.supports[places];
            let offset = supports.first().map_or(glam::DVec3::ZERO, |support| support.patch.offset);
            let reliance = (supports.iter().any(Support::is_loaded) && stage != Stage::Hold).then(|| {
                if let Some(mobility) = &bond.coupling {
                    assumed += mobility.apply(-(load.total() - bond.agreed_load()).about(offset));
                    agreed = Some(assumed);
                }
                // Each of several supports feels its share, or the inertia would double with every row of a pyramid.
                let (mut inertia, closed) = (Symmetric::ZERO, self.profile.scale.slip());
                for support in supports {
                    support.add_felt_below(
                        &mut inertia,
                        &mobility,
                        self.trial.velocity,
                        closed,
                        (bearers as f64).recip(),
                    );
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
        let change = upper.coupling().map(|felt| felt.apply(self.trial.velocity - self.believed_by(upper)));
        upper.agreed_load() - change.unwrap_or_default()
    }

    /// Whether the solved velocity is news to `upper`.
    pub(super) fn surprises(&self, upper: &Neighbour) -> bool {
        let (radius, scale) = (self.profile.radius, self.profile.scale.smaller(upper.profile.scale));
        let tolerance = scale.stillness() + AGREEMENT * (self.trial.velocity - self.velocity).speed(radius);
        let leans = || {
            upper.coupling().is_some()
                && (self.leaning(upper) - upper.agreed_load()).strength(radius)
                    > 30.0 * AGREEMENT * upper.agreed_load().strength(radius)
        };
        (self.trial.velocity - self.believed_by(upper)).speed(radius) > tolerance || leans()
    }

    pub(super) fn send_yields(&mut self, sweep: u16, post: &mut Outbox<'_>) {
        let laden = self.laden_inertia().unwrap_or_else(|| self.inertia.matrix(self.pose.rotation));
        let mut unburdened = None;
        for index in 0..self.neighbours.len() {
            let upper = &self.neighbours[index];
            if upper.is_lower || !self.surprises(upper) {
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
            let answer = Yield { velocity: self.trial.velocity, load: self.leaning(upper), mobility };
            let upper = &mut self.neighbours[index];
            upper.bond().agree(Some(answer.velocity), Some(answer.load));
            let turn = Stage::Up(sweep).at_level(post.turn().frame, upper.motion.level);
            post.send(&upper.address, Delivery::At(turn), Letter::State(StateChange::Yielded(Box::new(answer))));
        }
    }

    /// What is left of a `free` mobility while its supports hold as they do.
    pub(super) fn restrained(&self, free: &Symmetric) -> Symmetric {
        let mut mobility = *free;
        for support in &self.supports {
            support.restrain(&mut mobility, free, self.trial.velocity, self.profile.scale.slip());
        }
        mobility
    }

    /// How a body of `inertia` yields to a further push while its supports hold as they do. None if it does not.
    fn mobility_on_supports(&self, inertia: &Symmetric) -> Option<Symmetric> {
        let free = inertia.inverse();
        let mobility = self.restrained(&free);
        (!self.trial.holds_fast && mobility.share_of(&free) > 1e-7).then_some(mobility)
    }
}
