//! The files that `stiction run` leaves for a later run: `--save` and `--record`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use stiction::Coordinator;

use crate::destination::Destination;
use crate::{Failure, input};

#[derive(Args)]
#[group(id = "saving")]
pub struct Options {
    /// Write a snapshot to FILE at the end, which `stiction run FILE` resumes
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Write the command log to FILE at the end, which `stiction replay FILE` checks
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
}

/// Checked, with no file touched until the run has ended.
pub struct Saving {
    pub snapshot: Option<Destination>,
    pub log: Option<Destination>,
}

impl Options {
    pub fn check(&self) -> Result<Saving, Failure> {
        let check =
            |flag, path: &Option<PathBuf>| path.as_deref().map(|path| Destination::check(flag, path)).transpose();
        Ok(Saving { snapshot: check("--save", &self.save)?, log: check("--record", &self.record)? })
    }
}

impl Saving {
    /// Each may replace only a whole file of its own kind, since any other may be someone's only copy.
    pub fn check_old_files(&self) -> Result<(), Failure> {
        let is_snapshot = |path: &Path| input::snapshot(path).map(drop);
        self.snapshot.iter().try_for_each(|file| file.check_old("snapshot", is_snapshot))?;
        self.log.iter().try_for_each(|file| file.check_old("command log", |path| input::log(path).map(drop)))
    }

    pub async fn begin(&self, world: &Coordinator) -> Result<(), Failure> {
        Ok(if self.log.is_some() { world.record(1).await } else { Ok(()) }?)
    }

    /// A closed pipe ends a run quietly, unless that leaves a file unwritten.
    pub fn explain(&self, failure: Failure) -> Failure {
        if failure.is_closed_pipe() && (self.snapshot.is_some() || self.log.is_some()) {
            return Failure::System("the reader closed the pipe before the run ended, so nothing was saved".into());
        }
        failure
    }

    pub async fn finish(&self, world: &Coordinator) -> Result<(), Failure> {
        // Again, since the run may have been long.
        self.check_old_files()?;
        if let Some(destination) = &self.snapshot {
            destination.write(world.snapshot().await?.as_bytes())?;
        }
        if let Some(destination) = &self.log {
            let log = world.command_log().await?;
            destination.write(log.to_text())?;
            if log.is_full() {
                let _ = writeln!(io::stderr(), "warning: the log is full, and ends with frame {}", log.last_frame());
            }
        }
        Ok(())
    }
}
