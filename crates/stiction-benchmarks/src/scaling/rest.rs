//! That crowds come to rest, and then cost nothing.

use std::time::{Duration, Instant};

use stiction::{BodyKind, Coordinator, CrowdKind, Frame};
use stiction_benchmarks::{Result, runtime};

use super::row::Row;
use crate::markdown::{count, number};
use crate::options::{LARGEST_MULTIPLE, Options};
use crate::samples::{interleaved, median};

const SECOND: Duration = Duration::from_secs(1);

/// The simulated seconds that a crowd has to come to rest in.
const PATIENCE: f64 = 60.0;

/// It stops a ball that rolls at 1 m/s in 3 s.
const RESISTANCE: f64 = 0.05;

/// Long enough that the one reading of the world at its end does not count.
const LEAST_TIMED: Duration = Duration::from_millis(200);

fn moving(frame: &Frame) -> usize {
    frame.bodies().filter(|body| body.kind() == BodyKind::Dynamic && !body.is_resting()).count()
}

/// Runs whole seconds until every body rests, or `patience` is spent.
async fn settle(world: &Coordinator, patience: f64) -> Result<Frame> {
    loop {
        let frame = world.run_for(SECOND).await?;
        if moving(&frame) == 0 || frame.time() >= patience {
            return Ok(frame);
        }
    }
}

pub fn silence(options: &Options) -> Result<Vec<Row>> {
    let scene = options.crowd(CrowdKind::Rain, options.bodies()).resistance(RESISTANCE).scene()?;
    let (settled, later) = runtime(options.threads)?.block_on(async {
        let world = Coordinator::start(scene)?;
        settle(&world, options.seconds.unwrap_or(PATIENCE)).await?;
        // The last body to stop may have told its neighbours so in the last frame, and they have yet to read it.
        Result::Ok((world.run_for(SECOND).await?, world.run_for(SECOND).await?))
    })?;
    let (before, after) = (settled.statistics(), later.statistics());
    let what = format!("Bodies not at rest, in rain of {} with a resistance of {RESISTANCE}", count(options.bodies()));
    Ok(vec![
        Row::new(what, moving(&settled) as f64, "").with(format!("at {} s", settled.time())),
        Row::new("Messages in the next second", (after.messages() - before.messages()) as f64, ""),
        Row::new("Wake-ups in that second", (after.wake_ups() - before.wake_ups()) as f64, ""),
    ])
}

pub fn frame_cost(options: &Options) -> Result<Vec<Row>> {
    let sizes = [options.bodies() / 5, LARGEST_MULTIPLE * options.bodies()];
    let runs = interleaved(options.repeats, &sizes, |&bodies| {
        runtime(options.threads)?.block_on(async {
            let world = Coordinator::start(options.scene(CrowdKind::Stacks, bodies)?)?;
            match moving(&settle(&world, PATIENCE).await?) {
                0 => frame_time(&world).await,
                moving => Err(format!("{moving} of {bodies} stacked boxes never came to rest").into()),
            }
        })
    })?;
    let [small, large] = runs.map(|times| 1e6 * median(times));
    let what = format!("A frame of {} stacked boxes at rest over one of {}", count(sizes[1]), count(sizes[0]));
    let readings = format!("{} µs against {}", number(large), number(small));
    Ok(vec![Row::new(what, large / small, "×").with(readings)])
}

/// In seconds. The world's own mean would include the frames before it came to rest.
async fn frame_time(world: &Coordinator) -> Result<f64> {
    let mut frames = 1;
    loop {
        let started = Instant::now();
        world.step(frames).await?;
        let elapsed = started.elapsed();
        if elapsed >= LEAST_TIMED {
            return Ok(elapsed.as_secs_f64() / frames as f64);
        }
        frames *= 2;
    }
}
