//! `stiction stress`.

mod budget;
mod measure;
mod memory;
mod plot;
mod report;
mod sweep;

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use clap::Args;
use stiction::limits::{MAX_BODIES, MAX_FILE_BYTES};
use stiction::{Crowd, CrowdKind, Scene};

use self::budget::Budget;
use self::measure::Measurement;
use crate::Failure;
use crate::destination::Destination;
use crate::simulate::Threads;
use crate::text::grouped;

#[derive(Args)]
#[command(after_help = kinds())]
pub struct Options {
    /// One of the kinds below
    #[arg(default_value_t = CrowdKind::Rain)]
    kind: CrowdKind,
    /// How many dynamic bodies. Several sizes, such as 1000,5000,20000, make a sweep
    #[arg(long, value_name = "N", required = true, value_delimiter = ',', allow_negative_numbers = true, value_parser = size)]
    bodies: Vec<usize>,
    /// Simulated seconds to run [default: the kind's own, from 5 to 20]
    #[arg(long, value_name = "T", allow_negative_numbers = true)]
    seconds: Option<f64>,
    #[command(flatten)]
    threads: Threads,
    /// The seed of all that the scene leaves to chance
    #[arg(long, value_name = "N", default_value_t = 1, allow_negative_numbers = true)]
    seed: u64,
    /// The coefficient of rolling and twisting friction. With some, such as 0.05, balls can come to rest
    #[arg(long, value_name = "C", default_value_t = 0.0, allow_negative_numbers = true)]
    resistance: f64,
    /// Print a line of JSON for each size, in place of the report
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    budget: Budget,
    /// Write the scene to FILE as JSON, for `stiction run`
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Draw a sweep's frame times and memory to FILE, as SVG
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
}

impl Options {
    fn crowd(&self, bodies: usize) -> Crowd {
        let crowd = Crowd::new(self.kind, bodies).seed(self.seed).resistance(self.resistance);
        self.seconds.into_iter().fold(crowd, Crowd::seconds)
    }
}

fn kinds() -> String {
    CrowdKind::all().fold("Kinds:".to_owned(), |text, kind| format!("{text}\n  {kind:12} {}", kind.description()))
}

fn size(text: &str) -> Result<usize, String> {
    let text = text.trim();
    // The second half of 10,000 or 10,050.
    if text.len() == 3 && text.starts_with('0') {
        return Err("a comma parts the sizes of a sweep, so write each size without one".to_owned());
    }
    let valid = text.parse().ok().filter(|size| (1..=MAX_BODIES).contains(size));
    valid.ok_or_else(|| format!("must be a whole number from 1 to {MAX_BODIES}"))
}

pub fn run(options: &Options) -> Result<(), Failure> {
    options.bodies.iter().try_for_each(|bodies| options.crowd(*bodies).check())?;
    let mut output = BufWriter::new(io::stdout());
    match (options.bodies.as_slice(), &options.save, &options.plot) {
        (&[bodies], _, None) => run_one(options, bodies, &mut output),
        ([_], _, Some(_)) => Err(Failure::Usage("--plot needs several sizes, such as --bodies 1000,5000".into())),
        (_, Some(_), _) => Err(Failure::Usage("--save needs one size, not a sweep".into())),
        _ => run_sweep(options, &mut output),
    }
}

fn run_one(options: &Options, bodies: usize, output: &mut impl Write) -> Result<(), Failure> {
    let destination = options.save.as_deref().map(|path| Destination::check("--save", path)).transpose()?;
    let scene = options.crowd(bodies).scene()?;
    // First, so that a run which is interrupted still leaves its scene.
    destination.map(|destination| save(&scene, &destination)).transpose()?;
    let measurement = Measurement::take(options, bodies, scene)?;
    let written = if options.json { measurement.write_json(output) } else { report::one(output, &measurement) };
    let written = written.and_then(|()| output.flush());
    // A missed budget outranks a closed pipe.
    options.budget.enforce(&[measurement]).and(written.map_err(Failure::from))
}

fn run_sweep(options: &Options, output: &mut impl Write) -> Result<(), Failure> {
    let destination = options.plot.as_deref().map(|path| Destination::check("--plot", path)).transpose()?;
    let mut rows = Vec::new();
    let swept = options.bodies.iter().try_for_each(|&bodies| {
        let row = sweep::measure_apart(options, bodies)?;
        let written = if options.json { row.write_json(output).and_then(|()| output.flush()) } else { Ok(()) };
        rows.push(row);
        Ok(written?)
    });
    // The sizes before one that failed are still worth their table.
    let written = if options.json { Ok(()) } else { report::sweep(output, &rows).and_then(|()| output.flush()) };
    let drawn = swept.and_then(|()| destination.map_or(Ok(()), |file| file.write(plot::draw(&rows))));
    match drawn {
        Err(failure) if !failure.is_closed_pipe() => Err(failure),
        _ => options.budget.enforce(&rows).and(written.map_err(Failure::from)),
    }
}

fn save(scene: &Scene, destination: &Destination) -> Result<(), Failure> {
    let text = scene.to_json()?;
    if text.len() > MAX_FILE_BYTES {
        let (bytes, limit) = (grouped(text.len() as u64), MAX_FILE_BYTES >> 20);
        return Err(Failure::Usage(format!("--save: the scene takes {bytes} bytes, and a file may take {limit} MiB")));
    }
    destination.write(&text)
}
