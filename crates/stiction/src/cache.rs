//! Hints that fetch memory before it is read.
//!
//! A body's data has left the cache by its next wake-up, and a handler would meet each miss in turn. Asking for all
//! of it at once lets the misses overlap.

pub(crate) const LINE: usize = 64;

/// More than this would push out of the cache what was fetched first.
const MOST_BYTES: usize = 3072;

/// A stretch of memory, as its first cache line's address and, in the low bits, how many lines. It is never read through.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Extent(usize);

impl Extent {
    #[inline]
    pub fn of<Value: ?Sized>(value: &Value) -> Self {
        Self::start_of(value, MOST_BYTES)
    }

    /// At most the first `bytes` of `value`.
    #[inline]
    pub fn start_of<Value: ?Sized>(value: &Value, bytes: usize) -> Self {
        let (start, bytes) = (std::ptr::from_ref(value).addr(), bytes.min(size_of_val(value)).min(MOST_BYTES));
        Self(if bytes == 0 { 0 } else { start / LINE * LINE + (start % LINE + bytes).div_ceil(LINE) })
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    #[inline(always)]
    pub fn fetch(self) {
        // The count only moves each address within its line. Three at a time take far fewer instructions than one.
        let (mut address, mut left) = (self.0, self.0 % LINE);
        while left > 2 {
            fetch_lines::<3>(address);
            (address, left) = (address + 3 * LINE, left - 3);
        }
        if left > 0 {
            fetch_lines::<1>(address);
            fetch_lines::<1>(address + (left - 1) * LINE);
        }
    }
}

/// Starts to fetch `LINES` from the address `start`. It has no other effect, whatever the address.
#[inline(always)]
pub(crate) fn fetch_lines<const LINES: usize>(start: usize) {
    for line in 0..LINES {
        #[cfg(target_arch = "x86_64")]
        #[allow(unsafe_code)]
        // SAFETY: every x86-64 processor has SSE, and a prefetch neither reads, writes nor faults.
        unsafe {
            use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
            _mm_prefetch::<_MM_HINT_T0>(std::ptr::without_provenance(start.wrapping_add(line * LINE)));
        }
        #[cfg(not(target_arch = "x86_64"))]
        let _ = (start, line);
    }
}

/// Starts to fetch the first `LINES` of `value`.
#[inline(always)]
pub(crate) fn fetch<const LINES: usize>(value: &impl Sized) {
    fetch_lines::<LINES>(std::ptr::from_ref(value).addr());
}
