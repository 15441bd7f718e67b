//! The search against a comparison of every pair.

use std::collections::BTreeSet;

use glam::DVec3;
use rand::prelude::*;

use super::{Class, Proximity, Slot, aabb};
use crate::error::Error;
use crate::mechanics::pose::Bounds;

const DYNAMIC: Class = Class {
    is_dynamic: true,
    is_sensor: false,
    is_sensed: true,
    is_point: false,
    groups: 1,
    collides_with: 1,
    family: 0,
};
const FIXED: Class = Class { is_dynamic: false, is_sensed: false, ..DYNAMIC };

fn cube(centre: DVec3, half: f64) -> Bounds {
    Bounds::around(centre, DVec3::splat(half), 1.5 * half)
}

fn every_pair(proximity: &Proximity, meet: impl Fn(&Bounds, &Bounds) -> bool) -> BTreeSet<[Slot; 2]> {
    let are_near = |&[first, second]: &[Slot; 2]| {
        let [one, other] = [first, second].map(|slot| &proximity.entries[slot as usize]);
        let touch = match (one.bounds, other.bounds) {
            (Some(one), Some(other)) => meet(&one, &other),
            (None, Some(_)) => proximity.planes.contains(&first),
            (Some(_), None) => proximity.planes.contains(&second),
            (None, None) => false,
        };
        touch && one.class.meets(other.class) && !one.apart.contains(&second)
    };
    let count = proximity.entries.len() as Slot;
    (0..count).flat_map(|second| (0..second).map(move |first| [first, second])).filter(are_near).collect()
}

/// Bodies of every size drift, jump, leave and return, in a cloud at the origin and a tiny one at the world's edge.
async fn follows_every_pair() {
    const COUNT: Slot = 600;
    let (mut random, mut proximity, mut known) = (StdRng::seed_from_u64(1), Proximity::default(), BTreeSet::new());
    let scale = |slot: Slot| if slot.is_multiple_of(4) { 1e-4 } else { 1.0 };
    let mut centres = vec![None; COUNT as usize];
    proximity.add(COUNT, FIXED, true);
    for round in 0..60 {
        let share = [1.0, 0.6, 0.02][round % 3];
        for slot in 0..COUNT {
            let (centre, step) = (&mut centres[slot as usize], DVec3::from(random.random::<[f64; 3]>()) - 0.5);
            if !random.random_bool(share) {
                continue;
            }
            if centre.is_none() {
                proximity.add(slot, if slot.is_multiple_of(7) { FIXED } else { DYNAMIC }, false);
            } else if random.random_bool(0.03) {
                for other in proximity.remove(slot) {
                    assert!(known.remove(&[slot.min(other), slot.max(other)]));
                }
                *centre = None;
                continue;
            }
            let home = DVec3::splat(if scale(slot) < 1.0 { 1e7 } else { 0.0 });
            let near = centre.filter(|_| random.random_bool(0.95));
            let place = near.map_or(home + 12.0 * scale(slot) * step, |old| old + scale(slot) * step);
            let half = [1e9, 20.0, 5.0].get(slot as usize).copied().unwrap_or(0.5 * scale(slot));
            proximity.set_bounds(slot, cube(*centre.insert(place), half));
        }
        for (slot, other) in [(1, 2), (2, 1)] {
            proximity.keep_apart(slot, if round % 2 == 0 { vec![other] } else { Vec::new() });
        }
        let before = known.clone();
        let changes = proximity.search(usize::MAX).await.unwrap();
        assert!(changes.is_sorted_by_key(|change| change.slots));
        for change in changes {
            assert!(if change.are_near { known.insert(change.slots) } else { known.remove(&change.slots) });
        }
        // Every pair that meets is known. One that was known is kept for as long as it nearly meets.
        let meeting = every_pair(&proximity, |one, other| aabb(one).meets(aabb(other)) && one.balls_meet(other));
        let lingering = every_pair(&proximity, Bounds::nearly_meets);
        assert!(known.is_superset(&meeting), "in round {round}");
        assert!(known.difference(&meeting).all(|pair| before.contains(pair) && lingering.contains(pair)));
        assert_eq!(proximity.pairs, known.len());
    }
}

#[tokio::test]
async fn one_thread_finds_every_pair_once() {
    follows_every_pair().await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 3)]
async fn several_threads_find_every_pair_once() {
    follows_every_pair().await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn only_a_heap_past_the_limit_is_refused() {
    // The last has five thousand million pairs, which must never be listed.
    for (count, limit, is_refused) in [(400, 79_800, false), (400, 79_799, true), (100_000, 500_000, true)] {
        let mut proximity = Proximity::default();
        for slot in 0..count {
            proximity.add(slot, DYNAMIC, false);
            proximity.set_bounds(slot, cube(DVec3::ZERO, 1.0));
        }
        assert_eq!(matches!(proximity.search(limit).await, Err(Error::TooCrowded { .. })), is_refused);
    }
}
