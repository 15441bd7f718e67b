//! Handing all that changes a world's course to a store before it takes effect, and going on from that after a crash.

use std::pin::Pin;
use std::sync::Weak;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tracing::warn;

use super::bulk::Bulk;
use super::driver::Request;
use super::world::World;
use super::{Builder, Coordinator, Snapshot, TARGET};
use crate::body::SavedBehaviour;
use crate::error::Error;
use crate::mail::Id;
use crate::scene::Command;

/// Ends once a [`Journal`] has taken something, or has refused it.
pub type Appending<'a> = Pin<Box<dyn Future<Output = Result<(), Error>> + Send + 'a>>;

/// Where a world writes what [`Coordinator::recover`] needs. See [`Coordinator::keep_journal`]. The world waits for each call.
pub trait Journal: Send + Sync + 'static {
    /// Takes the next entry, before that has any effect. An error refuses its commands.
    fn append<'a>(&'a self, entry: &'a JournalEntry) -> Appending<'a>;

    /// Notes that the entries to come go on from this snapshot, which [`Coordinator::checkpoint`] has made.
    fn checkpoint<'a>(&'a self, snapshot: &'a Snapshot) -> Appending<'a>;
}

/// What happened to a world between two frames. Store it as JSON, which every later release reads.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct JournalEntry {
    /// How many frames had run.
    frame: u64,
    /// It comes before all else in the entry.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    rewind: Option<Box<Rewind>>,
    /// How many frames the world keeps from now on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    keep_frames: Option<u64>,
    /// With hands' targets and behaviours' actions.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    commands: Vec<Box<RawValue>>,
    /// A hand that has got an owner, and its body.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    owned: Option<(Id, String)>,
    /// Those that save something new.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    behaviours: Vec<(Id, SavedBehaviour)>,
    /// The numbers of timed commands that were skipped. A replay may have other limits, and could not tell.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    skipped: Vec<u64>,
}

/// A rewind, with all that was done before the call for it was answered.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Rewind {
    /// The commands that came once this many frames had run are undone, with all that followed.
    frame: u64,
    /// In base 64, if the last checkpoint has some of what is undone. The entries go on from it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    snapshot: Option<String>,
    entries: Vec<JournalEntry>,
}

impl JournalEntry {
    /// If it records a rewind: the frame that the world then stood at, which may be earlier than some that it had reached.
    pub fn rewound_to(&self) -> Option<u64> {
        self.rewind.as_ref().map(|_| self.frame)
    }

    fn is_empty(&self) -> bool {
        let Self { frame: _, rewind, keep_frames, commands, owned, behaviours, skipped } = self;
        let has_nothing = rewind.is_none() && keep_frames.is_none() && owned.is_none();
        has_nothing && commands.is_empty() && behaviours.is_empty() && skipped.is_empty()
    }
}

/// Leaves out what rewinds have undone. Returns the snapshot that the rest goes on from, if that is a rewind's.
fn without_undone(entries: Vec<JournalEntry>) -> (Option<String>, Vec<JournalEntry>) {
    let (mut start, mut kept) = (None, Vec::<JournalEntry>::new());
    for mut entry in entries {
        if let Some(Rewind { frame, snapshot, entries }) = entry.rewind.take().map(|rewind| *rewind) {
            kept.truncate(if snapshot.is_some() { 0 } else { kept.partition_point(|entry| entry.frame <= frame) });
            for last in kept.iter_mut().rev().take_while(|entry| entry.frame == frame) {
                (last.commands, last.owned) = Default::default();
            }
            kept.extend(entries);
            start = snapshot.or(start);
        }
        kept.push(entry);
    }
    (start, kept)
}

pub(super) struct Journaling {
    journal: Box<dyn Journal>,
    /// What the world has done by itself since the last entry. No frame runs until the journal has it.
    unwritten: JournalEntry,
    /// The last frame whose commands may be part of what a recovery starts from.
    pub settled: u64,
    /// One that is under way. It gathers the entries, so that a crash leaves all of them or none.
    rewind: Option<Box<Rewind>>,
}

impl Journaling {
    pub fn new(journal: Box<dyn Journal>, frame: u64) -> Self {
        Self { journal, unwritten: JournalEntry::default(), settled: frame, rewind: None }
    }

    pub fn note_command(&mut self, command: &Command) {
        self.unwritten.commands.extend(RawValue::from_string(command.to_json()));
    }

    pub fn note_skip(&mut self, number: u64) {
        self.unwritten.skipped.push(number);
    }

    pub fn note_behaviour(&mut self, id: Id, saved: SavedBehaviour) {
        self.unwritten.behaviours.push((id, saved));
    }
}

impl World {
    /// Writes what is unwritten, and then these `commands` and the hand that is to be `owned`, which an error leaves out for good.
    pub async fn write_journal(&mut self, commands: &[Command], owned: Option<(Id, &str)>) -> Result<(), Error> {
        let Some(journaling) = &mut self.journaling else { return Ok(()) };
        let own = journaling.unwritten.commands.len();
        commands.iter().for_each(|command| journaling.note_command(command));
        let Journaling { journal, unwritten, rewind, .. } = journaling;
        (unwritten.frame, unwritten.owned) = (self.frame, owned.map(|(id, hand)| (id, hand.to_owned())));
        match rewind {
            _ if unwritten.is_empty() => {}
            Some(rewind) => rewind.entries.push(std::mem::take(unwritten)),
            None => journal.append(unwritten).await.inspect_err(|_| unwritten.commands.truncate(own))?,
        }
        *unwritten = JournalEntry::default();
        Ok(())
    }

    pub async fn journal_kept_frames(&mut self, frames: u64) -> Result<(), Error> {
        self.journaling.iter_mut().for_each(|journaling| journaling.unwritten.keep_frames = Some(frames));
        let outcome = self.write_journal(&[], None).await;
        self.journaling.iter_mut().for_each(|journaling| journaling.unwritten.keep_frames = None);
        outcome
    }

    /// For a world that has been rewound, and has had these `commands` since its last frame.
    pub async fn begin_journaled_rewind(&mut self, commands: &[Command]) -> Result<(), Error> {
        let Some(settled) = self.journaling.as_ref().map(|journaling| journaling.settled) else { return Ok(()) };
        let snapshot =
            if self.frame <= settled { Some(STANDARD.encode(self.snapshot().await?.as_bytes())) } else { None };
        let commands = if snapshot.is_some() { &[] } else { commands };
        if let Some(journaling) = &mut self.journaling {
            journaling.rewind = Some(Box::new(Rewind { frame: self.frame, snapshot, entries: Vec::new() }));
            journaling.settled = settled.min(self.frame);
        }
        self.write_journal(commands, None).await
    }

    /// If the journal refuses it, the rewind stands, and nothing more happens until the journal has it.
    pub async fn end_journaled_rewind(&mut self) -> Result<(), Error> {
        self.write_journal(&[], None).await?;
        self.journaling.iter_mut().for_each(|journaling| journaling.unwritten.rewind = journaling.rewind.take());
        self.write_journal(&[], None).await
    }

    pub async fn checkpoint(&mut self) -> Result<Snapshot, Error> {
        self.write_journal(&[], None).await?;
        let snapshot = self.snapshot().await?;
        if let Some(Journaling { journal, settled, .. }) = &mut self.journaling {
            journal.checkpoint(&snapshot).await?;
            *settled = self.frame;
        }
        Ok(snapshot)
    }

    /// Its limits may be lower than they were. That must not change its past, so they are checked at the end.
    pub async fn recover(&mut self, entries: Vec<JournalEntry>, last: u64, is_exact: bool) -> Result<(), Error> {
        let most = std::mem::replace(&mut self.most, Builder::default().most);
        let kept_frames = entries.iter().rev().find_map(|entry| entry.keep_frames);
        self.stop_keeping();
        let outcome = self.replay_journal(entries, last, is_exact).await;
        self.most = most;
        kept_frames.into_iter().for_each(|frames| self.set_kept_frames(frames));
        self.start_keeping().await;
        outcome.and_then(|()| Ok(self.register.bulk().check(Bulk::default(), most)?))
    }

    /// Hands follow the entries alone meanwhile. Those that had owners then let go, as in any restored world.
    async fn replay_journal(&mut self, entries: Vec<JournalEntry>, last: u64, mut is_exact: bool) -> Result<(), Error> {
        let (start, entries) = without_undone(entries);
        if let Some(start) = start {
            let unreadable = |error| Error::Unreadable(format!("the snapshot of a rewind is corrupt: {error}"));
            let start = Snapshot::from_bytes(STANDARD.decode(start).map_err(unreadable)?)?;
            is_exact = start.is_exact();
            self.start_over(&start)?;
        }
        for JournalEntry { frame, commands, owned, behaviours, skipped, .. } in entries {
            skipped.into_iter().for_each(|number| drop(self.timeline.remove(number)));
            self.run_to(frame).await?;
            for json in commands {
                match self.admit_again(Command::from_json(json.get())?).await {
                    Err(error) if is_exact => return Err(error),
                    // Another solver has taken the world another way, and a body may have left.
                    Err(error) => warn!(target: TARGET, frame, %error, "a command of the journal was skipped"),
                    Ok(()) => {}
                }
            }
            if let Some(owner) = owned.and_then(|(id, hand)| self.hands.get_mut(&id)?.get_mut(&hand)) {
                *owner = Some(Weak::new());
            }
            for (id, saved) in behaviours.into_iter().filter(|(id, _)| self.register.get(*id).is_some()) {
                let dormant = self.behaviours.dormant.entry(id).or_default();
                dormant.retain(|old| old.name != saved.name);
                dormant.push(saved);
            }
        }
        self.run_to(last).await
    }

    pub async fn run_to(&mut self, frame: u64) -> Result<(), Error> {
        while self.frame < frame {
            self.run_frame().await?;
            tokio::task::coop::consume_budget().await;
        }
        Ok(())
    }
}

impl Coordinator {
    /// For a world that has just been restored from `snapshot`: carries out the `entries` that a [`Journal`] took since, and
    /// runs on to `frame` if that is later. A frame that was reached before a [rewind](JournalEntry::rewound_to) does not count.
    ///
    /// It has the states that the first world had, with none of the host's code. Behaviours are attached afterwards.
    pub async fn recover(&self, snapshot: &Snapshot, entries: Vec<JournalEntry>, frame: u64) -> Result<(), Error> {
        self.ask(|reply| Request::Recover(entries, frame, snapshot.is_exact(), reply)).await?;
        // Those frames' events have been told before.
        self.frame().await.map(drop)
    }
}
