//! Prints rain's mean frame time in seconds, while one body is traced to a file. The layers' work is inside the frames.
//!
//! It is a program of its own because a process has only one global subscriber.

use std::io;

use clap::{Parser, ValueEnum};
use stiction::trace::{Flow, Plot, Timeline};
use stiction::{Coordinator, Crowd, CrowdKind};
use stiction_benchmarks::{Result, runtime};
use tracing::Dispatch;
use tracing_subscriber::prelude::*;
use tracing_subscriber::registry;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Parser)]
struct Arguments {
    bodies: usize,
    seed: u64,
    seconds: f64,
    threads: usize,
    layer: Option<Choice>,
    /// Give the subscriber to the world alone, and not globally as the command does
    #[arg(long)]
    own: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Choice {
    Flow,
    Timeline,
    Plot,
}

type Finish = Box<dyn Fn() -> io::Result<()>>;

fn subscriber(choice: Choice, body: &str) -> io::Result<(Dispatch, Finish)> {
    let file = tempfile::tempfile()?;
    Ok(match choice {
        Choice::Flow => {
            let flow = Flow::builder().body(body).write_to(file);
            (registry().with(flow.layer()).into(), Box::new(move || flow.finish()))
        }
        Choice::Timeline => {
            let timeline = Timeline::builder().body(body).write_to(file);
            (registry().with(timeline.layer()).into(), Box::new(move || timeline.finish()))
        }
        Choice::Plot => {
            let plot = Plot::new(body, file);
            (registry().with(plot.layer()).into(), Box::new(move || plot.finish()))
        }
    })
}

fn main() -> Result<()> {
    let Arguments { bodies, seed, seconds, threads, layer, own } = Arguments::parse();
    let scene = Crowd::new(CrowdKind::Rain, bodies).seed(seed).seconds(seconds).scene()?;
    let frames = (seconds * scene.frame_rate()).round() as u64;
    runtime(threads)?.block_on(async {
        let world = Coordinator::start(scene)?;
        let body = world.frame().await?.bodies().nth(bodies / 2).ok_or("the scene is empty")?.name().to_owned();
        let (subscriber, finish) = layer.map(|choice| subscriber(choice, &body)).transpose()?.unzip();
        match subscriber {
            Some(subscriber) if own => world.trace_to(subscriber).await?,
            Some(subscriber) => tracing::dispatcher::set_global_default(subscriber)?,
            None => {}
        }
        let last = world.step(frames).await?;
        finish.map_or(Ok(()), |finish| finish())?;
        println!("{}", last.statistics().mean_frame_time().as_secs_f64());
        Ok(())
    })
}
