//! Carrying out [routines](Routine). Each waits in the timeline under one number for as long as it lasts.
//!
//! What they do follows from the world alone, so no log or journal holds it.

use super::reports::sort_happenings;
use super::timeline::Timed;
use super::world::World;
use crate::body::EventKind;
use crate::error::Error;
use crate::limits::{MAX_LATER_COMMANDS, MAX_SECONDS};
use crate::scene::{BodyKind, Command, CommandKind, Routine};

impl World {
    /// For one that has been taken from the timeline, since it is due `at` this time.
    pub fn repeat(&mut self, number: u64, at: f64, mut routine: Box<Routine>) {
        if routine.is_over() {
            return;
        }
        let command = routine.next("").map(|kind| Command::of(kind).at(at)).map_err(Error::from);
        if let Err(error) = command.and_then(|command| self.accept(vec![command], None)) {
            self.skip("", format!("command {number}: {error}"));
        }
        // One that was sent late does not make up for the times that it has missed.
        let is_late = self.rules.scene.frame_at(at) < self.frame;
        let next = if is_late { self.time() } else { at } + routine.every.unwrap_or(f64::INFINITY);
        self.wait_again(number, next, self.rules.scene.frame_at(next).max(self.frame + 1), routine);
    }

    fn wait_again(&mut self, number: u64, at: f64, frame: u64, routine: Box<Routine>) {
        if !routine.is_over() && at <= MAX_SECONDS {
            self.timeline.insert(number, Timed { frame, at, kind: CommandKind::Routine(routine) });
        }
    }

    /// Sets off those whose sensors were entered in the frame that has just run.
    pub fn heed_sensors(&mut self) {
        if !self.timeline.has_watchers() {
            return;
        }
        let mut entries: Vec<_> =
            self.reports.happened.iter().filter(|one| one.kind == EventKind::Entered).copied().collect();
        sort_happenings(&mut entries);
        for entry in entries {
            let entrant = self.register.get(entry.body).filter(|body| body.kind() == BodyKind::Dynamic);
            let (Some(entrant), Some(sensor)) =
                (entrant.map(|body| body.name.clone()), entry.other.and_then(|id| self.name(id)))
            else {
                continue;
            };
            for number in self.timeline.watchers(&sensor, self.frame) {
                self.set_off(number, &entrant);
            }
        }
    }

    fn set_off(&mut self, number: u64, entrant: &str) {
        let Some(Timed { frame, at, kind: CommandKind::Routine(mut routine) }) = self.timeline.remove(number) else {
            return;
        };
        if routine.is_over() {
            return;
        }
        let due = (self.time() + routine.delay.unwrap_or(0.0)).min(MAX_SECONDS);
        match routine.next(entrant).map_err(Error::from) {
            Ok(kind) if self.timeline.len() < MAX_LATER_COMMANDS => _ = self.schedule(due, kind),
            Ok(_) => {
                self.skip(entrant, format!("command {number}: {}", Error::QueueFull { limit: MAX_LATER_COMMANDS }))
            }
            Err(error) => self.skip(entrant, format!("command {number}: {error}")),
        }
        self.wait_again(number, at, frame, routine);
    }
}
