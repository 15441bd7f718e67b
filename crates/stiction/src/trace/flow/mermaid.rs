//! The flow as a Mermaid sequence diagram. It is held until the end, since its notes span all the bodies.

use std::io::{self, Write};

use smol_str::SmolStr;

use super::Kind;
use super::page::{Counts, Line, Stretch, Style};
use crate::trace::label::label;
use crate::trace::output::Writer;
use crate::words::Subject;

/// Mermaid refuses more than 50,000 characters. This leaves room for the longest row and the closing note.
const MOST_BYTES: usize = 44_000;

/// A longer diagram is too tall to read.
const MOST_ROWS: usize = 400;

/// What a row takes besides its own text, at most.
const ROW_OVERHEAD: usize = 32;

enum Row {
    /// A note over all the bodies.
    Across(String),
    Statement(String),
}

#[derive(Default)]
pub(super) struct Mermaid {
    /// What is said of frames with no line.
    quiet: &'static str,
    /// World, name and label. A body's place here is its identifier, so no name is ever read as syntax.
    participants: Vec<(u64, SmolStr, String)>,
    rows: Vec<Row>,
    bytes: usize,
    /// The frame that did not fit.
    cut: Option<u64>,
}

/// Anything that Mermaid, HTML or KaTeX could take for syntax becomes an entity.
fn escaped(name: &str) -> String {
    let (label, mut text) = (label(name), String::new());
    let keeps_spaces = label.trim() == label;
    for letter in label.chars() {
        if letter.is_alphanumeric() || matches!(letter, '-' | '_' | '.') || letter == ' ' && keeps_spaces {
            text.push(letter);
        } else {
            text += &format!("#{};", u32::from(letter));
        }
    }
    text
}

impl Mermaid {
    pub fn new(quiet: &'static str) -> Self {
        Self { quiet, ..Self::default() }
    }

    fn has_room(&mut self, frame: u64) -> bool {
        if self.rows.len() >= MOST_ROWS || self.bytes >= MOST_BYTES {
            self.cut.get_or_insert(frame);
        }
        self.cut.is_none()
    }

    fn push(&mut self, row: Row) {
        let (Row::Across(text) | Row::Statement(text)) = &row;
        self.bytes += text.len() + ROW_OVERHEAD;
        self.rows.push(row);
    }

    fn participant(&mut self, frame: &Stretch, name: &SmolStr) -> String {
        let known = self.participants.iter().position(|(world, known, _)| *world == frame.world && known == name);
        let place = known.unwrap_or_else(|| {
            let world = if frame.is_shared { format!(" in world {}", frame.world) } else { String::new() };
            let label = escaped(name) + &world;
            self.bytes += label.len() + ROW_OVERHEAD;
            self.participants.push((frame.world, name.clone(), label));
            self.participants.len() - 1
        });
        format!("b{place}")
    }

    fn statement(&mut self, frame: &Stretch, line: &Line) -> String {
        let (record, size) = (&line.record, line.size());
        let (body, says) = (self.participant(frame, &record.body), escaped(&record.says));
        if record.other.is_empty() {
            return format!("Note over {body}: {says} {size}");
        }
        let (other, round) = (self.participant(frame, &record.other), record.round);
        match line.kind {
            Kind::Action | Kind::Event => format!("Note over {body},{other}: {says}"),
            Kind::Sound => format!("Note over {body},{other}: sound of {size}"),
            Kind::Link | Kind::Heat => format!("{body}-->>{other}: {round}. {} {says} {size}", record.kind),
            Kind::Duplicate => format!("{body}--x{other}: {round}. duplicate, {}", line.beaten_by(escaped, " → ")),
            Kind::StateChange | Kind::Signal => format!("{body}-->>{other}: {round}. {says} {size}"),
            _ if matches!(record.subject(), Some(Subject::Load | Subject::Pull)) => {
                format!("{body}->>{other}: {round}. {} {size}", record.kind)
            }
            _ => format!("{body}->>{other}: {round}. {} {size} ({says})", record.kind),
        }
    }
}

impl Style for Mermaid {
    fn frame(&mut self, _: &mut Writer, frame: &Stretch, lines: &[Line]) -> io::Result<()> {
        if self.has_room(frame.last) {
            self.push(Row::Across(frame.heading()));
        }
        for line in lines {
            if !self.has_room(frame.last) {
                break;
            }
            let statement = self.statement(frame, line);
            self.push(Row::Statement(statement));
        }
        Ok(())
    }

    fn quiet(&mut self, _: &mut Writer, frames: &Stretch) -> io::Result<()> {
        if self.has_room(frames.first) {
            self.push(Row::Across(format!("{}: {}", frames.heading(), self.quiet)));
        }
        Ok(())
    }

    fn end(&mut self, output: &mut Writer, _: Counts) -> io::Result<()> {
        if let Some(frame) = self.cut {
            self.push(Row::Across(format!("Cut short in frame {frame}. Choose fewer bodies, kinds or frames.")));
        }
        writeln!(output, "sequenceDiagram")?;
        for (place, (.., label)) in self.participants.iter().enumerate() {
            writeln!(output, "  participant b{place} as {label}")?;
        }
        let all = match self.participants.len() {
            // A note must lie over someone.
            0 => writeln!(output, "  participant b0 as world").map(|()| "b0".to_owned())?,
            1 => "b0".to_owned(),
            count => format!("b0,b{}", count - 1),
        };
        self.rows.iter().try_for_each(|row| match row {
            Row::Across(text) => writeln!(output, "  Note over {all}: {text}"),
            Row::Statement(text) => writeln!(output, "  {}", text.trim_end()),
        })
    }

    fn is_full(&self) -> bool {
        self.cut.is_some()
    }
}
