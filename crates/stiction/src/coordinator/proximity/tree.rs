//! A bounding volume hierarchy with four children to a node, whose leaves move.
//!
//! It keeps each box exactly, in double precision, so a query's answer never depends on the tree's shape, and boxes
//! of any mix of sizes may lie anywhere.

use glam::DVec3;

use super::Slot;

const LANES: usize = 4;

/// The tree is built afresh once this many nodes have been visited for each leaf. A build costs about a tenth of
/// that, and a tree that has loosened is visited more, so it is replaced sooner.
const VISITS_FOR_A_BUILD: usize = 128;

/// An insertion's visit counts for this many of a query's, since it costs more and unbalances the tree.
const INSERTION_WEIGHT: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Aabb {
    pub low: DVec3,
    pub high: DVec3,
}

impl Aabb {
    /// It meets nothing, and adds nothing to a union.
    const EMPTY: Self = Self { low: DVec3::INFINITY, high: DVec3::NEG_INFINITY };

    fn union(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    pub fn meets(self, other: Self) -> bool {
        (self.low.cmple(other.high) & other.low.cmple(self.high)).all()
    }

    fn girth(self) -> f64 {
        (self.high - self.low).element_sum()
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Child {
    Vacant,
    Leaf(Slot),
    Node(u32),
}

type Leaf = (Slot, Aabb);

/// One lane of one node.
#[derive(Clone, Copy)]
struct Place {
    node: u32,
    lane: u8,
}

/// The children's boxes lie axis by axis, so that vector instructions test them together.
struct Node {
    low: [[f64; LANES]; 3],
    high: [[f64; LANES]; 3],
    children: [Child; LANES],
    parent: Option<Place>,
}

impl Node {
    fn aabb(&self, lane: usize) -> Aabb {
        let corner = |[x, y, z]: &[[f64; LANES]; 3]| DVec3::new(x[lane], y[lane], z[lane]);
        Aabb { low: corner(&self.low), high: corner(&self.high) }
    }

    fn set_aabb(&mut self, lane: usize, aabb: Aabb) {
        for axis in 0..3 {
            (self.low[axis][lane], self.high[axis][lane]) = (aabb.low[axis], aabb.high[axis]);
        }
    }

    fn whole(&self) -> Aabb {
        self.aabb(0).union(self.aabb(1)).union(self.aabb(2).union(self.aabb(3)))
    }

    /// A bit for each lane whose box meets `aabb`. It has no branches, since they could not be predicted.
    #[inline]
    fn lanes_meeting(&self, aabb: &Aabb) -> u32 {
        let mut meets = [true; LANES];
        for axis in 0..3 {
            for (lane, meets) in meets.iter_mut().enumerate() {
                *meets &= (self.low[axis][lane] <= aabb.high[axis]) & (aabb.low[axis] <= self.high[axis][lane]);
            }
        }
        (0..LANES).fold(0, |bits, lane| bits | u32::from(meets[lane]) << lane)
    }
}

#[derive(Default)]
pub(super) struct Tree {
    /// The first is the root. One that has been emptied stays until the next build.
    nodes: Vec<Node>,
    /// Where each slot's leaf is.
    places: Vec<Option<Place>>,
    leaves: usize,
    /// Nodes visited since the last build.
    visits: usize,
}

impl Tree {
    /// Whether a build would now pay for itself. It looks at every slot, vacant ones too.
    pub fn is_worn(&self) -> bool {
        self.visits > VISITS_FOR_A_BUILD * self.leaves + self.places.len()
    }

    /// Takes note of what [`Self::query`] returned.
    pub fn count_visits(&mut self, visits: usize) {
        self.visits += visits;
    }

    /// Gives `found` each leaf whose box meets `aabb`, and returns how many nodes it visited. `queue` is spare room.
    pub fn query(&self, aabb: &Aabb, queue: &mut Vec<u32>, mut found: impl FnMut(Slot)) -> usize {
        queue.clear();
        queue.extend((!self.nodes.is_empty()).then_some(0));
        // Breadth first, so that the next node is known early and the processor can fetch it meanwhile.
        let mut visits = 0;
        while let Some(&node) = queue.get(visits) {
            let node = &self.nodes[node as usize];
            let mut lanes = node.lanes_meeting(aabb);
            while lanes != 0 {
                match node.children[lanes.trailing_zeros() as usize % LANES] {
                    Child::Node(child) => queue.push(child),
                    Child::Leaf(slot) => found(slot),
                    Child::Vacant => {}
                }
                lanes &= lanes - 1;
            }
            visits += 1;
        }
        visits
    }

    /// Moves a slot's leaf, or adds it.
    pub fn set(&mut self, slot: Slot, aabb: Aabb) {
        match self.places.get(slot as usize).copied().flatten() {
            Some(place) if self.nodes[place.node as usize].aabb(place.lane.into()).meets(aabb) => {
                self.refit(place, aabb);
            }
            // A leaf that has jumped would stretch every box above it.
            _ => {
                self.remove(slot);
                self.insert(slot, aabb);
            }
        }
    }

    pub fn remove(&mut self, slot: Slot) {
        if let Some(place) = self.places.get_mut(slot as usize).and_then(Option::take) {
            self.attach(place, Child::Vacant);
            self.refit(place, Aabb::EMPTY);
            self.leaves -= 1;
        }
    }

    /// Goes down by the child whose box grows least, to a vacant lane or to a leaf that it then shares a node with.
    fn insert(&mut self, slot: Slot, aabb: Aabb) {
        let mut index = if self.nodes.is_empty() { self.add_node(None) } else { 0 };
        let place = loop {
            self.visits += INSERTION_WEIGHT;
            let node = &self.nodes[index as usize];
            if let Some(lane) = (0..LANES).find(|lane| node.aabb(*lane) == Aabb::EMPTY) {
                break Place { node: index, lane: lane as u8 };
            }
            // The box's own size counts a little, or the ground's, which holds all, would take every newcomer.
            let costs = [0, 1, 2, 3].map(|lane| node.aabb(lane).union(aabb).girth() - 0.9 * node.aabb(lane).girth());
            let lane = (1..LANES).fold(0, |best, lane| if costs[lane] < costs[best] { lane } else { best });
            index = match (node.children[lane], node.aabb(lane)) {
                (Child::Node(child), _) => child,
                (leaf, its_aabb) => {
                    let shared = self.add_node(Some(Place { node: index, lane: lane as u8 }));
                    self.attach(Place { node: shared, lane: 0 }, leaf);
                    self.nodes[shared as usize].set_aabb(0, its_aabb);
                    shared
                }
            };
        };
        self.attach(place, Child::Leaf(slot));
        self.refit(place, aabb);
        self.leaves += 1;
    }

    /// Sets one lane's box, and those above it as far as they change.
    fn refit(&mut self, mut place: Place, mut aabb: Aabb) {
        loop {
            let node = &mut self.nodes[place.node as usize];
            if node.aabb(place.lane.into()) == aabb {
                return;
            }
            node.set_aabb(place.lane.into(), aabb);
            let Some(parent) = node.parent else { return };
            (place, aabb) = (parent, node.whole());
        }
    }

    fn add_node(&mut self, parent: Option<Place>) -> u32 {
        let index = self.nodes.len() as u32;
        let (low, high) = ([[f64::INFINITY; LANES]; 3], [[f64::NEG_INFINITY; LANES]; 3]);
        self.nodes.push(Node { low, high, children: [Child::Vacant; LANES], parent });
        if let Some(parent) = parent {
            self.attach(parent, Child::Node(index));
        }
        index
    }

    fn attach(&mut self, place: Place, child: Child) {
        self.nodes[place.node as usize].children[usize::from(place.lane)] = child;
        if let Child::Leaf(slot) = child {
            self.places.resize(self.places.len().max(slot as usize + 1), None);
            self.places[slot as usize] = Some(place);
        }
    }

    /// Builds the tree afresh, from the top down.
    pub fn build(&mut self, leaves: impl Iterator<Item = Leaf>) {
        let mut leaves: Vec<_> = leaves.collect();
        self.nodes.clear();
        self.places.fill(None);
        (self.leaves, self.visits) = (leaves.len(), 0);
        self.build_node(None, &mut leaves);
    }

    /// Returns the box around all of `leaves`.
    fn build_node(&mut self, parent: Option<Place>, leaves: &mut [Leaf]) -> Aabb {
        let node = self.add_node(parent);
        for (lane, group) in (0..).zip(quarters(leaves)) {
            let place = Place { node, lane };
            let aabb = match *group {
                [] => continue,
                [(slot, aabb)] => {
                    self.attach(place, Child::Leaf(slot));
                    aabb
                }
                _ => self.build_node(Some(place), group),
            };
            self.nodes[node as usize].set_aabb(lane.into(), aabb);
        }
        self.nodes[node as usize].whole()
    }
}

/// Shares leaves among a node's lanes. No lane gets more than half, rounded up to fill a node, so the tree is shallow.
fn quarters(leaves: &mut [Leaf]) -> [&mut [Leaf]; LANES] {
    if leaves.len() <= LANES {
        let mut singles = leaves.chunks_mut(1);
        return [(); LANES].map(|()| singles.next().unwrap_or_default());
    }
    // A floor or a wall among small bodies would bring every query down to them, so such boxes get their own lane.
    let (width, mut large) = (spread(leaves).max_element(), 0);
    for index in 0..leaves.len() {
        if (leaves[index].1.high - leaves[index].1.low).max_element() > width / 2.0 {
            leaves.swap(large, index);
            large += 1;
        }
    }
    if (1..leaves.len() / 4).contains(&large) {
        let (large, rest) = leaves.split_at_mut(large);
        let (first, rest) = split(rest, 3);
        let (second, third) = split(rest, 2);
        return [large, first, second, third];
    }
    let (left, right) = split(leaves, 2);
    let ((first, second), (third, fourth)) = (split(left, 2), split(right, 2));
    [first, second, third, fourth]
}

/// How far apart the boxes' centres lie, along each axis.
fn spread(leaves: &[Leaf]) -> DVec3 {
    let centres = leaves.iter().map(|(_, aabb)| (aabb.low + aabb.high) / 2.0);
    let around = centres.fold(Aabb::EMPTY, |around, centre| around.union(Aabb { low: centre, high: centre }));
    around.high - around.low
}

/// Cuts off about one of `parts`, across the axis of the widest spread, in a number that fills whole nodes.
fn split(leaves: &mut [Leaf], parts: usize) -> (&mut [Leaf], &mut [Leaf]) {
    let count = (leaves.len() / parts).next_multiple_of(LANES).min(leaves.len());
    if count < leaves.len() {
        let axis = spread(leaves).max_position();
        let key = |(_, aabb): &Leaf| aabb.low[axis] + aabb.high[axis];
        leaves.select_nth_unstable_by(count, |left, right| key(left).total_cmp(&key(right)));
    }
    leaves.split_at_mut(count)
}
