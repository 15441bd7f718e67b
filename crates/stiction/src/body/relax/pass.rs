//! A body's turn in the relay: it commits the loads that its baton has gathered, moves by a substep, solves its edges,
//! and sends its baton round again.

use std::sync::Arc;

use glam::{DQuat, DVec3, Quat, Vec3A, Vec4};

use super::baton::Leg;
use super::contact::ContactSolver;
use super::edge::{Edge, Pass};
use super::elimination::{Member, Wait};
use super::tremor::RINGING_KEPT;
use super::{Baton, Relaxing, pinch, substeps};
use crate::body::Outbox;
use crate::body::message::Letter;
use crate::body::mode::Ending;
use crate::body::rigid::RigidBody;
use crate::cache;
use crate::limits::MAX_SPEED;
use crate::mail::{Awaited, Batons, Id};
use crate::mechanics::pose::Pose;
use crate::mechanics::relay::Substep;
use crate::mechanics::single::{LoadF32, MobilityF32, SpatialF32};
use crate::mechanics::spatial::Spatial;
use crate::words::{MessageKind, Subject};

/// Radians. Contacts take a corner's path as straight, which after this turn is out by 3% of its arm.
pub(super) const FURTHEST_TURN: f32 = 0.25;

/// Radians. A joint cannot follow a body that turns further in a substep, and would feed its spin without bound. So a blow
/// that was not foreseen loses what spin is beyond this, until the substeps have risen.
const FURTHEST_LINKED_TURN: f32 = 0.5;

/// The share of its thickness by which a body may be pressed into a fixed or kinematic one. Past a half, the nearest way
/// out of a mesh or a thin wall would be through it.
const DEEPEST: f32 = 0.25;

/// Precession is worked out to this share of the spin, which is all that single precision keeps.
const PRECESSION: f64 = 1e-7;

/// A change of speed by this share of a body's scale is a blow. The whole of a lesser one would lift it by under 3% of its size.
const LANDING: f32 = 0.25;

const FEW: usize = 16;

impl Relaxing {
    /// Returns how its mode ends, if it does.
    #[inline]
    pub fn take_turn(
        &mut self,
        body: &mut RigidBody,
        batons: &mut Batons<Letter>,
        post: &mut Outbox<'_>,
    ) -> Option<Ending> {
        let baton = self.make_passes(body, batons, post)?;
        post.leave_relay();
        self.finish(baton, body, post)
    }

    /// As many as it has the batons for. Returns its own after the last.
    #[inline(always)]
    fn make_passes(
        &mut self,
        body: &mut RigidBody,
        batons: &mut Batons<Letter>,
        post: &mut Outbox<'_>,
    ) -> Option<Box<Baton>> {
        if batons.len() > FEW {
            batons.sort_unstable_by_key(|baton| baton.body);
        }
        self.fetch_ahead(batons);
        let is_eliminating = self.member.as_ref().is_some_and(|member| member.waits_for != Wait::Pass);
        let mut baton = match self.baton.take() {
            Some(baton) if !is_eliminating => baton,
            baton => {
                let mut baton = baton.or_else(|| take(batons, post.address().id))?;
                if is_eliminating {
                    let baton = self.eliminate(baton, body, batons, post)?;
                    self.go_on_with(baton)?
                } else {
                    self.advance(&mut baton);
                    baton
                }
            }
        };
        while self.pass < self.substeps {
            let partners = self.solve(&mut baton, body, batons, post);
            self.awaited = if self.pass < self.substeps { partners } else { 0 };
            let has_children = self.member.as_deref_mut().map(Member::await_children);
            if self.holders != [0; 2] {
                self.awaited += u32::from(has_children.is_none());
                self.send_round(baton, post);
                return None;
            }
            match has_children {
                None => self.advance(&mut baton),
                Some(false) => baton = self.eliminate(baton, body, &mut Vec::new(), post)?,
                Some(true) => {
                    self.baton = Some(baton);
                    return None;
                }
            }
            baton = self.go_on_with(baton)?;
        }
        Some(baton)
    }

    /// Returns its own `baton`, unless the next pass must wait for others.
    #[inline(always)]
    fn go_on_with(&mut self, baton: Box<Baton>) -> Option<Box<Baton>> {
        if self.awaited == 0 {
            return Some(baton);
        }
        self.baton = Some(baton);
        None
    }

    /// Asks the cache for what this pass reads late, and so was not fetched before it.
    #[inline(always)]
    fn fetch_ahead(&self, batons: &Batons<Letter>) {
        self.first_holder.fetch_tray();
        if self.pass == 0 || self.pass + 1 >= self.substeps {
            for baton in batons {
                cache::fetch::<3>(&baton.stance);
                baton.route.fetch();
            }
            self.edges[..self.active].iter().for_each(Edge::fetch_history);
        }
    }

    /// Makes the passes that are left with no word from any other, since one has failed with a baton in its hand.
    pub fn finish_alone(&mut self, body: &mut RigidBody, post: &mut Outbox<'_>) -> Option<Ending> {
        // One that has finished and been taken out has no last step.
        if body.last_step.frame == Some(post.turn().frame) || matches!(self.awaited(), Awaited::InTray(0)) {
            return None;
        }
        tracing::warn!(target: "stiction::frame", body = &*post.address().name, "a partner fell silent");
        let mut baton = self.baton.take().unwrap_or_else(|| Baton::new(body, post.address()));
        (body.changes.links, self.is_watchful) = (true, true);
        baton.route.holders.clear();
        baton.mover.mobility = self.mobility(body, baton.stance.pose.rotation);
        (baton.leg, baton.equations, self.member) = (Leg::Only, None, None);
        (self.baton, self.holders) = (Some(baton), [0; 2]);
        let baton = self.make_passes(body, &mut Vec::new(), post)?;
        self.finish(baton, body, post)
    }

    /// Before the first pass, when the group has agreed on its substeps.
    #[inline(never)]
    fn start(&mut self, baton: &mut Baton, body: &mut RigidBody, frame: u64) {
        let mobility = body.inertia.mobility(body.boundary.rotation);
        self.begin(body, frame, &mobility);
        baton.mover.mobility = MobilityF32::of(&mobility);
        let (share, seconds) = (f64::from(self.substeps).recip(), body.laws.seconds / f64::from(self.substeps));
        self.step = Substep { seconds: seconds as f32, rate: seconds.recip() as f32 };
        (self.velocity, self.gain) =
            (SpatialF32::of(body.velocity), SpatialF32::of((self.free - body.velocity) * share));
        if let Some(air) = body.influences.as_mut().filter(|_| self.has_air).and_then(|all| all.air.as_mut()) {
            air.start_relaxing(&body.profile, body.velocity - Spatial::along(body.laws.wind), seconds);
            baton.mover.mobility = self.mobility(body, body.boundary.rotation);
            let impulse = body.inertia.matrix(body.boundary.rotation).apply(self.gain.exact());
            self.gain = baton.mover.mobility.apply(SpatialF32::of(impulse));
        }
        let slowest = LANDING * body.profile.scale.speed as f32 + 2.0 * self.gain.linear.length();
        self.least_blow = if self.linkage.count > 0.0 { f32::MAX } else { slowest * slowest };
        let stretch = f32::from(self.last_substeps.max(1)) / f32::from(self.substeps);
        self.warm_start = self.warm_start * stretch;
        if let Some(member) = &mut self.member {
            member.start(baton, stretch);
        } else if !matches!(baton.leg, Leg::Only) {
            (baton.leg, baton.equations) = (Leg::Only, None);
        }
        (self.heat, self.has_new_loads, self.leash, self.up) = (body.heat, false, [-1.0; 3], body.laws.up);
        self.rings = self.watch.tremor.rings(body);
        body.last_step.rubs.clear();

        let (stance, rotation) = (&mut baton.stance, body.boundary.rotation.as_quat());
        let last = std::mem::replace(&mut self.rotation, rotation);
        let turn = 2.0 * Vec4::from(rotation - last * rotation.dot(last).signum()).length();
        let swung = turn * body.profile.swing as f32;
        let shift = std::mem::replace(&mut self.position, body.boundary.position).distance(self.position) as f32;
        (stance.pose, stance.swung, stance.travel) = (body.boundary, swung, shift + swung);
        stance.thrown = body.thrown_in(frame) as f32;
        // A blow late in a pass moves it before its edges can be prepared again.
        self.leeways[1] = 2.0 * (stance.thrown * share as f32 + self.velocity.linear.length() * self.step.seconds);

        (stance.links, stance.has_new_terms) = (self.linkage.count, std::mem::take(&mut body.changes.terms));
        stance.has_new_terms |= std::mem::replace(&mut stance.trembles, self.watch.tremor.trembles) != stance.trembles;
        if !Arc::ptr_eq(&stance.profile, &body.profile) {
            stance.profile = body.profile.clone();
        }
        stance.next_substeps = substeps::next(frame, self.substeps, baton.outlook.needed());
        baton.totals.clear();
        baton.route.reopen();
    }

    pub(super) fn mobility(&self, body: &RigidBody, rotation: DQuat) -> MobilityF32 {
        let air = body.influences.as_ref().filter(|_| self.has_air).and_then(|all| all.air.as_ref());
        MobilityF32::of(&air.map_or(body.inertia, |air| air.laden(&body.inertia)).mobility(rotation))
    }

    /// Takes its displacement from where it now is, and has every edge on it prepared for that.
    #[inline(never)]
    fn take_stance(&mut self, baton: &mut Baton, body: &RigidBody) {
        if self.pass > 0 {
            self.rebase(baton, body);
            baton.mover.mobility = self.mobility(body, baton.stance.pose.rotation);
        }
        let (profile, left) = (&*body.profile, f32::from(self.substeps - self.pass) * self.step.seconds);
        let (speed, spin) = (self.velocity.linear.length(), self.velocity.angular.length());
        let is_linked = self.linkage.count > 0.0;
        let turn = if profile.swing > 0.0 || is_linked { FURTHEST_TURN } else { f32::INFINITY };
        // What is near a fast body is found along its path, and may be met elsewhere once it has been turned from that.
        let aside = profile.scale.size as f32 / 4.0;
        let swerve = if speed * left > aside { aside / left } else { f32::INFINITY };
        self.course = self.velocity.linear + self.warm_start.linear * baton.mover.mobility.linear;
        self.leash = [speed * left + self.leeways[0].min(aside) + 2.0 * profile.scale.margin() as f32, turn, swerve];
        self.fastest_spin = if is_linked { (FURTHEST_LINKED_TURN * self.step.rate).powi(2) } else { f32::MAX };
        let is_even = body.inertia.is_even();
        self.is_gyroscope =
            is_linked && !is_even && (self.member.is_some() || spin * body.laws.seconds as f32 > FURTHEST_TURN / 2.0);
        self.stance_pass = self.pass;
        if is_linked && !is_even && !self.is_gyroscope {
            let passes = (turn * self.step.rate / spin).min(f32::from(self.substeps - self.pass)).ceil();
            let (spin, seconds) = (self.velocity.angular.as_dvec3(), f64::from(passes * self.step.seconds));
            self.velocity.angular =
                body.inertia.precess_within(baton.stance.pose.rotation, spin, seconds, PRECESSION).as_vec3a();
        }
    }

    /// Moves its stance to where its baton says that it is.
    pub(super) fn rebase(&mut self, Baton { mover, stance, .. }: &mut Baton, body: &RigidBody) {
        let (last, deepest) = (stance.pose.rotation, DEEPEST * body.profile.thickness as f32);
        self.edges[..self.active].iter().for_each(|edge| edge.keep_out(mover, deepest, self.step));
        if mover.shift.length_squared() > (deepest / 4.0).powi(2) && body.profile.solid.core_radius() > 0.0 {
            self.edges[..self.active].iter().for_each(|edge| edge.keep_in_front(mover, stance.pose.position, body));
        }
        let (spin, inertia) = (self.velocity.angular.as_dvec3(), &body.inertia);
        let (rotation, spin) = if body.profile.solid.is_point() {
            // Rounding leaves its contacts a trace of an arm.
            (last, DVec3::ZERO)
        } else if self.linkage.count > 0.0 || inertia.is_even() {
            let rotation = mover.pose(stance.pose).rotation;
            (rotation, if self.is_gyroscope { spin } else { inertia.turned_spin(spin, [last, rotation]) })
        } else {
            let seconds = f32::from(self.pass - self.stance_pass) * self.step.seconds;
            let after =
                inertia.tumble_by(last, spin, mover.turn.to_scaled_axis().as_dvec3(), seconds.into(), PRECESSION);
            if std::mem::take(&mut self.has_bounced_freely) { inertia.as_lively(after, (last, spin)) } else { after }
        };
        stance.pose = Pose { position: stance.pose.position + mover.shift.as_dvec3(), rotation };
        (mover.shift, mover.turn, self.velocity.angular) = (Vec3A::ZERO, Quat::IDENTITY, spin.as_vec3a());
    }

    /// One pass. Returns how many partners' batons the next one needs.
    #[inline(always)]
    fn solve(
        &mut self,
        baton: &mut Baton,
        body: &mut RigidBody,
        batons: &mut Batons<Letter>,
        post: &mut Outbox<'_>,
    ) -> u32 {
        post.set_lap(self.pass);
        if self.pass == 0 {
            self.start(baton, body, post.turn().frame);
            batons.iter().for_each(|baton| baton.route.fetch_next());
        }
        let ahead = baton.mover.shift + self.velocity.linear * self.step.seconds;
        baton.has_new_stance = ahead.length_squared() > self.leash[0] * self.leash[0].abs()
            || baton.mover.displacement().angular.length_squared() > self.leash[1] * self.leash[1]
            || self.velocity.linear.distance_squared(self.course) > self.leash[2] * self.leash[2];
        if baton.has_new_stance {
            self.take_stance(baton, body);
        }
        if self.is_gyroscope || self.has_air || self.rings {
            self.swerve_and_drag(baton, body);
            if self.is_gyroscope && self.member.is_none() {
                baton.mover.mobility = self.mobility(body, baton.mover.pose(baton.stance.pose).rotation);
            }
        }
        self.member.iter().for_each(|member| member.start_pass(baton, self.velocity));
        let mover = &mut baton.mover;
        let mut change = self.gain + mover.mobility.apply(self.warm_start);
        if change.linear.length_squared() > self.least_blow && self.ends_landing(mover.mobility.linear) {
            change = self.gain;
        }
        mover.velocity = bounded(self.velocity + change);
        (mover.normal, mover.friction, mover.moment) = Default::default();

        self.floor = self.floor.filter(|_| self.pass + 1 < self.substeps);
        let (has_new_stance, is_wary) = (baton.has_new_stance, self.is_pinched || self.watch.tremor.trembles);
        let mut pass = Pass {
            step: self.step,
            up: self.up,
            number: self.pass,
            substeps: self.substeps,
            last_substeps: self.last_substeps,
            leeway: self.leeways[usize::from(self.pass > 0)],
            has_only_bounced: self.has_only_bounced,
            floor: &mut self.floor,
            needs: &mut self.watch.needs,
            baton,
        };
        let (mut partners, count) = (0, if has_new_stance { self.edges.len() } else { self.active });
        if (self.heavy_partners > 0 || is_wary)
            && (self.linkage.count == 0.0 || self.member.as_deref().is_some_and(Member::is_alone))
        {
            (partners, self.is_pinched) =
                pinch::solve(&mut self.edges[..count], is_wary, &mut pass, body, batons, post);
        } else {
            for edge in &mut self.edges[..count] {
                if !edge.is_dynamic() {
                    edge.solve_on_anchor(&mut pass, body, post);
                } else if (self.pass == 0 || edge.is_active())
                    && let Some(mut theirs) = take(batons, edge.partner())
                {
                    edge.start_with(&mut pass, body, &mut theirs);
                    edge.finish_with(&mut pass, body, theirs, None, post);
                    partners += u32::from(edge.is_active());
                }
            }
        }
        if has_new_stance {
            self.put_active_first();
        }
        if self.pass <= 1 {
            self.count_holders(baton);
        }
        self.pass += 1;
        partners
    }

    /// Drops the loads of the last pass, if they were a blow from fixed and kinematic bodies alone. Nothing follows such a
    /// blow, and one pass over several contacts would leave enough of it to throw the body back.
    #[inline(never)]
    fn ends_landing(&mut self, mobility: f32) -> bool {
        let stretch = if self.pass == 0 { f32::from(self.last_substeps) / f32::from(self.substeps) } else { 1.0 };
        let contacts = self.edges[..self.active].iter().filter_map(Edge::rigid_contact_on_anchor);
        let load = contacts.fold(LoadF32::default(), |sum, contact| sum + contact.last_loads());
        let is_all = (load.total().linear * stretch).distance_squared(self.warm_start.linear)
            < 1e-6 * self.warm_start.linear.length_squared();
        let is_blow = (self.gain.linear + load.normal.linear * (stretch * mobility)).length_squared() > self.least_blow;
        if is_all && is_blow {
            self.edges[..self.active]
                .iter_mut()
                .filter(|edge| !edge.is_dynamic())
                .filter_map(Edge::contact)
                .for_each(ContactSolver::unload);
            self.warm_start = SpatialF32::default();
        }
        is_all && is_blow
    }

    /// The later passes then read only the start of the list.
    fn put_active_first(&mut self) {
        self.active = 0;
        for place in 0..self.edges.len() {
            if self.edges[place].is_active() {
                if place > self.active {
                    self.edges.swap(place, self.active);
                }
                self.active += 1;
            }
        }
    }

    /// All its holders get the baton in the first pass, and in the later ones those that are not idle.
    fn count_holders(&mut self, baton: &mut Baton) {
        self.holders = [0; 2];
        for holder in baton.route.holders.iter().filter(|holder| !holder.is_idle) {
            self.holders[usize::from(holder.is_linked)] += 1;
        }
        let first = baton.route.first();
        if self.pass == 1 && !Arc::ptr_eq(first, &self.first_holder) {
            self.first_holder = first.clone();
        }
    }

    #[inline(always)]
    fn send_round(&mut self, baton: Box<Baton>, post: &mut Outbox<'_>) {
        if post.is_traced() {
            for holder in baton.route.holders.iter().filter(|holder| !holder.is_idle) {
                let kind = if holder.is_linked { MessageKind::Link } else { MessageKind::StateChange };
                let value = Some((baton.mover.velocity.linear.as_dvec3(), "m/s"));
                post.declare(&holder.address, kind.part(Subject::Relaxes, value));
            }
        } else {
            post.declare_unseen(MessageKind::StateChange as usize, self.holders[0]);
            post.declare_unseen(MessageKind::Link as usize, self.holders[1]);
        }
        if self.pass == 1 {
            post.pass_baton(&baton.route.holders[0].address.clone(), baton);
        } else {
            post.pass_baton(&self.first_holder, baton);
        }
    }

    /// The gyroscopic torque, the air's drag and the damping of a body that rings, over one substep.
    #[inline(never)]
    fn swerve_and_drag(&mut self, Baton { mover, stance, .. }: &Baton, body: &mut RigidBody) {
        let seconds = self.step.seconds.into();
        if self.rings {
            self.velocity = self.velocity * RINGING_KEPT;
        }
        if self.is_gyroscope {
            // Half of what its links add comes first, or they would take energy with the swerve that they take back.
            let middle = (self.velocity.angular + mover.mobility.angular * self.warm_start.angular * 0.5).as_dvec3();
            let swerved = body.inertia.precess_within(mover.pose(stance.pose).rotation, middle, seconds, PRECESSION);
            self.velocity.angular += (swerved - middle).as_vec3a();
        }
        if let Some(air) = body.influences.as_mut().and_then(|all| all.air.as_mut()) {
            let through = self.velocity.exact() - Spatial::along(body.laws.wind);
            let impulse = air.relax(&body.profile, through, seconds);
            self.velocity = self.velocity + mover.mobility.apply(SpatialF32::of(impulse));
        }
    }

    /// Commits the loads on its baton, and moves by a substep. The next pass starts from those loads, less any bounce.
    #[inline(always)]
    pub(super) fn advance(&mut self, baton: &mut Baton) {
        self.warm_start = baton.mover.load();
        self.velocity = self.velocity + self.gain + baton.mover.mobility.apply(self.warm_start);
        let spin = self.velocity.angular.length_squared();
        if spin > self.fastest_spin {
            self.velocity.angular *= (self.fastest_spin / spin).sqrt();
        }
        self.has_only_bounced = false;
        if std::mem::take(&mut baton.has_bounced) {
            let bounce = std::mem::take(&mut baton.bounce);
            self.warm_start = self.warm_start - bounce;
            self.has_only_bounced = self.warm_start.linear.length_squared() < 1e-10 * bounce.linear.length_squared();
            self.has_bounced_freely |= self.has_only_bounced;
        }
        baton.sag.settle();
        baton.mover.advance(bounded(self.velocity) * self.step.seconds);
    }
}

/// A body that is about to be taken out must not pass on what is no longer a number.
#[inline(always)]
fn bounded(SpatialF32 { linear, angular }: SpatialF32) -> SpatialF32 {
    let most = Vec3A::splat(10.0 * MAX_SPEED as f32);
    SpatialF32 { linear: linear.max(-most).min(most), angular: angular.max(-most).min(most) }
}

/// More than a few batons have been sorted.
#[inline(always)]
pub(super) fn take(batons: &mut Batons<Letter>, body: Id) -> Option<Box<Baton>> {
    if batons.len() > FEW {
        return Some(batons.remove(batons.binary_search_by_key(&body, |baton| baton.body).ok()?));
    }
    Some(batons.swap_remove(batons.iter().position(|baton| baton.body == body)?))
}
