//! Piles that stand, are struck, or come to rest piece by piece.

use std::f64::consts::FRAC_PI_2;

use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use stiction::{Action, Body, Crowd, CrowdKind, DQuat, DVec3, Frame, Material, Scene};

use crate::fixture::*;

const BOX_MASS: f64 = 500.0;
/// How far a relaxed pile of these boxes may give, as docs/physics.md states it.
const SAG: f64 = 0.025;

/// A wall of 1 m boxes in the plane z = 0, with `rows` in its lowest row.
fn pyramid(scene: Scene, rows: u32) -> Scene {
    spaced_pyramid(scene, rows, 1.05)
}

fn spaced_pyramid(scene: Scene, rows: u32, pitch: f64) -> Scene {
    let places = (0..rows).flat_map(|row| (0..rows - row).map(move |column| (f64::from(row), f64::from(column))));
    places.fold(scene, |scene, (row, column)| {
        scene.with(Body::cuboid([1.0; 3]).mass(BOX_MASS).at([pitch * (column + row / 2.0), row + 0.5, 0.0]))
    })
}

/// It flies along z, and is brought to rest by the ground.
fn shot(scene: Scene, radius: f64, mass: f64, from: [f64; 3], speed: f64) -> Scene {
    let ball = Body::sphere(radius).name("shot").material("shot").mass(mass).at(from).velocity([0.0, 0.0, speed]);
    scene.material("shot", Material::new().rolling_friction(0.2).twisting_friction(0.2)).with(ball)
}

fn momentum(frame: &Frame) -> DVec3 {
    frame.bodies().filter_map(|body| Some(body.mass()? * body.velocity())).sum()
}

/// The box that is hit leaves at `m v / (m + M)`. More than 8 boxes press on it, so
/// friction above and below slows it at more than `16 μ g`.
#[test]
fn a_light_ball_moves_a_tall_pile_no_further_than_friction_allows() {
    for (mass, x, y) in [(60.0, 15.0, 4.1), (90.0, 15.45, 5.0), (110.0, 16.3, 6.6), (120.0, 14.72, 3.3)] {
        let world = World::new(shot(pyramid(ground(), 30), 0.5, mass, [x, y, -3.0], 10.0));
        let (before, after) = (world.step(2), world.run(6.0));
        let slide = (10.0 * mass / (mass + BOX_MASS)).powi(2) / (2.0 * 16.0 * 0.5 * GRAVITY);
        for (start, end) in before.bodies().zip(after.bodies()).filter(|(body, _)| body.name() != "shot") {
            assert_near!(end.position(), start.position(), slide + SAG, "for {} under {mass} kg", end.name());
            assert!(end.is_resting(), "{} under {mass} kg", end.name());
        }
        assert!(after.get("shot").position().z <= -0.99 + slide && after.get("shot").position().y < 0.51);
    }
}

/// Ice passes no level force, so the shot's momentum stays in the bodies.
#[test]
fn a_pile_on_ice_keeps_the_momentum_of_any_shot() {
    for (mass, speed) in [(100.0, 10.0), (1000.0, 10.0), (5000.0, 30.0), (30_000.0, 30.0)] {
        let ice = Scene::new().material("ice", Material::new().friction(0.0, 0.0)).with(Body::ground().material("ice"));
        let frame = run(shot(pyramid(ice, 16), 1.0, mass, [7.7, 4.3, -3.0], speed), 1.5);
        assert_near!(momentum(&frame).with_y(0.0), DVec3::Z * mass * speed, 0.01 * mass * speed, "for {mass} kg");
    }
}

#[test]
fn a_heavy_shot_brings_a_pile_down_and_all_ends_at_rest() {
    let world = World::new(shot(pyramid(ground(), 14), 3.0, 100_000.0, [6.7, 3.3, -5.0], 20.0));
    // A box is thrown at no more than twice the shot's speed, and gains the rest by falling.
    let fastest = (40.0_f64.powi(2) + 2.0 * GRAVITY * 14.0).sqrt();
    assert!(world.watch(3.0).all(|frame| frame.bodies().all(|body| body.velocity().length() < fastest)));
    let frame = world.run(30.0);
    for body in frame.bodies() {
        assert!(body.is_resting() && body.position().y < 10.0, "{body:?}");
    }
    assert!(frame.deepest_overlap() < 0.02);
}

fn rested_heap() -> World {
    let world = World::new(Crowd::new(CrowdKind::Rain, 200).resistance(0.05).scene().unwrap());
    assert!(world.run(25.0).bodies().all(|body| body.is_resting()));
    world
}

#[test]
fn a_heap_at_rest_is_silent_and_its_bin_bears_its_weight() {
    let world = rested_heap();
    let (before, after) = (world.step(5), world.run(5.0));
    assert_eq!(after.statistics().messages(), before.statistics().messages());
    assert_eq!(after.statistics().wake_ups(), before.statistics().wake_ups());
    let weight: f64 = after.bodies().filter_map(|body| body.mass()).sum::<f64>() * GRAVITY;
    let borne: DVec3 = after.bodies().filter(|body| body.mass().is_none()).map(|body| body.contact_force()).sum();
    assert_near!(borne, DVec3::NEG_Y * weight, 0.02 * weight);
}

#[test]
fn a_heap_at_rest_falls_whole_when_its_bin_goes() {
    let world = rested_heap();
    for anchor in world.step(0).bodies().filter(|body| body.mass().is_none()) {
        world.act(anchor.name(), Action::remove());
    }
    assert!(world.step(1).bodies().all(|body| !body.is_resting()));
    let frame = world.step(59);
    let mass: f64 = frame.bodies().filter_map(|body| body.mass()).sum();
    assert_near!(momentum(&frame) / mass, DVec3::NEG_Y * GRAVITY, 0.005 * GRAVITY);
}

/// The floor meets the heap inelastically, so within a few frames all of it rises with the floor.
#[test]
fn a_heap_at_rest_rises_whole_with_a_lift() {
    let lift = Body::cuboid([200.0, 1.0, 200.0]).name("lift").kinematic().at([0.0, -0.5, 0.0]);
    let world = World::new(shot(pyramid(Scene::new().with(lift), 12), 3.0, 50_000.0, [5.8, 3.3, -5.0], 6.0));
    assert!(world.run(30.0).bodies().all(|body| body.is_resting()));
    world.act("lift", Action::set_velocity(DVec3::Y));
    assert!(world.step(1).bodies().all(|body| !body.is_resting()));
    assert!(world.watch(2.0).all(|frame| frame.deepest_overlap() < 0.05));
    let frame = world.step(0);
    assert_near!(momentum(&frame).y / frame.bodies().filter_map(|body| body.mass()).sum::<f64>(), 1.0, 0.02);
}

#[test]
fn a_light_ball_bounces_off_a_tall_pile_and_leaves_it() {
    for restitution in [0.1, 0.5, 0.9] {
        let ball = Body::sphere(0.5)
            .name("shot")
            .material("lively")
            .mass(30.0)
            .at([15.225, 5.7, -3.0])
            .velocity(DVec3::Z * 10.0);
        let world =
            World::new(pyramid(ground(), 30).material("lively", Material::new().restitution(restitution)).with(ball));
        let frame = world.run(0.5);
        // It leaves a free box at the one speed and a fixed one at the other. Friction holds this one in part.
        let (free, fixed) = (10.0 * (30.0 - restitution * BOX_MASS) / (30.0 + BOX_MASS), -10.0 * restitution);
        let speed = frame.get("shot").velocity().z;
        assert!((fixed - 0.1..free + 0.1).contains(&speed), "{speed} at {restitution}");
    }
}

/// With no restitution, the shot goes on with what it hits.
#[test]
fn a_blow_along_a_row_of_touching_boxes_passes_down_the_row() {
    for (rows, speed, friction) in [(3, 10.0, 0.0), (8, 20.0, 0.0), (12, 6.0, 0.0), (3, 10.0, 0.5)] {
        let scene = spaced_pyramid(made_of(ground(), Material::new().friction(friction, friction)), rows, 1.0);
        let shot = Body::cuboid([0.6; 3]).name("shot").mass(250.0).at([-2.0, 0.3, 0.0]).velocity(DVec3::X * speed);
        let frames: Vec<Frame> = World::new(scene.with(shot)).watch(0.5).collect();
        assert!(frames.iter().all(|frame| frame.get("shot").velocity().x > -0.02 * speed), "{rows} rows");
        if friction == 0.0 {
            assert_near!(momentum(&frames[29]).x, 250.0 * speed, 2.5 * speed, "for {rows} rows");
        }
    }
}

#[test]
fn the_ground_bears_a_pile_and_whatever_lands_on_it() {
    for mass in [100.0, 500.0, 2000.0] {
        let dropped = Body::cuboid([1.0; 3]).mass(mass).at([4.5, 13.0, 0.0]);
        let frame = run(spaced_pyramid(ground(), 10, 1.0).with(dropped), 10.0);
        let load: f64 = frame
            .contacts()
            .filter(|contact| contact.bodies()[1] == "ground")
            .map(|contact| contact.normal_load())
            .sum();
        let weight = (55.0 * BOX_MASS + mass) * GRAVITY;
        assert_near!(load, weight, 1e-3 * weight, "with {mass} kg");
    }
}

/// The rods' spin holds under 0.5 J, which would throw one rod of 2 g at about 20 m/s. A cube lands at under 4 m/s, and
/// throws a rod at no more than twice that.
#[test]
fn thin_rods_that_spin_fast_into_a_heap_are_not_shot_out() {
    for seed in 0..16 {
        let mut random = StdRng::seed_from_u64(seed);
        let mut vector = |size: f64| DVec3::from_array([0; 3].map(|_| random.random_range(-size..size)));
        let scene = (0..30_u32).fold(ground(), |scene, number| {
            let (size, spin) = if number % 2 == 0 { ([0.04; 3], 9.0) } else { ([0.006, 0.006, 0.06], 200.0) };
            let place = DVec3::from([number % 3, number / 6, number / 3 % 2].map(f64::from)) * 0.07 + DVec3::Y * 0.05;
            let body = Body::cuboid(size).at(place + vector(0.002)).velocity(vector(0.3).with_y(-2.0));
            scene.with(body.angular_velocity(vector(spin)))
        });
        for frame in World::new(scene).watch(0.5) {
            assert!(
                frame.bodies().all(|body| body.velocity().length() < 40.0),
                "seed {seed}, frame {}",
                frame.number()
            );
        }
    }
}

/// The blow of 500 N·s is less than friction gives in a frame above and below a box that lies under ten rows.
#[test]
fn a_pile_that_can_bear_a_blow_stays_where_it_is_and_does_not_relax() {
    for (across, up) in [(6.3, 3.1), (6.3, 3.4), (6.8, 3.8), (6.05, 3.0), (6.55, 3.95)] {
        let world = World::new(shot(pyramid(ground(), 14), 0.5, 50.0, [across, up, -2.0], 10.0));
        let (before, after) = (world.step(0), world.run(0.6));
        assert_eq!(after.statistics().relaxed_solves(), 0, "at {across}, {up}");
        assert!(after.get("shot").velocity().z < 0.5);
        for body in after.bodies().filter(|body| body.name() != "shot") {
            assert_eq!(body.position(), before.get(body.name()).position());
        }
    }
}

/// With no restitution it stops on the pile, which it may press in by the tenth of a box that a blow is allowed. The second
/// pile is put down a little high, so that it already relaxes when the crate comes.
#[test]
fn a_heavy_crate_that_lands_on_a_pile_neither_sinks_through_nor_bounces() {
    for (ratio, spacing) in [5.0, 20.0, 100.0, 1000.0].into_iter().flat_map(|ratio| [(ratio, 1.0), (ratio, 1.002)]) {
        let places = (0..6).flat_map(|row| (0..8 - row).map(move |column| (f64::from(row), f64::from(column))));
        let pile = places.map(|(row, column)| [1.05 * (column + row / 2.0), spacing * (row + 0.5), 0.0]);
        let pile = pile.fold(ground(), |scene, at| scene.with(Body::cuboid([1.0; 3]).mass(BOX_MASS).at(at)));
        let falling = Body::cuboid([3.0, 1.0, 1.0]).name("crate").mass(ratio * BOX_MASS).at([3.7, 7.7, 0.0]);
        let world = World::new(pile.with(falling.velocity([0.0, -5.0, 0.0])));
        let heights: Vec<f64> = world.watch(1.5).map(|frame| frame.get("crate").position().y - 6.5).collect();
        let landed = heights.iter().position(|height| *height < 1e-3).unwrap();
        for height in &heights[landed..] {
            assert!((-0.1..1e-3).contains(height), "{ratio} times, {spacing}: {height}");
        }
    }
}

/// Loads straight down can carry any weight on the tip, so nothing need move.
#[test]
fn a_pyramid_stops_a_body_of_any_mass_that_lands_on_its_tip() {
    for ratio in [10.0, 100.0, 10_000.0] {
        let falling = Body::cuboid([1.5; 3]).name("crate").mass(ratio * BOX_MASS).at([2.2, 6.75, 0.0]);
        let world = World::new(pyramid(ground(), 5).with(falling));
        let lowest = world.watch(1.0).map(|frame| frame.get("crate").position().y).fold(f64::INFINITY, f64::min);
        assert_near!(lowest, 5.75, 1e-3, "{ratio} times");
    }
}

/// Each log lies level on the crests of two others, so nothing makes it roll.
#[test]
fn a_crib_of_logs_stands() {
    let log = |(layer, side): (u32, f64)| {
        let turn = DQuat::from_rotation_y(f64::from(layer) * FRAC_PI_2);
        let place = turn * DVec3::new(side, 0.1 + 0.2 * f64::from(layer), 0.0);
        Body::cylinder(0.1, 1.0).at(place).rotation(turn * DQuat::from_rotation_x(FRAC_PI_2))
    };
    let logs = (0..4).flat_map(|layer| [(layer, -0.3), (layer, 0.3)]).map(log);
    assert!(run(logs.fold(ground(), Scene::with), 0.2).bodies().all(|body| body.is_resting()));
}

/// Rigid balls keep their order, and with no friction and a restitution of 1 they keep their energy.
#[test]
fn a_heavy_ball_that_strikes_a_row_neither_crushes_it_nor_loses_its_bounce() {
    for (material, is_elastic) in
        [(Material::new(), false), (Material::new().friction(0.0, 0.0).restitution(1.0), true)]
    {
        let row = (0..10).map(|place| Body::sphere(0.15).mass(1.0).at([0.3 * f64::from(place), 0.15, 0.0]));
        let striker = Body::sphere(0.15).mass(10.0).at([-0.4, 0.15, 0.0]).velocity([10.0, 0.0, 0.0]);
        for frame in World::new(row.fold(made_of(ground(), material), Scene::with).with(striker)).watch(0.5) {
            assert!(frame.deepest_overlap() < 0.03, "{} m at {} s", frame.deepest_overlap(), frame.time());
            let energy: f64 =
                frame.bodies().filter_map(|body| Some(body.mass()? * body.velocity().length_squared() / 2.0)).sum();
            assert!(!is_elastic || (energy - 500.0).abs() < 1.0, "{energy} J at {} s", frame.time());
        }
    }
}

/// The wall stops the row, and the row the striker, to the tenth of a box that a blow is allowed.
#[test]
fn a_row_that_a_heavy_box_drives_into_a_wall_is_not_crushed() {
    for restitution in [0.0, 0.1, 0.5] {
        let row = (0..5).map(|place| Body::cuboid([0.3; 3]).mass(1.0).at([0.3 * f64::from(place), 0.15, 0.0]));
        let wall = Body::cuboid([1.0; 3]).fixed().at([1.9, 0.5, 0.0]);
        let striker = Body::cuboid([0.3; 3]).mass(100.0).at([-0.4, 0.15, 0.0]).velocity([5.0, 0.0, 0.0]);
        let scene = row.fold(made_of(ground(), Material::new().restitution(restitution)), Scene::with);
        for frame in World::new(scene.with(wall).with(striker)).watch(0.5) {
            assert!(frame.deepest_overlap() < 0.03, "{} m with {restitution}", frame.deepest_overlap());
        }
    }
}

/// Nothing presses the boxes together once they move as one, at `M v / (M + 5 m)`.
#[test]
fn a_row_that_has_taken_a_blow_does_not_get_it_again() {
    for ratio in [1.0, 10.0, 100.0] {
        let row = (0..5).map(|place| Body::cuboid([0.5; 3]).mass(1.0).at([0.5 * f64::from(place), 0.0, 0.0]));
        let striker = Body::cuboid([0.5; 3]).mass(ratio).at([-1.03, 0.0, 0.0]).velocity([5.0, 0.0, 0.0]);
        let scene = row.fold(space(), Scene::with).with(striker);
        for body in World::new(scene).run(0.5).bodies() {
            assert!((body.velocity().x / (5.0 * ratio / (ratio + 5.0)) - 1.0).abs() < 1e-3, "{ratio} times");
        }
    }
}

/// The slab lands at under 2.5 m/s, and a blow from a far heavier body gives `1 + e` times its speed. A pip that is
/// squeezed may go some times faster, but one that bounced anew in every pass would have no bound.
#[test]
fn bouncy_pips_that_spin_under_a_heavy_slab_are_not_shot_out() {
    for (spin, drop, tilt) in [(30.0, 0.15, 20.0), (60.0, 0.05, 20.0), (60.0, 0.3, 5.0), (90.0, 0.3, 20.0)] {
        let pip = |place: i32| {
            let pip = Body::cylinder(0.01, 0.02).mass(0.01).at([0.04 * f64::from(place), 0.01, 0.0]);
            let spin = [0.0, spin / 3.0, if place % 2 == 0 { spin } else { -spin }];
            pip.rotation(DQuat::from_rotation_x(f64::to_radians(90.0))).angular_velocity(spin)
        };
        let slab = Body::cuboid([0.3, 0.1, 0.3]).mass(10.0).at([0.0, 0.12 + drop, 0.0]);
        let scene = (-2..=2).map(pip).fold(made_of(ground(), Material::new().restitution(0.6)), Scene::with);
        for frame in World::new(scene.with(slab.rotation(DQuat::from_rotation_z(f64::to_radians(tilt))))).watch(1.0) {
            assert!(frame.bodies().all(|body| body.velocity().length() < 3.0 * 1.6 * 2.5), "{spin}, {drop}, {tilt}");
        }
    }
}
