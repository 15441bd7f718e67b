//! The state directory. Each call has a thread of its own, so that no world waits for another's files.

use std::collections::{BTreeSet, HashSet};
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use axum::http::StatusCode;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use stiction::Snapshot;

use super::{Kept, Part, Store, Storing, lines};
use crate::Error;
use crate::worlds::is_id;

const LOCK: &str = "server.lock";
const PARTIAL: &str = ".partial";

/// A journal is renamed to this first when its world is removed. Without it, a kill could leave the checkpoint alone.
const REMOVED: &str = ".removed";

const ENDINGS: [(Part, &str); 3] = [(Part::First, ".first"), (Part::Latest, ".snapshot"), (Part::Journal, ".journal")];

/// More than the record of a step takes.
const SHORT_RECORD: [u8; 256] = [0; 256];

pub(crate) struct Directory(Arc<Folder>);

struct Folder {
    path: PathBuf,
    /// The system frees it when the process ends, however that comes.
    lock: File,
    /// The worlds whose journals may not be what they were written as. Nothing more is added to those.
    damaged: Mutex<HashSet<String>>,
}

/// One world's files. Its own calls block, and those of [`Store`] do not.
#[derive(Clone)]
struct Files {
    folder: Arc<Folder>,
    id: String,
}

fn failed(verb: &str, path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| Error::unstored(format!("cannot {verb} {}: {error}", path.display()))
}

fn stem(name: &str) -> Option<&str> {
    ENDINGS.iter().find_map(|(_, ending)| name.strip_suffix(ending))
}

/// None where there is no such file.
fn if_found<Value>(outcome: io::Result<Value>) -> io::Result<Option<Value>> {
    match outcome {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        outcome => outcome.map(Some),
    }
}

impl Directory {
    pub async fn open(path: PathBuf) -> Result<Self, Error> {
        tokio::task::spawn_blocking(|| Self::lock(path)).await.map_err(Error::internal)?
    }

    fn lock(path: PathBuf) -> Result<Self, Error> {
        fs::create_dir_all(&path).map_err(failed("make the state directory", &path))?;
        let name = path.join(LOCK);
        let lock = File::options().create(true).append(true).read(true).open(&name).map_err(failed("open", &name))?;
        match lock.try_lock() {
            Ok(()) => Ok(Self(Arc::new(Folder { path, lock, damaged: Mutex::default() }))),
            Err(TryLockError::Error(error)) => Err(failed("lock", &name)(error)),
            Err(TryLockError::WouldBlock) => {
                Err(Error::conflict(format!("another server is using the state directory {}", path.display())))
            }
        }
    }

    fn files(&self, id: &str) -> Files {
        Files { folder: self.0.clone(), id: id.to_owned() }
    }

    pub fn store(&self, id: &str) -> Arc<dyn Store> {
        Arc::new(self.files(id))
    }

    /// Clears up after any kill, and gives the worlds' ids.
    pub async fn survey(&self) -> Result<BTreeSet<String>, Error> {
        self.files("")
            .run(|Files { folder, .. }| {
                let names = || {
                    let name = |entry: io::Result<fs::DirEntry>| Ok(entry?.file_name().to_string_lossy().into_owned());
                    let names: io::Result<Vec<String>> =
                        fs::read_dir(&folder.path).and_then(|entries| entries.map(name).collect());
                    names.map_err(failed("list", &folder.path))
                };
                for name in names()? {
                    if let Some(id) = name.strip_suffix(REMOVED).filter(|id| is_id(id)) {
                        let files = Files { folder: folder.clone(), id: id.to_owned() };
                        files.delete(files.read(Part::First).is_err())?;
                    } else if name.strip_suffix(PARTIAL).and_then(stem).is_some_and(is_id) {
                        let path = folder.path.join(name);
                        fs::remove_file(&path)
                            .map_err(failed("remove", &path))
                            .unwrap_or_else(|error| tracing::warn!("{error}"));
                    }
                }
                Ok(names()?.iter().filter_map(|name| stem(name)).map(str::to_owned).collect())
            })
            .await
    }

    pub async fn read(&self, id: &str) -> Result<Kept, Error> {
        self.files(id).run(Files::read_all).await
    }

    /// For a world whose first snapshot has gone.
    pub async fn write_first(&self, id: &str, snapshot: Snapshot) -> Result<(), Error> {
        self.files(id).run(move |files| files.replace(Part::First, snapshot.as_bytes())).await
    }

    /// Lets another server have the worlds.
    pub async fn close(&self) -> Result<(), Error> {
        self.files("").run(|Files { folder, .. }| folder.lock.unlock().map_err(failed("unlock", &folder.path))).await
    }
}

impl Store for Files {
    fn unreadable(&self, part: Part, cause: &dyn std::fmt::Display) -> Error {
        let message = format!("{}: {cause}; the file is left as it is", self.path(part).display());
        Error::new(StatusCode::CONFLICT, "unreadable", message)
    }

    fn create(&self, snapshot: Snapshot) -> Storing<'_> {
        self.run(move |files| {
            if let Some((part, _)) =
                ENDINGS.into_iter().find(|(part, _)| fs::symlink_metadata(files.path(*part)).is_ok())
            {
                return Err(files.unreadable(part, &"it was put there after the server started"));
            }
            let written =
                [Part::First, Part::Latest].into_iter().try_for_each(|part| files.replace(part, snapshot.as_bytes()));
            written.inspect_err(|_| drop(files.delete(false)))
        })
    }

    fn remove(&self, keeps_first: bool) -> Storing<'_> {
        self.run(move |files| files.delete(keeps_first))
    }

    fn write_checkpoint(&self, snapshot: Snapshot) -> Storing<'_> {
        self.run(move |files| files.replace(Part::Latest, snapshot.as_bytes()))
    }

    fn append(&self, records: Vec<String>) -> Storing<'_> {
        self.run(move |files| {
            let text = lines::encode(&records);
            if files.extend_journal(text.as_bytes(), true)? {
                return Ok(());
            }
            // A rename that has happened is undone if the directory then cannot be synced.
            let made = files.replace(Part::Journal, (lines::HEAD.to_owned() + &text).as_bytes());
            made.inspect_err(|_| drop(fs::remove_file(files.path(Part::Journal))))
        })
    }

    fn check_room(&self) -> Storing<'_> {
        self.run(|files| files.extend_journal(&SHORT_RECORD, false).map(drop))
    }

    fn sync(&self) -> Storing<'_> {
        self.run(|files| {
            files.check_sound()?;
            let path = files.path(Part::Journal);
            // One that a checkpoint has just done away with needs none.
            let Some(file) = if_found(File::options().append(true).open(&path)).map_err(failed("open", &path))? else {
                return Ok(());
            };
            // The system may have dropped the data, and would call a second try a success.
            file.sync_data().inspect_err(|_| files.note_damage()).map_err(failed("sync", &path))
        })
    }

    fn trim(&self, kept: usize) -> Storing<'_> {
        self.run(move |files| {
            let path = files.path(Part::Journal);
            if kept == 0 {
                if_found(fs::remove_file(&path)).map_err(failed("remove", &path))?;
                return files.folder.sync().inspect_err(|_| files.note_damage()).map_err(failed("remove", &path));
            }
            let bytes = files.bytes(Part::Journal)?.unwrap_or_default();
            let (records, _) = lines::decode(&bytes).map_err(|cause| files.unreadable(Part::Journal, &cause))?;
            let text = lines::HEAD.to_owned() + &lines::encode(&records[records.len().saturating_sub(kept)..]);
            files.replace(Part::Journal, text.as_bytes())
        })
    }
}

impl Folder {
    /// Only Unix lets a directory be opened for this.
    fn sync(&self) -> io::Result<()> {
        if cfg!(unix) { File::open(&self.path)?.sync_all() } else { Ok(()) }
    }
}

impl Files {
    fn named(&self, ending: &str) -> PathBuf {
        self.folder.path.join(format!("{}{ending}", self.id))
    }

    fn path(&self, part: Part) -> PathBuf {
        self.named(ENDINGS[part as usize].1)
    }

    fn run<Value: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> Result<Value, Error> + Send + 'static,
    ) -> BoxFuture<'static, Result<Value, Error>> {
        let files = self.clone();
        Box::pin(async move { tokio::task::spawn_blocking(move || work(&files)).await.map_err(Error::internal)? })
    }

    fn read_all(&self) -> Result<Kept, Error> {
        let first = self.read(Part::First);
        let (part, checkpoint) = match self.read(Part::Latest)? {
            Some(latest) => (Part::Latest, Some(latest)),
            None => (Part::First, first.clone()?),
        };
        let checkpoint =
            checkpoint.ok_or_else(|| self.unreadable(Part::Journal, &"its world's snapshots have gone"))?;
        Ok(Kept { first, checkpoint: (part, checkpoint), records: self.read_journal()? })
    }

    /// Its records, in order. A last one that was being written at a crash is dropped.
    fn read_journal(&self) -> Result<Vec<String>, Error> {
        let Some(bytes) = self.bytes(Part::Journal)? else { return Ok(Vec::new()) };
        let (records, length) = lines::decode(&bytes).map_err(|cause| self.unreadable(Part::Journal, &cause))?;
        let path = self.path(Part::Journal);
        if length < bytes.len() {
            tracing::warn!("{}: its last record was not written whole, and is dropped", path.display());
        }
        // What a killed process had not synced is about to be answered for.
        let cut =
            File::options().write(true).open(&path).and_then(|file| file.set_len(length as u64).and(file.sync_data()));
        cut.map_err(failed("write", &path))?;
        Ok(records.into_iter().map(str::to_owned).collect())
    }

    fn bytes(&self, part: Part) -> Result<Option<Vec<u8>>, Error> {
        let path = self.path(part);
        let read = || -> Result<Option<Vec<u8>>, Box<dyn std::error::Error>> {
            if if_found(fs::symlink_metadata(&path))?.is_none() {
                return Ok(None);
            }
            match fs::metadata(&path)? {
                // Opening a pipe would wait for ever.
                found if !found.is_file() => return Err("it is not a plain file".into()),
                found if part != Part::Journal => Snapshot::check_size(usize::try_from(found.len())?)?,
                _ => {}
            }
            Ok(Some(fs::read(&path)?))
        };
        read().map_err(|error| self.unreadable(part, &error))
    }

    fn read(&self, part: Part) -> Result<Option<Snapshot>, Error> {
        self.bytes(part)?.map(Snapshot::from_bytes).transpose().map_err(|error| self.unreadable(part, &error))
    }

    fn replace(&self, part: Part, bytes: &[u8]) -> Result<(), Error> {
        let (path, partial) = (self.path(part), self.named(&format!("{}{PARTIAL}", ENDINGS[part as usize].1)));
        let write = || {
            let mut file = File::create(&partial)?;
            file.write_all(bytes)?;
            file.sync_all()?;
            drop(file);
            fs::rename(&partial, &path)?;
            self.folder.sync()
        };
        write().inspect_err(|_| drop(fs::remove_file(&partial))).map_err(failed("write", &path))
    }

    /// Writes `bytes` at its end, and takes them back unless all fit and they are to be kept. False if there is no journal.
    fn extend_journal(&self, bytes: &[u8], are_kept: bool) -> Result<bool, Error> {
        self.check_sound()?;
        let path = self.path(Part::Journal);
        let extend = || {
            let Some(mut file) = if_found(File::options().write(true).open(&path))? else { return Ok(false) };
            let length = io::Seek::seek(&mut file, io::SeekFrom::End(0))?;
            let written = file.write_all(bytes);
            if written.is_err() || !are_kept {
                file.set_len(length).inspect_err(|_| self.note_damage())?;
            }
            written.map(|()| true)
        };
        extend().map_err(failed("write", &path))
    }

    fn note_damage(&self) {
        self.folder.damaged.lock().insert(self.id.clone());
    }

    fn check_sound(&self) -> Result<(), Error> {
        if !self.folder.damaged.lock().contains(&self.id) {
            return Ok(());
        }
        let path = self.path(Part::Journal);
        Err(Error::unstored(format!(
            "the disk has failed on {}; restart the server to go on from what it holds",
            path.display()
        )))
    }

    /// With no journal, the first snapshot goes first, so that a kill never sets the world back.
    fn delete(&self, keeps_first: bool) -> Result<(), Error> {
        let remove = || {
            if if_found(fs::rename(self.path(Part::Journal), self.named(REMOVED)))?.is_some() {
                self.folder.sync()?;
            }
            for part in [Part::First, Part::Latest].into_iter().skip(keeps_first.into()) {
                if_found(fs::remove_file(self.path(part)))?;
            }
            self.folder.sync()?;
            if_found(fs::remove_file(self.named(REMOVED)))?.map_or(Ok(()), |()| self.folder.sync())
        };
        remove().map_err(failed("remove", &self.named(".*")))?;
        self.folder.damaged.lock().remove(&self.id);
        Ok(())
    }
}
