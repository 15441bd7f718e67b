//! Reading a file once and up to a limit, as it may be a pipe or have no end.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use stiction::limits::{MAX_LOG_BYTES, MAX_SNAPSHOT_BYTES};
use stiction::{CommandLog, Error, Snapshot, decode_text};

use crate::Failure;

/// Enough to tell what a file is.
const HEAD_BYTES: u64 = 64;

/// The snapshot in base 64, and the lines with their keys.
const MAX_LOG_TEXT: usize = (MAX_SNAPSHOT_BYTES / 3 * 4).saturating_add(2 * MAX_LOG_BYTES);

/// Refuses a file that is past the limit that its start calls for. With no limit, it gives only that start.
pub fn read(path: &Path, limit: impl FnOnce(&[u8]) -> Option<usize>) -> Result<Vec<u8>, Failure> {
    let unreadable = |error: io::Error| Failure::Usage(format!("{}: cannot be read: {error}", path.display()));
    let (mut file, mut bytes) = (File::open(path).map_err(unreadable)?, Vec::new());
    file.by_ref().take(HEAD_BYTES).read_to_end(&mut bytes).map_err(unreadable)?;
    let Some(limit) = limit(&bytes) else { return Ok(bytes) };
    // A pipe has no length until it has been read.
    if file.metadata().map_err(unreadable)?.len() <= limit as u64 {
        file.take(limit as u64).read_to_end(&mut bytes).map_err(unreadable)?;
        if bytes.len() <= limit {
            return Ok(bytes);
        }
    }
    Err(Failure::Usage(format!("{}: is over the limit of {} MiB", path.display(), limit >> 20)))
}

pub fn in_file(path: &Path, error: &Error) -> Failure {
    Failure::Usage(format!("{}: {error}", path.display()))
}

pub fn snapshot(path: &Path) -> Result<Snapshot, Failure> {
    let bytes = read(path, |head| Snapshot::is_start_of_one(head).then_some(MAX_SNAPSHOT_BYTES))?;
    Snapshot::from_bytes(bytes).map_err(|error| in_file(path, &error))
}

pub fn log(path: &Path) -> Result<CommandLog, Failure> {
    let is_json = |bytes: &[u8]| bytes.iter().find(|byte| byte.is_ascii_graphic()) == Some(&b'{');
    let bytes = read(path, |head| is_json(head).then_some(MAX_LOG_TEXT))?;
    let text =
        decode_text(&path.display().to_string(), if is_json(&bytes) { &bytes } else { &[] }).map_err(Error::from)?;
    CommandLog::from_text(&text).map_err(|error| in_file(path, &error))
}
