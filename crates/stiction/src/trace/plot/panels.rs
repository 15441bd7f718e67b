//! The curves as a chart, over one axis of time.

use super::curves::{Curves, MOST_NEIGHBOURS};
use super::series::Series;
use crate::trace::chart::{Axis, COLOURS, Chart, Curve, Panel};
use crate::trace::label::label;
use crate::trace::text::Figure;

const NEIGHBOUR_COLOURS: [&str; MOST_NEIGHBOURS] = [COLOURS[3], COLOURS[4], COLOURS[5], "#555555"];

/// A panel whose curves stay under this share of their natural size shows only rounding, and is not blown up.
const NOISE: f64 = 1e-9;

/// A series, its name, its colour, and its dashes unless it is its panel's main one.
type Line<'a> = (&'a Series, String, &'static str, Option<&'static str>);

/// All but the main line are left out if they are always zero.
fn panel(heading: String, mut lines: Vec<Line<'_>>, noise: f64, rate: f64) -> Panel {
    lines.retain(|(series, .., dashes)| dashes.is_none() || series.peak() > 0.0);
    let peak = lines.iter().map(|line| line.0.peak()).fold(0.0, f64::max);
    let curve = |(series, name, colour, dashes): Line<'_>| {
        let runs =
            series.runs().map(|run| run.into_iter().map(|(frame, value)| [frame as f64 / rate, value]).collect());
        let peak = Some(series.peak()).filter(|peak| *peak > noise).unwrap_or(0.0);
        dashes.into_iter().fold(Curve::new(name, colour, runs).remark(format!(", up to {}", Figure(peak))), Curve::thin)
    };
    let up = Axis::up_to(if peak > noise.max(1e-100) { peak } else { 1.0 });
    Panel { heading, up, curves: lines.into_iter().map(curve).collect() }
}

pub(super) fn chart(body: &str, curves: &Curves, has_met: bool) -> Chart {
    let [blue, green, red, ..] = COLOURS;
    let neighbours =
        if (2..=MOST_NEIGHBOURS).contains(&curves.neighbours.len()) { &curves.neighbours[..] } else { &[] };
    let summed = if curves.neighbours.len() > 1 { ", summed over contacts" } else { "" };
    let mut loads: Vec<Line<'_>> = vec![(&curves.normal_load, "normal load".into(), green, None)];
    for ((name, series), colour) in neighbours.iter().zip(NEIGHBOUR_COLOURS) {
        loads.push((series, format!("with {}", label(name)), colour, Some("none")));
    }
    loads.push((&curves.impact, "elastic impacts".into(), "#000000", Some("none")));
    let frictions: Vec<Line<'_>> = vec![
        (&curves.friction, "friction".into(), red, None),
        (&curves.push, "applied push".into(), blue, Some("none")),
        (&curves.static_limit, "static limit".into(), "#333333", Some("7 4")),
        (&curves.kinetic_limit, "kinetic limit".into(), "#777777", Some("2 3")),
    ];
    let ([first, last], rate) = curves.frames.map_or(([1, 1], 1.0), |frames| (frames, curves.rate));
    let spin = panel("Spin (rad/s)".into(), vec![(&curves.spin, "spin".into(), blue, None)], NOISE, rate);
    let mut chart = Chart {
        title: label(body) + if has_met { "" } else { " took no part in the run" },
        caption: "Time (s)".into(),
        across: Axis::between((first as f64 - 1.0) / rate, last as f64 / rate),
        panels: vec![
            panel("Speed (m/s)".into(), vec![(&curves.speed, "speed".into(), blue, None)], NOISE, rate),
            panel(format!("Normal load (N){summed}"), loads, 0.0, rate),
            panel(format!("Friction (N){summed}"), frictions, NOISE * curves.normal_load.peak(), rate),
        ],
    };
    if curves.spin.peak() > NOISE {
        chart.panels.push(spin);
    }
    chart
}
