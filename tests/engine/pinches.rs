//! Light bodies between heavy ones, and grips.

use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use stiction::{Action, Body, DQuat, DVec3, Frame, Link, Material, Scene, Target};

use crate::fixture::*;

#[test]
fn a_crate_that_tumbles_onto_a_pebble_does_not_sink_into_it() {
    for (seed, ratio) in (0..18).zip([20.0, 200.0, 1e3].into_iter().cycle()) {
        let random = &mut StdRng::seed_from_u64(seed);
        let mut vector = || DVec3::from(random.random::<[f64; 3]>()) * 2.0 - 1.0;
        let rotation = DQuat::from_scaled_axis(vector());
        let body = Body::cuboid([1.0; 3]).mass(0.1 * ratio).at(DVec3::Y).rotation(rotation);
        // It lies under the corner that comes down first.
        let corner = rotation * (rotation.inverse() * DVec3::NEG_Y).signum() * 0.5;
        let pebble = Body::cuboid([0.15, 0.08, 0.15]).mass(0.1).at(corner.with_y(0.04));
        let mut scene = ground().with(body.angular_velocity(vector() * 0.5)).with(pebble);
        if seed >= 9 {
            // What else it is near must not matter.
            let foam = Body::cuboid([0.02; 3]).name("foam").fixed().at(corner.with_y(0.0) + DVec3::X * 0.0855);
            scene = scene.material("foam", Material::new().soft(10.0, 0.0)).with(foam.material("foam"));
        }
        let world = World::new(scene);
        let overlap = |frame: Frame| {
            let rigid = frame.contacts().filter(|contact| !contact.bodies().contains(&"foam"));
            rigid.map(|contact| contact.overlap()).fold(0.0, f64::max)
        };
        let deepest = world.watch(2.0).map(overlap).fold(0.0, f64::max);
        // Relaxation allows a blow a tenth of the size, which is the edge of a cube of equal volume.
        assert!(deepest < 0.1 * (0.15 * 0.08 * 0.15_f64).cbrt(), "seed {seed}: {deepest}");
    }
}

#[test]
fn a_heavy_crate_that_tumbles_onto_pebbles_shoots_none_out() {
    for (seed, ratio) in (0..12).zip([1e3, 1e4].into_iter().cycle()) {
        let random = &mut StdRng::seed_from_u64(seed);
        let mut vector = || DVec3::from(random.random::<[f64; 3]>()) * 2.0 - 1.0;
        let body = Body::cuboid([1.0; 3]).mass(0.1 * ratio).at(DVec3::Y).rotation(DQuat::from_scaled_axis(vector()));
        let pebble = |place: i32| {
            let [x, z] = [place % 5, place / 5].map(|step| f64::from(step - 2) * 0.4);
            Body::cuboid([0.15, 0.08, 0.15]).mass(0.1).at([x, 0.04, z])
        };
        let scene = (0..25).map(pebble).fold(ground().with(body.angular_velocity(vector() * 3.0)), Scene::with);
        // No corner of the crate is faster than 5 m/s, and a pebble that tips under it is a lever of about two to one.
        for frame in World::new(scene).watch(2.0) {
            assert!(frame.bodies().all(|body| body.velocity().length() < 10.0), "seed {seed}");
            assert!(frame.deepest_overlap() < 0.1 * (0.15 * 0.08 * 0.15_f64).cbrt(), "seed {seed}");
        }
    }
}

#[test]
fn light_fingers_that_squeeze_hard_keep_what_they_hold_as_the_palm_moves() {
    let shapes = [Body::cuboid([0.04; 3]), Body::sphere(0.02), Body::cylinder(0.02, 0.06)];
    for (shape, force) in shapes.iter().flat_map(|shape| [(shape, 5.0), (shape, 1000.0)]) {
        let finger = |name: &str, x: f64| Body::cuboid([0.01, 0.08, 0.03]).name(name).mass(0.005).at([x, 0.025, 0.0]);
        let scene = Scene::new()
            .with(shape.clone().name("held").mass(0.2))
            .with(Body::cuboid([0.08, 0.01, 0.03]).name("palm").kinematic().at([0.0, 0.08, 0.0]))
            .with(finger("left", -0.025))
            .with(finger("right", 0.025))
            .link(Link::fixed(["left", "palm"]))
            .link(Link::slider(["right", "palm"], DVec3::NEG_X).motor(0.05, force));
        let world = World::new(scene);
        world.run(1.0);
        for step in 0..240 {
            let phases = DVec3::splat(f64::from(step)) / DVec3::new(15.0, 12.0, 10.0);
            world.act(
                "palm",
                Action::move_to(Target::position(DVec3::Y * 0.08 + phases.map(|phase| 0.05 * (1.0 - phase.cos())))),
            );
            let frame = world.step(1);
            assert_near!(frame.get("palm").position() - frame.get("held").position(), DVec3::Y * 0.08, 1e-3);
        }
    }
}

/// The two motors are each other's mirror image, so what they hold has no reason to go to either side.
#[test]
fn two_fingers_that_squeeze_alike_keep_what_they_hold_between_them() {
    for (mass, force) in [(0.02, 1000.0), (0.02, 2000.0), (0.05, 5.0)] {
        let finger = |name: &str, x: f64| Body::cuboid([0.02, 0.1, 0.06]).name(name).mass(mass).at([x, 0.0, 0.0]);
        // A loop of welds makes the grip relax as it closes.
        let speck = |name: &str, y: f64| Body::sphere(0.001).name(name).mass(1e-4).at([0.0, y, 0.0]);
        let bodies = [finger("left", -0.03), finger("right", 0.03), speck("a", 0.0), speck("b", 0.005)];
        let scene = bodies.into_iter().fold(Scene::new().with(Body::sphere(0.02).name("held").mass(0.2)), Scene::with);
        let scene = [["a", "held"], ["b", "held"], ["a", "b"]].map(Link::fixed).into_iter().fold(scene, Scene::link);
        let slider = |name: &str, speed: f64| Link::slider([name], DVec3::X).motor(speed, force);
        let world = World::new(scene.link(slider("left", 0.05)).link(slider("right", -0.05)));
        assert_near!(world.run(3.0).get("held").position(), DVec3::ZERO, 2e-3, "at {force} N");
    }
}

/// The pebble bears ten thousand times its weight, and nothing is left to lift it once that has gone.
#[test]
fn a_pebble_stays_put_when_the_heavy_slab_that_slides_on_it_is_taken_away() {
    let pebble = |x: f64, z: f64| Body::cuboid([0.02; 3]).mass(0.001).at([x, 0.01, z]);
    let slab = Body::cuboid([4.0, 0.1, 1.0]).name("slab").mass(40.0).at([0.0, 0.075, 0.0]).velocity([2.0, 0.0, 0.0]);
    let pebbles = [(-0.5, -0.3), (-0.5, 0.3), (0.9, -0.3), (0.9, 0.3)].map(|(x, z)| pebble(x, z));
    for frames in 8..14 {
        let world = World::new(pebbles.iter().cloned().fold(ground().with(slab.clone()), Scene::with));
        world.step(frames);
        world.act("slab", Action::remove());
        let fastest = world.step(1).bodies().map(|body| body.velocity().y).fold(0.0, f64::max);
        assert!(fastest < 2.0, "after {frames} frames: {fastest}");
    }
}

/// The bar has a twentieth of the log's mass, and is joined to another, so the two cannot be solved as a pinch.
#[test]
fn a_log_that_lands_on_a_light_jointed_bar_does_not_sink_into_it() {
    for height in [0.01, 0.02, 0.04, 0.08] {
        let bar = |name: &str, z: f64| Body::cuboid([0.02, 0.02, 0.19]).name(name).mass(0.07).at([0.0, 0.01, z]);
        let log = Body::cuboid([0.25, 0.06, 0.06]).name("log").mass(1.4).at([0.0, 0.05 + height, 0.0]);
        let scene = ground().with(bar("near", 0.0)).with(bar("far", 0.2)).with(log);
        let world = World::new(scene.link(Link::ball(["near", "far"]).pivot([0.0, 0.01, 0.1])));
        let lowest = world.watch(0.5).map(|frame| frame.get("log").position().y).fold(1.0, f64::min);
        // Relaxation allows a blow a tenth of the size.
        assert!(lowest > 0.05 - 0.1 * (0.02 * 0.02 * 0.19_f64).cbrt(), "from {height} m: {lowest}");
    }
}

/// The flake's rim is pressed through the mesh, whose underside must not catch it.
#[test]
fn a_flake_that_a_heavy_crate_presses_into_a_creased_mesh_is_not_shot_out() {
    for seed in 0..24 {
        let random = &mut StdRng::seed_from_u64(seed);
        let corners = (0..9).map(|place| [place % 3, place / 3].map(|step| f64::from(step - 1) * 0.5));
        let corners: Vec<DVec3> = corners.map(|[x, z]| DVec3::new(x, random.random_range(0.0..0.03), z)).collect();
        let faces = [0, 1, 3, 4].into_iter().flat_map(|at| [[at, at + 3, at + 4], [at, at + 4, at + 1]]);
        let mut aside =
            |height: f64| DVec3::new(random.random_range(-0.05..0.05), height, random.random_range(-0.05..0.05));
        let tips = [DVec3::X * 0.05, DVec3::Y * 0.005, DVec3::Z * 0.05].into_iter().flat_map(|tip| [tip, -tip]);
        let flake = Body::hull(tips).mass(0.04).at(aside(0.04));
        let body =
            Body::cuboid([0.18; 3]).mass(16.0).at(aside(0.3)).rotation(DQuat::from_scaled_axis(aside(0.0) * 8.0));
        let world = World::new(Scene::new().with(Body::mesh(corners, faces)).with(flake).with(body));
        // The crate lands at 2 m/s, and has the energy to give the flake 40.
        assert!(
            world.watch(0.7).all(|frame| frame.bodies().all(|body| body.velocity().length() < 40.0)),
            "seed {seed}"
        );
    }
}
