//! A file that is checked before a run, and later written whole or not at all.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{self, Path, PathBuf};

use tempfile::NamedTempFile;

use crate::Failure;

pub struct Destination {
    /// The flag and the path, as they were given.
    label: String,
    path: PathBuf,
    /// A pipe or a device, which is written to and never replaced.
    is_stream: bool,
}

impl Destination {
    /// Refuses a path that cannot be written, and changes nothing.
    pub fn check(flag: &str, given: &Path) -> Result<Self, Failure> {
        let label = format!("{flag} {}", given.display());
        if given == Path::new("-") {
            return Err(Failure::Usage(format!("{label}: needs a file, as the report takes standard output")));
        }
        match probe(given) {
            Ok((path, is_stream)) => Ok(Self { label, path, is_stream }),
            Err(error) => Err(Failure::Usage(format!("{label}: cannot be written: {error}"))),
        }
    }

    pub fn write(&self, contents: &str) -> Result<(), Failure> {
        let written = if self.is_stream { fs::write(&self.path, contents) } else { self.replace(contents) };
        written.map_err(|error| Failure::Output(io::Error::new(error.kind(), format!("{}: {error}", self.label))))
    }

    fn replace(&self, contents: &str) -> io::Result<()> {
        let draft = draft_beside(&self.path)?;
        if let Ok(old) = fs::metadata(&self.path) {
            draft.as_file().set_permissions(old.permissions())?;
        }
        draft.as_file().write_all(contents.as_bytes())?;
        draft.as_file().sync_all()?;
        draft.persist(&self.path).map(drop).map_err(|failed| failed.error)
    }
}

/// The path with its links followed, and whether it is a stream.
fn probe(given: &Path) -> io::Result<(PathBuf, bool)> {
    let names_folder = given.file_name().is_none() || given.to_string_lossy().ends_with(path::is_separator);
    let path = match fs::metadata(given) {
        _ if names_folder => return Err(ErrorKind::IsADirectory.into()),
        Ok(found) if !found.is_file() && !found.is_dir() => return Ok((given.to_owned(), true)),
        // A rename would replace even a read-only file.
        Ok(_) => File::options().write(true).open(given).and_then(|_| given.canonicalize())?,
        Err(error) if error.kind() == ErrorKind::NotFound => path::absolute(given)?,
        Err(error) => return Err(error),
    };
    draft_beside(&path).map(|_| (path, false))
}

/// It is made as any other file is, since a temporary one would be for its owner's eyes only.
fn draft_beside(path: &Path) -> io::Result<NamedTempFile> {
    tempfile::Builder::new().make_in(path.parent().unwrap_or(path), |draft| File::create_new(draft))
}
