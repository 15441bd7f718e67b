//! The links between a body and one partner.
//!
//! Both bodies work them out, each with the lower id as end 0, so that the same inputs give both the same bits.

mod facing;

use std::sync::Arc;

use glam::DVec3;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::Tie;
use crate::body::Address;
use crate::body::dig::motion::Motion;
use crate::body::effects::influence::Moment;
use crate::body::saving::no_address;
use crate::mail::{Id, OUTSIDE};
use crate::mechanics::link::{Base, End, Joint, Last, LinkKind, Means, Row, Step, System};
use crate::mechanics::mass::inertia::Inertia;
use crate::mechanics::spatial::Spatial;
use crate::mechanics::tolerance::Scale;

#[derive(Serialize, Deserialize)]
pub(crate) struct Link {
    pub number: u32,
    pub name: Arc<str>,
    pub joint: Joint,
    /// Its first body is the edge's end 1.
    is_reversed: bool,
    /// This end is its second body.
    is_on_second: bool,
    /// Each row's force as the last frame ended.
    forces: SmallVec<[f64; 2]>,
    /// On this body over the last frame, or as much of this one as has been worked out.
    pub impulse: Spatial,
    /// The force on this body that goes with `forces`.
    pub steady: Spatial,
    /// How many rows it has in this step.
    #[serde(skip)]
    rows: usize,
    /// The largest force on this body in the last frame, or so far in this one.
    #[serde(skip)]
    pull: DVec3,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Edge {
    pub partner: Id,
    #[serde(skip, default = "no_address")]
    pub address: Address,
    is_dynamic: bool,
    pub mass: f64,
    /// That of a dynamic partner, once it has said.
    pub inertia: Option<Inertia>,
    /// That of a partner that is not dynamic. The world has none.
    pub motion: Option<Arc<Motion>>,
    /// This body's end.
    is_second: bool,
    pub links: Vec<Link>,
    /// The partner moved in the last frame, which was exact, so it needs no stirring in this one.
    pub is_awake: bool,
    /// When it was last solved it bore nothing, and its two bodies moved as one with no spin.
    pub is_slack: bool,
    /// The partner has been told to relax, and has not said since that it has stopped.
    pub relaxes: bool,
    #[serde(skip)]
    pub work: Work,
}

/// What is worked out within a frame.
#[derive(Default)]
pub(crate) struct Work {
    system: System,
    /// The length of the step that the rows are for, or zero if there are none yet.
    seconds: f64,
    heat: f64,
    exact: Option<Box<facing::Exact>>,
    /// What this body last told the partner of how it yields.
    pub told: Option<Box<Base>>,
    /// In the present sweep.
    pub has_heard: bool,
    /// Those of the partner and all beyond it.
    pub means: Means,
    pub has_told: bool,
}

impl Link {
    pub fn is_on_second(&self) -> bool {
        self.is_on_second
    }
}

/// In the edge's order or the link's, from the other.
fn turned<Item>([first, second]: [Item; 2], is_reversed: bool) -> [Item; 2] {
    if is_reversed { [second, first] } else { [first, second] }
}

/// The impulse of `rows` on one `end`.
fn sum<'a>(rows: impl Iterator<Item = &'a Row>, end: usize) -> Spatial {
    rows.fold(Spatial::ZERO, |sum, row| sum + row.pulls[end] * row.impulse)
}

impl Edge {
    /// `ties` all lead to one partner. `before` is the edge that did so until now.
    pub fn new(own: Id, ties: &[&Tie], before: Option<&mut Self>) -> Self {
        let Tie { partner, is_dynamic, mass, .. } = ties[0];
        let (address, is_second) =
            (partner.clone().unwrap_or_else(no_address), partner.as_ref().is_some_and(|other| other.id < own));
        // Both ends must start from the same loads, and one that has just thawed has none.
        let before = before.filter(|before| before.is_dynamic == *is_dynamic);
        let link = |tie: &&Tie| {
            let old = before.as_ref().and_then(|before| before.links.iter().find(|link| link.number == tie.number));
            Link {
                number: tie.number,
                name: tie.name.clone(),
                joint: Joint { turns: old.map_or(tie.joint.turns, |old| old.joint.turns), ..tie.joint.clone() },
                is_reversed: (tie.side == 1) != is_second,
                is_on_second: tie.side == 1,
                forces: old.map(|old| old.forces.clone()).unwrap_or_default(),
                impulse: old.map_or(Spatial::ZERO, |old| old.impulse),
                steady: old.map_or(Spatial::ZERO, |old| old.steady),

                rows: 0,
                pull: DVec3::ZERO,
            }
        };
        let links = ties.iter().map(link).collect();
        let (motion, inertia) = before.map(|before| (before.motion.take(), before.inertia)).unwrap_or_default();
        let partner = partner.as_ref().map_or(OUTSIDE, |other| other.id);
        Self {
            partner,
            address,
            is_dynamic: *is_dynamic,
            mass: *mass,
            inertia,
            motion,
            is_second,
            links,
            is_awake: false,
            is_slack: false,
            relaxes: false,
            work: Work::default(),
        }
    }

    pub fn is_dynamic(&self) -> bool {
        self.is_dynamic
    }

    pub fn is_jointed(&self) -> bool {
        self.links.iter().any(|link| link.joint.kind.is_rigid() && link.joint.kind != LinkKind::Distance)
    }

    pub fn is_lock(&self) -> bool {
        matches!(&self.links[..], [only] if only.joint.kind == LinkKind::Lock)
    }

    /// Whether a kinematic partner moves.
    pub fn is_dragged(&self) -> bool {
        self.motion.as_ref().is_some_and(|motion| motion.velocity != Spatial::ZERO)
    }

    /// A partner that is not dynamic, at this `moment`.
    pub fn anchored(&self, moment: &Moment<'_>) -> End {
        let Some(motion) = &self.motion else { return End::default() };
        let pose = motion.pose_at(moment.frame, moment.laws);
        End { pose, velocity: motion.velocity, guess: motion.velocity, ..End::default() }
    }

    /// Takes the partner to be placed and linked as this body is.
    fn rough_ends(&self, own: End) -> [End; 2] {
        let mobility = self.inertia.map(|inertia| inertia.mobility(own.pose.rotation)).unwrap_or_default();
        turned([own, End { mobility, ..own }], self.is_second)
    }

    /// See [`Joint::is_stiff`].
    pub fn is_stiff(&self, own: End, seconds: f64) -> bool {
        let ends = self.rough_ends(own);
        self.links.iter().any(|link| link.joint.is_stiff(&ends, seconds))
    }

    /// Keeps each row's force, for the next step to start from.
    fn keep_forces(&mut self) {
        let (mut rows, seconds) = (self.work.system.rows.iter(), self.work.seconds);
        for link in self.links.iter_mut().filter(|_| seconds > 0.0) {
            link.forces = rows.by_ref().take(link.rows).map(|row| row.impulse / seconds).collect();
        }
    }

    fn build_rows(&mut self, ends: [End; 2], step: Step) {
        let rows = &mut self.work.system.rows;
        rows.clear();
        for link in &mut self.links {
            let first = rows.len();
            let last = Last {
                forces: &link.forces,
                pull: if link.is_reversed == self.is_second { link.pull } else { -link.pull },
            };
            link.joint.add_rows(&turned(ends, link.is_reversed), step, last, rows);
            rows[first..].iter_mut().for_each(|row| row.pulls = turned(row.pulls, link.is_reversed));
            link.rows = rows.len() - first;
        }
        self.work.seconds = step.seconds;
    }

    pub fn impulse(&self) -> Spatial {
        self.links.iter().fold(Spatial::ZERO, |sum, link| sum + link.impulse)
    }

    /// Adds the rows' impulses to the links', and returns their sum.
    fn gather(&mut self) -> Spatial {
        let (mut rows, near, mut total) = (self.work.system.rows.iter(), usize::from(self.is_second), Spatial::ZERO);
        for link in &mut self.links {
            let impulse = sum(rows.by_ref().take(link.rows), near);
            (link.impulse, total) = (link.impulse + impulse, total + impulse);
        }
        total
    }

    fn clear(&mut self) {
        self.links.iter_mut().for_each(|link| link.impulse = Spatial::ZERO);
        self.work.heat = 0.0;
    }

    /// Discards what the sweeps tried, since the body relaxes.
    pub fn abandon(&mut self, seconds: f64) {
        (self.work, self.is_awake, self.is_slack) = (Work::default(), false, false);
        for link in &mut self.links {
            (link.impulse, link.forces) = (link.steady * seconds, SmallVec::new());
        }
    }

    /// Returns this body's share of the heat.
    pub fn commit(&mut self, scale: Scale, mass: f64) -> f64 {
        self.keep_forces();
        self.keep_turns();
        let (mut rows, near, seconds) = (self.work.system.rows.iter(), usize::from(self.is_second), self.work.seconds);
        for link in self.links.iter_mut().filter(|_| seconds > 0.0) {
            link.steady = sum(rows.by_ref().take(link.rows), near) * seconds.recip();
        }
        let Work { system, heat, exact, .. } = std::mem::take(&mut self.work);
        if let Some([first, second]) = exact.as_ref().map(|exact| exact.velocities) {
            let pull = self.links.iter().map(|link| link.impulse.strength(scale.size) / mass).sum::<f64>();
            let motion = (first - second).speed(scale.size) + first.angular.length() * scale.size;
            self.is_slack = self.is_dynamic && pull + motion <= scale.stillness();
        }
        self.is_awake = !self.is_slack
            && exact.is_some_and(|exact| exact.velocities[usize::from(!self.is_second)].speed(1e-3) > 1e-3);
        self.work.system = system;
        if self.is_dynamic() { heat / 2.0 } else { heat }
    }
}
