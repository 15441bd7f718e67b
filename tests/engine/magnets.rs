//! Forces without contact.

use stiction::{Action, Body, DVec3, Link, Magnet, Pole, Scene};

use crate::fixture::*;

fn magnet(name: &str, x: f64, magnet: Magnet) -> Body {
    Body::sphere(0.1).name(name).mass(1.0).at([x, 0.0, 0.0]).magnet(magnet)
}

fn steel(x: f64) -> Body {
    Body::sphere(0.1).name("steel").material("steel").mass(3.0).at([x, 0.0, 0.0])
}

#[test]
fn a_magnet_holds_on_a_steel_wall_exactly_when_friction_can_bear_it() {
    for (share, holds) in [(1.001, true), (0.999, false)] {
        let pull = share * GRAVITY / 0.7;
        let wall = Body::cuboid([0.1, 10.0, 2.0]).name("wall").fixed().material("steel").at([-0.05, 0.0, 0.0]);
        let body = Body::cuboid([0.02, 0.1, 0.1]).name("magnet").material("steel").mass(1.0).at([0.01, 0.0, 0.0]);
        let world = World::new(Scene::new().with(wall).with(body.magnet(Magnet::new(pull, 0.3))));
        let frame = world.run(1.0);
        assert_near!(frame.load("magnet", "wall"), pull, 1e-6);
        assert_near!(frame.get("magnet").velocity().y, if holds { 0.0 } else { 0.6 * pull - GRAVITY }, 1e-6);
        assert_eq!(world.run(1.0).statistics().wake_ups() == frame.statistics().wake_ups(), holds);
    }
}

#[test]
fn a_pull_is_equal_and_opposite_and_does_the_work_of_its_law() {
    let world = World::new(space().rate(600.0).with(magnet("magnet", 0.0, Magnet::new(9.0, 1.1))).with(steel(0.7)));
    let first = world.step(1);
    assert_eq!(first.neighbours(first.get("steel")).collect::<Vec<_>>(), ["magnet"]);
    assert_near!(first.magnetic_forces(first.get("magnet")).next().unwrap().1, DVec3::X * 9.0 * 0.25, 1e-9);
    // With s the share of the way in from its range, the work is pull · (range - radius) · Δ(s³) / 3.
    for frame in world.watch(0.4) {
        let share = 1.2 - (frame.get("steel").position().x - frame.get("magnet").position().x);
        let energy: f64 =
            frame.bodies().map(|body| body.mass().unwrap() * body.velocity().length_squared() / 2.0).sum();
        assert_near!(energy, 3.0 * (share.powi(3) - 0.125), 1e-4);
        assert_near!(momentum(&frame), DVec3::ZERO, 1e-12);
    }
}

#[test]
fn nothing_is_pulled_beyond_the_range_or_unless_it_is_magnetic() {
    let scene = space().with(magnet("magnet", 0.0, Magnet::new(9.0, 1.0))).with(steel(1.101));
    let frame = run(scene.with(steel(-0.3).name("brass").material("brass")), 1.0);
    assert!(frame.bodies().all(|body| body.is_resting()));
    assert_eq!(frame.statistics().magnet_messages(), 0);
}

#[test]
fn like_poles_repel_and_others_attract() {
    let plain = Magnet::new(4.0, 1.1);
    let [north, south] = [Pole::North, Pole::South].map(|pole| plain.with_pole(pole));
    for (other, sign) in [(north, -1.0), (south, 1.0), (plain, 1.0)] {
        let frame = World::new(space().with(magnet("left", 0.0, north)).with(magnet("right", 0.7, other))).step(1);
        assert_near!(frame.get("left").velocity(), DVec3::X * sign * 4.0 * 0.25 * FRAME, 1e-9);
        assert_near!(momentum(&frame), DVec3::ZERO, 1e-12);
    }
}

#[test]
fn a_moving_magnet_picks_up_what_rests_and_drops_it_when_it_goes() {
    let crane =
        magnet("crane", 0.0, Magnet::new(100.0, 0.6)).kinematic().at([0.0, 1.0, 0.0]).velocity([0.0, -0.5, 0.0]);
    let scene = ground().with(crane).with(steel(0.0).at([0.0, 0.1, 0.0]));
    let world = World::new(scene.action(1.2, "crane", Action::set_velocity([0.0, 0.5, 0.0])));
    let frame = world.run(3.0);
    assert_near!(frame.get("steel").velocity(), DVec3::Y * 0.5, 1e-6);
    assert_near!(frame.load("steel", "crane"), 100.0 - 3.0 * GRAVITY, 1e-3);
    world.act("crane", Action::remove());
    assert_near!(world.run(0.1).get("steel").velocity().y, 0.5 - 0.1 * GRAVITY, 1e-6);
}

#[test]
fn a_bad_magnet_is_refused() {
    let error = refusal("bodies = [{ shape = { sphere = 1 }, magnet = { pull = 1, range = 0.5 } }]");
    assert!(error.contains("magnet.range: is measured from the centre"), "{error}");
}

#[test]
fn a_catch_holds_a_lid_to_the_frame_that_it_is_hinged_on() {
    // The magnet and the weight have the same arm about the hinge.
    for (pull, holds) in [(1.05 * GRAVITY, true), (0.95 * GRAVITY, false)] {
        let frame = Body::cuboid([1.0, 0.1, 1.0]).name("frame").fixed().material("steel").at([0.5, 0.06, 0.0]);
        let lid =
            Body::cuboid([1.0, 0.02, 1.0]).name("lid").mass(1.0).at([0.5, 0.0, 0.0]).magnet(Magnet::new(pull, 1.0));
        let hinge = Link::hinge(["lid", "frame"], DVec3::Z).pivot(DVec3::ZERO).limits(-90.0, 0.0);
        let end = run(Scene::new().with(frame).with(lid).link(hinge), 0.5);
        assert_eq!(end.get("lid").position().y > -1e-3, holds);
        assert_eq!(end.contacts().count(), 0);
    }
}

#[test]
fn a_point_magnet_holds_on_a_wall_and_pulls_another_point() {
    let point = |name: &str| Body::point().name(name).material("steel").mass(1.0);
    let wall = Body::cuboid([1.0, 10.0, 2.0]).name("wall").fixed().material("steel").at([-0.5, 0.0, 0.0]);
    let frame = run(Scene::new().with(wall).with(point("magnet").magnet(Magnet::new(100.0, 0.3))), 1.0);
    assert_near!(frame.get("magnet").position(), DVec3::ZERO, 1e-6);
    assert_near!(frame.load("magnet", "wall"), 100.0, 1e-6);
    let pair = space().with(point("magnet").magnet(Magnet::new(6.0, 1.0))).with(point("filing").at([0.04, 0.0, 0.0]));
    assert_near!(World::new(pair).step(1).get("filing").velocity().x, -6.0 / 60.0, 1e-9);
}
