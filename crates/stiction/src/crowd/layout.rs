//! What every crowd shares, and where the crowds of plain boxes put their bodies.

use std::f64::consts::FRAC_1_SQRT_2;

use glam::DVec3;

use super::random::Random;
use super::{Crowd, CrowdKind, bin, cars, drum, net, ragdolls};
use crate::limits::MAX_BODIES;
use crate::mechanics::contact::surface::Combine;
use crate::scene::{Action, Body, Material, Scene};

pub(super) const MAIN: &str = "main";
const FRICTION: f64 = 0.6;
const DENSITY: f64 = 500.0;

/// From one metre cube to the next in a row. The gap keeps their sides from touching.
const PITCH: f64 = 1.05;

pub(super) fn scene(crowd: &Crowd) -> Scene {
    let &Crowd { kind, seed, seconds, resistance, .. } = crowd;
    let scenery = match kind {
        CrowdKind::Rain | CrowdKind::Hulls => 5,
        CrowdKind::Drum => 3,
        CrowdKind::Net => 0,
        _ => 1,
    };
    let count = crowd.bodies.min(MAX_BODIES - scenery);
    let mut material = Material::new().friction(FRICTION, FRICTION).density(DENSITY);
    if resistance > 0.0 {
        material = material.rolling_friction(resistance).twisting_friction(resistance);
    }
    let mut scene = Scene::new().combine(Combine::Min).material(MAIN, material);
    (scene.description, scene.seconds) = (Some(kind.description().to_owned()), Some(seconds));
    // A list that grows by doubling would need up to three times the room.
    scene.bodies.reserve_exact(scenery + count);
    let random = &mut Random::new(seed);
    match kind {
        CrowdKind::Stacks => stacks(scene, count, random),
        CrowdKind::Pyramids => pyramids(scene, count),
        CrowdKind::BigPyramid => big_pyramid(scene, count),
        CrowdKind::Knock => knock(scene, count, random),
        CrowdKind::Rain => bin::rain(scene, count, random),
        CrowdKind::Sliders => sliders(scene, count, seconds),
        CrowdKind::Warehouse => warehouse(scene, count, seconds, random),
        CrowdKind::Drum => drum::drum(scene, count, random),
        CrowdKind::Hulls => bin::hulls(scene, count, random),
        CrowdKind::Ragdolls => ragdolls::ragdolls(scene, count, random),
        CrowdKind::Cars => cars::cars(scene, count, seconds, random),
        CrowdKind::Net => net::net(scene, count),
    }
}

/// A slab whose top is at y = 0, and which goes well past `reach` metres from the origin.
///
/// It is no plane, so that any engine can run the scene.
pub(super) fn ground(reach: f64) -> Body {
    let edge = (2.0 * (reach + 100.0)).max(2000.0).ceil();
    Body::cuboid([edge, 2.0, edge]).name("ground").material(MAIN).fixed().at([0.0, -1.0, 0.0])
}

fn cube(position: impl Into<DVec3>) -> Body {
    Body::cuboid(DVec3::ONE).at(position)
}

pub(super) fn with_numbered(mut scene: Scene, bodies: impl Iterator<Item = Body>) -> Scene {
    scene.bodies.extend(bodies.enumerate().map(|(number, body)| body.name(name(number)).material(MAIN)));
    scene
}

pub(super) fn name(number: usize) -> String {
    format!("b{number}")
}

/// The column and row of place `number` in rows of `side`.
pub(super) fn cell(number: usize, side: usize) -> (f64, f64) {
    ((number % side) as f64, (number / side) as f64)
}

fn stacks(scene: Scene, count: usize, random: &mut Random) -> Scene {
    const HEIGHT: usize = 10;
    let side = (count / HEIGHT).isqrt() + 1;
    let boxes = (0..count).map(|number| {
        let (column, row) = cell(number / HEIGHT, side);
        let [x, z] = [column, row].map(|place| 2.0 * place + random.between(-0.05, 0.05));
        cube([x, (number % HEIGHT) as f64 + 0.5, z])
    });
    with_numbered(scene.with(ground(2.0 * side as f64)), boxes)
}

/// The places in a pyramid one box thick, from the bottom up, so that any first part of them stands.
fn pyramid(base: usize) -> impl Iterator<Item = DVec3> {
    (0..base).flat_map(move |row| {
        let height = row as f64;
        (0..base - row).map(move |column| DVec3::new(PITCH * (column as f64 + height / 2.0), height + 0.5, 0.0))
    })
}

/// The base of the smallest pyramid that holds `count`.
fn base_for(count: usize) -> usize {
    let base = (2 * count).isqrt();
    base + usize::from(base * (base + 1) / 2 < count)
}

fn pyramids(scene: Scene, count: usize) -> Scene {
    const VELOCITY: [f64; 3] = [0.5, 0.0, 0.0];
    let places = (0..).flat_map(|number| {
        let (column, row) = cell(number, 10);
        pyramid(10).map(move |place| place + DVec3::new(14.0 * column, 0.0, 4.0 * row))
    });
    let platform = ground(4.0 * count.div_ceil(10 * 55) as f64).kinematic().velocity(VELOCITY);
    with_numbered(scene.with(platform), places.take(count).map(|place| cube(place).velocity(VELOCITY)))
}

fn big_pyramid(scene: Scene, count: usize) -> Scene {
    let base = base_for(count);
    with_numbered(scene.with(ground(PITCH * base as f64)), pyramid(base).take(count).map(cube))
}

fn knock(scene: Scene, count: usize, random: &mut Random) -> Scene {
    let base = base_for(count - 1) as f64;
    // The ball would fly over a small pyramid, so its flight shrinks with it. It drops 4 m x `scale` on the way.
    let scale = (base / 32.0).min(1.0);
    let x = PITCH / 2.0 * base + scale * random.between(-2.0, 2.0);
    let y = (scale * random.between(9.0, 13.0)).max(0.5 + 4.0 * scale);
    let shot = Body::sphere(0.5).name("shot").material(MAIN).mass(random.between(60.0, 120.0));
    big_pyramid(scene, count - 1).with(shot.at([x, y, -1.0 - 9.0 * scale.sqrt()]).velocity([0.0, 0.0, 10.0]))
}

fn sliders(scene: Scene, count: usize, seconds: f64) -> Scene {
    const HEIGHT: f64 = 0.4;
    const VELOCITY: DVec3 = DVec3::new(2.0, 0.0, 1.0);
    let side = count.isqrt() + 1;
    let boxes = (0..count).map(|number| {
        let (column, row) = cell(number, side);
        Body::cuboid([1.0, HEIGHT, 1.0]).at([3.0 * column, HEIGHT / 2.0, 3.0 * row]).velocity(VELOCITY)
    });
    // It matches friction, so that each keeps its speed.
    let push = VELOCITY * (FRICTION * DENSITY * HEIGHT * -scene.gravity.y / VELOCITY.length());
    let mut scene = with_numbered(scene.with(ground(3.0 * side as f64 + VELOCITY.x * seconds)), boxes);
    scene.timeline.reserve_exact(count);
    (0..count).fold(scene, |scene, number| scene.action(0.0, name(number), Action::force(push)))
}

fn warehouse(scene: Scene, count: usize, seconds: f64, random: &mut Random) -> Scene {
    let pucks = (count / 2).min(10);
    let crates = count - pucks;
    let in_block = |side: usize| 2 * (side.pow(2) + side.saturating_sub(1).pow(2));
    // Below a side of 5, the top has too few crates for the pucks, and there is no block.
    let side = (5..).take_while(|side| in_block(*side) <= crates).last().unwrap_or(0);
    // Every other level is one narrower, and each of its crates lies across four.
    let level = |level: usize| {
        let (side, shift) = (side.saturating_sub(level % 2), PITCH / 2.0 * (level % 2) as f64);
        (0..side * side).map(move |number| {
            let (column, row) = cell(number, side);
            DVec3::new(PITCH * row + shift, level as f64 + 0.5, PITCH * column + shift)
        })
    };
    let spares = (0..crates - in_block(side)).map(|number| {
        let (column, row) = cell(number, side.max(10));
        DVec3::new(-2.0 - PITCH * row, 0.5, PITCH * column)
    });
    let mut seats: Vec<DVec3> = if side == 0 { spares.clone().collect() } else { level(3).collect() };
    let scene = scene.material("slick", Material::new().friction(0.05, 0.05)).with(ground(PITCH * side as f64));
    let mut scene = with_numbered(scene, (0..4).flat_map(level).chain(spares).map(cube));
    for number in 0..pucks {
        let (name, seat) = (format!("puck{number}"), seats.swap_remove(random.below(seats.len())));
        let puck = Body::cuboid([0.3, 0.1, 0.3]).name(&name).material("slick").mass(20.0);
        scene = drive(scene.with(puck.at(seat + DVec3::Y * 0.55)), &name, seconds);
    }
    scene
}

/// Pushes with about twice the puck's friction, and turns round every half second.
fn drive(scene: Scene, puck: &str, seconds: f64) -> Scene {
    const PUSH: f64 = 30.0 * FRAC_1_SQRT_2;
    // The first stroke is half as long, so that the puck swings about the middle of its crate.
    (0..=(2.0 * seconds).ceil() as u32).fold(scene, |scene, stroke| {
        let end = f64::from(stroke) / 2.0 + 0.25;
        let mut force = Action::force([if stroke.is_multiple_of(2) { PUSH } else { -PUSH }, 0.0, 0.0]);
        force.until = Some(end);
        scene.action((end - 0.5).max(0.0), puck, force)
    })
}
