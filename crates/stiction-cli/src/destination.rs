//! A file that is checked before a run, and later written whole or as the run goes.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{self, Path, PathBuf};

use same_file::is_same_file;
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

    /// Refuses two that are one file, and one that is the file of `scene`, which may be a snapshot, or one of its `models`.
    pub fn check_apart<'a>(
        all: impl IntoIterator<Item = &'a Self>,
        scene: &Path,
        models: &[PathBuf],
    ) -> Result<(), Failure> {
        let files: Vec<&Self> = all.into_iter().filter(|destination| !destination.is_stream).collect();
        for (place, Self { label, path, .. }) in files.iter().enumerate() {
            // Opening a pipe to compare it would wait for its other end.
            let is_same = |other: &Path| other == path || other.is_file() && is_same_file(other, path).unwrap_or(false);
            if scene.is_file() && is_same(scene) {
                return Err(Failure::Usage(format!("{label}: this is the scene's own file")));
            }
            if models.iter().any(|model| is_same(model)) {
                return Err(Failure::Usage(format!("{label}: this is a model that the scene names")));
            }
            if let Some(earlier) = files[..place].iter().find(|earlier| is_same(&earlier.path)) {
                return Err(Failure::Usage(format!("{label}: this is the same file as {}", earlier.label)));
            }
        }
        Ok(())
    }

    /// Refuses a pipe or a device, for this `reason`.
    pub fn check_is_file(&self, reason: &str) -> Result<(), Failure> {
        let refusal = || Failure::Usage(format!("{}: needs a plain file, as {reason}", self.label));
        if self.is_stream { Err(refusal()) } else { Ok(()) }
    }

    /// Refuses to replace a file that has contents, unless `read` takes them as a whole one of this `kind`.
    pub fn check_old(&self, kind: &str, read: impl FnOnce(&Path) -> Result<(), Failure>) -> Result<(), Failure> {
        if self.is_stream || fs::metadata(&self.path).map_or(true, |old| old.len() == 0) {
            return Ok(());
        }
        let advice = "choose another name, or remove it";
        read(&self.path)
            .map_err(|cause| Failure::Usage(format!("{}: replaces only a whole {kind}; {advice}\n{cause}", self.label)))
    }

    /// Empties the file, for output that is written as it comes.
    pub fn create(&self) -> Result<File, Failure> {
        File::create(&self.path).map_err(|error| Failure::Usage(format!("{}: cannot be written: {error}", self.label)))
    }

    /// Names the file in an error of writing it.
    pub fn failure(&self, error: &io::Error) -> Failure {
        Failure::Output(io::Error::new(error.kind(), format!("{}: {error}", self.label)))
    }

    /// Writes it whole or not at all.
    pub fn write(&self, contents: impl AsRef<[u8]>) -> Result<(), Failure> {
        let contents = contents.as_ref();
        let written = if self.is_stream { fs::write(&self.path, contents) } else { self.replace(contents) };
        written.map_err(|error| self.failure(&error))
    }

    fn replace(&self, contents: &[u8]) -> io::Result<()> {
        let draft = draft_beside(&self.path)?;
        if let Ok(old) = fs::metadata(&self.path) {
            draft.as_file().set_permissions(old.permissions())?;
        }
        draft.as_file().write_all(contents)?;
        draft.as_file().sync_all()?;
        draft.persist(&self.path)?;
        // The new name lasts only once its folder is synced, which only Unix lets a program do.
        self.path.parent().filter(|_| cfg!(unix)).map_or(Ok(()), |folder| File::open(folder)?.sync_all())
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
        Err(error) if error.kind() == ErrorKind::NotFound => {
            let path = path::absolute(given)?;
            let folder = path.parent().unwrap_or(&path).canonicalize()?;
            // A link to a file that is yet to be made. A loop of links gives another error than this one.
            if let Ok(target) = fs::read_link(&path) {
                return probe(&folder.join(target));
            }
            folder.join(given.file_name().unwrap_or_default())
        }
        Err(error) => return Err(error),
    };
    draft_beside(&path).map(|_| (path, false))
}

/// It is made as any other file is, since a temporary one would be for its owner's eyes only.
fn draft_beside(path: &Path) -> io::Result<NamedTempFile> {
    tempfile::Builder::new().make_in(path.parent().unwrap_or(path), |draft| File::create_new(draft))
}
