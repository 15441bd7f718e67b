//! The `stiction` command.

mod cluster;
mod convert;
mod destination;
mod input;
mod json;
mod recording;
mod replay;
mod report;
mod run;
mod saving;
mod scenes;
mod serve;
mod signals;
mod simulate;
mod sound;
mod source;
mod start;
mod stress;
mod summary;
mod sweep;
mod table;
mod text;
mod trace;
mod view;
mod why;

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use tracing_subscriber::EnvFilter;

/// Mail is freed on another thread than made it, and bodies fill many pages. This allocator is quicker at both.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A rigid-body engine in which every body is an actor.
///
/// Set RUST_LOG=stiction=debug to see every message, or stiction=trace to see each received too.
#[derive(Parser)]
#[command(name = "stiction", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run a scene or resume a snapshot, and report its motion, loads and events
    Run(run::Options),
    /// Explain the forces on one body in one frame, and what led to them
    Why(why::Options),
    /// Run a scene, and show the messages that its bodies send each other
    Trace(trace::Options),
    /// Run a scene for many values of its parameters, and compare what becomes of its bodies
    Sweep(sweep::Options),
    /// Write a glTF or URDF model, or a scene that names other files, as one scene file that names none
    Convert(convert::Options),
    /// Run a command log again, and check that every frame comes out the same
    Replay(replay::Options),
    /// Watch and push a scene in a browser
    View(view::Options),
    /// Time a generated scene of many bodies, at one size or several
    Stress(stress::Options),
    /// Serve worlds over HTTP and WebSocket
    Serve(serve::Options),
    /// Copy a state directory's worlds into a cluster
    Import(cluster::Transfer),
    /// Copy a cluster's worlds into a state directory
    Export(cluster::Transfer),
    /// List the built-in scenes, or print one as a starting point
    Scenes {
        /// The scene to print
        name: Option<String>,
    },
}

#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error(transparent)]
    Engine(#[from] stiction::Error),
    #[error("{0}")]
    Usage(String),
    #[error("cannot write the output: {0}")]
    Output(#[from] io::Error),
    #[error("{0}")]
    System(String),
    #[error("{0}")]
    OverBudget(String),
    #[error("{0}")]
    Differs(String),
    #[error("interrupted after frame {frame}; the output is whole up to there")]
    Interrupted { code: u8, frame: u64 },
}

impl Failure {
    fn is_closed_pipe(&self) -> bool {
        matches!(self, Self::Output(error) if error.kind() == io::ErrorKind::BrokenPipe)
    }

    /// 2 where the scene or the flags are at fault, and 1 otherwise.
    fn exit_code(&self) -> u8 {
        match self {
            Self::Engine(stiction::Error::Stopped)
            | Self::Output(_)
            | Self::System(_)
            | Self::OverBudget(_)
            | Self::Differs(_) => 1,
            Self::Engine(_) | Self::Usage(_) => 2,
            Self::Interrupted { code, .. } => *code,
        }
    }
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    if std::env::var_os(EnvFilter::DEFAULT_ENV).is_some() {
        let logger = tracing_subscriber::fmt().with_env_filter(EnvFilter::from_default_env()).with_writer(io::stderr);
        logger.with_ansi(io::stderr().is_terminal()).without_time().log_internal_errors(false).init();
    }
    let outcome = match arguments.command {
        Command::Run(options) => run::run(&options),
        Command::Why(options) => why::run(&options),
        Command::Trace(options) => trace::run(&options),
        Command::Sweep(options) => sweep::run(&options),
        Command::Convert(options) => convert::run(&options),
        Command::Replay(options) => replay::run(&options),
        Command::View(options) => view::run(&options),
        Command::Stress(options) => stress::run(&options),
        Command::Serve(options) => serve::run(&options),
        Command::Import(options) => cluster::transfer(&options, cluster::Direction::Import),
        Command::Export(options) => cluster::transfer(&options, cluster::Direction::Export),
        Command::Scenes { name } => scenes::show(name.as_deref()),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        // The reader has all that it wants.
        Err(failure) if failure.is_closed_pipe() => ExitCode::SUCCESS,
        Err(failure) => {
            let kind = if matches!(failure, Failure::Interrupted { .. }) { "" } else { "error: " };
            let _ = writeln!(io::stderr(), "{kind}{failure}");
            ExitCode::from(failure.exit_code())
        }
    }
}
