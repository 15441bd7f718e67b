//! The most memory that this process has held at once, in bytes, where the system tells.

/// Linux's `getrusage` would count the memory of the parent that forked this process too.
#[cfg(target_os = "linux")]
pub fn peak() -> Option<u64> {
    Some(procfs::process::Process::myself().ok()?.status().ok()?.vmhwm? * 1024)
}

#[cfg(target_os = "macos")]
pub fn peak() -> Option<u64> {
    use nix::sys::resource::{UsageWho, getrusage};
    getrusage(UsageWho::RUSAGE_SELF).ok()?.max_rss().try_into().ok()
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
pub fn peak() -> Option<u64> {
    None
}
