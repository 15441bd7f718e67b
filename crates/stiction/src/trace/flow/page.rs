//! One frame's lines, in an order that does not depend on the threads, and what each format does with them.

use std::collections::HashMap;
use std::io;

use smol_str::SmolStr;

use super::Kind;
use crate::trace::output::Writer;
use crate::trace::record::{Noise, Quantity, Record};
use crate::trace::text::Figure;
use crate::words::Name;

pub(super) struct Line {
    pub kind: Kind,
    pub record: Record,
    /// For a duplicate: the bodies that the flood had come through, from its start to the one that dropped this.
    pub route: Vec<SmolStr>,
}

/// Lines by [`Kind`].
#[derive(Clone, Copy, Default)]
pub(super) struct Counts([u64; Kind::ALL.len()]);

impl Counts {
    pub fn add(&mut self, lines: &[Line]) {
        lines.iter().for_each(|line| self.0[line.kind as usize] += 1);
    }

    pub fn of(self, kind: Kind) -> u64 {
        self.0[kind as usize]
    }

    pub fn messages(self) -> u64 {
        let usual = self.of(Kind::NormalLoad) + self.of(Kind::Friction) + self.of(Kind::StateChange);
        usual + Kind::OCCASIONAL.iter().map(|(kind, _)| self.of(*kind)).sum::<u64>()
    }
}

/// A run of frames in one world.
#[derive(Clone, Copy)]
pub(super) struct Stretch {
    pub world: u64,
    /// Whether another world shares the output, so that this one must be named.
    pub is_shared: bool,
    pub first: u64,
    pub last: u64,
    pub rate: f64,
    /// The messages that are not shown.
    pub folded: usize,
}

impl Stretch {
    /// Such as `frames 3 to 60, until 1.000 s`.
    pub fn heading(&self) -> String {
        let Self { world, is_shared, first, last, rate, .. } = *self;
        let world = if is_shared { format!("world {world}, ") } else { String::new() };
        let frames = if first == last { format!("frame {last}") } else { format!("frames {first} to {last}") };
        let decimals = if rate > 1000.0 { 4 } else { 3 };
        // A world that stops inside its first frame has told no rate.
        let time = if rate > 0.0 { format!(", until {:.decimals$} s", last as f64 / rate) } else { String::new() };
        format!("{world}{frames}{time}")
    }
}

/// A format that shows frames one after another.
pub(super) trait Style: Send {
    fn frame(&mut self, output: &mut Writer, frame: &Stretch, lines: &[Line]) -> io::Result<()>;

    /// Frames with no line to show.
    fn quiet(&mut self, output: &mut Writer, frames: &Stretch) -> io::Result<()>;

    fn end(&mut self, output: &mut Writer, counts: Counts) -> io::Result<()>;

    fn is_full(&self) -> bool {
        false
    }
}

impl Line {
    /// Such as `9.81 N` or `slide, 72.0 dB at 2000 Hz`, or nothing.
    pub fn size(&self) -> String {
        let Record { vector, unit, .. } = &self.record;
        match (self.record.quantity(), self.record.sound()) {
            (Some(Quantity::Scalar(value)), _) => format!("{} {unit}", Figure(value)),
            (Some(Quantity::Vector(_)), _) => format!("{} {unit}", Figure(vector.length())),
            (None, Some(Noise { kind, loudness, pitch })) => format!("{kind}, {loudness:.1} dB at {pitch:.0} Hz"),
            (None, None) => String::new(),
        }
    }

    /// Such as `9.81 N (0, -9.81, 0)`. A part too small to show in the size reads 0.
    pub fn value(&self) -> String {
        let length = self.record.vector.length();
        if length == 0.0 || matches!(self.record.quantity(), Some(Quantity::Scalar(_))) {
            return self.size();
        }
        let [x, y, z] =
            self.record.vector.to_array().map(|part| Figure(if part.abs() < 1e-3 * length { 0.0 } else { part }));
        format!("{} ({x}, {y}, {z})", self.size())
    }

    /// For a duplicate: what beat it, with names as `show` writes them. A long route loses its middle.
    pub fn beaten_by(&self, show: impl Fn(&str) -> String, arrow: &str) -> String {
        let join = |names: &[SmolStr]| names.iter().map(|name| show(name)).collect::<Vec<_>>().join(arrow);
        match self.route.len() {
            ..=1 if is_shared(&self.record.stamp) => "it had given up by itself".to_owned(),
            ..=1 => "it began that flood".to_owned(),
            2..=8 => format!("beaten by {}", join(&self.route)),
            length => {
                let (start, end) = (join(&self.route[..3]), join(&self.route[length - 3..]));
                format!("beaten by {start}{arrow}({} more){arrow}{end}", length - 6)
            }
        }
    }
}

/// Whether it is the stamp of give-ups.
fn is_shared(stamp: &str) -> bool {
    stamp.rsplit_once('@').is_some_and(|(origin, _)| origin == "world")
}

/// Sorts a frame's records, and gives each duplicate its route.
pub(super) fn lines(mut records: Vec<Record>) -> Vec<Line> {
    // Stable, since one body's records of one round are in order already, as are the coordinator's.
    records.sort_by_cached_key(|record| (if record.what == Name::Event { u64::MAX } else { record.round }, record.id));
    let (mut floods, mut lines) = (HashMap::<SmolStr, Vec<Record>>::new(), Vec::new());
    for record in records {
        match Kind::of(&record) {
            Some(kind @ Kind::Duplicate) => lines.push(Line { kind, route: route(&floods, &record), record }),
            Some(kind) => lines.push(Line { kind, record, route: Vec::new() }),
            None => floods.entry(record.other.clone()).or_default().push(record),
        }
    }
    lines
}

/// Follows back who first brought the flood to whom. Each step goes to an earlier round, so it ends.
fn route(floods: &HashMap<SmolStr, Vec<Record>>, duplicate: &Record) -> Vec<SmolStr> {
    let (mut route, mut body, mut before) = (Vec::new(), &duplicate.other, u64::MAX);
    loop {
        route.push(body.clone());
        let earlier = || floods.get(body).into_iter().flatten().filter(|flood| flood.round < before);
        // A body that gave up under one number of substeps may pass on, or drop, another.
        let alike = || earlier().rfind(|flood| is_shared(&duplicate.stamp) && is_shared(&flood.stamp));
        let Some(flood) = earlier().find(|flood| flood.stamp == duplicate.stamp).or_else(alike) else { break };
        (body, before) = (&flood.body, flood.round);
    }
    route.reverse();
    route
}
