//! The floor, the block and the instruments that the cases share.

use stiction::{Body, Combine, DQuat, DVec3, Material, Scene};
use stiction_benchmarks::Result;

use crate::engine::{Engine, State};

pub const GRAVITY: f64 = 9.81;

/// The block is square and flat, so that nothing here tips it.
pub const WIDTH: f64 = 1.0;
pub const HEIGHT: f64 = 0.25;
pub const MASS: f64 = 100.0;

/// Seconds before a push starts or a reading is taken, in which soft contacts take up their load.
pub const SETTLING: f64 = 1.0;

/// The static and kinetic coefficients.
#[derive(Clone, Copy)]
pub struct Friction {
    pub at_rest: f64,
    pub sliding: f64,
}

impl Friction {
    fn material(self) -> Material {
        Material::new().friction(self.at_rest, self.sliding).density(MASS / (WIDTH * WIDTH * HEIGHT))
    }
}

pub fn floor(friction: Friction) -> Scene {
    ground(friction, friction, 0.0)
}

/// A slab through the origin that falls towards +x. `grip` is between the bodies on it, and at least `friction`.
pub fn ground(friction: Friction, grip: Friction, radians: f64) -> Scene {
    let slab = Body::cuboid([60.0, 2.0, 60.0]).name("ground").material("ground").fixed();
    Scene::new()
        .gravity([0.0, -GRAVITY, 0.0])
        .rest(false)
        .combine(Combine::Min)
        .material("ground", friction.material())
        .material("body", grip.material())
        .with(on_slope(slab, -1.0, radians))
}

/// A slope with one body on it, whose centre is `height` above the surface.
pub fn slope(friction: Friction, radians: f64, body: Body, height: f64) -> Scene {
    ground(friction, friction, radians).with(on_slope(body, height, radians))
}

fn on_slope(body: Body, height: f64, radians: f64) -> Body {
    let tilt = DQuat::from_rotation_z(-radians);
    body.rotation(tilt).at(tilt * DVec3::Y * height)
}

/// A block that lies on the floor, or on `level` other blocks.
pub fn block(name: &str, level: u32) -> Body {
    Body::cuboid([WIDTH, HEIGHT, WIDTH]).name(name).material("body").at([0.0, (f64::from(level) + 0.5) * HEIGHT, 0.0])
}

/// One body's state at each of `times`.
pub fn track<const COUNT: usize>(
    engine: Engine,
    scene: &Scene,
    name: &str,
    times: [f64; COUNT],
) -> Result<[State; COUNT]> {
    let snapshots = engine.run(scene, 1, &times)?.snapshots;
    if !snapshots.iter().all(|snapshot| snapshot.contains_key(name)) {
        return Err(format!("{} lost the body named {name}", engine.name()).into());
    }
    Ok(std::array::from_fn(|index| snapshots[index][name]))
}

/// One body's mean acceleration along its path, from `start` for a second.
pub fn acceleration(engine: Engine, scene: &Scene, name: &str, start: f64) -> Result<f64> {
    let [before, after] = track(engine, scene, name, [start, start + 1.0])?;
    Ok(after.velocity.length() - before.velocity.length())
}
