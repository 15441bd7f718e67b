//! How long a frame may take.

use clap::{Args, ValueEnum};

use super::measure::Measurement;
use crate::Failure;
use crate::summary::FrameTimes;
use crate::text::grouped;

/// Frames a second: a smooth world, and the least that is still interactive.
pub const USUAL_RATES: [f64; 2] = [60.0, 15.0];

pub fn allowed_milliseconds(rate: f64) -> f64 {
    1e3 / rate
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Measure {
    Mean,
    P99,
    Worst,
}

impl Measure {
    pub const ALL: [Self; 3] = [Self::Mean, Self::P99, Self::Worst];

    pub fn name(self) -> &'static str {
        match self {
            Self::Mean => "mean",
            Self::P99 => "p99",
            Self::Worst => "worst",
        }
    }

    pub fn of(self, times: &FrameTimes) -> f64 {
        match self {
            Self::Mean => times.mean,
            Self::P99 => times.p99,
            Self::Worst => times.max,
        }
    }

    pub fn keeps_up(self, times: &FrameTimes, rate: f64) -> bool {
        self.of(times) <= allowed_milliseconds(rate)
    }
}

#[derive(Args)]
pub struct Budget {
    /// Exit with 1 if frames are too slow for this many a second
    #[arg(long, value_name = "FPS", allow_negative_numbers = true, value_parser = rate)]
    budget: Option<f64>,
    /// The frame time that --budget judges
    #[arg(long, value_name = "TIME", default_value = "p99", ignore_case = true, requires = "budget")]
    judge: Measure,
}

fn rate(text: &str) -> Result<f64, &'static str> {
    let valid = text.parse().ok().filter(|rate: &f64| rate.is_finite() && *rate > 0.0);
    valid.ok_or("must be a number of frames a second, above zero")
}

impl Budget {
    /// Names the first size that was too slow.
    pub fn enforce(&self, rows: &[Measurement]) -> Result<(), Failure> {
        let Some(rate) = self.budget else { return Ok(()) };
        let Some(slow) = rows.iter().find(|row| !self.judge.keeps_up(&row.summary.frame_ms, rate)) else {
            return Ok(());
        };
        Err(Failure::OverBudget(format!(
            "over budget at a size of {}: the {} frame took {:.3} ms, and {rate} frames a second allow {:.3} ms",
            grouped(slow.size),
            self.judge.name(),
            self.judge.of(&slow.summary.frame_ms),
            allowed_milliseconds(rate),
        )))
    }
}
