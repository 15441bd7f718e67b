//! `stiction scenes`.

use std::io::{self, Write};

use stiction::SceneFile;

use crate::Failure;

pub fn show(name: Option<&str>) -> Result<(), Failure> {
    let mut output = io::stdout().lock();
    if let Some(name) = name {
        return Ok(output.write_all(SceneFile::built_in(name)?.text().as_bytes())?);
    }
    let width = SceneFile::built_in_names().map(str::len).max().unwrap_or(0);
    for name in SceneFile::built_in_names() {
        writeln!(output, "{name:width$}  {}", SceneFile::built_in(name)?.scene()?.description().unwrap_or_default())?;
    }
    Ok(writeln!(output, "\nRun one with `stiction run NAME`, or print it with `stiction scenes NAME`.")?)
}
