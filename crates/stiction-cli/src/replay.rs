//! `stiction replay`.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use stiction::{Coordinator, Error};

use crate::simulate::Threads;
use crate::{Failure, input};

#[derive(Args)]
pub struct Options {
    /// A command log, as `stiction run --record` writes
    log: PathBuf,
    #[command(flatten)]
    threads: Threads,
}

pub fn run(options: &Options) -> Result<(), Failure> {
    let (log, name) = (input::log(&options.log)?, options.log.display());
    let last =
        options.threads.runtime()?.block_on(Coordinator::builder().replay(&log)).map_err(|error| match error {
            // A world that refuses a recorded command has gone another way too.
            Error::Diverged { .. } | Error::Input(_) => Failure::Differs(format!("{name}: {error}")),
            Error::Unreadable(_) => input::in_file(&options.log, &error),
            _ => error.into(),
        })?;
    let (frame, time, hash) = (last.number(), last.time(), last.state_hash());
    Ok(writeln!(
        io::stdout(),
        "{name}: the replay matched to frame {frame}, at {time:.3} s, with state hash {hash:016x}"
    )?)
}
