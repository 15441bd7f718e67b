//! The memory that this process holds, as Linux counts it.

use stiction_benchmarks::{Result, run};

use super::row::{Row, Target};
use crate::markdown::{count, number};
use crate::options::{LARGEST_MULTIPLE, Options};

/// It counts the whole process: the program, the scene's description and the last frame too.
pub fn peak(options: &Options) -> Result<Vec<Row>> {
    let [kind] = options.scenes()[..] else { return Err("a process has one peak, and so measures one scene".into()) };
    let bodies = LARGEST_MULTIPLE * options.bodies;
    run(options.scene(kind, bodies)?, options.threads)?;
    let bytes = status("VmHWM:")?;
    let what = format!("Peak resident memory a body, in {kind} of {}", count(bodies));
    let row = Row::new(what, bytes / 1e3 / bodies as f64, " KB", Target::AtMost(10.0));
    Ok(vec![row.with(format!("{} MB in all", number(bytes / 1e6)))])
}

pub fn resident_bytes() -> Result<f64> {
    status("VmRSS:")
}

fn status(key: &str) -> Result<f64> {
    const PATH: &str = "/proc/self/status";
    let text = std::fs::read_to_string(PATH).map_err(|error| format!("cannot read Linux's {PATH}: {error}"))?;
    let kibibytes = text.lines().find_map(|line| line.strip_prefix(key)?.split_whitespace().next()?.parse().ok());
    kibibytes.map(|kibibytes: f64| 1024.0 * kibibytes).ok_or_else(|| format!("{PATH} has no {key}").into())
}
