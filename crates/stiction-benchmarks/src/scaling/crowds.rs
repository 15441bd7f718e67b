//! The figures that come from the statistics of whole runs.

use stiction::{CrowdKind, Statistics};
use stiction_benchmarks::{Result, run};

use super::row::Row;
use crate::markdown::{count, number};
use crate::options::Options;
use crate::samples::{interleaved, median};

/// Milliseconds a frame.
#[derive(Clone, Copy)]
struct Times {
    mean: f64,
    p99: f64,
}

/// The median times of one kind of scene, for each number of bodies and of threads.
fn times<const COUNT: usize>(
    options: &Options,
    kind: CrowdKind,
    settings: [(usize, usize); COUNT],
) -> Result<[Times; COUNT]> {
    let runs = interleaved(options.repeats, &settings, |&(bodies, threads)| {
        Ok(*run(options.scene(kind, bodies)?, threads)?.statistics())
    })?;
    Ok(runs.map(|runs| {
        let [mean, p99] = [Statistics::mean_frame_time, Statistics::p99_frame_time]
            .map(|time| median(runs.iter().map(|run| 1e3 * time(run).as_secs_f64())));
        Times { mean, p99 }
    }))
}

pub fn threads(options: &Options) -> Result<Vec<Row>> {
    let [one, two] = times(options, CrowdKind::Rain, [(options.bodies(), 1), (options.bodies(), 2)])?;
    let what = format!("Speed on 2 threads over that on 1, in rain of {}", count(options.bodies()));
    let readings = format!("{} ms a frame against {}", number(two.mean), number(one.mean));
    Ok(vec![Row::new(what, one.mean / two.mean, "×").with(readings)])
}

pub fn p99(options: &Options) -> Result<Vec<Row>> {
    let [Times { mean, p99 }] = times(options, CrowdKind::Rain, [(options.bodies(), options.threads)])?;
    let what = format!("The p99 frame over the mean, in rain of {}", count(options.bodies()));
    let readings = format!("{} ms against {}", number(p99), number(mean));
    Ok(vec![Row::new(what, p99 / mean, "×").with(readings)])
}

/// The mean alone would not show whether the rate stays up when the heap is at its busiest.
pub fn frame_rate(options: &Options) -> Result<Vec<Row>> {
    let bodies = 2 * options.bodies();
    let [Times { mean, p99 }] = times(options, CrowdKind::Rain, [(bodies, options.threads)])?;
    let row = |(frame, time): (&str, f64)| {
        let what = format!("Frames a second in rain of {}, at the {frame} frame", count(bodies));
        Row::new(what, 1e3 / time, "")
    };
    Ok([("mean", mean), ("p99", p99)].map(row).into())
}

/// One run is enough, since the counts do not depend on timing.
pub fn messages(options: &Options) -> Result<Vec<Row>> {
    let row = |kind| {
        let last = run(options.scene(kind, options.bodies())?, options.threads)?;
        let each = last.statistics().messages() as f64 / (options.bodies() as f64 * last.number() as f64);
        let what = format!("Messages a body a frame, in {kind} of {}", count(options.bodies()));
        Ok(Row::new(what, each, ""))
    };
    [CrowdKind::Sliders, CrowdKind::Pyramids, CrowdKind::Rain].into_iter().map(row).collect()
}

pub fn growth(options: &Options) -> Result<Vec<Row>> {
    let row = |kind| {
        let sizes = [1, 10].map(|multiple| multiple * options.bodies_in(kind));
        let times = times(options, kind, sizes.map(|bodies| (bodies, options.threads)))?;
        let [small, large] = [0, 1].map(|index| 1e3 * times[index].mean / sizes[index] as f64);
        let what = format!("Time a body with {} over that with {}, in {kind}", count(sizes[1]), count(sizes[0]));
        let readings = format!("{} µs a frame against {}", number(large), number(small));
        Ok(Row::new(what, large / small, "×").with(readings))
    };
    options.scenes().into_iter().map(row).collect()
}
