//! Hints that fetch memory before it is read.
//!
//! A body's data has left the cache by its next wake-up, and a handler would meet each miss in turn. Asking for all
//! of it at once lets the misses overlap.

const LINE: usize = 64;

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

/// Starts to fetch at most the first `bytes` of `value`.
#[inline]
pub(crate) fn fetch_start<Value: ?Sized>(value: &Value, bytes: usize) {
    fetch_at(std::ptr::from_ref(value).addr(), bytes.min(size_of_val(value)));
}

/// Starts to fetch `value`, or as much of it as the cache would keep.
#[inline]
pub(crate) fn fetch<Value: ?Sized>(value: &Value) {
    fetch_start(value, 8192);
}
