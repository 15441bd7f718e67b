//! The memory that this process holds, as Linux counts it.

use crate::Result;

const PATH: &str = "/proc/self/status";

/// What it holds now.
pub fn resident_bytes() -> Result<f64> {
    status("VmRSS:")
}

/// The most that it has ever held.
pub fn peak_resident_bytes() -> Result<f64> {
    status("VmHWM:")
}

fn status(key: &str) -> Result<f64> {
    let text = std::fs::read_to_string(PATH).map_err(|error| format!("cannot read Linux's {PATH}: {error}"))?;
    let kibibytes = text.lines().find_map(|line| line.strip_prefix(key)?.split_whitespace().next()?.parse().ok());
    kibibytes.map(|kibibytes: f64| 1024.0 * kibibytes).ok_or_else(|| format!("{PATH} has no {key}").into())
}
