//! Chrome's trace event format, as Perfetto reads it. A bare array is read even if it has no end.

use std::io::Write;
use std::time::Instant;

use serde::Serialize;
use smol_str::SmolStr;

use crate::trace::output::Output;
use crate::trace::record::{Noise, Quantity, Record};

/// The least nanoseconds between two times. A viewer binds an arrow to the slice around it, which a tie leaves in doubt.
const TICK: u64 = 10;

/// Where an entry is drawn. The format calls a world a process, and a body a thread.
#[derive(Clone, Copy, Default, Serialize)]
pub(super) struct Track {
    pub pid: u64,
    pub tid: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum End {
    Tail,
    Head,
}

#[derive(Default, Serialize)]
pub(super) struct Details<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sort_index: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    frame: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    round: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    other: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    says: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<Quantity>,
    #[serde(skip_serializing_if = "Option::is_none")]
    unit: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    stamp: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sound: Option<Noise<'a>>,
}

impl<'a> Details<'a> {
    pub fn of(record: &'a Record) -> Self {
        let given = |text: &'a SmolStr| Some(text.as_str()).filter(|text| !text.is_empty());
        Self {
            frame: Some(record.frame),
            round: Some(record.round).filter(|round| *round > 0),
            other: given(&record.other),
            says: given(&record.says),
            value: record.quantity(),
            sound: record.sound(),
            unit: given(&record.unit),
            stamp: given(&record.stamp),
            ..Self::default()
        }
    }
}

/// The keys are the format's own. Times are in microseconds.
#[derive(Default, Serialize)]
struct Entry<'a> {
    ph: &'static str,
    cat: &'static str,
    name: &'a str,
    #[serde(flatten)]
    track: Track,
    ts: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    dur: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    bp: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    s: Option<&'static str>,
    args: Details<'a>,
}

fn microseconds(nanoseconds: u64) -> f64 {
    nanoseconds as f64 / 1e3
}

pub(super) struct Chrome {
    pub output: Output,
    started: Instant,
    latest: u64,
    separator: &'static str,
}

impl Chrome {
    pub fn new(mut output: Output) -> Self {
        output.with(|writer| write!(writer, "["));
        Self { output, started: Instant::now(), latest: 0, separator: "\n" }
    }

    /// Nanoseconds of wall time, later than any that it gave before.
    pub fn now(&mut self) -> u64 {
        self.latest = (self.started.elapsed().as_nanos() as u64).max(self.latest + TICK);
        self.latest
    }

    pub fn name_world(&mut self, track: Track, name: &str) {
        self.describe(track, "process_name", Details { name: Some(name), ..Details::default() });
    }

    pub fn name_track(&mut self, track: Track, name: &str) {
        self.describe(track, "thread_name", Details { name: Some(name), ..Details::default() });
        self.describe(track, "thread_sort_index", Details { sort_index: Some(track.tid), ..Details::default() });
    }

    /// From `start` until now.
    pub fn slice(&mut self, track: Track, category: &'static str, name: &str, start: u64, args: Details<'_>) {
        let (ts, dur) = (microseconds(start), Some(microseconds(self.now() - start)));
        self.write(&Entry { ph: "X", cat: category, name, track, ts, dur, args, ..Entry::default() });
    }

    pub fn instant(&mut self, track: Track, category: &'static str, name: &str, args: Details<'_>) {
        let ts = microseconds(self.now());
        self.write(&Entry { ph: "i", cat: category, name, track, ts, s: Some("t"), args, ..Entry::default() });
    }

    /// Draws one end of an arrow in a small slice of this `name`. Perfetto reads the `args` of slices, and not of arrows.
    ///
    /// Both ends have the same `kind` and `id`.
    pub fn arrow(&mut self, track: Track, end: End, [kind, name]: [&str; 2], id: u64, args: Details<'_>) {
        let (start, ts) = (self.now(), microseconds(self.now()));
        // Without `bp`, a head would bind to the next slice and not to the one around it.
        let (ph, bp) = if end == End::Tail { ("s", None) } else { ("f", Some("e")) };
        self.write(&Entry { ph, cat: "mail", name: kind, track, ts, id: Some(id), bp, ..Entry::default() });
        self.slice(track, "mail", name, start, args);
    }

    pub fn end(&mut self) {
        self.output.with(|writer| writeln!(writer, "\n]"));
    }

    fn describe(&mut self, track: Track, name: &str, args: Details<'_>) {
        self.write(&Entry { ph: "M", cat: "__metadata", name, track, args, ..Entry::default() });
    }

    fn write(&mut self, entry: &Entry<'_>) {
        let separator = std::mem::replace(&mut self.separator, ",\n");
        self.output.with(|writer| {
            // In one piece, so that the file never ends inside an entry.
            writer.write_all((separator.to_owned() + &serde_json::to_string(entry)?).as_bytes())
        });
    }
}
