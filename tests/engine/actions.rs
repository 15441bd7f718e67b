//! Each kind of action, by Newton's second law.

use std::time::Duration;

use stiction::{Action, DQuat, DVec3, Frame};

use crate::fixture::*;

/// That of [`ball`]: 2 m r² / 5.
const MOMENT: f64 = 0.1;

/// Acts on a ball that has come to rest in empty space, and runs on.
fn after(action: Action, seconds: f64) -> Frame {
    let world = World::new(space().with(ball().at(DVec3::ZERO)));
    world.run(1.0);
    world.act("ball", action);
    world.run(seconds)
}

#[test]
fn impulses_change_momentum_at_once() {
    let frame = after(Action::impulse([3.0, 0.0, -1.0]), 2.0);
    assert_near!(frame.get("ball").position(), DVec3::new(6.0, 0.0, -2.0), 1e-9);
    let frame = after(Action::angular_impulse([0.0, 0.2, 0.0]), 1.0);
    assert_near!(frame.get("ball").angular_velocity(), DVec3::Y * 0.2 / MOMENT, 1e-9);
    assert_near!(frame.get("ball").rotation().angle_between(DQuat::from_rotation_y(2.0)), 0.0, 1e-3);
}

#[test]
fn an_impulse_at_a_point_of_the_body_also_turns_it() {
    // A quarter turn about z puts the body's own x along the world's y.
    let scene = space().with(ball().turned(DVec3::Z, 90.0));
    let frame = run(scene.action(0.0, "ball", Action::impulse([1.0, 0.0, 0.0]).at_point([0.5, 0.0, 0.0])), 1.0);
    assert_near!(frame.get("ball").velocity(), DVec3::X, 1e-9);
    assert_near!(frame.get("ball").angular_velocity(), DVec3::Z * -0.5 / MOMENT, 1e-9);
}

#[test]
fn constant_forces_and_torques_accelerate_evenly() {
    assert_near!(after(Action::force([3.0, 0.0, 0.0]), 2.0).get("ball").position(), DVec3::X * 6.0, 1e-9);
    let frame = after(Action::torque([0.0, 0.0, 0.1]), 2.0);
    assert_near!(frame.get("ball").angular_velocity(), DVec3::Z * 0.2 / MOMENT, 1e-9);
}

#[test]
fn ramps_give_the_integral_of_their_force() {
    // F t + k t² / 2
    let frame = after(Action::force([1.0, 0.0, 0.0]).force_ramp([3.0, 0.0, 0.0]), 2.0);
    assert_near!(frame.get("ball").velocity(), DVec3::X * 8.0, 1e-9);
    let frame = after(Action::torque(DVec3::ZERO).torque_ramp([0.0, 0.1, 0.0]).lasting(Duration::from_secs(1)), 2.0);
    assert_near!(frame.get("ball").angular_velocity(), DVec3::Y * 0.05 / MOMENT, 1e-9);
}

#[test]
fn a_shove_gives_its_whole_impulse_however_short() {
    for milliseconds in [1, 10, 25, 100, 510] {
        let duration = Duration::from_millis(milliseconds);
        let frame = after(Action::force([100.0, 0.0, 0.0]).lasting(duration), 1.0);
        assert_near!(frame.get("ball").velocity().x, 100.0 * duration.as_secs_f64(), 1e-9);
    }
}

#[test]
fn a_shove_moves_a_resting_block_only_if_it_beats_static_friction() {
    // It gains (F / m - μ g) t, and then slides to a stop.
    let acceleration = 40.0 / MASS - KINETIC * GRAVITY;
    let slide = acceleration * 0.1 * 0.1 / 2.0 + stopping_distance(acceleration * 0.1, KINETIC);
    for (force, distance) in [(0.95 * STATIC * WEIGHT, 0.0), (40.0, slide)] {
        let shove = Action::force([force, 0.0, 0.0]).lasting(Duration::from_millis(100));
        let frame = run(ground().with(block()).action(1.0, "block", shove), 3.0);
        assert_near!(frame.get("block").position().x, distance, 2e-3 * distance + 1e-9);
    }
}

#[test]
fn a_force_at_a_point_tips_a_block_once_its_moment_beats_the_weights() {
    // A push at the top of a post 2 m high and 0.4 m wide tips it at a tenth of its weight.
    for (share, tips) in [(0.09, false), (0.11, true)] {
        let post = stiction::Body::cuboid([0.4, 2.0, 0.4]).name("post").mass(MASS).at([0.0, 1.0, 0.0]);
        let push = Action::force([share * WEIGHT, 0.0, 0.0]).at_point([0.0, 1.0, 0.0]);
        let frame = run(ground().with(post).action(0.5, "post", push), 4.0);
        assert_near!(frame.get("post").position().y, if tips { 0.2 } else { 1.0 }, 1e-3);
    }
}

#[test]
fn forces_add_until_they_are_cleared() {
    let scene = space().with(ball()).action(0.0, "ball", Action::force([1.0, 0.0, 0.0]));
    let scene = scene.action(1.0, "ball", Action::force([0.0, 2.0, 0.0])).action(2.0, "ball", Action::clear_forces());
    assert_near!(run(scene, 3.0).get("ball").velocity(), DVec3::new(2.0, 2.0, 0.0), 1e-9);
}

#[test]
fn velocity_and_pose_can_be_set_on_a_moving_body() {
    let world = World::new(space().with(ball().velocity([5.0, 0.0, 0.0]).angular_velocity([3.0, 0.0, 0.0])));
    world.run(1.0);
    world.act("ball", Action::set_position([0.0, 7.0, 0.0]));
    world.act("ball", Action::set_rotation(DQuat::from_rotation_y(0.5)));
    world.act("ball", Action::set_velocity([0.0, 0.0, 2.0]));
    world.act("ball", Action::set_angular_velocity([0.0, 1.0, 0.0]));
    let frame = world.run(1.0);
    assert_near!(frame.get("ball").position(), DVec3::new(0.0, 7.0, 2.0), 1e-9);
    assert_near!(frame.get("ball").rotation() * DVec3::X, DQuat::from_rotation_y(1.5) * DVec3::X, 1e-4);
}

#[test]
fn a_scene_adds_and_removes_bodies_on_time() {
    let world = World::new(stiction::Scene::new().with_later(0.5, ball()).action(2.0, "ball", Action::remove()));
    assert!(world.run(0.5).body("ball").is_err());
    assert_near!(world.run(1.5).get("ball").velocity().y, -1.5 * GRAVITY, 1e-9);
    assert!(world.step(1).body("ball").is_err());
}

#[test]
fn a_kinematic_body_keeps_its_velocity_whatever_it_meets() {
    let plough = stiction::Body::cuboid([1.0; 3]).name("plough").kinematic().at([-1.5, 0.5, 0.0]).velocity(DVec3::X);
    let frame = run(ground().with(block().mass(1e4)).with(plough), 3.0);
    assert_near!(frame.get("plough").position(), DVec3::new(1.5, 0.5, 0.0), 1e-9);
    assert_near!(frame.get("block").position(), DVec3::new(2.5, 0.1, 0.0), 5e-3);
}
