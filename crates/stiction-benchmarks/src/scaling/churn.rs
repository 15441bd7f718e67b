//! That a world in which bodies keep coming and going does not grow.

use std::process::Command;

use serde::Deserialize;
use stiction_benchmarks::Result;

use super::program::{build, output};
use super::row::Row;
use crate::markdown::{count, number};
use crate::options::Options;
use crate::samples::median;

const SECONDS: f64 = 3600.0;

/// The run is told in this many parts. The first lets the queues reach their working size.
const PARTS: usize = 6;

/// One line from `bin/churn.rs`.
#[derive(Deserialize)]
struct Sample {
    departed: usize,
    bytes_in_use: f64,
    resident_bytes: f64,
    tasks: f64,
}

pub fn measure(options: &Options) -> Result<Vec<Row>> {
    let seconds_a_part = (options.seconds.unwrap_or(SECONDS) / PARTS as f64).ceil() as usize;
    let seconds = PARTS * seconds_a_part;
    let lines = output(Command::new(build("churn", None)?).args([seconds.to_string(), options.threads.to_string()]))?;
    let samples = lines.lines().map(serde_json::from_str).collect::<serde_json::Result<Vec<Sample>>>()?;
    // Medians, since a body's task may outlive it by a moment.
    let parts = |read: fn(&Sample) -> f64| -> Vec<f64> {
        samples.chunks(seconds_a_part).map(|part| median(part.iter().map(read))).collect()
    };
    let list = |values: &[f64]| values.iter().copied().map(number).collect::<Vec<_>>().join(", ");
    let (in_use, tasks) = (parts(|sample| sample.bytes_in_use / 1e3), parts(|sample| sample.tasks));
    // The allocator takes and returns megabytes when it chooses, so resident memory is only shown beside the figure.
    let resident = parts(|sample| sample.resident_bytes / 1e6);
    let what = format!(
        "Growth of the memory in use, from the second sixth of {} s to the last, as {} bodies come and go",
        count(seconds),
        count(samples.last().map_or(0, |sample| sample.departed)),
    );
    Ok(vec![
        Row::new(what, 100.0 * (in_use[PARTS - 1] / in_use[1] - 1.0), "%").with(format!(
            "{} KB, with {} MB resident",
            list(&in_use),
            list(&resident)
        )),
        Row::new("Growth of tokio's count of live tasks in that time", tasks[PARTS - 1] - tasks[1], "")
            .with(list(&tasks)),
    ])
}
