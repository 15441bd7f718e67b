//! Cars that drive over hills.

use glam::DVec3;

use super::hills::hills;
use super::layout::{MAIN, cell, name};
use super::random::Random;
use crate::scene::{Body, Link, Scene};

/// From the middle of a car, which drives along x.
const HUBS: [[f64; 3]; 4] = [[-1.1, -0.25, -0.95], [1.1, -0.25, 0.95], [-1.1, -0.25, 0.95], [1.1, -0.25, -0.95]];
const BODIES_IN_A_CAR: usize = 1 + HUBS.len();

const WHEEL_RADIUS: f64 = 0.4;

/// Radians a second, and the most newton metres.
const MOTOR_SPEED: f64 = 8.0;
const MOTOR_STRENGTH: f64 = 400.0;

pub(super) fn cars(mut scene: Scene, count: usize, seconds: f64, random: &mut Random) -> Scene {
    let side = (count.div_ceil(BODIES_IN_A_CAR) - 1).isqrt() + 1;
    // A long run gets wider cells and no more of them, so that the mesh does not outweigh the cars.
    let (cells, travel) = (4 * side + 25, MOTOR_SPEED * WHEEL_RADIUS * seconds);
    scene = scene.with(hills(cells as f64 + (1.25 * travel - 20.0).max(0.0), cells, 0.25));
    for (car, first) in (0..count).step_by(BODIES_IN_A_CAR).enumerate() {
        let (column, row) = cell(car, side);
        let [x, z] = [column, row].map(|place| place - side as f64 / 2.0);
        let middle = DVec3::new(8.0 * x + random.between(-0.5, 0.5), 1.0, 6.0 * z);
        scene = scene.with(Body::cuboid([3.0, 0.4, 1.5]).name(name(first)).material(MAIN).mass(800.0).at(middle));
        for (number, hub) in (first + 1..count).zip(HUBS.map(|hub| middle + DVec3::from(hub))) {
            let wheel = Body::cylinder(WHEEL_RADIUS, 0.25).name(name(number)).material(MAIN).mass(25.0);
            let axle = Link::hinge([number, first].map(name), DVec3::NEG_Z).pivot(hub);
            scene = scene.with(wheel.at(hub).turned(DVec3::X, 90.0)).link(axle.motor(MOTOR_SPEED, MOTOR_STRENGTH));
        }
    }
    scene
}
