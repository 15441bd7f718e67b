//! A map keyed by bodies' numbers, for the look-ups that a frame makes for every report.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

use crate::mail::Id;

pub(super) type IdMap<Value> = HashMap<Id, Value, BuildHasherDefault<IdHasher>>;

/// Fibonacci hashing. A world numbers its bodies itself, so it needs none of the standard hasher's costly defences.
#[derive(Default)]
pub(super) struct IdHasher(u64);

impl Hasher for IdHasher {
    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|byte| self.write_u32((*byte).into()));
    }

    fn write_u32(&mut self, id: u32) {
        self.0 = (self.0 ^ u64::from(id)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }

    /// The table picks a bucket by the low bits, and the product's best are its high ones.
    fn finish(&self) -> u64 {
        self.0 ^ self.0 >> 32
    }
}
