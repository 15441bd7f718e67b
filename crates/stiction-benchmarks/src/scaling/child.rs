//! Both ends of measuring in another process.

use std::process::Command;

use stiction::CrowdKind;
use stiction_benchmarks::Result;

use super::program::output;
use super::{Figure, Row};
use crate::options::Options;

/// Has a new copy of this program measure one figure in one scene.
pub fn ask(figure: Figure, scene: CrowdKind, options: &Options) -> Result<Vec<Row>> {
    let (bodies, Options { threads, seed, seconds, .. }) = (options.bodies(), options);
    let mut command = Command::new(std::env::current_exe()?);
    command.arg("--child").arg(format!("--figures={figure}")).arg(format!("--scenes={scene}"));
    command.args([format!("--bodies={bodies}"), format!("--threads={threads}"), format!("--seed={seed}")]);
    command.args(seconds.map(|seconds| format!("--seconds={seconds}")));
    Ok(serde_json::from_str(&output(&mut command)?)?)
}

pub fn answer_parent(options: &Options) -> Result<()> {
    let mut rows = Vec::new();
    for figure in options.figures() {
        rows.extend(figure.measure(options)?);
    }
    Ok(serde_json::to_writer(std::io::stdout(), &rows)?)
}
