//! A block that should stay where it is, and the point at which it no longer does.

use stiction::{Action, Scene};
use stiction_benchmarks::Result;

use super::rig::{Friction, GRAVITY, HEIGHT, MASS, SETTLING, acceleration, block, floor, slope, track};
use super::{Case, Expected};
use crate::engine::Engine;

/// Metres a second squared. Slip is told by gain in speed, so that steady creep does not count as slip.
const SLIPPING: f64 = 5e-4;

/// They narrow a threshold to a few millionths of itself.
const BISECTIONS: usize = 18;

/// The least value at which the block of `scene` slips, looked for within half of `expected` on each side.
fn threshold(engine: Engine, expected: f64, scene: impl Fn(f64) -> Scene) -> Result<f64> {
    let slips =
        |value| -> Result<bool> { Ok(acceleration(engine, &scene(value), "block", 2.0 * SETTLING)? > SLIPPING) };
    let (mut holding, mut slipping) = (0.5 * expected, 1.5 * expected);
    if slips(holding)? || !slips(slipping)? {
        return Err(format!("{} has no threshold from {holding} to {slipping}", engine.name()).into());
    }
    for _ in 0..BISECTIONS {
        let middle = (holding + slipping) / 2.0;
        *(if slips(middle)? { &mut slipping } else { &mut holding }) = middle;
    }
    Ok((holding + slipping) / 2.0)
}

fn block_on_slope(friction: Friction, radians: f64) -> Scene {
    slope(friction, radians, block("block", 0), HEIGHT / 2.0)
}

pub fn slip_angle(friction: Friction) -> Case {
    let expected = friction.at_rest.atan().to_degrees();
    let scene = move |degrees: f64| block_on_slope(friction, degrees.to_radians());
    Case {
        name: "Angle at which a block slips".to_owned(),
        formula: "atan μs",
        expected: Expected::Value(expected, "°"),
        measure: Box::new(move |engine| threshold(engine, expected, scene)),
    }
}

pub fn breakaway_force(friction: Friction) -> Case {
    let expected = friction.at_rest * MASS * GRAVITY;
    let scene = move |force| {
        floor(friction).with(block("block", 0)).action(SETTLING, "block", Action::force([force, 0.0, 0.0]))
    };
    Case {
        name: "Least shove that moves a block".to_owned(),
        formula: "μs m g",
        expected: Expected::Value(expected, " N"),
        measure: Box::new(move |engine| threshold(engine, expected, scene)),
    }
}

pub fn creep(friction: Friction) -> Case {
    const SHARE: f64 = 0.95;
    const SECONDS: f64 = 60.0;
    let scene = block_on_slope(friction, (SHARE * friction.at_rest).atan());
    Case {
        name: format!("Creep in {SECONDS} s on a slope, at {}% of the limit", 100.0 * SHARE),
        formula: "tan θ < μs",
        expected: Expected::NoMovement,
        measure: Box::new(move |engine| {
            let [before, after] = track(engine, &scene, "block", [SETTLING, SETTLING + SECONDS])?;
            Ok(after.position.distance(before.position))
        }),
    }
}
