//! Which bodies are near each other, from the boxes that they report. Its work follows the boxes that change.

mod class;
mod search;
#[cfg(test)]
mod tests;
mod tree;

use glam::DVec3;
use smallvec::SmallVec;

use crate::error::Error;
use crate::limits::max_pairs;
use crate::mechanics::pose::Bounds;
pub(super) use class::Class;
use tree::{Aabb, Tree};

/// A body's place in the coordinator's tables. It is used again after the body has left.
pub(super) type Slot = u32;

/// A pair that has come near or parted. The lower slot is first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Change {
    pub slots: [Slot; 2],
    pub are_near: bool,
}

/// The rank of a body that has not changed, which comes after every other.
const UNCHANGED: u32 = u32::MAX;

#[derive(Default)]
struct Entry {
    bounds: Option<Bounds>,
    class: Class,
    /// Those that it never meets, because of its links. Sorted.
    apart: Box<[Slot]>,
}

#[derive(Default)]
pub(super) struct Proximity {
    tree: Tree,
    entries: Vec<Entry>,
    /// Those near each body. Sorted.
    near: Vec<SmallVec<[Slot; 14]>>,
    /// A plane has no box, and is near every body that it can meet.
    planes: Vec<Slot>,
    /// Those to search for, once each, and every body's place in that list.
    changed: Vec<Slot>,
    ranks: Vec<u32>,
    pairs: usize,
    /// A box has changed since the tree was last brought up to date.
    is_tree_stale: bool,
}

fn aabb(bounds: &Bounds) -> Aabb {
    Aabb { low: bounds.low, high: bounds.high }
}

impl Proximity {
    pub fn add(&mut self, slot: Slot, class: Class, is_plane: bool) {
        let count = self.entries.len().max(slot as usize + 1);
        self.entries.resize_with(count, Entry::default);
        self.near.resize_with(count, SmallVec::new);
        self.ranks.resize(count, UNCHANGED);
        self.entries[slot as usize] = Entry { class, ..Entry::default() };
        if is_plane {
            self.planes.push(slot);
            self.mark_changed(slot);
        }
    }

    /// Returns those that it was near.
    pub fn remove(&mut self, slot: Slot) -> Vec<Slot> {
        self.entries[slot as usize] = Entry::default();
        self.tree.remove(slot);
        self.planes.retain(|plane| *plane != slot);
        let near = std::mem::take(&mut self.near[slot as usize]);
        near.iter().for_each(|other| self.link(*other, slot, false));
        self.pairs -= near.len();
        near.into_vec()
    }

    /// For a body that is frozen or thawed. It is parted from all but sensors, and those are returned.
    pub fn set_dynamic(&mut self, slot: Slot, is_dynamic: bool) -> Vec<Slot> {
        let is_sensor = |slot: Slot| self.entries[slot as usize].class.is_sensor;
        let (sensors, parted): (Vec<Slot>, Vec<Slot>) =
            self.near[slot as usize].iter().partition(|other| is_sensor(slot) || is_sensor(**other));
        parted.iter().for_each(|other| self.link(*other, slot, false));
        self.near[slot as usize] = sensors.into();
        self.entries[slot as usize].class.is_dynamic = is_dynamic;
        self.pairs -= parted.len();
        self.mark_changed(slot);
        parted
    }

    /// Its box, and those near it.
    pub fn entry(&self, slot: Slot) -> (Option<Bounds>, &[Slot]) {
        (self.entries[slot as usize].bounds, &self.near[slot as usize])
    }

    /// Makes a pair that a snapshot had.
    pub fn pair(&mut self, first: Slot, second: Slot) {
        if first != second && self.near[first as usize].binary_search(&second).is_err() {
            self.apply(Change { slots: [first, second], are_near: true });
        }
    }

    /// Puts a body back as a keyframe had it. With no list of those that were `near`, that is left to them.
    pub fn rewind(
        &mut self,
        slot: Slot,
        (is_dynamic, groups): (bool, u32),
        bounds: Option<Bounds>,
        near: Option<&[Slot]>,
    ) {
        if let Some(near) = near {
            for other in self.near[slot as usize].clone().into_iter().filter(|other| !near.contains(other)) {
                self.apply(Change { slots: [slot, other], are_near: false });
            }
            near.iter().for_each(|other| self.pair(slot, *other));
        }
        let entry = &mut self.entries[slot as usize];
        (entry.class.is_dynamic, entry.class.groups, entry.bounds) = (is_dynamic, groups, bounds);
        if bounds.is_none() {
            self.tree.remove(slot);
        }
        self.mark_changed(slot);
    }

    pub fn groups(&self, slot: Slot) -> u32 {
        self.entries[slot as usize].class.groups
    }

    /// Each of `others` must be kept apart from it too, before the next search.
    pub fn keep_apart(&mut self, slot: Slot, mut others: Vec<Slot>) {
        others.sort_unstable();
        if *self.entries[slot as usize].apart != *others {
            self.entries[slot as usize].apart = others.into();
            self.mark_changed(slot);
        }
    }

    pub fn set_bounds(&mut self, slot: Slot, bounds: Bounds) {
        self.entries[slot as usize].bounds = Some(bounds);
        self.mark_changed(slot);
    }

    fn mark_changed(&mut self, slot: Slot) {
        self.is_tree_stale = true;
        if self.ranks[slot as usize] == UNCHANGED {
            self.ranks[slot as usize] = self.changed.len() as u32;
            self.changed.push(slot);
        }
    }

    /// Each pair that has changed, in order of slots. With more than `limit` pairs it is an error, and nothing changes.
    pub async fn search(&mut self, limit: usize) -> Result<Vec<Change>, Error> {
        if self.changed.is_empty() {
            return Ok(Vec::new());
        }
        self.update_tree();
        // Nothing is sent until the count is known, since the mail would take far more memory than the pairs.
        let (mut changes, visits) = search::run(self, limit).await?;
        self.tree.count_visits(visits);
        let met = changes.iter().filter(|change| change.are_near).count();
        if self.pairs + met > limit.saturating_add(changes.len() - met) {
            return Err(Error::TooCrowded { limit });
        }
        self.changed.drain(..).for_each(|slot| self.ranks[slot as usize] = UNCHANGED);
        // In this order, a floor's long list grows at its end.
        changes.sort_unstable_by_key(|Change { slots, .. }| u64::from(slots[0]) << 32 | u64::from(slots[1]));
        changes.iter().for_each(|change| self.apply(*change));
        Ok(changes)
    }

    /// How many bodies that are `wanted` have the middles of their boxes between two corners. The tree must be up to date.
    pub fn count_within(&self, low: DVec3, high: DVec3, is_wanted: impl Fn(Slot) -> bool) -> usize {
        let is_within = |bounds: Bounds| {
            bounds.low.midpoint(bounds.high).cmpge(low).all() && bounds.low.midpoint(bounds.high).cmplt(high).all()
        };
        let mut count = 0;
        self.tree.query(&Aabb { low, high }, &mut Vec::new(), |slot| {
            count += usize::from(is_wanted(slot) && self.entries[slot as usize].bounds.is_some_and(is_within));
        });
        count
    }

    /// Goes through all `bodies` in order, and parts from all others each one whose pairs with those before it would pass the limit.
    pub async fn thin_out<Key>(&mut self, bodies: Vec<(Key, Slot)>) -> Vec<Key> {
        let (mut is_kept, mut found, mut queue) = (vec![false; self.entries.len()], Vec::new(), Vec::new());
        let (mut kept, mut pairs, mut parted) = (0, 0, Vec::new());
        for (key, slot) in bodies {
            self.find(slot, |other| is_kept[other as usize], &mut found, &mut queue);
            let old = self.near[slot as usize].iter().filter(|other| is_kept[**other as usize]);
            let more = found.len() + old.filter(|other| found.binary_search(other).is_err()).count();
            if pairs + more <= max_pairs(kept + 1) {
                (kept, pairs, is_kept[slot as usize]) = (kept + 1, pairs + more, true);
            } else {
                self.entries[slot as usize].class.groups = 0;
                self.mark_changed(slot);
                parted.push(key);
            }
            tokio::task::coop::consume_budget().await;
        }
        parted
    }

    pub fn update_tree(&mut self) {
        if !std::mem::take(&mut self.is_tree_stale) {
            return;
        }
        let leaf = |slot: Slot| Some((slot, aabb(self.entries[slot as usize].bounds.as_ref()?)));
        for (slot, aabb) in self.changed.iter().copied().filter_map(leaf) {
            if self.tree.is_worn() {
                return self.tree.build((0..self.entries.len() as Slot).filter_map(leaf));
            }
            self.tree.set(slot, aabb);
        }
    }

    fn apply(&mut self, Change { slots: [first, second], are_near }: Change) {
        self.link(first, second, are_near);
        self.link(second, first, are_near);
        self.pairs = if are_near { self.pairs + 1 } else { self.pairs - 1 };
    }

    fn link(&mut self, slot: Slot, other: Slot, are_near: bool) {
        let near = &mut self.near[slot as usize];
        match (near.binary_search(&other), are_near) {
            (Err(place), true) => near.insert(place, other),
            (Ok(place), false) => drop(near.remove(place)),
            _ => {}
        }
    }
}
