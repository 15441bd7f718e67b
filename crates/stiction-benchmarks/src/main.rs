//! Stiction beside Rapier and Box3D, and how it scales, as Markdown tables.

mod engine;
mod friction;
mod markdown;
mod options;
mod peers;
mod samples;
mod scaling;
mod speed;

use std::process::ExitCode;

use clap::Parser;
use stiction_benchmarks::Result;

use options::{Options, Part};

/// The allocator of the `stiction` command. Rapier gets it too.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    match run(&Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(options: &Options) -> Result<()> {
    if options.child {
        return scaling::answer_parent(options);
    }
    if cfg!(debug_assertions) {
        eprintln!("warning: without --release, the times mean nothing");
    }
    markdown::paragraph(&format!(
        "Rapier is `rapier3d` {} with its `parallel` feature. Box3D is the copy in `boxddd-sys` {}, compiled \
         without assertions. The machine is {} {}, with {} cores.",
        env!("RAPIER_VERSION"),
        env!("BOXDDD_VERSION"),
        std::env::consts::ARCH,
        std::env::consts::OS,
        std::thread::available_parallelism()?,
    ))?;
    options.parts().into_iter().try_for_each(|part| match part {
        Part::Speed => speed::report(options),
        Part::Friction => friction::report(),
        Part::Scaling => scaling::report(options),
    })
}
