//! Runs arithmetic with the processor's newer instructions, where it has them.
//!
//! AVX takes about a quarter fewer instructions for the same vector operations. They round alike, and Rust never fuses
//! a product with a sum, so the results are the same to the bit.

/// Evaluates `$work`. Only what is inlined into it gains.
macro_rules! wide {
    ($work:expr) => {
        $crate::wide::run(
            #[inline(always)]
            || $work,
        )
    };
}
pub(crate) use wide;

#[inline(always)]
pub(crate) fn run<Output>(work: impl FnOnce() -> Output) -> Output {
    #[cfg(target_arch = "x86_64")]
    if std::arch::is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn with_avx<Output>(work: impl FnOnce() -> Output) -> Output {
            work()
        }
        #[allow(unsafe_code)]
        // SAFETY: the processor has just been seen to have AVX2.
        return unsafe { with_avx(work) };
    }
    plainly(work)
}

#[inline(never)]
fn plainly<Output>(work: impl FnOnce() -> Output) -> Output {
    work()
}
