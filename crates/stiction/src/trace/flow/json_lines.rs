//! The flow as JSON Lines.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::json;
use smol_str::SmolStr;

use super::Kind;
use super::page::{Counts, Line, Stretch, Style};
use crate::trace::output::Writer;
use crate::trace::record::{Noise, Quantity};

pub(super) struct JsonLines;

#[derive(Serialize)]
struct Row<'a> {
    world: u64,
    frame: u64,
    time: f64,
    kind: &'static str,
    #[serde(flatten)]
    parties: Parties<'a>,
    #[serde(skip_serializing_if = "str::is_empty")]
    says: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<Quantity>,
    #[serde(skip_serializing_if = "str::is_empty")]
    unit: &'a str,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    beaten_by: &'a [SmolStr],
    #[serde(skip_serializing_if = "Option::is_none")]
    sound: Option<Noise<'a>>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Parties<'a> {
    Mail { round: u64, stage: &'a str, from: &'a str, to: &'a str, stamp: &'a str },
    Bodies { bodies: Vec<&'a str> },
}

impl Style for JsonLines {
    fn frame(&mut self, output: &mut Writer, frame: &Stretch, lines: &[Line]) -> io::Result<()> {
        for Line { kind, record, route } in lines {
            let (from, to) = (&*record.body, &*record.other);
            let parties = match kind {
                Kind::Action | Kind::Event | Kind::Sound => {
                    Parties::Bodies { bodies: [from, to].into_iter().filter(|name| !name.is_empty()).collect() }
                }
                _ => Parties::Mail { round: record.round, stage: &record.stage, from, to, stamp: &record.stamp },
            };
            let row = Row {
                world: frame.world,
                frame: frame.last,
                time: frame.last as f64 / frame.rate,
                kind: kind.as_str(),
                parties,
                says: &record.says,
                value: record.quantity(),
                unit: &record.unit,
                beaten_by: route,
                sound: record.sound(),
            };
            serde_json::to_writer(&mut *output, &row)?;
            writeln!(output)?;
        }
        Ok(())
    }

    fn quiet(&mut self, _: &mut Writer, _: &Stretch) -> io::Result<()> {
        Ok(())
    }

    /// Under the keys of the command's own summary.
    fn end(&mut self, output: &mut Writer, counts: Counts) -> io::Result<()> {
        let mut messages = json!({
            "friction": counts.of(Kind::Friction),
            "normal_load": counts.of(Kind::NormalLoad),
            "state_change": counts.of(Kind::StateChange),
            "total": counts.messages(),
        });
        for (kind, _) in Kind::OCCASIONAL.into_iter().filter(|(kind, _)| counts.of(*kind) > 0) {
            messages[kind.as_str()] = counts.of(kind).into();
        }
        let summary = json!({ "messages": messages, "duplicates_dropped": counts.of(Kind::Duplicate) });
        writeln!(output, "{}", json!({ "summary": summary }))
    }
}
