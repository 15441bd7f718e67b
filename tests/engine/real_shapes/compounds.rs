//! Compounds: their mass, and contacts through several parts.

use stiction::{Action, Material};

use super::*;
use crate::fixture::*;

#[test]
fn a_table_slides_as_far_as_a_box() {
    let frame = run(scene(include_str!("../../../crates/stiction/scenes/table.toml"), &[]), 2.0);
    for (name, start) in [("table", [0.0, 0.0, -0.7]), ("box", [0.0, 0.15, 0.7])] {
        assert_near!(frame.get(name).position() - DVec3::from(start), DVec3::X * stopping_distance(3.0, 0.3), 1e-3);
        assert!(frame.get(name).is_resting());
    }
    assert_near!(frame.load("table", "floor"), 600.0 * (1.2 * 0.05 * 0.8 + 4.0 * 0.06 * 0.55 * 0.06) * GRAVITY, 1e-3);
}

#[test]
fn a_dumbbell_has_the_centre_and_moments_of_its_balls() {
    let along = DVec3::new(1.0, 2.0, 2.0) / 3.0;
    let balls = [Part::new(Shape::Sphere(0.2)), Part::new(Shape::Sphere(0.1)).at(along * 0.9)];
    // The balls have 8 kg and 1 kg, so the centre is 0.1 m from the first. Each has 2mr²/5 of its own.
    let own = 0.4 * (8.0 * 0.04 + 0.01);
    for (axis, moment) in [(along, own), (along.any_orthonormal_vector(), own + 8.0 * 0.01 + 0.64)] {
        let scene = space().with(Body::compound(balls.clone()).name("dumbbell").mass(9.0));
        let frame = run(scene.action(0.0, "dumbbell", Action::angular_impulse(axis * 0.5)), 0.5);
        assert_near!(frame.get("dumbbell").centre(), along * 0.1, 1e-12);
        assert_near!(frame.get("dumbbell").angular_velocity(), axis * 0.5 / moment, 1e-9);
    }
}

#[test]
fn a_box_cut_into_turned_parts_tumbles_as_the_whole() {
    let end = Hull::new(corners([0.5, 0.6, 1.0]).into_iter().map(|corner| corner + DVec3::X)).unwrap();
    let parts =
        [cuboid([0.6, 1.5, 1.0]).turned(DVec3::Z, 90.0).at([-0.25, 0.0, 0.0]), Part::new(end).at([-0.25, 0.0, 0.0])];
    let scene = space()
        .with(Body::compound(parts).name("parts"))
        .with(Body::cuboid([2.0, 0.6, 1.0]).name("whole").at([9.0, 0.0, 0.0]));
    let blow = || Action::angular_impulse([300.0, 900.0, -500.0]);
    let frame = run(scene.action(0.0, "parts", blow()).action(0.0, "whole", blow()), 1.0);
    assert_near!(frame.get("parts").mass().unwrap(), frame.get("whole").mass().unwrap(), 1e-9);
    assert_near!(frame.get("parts").angular_velocity(), frame.get("whole").angular_velocity(), 1e-9);
}

#[test]
fn a_table_tips_only_when_its_centre_passes_its_legs() {
    // Its centre is 0.445 m up, and its feet reach 0.33 m to the side: atan(0.33 / 0.445) is 36.6°.
    for (degrees, tips) in [(35.5, false), (37.5, true)] {
        let scene =
            made_of(Scene::new(), Material::new().friction(2.0, 2.0)).with(Body::ground().turned(DVec3::X, degrees));
        let frame = run(scene.with(table().turned(DVec3::X, degrees)), 1.5);
        let moved = frame.get("table").position().length();
        assert!(if tips { moved > 0.1 } else { moved < 1e-9 }, "it moved {moved} at {degrees}");
    }
}

#[test]
fn a_table_bears_what_is_on_it_and_not_what_is_under_it() {
    let under = Body::sphere(0.1)
        .name("under")
        .mass(1.0)
        .at([0.0, 0.1, -2.0])
        .velocity([0.0, 0.0, 2.0])
        .angular_velocity([20.0, 0.0, 0.0]);
    let upper = table().name("upper").mass(3.0).at([0.02, 0.52, 0.0]);
    let frame = run(ground().with(table().mass(10.0)).with(upper).with(under), 2.0);
    assert_near!(frame.get("under").position(), DVec3::new(0.0, 0.1, 2.0), 1e-6);
    assert_near!(frame.get("upper").position(), DVec3::new(0.02, 0.5, 0.0), 1e-4);
    assert_near!(frame.load("table", "ground"), 13.0 * GRAVITY, 1e-4);
}

#[test]
fn nothing_catches_on_the_seams_between_parts() {
    let tiles = (0..12).map(|tile| cuboid([0.5, 0.2, 3.0]).at([0.5 * f64::from(tile) - 1.0, -0.1, 0.0]));
    let floor = Body::compound(tiles).fixed();
    let sled = Body::compound([-0.25, 0.25].map(|x| cuboid([0.5, 0.2, 0.5]).at([x, 0.1, 0.0])));
    for body in [block(), sled, table(), Body::point()] {
        let world =
            World::new(Scene::new().with(floor.clone()).with(body.name("body").mass(MASS).velocity([5.0, 0.0, 0.0])));
        let start = world.step(0).get("body").position();
        assert_near!(world.run(1.5).get("body").position() - start, DVec3::X * stopping_distance(5.0, KINETIC), 1e-3);
    }
}

#[test]
fn a_tray_carries_a_ball_against_its_wall() {
    let tray =
        Body::compound([cuboid([2.0, 0.2, 2.0]).at([0.0, -0.1, 0.0]), cuboid([0.2, 1.0, 2.0]).at([-0.9, 0.5, 0.0])]);
    let scene = made_of(Scene::new(), Material::new().friction(0.0, 0.0))
        .with(tray.name("tray").kinematic().velocity([1.0, 0.0, 0.0]));
    let frame = run(scene.with(ball()), 1.0);
    assert_near!(frame.get("ball").position(), DVec3::new(1.0 - 0.8 + 0.5, 0.5, 0.0), 1e-3);
    assert_near!(frame.get("ball").velocity(), DVec3::X, 1e-6);
}

#[test]
fn a_table_resists_a_spin_with_the_lever_of_its_legs() {
    let limit = STATIC * 10.0 * GRAVITY * f64::hypot(0.5, 0.3);
    for (share, turns) in [(0.99, false), (1.01, true)] {
        let twist = Action::torque(DVec3::Y * share * limit);
        let frame = run(ground().with(table().mass(10.0)).action(0.0, "table", twist), 0.2);
        assert_eq!(frame.get("table").angular_velocity().y > 0.0, turns);
    }
}
