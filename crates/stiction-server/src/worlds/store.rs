//! The state directory's files. Every call here blocks.

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use axum::http::StatusCode;
use stiction::Snapshot;
use stiction::limits::MAX_SNAPSHOT_BYTES;

use super::is_id;
use crate::Error;

const LOCK: &str = "server.lock";
const PARTIAL: &str = ".partial";

/// A world's two files, both snapshots. Either alone brings it back.
#[derive(Clone, Copy)]
pub(super) enum Part {
    First,
    Latest,
}

impl Part {
    /// In the order of writing and of removing, so that a kill between the two never sets a world back.
    pub const ALL: [Self; 2] = [Self::First, Self::Latest];

    fn ending(self) -> &'static str {
        match self {
            Self::First => ".first",
            Self::Latest => ".snapshot",
        }
    }
}

pub(super) struct Store {
    directory: PathBuf,
    /// The system frees it when the process ends, however that comes.
    lock: File,
}

pub(super) fn fingerprint(snapshot: &Snapshot) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(snapshot.as_bytes());
    hasher.finish()
}

fn failed(verb: &str, path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| Error::internal(format!("cannot {verb} {}: {error}", path.display()))
}

fn stem(name: &str) -> Option<&str> {
    Part::ALL.iter().find_map(|part| name.strip_suffix(part.ending()))
}

impl Store {
    pub fn open(directory: PathBuf) -> Result<Self, Error> {
        fs::create_dir_all(&directory).map_err(failed("make the state directory", &directory))?;
        let path = directory.join(LOCK);
        let lock = File::options().create(true).append(true).read(true).open(&path).map_err(failed("open", &path))?;
        match lock.try_lock() {
            Ok(()) => Ok(Self { directory, lock }),
            Err(TryLockError::Error(error)) => Err(failed("lock", &path)(error)),
            Err(TryLockError::WouldBlock) => {
                Err(Error::conflict(format!("another server is using the state directory {}", directory.display())))
            }
        }
    }

    pub fn unlock(&self) -> Result<(), Error> {
        self.lock.unlock().map_err(failed("unlock", &self.directory))
    }

    /// Removes what a killed write has left, and gives the names that worlds' files have before their endings.
    pub fn survey(&self) -> Result<BTreeSet<String>, Error> {
        let mut stems = BTreeSet::new();
        for entry in fs::read_dir(&self.directory).map_err(failed("list", &self.directory))? {
            let entry = entry.map_err(failed("list", &self.directory))?;
            let name = entry.file_name().to_string_lossy().into_owned();
            if name.strip_suffix(PARTIAL).and_then(stem).is_some_and(is_id) {
                let removed = fs::remove_file(entry.path()).map_err(failed("remove", &entry.path()));
                removed.unwrap_or_else(|error| tracing::warn!("{error}"));
            }
            stems.extend(stem(&name).map(str::to_owned));
        }
        Ok(stems)
    }

    fn path(&self, id: &str, part: Part) -> PathBuf {
        self.directory.join(format!("{id}{}", part.ending()))
    }

    pub fn unreadable(&self, id: &str, part: Part, cause: impl std::fmt::Display) -> Error {
        let message = format!("{}: {cause}; the file is left as it is", self.path(id, part).display());
        Error::new(StatusCode::CONFLICT, "unreadable", message)
    }

    /// None if there is no such file.
    pub fn read(&self, id: &str, part: Part) -> Option<Result<Snapshot, Error>> {
        let path = self.path(id, part);
        if fs::symlink_metadata(&path).is_err_and(|error| error.kind() == ErrorKind::NotFound) {
            return None;
        }
        let read = || -> Result<Snapshot, Box<dyn std::error::Error>> {
            // Opening a pipe would wait for ever.
            if !fs::metadata(&path)?.is_file() {
                return Err("it is not a plain file".into());
            }
            let mut bytes = Vec::new();
            File::open(&path)?.take(MAX_SNAPSHOT_BYTES as u64 + 1).read_to_end(&mut bytes)?;
            Ok(Snapshot::from_bytes(bytes)?)
        };
        Some(read().map_err(|error| self.unreadable(id, part, error)))
    }

    /// Writes both files of a new world, or neither, and gives the snapshot's fingerprint.
    pub fn create(&self, id: &str, snapshot: &Snapshot) -> Result<u64, Error> {
        if let Some(part) = Part::ALL.into_iter().find(|part| fs::symlink_metadata(self.path(id, *part)).is_ok()) {
            return Err(self.unreadable(id, part, "it was put there after the server started"));
        }
        let written = Part::ALL.into_iter().try_for_each(|part| self.write(id, part, snapshot));
        written.inspect_err(|_| drop(self.remove(id, &Part::ALL)))?;
        Ok(fingerprint(snapshot))
    }

    /// The file is the old one or the new one, whenever the process or the machine stops.
    pub fn write(&self, id: &str, part: Part, snapshot: &Snapshot) -> Result<(), Error> {
        let (path, partial) = (self.path(id, part), self.directory.join(format!("{id}{}{PARTIAL}", part.ending())));
        let write = || {
            let mut file = File::create(&partial)?;
            file.write_all(snapshot.as_bytes())?;
            file.sync_all()?;
            drop(file);
            fs::rename(&partial, &path)?;
            self.sync()
        };
        write().inspect_err(|_| drop(fs::remove_file(&partial))).map_err(failed("write", &path))
    }

    pub fn remove(&self, id: &str, parts: &[Part]) -> Result<(), Error> {
        for path in parts.iter().map(|part| self.path(id, *part)) {
            match fs::remove_file(&path) {
                Err(error) if error.kind() != ErrorKind::NotFound => return Err(failed("remove", &path)(error)),
                _ => {}
            }
        }
        self.sync().map_err(failed("sync", &self.directory))
    }

    /// Only Unix lets a directory be opened for this.
    fn sync(&self) -> io::Result<()> {
        if cfg!(unix) { File::open(&self.directory)?.sync_all() } else { Ok(()) }
    }
}
