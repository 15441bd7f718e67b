//! `stiction trace`.

use std::io::{self, Write};
use std::ops::{ControlFlow, RangeInclusive};
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use stiction::trace::{self, Flow, Kind};
use tracing_subscriber::prelude::*;

use crate::Failure;
use crate::destination::Destination;
use crate::signals::Interrupt;
use crate::simulate::{Threads, drive, listen, warn_of_losses};
use crate::source::Source;
use crate::text::counted;

/// The most frames between two looks at whether the output still takes more.
const STRIDE: u64 = 32;

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    source: Source,
    /// Show only what involves this body; may be repeated
    #[arg(long = "body", value_name = "NAME", allow_hyphen_values = true)]
    bodies: Vec<String>,
    /// Show only normal-load, friction, state-change, link, magnet, heat, signal, duplicate, action, event or sound; may be repeated
    #[arg(long = "kind", value_name = "KIND", value_delimiter = ',')]
    kinds: Vec<Kind>,
    /// Show only these frames, counted from 1: A..B with both ends, A.., ..B or A
    #[arg(long, value_name = "A..B", allow_hyphen_values = true, value_parser = frames)]
    frames: Option<Frames>,
    /// Show every round as text, and not only what each edge settled on
    #[arg(long)]
    rounds: bool,
    /// How to write it
    #[arg(long, default_value = "text", ignore_case = true)]
    format: Format,
    /// Write to FILE, in place of standard output
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    threads: Threads,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    /// What each edge settled on, frame by frame
    Text,
    /// A JSON object on each line
    Jsonl,
    /// A Mermaid sequence diagram
    Mermaid,
    /// The graph of neighbours for Graphviz, with the loads of the last frame
    Dot,
}

#[derive(Clone, Copy)]
struct Frames {
    first: Option<u64>,
    last: Option<u64>,
}

fn frames(text: &str) -> Result<Frames, String> {
    let (first, last) = text.split_once("..=").or(text.split_once("..")).unwrap_or((text, text));
    let number = |part: &str| match part.trim().parse() {
        Ok(0) => Err("frames are counted from 1"),
        Ok(number) => Ok(Some(number)),
        Err(_) if part.is_empty() && !text.is_empty() => Ok(None),
        Err(_) => Err("must have the form A..B, A.., ..B or A, with whole numbers from 1"),
    };
    let (first, last) = (number(first)?, number(last)?);
    if first.zip(last).is_some_and(|(first, last)| last < first) {
        Err("it ends before it starts".into())
    } else {
        Ok(Frames { first, last })
    }
}

impl Frames {
    fn within(self, done: u64, length: u64) -> Result<RangeInclusive<u64>, Failure> {
        if let Some(early) = self.first.or(self.last).filter(|earliest| *earliest <= done) {
            let next = done + 1;
            return Err(Failure::Usage(format!("--frames: the snapshot goes on with frame {next}, and not {early}")));
        }
        let first = self.first.unwrap_or(done + 1);
        let latest = self.last.unwrap_or(first);
        if latest > length {
            let length = counted(length, "frame", "frames");
            let advice = "--seconds makes it longer";
            return Err(Failure::Usage(format!("--frames: there is no frame {latest} in a run of {length}; {advice}")));
        }
        Ok(first..=self.last.unwrap_or(length))
    }
}

pub fn run(options: &Options) -> Result<(), Failure> {
    let runtime = options.threads.runtime()?;
    let start = options.source.load(&runtime)?;
    let frames =
        options.frames.map_or(Ok(start.done + 1..=start.last), |frames| frames.within(start.done, start.last))?;
    let last = *frames.end();
    options.bodies.iter().try_for_each(|name| start.check_body_by(name, last))?;
    if options.format == Format::Dot && !options.kinds.is_empty() {
        return Err(Failure::Usage("--kind does not go with --format dot, which shows no messages".into()));
    }
    let path = options.output.as_deref().filter(|path| *path != Path::new("-"));
    let destination = path.map(|path| Destination::check("--output", path)).transpose()?;
    Destination::check_apart(&destination, options.source.path(), &start.models)?;
    let interrupt = Interrupt::listen()?;

    let format = match options.format {
        Format::Text => trace::Format::Text,
        Format::Jsonl => trace::Format::JsonLines,
        Format::Mermaid => trace::Format::Mermaid,
        Format::Dot => trace::Format::Dot,
    };
    let choices =
        options.bodies.iter().fold(Flow::builder().format(format).frames(frames), |flow, name| flow.body(name));
    let choices = options.kinds.iter().fold(choices, |flow, kind| flow.kind(*kind));
    let choices = if options.rounds { choices.every_round() } else { choices };
    let flow = match &destination {
        Some(destination) => choices.write_to(destination.create()?),
        None => choices.write_to(io::stdout()),
    };
    // A bar would be drawn over the lines, or over a pager that shows them.
    let label = destination.is_some().then_some("");
    let outcome = runtime.block_on(async {
        let world = start.into_world().await?;
        listen(&world, tracing_subscriber::registry().with(flow.layer())).await?;
        drive(&world, last, Some(STRIDE), label, Some(&interrupt), |frame| {
            warn_of_losses(frame);
            Ok(if flow.has_failed() || flow.is_full() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })
        .await
    });
    if let Ok(frame) = &outcome {
        flow.add_neighbours(frame);
    }
    let written = flow.finish();
    let last = outcome?;
    written.map_err(|error| match &destination {
        Some(destination) => destination.failure(&error),
        None => error.into(),
    })?;
    if flow.is_full() {
        let advice = "choose less with --body, --kind or --frames";
        let _ = writeln!(io::stderr(), "warning: the diagram is cut short, to a size that Mermaid draws; {advice}");
    }
    interrupt.outcome(last.number())
}
