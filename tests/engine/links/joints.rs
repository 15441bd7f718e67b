use std::f64::consts::TAU;

use stiction::{Action, Body, DQuat, DVec3, Link, Scene};

use crate::fixture::*;

/// A bar of 3 kg and 1 m that hangs from the origin, turned by `angle`. Its moment about that end is close to 1 kg·m².
fn bar(angle: f64) -> Body {
    let turn = DQuat::from_rotation_z(angle);
    Body::cuboid([0.02, 1.0, 0.02]).name("bar").mass(3.0).rotation(turn).at(turn * DVec3::NEG_Y / 2.0)
}
const MOMENT: f64 = 3.0 * ((1.0 + 0.02 * 0.02) / 12.0 + 0.25);

fn hinge() -> Link {
    Link::hinge(["bar"], DVec3::Z).name("joint").pivot(DVec3::ZERO)
}

/// A wheel with a moment of 1 kg·m² about y.
fn wheel(spin: f64) -> Body {
    Body::cylinder(1.0, 0.1).name("wheel").mass(2.0).angular_velocity([0.0, spin, 0.0])
}

#[test]
fn a_pendulum_has_its_period_at_any_swing_and_keeps_its_height() {
    for angle in [0.1, 1.5_f64] {
        // The exact period is that of a small swing over the arithmetic-geometric mean of 1 and cos(θ/2).
        let (mean, _) =
            (0..6).fold((1.0, (angle / 2.0).cos()), |(high, low), _| ((high + low) / 2.0, f64::sqrt(high * low)));
        let bob = Body::point().name("bar").mass(1.0).at([angle.sin(), -angle.cos(), 0.0]);
        let compound = MOMENT / (3.0 * GRAVITY * 0.5);
        for (body, link, inertia) in [
            (bob, Link::distance(["bar"]).pivot(DVec3::ZERO), 1.0 / GRAVITY),
            (bar(angle), hinge(), compound),
            (bar(angle), Link::ball(["bar"]).pivot(DVec3::ZERO), compound),
        ] {
            let world = World::new(Scene::new().with(body).link(link));
            let frames: Vec<_> = world.watch(10.0).map(|frame| frame.get("bar").position()).collect();
            let angles: Vec<f64> = frames.iter().map(|position| position.x.atan2(-position.y)).collect();
            let expected = TAU * inertia.sqrt() / mean;
            assert_near!(period(&angles, FRAME), expected, 0.002 * expected, "from {angle}");
            assert_near!(angles[400..].iter().copied().fold(0.0, f64::max), angle, 0.005 * angle);
        }
    }
}

#[test]
fn a_weight_a_hundred_times_a_link_does_not_stretch_its_chain() {
    for angle in [0.0, 0.5, TAU / 4.0] {
        let (turn, mut scene) = (DQuat::from_rotation_z(angle), Scene::new());
        for link in 0..=10 {
            let (name, top) = (format!("link-{link}"), turn * DVec3::NEG_Y * 0.2 * f64::from(link));
            let body = if link < 10 { Body::capsule(0.02, 0.16).mass(1.0) } else { Body::sphere(0.1).mass(100.0) };
            let bodies = [name.clone()].into_iter().chain((link > 0).then(|| format!("link-{}", link - 1)));
            scene = scene
                .with(body.name(&name).rotation(turn).at(top + turn * DVec3::NEG_Y * 0.1))
                .link(Link::ball(bodies).pivot(top));
        }
        let frames: Vec<_> = World::new(scene).watch(5.0).collect();
        for frame in &frames {
            let gaps: f64 = frame.links().map(|link| link.points()[0].distance(link.points()[1])).sum();
            assert!(gaps < 0.01 * 2.0, "it stretches {gaps} m at {} s, from {angle}", frame.time());
        }
        let (top, lowest) =
            (frames[299].links().next().unwrap(), frames.iter().map(|frame| frame.get("link-10").position().y));
        assert_near!(lowest.fold(0.0, f64::min), -2.1, 0.005);
        if angle == 0.0 {
            assert_near!(top.force(), DVec3::Y * 110.0 * GRAVITY, 1e-2);
            assert!(frames[299].bodies().all(|body| body.is_resting()));
        }
    }
}

#[test]
fn welded_bodies_move_as_one_and_a_weld_bears_a_moment() {
    let cube = |name: &str, x: f64| Body::cuboid([1.0; 3]).name(name).mass(6.0).at([x, 0.0, 0.0]);
    let pair =
        |scene: Scene| scene.with(cube("left", -0.5)).with(cube("right", 0.5)).link(Link::fixed(["left", "right"]));
    let frame = run(pair(space()).action(0.0, "right", Action::impulse([0.0, 1.0, 0.0])), 0.5);
    // One body of 12 kg and 2 x 1 m has a moment of 5 kg·m², and is struck 0.5 m from its centre.
    frame.bodies().for_each(|body| assert_near!(body.angular_velocity(), DVec3::Z * 0.1, 1e-3));
    assert_near!(momentum(&frame), DVec3::Y, 1e-7);

    let frame = run(pair(Scene::new()).link(Link::fixed(["left"]).name("root").pivot([-1.0, 0.0, 0.0])), 1.0);
    assert_near!(frame.link("root").unwrap().torque(), DVec3::Z * 12.0 * GRAVITY, 1e-2);
    assert_near!(frame.get("right").position(), DVec3::X * 0.5, 1e-5);
}

#[test]
fn a_slider_runs_down_its_axis_to_its_limit() {
    let axis = DVec3::new(0.8, -0.6, 0.0);
    let slider = Link::slider(["block"], axis).name("joint").limits(0.0, 2.0).friction(0.1 * WEIGHT);
    let world = World::new(Scene::new().with(block().at(DVec3::ZERO)).link(slider));
    assert_near!(world.run(0.5).get("block").position(), axis * (0.6 - 0.1) * GRAVITY * 0.125, 1e-4);
    let frame = world.run(1.5);
    assert_near!(frame.link("joint").unwrap().extent(), 2.0, 1e-5);
    assert_near!(frame.friction_heat(), 0.1 * WEIGHT * 2.0, 0.05);
    assert!(frame.get("block").is_resting());
}

#[test]
fn a_hinge_and_a_ball_stop_at_their_limits() {
    let ball = Link::ball(["bar"]).name("joint").pivot(DVec3::ZERO).limits(0.0, 30.0);
    for (link, extent) in [(hinge().limits(-30.0, 170.0), -30.0), (ball, 30.0)] {
        let frame = run(Scene::new().with(bar(TAU / 4.0)).link(link), 2.0);
        assert_near!(frame.link("joint").unwrap().extent(), extent, 0.01);
        assert_near!(frame.get("bar").position().y, -0.25, 1e-4);
    }
}

#[test]
fn a_motor_gives_its_strength_until_it_has_its_speed() {
    let world =
        World::new(space().with(wheel(0.0)).link(Link::hinge(["wheel"], DVec3::Y).motor(5.0, 3.0).friction(1.0)));
    assert_near!(world.run(1.0).get("wheel").angular_velocity().y, 3.0 - 1.0, 1e-6);
    assert_near!(world.run(2.0).get("wheel").angular_velocity().y, 5.0, 1e-6);
}

#[test]
fn a_winch_lifts_only_what_its_motor_can() {
    for (strength, rise) in [(1.01 * WEIGHT, 0.01 * GRAVITY / 2.0), (0.9 * WEIGHT, -0.1 * GRAVITY / 2.0)] {
        let winch = Link::distance(["block"]).pivot([0.0, 5.0, 0.0]).motor(-1.0, strength);
        let frame = run(Scene::new().with(block().at(DVec3::ZERO)).link(winch), 1.0);
        assert_near!(frame.get("block").position().y, rise, 1e-4);
    }
}

#[test]
fn a_rope_is_slack_until_it_is_taut() {
    let rope = Link::distance(["block"]).pivot([0.0, 0.5, 0.0]).limits(0.0, 2.0);
    let world = World::new(Scene::new().with(block().at(DVec3::ZERO)).link(rope));
    assert_near!(world.run(0.5).get("block").position().y, -GRAVITY * 0.125, 1e-9);
    assert_near!(world.run(1.0).get("block").position().y, -1.5, 1e-5);
}

#[test]
fn a_joints_friction_stops_a_wheel_and_makes_its_energy_heat() {
    for link in [Link::hinge(["wheel"], DVec3::Y), Link::ball(["wheel"])] {
        let world = World::new(space().with(wheel(6.0)).link(link.friction(4.0)));
        assert_near!(world.run(1.0).get("wheel").angular_velocity(), DVec3::Y * 2.0, 1e-6);
        let frame = world.run(1.0);
        assert!(frame.get("wheel").is_resting());
        assert_near!(frame.friction_heat(), 18.0, 1e-3);
    }
}

#[test]
fn a_joints_friction_holds_up_to_its_limit() {
    let torque = 3.0 * GRAVITY * 0.5;
    let held = run(Scene::new().with(bar(TAU / 4.0)).link(hinge().friction(1.001 * torque)), 2.0);
    assert_near!(held.link("joint").unwrap().extent(), 0.0, 1e-3);
    let slipping = run(Scene::new().with(bar(TAU / 4.0)).link(hinge().friction(0.99 * torque)), 0.5);
    assert_near!(slipping.get("bar").angular_velocity().z, -0.01 * torque / MOMENT * 0.5, 2e-3);
}

#[test]
fn a_fast_wheel_stays_true_on_a_turning_carrier() {
    let carrier = Body::sphere(0.1).name("carrier").kinematic().angular_velocity([1.0, 0.0, 0.0]);
    let scene = space().with(carrier).with(wheel(120.0)).link(Link::hinge(["wheel", "carrier"], DVec3::Y));
    let frame = run(scene, 5.0);
    let [axle, axis] = ["carrier", "wheel"].map(|name| frame.get(name).rotation() * DVec3::Y);
    assert_near!(axis, axle, 0.05);
    assert_near!(frame.get("wheel").angular_velocity().dot(axle), 120.0, 0.05 * 120.0);
}
