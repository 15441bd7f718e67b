//! Bounds, screws, dampers, and servos that have a speed, in both solvers.

use std::f64::consts::TAU;

use stiction::Freedom::{TurnX, TurnY, TurnZ, X, Y, Z};
use stiction::{Body, Bound, DVec3, Frame, Freedom, Link, Scene, Servo, Travel};

use crate::fixture::*;
use crate::relaxed::relaxing;

/// Its moment is 0.008 kg·m².
fn weight() -> Body {
    Body::sphere(0.1).name("it").mass(2.0)
}

fn allowing(freedoms: &[Freedom]) -> Link {
    freedoms.iter().fold(Link::six_dof(["it"]), |link, freedom| link.allow(*freedom, Travel::free()))
}

fn both(scene: Scene, body: Body, link: Link, seconds: f64) -> [Frame; 2] {
    assert_resumes(scene.clone().with(body.clone()).link(link.clone()), 0.3);
    [scene.clone().with(body.clone()), relaxing(scene, body)]
        .map(|scene| run(scene.link(link.clone().name("joint")), seconds))
}

#[test]
fn two_slides_are_bound_to_a_circle() {
    let link = allowing(&[X, Z]).bound(Bound::on([X, Z], 0.0, 0.5));
    for frame in both(Scene::new().gravity([3.0, 0.0, 4.0]), weight(), link, 2.0) {
        assert_near!(frame.get("it").position(), DVec3::new(0.3, 0.0, 0.4), 1e-3);
    }
}

#[test]
fn turns_are_bound_to_a_cone_or_to_an_angle() {
    for (freedoms, spin, degrees) in [
        (&[TurnX, TurnZ][..], [0.6, 0.0, 0.8], 30.0),
        (&[TurnX, TurnY, TurnZ], [0.6, 0.8, 0.0], 30.0),
        (&[TurnX, TurnZ], [0.0, 1.0, 0.0], 1.0_f64.to_degrees()),
    ] {
        let link = allowing(&[TurnX, TurnY, TurnZ]).bound(Bound::on(freedoms.iter().copied(), 0.0, 30.0));
        for frame in both(space(), weight().angular_velocity(spin), link, 1.0) {
            assert_near!(frame.get("it").rotation().to_scaled_axis().length().to_degrees(), degrees, 0.3);
        }
    }
}

#[test]
fn a_soft_bound_gives_by_its_load_over_its_stiffness() {
    let link = allowing(&[Y]).bound(Bound::on([Y], -0.2, 1.0).soft(1000.0, 90.0));
    for frame in both(Scene::new(), weight(), link.clone(), 2.0) {
        assert_near!(frame.get("it").position().y, -0.2 - 2.0 * GRAVITY / 1000.0, 2e-4);
    }
    for frame in both(Scene::new(), weight(), link, 0.1) {
        assert_near!(frame.get("it").velocity().y, -0.1 * GRAVITY, 1e-3);
    }
}

#[test]
fn a_screw_falls_with_the_inertia_of_its_turn() {
    let link = allowing(&[X, TurnX]).axis([0.0, 1.0, 0.0]).pitch(0.2);
    for frame in both(Scene::new(), weight(), link, 1.0) {
        // a = m g / (m + I k²), with k radians for each metre.
        let speed = 2.0 * GRAVITY / (2.0 + 0.008 * (TAU / 0.2_f64).powi(2));
        assert_near!(frame.get("it").velocity().y, -speed, 0.01 * speed);
        assert_near!(frame.get("it").angular_velocity().y, -speed * TAU / 0.2, 0.3);
    }
}

#[test]
fn a_damper_brings_a_slide_to_its_terminal_speed() {
    for frame in both(Scene::new(), weight(), Link::slider(["it"], [0.0, 1.0, 0.0]).damping(20.0), 1.5) {
        assert_near!(frame.get("it").velocity().y, -2.0 * GRAVITY / 20.0, 2e-3);
    }
}

#[test]
fn a_servo_seeks_its_speed_and_keeps_under_its_top_speed() {
    let slide = |servo: Servo| Link::slider(["it"], [1.0, 0.0, 0.0]).servo(servo);
    for frame in both(space(), weight(), slide(Servo::default().stiffness(0.0).damping(2.0).speed(3.0)), 1.0) {
        // v (1 − exp(−c t / m)).
        assert_near!(frame.get("it").velocity().x, 3.0 * (1.0 - (-1.0_f64).exp()), 0.02);
    }
    for frame in both(space(), weight(), slide(Servo::to(5.0).stiffness(1e5).top_speed(0.5)), 1.0) {
        assert_near!(frame.get("it").velocity().x, 0.5, 1e-3);
    }
}

#[test]
fn a_hinge_on_the_very_edge_of_bodies_that_collide_swings_freely() {
    let block = |name: &str| Body::cuboid([0.5; 3]).name(name);
    let scene = Scene::new().with(block("frame").at([0.0, 0.5, 0.0]).fixed());
    let hinge = Link::hinge(["it", "frame"], [0.0, 0.0, 1.0]).name("joint").pivot([0.25, 0.25, 0.0]).collide(true);
    for scene in [scene.clone().with(block("it").mass(1.0)), relaxing(scene, block("it").mass(1.0))] {
        // It starts 45° to one side of the plumb line, and so swings as far to the other.
        let widest = World::new(scene.link(hinge.clone()))
            .watch(1.0)
            .map(|frame| frame.link("joint").unwrap().extent())
            .fold(0.0, f64::max);
        assert_near!(widest, 90.0, 2.0);
    }
}

#[test]
fn a_bad_bound_or_pitch_is_refused_by_name() {
    let refusal = |link: Link| space().with(weight()).link(link).check().unwrap_err().to_string();
    assert!(refusal(allowing(&[X]).bound(Bound::on([X, TurnX], 0.0, 1.0))).contains("bounds.freedoms"));
    assert!(refusal(allowing(&[X]).bound(Bound::on([Y], 0.0, 1.0))).contains("y is locked"));
    assert!(refusal(allowing(&[X]).pitch(0.1)).contains("needs x and turn_x"));
}
