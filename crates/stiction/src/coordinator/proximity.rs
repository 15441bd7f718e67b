//! Which bodies are near each other, from the boxes that they report. Its work follows the boxes that change.

use std::collections::HashMap;

use parry3d_f64::bounding_volume::Aabb;
use parry3d_f64::partitioning::{Bvh, BvhBuildStrategy};

use crate::mechanics::pose::Bounds;

/// A body's place in the coordinator's tables. It is used again after the body has left.
pub(super) type Slot = u32;

/// What decides whether two bodies can be neighbours at all.
#[derive(Clone, Copy, Default)]
pub(super) struct Class {
    /// And not frozen.
    pub is_dynamic: bool,
    pub is_sensor: bool,
    /// A sensor takes note of it.
    pub is_sensed: bool,
    /// And no magnet.
    pub is_point: bool,
    pub groups: u32,
    pub collides_with: u32,
}

impl Class {
    fn meets(self, other: Self) -> bool {
        let has_effect = match (self.is_sensor, other.is_sensor) {
            (false, false) => (self.is_dynamic || other.is_dynamic) && !(self.is_point && other.is_point),
            (true, _) => other.is_sensed,
            (_, true) => self.is_sensed,
        };
        has_effect && self.groups & other.collides_with != 0 && other.groups & self.collides_with != 0
    }
}

/// The search lets other tasks have the worker after about 128 times this many bodies.
const BODIES_FOR_A_TICK: usize = 4;

#[derive(Default)]
struct Entry {
    bounds: Option<Bounds>,
    class: Class,
    /// Sorted.
    near: Vec<Slot>,
}

#[derive(Default)]
pub(super) struct Proximity {
    tree: Bvh,
    entries: Vec<Entry>,
    /// A plane has no box, and is near every dynamic body.
    planes: Vec<Slot>,
    changed: Vec<Slot>,
    /// Those that a body never meets, because of its links. Sorted.
    apart: HashMap<Slot, Vec<Slot>>,
    /// Updates loosen the tree, so it is built afresh after as many as it has leaves.
    updates: usize,
    pairs: usize,
}

fn aabb(bounds: Bounds) -> Aabb {
    Aabb::new(bounds.low, bounds.high)
}

impl Proximity {
    pub fn add(&mut self, slot: Slot, class: Class, is_plane: bool) {
        if self.entries.len() <= slot as usize {
            self.entries.resize_with(slot as usize + 1, Entry::default);
        }
        self.entries[slot as usize] = Entry { class, ..Entry::default() };
        if is_plane {
            self.planes.push(slot);
            self.changed.push(slot);
        }
    }

    /// Returns those that it was near.
    pub fn remove(&mut self, slot: Slot) -> Vec<Slot> {
        let entry = std::mem::take(&mut self.entries[slot as usize]);
        self.tree.remove(slot);
        self.apart.remove(&slot);
        self.planes.retain(|plane| *plane != slot);
        for &other in &entry.near {
            self.link(other, slot, false);
        }
        self.pairs -= entry.near.len();
        entry.near
    }

    /// For a body that is frozen or thawed. It is parted from all but sensors, and those are returned.
    pub fn set_dynamic(&mut self, slot: Slot, is_dynamic: bool) -> Vec<Slot> {
        let near = std::mem::take(&mut self.entries[slot as usize].near);
        let (sensors, parted): (Vec<Slot>, _) =
            near.iter().partition(|other| self.entries[**other as usize].class.is_sensor);
        parted.iter().for_each(|other| self.link(*other, slot, false));
        let entry = &mut self.entries[slot as usize];
        (entry.near, entry.class.is_dynamic, self.pairs) = (sensors, is_dynamic, self.pairs - parted.len());
        self.changed.push(slot);
        parted
    }

    /// Its box, and those near it.
    pub fn entry(&self, slot: Slot) -> (Option<Bounds>, &[Slot]) {
        let Entry { bounds, near, .. } = &self.entries[slot as usize];
        (*bounds, near)
    }

    /// Makes a pair that a snapshot had.
    pub fn pair(&mut self, first: Slot, second: Slot) {
        if first != second && self.entries[first as usize].near.binary_search(&second).is_err() {
            self.link(first, second, true);
            self.link(second, first, true);
            self.pairs += 1;
        }
    }

    pub fn keep_apart(&mut self, slot: Slot, mut others: Vec<Slot>) {
        others.sort_unstable();
        if self.apart.get(&slot).map_or(&[][..], |old| old) != others {
            self.apart.insert(slot, others);
            self.changed.push(slot);
        }
    }

    pub fn set_bounds(&mut self, slot: Slot, bounds: Bounds) {
        self.entries[slot as usize].bounds = Some(bounds);
        self.changed.push(slot);
    }

    /// Each pair that has changed, with whether it is now near. None past `limit` pairs.
    pub async fn search(&mut self, limit: usize) -> Option<Vec<(Slot, Slot, bool)>> {
        let mut changed = std::mem::take(&mut self.changed);
        changed.sort_unstable();
        changed.dedup();
        self.update_tree(&changed);
        // Nothing is sent until the count is known, since the mail would take far more memory than the pairs.
        let (mut found, mut news) = (Vec::new(), Vec::new());
        for (count, &slot) in (1..).zip(&changed) {
            if count % BODIES_FOR_A_TICK == 0 {
                tokio::task::coop::consume_budget().await;
            }
            self.find(slot, &mut found);
            let before = std::mem::take(&mut self.entries[slot as usize].near);
            for (these, those, are_near) in [(&before, &found, false), (&found, &before, true)] {
                for &other in these.iter().filter(|other| those.binary_search(other).is_err()) {
                    self.link(other, slot, are_near);
                    news.push((slot, other, are_near));
                }
            }
            self.pairs = self.pairs + found.len() - before.len();
            self.entries[slot as usize].near = std::mem::replace(&mut found, before);
            if self.pairs > limit {
                return None;
            }
        }
        Some(news)
    }

    fn update_tree(&mut self, changed: &[Slot]) {
        self.updates += changed.len();
        if self.updates > 4 * self.tree.leaf_count() as usize + 8 {
            let leaves = self.entries.iter().enumerate().filter_map(|(slot, entry)| Some((slot, aabb(entry.bounds?))));
            let leaves: Vec<_> = leaves.collect();
            self.updates = 0;
            // parry takes the leaves of a tree of one or two to be numbered 0 and 1.
            if leaves.len() > 2 {
                self.tree = Bvh::from_iter(BvhBuildStrategy::Binned, leaves);
                return;
            }
        }
        for &slot in changed {
            if let Some(bounds) = self.entries[slot as usize].bounds {
                self.tree.insert(aabb(bounds), slot);
            }
        }
    }

    fn find(&self, slot: Slot, found: &mut Vec<Slot>) {
        let entry = &self.entries[slot as usize];
        let may_touch = |other: &Slot| *other != slot && entry.class.meets(self.entries[*other as usize].class);
        found.clear();
        if let Some(bounds) = entry.bounds {
            let is_near =
                |other: &Slot| self.entries[*other as usize].bounds.is_some_and(|other| other.balls_meet(&bounds));
            found.extend(
                self.tree
                    .intersect_aabb(&aabb(bounds))
                    .filter(is_near)
                    .chain(self.planes.iter().copied())
                    .filter(may_touch),
            );
        } else if self.planes.contains(&slot) {
            found.extend((0..self.entries.len() as Slot).filter(may_touch));
        }
        if let Some(apart) = self.apart.get(&slot) {
            found.retain(|other| apart.binary_search(other).is_err());
        }
        found.sort_unstable();
    }

    fn link(&mut self, slot: Slot, other: Slot, are_near: bool) {
        let near = &mut self.entries[slot as usize].near;
        match (near.binary_search(&other), are_near) {
            (Err(place), true) => near.insert(place, other),
            (Ok(place), false) => drop(near.remove(place)),
            _ => {}
        }
    }
}
