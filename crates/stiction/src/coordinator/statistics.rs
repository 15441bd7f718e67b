//! What a world's frames have cost so far.

use std::collections::BTreeMap;
use std::time::Duration;

use super::Phase;
use crate::body::{EXACT, RELAXED, Stage};
use crate::mail::{Tally, Turn};
use crate::words::MessageKind;

/// Frame times in bounded memory: counts in steps of 1%.
#[derive(Default)]
pub(super) struct Timings {
    counts: BTreeMap<i32, u64>,
    frames: u64,
    pub total: Duration,
    longest: Duration,
}

const STEP: f64 = 1.01;

impl Timings {
    pub fn record(&mut self, time: Duration) {
        *self.counts.entry((time.as_nanos() as f64).max(1.0).log(STEP).ceil() as i32).or_default() += 1;
        (self.frames, self.total, self.longest) = (self.frames + 1, self.total + time, self.longest.max(time));
    }

    pub fn statistics(&self, tally: Tally, stage_times: &[Duration]) -> Statistics {
        let mut phases = [Duration::ZERO; Phase::ALL.len()];
        for (stage, time) in (0..).zip(stage_times) {
            if let Some(phase) = Phase::of(Stage::of(Turn { stage, ..Turn::default() })) {
                phases[phase as usize] += *time;
            }
        }
        phases[Phase::Coordinator as usize] = self.total.saturating_sub(phases.iter().sum());
        let mut slower = 0;
        let step = self.counts.iter().rev().find(|(_, count)| {
            slower += **count;
            slower > self.frames / 100
        });
        let p99 = step.map_or(Duration::ZERO, |(step, _)| Duration::from_nanos(STEP.powi(*step) as u64));
        Statistics {
            tally,
            phases,
            mean: self.total.div_f64(self.frames.max(1) as f64),
            p99: p99.min(self.longest),
            longest: self.longest,
        }
    }
}

/// Counts and times since the world started. Messages are those that bodies sent each other.
#[derive(Clone, Copy, Debug)]
pub struct Statistics {
    tally: Tally,
    phases: [Duration; Phase::ALL.len()],
    mean: Duration,
    p99: Duration,
    longest: Duration,
}

impl Statistics {
    /// `NormalLoad` messages sent.
    pub fn normal_load_messages(&self) -> u64 {
        self.tally.sent[MessageKind::NormalLoad as usize]
    }

    /// `Friction` messages sent.
    pub fn friction_messages(&self) -> u64 {
        self.tally.sent[MessageKind::Friction as usize]
    }

    /// `StateChange` messages sent.
    pub fn state_change_messages(&self) -> u64 {
        self.tally.sent[MessageKind::StateChange as usize]
    }

    /// Behaviours' signals sent, once for each edge that they crossed.
    pub fn signal_messages(&self) -> u64 {
        self.tally.sent[MessageKind::Signal as usize]
    }

    /// Messages sent across springs, joints and gears.
    pub fn link_messages(&self) -> u64 {
        self.tally.sent[MessageKind::Link as usize]
    }

    /// Magnets' pulls sent.
    pub fn magnet_messages(&self) -> u64 {
        self.tally.sent[MessageKind::Magnet as usize]
    }

    /// Heat flows and temperatures sent.
    pub fn heat_messages(&self) -> u64 {
        self.tally.sent[MessageKind::Heat as usize]
    }

    /// Messages of every kind.
    pub fn messages(&self) -> u64 {
        self.tally.sent.iter().sum()
    }

    /// Messages dropped because their stamp had been acted on.
    pub fn duplicates_dropped(&self) -> u64 {
        self.tally.duplicates
    }

    /// Times that a body's task was woken in a frame.
    pub fn wake_ups(&self) -> u64 {
        self.tally.wake_ups
    }

    /// Rounds of mail in all frames.
    pub fn rounds(&self) -> u64 {
        self.tally.rounds
    }

    /// Times that a body ended a frame with an exact answer. One at rest or in steady motion solves nothing.
    pub fn exact_solves(&self) -> u64 {
        self.tally.marks[EXACT]
    }

    /// Times that a body ended a frame by relaxation.
    pub fn relaxed_solves(&self) -> u64 {
        self.tally.marks[RELAXED]
    }

    /// The most envelopes that one body has read in one wake-up.
    pub fn fullest_mailbox(&self) -> usize {
        self.tally.fullest_mailbox
    }

    /// The wall time of all frames, by phase.
    pub fn phase_times(&self) -> impl Iterator<Item = (Phase, Duration)> + use<> {
        Phase::ALL.into_iter().zip(self.phases)
    }

    /// The mean wall time of a frame: the search for neighbours, the mail and the barrier.
    pub fn mean_frame_time(&self) -> Duration {
        self.mean
    }

    /// The wall time that 99 frames in 100 stayed within, to 1%.
    pub fn p99_frame_time(&self) -> Duration {
        self.p99
    }

    /// The wall time of the slowest frame.
    pub fn longest_frame_time(&self) -> Duration {
        self.longest
    }
}
