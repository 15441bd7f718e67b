//! Servos, wheels, joints with six freedoms, and links that break.

use stiction::{Body, Command, EventKind, Freedom, Link, Scene, Servo, Travel};

use crate::fixture::{FRAME, GRAVITY, Read, World, assert_resumes, ground, run, space};

const Z: [f64; 3] = [0.0, 0.0, 1.0];

fn weight() -> Body {
    Body::sphere(0.1).name("weight").mass(2.0).at([1.0, 0.0, 0.0])
}

fn arm(servo: Servo) -> Scene {
    Scene::new().with(weight()).link(Link::hinge(["weight"], Z).name("elbow").pivot([0.0; 3]).servo(servo))
}

#[test]
fn a_servo_droops_by_its_torque_over_its_stiffness() {
    for stiffness in [500.0, 1e4, 1e8] {
        let droop = -run(arm(Servo::to(0.0).stiffness(stiffness)), 4.0).link("elbow").unwrap().extent().to_radians();
        // k θ = m g L cos θ.
        let expected = 2.0 * GRAVITY * droop.cos() / stiffness;
        assert!((droop - expected).abs() < 0.01 * expected + 1e-6, "{droop} for {expected}");
    }
    assert_resumes(arm(Servo::to(40.0).stiffness(50.0).strength(30.0)), 0.3);
}

#[test]
fn a_critically_damped_servo_follows_its_step_response() {
    let servo = Servo::to(1.0).stiffness(18.0).damping(12.0);
    let world = World::new(space().with(weight()).link(Link::slider(["weight"], Z).servo(servo)));
    for frame in world.watch(2.0) {
        // x = 1 − (1 + ω t) e^(−ω t), with ω = √(k / m) = 3.
        let phase = 3.0 * frame.time();
        let (offset, expected) = (frame.get("weight").position().z, 1.0 - (1.0 + phase) * (-phase).exp());
        assert!((offset - expected).abs() < 0.01, "{offset} for {expected}");
    }
}

#[test]
fn a_servo_gives_no_more_than_its_strength() {
    let servo = Servo::to(100.0).stiffness(1e6).strength(4.0);
    let frame = run(space().with(weight()).link(Link::slider(["weight"], Z).servo(servo)), 1.0);
    // v = F t / m.
    assert!((frame.get("weight").velocity().z - 2.0).abs() < 0.01);
}

#[test]
fn a_hinge_counts_whole_turns_up_to_its_limit() {
    let hinge = Link::hinge(["weight"], Z).name("reel").limits(0.0, 900.0).motor(10.0, 1.0);
    let world = World::new(space().with(weight()).link(hinge));
    assert!((world.run(1.0).link("reel").unwrap().speed() - 10.0).abs() < 1e-3);
    let degrees = world.run(2.0).link("reel").unwrap().extent();
    assert!((degrees - 900.0).abs() < 0.1, "{degrees}");
}

#[test]
fn a_link_breaks_within_a_hundredth_of_its_limit() {
    for (share, breaks) in [(0.99, true), (1.01, false)] {
        let link = Link::fixed(["weight"]).break_force(share * 2.0 * GRAVITY);
        let frame = run(Scene::new().with(weight()).link(link), 1.0);
        assert_eq!(frame.times(EventKind::LinkBroke, "weight"), if breaks { vec![FRAME] } else { vec![] });
        assert_eq!(frame.get("weight").position().y < -4.0, breaks);
    }
}

#[test]
fn each_of_six_freedoms_is_locked_limited_or_driven() {
    let link = Link::six_dof(["weight"])
        .name("gantry")
        .allow(Freedom::X, Travel::free().motor(0.5, 100.0))
        .allow(Freedom::Y, Travel::free().limits(-0.25, 0.0));
    let world = World::new(Scene::new().gravity([0.0, -GRAVITY, 3.0]).with(weight()).link(link));
    let position = world.run(2.0).get("weight").position();
    assert!(position.distance([2.0, -0.25, 0.0].into()) < 0.01, "{position}");
    world.send(Command::set_motor_of("gantry", Freedom::X, 0.0, 100.0));
    assert!(world.run(0.5).get("weight").velocity().length() < 1e-4);
}

#[test]
fn a_car_sags_on_its_wheels_by_its_weight() {
    let mut scene = ground().with(Body::cuboid([2.0, 0.2, 1.0]).name("car").mass(400.0).at([0.0, 0.6, 0.0]));
    for (place, [x, z]) in [[0.8, 0.7], [0.8, -0.7], [-0.8, 0.7], [-0.8, -0.7]].into_iter().enumerate() {
        let name = format!("wheel-{place}");
        let link = Link::wheel([name.as_str(), "car"], Z).suspension(2e4, 2e3);
        scene = scene.with(Body::sphere(0.3).name(name).mass(10.0).at([x, 0.3, z])).link(link);
    }
    // m g / 4 k.
    let sag = 0.6 - run(scene, 3.0).get("car").position().y;
    assert!((sag - 400.0 * GRAVITY / 8e4).abs() < 5e-4, "{sag}");
}

#[test]
fn a_pair_that_is_kept_apart_does_not_collide() {
    let table = Body::cuboid([4.0, 0.2, 4.0]).name("table").at([0.0, -0.5, 0.0]).fixed();
    let frame = run(Scene::new().with(table).with(weight()).link(Link::apart(["weight", "table"])), 1.0);
    // g t² / 2.
    assert!((frame.get("weight").position().y + GRAVITY / 2.0).abs() < 1e-3);
}

#[test]
fn a_ball_joint_twists_up_to_its_limit() {
    let link = Link::ball(["weight"]).pivot([0.0; 3]).twist_limits(-30.0, 30.0);
    let frame = run(space().with(weight().angular_velocity([2.0, 0.0, 0.0])).link(link), 1.0);
    let degrees = frame.get("weight").rotation().to_scaled_axis().x.to_degrees();
    assert!((degrees - 30.0).abs() < 0.1, "{degrees}");
}

#[test]
fn a_free_turn_goes_right_round() {
    use Freedom::{TurnX, TurnY, TurnZ, X, Y};
    for allowed in [&[X, Y, TurnZ][..], &[TurnY, TurnZ], &[TurnX, TurnZ]] {
        let link = allowed.iter().fold(Link::six_dof(["weight"]), |link, freedom| link.allow(*freedom, Travel::free()));
        let frame = run(space().with(weight().angular_velocity([0.0, 0.0, 3.0])).link(link.name("joint")), 4.0);
        // ω t.
        let (degrees, speed) = frame.link("joint").unwrap().freedom(TurnZ).unwrap();
        assert!((degrees.to_radians() - 12.0).abs() < 1e-3 && (speed - 3.0).abs() < 1e-3, "{allowed:?}: {degrees}");
    }
    // With no turn locked, a torque of 0.02 N·m slows 0.008 kg·m² by 2.5 rad/s², also through a right angle.
    let gimbal = Link::six_dof(["weight"]).allow(TurnZ, Travel::free().friction(0.02));
    let gimbal = gimbal.allow(TurnX, Travel::free()).allow(TurnY, Travel::free());
    let frame = run(space().with(weight().angular_velocity([0.0, 0.0, 4.0])).link(gimbal), 1.0);
    assert!((frame.get("weight").angular_velocity().z - 1.5).abs() < 0.01);
}
