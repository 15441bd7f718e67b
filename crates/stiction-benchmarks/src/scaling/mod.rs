//! How Stiction's costs change with size, threads, rest and tracing.

mod characters;
mod child;
mod churn;
mod crowds;
mod memory;
mod program;
mod rest;
mod rollback;
mod row;
mod ten_bodies;
mod traced_speed;
mod tracing_cost;

use std::fmt::{self, Display, Formatter};

use clap::ValueEnum;
use stiction_benchmarks::Result;

use crate::markdown;
use crate::options::Options;
pub use child::answer_parent;
use row::Row;

#[derive(Clone, Copy, ValueEnum)]
pub enum Figure {
    /// Rain on two threads against one
    Threads,
    /// Rain's p99 frame against its mean
    P99,
    /// Rain with rolling and twisting resistance ends at rest and silent
    Silence,
    /// Frames a second in rain of twice the bodies
    FrameRate,
    /// Messages a body a frame
    Messages,
    /// Time a body with 10 times the bodies (slow)
    Growth,
    /// Peak memory a body with 20 times the bodies (slow, Linux only)
    Memory,
    /// A frame at rest with 20 times the bodies, against a fifth of them
    Rest,
    /// Ten moving bodies at 1,000 frames a second
    TenBodies,
    /// Frames a second with 200 characters among 1,000 crates
    Characters,
    /// Keeping frames and rewinding, with 100 of 5,000 bodies moving
    Rollback,
    /// The cost of tracing that is off (builds a small program twice, with cargo)
    Tracing,
    /// Speed while one body is traced, against that with no tracing (builds a small program)
    Traced,
    /// Memory and tasks over an hour of adding and removing (builds a small program, Linux only)
    Churn,
}

impl Display for Figure {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        formatter.pad(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}

impl Figure {
    fn measure(self, options: &Options) -> Result<Vec<Row>> {
        match self {
            Self::Threads => crowds::threads(options),
            Self::P99 => crowds::p99(options),
            Self::Silence => rest::silence(options),
            Self::FrameRate => crowds::frame_rate(options),
            Self::Messages => crowds::messages(options),
            Self::Growth => crowds::growth(options),
            Self::Memory => memory::peak(options),
            Self::Rest => rest::frame_cost(options),
            Self::TenBodies => ten_bodies::share_of_real_time(options),
            Self::Characters => characters::frame_rate(options),
            Self::Rollback => rollback::costs(options),
            Self::Tracing => tracing_cost::measure(options),
            Self::Traced => traced_speed::measure(options),
            Self::Churn => churn::measure(options),
        }
    }

    /// A process keeps memory from all that it has run, so each peak needs a new one.
    fn measure_apart(self, options: &Options) -> Result<Vec<Row>> {
        match self {
            Self::Memory => {
                let rows = options.scenes().into_iter().map(|kind| child::ask(self, kind, options));
                Ok(rows.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
            }
            _ => self.measure(options),
        }
    }
}

pub fn report(options: &Options) -> Result<()> {
    markdown::heading("Scaling")?;
    markdown::paragraph(&format!(
        "A time is the median of its runs, unless its row says otherwise. {}",
        options.summary()
    ))?;
    markdown::table(["Figure", "What", "Measured"])?;
    let mut failures = Vec::new();
    // One failure must not cost the figures after it.
    for figure in options.figures() {
        match figure.measure_apart(options) {
            Ok(rows) => rows.into_iter().try_for_each(|row| row.print(*figure))?,
            Err(error) => failures.push(format!("{figure} was not measured: {error}")),
        }
    }
    if failures.is_empty() { Ok(()) } else { Err(failures.join("\n").into()) }
}
