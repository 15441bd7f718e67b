//! One world's journal. A command is written before it has any effect, and synced before it is answered.
//!
//! Frames follow from the commands, so one is noted only when an answer is about to name it.

use std::borrow::Cow;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::{Arc, Weak};

use stiction::{Appending, Coordinator, JournalEntry, Snapshot};
use tokio::sync::{Mutex, Notify};

use super::record::{Mark, Record};
use crate::Error;
use crate::store::Store;
use crate::work::to_the_end;

/// A journal that has grown by this many bytes calls for a checkpoint, which bounds what a restart reads.
const GROWTH: usize = 4 << 20;

/// Over all worlds.
#[derive(Default)]
pub(crate) struct Counts {
    pub records: AtomicU64,
    pub syncs: AtomicU64,
    pub refusals: AtomicU64,
    pub saves: AtomicU64,
    pub failed_saves: AtomicU64,
}

pub(super) struct Journal {
    pub store: Arc<dyn Store>,
    counts: Arc<Counts>,
    tail: Mutex<Tail>,
    /// How many appends there have been, and how many of them are synced. The lock is held for a sync, which all who wait then share.
    appends: AtomicU64,
    synced: Mutex<u64>,
    pub has_grown: Notify,
}

struct Tail {
    /// Of the world. A coordinator from before the last reset writes nothing.
    resets: u64,
    is_closed: bool,
    /// The checkpoint that is stored, and the last frame that a restart would reach.
    checkpoint: Mark,
    frame: u64,
    /// How many records the store has, and how many came before the last checkpoint's.
    records: usize,
    before_checkpoint: usize,
    /// Bytes since a checkpoint was last called for.
    growth: usize,
}

/// What one coordinator writes with.
#[derive(Clone)]
pub(super) struct Writer {
    /// It is gone if the world was never served, and its host may then go on with it.
    journal: Weak<Journal>,
    resets: u64,
    /// The records so far, until its coordinator becomes the world's.
    held: Arc<Mutex<Option<Vec<String>>>>,
}

impl Journal {
    pub fn new(store: Arc<dyn Store>, counts: Arc<Counts>) -> Arc<Self> {
        let tail = Tail {
            resets: 0,
            is_closed: false,
            checkpoint: Mark::default(),
            frame: 0,
            records: 0,
            before_checkpoint: 0,
            growth: 0,
        };
        let (appends, synced, has_grown) = Default::default();
        Arc::new(Self { store, counts, tail: tail.into(), appends, synced, has_grown })
    }

    /// Before any record is written: the store has this `checkpoint` and so many `records`, which lead to `frame`.
    pub async fn start(&self, checkpoint: Mark, records: usize, frame: u64) {
        let mut tail = self.tail.lock().await;
        (tail.checkpoint, tail.records, tail.frame) = (checkpoint, records, frame);
    }

    /// Holds what `coordinator` writes until [`Self::adopt`]. It is to be the world's after so many `resets`.
    pub async fn follow(self: &Arc<Self>, coordinator: &Coordinator, resets: u64) -> Result<Writer, Error> {
        let writer = Writer { journal: Arc::downgrade(self), resets, held: Arc::new(Some(Vec::new()).into()) };
        coordinator.keep_journal(writer.clone()).await?;
        Ok(writer)
    }

    /// Writes what `writer` has held, after a reset to `first` if it is for one.
    pub async fn adopt(&self, writer: Writer, first: Option<&Snapshot>) -> Result<(), Error> {
        let (mut held, mut tail) = (writer.held.lock().await, self.tail.lock().await);
        let reset = first.map(|_| Record::Reset {}.to_json());
        self.append(&mut tail, reset.into_iter().chain(held.iter().flatten().cloned()).collect()).await?;
        (*held, tail.resets, tail.frame) = (None, writer.resets, first.map_or(tail.frame, Snapshot::frame));
        Ok(())
    }

    /// The caller must not be dropped meanwhile, or the count of records would be out.
    async fn append(&self, tail: &mut Tail, mut records: Vec<String>) -> Result<(), Error> {
        if tail.is_closed {
            return Err(stiction::Error::Stopped.into());
        }
        if records.is_empty() {
            return Ok(());
        }
        if tail.records == 0 {
            records.insert(0, Record::Checkpoint(tail.checkpoint).to_json());
        }
        let (count, bytes) = (records.len(), records.iter().map(String::len).sum::<usize>());
        self.store.append(records).await.inspect_err(|_| _ = self.counts.refusals.fetch_add(1, Relaxed))?;
        (tail.records, tail.growth) = (tail.records + count, tail.growth + bytes);
        self.appends.fetch_add(1, SeqCst);
        self.counts.records.fetch_add(count as u64, Relaxed);
        if tail.growth > GROWTH {
            tail.growth = 0;
            self.has_grown.notify_one();
        }
        Ok(())
    }

    /// Ends once all that has been written would last through a power cut.
    pub async fn sync(&self) -> Result<(), Error> {
        let needed = self.appends.load(SeqCst);
        let mut synced = self.synced.lock().await;
        if *synced < needed {
            let appends = self.appends.load(SeqCst);
            self.store.sync().await?;
            self.counts.syncs.fetch_add(1, Relaxed);
            *synced = appends;
        }
        Ok(())
    }

    /// Likewise for this `frame` of the world after so many `resets`.
    pub async fn reach(self: &Arc<Self>, resets: u64, frame: u64) -> Result<(), Error> {
        let journal = self.clone();
        to_the_end(async move {
            let mut tail = journal.tail.lock().await;
            if tail.resets == resets && tail.frame < frame && !tail.is_closed {
                journal.append(&mut tail, vec![Record::Reached(frame).to_json()]).await?;
                tail.frame = frame;
            }
            Ok(())
        })
        .await?;
        self.sync().await
    }

    /// The last frame that it has taken.
    pub async fn frame(&self) -> u64 {
        self.tail.lock().await.frame
    }

    /// Fails unless the frame that a step reaches could be noted.
    pub async fn check_room(self: &Arc<Self>) -> Result<(), Error> {
        let journal = self.clone();
        to_the_end(async move {
            let mut tail = journal.tail.lock().await;
            if tail.records == 0 {
                let reached = Record::Reached(tail.frame).to_json();
                journal.append(&mut tail, vec![reached]).await?;
            }
            journal.store.check_room().await.inspect_err(|_| _ = journal.counts.refusals.fetch_add(1, Relaxed))
        })
        .await
    }

    /// Whether the stored checkpoint is all that there is to a world at this `frame`.
    pub async fn is_empty_at(&self, frame: u64) -> bool {
        let tail = self.tail.lock().await;
        tail.records == 0 && tail.checkpoint.frame == frame
    }

    /// Stores the snapshot of the last checkpoint, and drops the records before that. The caller must not be dropped meanwhile.
    pub async fn store_checkpoint(&self, snapshot: Snapshot) -> Result<(), Error> {
        // Without its record, the snapshot would have no place in the journal.
        self.sync().await?;
        let mark = Mark::of(&snapshot);
        self.store.write_checkpoint(snapshot).await?;
        self.counts.saves.fetch_add(1, Relaxed);
        let mut tail = self.tail.lock().await;
        let kept = Some(tail.records - tail.before_checkpoint).filter(|kept| *kept > 1).unwrap_or(0);
        tail.checkpoint = mark;
        self.store.trim(kept).await?;
        (tail.records, tail.before_checkpoint) = (kept, 0);
        Ok(())
    }

    /// Nothing more is written once this has ended.
    pub async fn close(&self) {
        self.tail.lock().await.is_closed = true;
    }

    pub async fn is_closed(&self) -> bool {
        self.tail.lock().await.is_closed
    }
}

impl Writer {
    fn write(&self, record: Record<'_>) -> Appending<'static> {
        let Self { journal, resets, held } = self.clone();
        let (checkpoint, rewound_to) = match &record {
            Record::Checkpoint(mark) => (Some(mark.frame), None),
            Record::Entry(entry) => (None, entry.rewound_to()),
            Record::Reached(_) | Record::Reset {} => (None, None),
        };
        let record = record.to_json();
        let write = async move {
            let (Some(journal), mut held) = (journal.upgrade(), held.lock().await) else { return Ok(()) };
            if let Some(held) = &mut *held {
                held.push(record);
                return Ok(());
            }
            let mut tail = journal.tail.lock().await;
            if tail.resets != resets || tail.is_closed {
                return Err(stiction::Error::Stopped);
            }
            journal
                .append(&mut tail, vec![record])
                .await
                .map_err(|error| stiction::Error::Unstored(error.to_string()))?;
            tail.frame = rewound_to.unwrap_or(tail.frame);
            if let Some(frame) = checkpoint {
                (tail.before_checkpoint, tail.frame, tail.growth) = (tail.records - 1, tail.frame.max(frame), 0);
            }
            Ok(())
        };
        // A world that ends drops what it waits for.
        Box::pin(async { tokio::spawn(write).await.unwrap_or(Err(stiction::Error::Stopped)) })
    }
}

impl stiction::Journal for Writer {
    fn append<'a>(&'a self, entry: &'a JournalEntry) -> Appending<'a> {
        self.write(Record::Entry(Cow::Borrowed(entry)))
    }

    fn checkpoint<'a>(&'a self, snapshot: &'a Snapshot) -> Appending<'a> {
        self.write(Record::Checkpoint(Mark::of(snapshot)))
    }
}
