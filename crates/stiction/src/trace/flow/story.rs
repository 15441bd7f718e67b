//! The formats that go frame by frame: each world's records are held until its barrier.

use std::collections::BTreeMap;
use std::io::Write;
use std::ops::RangeInclusive;

use super::page::{Counts, Stretch, Style, lines};
use crate::trace::output::Output;
use crate::trace::record::Record;

#[derive(Default)]
struct World {
    records: Vec<Record>,
    /// The frames since the last that had a line.
    quiet: Option<Stretch>,
    rate: f64,
}

pub(super) struct Story {
    pub style: Box<dyn Style>,
    frames: RangeInclusive<u64>,
    worlds: BTreeMap<u64, World>,
    first_world: Option<u64>,
    is_shared: bool,
    counts: Counts,
}

impl Story {
    pub fn new(style: impl Style + 'static, frames: RangeInclusive<u64>) -> Self {
        let (style, worlds, counts) = (Box::new(style), BTreeMap::new(), Counts::default());
        Self { style, frames, worlds, first_world: None, is_shared: false, counts }
    }

    pub fn read(&mut self, record: Record, output: &mut Output) {
        if record.what == "end" {
            return self.end_world(record.world, output);
        }
        self.is_shared |= *self.first_world.get_or_insert(record.world) != record.world;
        let world = self.worlds.entry(record.world).or_default();
        if record.what == "barrier" {
            world.rate = record.rate;
            self.close_frame(record.world, record.frame, output);
        } else {
            world.records.push(record);
        }
    }

    pub fn end(&mut self, output: &mut Output) {
        while let Some(&identity) = self.worlds.keys().next() {
            self.end_world(identity, output);
        }
        output.with(|writer| self.style.end(writer, self.counts));
    }

    fn close_frame(&mut self, identity: u64, number: u64, output: &mut Output) {
        let Some(world) = self.worlds.get_mut(&identity).filter(|_| self.frames.contains(&number)) else { return };
        let frame =
            Stretch { world: identity, is_shared: self.is_shared, first: number, last: number, rate: world.rate };
        let lines = lines(std::mem::take(&mut world.records));
        // Frames in which the world was not traced are not known to be quiet.
        let quiet = world.quiet.take_if(|quiet| !lines.is_empty() || quiet.last + 1 != number);
        if let Some(quiet) = quiet {
            output.with(|writer| self.style.quiet(writer, &quiet));
        }
        if lines.is_empty() {
            world.quiet = Some(Stretch { first: world.quiet.map_or(number, |quiet| quiet.first), ..frame });
        } else {
            self.counts.add(&lines);
            // Flushed, so that a reader sees each frame as it ends.
            output.with(|writer| self.style.frame(writer, &frame, &lines).and_then(|()| writer.flush()));
        }
    }

    fn end_world(&mut self, identity: u64, output: &mut Output) {
        // A world that failed never reached its last barrier.
        if let Some(frame) = self.worlds.get(&identity).and_then(|world| Some(world.records.last()?.frame)) {
            self.close_frame(identity, frame, output);
        }
        if let Some(quiet) = self.worlds.remove(&identity).and_then(|world| world.quiet) {
            output.with(|writer| self.style.quiet(writer, &Stretch { is_shared: self.is_shared, ..quiet }));
        }
    }
}
