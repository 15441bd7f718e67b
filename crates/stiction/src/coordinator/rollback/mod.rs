//! Keeping a world's last frames, and rewinding it to one of them in place.
//!
//! To encode a body costs about as much as to step it. So only every few frames is a [`keyframe`], for which those that have been
//! stirred since the last give their states. A [`rewind`] puts the changed ones back, and runs on from there with the commands that were given.

mod keyframe;
mod rewind;

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::driver::Request;
use super::id_map::IdMap;
use super::world::World;
use super::{CommandLog, Coordinator, Receipt};
use crate::error::Error;
use crate::limits::MAX_KEPT_BYTES;
use crate::scene::{Command, Rules, check};
use keyframe::{KeptBody, Keyframe};

/// The frames from one keyframe to the next. With fewer, each frame pays more, and with more, each rewind does.
const INTERVAL: u64 = 15;

/// A command that a [rewind](Coordinator::rewind) has undone.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Undone {
    /// How many frames had run when it was sent.
    pub frame: u64,
    /// The command, with the name that any body or link of it was given.
    pub command: Command,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sender {
    /// With the owners of hands.
    Host,
    Behaviour,
}

/// Something that was done to the world once a frame had run.
enum Deed {
    Command(Command, Sender),
    /// A hand got an owner. These are the names of its body and of the hand.
    Owned(Arc<str>, String),
}

pub(super) struct Past {
    /// Oldest first, and at least one.
    keyframes: VecDeque<Keyframe>,
    /// Every body as the newest has it.
    bodies: IdMap<KeptBody>,
    /// Those of the states that the older ones have otherwise.
    bytes: usize,
    /// No rewind goes to before this frame. One to a later frame does not bring back those that it had dropped.
    earliest: u64,
    /// The frame at which it began, and the lines that the command log then had.
    beginning: (u64, usize),
}

impl Past {
    pub fn note_command(&mut self, frame: u64, command: &Command, sender: Sender) {
        self.note(frame, Deed::Command(Command { handle: None, ..command.clone() }, sender));
    }

    pub fn note_owner(&mut self, frame: u64, body: Arc<str>, hand: &str) {
        self.note(frame, Deed::Owned(body, hand.to_owned()));
    }

    fn note(&mut self, frame: u64, deed: Deed) {
        self.keyframes.back_mut().into_iter().zip([deed]).for_each(|(last, deed)| last.deeds.push((frame, deed)));
    }

    /// Drops what the last `kept` frames up to `frame` have no need of, and more if it is too large. What behaviours did
    /// as a keyframe's own frame ended is among the deeds of the one before.
    fn trim(&mut self, frame: u64, kept: u64) {
        let earliest = frame.saturating_sub(kept);
        self.earliest = self.earliest.max(earliest);
        while let Some(next) =
            self.keyframes.get(1).filter(|next| next.frame < if self.bytes > MAX_KEPT_BYTES { frame } else { earliest })
        {
            self.earliest = self.earliest.max(next.frame + 1);
            self.bytes -= self.keyframes.pop_front().map_or(0, |oldest| oldest.bytes);
        }
    }
}

impl World {
    pub fn earliest_frame(&self) -> Option<u64> {
        self.past.as_ref().map(|past| past.earliest)
    }

    pub async fn keep_frames(&mut self, frames: u64) -> Result<(), Error> {
        check::kept_frames(frames)?;
        self.journal_kept_frames(frames).await?;
        self.set_kept_frames(frames);
        self.start_keeping().await;
        Ok(())
    }

    pub fn set_kept_frames(&mut self, frames: u64) {
        let Rules { scene, materials } = Rules::clone(&self.rules);
        self.set_rules(Arc::new(Rules { scene: scene.keep_frames(frames), materials }));
    }

    /// Keeps as many frames from now on as its rules say.
    pub async fn start_keeping(&mut self) {
        let frames = self.rules.scene.kept_frames;
        self.behaviours.keeping.frames.store(frames, Relaxed);
        match &mut self.past {
            _ if frames == 0 => self.stop_keeping(),
            Some(past) => past.trim(self.frame, frames),
            None => {
                let beginning = (self.frame, self.log.as_ref().map_or(0, CommandLog::len));
                let (keyframes, bodies) = Default::default();
                self.past = Some(Past { keyframes, bodies, bytes: 0, earliest: self.frame, beginning });
                self.journaling.iter_mut().for_each(|journaling| journaling.settled = self.frame);
                self.take_keyframe(self.slots.keys().copied().collect()).await;
            }
        }
    }

    pub fn stop_keeping(&mut self) {
        (self.past, self.timeline.removed) = (None, None);
        self.behaviours.drop_homeless(|_, _| true);
        self.scheduler.begin_epoch(false);
    }

    /// As a frame ends.
    pub async fn keep_frame(&mut self) {
        let Some(past) = &self.past else { return };
        if past.keyframes.back().is_some_and(|last| last.frame + INTERVAL <= self.frame) {
            self.take_keyframe(self.scheduler.stirred()).await;
        }
        let (frame, kept) = (self.frame, self.rules.scene.kept_frames);
        self.past.iter_mut().for_each(|past| past.trim(frame, kept));
        self.behaviours.drop_homeless(|since, _| since + kept < frame);
    }
}

impl Coordinator {
    /// Keeps this many of its last frames from now on, to [rewind](Self::rewind) to. With 0 it keeps none.
    ///
    /// The first costs about as much as a snapshot, and each later one in proportion to the bodies that it wakes.
    pub async fn keep_frames(&self, frames: u64) -> Result<(), Error> {
        self.ask(|reply| Request::KeepFrames(frames, reply)).await
    }

    /// Takes the world back to how it stood when `frame` had just run, and returns the commands that this undoes. With the
    /// same ones, it runs on to the same states.
    ///
    /// Handles, hands, behaviours and subscriptions go on, and there is an [`crate::EventKind::Rewound`] event. Those of a body that was added later
    /// hold again once a body of that name is added for the same frame. A hand that took hold later lets go.
    pub async fn rewind(&self, frame: u64) -> Result<Vec<Undone>, Error> {
        self.ask(|reply| Request::Rewind(frame, reply)).await
    }

    /// Sends commands that have come late, as if `frame` had just run.
    ///
    /// It rewinds, adds them to those that were sent then, and runs up to the present with all that were sent since. Any of those that has become impossible
    /// is [skipped](crate::EventKind::Skipped). Subscribers see only the new present.
    pub async fn amend(&self, frame: u64, commands: impl IntoIterator<Item = Command>) -> Result<Receipt, Error> {
        let commands = commands.into_iter().collect();
        Ok(self.receipt(self.ask(|reply| Request::Amend(frame, commands, reply)).await?))
    }
}
