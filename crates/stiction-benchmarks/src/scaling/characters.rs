//! How fast a world runs in which many characters walk among crates.

use std::time::Instant;

use stiction::{Action, Body, Character, Coordinator, DQuat, DVec3, Scene};
use stiction_benchmarks::{Result, runtime};

use super::row::Row;
use crate::options::Options;
use crate::samples::median;

const CHARACTERS: u32 = 200;
const CRATES: u32 = 1000;
const SECONDS: u32 = 10;

/// All stand on a grid of 2 m, and each character turns every two seconds.
fn scene() -> Scene {
    (0..CHARACTERS + CRATES).fold(Scene::new().with(Body::ground()), |scene, number| {
        let place = DVec3::new(f64::from(number % 35) * 2.0, 0.0, f64::from(number / 35) * 2.0);
        if number % ((CHARACTERS + CRATES) / CHARACTERS) != 0 {
            return scene.with(Body::cuboid([0.8; 3]).mass(20.0).at(place + DVec3::Y * 0.4));
        }
        let name = format!("walker-{number}");
        let walker = Body::capsule(0.3, 1.2).name(&name).mass(80.0).at(place + DVec3::Y * 0.9);
        (0..SECONDS).step_by(2).fold(scene.with(walker.character(Character::new())), |scene, second| {
            let way = DQuat::from_rotation_y(f64::from(number + second)) * DVec3::X;
            scene.action(f64::from(second), &name, Action::walk(way * 1.5))
        })
    })
}

async fn frames_a_second() -> Result<f64> {
    let (world, frames, started) = (Coordinator::start(scene())?, 60 * SECONDS, Instant::now());
    world.step(frames.into()).await?;
    Ok(f64::from(frames) / started.elapsed().as_secs_f64())
}

pub fn frame_rate(options: &Options) -> Result<Vec<Row>> {
    let runs = (0..options.repeats).map(|_| runtime(options.threads)?.block_on(frames_a_second()));
    let rate = median(runs.collect::<Result<Vec<f64>>>()?);
    Ok(vec![Row::new("Frames a second with 200 characters that walk among 1,000 crates", rate, "")])
}
