//! Each body rests on its own, costs nothing meanwhile, and wakes when what bears it changes.

use stiction::{Action, Body, DVec3, EventKind, Frame, Material, Scene};

use crate::fixture::*;

fn settled(scene: Scene) -> World {
    let world = World::new(scene);
    let frame = world.run(1.0);
    assert!(frame.bodies().filter(|body| body.mass().is_some()).all(|body| body.is_resting()));
    world
}

/// Slabs `from` to 9 of a stack have fallen freely for one frame.
#[track_caller]
fn assert_falling(frame: &Frame, from: u32) {
    for name in (from..10).map(|level| format!("slab-{level}")) {
        assert_near!(frame.get(&name).velocity(), DVec3::NEG_Y * GRAVITY * FRAME, 1e-6, "for {name}");
        assert_eq!(frame.times(EventKind::Woke, &name), [frame.time()]);
    }
}

#[test]
fn bodies_at_rest_send_nothing_and_are_not_woken() {
    let world = settled(with_stack(ground(), "slab", 10, 0.0));
    let (before, after) = (world.step(0), world.run(10.0));
    assert_eq!(after.statistics().messages(), before.statistics().messages());
    assert_eq!(after.statistics().wake_ups(), before.statistics().wake_ups());
    assert_near!(after.load("slab-0", "ground"), 10.0 * GRAVITY, 1e-4);
}

#[test]
fn a_stack_stays_at_rest_while_a_block_slides_on_top_of_it() {
    let table = Body::cuboid([8.0, 0.5, 2.0]).name("table").mass(50.0).at([0.0, 0.75, 0.0]);
    let base = table.clone().name("base").at([0.0, 0.25, 0.0]);
    let world = settled(ground().with(base).with(table).with(block().at([-2.0, 1.1, 0.0])));
    world.act("block", Action::set_velocity([5.0, 0.0, 0.0]));
    for frame in world.watch(0.5) {
        assert!(!frame.get("block").is_resting());
        assert!(frame.get("table").is_resting() && frame.get("base").is_resting(), "in frame {}", frame.number());
        assert_near!(frame.contact("base", "ground").unwrap().friction(), KINETIC * WEIGHT, 1e-3);
    }
}

#[test]
fn a_new_load_runs_down_a_resting_stack_without_waking_it() {
    let world = settled(with_stack(ground(), "slab", 10, 0.0));
    world.add(block().at([0.0, 5.1, 0.0]));
    let frame = world.step(1);
    assert_near!(frame.load("slab-0", "ground"), 10.0 * GRAVITY + WEIGHT, 1e-3);
    assert!(frame.events().iter().all(|event| event.kind() != EventKind::Woke));
}

#[test]
fn removing_a_support_wakes_all_that_it_carried_and_nothing_else() {
    let world = settled(with_stack(with_stack(ground(), "slab", 10, 0.0), "other", 3, 3.0));
    world.act("slab-2", Action::remove());
    let frame = world.step(1);
    assert_falling(&frame, 3);
    assert!(["slab-0", "slab-1", "other-0", "other-2"].iter().all(|name| frame.get(name).is_resting()));
    assert_near!(frame.load("slab-0", "ground"), 2.0 * GRAVITY, 1e-4);
}

#[test]
fn removing_or_moving_the_ground_wakes_all_that_it_carried() {
    for action in [Action::remove(), Action::set_position([0.0, -1.0, 0.0])] {
        let world = settled(with_stack(ground(), "slab", 10, 0.0));
        world.act("ground", action);
        assert_falling(&world.step(1), 0);
    }
}

#[test]
fn moving_a_dynamic_support_away_wakes_all_that_it_carried() {
    let world = settled(with_stack(ground(), "slab", 10, 0.0));
    world.act("slab-0", Action::set_position([5.0, 0.25, 0.0]));
    assert_falling(&world.step(1), 1);
}

#[test]
fn a_lift_that_starts_takes_all_that_it_carries_with_it() {
    let lift = Body::cuboid([3.0, 1.0, 3.0]).name("lift").kinematic().at([0.0, -0.5, 0.0]);
    let world = settled(with_stack(Scene::new().with(lift), "slab", 10, 0.0));
    world.act("lift", Action::set_velocity([0.0, 0.5, 0.0]));
    for body in world.step(1).bodies() {
        assert_near!(body.velocity(), DVec3::Y * 0.5, 1e-4, "for {}", body.name());
    }
}

#[test]
fn a_slope_that_turns_to_ice_lets_go_of_all_that_it_carried() {
    for changed in ["ground", "block"] {
        let slope = Slope::new(0.3);
        let scene = slope.scene().material("ice", Material::new().friction(0.0, 0.0));
        let world = settled(scene.with(slope.block()).with(slope.block().name("rider").at(slope.normal * 0.3)));
        world.act(changed, Action::set_material("ice"));
        let frame = world.step(1);
        for name in ["block", "rider"] {
            let expected = -slope.uphill * GRAVITY * slope.angle.sin() * FRAME;
            assert_near!(frame.get(name).velocity(), expected, 1e-5, "for {name}, with the {changed} changed");
        }
    }
}

/// Rolling resistance takes energy from each swing, and nothing gives any.
#[test]
fn a_drum_that_rocks_on_its_cap_in_a_hollow_comes_to_rest() {
    let heights = [0.0654, 0.1179, 0.0324, 0.1351, 0.083, 0.0936, 0.064, 0.1126, 0.0756];
    let corner =
        |index: u32| [2.0 * f64::from(index % 3) - 2.0, heights[index as usize], 2.0 * f64::from(index / 3) - 2.0];
    let faces =
        [0, 1, 3, 4].into_iter().flat_map(|first| [[first, first + 3, first + 4], [first, first + 4, first + 1]]);
    let hollow = Body::mesh((0..9).map(corner), faces);
    for place in 0..12 {
        let at = DVec3::new(0.1 * f64::from(place % 4), 0.75, 0.1 * f64::from(place / 4));
        let scene = made_of(Scene::new(), Material::new().rolling_friction(0.05)).with(hollow.clone());
        let world = World::new(scene.with(Body::cylinder(1.0, 1.2).name("drum").at(at)));
        assert!(world.run(15.0).get("drum").is_resting(), "from {at}");
    }
}
