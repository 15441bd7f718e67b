//! `stiction run`.

use std::io::{self, BufWriter, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use clap::Args;
use stiction::{Animation, Frame};

use crate::destination::Destination;
use crate::report::Report;
use crate::signals::Interrupt;
use crate::simulate::{Threads, drive, warn_of_losses};
use crate::sound::{self, Soundtrack};
use crate::source::Source;
use crate::table::{Rows, Table};
use crate::{Failure, json, recording, saving};

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    source: Source,
    /// Print frames and a summary as JSON Lines, in place of the report
    #[arg(long)]
    json: bool,
    /// Print the first frame, every Nth and the last [default: the last for --json, and all for --csv]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    every: Option<u64>,
    /// Write trajectories as CSV to FILE, or with no FILE in place of the report
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-")]
    csv: Option<PathBuf>,
    /// What --csv has rows for [default: bodies]
    #[arg(long, value_name = "ROWS", requires = "csv", ignore_case = true)]
    csv_table: Option<Rows>,
    /// Keep --csv to the rows that name this body; may be repeated
    #[arg(long = "csv-body", value_name = "NAME", requires = "csv", allow_hyphen_values = true)]
    csv_bodies: Vec<String>,
    /// Write the sound of impacts, slips and slides to FILE, as 16-bit mono WAV at 44.1 kHz
    #[arg(long, value_name = "FILE")]
    sound: Option<PathBuf>,
    /// Write the bodies and their motion to FILE, as a binary glTF animation
    #[arg(long, value_name = "FILE.glb")]
    gltf: Option<PathBuf>,
    #[command(flatten)]
    recording: recording::Options,
    #[command(flatten)]
    saving: saving::Options,
    #[command(flatten)]
    threads: Threads,
}

fn check_gltf(path: &Path) -> Result<Destination, Failure> {
    if path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("gltf")) {
        return Err(Failure::Usage(format!(
            "--gltf {}: the file is binary, so end its name with .glb",
            path.display()
        )));
    }
    Destination::check("--gltf", path)
}

pub fn run(options: &Options) -> Result<(), Failure> {
    let runtime = options.threads.runtime()?;
    let mut start = options.source.load(&runtime)?;
    let csv_is_output = options.csv.as_deref() == Some(Path::new("-"));
    if csv_is_output && options.json {
        return Err(Failure::Usage("--json and --csv cannot both go to standard output; give --csv a file".into()));
    }
    if options.every.is_some() && !options.json && options.csv.is_none() {
        return Err(Failure::Usage("--every needs --json or --csv".into()));
    }
    let (first, frames) = (start.done, start.last);
    options.csv_bodies.iter().try_for_each(|name| start.check_body_by(name, frames))?;
    // Every path is checked before any file is emptied.
    let sound = options.sound.as_deref().map(|path| sound::check(path, &mut start)).transpose()?;
    let (plan, saving) = (options.recording.check(&start)?, options.saving.check()?);
    let csv =
        options.csv.as_deref().filter(|_| !csv_is_output).map(|path| Destination::check("--csv", path)).transpose()?;
    let gltf = options.gltf.as_deref().map(check_gltf).transpose()?;
    let others = || csv.iter().chain(&sound).chain(&gltf).chain(plan.destinations()).chain(&saving.log);
    Destination::check_apart(others(), options.source.path(), &start.models)?;
    // A snapshot may take the place of the one that it goes on from.
    let kept = if start.is_resumed() { Path::new("") } else { options.source.path() };
    Destination::check_apart(others().chain(&saving.snapshot), kept, &start.models)?;
    saving.check_old_files()?;
    let interrupt = Interrupt::listen()?;
    let mut table = options
        .csv
        .is_some()
        .then(|| Table::create(csv.as_ref(), options.csv_table.unwrap_or_default(), &options.csv_bodies))
        .transpose()?;
    let mut soundtrack = sound.map(|destination| Soundtrack::create(destination, &start)).transpose()?;
    let mut animation = gltf.is_some().then(|| Animation::new(&start.scene));
    let recording = plan.start()?;
    let mut report =
        (!options.json && !csv_is_output).then(|| Report::new(options.source.path().display().to_string(), &start));
    let mut output = BufWriter::new(io::stdout());
    let mut lines = json::Lines::default();
    let stride = options.every.or(table.is_some().then_some(1));
    // A reading holds only so many events.
    let needs_all = soundtrack.is_some() || animation.is_some() || options.csv_table == Some(Rows::Events);
    let reading_stride = if needs_all { Some(1) } else { stride };

    let is_due = |number: u64, stride: Option<u64>| {
        number == frames || stride.is_some_and(|stride| number == first || number.is_multiple_of(stride))
    };
    let read = |frame: &Frame| {
        let is_wanted = |stride: Option<u64>| is_due(frame.number(), stride);
        if let Some(table) = table.as_mut().filter(|_| is_wanted(stride)) {
            table.write(frame)?;
        }
        table.iter_mut().try_for_each(|table| table.write_events(frame))?;
        soundtrack.iter_mut().try_for_each(|soundtrack| soundtrack.write(frame))?;
        animation.iter_mut().try_for_each(|animation| animation.record(frame))?;
        if options.json {
            lines.read(frame);
            if is_wanted(options.every) {
                lines.write_frame(&mut output, frame)?;
            }
        }
        match report.as_mut() {
            Some(report) => report.read(frame),
            None => warn_of_losses(frame),
        }
        Ok(if recording.has_failed() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    };
    let outcome = runtime.block_on(async {
        let world = start.into_world().await?;
        saving.begin(&world).await?;
        recording.attach(&world).await?;
        let last = drive(&world, frames, reading_stride, Some(""), Some(&interrupt), read).await?;
        if last.number() == frames || interrupt.has_come() {
            saving.finish(&world).await?;
        }
        Ok::<_, Failure>(last)
    });
    // What led up to a failure is worth having.
    let written = recording.finish().and(soundtrack.map_or(Ok(()), Soundtrack::finish));
    let exported =
        gltf.zip(animation).map_or(Ok(()), |(destination, animation)| destination.write(animation.to_glb()?));
    let written = written.and(exported);
    let last = outcome.map_err(|failure| saving.explain(failure))?;
    written.map_err(|failure| if last.number() < frames { saving.explain(failure) } else { failure })?;
    // An interrupt makes any frame the last.
    if let Some(table) = table.as_mut().filter(|_| !is_due(last.number(), stride)) {
        table.write(&last)?;
    }
    table.map(Table::finish).transpose()?;
    if options.json {
        if !is_due(last.number(), options.every) {
            lines.write_frame(&mut output, &last)?;
        }
        json::write_summary(&mut output, &last)?;
    }
    if let Some(report) = report {
        report.write(&mut output, &last)?;
    }
    output.flush()?;
    interrupt.outcome(last.number())
}
