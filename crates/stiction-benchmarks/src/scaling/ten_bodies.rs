//! A small world at a high rate, where the fixed cost of a frame is what counts.
//!
//! A generated crowd of ten is one layer whose bodies never meet, so these scenes are made here.

use std::time::Instant;

use stiction::{Action, Body, BodyKind, Coordinator, DQuat, DVec3, Scene};
use stiction_benchmarks::{Result, runtime};

use super::row::Row;
use crate::markdown::number;
use crate::options::Options;
use crate::samples::{interleaved, median};

const RATE: f64 = 1000.0;
const SECONDS: f64 = 10.0;
const BODIES: usize = 10;
const SIZE: f64 = 0.2;
const MASS: f64 = 1.0;

/// The world is read after this many frames, as a program that draws it would, and that is timed too.
const FRAMES_A_READING: u64 = 16;

/// It turns, so no body's velocity is the same in two frames, and none can coast.
fn pyramid_on_turntable() -> Scene {
    const SPIN: DVec3 = DVec3::Y;
    let table = Body::cuboid([4.0, 0.2, 4.0]).kinematic().at([0.0, -0.1, 0.0]).angular_velocity(SPIN);
    let places = (0..4).flat_map(|row| (0..4 - row).map(move |column| (f64::from(row), f64::from(column))));
    places.fold(Scene::new().with(table), |scene, (row, column)| {
        let position = SIZE * DVec3::new(1.05 * (column + row / 2.0), row + 0.5, 1.0);
        let cube = Body::cuboid(DVec3::splat(SIZE)).mass(MASS).at(position);
        scene.with(cube.velocity(SPIN.cross(position)).angular_velocity(SPIN))
    })
}

/// Boxes and balls in a bin too narrow for one layer. Each is kicked twice a second, so contacts keep changing.
fn stirred_heap(seconds: f64) -> Scene {
    const KICKS_A_SECOND: f64 = 2.0 * BODIES as f64;
    const KICK_SPEED: f64 = 0.5;
    /// Radians. Steps of the golden angle never repeat a heading.
    const TURN: f64 = 2.399_963;
    let mut scene = Scene::new().with(Body::ground());
    for side in [DVec3::X, DVec3::NEG_X, DVec3::Z, DVec3::NEG_Z] {
        scene = scene.with(Body::plane().rotation(DQuat::from_rotation_arc(DVec3::Y, side)).at(-1.4 * SIZE * side));
    }
    let heading = |number: usize| DQuat::from_rotation_y(TURN * number as f64) * DVec3::X;
    for number in 0..BODIES {
        let body = if number % 3 == 0 { Body::sphere(SIZE / 2.0) } else { Body::cuboid(DVec3::splat(SIZE)) };
        let position = SIZE * (0.8 * heading(number) + DVec3::Y * (0.5 + 1.01 * number as f64));
        scene = scene.with(body.name(format!("b{number}")).mass(MASS).at(position));
    }
    (0..(seconds * KICKS_A_SECOND) as usize).fold(scene, |scene, number| {
        let kick = Action::impulse(MASS * KICK_SPEED * (heading(number) + DVec3::Y));
        scene.action(number as f64 / KICKS_A_SECOND, format!("b{}", number % BODIES), kick)
    })
}

/// Means over a run. The last two show that the scene did keep moving and touching.
struct Reading {
    share_of_real_time: f64,
    moving: f64,
    contacts: f64,
}

async fn read(scene: Scene, seconds: f64) -> Result<Reading> {
    let world = Coordinator::start(scene.rate(RATE))?;
    let readings = (seconds * RATE / FRAMES_A_READING as f64).ceil();
    let (started, mut moving, mut contacts) = (Instant::now(), 0, 0);
    for _ in 0..readings as u64 {
        let frame = world.step(FRAMES_A_READING).await?;
        moving += frame.bodies().filter(|body| body.kind() == BodyKind::Dynamic && !body.is_resting()).count();
        contacts += frame.contacts().count();
    }
    Ok(Reading {
        share_of_real_time: started.elapsed().as_secs_f64() * RATE / (readings * FRAMES_A_READING as f64),
        moving: moving as f64 / readings,
        contacts: contacts as f64 / readings,
    })
}

pub fn share_of_real_time(options: &Options) -> Result<Vec<Row>> {
    let seconds = options.seconds.unwrap_or(SECONDS);
    let scenes = [("a pyramid on a turntable", pyramid_on_turntable()), ("a stirred heap", stirred_heap(seconds))];
    let runs = interleaved(options.repeats, &scenes, |(_, scene)| {
        runtime(options.threads)?.block_on(read(scene.clone(), seconds))
    })?;
    let rows = scenes.iter().zip(runs).map(|((name, _), runs)| {
        let share = median(runs.iter().map(|run| run.share_of_real_time));
        let readings =
            format!("{} moving and {} contacts on average", number(runs[0].moving), number(runs[0].contacts));
        let what = format!("Share of real time for ten bodies at 1,000 Hz, in {name}");
        Row::new(what, 100.0 * share, "%").with(readings)
    });
    Ok(rows.collect())
}
