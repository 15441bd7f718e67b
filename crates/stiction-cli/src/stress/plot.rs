//! A sweep as SVG: frame times and peak memory against size, on logarithmic axes.

use stiction::trace::chart::{Axis, COLOURS, Chart, Curve, Panel};

use super::budget::{Measure, USUAL_RATES, allowed_milliseconds};
use super::measure::Measurement;
use super::report::conditions;

pub fn draw(runs: &[Measurement]) -> String {
    let mut runs: Vec<&Measurement> = runs.iter().collect();
    runs.sort_by_key(|run| run.size);
    let points = |value: &dyn Fn(&Measurement) -> Option<f64>| -> Vec<[f64; 2]> {
        runs.iter().filter_map(|run| Some([run.size as f64, value(run)?])).collect()
    };
    let axis = |series: &[Vec<[f64; 2]>]| Axis::logarithmic(series.iter().flatten().map(|point| point[1]));

    let times = Measure::ALL.map(|measure| points(&|run| Some(measure.of(&run.summary.frame_ms))));
    let budgets = USUAL_RATES.map(|rate| points(&|_| Some(allowed_milliseconds(rate))));
    let up = axis(&[&times[..], &budgets[..]].concat());
    let times = Measure::ALL
        .into_iter()
        .zip(times)
        .zip(COLOURS)
        .map(|((measure, points), colour)| Curve::new(measure.name(), colour, [points]));
    let budgets = USUAL_RATES.into_iter().zip(budgets).zip(["7 4", "2 3"].into_iter().cycle());
    let budgets =
        budgets.map(|((rate, points), dashes)| Curve::new(format!("{rate} fps"), "#555555", [points]).thin(dashes));
    let mut panels = vec![Panel { heading: "Frame time (ms)".into(), up, curves: times.chain(budgets).collect() }];

    let memory = [points(&Measurement::megabytes)];
    if !memory[0].is_empty() {
        let (up, curves) = (axis(&memory), vec![Curve::new("peak memory", COLOURS[3], memory)]);
        panels.push(Panel { heading: "Peak memory (MB)".into(), up, curves });
    }
    let title = runs.first().map(|run| format!("{}: {}", run.kind, conditions(run))).unwrap_or_default();
    let across = Axis::logarithmic(runs.iter().map(|run| run.size as f64));
    Chart { title, caption: "Bodies".into(), across, panels }.to_string()
}
