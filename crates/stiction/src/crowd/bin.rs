//! Bodies that are poured into a bin.

use glam::{DVec2, DVec3};

use super::layout::{MAIN, cell, ground, with_numbered};
use super::random::Random;
use crate::scene::{Body, Scene};

pub(super) fn rain(scene: Scene, count: usize, random: &mut Random) -> Scene {
    let body = |number: usize| if number.is_multiple_of(3) { Body::sphere(0.5) } else { Body::cuboid(DVec3::ONE) };
    poured(scene, count, random, body)
}

pub(super) fn hulls(scene: Scene, count: usize, random: &mut Random) -> Scene {
    const CORNERS: usize = 20;
    const HALF_WIDTHS: DVec3 = DVec3::new(0.7, 0.6, 0.65);
    // A spiral that turns by the golden angle spreads points evenly over a ball. These are its cosine and sine.
    const STEP: DVec2 = DVec2::new(-0.737_368_878_078_319_7, 0.675_490_294_261_523_8);
    let bearings = std::iter::successors(Some(DVec2::X), |bearing| Some(STEP.rotate(*bearing)));
    let rock = Body::hull((0..CORNERS).zip(bearings).map(|(corner, bearing)| {
        let height = 1.0 - (2 * corner + 1) as f64 / CORNERS as f64;
        let around = bearing * (1.0 - height * height).sqrt();
        HALF_WIDTHS * DVec3::new(around.x, height, around.y)
    }));
    poured(scene, count, random, |_| rock.clone())
}

fn poured(mut scene: Scene, count: usize, random: &mut Random, body: impl Fn(usize) -> Body) -> Scene {
    const LAYERS: usize = 12;
    let side = (count / LAYERS).isqrt().max(4);
    let (offset, length) = (side as f64 + 2.0, 2.0 * side as f64 + 8.0);
    scene = scene.with(ground(offset));
    for (number, (x, z)) in [(-offset, 0.0), (offset, 0.0), (0.0, -offset), (0.0, offset)].into_iter().enumerate() {
        let wall = Body::cuboid(if z == 0.0 { [2.0, 80.0, length] } else { [length, 80.0, 2.0] });
        scene = scene.with(wall.name(format!("wall{number}")).material(MAIN).fixed().at([x, 40.0, z]));
    }
    let drops = (0..count).map(|number| {
        let (layer, (column, row)) = (number / (side * side), cell(number % (side * side), side));
        let [x, z] = [column, row].map(|place| 2.0 * place + 1.0 - side as f64 + random.between(-0.1, 0.1));
        body(number).at([x, 1.5 + 2.0 * layer as f64, z]).turned(random.direction(), random.between(0.0, 180.0))
    });
    with_numbered(scene, drops)
}
