//! A block that slides.

use std::f64::consts::SQRT_2;

use stiction::DVec3;
use stiction_benchmarks::Result;

use super::rig::{Friction, GRAVITY, HEIGHT, SETTLING, WIDTH, acceleration, block, floor, slope, track};
use super::{Case, Expected};
use crate::engine::Engine;

const SPEED: f64 = 5.0;

/// Where a block stops, along and across a heading of `degrees` from the x axis.
fn slide(engine: Engine, friction: Friction, degrees: f64) -> Result<(f64, f64)> {
    let (sine, cosine) = degrees.to_radians().sin_cos();
    let heading = DVec3::new(cosine, 0.0, sine);
    let scene = floor(friction).with(block("block", 0).velocity(SPEED * heading));
    // Twice the time that it should take.
    let [end] = track(engine, &scene, "block", [2.0 * SPEED / (friction.sliding * GRAVITY)])?;
    Ok((end.position.dot(heading), end.position.dot(heading.cross(DVec3::Y))))
}

pub fn stopping_distance(friction: Friction, degrees: f64) -> Case {
    Case {
        name: format!("Stopping distance from {SPEED} m/s, at {degrees}° to the axes"),
        formula: "v² / (2 μk g)",
        expected: Expected::Value(SPEED * SPEED / (2.0 * friction.sliding * GRAVITY), " m"),
        measure: Box::new(move |engine| Ok(slide(engine, friction, degrees)?.0)),
    }
}

/// Friction that is limited along each axis alone would bend this path, though not one at 0° or 45°.
pub fn sideways_drift(friction: Friction) -> Case {
    const DEGREES: f64 = 22.5;
    Case {
        name: format!("Sideways drift in that slide, at {DEGREES}°"),
        formula: "friction opposes the slip",
        expected: Expected::NoMovement,
        measure: Box::new(move |engine| Ok(slide(engine, friction, DEGREES)?.1)),
    }
}

pub fn down_a_slope(friction: Friction) -> Case {
    const DEGREES: f64 = 35.0;
    let angle = DEGREES.to_radians();
    let scene = slope(friction, angle, block("block", 0), HEIGHT / 2.0);
    Case {
        name: format!("Acceleration down a {DEGREES}° slope"),
        formula: "g (sin θ − μk cos θ)",
        expected: Expected::Value(GRAVITY * (angle.sin() - friction.sliding * angle.cos()), " m/s²"),
        measure: Box::new(move |engine| acceleration(engine, &scene, "block", SETTLING)),
    }
}

/// The torque is μ m g r, where r is the mean distance from a square's centre. The moment of inertia is m w² / 6.
pub fn spinning_plate(friction: Friction) -> Case {
    const SPIN: f64 = 10.0;
    /// It still turns at the second, even with all its load on the corners.
    const TIMES: [f64; 2] = [0.1, 0.4];
    let mean_radius = WIDTH * (SQRT_2 + 1.0_f64.asinh()) / 6.0;
    let scene = floor(friction).with(block("block", 0).angular_velocity([0.0, SPIN, 0.0]));
    Case {
        name: "Slowing of a spinning square plate".to_owned(),
        formula: "μk g (√2 + asinh 1) / w",
        expected: Expected::Value(6.0 * friction.sliding * GRAVITY * mean_radius / (WIDTH * WIDTH), " rad/s²"),
        measure: Box::new(move |engine| {
            let [before, after] = track(engine, &scene, "block", TIMES)?;
            Ok((before.angular_velocity.y - after.angular_velocity.y) / (TIMES[1] - TIMES[0]))
        }),
    }
}
