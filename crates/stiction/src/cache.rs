//! Hints that fetch memory before it is read.
//!
//! A body's data has left the cache by its next wake-up, and a handler would meet each miss in turn. Asking for all
//! of it at once lets the misses overlap.

pub(crate) const LINE: usize = 64;

/// More than this would push out of the cache what was fetched first.
const MOST_BYTES: usize = 4096;

/// A stretch of memory, as its first cache line and, in the low byte, how many lines. It is never read through.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Extent(u64);

impl Extent {
    #[inline]
    pub fn of<Value: ?Sized>(value: &Value) -> Self {
        Self::start_of(value, MOST_BYTES)
    }

    /// At most the first `bytes` of `value`.
    #[inline]
    pub fn start_of<Value: ?Sized>(value: &Value, bytes: usize) -> Self {
        Self::at(std::ptr::from_ref(value).addr(), bytes.min(size_of_val(value)).min(MOST_BYTES))
    }

    #[inline]
    pub fn at(start: usize, bytes: usize) -> Self {
        let lines = if bytes == 0 { 0 } else { (start + bytes).div_ceil(LINE) - start / LINE };
        Self(((start / LINE) as u64) << 8 | lines as u64)
    }

    #[inline]
    pub fn fetch(self) {
        fetch_at((self.0 >> 8) as usize * LINE, usize::from(self.0 as u8) * LINE);
    }
}

/// Starts to fetch `bytes` from the address `start`. It has no other effect, whatever the address.
#[inline]
pub(crate) fn fetch_at(start: usize, bytes: usize) {
    for line in start / LINE..(start + bytes).div_ceil(LINE) {
        #[cfg(target_arch = "x86_64")]
        #[allow(unsafe_code)]
        // SAFETY: every x86-64 processor has SSE, and a prefetch neither reads, writes nor faults.
        unsafe {
            use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
            _mm_prefetch::<_MM_HINT_T0>(std::ptr::without_provenance(line * LINE));
        }
        #[cfg(not(target_arch = "x86_64"))]
        let _ = line;
    }
}
