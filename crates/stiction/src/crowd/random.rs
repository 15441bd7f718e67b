//! Random numbers that are the same on any platform: SplitMix64, and exact arithmetic on its output.

use glam::DVec3;
use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{RngCore, SeedableRng};

pub(crate) struct Random(SplitMix64);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(SplitMix64::seed_from_u64(seed))
    }

    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * ((self.0.next_u64() >> 11) as f64 / (1_u64 << 53) as f64)
    }

    /// `count` must not be zero.
    pub fn below(&mut self, count: usize) -> usize {
        (self.0.next_u64() % count as u64) as usize
    }

    /// Equally likely in every direction, and not of unit length. Sines and logarithms would differ by platform.
    pub fn direction(&mut self) -> DVec3 {
        loop {
            let [x, y, z] = [(); 3].map(|()| self.between(-1.0, 1.0));
            if (0.01..=1.0).contains(&(x * x + y * y + z * z)) {
                return DVec3::new(x, y, z);
            }
        }
    }
}
