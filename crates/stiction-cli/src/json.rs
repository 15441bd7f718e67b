//! Frames and the summary as JSON Lines.

use std::io::{self, Write};

use serde::{Serialize, Serializer};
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
struct BodyRow {
    position: [f64; 3],
    rotation: [f64; 4],
    velocity: [f64; 3],
    angular_velocity: [f64; 3],
    resting: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<f64>,
}

#[derive(Serialize)]
struct LinkRow<'a> {
    name: &'a str,
    kind: &'static str,
    bodies: Vec<&'a str>,
    force: [f64; 3],
    torque: [f64; 3],
    extent: f64,
}

#[derive(Serialize)]
struct SoundRow {
    kind: &'static str,
    loudness: f64,
    pitch: f64,
    position: [f64; 3],
}

#[derive(Serialize)]
struct ContactRow<'a> {
    bodies: [&'a str; 2],
    normal_load: f64,
    friction: f64,
    state: &'static str,
}

#[derive(Serialize)]
struct EventRow<'a> {
    frame: u64,
    time: f64,
    kind: &'static str,
    bodies: Vec<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sound: Option<SoundRow>,
}

#[derive(Serialize)]
struct SummaryLine {
    summary: Summary,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

fn bodies<Output: Serializer>(frame: &&Frame, output: Output) -> Result<Output::Ok, Output::Error> {
    output.collect_map(frame.bodies().map(|body| {
        let row = BodyRow {
            position: body.position().to_array(),
            rotation: body.rotation().to_array(),
            velocity: body.velocity().to_array(),
            angular_velocity: body.angular_velocity().to_array(),
            resting: body.is_resting(),
            temperature: body.temperature(),
        };
        (body.name(), row)
    }))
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
        let contacts = frame.contacts().map(|contact| ContactRow {
            bodies: contact.bodies(),
            normal_load: contact.normal_load(),
            friction: contact.friction(),
            state: contact.state().as_str(),
        });
        let events = events.iter().map(|event| EventRow {
            frame: event.frame(),
            time: event.time(),
            kind: event.kind().as_str(),
            bodies: [event.body()].into_iter().chain(event.other()).collect(),
            sound: event.sound().map(|sound| SoundRow {
                kind: sound.kind().as_str(),
                loudness: sound.loudness(),
                pitch: sound.pitch(),
                position: sound.position().to_array(),
            }),
        });
        let links = frame.links().map(|link| LinkRow {
            name: link.name(),
            kind: link.kind().as_str(),
            bodies: [link.bodies().0].into_iter().chain(link.bodies().1).collect(),
            force: link.force().to_array(),
            torque: link.torque().to_array(),
            extent: link.extent(),
        });
        let line = FrameLine {
            frame: frame.number(),
            time: frame.time(),
            bodies: frame,
            contacts: contacts.collect(),
            links: links.collect(),
            events: events.collect(),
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
