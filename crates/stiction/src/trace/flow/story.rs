//! The formats that go frame by frame: each world's records are held until its barrier.

use std::collections::BTreeMap;
use std::io::Write;
use std::ops::RangeInclusive;

use super::fold::Fold;
use super::page::{Counts, Stretch, Style, lines};
use crate::trace::output::Output;
use crate::trace::record::Record;
use crate::words::Name;

#[derive(Default)]
struct World {
    records: Vec<Record>,
    /// The frames since the last that had a line.
    quiet: Option<Stretch>,
    rate: f64,
    fold: Fold,
}

pub(super) struct Story {
    pub style: Box<dyn Style>,
    frames: RangeInclusive<u64>,
    worlds: BTreeMap<u64, World>,
    first_world: Option<u64>,
    is_shared: bool,
    counts: Counts,
    is_folded: bool,
}

impl Story {
    pub fn new(style: impl Style + 'static, frames: RangeInclusive<u64>) -> Self {
        let (style, worlds, counts) = (Box::new(style), BTreeMap::new(), Counts::default());
        Self { style, frames, worlds, first_world: None, is_shared: false, counts, is_folded: false }
    }

    pub fn folded(self, is_folded: bool) -> Self {
        Self { is_folded, ..self }
    }

    pub fn read(&mut self, record: Record, output: &mut Output) {
        if record.what == Name::End {
            return self.end_world(record.world, output);
        }
        self.is_shared |= *self.first_world.get_or_insert(record.world) != record.world;
        let world = self.worlds.entry(record.world).or_default();
        if record.what == Name::Barrier {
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
        let all = lines(std::mem::take(&mut world.records));
        self.counts.add(&all);
        let (count, lines) = (all.len(), if self.is_folded { world.fold.settle(number, all) } else { all });
        let (is_shared, rate, folded) = (self.is_shared, world.rate, count - lines.len());
        let frame = Stretch { world: identity, is_shared, first: number, last: number, rate, folded };
        // Frames in which the world was not traced are not known to be quiet.
        let has_ended = |quiet: &mut Stretch| quiet.last + 1 != number || (quiet.folded == 0) != (folded == 0);
        let quiet = world.quiet.take_if(|quiet| !lines.is_empty() || has_ended(quiet));
        if let Some(quiet) = quiet {
            output.with(|writer| self.style.quiet(writer, &quiet));
        }
        if lines.is_empty() {
            let joined = |quiet: Stretch| Stretch { first: quiet.first, folded: quiet.folded + folded, ..frame };
            world.quiet = Some(world.quiet.map_or(frame, joined));
        } else {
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
