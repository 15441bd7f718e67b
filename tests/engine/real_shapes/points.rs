//! A mass with no size and no spin.

use stiction::{Body, DVec3, Scene};

use super::field;
use crate::fixture::*;

fn point() -> Body {
    Body::point().name("point").mass(MASS)
}

#[test]
fn a_point_slides_as_far_as_a_box_and_never_turns() {
    for floor in [Body::ground(), Body::cuboid([8.0, 1.0, 0.04]).fixed().at([0.0, -0.5, 0.0])] {
        let frame = run(Scene::new().with(floor).with(point().velocity([4.0, 0.0, 0.0])), 1.5);
        assert_near!(frame.get("point").position(), DVec3::X * stopping_distance(4.0, KINETIC), 1e-3);
        assert_near!(frame.get("point").rotation().to_scaled_axis(), DVec3::ZERO, 1e-9);
    }
}

#[test]
fn a_point_that_starts_exactly_on_any_surface_is_borne_by_it() {
    let lying = |body: Body| body.turned(DVec3::Z, 90.0).at([0.3, -0.5, 0.0]);
    for floor in [
        Body::cuboid([1.0; 3]).at([0.48, -0.5, 0.0]),
        Body::sphere(0.5).at([0.0, -0.5, 0.0]),
        Body::cylinder(0.5, 1.0).at([0.3, -0.5, 0.0]),
        lying(Body::cylinder(0.5, 1.0)),
        lying(Body::capsule(0.5, 1.0)),
    ] {
        let frame = run(Scene::new().with(floor.name("floor").fixed()).with(point()), 0.5);
        assert_near!(frame.get("point").position(), DVec3::ZERO, 1e-9);
        assert_near!(frame.load("point", "floor"), WEIGHT, 1e-6);
    }
}

#[test]
fn points_that_a_ball_lands_on_gain_no_spin_and_can_be_saved() {
    let block = stiction::SoftBody::grid("block", DVec3::ZERO, [0.5; 3], [3; 3]).springs(1000.0, 1.0);
    let ball = Body::sphere(0.1).name("ball").mass(0.2).at([0.25, 0.8, 0.25]);
    let world = World::new(ground().with(ball).with_soft(&block).unwrap());
    let frame = world.run(0.6);
    assert!(frame.bodies().all(|body| body.name() == "ball" || body.angular_velocity() == DVec3::ZERO));
    let copy = World::restored(&world.snapshot(), 1);
    assert_eq!(copy.step(5).state_hash(), world.step(5).state_hash());
}

#[test]
fn an_action_cannot_spin_a_point() {
    for key in ["angular_velocity", "angular_impulse", "torque"] {
        let text = format!(
            "bodies = [{{ name = 'p', shape = 'point', mass = 1 }}]\nactions = [{{ body = 'p', {key} = [0, 1, 0] }}]"
        );
        assert!(refusal(&text).contains(&format!("{key}: a point has no spin")), "{}", refusal(&text));
    }
}

/// There it lies under neither side.
#[test]
fn a_point_that_is_just_behind_a_valley_is_put_back_in_it() {
    let scene = Scene::new().with(field(4.0, 4, |x, _| x.abs() / 2.0)).with(point().at([0.0, -0.02, 0.3]));
    assert_near!(run(scene, 1.0).get("point").position(), DVec3::new(0.0, 0.0, 0.3), 1e-3);
}
