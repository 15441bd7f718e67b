//! How fast a large scene runs while one of its bodies is traced to a file.

use std::fs::File;

use stiction::trace::{Flow, Plot, Timeline};
use stiction::{Coordinator, CrowdKind, Scene};
use stiction_benchmarks::{Result, runtime};
use tracing_subscriber::prelude::*;
use tracing_subscriber::registry;

use super::row::{Row, Target};
use crate::markdown::{count, number};
use crate::options::Options;
use crate::samples::{interleaved, median};

const SECONDS: f64 = 10.0;

#[derive(Clone, Copy, Debug)]
enum Tracer {
    Flow,
    Timeline,
    Plot,
}

/// Milliseconds a frame. The layers do their work inside the frames, so it is counted.
fn time(scene: Scene, tracer: Option<Tracer>, threads: usize) -> Result<f64> {
    let frames = (scene.seconds().unwrap_or(SECONDS) * scene.frame_rate()).round() as u64;
    runtime(threads)?.block_on(async {
        let world = Coordinator::start(scene)?;
        let first = world.frame().await?;
        let body = first.bodies().nth(first.bodies().len() / 2).ok_or("the scene is empty")?.name().to_owned();
        drop(first);
        let file: File = tempfile::tempfile()?;
        let finish: Box<dyn Fn() -> std::io::Result<()>> = match tracer {
            None => Box::new(|| Ok(())),
            Some(Tracer::Flow) => {
                let flow = Flow::builder().body(body).write_to(file);
                world.trace_to(registry().with(flow.layer())).await?;
                Box::new(move || flow.finish())
            }
            Some(Tracer::Timeline) => {
                let timeline = Timeline::builder().body(body).write_to(file);
                world.trace_to(registry().with(timeline.layer())).await?;
                Box::new(move || timeline.finish())
            }
            Some(Tracer::Plot) => {
                let plot = Plot::new(body, file);
                world.trace_to(registry().with(plot.layer())).await?;
                Box::new(move || plot.finish())
            }
        };
        let last = world.step(frames).await?;
        finish()?;
        Ok(1e3 * last.statistics().mean_frame_time().as_secs_f64())
    })
}

/// Rain sends the most messages, and so has the most events to turn away.
pub fn measure(options: &Options) -> Result<Vec<Row>> {
    let crowd = options.crowd(CrowdKind::Rain, options.bodies).seconds(options.seconds.unwrap_or(SECONDS));
    let tracers = [None, Some(Tracer::Flow), Some(Tracer::Timeline), Some(Tracer::Plot)];
    let times = interleaved(options.repeats, &tracers, |tracer| time(crowd.scene()?, *tracer, options.threads))?;
    let [untraced, traced @ ..] = times.map(median);
    let row = |(tracer, time): (Tracer, f64)| {
        let what =
            format!("Speed with a `{tracer:?}` of one body over that with none, in rain of {}", count(options.bodies));
        let readings = format!("{} ms a frame against {}", number(time), number(untraced));
        Row::new(what, untraced / time, "×", Target::AtLeast(0.5)).with(readings)
    };
    Ok(tracers.into_iter().flatten().zip(traced).map(row).collect())
}
