//! Bodies that are given a velocity while another is within half a frame's travel.

use stiction::{Action, Body, DVec3};

use crate::fixture::*;

#[test]
fn a_thin_tray_that_starts_to_rise_carries_its_whole_load() {
    for (rate, speed) in [(60.0, 1.0), (15.0, 2.0), (60.0, 5.0)] {
        let cube = |name: &str, height: f64| Body::cuboid([0.01; 3]).name(name).at([0.0, height, 0.0]);
        let tray = Body::cuboid([0.1, 0.005, 0.1]).name("tray").kinematic().at([0.0, -0.0025, 0.0]);
        let scene = stiction::Scene::new().rate(rate).with(tray).with(cube("lower", 0.005)).with(cube("upper", 0.015));
        let frame = run(scene.action(1.0, "tray", Action::set_velocity([0.0, speed, 0.0])), 2.0);
        assert_near!(frame.get("lower").position(), DVec3::Y * (speed + 0.005), 1e-5);
        assert_near!(frame.get("upper").position(), DVec3::Y * (speed + 0.015), 1e-5);
    }
}

#[test]
fn a_marble_launched_at_its_neighbour_stays_behind_it() {
    let marble = |name: &str, x: f64| Body::sphere(0.01).name(name).at([x, 0.0, 0.0]);
    let frame = run(space().with(marble("striker", 0.0).velocity([10.0, 0.0, 0.0])).with(marble("struck", 0.03)), 1.0);
    assert_near!(frame.get("struck").position() - frame.get("striker").position(), DVec3::X * 0.02, 1e-5);
    assert_near!(frame.get("struck").velocity(), DVec3::X * 5.0, 1e-6);
}

#[test]
fn a_marble_launched_beside_a_thin_wall_stops_at_it() {
    let wall = Body::cuboid([0.002, 1.0, 1.0]).fixed().at([0.03, 0.0, 0.0]);
    let frame = run(space().with(wall).with(Body::sphere(0.01).name("marble").velocity([10.0, 0.0, 0.0])), 1.0);
    assert_near!(frame.get("marble").position(), DVec3::X * (0.03 - 0.001 - 0.01), 1e-5);
}
