//! Forces on a dynamic body besides gravity, contacts and commands. A body that feels none has none of this.
//!
//! Each kind is an [`Influence`], which is all that the sweeps know of it. A kind that needs mail has a variant
//! of [`crate::body::message::Letter`], and handlers in its own module.
//!
//! A new kind of force is an [`Influence`], and is listed in [`Influences`] for the sweeps, rest, the ledger and snapshots. The relay takes each
//! kind by name. One between neighbours, as a magnet's is, also needs a stage before Gather, and bounds as wide as its range. What only
//! follows from a frame, as heat and sound do, goes in the resident's `Extras` instead.

use serde::{Deserialize, Serialize};

use super::{air, magnet};
use crate::body::link;

use crate::body::rigid::RigidBody;
use crate::body::{Laws, Profile};
use crate::mechanics::link::End;
use crate::mechanics::mass::inertia::Mobility;
use crate::mechanics::spatial::{Spatial, Symmetric};
use crate::words::Source;

/// An impulse over a frame that is `momentum - inertia · velocity`, for the velocity that the frame ends with.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lean {
    pub momentum: Spatial,
    pub inertia: Symmetric,
}

impl Lean {
    pub fn steady(impulse: Spatial) -> Self {
        Self { momentum: impulse, inertia: Symmetric::ZERO }
    }

    pub fn add(&mut self, other: &Self) {
        self.momentum += other.momentum;
        self.inertia.add_scaled(&other.inertia, 1.0);
    }

    pub fn at(&self, velocity: Spatial) -> Spatial {
        self.momentum - self.inertia.apply(velocity)
    }
}

/// The body as a frame starts.
pub(crate) struct Moment<'a> {
    pub laws: &'a Laws,
    pub profile: &'a Profile,
    pub frame: u64,
    pub body: End,
    /// The velocity that it would end the frame with if nothing touched or influenced it.
    pub free: Spatial,
    /// What precession alone adds to its spin over the frame.
    pub precession: glam::DVec3,
    pub seconds: f64,
}

/// One line of the body's ledger.
pub(crate) struct Entry<'a> {
    pub source: Source,
    pub other: Option<&'a str>,
    pub link: Option<&'a link::Link>,
    /// Over the last frame.
    pub impulse: Spatial,
}

pub(crate) trait Influence {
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
pub(crate) struct Influences {
    pub air: Option<air::Air>,
    pub links: Option<link::Links>,
    pub magnets: Option<magnet::Magnets>,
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

impl RigidBody {
    /// Readies them for an exact solve of `frame`, in which it would reach the velocity `free` alone.
    pub fn start_influences(&mut self, frame: u64, mobility: Mobility, free: Spatial) {
        let (pose, velocity, links) = (self.pose, self.velocity, self.links().map_or(0.0, |links| links.count));
        let (body, precession) =
            (End { pose, velocity, guess: velocity, mobility, links }, self.coming_spin - velocity.angular);
        let (laws, profile) = (&*self.laws, &*self.profile);
        let moment = Moment { laws, profile, frame, body, free, precession, seconds: laws.seconds };
        self.influences.iter_mut().flat_map(|all| all.all_mut()).for_each(|influence| influence.start(&moment));
    }

    pub fn commit_influences(&mut self) {
        let all = self.influences.iter_mut().flat_map(|all| all.all_mut());
        self.heat += all.map(|influence| influence.commit()).sum::<f64>();
    }

    /// Whether one may change while the body stands still.
    pub fn is_influenced_anew(&self) -> bool {
        self.influences.as_ref().is_some_and(|all| all.all().any(Influence::is_restless))
    }

    /// See [`Influence::steady`].
    pub fn influence(&self) -> Spatial {
        let all = self.influences.iter().flat_map(|all| all.all());
        all.fold(Spatial::ZERO, |sum, influence| sum + influence.steady(self.laws.seconds))
    }

    /// Lets a body that has lost its last one be as if it never had any.
    pub fn tidy_influences(&mut self) {
        self.influences.take_if(|all| all.all().next().is_none());
    }
}
