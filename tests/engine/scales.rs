//! The same mechanics under any gravity, at any frame rate and at any size.

use stiction::{Body, DQuat, DVec3, Scene};

use crate::fixture::*;

#[test]
fn a_thrown_body_follows_its_parabola_under_any_gravity() {
    let velocity = DVec3::new(1.0, 5.0, -2.0);
    for gravity in [DVec3::NEG_Y * GRAVITY, DVec3::new(3.0, 1.0, -2.0), DVec3::ZERO] {
        let frame = run(Scene::new().gravity(gravity).with(ball().at(DVec3::ZERO).velocity(velocity)), 2.0);
        assert_near!(frame.get("ball").position(), velocity * 2.0 + gravity * 2.0, 1e-9);
        assert_near!(frame.get("ball").velocity(), velocity + gravity * 2.0, 1e-9);
    }
}

#[test]
fn a_slow_drift_without_gravity_is_not_taken_for_rest() {
    let frame = run(space().with(ball().velocity([1e-3, 0.0, 0.0])), 20.0);
    assert_near!(frame.get("ball").position().x, 0.02, 1e-9);
}

#[test]
fn stacks_stand_and_blocks_slide_under_sideways_and_upward_gravity() {
    for up in [DVec3::X, DVec3::NEG_Y, DVec3::new(1.0, -2.0, 2.0) / 3.0] {
        let turn = DQuat::from_rotation_arc(DVec3::Y, up);
        let place = |name: &str, position: [f64; 3]| block().name(name).rotation(turn).at(turn * DVec3::from(position));
        let scene = Scene::new().gravity(-up * GRAVITY).with(Body::ground().rotation(turn));
        let scene = scene.with(place("top", [0.0, 0.3, 0.0])).with(place("base", [0.0, 0.1, 0.0]));
        let frame = run(scene.with(place("slider", [2.0, 0.1, 0.0]).velocity(turn * DVec3::X * 4.0)), 2.0);
        assert_near!(frame.load("base", "ground"), 2.0 * WEIGHT, 1e-3);
        assert_near!(frame.get("top").position(), up * 0.3, 1e-6);
        assert_near!(
            frame.get("slider").position(),
            turn * DVec3::new(2.0 + stopping_distance(4.0, KINETIC), 0.1, 0.0),
            1e-3
        );
    }
}

#[test]
fn the_stopping_distance_holds_from_15_to_1000_frames_a_second() {
    for rate in [15.0, 240.0, 1000.0] {
        let frame = run(ground().rate(rate).with(block().velocity([4.0, 0.0, 0.0])), 2.0);
        // The stop falls inside a frame, over which speed is taken to fall evenly: at most μ g dt² / 8 too far.
        let tolerance = KINETIC * GRAVITY / (8.0 * rate * rate) + 1e-5;
        assert_near!(frame.get("block").position().x, stopping_distance(4.0, KINETIC), tolerance, "at {rate} Hz");
    }
}

/// Drops three cubes onto each other, from gaps of half their size.
fn assert_dropped_cubes_stack(size: f64, rate: f64) {
    let cube = |level: u8| {
        let position = DVec3::new(0.05 * f64::from(level), 1.0 + 1.5 * f64::from(level), 0.0) * size;
        Body::cuboid([size; 3]).name(level.to_string()).at(position)
    };
    let frame = run((0..3).map(cube).fold(ground().rate(rate), Scene::with), 2.0 + 2.0 * size.sqrt());
    for level in 0..3 {
        let cube = frame.get(&level.to_string());
        assert_near!(cube.position().y / size, 0.5 + f64::from(level), 5e-3, "for {size} m at {rate} Hz");
        assert!(cube.is_resting(), "for {size} m at {rate} Hz");
    }
    let weight = 3.0 * 1000.0 * size.powi(3) * GRAVITY;
    assert_near!(frame.load("0", "ground"), weight, 0.01 * weight, "for {size} m at {rate} Hz");
}

#[test]
fn dropped_cubes_stack_from_15_to_1000_frames_a_second() {
    for rate in [15.0, 60.0, 1000.0] {
        assert_dropped_cubes_stack(1.0, rate);
    }
}

#[test]
fn dropped_cubes_stack_from_a_centimetre_to_100_metres() {
    for size in [100.0, 0.1, 0.01] {
        assert_dropped_cubes_stack(size, 60.0);
    }
}

#[test]
fn the_stopping_distance_holds_from_a_centimetre_to_100_metres() {
    for (size, speed) in [(0.01, 1.0), (100.0, 40.0)] {
        let cube = Body::cuboid([size; 3]).name("cube").at([0.0, size / 2.0, 0.0]).velocity([speed, 0.0, 0.0]);
        let distance = stopping_distance(speed, KINETIC);
        let frame = run(ground().with(cube), 10.0);
        assert_near!(frame.get("cube").position(), DVec3::new(distance, size / 2.0, 0.0), 2e-3 * distance);
    }
}

#[test]
fn a_small_block_slides_truly_on_a_vast_floor() {
    let floor = Body::cuboid([1e5, 10.0, 1e5]).fixed().at([0.0, -5.0, 0.0]);
    let cube = Body::cuboid([0.01; 3]).name("cube").at([0.0, 0.005, 0.0]).velocity([1.0, 0.0, 0.0]);
    let frame = run(Scene::new().with(floor).with(cube), 1.0);
    assert_near!(frame.get("cube").position(), DVec3::new(stopping_distance(1.0, KINETIC), 0.005, 0.0), 2e-4);
}
