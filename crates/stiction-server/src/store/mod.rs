//! Where worlds outlast the process: two snapshots and a journal for each.

mod directory;
mod lines;

use futures_util::future::BoxFuture;
use stiction::Snapshot;

pub(crate) use directory::Directory;

use crate::Error;

pub(crate) type Storing<'a> = BoxFuture<'a, Result<(), Error>>;

/// What is kept of a world.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Part {
    /// The snapshot that a reset returns to.
    First,
    /// The last checkpoint.
    Latest,
    Journal,
}

/// A world as it was read.
pub(crate) struct Kept {
    /// A world can go on without this, but cannot be reset.
    pub first: Result<Option<Snapshot>, Error>,
    /// The last one that there is, and the part that it came from.
    pub checkpoint: (Part, Snapshot),
    pub records: Vec<String>,
}

/// One world's. Each call runs to its end once it has begun. All but [`Self::append`] last through a power cut once they have ended.
pub(crate) trait Store: Send + Sync + 'static {
    /// Names a part that cannot be used, and is left as it is.
    fn unreadable(&self, part: Part, cause: &dyn std::fmt::Display) -> Error;

    /// Keeps a new world's snapshot as both, or as neither.
    fn create(&self, snapshot: Snapshot) -> Storing<'_>;

    /// A kill leaves all of a world or none. It `keeps_first` if that could not be read.
    fn remove(&self, keeps_first: bool) -> Storing<'_>;

    /// The checkpoint is the old one or the new one, whenever the process stops. [`Self::trim`] follows.
    fn write_checkpoint(&self, snapshot: Snapshot) -> Storing<'_>;

    /// Adds all these records, each a line of JSON, or none.
    fn append(&self, records: Vec<String>) -> Storing<'_>;

    /// Fails unless a journal that exists has room for a short record.
    fn check_room(&self) -> Storing<'_>;

    /// Makes all that has been appended last.
    fn sync(&self) -> Storing<'_>;

    /// Keeps only this many of the last records. With none, there is no journal.
    fn trim(&self, kept: usize) -> Storing<'_>;
}

#[cfg(feature = "nats")]
impl Kept {
    pub async fn copy_to(self, store: &dyn Store) -> Result<(), Error> {
        let (_, checkpoint) = self.checkpoint;
        store.create(self.first?.unwrap_or_else(|| checkpoint.clone())).await?;
        store.write_checkpoint(checkpoint).await?;
        store.trim(0).await?;
        if !self.records.is_empty() {
            store.append(self.records).await?;
        }
        store.sync().await
    }
}
