//! Assemblies that relax are as rigid as those that the sweeps solve, whatever their masses, their loops and their order.

use std::f64::consts::TAU;

use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use stiction::{Action, Body, DVec3, Link, Material, Scene};

use crate::fixture::*;

/// A cantilever of six bars of 0.5 m, with a spare weld across every two, listed in any order.
#[test]
fn a_beam_with_spare_welds_stays_straight_and_its_root_bears_all_of_it() {
    for seed in 0..6 {
        let random = &mut StdRng::seed_from_u64(seed);
        let masses: Vec<f64> = (0..6).map(|_| 100_f64.powf(random.random_range(-1.0..1.0))).collect();
        let centre = |bar: usize| DVec3::X * (0.25 + 0.5 * bar as f64);
        let bar = |bar: usize| Body::cuboid([0.5, 0.05, 0.05]).name(bar.to_string()).mass(masses[bar]).at(centre(bar));
        let weld =
            |(bar, other): (usize, usize)| Link::fixed([bar, other].map(|bar| bar.to_string())).pivot(centre(bar));
        let mut bodies: Vec<Body> = (0..6).map(bar).collect();
        let pairs = (1..6).map(|bar| (bar, bar - 1)).chain((2..6).map(|bar| (bar, bar - 2)));
        let mut links: Vec<Link> =
            pairs.map(weld).chain([Link::fixed(["0"]).name("root").pivot(DVec3::ZERO)]).collect();
        bodies.shuffle(random);
        links.shuffle(random);
        let frame = run(links.into_iter().fold(bodies.into_iter().fold(Scene::new(), Scene::with), Scene::link), 1.0);
        assert_near!(frame.get("5").position(), centre(5), 1e-4);
        let weight = GRAVITY * masses.iter().sum::<f64>();
        assert_near!(frame.link("root").unwrap().force(), DVec3::Y * weight, 1e-3 * weight);
        assert!(frame.bodies().all(|body| body.is_resting()), "seed {seed}");
    }
}

#[test]
fn a_light_hub_between_heavy_loads_keeps_its_arms() {
    let corner = |load: u32| DVec3::new((TAU * f64::from(load) / 3.0).cos(), 0.0, (TAU * f64::from(load) / 3.0).sin());
    let mut scene = ground().with(Body::sphere(0.05).name("hub").mass(0.01).at(DVec3::Y));
    for load in 0..3 {
        let place = corner(load) * 0.6 + DVec3::Y * (1.0 + 0.1 * f64::from(load));
        scene = scene.with(Body::cuboid([0.3; 3]).name(load.to_string()).mass(50.0).at(place));
        scene = scene.link(Link::ball([&load.to_string(), "hub"]).pivot(corner(load) * 0.35 + DVec3::Y));
        scene = scene.link(Link::distance([load, (load + 1) % 3].map(|load| load.to_string())));
    }
    let world = World::new(scene);
    for frame in world.watch(3.0) {
        let (hub, load) = (frame.get("hub"), frame.get("0"));
        let pivot = load.position() - load.rotation() * DVec3::X * 0.25;
        assert_near!(hub.position() + hub.rotation() * DVec3::X * 0.35, pivot, 2e-3);
    }
    assert!(world.step(0).bodies().all(|body| body.is_resting()));
}

#[test]
fn limits_hold_after_a_blow_on_a_heavy_arm() {
    let hinge =
        |bodies: &[&str], x: f64| Link::hinge(bodies.to_vec(), DVec3::Z).pivot(DVec3::X * x).limits(-20.0, 20.0);
    let scene = Scene::new()
        .with(Body::cuboid([1.0, 0.1, 0.1]).name("upper").mass(0.2).at([0.5, 0.0, 0.0]))
        .with(Body::cuboid([1.0, 0.2, 0.2]).name("lower").mass(30.0).at([1.5, 0.0, 0.0]));
    let world = World::new(scene.link(hinge(&["upper"], 0.0)).link(hinge(&["lower", "upper"], 1.0)));
    world.run(0.5);
    world.act("lower", Action::impulse(DVec3::Y * 600.0));
    let widest = world.watch(1.0).flat_map(|frame| frame.links().map(|link| link.extent().abs()).collect::<Vec<_>>());
    assert_near!(widest.fold(0.0, f64::max), 20.0, 0.1);
}

#[test]
fn a_door_of_any_weight_that_just_touches_the_floor_swings_freely() {
    for mass in [0.1, 20.0, 2000.0] {
        let door = Body::cuboid([1.0, 2.0, 0.05]).name("door").mass(mass).at([0.5, 1.0, 0.0]);
        let scene = ground().with(door.velocity([0.0, 0.0, -0.5]).angular_velocity(DVec3::Y));
        let frame = run(scene.link(Link::hinge(["door"], DVec3::Y).pivot(DVec3::Y)), 3.0);
        assert_near!(frame.get("door").angular_velocity(), DVec3::Y, 1e-3);
    }
}

/// It rises to `e²` of its drop, as one body would.
#[test]
fn a_heavy_body_on_a_light_foot_bounces_as_one() {
    let scene = made_of(ground(), Material::new().restitution(0.8))
        .with(Body::sphere(0.1).name("foot").mass(0.1).at([0.0, 1.1, 0.0]))
        .with(Body::cuboid([0.3; 3]).name("load").mass(10.0).at([0.0, 1.4, 0.0]));
    let world = World::new(scene.link(Link::fixed(["foot", "load"])));
    world.run(0.6);
    assert_near!(world.watch(0.5).map(|frame| frame.get("foot").position().y - 0.1).fold(0.0, f64::max), 0.64, 0.02);
}

/// The two part at `e` times the speed at which they met, whichever part is struck.
#[test]
fn a_ball_bounces_off_a_welded_frame_with_its_restitution() {
    for (ball, plate) in [(1.0, 0.1), (1.0, 10.0), (10.0, 0.1), (0.1, 1.0)] {
        let scene = made_of(space(), Material::new().restitution(0.8))
            .with(Body::sphere(0.1).name("ball").mass(ball).at([-1.0, 0.0, 0.0]).velocity([3.0, 0.0, 0.0]))
            .with(Body::cuboid([0.05, 0.4, 0.4]).name("plate").mass(plate))
            .with(Body::cuboid([0.4; 3]).name("near").mass(20.0).at([0.3, 0.0, 0.0]))
            .with(Body::cuboid([0.4; 3]).name("far").mass(20.0).at([0.8, 0.0, 0.0]));
        let welds = [["plate", "near"], ["near", "far"], ["far", "plate"]].map(Link::fixed);
        let frame = run(welds.into_iter().fold(scene, Scene::link), 1.0);
        assert_near!(frame.get("far").velocity().x - frame.get("ball").velocity().x, 0.8 * 3.0, 0.02);
        assert_near!(momentum(&frame), DVec3::X * 3.0 * ball, 1e-6);
    }
}

#[test]
fn slender_bodies_that_whirl_on_joints_gain_no_energy() {
    for seed in 0..16 {
        let random = &mut StdRng::seed_from_u64(seed);
        let edges = [0; 3].map(|_| DVec3::from([0; 3].map(|_| [0.3, 0.18, 0.09][random.random_range(0..3)])));
        let mut vector = |size: f64| (DVec3::from(random.random::<[f64; 3]>()) * 2.0 - 1.0) * size;
        // Restitution has the links eliminated, and without it the passes solve them.
        let mut scene = made_of(space(), Material::new().restitution((seed % 2) as f64 / 2.0));
        let mut pivot = DVec3::ZERO;
        for (part, edges) in edges.into_iter().enumerate() {
            let (name, centre) = (part.to_string(), pivot + vector(0.12));
            scene = scene.with(
                Body::cuboid(edges).name(&name).mass(1.0).collides_with(0).at(centre).angular_velocity(vector(80.0)),
            );
            scene = (0..part)
                .rev()
                .take(1)
                .map(|last| Link::ball([&name, &last.to_string()]).pivot(pivot))
                .fold(scene, Scene::link);
            pivot = centre + vector(0.12);
        }
        let (world, mut least) = (World::new(scene), f64::INFINITY);
        for frame in world.watch(3.0).skip(10) {
            let each = |(part, edges): (usize, DVec3)| {
                let body = frame.get(&part.to_string());
                specific_energy(body, box_moments(edges)) - GRAVITY * body.position().y
            };
            let energy: f64 = edges.into_iter().enumerate().map(each).sum();
            least = least.min(energy);
            assert!(energy < 1.1 * least, "seed {seed}, frame {}", frame.number());
        }
    }
}

/// The hash covers every bit of the state, and the root's sums depend on the order of their terms.
#[test]
fn a_tumbling_loop_is_the_same_on_any_threads_and_after_a_snapshot() {
    let place =
        |part: u32| DVec3::new(0.4 * f64::from(part % 3), 1.0 + 0.1 * f64::from(part), 0.4 * f64::from(part / 3));
    let mut scene = ground().with(Body::cuboid([0.5; 3]).mass(200.0).at([0.3, 2.5, 0.2]));
    for part in 0..6 {
        scene = scene
            .with(Body::cuboid([0.2, 0.1, 0.15]).name(part.to_string()).mass(1.0 + f64::from(part)).at(place(part)));
        scene = scene.link(
            Link::ball([part, (part + 1) % 6].map(|part| part.to_string()))
                .pivot(place(part).midpoint(place((part + 1) % 6))),
        );
    }
    let (one, four) = (World::on_threads(scene.clone(), 1), World::on_threads(scene, 4));
    four.run(0.6);
    let (resumed, hash) = (World::restored(&four.snapshot(), 2), one.run(1.5).state_hash());
    assert_eq!([four.run(0.9).state_hash(), resumed.run(0.9).state_hash()], [hash; 2]);
}

/// The arm has a million times the hub's moment of inertia.
#[test]
fn a_limit_and_a_brake_on_a_small_hub_hold_a_long_arm() {
    let hinge = Link::hinge(["hub"], DVec3::Z).name("hinge");
    for (hinge, angle) in [(hinge.clone().limits(-20.0, 20.0), -20.0), (hinge.motor(0.0, 500.0), 0.0)] {
        let beam = |name: &str, x: f64| Body::cuboid([1.0, 0.05, 0.05]).name(name).mass(5.0).at([x, 0.0, 0.0]);
        let scene = Scene::new().with(Body::cuboid([0.025; 3]).name("hub").mass(0.1));
        let scene = scene.with(beam("inner", 0.5)).with(beam("outer", 1.5)).link(hinge);
        let welds = [["hub", "inner"], ["inner", "outer"], ["hub", "outer"]].map(Link::fixed);
        let frame = run(welds.into_iter().fold(scene, Scene::link), 2.0);
        assert_near!(frame.link("hinge").unwrap().extent(), angle, 0.05);
    }
}

#[test]
fn two_welded_pairs_that_meet_with_no_bounce_go_on_as_one() {
    let mut scene = space();
    for (side, speed) in [(-1.0, 3.0), (1.0, 0.0)] {
        let [front, back] = ["front", "back"].map(|part| format!("{part}{side}"));
        let cube =
            |name: &str, x: f64| Body::cuboid([0.2; 3]).name(name).at([side * x, 0.0, 0.0]).velocity([speed, 0.0, 0.0]);
        scene =
            scene.with(cube(&front, 0.5).mass(1.0)).with(cube(&back, 0.8).mass(20.0)).link(Link::fixed([front, back]));
    }
    run(scene, 1.0).bodies().for_each(|body| assert_near!(body.velocity(), DVec3::X * 1.5, 0.03));
}

/// The slope lies between the angles of kinetic and of static friction.
#[test]
fn a_welded_frame_that_is_put_on_a_slope_keeps_its_static_friction() {
    let angle = 30_f64.to_radians();
    let mut scene = ground().gravity(DVec3::new(angle.sin(), -angle.cos(), 0.0) * GRAVITY);
    for (foot, [x, z]) in [[0.0, 0.0], [1.0, 0.0], [0.5, 1.0]].into_iter().enumerate() {
        scene = scene.with(Body::cuboid([0.2; 3]).name(foot.to_string()).at([x, 0.1, z]));
        scene = scene.link(Link::fixed([foot, (foot + 1) % 3].map(|foot| foot.to_string())));
    }
    assert_near!(run(scene, 2.0).get("0").position(), DVec3::Y * 0.1, 1e-3);
}

#[test]
fn reading_frames_changes_nothing_in_a_loop_that_a_driven_body_carries() {
    let hash = |every: u64| {
        let mut scene = Scene::new().with(Body::cuboid([0.1; 3]).name("0").kinematic());
        for part in 1..4 {
            scene = scene.with(Body::cuboid([0.1; 3]).name(part.to_string()).at([0.2 * f64::from(part), 0.0, 0.0]));
            scene = scene.link(Link::ball([part, part - 1].map(|part| part.to_string())).pivot([
                0.2 * f64::from(part) - 0.1,
                0.0,
                0.0,
            ]));
        }
        let world =
            World::new(scene.with(Body::cuboid([0.1; 3]).at([0.4, 0.11, 0.0])).link(Link::distance(["1", "3"])));
        for step in 0..30 {
            let speed = DVec3::Z * (f64::from(step) / 5.0).sin();
            world.send(stiction::Command::act("0", Action::set_velocity(speed)).at(f64::from(step) * FRAME));
        }
        (0..30 / every).map(|_| world.step(every).state_hash()).last()
    };
    assert_eq!(hash(1), hash(30));
}
