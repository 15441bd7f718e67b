//! Random numbers that no dependency or platform can change: SplitMix64, and exact arithmetic on its output.

use glam::DVec3;

pub(super) struct Random(pub u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * ((self.next() >> 11) as f64 / (1_u64 << 53) as f64)
    }

    /// `count` must not be zero.
    pub fn below(&mut self, count: usize) -> usize {
        (self.next() % count as u64) as usize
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
