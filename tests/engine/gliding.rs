//! A body in steady motion skips frames, and misses nothing by it.

use stiction::{Action, Body, BodyKind, DVec3, EventKind, Scene};

use crate::fixture::*;

/// The block goes along x at `speed`, pushed just hard enough to match friction until `until` seconds.
fn driven(scene: Scene, speed: f64, until: f64) -> Scene {
    let push = Action::force([KINETIC * WEIGHT, 0.0, 0.0]).lasting(std::time::Duration::from_secs_f64(until));
    scene.with(block().velocity([speed, 0.0, 0.0])).action(0.0, "block", push)
}

#[test]
fn a_steady_slide_is_right_in_every_frame_and_seldom_wakes() {
    let mut wake_ups = 0;
    for frame in World::new(driven(ground(), 0.5, 100.0)).watch(10.0) {
        let distance = 0.5 * frame.time();
        assert_near!(frame.get("block").position(), DVec3::new(distance, 0.1, 0.0), 1e-6);
        assert_near!(frame.friction_heat(), KINETIC * WEIGHT * distance, 1e-5);
        wake_ups = frame.statistics().wake_ups();
    }
    assert!(wake_ups < 60, "{wake_ups} in 600 frames");
}

#[test]
fn a_steady_slide_slows_when_its_push_ends() {
    let frame = run(driven(ground(), 2.0, 1.3), 3.0);
    assert_near!(frame.get("block").position().x, 2.0 * 1.3 + stopping_distance(2.0, KINETIC), 1e-3);
}

#[test]
fn a_steady_slide_ends_at_a_wall() {
    let wall = Body::cuboid([0.02, 2.0, 4.0]).kind(BodyKind::Fixed).at([5.01, 1.0, 0.0]);
    for speed in [0.7, 3.0, 50.0] {
        for frame in World::new(driven(ground().with(wall.clone()), speed, 100.0)).watch(8.0) {
            let free = speed * frame.time();
            assert_near!(frame.get("block").position().x, free.min(4.5), speed * FRAME / 2.0, "at {speed} m/s");
        }
    }
}

/// It tips once its centre is past the edge, at 4 s.
#[test]
fn a_steady_slide_ends_at_an_edge() {
    let table = Body::cuboid([8.0, 1.0, 8.0]).kind(BodyKind::Fixed).at([0.0, -0.5, 0.0]);
    let world = World::new(driven(Scene::new().with(table), 1.0, 100.0));
    assert_near!(world.run(3.9).get("block").position().y, 0.1, 1e-6);
    assert!(world.run(0.6).get("block").position().y < 0.0);
}

/// Each of two equal bodies that meet inelastically leaves at half the speed.
#[test]
fn a_drifting_body_strikes_one_at_rest() {
    for (first, second) in [(0.0, 7.0), (7.0, 0.0)] {
        let towards = DVec3::X * (second - first) / 7.0;
        let [mover, target] = [first, second].map(|x| Body::sphere(0.5).mass(1.0).at([x, 0.0, 0.0]));
        let (mover, target) = (mover.name("mover").velocity(towards), target.name("target"));
        let scene = if first == 0.0 { space().with(mover).with(target) } else { space().with(target).with(mover) };
        let frame = run(scene, 8.0);
        assert_near!(frame.get("target").velocity(), towards / 2.0, 1e-6);
        assert_near!(frame.times(EventKind::Woke, "target")[0], 6.0, 1.5 * FRAME);
    }
}

#[test]
fn a_stack_that_rides_a_platform_is_silent_until_the_platform_stops() {
    let speed = DVec3::X * 0.5;
    let platform = Body::cuboid([50.0, 1.0, 50.0]).name("platform").kind(BodyKind::Kinematic).at([0.0, -0.5, 0.0]);
    let world = World::new(with_stack(Scene::new().with(platform.velocity(speed)), "slab", 2, 0.0));
    let (before, after) = (world.run(1.0), world.run(4.0));
    assert_eq!(after.statistics().messages(), before.statistics().messages());
    assert_near!(after.get("slab-1").position() - before.get("slab-1").position(), speed * 4.0, 1e-6);
    world.act("platform", Action::set_velocity(DVec3::ZERO));
    let slid = world.run(1.0).get("slab-1").position().x - after.get("slab-1").position().x;
    assert_near!(slid, stopping_distance(0.5, KINETIC), 1e-3);
}

#[test]
fn bodies_that_start_to_glide_together_wake_apart() {
    let drifter = |number: u32| block().name(number.to_string()).at([0.0, 0.0, 5.0 * f64::from(number)]);
    let scene = (0..200).fold(space(), |scene, number| scene.with(drifter(number).velocity(DVec3::X * 0.3)));
    let world = World::new(scene);
    world.step(3);
    let wake_ups: Vec<u64> = world.watch(4.0).map(|frame| frame.statistics().wake_ups()).collect();
    assert!(wake_ups.windows(2).all(|pair| pair[1] - pair[0] < 100), "{wake_ups:?}");
}
