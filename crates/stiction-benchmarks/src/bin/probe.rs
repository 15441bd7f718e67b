//! Prints rain's mean frame time on one thread, in seconds. The `tracing` figure builds it with and without tracing.

use clap::Parser;
use stiction::{Crowd, CrowdKind};
use stiction_benchmarks::{Result, run};
use tracing_subscriber::EnvFilter;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Parser)]
struct Arguments {
    bodies: usize,
    seed: u64,
    seconds: f64,
    /// Install a subscriber with this filter
    filter: Option<String>,
}

fn main() -> Result<()> {
    let Arguments { bodies, seed, seconds, filter } = Arguments::parse();
    if let Some(filter) = filter {
        tracing_subscriber::fmt().with_env_filter(EnvFilter::try_new(filter)?).with_writer(std::io::stderr).init();
    }
    let last = run(Crowd::new(CrowdKind::Rain, bodies).seed(seed).seconds(seconds).scene()?, 1)?;
    println!("{}", last.statistics().mean_frame_time().as_secs_f64());
    Ok(())
}
