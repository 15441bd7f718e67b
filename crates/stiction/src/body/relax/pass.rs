//! A body's turn in the relay: it commits the loads that its baton has gathered, moves by a substep, solves its edges,
//! and sends its baton round again.

use std::cmp::Reverse;
use std::sync::Arc;

use glam::{Quat, Vec3A};
use smallvec::SmallVec;

use super::edge::Near;
use super::{Baton, Holder, Relaxing, Slip, Stance};
use crate::body::Outbox;
use crate::body::dig::neighbour::Range;
use crate::body::dig::rank::priority;
use crate::body::message::{LINK, Letter, STATE_CHANGE};
use crate::body::mode::Ending;
use crate::body::rigid::RigidBody;
use crate::limits::MAX_SPEED;
use crate::mail::{Id, Part, Tray};
use crate::mechanics::relay::{Mover, Substep};
use crate::mechanics::single::{MobilityF32, SpatialF32};
use crate::mechanics::spatial::Spatial;

/// Radians. Contacts take a corner's path as straight, which after this turn is out by 3% of its arm.
pub(super) const FURTHEST_TURN: f32 = 0.25;

/// The share of its thickness by which a body may be pressed into a fixed or kinematic one. Past a half, the nearest way
/// out of a mesh or a thin wall would be through it.
const DEEPEST: f32 = 0.25;

const FEW: usize = 16;

type Batons = SmallVec<[Box<Baton>; 4]>;

impl Relaxing {
    /// Returns how its mode ends, if it does.
    #[inline]
    pub fn take_turn(
        &mut self,
        body: &mut RigidBody,
        tray: &mut Tray<Letter>,
        post: &mut Outbox<'_>,
    ) -> Option<Ending> {
        let mut bounce = SpatialF32::default();
        if !tray.slips.is_empty() {
            bounce = self.read_slips(body, &mut tray.slips);
        }
        if tray.batons.len() > FEW {
            tray.batons.sort_unstable_by_key(|baton| Reverse(baton.body));
        }
        let (mut baton, has_partners) =
            (self.baton.take(), tray.batons.len() > usize::from(self.pass > 0 && self.route.is_some()));
        if self.pass == 0 {
            self.start(body, post);
        } else if self.route.is_some() {
            baton = take(&mut tray.batons, post.address().id);
            self.advance(&mut baton.as_mut()?.mover, bounce);
        }
        let mut baton = baton?;
        while self.pass < self.substeps {
            self.solve(&mut baton, body, &mut tray.batons, post);
            if let Some((first, _)) = &self.route {
                post.pass_baton(first, baton);
                return None;
            }
            self.advance(&mut baton.mover, SpatialF32::default());
            if self.pass < self.substeps && has_partners {
                self.baton = Some(baton);
                return None;
            }
        }
        self.finish(baton, body, post)
    }

    /// Makes the passes that are left with no word from any other, since one has failed with a baton in its hand.
    pub fn finish_alone(&mut self, body: &mut RigidBody, post: &mut Outbox<'_>) -> Option<Ending> {
        // One that has finished and been taken out has no last step.
        if body.last_step.frame == self.frame || self.pass == self.substeps && self.route.is_none() {
            return None;
        }
        tracing::warn!(target: "stiction::frame", body = &*post.address().name, "a partner fell silent");
        let mut baton = self.baton.take().unwrap_or_else(|| Baton::new(body));
        if self.pass == 0 {
            self.start(body, post);
        }
        (self.holders, self.route) = (Vec::new(), None);
        while self.pass < self.substeps {
            self.solve(&mut baton, body, &mut Batons::new(), post);
            self.advance(&mut baton.mover, SpatialF32::default());
        }
        self.finish(baton, body, post)
    }

    /// Returns the impulse of the bounces that its holders made in the last pass.
    fn read_slips(&mut self, body: &mut RigidBody, slips: &mut Vec<Slip>) -> SpatialF32 {
        let mut bounces = Vec::new();
        for slip in slips.drain(..) {
            match slip {
                Slip::Stance(from, stance, next) => {
                    if let Some(edge) = self.edges.iter_mut().find(|edge| edge.partner() == from) {
                        edge.set_stance(stance, next);
                    }
                }
                Slip::Bounce(from, impulse) => bounces.push((from, impulse)),
                Slip::Load(from, load) => {
                    if let Some(index) = body.find(from) {
                        body.neighbours[index].set_steady(load);
                    }
                }
                Slip::LinkLoad(from, number, impulse) => {
                    let rate = body.laws.seconds.recip();
                    let edge = body.links_mut().and_then(|links| links.find(from).map(|place| &mut links.edges[place]));
                    let link = edge.and_then(|edge| edge.links.iter_mut().find(|link| link.number == number));
                    if let Some(link) = link {
                        link.set_load(impulse.exact(), rate);
                    }
                }
                Slip::Parts(from) => {
                    if let Some(index) = body.find(from) {
                        body.neighbours[index].is_paired = false;
                    }
                    self.watch.has_parted = true;
                }
            }
        }
        bounces.sort_unstable_by_key(|(from, _)| *from);
        bounces.into_iter().fold(SpatialF32::default(), |sum, (_, impulse)| sum + impulse.unpacked())
    }

    /// Before the first pass, when the group has agreed on its substeps.
    #[inline(never)]
    fn start(&mut self, body: &mut RigidBody, post: &mut Outbox<'_>) {
        let (share, seconds) = (f64::from(self.substeps).recip(), body.laws.seconds / f64::from(self.substeps));
        self.step = Substep { seconds: seconds as f32, rate: seconds.recip() as f32 };
        (self.velocity, self.gain) =
            (SpatialF32::of(body.velocity), SpatialF32::of((self.free - body.velocity) * share));
        self.warm_start = match self.last_substeps {
            0 => {
                let links = body.link_loads().fold(Spatial::ZERO, |sum, (_, impulse)| sum + impulse);
                body.neighbours.iter().fold(SpatialF32::of(links), |sum, neighbour| sum + neighbour.steady().total())
                    * share as f32
            }
            last => self.warm_start * (f32::from(last) * share as f32),
        };

        self.holders.clear();
        let uppers = body.neighbours.iter().filter(|upper| upper.is_paired && !upper.is_lower);
        self.holders.extend(uppers.map(|upper| Holder { address: upper.address.clone(), is_linked: false }));
        let linked = body.links().into_iter().flat_map(|links| &links.edges);
        let linked = linked.filter(|edge| edge.is_dynamic() && priority(edge.partner) > priority(body.id));
        self.holders.extend(linked.map(|edge| Holder { address: edge.address.clone(), is_linked: true }));
        self.holders.sort_by_key(|holder| priority(holder.address.id));
        self.holders.dedup_by_key(|holder| holder.address.id);
        if self.holders.is_empty() {
            post.await_batons(self.edges.iter().filter(|edge| edge.is_dynamic()).count());
        }
        let linked = self.holders.iter().filter(|holder| holder.is_linked).count() as u32;
        self.route =
            self.holders.first().map(|first| (first.address.clone(), [self.holders.len() as u32 - linked, linked]));
        self.leash = [-1.0; 2];
    }

    /// Takes its displacement from where it now is, and has every edge on it prepared for that.
    #[inline(never)]
    fn take_stance(&mut self, mover: &mut Mover, body: &mut RigidBody, post: &mut Outbox<'_>) {
        if self.pass > 0 {
            self.rebase(mover, body);
            self.mobility = MobilityF32::of(&body.inertia.mobility(self.base.rotation));
            self.look_for_anchors(body);
        }
        let (profile, left) = (&*body.profile, f32::from(self.substeps - self.pass) * self.step.seconds);
        let (speed, spin) = (self.velocity.linear.length(), self.velocity.angular.length());
        let turn = if profile.swing > 0.0 || body.is_linked() { FURTHEST_TURN } else { f32::INFINITY };
        self.leash = [speed * left + (self.leeway(body) + 2.0 * profile.scale.margin()) as f32, turn];
        self.is_gyroscope =
            body.is_linked() && !body.inertia.is_even() && spin * body.laws.seconds as f32 > 2.0 * FURTHEST_TURN;
        if !body.inertia.is_even() && !self.is_gyroscope {
            let passes = (turn * self.step.rate / spin).ceil().min(f32::from(self.substeps - self.pass));
            let spin = self.velocity.angular.as_dvec3();
            self.velocity.angular =
                body.inertia.precess(self.base.rotation, spin, f64::from(passes * self.step.seconds)).as_vec3a();
        }
        self.edges.iter_mut().for_each(super::Edge::mark_stale);
        if !self.holders.is_empty() {
            let links = body.links().map_or(0.0, |links| links.count as f32);
            let stance = Arc::new(Stance { pose: self.base, mobility: self.mobility, scale: profile.scale, links });
            for (place, holder) in self.holders.iter().enumerate() {
                let next = self.holders.get(place + 1).map_or(post.address(), |next| &next.address).clone();
                post.pass_slip(&holder.address, Slip::Stance(body.id, stance.clone(), next));
            }
        }
    }

    /// Moves its base to where its baton says that it is.
    pub(super) fn rebase(&mut self, mover: &mut Mover, body: &RigidBody) {
        let (last, deepest) = (self.base.rotation, DEEPEST * body.profile.thickness as f32);
        self.edges.iter().for_each(|edge| edge.keep_out(mover, deepest, self.step));
        self.base = mover.pose(self.base);
        (mover.shift, mover.turn) = (Vec3A::ZERO, Quat::IDENTITY);
        if body.profile.solid.is_point() {
            // Rounding leaves its contacts a trace of an arm.
            (self.base.rotation, self.velocity.angular) = (last, Vec3A::ZERO);
        }
        self.velocity.angular =
            body.inertia.turned_spin(self.velocity.angular.as_dvec3(), [last, self.base.rotation]).as_vec3a();
    }

    /// A body that was struck on the way must still not pass through a wall. A wall has no baton, so it can be added now.
    fn look_for_anchors(&mut self, body: &mut RigidBody) {
        let ahead = self.velocity.exact() * (f64::from(self.substeps - self.pass) * f64::from(self.step.seconds));
        let reach = self.base.position.distance(body.boundary.position)
            + ahead.speed(body.profile.swing)
            + body.profile.scale.margin();
        for index in 0..body.neighbours.len() {
            let anchor = &body.neighbours[index];
            let is_near = matches!(anchor.range, Range::Beyond(clearance) if f64::from(clearance) < reach);
            if !anchor.is_dynamic && !anchor.is_paired && is_near && !body.passes_through(anchor) {
                (body.neighbours[index].is_paired, body.changes.edges) = (true, true);
            }
        }
        if std::mem::take(&mut body.changes.edges) {
            self.list_edges(body);
        }
    }

    /// One pass.
    #[inline]
    fn solve(&mut self, baton: &mut Baton, body: &mut RigidBody, batons: &mut Batons, post: &mut Outbox<'_>) {
        post.set_lap(self.pass);
        let mover = &mut baton.mover;
        let ahead = mover.shift + self.velocity.linear * self.step.seconds;
        let strays = ahead.length_squared() > self.leash[0] * self.leash[0].abs();
        if strays || mover.displacement().angular.length_squared() > self.leash[1] * self.leash[1] {
            self.take_stance(mover, body, post);
        }
        if self.is_gyroscope {
            // Half of what its links add comes first, or they would take energy with the swerve that they take back.
            let middle = (self.velocity.angular + self.mobility.angular * self.warm_start.angular * 0.5).as_dvec3();
            let swerve =
                body.inertia.precess(mover.pose(self.base).rotation, middle, self.step.seconds.into()) - middle;
            self.velocity.angular += swerve.as_vec3a();
        }
        if self.has_air
            && let Some(air) = body.influences.as_mut().and_then(|all| all.air.as_mut())
        {
            let through = self.velocity.exact() - Spatial::along(body.laws.wind);
            let impulse = air.relax(&body.profile, through, self.step.seconds.into(), self.pass == 0);
            self.velocity = self.velocity + self.mobility.apply(SpatialF32::of(impulse));
        }
        let velocity = bounded(self.velocity + self.gain + self.mobility.apply(self.warm_start));
        let Mover { shift, turn, .. } = baton.mover;
        baton.mover = Mover { velocity, shift, turn, ..Mover::default() };
        baton.sag = [baton.sag[1], 0.0];

        let is_last = self.pass + 1 == self.substeps;
        if is_last && !batons.is_empty() {
            post.await_batons(usize::from(!self.holders.is_empty()));
        }
        let (stretch, leeway) = match (self.pass, self.last_substeps) {
            (0, last @ 1..) => (f32::from(last) / f32::from(self.substeps), self.leeway(body)),
            (0, 0) => (1.0, self.leeway(body)),
            _ => (1.0, 0.0),
        };
        let Self { mobility, base, step, pass, substeps, .. } = self;
        let mut near = Near { baton, mobility, base, step: *step, pass: *pass, substeps: *substeps, stretch, leeway };
        let mut bounce = SpatialF32::default();
        for edge in &mut self.edges {
            let theirs = if edge.is_dynamic() { take(batons, edge.partner()) } else { None };
            bounce = bounce + edge.solve(&mut near, theirs, body, post);
        }
        (self.warm_start, self.pass) = (bounce * -1.0, self.pass + 1);

        if post.is_traced() {
            for Holder { address, is_linked } in &self.holders {
                let (number, kind) = if *is_linked { (LINK, "Link") } else { (STATE_CHANGE, "StateChange") };
                let value = Some((baton.mover.velocity.linear.as_dvec3().to_array(), "m/s"));
                post.declare(address, number, |_| Part { number, kind, says: "relaxes", value });
            }
        } else if let Some((_, [touching, linked])) = self.route {
            post.declare_unseen(STATE_CHANGE, touching as usize);
            post.declare_unseen(LINK, linked as usize);
        }
    }

    /// Commits the loads on its baton, and moves by a substep. The next pass starts from those loads, less any `bounce`.
    #[inline]
    fn advance(&mut self, mover: &mut Mover, bounce: SpatialF32) {
        self.velocity = self.velocity + self.gain + self.mobility.apply(mover.load());
        self.warm_start = self.warm_start + mover.load() - bounce;
        mover.advance(bounded(self.velocity) * self.step.seconds);
    }
}

/// A body that is about to be taken out must not pass on what is no longer a number.
#[inline(always)]
fn bounded(SpatialF32 { linear, angular }: SpatialF32) -> SpatialF32 {
    let most = Vec3A::splat(10.0 * MAX_SPEED as f32);
    SpatialF32 { linear: linear.max(-most).min(most), angular: angular.max(-most).min(most) }
}

/// More than a few batons have been sorted, with those that are wanted first at the end.
#[inline(always)]
fn take(batons: &mut Batons, body: Id) -> Option<Box<Baton>> {
    let place = batons.iter().rposition(|baton| baton.body == body)?;
    Some(if batons.len() > FEW { batons.remove(place) } else { batons.swap_remove(place) })
}
