//! What tracing costs while it is off, against a build from which it is compiled out.

use std::process::Command;

use stiction::CrowdKind;
use stiction_benchmarks::Result;

use super::program::{build, output};
use super::row::Row;
use crate::markdown::{count, number};
use crate::options::Options;
use crate::samples::{interleaved, median};

/// Every other target is on, so the check of the global level passes, and each of our call sites must be asked.
const FILTER: &str = "trace,stiction=off";

/// Runs for each of `--repeats`. A difference of 2% takes more of them to see than the other figures do.
const RUNS_A_REPEAT: usize = 3;

/// Rain sends the most messages, and so passes the most call sites. One thread has the least noise.
pub fn measure(options: &Options) -> Result<Vec<Row>> {
    let (without, with) = (build("probe", Some("without-tracing"))?, build("probe", None)?);
    let bodies = options.bodies() / 5;
    let seconds = options.scene(CrowdKind::Rain, bodies)?.seconds().unwrap_or_default();
    let arguments = [bodies.to_string(), options.seed.to_string(), seconds.to_string()];
    let (probes, runs) = ([(&without, None), (&with, None), (&with, Some(FILTER))], RUNS_A_REPEAT * options.repeats);
    let times = interleaved(runs, &probes, |(program, filter)| {
        Ok(1e3 * output(Command::new(program).args(&arguments).args(filter))?.trim().parse::<f64>()?)
    })?;
    // Noise only ever adds time.
    let [baseline, alone, filtered] = times.each_ref().map(|times| times.iter().copied().fold(f64::INFINITY, f64::min));
    let noise = 100.0 * (median(times[0].iter().copied()) / baseline - 1.0);
    let row = |what: String, time: f64| {
        let readings = format!("{} ms a frame against {}, with noise of {noise:.1}%", number(time), number(baseline));
        Row::new(what, 100.0 * (time / baseline - 1.0), "%").with(readings)
    };
    let what = format!("Cost of tracing with no subscriber, in rain of {} on 1 thread, best of {runs}", count(bodies));
    Ok(vec![row(what, alone), row(format!("The same with a subscriber whose filter is `{FILTER}`"), filtered)])
}
