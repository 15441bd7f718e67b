//! A body's springs, joints and gears. All those to one partner make one [`Edge`].
//!
//! Bodies that links join move as one *assembly*. Where it has no loop, [`exact`] solves it between the sweeps. If it
//! has, or if any of its bodies gives up, they all relax, with the passes of [`relaxed`].

mod edge;
mod exact;
mod judge;
mod relaxed;
mod spin;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Entry, Influence, Lean, Moment};
use crate::body::dynamic::Dynamic;
use crate::body::motion::Motion;
use crate::body::{Address, Letter, Outbox, Stage};
use crate::mail::{Delivery, Id, OUTSIDE, Stamp};
use crate::mechanics::inertia::Inertia;
use crate::mechanics::link::{Attempt, Base, End, Joint, Means};
use crate::mechanics::spatial::Spatial;
use edge::Edge;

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
    /// A flood: the assembly relaxes.
    GivesUp { substeps: u8, patience: u8 },
    /// The sender is ready for a pass of relaxation.
    Relaxes(Arc<relaxed::Stride>),
}

impl LinkNews {
    /// The word for it in traces, and the velocity that it tells of.
    pub(in crate::body) fn summary(&self) -> (&'static str, Option<glam::DVec3>) {
        match self {
            Self::Moves(motion) => ("moves", Some(motion.velocity.linear)),
            Self::Introduces(_) => ("introduces", None),
            Self::Stirs(_) => ("stirs", None),
            Self::Yields(answer) => ("yields", Some(answer.1.velocity.linear)),
            Self::GivesUp { .. } => ("gives_up", None),
            Self::Relaxes(stride) => ("relaxes", Some(stride.end.velocity.linear)),
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Links {
    /// By partner.
    edges: Vec<Edge>,
    /// Their partners alone, so that finding a sender reads one cache line.
    ids: Vec<Id>,
    /// Of links, and of dynamic partners.
    pub count: f64,
    partners: usize,
    /// A load has changed since the assembly was last solved.
    is_disturbed: bool,
    #[serde(skip)]
    exact: exact::Progress,
    #[serde(skip)]
    relaxed: relaxed::Progress,
    #[serde(skip)]
    spin: spin::Spin,
}

impl Links {
    fn find(&self, partner: Id) -> Option<usize> {
        self.ids.binary_search(&partner).ok()
    }

    /// The edges to dynamic partners.
    fn live(&self) -> impl Iterator<Item = &Edge> {
        self.edges.iter().filter(|edge| edge.is_dynamic())
    }
}

impl Influence for Links {
    fn start(&mut self, moment: &Moment<'_>) {
        (self.exact, self.relaxed) = (exact::Progress::starting(moment), relaxed::Progress::default());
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

    fn relax(&mut self, moment: &Moment<'_>) -> Spatial {
        self.is_disturbed = false;
        self.pass(moment)
    }

    fn relaxed(&mut self, change: Spatial) {
        self.relaxed.change = change;
    }

    fn commit(&mut self) -> f64 {
        self.edges.iter_mut().map(Edge::commit).sum()
    }

    fn is_restless(&self) -> bool {
        self.is_disturbed || self.edges.iter().any(Edge::is_dragged)
    }

    fn account<'a>(&'a self, visit: &mut dyn FnMut(Entry<'a>)) {
        for edge in &self.edges {
            let other = (edge.partner != OUTSIDE).then_some(&*edge.address.name);
            for link in &edge.links {
                let Joint { kind, motor, .. } = link.joint;
                visit(Entry { source: kind.as_str(), other, link: Some(&link.name), motor, impulse: link.impulse });
            }
        }
    }
}

impl Dynamic {
    pub(super) fn links(&self) -> Option<&Links> {
        self.influences.as_ref()?.links.as_ref()
    }

    fn links_mut(&mut self) -> Option<&mut Links> {
        self.influences.as_mut()?.links.as_mut()
    }

    pub(in crate::body) fn is_linked(&self) -> bool {
        self.links().is_some()
    }

    /// Whether a link joins it to another dynamic body.
    pub(in crate::body) fn is_in_assembly(&self) -> bool {
        self.links().is_some_and(|links| links.partners > 0)
    }

    /// Whether a joint holds it in more than one direction, or a stiff spring does, so that it is no free mass in an impact.
    pub(in crate::body) fn is_jointed(&self) -> bool {
        self.links().is_some_and(|links| links.edges.iter().any(Edge::is_jointed)) || self.is_stiffly_sprung()
    }

    /// See [`Joint::is_stiff`].
    pub(in crate::body) fn is_stiffly_sprung(&self) -> bool {
        let Some(links) = self.links() else { return false };
        let mobility = self.inertia.mobility(self.pose.rotation);
        let own = End { pose: self.pose, mobility, links: links.count, ..End::default() };
        links.edges.iter().any(|edge| edge.is_stiff(own, self.laws.seconds))
    }

    /// Whether a link to `other` says that the two do not collide.
    pub(in crate::body) fn is_kept_apart(&self, other: Id) -> bool {
        let edge = self.links().and_then(|links| Some(&links.edges[links.find(other)?]));
        edge.is_some_and(|edge| edge.links.iter().any(|link| !link.joint.collides))
    }

    /// The bodies that its links lead to.
    pub(in crate::body) fn partners(&self) -> impl Iterator<Item = &Address> {
        let edges = self.links().into_iter().flat_map(|links| &links.edges);
        edges.filter(|edge| edge.partner != OUTSIDE).map(|edge| &edge.address)
    }

    /// Each link's number, and its impulse on this body over the last frame.
    pub(in crate::body) fn link_loads(&self) -> impl Iterator<Item = (u32, Spatial)> {
        let edges = self.links().into_iter().flat_map(|links| &links.edges);
        edges.flat_map(|edge| &edge.links).map(|link| (link.number, link.impulse))
    }

    /// Gives a decoded body its partners' addresses.
    pub(in crate::body) fn find_partners(&mut self, find: impl Fn(Id) -> Option<Address>) -> Option<()> {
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
    pub(in crate::body) fn set_links(&mut self, ties: &[Tie], post: &mut Outbox<'_>) {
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
        all.links =
            (!edges.is_empty()).then(|| Links { edges, ids, count, partners, is_disturbed: true, ..Links::default() });
        self.tidy_influences();
        (self.is_still, self.is_wedged, self.slow_frames, self.patience) = (false, false, 0, 1);
        self.patches_are_stale = true;
    }

    /// Has the assembly solved in the next frame, for a load that came too late for this one.
    pub(in crate::body) fn disturb_links(&mut self) {
        if let Some(links) = self.links_mut() {
            links.is_disturbed = true;
        }
    }

    pub(in crate::body) fn hear_link(&mut self, from: Id, news: &LinkNews, stamp: Stamp, post: &mut Outbox<'_>) {
        let Some(place) = self.links().and_then(|links| links.find(from)) else { return };
        match (news, Stage::of(post.turn()), self.links_mut()) {
            (LinkNews::Moves(motion), _, Some(links)) => {
                (links.edges[place].motion, links.is_disturbed) = (Some(motion.clone()), true);
            }
            (LinkNews::Introduces(inertia), _, Some(links)) => links.edges[place].inertia = Some(**inertia),
            (LinkNews::Relaxes(stride), _, Some(links)) => links.take_stride(place, stride),
            (LinkNews::GivesUp { substeps, patience }, ..) => {
                self.note_link_give_up(from, *substeps, *patience, stamp, post)
            }
            (LinkNews::Stirs(attempt), Stage::Link(sweep), _) => self.note_stir(from, sweep, *attempt, stamp, post),
            (LinkNews::Yields(answer), Stage::Link(sweep), _) => self.note_yielding(place, sweep, answer, post),
            _ => {}
        }
    }
}
