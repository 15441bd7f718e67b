//! What must hold whatever happens to random bodies that are thrown into a bin.

use std::ops::Range;

use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use stiction::{Body, DQuat, DVec3, Frame, Link, Material, Scene};

use crate::fixture::*;

/// A body that is about `size` long, and its moments of inertia for each kilogram.
fn any_solid(random: &mut StdRng, size: f64) -> (Body, DVec3) {
    let edges = DVec3::from([0; 3].map(|_| size * [1.0, 1.0, 0.6, 0.3, 0.1][random.random_range(0..5)]));
    let radius = edges.x / 2.0;
    let tips = DVec3::AXES.into_iter().flat_map(|axis| [axis * edges / 2.0, axis * edges / -2.0]);
    match random.random_range(0..4) {
        0 => (Body::cuboid(edges), box_moments(edges)),
        1 => (Body::hull(tips), box_moments(edges) * 0.3),
        2 => (Body::sphere(radius), DVec3::splat(0.4 * radius * radius)),
        _ => (Body::cylinder(radius, edges.y), cylinder_moments(radius, edges.y)),
    }
}

/// A bin that is 8 `unit`s wide, with up to 18 bodies over it, and the moments of each. In a third, some are joined.
fn bin(random: &mut StdRng, unit: f64) -> (Scene, Vec<DVec3>) {
    let material = Material::new().restitution([0.0, 0.3, 0.6][random.random_range(0..3)]).rolling_friction(0.05);
    let walls = [DVec3::X, DVec3::NEG_X, DVec3::Z, DVec3::NEG_Z]
        .map(|side| Body::cuboid([8.0 * unit, 200.0 * unit, 8.0 * unit]).fixed().at(side * 8.0 * unit));
    let (mut scene, mut moments) = (walls.into_iter().fold(made_of(ground(), material), Scene::with), Vec::new());
    let (is_linked, mut last) = (random.random_ratio(1, 3), Vec::<DVec3>::new());
    for place in 0..random.random_range(3..=18) {
        // Joined bodies are less unlike, since their arms multiply the ratios of their masses.
        let size = unit * 1.5 / if is_linked { 2.0 } else { 6_f64 }.powf(random.random());
        let (body, moment) = any_solid(random, size);
        let mut vector = || DVec3::from(random.random::<[f64; 3]>()) * 2.0 - 1.0;
        let cell = DVec3::new(f64::from(place % 3) - 1.0, f64::from(place / 9) + 0.5, f64::from(place / 3 % 3) - 1.0);
        let body =
            body.name(place.to_string()).at(cell * 2.65 * unit).rotation(DQuat::from_scaled_axis(vector() * 2.0));
        // Only bodies of the lowest layer are joined, to the two before them. That closes loops.
        for (other, there) in last.iter().enumerate().rev().take(2).filter(|_| is_linked && place < 9) {
            let (bodies, axis) = ([place.to_string(), other.to_string()], vector());
            let link = [Link::ball(bodies.clone()), Link::hinge(bodies.clone(), axis), Link::fixed(bodies)];
            let kind = ((vector().x + 1.0) * 2.0) as usize;
            scene = link
                .into_iter()
                .skip(kind)
                .take(1)
                .map(|link| link.pivot(there.midpoint(cell * 2.65 * unit)))
                .fold(scene, Scene::link);
        }
        last.push(cell * 2.65 * unit);
        scene = scene.with(body.velocity(vector() * 2.0 * (GRAVITY * unit).sqrt()).angular_velocity(vector() * 4.0));
        moments.push(moment);
    }
    (scene, moments)
}

fn energy(frame: &Frame, moments: &[DVec3]) -> f64 {
    let each = |(place, moments): (usize, &DVec3)| {
        let body = frame.get(&place.to_string());
        body.mass().unwrap() * specific_energy(body, *moments)
    };
    moments.iter().enumerate().map(each).sum()
}

fn none_is_lost_or_gets_out_or_comes_apart_or_regains_energy(seeds: Range<u64>) {
    for seed in seeds {
        let random = &mut StdRng::seed_from_u64(seed);
        let unit = [0.1, 0.3, 1.0][random.random_range(0..3)];
        let (scene, moments) = bin(random, unit);
        let world = World::new(scene);
        let first = energy(&world.step(0), &moments);
        let mut least = first;
        for frame in world.watch(4.0) {
            let case = format!("seed {seed}, frame {}", frame.number());
            assert_eq!(frame.bodies().len(), moments.len() + 5, "{case}");
            for place in frame.bodies().filter(|body| body.mass().is_some()).map(|body| body.position()) {
                // No body is wholly under the floor, since the thinnest is twice as thick as that.
                assert!(place.y > -0.0125 * unit && place.with_y(0.0).abs().max_element() < 4.0 * unit, "{case}");
            }
            assert!(frame.links().all(|link| link.points()[0].distance(link.points()[1]) < 0.03 * unit), "{case}");
            let now = energy(&frame, &moments);
            assert!(now < least + 0.02 * first, "{case}");
            least = least.min(now);
        }
    }
}

#[test]
fn thrown_bodies_stay_in_their_bin_and_regain_no_energy() {
    none_is_lost_or_gets_out_or_comes_apart_or_regains_energy(0..40);
}

#[test]
#[ignore = "it takes a minute or two"]
fn a_thousand_more_bins_do_too() {
    none_is_lost_or_gets_out_or_comes_apart_or_regains_energy(40..1040);
}

#[test]
fn a_lively_log_that_brushes_a_chip_as_it_lands_shows_no_more_energy_than_it_had() {
    for seed in 0..60 {
        let random = &mut StdRng::seed_from_u64(seed);
        let mut vector = || DVec3::from(random.random::<[f64; 3]>()) * 2.0 - 1.0;
        let log = Body::cuboid([1.0, 0.3, 0.3]).name("log").mass(50.0).at(DVec3::Y + vector() * 0.2);
        let chip = |x: f64| Body::cuboid([0.2, 0.01, 0.2]).mass(0.5).at([x, 0.005, 0.0]);
        let bodies = [log.velocity(vector()).angular_velocity(vector() * 3.0), chip(-0.45), chip(0.0), chip(0.45)];
        let scene = bodies.into_iter().fold(made_of(ground(), Material::new().restitution(0.6)), Scene::with);
        let energy = |frame: Frame| {
            let log = frame.get("log");
            let spin = log.rotation().inverse() * log.angular_velocity();
            let turning = (box_moments(DVec3::new(1.0, 0.3, 0.3)) * spin).dot(spin);
            (log.velocity().length_squared() + turning) / 2.0 + GRAVITY * log.position().y
        };
        let energies: Vec<f64> = World::new(scene).watch(0.6).map(energy).collect();
        assert!(energies.iter().all(|energy| *energy < 1.01 * energies[0]), "seed {seed}");
    }
}

/// The spinning stick makes the ball relax, and from some heights it stops doing so just above the ground.
#[test]
fn a_ball_that_stops_relaxing_as_it_lands_does_not_sink_in() {
    for height in (0..60).map(|step| 0.6 + f64::from(step) * 0.02) {
        let ball = Body::sphere(0.08).name("ball").at([0.0, height, 0.0]).velocity([0.0, -3.0, 0.0]);
        let stick = Body::cuboid([0.2, 0.02, 0.02]).mass(0.01).at([0.1, height + 0.091, 0.0]);
        let scene = ground().with(ball).with(stick.velocity([1.0, -3.0, 0.0]).angular_velocity([0.0, 0.0, 40.0]));
        let lowest = World::new(scene).watch(0.5).map(|frame| frame.get("ball").position().y).fold(1.0, f64::min);
        assert!(lowest > 0.08 * 0.95, "from {height} m: {lowest}");
    }
}

#[test]
fn a_crate_that_runs_a_lively_ball_into_a_wall_gains_no_energy() {
    for step in 0..40 {
        let wall = Body::cuboid([2.0, 4.0, 4.0]).fixed().at([-1.0, 0.0, 0.0]);
        let ball = Body::sphere(0.03).mass(0.25).at([0.03, 0.03, 0.05]).velocity([2.75, 0.0, 0.0]);
        let place = [0.47 + f64::from(step) * 0.001, 0.35, 0.0];
        let body = Body::cuboid([0.7; 3]).name("crate").mass(830.0).at(place).velocity([-2.0, 0.0, -0.7]);
        let lively = made_of(ground(), Material::new().friction(0.37, 0.29).restitution(0.6));
        let energy = |frame: Frame| specific_energy(frame.get("crate"), box_moments(DVec3::splat(0.7)));
        let energies: Vec<f64> = World::new(lively.with(wall).with(ball).with(body)).watch(0.2).map(energy).collect();
        assert!(energies.windows(2).all(|pair| pair[1] < 1.01 * pair[0]), "step {step}: {energies:?}");
    }
}

/// A plank that slides down a wall meets the floor, the wall and several triangles at once.
#[test]
fn a_plank_with_no_restitution_that_lands_along_a_wall_does_not_spring_back() {
    for seed in 0..60 {
        let random = &mut StdRng::seed_from_u64(seed);
        let corners = (0..25).map(|place| [place % 5, 0, place / 5].map(|step| f64::from(step) * 0.3 - 0.6));
        let corners: Vec<DVec3> = corners.map(|[x, _, z]| DVec3::new(x, random.random_range(0.0..0.02), z)).collect();
        let faces = (0..20).filter(|place| place % 5 < 4).flat_map(|at| [[at, at + 5, at + 6], [at, at + 6, at + 1]]);
        let size = DVec3::new(0.25, 0.075, 0.025);
        let plank = Body::cuboid(size).name("plank").at([0.0, random.random_range(0.8..1.2), 0.0125]);
        let scene = Scene::new()
            .with(Body::mesh(corners, faces))
            .with(Body::cuboid([2.0, 4.0, 1.0]).fixed().at([0.0, 0.0, -0.5]))
            .with(plank.angular_velocity([0.0, 0.0, random.random_range(-1.0..1.0)]));
        let energy = |frame: Frame| specific_energy(frame.get("plank"), box_moments(size));
        let energies: Vec<f64> = World::new(scene).watch(0.8).map(energy).collect();
        // It may be lifted out of an overlap of a tenth of its size.
        let allowed = GRAVITY * 0.1 * size.element_product().cbrt();
        assert!(energies.windows(2).all(|pair| pair[1] < pair[0] + allowed), "seed {seed}");
    }
}

/// The blow lies within the cone of friction, so the ground can hold the struck plank against all of it.
#[test]
fn a_lively_ball_that_lands_on_hinged_planks_gains_no_energy_and_does_not_shoot_them_off() {
    for seed in 0..20 {
        let random = &mut StdRng::seed_from_u64(seed);
        let plank = |name: &str, x: f64| Body::cuboid([1.0, 0.2, 0.6]).name(name).mass(20.0).at([x, 0.1, 0.0]);
        let ball = Body::sphere(0.2).name("ball").mass(random.random_range(20.0..200.0));
        let scene = made_of(ground(), Material::new().friction(0.8, 0.8).restitution(0.6))
            .with(plank("left", -0.55))
            .with(plank("right", 0.55))
            .link(Link::hinge(["left", "right"], DVec3::Z).pivot([0.0, 0.1, 0.0]))
            .with(ball.at([-0.7, random.random_range(1.0..1.2), 0.0]).velocity([1.0, -4.0, 0.0]));
        let frames: Vec<Frame> = World::new(scene).watch(0.4).collect();
        let energy = |frame: &Frame| specific_energy(frame.get("ball"), DVec3::splat(0.016));
        assert!(frames.iter().all(|frame| energy(frame) < 1.01 * energy(&frames[0])), "seed {seed}");
        assert_near!(frames[frames.len() - 1].get("left").position().x, -0.55, 0.01, "seed {seed}");
    }
}

#[test]
fn a_thin_disc_that_is_flung_at_rough_ground_stays_on_it() {
    for seed in 0..60 {
        let random = &mut StdRng::seed_from_u64(seed);
        let corners = (0..81).map(|place| [place % 9, 0, place / 9].map(|step| f64::from(step) * 2.0 - 8.0));
        let corners: Vec<DVec3> = corners.map(|[x, _, z]| DVec3::new(x, random.random_range(0.0..0.15), z)).collect();
        let faces = (0..72).filter(|place| place % 9 < 8).flat_map(|at| [[at, at + 9, at + 10], [at, at + 10, at + 1]]);
        let mut vector = || DVec3::from(random.random::<[f64; 3]>()) * 2.0 - 1.0;
        let disc = Body::cylinder(0.3, 0.02).name("disc").at(DVec3::Y + vector() * 0.4);
        let disc = disc.rotation(DQuat::from_scaled_axis(vector() * 2.0)).angular_velocity(vector() * 30.0);
        let scene = Scene::new().with(Body::mesh(corners, faces)).with(disc.velocity(vector() - DVec3::Y * 9.0));
        assert!(World::new(scene).watch(1.0).all(|frame| frame.get("disc").position().y > 0.0), "seed {seed}");
    }
}
