//! Runs a scene on a number of threads, with a progress bar.

use std::io::{self, Write};
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use stiction::{Coordinator, Frame, Scene};
use tokio::runtime::{Builder, Runtime};
use tracing::Dispatch;

use crate::Failure;
use crate::signals::Interrupt;

/// The world is read about this often, to show progress and to collect its events.
const READING_INTERVAL: Duration = Duration::from_millis(200);

/// A run that ends sooner shows no progress bar.
pub const PROGRESS_DELAY: Duration = Duration::from_millis(700);

#[derive(Args)]
pub struct Threads {
    /// Threads that simulate, the coordinator's included [default: one for each core, up to 8]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    threads: Option<u16>,
}

impl Threads {
    pub fn count(&self) -> usize {
        let cores = || std::thread::available_parallelism().map_or(1, |cores| cores.get().min(8));
        self.threads.map_or_else(cores, usize::from)
    }

    pub fn runtime(&self) -> Result<Runtime, Failure> {
        let threads = self.count();
        // With workers, this thread only waits and prints.
        let built = if threads == 1 {
            Builder::new_current_thread().build()
        } else {
            Builder::new_multi_thread().worker_threads(threads).build()
        };
        built.map_err(|error| Failure::System(format!("cannot start {threads} threads: {error}")))
    }
}

pub fn frames_in(seconds: f64, scene: &Scene) -> u64 {
    (seconds * scene.frame_rate()).round() as u64
}

/// Runs until `frames` are done, and shows `read` the first, the last, each multiple of `stride` and some between.
///
/// `label` stands before the progress bar.
pub async fn simulate(
    scene: Scene,
    frames: u64,
    stride: Option<u64>,
    label: &str,
    read: impl FnMut(&Frame) -> Result<(), Failure>,
) -> Result<Frame, Failure> {
    advance(&Coordinator::start(scene)?, frames, stride, label, read).await
}

/// As [`simulate`], for a world that has been started.
pub async fn advance(
    world: &Coordinator,
    frames: u64,
    stride: Option<u64>,
    label: &str,
    mut read: impl FnMut(&Frame) -> Result<(), Failure>,
) -> Result<Frame, Failure> {
    drive(world, frames, stride, Some(label), None, |frame| read(frame).map(ControlFlow::Continue)).await
}

/// Gives the events of `world` to `subscriber`.
pub async fn listen(world: &Coordinator, subscriber: impl Into<Dispatch>) -> Result<(), Failure> {
    // A global subscriber is quicker to reach than a world's own, but RUST_LOG may have taken that place.
    // Only a world's own is told of the bodies that already rest.
    let subscriber = subscriber.into();
    if world.status().frame > 0 || tracing::dispatcher::set_global_default(subscriber.clone()).is_err() {
        world.trace_to(subscriber).await?;
    }
    Ok(())
}

/// As [`advance`], but `read` or an `interrupt` may end the run early, and with no `label` there is no bar.
pub async fn drive(
    world: &Coordinator,
    frames: u64,
    stride: Option<u64>,
    label: Option<&str>,
    interrupt: Option<&Interrupt>,
    mut read: impl FnMut(&Frame) -> Result<ControlFlow<()>, Failure>,
) -> Result<Frame, Failure> {
    let started = Instant::now();
    let mut progress: Option<ProgressBar> = None;
    let (mut frame, mut batch) = (world.frame().await?, 1);
    let first = frame.number();
    loop {
        let done = frame.number();
        if read(&frame)?.is_break() || done == frames || interrupt.is_some_and(Interrupt::has_come) {
            return Ok(frame);
        }
        if let Some(label) = label.filter(|_| started.elapsed() > PROGRESS_DELAY) {
            progress.get_or_insert_with(|| progress_bar(frames - first, label)).set_position(done - first);
        }
        // A frame that is still held would make the world copy its register.
        drop(frame);
        let begun = Instant::now();
        let step = world.step(batch.min(frames - done).min(stride.map_or(u64::MAX, |stride| stride - done % stride)));
        let stepped = tokio::select! {
            biased;
            frame = step => Some(frame),
            Some(()) = async { interrupt?.wait().await; Some(()) } => None,
        };
        // A step that is dropped stops at the end of its frame, which may be the one that was last read.
        frame = if let Some(frame) = stepped { frame? } else { world.frame().await? };
        if frame.number() == done {
            return Ok(frame);
        }
        batch = if begun.elapsed() < READING_INTERVAL { (batch * 2).min(1 << 16) } else { batch.div_ceil(2) };
    }
}

/// It draws on standard error if that is a terminal, and clears itself when dropped.
fn progress_bar(frames: u64, label: &str) -> ProgressBar {
    let style = ProgressStyle::with_template("{prefix}{wide_bar} frame {pos}/{len}, {eta} left");
    ProgressBar::new(frames)
        .with_prefix(label.to_owned())
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}

pub fn warn_of_losses(frame: &Frame) {
    for event in frame.events().iter().filter(|event| event.kind().is_loss()) {
        let _ = writeln!(io::stderr(), "warning: at {:.3} s, {}", event.time(), crate::report::sentence(event));
    }
}
