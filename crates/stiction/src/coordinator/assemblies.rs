//! The order in which each assembly eliminates its links: a spanning tree, worked out anew whenever its links change.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap, HashMap};

use glam::DQuat;

use super::links::Entry;
use super::world::World;
use crate::body::{Branch, Order};
use crate::mail::Id;
use crate::mechanics::link::LinkKind;

/// A body's work grows as the cube of the links in its front. An assembly in which that comes to more than this for each link,
/// such as a net, is left to the passes.
const MOST_WORK: usize = 1024;

/// The root solves contacts together, at a cost that grows as the cube of their number. So in an assembly with more bodies
/// than this, it takes only those of bodies that are far lighter than the rest, and of this many at most.
const MOST_WITH_CONTACTS: usize = 12;

/// The most passes that a blow may need to cross a joint that is left to them, or to turn a body by a joint's arm.
const MOST_PASSES: f32 = 40.0;

/// A body, as the tree grows.
#[derive(Default)]
struct Node {
    /// Its place among those that have been reached, and among those that have been taken into the tree.
    reached: usize,
    taken: Option<usize>,
    /// How many links it has to the tree, and the last body that one came from.
    links: usize,
    parent: Option<Id>,
}

impl World {
    /// For the assemblies of the bodies whose links have `changed`.
    pub fn send_branches(&self, changed: &BTreeSet<Id>) {
        let mut nodes = HashMap::new();
        for &root in changed {
            if !nodes.contains_key(&root) && self.is_dynamic(root) {
                let mut bodies = self.grow_tree(root, &mut nodes);
                let is_eliminated = !self.is_easy(&bodies)
                    && (self.is_narrow(&bodies, &nodes) || {
                        bodies = self.wind_tree(root, &mut nodes);
                        self.is_narrow(&bodies, &nodes)
                    });
                let mut children = HashMap::<Id, u32>::new();
                bodies.iter().filter_map(|id| nodes[id].parent).for_each(|id| *children.entry(id).or_default() += 1);
                let is_anchored =
                    bodies.iter().flat_map(|id| self.rigid_links(*id)).any(|(_, _, partner)| partner.is_none());
                let mass_of = |id: &Id| self.register.get(*id).and_then(|body| body.mass).unwrap_or_default();
                let mut masses: Vec<f64> = bodies.iter().map(mass_of).collect();
                masses.sort_by(f64::total_cmp);
                let mass: f64 = masses.iter().sum();
                let light = masses
                    .get(MOST_WITH_CONTACTS)
                    .map_or(f64::INFINITY, |next| next.min(mass / masses.len() as f64 / 2.0));
                for id in bodies {
                    let branch = Branch {
                        parent: nodes[&id].parent,
                        children: children.get(&id).map_or(0, |count| *count),
                        has_contacts: mass_of(&id) < light,
                        is_anchored,
                        mass,
                    };
                    self.order(id, Order::SetBranch(is_eliminated.then_some(branch)));
                }
            }
        }
    }

    fn is_dynamic(&self, id: Id) -> bool {
        self.member(id).is_some_and(|member| member.is_dynamic)
    }

    /// The rigid links of a body, each with its partner if that is dynamic.
    fn rigid_links(&self, id: Id) -> impl Iterator<Item = (u32, &Entry, Option<Id>)> {
        self.entries_on(id).filter(|(_, entry)| entry.joint.kind.is_rigid()).map(move |(number, entry)| {
            let partner = entry.bodies[usize::from(entry.bodies[0] == Some(id))];
            (number, entry, partner.filter(|partner| self.is_dynamic(*partner)))
        })
    }

    /// Returns the bodies, parents first. The next is always the one with the most links to the tree, and hangs from the
    /// latest of those (Tarjan and Yannakakis 1984). That closes the loops of a ladder or a truss as it goes.
    fn grow_tree(&self, root: Id, nodes: &mut HashMap<Id, Node>) -> Vec<Id> {
        let (mut bodies, mut next) = (Vec::new(), BinaryHeap::from([(0, Reverse(0), root)]));
        while let Some((_, _, id)) = next.pop() {
            let node = nodes.entry(id).or_default();
            if node.taken.is_some() {
                continue;
            }
            node.taken = Some(bodies.len());
            bodies.push(id);
            for partner in self.rigid_links(id).filter_map(|(_, _, partner)| partner) {
                let reached = nodes.len();
                let node = nodes.entry(partner).or_insert(Node { reached, ..Node::default() });
                if node.taken.is_none() {
                    (node.links, node.parent) = (node.links + 1, Some(id));
                    next.push((node.links, Reverse(node.reached), partner));
                }
            }
        }
        bodies
    }

    /// Another tree, which goes depth first and always on to the body that the first took earliest. It winds along a ladder,
    /// where the first has a branch on each rail, and leaves every rung open until they meet.
    fn wind_tree(&self, root: Id, nodes: &mut HashMap<Id, Node>) -> Vec<Id> {
        let (mut bodies, mut next) = (Vec::new(), vec![(root, None)]);
        while let Some((id, parent)) = next.pop() {
            let Some(node) = nodes.get_mut(&id).filter(|node| node.taken.is_some()) else { continue };
            (node.taken, node.parent) = (None, parent);
            bodies.push(id);
            let first = next.len();
            next.extend(self.rigid_links(id).filter_map(|(_, _, partner)| Some((partner?, Some(id)))));
            next[first..].sort_by_key(|(partner, _)| Reverse(nodes[partner].taken));
        }
        bodies
    }

    /// Whether the passes do as well, in half the time: for a loose tree of like masses, such as a ragdoll or a car. They
    /// bounce only the body that is struck.
    fn is_easy(&self, bodies: &[Id]) -> bool {
        let inertia = |id: Id| self.register.get(id).and_then(|body| Some(body.template.inertia_of(body.mass?)));
        let is_easy = |id: Id, entry: &Entry, partner: Option<Id>| {
            let (Some(own), Some(other)) = (inertia(id), partner.and_then(inertia)) else { return false };
            let (joint, is_second) = (&entry.joint, entry.bodies[1] == Some(id));
            let lever = own.mobility(DQuat::IDENTITY).at(joint.anchors[usize::from(is_second)]) * own.mass;
            matches!(joint.kind, LinkKind::Ball | LinkKind::Hinge | LinkKind::Distance)
                && joint.servos().next().is_none()
                && !self.laws.has_bounces
                && joint.passes_to_cross(is_second, &own, other.mass).max(lever as f32) <= MOST_PASSES
        };
        let ends =
            || bodies.iter().flat_map(|id| self.rigid_links(*id).map(|(_, entry, partner)| (*id, entry, partner)));
        bodies.iter().all(|id| self.lock_of(*id).is_none())
            && ends().count() == 2 * (bodies.len() - 1)
            && ends().all(|(id, entry, partner)| is_easy(id, entry, partner))
    }

    /// Whether its fronts come to no more than [`MOST_WORK`].
    fn is_narrow(&self, bodies: &[Id], nodes: &HashMap<Id, Node>) -> bool {
        let numbers = |id: &Id| self.rigid_links(*id).map(|(number, ..)| number);
        let count = bodies.iter().flat_map(numbers).collect::<BTreeSet<u32>>().len().max(1);
        // For each body: the links that its children have left open, and how many rows with bounds they pass on.
        let (mut fronts, mut work) = (HashMap::<Id, (Vec<u32>, usize)>::new(), 0.0);
        for id in bodies.iter().rev() {
            let (mut open, mut bounded) = fronts.remove(id).unwrap_or_default();
            let mut anchored = 0;
            for (number, entry, partner) in self.rigid_links(*id) {
                open.extend(partner.map(|_| number));
                anchored += usize::from(partner.is_none());
                if partner.is_none_or(|partner| partner < *id) {
                    bounded += entry.joint.bounded_rows();
                }
            }
            open.sort_unstable();
            let links = || open.chunk_by(u32::eq);
            work += ((links().count() + anchored) as f64 + bounded as f64 / 6.0).powi(3);
            if work > (MOST_WORK * count) as f64 {
                return false;
            }
            if let Some(parent) = nodes[id].parent {
                let front = fronts.entry(parent).or_default();
                front.0.extend(links().filter(|ends| ends.len() == 1).flatten());
                front.1 += bounded;
            }
        }
        true
    }
}
