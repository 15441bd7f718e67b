//! Each body's temperature, which runs in a straight line between its reports.

use std::collections::{HashMap, VecDeque};

use smol_str::SmolStr;

use crate::trace::record::Record;

/// As `frame` starts.
struct Reading {
    frame: u64,
    temperature: f64,
    /// Kelvins for each second.
    warming: f64,
}

/// Oldest first.
#[derive(Default)]
pub(super) struct Temperatures(HashMap<SmolStr, VecDeque<Reading>>);

impl Temperatures {
    /// Drops what no frame from `first` on has need of.
    pub fn add(&mut self, Record { body, frame, temperature, warming, .. }: Record, first: u64) {
        let readings = self.0.entry(body).or_default();
        readings.push_back(Reading { frame, temperature, warming });
        while readings.get(1).is_some_and(|next| next.frame <= first) {
            readings.pop_front();
        }
    }

    pub fn rewind(&mut self, frame: u64) {
        self.0.values_mut().for_each(|readings| readings.retain(|reading| reading.frame <= frame));
    }

    pub fn forget(&mut self, body: &str) {
        self.0.remove(body);
    }

    /// As `frame` ends.
    pub fn at(&self, body: &str, frame: u64, rate: f64) -> Option<f64> {
        let reading = self.0.get(body)?.iter().rfind(|reading| reading.frame <= frame)?;
        Some(reading.temperature + reading.warming * (frame + 1 - reading.frame) as f64 / rate)
    }
}
