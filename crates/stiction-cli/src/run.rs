//! `stiction run`.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use stiction::limits::MAX_SECONDS;
use stiction::{Scene, SceneFile};

use crate::report::Report;
use crate::simulate::{Threads, frames_in, simulate, warn_of_losses};
use crate::trajectory::Trajectory;
use crate::{Failure, json};

const DEFAULT_SECONDS: f64 = 5.0;

#[derive(Args)]
pub struct Options {
    /// A TOML or JSON file, or a name from `stiction scenes`
    scene: PathBuf,
    /// Simulated seconds to run [default: the scene's own, or 5]
    #[arg(long, value_name = "T", allow_negative_numbers = true, value_parser = seconds)]
    seconds: Option<f64>,
    /// Print frames and a summary as JSON Lines, in place of the report
    #[arg(long)]
    json: bool,
    /// Print frame 0, every Nth and the last [default: the last for --json, and all for --csv]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    every: Option<u64>,
    /// Write trajectories as CSV to FILE, or with no FILE in place of the report
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-")]
    csv: Option<PathBuf>,
    /// Change a value of the scene: one of its parameters, or a path such as bodies.crate.mass=3
    #[arg(long = "set", value_name = "KEY=VALUE", value_parser = setting)]
    settings: Vec<(String, String)>,
    #[command(flatten)]
    threads: Threads,
}

fn seconds(text: &str) -> Result<f64, String> {
    let valid = text.parse().ok().filter(|seconds| (0.0..=MAX_SECONDS).contains(seconds));
    valid.ok_or_else(|| format!("must be a number from 0 to {MAX_SECONDS:e}"))
}

fn setting(text: &str) -> Result<(String, String), String> {
    let (key, value) = text.split_once('=').ok_or("must have the form KEY=VALUE")?;
    Ok((key.trim().to_owned(), value.trim().to_owned()))
}

pub fn run(options: &Options) -> Result<(), Failure> {
    let scene = load(options)?;
    let csv_is_output = options.csv.as_deref() == Some(Path::new("-"));
    if csv_is_output && options.json {
        return Err(Failure::Usage("--json and --csv cannot both go to standard output; give --csv a file".into()));
    }
    if options.every.is_some() && !options.json && options.csv.is_none() {
        return Err(Failure::Usage("--every needs --json or --csv".into()));
    }
    let frames = frames_in(options.seconds.or(scene.seconds()).unwrap_or(DEFAULT_SECONDS), &scene);
    let mut trajectory = options.csv.as_deref().map(|path| Trajectory::create(path, &options.scene)).transpose()?;
    let mut report =
        (!options.json && !csv_is_output).then(|| Report::new(options.scene.display().to_string(), &scene));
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

/// A file of that name wins over a built-in scene.
fn load(options: &Options) -> Result<Scene, Failure> {
    let path = &options.scene;
    let name = path.to_str().filter(|name| !path.is_file() && !name.contains(['/', '\\', '.']));
    let mut file = match name {
        Some(name) => SceneFile::built_in(name).map_err(|error| {
            Failure::Usage(format!("{error}\nNor is there such a file. `stiction scenes` lists the built-in scenes."))
        })?,
        None => SceneFile::read(path)?,
    };
    for (key, value) in &options.settings {
        file.set(key, value)?;
    }
    Ok(file.scene()?)
}
