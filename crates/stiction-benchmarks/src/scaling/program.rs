//! Building and running the programs in `bin/`, which must be compiled differently from this one.

use std::env::consts::EXE_SUFFIX;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::Value;
use stiction_benchmarks::Result;

/// Builds a program, and copies it to where a build with other features will not replace it.
pub fn build(name: &str, feature: Option<&str>) -> Result<PathBuf> {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.args(["build", "--quiet", "--release", "--bin", name, "--message-format=json-render-diagnostics"]);
    cargo.args(["--manifest-path", env!("CARGO_MANIFEST_PATH")]).args(feature.map(|name| format!("--features={name}")));
    let messages = output(&mut cargo)?;
    let executable = |line| serde_json::from_str::<Value>(line).ok()?["executable"].as_str().map(PathBuf::from);
    let built = messages.lines().find_map(executable).ok_or_else(|| format!("cargo built no {name}"))?;
    let copy = built.with_file_name(format!("{name}-{}{EXE_SUFFIX}", feature.unwrap_or("default")));
    std::fs::copy(built, &copy)?;
    Ok(copy)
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
