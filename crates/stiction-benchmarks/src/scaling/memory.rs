//! Peak memory a body.

use stiction_benchmarks::memory::peak_resident_bytes;
use stiction_benchmarks::{Result, run};

use super::row::Row;
use crate::markdown::{count, number};
use crate::options::{LARGEST_MULTIPLE, Options};

/// It counts the whole process: the program, the scene's description and the last frame too.
pub fn peak(options: &Options) -> Result<Vec<Row>> {
    let [kind] = options.scenes()[..] else { return Err("a process has one peak, and so measures one scene".into()) };
    let bodies = LARGEST_MULTIPLE * options.bodies();
    run(options.scene(kind, bodies)?, options.threads)?;
    let bytes = peak_resident_bytes()?;
    let what = format!("Peak resident memory a body, in {kind} of {}", count(bodies));
    let row = Row::new(what, bytes / 1e3 / bodies as f64, " KB");
    Ok(vec![row.with(format!("{} MB in all", number(bytes / 1e6)))])
}
