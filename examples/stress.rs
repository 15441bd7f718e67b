//! A stress test through the library: generate a crowd, run it, and read what it cost.
//!
//! Run it with `cargo run --release --example stress -- rain 1000`. It exits with 1 if frames are too slow.

use std::error::Error;
use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Duration;

use stiction::{Coordinator, Crowd, Frame};

/// 15 frames a second, the least for an interactive world.
const BUDGET: Duration = Duration::from_nanos(1_000_000_000 / 15);

#[tokio::main]
async fn main() -> ExitCode {
    let last = match simulate().await {
        Ok(last) => last,
        Err(error) => {
            eprintln!("error: {error}\nusage: stress [KIND] [BODIES]");
            return ExitCode::from(2);
        }
    };
    let is_written = report(&last).err().is_none_or(|error| error.kind() == io::ErrorKind::BrokenPipe);
    if is_written && last.statistics().p99_frame_time() <= BUDGET { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

async fn simulate() -> Result<Frame, Box<dyn Error>> {
    let mut arguments = std::env::args_os().skip(1).map(|argument| argument.to_string_lossy().into_owned());
    let kind = arguments.next().as_deref().unwrap_or("rain").parse()?;
    let bodies = arguments.next().as_deref().unwrap_or("1000").parse().map_err(|_| "BODIES must be a whole number")?;

    let scene = Crowd::new(kind, bodies).seed(1).scene()?;
    let seconds = scene.seconds().unwrap_or_default() as u64;
    let world = Coordinator::start(scene)?;
    for second in 1..=seconds {
        let frame = world.run_for(Duration::from_secs(1)).await?;
        let _ = writeln!(io::stderr(), "{second} of {seconds} s: overlap {:.2} mm", 1e3 * frame.deepest_overlap());
    }
    Ok(world.frame().await?)
}

fn report(last: &Frame) -> io::Result<()> {
    let (cost, mut output) = (last.statistics(), io::stdout().lock());
    let times = [cost.mean_frame_time(), cost.p99_frame_time(), cost.longest_frame_time()];
    for (name, time) in ["mean", "p99", "worst"].into_iter().zip(times) {
        writeln!(output, "{name} frame: {time:.2?}, {} {BUDGET:.1?}", if time <= BUDGET { "within" } else { "over" })?;
    }
    for (phase, time) in cost.phase_times() {
        writeln!(output, "phase {}: {time:.2?} in all", phase.as_str())?;
    }
    for (name, count) in [
        ("messages", cost.messages()),
        ("normal load messages", cost.normal_load_messages()),
        ("friction messages", cost.friction_messages()),
        ("state change messages", cost.state_change_messages()),
        ("duplicates dropped", cost.duplicates_dropped()),
        ("wake-ups", cost.wake_ups()),
        ("rounds", cost.rounds()),
        ("solved exactly", cost.exact_solves()),
        ("relaxed", cost.relaxed_solves()),
        ("fullest mailbox", cost.fullest_mailbox() as u64),
    ] {
        writeln!(output, "{name}: {count}")?;
    }
    writeln!(output, "state hash: {:016x}", last.state_hash())
}
