//! A saved world, and its file. `docs/snapshots.md` gives the format.

mod description;
mod names;
mod restore;
mod save;

use std::sync::Arc;

use crate::body::LAYOUT;
use crate::error::Error;
use crate::limits::MAX_SNAPSHOT_BYTES;

/// Its first byte is not text, so that no scene starts so.
const MAGIC: &[u8; 12] = b"\x89STICTION\r\n\x1a";

/// The newest version of the format that this release reads, and the one that it writes.
const VERSION: u32 = 1;

/// The magic, the version, the layout, the frame, and the lengths of the two sections.
const HEAD: usize = MAGIC.len() + 4 + 4 + 8 + 8 + 8;
const CHECKSUM: usize = 4;

/// A whole world at one barrier, in a versioned format with a checksum. Clones share its bytes.
///
/// The release that saved it continues bit for bit on any thread count. Every later one opens it, and continues from
/// the same bodies, motions, forces and commands.
#[derive(Clone, PartialEq, Eq)]
pub struct Snapshot(Arc<Vec<u8>>);

fn corrupt(cause: impl std::fmt::Display) -> Error {
    Error::Unreadable(format!("the snapshot is corrupt: {cause}"))
}

impl Snapshot {
    fn of(frame: u64, description: &[u8], solver: &[u8]) -> Result<Self, Error> {
        let numbers = [frame, description.len() as u64, solver.len() as u64].map(u64::to_le_bytes);
        let versions = [VERSION, LAYOUT].map(u32::to_le_bytes);
        let mut bytes = Vec::with_capacity(HEAD + description.len() + solver.len() + CHECKSUM);
        [MAGIC, versions.as_flattened(), numbers.as_flattened(), description, solver]
            .iter()
            .for_each(|part| bytes.extend_from_slice(part));
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        Self::check_size(bytes.len())?;
        Ok(Self(Arc::new(bytes)))
    }

    /// Refuses a snapshot of this many bytes if that is past the limit, so that a file need not be read first.
    pub fn check_size(bytes: usize) -> Result<(), Error> {
        let refusal =
            || Error::Unreadable(format!("the snapshot is over the limit of {} MiB", MAX_SNAPSHOT_BYTES >> 20));
        if bytes <= MAX_SNAPSHOT_BYTES { Ok(()) } else { Err(refusal()) }
    }

    /// Whether a file that starts with these bytes is meant as a snapshot, and not as a scene.
    pub fn is_start_of_one(bytes: &[u8]) -> bool {
        !bytes.is_empty() && bytes.iter().zip(MAGIC).take(4).all(|(byte, expected)| byte == expected)
    }

    /// Checks the version, the length and the checksum.
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Result<Self, Error> {
        let snapshot = Self(Arc::new(bytes.into()));
        let (bytes, length) = (snapshot.as_bytes(), snapshot.0.len());
        let unreadable = |message: String| Err(Error::Unreadable(message));
        Self::check_size(length)?;
        if bytes.iter().zip(MAGIC).any(|(byte, expected)| byte != expected) {
            return unreadable("this is not a snapshot, or its start is corrupt".into());
        }
        // Before the length, since a newer format may have another head.
        let version = snapshot.number::<4>(0);
        if length >= MAGIC.len() + 4 && version > VERSION.into() {
            return unreadable(format!(
                "the snapshot has format {version}, from a newer release; this one reads up to {VERSION}"
            ));
        }
        let whole =
            snapshot.number::<8>(16).saturating_add(snapshot.number::<8>(24)).saturating_add((HEAD + CHECKSUM) as u64);
        if (length as u64) < whole {
            return unreadable(format!("the snapshot is cut short: it has {length} bytes, and needs at least {whole}"));
        }
        let (contents, checksum) = bytes.split_at(length - CHECKSUM);
        if length as u64 > whole || version == 0 || checksum != crc32fast::hash(contents).to_le_bytes() {
            return Err(corrupt("its checksum does not match"));
        }
        Ok(snapshot)
    }

    /// The bytes to store.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// The CRC-32 of its bytes, which tells it from its world's other snapshots.
    pub fn checksum(&self) -> u32 {
        self.0.last_chunk().copied().map_or(0, u32::from_le_bytes)
    }

    /// How many frames its world had run.
    pub fn frame(&self) -> u64 {
        self.number::<8>(8)
    }

    /// Whether this release can continue it bit for bit. If not, contacts are worked out afresh on restoring.
    pub fn is_exact(&self) -> bool {
        self.number::<4>(4) == u64::from(LAYOUT)
    }

    /// The little-endian number that lies `offset` bytes after the magic, or as much of it as there is.
    fn number<const BYTES: usize>(&self, offset: usize) -> u64 {
        let bytes = self.0.iter().skip(MAGIC.len() + offset).take(BYTES);
        bytes.rev().fold(0, |number, byte| number << 8 | u64::from(*byte))
    }

    /// The description and the solver's state.
    fn sections(&self) -> (&[u8], &[u8]) {
        self.0[HEAD..self.0.len() - CHECKSUM].split_at(self.number::<8>(16) as usize)
    }
}

impl std::fmt::Debug for Snapshot {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Snapshot of frame {}, in {} bytes", self.frame(), self.0.len())
    }
}
