//! Temperatures.

use stiction::{Action, Body, DVec3, Frame, Material, Scene};

use crate::fixture::*;

fn temperature(frame: &Frame, name: &str) -> f64 {
    frame.get(name).temperature().unwrap()
}

/// What bodies hold, and what the air has taken.
fn heat(frame: &Frame) -> f64 {
    frame.bodies().map(|body| body.heat_gained() + body.heat_leaked()).sum()
}

#[test]
fn a_brakes_energy_balances() {
    let world = World::new(built_in("brake"));
    let spinning = |frame: &Frame| 20.0 * 0.25 * 0.25 / 4.0 * frame.get("disc").angular_velocity().length_squared();
    for _ in 0..6 {
        let frame = world.run(2.0);
        let warming =
            20.0 * 470.0 * (temperature(&frame, "disc") - 20.0) + 0.03 * 800.0 * (temperature(&frame, "pad") - 20.0);
        let leaked: f64 = frame.bodies().map(|body| body.heat_leaked()).sum();
        assert_near!(spinning(&frame) + warming + leaked, 12_500.0, 12.5, "at {} s", frame.time());
        assert_near!(heat(&frame), frame.friction_heat(), 1e-6);
    }
    assert!(world.step(0).get("disc").is_resting());
}

#[test]
fn friction_warms_both_bodies_by_their_materials() {
    let solid = |conductivity: f64| Material::new().conductivity(conductivity).specific_heat(500.0);
    let scene = Scene::new().heat(20.0, 0.0).material("quick", solid(9.0)).material("slow", solid(1.0));
    let scene = scene.pair("quick", "slow", Material::new().conductance(0.0)).with(Body::ground().material("slow"));
    let frame = run(scene.with(block().material("quick").velocity([4.0, 0.0, 0.0])), 1.5);
    // They share the 16 J as √9 to √1.
    assert_near!(temperature(&frame, "block"), 20.0 + 12.0 / (MASS * 500.0), 1e-7);
    assert_near!(frame.get("ground").heat_gained(), 4.0, 1e-4);
    assert_eq!(temperature(&frame, "ground"), 20.0);
}

#[test]
fn a_steady_slide_goes_on_warming_while_it_is_not_solved() {
    let towed = block().velocity(DVec3::X).name("block");
    let scene = ground().heat(20.0, 0.0).with(towed).action(0.0, "block", Action::force(DVec3::X * KINETIC * WEIGHT));
    let frame = run(scene, 10.0);
    assert_near!(heat(&frame), KINETIC * WEIGHT * 10.0, 1e-6);
    assert!(frame.statistics().exact_solves() < 200);
}

#[test]
fn two_bodies_in_contact_even_out_and_then_say_nothing() {
    let slab = |name: &str, mass: f64, y: f64, degrees: f64| {
        block().name(name).mass(mass).at([0.0, y, 0.0]).temperature(degrees)
    };
    let scene = made_of(space(), Material::new().specific_heat(10.0)).gravity([0.0, -GRAVITY, 0.0]).heat(20.0, 0.0);
    let scene = scene.pair("default", "default", Material::new().conductance(3.0));
    let world = World::new(scene.with(slab("cold", 3.0, 0.1, 0.0).fixed()).with(slab("hot", 1.0, 0.3, 100.0)));
    // The difference decays at G (1/C₁ + 1/C₂), about a mean of 25.
    let frame = world.run(2.5);
    assert_near!(temperature(&frame, "hot"), 25.0 + 75.0 * f64::exp(-0.4 * 2.5), 0.3);
    let settled = world.run(60.0);
    ["hot", "cold"].into_iter().for_each(|name| assert_near!(temperature(&settled, name), 25.0, 1e-3));
    let later = world.run(60.0);
    assert_eq!(later.statistics().wake_ups(), settled.statistics().wake_ups());
    assert_near!(heat(&later), 0.0, 1e-9);
}

#[test]
fn a_body_cools_by_newtons_law() {
    let scene = made_of(space(), Material::new().specific_heat(100.0)).heat(20.0, 10.0).with(ball().temperature(120.0));
    let rate = 10.0 * std::f64::consts::PI / 100.0;
    assert_near!(temperature(&run(scene, 3.0), "ball"), 20.0 + 100.0 * f64::exp(-rate * 3.0), 0.3);
}

#[test]
fn a_steady_flow_through_a_stack_is_silent() {
    let scene = made_of(Scene::new(), Material::new().specific_heat(10.0)).heat(20.0, 1.0);
    let scene =
        scene.pair("default", "default", Material::new().conductance(4.0)).with(Body::ground().temperature(120.0));
    let world = World::new(with_stack(scene, "slab", 2, 0.0));
    let frame = world.run(60.0);
    // Each slab's 4 m² lose as much for each kelvin as a contact passes, so they stand at 2/5 and 1/5 of the difference.
    assert_near!(temperature(&frame, "slab-0"), 60.0, 0.01);
    assert_near!(temperature(&frame, "slab-1"), 40.0, 0.01);
    assert_eq!(world.run(100.0).statistics().wake_ups(), frame.statistics().wake_ups());
}

#[test]
fn hot_friction_fades() {
    for (degrees, share) in [(90.0, 1.0), (150.0, 0.75), (500.0, 0.5)] {
        let scene = ground().heat(degrees, 0.0).material("lining", Material::new().fade(100.0, 200.0, 0.5));
        let frame = run(scene.with(block().material("lining").velocity([2.0, 0.0, 0.0])), 1.0);
        assert_near!(frame.get("block").position().x, stopping_distance(2.0, share * KINETIC), 1e-3);
    }
}

#[test]
fn a_world_with_no_heat_has_no_temperatures() {
    assert_eq!(run(ground().with(block()), 0.1).get("block").temperature(), None);
    assert!(ground().with(block().temperature(50.0)).check().unwrap_err().to_string().contains("heat = true"));
}
