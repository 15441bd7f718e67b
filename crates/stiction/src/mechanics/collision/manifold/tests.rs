//! Seeded checks of the manifolds against the exact geometry.

use std::sync::Arc;

use glam::{DQuat, DVec3};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

use super::{Manifold, ManifoldCache, Manifolds, SeparatingAxis};
use crate::mechanics::collision::collide::{Placed, Point, separate};
use crate::mechanics::collision::masks::Masks;
use crate::mechanics::shape::compound::{Compound, Part};
use crate::mechanics::shape::hull::Hull;
use crate::mechanics::shape::mesh::{Grid, Mesh};
use crate::mechanics::shape::solid::Solid;
use crate::mechanics::tolerance::Scale;

const CUBE: Solid = Solid::Cuboid { half: DVec3::splat(0.25) };
const BALL: Solid = Solid::Sphere { radius: 0.3 };
const WHEEL: Solid = Solid::Cylinder { radius: 0.4, half_height: 0.15 };

fn direction(random: &mut StdRng) -> DVec3 {
    (DVec3::from(random.random::<[f64; 3]>()) - 0.5).normalize()
}

/// Cubes side by side along x.
fn tiles(count: u8) -> Solid {
    let tile = |place| Part {
        solid: CUBE,
        position: DVec3::X * 0.5 * f64::from(place),
        rotation: DQuat::IDENTITY,
        finish: Default::default(),
    };
    Solid::Compound(Arc::new(Compound::new((0..count).map(tile).collect())))
}

fn update(cache: &mut ManifoldCache, upper: &Placed, lower: &Placed, travel: DVec3) -> Manifolds {
    let (scale, mut found) = (Scale::of(upper.solid.size().min(lower.solid.size())), Manifolds::new());
    cache.find(([upper, lower], [Masks::DEFAULT; 2]), travel, travel.length() + scale.margin(), scale, &mut found);
    found
}

#[test]
fn the_deepest_gap_is_the_exact_one_along_any_path() {
    let random = &mut StdRng::seed_from_u64(1);
    let mut rock = |corners| Hull::new((0..corners).map(|_| direction(random) * 0.4).collect(), corners).ok().unwrap();
    let [small, large] = [20, 60].map(|corners| Solid::Hull(Arc::new(rock(corners))));
    let solids = [CUBE, BALL, WHEEL, Solid::Capsule { radius: 0.15, half_height: 0.3 }, small, large, tiles(2)];
    for (own, other) in solids.iter().flat_map(|own| solids.iter().map(move |other| (own, other))) {
        let scale = Scale::of(own.size().min(other.size()));
        let (mut cache, mut axis, mut errors) = (ManifoldCache::default(), SeparatingAxis::default(), 0.0);
        let (mut lower, spin) = (Placed::new(other, direction(random), DQuat::IDENTITY), direction(random));
        for step in 0..200 {
            // The gap swings through zero.
            let time = f64::from(step) / 100.0;
            let upper = Placed::new(own, DVec3::ZERO, DQuat::from_scaled_axis(spin * time * time));
            for _ in 0..4 {
                let exact = separate(&upper, &lower, scale.skin());
                lower.centre += exact.normal * (exact.distance - 0.015 * scale.size * (5.0 * time).cos());
            }
            let exact = separate(&upper, &lower, scale.skin()).distance;
            let found = update(&mut cache, &upper, &lower, DVec3::ZERO);
            let gap = found.iter().map(|manifold| manifold.deepest().gap).fold(1.0, f64::min);
            // Now and then a normal is only the best nearby.
            assert!((gap - exact).abs() < 0.6 * scale.margin(), "{gap} for {exact} at step {step}");
            errors += (gap - exact).abs();
            assert!(exact > 0.0 || axis.clearance(&upper, &lower, 0.0, scale).is_none());
        }
        assert!(errors / 200.0 < scale.slop(), "{errors}");
    }
}

#[test]
fn seams_and_inner_edges_give_no_normals() {
    let flat = Mesh::of_heights(Grid { size: [6.0; 2], columns: 13 }, &[0.25; 169]).unwrap();
    for floor in [Solid::Mesh(Arc::new(flat)), tiles(12)] {
        for (solid, height) in [(CUBE, 0.25), (BALL, 0.3), (WHEEL, 0.4)] {
            let upper = Placed::new(&solid, DVec3::ZERO, DQuat::from_rotation_arc(DVec3::Y, DVec3::Z));
            let (mut cache, travel) = (ManifoldCache::default(), DVec3::X * 0.037);
            for step in -50..50 {
                let lower = Placed::new(&floor, (travel * f64::from(step)).with_y(-0.24 - height), DQuat::IDENTITY);
                let found = update(&mut cache, &upper, &lower, travel);
                assert!(found.len() == 1 && found[0].normal.y > 1.0 - 1e-6, "{solid:?} at {step}: {found:?}");
                let is_corner = |point: &Point| point.position.abs().abs_diff_eq(DVec3::splat(0.25), 1e-3);
                assert!(
                    solid != CUBE || found[0].points.len() == 4 && found[0].points.iter().all(is_corner),
                    "{found:?}"
                );
            }
        }
    }
}

#[test]
fn a_fast_body_is_stopped_by_what_it_hits_and_not_by_what_it_misses() {
    for (solid, (aside, hits)) in [CUBE, BALL].iter().flat_map(|solid| [(solid, (0.4, true)), (solid, (0.6, false))]) {
        let (upper, travel) = (Placed::new(solid, DVec3::ZERO, DQuat::IDENTITY), DVec3::X * 5.0);
        let lower = Placed::new(&CUBE, DVec3::new(-2.0, aside, 0.0), DQuat::IDENTITY);
        let found = update(&mut ManifoldCache::default(), &upper, &lower, travel);
        let stops = |manifold: &Manifold| manifold.normal.dot(travel) > manifold.deepest().gap;
        assert_eq!(found.iter().any(stops), hits, "{solid:?} at {aside}");
    }
}
