//! Frames and the summary as JSON Lines.

use std::io::{self, Write};

use serde::{Serialize, Serializer};
use stiction::json::{ContactRow, EventRow, LinkRow, Motion};
use stiction::limits::MAX_EVENTS;
use stiction::{Event, Frame};

use crate::summary::Summary;

#[derive(Serialize)]
struct FrameLine<'a> {
    frame: u64,
    time: f64,
    #[serde(serialize_with = "bodies")]
    bodies: &'a Frame,
    contacts: Vec<ContactRow<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    links: Vec<LinkRow<'a>>,
    events: Vec<EventRow<'a>>,
    #[serde(skip_serializing_if = "is_zero")]
    events_missed: u64,
}

#[derive(Serialize)]
struct SummaryLine {
    summary: Summary,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

fn bodies<Output: Serializer>(frame: &&Frame, output: Output) -> Result<Output::Ok, Output::Error> {
    output.collect_map(frame.bodies().map(|body| (body.name(), Motion::of(body))))
}

/// Holds the events since the last printed frame.
#[derive(Default)]
pub struct Lines {
    events: Vec<Event>,
    missed: u64,
}

impl Lines {
    pub fn read(&mut self, frame: &Frame) {
        let (kept, rest) = frame.events().split_at(frame.events().len().min(MAX_EVENTS - self.events.len()));
        self.events.extend_from_slice(kept);
        self.missed += frame.events_missed() + rest.len() as u64;
    }

    pub fn write_frame(&mut self, output: &mut impl Write, frame: &Frame) -> io::Result<()> {
        let Self { events, missed } = std::mem::take(self);
        let line = FrameLine {
            frame: frame.number(),
            time: frame.time(),
            bodies: frame,
            contacts: frame.contacts().map(ContactRow::of).collect(),
            links: frame.links().map(LinkRow::of).collect(),
            events: events.iter().map(EventRow::of).collect(),
            events_missed: missed,
        };
        serde_json::to_writer(&mut *output, &line)?;
        writeln!(output)
    }
}

pub fn write_summary(output: &mut impl Write, last: &Frame) -> io::Result<()> {
    serde_json::to_writer(&mut *output, &SummaryLine { summary: Summary::of(last) })?;
    writeln!(output)
}
