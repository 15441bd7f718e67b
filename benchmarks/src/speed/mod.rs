//! Frame times of the three engines on the same generated scenes.

mod overlap;
mod soundness;

use stiction::CrowdKind;
use stiction_benchmarks::Result;

use crate::engine::Engine;
use crate::markdown::{self, count, number, verdict};
use crate::options::Options;
use crate::peers::Description;
use crate::samples::{interleaved, median};
use soundness::Soundness;

/// The most that our mean frame time may be, as a multiple of the faster peer's.
fn target(kind: CrowdKind) -> Option<f64> {
    match kind {
        CrowdKind::BigPyramid | CrowdKind::Warehouse => Some(0.1),
        CrowdKind::Knock | CrowdKind::Pyramids => Some(0.5),
        CrowdKind::Sliders => Some(1.0),
        CrowdKind::Rain => Some(1.5),
        _ => None,
    }
}

pub fn report(options: &Options) -> Result<()> {
    let engines = Engine::ALL.map(Engine::name);
    markdown::heading("Speed")?;
    markdown::paragraph(&format!(
        "Milliseconds a frame with {} bodies, as the mean and, in brackets, the p99. Each is the median of runs in \
         which the engines take turns. The ratio is Stiction's mean over the faster peer's. The peers have their \
         default settings, with 4 substeps, sleeping on and no damping. {}",
        count(options.bodies),
        options.summary(),
    ))?;
    markdown::table(["Scene", "Seconds"].into_iter().chain(engines).chain(["Ratio", "Target"]))?;
    let mut outcomes = Vec::new();
    for kind in options.scenes() {
        let scene = options.scene(kind, options.bodies)?;
        let (description, soundness) = (Description::of(&scene)?, Soundness::of(kind));
        // The run is a whole number of frames, and a slider's travel must be reckoned from that.
        let seconds = (scene.seconds().unwrap_or_default() * scene.frame_rate()).round() / scene.frame_rate();
        let runs = interleaved(options.repeats, &Engine::ALL, |engine| {
            let run = engine.run(&scene, options.threads, &[seconds])?;
            let error = soundness.measure(&description, &run.snapshots[0], seconds);
            Ok((run.mean_frame_time, run.p99_frame_time, error))
        })?;
        let times = runs.each_ref().map(|runs| {
            (median(runs.iter().map(|(mean, ..)| 1e3 * mean)), median(runs.iter().map(|(_, p99, _)| 1e3 * p99)))
        });
        let [ours, rapier, box3d] = times.map(|(mean, _)| mean);
        let ratio = ours / rapier.min(box3d);
        let target = target(kind).map_or("none".to_owned(), |most| format!("{most}, {}", verdict(ratio <= most)));
        let cells = times.map(|(mean, p99)| format!("{} ({})", number(mean), number(p99)));
        markdown::row([kind.to_string(), seconds.to_string()].into_iter().chain(cells).chain([number(ratio), target]))?;
        let errors = runs.map(|runs| runs.into_iter().map(|(.., error)| error).fold(0.0, f64::max));
        outcomes.push((kind, soundness, errors));
    }

    markdown::paragraph(
        "How sound each engine's last frame is, in millimetres and in its worst run. The boxes are a metre wide. The \
         figures come from the bodies' poses, by the same code for every engine.",
    )?;
    markdown::table(["Scene", "Measure"].into_iter().chain(engines))?;
    for (kind, soundness, errors) in outcomes {
        let cell = |error: f64| if error.is_finite() { format!("{:.1}", 1e3 * error) } else { "lost a body".into() };
        markdown::row([kind.to_string(), soundness.label().to_owned()].into_iter().chain(errors.map(cell)))?;
    }
    Ok(())
}
