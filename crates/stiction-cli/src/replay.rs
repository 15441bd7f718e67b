//! `stiction replay`.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use stiction::{Coordinator, Error};
use tracing::Level;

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
    if !log.is_exact() {
        // Skipped commands are told of as warnings. This fails if RUST_LOG has set up a logger, which then has them.
        let logger = tracing_subscriber::fmt().with_max_level(Level::WARN).without_time().with_target(false);
        let _ = logger.with_ansi(false).with_writer(io::stderr).try_init();
    }
    let last =
        options.threads.runtime()?.block_on(Coordinator::builder().replay(&log)).map_err(|error| match error {
            // A world that refuses a recorded command has gone another way too.
            Error::Diverged { .. } | Error::Input(_) => Failure::Differs(format!("{name}: {error}")),
            Error::Unreadable(_) => input::in_file(&options.log, &error),
            _ => error.into(),
        })?;
    let (frame, time, hash) = (last.number(), last.time(), last.state_hash());
    let end = format!("to frame {frame}, at {time:.3} s, with state hash {hash:016x}");
    let outcome = if log.is_exact() {
        format!("the replay matched {end}")
    } else {
        format!("the replay ran {end}. The log's hashes cannot be compared, since another solver recorded it")
    };
    Ok(writeln!(io::stdout(), "{name}: {outcome}")?)
}
