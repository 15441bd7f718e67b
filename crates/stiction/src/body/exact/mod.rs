//! The exact mode: a body [`meet`]s its supports, takes its [`impact`]s, settles its loads in the [`sweep`]s, and
//! [`commit`]s. If they do not settle within its share of work, it gives up.
//!
//! A body that gives up discards what it tried, and joins the same frame's relay. It does so when:
//!
//! - its loads have not agreed after 12 sweeps, or their change has not shrunk tenfold in 3. One that stands between two
//!   others, as in an arch or a row, tries all the sweeps that are left;
//! - it has solved a support over 300 times in the frame, or over 2,000 times if it stood still, touches a standing pile or lies in a row;
//! - it has patches on more than 8 dynamic neighbours, or more than 12 elastic impacts in the frame, unless it lies in a row, where it has 200;
//! - it is near a support while either turns over half a radian in the frame, other than a round body about its own axis or a face that lies flat about its normal;
//! - it moves, lies deep in a dynamic support, and has another body beyond it, which would take the overlap on;
//! - it stood in a pile and starts to move;
//! - it has just left the relay, and the half step to the middle of the frame would carry it into a neighbour;
//! - its links have no exact answer, a jolt has pulled one of them open, the ground bears a load that they should, or it is in an assembly and is about to strike a support.

mod commit;
mod impact;
mod mail;
mod meet;
pub(crate) mod patches;
mod push_out;
mod still;
mod supports;
pub(crate) mod sweep;
mod touch;

use glam::{DQuat, DVec3};
use serde::{Deserialize, Serialize};

use super::dig::neighbour::Neighbour;
use super::mode::Ending;
use super::relax::MOST_SUBSTEPS;
use super::rigid::RigidBody;
use super::stage::SWEEPS_PER_TRIAL;
use crate::mechanics::contact::supports::Support;
use crate::mechanics::mass::inertia::Mobility;
use crate::mechanics::pose::Pose;
use crate::mechanics::shape::solid::Solid;
use crate::mechanics::spatial::Spatial;
use crate::words::Method;
use impact::Impacts;
use patches::Terms;
use sweep::LOOK_BACK;

/// The most times that a body solves a support in one frame. It is more if it stands, and so is likely to rest on the answer,
/// touches a pile that would have to relax with it, or lies in a row. Any other would pay as much in every frame.
const MOST_WORK: [usize; 2] = [2000, 300];
/// Radians in a frame. A corner's straight path is then out by an eighth of its arm.
const FURTHEST_TURN: f64 = 0.5;
/// The cosine within which a support is level, as those of a pile are, and takes no thrust.
const LEVEL: f64 = 0.9999;
/// A body with patches on more dynamic neighbours than this lies in too many loops for the sweeps.
const MOST_SUPPORTS: usize = 8;

#[derive(Serialize, Deserialize)]
pub(crate) struct Exact {
    pub before: Before,
    /// The contacts that it solves: their mechanics, and in the same order their terms.
    pub supports: Vec<Support>,
    pub terms: Vec<Terms>,
    pub trial: Trial,
    /// Frames for which it has been pushing out of an overlap.
    push_out_frames: u32,
    /// A pose, and the frames for which it has stayed there.
    stall: (Pose, u32),
    /// Set by the handler after which it leaves this mode.
    #[serde(skip)]
    pub(super) ending: Option<Ending>,
}

/// How a body came to the start of this frame.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Before {
    Moved,
    Glided,
    Relaxed(u8),
    /// It stood still, and its loads balanced exactly.
    Stood,
    /// It stood as relaxation with this many substeps left it, with its loads in balance to [`crate::mechanics::tolerance::BALANCE`].
    Settled(u8),
}

/// The work of one frame, which nothing outside the body sees until it is committed.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Trial {
    pub frame: Option<u64>,
    pub mobility: Mobility,
    /// The velocity at the start of the frame, and at its end if no contact bore any load.
    pub start: Spatial,
    pub free: Spatial,
    /// The best answer so far.
    pub velocity: Spatial,
    /// What rounding to rest has taken from that, if a load hangs on it.
    pub rounded_off: Spatial,
    pub has_new_patches: bool,
    pub is_solved: bool,
    /// How much an impulse still changed when the last solve stopped.
    pub doubt: f64,
    /// It stands still, since what is left of its answer is only [rounding](ExactBody::rounding).
    pub holds_fast: bool,
    /// How many times it has solved a support.
    pub work: usize,
    /// The last few sweeps, each with how much the loads changed in it.
    pub changes: [Option<(u16, f32)>; LOOK_BACK],
    pub impacts: Impacts,
}

/// A body with the data of its exact mode.
pub(crate) struct ExactBody<'a> {
    pub body: &'a mut RigidBody,
    pub exact: &'a mut Exact,
}

impl Before {
    pub fn method(self) -> Method {
        if matches!(self, Self::Settled(_)) { Method::Wedged } else { Method::Exact }
    }
}

impl Exact {
    pub fn new(before: Before, body: &mut RigidBody) -> Box<Self> {
        body.changes.patches = true;
        let (supports, terms, trial) = Default::default();
        Box::new(Self { before, supports, terms, trial, push_out_frames: 0, stall: (body.pose, 0), ending: None })
    }

    /// A neighbour has been put into the DIG list at `index`.
    pub fn make_room(&mut self, index: usize) {
        self.terms.iter_mut().filter(|terms| terms.neighbour >= index).for_each(|terms| terms.neighbour += 1);
    }

    /// The one at `index` has been taken out of it.
    pub fn close_up(&mut self, index: usize) {
        self.drop_supports(index);
        self.terms.iter_mut().filter(|terms| terms.neighbour > index).for_each(|terms| terms.neighbour -= 1);
    }

    /// Returns whether any bore a load.
    fn drop_supports(&mut self, index: usize) -> bool {
        let first = self.terms.iter().position(|terms| terms.neighbour == index);
        let places = first.map_or(0..0, |first| first..first + usize::from(self.terms[first].patches));
        self.terms.drain(places.clone());
        self.supports.drain(places).any(|support| support.is_loaded())
    }

    /// Leaves out neighbour `index`, which has given up. Returns whether this frame's answer relied on it.
    pub fn let_go(&mut self, body: &RigidBody, index: usize) -> bool {
        let neighbour: &Neighbour = &body.neighbours[index];
        self.drop_supports(index) || neighbour.is_loaded() || neighbour.blows().impulse != Spatial::ZERO
    }
}

impl ExactBody<'_> {
    pub fn give_up(&mut self) {
        // An arch that has just been put up has no loads to start from, and would fall until its thrust had built up.
        let has_tried_long = self.exact.trial.changes.iter().flatten().any(|(sweep, _)| *sweep >= SWEEPS_PER_TRIAL);
        let up = self.body.laws.up.as_dvec3();
        // A concave body may only be hooked on another.
        let leans = self.body.profile.solid.is_convex()
            && self.exact.supports.iter().any(|support| support.is_loaded() && support.patch.normal().dot(up) < LEVEL);
        if leans && self.may_be_arch() && self.exact.before == Before::Moved && (has_tried_long || self.is_overworked())
        {
            self.exact.before = Before::Relaxed(MOST_SUBSTEPS);
        }
        self.exact.ending = Some(Ending::GivesUp);
    }

    /// Whether it stands between two others at most.
    fn may_be_arch(&self) -> bool {
        self.body.velocity == Spatial::ZERO && self.body.loaded().count() <= 2
    }

    /// Whether its weight may lie on other dynamic bodies alone, as that of an arch's wedge does.
    fn is_hung(&self) -> bool {
        let body = &*self.body;
        body.laws.gravity != DVec3::ZERO && !body.announced.falls && body.loaded().all(|other| other.is_dynamic)
    }

    fn is_overworked(&self) -> bool {
        let is_patient = || {
            self.exact.trial.start == Spatial::ZERO
                || self.lowers().any(|lower| lower.motion.is_piled)
                || self.is_in_row()
        };
        self.exact.trial.work > MOST_WORK[1] && (self.exact.trial.work > MOST_WORK[0] || !is_patient())
    }

    /// Whether the dynamic neighbours that load it or have struck it lie in one line through it, or are no more than two.
    pub(super) fn is_in_row(&self) -> bool {
        let acts =
            |other: &&Neighbour| other.is_dynamic && (other.is_loaded() || other.blows().impulse != Spatial::ZERO);
        let toward = |other: &Neighbour| (other.motion.pose.position - self.body.pose.position).normalize_or_zero();
        let mut ways = self.body.neighbours.iter().filter(acts).map(toward);
        let Some(first) = ways.next() else { return self.exact.supports.len() <= 3 };
        self.exact.supports.len() <= 3 && ways.clone().nth(1).is_none()
            || ways.clone().next().is_some() && ways.all(|way| way.dot(first).abs() > IN_LINE)
    }

    /// Whether it is near a support while either turns too far in the frame for a corner's path to be taken as straight.
    fn turns_too_far(&self) -> bool {
        let (body, trial) = (&*self.body, &self.exact.trial);
        let most = (FURTHEST_TURN / body.laws.seconds).powi(2);
        let is_too_far = |solid: &Solid, rotation: DQuat, spin: DVec3| {
            spin.length_squared() > most && solid.tumbling(rotation.conjugate() * spin).length_squared() > most
        };
        self.lowers().zip(&self.exact.supports).zip(&self.exact.terms).any(|((lower, support), terms)| {
            // A face that spins on another keeps every gap as it is.
            let lies_flat =
                || support.patch.corners.iter().filter(|corner| corner.gap <= terms.scale.slop()).count() > 2;
            let turns = |solid: &Solid, rotation: DQuat, spin: DVec3| {
                is_too_far(solid, rotation, spin)
                    && (!lies_flat()
                        || is_too_far(solid, rotation, spin.reject_from_normalized(support.patch.normal())))
            };
            let own = |spin: DVec3| turns(&body.profile.solid, body.pose.rotation, spin);
            own(body.coming_spin)
                || own(trial.velocity.angular)
                || turns(&lower.profile.solid, lower.motion.pose.rotation, self.velocity_of(lower).angular)
        })
    }

    /// Whether it moves and must be pushed out of a dynamic support, with another body beyond it. That one would take the
    /// overlap on, and a row of levers such as dominoes would multiply it. So would the ground, under one that carries its support.
    fn passes_overlap_on(&self) -> bool {
        let is_deep = |((lower, support), terms): ((&Neighbour, &Support), &Terms)| {
            lower.is_dynamic && support.give.is_none() && support.patch.gap < -terms.scale.margin()
        };
        let is_lever = || self.exact.trial.start != Spatial::ZERO && self.riders().next().is_some();
        let mut deep = self.lowers().zip(&self.exact.supports).zip(&self.exact.terms).filter(|one| is_deep(*one));
        deep.any(|((lower, support), _)| is_lever() || self.carries(lower, support))
    }

    fn is_crowded(&self) -> bool {
        self.body.neighbours.iter().filter(|lower| lower.is_dynamic && lower.has_patch()).nth(MOST_SUPPORTS).is_some()
    }

    /// The neighbours that it carries.
    pub fn riders(&self) -> impl Iterator<Item = &Neighbour> {
        self.body.neighbours.iter().filter(|neighbour| neighbour.is_rider())
    }
}

/// The cosine within which bodies lie in one line.
const IN_LINE: f64 = 0.99;
