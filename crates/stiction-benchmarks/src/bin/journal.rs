//! Plays many worlds that each take a command a frame, with a journal and without, and then times a restart after a kill.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::Parser;
use serde_json::{Value, json};
use stiction_benchmarks::Result;
use stiction_benchmarks::served::{PROGRAM, Served};

const RATE: u32 = 60;

#[derive(Parser)]
struct Arguments {
    /// The stiction command, from a release build
    #[arg(default_value = PROGRAM)]
    program: PathBuf,
    #[arg(long, default_value_t = 100)]
    worlds: u32,
    #[arg(long, default_value_t = 29)]
    seconds: u32,
    /// Where to make the state directory. It must be on a real disk
    #[arg(long, default_value = ".")]
    folder: PathBuf,
}

/// A crate that is knocked to and fro, beside a stack.
fn scene() -> Value {
    let cube = |x: f64, level: u32| json!({"shape": {"box": [1, 1, 1]}, "mass": 1, "position": [x, f64::from(level) + 0.5, 0]});
    let bodies = [json!({"shape": "plane"}), cube(0.0, 0)].into_iter().chain((0..8).map(|level| cube(9.0, level)));
    json!({"bodies": bodies.collect::<Value>()})
}

/// Sends a command in each frame from `start` on, and returns each one's milliseconds from when it was due until its answer.
fn knock(served: &Served, world: &str, start: Instant, seconds: u32) -> Option<Vec<f64>> {
    let send = |turn: u32| {
        let due = start + Duration::from_secs(turn.into()) / RATE;
        std::thread::sleep(due.saturating_duration_since(Instant::now()));
        let push = if (turn / 10).is_multiple_of(2) { 0.3 } else { -0.3 };
        served.ask(&format!("{world}/actions"), Some(json!({"body": "body-2", "impulse": [0, 0, push]}))).ok()?;
        Some(due.elapsed().as_secs_f64() * 1e3)
    };
    (0..seconds * RATE).map(send).collect()
}

/// Prints a row.
fn measure(served: &Served, label: &str, Arguments { worlds, seconds, .. }: &Arguments) -> Result<()> {
    let mut paths = Vec::new();
    for _ in 0..*worlds {
        let path =
            format!("/worlds/{}", served.ask("/worlds", Some(scene()))?["id"].as_str().ok_or("the answer has no id")?);
        served.ask(&format!("{path}/play"), Some(json!({})))?;
        paths.push(path);
    }
    let start = Instant::now();
    let times: Option<Vec<Vec<f64>>> = std::thread::scope(|scope| {
        let stagger = |place: u32| start + Duration::from_secs(place.into()) / (RATE * worlds);
        let clients: Vec<_> = (0..)
            .zip(&paths)
            .map(|(place, path)| scope.spawn(move || knock(served, path, stagger(place), *seconds)))
            .collect();
        clients.into_iter().map(|client| client.join().ok().flatten()).collect()
    });
    let (mut times, elapsed) = (times.ok_or("a command was refused")?.concat(), start.elapsed().as_secs_f64());
    times.sort_by(f64::total_cmp);
    let [median, p99] = [times.len() / 2, times.len() / 100].map(|slower| times[times.len() - 1 - slower]);
    let (behind, rate) = (served.ask("/statistics", None)?["frames_behind"].take(), times.len() as f64 / elapsed);
    println!("| {label} | {rate:.0} | {behind} | {median:.2} | {p99:.2} |");
    Ok(())
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let folder = tempfile::tempdir_in(&arguments.folder)?;
    let flags = [OsStr::new("--state-dir"), folder.path().as_os_str()];
    println!(
        "| Journal | Commands a second | Frames written off | Median ms | p99 ms |\n| --- | --- | --- | --- | --- |"
    );
    measure(&Served::start(&arguments.program, &[])?, "Off", &arguments)?;
    measure(&Served::start(&arguments.program, &flags)?, "On", &arguments)?;
    let started = Instant::now();
    let worlds = Served::start(&arguments.program, &flags)?.ask("/statistics", None)?["worlds"].take();
    println!("\nAfter a kill, {worlds} worlds were back in {:.2} s.", started.elapsed().as_secs_f64());
    Ok(())
}
