//! `stiction why`.

use std::io::{self, Write};

use clap::Args;
use stiction::trace::History;
use tracing_subscriber::layer::SubscriberExt;

use crate::Failure;
use crate::simulate::{Threads, advance, warn_of_losses};
use crate::source::{Source, seconds};
use crate::start::Start;

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    source: Source,
    /// The body to explain
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    body: String,
    /// Explain the frame that holds this time
    #[arg(long, value_name = "SECONDS", allow_negative_numbers = true, value_parser = seconds)]
    at: f64,
    /// Print the answer as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    threads: Threads,
}

pub fn run(options: &Options) -> Result<(), Failure> {
    let runtime = options.threads.runtime()?;
    let start = options.source.load(&runtime)?;
    let frame = frame_asked_for(options, &start)?;
    let why = runtime.block_on(async {
        let (world, history) = (start.into_world().await?, History::new(1));
        world.trace_to(tracing_subscriber::registry().with(history.layer())).await?;
        advance(&world, frame, None, "", |frame| {
            warn_of_losses(frame);
            Ok(())
        })
        .await?;
        Ok::<_, Failure>(history.why_now(&world, &options.body)?)
    })?;
    let mut output = io::stdout().lock();
    if options.json {
        serde_json::to_writer(&mut output, &why).map_err(io::Error::from)?;
        return Ok(writeln!(output)?);
    }
    Ok(write!(output, "{why}")?)
}

/// Counted from 1. The very end of the run belongs to its last frame.
fn frame_asked_for(options: &Options, start: &Start) -> Result<u64, Failure> {
    let first = start.first_frame_of(&options.body)?;
    let (at, rate, frames) = (options.at, start.scene.frame_rate(), start.last);
    if at * rate + 1e-6 < start.done as f64 {
        let begins = start.done as f64 / rate;
        return Err(Failure::Usage(format!(
            "--at {at}: the snapshot goes on from {begins} s, and has nothing earlier"
        )));
    }
    if frames == start.done || at * rate > frames as f64 + 1e-6 {
        let end = frames as f64 / rate;
        return Err(Failure::Usage(format!("--at {at}: the run ends at {end} s; --seconds makes it longer")));
    }
    // The allowance keeps 0.1 x 60 at the start of frame 7 despite rounding.
    let frame = ((at * rate + 1e-6) as u64 + 1).min(frames);
    if frame < first {
        let (body, added) = (&options.body, (first - 1) as f64 / rate);
        return Err(Failure::Usage(format!("--at {at}: {body:?} is added only at {added} s")));
    }
    Ok(frame)
}
