//! Free rotation, by Euler's equations.

use stiction::{Body, BodyState, DVec3};

use crate::fixture::*;

/// Those of a box of 12 kg with edges of 1, 2 and 3 m: m (b² + c²) / 12.
const MOMENTS: DVec3 = DVec3::new(13.0, 10.0, 5.0);

fn spinning(spin: DVec3) -> World {
    World::new(space().with(Body::cuboid([1.0, 2.0, 3.0]).name("book").mass(12.0).angular_velocity(spin)))
}

fn angular_momentum(body: &BodyState) -> DVec3 {
    body.rotation() * (MOMENTS * (body.rotation().inverse() * body.angular_velocity()))
}

#[test]
fn a_spin_about_the_middle_axis_flips_and_keeps_its_energy_and_angular_momentum() {
    let spin = DVec3::new(0.05, 5.0, 0.05);
    let (momentum, energy) = (MOMENTS * spin, (MOMENTS * spin).dot(spin) / 2.0);
    let mut lowest = 1.0_f64;
    for frame in spinning(spin).watch(30.0) {
        let book = frame.get("book");
        assert_near!(angular_momentum(book).length(), momentum.length(), 1e-6 * momentum.length());
        assert_near!(angular_momentum(book).dot(book.angular_velocity()) / 2.0, energy, 1e-6 * energy);
        lowest = lowest.min((book.rotation() * DVec3::Y).y);
    }
    assert!(lowest < -0.99, "its axis turned only to {lowest}");
}

#[test]
fn spins_about_the_other_two_axes_are_stable() {
    for axis in [DVec3::X, DVec3::Z] {
        for frame in spinning(axis * 5.0 + 0.05).watch(10.0) {
            assert!((frame.get("book").rotation() * axis).dot(axis) > 0.99);
        }
    }
}

#[test]
fn a_discs_axis_precesses_about_its_angular_momentum() {
    let (along, across) = (0.5, (3.0 + 0.2 * 0.2) / 12.0);
    let momentum = DVec3::new(across * 1.0, along * 3.0, 0.0);
    let frame =
        run(space().with(Body::cylinder(1.0, 0.2).name("disc").mass(1.0).angular_velocity([1.0, 3.0, 0.0])), 2.0);
    // The rate is |L| over the moment across the axis.
    let expected = stiction::DQuat::from_scaled_axis(momentum / across * 2.0) * DVec3::Y;
    assert_near!(frame.get("disc").rotation() * DVec3::Y, expected, 5e-3);
}
