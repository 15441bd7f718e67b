//! Coulomb's law for a block: sticking, sliding, the changes between them, and the heat that it makes.

use stiction::{Action, Body, ContactState, DVec3, EventKind, Material};

use crate::fixture::*;

#[test]
fn a_block_slides_its_stopping_distance() {
    for speed in [1.0, 4.0, 20.0] {
        let frame = run(ground().with(block().velocity([speed, 0.0, 0.0])), 5.0);
        assert_near!(frame.get("block").position(), DVec3::new(stopping_distance(speed, KINETIC), 0.1, 0.0), 1e-3);
        assert!(frame.get("block").is_resting());
    }
}

#[test]
fn static_friction_matches_a_push_just_under_its_limit() {
    let push = 0.999 * STATIC * WEIGHT;
    let frame = run(ground().with(block()).action(0.0, "block", Action::force([push, 0.0, 0.0])), 2.0);
    let contact = frame.contact("block", "ground").unwrap();
    assert_eq!(contact.state(), ContactState::Sticking);
    assert_near!(contact.friction(), push, 1e-4);
    assert_near!(frame.get("block").position().x, 0.0, 1e-9);
}

#[test]
fn a_push_just_over_the_limit_meets_only_kinetic_friction() {
    let push = 1.001 * STATIC * WEIGHT;
    let frame = run(ground().with(block()).action(0.0, "block", Action::force([push, 0.0, 0.0])), 1.0);
    let contact = frame.contact("block", "ground").unwrap();
    assert_eq!(contact.state(), ContactState::Sliding);
    assert_near!(contact.friction(), KINETIC * WEIGHT, 1e-4);
    assert_near!(frame.get("block").velocity().x, (push - KINETIC * WEIGHT) / MASS, 1e-4);
}

#[test]
fn a_push_between_the_limits_keeps_a_block_sliding_but_cannot_restart_it() {
    let push = (STATIC + KINETIC) / 2.0 * WEIGHT;
    let world = World::new(ground().with(block().velocity([1.0, 0.0, 0.0])));
    world.act("block", Action::force([push, 0.0, 0.0]));
    assert_near!(world.run(1.0).get("block").velocity().x, 1.0 + (push - KINETIC * WEIGHT) / MASS, 1e-4);

    world.act("block", Action::clear_forces());
    let stopped = world.run(1.0).get("block").position();
    world.act("block", Action::force([push, 0.0, 0.0]));
    assert_near!(world.run(1.0).get("block").position(), stopped, 1e-9);
}

#[test]
fn the_static_limit_is_the_same_in_every_direction() {
    for degrees in [0.0, 22.5, 45.0, 100.0, 225.0_f64] {
        let direction = DVec3::new(degrees.to_radians().cos(), 0.0, degrees.to_radians().sin());
        for (share, acceleration) in [(0.99, 0.0), (1.01, (1.01 * STATIC - KINETIC) * GRAVITY)] {
            let push = Action::force(direction * share * STATIC * WEIGHT);
            let frame = run(ground().with(block()).action(0.0, "block", push), 1.0);
            assert_near!(frame.get("block").velocity(), direction * acceleration, 1e-4, "at {degrees}°");
        }
    }
}

#[test]
fn an_oblique_slide_is_straight_and_as_long_as_any_other() {
    let direction = DVec3::new(0.6, 0.0, -0.8);
    let frame = run(ground().with(block().velocity(direction * 4.0)), 2.0);
    assert_near!(frame.get("block").position().with_y(0.0), direction * stopping_distance(4.0, KINETIC), 1e-3);
}

#[test]
fn a_block_stays_on_a_slope_under_the_static_angle() {
    let slope = Slope::new(STATIC.atan() - 0.002);
    let frame = run(slope.scene().with(slope.block()), 3.0);
    assert_near!(frame.get("block").position(), slope.normal * 0.1, 1e-6);
    assert_near!(frame.load("block", "ground"), WEIGHT * slope.angle.cos(), 1e-4);
}

#[test]
fn a_block_runs_down_a_slope_over_the_static_angle() {
    for angle in [STATIC.atan() + 0.002, 0.8, 1.3] {
        let slope = Slope::new(angle);
        let acceleration = GRAVITY * (angle.sin() - KINETIC * angle.cos());
        let frame = run(slope.scene().with(slope.block()), 2.0);
        assert_near!(frame.get("block").position(), slope.normal * 0.1 - slope.uphill * 2.0 * acceleration, 1e-3);
    }
}

#[test]
fn a_block_slides_up_a_slope_and_stays() {
    // Between the two limits, so only a return to static friction can hold it.
    let slope = Slope::new(((STATIC + KINETIC) / 2.0).atan());
    let deceleration = GRAVITY * (slope.angle.sin() + KINETIC * slope.angle.cos());
    for speed in [3.0, 3.05, 3.1] {
        let frame = run(slope.scene().with(slope.block().velocity(slope.uphill * speed)), 3.0);
        assert_near!(frame.get("block").position().dot(slope.uphill), speed * speed / (2.0 * deceleration), 2e-3);
        assert!(frame.get("block").is_resting());
    }
}

#[test]
fn a_belt_brings_a_block_up_to_its_speed() {
    let world = World::new(stiction::Scene::new().with(Body::ground().surface_velocity([2.0, 0.0, 0.0])).with(block()));
    assert_near!(world.run(0.2).get("block").velocity().x, KINETIC * GRAVITY * 0.2, 1e-4);
    let frame = world.run(1.8);
    assert_near!(frame.get("block").velocity(), DVec3::X * 2.0, 1e-6);
    assert_near!(frame.get("block").position().x, 2.0 * 2.0 - stopping_distance(2.0, KINETIC), 1e-3);
    assert_eq!(frame.contact("block", "ground").unwrap().state(), ContactState::Sticking);
    // Seen from the belt, the block slid to a stop from 2 m/s.
    assert_near!(frame.friction_heat(), MASS * 2.0 * 2.0 / 2.0, 1e-2);
}

#[test]
fn all_of_a_sliding_blocks_energy_becomes_heat() {
    let world = World::new(ground().with(block().velocity([4.0, 0.0, 0.0])));
    for frame in world.watch(1.0) {
        let kinetic = MASS * frame.get("block").velocity().length_squared() / 2.0;
        assert_near!(kinetic + frame.friction_heat(), MASS * 4.0 * 4.0 / 2.0, 1e-3);
    }
    world.act("block", Action::remove());
    assert_near!(world.step(2).friction_heat(), MASS * 4.0 * 4.0 / 2.0, 1e-3);
}

#[test]
fn nothing_creeps_or_warms_with_rest_off() {
    let slope = Slope::new(0.5);
    let rider = slope.block().name("rider").at(slope.normal * 0.3);
    let frame = run(slope.scene().rest(false).with(slope.block()).with(rider), 60.0);
    for (name, height) in [("block", 0.1), ("rider", 0.3)] {
        assert!(!frame.get(name).is_resting());
        assert_near!(frame.get(name).position(), slope.normal * height, 1e-6);
    }
    assert_near!(frame.friction_heat(), 0.0, 1e-6);
    assert!(frame.times(EventKind::Slipped, "block").is_empty());
}

#[test]
fn a_rider_slips_when_its_carrier_outruns_friction() {
    for push in [10.0, 40.0] {
        let scene = stiction::Scene::new().material("ice", Material::new().friction(0.0, 0.0));
        let carrier = Body::cuboid([8.0, 0.2, 2.0]).name("carrier").mass(MASS).at([0.0, 0.1, 0.0]);
        let scene = scene.with(Body::ground().material("ice")).with(carrier).with(block().at([0.0, 0.3, 0.0]));
        let frame = run(scene.action(0.0, "carrier", Action::force([push, 0.0, 0.0])), 0.5);
        // Riding along takes half the push, since the masses are equal.
        let friction = if push / 2.0 < STATIC * WEIGHT { push / 2.0 } else { KINETIC * WEIGHT };
        assert_near!(frame.get("block").velocity().x, friction / MASS * 0.5, 1e-3);
        assert_near!(frame.get("carrier").velocity().x, (push - friction) / MASS * 0.5, 1e-3);
    }
}

/// Summed over 256 parts of the face, each of which rubs against its own slip, it slides 3.76 m.
#[test]
fn a_square_that_spins_a_radian_in_each_frame_slides_as_the_pressure_under_it_says() {
    let tile = Body::cuboid([0.08, 0.01, 0.08]).name("tile").at([0.0, 0.005, 0.0]);
    let tile = tile.velocity([2.0, 0.0, 0.0]).angular_velocity([0.0, 80.0, 0.0]);
    let frame = run(made_of(ground(), Material::new().friction(0.1, 0.1)).with(tile), 5.0);
    assert_near!(frame.get("tile").position().x, 3.76, 0.04);
}

#[test]
fn a_plank_that_slides_onto_a_rough_floor_is_braked_by_as_much_of_it_as_lies_there() {
    let floor = |x: f64| Body::cuboid([10.0, 1.0, 4.0]).at([x, -0.5, 0.0]).fixed();
    let plank = Body::cuboid([2.0, 0.02, 1.0]).name("plank").at([-1.0, 0.01, 0.0]).velocity([2.0, 0.0, 0.0]);
    let scene = stiction::Scene::new().material("slick", Material::new().friction(0.0, 0.0));
    let frame = run(scene.with(floor(-5.0).material("slick")).with(floor(5.0)).with(plank), 2.0);
    // m v² / 2 = μ m g x² / 2 L.
    assert_near!(frame.get("plank").position().x + 1.0, 2.0 * (2.0 / (KINETIC * GRAVITY)).sqrt(), 0.01);
}
