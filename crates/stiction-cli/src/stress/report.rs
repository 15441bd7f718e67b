//! Measurements for a person to read: one in full, or a row for each size of a sweep.

use std::io::{self, Write};

use super::budget::{Measure, USUAL_RATES, allowed_milliseconds};
use super::measure::Measurement;
use crate::text::{Last, columns, counted, grouped};

/// What the sizes of a sweep have in common.
pub fn conditions(run: &Measurement) -> String {
    let resistance = if run.resistance > 0.0 { format!(", resistance {}", run.resistance) } else { String::new() };
    let (frames, threads) = (counted(run.summary.frames, "frame", "frames"), counted(run.threads, "thread", "threads"));
    format!("{frames}, {threads}, seed {}{resistance}", run.seed)
}

pub fn one(output: &mut impl Write, run: &Measurement) -> io::Result<()> {
    let bodies = if run.size == 1 { "body" } else { "bodies" };
    writeln!(output, "{}: {} {bodies}, {}", run.kind, grouped(run.size), conditions(run))?;
    times(output, run)?;
    counts(output, run)?;
    let memory = match run.megabytes().zip(run.kilobytes_a_body()) {
        Some((whole, each)) => format!("{whole:.1} MB, {each:.1} KB a body"),
        None => "not known on this system".to_owned(),
    };
    let [deepest, last] = [run.deepest_overlap, run.final_overlap].map(|metres| metres * 1e3);
    writeln!(
        output,
        "\nRounds           {}, {:.1} a frame",
        grouped(run.summary.rounds),
        run.for_each_frame(run.summary.rounds)
    )?;
    writeln!(output, "Fullest mailbox  {}", counted(run.fullest_mailbox, "envelope", "envelopes"))?;
    writeln!(output, "Peak memory      {memory}")?;
    writeln!(output, "Deepest overlap  {deepest:.2} mm, and {last:.2} mm at the end")?;
    writeln!(output, "At rest          {} at the end", grouped(run.resting))?;
    writeln!(output, "State hash       {}", run.summary.state_hash)
}

fn times(output: &mut impl Write, run: &Measurement) -> io::Result<()> {
    let times = &run.summary.frame_ms;
    let [smooth, floor] = USUAL_RATES.map(|rate| format!("{rate} fps ({:.1} ms)", allowed_milliseconds(rate)));
    let rows = Measure::ALL.map(|measure| {
        let [smooth, floor] = USUAL_RATES.map(|rate| if measure.keeps_up(times, rate) { "met" } else { "MISSED" });
        vec![measure.name().to_owned(), format!("{:.3}", measure.of(times)), smooth.to_owned(), floor.to_owned()]
    });
    columns(output, &["Frame time", "ms", &smooth, &floor], rows, Last::Figures)?;
    let rows = run.phases.iter().map(|phase| {
        let share = if times.mean > 0.0 { 100.0 * phase.ms / times.mean } else { 0.0 };
        vec![phase.name.clone(), format!("{:.3}", phase.ms), format!("{share:.0}%")]
    });
    columns(output, &["Phase", "ms a frame", "share"], rows, Last::Figures)
}

fn counts(output: &mut impl Write, run: &Measurement) -> io::Result<()> {
    let messages = &run.summary.messages;
    let named = messages.normal_load + messages.friction + messages.state_change;
    let rows = [
        ("messages", messages.total),
        ("  normal load", messages.normal_load),
        ("  friction", messages.friction),
        ("  state change", messages.state_change),
        ("  other", messages.total.saturating_sub(named)),
        ("duplicates dropped", run.summary.duplicates_dropped),
        ("wake-ups", run.summary.wake_ups),
        ("solved exactly", run.exact_solves),
        ("relaxed", run.relaxed_solves),
    ];
    let row = |(name, count): (&str, u64)| {
        vec![name.to_owned(), grouped(count), format!("{:.3}", run.for_each_body_and_frame(count))]
    };
    columns(output, &["Work", "in all", "a body a frame"], rows.map(row), Last::Figures)
}

pub fn sweep(output: &mut impl Write, runs: &[Measurement]) -> io::Result<()> {
    let Some(first) = runs.first() else { return Ok(()) };
    writeln!(output, "{}: {}", first.kind, conditions(first))?;
    let header = [
        "Bodies",
        "mean ms",
        "p99 ms",
        "worst ms",
        "µs a body",
        "messages",
        "MB",
        "KB a body",
        "overlap mm",
        "p99 meets",
    ];
    columns(output, &header, runs.iter().map(sweep_row), Last::Words)?;
    writeln!(output, "\nMessages are for each body and frame. Memory is the peak of each size's own process.")
}

fn sweep_row(run: &Measurement) -> Vec<String> {
    let times = &run.summary.frame_ms;
    let memory = |value: Option<f64>| value.map_or_else(|| "-".to_owned(), |value| format!("{value:.1}"));
    let best_rate = USUAL_RATES.into_iter().find(|rate| Measure::P99.keeps_up(times, *rate));
    vec![
        grouped(run.size),
        format!("{:.3}", times.mean),
        format!("{:.3}", times.p99),
        format!("{:.3}", times.max),
        format!("{:.3}", 1e3 * times.mean / run.size as f64),
        format!("{:.2}", run.for_each_body_and_frame(run.summary.messages.total)),
        memory(run.megabytes()),
        memory(run.kilobytes_a_body()),
        format!("{:.2}", 1e3 * run.deepest_overlap),
        best_rate.map_or_else(|| "neither".to_owned(), |rate| format!("{rate} fps")),
    ]
}
