//! Where worlds outlast the process: two snapshots and a journal for each.

mod directory;
mod lines;

use std::collections::BTreeSet;

use futures_util::future::BoxFuture;
use stiction::Snapshot;

pub(crate) use directory::Directory;

use crate::Error;

pub(crate) type Storing<Value> = BoxFuture<'static, Result<Value, Error>>;

/// What is kept of a world.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Part {
    /// The snapshot that a reset returns to.
    First,
    /// The last checkpoint.
    Latest,
    Journal,
}

/// Each call runs to its end once it has begun. All but [`Self::append`] last through a power cut once they have ended.
pub(crate) trait Store: Send + Sync + 'static {
    /// Clears up after any kill, and gives the worlds' ids.
    fn survey(&self) -> Storing<BTreeSet<String>>;

    /// Names a part that cannot be used, and is left as it is.
    fn unreadable(&self, id: &str, part: Part, cause: &dyn std::fmt::Display) -> Error;

    /// Keeps a new world's snapshot as both, or as neither.
    fn create(&self, id: &str, snapshot: Snapshot) -> Storing<()>;

    /// A kill leaves all of a world or none. It `keeps_first` if that could not be read.
    fn remove(&self, id: &str, keeps_first: bool) -> Storing<()>;

    fn read(&self, id: &str, part: Part) -> Storing<Option<Snapshot>>;

    /// The snapshot is the old one or the new one, whenever the process stops.
    fn write(&self, id: &str, part: Part, snapshot: Snapshot) -> Storing<()>;

    /// Its records, in order. A last one that was being written at a crash is dropped.
    fn read_journal(&self, id: &str) -> Storing<Vec<String>>;

    /// Adds all these records, each a line of JSON, or none.
    fn append(&self, id: &str, records: Vec<String>) -> Storing<()>;

    /// Fails unless a journal that exists has room for a short record.
    fn check_room(&self, id: &str) -> Storing<()>;

    /// Makes all that has been appended last.
    fn sync(&self, id: &str) -> Storing<()>;

    /// Keeps only this many of the last records. With none, there is no journal.
    fn trim(&self, id: &str, kept: usize) -> Storing<()>;

    /// Lets another server have the worlds.
    fn close(&self) -> Storing<()>;
}
