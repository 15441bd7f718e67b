//! Rapier and Box3D, built from a Stiction scene's JSON and stepped by one loop.
//!
//! Both keep their defaults, with no damping. They are told only what the scene says, and that what rolls may spin fast.

mod box3d;
mod description;
mod forces;
mod joint;
mod rapier;
mod shape;

use std::time::Instant;

use stiction::{DQuat, DVec3};
use stiction_benchmarks::Result;

use crate::engine::{Run, State};
use crate::samples::p99;
pub use description::{Body, Description, Kind};
use forces::Forces;
pub use joint::Joint;
use joint::{Link, LinkKind};
use shape::Frame;
pub use shape::Shape;

/// Bodies are numbered in the scene's order.
trait Peer {
    /// Runs one frame with these forces on bodies' centres. A force keeps its body awake.
    fn step(&mut self, seconds: f32, forces: &[(usize, [f32; 3])]);
    fn state(&self, body: usize) -> State;
}

pub fn run_rapier(scene: &Description, threads: usize, stops: &[u64]) -> Result<Run> {
    let mut world = rapier::World::new(scene, threads)?;
    // From outside its pool, every step would pay for a hand-over between threads.
    world.thread_pool()?.install(|| drive(&mut world, scene, stops))
}

pub fn run_box3d(scene: &Description, threads: usize, stops: &[u64]) -> Result<Run> {
    drive(&mut box3d::World::new(scene, threads)?, scene, stops)
}

fn drive(peer: &mut impl Peer, scene: &Description, stops: &[u64]) -> Result<Run> {
    let (mut forces, seconds) = (Forces::new(scene)?, scene.world.rate.recip() as f32);
    let (mut times, mut snapshots) = (Vec::new(), Vec::new());
    for &stop in stops {
        for frame in times.len() as u64..stop {
            let acting = forces.during(frame);
            let started = Instant::now();
            peer.step(seconds, acting);
            times.push(started.elapsed().as_secs_f64());
        }
        let states = scene.bodies.iter().enumerate().map(|(index, body)| (body.name.clone(), peer.state(index)));
        snapshots.push(states.collect());
    }
    Ok(Run { snapshots, mean_frame_time: times.iter().sum::<f64>() / times.len() as f64, p99_frame_time: p99(times) })
}

/// Both peers work in single precision.
fn single<const COUNT: usize>(values: [f64; COUNT]) -> [f32; COUNT] {
    values.map(|value| value as f32)
}

fn state(position: [f32; 3], rotation: [f32; 4], velocity: [f32; 3], angular_velocity: [f32; 3]) -> State {
    let vector = |values: [f32; 3]| DVec3::from(values.map(f64::from));
    State {
        position: vector(position),
        rotation: DQuat::from_array(rotation.map(f64::from)).normalize(),
        velocity: vector(velocity),
        angular_velocity: vector(angular_velocity),
    }
}
