//! `stiction convert`.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;

use crate::Failure;
use crate::destination::Destination;
use crate::source::{Source, build};

#[derive(Args)]
#[command(mut_arg("seconds", |seconds| seconds.hide(true).value_parser(no_run)))]
pub struct Options {
    #[command(flatten)]
    source: Source,
    /// The JSON file to write [default: standard output]
    output: Option<PathBuf>,
}

fn no_run(_: &str) -> Result<f64, &'static str> {
    Err("nothing is run")
}

pub fn run(options: &Options) -> Result<(), Failure> {
    let destination = options.output.as_deref().map(|path| Destination::check("the output", path)).transpose()?;
    let ending = options.output.as_ref().and_then(|path| path.extension());
    if let Some(ending) = ending.filter(|ending| !ending.eq_ignore_ascii_case("json")) {
        return Err(Failure::Usage(format!(
            "the output is JSON, so end its name with .json, not .{}",
            ending.display()
        )));
    }
    let file = options.source.scene_file()?;
    let text = build(&file)?.to_json()?;
    Destination::check_apart(&destination, options.source.path(), &file.models())?;
    match destination {
        Some(destination) => destination.write(text),
        None => Ok(io::stdout().write_all(text.as_bytes())?),
    }
}
