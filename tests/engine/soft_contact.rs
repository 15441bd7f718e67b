//! Contacts that push in proportion to their depth.

use std::f64::consts::TAU;

use stiction::{Action, Body, DVec3, Material, Scene};

use crate::fixture::*;

fn mat(stiffness: f64, damping: f64) -> Scene {
    Scene::new().material("foam", Material::new().soft(stiffness, damping)).with(Body::ground().material("foam"))
}

#[test]
fn a_body_rests_at_its_weight_over_the_stiffness() {
    let shapes = [
        (Body::cuboid([1.0, 0.2, 1.0]), 0.1),
        (Body::sphere(0.3), 0.3),
        (Body::cylinder(0.4, 0.2), 0.1),
        (Body::point(), 0.0),
    ];
    for (body, height) in shapes {
        for stiffness in [500.0, 2e4, 1e8] {
            let world = World::new(
                mat(stiffness, f64::sqrt(stiffness * MASS))
                    .with(body.clone().name("body").mass(MASS).at([0.0, height, 0.0])),
            );
            let frame = world.run(4.0);
            assert_near!(height - frame.get("body").position().y, WEIGHT / stiffness, 1e-3 * WEIGHT / stiffness + 1e-8);
            assert_eq!(world.run(1.0).statistics().wake_ups(), frame.statistics().wake_ups());
        }
    }
}

#[test]
fn with_no_damping_it_bobs_with_the_period_of_a_spring() {
    let depth = WEIGHT / 400.0;
    let world = World::new(mat(400.0, 0.0).with(block().at([0.0, 0.1 - depth / 2.0, 0.0])));
    let heights: Vec<f64> = world.watch(5.0).map(|frame| frame.get("block").position().y - 0.1 + depth).collect();
    assert_near!(period(&heights, FRAME), TAU * f64::sqrt(MASS / 400.0), 1e-3);
    assert_near!(heights[240..].iter().copied().fold(0.0, f64::max), depth / 2.0, 0.02 * depth);
}

#[test]
fn friction_follows_the_springs_load() {
    // Let go at twice its resting depth, it is first pressed with twice its weight.
    let sunk = block().at([0.0, 0.1 - 2.0 * WEIGHT / 1000.0, 0.0]).velocity([5.0, 0.0, 0.0]);
    let frames: Vec<_> = World::new(mat(1000.0, 0.0).rate(600.0).with(sunk)).watch(0.1).collect();
    assert_near!(frames[0].load("block", "ground"), 2.0 * WEIGHT, 0.01 * WEIGHT);
    for contact in frames.iter().map(|frame| frame.contact("block", "ground").unwrap()) {
        assert_near!(contact.friction(), KINETIC * contact.normal_load(), 1e-6);
    }
    for (share, moves) in [(0.99, false), (1.01, true)] {
        let push = Action::force(DVec3::X * share * STATIC * WEIGHT);
        let frame = run(mat(2e4, 300.0).with(block()).action(1.0, "block", push), 2.0);
        assert_eq!(frame.get("block").velocity().x > 0.5, moves);
    }
}

#[test]
fn each_soft_contact_of_a_stack_sinks_by_what_it_bears() {
    let frame = run(with_stack(made_of(ground(), Material::new().soft(2000.0, 150.0)), "slab", 3, 0.0), 5.0);
    assert_near!(frame.get("slab-2").position().y, 1.25 - (3.0 + 2.0 + 1.0) * GRAVITY / 2000.0, 1e-4);
}

#[test]
fn bodies_that_relax_sink_as_deep() {
    let mut scene = mat(500.0, 30.0);
    for (name, next, place) in [("a", "b", [0.0, 0.0]), ("b", "c", [2.0, 0.0]), ("c", "a", [0.0, 2.0])] {
        scene = scene
            .with(block().name(name).at([place[0], 0.1, place[1]]))
            .link(stiction::Link::spring([name, next], 10.0));
    }
    let frame = run(scene, 3.0);
    assert!(frame.statistics().relaxed_solves() > 0);
    assert_near!(0.1 - frame.get("a").position().y, WEIGHT / 500.0, 0.02 * WEIGHT / 500.0);
}

#[test]
fn a_point_that_plunges_into_a_soft_height_field_comes_back_to_rest_in_it() {
    let field = Body::height_field([10.0, 10.0], vec![vec![0.0; 2]; 2]).material("foam");
    let scene = Scene::new().material("foam", Material::new().soft(1000.0, 20.0)).with(field);
    let frame = run(scene.with(Body::point().name("point").mass(1.0).at([0.3, 2.0, 0.1])), 4.0);
    assert_near!(frame.get("point").position(), DVec3::new(0.3, -GRAVITY / 1000.0, 0.1), 1e-5);
}

#[test]
fn bodies_that_tumble_onto_soft_hills_stay_on_them() {
    use rand::{Rng, SeedableRng};
    for seed in 0..30 {
        let mut random = rand::rngs::StdRng::seed_from_u64(seed);
        let mut vector = |size: f64| DVec3::from_array([0; 3].map(|_| random.random_range(-size..size)));
        let heights: Vec<Vec<f64>> = (0..9).map(|_| (0..9).map(|_| vector(0.1).x).collect()).collect();
        let body = match seed % 3 {
            0 => Body::cuboid([0.3, 0.25, 0.35]),
            1 => Body::cylinder(0.15, 0.25),
            _ => Body::hull((0..16).map(|_| vector(0.22)).collect::<Vec<_>>()),
        };
        let body = body.name("body").mass(2.0).at(DVec3::Y * 0.6 + vector(0.1)).turned(vector(1.0), 50.0);
        let scene = Scene::new().material("foam", Material::new().soft(5000.0, 20.0));
        let frame = run(scene.with(Body::height_field([8.0; 2], heights).material("foam")).with(body), 2.0);
        assert!(frame.body("body").is_ok_and(|body| (-0.1..0.6).contains(&body.centre().y)), "seed {seed}");
    }
}
