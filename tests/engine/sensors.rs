//! Sensors and collision groups.

use stiction::{Action, Body, DVec3, EventKind};

use crate::fixture::*;

fn gate(thickness: f64) -> Body {
    Body::cuboid([thickness, 4.0, 4.0]).name("gate").sensor().at([5.0, 0.0, 0.0])
}

#[test]
fn a_sensor_stops_nothing_and_tells_when_a_body_enters_and_leaves() {
    for body in [ball(), ball().kinematic()] {
        let frame = run(space().with(gate(1.0)).with(body.velocity([2.0, 0.0, 0.0])), 4.0);
        // It overlaps from x = 4 to x = 6.
        assert_near!(frame.times(EventKind::Entered, "gate")[0], 2.0, 1.01 * FRAME);
        assert_near!(frame.times(EventKind::Exited, "ball")[0], 3.0, 1.01 * FRAME);
        assert_eq!((frame.events().len(), frame.get("ball").velocity()), (2, DVec3::X * 2.0));
    }
}

#[test]
fn a_fast_body_does_not_jump_a_thin_sensor() {
    let frame = run(space().with(gate(0.01)).with(Body::sphere(0.05).velocity([97.0, 0.0, 0.0])), 1.0);
    assert_eq!(
        frame.events().iter().map(|event| event.kind()).collect::<Vec<_>>(),
        [EventKind::Entered, EventKind::Exited]
    );
}

#[test]
fn a_moving_sensor_finds_a_body_at_rest_and_one_that_is_still_costs_nothing() {
    let world = World::new(ground().with(block()).with(gate(1.0).kinematic().velocity([-2.0, 0.0, 0.0])));
    assert_near!(world.run(2.5).times(EventKind::Entered, "block")[0], 2.0, 1.01 * FRAME);
    world.act("gate", Action::set_velocity(DVec3::ZERO));
    let wake_ups = world.step(5).statistics().wake_ups();
    let frame = world.step(60);
    assert_eq!((frame.statistics().wake_ups(), frame.get("block").is_resting()), (wake_ups, true));
    world.act("gate", Action::remove());
    assert_eq!(world.step(1).times(EventKind::Exited, "block").len(), 1);
}

#[test]
fn bodies_meet_only_if_each_is_in_a_group_that_the_other_meets() {
    let falling = |name: &str, x: f64| ball().name(name).at([x, 0.5, 0.0]);
    let scene = space().gravity([0.0, -GRAVITY, 0.0]).with(Body::ground().collides_with(0b011));
    let scene = scene.with(falling("plain", 0.0)).with(falling("ghost", 0.2).groups(0b100).collides_with(0b100));
    let frame = run(scene.with(falling("blind", 5.0).collides_with(0b010)), 1.0);
    assert_eq!(frame.get("plain").position(), DVec3::new(0.0, 0.5, 0.0));
    for name in ["ghost", "blind"] {
        assert_near!(frame.get(name).velocity(), DVec3::NEG_Y * GRAVITY, 1e-9);
    }
}

#[test]
fn a_sensor_that_a_link_carries_finds_what_it_passes() {
    let scene = || {
        let lamp =
            Body::sphere(0.5).name("lamp").sensor().kind(stiction::BodyKind::Dynamic).mass(1e-4).at([2.0, 0.0, 0.0]);
        let scene = space().with(ball().velocity([2.0, 0.0, 0.0])).with(lamp.velocity([2.0, 0.0, 0.0]));
        let post = Body::cuboid([1.0, 0.1, 0.1]).name("post").at([5.0, 0.0, 0.0]);
        scene.with(post).link(stiction::Link::fixed(["lamp", "ball"]))
    };
    let frame = run(scene(), 1.9);
    // It overlaps from x = 4 to x = 6.
    assert_near!(frame.times(EventKind::Entered, "lamp")[0], 1.0, 1.01 * FRAME);
    assert_eq!((frame.times(EventKind::Entered, "lamp").len(), frame.get("post").velocity()), (1, DVec3::ZERO));
    let frame = run(scene().action(1.5, "lamp", Action::remove()), 1.8);
    assert_near!(frame.times(EventKind::Exited, "post")[0], 1.5, 1.01 * FRAME);
    assert_resumes(scene(), 1.2);
}

#[test]
fn bodies_of_one_family_pass_through_each_other() {
    for (other, meets) in [("ours", false), ("theirs", true)] {
        let target = ball().name("target").family(other).at([2.0, 0.0, 0.0]);
        let frame = run(space().with(ball().family("ours").velocity([2.0, 0.0, 0.0])).with(target), 2.0);
        assert_eq!(frame.get("target").velocity().x > 0.5, meets);
    }
}
