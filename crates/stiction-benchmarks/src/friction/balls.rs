//! A uniform ball, whose moment of inertia is 2/5 m r².

use stiction::Body;

use super::rig::{Friction, GRAVITY, SETTLING, acceleration, floor, slope, track};
use super::{Case, Expected};

const RADIUS: f64 = 0.5;

fn ball() -> Body {
    Body::sphere(RADIUS).name("ball").material("body").at([0.0, RADIUS, 0.0])
}

/// Friction keeps the angular momentum about the contact: m v₀ r = 7/5 m v r. Slip ends after 2 v₀ / (7 μ g).
pub fn rolling_speed(friction: Friction) -> Case {
    const SPEED: f64 = 5.0;
    let scene = floor(friction).with(ball().velocity([SPEED, 0.0, 0.0]));
    let rolling = 2.0 * SPEED / (7.0 * friction.sliding * GRAVITY) + SETTLING;
    Case {
        name: format!("Speed at which a ball rolls, after sliding at {SPEED} m/s"),
        formula: "5/7 v",
        expected: Expected::Value(5.0 / 7.0 * SPEED, " m/s"),
        measure: Box::new(move |engine| Ok(track(engine, &scene, "ball", [rolling])?[0].velocity.x)),
    }
}

/// It rolls without slip while tan θ < 7/2 μ.
pub fn down_a_slope(friction: Friction) -> Case {
    const DEGREES: f64 = 20.0;
    let scene = slope(friction, DEGREES.to_radians(), ball(), RADIUS);
    Case {
        name: format!("Acceleration of a ball that rolls down a {DEGREES}° slope"),
        formula: "5/7 g sin θ",
        expected: Expected::Value(5.0 / 7.0 * GRAVITY * DEGREES.to_radians().sin(), " m/s²"),
        measure: Box::new(move |engine| acceleration(engine, &scene, "ball", SETTLING)),
    }
}
