use stiction::{Action, Body, DVec3, Frame, Link, Scene};

use crate::fixture::*;

/// Wheels of 1 kg on axles along y, of which the first may have a motor.
fn train(radii: &[f64], meshes: impl IntoIterator<Item = (usize, usize)>, motor: (f64, f64)) -> Scene {
    let mut scene = Scene::new();
    for (index, radius) in radii.iter().enumerate() {
        let (name, strength) = (format!("wheel-{index}"), if index == 0 { motor.1 } else { 0.0 });
        scene = scene.with(Body::cylinder(*radius, 0.05).name(&name).mass(1.0).at([index as f64, 0.0, 0.0]));
        scene = scene.link(Link::hinge([name], DVec3::Y).motor(motor.0, strength));
    }
    let gear = |(first, second)| Link::gear([format!("wheel-{first}"), format!("wheel-{second}")]);
    meshes.into_iter().map(gear).fold(scene, Scene::link)
}

fn spin(frame: &Frame, index: usize) -> f64 {
    frame.get(&format!("wheel-{index}")).angular_velocity().y
}

#[test]
fn a_train_of_fifty_turns_in_the_first_frame_at_its_ratios() {
    let radii: Vec<f64> = (0..50).map(|index| 0.1 + 0.05 * f64::from(index % 7)).collect();
    let meshes = || (0..49).map(|index| (index, index + 1));
    let driven = World::new(train(&radii, meshes(), (3.0, 1e4))).step(1);
    let struck = World::new(train(&radii, meshes(), (0.0, 0.0)).action(
        0.0,
        "wheel-20",
        Action::angular_impulse([0.0, 1.0, 0.0]),
    ))
    .step(1);
    // Every rim has one speed, and each wheel feels like half its mass there.
    for (frame, rim) in [(driven, 3.0 * radii[0]), (struck, 1.0 / radii[20] / 25.0)] {
        for (index, radius) in radii.iter().enumerate() {
            let expected = rim / radius * if index % 2 == 0 { 1.0 } else { -1.0 };
            assert_near!(spin(&frame, index), expected, 1e-3 * expected.abs(), "for wheel {index}");
        }
    }
}

#[test]
fn a_grid_with_loops_gets_there_within_three_frames() {
    let across = (0..16).filter(|index| index % 4 < 3).map(|index| (index, index + 1));
    let world = World::new(train(&[0.2; 16], across.chain((0..12).map(|index| (index, index + 4))), (2.0, 1e4)));
    for (frames, tolerance) in [(3, 0.01), (10, 1e-5)] {
        let frame = world.step(frames);
        for index in 0..16 {
            assert_near!(spin(&frame, index), if (index + index / 4) % 2 == 0 { 2.0 } else { -2.0 }, tolerance);
        }
    }
}

#[test]
fn a_ring_of_three_jams_against_a_motor_or_a_blow() {
    let ring = |strength: f64| train(&[0.2; 3], [(0, 1), (1, 2), (2, 0)], (2.0, strength));
    for scene in [ring(10.0), ring(0.0).action(0.0, "wheel-0", Action::set_angular_velocity([0.0, 5.0, 0.0]))] {
        let world = World::new(scene);
        let (early, late) = (world.step(5), world.run(1.0));
        for (before, after) in early.bodies().zip(late.bodies()) {
            assert_near!(after.angular_velocity(), DVec3::ZERO, 1e-6);
            assert_near!(after.rotation() * DVec3::X, before.rotation() * DVec3::X, 1e-6);
        }
    }
}

#[test]
fn a_gear_multiplies_torque_by_its_ratio() {
    let scene = train(&[0.1, 0.4], [(0, 1)], (0.0, 0.0)).action(0.0, "wheel-0", Action::torque([0.0, 1.0, 0.0]));
    let frame = run(scene.action(0.0, "wheel-1", Action::torque([0.0, 4.0, 0.0])), 1.0);
    assert_near!(spin(&frame, 0), 0.0, 1e-5);
}

#[test]
fn a_jammed_ring_rests_and_says_nothing() {
    let world = World::new(train(&[0.5; 3], [(0, 1), (1, 2), (2, 0)], (2.0, 10.0)));
    assert_eq!(world.run(2.0).statistics().wake_ups(), world.run(1.0).statistics().wake_ups());
}

#[test]
fn a_gear_turns_about_its_wheels_hinges_wherever_they_are_listed() {
    let wheel = |name: &str, radius: f64| Body::sphere(radius).name(name).mass(1.0).at([4.0 * radius, 0.0, 0.0]);
    let scene = Scene::new().with(wheel("large", 0.5)).with(wheel("small", 0.25)).link(Link::gear(["large", "small"]));
    let scene =
        scene.link(Link::hinge(["large"], DVec3::Z).motor(2.0, 10.0)).link(Link::hinge(["small"], DVec3::NEG_Z));
    assert_near!(run(scene, 1.0).get("small").angular_velocity(), DVec3::Z * -4.0, 1e-6);
}
