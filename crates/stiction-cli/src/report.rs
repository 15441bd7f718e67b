//! The short report of a run, for a person to read.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Write};

use stiction::{BodyKind, BodyState, DVec3, Event, EventKind, Frame, LinkKind, LinkState, SoundKind};

use crate::start::Start;
use crate::summary::Heat;
use crate::text::{Last, columns, counted, milliseconds};

/// Longer lists are cut to this many rows.
const ROWS: usize = 16;

/// Half of the last decimal that is printed.
const SHOWN_AS_ZERO: f64 = 5e-5;

pub struct Report {
    title: String,
    description: Option<String>,
    parameters: Vec<String>,
    /// The frames that had run before, and their seconds.
    resumed: (u64, f64),
    /// Where each body was first seen.
    starts: HashMap<String, DVec3>,
    events: Vec<Event>,
    further_events: u64,
    losses: Vec<Event>,
    sounds: BTreeMap<SoundKind, u64>,
    /// The loudest sound's decibels and time.
    loudest: Option<(f64, f64)>,
}

impl Report {
    pub fn new(title: String, start: &Start) -> Self {
        let scene = &start.scene;
        let description = scene.description().map(printable);
        let parameters = scene.parameters().map(|(name, value)| format!("{}={value}", printable(name))).collect();
        Self {
            title,
            description,
            parameters,
            resumed: (start.done, start.done as f64 / scene.frame_rate()),
            starts: HashMap::new(),
            events: Vec::new(),
            further_events: 0,
            losses: Vec::new(),
            sounds: BTreeMap::new(),
            loudest: None,
        }
    }

    pub fn read(&mut self, frame: &Frame) {
        if frame.number() == self.resumed.0 {
            self.starts = frame.bodies().map(|body| (body.name().to_owned(), body.position())).collect();
        }
        self.further_events += frame.events_missed();
        for event in frame.events() {
            if let Some(sound) = event.sound() {
                *self.sounds.entry(sound.kind()).or_default() += 1;
                if self.loudest.is_none_or(|(loudness, _)| sound.loudness() > loudness) {
                    self.loudest = Some((sound.loudness(), event.time()));
                }
                continue;
            }
            match event.kind() {
                kind if kind.is_loss() => self.losses.push(event.clone()),
                // What touches and rests from the start is the scene, and no news.
                EventKind::ContactBegan | EventKind::Rested if event.frame() == 1 => {}
                _ if self.events.len() < ROWS => self.events.push(event.clone()),
                _ => self.further_events += 1,
            }
        }
    }

    pub fn write(&self, output: &mut impl Write, last: &Frame) -> io::Result<()> {
        writeln!(
            output,
            "{}: {}, {}, {:.3} s",
            printable(&self.title),
            counted(last.bodies().len() as u64, "body", "bodies"),
            counted(last.number(), "frame", "frames"),
            last.time()
        )?;
        if let Some(description) = &self.description {
            writeln!(output, "{description}")?;
        }
        if let (frame @ 1.., time) = self.resumed {
            writeln!(
                output,
                "Resumed after frame {frame}, at {time:.3} s. Events, moves and messages count from there."
            )?;
        }
        if !self.parameters.is_empty() {
            writeln!(output, "Parameters for --set: {}", self.parameters.join(" "))?;
        }
        let event_row = |event: &Event| vec![format!("{:.3} s", event.time()), sentence(event)];
        table(
            output,
            &["Events", ""],
            self.events.iter().map(event_row),
            self.events.len() as u64 + self.further_events,
        )?;
        for (heading, takes_out) in [("Taken out", true), ("Skipped", false)] {
            let losses = || self.losses.iter().filter(|event| event.kind().takes_out() == takes_out);
            table(output, &[heading, ""], losses().map(event_row), losses().count() as u64)?;
        }

        let mut bodies: Vec<&BodyState> = last.bodies().filter(|body| body.kind() != BodyKind::Fixed).collect();
        if bodies.len() > ROWS {
            bodies.sort_by(|left, right| self.moved(right).unwrap_or(0.0).total_cmp(&self.moved(left).unwrap_or(0.0)));
        }
        let rows = bodies.iter().map(|body| self.body_row(body));
        table(
            output,
            &["Bodies", "x (m)", "y (m)", "z (m)", "moved (m)", "speed (m/s)", "state"],
            rows,
            bodies.len() as u64,
        )?;

        let rows = last.contacts().map(|contact| {
            let [upper, lower] = contact.bodies().map(printable);
            vec![
                format!("{upper} on {lower}"),
                figure(contact.normal_load()),
                figure(contact.friction()),
                contact.state().as_str().to_owned(),
            ]
        });
        table(output, &["Contacts", "normal load (N)", "friction (N)", "state"], rows, last.contacts().count() as u64)?;
        write_links(output, last)?;
        write_temperatures(output, last)?;
        writeln!(output)?;
        self.write_sounds(output)?;
        totals(output, last)
    }

    fn write_sounds(&self, output: &mut impl Write) -> io::Result<()> {
        let Some((loudness, time)) = self.loudest else { return Ok(()) };
        let count = |(kind, count): (&SoundKind, &u64)| match kind {
            SoundKind::Slide => counted(*count, "frame of sliding", "frames of sliding"),
            kind => counted(*count, kind.as_str(), &format!("{}s", kind.as_str())),
        };
        let counts: Vec<String> = self.sounds.iter().map(count).collect();
        writeln!(output, "Sounds         {}; the loudest {loudness:.1} dB, at {time:.3} s", counts.join(", "))
    }

    fn moved(&self, body: &BodyState) -> Option<f64> {
        self.starts.get(body.name()).map(|start| start.distance(body.position()))
    }

    fn body_row(&self, body: &BodyState) -> Vec<String> {
        let state = match body {
            _ if body.is_resting() => "at rest",
            _ if body.velocity().length() >= SHOWN_AS_ZERO => "moving",
            _ if body.angular_velocity().length() >= SHOWN_AS_ZERO => "turning",
            _ => "still",
        };
        let [x, y, z] = body.position().to_array().map(figure);
        vec![
            printable(body.name()),
            x,
            y,
            z,
            self.moved(body).map_or_else(|| "-".to_owned(), figure),
            figure(body.velocity().length()),
            state.to_owned(),
        ]
    }
}

/// The most loaded first, if some must be left out.
fn write_links(output: &mut impl Write, last: &Frame) -> io::Result<()> {
    let mut links: Vec<(f64, LinkState<'_>)> = last.links().map(|link| (link.force().length(), link)).collect();
    if links.len() > ROWS {
        links.sort_by(|left, right| right.0.total_cmp(&left.0));
    }
    let rows = links.iter().map(|(force, link)| {
        let extent = match link.kind() {
            LinkKind::Fixed | LinkKind::Gear | LinkKind::SixDof | LinkKind::Apart => "-".to_owned(),
            LinkKind::Hinge | LinkKind::Ball | LinkKind::Wheel => format!("{}°", figure(link.extent())),
            _ => format!("{} m", figure(link.extent())),
        };
        let (first, second) = (printable(link.bodies().0), printable(link.bodies().1.unwrap_or("the world")));
        let joins = format!("{} from {first} to {second}", link.kind().as_str());
        vec![printable(link.name()), figure(*force), figure(link.torque().length()), extent, joins]
    });
    table(output, &["Links", "force (N)", "torque (N·m)", "extent", "kind"], rows, links.len() as u64)
}

/// The hottest first.
fn write_temperatures(output: &mut impl Write, last: &Frame) -> io::Result<()> {
    let mut bodies: Vec<_> = last.bodies().filter_map(|body| Some((body.temperature()?, body))).collect();
    bodies.sort_by(|left, right| right.0.total_cmp(&left.0));
    let rows = bodies.iter().map(|(temperature, body)| {
        vec![
            printable(body.name()),
            figure(*temperature),
            figure(body.heat_gained()),
            figure(body.heat_leaked()),
            String::new(),
        ]
    });
    table(output, &["Temperatures", "°C", "gained (J)", "leaked (J)", ""], rows, bodies.len() as u64)
}

fn totals(output: &mut impl Write, last: &Frame) -> io::Result<()> {
    let counts = last.statistics();
    writeln!(output, "Friction heat  {} J", figure(last.friction_heat()))?;
    if let Some(Heat { gained, leaked }) = Heat::of(last) {
        writeln!(
            output,
            "Heat           {} J gained by bodies, {} J leaked to the air",
            figure(gained),
            figure(leaked)
        )?;
    }
    let others =
        [(counts.link_messages(), "link"), (counts.magnet_messages(), "magnet"), (counts.heat_messages(), "heat")];
    let others: String =
        others.iter().filter(|(count, _)| *count > 0).map(|(count, kind)| format!(", {count} {kind}")).collect();
    writeln!(
        output,
        "Messages       {} ({} normal load, {} friction, {} state change{others}), {} dropped",
        counts.messages(),
        counts.normal_load_messages(),
        counts.friction_messages(),
        counts.state_change_messages(),
        counted(counts.duplicates_dropped(), "duplicate", "duplicates"),
    )?;
    let [mean, longest] = [counts.mean_frame_time(), counts.longest_frame_time()].map(milliseconds);
    writeln!(output, "Frame time     {mean:.3} ms mean, {longest:.3} ms longest")?;
    writeln!(output, "State hash     {:016x}", last.state_hash())
}

pub fn sentence(event: &Event) -> String {
    let (body, other) = (printable(event.body()), printable(event.other().unwrap_or_default()));
    match event.kind() {
        EventKind::ContactBegan => format!("{body} touched {other}"),
        EventKind::ContactEnded => format!("{body} left {other}"),
        EventKind::Slipped => format!("{body} slipped on {other}"),
        EventKind::Stuck => format!("{body} stuck to {other}"),
        EventKind::Entered => format!("{body} entered {other}"),
        EventKind::Exited => format!("{body} exited {other}"),
        EventKind::LinkBroke => format!("the link {} broke", printable(event.detail().unwrap_or_default())),
        EventKind::Rested => format!("{body} came to rest"),
        EventKind::OutOfBounds => format!("{body} went past the limit on distance or speed, and was taken out"),
        EventKind::Failed => format!("{body} reached a state that is not finite, and was taken out"),
        EventKind::CrowdedOut => format!("{body} was near more bodies than the world has room for, and was taken out"),
        EventKind::Skipped => format!("skipped {}", printable(event.detail().unwrap_or_default())),
        EventKind::RecordingFull => printable(event.detail().unwrap_or_default()),
        kind => format!("{body} {}", kind.as_str()),
    }
}

/// Control characters are spelled out, so that a name cannot drive the terminal.
pub fn printable(text: &str) -> String {
    text.chars()
        .map(|letter| if letter.is_control() { letter.escape_default().to_string() } else { letter.to_string() })
        .collect()
}

/// Four decimals, with no sign on a zero.
pub fn figure(value: f64) -> String {
    format!("{:.4}", if value.abs() < SHOWN_AS_ZERO { 0.0 } else { value })
}

/// Writes the first rows of `count` under `header`, or nothing if there are none.
fn table(
    output: &mut impl Write,
    header: &[&str],
    rows: impl Iterator<Item = Vec<String>>,
    count: u64,
) -> io::Result<()> {
    if count == 0 {
        return Ok(());
    }
    columns(output, header, rows.take(ROWS), Last::Words)?;
    match count.saturating_sub(ROWS as u64) {
        0 => Ok(()),
        more => writeln!(output, "  and {more} more; --json lists them"),
    }
}
