//! Centres of mass, inertias, locks and gravity scales.

use std::f64::consts::TAU;

use stiction::{Body, Link, Scene};

use crate::fixture::*;

#[test]
fn a_pendulum_swings_about_its_own_centre_of_mass() {
    let body = Body::sphere(1.0).name("bob").mass(2.0).centre_of_mass([0.02, -0.5, 0.0]).inertia([0.3; 3]);
    let scene = Scene::new().with(body).link(Link::hinge(["bob"], [0.0, 0.0, 1.0]).pivot([0.0; 3]));
    let spins: Vec<f64> =
        World::new(scene.clone()).watch(8.0).map(|frame| frame.get("bob").angular_velocity().z).collect();
    // T = 2π √((I + m d²) / m g d).
    let arm = 0.5_f64.hypot(0.02);
    let expected = TAU * ((0.3 + 2.0 * arm * arm) / (2.0 * GRAVITY * arm)).sqrt();
    assert!((period(&spins, FRAME) / expected - 1.0).abs() < 0.005);
    assert_resumes(scene, 0.5);
}

#[test]
fn a_low_slung_crate_tips_when_its_weight_passes_its_edge() {
    // tan θ = half the width over the height of the centre of mass.
    let limit = (0.2_f64 / 0.4).atan();
    for (share, tips) in [(0.98, false), (1.02, true)] {
        let slope = Slope::new(share * limit);
        let body = Body::cuboid([0.4, 2.0, 1.0]).name("crate").centre_of_mass([0.0, -0.6, 0.0]).mass(10.0);
        let body = body.inertia([1.0; 3]).rotation(slope.rotation).at(slope.normal);
        let frame = run(made_of(slope.scene(), stiction::Material::new().friction(1.0, 0.9)).with(body), 2.0);
        assert_eq!(frame.get("crate").rotation().angle_between(slope.rotation) > 0.05, tips);
    }
}

#[test]
fn a_lock_and_a_gravity_scale_shape_a_fall() {
    let body = Body::sphere(0.1).name("ball").gravity_scale(0.5).lock_translation([true, false, false]);
    let scene = Scene::new().gravity([4.0, -8.0, 0.0]).with(body);
    // Half of g t² / 2, along the free axis alone.
    let position = run(scene.clone(), 1.0).get("ball").position();
    assert!(position.distance([0.0, -2.0, 0.0].into()) < 1e-4, "{position}");
    assert_resumes(scene, 0.5);
}

#[test]
fn a_ball_that_cannot_turn_slides_as_a_block() {
    let scene = scene_of(
        r#"bodies = [
            { shape = "plane" },
            { name = "ball", shape = { sphere = 0.5 }, position = [0, 0.5, 0], velocity = [3, 0, 0], lock_rotation = true },
        ]"#,
    );
    // v² / 2 μ g.
    let travel = run(scene, 2.0).get("ball").position().x;
    assert!((travel - 9.0 / GRAVITY).abs() < 0.005, "{travel}");
}

#[test]
fn an_impossible_inertia_is_refused_by_name() {
    let error = Scene::new().with(Body::sphere(1.0).inertia([1.0, 1.0, 3.0])).check().unwrap_err().to_string();
    assert!(error.contains("inertia"), "{error}");
}

#[test]
fn each_part_has_its_own_material_and_groups() {
    let scene = scene_of(
        r#"
        materials = { slick = { kinetic_friction = 0.02 } }
        [[bodies]]
        shape = "plane"
        collides_with = [0]
        [[bodies]]
        name = "sledge"
        position = [0, 0.05, 0]
        velocity = [2, 0, 0]
        shape.compound = [
            { shape = { box = [1, 0.1, 1] }, material = "slick" },
            { shape = { box = [1, 0.1, 1] }, position = [0, 0.1, 0] },
            { shape = { sphere = 0.2 }, groups = [1] },
        ]"#,
    );
    // v² / 2 μ g on its runner, with μ = √(0.02 × 0.5). The ball passes through the ground.
    let position = run(scene, 3.0).get("sledge").position();
    assert!(position.distance([2.0 / (0.1 * GRAVITY), 0.05, 0.0].into()) < 2e-3, "{position}");
}

#[test]
fn an_impact_gives_its_impulse() {
    let ball = Body::sphere(0.5).mass(2.0).at([0.0, 1.0, 0.0]).velocity([0.0, -4.0, 0.0]);
    let frame = run(Scene::new().gravity([0.0; 3]).with(Body::ground()).with(ball), 1.0);
    // m v, as it does not bounce.
    let impulse = frame.events().iter().find_map(stiction::Event::impulse).unwrap();
    assert!((impulse - 8.0).abs() < 1e-3, "{impulse}");
}

#[test]
fn a_landing_on_a_body_that_is_held_up_gives_all_its_impulse() {
    for fall in [1.22, 1.25, 1.27] {
        let below = Body::cuboid([1.0; 3]).mass(100.0).at([0.0, 0.5, 0.0]);
        let above = Body::cuboid([0.5; 3]).mass(100.0).at([0.0, 1.25 + fall, 0.0]);
        let frame = run(Scene::new().with(Body::ground()).with(below).with(above), 1.0);
        // m √(2 g h), to within a frame of its weight.
        let impulse = frame.events().iter().filter_map(stiction::Event::impulse).fold(0.0, f64::max);
        assert!((impulse / 100.0 - (2.0 * GRAVITY * fall).sqrt()).abs() < GRAVITY * FRAME, "{fall}: {impulse}");
    }
}

#[test]
fn two_runners_share_the_load_of_a_sledge_that_slides() {
    for [rear, front] in [[0.1, 0.5], [0.5, 0.1], [0.0, 0.5]] {
        let scene = scene_of(&format!(
            r#"
            world.combine = "min"
            materials = {{ rear.kinetic_friction = {rear}, front.kinetic_friction = {front} }}
            [[bodies]]
            shape = "plane"
            [[bodies]]
            name = "sledge"
            position = [0, 0.02, 0]
            velocity = [5, 0, 0]
            shape.compound = [
                {{ shape.box = [0.6, 0.04, 0.2], position = [-0.5, 0, 0], material = "rear" }},
                {{ shape.box = [0.6, 0.04, 0.2], position = [0.5, 0, 0], material = "front" }},
            ]"#
        ));
        // Even pressure shifts load to the front by the friction's moment, over the runners' second moment of area.
        let (mean, half) = ((rear + front) / 2.0, (front - rear) / 2.0);
        let expected = mean / (1.0 - half * 0.02 * 0.5 / (0.25 + 0.03)) * GRAVITY;
        let slowing = 5.0 - run(scene.clone(), 1.0).get("sledge").velocity().x;
        assert_near!(slowing, expected, 0.003 * expected);
        let grip = &crate::why::why(scene, "sledge", 0.5).contacts[0];
        assert_near!(grip.kinetic_limit, grip.friction, 0.005 * grip.friction);
    }
}
