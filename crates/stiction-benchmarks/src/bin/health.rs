//! Times the health route of `stiction serve` while a rain runs flat out.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::Parser;
use serde_json::json;
use stiction_benchmarks::Result;
use stiction_benchmarks::served::{PROGRAM, Served};

const INTERVAL: Duration = Duration::from_millis(5);

#[derive(Parser)]
struct Arguments {
    /// The stiction command, from a release build
    #[arg(default_value = PROGRAM)]
    program: PathBuf,
    #[arg(long, default_value_t = 5000)]
    bodies: usize,
    /// Seconds of wall time, with the rain running
    #[arg(long, default_value_t = 20)]
    seconds: u32,
}

/// Prints a row.
fn measure(served: &Served, label: &str, seconds: u32) -> Result<()> {
    let (started, mut free, mut times) = (Instant::now(), Instant::now(), Vec::new());
    for turn in 0..(Duration::from_secs(seconds.max(1).into()).div_duration_f64(INTERVAL) as u32) {
        let due = started + INTERVAL * turn;
        std::thread::sleep(due.saturating_duration_since(Instant::now()));
        // One that had to wait for a slow answer counts from when it was due, or a long stall would count only once.
        let sent = if free > due { due } else { Instant::now() };
        served.ask("/health", None)?;
        free = Instant::now();
        times.push((free - sent).as_secs_f64() * 1e3);
    }
    times.sort_by(f64::total_cmp);
    let [median, p99, longest] = [times.len() / 2, times.len() / 100, 0].map(|slower| times[times.len() - 1 - slower]);
    println!("| {label} | {} | {median:.2} | {p99:.2} | {longest:.2} |", times.len());
    Ok(())
}

fn main() -> Result<()> {
    let Arguments { program, bodies, seconds } = Arguments::parse();
    let served = Served::start(&program, &[])?;
    let created = served.ask("/crowds/rain/worlds", Some(json!({ "bodies": bodies })))?;
    let world = format!("/worlds/{}", created["id"].as_str().ok_or("the answer has no id")?);
    println!("| Rain of {bodies} | Requests | Median ms | p99 ms | Longest ms |\n| --- | --- | --- | --- | --- |");
    measure(&served, "Paused", 2)?;
    served.ask(&format!("{world}/play"), Some(json!({ "speed": "flat-out" })))?;
    measure(&served, "Flat out", seconds)?;
    let statistics = served.ask(&format!("{world}/statistics"), None)?;
    let (frames, resting, mean) =
        (&statistics["frames"], &statistics["resting"], statistics["frame_ms"]["mean"].as_f64());
    println!(
        "\nIt ran {frames} frames of {:.1} ms, and {resting} bodies were at rest by then.",
        mean.unwrap_or_default()
    );
    Ok(())
}
