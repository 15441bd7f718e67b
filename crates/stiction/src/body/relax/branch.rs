//! A body's part in the elimination of its assembly's links, which follows each pass.
//!
//! The ends that solve the links have written their rows on the batons. Each body waits until its own baton is back and
//! its children's have come, adds up their [fronts](Front), and sends its baton to its parent. The root finds the last
//! impulses, and the batons go back down with them. So the links hold exactly, whatever the masses and the loops.

use glam::{DVec3, Quat, Vec3A};
use serde::{Deserialize, Serialize};

use super::baton::{Baton, Leg};
use super::Relaxing;
use super::edge::Pass;
use crate::body::Outbox;
use crate::body::link::Branch;
use crate::body::message::{LINK, Letter};
use crate::body::rigid::RigidBody;
use crate::mail::{Batons, Id, Part};
use crate::mechanics::mass::inertia::Mobility;
use crate::mechanics::relay::{Front, Owner, RowEnd};
use crate::mechanics::single::{Packed, PackedLoad, SpatialF32};
use crate::mechanics::spatial::Spatial;

/// Near a dead point a slight gap asks for a leap. So the steps that one pass finds are taken in the next, once all know
/// the longest: this many times the widest gap at most, and this many radians.
const MOST_LEVERAGE: f32 = 10.0;
const FURTHEST_CLOSING_TURN: f32 = 0.1;

/// What the baton of such a body carries besides.
#[derive(Default)]
pub(super) struct Equations {
    pub rows: Vec<RowEnd>,
    /// The body's spin in the last substep.
    pub spin: Vec3A,
    /// Its contacts with what is fixed or kinematic have rows too, and as many have so far.
    pub has_contacts: bool,
    pub contacts: u32,
    front: Front,
    pub news: News,
}

/// What the batons gather on their way up the tree, and tell every body on their way down.
#[derive(Clone, Copy, Default)]
pub(super) struct News {
    /// A body has been struck or jolted, so the next pass must not start from the links' answer to that.
    pub is_sudden: bool,
    /// The widest gap of the last pass, and the furthest that closing the gaps would move and turn any body.
    gap: f32,
    shift: f32,
    turn: f32,
}

impl News {
    fn and(self, other: Self) -> Self {
        let [gap, shift, turn] = [self.gap.max(other.gap), self.shift.max(other.shift), self.turn.max(other.turn)];
        Self { is_sudden: self.is_sudden || other.is_sudden, gap, shift, turn }
    }

    /// The share of its step that every body may take toward closing the gaps.
    fn closing_share(self) -> f32 {
        (MOST_LEVERAGE * self.gap / self.shift).min(FURTHEST_CLOSING_TURN / self.turn).min(1.0)
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Member {
    branch: Branch,
    /// The impulse of its links that the next pass starts from.
    warm_start: SpatialF32,
    /// The step that would close the gaps of the last pass.
    #[serde(skip)]
    closing: SpatialF32,
    #[serde(skip)]
    pub waits_for: Wait,
    /// The batons of its children, while its own is with its parent.
    #[serde(skip)]
    children: Batons<Letter>,
    /// The impulse of each of its links in this frame, by the link's number.
    #[serde(skip)]
    sums: Vec<(u32, Spatial)>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Wait {
    /// For the batons of the next pass, as any relaxing body does.
    #[default]
    Pass,
    Children,
    Parent,
}

impl Member {
    /// For a body whose links bore their last loads over these `substeps`, or over one frame if those are zero.
    pub fn of(body: &RigidBody, substeps: u8) -> Option<Box<Self>> {
        let links = body.links()?;
        let all = links.edges.iter().flat_map(|edge| &edge.links).filter(|link| link.joint.kind.is_rigid());
        let impulse = all.fold(Spatial::ZERO, |sum, link| sum + link.impulse) * f64::from(substeps.max(1)).recip();
        let (branch, warm_start) = (links.branch?, SpatialF32::of(impulse));
        Some(Box::new(Self { branch, warm_start, closing: SpatialF32::default(), waits_for: Wait::Pass, children: Vec::new(), sums: Vec::new() }))
    }

    /// As a frame starts, with substeps `factor` times as long as the last.
    pub fn start(&mut self, baton: &mut Baton, factor: f32) {
        baton.leg = Leg::Round;
        baton.equations.get_or_insert_default().has_contacts = self.branch.has_contacts;
        self.warm_start = self.warm_start * factor;
    }

    /// After its part in a pass. Returns whether it has any.
    pub fn await_children(&mut self) -> bool {
        self.waits_for = Wait::Children;
        self.branch.children > 0
    }

    /// How many batons it waits for on the side, if its own `is_away`.
    pub fn awaited(&self, is_away: bool) -> Option<u32> {
        match self.waits_for {
            Wait::Pass => None,
            Wait::Children => Some(self.branch.children + u32::from(is_away)),
            Wait::Parent => Some(1),
        }
    }
}

impl Relaxing {
    /// Goes on with the elimination, with its own `baton` and any that have come from its children. Returns the baton once the
    /// body has its links' impulses and has moved.
    #[inline(never)]
    pub(super) fn eliminate(
        &mut self,
        mut baton: Box<Baton>,
        body: &mut RigidBody,
        batons: &mut Batons<Letter>,
        post: &mut Outbox<'_>,
    ) -> Option<Box<Baton>> {
        post.set_lap(self.pass - 1);
        let (member, Baton { mover, equations, has_bounced, .. }) = (self.member.as_deref_mut()?, &mut *baton);
        let equations = equations.as_deref_mut()?;
        if member.waits_for != Wait::Parent {
            member.children.append(batons);
            member.children.sort_unstable_by_key(|child| child.body);
            let children = member.children.iter().filter_map(|child| child.equations.as_deref());
            let is_jolted = self.pass == 1 && body.announced.is_jolted_in(post.turn().frame);
            equations.news.is_sudden |= is_jolted || *has_bounced;
            equations.news = children.clone().map(|child| child.news).fold(equations.news, News::and);
            let angular = mover.mobility.angular.as_dmat3();
            let mobility = Mobility { linear: mover.mobility.linear.into(), angular: (angular + angular.transpose()) * 0.5 };
            let velocity = (self.velocity + self.gain).exact() + mobility.apply(mover.load().exact());
            equations.front.assemble(&equations.rows, (&mobility, velocity), children.map(|child| &child.front));
            equations.front.eliminate();
            if let Some(parent) = member.branch.parent {
                let parent = &body.links().and_then(|links| links.edges.get(links.find(parent)?))?.address;
                let part = Part { number: LINK, kind: "Link", says: "yields", value: Some((velocity.linear.to_array(), "m/s")) };
                post.declare_if_traced(parent, part);
                (member.waits_for, baton.leg) = (Wait::Parent, Leg::Tree);
                post.pass_baton(parent, baton);
                return None;
            }
            equations.front.solve_left();
        }

        equations.front.substitute();
        let (mut total, mut shove) = (Spatial::ZERO, Spatial::ZERO);
        for row in &equations.rows {
            let [impulse, closing] = equations.front.pulls(row);
            (total, shove) = (total + impulse, shove + closing);
            let Owner::Link(number) = row.name.0 else { continue };
            match member.sums.iter_mut().find(|sum| sum.0 == number) {
                Some((_, sum)) => *sum += impulse,
                None => member.sums.push((number, impulse)),
            }
        }
        for mut child in member.children.drain(..) {
            let Some(theirs) = child.equations.as_deref_mut() else { continue };
            theirs.front.take_left(&equations.front);
            theirs.news = equations.news;
            let home = child.route.home.clone();
            if post.is_traced() {
                let is_shared = |row: &&RowEnd| equations.rows.iter().any(|own| own.name == row.name);
                let pulls = theirs.rows.iter().filter(is_shared).map(|row| equations.front.pulls(row)[0].linear);
                let force = pulls.sum::<DVec3>() * f64::from(self.step.rate);
                post.declare(&home, Part { number: LINK, kind: "Link", says: "pass", value: Some((force.to_array(), "N")) });
            } else {
                post.declare_unseen(LINK, 1);
            }
            post.pass_baton(&home, child);
        }
        let edges = self.edges[..self.active].iter_mut();
        body.heat += edges.map(|edge| edge.take_answers(&equations.rows, &equations.front)).sum::<f64>();
        let (news, size) = (std::mem::take(&mut equations.news), body.profile.scale.size);
        let closing = std::mem::take(&mut member.closing) * news.closing_share();
        // In every other pass, since the next one's gaps do not show this step yet.
        if (self.substeps - self.pass) % 2 == 1 {
            member.closing = mover.mobility.apply(SpatialF32::of(shove));
            let gap = equations.rows.iter().map(|row| row.gap(size)).fold(0.0, f64::max) as f32;
            let (shift, turn) = (member.closing.linear.length(), member.closing.angular.length());
            equations.news = News { is_sudden: false, gap, shift, turn };
        }
        equations.rows.clear();
        equations.contacts = 0;

        let total = SpatialF32::of(total);
        (mover.normal, mover.moment) = (mover.normal + total.linear, mover.moment + total.angular);
        if !news.is_sudden {
            member.warm_start = total;
        }
        let surplus = total - member.warm_start;
        (member.waits_for, baton.leg) = (Wait::Pass, Leg::Round);
        let before = baton.mover.turn;
        self.advance(&mut baton);
        self.warm_start = self.warm_start - surplus;
        self.close_gaps(&mut baton, body, closing, before);
        Some(baton)
    }

    /// Moves the body by the `closing` step of its links. It had this `turn` before the substep.
    ///
    /// Its spin, its inertia and the moment that the next pass starts from all turn with it. A slender body would gain energy
    /// if any lagged.
    fn close_gaps(&mut self, Baton { mover, stance, .. }: &mut Baton, body: &RigidBody, closing: SpatialF32, turn: Quat) {
        let advanced = mover.turn;
        mover.nudge(closing);
        mover.turn = mover.turn.normalize();
        if !body.inertia.is_even() {
            self.velocity.angular = mover.turn * advanced.conjugate() * self.velocity.angular;
            let moments = self.member.iter_mut().map(|member| &mut member.warm_start).chain([&mut self.warm_start]);
            moments.for_each(|load| load.angular = mover.turn * turn.conjugate() * load.angular);
            mover.mobility = self.mobility(body, mover.pose(stance.pose).rotation);
        }
    }

    /// After the last pass: enters the frame's load of each link, and of each contact with what is fixed or kinematic.
    pub(super) fn conclude_eliminated(&mut self, baton: &mut Baton, body: &mut RigidBody, post: &mut Outbox<'_>) {
        let Some(member) = self.member.as_deref_mut() else { return };
        baton.mover.velocity = self.velocity;
        let Self { step, substeps, last_substeps, .. } = *self;
        let (floor, needs, number) = (&mut self.floor, &mut self.watch.needs, substeps - 1);
        let mut pass = Pass { baton, floor, needs, step, number, substeps, last_substeps, leeway: 0.0 };
        for edge in self.edges[..self.active].iter_mut().filter(|edge| !edge.is_dynamic()) {
            edge.conclude_on_anchor(&mut pass, body, post);
        }
        for edge in body.links().into_iter().flat_map(|links| &links.edges) {
            for link in edge.links.iter().filter(|link| link.joint.kind.is_rigid()) {
                let sum = member.sums.iter().find(|(number, _)| *number == link.number).map_or(Spatial::ZERO, |sum| sum.1);
                baton.totals.pull(sum.linear, sum.linear.length(), edge.is_dynamic());
                let partner: Id = edge.partner;
                baton.totals.loads.push((partner, Some(link.number), PackedLoad { normal: Packed::of(sum), friction: Packed::ZERO }));
            }
        }
        member.sums.clear();
    }
}
