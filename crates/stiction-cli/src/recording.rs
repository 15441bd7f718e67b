//! The files that `stiction run` makes from tracing events: `--trace` and `--plot`.

use std::path::PathBuf;

use clap::Args;
use stiction::Coordinator;
use stiction::trace::{Plot, Timeline};
use tracing_subscriber::prelude::*;

use crate::Failure;
use crate::destination::Destination;
use crate::simulate::listen;
use crate::start::Start;

#[derive(Args)]
#[group(id = "recording")]
pub struct Options {
    /// Write every wake-up and message to FILE as Chrome trace JSON, which ui.perfetto.dev opens
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Draw the speed, normal load and friction of --body against time, as SVG
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// The body to plot, and to which --trace is kept; may be repeated for --trace alone
    #[arg(long = "body", value_name = "NAME", allow_hyphen_values = true)]
    bodies: Vec<String>,
}

/// Checked, with no file touched yet.
pub struct Plan<'a> {
    trace: Option<Destination>,
    plot: Option<Destination>,
    bodies: &'a [String],
}

pub struct Recording {
    timeline: Option<(Timeline, Destination)>,
    plot: Option<(Plot, Destination)>,
}

impl Options {
    pub fn check(&self, start: &Start) -> Result<Plan<'_>, Failure> {
        match (&self.trace, &self.plot, self.bodies.len()) {
            (None, None, 1..) => return Err(Failure::Usage("--body needs --plot or --trace".into())),
            (_, Some(_), 0 | 2..) => return Err(Failure::Usage("--plot needs exactly one --body".into())),
            _ => self.bodies.iter().try_for_each(|name| start.check_body_by(name, start.last))?,
        }
        let check =
            |flag, path: &Option<PathBuf>| path.as_deref().map(|path| Destination::check(flag, path)).transpose();
        Ok(Plan { trace: check("--trace", &self.trace)?, plot: check("--plot", &self.plot)?, bodies: &self.bodies })
    }
}

impl Plan<'_> {
    pub fn destinations(&self) -> impl Iterator<Item = &Destination> {
        self.trace.iter().chain(&self.plot)
    }

    pub fn start(self) -> Result<Recording, Failure> {
        let mut recording = Recording { timeline: None, plot: None };
        if let Some(destination) = self.trace {
            let choices = self.bodies.iter().fold(Timeline::builder(), |timeline, name| timeline.body(name));
            recording.timeline = Some((choices.write_to(destination.create()?), destination));
        }
        if let Some((destination, name)) = self.plot.zip(self.bodies.first()) {
            recording.plot = Some((Plot::new(name, destination.create()?), destination));
        }
        Ok(recording)
    }
}

impl Recording {
    pub async fn attach(&self, world: &Coordinator) -> Result<(), Failure> {
        let timeline = self.timeline.as_ref().map(|(timeline, _)| timeline.layer().boxed());
        let plot = self.plot.as_ref().map(|(plot, _)| plot.layer().boxed());
        let layers: Vec<_> = timeline.into_iter().chain(plot).collect();
        if layers.is_empty() { Ok(()) } else { listen(world, tracing_subscriber::registry().with(layers)).await }
    }

    pub fn has_failed(&self) -> bool {
        self.timeline.as_ref().is_some_and(|(timeline, _)| timeline.has_failed())
    }

    /// Ends both files, even if the first fails.
    pub fn finish(self) -> Result<(), Failure> {
        let timeline = self.timeline.map(|(timeline, destination)| (timeline.finish(), destination));
        let plot = self.plot.map(|(plot, destination)| (plot.finish(), destination));
        let mut outcomes = timeline.into_iter().chain(plot);
        outcomes.try_for_each(|(written, destination)| written.map_err(|error| destination.failure(&error)))
    }
}
