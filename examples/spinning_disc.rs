//! Draws `v / (R ω)` against time for the discs of the built-in scene `spinning-disc`, as SVG on standard output.

use stiction::trace::chart::{Axis, COLOURS, Chart, Curve, Panel};
use stiction::{Coordinator, SceneFile};

const RADIUS: f64 = 0.25;
const SECONDS: f64 = 5.0;
const DISCS: [&str; 3] = ["slider", "even", "spinner"];

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let world = Coordinator::start(SceneFile::built_in("spinning-disc")?.scene()?)?;
    let mut points = DISCS.map(|_| Vec::new());
    let mut frame = world.step(0).await?;
    while frame.time() < SECONDS {
        for (name, points) in DISCS.into_iter().zip(&mut points) {
            let disc = frame.body(name)?;
            let rim = RADIUS * disc.angular_velocity().length();
            points.extend((rim > 0.01).then(|| [frame.time(), disc.velocity().length() / rim]));
        }
        frame = world.step(2).await?;
    }

    let discs =
        DISCS.into_iter().zip(COLOURS).zip(points).map(|((name, colour), points)| Curve::new(name, colour, [points]));
    let limit = Curve::new("0.653", "#555555", [vec![[0.0, 0.653], [SECONDS, 0.653]]]).thin("4");
    let panel =
        Panel { heading: "v / (R ω)".into(), up: Axis::between(0.0, 2.0), curves: discs.chain([limit]).collect() };
    let (title, caption) = ("Discs that slide and spin".into(), "Time (s)".into());
    print!("{}", Chart { title, caption, across: Axis::between(0.0, SECONDS), panels: vec![panel] });
    Ok(())
}
