//! `stiction sweep`: one scene, run for many values of its parameters.

mod outcome;
mod variation;

use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;

use clap::Args;
use indicatif::ProgressBar;
use stiction::{Coordinator, Scene, SceneFile};

use self::outcome::Outcome;
use self::variation::{MAX_RUNS, Variation, combinations};
use crate::Failure;
use crate::destination::Destination;
use crate::simulate::{drive, warn_of_losses};
use crate::source::{Source, build};

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    source: Source,
    /// A key as for --set, and its values: KEY=A,B,C or KEY=FROM..TO:COUNT. Repeat it to run every combination
    #[arg(long = "vary", value_name = "KEY=VALUES", required = true, value_parser = Variation::parse)]
    variations: Vec<Variation>,
    /// A body to report on. It may be repeated
    #[arg(long = "body", value_name = "NAME", required = true)]
    bodies: Vec<String>,
    /// Write the outcomes as CSV. With no file, they take the place of the table
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-")]
    csv: Option<PathBuf>,
    /// Draw how far each body moved and turned, and its speed, against the first --vary, as SVG
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// How many runs go on at once [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    threads: Option<u16>,
}

pub fn run(options: &Options) -> Result<(), Failure> {
    let Options { source, variations, bodies, .. } = options;
    let runs = combinations(variations).ok_or_else(|| Failure::Usage(format!("--vary: gives over {MAX_RUNS} runs")))?;
    let is_repeated =
        |(place, own): &(usize, &Variation)| variations[..*place].iter().any(|other| other.key == own.key);
    if let Some((_, Variation { key, .. })) = variations.iter().enumerate().find(is_repeated) {
        return Err(Failure::Usage(format!("--vary: {key:?} is given twice")));
    }
    let is_piped = options.csv.as_deref() == Some(Path::new("-"));
    let csv = options.csv.as_ref().filter(|_| !is_piped).map(|path| Destination::check("--csv", path)).transpose()?;
    let plot = options.plot.as_ref().map(|path| Destination::check("--plot", path)).transpose()?;
    if plot.is_some() {
        outcome::check_plot(&variations[0], runs.len(), bodies.len())
            .map_err(|cause| Failure::Usage(format!("--plot: {cause}")))?;
    }
    let file = source.scene_file()?;
    // A slip in the last value is found before the first run.
    for (place, values) in runs.iter().enumerate() {
        let varied = options.varied(&file, values)?;
        let scene = if place == 0 { build(&varied)? } else { varied.scene()? };
        Destination::check_apart(csv.iter().chain(&plot), source.path(), &varied.models())?;
        for body in bodies {
            scene.first_frame_of(body).map_err(|error| Failure::Usage(format!("--body: {error}")))?;
        }
    }

    let outcomes = options.run_all(&file, &runs)?;
    if let Some(plot) = plot {
        plot.write(outcome::plot(source.path().display().to_string(), variations, &outcomes))?;
    }
    if let Some(csv) = csv {
        csv.write(outcome::csv(variations, &outcomes)?)?;
    }
    let mut output = io::stdout().lock();
    if is_piped {
        return Ok(output.write_all(&outcome::csv(variations, &outcomes)?)?);
    }
    Ok(outcome::write_table(&mut output, variations, &outcomes)?)
}

impl Options {
    fn varied(&self, file: &SceneFile, values: &[&str]) -> Result<SceneFile, Failure> {
        let mut file = file.clone();
        for (variation, value) in self.variations.iter().zip(values) {
            file.set(&variation.key, value)?;
        }
        Ok(file)
    }

    /// Each run has one thread, since runs share nothing. The outcomes are in the order of the runs.
    fn run_all<'a>(&'a self, file: &SceneFile, runs: &'a [Vec<&'a str>]) -> Result<Vec<Outcome<'a>>, Failure> {
        let threads = self.threads.map_or_else(|| thread::available_parallelism().map_or(1, usize::from), usize::from);
        let (next, progress) = (AtomicUsize::new(0), ProgressBar::new(runs.len() as u64));
        let work = || -> Result<Vec<(usize, Vec<Outcome<'a>>)>, Failure> {
            let runtime = tokio::runtime::Builder::new_current_thread().build()?;
            let places = std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|place| *place < runs.len());
            let one = |place: usize| {
                let outcomes =
                    runtime.block_on(self.run_one(self.varied(file, &runs[place])?.scene()?, &runs[place]))?;
                progress.inc(1);
                Ok((place, outcomes))
            };
            places.map(one).collect()
        };
        let shares: Result<Vec<_>, Failure> = thread::scope(|scope| {
            let spawn = |_| thread::Builder::new().spawn_scoped(scope, work);
            let workers: io::Result<Vec<_>> = (0..threads.min(runs.len())).map(spawn).collect();
            let workers =
                workers.map_err(|error| Failure::System(format!("cannot start {threads} threads: {error}")))?;
            workers.into_iter().map(|worker| worker.join().unwrap_or(Err(stiction::Error::Stopped.into()))).collect()
        });
        progress.finish_and_clear();
        let mut done: Vec<_> = shares?.into_iter().flatten().collect();
        done.sort_by_key(|(place, _)| *place);
        Ok(done.into_iter().flat_map(|(_, outcomes)| outcomes).collect())
    }

    async fn run_one<'a>(&'a self, scene: Scene, values: &'a [&'a str]) -> Result<Vec<Outcome<'a>>, Failure> {
        let frames = self.source.frames(&scene);
        let world = Coordinator::start(scene)?;
        let mut starts = Vec::new();
        let last = drive(&world, frames, None, None, None, |frame| {
            if frame.number() == 0 {
                let pose = |name: &String| frame.body(name).ok().map(|body| (body.position(), body.rotation()));
                starts = self.bodies.iter().map(pose).collect();
            }
            warn_of_losses(frame);
            Ok(ControlFlow::Continue(()))
        });
        let last = last.await?;
        let bodies = self.bodies.iter().zip(starts);
        Ok(bodies.map(|(name, start)| Outcome::of(values, name, start, last.body(name).ok())).collect())
    }
}
