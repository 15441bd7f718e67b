//! The curves as SVG: three panels over one axis of time.

use std::io::{self, Write};

use super::axis::Axis;
use super::curves::{Curves, MOST_NEIGHBOURS};
use super::series::Series;
use crate::trace::label::label;
use crate::trace::output::Writer;
use crate::trace::text::Figure;

const LEFT: f64 = 80.0;
const RIGHT: f64 = 700.0;

/// From Okabe and Ito's palette, which colour-blind readers can tell apart.
const BLUE: &str = "#0072b2";
const GREEN: &str = "#009e73";
const RED: &str = "#d55e00";
const NEIGHBOUR_COLOURS: [&str; MOST_NEIGHBOURS] = ["#e69f00", "#56b4e9", "#cc79a7", "#555555"];

/// A panel whose curves stay under this share of their natural size shows only rounding, and is not blown up.
const NOISE: f64 = 1e-9;

struct Curve<'a> {
    name: String,
    series: &'a Series,
    colour: &'static str,
    /// None for the panel's main curve.
    dashes: Option<&'static str>,
}

impl<'a> Curve<'a> {
    fn main(name: &str, series: &'a Series, colour: &'static str) -> Self {
        Self { name: name.to_owned(), series, colour, dashes: None }
    }

    /// It is left out if it is always zero.
    fn aside(name: &str, series: &'a Series, colour: &'static str, dashes: &'static str) -> Option<Self> {
        (series.peak() > 0.0).then(|| Self { dashes: Some(dashes), ..Self::main(name, series, colour) })
    }

    fn stroke(&self) -> String {
        let (width, dashes) = self.dashes.map_or((2.5, "none"), |dashes| (1.3, dashes));
        format!(r#"fill="none" stroke="{}" stroke-width="{width}" stroke-dasharray="{dashes}""#, self.colour)
    }
}

fn escaped(name: &str) -> String {
    label(name).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

fn text(output: &mut Writer, x: f64, y: f64, anchor: &str, words: &str) -> io::Result<()> {
    writeln!(output, r#"<text x="{x:.1}" y="{y:.1}" text-anchor="{anchor}">{words}</text>"#)
}

pub(super) fn draw(output: &mut Writer, body: &str, curves: &Curves, has_met: bool) -> io::Result<()> {
    let title = escaped(body) + if has_met { "" } else { " took no part in the run" };
    writeln!(output, r#"<svg xmlns="http://www.w3.org/2000/svg" width="960" height="760" viewBox="0 0 960 760""#)?;
    writeln!(output, r##"font-family="Helvetica, Arial, DejaVu Sans, sans-serif" font-size="12" fill="#333">"##)?;
    writeln!(output, r#"<title>{title}</title><rect width="960" height="760" fill="white"/>"#)?;
    writeln!(output, r#"<text x="{LEFT}" y="34" font-size="18">{title}</text>"#)?;

    let neighbours =
        if (2..=MOST_NEIGHBOURS).contains(&curves.neighbours.len()) { &curves.neighbours[..] } else { &[] };
    let summed = if curves.neighbours.len() > 1 { ", summed over contacts" } else { "" };
    let mut loads = vec![Curve::main("normal load", &curves.normal_load, GREEN)];
    for ((name, series), colour) in neighbours.iter().zip(NEIGHBOUR_COLOURS) {
        loads.extend(Curve::aside(&format!("with {}", escaped(name)), series, colour, "none"));
    }
    loads.extend(Curve::aside("elastic impacts", &curves.impact, "#000000", "none"));
    let mut frictions = vec![Curve::main("friction", &curves.friction, RED)];
    frictions.extend(Curve::aside("applied push", &curves.push, BLUE, "none"));
    frictions.extend(Curve::aside("static limit", &curves.static_limit, "#333333", "7 4"));
    frictions.extend(Curve::aside("kinetic limit", &curves.kinetic_limit, "#777777", "2 3"));

    let ([first, last], rate) = curves.frames.map_or(([1, 1], 1.0), |frames| (frames, curves.rate));
    let time = Axis::new([(first as f64 - 1.0) / rate, last as f64 / rate], [LEFT, RIGHT], 10.0);
    let speeds = [Curve::main("speed", &curves.speed, BLUE)];
    let panels = [
        ("Speed (m/s)".to_owned(), &speeds[..], [220.0, 80.0], NOISE),
        (format!("Normal load (N){summed}"), &loads, [430.0, 280.0], 0.0),
        (format!("Friction (N){summed}"), &frictions, [710.0, 490.0], NOISE * curves.normal_load.peak()),
    ];
    for (heading, curves, pixels, noise) in panels {
        let peak = curves.iter().map(|curve| curve.series.peak()).fold(0.0, f64::max);
        let up = Axis::up_to(if peak > noise.max(1e-100) { peak } else { 1.0 }, pixels, (pixels[0] - pixels[1]) / 30.0);
        grid(output, &heading, &time, &up)?;
        // The main curve goes on top.
        for (place, curve) in curves.iter().enumerate().rev() {
            line(output, curve, |(frame, value)| (time.place(frame as f64 / rate), up.place(value)))?;
            key(output, curve, pixels[1] + 8.0 + 18.0 * place as f64, noise)?;
        }
    }
    text(output, (LEFT + RIGHT) / 2.0, 748.0, "middle", "Time (s)")?;
    writeln!(output, "</svg>")
}

fn grid(output: &mut Writer, heading: &str, time: &Axis, up: &Axis) -> io::Result<()> {
    let [bottom, top] = up.pixels;
    writeln!(output, r#"<text x="{LEFT}" y="{}" font-size="14" font-weight="bold">{heading}</text>"#, top - 12.0)?;
    for (x, label) in time.ticks() {
        writeln!(output, r##"<path d="M{x:.1} {top}V{bottom}" stroke="#e4e4e4"/>"##)?;
        text(output, x, bottom + 17.0, "middle", &label)?;
    }
    for (y, label) in up.ticks() {
        writeln!(output, r##"<path d="M{LEFT} {y:.1}H{RIGHT}" stroke="#e4e4e4"/>"##)?;
        text(output, LEFT - 8.0, y + 4.0, "end", &label)?;
    }
    writeln!(output, r##"<path d="M{LEFT} {top}V{bottom}H{RIGHT}" fill="none" stroke="#888"/>"##)
}

fn line(output: &mut Writer, curve: &Curve<'_>, place: impl Fn((u64, f64)) -> (f64, f64)) -> io::Result<()> {
    write!(output, r#"<path aria-label="{}" {} stroke-linejoin="round" d=""#, curve.name, curve.stroke())?;
    for run in curve.series.runs() {
        for (count, (x, y)) in run.iter().copied().map(&place).enumerate() {
            write!(output, "{}{x:.2},{y:.2}", if count == 0 { "M" } else { " " })?;
        }
        // One point alone would draw nothing.
        if run.len() == 1 {
            write!(output, "m-1,0h2")?;
        }
    }
    writeln!(output, r#""/>"#)
}

fn key(output: &mut Writer, curve: &Curve<'_>, y: f64, noise: f64) -> io::Result<()> {
    let peak = Some(curve.series.peak()).filter(|peak| *peak > noise).unwrap_or(0.0);
    writeln!(output, r#"<path d="M{} {y}h24" {}/>"#, RIGHT + 16.0, curve.stroke())?;
    text(output, RIGHT + 46.0, y + 4.0, "start", &format!("{}, up to {}", curve.name, Figure(peak)))
}
