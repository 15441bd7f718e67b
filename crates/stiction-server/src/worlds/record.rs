//! What a journal holds, and what a restart makes of that.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use stiction::{JournalEntry, Snapshot};

/// Tells a snapshot from its world's others.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Mark {
    pub frame: u64,
    checksum: u32,
}

impl Mark {
    pub fn of(snapshot: &Snapshot) -> Self {
        Self { frame: snapshot.frame(), checksum: snapshot.checksum() }
    }
}

/// Every later release must read these.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Record<'a> {
    /// The world stood as this snapshot has it. The snapshot is stored afterwards, or never.
    Checkpoint(Mark),
    Entry(Cow<'a, JournalEntry>),
    /// This many frames had run.
    Reached(u64),
    Reset {},
}

impl Record<'_> {
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a record has only text for keys")
    }
}

/// The way from a world's last checkpoint to where it was.
#[derive(Default)]
pub(super) struct Replay {
    /// It starts from the first state, and not from the checkpoint.
    pub is_reset: bool,
    pub entries: Vec<JournalEntry>,
    pub frame: u64,
}

impl Replay {
    pub fn of(records: &[String], checkpoint: Mark) -> Result<Self, String> {
        let mut replay = records.is_empty().then(Self::default);
        for (number, record) in (1..).zip(records) {
            let unknown = |error: serde_json::Error| format!("record {number} of the journal cannot be read: {error}");
            match (serde_json::from_str(record).map_err(unknown)?, &mut replay) {
                (Record::Checkpoint(mark), _) if mark == checkpoint => replay = Some(Self::default()),
                (_, None) => {}
                (Record::Reset {}, Some(replay)) => *replay = Self { is_reset: true, ..Self::default() },
                (Record::Entry(entry), Some(replay)) => {
                    replay.frame = entry.rewound_to().unwrap_or(replay.frame);
                    replay.entries.push(entry.into_owned());
                }
                (Record::Reached(frame) | Record::Checkpoint(Mark { frame, .. }), Some(replay)) => {
                    replay.frame = replay.frame.max(frame);
                }
            }
        }
        replay.ok_or_else(|| "the journal does not go on from the snapshot beside it".to_owned())
    }
}
