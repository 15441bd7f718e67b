//! Forces on a dynamic body besides gravity, contacts and commands. A body that feels none has none of this.
//!
//! Each kind is an [`Influence`], and that is all that the two solvers know of it. A kind that needs mail has a variant
//! of [`super::message::Letter`], and handlers in its own module.

mod air;
mod link;
mod magnet;

use serde::{Deserialize, Serialize};

pub(crate) use link::{LinkNews, Tie};
pub(crate) use magnet::Pull;

use super::dynamic::Dynamic;
use super::{Laws, Profile};
use crate::mechanics::link::End;
use crate::mechanics::spatial::{Spatial, Symmetric};

/// An impulse over a frame that is `momentum - inertia · velocity`, for the velocity that the frame ends with.
#[derive(Clone, Copy, Debug)]
pub(super) struct Lean {
    pub momentum: Spatial,
    pub inertia: Symmetric,
}

impl Lean {
    fn steady(impulse: Spatial) -> Self {
        Self { momentum: impulse, inertia: Symmetric::ZERO }
    }

    fn add(&mut self, other: &Self) {
        self.momentum += other.momentum;
        self.inertia.add_scaled(&other.inertia, 1.0);
    }

    pub fn at(&self, velocity: Spatial) -> Spatial {
        self.momentum - self.inertia.apply(velocity)
    }
}

/// The body as a frame or a substep starts.
pub(super) struct Moment<'a> {
    pub laws: &'a Laws,
    pub profile: &'a Profile,
    pub frame: u64,
    pub body: End,
    /// The velocity that it would end the frame with if nothing touched or influenced it.
    pub free: Spatial,
    /// What precession alone adds to its spin over the frame.
    pub precession: glam::DVec3,
    /// How much of the frame's step has gone, and the length of this one.
    pub elapsed: f64,
    pub seconds: f64,
}

/// One line of the body's ledger.
pub(super) struct Entry<'a> {
    pub source: &'static str,
    pub other: Option<&'a str>,
    pub link: Option<&'a str>,
    /// That link's, as its speed and strength.
    pub motor: Option<(f64, f64)>,
    /// Over the last frame.
    pub impulse: Spatial,
}

trait Influence {
    /// Readies it for a frame.
    fn start(&mut self, _moment: &Moment<'_>) {}

    /// Adds its part in an exact solve.
    fn lean(&self, sum: &mut Lean);

    /// Takes in an exact answer. Returns true if it now leans otherwise, so that the body must solve again.
    fn solved(&mut self, _velocity: Spatial) -> bool {
        false
    }

    /// Its impulse over a frame as the last one ended. What a failed sweep has tried is no guide to relaxation.
    fn steady(&self, _seconds: f64) -> Spatial {
        let mut sum = Spatial::ZERO;
        self.account(&mut |entry| sum += entry.impulse);
        sum
    }

    /// Its impulse in a substep of relaxation.
    fn relax(&mut self, moment: &Moment<'_>) -> Spatial;

    /// Takes in what that substep added to the velocity.
    fn relaxed(&mut self, _change: Spatial) {}

    /// Keeps the frame's answer, and returns the joules that it turned into heat.
    fn commit(&mut self) -> f64 {
        0.0
    }

    /// Whether it may change though the body stays where it is and gets no mail.
    fn is_restless(&self) -> bool {
        false
    }

    fn account<'a>(&'a self, visit: &mut dyn FnMut(Entry<'a>));
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Influences {
    air: Option<air::Air>,
    links: Option<link::Links>,
    magnets: Option<magnet::Magnets>,
}

impl Influences {
    /// Those that a body has from the start.
    pub fn of(profile: &Profile) -> Option<Box<Self>> {
        profile.drag.map(|_| Box::new(Self { air: Some(air::Air::default()), ..Self::default() }))
    }

    fn all(&self) -> impl Iterator<Item = &dyn Influence> {
        let Self { air, links, magnets } = self;
        let all = [
            air.as_ref().map(|one| one as _),
            links.as_ref().map(|one| one as _),
            magnets.as_ref().map(|one| one as _),
        ];
        all.into_iter().flatten()
    }

    fn all_mut(&mut self) -> impl Iterator<Item = &mut dyn Influence> {
        let Self { air, links, magnets } = self;
        let all = [
            air.as_mut().map(|one| one as _),
            links.as_mut().map(|one| one as _),
            magnets.as_mut().map(|one| one as _),
        ];
        all.into_iter().flatten()
    }

    pub fn lean(&self) -> Lean {
        let mut sum = Lean::steady(Spatial::ZERO);
        self.all().for_each(|influence| influence.lean(&mut sum));
        sum
    }

    /// See [`Influence::solved`].
    pub fn solved(&mut self, velocity: Spatial) -> bool {
        self.all_mut().fold(false, |has_changed, influence| influence.solved(velocity) | has_changed)
    }

    pub fn account<'a>(&'a self, mut visit: impl FnMut(Entry<'a>)) {
        self.all().for_each(|influence| influence.account(&mut visit));
    }
}

impl Dynamic {
    /// The body as the frame starts, or as its next substep does.
    fn end(&self) -> End {
        let (state, links) = (&self.relaxation, self.links().map_or(0.0, |links| links.count));
        let (pose, velocity, mobility) = match state.pass {
            0 => (self.pose, self.velocity + self.trial.impacts.change(), self.trial.mobility),
            _ => {
                let pose = self.relaxed_pose();
                (pose, state.velocity, self.inertia.mobility(pose.rotation))
            }
        };
        End { pose, velocity, guess: velocity, mobility, links }
    }

    fn for_each_influence(&mut self, mut visit: impl FnMut(&mut dyn Influence, &Moment<'_>)) {
        let seconds = self.laws.seconds / f64::from(self.relaxation.substeps.max(1));
        let (frame, body, elapsed) = (self.frame(), self.end(), seconds * f64::from(self.relaxation.pass));
        let (free, precession) = (self.trial.free, self.coming_spin - self.velocity.angular);
        let moment =
            Moment { laws: &self.laws, profile: &self.profile, frame, body, free, precession, elapsed, seconds };
        self.influences.iter_mut().flat_map(|all| all.all_mut()).for_each(|influence| visit(influence, &moment));
    }

    pub(super) fn start_influences(&mut self) {
        self.for_each_influence(|influence, moment| influence.start(moment));
        self.is_unbalanced |= !self.is_still || self.is_influenced_anew();
    }

    /// Their load in the coming pass, as if for a whole frame.
    pub(super) fn relax_influences(&mut self) -> Spatial {
        let mut sum = Spatial::ZERO;
        self.for_each_influence(|influence, moment| sum += influence.relax(moment));
        sum * f64::from(self.relaxation.substeps)
    }

    /// Takes in what that pass added to the velocity.
    pub(super) fn note_change(&mut self, change: Spatial) {
        self.influences.iter_mut().flat_map(|all| all.all_mut()).for_each(|influence| influence.relaxed(change));
        self.follow_turn();
    }

    pub(super) fn commit_influences(&mut self) {
        let all = self.influences.iter_mut().flat_map(|all| all.all_mut());
        self.heat += all.map(|influence| influence.commit()).sum::<f64>();
    }

    /// Whether one may change while the body stands still.
    pub(super) fn is_influenced_anew(&self) -> bool {
        self.influences.as_ref().is_some_and(|all| all.all().any(Influence::is_restless))
    }

    /// See [`Influence::steady`].
    pub(super) fn influence(&self) -> Spatial {
        let all = self.influences.iter().flat_map(|all| all.all());
        all.fold(Spatial::ZERO, |sum, influence| sum + influence.steady(self.laws.seconds))
    }

    /// Lets a body that has lost its last one be as if it never had any.
    fn tidy_influences(&mut self) {
        self.influences.take_if(|all| all.all().next().is_none());
    }
}
