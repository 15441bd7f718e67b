//! A body's part in the elimination of its assembly's rows, which follows each pass.
//!
//! The ends that solve the links have written their rows on the batons. Each body waits until its own baton is back and
//! its children's have come, adds up their [fronts](Front), and sends its baton to its parent. The root finds the last
//! impulses, and the batons go back down with them. So the links hold exactly, however unlike the masses and whatever the loops.
//!
//! After a pass that has found a link open, the same sweep also finds the steps that close them all.

use glam::{DMat3, DVec3, Quat};
use serde::{Deserialize, Serialize};

use super::Relaxing;
use super::baton::{Baton, Leg};
use super::edge::Pass;
use crate::body::link::Branch;
use crate::body::message::Letter;
use crate::body::rigid::RigidBody;
use crate::body::{Address, Outbox};
use crate::mail::Batons;
use crate::mechanics::mass::inertia::Mobility;
use crate::mechanics::relay::{Front, Owner, RowEnd};
use crate::mechanics::single::{Packed, PackedLoad, SpatialF32};
use crate::mechanics::spatial::Spatial;
use crate::words::{MessageKind, Subject};

/// As gaps are closed, each body counts as heavier by this share of its assembly. Only a dead point then makes a gap hard to close.
const BALLAST: f64 = 0.03;

/// The share of its true response by which a contact's corner gives, until it has sunk far enough to bear its load. Corners
/// then share a load as stiff springs would. If they were rigid, rounding would lift two wheels of a car.
const CORNER_GIVE: f64 = 0.02;

/// What the baton of such a body carries besides.
#[derive(Default)]
pub(super) struct Equations {
    pub rows: Vec<RowEnd>,
    /// The body's velocity in the last substep.
    pub velocity: SpatialF32,
    /// That of its whole assembly, which is infinite if it is linked to the ground.
    pub mass: f32,
    /// The impulse of its rows that the pass has started from.
    pub warm_start: SpatialF32,
    /// Its contacts with what is fixed or kinematic have rows too, and as many have so far.
    pub has_contacts: bool,
    pub contacts: u32,
    pub news: News,
    /// For the impulses, and for closing the gaps.
    front: Front,
    closing: Front,
}

/// What the batons gather on their way up the tree, and tell every body on their way down.
#[derive(Clone, Copy, Default)]
pub(super) struct News {
    /// A body has been struck or jolted, so the next pass must not start from the links' answer to that.
    pub is_sudden: bool,
    /// A link stands open.
    pub is_open: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Member {
    pub branch: Branch,
    /// The impulse of its rows that the next pass starts from.
    warm_start: SpatialF32,
    /// The last pass found a link open.
    #[serde(skip)]
    is_closing: bool,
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
        let (waits_for, children, sums) = Default::default();
        Some(Box::new(Self { branch, warm_start, is_closing: true, waits_for, children, sums }))
    }

    /// As a frame starts, with substeps `factor` times as long as the last. All close their gaps in its first pass.
    pub fn start(&mut self, baton: &mut Baton, factor: f32) {
        baton.leg = Leg::Round;
        let (equations, Branch { has_contacts, is_anchored, mass, .. }) =
            (baton.equations.get_or_insert_default(), self.branch);
        (equations.has_contacts, equations.mass) =
            (has_contacts, if is_anchored { f32::INFINITY } else { mass as f32 });
        (self.warm_start, self.is_closing) = (self.warm_start * factor, true);
    }

    /// Whether it is all of its assembly.
    pub fn is_alone(&self) -> bool {
        self.branch.parent.is_none() && self.branch.children == 0
    }

    /// For a body that starts a pass with this `velocity`.
    pub fn start_pass(&self, baton: &mut Baton, velocity: SpatialF32) {
        if let Some(equations) = &mut baton.equations {
            (equations.velocity, equations.warm_start) = (velocity, self.warm_start);
        }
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

    fn parent<'a>(&self, body: &'a RigidBody) -> Option<&'a Address> {
        let links = body.links()?;
        Some(&links.edges[links.find(self.branch.parent?)?].address)
    }

    /// How the body makes way as gaps are closed.
    fn closing_mobility(&self, body: &RigidBody, rows: &[RowEnd]) -> Mobility {
        Self::ballasted(body.inertia.mass + BALLAST * self.branch.mass, body, rows)
    }

    /// How the body would move if it had this `mass`, as far out as its `rows` reach.
    fn ballasted(mass: f64, body: &RigidBody, rows: &[RowEnd]) -> Mobility {
        let arms = rows.iter().filter(|row| row.pull.linear != DVec3::ZERO).map(|row| row.pull.angular.length());
        let reach = arms.fold(body.profile.radius, f64::max);
        Mobility { linear: mass.recip(), angular: DMat3::IDENTITY / (mass * reach * reach) }
    }

    /// Adds its children's terms to its own, and eliminates what it can.
    fn reduce(&self, equations: &mut Equations, body: &RigidBody, mobility: &Mobility, velocity: Spatial) {
        let children = self.children.iter().filter_map(|child| child.equations.as_deref());
        for child in children.clone() {
            equations.news.is_sudden |= child.news.is_sudden;
            equations.news.is_open |= child.news.is_open;
        }
        let whole = Self::ballasted(self.branch.mass, body, &equations.rows);
        equations.front.assemble(
            &equations.rows,
            ([mobility, &whole], velocity),
            children.clone().map(|child| &child.front),
        );
        equations.front.eliminate();
        if self.is_closing {
            let mobility = self.closing_mobility(body, &equations.rows);
            let rows: Vec<RowEnd> = equations.rows.iter().filter_map(|row| row.closing(&mobility)).collect();
            equations.closing.assemble(&rows, ([&mobility; 2], Spatial::ZERO), children.map(|child| &child.closing));
            equations.closing.eliminate();
        }
    }

    /// Finds the rest of its answers, and sends its children theirs.
    fn answer(&mut self, equations: &mut Equations, rate: f32, post: &mut Outbox<'_>) {
        equations.front.substitute();
        if self.is_closing {
            equations.closing.substitute();
        }
        for mut child in self.children.drain(..) {
            let (home, Some(theirs)) = (child.route.home.clone(), child.equations.as_deref_mut()) else { continue };
            theirs.front.take_left(&equations.front);
            if self.is_closing {
                theirs.closing.take_left(&equations.closing);
            }
            theirs.news = equations.news;
            if post.is_traced() {
                let shared = theirs.rows.iter().filter(|row| equations.rows.iter().any(|own| own.name == row.name));
                let force = shared.map(|row| equations.front.impulse(row).linear).sum::<DVec3>() * f64::from(rate);
                post.declare(&home, MessageKind::Link.part(Subject::Pass, Some((force, "N"))));
            } else {
                post.declare_unseen(MessageKind::Link as usize, 1);
            }
            post.pass_baton(&home, child);
        }
    }

    /// Enters the impulse of each row. Returns their sum, and the step that closes the body's gaps.
    fn add_up(&mut self, Equations { rows, front, closing, .. }: &Equations, body: &RigidBody) -> [SpatialF32; 2] {
        let mut total = Spatial::ZERO;
        for row in rows {
            let impulse = front.impulse(row);
            total += impulse;
            let Owner::Link(number) = row.name.0 else { continue };
            match self.sums.iter_mut().find(|sum| sum.0 == number) {
                Some((_, sum)) => *sum += impulse,
                None => self.sums.push((number, impulse)),
            }
        }
        let step = self.is_closing.then(|| {
            let shoves = rows.iter().filter(|row| row.is_rigid()).map(|row| closing.impulse(row));
            self.closing_mobility(body, rows).apply(shoves.fold(Spatial::ZERO, |sum, shove| sum + shove))
        });
        [total, step.unwrap_or_default()].map(SpatialF32::of)
    }
}

impl Relaxing {
    /// Goes on with the elimination, with its own `baton` and the `batons` of any children. Returns its own once the body has
    /// its impulses and has moved.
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
        if member.waits_for == Wait::Children {
            member.children.append(batons);
            member.children.sort_unstable_by_key(|child| child.body);
            equations.news.is_sudden |=
                *has_bounced || self.pass == 1 && body.announced.is_jolted_in(post.turn().frame);
            let mobility = mover.mobility.exact();
            let velocity = (self.velocity + self.gain).exact() + mobility.apply(mover.load().exact());
            member.reduce(equations, body, &mobility, velocity);
            if let Some(parent) = member.parent(body) {
                let value = Some((velocity.linear, "m/s"));
                post.declare_if_traced(parent, MessageKind::Link.part(Subject::Yields, value));
                (member.waits_for, baton.leg) = (Wait::Parent, Leg::Tree);
                post.pass_baton(parent, baton);
                return None;
            }
            equations.front.solve_left(CORNER_GIVE);
        }
        member.answer(equations, self.step.rate, post);
        let [total, closing] = member.add_up(equations, body);
        let edges = self.edges[..self.active].iter_mut();
        body.heat += edges.map(|edge| edge.take_answers(&equations.rows, &equations.front)).sum::<f64>();
        equations.rows.clear();
        equations.contacts = 0;

        let news = std::mem::take(&mut equations.news);
        (mover.normal, mover.moment) = (mover.normal + total.linear, mover.moment + total.angular);
        if !news.is_sudden {
            member.warm_start = total;
        }
        let (surplus, turn) = (total - member.warm_start, mover.turn);
        (member.waits_for, member.is_closing, baton.leg) = (Wait::Pass, news.is_open, Leg::Round);
        self.advance(&mut baton);
        self.warm_start = self.warm_start - surplus;
        self.close_gaps(&mut baton, body, closing, turn);
        Some(baton)
    }

    /// Moves the body by the `closing` step of its links. It had this `turn` before the substep.
    ///
    /// Its spin, its inertia and the moment that the next pass starts from all turn with it. A slender body would gain energy
    /// if any lagged.
    fn close_gaps(
        &mut self,
        Baton { mover, stance, .. }: &mut Baton,
        body: &RigidBody,
        closing: SpatialF32,
        turn: Quat,
    ) {
        let advanced = mover.turn;
        mover.nudge(closing);
        mover.turn = mover.turn.normalize();
        if !body.inertia.is_even() {
            self.velocity.angular = mover.turn * advanced.conjugate() * self.velocity.angular;
            let loads = self.member.iter_mut().map(|member| &mut member.warm_start).chain([&mut self.warm_start]);
            loads.for_each(|load| load.angular = mover.turn * turn.conjugate() * load.angular);
            mover.mobility = self.mobility(body, mover.pose(stance.pose).rotation);
        }
    }

    /// After the last pass: enters the frame's load of each link, and of each contact with what is fixed or kinematic.
    pub(super) fn conclude_eliminated(&mut self, baton: &mut Baton, body: &mut RigidBody, post: &mut Outbox<'_>) {
        let Some(member) = self.member.as_deref_mut() else { return };
        baton.mover.velocity = self.velocity;
        let Self { step, substeps, last_substeps, .. } = *self;
        let (floor, needs, number) = (&mut self.floor, &mut self.watch.needs, substeps - 1);
        let mut pass = Pass {
            baton,
            floor,
            needs,
            step,
            up: self.up,
            number,
            substeps,
            last_substeps,
            leeway: 0.0,
            has_only_bounced: false,
        };
        for edge in self.edges[..self.active].iter_mut().filter(|edge| !edge.is_dynamic()) {
            edge.conclude_on_anchor(&mut pass, body, post);
        }
        for edge in body.links().into_iter().flat_map(|links| &links.edges) {
            for link in edge.links.iter().filter(|link| link.joint.kind.is_rigid()) {
                let sum = member.sums.iter().find(|sum| sum.0 == link.number).map_or(Spatial::ZERO, |sum| sum.1);
                baton.totals.pull(sum.linear, sum.linear.length(), edge.is_dynamic());
                let load = PackedLoad { normal: Packed::of(sum), friction: Packed::ZERO };
                baton.totals.loads.push((edge.partner, Some(link.number), load));
            }
        }
        member.sums.clear();
    }
}
