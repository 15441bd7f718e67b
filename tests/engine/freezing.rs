//! Regions that are frozen and thawed.

use std::time::Duration;

use stiction::{Action, Command, Crowd, CrowdKind, DVec3, Region};

use crate::fixture::*;

#[test]
fn a_frozen_body_costs_nothing_and_goes_on_as_if_no_time_had_passed() {
    let shove = Action::force([4.0, 0.0, 0.0]).lasting(Duration::from_secs(1));
    let world = World::new(space().gravity([0.0, -GRAVITY, 0.0]).with(ball()).action(0.0, "ball", shove));
    let before = world.run(0.5).get("ball").position();
    world.send(Command::freeze(Region::around(before, 1.0)));
    let wake_ups = world.step(1).statistics().wake_ups();
    let frame = world.run(10.0);
    assert_eq!((frame.get("ball").position(), frame.statistics().wake_ups()), (before, wake_ups));
    assert!(frame.get("ball").is_frozen());
    world.send(Command::thaw(Region::everywhere()));
    // 1 s of 4 m/s² and 0.5 s more, and 1.5 s of falling.
    assert_near!(world.run(1.0).get("ball").position(), DVec3::new(4.0, 0.5 - GRAVITY * 1.125, 0.0), 1e-9);
}

#[test]
fn a_frozen_body_is_a_fixed_obstacle_until_an_action_reaches_it() {
    let world = World::new(with_stack(ground(), "slab", 3, 0.0));
    world.step(5);
    world.send(Command::freeze(Region::between([-1.0, 0.6, -1.0], [1.0, 0.9, 1.0])));
    let frame = world.step(5);
    assert_near!(frame.load("slab-2", "slab-1"), GRAVITY, 1e-6);
    // Between two fixed faces only the difference of the loads is determined.
    assert_near!(frame.load("slab-0", "ground") - frame.load("slab-0", "slab-1"), GRAVITY, 1e-6);
    world.act("slab-1", Action::force([0.0, -1.0, 0.0]));
    assert_near!(world.step(5).load("slab-0", "ground"), 3.0 * GRAVITY + 1.0, 1e-4);
}

#[test]
fn a_heap_that_is_frozen_in_part_keeps_its_heat_and_a_symmetric_graph() {
    let world = World::new(Crowd::new(CrowdKind::Rain, 80).scene().unwrap());
    let half = Region::between([0.0, -1e3, -1e3], [1e3, 1e3, 1e3]);
    for command in [
        Command::freeze(half),
        Command::thaw(half),
        Command::freeze(Region::everywhere()),
        Command::thaw(Region::everywhere()),
    ] {
        let heat = world.run(1.0).friction_heat();
        world.send(command);
        let frame = world.step(1);
        assert!(frame.friction_heat() >= heat);
        for body in frame.bodies() {
            assert!(
                frame.neighbours(body).all(|other| frame.neighbours(frame.get(other)).any(|name| name == body.name()))
            );
        }
    }
    let frame = world.run(12.0);
    assert!(frame.bodies().all(|body| body.position().y > -1.5 && body.velocity().length() < 1.0 && !body.is_frozen()));
}
