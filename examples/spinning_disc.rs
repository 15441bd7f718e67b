//! Draws `v / (R ω)` against time for the discs of the built-in scene `spinning-disc`, as SVG on standard output.

use stiction::{Coordinator, SceneFile};

const RADIUS: f64 = 0.25;
const SECONDS: f64 = 5.0;
const HIGHEST: f64 = 2.0;
const DISCS: [(&str, &str); 3] = [("slider", "#c2410c"), ("even", "#15803d"), ("spinner", "#1d4ed8")];

/// Where a time and a ratio lie in the picture.
fn place(time: f64, ratio: f64) -> (f64, f64) {
    (60.0 + 500.0 * time / SECONDS, 270.0 - 240.0 * ratio / HIGHEST)
}

fn label((x, y): (f64, f64), anchor: &str, colour: &str, text: &str) {
    println!(r#"<text x="{x:.0}" y="{y:.0}" dy="4" text-anchor="{anchor}" fill="{colour}">{text}</text>"#);
}

fn line(points: &[(f64, f64)], style: &str) {
    let points: Vec<String> = points.iter().map(|(x, y)| format!("{x:.1},{y:.1}")).collect();
    println!(r#"<polyline points="{}" fill="none" {style}/>"#, points.join(" "));
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let world = Coordinator::start(SceneFile::built_in("spinning-disc")?.scene()?)?;
    let mut curves = DISCS.map(|_| Vec::new());
    let mut frame = world.step(0).await?;
    while frame.time() < SECONDS {
        for ((name, _), curve) in DISCS.iter().zip(&mut curves) {
            let disc = frame.body(*name)?;
            let rim = RADIUS * disc.angular_velocity().length();
            curve.extend((rim > 0.01).then(|| place(frame.time(), disc.velocity().length() / rim)));
        }
        frame = world.step(2).await?;
    }

    println!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 600 320" font-family="sans-serif" font-size="13">"#
    );
    println!(r#"<rect width="600" height="320" fill="white"/>"#);
    line(&[place(0.0, HIGHEST), place(0.0, 0.0), place(SECONDS, 0.0)], r#"stroke="black""#);
    line(&[place(0.0, 0.653), place(SECONDS, 0.653)], r#"stroke="grey" stroke-dasharray="4""#);
    [0.0, 0.653, 1.0, 2.0].iter().for_each(|ratio| label(place(-0.08, *ratio), "end", "black", &ratio.to_string()));
    (0..=5).for_each(|time| label(place(time.into(), -0.12), "middle", "black", &format!("{time} s")));
    label(place(0.0, HIGHEST + 0.14), "middle", "black", "v / (R ω)");
    for ((name, colour), curve) in DISCS.iter().zip(&curves) {
        line(curve, &format!(r#"stroke="{colour}" stroke-width="2""#));
        curve.get(curve.len() / 4).into_iter().for_each(|(x, y)| label((*x, y - 14.0), "start", colour, name));
    }
    println!("</svg>");
    Ok(())
}
