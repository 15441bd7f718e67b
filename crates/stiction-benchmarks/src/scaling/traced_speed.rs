//! How fast a large scene runs while one of its bodies is traced to a file.

use std::process::Command;

use stiction_benchmarks::Result;

use super::program::{build, output};
use super::row::Row;
use crate::markdown::{count, number};
use crate::options::Options;
use crate::samples::{interleaved, median};

const SECONDS: f64 = 10.0;

/// What is measured, and the program's last arguments for it. The first is the baseline.
const SUBJECTS: [(&str, &[&str]); 5] = [
    ("no tracing", &[]),
    ("the flow of one body", &["flow"]),
    ("the timeline of one body", &["timeline"]),
    ("the plot of one body", &["plot"]),
    ("the flow of one body through `trace_to`", &["flow", "--own"]),
];

/// Rain sends the most messages, and so has the most events to turn away.
pub fn measure(options: &Options) -> Result<Vec<Row>> {
    let (program, bodies, Options { seed, threads, .. }) = (build("traced", None)?, options.bodies(), options);
    let seconds = options.seconds.unwrap_or(SECONDS);
    let arguments = [bodies.to_string(), seed.to_string(), seconds.to_string(), threads.to_string()];
    let times = interleaved(options.repeats, &SUBJECTS, |(_, choice)| {
        Ok(1e3 * output(Command::new(&program).args(&arguments).args(*choice))?.trim().parse::<f64>()?)
    })?;
    let [untraced, traced @ ..] = times.map(median);
    let row = |((subject, _), time): (&(&str, _), f64)| {
        let what = format!("Speed with {subject} over that with no tracing, in rain of {}", count(bodies));
        let readings = format!("{} ms a frame against {}", number(time), number(untraced));
        Row::new(what, untraced / time, "×").with(readings)
    };
    Ok(SUBJECTS[1..].iter().zip(traced).map(row).collect())
}
