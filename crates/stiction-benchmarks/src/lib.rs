//! Runs Stiction as its own command does. The benchmark and the small programs in `bin/` share this.

pub mod memory;
pub mod served;

use stiction::{Coordinator, Frame, Scene};
use tokio::runtime::{Builder, Runtime};

/// Every failure ends as a line of text, so none needs a type of its own.
pub type Result<Value> = std::result::Result<Value, Box<dyn std::error::Error + Send + Sync>>;

/// A runtime on which exactly this many threads simulate.
pub fn runtime(threads: usize) -> Result<Runtime> {
    Ok(match threads {
        1 => Builder::new_current_thread().build()?,
        _ => Builder::new_multi_thread().worker_threads(threads).build()?,
    })
}

/// Runs a scene for the time that it states, and gives the last frame.
pub fn run(scene: Scene, threads: usize) -> Result<Frame> {
    let frames = (scene.seconds().ok_or("the scene states no length")? * scene.frame_rate()).round() as u64;
    runtime(threads)?.block_on(async { Ok(Coordinator::start(scene)?.step(frames).await?) })
}
