//! Rods, capsules, sticks and discs, which turn far more readily about one axis than about the others.

use std::f64::consts::FRAC_PI_2;

use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use stiction::{Body, BodyState, DQuat, DVec3, Material};

use crate::fixture::*;

#[test]
fn a_free_body_keeps_its_angular_momentum_and_its_energy() {
    for size in [DVec3::new(0.02, 1.5, 0.03), DVec3::new(0.3, 0.01, 0.5)] {
        let spin = DVec3::new(3.0, 200.0, -2.0);
        let world = World::new(space().with(Body::cuboid(size).name("stick").angular_velocity(spin)));
        let (moments, first) = (box_moments(size), specific_energy(world.step(0).get("stick"), box_moments(size)));
        for frame in world.watch(1.0) {
            let (stick, rotation) = (frame.get("stick"), frame.get("stick").rotation());
            let momentum = rotation * (moments * (rotation.conjugate() * stick.angular_velocity()));
            assert_near!(momentum, moments * spin, 1e-8 * (moments * spin).length());
            assert_near!(specific_energy(stick, moments), first, 1e-8 * first);
        }
    }
}

#[test]
fn a_rod_that_rolls_while_it_yaws_gains_no_energy_and_stays_on_the_floor() {
    for roll in [5.0, 30.0, 300.0] {
        let rod =
            Body::cylinder(0.015, 1.5).name("rod").at([0.0, 0.015, 0.0]).rotation(DQuat::from_rotation_x(FRAC_PI_2));
        let world =
            World::new(ground().with(rod.velocity([0.015 * roll, 0.0, 0.0]).angular_velocity([0.0, 0.1, -roll])));
        let moments = cylinder_moments(0.015, 1.5);
        let first = specific_energy(world.step(0).get("rod"), moments);
        for frame in world.watch(5.0) {
            assert!(
                specific_energy(frame.get("rod"), moments) < 1.01 * first,
                "at {roll} rad/s and {} s",
                frame.time()
            );
            assert_near!(frame.get("rod").position().y, 0.015, 1e-3, "at {roll} rad/s");
        }
    }
}

#[test]
fn a_slender_body_that_is_tossed_regains_no_energy_and_stays_above_the_floor() {
    for seed in 0..60 {
        let mut random = StdRng::seed_from_u64(seed);
        let (length, share) = (random.random_range(0.2..1.5), random.random_range(0.01..0.1));
        let mut vector = || DVec3::from(random.random::<[f64; 3]>()) * 2.0 - 1.0;
        let size = DVec3::new(2.0 * share, 1.0, 3.0 * share) * length;
        let tips = DVec3::AXES.into_iter().flat_map(|axis| [axis * size / 2.0, axis * size / -2.0]);
        let (body, moments) = match seed % 3 {
            0 => (Body::cylinder(share * length, length), cylinder_moments(share * length, length)),
            1 => (Body::cuboid(size), box_moments(size)),
            _ => (Body::hull(tips), box_moments(size) * 0.3),
        };
        let body = body.name("rod").at([0.0, length, 0.0]).rotation(DQuat::from_scaled_axis(vector() * 2.0));
        let material = Material::new().restitution(if seed % 2 == 0 { 0.0 } else { 0.5 });
        let world = World::new(made_of(ground(), material).with(body.angular_velocity(vector() * 40.0)));
        let first = specific_energy(world.step(0).get("rod"), moments);
        let mut least = first;
        for frame in world.watch(2.0) {
            let now = specific_energy(frame.get("rod"), moments);
            assert!(now < least + 0.02 * first, "seed {seed} at {} s", frame.time());
            assert!(frame.get("rod").position().y > 0.0 && frame.deepest_overlap() < 0.02 * length, "seed {seed}");
            least = least.min(now);
        }
    }
}

/// Farkas, Bartels, Unger and Wolf (2003) give 0.653 for the ratio that friction keeps, and draws all others toward.
#[test]
fn a_disc_that_slides_and_spins_stops_doing_both_at_once() {
    let world = World::new(built_in("spinning-disc"));
    let ratio = |disc: &BodyState| disc.velocity().length() / (0.25 * disc.angular_velocity().length());
    let mut errors = [f64::INFINITY; 2];
    for frame in world.watch(5.0) {
        for (name, error) in ["slider", "spinner"].into_iter().zip(&mut errors) {
            let disc = frame.get(name);
            assert_eq!(disc.velocity() == DVec3::ZERO, disc.angular_velocity() == DVec3::ZERO);
            if disc.velocity().length() > 0.05 {
                let now = (ratio(disc) - 0.653).abs();
                assert!(now < std::mem::replace(error, now), "{name} at {} s", frame.time());
            }
        }
        if frame.get("even").velocity().length() > 0.05 {
            assert_near!(ratio(frame.get("even")), 0.653, 0.01);
        }
    }
}

/// Rolling resistance slows a disc at `(2/3) c g`, beyond what a prism of many sides loses at its edges.
#[test]
fn a_round_hull_has_rolling_resistance() {
    let rim =
        (0..200).map(|step| DQuat::from_rotation_z(f64::from(step) * std::f64::consts::TAU / 200.0) * DVec3::X * 0.5);
    let wheel =
        Body::hull(rim.flat_map(|point| [point.with_z(-0.1), point.with_z(0.1)])).name("wheel").at([0.0, 0.5, 0.0]);
    let wheel = wheel.velocity([2.0, 0.0, 0.0]).angular_velocity([0.0, 0.0, -4.0]);
    let [free, resisted] = [0.0, 0.2].map(|resistance| {
        let scene = made_of(ground(), Material::new().rolling_friction(resistance));
        run(scene.with(wheel.clone()), 0.5).get("wheel").velocity().x
    });
    let slowing = 2.0 / 3.0 * 0.2 * GRAVITY * 0.5;
    assert_near!(free - resisted, slowing, 0.05 * slowing);
}

/// It goes four times its radius in the frame of each bounce.
#[test]
fn a_small_elastic_ball_keeps_its_height() {
    let ball = Body::sphere(0.014).name("ball").at([0.0, 0.6, 0.0]);
    let world = World::new(made_of(ground(), Material::new().restitution(1.0)).with(ball));
    world.run(10.0);
    assert_near!(world.watch(1.0).map(|frame| frame.get("ball").position().y).fold(0.0, f64::max), 0.6, 2e-3);
}

/// Each is a few millimetres thick, and tumbles by several times that in a frame.
#[test]
fn small_thin_bodies_that_tumble_across_creases_stay_on_their_mesh() {
    let random = &mut StdRng::seed_from_u64(1);
    let corner = |place: u32| DVec3::new(f64::from(place % 13) - 6.0, 0.0, f64::from(place / 13) - 6.0) * 0.2;
    let corners: Vec<DVec3> = (0..169).map(|place| corner(place).with_y(random.random_range(0.0..0.015))).collect();
    let cells = (0..156).filter(|cell| cell % 13 < 12);
    let triangles = cells.flat_map(|cell| [[cell, cell + 13, cell + 14], [cell, cell + 14, cell + 1]]);
    let mut scene = stiction::Scene::new().with(Body::mesh(corners, triangles));
    for place in 0..2000 {
        let mut vector = || DVec3::from(random.random::<[f64; 3]>()) * 2.0 - 1.0;
        let body =
            Body::cuboid([0.045, if place % 2 == 0 { 0.045 } else { 0.0045 }, 0.0045]).groups(2).collides_with(1);
        let body = body.at(vector() * 0.1 + DVec3::Y * 0.15).rotation(DQuat::from_scaled_axis(vector() * 2.0));
        scene = scene.with(body.velocity(vector() * 0.5).angular_velocity(vector() * 17.0));
    }
    assert!(run(scene, 0.7).bodies().all(|body| body.position().y >= 0.0));
}

#[test]
fn an_elastic_box_with_no_friction_keeps_its_energy_as_it_tumbles() {
    for seed in 0..12 {
        let mut random = StdRng::seed_from_u64(seed);
        let mut vector = || DVec3::from(random.random::<[f64; 3]>()) * 2.0 - 1.0;
        let size = vector() * 0.4 + 0.6;
        let body = Body::cuboid(size).name("box").at([0.0, 2.0, 0.0]).rotation(DQuat::from_scaled_axis(vector() * 2.0));
        let scene = made_of(ground(), Material::new().restitution(1.0).friction(0.0, 0.0));
        let world = World::new(scene.with(body.angular_velocity(vector() * 3.0)));
        let first = specific_energy(world.step(0).get("box"), box_moments(size));
        for frame in world.watch(20.0) {
            assert_near!(specific_energy(frame.get("box"), box_moments(size)), first, 0.02 * first, "seed {seed}");
        }
    }
}

/// It tips where the slope's tangent is its radius over the height of its centre, whichever way the slope falls.
#[test]
fn a_cylinder_tips_about_its_rim_in_any_direction() {
    for (turn, share) in (0..8).map(f64::from).flat_map(|turn| [(turn, 0.98), (turn, 1.02)]) {
        let down = DVec3::NEG_Y.rotate_z(share * 0.25_f64.atan()).rotate_y(turn);
        let scene = made_of(ground(), Material::new().friction(1.0, 1.0)).gravity(down * GRAVITY);
        let frame = World::new(scene.with(Body::cylinder(0.1, 0.8).name("drum").at([0.0, 0.4, 0.0]))).run(3.0);
        assert_eq!(frame.get("drum").position().y > 0.39, share < 1.0, "turned by {turn}, at {share}");
    }
}

#[test]
fn a_disc_lies_still_under_a_block_that_rocks_on_its_rim() {
    let disc = Body::cylinder(0.386, 0.031).name("disc").at([0.0, 0.0155, 0.0]);
    let askew = DQuat::from_axis_angle(DVec3::new(0.05, 1.0, 0.16).normalize(), 0.17);
    let block = Body::cuboid([0.404, 0.204, 0.28]).name("block").at([0.426, 0.21, 0.012]).rotation(askew);
    let world = World::new(ground().with(disc).with(block));
    world.run(8.0);
    // Every load on it lies within its base, so nothing can tip it.
    for frame in world.watch(1.0) {
        assert_near!(frame.get("disc").angular_velocity(), DVec3::ZERO, 0.02);
    }
}
