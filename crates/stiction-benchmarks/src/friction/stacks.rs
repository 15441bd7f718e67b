//! One body on another, where friction depends on a load that is passed down.

use stiction::{Action, Body, Scene};

use super::rig::{Friction, GRAVITY, HEIGHT, MASS, SETTLING, WIDTH, acceleration, block, floor, ground, track};
use super::{Case, Expected};

/// The upper block's mass over the lower one's, in the heavy-on-light cases.
const MASS_RATIO: f64 = 100.0;

/// A block on a plank of the same mass, which is pushed with this multiple of μ m g.
///
/// The floor takes 2 μ m g. The block can follow at up to μ g, so it rides up to a multiple of 4.
fn block_on_plank(friction: Friction, multiple: f64) -> Scene {
    let plank = Body::cuboid([10.0 * WIDTH, HEIGHT, 2.0 * WIDTH]).name("plank").material("body").mass(MASS);
    let push = Action::force([multiple * friction.sliding * MASS * GRAVITY, 0.0, 0.0]);
    floor(friction).with(plank.at([0.0, HEIGHT / 2.0, 0.0])).with(block("block", 1)).action(SETTLING, "plank", push)
}

pub fn riding(friction: Friction) -> Case {
    const SECONDS: f64 = 2.0;
    let scene = block_on_plank(friction, 3.0);
    Case {
        name: format!("Slip in {SECONDS} s of a block on a plank pushed with 3 μ m g"),
        formula: "it rides, at μ g / 2",
        expected: Expected::NoMovement,
        measure: Box::new(move |engine| {
            let times = [SETTLING, SETTLING + SECONDS];
            let (block, plank) = (track(engine, &scene, "block", times)?, track(engine, &scene, "plank", times)?);
            let [before, after] = [0, 1].map(|time| block[time].position - plank[time].position);
            Ok(after.distance(before))
        }),
    }
}

pub fn pulled_from_under(friction: Friction) -> Case {
    const MULTIPLE: f64 = 4.5;
    let scene = block_on_plank(friction, MULTIPLE);
    Case {
        name: format!("Acceleration of that plank, pushed from under the block with {MULTIPLE} μ m g"),
        formula: "F / m − 3 μ g",
        expected: Expected::Value((MULTIPLE - 3.0) * friction.sliding * GRAVITY, " m/s²"),
        measure: Box::new(move |engine| acceleration(engine, &scene, "plank", SETTLING)),
    }
}

/// The blocks grip each other twice as well as the floor, so they slide as one.
fn heavy_on_light(friction: Friction, speed: f64) -> Scene {
    let grip = Friction { at_rest: 2.0 * friction.at_rest, sliding: 2.0 * friction.sliding };
    ground(friction, grip, 0.0)
        .with(block("light", 0).velocity([speed, 0.0, 0.0]))
        .with(block("heavy", 1).mass(MASS_RATIO * MASS).velocity([speed, 0.0, 0.0]))
}

pub fn heavy_on_light_stopping(friction: Friction) -> Case {
    const SPEED: f64 = 5.0;
    let (scene, braking) = (heavy_on_light(friction, SPEED), friction.sliding * GRAVITY);
    Case {
        name: format!("Stopping distance of a block under one {MASS_RATIO} times as heavy"),
        formula: "v² / (2 μk g)",
        expected: Expected::Value(SPEED * SPEED / (2.0 * braking), " m"),
        measure: Box::new(move |engine| Ok(track(engine, &scene, "light", [2.0 * SPEED / braking])?[0].position.x)),
    }
}

pub fn heavy_on_light_sinking(friction: Friction) -> Case {
    const SECONDS: f64 = 5.0;
    let scene = heavy_on_light(friction, 0.0);
    Case {
        name: format!("Sinking of that heavy block, standing for {SECONDS} s"),
        formula: "the bodies are rigid",
        expected: Expected::NoMovement,
        measure: Box::new(move |engine| Ok(1.5 * HEIGHT - track(engine, &scene, "heavy", [SECONDS])?[0].position.y)),
    }
}
