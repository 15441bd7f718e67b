//! Handing all that changes a world's course to a store before it takes effect, and going on from that after a crash.

use std::pin::Pin;
use std::sync::Weak;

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

pub(super) struct Journaling {
    journal: Box<dyn Journal>,
    /// What the world has done by itself since the last entry. No frame runs until the journal has it.
    unwritten: JournalEntry,
}

impl Journaling {
    pub fn new(journal: Box<dyn Journal>) -> Self {
        Self { journal, unwritten: JournalEntry::default() }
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
        let Journaling { journal, unwritten } = journaling;
        (unwritten.frame, unwritten.owned) = (self.frame, owned.map(|(id, hand)| (id, hand.to_owned())));
        if unwritten.commands.is_empty()
            && unwritten.behaviours.is_empty()
            && unwritten.skipped.is_empty()
            && owned.is_none()
        {
            return Ok(());
        }
        journal.append(unwritten).await.inspect_err(|_| unwritten.commands.truncate(own))?;
        *unwritten = JournalEntry::default();
        Ok(())
    }

    pub async fn checkpoint(&mut self) -> Result<Snapshot, Error> {
        self.write_journal(&[], None).await?;
        let snapshot = self.snapshot().await?;
        if let Some(Journaling { journal, .. }) = &self.journaling {
            journal.checkpoint(&snapshot).await?;
        }
        Ok(snapshot)
    }

    /// Its limits may be lower than they were. That must not change its past, so they are checked at the end.
    pub async fn recover(&mut self, entries: Vec<JournalEntry>, last: u64, is_exact: bool) -> Result<(), Error> {
        let most = std::mem::replace(&mut self.most, Builder::default().most);
        let outcome = self.replay_journal(entries, last, is_exact).await;
        self.most = most;
        outcome.and_then(|()| Ok(self.register.bulk().check(Bulk::default(), most)?))
    }

    /// Hands follow the entries alone meanwhile. Those that had owners then let go, as in any restored world.
    async fn replay_journal(&mut self, entries: Vec<JournalEntry>, last: u64, is_exact: bool) -> Result<(), Error> {
        for JournalEntry { frame, commands, owned, behaviours, skipped } in entries {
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

    async fn run_to(&mut self, frame: u64) -> Result<(), Error> {
        while self.frame < frame {
            self.run_frame().await?;
            tokio::task::coop::consume_budget().await;
        }
        Ok(())
    }
}

impl Coordinator {
    /// For a world that has just been restored from `snapshot`: carries out the `entries` that a [`Journal`] took since, and
    /// runs on to `frame` if that is later.
    ///
    /// It has the states that the first world had, with none of the host's code. Behaviours are attached afterwards.
    pub async fn recover(&self, snapshot: &Snapshot, entries: Vec<JournalEntry>, frame: u64) -> Result<(), Error> {
        self.ask(|reply| Request::Recover(entries, frame, snapshot.is_exact(), reply)).await?;
        // Those frames' events have been told before.
        self.frame().await.map(drop)
    }
}
