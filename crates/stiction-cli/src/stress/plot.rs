//! A sweep as SVG: frame times and peak memory against size, on logarithmic axes.

use super::budget::{Measure, USUAL_RATES, allowed_milliseconds};
use super::measure::Measurement;
use super::report::conditions;
use crate::text::grouped;

const TOP: f64 = 100.0;
const BOTTOM: f64 = 400.0;

/// From Okabe and Ito's palette, which colour-blind readers can tell apart.
const COLOURS: [&str; 3] = ["#0072b2", "#e69f00", "#cc79a7"];
const MEMORY_COLOUR: &str = "#009e73";

/// A logarithmic axis has no zero, so less is drawn as this.
const LEAST: f64 = 1e-4;

pub fn draw(runs: &[Measurement]) -> String {
    let mut runs: Vec<&Measurement> = runs.iter().collect();
    runs.sort_by_key(|run| run.size);
    let title = runs.first().map(|run| format!("{}: {}", run.kind, conditions(run))).unwrap_or_default();
    let parts = [
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="960" height="460" viewBox="0 0 960 460""#.to_owned(),
        r##"font-family="Helvetica, Arial, DejaVu Sans, sans-serif" font-size="12" fill="#333">"##.to_owned(),
        format!(r#"<title>{title}</title><rect width="960" height="460" fill="white"/>"#),
        format!(r#"<text x="70" y="40" font-size="18">{title}</text>"#),
        frame_times(&runs),
        memory(&runs),
        "</svg>\n".to_owned(),
    ];
    parts.join("\n")
}

fn frame_times(runs: &[&Measurement]) -> String {
    let series = Measure::ALL
        .map(|measure| runs.iter().map(|run| (run.size as f64, measure.of(&run.summary.frame_ms))).collect::<Vec<_>>());
    let values = series.iter().flatten().map(|point| point.1).chain(USUAL_RATES.map(allowed_milliseconds));
    let (left, right) = (70.0, 520.0);
    let panel = Panel::new(runs, values, left, right);
    let mut parts = vec![panel.grid("Frame time (ms)")];
    for rate in USUAL_RATES {
        let y = panel.up.place(allowed_milliseconds(rate));
        parts.push(format!(r##"<path d="M{left} {y:.1}H{right}" stroke="#555" stroke-dasharray="5 4"/>"##));
        parts.push(text(right + 6.0, y + 4.0, "start", &format!("{rate} fps")));
    }
    for (place, ((measure, points), colour)) in Measure::ALL.into_iter().zip(&series).zip(COLOURS).enumerate() {
        let x = right - 175.0 + 65.0 * place as f64;
        // In a short run the worst frame is the p99 too, and a solid line would hide that one.
        let dashes = if matches!(measure, Measure::Worst) { "6 5" } else { "none" };
        parts.push(format!(r#"<g stroke-dasharray="{dashes}">{}</g>"#, panel.curve(points, colour)));
        parts.push(dot(x, TOP - 20.0, colour));
        parts.push(text(x + 9.0, TOP - 16.0, "start", measure.name()));
    }
    parts.join("\n")
}

fn memory(runs: &[&Measurement]) -> String {
    let points: Vec<_> = runs.iter().filter_map(|run| Some((run.size as f64, run.megabytes()?))).collect();
    if points.is_empty() {
        return String::new();
    }
    let panel = Panel::new(runs, points.iter().map(|point| point.1), 650.0, 920.0);
    [panel.grid("Peak memory (MB)"), panel.curve(&points, MEMORY_COLOUR)].join("\n")
}

fn text(x: f64, y: f64, anchor: &str, words: &str) -> String {
    format!(r#"<text x="{x:.1}" y="{y:.1}" text-anchor="{anchor}">{words}</text>"#)
}

fn dot(x: f64, y: f64, colour: &str) -> String {
    format!(r#"<circle cx="{x:.1}" cy="{y:.1}" r="3.5" fill="{colour}"/>"#)
}

struct Panel {
    across: Axis,
    up: Axis,
}

impl Panel {
    fn new(runs: &[&Measurement], values: impl Iterator<Item = f64>, left: f64, right: f64) -> Self {
        let sizes = runs.iter().map(|run| run.size as f64);
        Self { across: Axis::new(sizes, [left, right], 52.0), up: Axis::new(values, [BOTTOM, TOP], 20.0) }
    }

    fn grid(&self, heading: &str) -> String {
        let [left, right] = self.across.pixels;
        let mut parts = vec![
            format!(r#"<text x="{left}" y="{}" font-size="14" font-weight="bold">{heading}</text>"#, TOP - 16.0),
            text((left + right) / 2.0, BOTTOM + 40.0, "middle", "Bodies"),
        ];
        for (x, label) in self.across.ticks() {
            parts.push(format!(r##"<path d="M{x:.1} {TOP}V{BOTTOM}" stroke="#e4e4e4"/>"##));
            parts.push(text(x, BOTTOM + 19.0, "middle", &label));
        }
        for (y, label) in self.up.ticks() {
            parts.push(format!(r##"<path d="M{left} {y:.1}H{right}" stroke="#e4e4e4"/>"##));
            parts.push(text(left - 8.0, y + 4.0, "end", &label));
        }
        parts.push(format!(r##"<path d="M{left} {TOP}V{BOTTOM}H{right}" fill="none" stroke="#888"/>"##));
        parts.join("\n")
    }

    fn curve(&self, points: &[(f64, f64)], colour: &str) -> String {
        let places = points.iter().map(|(size, value)| (self.across.place(*size), self.up.place(*value)));
        let corners: Vec<String> = places.clone().map(|(x, y)| format!("{x:.1},{y:.1}")).collect();
        let line =
            format!(r#"<polyline points="{}" fill="none" stroke="{colour}" stroke-width="2"/>"#, corners.join(" "));
        places.fold(line, |curve, (x, y)| curve + &dot(x, y, colour))
    }
}

/// It runs between two steps of the series 1, 2, 5, 10 and so on, in which 1 is step 0.
struct Axis {
    steps: [i32; 2],
    pixels: [f64; 2],
    /// The pixels that a label needs.
    room: f64,
}

fn step_value(step: i32) -> f64 {
    [1.0, 2.0, 5.0][step.rem_euclid(3) as usize] * 10_f64.powi(step.div_euclid(3))
}

impl Axis {
    fn new(values: impl Iterator<Item = f64>, pixels: [f64; 2], room: f64) -> Self {
        let (least, most) = values.fold((f64::MAX, LEAST), |(least, most), value| (least.min(value), most.max(value)));
        let steps = -12..=36;
        let low = steps.clone().rfind(|step| step_value(*step) <= least).unwrap_or(*steps.start());
        let high = steps.clone().find(|step| step_value(*step) >= most).unwrap_or(*steps.end());
        Self { steps: [low, high.max(low + 1)], pixels, room }
    }

    fn place(&self, value: f64) -> f64 {
        let ([low, high], [start, end]) = (self.steps.map(step_value), self.pixels);
        start + (end - start) * (value.max(LEAST) / low).ln() / (high / low).ln()
    }

    /// Every step if the labels have room, or else the powers of ten that do.
    fn ticks(&self) -> impl Iterator<Item = (f64, String)> {
        let gap = |stride: i32| (self.place(step_value(stride)) - self.place(1.0)).abs();
        let stride = [1, 3].into_iter().find(|stride| gap(*stride) >= self.room).unwrap_or(6);
        (self.steps[0]..=self.steps[1]).filter(move |step| step % stride == 0).map(|step| {
            let (value, decimals) = (step_value(step), step.div_euclid(3).unsigned_abs() as usize);
            (self.place(value), if step < 0 { format!("{value:.decimals$}") } else { grouped(value as u64) })
        })
    }
}
