//! Both ends of measuring in another process.

use std::process::{Command, Stdio};

use stiction::CrowdKind;
use stiction_benchmarks::Result;

use super::{Figure, Row};
use crate::options::Options;

/// Has a new copy of this program measure one figure.
pub fn ask(figure: Figure, scene: Option<CrowdKind>, options: &Options) -> Result<Vec<Row>> {
    let Options { bodies, threads, seed, seconds, .. } = options;
    let mut command = Command::new(std::env::current_exe()?);
    command.arg("--child").arg(format!("--figures={figure}")).args(scene.map(|kind| format!("--scenes={kind}")));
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

/// What a program prints. Its complaints go straight to the user.
pub fn output(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command.stderr(Stdio::inherit()).output().map_err(|error| format!("cannot run {program}: {error}"))?;
    if !output.status.success() {
        return Err(format!("{program} ended with {}", output.status).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}
