//! A link of an edge, at the end that solves it.

use std::f64::consts::FRAC_PI_2;
use std::ops::Range;

use glam::DVec2;
use serde::{Deserialize, Serialize};

use super::baton::{Baton, Totals};
use super::edge::{Partner, Pass};
use super::elimination::Equations;
use super::substeps;
use crate::body::link::Link;
use crate::body::rigid::RigidBody;
use crate::mail::Id;
use crate::mechanics::relay::{Ends, Front, JointConstraint, Mover, RowEnd};
use crate::mechanics::single::{Packed, PackedLoad, SpatialF32};

#[derive(Serialize, Deserialize)]
#[repr(C)]
pub(super) struct JointSolver {
    constraint: JointConstraint,
    number: u32,
    /// See [`substeps::lasting`].
    error: f32,
    /// It has yet to be given the load that its link bore in the sweeps.
    is_new: bool,
    has_terms: bool,
    /// Where its rows lie among the body's in this pass, if its assembly eliminates it.
    #[serde(skip)]
    rows: Range<usize>,
    is_eliminated: bool,
    /// Where both ends know its turns to stand.
    turns: DVec2,
}

impl JointSolver {
    pub fn new(link: &Link) -> Self {
        let constraint = JointConstraint::new(&link.joint, link.is_on_second());
        Self {
            constraint,
            number: link.number,
            error: 0.0,
            is_new: true,
            has_terms: false,
            rows: 0..0,
            is_eliminated: false,
            turns: link.joint.turns,
        }
    }

    pub fn number(&self) -> u32 {
        self.number
    }

    /// Its link may have been changed.
    pub fn forget_terms(&mut self) {
        self.has_terms = false;
    }

    #[inline]
    pub fn prepare(&mut self, pass: &Pass<'_>, body: &RigidBody, partner: &Partner<'_>) {
        let (stretch, mut steady) = (pass.stretch(), None);
        let has_new_terms = !self.has_terms || stretch != 1.0;
        if has_new_terms && let Some(link) = body.link(partner.id, self.number) {
            let scale =
                partner.profile.filter(|other| other.inertia.is_some()).map_or(body.profile.scale, |other| other.scale);
            let unit = (pass.baton.mover.mobility.linear + partner.mover.mobility.linear).recip();
            self.constraint.set_terms(&link.joint, unit, body.profile.scale.smaller(scale), pass.step);
            if let Some(other) = partner.profile.and_then(|other| other.inertia) {
                let there = link.joint.passes_to_cross(link.is_on_second(), &body.inertia, other.mass);
                let back = link.joint.passes_to_cross(!link.is_on_second(), &other, body.inertia.mass);
                self.constraint
                    .set_damping(there.max(back), (f32::from(pass.substeps) / f32::from(substeps::MANY)).min(1.0));
            }
            self.constraint.rescale(stretch);
            let was_eliminated = std::mem::replace(
                &mut self.is_eliminated,
                pass.baton.equations.is_some() && link.joint.kind.is_rigid(),
            );
            self.is_new |= was_eliminated != self.is_eliminated;
            (self.has_terms, steady) = (true, std::mem::take(&mut self.is_new).then_some(link.steady));
        }
        self.constraint.place([pass.baton.stance.pose, partner.pose]);
        if has_new_terms {
            self.constraint.set_strength([&pass.baton.mover.mobility, &partner.mover.mobility], pass.step);
        }
        self.constraint.set_crowding([pass.baton.stance.links, partner.links]);
        steady.into_iter().for_each(|force| self.constraint.bear(SpatialF32::of(force) * pass.step.seconds));
        if pass.number == 0 {
            self.constraint.start_sums();
        }
    }

    #[inline(always)]
    pub fn solve(&mut self, pass: &mut Pass<'_>, other: &mut Mover, theirs: &mut Option<Box<Equations>>) {
        if self.is_eliminated {
            return self.add_rows(pass, other, theirs.as_deref_mut());
        }
        self.constraint.solve([&mut pass.baton.mover, other], pass.step);
    }

    #[inline(never)]
    fn add_rows(&mut self, pass: &mut Pass<'_>, other: &mut Mover, theirs: Option<&mut Equations>) {
        let Baton { mover, equations: Some(own), .. } = &mut *pass.baton else { return };
        let spins =
            [own.velocity.angular, theirs.as_ref().map_or(other.velocity.angular, |theirs| theirs.velocity.angular)];
        let first = own.rows.len();
        let ends =
            Ends { number: self.number, own: &mut own.rows, other: theirs.map(|theirs| &mut theirs.rows), spins };
        own.news.is_open |= self.constraint.add_rows([mover, other], ends, pass.step);
        self.rows = first..own.rows.len();
    }

    /// Takes what `front` has found for its own among the body's `rows`, and returns the joules of its friction.
    pub fn take_answers(&mut self, rows: &[RowEnd], front: &Front) -> f64 {
        rows.get(self.rows.clone())
            .filter(|_| self.is_eliminated)
            .map_or(0.0, |rows| self.constraint.take_answers(rows, front))
    }

    /// After the last pass: gives both ends the frame's load. An anchor keeps no `totals`.
    #[inline]
    pub fn conclude(
        &mut self,
        pass: &mut Pass<'_>,
        body: &mut RigidBody,
        (partner, other): (Id, &Mover),
        mut totals: Option<&mut Totals>,
    ) {
        // A quarter of a turn is near enough to tell whole turns by.
        let turns = self.constraint.turns();
        if (turns - self.turns).abs().max_element() > FRAC_PI_2 {
            self.turns = turns;
            body.set_link_turns(partner, self.number, turns);
            totals.iter_mut().for_each(|totals| totals.turns.push((body.id, self.number, turns)));
        }
        if self.is_eliminated {
            let (swing, gap) = self.constraint.take_swing_and_gap();
            self.error = substeps::lasting(substeps::joint_error(0.0, swing, pass.substeps), self.error, body);
            return pass.needs.note_link(self.error, gap, pass.substeps);
        }
        let [own, theirs] = self.constraint.sums();
        let (impulse, mobilities) = (own.linear.as_dvec3(), [&pass.baton.mover.mobility, &other.mobility]);
        let (given, gap) = self.constraint.take_errors(mobilities, pass.step);
        let swing = self.constraint.swing(mobilities, pass.step);
        self.error = substeps::lasting(substeps::joint_error(given, swing, pass.substeps), self.error, body);
        pass.needs.note_link(self.error, gap, pass.substeps);
        body.heat += f64::from(self.constraint.heat());
        pass.baton.totals.pull(impulse, impulse.length(), totals.is_some());
        if let Some(totals) = totals {
            totals.pull(-impulse, impulse.length(), true);
            totals.loads.push((
                body.id,
                Some(self.number),
                PackedLoad { normal: theirs.packed(), friction: Packed::ZERO },
            ));
        }
    }

    pub fn record_load(&self, body: &mut RigidBody, partner: Id) {
        if !self.is_eliminated {
            body.set_link_load(partner, self.number, self.constraint.sums()[0].exact());
        }
    }
}
