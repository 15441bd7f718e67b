//! Reading a file once and up to a limit, as it may be a pipe or have no end.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use stiction::limits::{MAX_LOG_BYTES, MAX_SNAPSHOT_BYTES};
use stiction::{CommandLog, Error, Snapshot};

use crate::Failure;

/// Enough to tell what a file is.
const HEAD_BYTES: u64 = 64;

/// The snapshot in base 64, and the lines with their keys.
const MAX_LOG_TEXT: usize = (MAX_SNAPSHOT_BYTES / 3 * 4).saturating_add(2 * MAX_LOG_BYTES);

/// Reads to just past the limit that the file's start calls for, so that one over it can be told from one at it.
pub fn read(path: &Path, limit: impl FnOnce(&[u8]) -> usize) -> Result<Vec<u8>, Failure> {
    let read = || -> io::Result<_> {
        let (mut file, mut bytes) = (File::open(path)?, Vec::new());
        file.by_ref().take(HEAD_BYTES).read_to_end(&mut bytes)?;
        file.take(limit(&bytes) as u64).read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    read().map_err(|error| Failure::Usage(format!("{}: cannot be read: {error}", path.display())))
}

pub fn in_file(path: &Path, error: &Error) -> Failure {
    Failure::Usage(format!("{}: {error}", path.display()))
}

pub fn snapshot(path: &Path) -> Result<Snapshot, Failure> {
    let bytes = read(path, |head| if Snapshot::is_start_of_one(head) { MAX_SNAPSHOT_BYTES } else { 0 })?;
    Snapshot::from_bytes(bytes).map_err(|error| in_file(path, &error))
}

pub fn log(path: &Path) -> Result<CommandLog, Failure> {
    let is_json =
        |head: &[u8]| String::from_utf8_lossy(head).trim_start_matches('\u{feff}').trim_start().starts_with('{');
    let bytes = read(path, |head| if is_json(head) { MAX_LOG_TEXT } else { 0 })?;
    CommandLog::from_text(&String::from_utf8_lossy(&bytes)).map_err(|error| in_file(path, &error))
}
