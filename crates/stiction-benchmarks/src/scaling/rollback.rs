//! What it costs to keep frames and to go back to one, in a large world of which little moves.

use std::time::Instant;

use stiction::{Body, Coordinator, DVec3, Material, Scene};
use stiction_benchmarks::{Result, runtime};

use super::row::Row;
use crate::markdown::number;
use crate::options::Options;
use crate::samples::{interleaved, median};

const BODIES: u32 = 5000;
const MOVING: u32 = 100;
const KEPT: u64 = 120;
const TIMED: u64 = 1200;
/// Frames by which an input is late.
const LATENESS: u64 = 6;

/// Stacks of five stand still, and lively boxes tumble and bounce beside them.
fn scene() -> Scene {
    let place =
        |number: u32, height: f64| DVec3::new(f64::from(number % 40) * 3.0, height, f64::from(number / 40) * 3.0);
    let still =
        (0..BODIES - MOVING).map(|number| Body::cuboid([1.0; 3]).at(place(number / 5, f64::from(number % 5) + 0.5)));
    let moving = (0..MOVING).map(|number| {
        let spin = DVec3::new(1.0, 2.0, f64::from(number % 7));
        Body::cuboid([0.5; 3]).material("lively").at(place(number + 1200, 2.0)).angular_velocity(spin)
    });
    let lively = Material::new().friction(0.0, 0.0).restitution(1.0);
    still.chain(moving).fold(Scene::new().material("lively", lively).with(Body::ground()), Scene::with)
}

/// The seconds of a frame, and of taking in a late input if it keeps any frames.
async fn time(kept: u64) -> Result<[f64; 2]> {
    let world = Coordinator::start(scene().keep_frames(kept))?;
    world.step(KEPT).await?;
    let (started, mut amending) = (Instant::now(), 0.0);
    world.step(TIMED).await?;
    let frame = started.elapsed().as_secs_f64() / TIMED as f64;
    for _ in 0..kept {
        let (present, started) = (world.step(1).await?.number(), Instant::now());
        world.amend(present - LATENESS, []).await?;
        amending += started.elapsed().as_secs_f64() / kept as f64;
    }
    Ok([frame, amending])
}

pub fn costs(options: &Options) -> Result<Vec<Row>> {
    let runs = interleaved(options.repeats, &[0, KEPT], |&kept| runtime(options.threads)?.block_on(time(kept)))?;
    let [[plain, _], [keeping, amending]] =
        runs.map(|runs| [0, 1].map(|part| 1e3 * median(runs.iter().map(|run| run[part]))));
    let readings = format!("{} ms against {}", number(keeping), number(plain));
    Ok(vec![
        Row::new(
            "What keeping a frame adds to it, with 100 of 5,000 bodies moving",
            100.0 * (keeping / plain - 1.0),
            "%",
        )
        .with(readings),
        Row::new(format!("Taking in an input that is {LATENESS} frames late, over a frame"), amending / plain, "×"),
    ])
}
