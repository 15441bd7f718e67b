//! Plays many worlds that each take a command a frame, with a journal and without, and then times a restart after a kill.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::Parser;
use serde_json::json;
use stiction_benchmarks::Result;
use stiction_benchmarks::served::{PROGRAM, Served, knock, percentiles, room};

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

/// Sends a command in each frame from `start` on, and returns each one's milliseconds from when it was due until its answer.
fn keep_knocking(served: &Served, world: &str, start: Instant, seconds: u32) -> Option<Vec<f64>> {
    let send = |turn: u32| {
        let due = start + Duration::from_secs(turn.into()) / RATE;
        std::thread::sleep(due.saturating_duration_since(Instant::now()));
        served.ask(&format!("{world}/actions"), Some(knock(turn))).ok()?;
        Some(due.elapsed().as_secs_f64() * 1e3)
    };
    (0..seconds * RATE).map(send).collect()
}

/// Prints a row.
fn measure(served: &Served, label: &str, Arguments { worlds, seconds, .. }: &Arguments) -> Result<()> {
    let mut paths = Vec::new();
    for _ in 0..*worlds {
        let path = served.create(room())?;
        served.ask(&format!("{path}/play"), Some(json!({})))?;
        paths.push(path);
    }
    let start = Instant::now();
    let times: Option<Vec<Vec<f64>>> = std::thread::scope(|scope| {
        let stagger = |place: u32| start + Duration::from_secs(place.into()) / (RATE * worlds);
        let clients: Vec<_> = (0..)
            .zip(&paths)
            .map(|(place, path)| scope.spawn(move || keep_knocking(served, path, stagger(place), *seconds)))
            .collect();
        clients.into_iter().map(|client| client.join().ok().flatten()).collect()
    });
    let (times, elapsed) = (times.ok_or("a command was refused")?.concat(), start.elapsed().as_secs_f64());
    let (behind, rate) = (served.ask("/statistics", None)?["frames_behind"].take(), times.len() as f64 / elapsed);
    let [median, p99] = percentiles(times);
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
