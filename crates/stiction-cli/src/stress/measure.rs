//! One run of a crowd, and what it cost.

use std::io::{self, Write};

use serde::{Deserialize, Serialize};
use stiction::Scene;

use super::budget::{Measure, USUAL_RATES, allowed_milliseconds};
use super::{Options, memory};
use crate::Failure;
use crate::simulate::{frames_in, simulate, warn_of_losses};
use crate::summary::Summary;
use crate::text::{grouped, milliseconds};

/// Its fields are the keys of `--json`.
#[derive(Serialize, Deserialize)]
pub struct Measurement {
    pub kind: String,
    pub size: u64,
    pub seed: u64,
    pub resistance: f64,
    pub seconds: f64,
    pub threads: u64,
    #[serde(flatten)]
    pub summary: Summary,
    pub budgets: Vec<Verdict>,
    pub exact_solves: u64,
    pub relaxed_solves: u64,
    pub phases: Vec<PhaseTime>,
    pub fullest_mailbox: u64,
    pub resting: u64,
    pub peak_memory_bytes: Option<u64>,
    pub deepest_overlap: f64,
    pub final_overlap: f64,
}

/// Which frame times fit a rate.
#[derive(Serialize, Deserialize)]
pub struct Verdict {
    fps: f64,
    ms: f64,
    mean: bool,
    p99: bool,
    max: bool,
}

#[derive(Serialize, Deserialize)]
pub struct PhaseTime {
    pub name: String,
    /// In the mean frame.
    pub ms: f64,
}

impl Measurement {
    pub fn take(options: &Options, bodies: usize, scene: Scene) -> Result<Self, Failure> {
        let frames = frames_in(scene.seconds().unwrap_or_default(), &scene);
        // Reading every frame would crowd the caches, and so change the times. Readings for progress come by the
        // clock, and would make the overlap differ from run to run.
        let stride = frames_in(1.0, &scene);
        let label = format!("{} of {} ", options.kind, grouped(bodies as u64));
        let mut deepest_overlap = 0.0_f64;
        let runtime = options.threads.runtime()?;
        let last = runtime.block_on(simulate(scene, frames, Some(stride), &label, |frame| {
            warn_of_losses(frame);
            if frame.number().is_multiple_of(stride) || frame.number() == frames {
                deepest_overlap = deepest_overlap.max(frame.deepest_overlap());
            }
            Ok(())
        }))?;
        let (summary, statistics) = (Summary::of(&last), last.statistics());
        let budgets = USUAL_RATES.map(|fps| {
            let [mean, p99, max] = Measure::ALL.map(|measure| measure.keeps_up(&summary.frame_ms, fps));
            Verdict { fps, ms: allowed_milliseconds(fps), mean, p99, max }
        });
        let phases = statistics.phase_times().map(|(phase, time)| PhaseTime {
            name: phase.as_str().to_owned(),
            ms: milliseconds(time) / frames.max(1) as f64,
        });
        Ok(Self {
            kind: options.kind.to_string(),
            size: bodies as u64,
            seed: options.seed,
            resistance: options.resistance,
            seconds: last.time(),
            threads: options.threads.count() as u64,
            summary,
            budgets: budgets.into(),
            exact_solves: statistics.exact_solves(),
            relaxed_solves: statistics.relaxed_solves(),
            phases: phases.collect(),
            fullest_mailbox: statistics.fullest_mailbox() as u64,
            resting: last.bodies().filter(|body| body.mass().is_some() && body.is_resting()).count() as u64,
            peak_memory_bytes: memory::peak(),
            deepest_overlap,
            final_overlap: last.deepest_overlap(),
        })
    }

    pub fn for_each_frame(&self, count: u64) -> f64 {
        count as f64 / self.summary.frames.max(1) as f64
    }

    pub fn for_each_body_and_frame(&self, count: u64) -> f64 {
        self.for_each_frame(count) / self.size as f64
    }

    pub fn megabytes(&self) -> Option<f64> {
        self.peak_memory_bytes.map(|bytes| bytes as f64 / 1e6)
    }

    pub fn kilobytes_a_body(&self) -> Option<f64> {
        self.peak_memory_bytes.map(|bytes| bytes as f64 / 1e3 / self.size as f64)
    }

    pub fn write_json(&self, output: &mut impl Write) -> io::Result<()> {
        serde_json::to_writer(&mut *output, self)?;
        writeln!(output)
    }
}
