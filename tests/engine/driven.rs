//! What rides on, or is held by, a body that is driven frame by frame.

use std::time::Duration;

use stiction::{Action, Body, DQuat, DVec3, Link, Material, Scene, Target};

use crate::fixture::*;

/// Drives the platform along `path` from its thirtieth frame, and returns the furthest that `top` strays on it.
fn stray(load: Scene, path: impl Fn(f64) -> f64, by_target: bool) -> f64 {
    let world =
        World::new(load.with(Body::cuboid([40.0, 1.0, 40.0]).name("platform").kinematic().at([0.0, -0.5, 0.0])));
    let offset = |frame: stiction::Frame| frame.get("top").position() - frame.get("platform").position();
    let first = offset(world.step(30));
    let stray = |frame: u32| {
        let [from, to] = [frame, frame + 1].map(|frame| path(f64::from(frame) * FRAME));
        let (target, velocity) = (Target::position([to, -0.5, 0.0]), DVec3::X * (to - from) / FRAME);
        world.act("platform", if by_target { Action::move_to(target) } else { Action::set_velocity(velocity) });
        offset(world.step(1)).distance(first)
    };
    (0..90).map(stray).fold(0.0, f64::max)
}

fn slab(name: &str, x: f64, y: f64, z: f64) -> Body {
    Body::cuboid([0.8, 0.2, 0.8]).name(name).at([x, y, z])
}

#[test]
fn a_stack_keeps_its_place_on_a_driven_platform_up_to_the_static_limit() {
    let stack = || Scene::new().with(slab("base", 0.0, 0.1, 0.0)).with(slab("top", 0.0, 0.3, 0.0));
    for by_target in [false, true] {
        let limit = STATIC * GRAVITY;
        assert!(stray(stack(), |time| 0.97 * limit * time * time / 2.0, by_target) < 1e-5);
        assert!(stray(stack(), |time| 0.97 * limit * (1.0 - (6.0 * time).cos()) / 36.0, by_target) < 1e-5);
        // Past that it slides, and falls behind at `a - μk g`.
        let behind = (1.2 * STATIC - KINETIC) * GRAVITY * 1.5 * 1.5 / 2.0;
        assert_near!(stray(stack(), |time| 1.2 * limit * time * time / 2.0, by_target), behind, 0.02 * behind);
    }
}

/// The loop of rods makes them relax.
fn joined_slabs() -> Scene {
    let slabs = [slab("top", 0.0, 0.1, 0.0), slab("left", 1.0, 0.1, 0.0), slab("right", 1.0, 0.1, 1.0)];
    let rods = [["top", "left"], ["left", "right"], ["right", "top"]].map(Link::distance);
    rods.into_iter().fold(slabs.into_iter().fold(Scene::new(), Scene::with), Scene::link)
}

#[test]
fn relaxing_bodies_keep_their_place_on_a_driven_platform() {
    assert!(stray(joined_slabs(), |time| 0.9 * STATIC * GRAVITY * time * time / 2.0, true) < 3e-3);
}

/// Half a frame at the peak speed of 1.5 m/s would be 12 mm.
#[test]
fn relaxing_bodies_keep_their_place_on_an_eased_platform() {
    let platform = Body::cuboid([40.0, 1.0, 40.0]).name("platform").kinematic().at([0.0, -0.5, 0.0]);
    let world = World::new(joined_slabs().with(platform));
    let offset = |frame: stiction::Frame| frame.get("top").position() - frame.get("platform").position();
    let first = offset(world.step(30));
    world.act("platform", Action::move_to(Target::position([2.0, -0.5, 0.0])).lasting(Duration::from_secs(2)).eased());
    for step in 0..150 {
        assert_near!(offset(world.step(1)), first, 5e-4, "in frame {step}");
    }
}

/// Two faces hold `2 μ F`. The pad's own weight is its slider's to bear.
#[test]
fn a_pad_on_a_slider_holds_a_pin_with_the_least_squeeze_that_can() {
    let pin = Body::capsule(0.004, 0.05).name("pin").mass(0.045);
    let side = |name: &str, x: f64| Body::cuboid([0.01, 2.0, 0.05]).name(name).at([x, 0.0, 0.0]);
    let scene = Scene::new().with(pin).with(side("wall", -0.009).fixed()).with(side("pad", 0.009).mass(0.05));
    let squeeze = Action::force(DVec3::NEG_X * 1.05 * 0.045 * GRAVITY / (2.0 * STATIC));
    let frame = run(scene.link(Link::slider(["pad"], DVec3::X)).action(0.0, "pad", squeeze), 2.0);
    assert_near!(frame.get("pin").position().y, 0.0, 1e-5);
    assert_near!(frame.get("pin").contact_force().y, 0.045 * GRAVITY, 1e-3);
}

/// It needs `m ω² r` = 3.2 N, which is more than kinetic friction's 2.9 and less than static friction's 5.9.
#[test]
fn a_turntable_that_is_told_the_same_spin_in_each_frame_keeps_its_load() {
    let table = Body::cylinder(1.0, 0.1).name("table").kinematic().at([0.0, -0.05, 0.0]);
    let load = Body::cuboid([0.1; 3]).name("load").at([0.8, 0.05, 0.0]).velocity([0.0, 0.0, -1.6]);
    let scene = made_of(Scene::new(), Material::new().friction(0.6, 0.3));
    let world = World::new(
        [table, load].map(|body| body.angular_velocity([0.0, 2.0, 0.0])).into_iter().fold(scene, Scene::with),
    );
    for _ in 0..120 {
        world.act("table", Action::set_angular_velocity([0.0, 2.0, 0.0]));
        assert_near!(world.step(1).get("load").position().with_y(0.0).length(), 0.8, 1e-3);
    }
}

#[test]
fn a_platform_that_speeds_up_from_its_first_frame_keeps_its_load_up_to_the_static_limit() {
    let platform = Body::cuboid([2.0, 0.1, 2.0]).name("platform").kinematic().at([0.0, -0.05, 0.0]);
    let load = Body::cuboid([0.3, 0.1, 0.3]).name("load").at([0.0, 0.05, 0.0]);
    let world = World::new(made_of(Scene::new(), Material::new().friction(0.5, 0.3)).with(platform).with(load));
    for step in 1..120 {
        world.act("platform", Action::set_velocity(DVec3::X * (0.9 * 0.5 * GRAVITY * f64::from(step) / 60.0)));
        let frame = world.step(1);
        assert_near!(frame.get("load").position().x, frame.get("platform").position().x, 1e-3);
    }
}

#[test]
fn a_blade_that_is_welded_to_a_swung_hand_keeps_its_place() {
    let blade = Body::cuboid([1.0, 0.04, 0.01]).name("blade").mass(1.2).at([0.55, 0.0, 0.0]);
    let scene = Scene::new().with(Body::cuboid([0.1; 3]).name("hand").kinematic()).with(blade);
    let world = World::new(scene.link(Link::fixed(["blade", "hand"])));
    for step in 0..180 {
        let rotation = DQuat::from_rotation_z(1.5 * (f64::from(step) * 8.0 / 60.0).sin());
        world.act("hand", Action::move_to(Target::rotation(rotation)));
        assert_near!(world.step(1).get("blade").position(), rotation * DVec3::X * 0.55, 1e-3, "in frame {step}");
    }
}

#[test]
fn a_row_goes_along_with_a_pusher_that_starts_in_the_first_frame() {
    let pusher = Body::cuboid([0.2, 0.5, 2.0]).kinematic().at([-0.35, 0.26, 0.0]).velocity([2.0, 0.0, 0.0]);
    let row = (0..5).zip([1.0, 100.0, 1.0, 50.0, 2.0]).map(|(place, mass)| {
        Body::cuboid([0.5; 3]).name(place.to_string()).mass(mass).at([0.5 * f64::from(place), 0.25, 0.0])
    });
    for frame in World::new(row.fold(ground().with(pusher), Scene::with)).watch(0.1) {
        assert_near!(frame.get("4").position().x, 2.0 + 2.0 * frame.time(), 1e-4);
    }
}

/// The fingers hold 2.6 N, and the path calls for at most 2.1.
#[test]
fn a_grip_with_a_fifth_to_spare_holds_while_its_palm_weaves_and_turns() {
    let finger = |name: &str, x: f64| Body::cuboid([0.01, 0.06, 0.03]).name(name).mass(0.03).at([x, -0.1, 0.0]);
    let world = World::new(
        Scene::new()
            .with(Body::cuboid([0.12, 0.02, 0.04]).name("palm").kinematic())
            .with(finger("left", -0.025))
            .with(finger("right", 0.025))
            .with(Body::cuboid([0.04; 3]).name("cube").mass(0.2).at([0.0, -0.1, 0.0]))
            .link(Link::slider(["left", "palm"], DVec3::X).motor(0.1, 2.2))
            .link(Link::fixed(["right", "palm"])),
    );
    world.step(60);
    for step in 1..=720 {
        let swing = |rate: f64| 1.0 - (rate * f64::from(step) * FRAME).cos();
        let position = DVec3::new(swing(2.0), swing(1.5), swing(2.4)) * 0.1;
        world.act("palm", Action::move_to(Target::pose(position, DQuat::from_rotation_y(0.524 * swing(1.2)))));
        assert_near!(world.step(1).get("cube").position().y, position.y - 0.1, 5e-4, "in frame {step}");
    }
}
