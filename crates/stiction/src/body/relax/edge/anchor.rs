//! An edge whose partner is fixed or kinematic, or the world. That has no baton, so the edge works out where it is.

use glam::DVec3;
use serde::{Deserialize, Serialize};

use super::{Edge, Partner, Pass};
use crate::body::Outbox;
use crate::body::relax::Baton;
use crate::body::relax::contact::ContactSolver;
use crate::body::relax::outlook::Outlook;
use crate::body::relax::pass::FURTHEST_TURN;
use crate::body::relax::substeps::Sag;
use crate::body::rigid::RigidBody;
use crate::mechanics::relay::{Mover, Substep};
use crate::mechanics::single::SpatialF32;
use crate::mechanics::spatial::Spatial;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Anchor {
    /// In the pass in which it was placed, and what it gains in each.
    velocity: SpatialF32,
    gain: SpatialF32,
    /// The passes since the one in which it was placed.
    age: u8,
}

impl Anchor {
    fn shift_in(&self, passes: u8, step: Substep) -> SpatialF32 {
        (self.velocity + self.gain * ((f32::from(passes) - 1.0) / 2.0)) * (f32::from(passes) * step.seconds)
    }
}

impl Edge {
    /// One pass with a partner that has no baton.
    #[inline(always)]
    pub fn solve_on_anchor(&mut self, pass: &mut Pass<'_>, body: &mut RigidBody, post: &mut Outbox<'_>) {
        if let Some(mut mover) = self.start_on_anchor(pass, body, post.turn().frame) {
            self.finish_on_anchor(pass, body, &mut mover, true, post);
        }
    }

    /// Returns how the partner moves, if there is anything to solve.
    #[inline(always)]
    pub fn start_on_anchor(&mut self, pass: &mut Pass<'_>, body: &RigidBody, frame: u64) -> Option<Mover> {
        if self.contact.is_none() && self.joints.is_empty() && self.anchor.is_none() && pass.number == 0 {
            // The partner stands still, so it need not be looked up until the body has come near.
            let (own, profile) = (&*pass.baton, &*body.profile);
            if self.clearance - own.stance.travel > 2.0 * pass.reach(&Mover::default(), [profile; 2]) {
                (self.clearance, self.is_active) = (self.clearance - own.stance.travel, false);
                return None;
            }
            self.clearance = 0.0;
        }
        let mut mover = Mover::default();
        let mut is_stale = pass.baton.has_new_stance || self.has_rolled_off(pass);
        if let Some(anchor) = self.anchor.as_deref_mut().filter(|_| !is_stale) {
            anchor.age += 1;
            let step = anchor.shift_in(anchor.age, pass.step);
            is_stale = step.angular.length_squared() > FURTHEST_TURN.powi(2);
            if !is_stale {
                mover.velocity = anchor.velocity + anchor.gain * f32::from(anchor.age);
                mover.advance(step);
            }
        }
        if is_stale {
            self.meet_anchor(pass, body, &mut mover, frame);
        }
        self.is_active.then_some(mover)
    }

    /// Solves it, if it `is_unsolved`.
    #[inline(always)]
    pub fn finish_on_anchor(
        &mut self,
        pass: &mut Pass<'_>,
        body: &mut RigidBody,
        mover: &mut Mover,
        is_unsolved: bool,
        post: &mut Outbox<'_>,
    ) {
        for joint in &mut self.joints {
            joint.solve(pass, mover, &mut None);
        }
        if let Some(contact) = &mut self.contact {
            if self.anchor.is_some() {
                // The arm to the contact moves with the body, or what rides on a turntable would creep outward.
                let own = &pass.baton.mover;
                let ahead = (own.velocity.linear - mover.velocity.linear) * (pass.step.seconds / 2.0);
                mover.velocity.linear += mover.velocity.angular.cross(own.shift - mover.shift + ahead);
            }
            contact.pass_sag(&mut pass.baton.sag, &mut Sag::default());
            let Baton { mover: own, body, equations, .. } = &mut *pass.baton;
            if let Some(all) = equations.as_deref_mut().filter(|all| all.has_contacts && contact.is_rigid()) {
                let rows = (&mut all.rows, None);
                all.news.is_sudden |= contact.add_rows([own, mover], (*body, &mut all.contacts), rows, pass.step);
            } else if equations.is_some() {
                contact.solve_on_assembly(pass, (mover, None), &mut None);
            } else if is_unsolved {
                if pass.has_only_bounced {
                    contact.allow_bounce();
                }
                contact.solve(pass, (mover, 0.0), &mut None);
            }
        }
        if pass.is_last() && pass.baton.equations.is_none() {
            self.conclude(pass, body, mover, None, post);
        }
    }

    /// For a body that has eliminated its rows in the last pass, and moved.
    pub fn conclude_on_anchor(&mut self, pass: &mut Pass<'_>, body: &mut RigidBody, post: &mut Outbox<'_>) {
        let mut mover = Mover::default();
        if let Some(anchor) = &self.anchor {
            mover.velocity = anchor.velocity + anchor.gain * f32::from(anchor.age);
            mover.advance(anchor.shift_in(anchor.age + 1, pass.step));
        }
        self.conclude(pass, body, &mover, None, post);
    }

    #[inline(always)]
    pub fn rigid_contact_on_anchor(&self) -> Option<&ContactSolver> {
        self.contact.as_ref().filter(|contact| !self.is_dynamic && contact.is_rigid())
    }

    /// Between passes: keeps the body from lying deeper than `deepest` in a partner that is fixed or kinematic.
    pub fn keep_out(&self, mover: &mut Mover, deepest: f32, step: Substep) {
        if let (Some(contact), false) = (&self.contact, self.is_dynamic) {
            let moved = self.anchor.as_ref().map(|anchor| anchor.shift_in(anchor.age + 1, step));
            contact.keep_out(mover, moved.unwrap_or_default(), deepest);
        }
    }

    /// Likewise: keeps its centre from [crossing](RigidBody::way_back) a partner that stands still, on its way from `start`.
    pub fn keep_in_front(&self, mover: &mut Mover, start: DVec3, body: &RigidBody) {
        let is_rigid = self.contact.as_ref().is_some_and(ContactSolver::is_rigid);
        if !self.is_dynamic
            && self.anchor.is_none()
            && is_rigid
            && let Some(index) = body.find(self.partner)
        {
            mover.shift += body.way_back(&body.neighbours[index], start, mover.shift.as_dvec3()).as_vec3a();
        }
    }

    /// Places the partner where it now is, by what it last announced.
    #[inline(never)]
    fn meet_anchor(&mut self, pass: &mut Pass<'_>, body: &RigidBody, mover: &mut Mover, frame: u64) {
        let id = self.partner;
        let neighbour = body.find(id).map(|index| &body.neighbours[index]);
        let linked = || body.links().and_then(|links| links.edges[links.find(id)?].motion.as_ref());
        let motion = neighbour.map(|neighbour| &neighbour.motion).or_else(linked);
        // One that is driven along a smooth path gains speed evenly about its mean, or what it bears would slip at each step.
        let (mut pose, velocity, ramp) =
            motion.map_or_else(Default::default, |motion| motion.course(frame, &body.laws));
        let [done, share] = [pass.number, 1].map(|passes| f64::from(passes) / f64::from(pass.substeps));
        if pass.number > 0 {
            pose = pose.moved((velocity + ramp * ((done - 1.0) / 2.0)) * (done * body.laws.seconds));
        }
        mover.velocity = SpatialF32::of(velocity + ramp * (done + (share - 1.0) / 2.0));
        if velocity == Spatial::ZERO && ramp == Spatial::ZERO {
            self.anchor = None;
        } else {
            let gain = SpatialF32::of(ramp * share);
            **self.anchor.get_or_insert_default() = Anchor { velocity: mover.velocity, gain, age: 0 };
        }
        let arm = pass.baton.stance.pose.position - pose.position;
        let lurch = motion.map_or(0.0, |motion| motion.lurch_in(frame).at(arm).length() as f32);
        let profile = neighbour.map(|neighbour| &*neighbour.profile);
        let swing = profile.filter(|_| velocity.angular != DVec3::ZERO).map_or(0.0, |profile| profile.swing);
        let swung = (velocity.angular.length() * swing * body.laws.seconds) as f32;
        self.prepare(
            pass,
            body,
            Partner {
                id,
                mover,
                pose,
                profile,
                swung,
                thrown: 0.0,
                links: 0.0,
                has_new_terms: false,
                trembles: false,
                outlook: Outlook::default(),
                sag: 0.0,
                lurch,
            },
        );
    }
}
