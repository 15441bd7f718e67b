//! A body's springs, joints and gears. All those to one partner make one [`Edge`].
//!
//! Bodies that links join move as one *assembly*. Where it has no loop, [`exact`] solves it between the sweeps. If it
//! has, or if any of its bodies gives up, they all relax, and each edge is one of the relay's, which most then
//! eliminate along the tree that each body's [`Branch`] is part of.

mod edge;
mod exact;
mod judge;
mod lock;
mod pin;
mod spin;

use std::sync::Arc;

use glam::{DVec2, DVec3};
use serde::{Deserialize, Serialize};

use crate::body::dig::motion::Motion;
use crate::body::dig::motion::{HELD_SHARE, Play};
use crate::body::effects::influence::{Entry, Influence, Lean, Moment};
use crate::body::report::{LinkReading, Report};
use crate::body::rigid::{LEAST_PATIENCE, RigidBody};
use crate::body::{Address, Letter, Outbox, Stage};
use crate::mail::{Delivery, Id, OUTSIDE};
use crate::mechanics::link::LinkKind;
use crate::mechanics::link::{Attempt, Base, End, Joint, Means};
use crate::mechanics::mass::inertia::Inertia;
use crate::mechanics::pose::Pose;
use crate::mechanics::spatial::Spatial;
use crate::words::{Source, Subject};
pub(crate) use edge::{Edge, Link};

/// One link of a body, as the coordinator hands it over.
#[derive(Clone, Debug)]
pub(crate) struct Tie {
    pub number: u32,
    pub name: Arc<str>,
    pub joint: Joint,
    /// Which of the link's two bodies this is.
    pub side: usize,
    /// None for a link to the world.
    pub partner: Option<Address>,
    /// The partner is dynamic, and not frozen.
    pub is_dynamic: bool,
    /// The partner's, if it has one.
    pub mass: f64,
}

/// A body's place in the tree along which its assembly eliminates its rigid links while it relaxes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Branch {
    /// None for the root.
    pub parent: Option<Id>,
    pub children: u32,
    /// Its contacts with what is fixed or kinematic are eliminated too.
    pub has_contacts: bool,
    /// A rigid link joins it to the world, or to what is fixed or kinematic.
    pub is_anchored: bool,
    /// That of the whole assembly.
    pub mass: f64,
}

/// What crosses a link.
#[derive(Clone, Debug)]
pub(crate) enum LinkNews {
    /// From a new dynamic partner.
    Introduces(Box<Inertia>),
    /// How a fixed or kinematic sender moves from now on.
    Moves(Arc<Motion>),
    /// A flood: the assembly is to be solved, in this way.
    Stirs(Attempt),
    /// How the sender, with all that lies beyond it, would move under any impulse from these links.
    Yields(Box<(End, Base, Means)>),
    /// A flood: the sender relaxes with this many substeps, and so must the assembly. With none, it has stopped.
    GivesUp(u8),
}

impl LinkNews {
    /// Its subject, and the velocity that it tells of.
    pub fn summary(&self) -> (Subject, Option<glam::DVec3>) {
        match self {
            Self::Moves(motion) => (Subject::Moves, Some(motion.velocity.linear)),
            Self::Introduces(_) => (Subject::Introduces, None),
            Self::Stirs(_) => (Subject::Stirs, None),
            Self::Yields(answer) => (Subject::Yields, Some(answer.1.velocity.linear)),
            Self::GivesUp(0) => (Subject::Steadies, None),
            Self::GivesUp(_) => (Subject::GivesUp, None),
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Links {
    /// By partner.
    pub edges: Vec<Edge>,
    /// Their partners alone, so that finding a sender reads one cache line.
    ids: Vec<Id>,
    /// Of links, and of dynamic partners.
    pub count: f64,
    pub partners: usize,
    /// None if its links are left to the passes.
    pub branch: Option<Branch>,
    /// A load has changed since the assembly was last solved.
    pub is_disturbed: bool,
    #[serde(skip)]
    exact: exact::Progress,
    #[serde(skip)]
    spin: spin::Spin,
}

impl Links {
    pub fn find(&self, partner: Id) -> Option<usize> {
        self.ids.binary_search(&partner).ok()
    }

    /// Whether any leads to the world, or to a fixed or kinematic body. A lock leaves the body free to drift.
    pub fn is_anchored(&self) -> bool {
        self.partners < self.edges.len() && self.edges.iter().any(|edge| !edge.is_dynamic() && !edge.is_lock())
    }

    /// The edges to dynamic partners.
    fn live(&self) -> impl Iterator<Item = &Edge> {
        self.edges.iter().filter(|edge| edge.is_dynamic())
    }
}

impl Influence for Links {
    fn start(&mut self, moment: &Moment<'_>) {
        self.exact = exact::Progress::starting(moment);
        self.spin = spin::Spin::starting(moment);
        self.edges.iter_mut().for_each(|edge| edge.start(moment));
    }

    fn lean(&self, sum: &mut Lean) {
        self.edges.iter().for_each(|edge| sum.add(&edge.lean()));
        sum.momentum.angular += self.spin.correction;
    }

    fn solved(&mut self, velocity: Spatial) -> bool {
        self.is_disturbed = false;
        self.exact.velocity = velocity;
        self.exact.is_unsettled = self.edges.iter_mut().any(|edge| edge.solve(velocity));
        self.exact.is_unsettled || self.refine_alone()
    }

    fn steady(&self, seconds: f64) -> Spatial {
        self.edges.iter().flat_map(|edge| &edge.links).fold(Spatial::ZERO, |sum, link| sum + link.steady * seconds)
    }

    fn commit(&mut self) -> f64 {
        let Some((inertia, scale)) = self.exact.body else { return 0.0 };
        self.edges.iter_mut().map(|edge| edge.commit(scale, inertia.mass)).sum()
    }

    fn is_restless(&self) -> bool {
        self.is_disturbed || self.edges.iter().any(Edge::is_dragged)
    }

    fn account<'a>(&'a self, visit: &mut dyn FnMut(Entry<'a>)) {
        for edge in &self.edges {
            let other = (edge.partner != OUTSIDE).then_some(&*edge.address.name);
            for link in &edge.links {
                visit(Entry { source: Source::Link(link.joint.kind), other, link: Some(link), impulse: link.impulse });
            }
        }
    }
}

impl RigidBody {
    pub fn links(&self) -> Option<&Links> {
        self.influences.as_ref()?.links.as_ref()
    }

    pub fn links_mut(&mut self) -> Option<&mut Links> {
        self.influences.as_mut()?.links.as_mut()
    }

    pub fn is_linked(&self) -> bool {
        self.links().is_some()
    }

    /// Whether nothing but gravity acts on it: it has no influences, or only links that fall with it and bear nothing.
    pub fn is_uninfluenced(&self) -> bool {
        let is_slack = |links: &Links| !links.is_disturbed && links.edges.iter().all(|edge| edge.is_slack);
        self.influences
            .as_ref()
            .is_none_or(|all| all.air.is_none() && all.magnets.is_none() && all.links.as_ref().is_none_or(is_slack))
    }

    /// Whether a link joins it to another dynamic body.
    pub fn is_in_assembly(&self) -> bool {
        self.links().is_some_and(|links| links.partners > 0)
    }

    /// A [bob](Self::bob) is a free mass along its swing, and any other body that a joint or a stiff spring holds is none.
    pub fn play(&self) -> Play {
        let Some(links) = self.links() else { return Play::Free };
        match self.bob() {
            _ if self.is_stiffly_sprung() => Play::None,
            Some((arm, None)) => Play::Across(arm.normalize().as_vec3()),
            Some((arm, Some(axis))) => Play::Along(axis.cross(arm).normalize().as_vec3()),
            None if links.edges.iter().any(Edge::is_jointed) => Play::None,
            None => Play::Free,
        }
    }

    /// The spin that its joint will give a bob along with this `change` of velocity.
    pub fn swing_with(&self, change: DVec3) -> DVec3 {
        self.bob().map_or(DVec3::ZERO, |(arm, _)| change.cross(arm) / arm.length_squared())
    }

    /// For a small body on one plain ball joint or hinge to the ground: the arm to that, and a hinge's axis.
    fn bob(&self) -> Option<(DVec3, Option<DVec3>)> {
        let mut jointed = self.links()?.edges.iter().filter(|edge| edge.is_jointed());
        let edge = jointed.next().filter(|edge| !edge.is_dynamic() && jointed.next().is_none())?;
        let [link] = &edge.links[..] else { return None };
        let (joint, end, rotation) = (&link.joint, usize::from(link.is_on_second()), self.pose.rotation);
        let (arm, axis) = (rotation * joint.anchors[end], rotation * joint.frames[end] * DVec3::X);
        let bob = match joint.kind {
            LinkKind::Ball => (arm, None),
            LinkKind::Hinge => (arm.reject_from_normalized(axis), Some(axis)),
            _ => return None,
        };
        let least = self.inertia.moments.max_element() / (f64::from(HELD_SHARE) * self.inertia.mass);
        (joint.bounded_rows() == 0 && bob.0.length_squared() > least).then_some(bob)
    }

    /// See [`Joint::is_stiff`].
    pub fn is_stiffly_sprung(&self) -> bool {
        let Some(links) = self.links() else { return false };
        let mobility = self.inertia.mobility(self.pose.rotation);
        let own = End { pose: self.pose, mobility, links: links.count, ..End::default() };
        links.edges.iter().any(|edge| edge.is_stiff(own, self.laws.seconds))
    }

    /// Whether a link to `other` says that the two do not collide.
    pub fn is_kept_apart(&self, other: Id) -> bool {
        let edge = self.links().and_then(|links| Some(&links.edges[links.find(other)?]));
        edge.is_some_and(|edge| edge.links.iter().any(|link| !link.joint.collides))
    }

    /// The bodies that its links lead to.
    pub fn partners(&self) -> impl Iterator<Item = &Address> {
        let edges = self.links().into_iter().flat_map(|links| &links.edges);
        edges.filter(|edge| edge.partner != OUTSIDE).map(|edge| &edge.address)
    }

    /// Each link's number, and its impulse on this body over the last frame.
    pub fn link_loads(&self) -> impl Iterator<Item = (u32, Spatial)> {
        self.all_links().map(|link| (link.number, link.impulse))
    }

    pub fn link(&self, partner: Id, number: u32) -> Option<&Link> {
        let links = self.links()?;
        links.edges[links.find(partner)?].links.iter().find(|link| link.number == number)
    }

    fn link_mut(&mut self, partner: Id, number: u32) -> Option<&mut Link> {
        let links = self.links_mut()?;
        let place = links.find(partner)?;
        links.edges[place].links.iter_mut().find(|link| link.number == number)
    }

    /// Takes `impulse` for that of a link over the last frame.
    pub fn set_link_load(&mut self, partner: Id, number: u32, impulse: Spatial) {
        let rate = self.laws.seconds.recip();
        if let Some(link) = self.link_mut(partner, number) {
            (link.impulse, link.steady) = (impulse, impulse * rate);
        }
    }

    pub fn set_link_turns(&mut self, partner: Id, number: u32, turns: DVec2) {
        self.link_mut(partner, number).into_iter().for_each(|link| link.joint.turns = turns);
    }

    fn all_links(&self) -> impl Iterator<Item = &Link> {
        self.links().into_iter().flat_map(|links| &links.edges).flat_map(|edge| &edge.links)
    }

    pub fn link_readings(&self) -> Vec<LinkReading> {
        let rate = self.laws.seconds.recip();
        let read =
            |link: &Link| LinkReading { number: link.number, load: link.impulse * rate, turns: link.joint.turns };
        self.all_links().map(read).collect()
    }

    /// Reports each link that bore more than its strength in the frame that has just ended.
    pub fn report_breaks(&self) {
        for link in self.all_links().filter(|link| link.joint.can_break()) {
            let middle = Pose::turned(self.boundary.rotation, self.velocity.angular * (-self.laws.seconds / 2.0));
            let arm = middle * link.joint.anchors[usize::from(link.is_on_second())];
            let (load, [force, torque]) = (link.impulse.about(arm) * self.laws.seconds.recip(), link.joint.strength);
            if load.linear.length() > force || load.angular.length() > torque {
                self.laws.report(Report::Broke(link.number));
            }
        }
    }

    /// Gives a decoded body its partners' addresses.
    pub fn find_partners(&mut self, find: impl Fn(Id) -> Option<Address>) -> Option<()> {
        self.links()
            .is_none_or(|links| links.ids.iter().eq(links.edges.iter().map(|edge| &edge.partner)))
            .then_some(())?;
        for edge in
            self.links_mut().into_iter().flat_map(|links| &mut links.edges).filter(|edge| edge.partner != OUTSIDE)
        {
            edge.address = find(edge.partner)?;
        }
        Some(())
    }

    /// Takes `ties` for all its links. Those that it had keep their loads.
    pub fn set_links(&mut self, ties: &[Tie], post: &mut Outbox<'_>) {
        let all = self.influences.get_or_insert_default();
        let (mut old, mut ties) = (all.links.take().unwrap_or_default(), ties.iter().collect::<Vec<_>>());
        let partner = |tie: &&Tie| tie.partner.as_ref().map_or(OUTSIDE, |address| address.id);
        ties.sort_by_key(|tie| (partner(tie), tie.number));
        let edge = |ties: &[&Tie]| {
            let before = old.find(partner(&ties[0])).map(|place| &mut old.edges[place]);
            Edge::new(self.id, ties, before)
        };
        let edges: Vec<Edge> = ties.chunk_by(|left, right| partner(left) == partner(right)).map(edge).collect();
        for edge in edges.iter().filter(|edge| edge.is_dynamic() && edge.inertia.is_none()) {
            let letter = Letter::Link(LinkNews::Introduces(Box::new(self.inertia)));
            post.send(&edge.address, Delivery::At(Stage::Meet.during(post.turn().frame)), letter);
        }
        let (count, partners) = (ties.len() as f64, edges.iter().filter(|edge| edge.is_dynamic()).count());
        let ids = edges.iter().map(|edge| edge.partner).collect();
        all.links = (!edges.is_empty()).then(|| Links {
            edges,
            ids,
            count,
            partners,
            branch: old.branch,
            is_disturbed: true,
            ..Links::default()
        });
        self.tidy_influences();
        (self.changes.footing, self.changes.patches, self.changes.links, self.patience) =
            (true, true, true, LEAST_PATIENCE);
    }

    /// Keeps what any mode needs of `news`, and returns the place of the edge that it came along.
    pub fn note_link(&mut self, from: Id, news: &LinkNews) -> Option<usize> {
        let links = self.links_mut()?;
        let place = links.find(from)?;
        let edge = &mut links.edges[place];
        match news {
            LinkNews::Moves(motion) => (edge.motion, links.is_disturbed) = (Some(motion.clone()), true),
            LinkNews::Introduces(inertia) => edge.inertia = Some(**inertia),
            LinkNews::GivesUp(0) => edge.relaxes = false,
            LinkNews::GivesUp(_) | LinkNews::Stirs(_) | LinkNews::Yields(_) => {}
        }
        Some(place)
    }
}
