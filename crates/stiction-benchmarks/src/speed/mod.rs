//! Frame times of the three engines on the same generated scenes.

mod overlap;
mod soundness;

use stiction_benchmarks::Result;

use crate::engine::Engine;
use crate::markdown::{self, count, number};
use crate::options::Options;
use crate::peers::Description;
use crate::samples::{interleaved, median};
use soundness::Soundness;

pub fn report(options: &Options) -> Result<()> {
    let engines = Engine::ALL.map(Engine::name);
    markdown::heading("Speed")?;
    markdown::paragraph(&format!(
        "Milliseconds a frame, as the mean and, in brackets, the p99. Each is the median of runs in \
         which the engines take turns. The ratio is Stiction's mean over the faster peer's. The peers have their \
         default settings, with 4 substeps, sleeping on and no damping. {}",
        options.summary(),
    ))?;
    markdown::table(["Scene", "Bodies", "Seconds"].into_iter().chain(engines).chain(["Ratio"]))?;
    let mut outcomes = Vec::new();
    for kind in options.scenes() {
        let bodies = options.bodies_in(kind);
        let scene = options.scene(kind, bodies)?;
        let (description, measures) = (Description::of(&scene)?, Soundness::of(kind));
        // The run is a whole number of frames, and a slider's travel must be reckoned from that.
        let seconds = (scene.seconds().unwrap_or_default() * scene.frame_rate()).round() / scene.frame_rate();
        let runs = interleaved(options.repeats, &Engine::ALL, |engine| {
            let run = engine.run(&scene, options.threads, &[seconds])?;
            let measure = |soundness: &Soundness| soundness.measure(&description, &run.snapshots[0], seconds);
            Ok((run.mean_frame_time, run.p99_frame_time, measures.iter().map(measure).collect::<Vec<_>>()))
        })?;
        let times = runs.each_ref().map(|runs| {
            (median(runs.iter().map(|(mean, ..)| 1e3 * mean)), median(runs.iter().map(|(_, p99, _)| 1e3 * p99)))
        });
        let [ours, rapier, box3d] = times.map(|(mean, _)| mean);
        let ratio = ours / rapier.min(box3d);
        let cells = times.map(|(mean, p99)| format!("{} ({})", number(mean), number(p99)));
        let head = [kind.to_string(), count(bodies), seconds.to_string()];
        markdown::row(head.into_iter().chain(cells).chain([number(ratio)]))?;
        for (index, soundness) in measures.iter().enumerate() {
            let errors = runs.each_ref().map(|runs| runs.iter().map(|(.., errors)| errors[index]).fold(0.0, f64::max));
            outcomes.push((kind, soundness, errors));
        }
    }

    markdown::paragraph(
        "How sound each engine's last frame is, in millimetres and in its worst run. The figures come from the \
         bodies' poses, by the same code for every engine.",
    )?;
    markdown::table(["Scene", "Measure"].into_iter().chain(engines))?;
    for (kind, soundness, errors) in outcomes {
        let cell = |error: f64| if error.is_finite() { format!("{:.1}", 1e3 * error) } else { "lost a body".into() };
        markdown::row([kind.to_string(), soundness.label().to_owned()].into_iter().chain(errors.map(cell)))?;
    }
    Ok(())
}
