//! Commands that wait for later frames.

use std::collections::{BTreeMap, BTreeSet};

use super::bulk::Bulk;
use crate::scene::{Command, CommandKind, Routine};

/// A command that waits for its time. See [`crate::Coordinator::waiting`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Waiting {
    /// What [`Command::cancel`] knows it by. No other command of its world has it, and snapshots keep it.
    pub number: u64,
    /// The number of the first frame that will show its effect.
    pub frame: u64,
    /// The command, with its time.
    pub command: Command,
}

#[derive(Clone)]
pub(super) struct Timed {
    /// The index of the frame that it is for, and the time that it was set for.
    pub frame: u64,
    pub at: f64,
    pub kind: CommandKind,
}

impl Timed {
    fn routine(&self) -> Option<&Routine> {
        if let CommandKind::Routine(routine) = &self.kind { Some(routine) } else { None }
    }

    fn sensor(&self) -> Option<String> {
        self.routine()?.sensor.clone()
    }
}

#[derive(Default)]
pub(super) struct Timeline {
    by_number: BTreeMap<u64, Timed>,
    /// Each one's frame and number, unless it waits for a sensor. Then it is under that one's name.
    order: BTreeSet<(u64, u64)>,
    watchers: BTreeSet<(String, u64)>,
    /// The last number that was given.
    pub last: u64,
    /// All that they will add.
    pub bulk: Bulk,
    /// Those that have gone since the last keyframe, if its world keeps frames.
    pub removed: Option<Vec<(u64, Timed)>>,
}

impl Timeline {
    pub fn len(&self) -> usize {
        self.by_number.len()
    }

    pub fn get(&self, number: u64) -> Option<&Timed> {
        self.by_number.get(&number)
    }

    /// In the order in which they were admitted.
    pub fn iter(&self) -> impl Iterator<Item = (u64, &Timed)> {
        self.by_number.iter().map(|(number, timed)| (*number, timed))
    }

    /// Gives no number up to `last` any more. No world gives half of all that there are, so a greater one is a corrupt file's.
    pub fn skip_to(&mut self, last: u64) {
        self.last = self.last.max(last.min(u64::MAX / 2));
    }

    /// Returns its number.
    pub fn push(&mut self, timed: Timed) -> u64 {
        self.last += 1;
        self.insert(self.last, timed);
        self.last
    }

    pub fn insert(&mut self, number: u64, timed: Timed) {
        self.bulk = self.bulk + Bulk::of(&timed.kind);
        match timed.sensor() {
            Some(sensor) => self.watchers.insert((sensor, number)),
            None => self.order.insert((timed.frame, number)),
        };
        self.by_number.insert(number, timed);
    }

    /// Goes back to when this was the `last` number, and those that have been `removed` since were still there.
    pub fn rewind(&mut self, last: u64, removed: impl Iterator<Item = (u64, Timed)>) {
        // A routine has been removed each time that it was carried out.
        let done = |timed: &Timed| timed.routine().map(|routine| routine.done);
        for (number, timed) in removed {
            if self.get(number).is_none_or(|later| done(&timed) < done(later)) {
                self.remove(number);
                self.insert(number, timed);
            }
        }
        (last + 1..=self.last).for_each(|number| drop(self.remove(number)));
        (self.last, self.removed) = (last, Some(Vec::new()));
    }

    pub fn remove(&mut self, number: u64) -> Option<Timed> {
        let timed = self.by_number.remove(&number)?;
        match timed.sensor() {
            Some(sensor) => self.watchers.remove(&(sensor, number)),
            None => self.order.remove(&(timed.frame, number)),
        };
        self.bulk = self.bulk - Bulk::of(&timed.kind);
        self.removed.iter_mut().for_each(|removed| removed.push((number, timed.clone())));
        Some(timed)
    }

    /// Those for the frame with this index, in order.
    pub fn due(&self, frame: u64) -> impl Iterator<Item = (u64, &Timed)> {
        self.order.range(..(frame + 1, 0)).map(|(_, number)| (*number, &self.by_number[number]))
    }

    pub fn has_watchers(&self) -> bool {
        !self.watchers.is_empty()
    }

    /// The numbers of those that have waited for this `sensor` since before `frame`.
    pub fn watchers(&self, sensor: &str, frame: u64) -> Vec<u64> {
        let all = self.watchers.range((sensor.to_owned(), 0)..=(sensor.to_owned(), u64::MAX));
        all.map(|(_, number)| *number).filter(|number| self.by_number[number].frame < frame).collect()
    }

    pub fn list(&self, after: u64, most: usize) -> Vec<Waiting> {
        let waiting = |(number, timed): (&u64, &Timed)| Waiting {
            number: *number,
            frame: timed.frame + 1,
            command: Command::of(timed.kind.clone()).at(timed.at),
        };
        self.by_number.range(after.saturating_add(1)..).take(most).map(waiting).collect()
    }
}
