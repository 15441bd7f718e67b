use std::f64::consts::{PI, TAU};

use stiction::{Action, Body, DVec3, EventKind, Link, Scene, SoftBody};

use crate::fixture::*;

fn point(name: &str, mass: f64, x: f64) -> Body {
    Body::point().name(name).mass(mass).at([x, 0.0, 0.0])
}

/// A mass of 1 kg, let go 0.1 m from where its spring is at rest.
fn oscillator(stiffness: f64, damping: f64) -> World {
    let spring = Link::spring(["mass"], stiffness).pivot(DVec3::ZERO).length(1.0).damping(damping);
    World::new(space().with(point("mass", 1.0, 1.1)).link(spring))
}

fn stretches(world: &World, seconds: f64) -> Vec<f64> {
    world.watch(seconds).map(|frame| frame.get("mass").position().x - 1.0).collect()
}

fn amplitude(values: &[f64]) -> f64 {
    values.iter().fold(0.0, |most, value| value.abs().max(most))
}

#[test]
fn a_mass_on_a_spring_has_its_period_and_keeps_its_swing() {
    for stiffness in [10.0, 100.0, 3000.0] {
        let (stretches, expected) = (stretches(&oscillator(stiffness, 0.0), 10.0), TAU / f64::sqrt(stiffness));
        assert_near!(period(&stretches, FRAME), expected, 0.002 * expected, "at {stiffness} N/m");
        assert_near!(amplitude(&stretches[480..]), 0.1, 0.001);
    }
}

#[test]
fn a_damped_swing_dies_away_at_its_rate() {
    // x = x₀ e^(-γt) (cos ωt + γ/ω sin ωt), with γ = c/2m and ω² = k/m - γ².
    let (decay, turning) = (0.5, f64::sqrt(25.0 - 0.25));
    let expected = 0.1 * f64::exp(-decay * 3.0) * ((turning * 3.0).cos() + decay / turning * (turning * 3.0).sin());
    assert_near!(stretches(&oscillator(25.0, 1.0), 3.0)[179], expected, 2e-4);
}

#[test]
fn two_masses_swing_with_their_reduced_mass_about_a_still_centre() {
    let spring = Link::spring(["light", "heavy"], 30.0).length(1.0);
    let world = World::new(space().with(point("light", 1.0, 1.2)).with(point("heavy", 3.0, 0.0)).link(spring));
    let frames: Vec<_> = world.watch(5.0).collect();
    let stretches: Vec<f64> = frames.iter().map(|frame| frame.link("link-1").unwrap().extent() - 1.0).collect();
    assert_near!(period(&stretches, FRAME), TAU * f64::sqrt(0.75 / 30.0), 1e-3);
    assert_near!(momentum(&frames[299]), DVec3::ZERO, 1e-9);
}

#[test]
fn a_spring_of_any_stiffness_or_damping_gains_no_energy() {
    for (stiffness, damping) in [(2e4, 0.0), (1e6, 0.0), (1e12, 0.0), (1e20, 1e20), (100.0, 1e4)] {
        let stretches = stretches(&oscillator(stiffness, damping), 2.0);
        assert!(amplitude(&stretches) <= 0.1 + 1e-9, "at {stiffness} N/m and {damping} N·s/m");
    }
}

#[test]
fn a_hanging_mass_rests_where_the_spring_bears_its_weight() {
    let spring = Link::spring(["mass"], 200.0).name("spring").pivot([0.0, 1.0, 0.0]).damping(20.0);
    let world = World::new(Scene::new().with(point("mass", MASS, 0.0)).link(spring));
    let frame = world.run(6.0);
    assert_near!(frame.get("mass").position().y, -WEIGHT / 200.0, 1e-6);
    assert_near!(frame.link("spring").unwrap().force(), DVec3::Y * WEIGHT, 1e-4);
    assert_eq!(world.run(1.0).statistics().wake_ups(), frame.statistics().wake_ups());
}

#[test]
fn a_block_pulled_through_a_spring_sticks_and_slips_on_time() {
    let slips = run(built_in("stick-slip"), 4.0).times(EventKind::Slipped, "block");
    // It slips at k v t = μₛ m g. It then swings through π + 2 atan(v ω / (Δμ g)) radians, and sticks for 2 Δμ m g / k v.
    let (first, excess) = (0.6 * GRAVITY / 10.0, 0.2 * GRAVITY);
    let repeat = (PI + 2.0 * f64::atan(0.1 * 10.0 / excess)) / 10.0 + 2.0 * excess / 10.0;
    assert_near!(slips[0], first, 0.02 * first);
    assert_eq!(slips.len(), 5);
    slips.windows(2).for_each(|pair| assert_near!(pair[1] - pair[0], repeat, 0.02 * repeat));
}

#[test]
fn a_point_rests_on_the_ground_and_slides_as_a_block_does() {
    let frame = run(ground().with(point("point", 1.0, 0.0).velocity([3.0, 0.0, 0.0])), 1.5);
    assert_near!(frame.get("point").position(), DVec3::X * stopping_distance(3.0, KINETIC), 1e-3);
}

#[test]
fn a_soft_block_falls_bounces_and_rests_on_its_weight() {
    for (stiffness, damping) in [(2000.0, 4.0), (1e12, 0.0)] {
        let block =
            SoftBody::grid("block", [0.0, 0.5, 0.0], [0.4, 0.9, 0.4], [2; 3]).mass(MASS).springs(stiffness, damping);
        let world = World::new(ground().with_soft(&block).unwrap());
        let landing = world.run(0.35).times(EventKind::ContactBegan, "block-0-0-0")[0];
        assert_near!(landing, f64::sqrt(1.0 / GRAVITY), 2.0 * FRAME);
        let heights: Vec<f64> = world.watch(0.7).map(|frame| frame.get("block-0-0-0").position().y).collect();
        assert!((0.01..0.5).contains(&amplitude(&heights)), "it bounces, and lower than it fell");
        let frame = world.run(8.0);
        assert!(frame.bodies().all(|body| body.is_resting()));
        assert_near!(frame.get("ground").contact_force().y, -WEIGHT, 0.02 * WEIGHT);
        assert_eq!(world.run(1.0).statistics().wake_ups(), frame.statistics().wake_ups());
    }
}

#[test]
fn each_spring_of_a_hanging_rope_stretches_by_the_weight_below_it() {
    let rope = SoftBody::rope("rope", DVec3::ZERO, [0.0, -1.0, 0.0], 11).mass(1.1).springs(500.0, 40.0).pin([0; 3]);
    let frame = run(Scene::new().with_soft(&rope).unwrap(), 5.0);
    // The points are 0.1 kg each, and 10 + 9 + ... + 1 of them hang from the ten springs.
    assert_near!(frame.get("rope-10").position().y, -1.0 - 55.0 * 0.1 * GRAVITY / 500.0, 1e-5);
    assert_eq!(frame.statistics().relaxed_solves(), 0);
}

#[test]
fn a_cloth_hangs_its_whole_weight_on_its_pins() {
    let cloth = SoftBody::grid("cloth", DVec3::ZERO, [1.0, 0.0, 1.0], [4, 1, 4]).mass(1.6).springs(200.0, 3.0);
    let pinned = [[0, 0, 0], [3, 0, 0], [0, 0, 3], [3, 0, 3]].into_iter().fold(cloth, SoftBody::pin);
    let frame = run(Scene::new().with_soft(&pinned.drag(stiction::Drag::new().linear(8.0))).unwrap(), 6.0);
    let is_pinned = |name: &str| frame.get(name).mass().is_none();
    let lift = |link: stiction::LinkState<'_>| match link.bodies() {
        (first, _) if is_pinned(first) => -link.force().y,
        (_, Some(second)) if is_pinned(second) => link.force().y,
        _ => 0.0,
    };
    assert_near!(frame.links().map(lift).sum::<f64>(), 1.2 * GRAVITY, 0.01 * GRAVITY);
    assert!(frame.get("cloth-1-0-1").is_resting());
}

#[test]
fn a_loop_of_springs_keeps_its_momentum_and_its_energy() {
    let mut scene = space();
    for (name, next, place) in [("a", "b", 0.0), ("b", "c", 1.0), ("c", "a", 2.0)] {
        let body = point(name, 1.0 + place, 0.0).at([place, place * place, 0.0]).velocity([place, 1.0 - place, 2.0]);
        scene = scene.with(body).link(Link::spring([name, next], 50.0));
    }
    let world = World::new(scene);
    let first = world.step(0);
    let energy = |frame: &stiction::Frame| {
        let stretches = frame.links().zip(first.links()).map(|(now, then)| now.extent() - then.extent());
        let moving = frame.bodies().map(|body| body.mass().unwrap() * body.velocity().length_squared() / 2.0);
        moving.chain(stretches.map(|stretch| 25.0 * stretch * stretch)).sum::<f64>()
    };
    let last = world.run(10.0);
    assert_near!(momentum(&last), momentum(&first), 1e-9);
    assert_near!(energy(&last), energy(&first), 0.02 * energy(&first));
}

#[test]
fn a_poke_gives_a_soft_block_no_more_energy_than_it_brings() {
    let energy = |frame: &stiction::Frame| frame.bodies().map(|body| body.velocity().length_squared()).sum::<f64>();
    for stiffness in [100.0, 1e3, 1e4, 1e6] {
        let block = SoftBody::grid("block", DVec3::ZERO, [0.2; 3], [2; 3]).mass(0.24).springs(stiffness, 0.0);
        // Before its springs first act, and after.
        for wait in [0, 20] {
            let world = World::new(space().with_soft(&block).unwrap());
            world.step(wait);
            world.act("block-0-0-0", Action::impulse([0.03, 0.0, 0.0]));
            for frame in world.watch(0.5) {
                assert!(energy(&frame) <= 1.02, "{stiffness} N/m, frame {}: {}", frame.number(), energy(&frame));
            }
        }
        let point = |index: u32| {
            let place = DVec3::from_array([1, 2, 4].map(|bit| f64::from(index / bit % 2)));
            Body::point().name(index.to_string()).mass(0.03).at(place * 0.2).velocity([f64::from(index == 0), 0.0, 0.0])
        };
        let pairs = (0..8).flat_map(|first| (0..first).map(move |second| [first, second].map(|end| end.to_string())));
        let scene = (0..8).map(point).fold(space(), Scene::with);
        let scene = pairs.map(|pair| Link::spring(pair, stiffness)).fold(scene, Scene::link);
        assert!(World::new(scene).watch(0.5).all(|frame| energy(&frame) <= 1.02), "{stiffness} N/m, from the start");
    }
}
