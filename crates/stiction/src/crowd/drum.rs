//! Cubes that tumble in a turning drum.

use glam::{DVec2, DVec3};

use super::layout::{MAIN, with_numbered};
use super::random::Random;
use crate::{Body, Part, Scene, Shape};

const STAVES: usize = 24;
const STAVES_TO_A_PADDLE: usize = 6;

/// The cosine and sine of the turn from one stave to the next, written out since platforms round them differently.
const STEP: DVec2 = DVec2::new(0.965_925_826_289_068_3, 0.258_819_045_102_520_74);

const EDGE: f64 = 0.4;

/// From one cube to the next, which leaves each room for any rotation.
const PITCH: f64 = 0.7;

pub(super) fn drum(mut scene: Scene, count: usize, random: &mut Random) -> Scene {
    // Below a side of 4, the paddles would leave the cubes little room.
    let side = (4..).find(|side: &usize| side.pow(3) >= count).unwrap_or(count);
    let (radius, depth) = (0.62 * side as f64, 0.8 * side as f64 + 1.0);
    // A large drum turns more slowly, or the cubes would cling to its wall.
    let spin = (-scene.gravity.y / 2.0 / radius).sqrt().min(0.5);
    scene = scene.with(barrel(radius, depth).name("drum").material(MAIN).angular_velocity([0.0, 0.0, spin]));
    for (number, end) in [-1.0, 1.0].into_iter().enumerate() {
        let lid = Body::cuboid([3.0 * radius, 3.0 * radius, 1.0]).name(format!("lid{number}")).material(MAIN);
        scene = scene.with(lid.fixed().at([0.0, 0.0, end * (depth / 2.0 + 0.51)]));
    }
    let cubes = (0..count).map(|number| {
        let cell = [number % side, number / side % side, number / (side * side)];
        let cube =
            Body::cuboid(DVec3::splat(EDGE)).at(cell.map(|cell| PITCH * (cell as f64 - (side - 1) as f64 / 2.0)));
        cube.turned(random.direction(), random.between(0.0, 180.0))
    });
    with_numbered(scene, cubes)
}

/// Staves a metre thick around the z axis, with a paddle on some.
fn barrel(radius: f64, depth: f64) -> Body {
    let (mut parts, mut outward) = (Vec::new(), DVec2::X);
    for stave in 0..STAVES {
        let plank = |thickness: f64, width: f64, distance: f64| {
            let part = Part::new(Shape::Cuboid(DVec3::new(thickness, width, depth)));
            part.at((distance * outward).extend(0.0)).turned(DVec3::Z, (360 * stave / STAVES) as f64)
        };
        // Wide enough that the staves overlap at their outer edges too.
        parts.push(plank(1.0, 0.27 * (radius + 1.0), radius + 0.5));
        parts.extend(stave.is_multiple_of(STAVES_TO_A_PADDLE).then(|| plank(0.8, 0.3, radius - 0.4)));
        outward = STEP.rotate(outward);
    }
    Body::compound(parts).kinematic()
}
