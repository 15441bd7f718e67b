//! All that lies between a body and one partner, at the end that solves it: a contact, links, or neither.

mod anchor;
mod foresight;

use std::sync::Arc;

use glam::{DVec3, Vec3, Vec3A};
use serde::{Deserialize, Serialize};

use super::baton::{Baton, Totals};
use super::contact::{ContactSolver, Found};
use super::joint::JointSolver;
use super::outlook::Outlook;
use super::substeps::Needs;
use crate::body::dig::neighbour::Neighbour;
use crate::body::ledger::Meeting;
use crate::body::rigid::RigidBody;
use crate::body::{Address, Outbox, Profile, link};
use crate::cache::Extent;
use crate::mail::Id;
use crate::mechanics::collision::collide::Placed;
use crate::mechanics::collision::manifold::SeparatingAxis;
use crate::mechanics::pose::Pose;
use crate::mechanics::relay::{Front, Mover, RowEnd, Substep};
use crate::words::{MessageKind, Subject};
use anchor::Anchor;

/// A contact that has nothing within reach is kept until it is this many times its reach apart, so that it does not come
/// and go.
const PARTING: f32 = 1.5;

#[derive(Serialize, Deserialize)]
pub(super) struct Edge {
    partner: Id,
    /// A fixed or kinematic partner, or the world, has no baton.
    is_dynamic: bool,
    /// It is dynamic, and [heavy](crate::body::dig::rank::HEAVY).
    is_heavy: bool,
    /// For a fixed or kinematic one that moves.
    anchor: Option<Box<Anchor>>,
    /// It has something to solve in this frame.
    is_active: bool,
    /// The two may touch.
    collides: bool,
    /// Who gets the partner's baton next, in this frame's later passes.
    #[serde(skip)]
    next: Option<Address>,
    contact: Option<ContactSolver>,
    joints: Box<[JointSolver]>,
    /// With no contact: the two were at least this far apart when the partner lay at this offset, and along this axis.
    clearance: f32,
    offset: Vec3,
    axis: SeparatingAxis,
}

/// The body that solves its edges, in one pass.
pub(super) struct Pass<'a> {
    pub baton: &'a mut Baton,
    pub floor: &'a mut Option<(Id, Vec3A)>,
    pub needs: &'a mut Needs,
    pub step: Substep,
    pub up: Vec3A,
    /// From zero.
    pub number: u8,
    pub substeps: u8,
    /// Those of the last frame, or zero.
    pub last_substeps: u8,
    /// How far it may stray from its course in what is left of the frame.
    pub leeway: f32,
    /// The last pass gave it a bounce, and no load that lasts.
    pub has_only_bounced: bool,
}

/// The partner, as its edge is prepared.
pub(super) struct Partner<'a> {
    pub id: Id,
    pub mover: &'a mut Mover,
    /// The pose that its displacement is taken from.
    pub pose: Pose,
    /// None for the world.
    pub profile: Option<&'a Profile>,
    /// See [`super::baton::Stance`].
    pub swung: f32,
    pub thrown: f32,
    pub links: f32,
    pub has_new_terms: bool,
    pub trembles: bool,
    pub outlook: Outlook,
    /// See [`super::substeps::Sag`]. It is zero unless it lies on something.
    pub sag: f32,
    /// The speed by which a driven one has just lurched.
    pub lurch: f32,
}

impl Pass<'_> {
    /// Whether the body's contacts with what is fixed or kinematic are eliminated with its links.
    pub fn eliminates_contacts(&self) -> bool {
        self.baton.equations.as_ref().is_some_and(|equations| equations.has_contacts)
    }

    /// How many times as long this substep is as the one before.
    pub fn stretch(&self) -> f32 {
        if self.number > 0 || self.last_substeps == 0 {
            1.0
        } else {
            f32::from(self.last_substeps) / f32::from(self.substeps)
        }
    }

    pub fn seconds_left(&self) -> f32 {
        f32::from(self.substeps - self.number) * self.step.seconds
    }

    /// How far the body and a partner that moves as `other` says may close in what is left of the frame.
    #[inline]
    fn reach(&self, other: &Mover, profiles: [&Profile; 2]) -> f32 {
        let (own, other) = (self.baton.mover.velocity, other.velocity);
        // A plane has no end, and zero times that is no number.
        let swing = |spin: Vec3A, end: usize| spin.length() * (profiles[end].swing as f32).min(f32::MAX);
        let closing = own.linear.distance(other.linear) + swing(own.angular, 0) + swing(other.angular, 1);
        closing * self.seconds_left() + self.leeway + profiles[0].scale.smaller(profiles[1].scale).margin() as f32
    }

    fn is_last(&self) -> bool {
        self.number + 1 == self.substeps
    }
}

impl Edge {
    pub fn new(partner: Id, is_dynamic: bool, is_heavy: bool) -> Self {
        let (anchor, next, contact, joints, clearance, offset, axis) = Default::default();
        Self {
            partner,
            is_dynamic,
            is_heavy,
            anchor,
            is_active: false,
            collides: false,
            next,
            contact,
            joints,
            clearance,
            offset,
            axis,
        }
    }

    pub fn partner(&self) -> Id {
        self.partner
    }

    pub fn is_dynamic(&self) -> bool {
        self.is_dynamic
    }

    pub fn is_heavy(&self) -> bool {
        self.is_heavy
    }

    pub fn contact(&mut self) -> Option<&mut ContactSolver> {
        self.contact.as_mut()
    }

    /// See [`ContactSolver::met_at`].
    pub fn met_at(&self) -> Option<Meeting> {
        self.contact.as_ref().map(ContactSolver::met_at)
    }

    pub fn is_active(&self) -> bool {
        self.is_active
    }

    /// Whether its contact needs new corners in this pass.
    #[inline(always)]
    fn has_rolled_off(&self, pass: &Pass<'_>) -> bool {
        self.contact.as_ref().is_some_and(|contact| contact.has_rolled_off(pass.number))
    }

    /// Names the memory of its joints, and these `rows` of its contact.
    #[inline(always)]
    pub fn name(&self, rows: impl Fn(&ContactSolver) -> Extent, name: &mut impl FnMut(Extent)) {
        name(Extent::of(&*self.joints));
        self.contact.iter().for_each(|contact| name(rows(contact)));
    }

    /// Asks the cache for what only the first pass and the last read.
    #[inline(always)]
    pub fn fetch_history(&self) {
        self.contact.iter().for_each(ContactSolver::fetch_history);
    }

    /// Takes in the `neighbour` that it may touch and the `links` to it, either of which may have changed.
    pub fn set_parts(&mut self, neighbour: Option<&Neighbour>, links: Option<&link::Edge>) {
        match (neighbour, &mut self.contact) {
            (None, _) => self.contact = None,
            (Some(_), Some(contact)) => contact.forget_shape(),
            (Some(neighbour), None) if !self.collides => self.contact = ContactSolver::inherited(neighbour),
            (Some(_), None) => {}
        }
        (self.collides, self.clearance) = (neighbour.is_some(), 0.0);
        let links = links.map_or(&[][..], |edge| &edge.links);
        if !self.joints.iter().map(JointSolver::number).eq(links.iter().map(|link| link.number)) {
            self.joints = links.iter().map(JointSolver::new).collect();
        }
        self.joints.iter_mut().for_each(JointSolver::forget_terms);
    }

    /// See [`super::Relaxing::record_loads`].
    pub fn record_loads(&self, body: &mut RigidBody) {
        self.joints.iter().for_each(|joint| joint.record_load(body, self.partner));
        if let (Some(contact), Some(index)) = (&self.contact, body.find(self.partner)) {
            contact.record_load(&mut body.neighbours[index], body.laws.seconds);
        }
    }

    /// Takes what `front` has found for its own among the body's `rows`, and returns the joules of its links' friction.
    pub fn take_answers(&mut self, rows: &[RowEnd], front: &Front) -> f64 {
        self.contact.iter_mut().for_each(|contact| contact.take_answers(rows, front));
        self.joints.iter_mut().map(|joint| joint.take_answers(rows, front)).sum()
    }

    /// Readies it for one pass with a dynamic partner.
    #[inline(always)]
    pub fn start_with(&mut self, pass: &mut Pass<'_>, body: &RigidBody, theirs: &mut Baton) {
        if pass.baton.has_new_stance || theirs.has_new_stance || self.has_rolled_off(pass) {
            self.meet(pass, body, theirs);
        }
        if pass.number == 1 {
            let next = theirs.route.next(false);
            if !self.next.as_ref().is_some_and(|known| Arc::ptr_eq(known, next)) {
                self.next = Some(next.clone());
            }
        }
    }

    /// Solves it, and passes the partner's baton on. If it is solved already, the baton had these [loads](Mover::loads) `before`.
    #[inline(always)]
    pub fn finish_with(
        &mut self,
        pass: &mut Pass<'_>,
        body: &mut RigidBody,
        mut theirs: Box<Baton>,
        before: Option<[Vec3A; 2]>,
        post: &mut Outbox<'_>,
    ) {
        if self.is_active {
            self.next.iter().for_each(|next| next.fetch_tray());
            let Baton { mover, sag, outlook, route, equations, .. } = &mut *theirs;
            let [normal, friction] = before.unwrap_or(mover.loads());
            for joint in &mut self.joints {
                joint.solve(pass, mover, equations);
            }
            let (pulled, mut bounce) = (if before.is_some() { normal } else { mover.normal }, None);
            let is_loaded = if let Some(contact) = &mut self.contact {
                contact.pass_sag(&mut pass.baton.sag, sag);
                if before.is_some() {
                    mover.normal != normal
                } else if equations.is_some() || pass.baton.equations.is_some() {
                    contact.solve_on_assembly(pass, (mover, equations.as_deref()), &mut bounce)
                } else {
                    contact.solve(pass, (mover, sag.get()), &mut bounce)
                }
            } else {
                false
            };
            pass.baton.outlook.share(outlook);
            let sent = [
                (MessageKind::Link, !self.joints.is_empty()),
                (MessageKind::NormalLoad, is_loaded),
                (MessageKind::Friction, mover.friction.cmpne(friction).any()),
            ];
            if post.is_traced() {
                let impulses = [pulled - normal, mover.normal - pulled, mover.friction - friction];
                trace(&route.home, sent, impulses.map(|impulse| impulse * pass.step.rate), post);
            } else {
                for (kind, is_sent) in sent {
                    post.declare_unseen(kind as usize, is_sent.into());
                }
            }
            bounce.into_iter().for_each(|impulse| theirs.note_bounce(impulse));
            if pass.is_last() {
                let Baton { mover, totals, .. } = &mut *theirs;
                self.conclude(pass, body, mover, Some(totals), post);
            }
        }
        match &self.next {
            Some(next) if pass.number > 0 => post.pass_baton(next, theirs),
            _ => post.pass_baton(&theirs.route.next(!self.is_active).clone(), theirs),
        }
    }

    #[inline(never)]
    fn meet(
        &mut self,
        pass: &mut Pass<'_>,
        body: &RigidBody,
        Baton { mover, stance, outlook, totals, sag, .. }: &mut Baton,
    ) {
        if pass.number == 0 {
            let own = &mut *pass.baton;
            own.outlook.share_substeps(outlook);
            own.totals.next_substeps = own.totals.next_substeps.max(stance.next_substeps);
            totals.next_substeps = totals.next_substeps.max(own.stance.next_substeps);
        }
        let (id, pose, profile) = (self.partner, stance.pose, Some(&*stance.profile));
        let (swung, links, has_new_terms) = (stance.swung, stance.links, stance.has_new_terms);
        self.prepare(
            pass,
            body,
            Partner {
                id,
                mover,
                pose,
                profile,
                swung,
                thrown: stance.thrown,
                links,
                has_new_terms,
                trembles: stance.trembles,
                outlook: *outlook,
                sag: sag.get(),
                lurch: 0.0,
            },
        );
    }

    /// Works out its constraints for the poses that the two bodies now have.
    #[inline(always)]
    fn prepare(&mut self, pass: &mut Pass<'_>, body: &RigidBody, mut partner: Partner<'_>) {
        self.joints.iter_mut().for_each(|joint| joint.prepare(pass, body, &partner));
        let mut found = Found::StillNothing;
        if let Some(profile) = partner.profile.filter(|_| self.collides) {
            let profiles = [&*body.profile, profile];
            let reach = pass.reach(partner.mover, profiles) + if pass.number == 0 { partner.thrown } else { 0.0 };
            if self.contact.is_none() && self.is_within(pass, &partner, profiles, reach) {
                self.contact = Some(ContactSolver::default());
            }
            if let Some(contact) = &mut self.contact {
                found = contact.prepare(pass, body, &mut partner, profile, reach);
            }
            if found == Found::Nothing && !self.is_within(pass, &partner, profiles, PARTING * reach) {
                self.contact = None;
            }
            let is_near = self.contact.as_ref().map_or(self.clearance < 2.0 * reach, |contact| !contact.was_loaded());
            if pass.number == 0 && is_near {
                self.foresee(pass, body, &partner, profiles);
            } else if pass.number == 0 && self.is_heavy && self.contact.is_some() && pass.baton.stance.links > 0.0 {
                // Its contact is no stiffer than its own mass makes it, so a heavy one that bears on it can still be landing.
                pass.foresee_landing(&partner, profiles, body);
            }
        }
        self.is_active = found == Found::Something || !self.joints.is_empty() || pass.number > 0 && self.is_active;
    }

    /// Whether the two may lie within `reach` of each other.
    #[inline]
    fn is_within(&mut self, pass: &Pass<'_>, partner: &Partner<'_>, [own, profile]: [&Profile; 2], reach: f32) -> bool {
        let stance = &pass.baton.stance;
        let offset = partner.pose.position - stance.pose.position;
        let shift = offset.as_vec3().distance(std::mem::replace(&mut self.offset, offset.as_vec3()));
        self.clearance = if pass.number == 0 { self.clearance - shift - stance.swung - partner.swung } else { 0.0 };
        if self.clearance > if stance.links + partner.links > 0.0 { 2.0 * reach } else { reach } {
            return false;
        }
        let upper = Placed::new(&own.solid, DVec3::ZERO, stance.pose.rotation);
        let lower = Placed::new(&profile.solid, offset, partner.pose.rotation);
        let clearance = self.axis.clearance(&upper, &lower, reach.into(), own.scale.smaller(profile.scale));
        self.clearance = clearance.filter(|_| pass.number == 0).unwrap_or(0.0) as f32;
        clearance.is_none()
    }

    /// After the last pass: gives both ends the frame's loads. An anchor keeps no `totals`.
    #[inline(never)]
    fn conclude(
        &mut self,
        pass: &mut Pass<'_>,
        body: &mut RigidBody,
        other: &Mover,
        mut totals: Option<&mut Totals>,
        post: &mut Outbox<'_>,
    ) {
        self.joints
            .iter_mut()
            .for_each(|joint| joint.conclude(pass, body, (self.partner, other), totals.as_deref_mut()));
        if let Some(contact) = &mut self.contact {
            contact.conclude(pass, body, (self.partner, other, totals), post);
        }
    }
}

/// Stamps, counts and traces the typed messages that a partner's baton has gathered, by their kinds and forces.
#[cold]
fn trace(to: &Address, sent: [(MessageKind, bool); 3], forces: [Vec3A; 3], post: &mut Outbox<'_>) {
    for ((kind, is_sent), force) in sent.into_iter().zip(forces) {
        if is_sent {
            post.declare(to, kind.part(Subject::Pass, Some((force.as_dvec3(), "N"))));
        }
    }
}
