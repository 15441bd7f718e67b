//! What became of a body in one run of a sweep, and the table, CSV and plot of all runs.

use std::io::{self, Write};

use stiction::trace::chart::{Axis, COLOURS, Chart, Curve, Panel};
use stiction::{BodyState, DQuat, DVec3};

use super::variation::Variation;
use crate::report::{figure, printable};
use crate::table::as_text;
use crate::text::{Last, columns};

/// Each figure's name and unit.
const FIGURES: [(&str, &str); 6] =
    [("x", "m"), ("y", "m"), ("z", "m"), ("moved", "m"), ("turned", "°"), ("speed", "m/s")];

pub struct Outcome<'a> {
    /// Of the variations, in order.
    values: &'a [&'a str],
    body: &'a str,
    figures: [Option<f64>; FIGURES.len()],
    state: &'static str,
}

impl<'a> Outcome<'a> {
    pub fn of(values: &'a [&'a str], body: &'a str, start: Option<(DVec3, DQuat)>, end: Option<&BodyState>) -> Self {
        let Some(end) = end else { return Self { values, body, figures: [None; 6], state: "gone" } };
        let [x, y, z] = end.position().to_array().map(Some);
        let moved = start.map(|(position, _)| position.distance(end.position()));
        let turned = start.map(|(_, rotation)| rotation.angle_between(end.rotation()).to_degrees());
        let state = if end.is_resting() { "at rest" } else { "awake" };
        Self { values, body, figures: [x, y, z, moved, turned, Some(end.velocity().length())], state }
    }

    fn cells(&self, text: fn(&str) -> String, number: fn(f64) -> String) -> Vec<String> {
        let value =
            |value: &&str| if value.parse().is_ok_and(f64::is_finite) { (*value).to_owned() } else { text(value) };
        let figures = self.figures.map(|figure| figure.map(number).unwrap_or_default());
        self.values.iter().map(value).chain([text(self.body)]).chain(figures).chain([self.state.to_owned()]).collect()
    }
}

fn header(variations: &[Variation], text: fn(&str) -> String, figures: [String; FIGURES.len()]) -> Vec<String> {
    let keys = variations.iter().map(|variation| text(&variation.key));
    keys.chain(["body".to_owned()]).chain(figures).chain(["state".to_owned()]).collect()
}

pub fn write_table(output: &mut impl Write, variations: &[Variation], outcomes: &[Outcome<'_>]) -> io::Result<()> {
    let header = header(variations, printable, FIGURES.map(|(name, unit)| format!("{name} ({unit})")));
    let header: Vec<&str> = header.iter().map(String::as_str).collect();
    columns(output, &header, outcomes.iter().map(|outcome| outcome.cells(printable, figure)), Last::Words)
}

pub fn csv(variations: &[Variation], outcomes: &[Outcome<'_>]) -> io::Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(header(variations, as_text, FIGURES.map(|(name, _)| name.to_owned())))?;
    for outcome in outcomes {
        writer.write_record(outcome.cells(as_text, |number| number.to_string()))?;
    }
    writer.into_inner().map_err(csv::IntoInnerError::into_error)
}

/// Refuses what [`plot`] cannot draw.
pub fn check_plot(across: &Variation, runs: usize, bodies: usize) -> Result<(), String> {
    if let Some(value) = across.values.iter().find(|value| !value.parse().is_ok_and(f64::is_finite)) {
        return Err(format!("the first --vary runs along the axis, and {value:?} is not a number"));
    }
    match runs / across.values.len() * bodies {
        curves if curves > COLOURS.len() => Err(format!("draws up to {} curves, and this has {curves}", COLOURS.len())),
        _ => Ok(()),
    }
}

/// Against the first variation, with a curve for each body and each combination of the others.
pub fn plot(title: String, variations: &[Variation], outcomes: &[Outcome<'_>]) -> String {
    let curves = outcomes.len() / variations[0].values.len();
    let across = |outcome: &Outcome<'_>| outcome.values[0].parse::<f64>().ok();
    let panel = |place: usize| {
        let curve = |(first, colour): (usize, &'static str)| {
            let own = outcomes[first..].iter().step_by(curves);
            let mut points: Vec<_> = own.filter_map(|run| Some([across(run)?, run.figures[place]?])).collect();
            points.sort_by(|one, other| one[0].total_cmp(&other[0]));
            let others = variations.iter().zip(outcomes[first].values).skip(1);
            let settings = others.map(|(variation, value)| format!("{}={value}", variation.key));
            let words: Vec<String> = [outcomes[first].body.to_owned()].into_iter().chain(settings).collect();
            Curve::new(words.join(" "), colour, [points])
        };
        // Rounding is not to fill a panel in which nothing moves.
        let peak = outcomes.iter().filter_map(|outcome| outcome.figures[place]).fold(0.01, f64::max);
        let heading = format!("{} ({})", FIGURES[place].0, FIGURES[place].1);
        Panel { heading, up: Axis::up_to(peak), curves: (0..curves).zip(COLOURS).map(curve).collect() }
    };
    let [low, high] = [f64::min, f64::max].map(|pick| outcomes.iter().filter_map(across).reduce(pick).unwrap_or(0.0));
    let across = Axis::between(low, if high > low { high } else { low + low.abs().max(1.0) });
    Chart { title, caption: variations[0].key.clone(), across, panels: (3..6).map(panel).collect() }.to_string()
}
