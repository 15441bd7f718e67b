//! One way to run a scene in any of the three engines.

use std::collections::HashMap;

use stiction::{Coordinator, DQuat, DVec3, Scene};
use stiction_benchmarks::{Result, runtime};

use crate::peers::{self, Description};

#[derive(Clone, Copy)]
pub enum Engine {
    Stiction,
    Rapier,
    Box3d,
}

#[derive(Clone, Copy)]
pub struct State {
    pub position: DVec3,
    pub rotation: DQuat,
    pub velocity: DVec3,
    pub angular_velocity: DVec3,
}

/// Every body's state, by name.
pub type Snapshot = HashMap<String, State>;

pub struct Run {
    /// One for each time that was asked for.
    pub snapshots: Vec<Snapshot>,
    /// Seconds of wall time a frame. Neither building the world nor reading it is counted.
    pub mean_frame_time: f64,
    pub p99_frame_time: f64,
}

impl Engine {
    pub const ALL: [Self; 3] = [Self::Stiction, Self::Rapier, Self::Box3d];

    pub fn name(self) -> &'static str {
        match self {
            Self::Stiction => "Stiction",
            Self::Rapier => "Rapier",
            Self::Box3d => "Box3D",
        }
    }

    /// Runs the scene to each of `times`, which are simulated seconds in rising order.
    pub fn run(self, scene: &Scene, threads: usize, times: &[f64]) -> Result<Run> {
        let stops: Vec<u64> = times.iter().map(|time| (time * scene.frame_rate()).round() as u64).collect();
        match self {
            Self::Stiction => runtime(threads)?.block_on(run_stiction(scene.clone(), &stops)),
            Self::Rapier => peers::run_rapier(&Description::of(scene)?, threads, &stops),
            Self::Box3d => peers::run_box3d(&Description::of(scene)?, threads, &stops),
        }
    }
}

async fn run_stiction(scene: Scene, stops: &[u64]) -> Result<Run> {
    let world = Coordinator::start(scene)?;
    let (mut run, mut done) = (Run { snapshots: Vec::new(), mean_frame_time: 0.0, p99_frame_time: 0.0 }, 0);
    for &stop in stops {
        let frame = world.step(stop - done).await?;
        done = stop;
        let states = frame.bodies().map(|body| {
            let state = State {
                position: body.position(),
                rotation: body.rotation(),
                velocity: body.velocity(),
                angular_velocity: body.angular_velocity(),
            };
            (body.name().to_owned(), state)
        });
        run.snapshots.push(states.collect());
        run.mean_frame_time = frame.statistics().mean_frame_time().as_secs_f64();
        run.p99_frame_time = frame.statistics().p99_frame_time().as_secs_f64();
    }
    Ok(run)
}
