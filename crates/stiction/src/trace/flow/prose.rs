//! The flow as text.

use std::io::{self, Write};

use super::Kind;
use super::page::{Counts, Line, Stretch, Style};
use crate::trace::output::Writer;
use crate::trace::text::Plain;

/// A longer cell pushes its own line aside, and no other.
const WIDEST_COLUMN: usize = 48;

pub(super) struct Prose {
    /// What is said of frames with no line.
    pub quiet: &'static str,
}

fn messages(count: usize) -> String {
    format!("{count} {}", if count == 1 { "message" } else { "messages" })
}

fn cells(line: &Line) -> [String; 5] {
    let record = &line.record;
    let (route, stamp) =
        (format!("{} -> {}", Plain(&record.body), Plain(&record.other)), Plain(&record.stamp).to_string());
    match line.kind {
        Kind::Action | Kind::Event | Kind::Sound => Default::default(),
        Kind::Duplicate => {
            let beaten = line.beaten_by(|name| Plain(name).to_string(), " -> ");
            [route, "duplicate".to_owned(), "dropped".to_owned(), stamp, beaten]
        }
        _ => [route, record.kind.to_string(), record.says.to_string(), stamp, line.value()],
    }
}

impl Style for Prose {
    fn frame(&mut self, output: &mut Writer, frame: &Stretch, lines: &[Line]) -> io::Result<()> {
        let folded = if frame.folded > 0 { format!(", with {} folded", messages(frame.folded)) } else { String::new() };
        writeln!(output, "{}{folded}", frame.heading())?;
        let rows: Vec<_> = lines.iter().map(cells).collect();
        let widths = [0, 1, 2, 3]
            .map(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0).min(WIDEST_COLUMN));
        let mut round = None;
        for (line @ Line { record, .. }, row) in lines.iter().zip(&rows) {
            let (body, other, says) = (Plain(&record.body), Plain(&record.other), &record.says);
            match line.kind {
                Kind::Action if record.unit.is_empty() => writeln!(output, "  action on {body}: {says}")?,
                Kind::Action => writeln!(output, "  action on {body}: {says} {}", line.value())?,
                Kind::Event if record.other.is_empty() => writeln!(output, "  event of {body}: {says}")?,
                Kind::Event => writeln!(output, "  event of {body} and {other}: {says}")?,
                Kind::Sound => writeln!(output, "  sound of {body} on {other}: {}", line.size())?,
                _ => {
                    if round.replace(record.round) != Some(record.round) {
                        writeln!(output, "  round {}, {}", record.round, record.stage)?;
                    }
                    let padded = if row[4].is_empty() { 3 } else { 4 };
                    write!(output, "    ")?;
                    for (cell, width) in row.iter().zip(widths).take(padded) {
                        write!(output, "{cell:width$}  ")?;
                    }
                    writeln!(output, "{}", row[padded])?;
                }
            }
        }
        Ok(())
    }

    fn quiet(&mut self, output: &mut Writer, frames: &Stretch) -> io::Result<()> {
        match frames.folded {
            0 => writeln!(output, "{}: {}", frames.heading(), self.quiet),
            count => writeln!(output, "{}: {} that changed little", frames.heading(), messages(count)),
        }
    }

    fn end(&mut self, output: &mut Writer, counts: Counts) -> io::Result<()> {
        let [loads, frictions, changes, duplicates] =
            [Kind::NormalLoad, Kind::Friction, Kind::StateChange, Kind::Duplicate].map(|kind| counts.of(kind));
        let mut kinds = format!("{loads} NormalLoad, {frictions} Friction, {changes} StateChange");
        for (kind, name) in Kind::OCCASIONAL.into_iter().filter(|(kind, _)| counts.of(*kind) > 0) {
            kinds += &format!(", {} {name}", counts.of(kind));
        }
        writeln!(output, "messages: {} ({kinds}); duplicates dropped: {duplicates}", counts.messages())
    }
}
