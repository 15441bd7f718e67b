//! A record of the commands that a world was given, which replays to the same states.

use std::fmt::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Deserialize;
use serde_json::value::RawValue;
use tracing::warn;

use super::driver::Request;
use super::world::World;
use super::{Builder, Frame, Snapshot, TARGET};
use crate::body::EventKind;
use crate::error::{Error, InputError};
use crate::limits::MAX_LOG_BYTES;
use crate::scene::Command;

const FORMAT: &str = "stiction-log";
const VERSION: u64 = 1;

#[derive(Clone, Debug)]
enum Line {
    /// As JSON, with the number of the frame that it was sent before.
    Command(u64, String),
    Hash(u64, u64),
}

impl Line {
    fn bytes(&self) -> usize {
        size_of::<Self>() + if let Self::Command(_, json) = self { json.len() } else { 0 }
    }
}

/// A snapshot, every command since, and state hashes along the way. See [`crate::Coordinator::record`].
///
/// Hands' targets and behaviours' actions are among the commands, so a replay needs no code of the host's.
#[derive(Clone, Debug)]
pub struct CommandLog {
    start: Snapshot,
    lines: Vec<Line>,
    /// The last frame that it covers.
    end: u64,
    hash_every: u64,
    bytes: usize,
    /// The host has been told that it is full.
    has_told: bool,
}

#[derive(Deserialize)]
struct Head {
    format: String,
    version: u64,
    #[serde(default)]
    snapshot: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Row<'a> {
    frame: u64,
    #[serde(borrow)]
    command: Option<&'a RawValue>,
    hash: Option<&'a str>,
    #[serde(default)]
    end: bool,
}

impl CommandLog {
    /// Whether recording stopped at [`MAX_LOG_BYTES`]. What came before still replays.
    pub fn is_full(&self) -> bool {
        self.bytes > MAX_LOG_BYTES
    }

    /// Whether this release can replay it bit for bit, as [`Snapshot::is_exact`] says of its start. If not, another
    /// solver recorded it, and its hashes cannot be compared.
    pub fn is_exact(&self) -> bool {
        self.start.is_exact()
    }

    /// The number of the last frame that it covers.
    pub fn last_frame(&self) -> u64 {
        self.end
    }

    pub(super) fn add_command(&mut self, frame: u64, command: &Command) {
        if !self.is_full() {
            let line = Line::Command(frame, command.to_json());
            self.bytes += line.bytes();
            self.lines.push(line);
        }
    }

    pub(super) fn len(&self) -> usize {
        self.lines.len()
    }

    /// As JSON Lines: a head with the snapshot, a line for each command and hash, and one for the end.
    pub fn to_text(&self) -> String {
        let snapshot = STANDARD.encode(self.start.as_bytes());
        let mut text = format!("{{\"format\":\"{FORMAT}\",\"version\":{VERSION},\"snapshot\":\"{snapshot}\"}}\n");
        for line in &self.lines {
            // Writing to a string cannot fail.
            let _ = match line {
                Line::Command(frame, json) if *frame <= self.end => {
                    writeln!(text, "{{\"frame\":{frame},\"command\":{json}}}")
                }
                Line::Command(..) => Ok(()),
                Line::Hash(frame, hash) => writeln!(text, "{{\"frame\":{frame},\"hash\":\"{hash:016x}\"}}"),
            };
        }
        text + &format!("{{\"frame\":{},\"end\":true}}\n", self.end)
    }

    /// Reads what [`Self::to_text`] gave, in this release or an earlier one.
    pub fn from_text(text: &str) -> Result<Self, Error> {
        let mut rows = (1..).zip(text.trim_start_matches('\u{feff}').lines()).filter(|(_, row)| !row.trim().is_empty());
        let head = rows
            .next()
            .and_then(|(_, row)| serde_json::from_str::<Head>(row).ok())
            .filter(|head| head.format == FORMAT);
        let head =
            head.ok_or_else(|| Error::Unreadable("this is not a command log, or its first line is cut short".into()))?;
        if head.version != VERSION {
            return Err(Error::Unreadable(format!(
                "the log has format {}, and this release reads up to {VERSION}",
                head.version
            )));
        }
        let snapshot = STANDARD
            .decode(head.snapshot)
            .map_err(|error| Error::Unreadable(format!("line 1 of the log is corrupt: {error}")))?;
        let start = Snapshot::from_bytes(snapshot)?;
        let mut log = Self { end: start.frame(), start, lines: Vec::new(), hash_every: 1, bytes: 0, has_told: false };
        let mut done = log.end;
        for (number, row) in rows {
            let corrupt = |cause: &dyn std::fmt::Display| {
                Error::Unreadable(format!("line {number} of the log is corrupt: {cause}"))
            };
            let Row { frame, command, hash, end } = serde_json::from_str(row).map_err(|error| corrupt(&error))?;
            let before = frame.saturating_sub(u64::from(command.is_some()));
            if before < std::mem::replace(&mut done, before) {
                return Err(corrupt(&"its frame is out of order"));
            }
            match (command, hash, end) {
                (Some(json), None, false) => {
                    Command::from_json(json.get()).map_err(|error| corrupt(&error))?;
                    log.lines.push(Line::Command(frame, json.get().to_owned()));
                }
                (None, Some(hash), false) => {
                    log.lines.push(Line::Hash(frame, u64::from_str_radix(hash, 16).map_err(|error| corrupt(&error))?));
                }
                (None, None, true) => return Ok(Self { end: frame, ..log }),
                _ => return Err(corrupt(&"it needs one of command, hash and end")),
            }
        }
        Err(Error::Unreadable("the log is cut short: it has no end".into()))
    }
}

impl Builder {
    /// Runs a log in a new world, and gives its last frame, or [`Error::Diverged`] at the first hash that differs.
    ///
    /// A log that is not [exact](CommandLog::is_exact) plays to its end, and no hash is compared. The world may then go
    /// another way, so a command that it refuses, such as one for a body that has left, is skipped with a warning.
    pub async fn replay(&self, log: &CommandLog) -> Result<Frame, Error> {
        let world = self.launch(|| {
            let mut world = World::restore(&log.start, self)?;
            // The log says when each hand lets go.
            world.hands.values_mut().flat_map(|hands| hands.values_mut()).for_each(|owner| *owner = None);
            Ok(world)
        })?;
        if !log.is_exact() {
            warn!(target: TARGET, "another solver recorded this log, so its hashes cannot be compared");
        }
        let run_to = |frame: u64| world.step(frame.saturating_sub(world.status().frame));
        for line in &log.lines {
            match line {
                Line::Command(frame, _) if *frame > log.end => break,
                Line::Command(frame, json) => {
                    run_to(frame.saturating_sub(1)).await?;
                    let command = Box::new(Command::from_json(json)?);
                    match world.ask(|reply| Request::SendAgain(command, reply)).await {
                        Ok(()) => {}
                        Err(error) if log.is_exact() => {
                            let message =
                                format!("the replay first differs in frame {frame}, which refuses a command: {error}");
                            return Err(InputError::new(message).into());
                        }
                        // A world that has ended says so again at the next step.
                        Err(error) => warn!(target: TARGET, frame, %error, "a command was skipped"),
                    }
                }
                Line::Hash(..) if !log.is_exact() => {}
                Line::Hash(frame, recorded) => {
                    let found = run_to(*frame).await?.state_hash();
                    if found != *recorded {
                        return Err(Error::Diverged { frame: *frame, recorded: *recorded, found });
                    }
                }
            }
        }
        run_to(log.end).await
    }
}

impl World {
    pub async fn record(&mut self, hash_every: u64) -> Result<(), Error> {
        if hash_every == 0 {
            return Err(InputError::new("must be at least 1").in_field("hash_every").into());
        }
        let start = self.snapshot().await?;
        self.log =
            Some(CommandLog { start, lines: Vec::new(), end: self.frame, hash_every, bytes: 0, has_told: false });
        Ok(())
    }

    /// For a world that has been rewound, and has had these `commands` since its last frame. The first `settled` lines stay.
    pub async fn rewind_log(&mut self, commands: &[Command], settled: usize) -> Result<(), Error> {
        let Some(log) = self.log.as_mut().filter(|log| log.end >= self.frame) else { return Ok(()) };
        if log.start.frame() >= self.frame {
            let hash_every = log.hash_every;
            return self.record(hash_every).await;
        }
        let is_past = |(Line::Command(frame, _) | Line::Hash(frame, _)): &Line| *frame <= self.frame;
        let kept = log.lines.partition_point(is_past).max(settled).min(log.lines.len());
        log.bytes -= log.lines.drain(kept..).map(|line| line.bytes()).sum::<usize>();
        commands.iter().for_each(|command| log.add_command(self.frame + 1, command));
        log.end = self.frame;
        Ok(())
    }

    pub fn command_log(&mut self, goes_on: bool) -> Result<CommandLog, Error> {
        let log = if goes_on { self.log.clone() } else { self.log.take() };
        Ok(log.ok_or_else(|| InputError::new("the world is not being recorded"))?)
    }

    pub fn tell_if_log_is_full(&mut self) {
        if let Some(log) = self.log.as_mut().filter(|log| log.is_full() && !log.has_told) {
            let detail =
                format!("the log has its limit of {} MiB, and ends with frame {}", MAX_LOG_BYTES >> 20, log.end);
            warn!(target: TARGET, "{detail}");
            self.reports.notices.push((EventKind::RecordingFull, "".into(), detail.into()));
            log.has_told = true;
        }
    }

    /// At the barrier, before any command for the next frame.
    pub async fn log_hash(&mut self) {
        let Some(mut log) = self.log.take_if(|log| !log.is_full()) else { return };
        if self.frame.is_multiple_of(log.hash_every) {
            self.take_census().await;
            log.lines.push(Line::Hash(self.frame, self.register.hash()));
            log.bytes += size_of::<Line>();
        }
        self.log = Some(CommandLog { end: self.frame, ..log });
    }
}
