//! Round bodies: rolling without slip, and resistance to rolling and to twisting.

use std::f64::consts::{FRAC_PI_2, SQRT_2};

use stiction::{Body, ContactState, DQuat, DVec3, Material};

use crate::fixture::*;

#[test]
fn a_skidding_ball_rolls_on_at_five_sevenths_of_its_speed() {
    let frame = run(ground().with(ball().velocity([7.0, 0.0, 0.0])), 3.0);
    assert_near!(frame.get("ball").velocity(), DVec3::X * 5.0, 1e-3);
    assert_near!(frame.get("ball").angular_velocity(), DVec3::Z * -10.0, 2e-3);
    assert_eq!(frame.contact("ball", "ground").unwrap().state(), ContactState::Rolling);
    // Two sevenths of the energy are lost.
    assert_near!(frame.friction_heat(), 2.0 / 7.0 * 7.0 * 7.0 / 2.0, 0.02);
}

#[test]
fn balls_and_cylinders_roll_down_a_slope_as_their_inertia_allows() {
    let slope = Slope::new(0.3);
    let cylinder = Body::cylinder(0.5, 1.0).rotation(DQuat::from_rotation_x(FRAC_PI_2));
    // a = g sin θ / (1 + I / m r²)
    for (body, inertia) in [(Body::sphere(0.5), 0.4), (cylinder, 0.5)] {
        let frame = run(slope.scene().with(body.name("roller").at(slope.normal * 0.5)), 2.0);
        let speed = 2.0 * GRAVITY * slope.angle.sin() / (1.0 + inertia);
        assert_near!(frame.get("roller").velocity(), -slope.uphill * speed, 1e-3 * speed);
        assert_near!(frame.get("roller").angular_velocity(), DVec3::Z * speed / 0.5, 2e-3 * speed);
    }
}

#[test]
fn a_ball_skids_down_a_slope_too_steep_for_rolling() {
    // Rolling needs tan θ ≤ 7μ / 2.
    let slope = Slope::new((3.6 * STATIC).atan());
    let frame = run(slope.scene().with(ball().at(slope.normal * 0.5)), 1.0);
    let friction = KINETIC * GRAVITY * slope.angle.cos();
    assert_near!(frame.get("ball").velocity(), -slope.uphill * (GRAVITY * slope.angle.sin() - friction), 5e-3);
    assert_near!(frame.get("ball").angular_velocity().z, friction / (0.4 * 0.5), 1e-2);
}

#[test]
fn rolling_resistance_stops_a_ball() {
    let rolling = ball().velocity([2.0, 0.0, 0.0]).angular_velocity([0.0, 0.0, -4.0]);
    let frame = run(made_of(ground(), Material::new().rolling_friction(0.05)).with(rolling), 8.0);
    // A torque of c m g r acts on an inertia of 7 m r² / 5 about the contact.
    assert_near!(frame.get("ball").position().x, stopping_distance(2.0, 0.05 / 1.4), 1e-2);
    assert!(frame.get("ball").is_resting());
}

#[test]
fn rolling_resistance_holds_a_ball_on_a_gentle_slope() {
    for gradient in [0.09, 0.11_f64] {
        let slope = Slope::new(gradient.atan());
        let scene = made_of(slope.scene(), Material::new().rolling_friction(0.1));
        let frame = run(scene.with(ball().at(slope.normal * 0.5)), 2.0);
        let acceleration = (GRAVITY * (slope.angle.sin() - 0.1 * slope.angle.cos()) / 1.4).max(0.0);
        assert_near!(frame.get("ball").velocity(), -slope.uphill * 2.0 * acceleration, 1e-3);
    }
}

/// It is that of rolling, unless the material says.
#[test]
fn only_twisting_resistance_slows_a_ball_that_spins_on_the_spot() {
    let rolling = Material::new().rolling_friction(0.02);
    let materials = [Material::new().twisting_friction(0.02), rolling, rolling.twisting_friction(0.0)];
    for (material, coefficient) in materials.into_iter().zip([0.02, 0.02, 0.0]) {
        let scene = made_of(ground(), material);
        let frame = run(scene.with(ball().angular_velocity([0.0, 5.0, 0.0])), 2.0);
        // A torque of c m g r acts on an inertia of 2 m r² / 5.
        let spin = 5.0 - 2.0 * coefficient * GRAVITY / (0.4 * 0.5);
        assert_near!(frame.get("ball").angular_velocity(), DVec3::Y * spin, 1e-3);
    }
}

/// Under even pressure the torque is μ m g times the face's mean radius. `inertia` is that of one kilogram.
#[track_caller]
fn assert_face_resists_twisting(body: Body, mean_radius: f64, inertia: f64) {
    let frame = run(ground().with(body.angular_velocity([0.0, 10.0, 0.0])), 0.5);
    let loss = 0.5 * KINETIC * GRAVITY * mean_radius / inertia;
    assert_near!(frame.get("block").angular_velocity(), DVec3::Y * (10.0 - loss), 0.01 * loss);
}

#[test]
fn a_square_face_resists_twisting() {
    assert_face_resists_twisting(block(), (SQRT_2 + 1.0_f64.asinh()) / 6.0, 1.0 / 6.0);
}

#[test]
fn a_round_face_resists_twisting() {
    assert_face_resists_twisting(Body::cylinder(0.5, 0.2).name("block").at([0.0, 0.1, 0.0]), 2.0 / 3.0 * 0.5, 0.125);
}
