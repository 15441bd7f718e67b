//! Round bodies: rolling without slip, and resistance to rolling and to twisting.

use std::f64::consts::SQRT_2;

use stiction::{Body, DVec3, Material};

use crate::fixture::*;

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

#[test]
fn only_twisting_resistance_slows_a_ball_that_spins_on_the_spot() {
    for coefficient in [0.0, 0.02] {
        let scene = made_of(ground(), Material::new().twisting_friction(coefficient));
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
