//! `stiction run`.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use clap::Args;

use crate::report::Report;
use crate::simulate::{Threads, simulate, warn_of_losses};
use crate::source::Source;
use crate::trajectory::Trajectory;
use crate::{Failure, json};

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    source: Source,
    /// Print frames and a summary as JSON Lines, in place of the report
    #[arg(long)]
    json: bool,
    /// Print frame 0, every Nth and the last [default: the last for --json, and all for --csv]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    every: Option<u64>,
    /// Write trajectories as CSV to FILE, or with no FILE in place of the report
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-")]
    csv: Option<PathBuf>,
    #[command(flatten)]
    threads: Threads,
}

pub fn run(options: &Options) -> Result<(), Failure> {
    let scene = options.source.load()?;
    let csv_is_output = options.csv.as_deref() == Some(Path::new("-"));
    if csv_is_output && options.json {
        return Err(Failure::Usage("--json and --csv cannot both go to standard output; give --csv a file".into()));
    }
    if options.every.is_some() && !options.json && options.csv.is_none() {
        return Err(Failure::Usage("--every needs --json or --csv".into()));
    }
    let frames = options.source.frames(&scene);
    let mut trajectory =
        options.csv.as_deref().map(|path| Trajectory::create(path, options.source.path())).transpose()?;
    let mut report =
        (!options.json && !csv_is_output).then(|| Report::new(options.source.path().display().to_string(), &scene));
    let mut output = BufWriter::new(io::stdout());
    let mut lines = json::Lines::default();
    let stride = options.every.or(trajectory.is_some().then_some(1));

    let last = options.threads.runtime()?.block_on(simulate(scene, frames, stride, "", |frame| {
        let is_wanted = |stride: Option<u64>| {
            frame.number() == frames || stride.is_some_and(|stride| frame.number().is_multiple_of(stride))
        };
        if let Some(trajectory) = trajectory.as_mut().filter(|_| is_wanted(stride)) {
            trajectory.write(frame)?;
        }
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
        Ok(())
    }))?;
    trajectory.map(Trajectory::finish).transpose()?;
    if options.json {
        json::write_summary(&mut output, &last)?;
    }
    if let Some(report) = report {
        report.write(&mut output, &last)?;
    }
    Ok(output.flush()?)
}
