//! Runs each size of a sweep in a process of its own, since a process's peak memory never falls.

use std::process::{Command, Stdio};

use super::Options;
use super::measure::Measurement;
use crate::Failure;
use crate::text::grouped;

pub fn measure_apart(options: &Options, bodies: usize) -> Result<Measurement, Failure> {
    let problem = |what: String| format!("the run at a size of {} {what}", grouped(bodies as u64));
    let cannot_start = |error| Failure::System(problem(format!("cannot start: {error}")));
    let ending = Command::new(std::env::current_exe().map_err(cannot_start)?)
        .args(["stress", options.kind.as_str(), "--json"])
        .arg(format!("--bodies={bodies}"))
        .arg(format!("--seed={}", options.seed))
        .arg(format!("--resistance={}", options.resistance))
        .arg(format!("--threads={}", options.threads.count()))
        .args(options.seconds.map(|seconds| format!("--seconds={seconds}")))
        // Its progress, warnings and errors are ours.
        .stderr(Stdio::inherit())
        .output()
        .map_err(cannot_start)?;
    match ending.status.code() {
        Some(0) => serde_json::from_slice(&ending.stdout)
            .map_err(|error| Failure::System(problem(format!("gave no report: {error}")))),
        Some(2) => Err(Failure::Usage(problem("was refused".to_owned()))),
        Some(_) => Err(Failure::System(problem("failed".to_owned()))),
        None => Err(Failure::System(problem(format!("was ended by {}; did memory run out?", ending.status)))),
    }
}
