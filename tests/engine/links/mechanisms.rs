//! Links and contacts together.

use std::f64::consts::FRAC_PI_2;

use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use stiction::{Action, Body, DQuat, DVec3, Link, Material, Scene, SoftBody};

use crate::fixture::*;

#[test]
fn a_cart_shares_its_weight_among_its_wheels_and_gains_speed_by_its_torque() {
    let frame = run(built_in("cart").gravity([0.0, -GRAVITY, 0.0]), 1.0);
    for wheel in ["rear-left", "rear-right", "front-left", "front-right"] {
        assert_near!(frame.load(wheel, "ground"), 48.0 * GRAVITY / 4.0, 0.5);
    }
    assert_near!(frame.get("cart").velocity(), DVec3::X * 10.0 * 0.2, 1e-5);

    let mut file = stiction::SceneFile::built_in("cart").unwrap();
    file.set("torque", "2").unwrap();
    // Each wheel of 2 kg counts for 3 when it rolls.
    assert_near!(run(file.scene().unwrap(), 1.0).get("cart").velocity().x, 2.0 * 2.0 / 0.2 / 52.0, 1e-4);
}

#[test]
fn a_cart_that_pushes_a_crate_brakes_and_rests() {
    let frame = run(built_in("cart"), 7.0);
    assert!(frame.bodies().all(|body| body.is_resting()));
    assert_near!(frame.get("cart").position().y, 0.25, 1e-3);
    assert!(frame.get("crate").position().x > frame.get("cart").position().x + 0.84);
}

#[test]
fn a_seesaw_balances_by_moments() {
    let seesaw = |right: f64| {
        let load = |name: &str, mass: f64, x: f64| Body::cuboid([0.3; 3]).name(name).mass(mass).at([x, 0.2, 0.0]);
        let scene = Scene::new().with(Body::cuboid([4.0, 0.1, 0.5]).name("plank").mass(5.0));
        scene
            .with(load("left", 20.0, -1.5))
            .with(load("right", right, 1.0))
            .link(Link::hinge(["plank"], DVec3::Z).name("pivot"))
    };
    let frame = run(seesaw(30.0), 0.5);
    assert_near!(frame.link("pivot").unwrap().force(), DVec3::Y * 55.0 * GRAVITY, 1e-2);
    assert_near!(frame.link("pivot").unwrap().extent(), 0.0, 1e-3);

    let own = 5.0 * (16.0 + 0.01) / 12.0 + 51.0 * (0.18 / 12.0 + 0.04);
    let moment = own + 20.0 * 1.5 * 1.5 + 31.0;
    // The loads stand above the pivot, so the tilt adds to their moment.
    let growth = f64::sqrt(51.0 * GRAVITY * 0.2 / moment);
    let expected = -GRAVITY / moment * f64::sinh(growth * 0.1) / growth;
    assert_near!(run(seesaw(31.0), 0.1).get("plank").angular_velocity().z, expected, 5e-6);
}

#[test]
fn a_towed_block_slides_when_the_pull_passes_the_friction_of_both() {
    for (share, acceleration) in [(0.99, 0.0), (1.01, (1.01 * STATIC - KINETIC) * GRAVITY)] {
        let scene = ground()
            .with(block())
            .with(block().name("towed").at([-2.0, 0.1, 0.0]))
            .link(Link::distance(["block", "towed"]));
        let frame = run(scene.action(0.5, "block", Action::force([share * STATIC * 2.0 * WEIGHT, 0.0, 0.0])), 1.5);
        assert_near!(
            frame.get("towed").velocity().x,
            acceleration,
            0.01 * acceleration + 1e-9,
            "at {share} of the limit"
        );
    }
}

#[test]
fn a_cradle_on_strings_passes_a_blow_to_its_last_ball() {
    let mut scene = made_of(Scene::new(), Material::new().friction(0.0, 0.0).restitution(1.0));
    for ball in 0..4 {
        let (name, x) = (format!("ball-{ball}"), 0.2 * f64::from(ball));
        let position = if ball == 0 { [-0.6, 0.2, 0.0] } else { [x, 0.0, 0.0] };
        scene =
            scene.with(Body::sphere(0.1).name(&name).at(position)).link(Link::distance([name]).pivot([x, 1.0, 0.0]));
    }
    let frames: Vec<_> = World::new(scene).watch(1.3).skip(36).collect();
    let highest = |name: &str| frames.iter().map(|frame| frame.get(name).position().y).fold(0.0, f64::max);
    assert_near!(highest("ball-3"), 0.2, 0.004);
    ["ball-0", "ball-1", "ball-2"].into_iter().for_each(|name| assert_near!(highest(name), 0.0, 1e-3));
}

#[test]
fn a_taut_bridge_that_catches_a_crate_throws_nothing() {
    let mut scene = Scene::new().with(Body::cuboid([0.5; 3]).name("crate").mass(40.0).at([1.5, 1.0, 0.0]));
    let planks = |joint: i32| {
        [joint, joint - 1].into_iter().filter(|plank| (0..6).contains(plank)).map(|plank| format!("plank-{plank}"))
    };
    for plank in 0..6 {
        scene = scene.with(Body::cuboid([0.45, 0.05, 1.0]).name(format!("plank-{plank}")).mass(2.0).at([
            0.25 + 0.5 * f64::from(plank),
            0.0,
            0.0,
        ]));
    }
    let scene = (0..=6).fold(scene, |scene, joint| {
        scene.link(Link::hinge(planks(joint), DVec3::Z).pivot([0.5 * f64::from(joint), 0.0, 0.0]))
    });
    for frame in World::new(scene).watch(3.0) {
        assert!(frame.get("crate").position().y <= 1.0, "it rises past where it fell from at {} s", frame.time());
        assert!(frame.get("crate").position().y > -0.3);
    }
}

/// Of cubes of 0.3 m, whose moment of inertia is `m a² / 6`.
fn energy_of_cubes(frame: &stiction::Frame, gravity: f64) -> f64 {
    let each = |body: &stiction::BodyState| {
        let moving = body.velocity().length_squared() + 0.09 / 6.0 * body.angular_velocity().length_squared();
        body.mass().unwrap_or(0.0) * (gravity * body.position().y + moving / 2.0)
    };
    frame.bodies().map(each).sum()
}

#[test]
fn random_mechanisms_that_are_thrown_on_the_ground_gain_no_energy() {
    for seed in 0..40 {
        let (mut random, mut scene) = (StdRng::seed_from_u64(seed), ground());
        let mut vector = |size: f64| DVec3::from_array([0; 3].map(|_| random.random_range(-size..size)));
        let places: Vec<DVec3> = (0..5).map(|part| DVec3::new(0.7 * f64::from(part), 1.0, 0.0) + vector(0.1)).collect();
        for (part, place) in places.iter().enumerate() {
            let cube = Body::cuboid([0.3; 3]).name(part.to_string()).mass(10_f64.powf(vector(0.8).x));
            scene = scene.with(cube.at(*place).velocity(vector(2.0)).angular_velocity(vector(4.0)));
        }
        // Every fourth is a ring.
        for part in usize::from(seed % 4 > 0)..5 {
            let (other, axis) = ((part + 4) % 5, vector(1.0));
            let (bodies, pivot) = ([part, other].map(|part| part.to_string()), (places[part] + places[other]) / 2.0);
            scene = scene.link(match (vector(1.0).x * 3.0 + 3.0) as u32 {
                0 => Link::fixed(bodies).pivot(pivot),
                1 => Link::hinge(bodies, axis).pivot(pivot),
                2 => Link::hinge(bodies, axis).pivot(pivot).limits(-40.0, 50.0).friction(0.5),
                3 => Link::slider(bodies, axis).pivot(pivot).limits(-0.2, 0.2),
                4 => Link::ball(bodies).pivot(pivot).limits(0.0, 50.0),
                _ => Link::distance(bodies),
            });
        }
        let world = World::new(scene);
        let first = energy_of_cubes(&world.step(0), GRAVITY);
        for frame in world.watch(2.5) {
            assert_eq!(frame.bodies().len(), 6, "seed {seed}");
            assert!(energy_of_cubes(&frame, GRAVITY) <= 1.02 * first, "seed {seed}, frame {}", frame.number());
        }
    }
}

#[test]
fn a_taut_bridge_under_a_load_comes_to_rest() {
    let plank = |index: u32| {
        Body::cuboid([0.48, 0.05, 1.0]).name(index.to_string()).mass(5.0).at([0.25 + 0.5 * f64::from(index), 0.0, 0.0])
    };
    let hinge = |index: u32| {
        let planks = [index.checked_sub(1), Some(index).filter(|index| *index < 10)];
        let planks: Vec<String> = planks.into_iter().flatten().map(|index| index.to_string()).collect();
        Link::hinge(planks, DVec3::Z).pivot([0.5 * f64::from(index), 0.0, 0.0])
    };
    let scene = (0..=10).map(hinge).fold((0..10).map(plank).fold(Scene::new(), Scene::with), Scene::link);
    let world = World::new(scene.with(Body::cuboid([0.4; 3]).mass(50.0).at([2.3, 1.0, 0.0])));
    let [earlier, later] = [20.0, 5.0].map(|seconds| world.run(seconds).get("4").position().y);
    assert_near!(later, earlier, 1e-4);
    // A sag of s lengthens a span L by 2 s²/L at least and 8 s²/3L at most.
    assert!(8.0 / 3.0 * (later / 5.0).powi(2) < 0.01, "{later}");
}

#[test]
fn a_linkage_that_uneven_ground_holds_fast_loses_no_body() {
    // Rounding leaves one of its bodies a response below zero.
    let file = stiction::SceneFile::parse("linkage", include_str!("../../fixtures/wedged-linkage.json")).unwrap();
    let frame = run(file.scene().unwrap(), 2.5);
    assert!(frame.events().iter().all(|event| event.kind() != stiction::EventKind::Failed));
}

#[test]
fn a_double_pendulum_that_bounces_on_rough_ground_gains_no_energy() {
    for seed in 0..150 {
        let mut random = StdRng::seed_from_u64(seed);
        let mut vector = |size: f64| DVec3::from_array([0; 3].map(|_| random.random_range(-size..size)));
        let ball = |name: &str, x: f64, mass: f64| Body::sphere(0.15).name(name).mass(mass).at([x, 0.55, 0.0]);
        let scene = made_of(ground(), Material::new().restitution(0.8))
            .with(ball("upper", 0.7, 2.0))
            .with(ball("lower", 0.0, 5.0))
            .link(Link::hinge(["upper"], vector(1.0)).pivot([0.7, 0.85, 0.0]))
            .link(Link::hinge(["lower", "upper"], vector(1.0)).pivot([0.35, 0.55, 0.0]));
        let energy = |frame: stiction::Frame| {
            let each = |(name, mass): (&str, f64)| {
                let body = frame.get(name);
                let spin = 0.4 * 0.15 * 0.15 * body.angular_velocity().length_squared();
                mass * (GRAVITY * body.position().y + (body.velocity().length_squared() + spin) / 2.0)
            };
            each(("upper", 2.0)) + each(("lower", 5.0))
        };
        let energies: Vec<f64> = World::new(scene).watch(1.5).map(energy).collect();
        // A snap that lasts a frame or two borrows a few percent, and gives them back.
        let is_gain = |frames: &[f64]| frames.iter().all(|energy| *energy > 1.02 * 7.0 * GRAVITY * 0.55);
        assert!(!energies.windows(3).any(is_gain), "seed {seed}");
    }
}

/// Nothing but gravity does work, so no load moves faster than it would by falling, and the hub stays between them.
#[test]
fn a_light_hub_among_heavy_loads_throws_nothing() {
    let mut scene = ground().with(Body::sphere(0.05).name("hub").mass(0.5).at([0.0, 1.0, 0.0]));
    for load in 0..3 {
        let (sine, cosine) = (f64::from(load) * std::f64::consts::TAU / 3.0).sin_cos();
        let (out, [name, next]) = (DVec3::new(cosine, 0.0, sine), [load, (load + 1) % 3].map(|load| load.to_string()));
        let cube =
            Body::cuboid([0.3; 3]).name(&name).mass(20.0).at(0.6 * out + DVec3::Y * (1.0 + 0.1 * f64::from(load)));
        let arm = Link::ball([name.clone(), "hub".to_string()]).pivot(0.35 * out + DVec3::Y);
        scene = scene.with(cube).link(arm).link(Link::distance([name, next]));
    }
    let fastest = (2.0 * GRAVITY * 1.2).sqrt();
    for frame in World::new(scene).watch(6.0) {
        for load in ["0", "1", "2"].map(|name| frame.get(name)) {
            assert!(load.velocity().length() < fastest, "in frame {}", frame.number());
            assert!(load.position().distance(frame.get("hub").position()) < 0.75, "in frame {}", frame.number());
        }
    }
}

#[test]
fn a_chain_in_free_fall_keeps_to_its_parabola_and_sends_no_mail() {
    let bead =
        |number: u32| Body::sphere(0.1).name(number.to_string()).mass(1.0).at([0.3 * f64::from(number), 0.0, 0.0]);
    let scene = (0..4).map(bead).fold(Scene::new(), Scene::with);
    let scene =
        (1..4_u32).fold(scene, |scene, bead| scene.link(Link::ball([bead - 1, bead].map(|bead| bead.to_string()))));
    let world = World::new(scene);
    let (before, after) = (world.run(0.25), world.run(0.25));
    assert_near!(after.get("3").position(), DVec3::new(0.9, -GRAVITY * 0.5 * 0.5 / 2.0, 0.0), 1e-9);
    assert_eq!(after.statistics().messages(), before.statistics().messages());
}

fn widest_gap(frames: impl Iterator<Item = stiction::Frame>) -> f64 {
    let widest = |frame: stiction::Frame| {
        frame.links().map(|link| link.points()[0].distance(link.points()[1])).fold(0.0, f64::max)
    };
    frames.map(widest).fold(0.0, f64::max)
}

/// A blow may open a joint by a tenth of the size. Half a frame at the speed of the one that is struck would be 8 cm.
#[test]
fn an_impulse_on_one_body_of_a_chain_leaves_its_joints_closed() {
    let bead =
        |number: u32| Body::sphere(0.1).name(number.to_string()).mass(1.0).at(DVec3::X * 0.2 * f64::from(number));
    let joint = |bead: u32| {
        Link::ball([bead - 1, bead].map(|bead| bead.to_string())).pivot(DVec3::X * (0.2 * f64::from(bead) - 0.1))
    };
    let world = World::new((1..4).map(joint).fold((0..4).map(bead).fold(space(), Scene::with), Scene::link));
    world.step(5);
    world.act("3", Action::impulse([10.0, 0.0, 0.0]));
    assert_near!(widest_gap(world.watch(1.0)), 0.0, 0.1 * 0.2);
    let frame = world.step(0);
    let centre = frame.bodies().map(|body| body.position()).sum::<DVec3>() / 4.0;
    assert_near!(centre, DVec3::X * (0.3 + 2.5), 1e-4);
    assert_near!(frame.get("0").velocity(), DVec3::X * 2.5, 1e-3);
}

/// The blow on the foot has to cross to a body that is 25 times as heavy, and 0.6 m away.
#[test]
fn a_heavy_body_that_lands_on_a_light_foot_stays_welded_to_it() {
    for (speed, lean) in [(2.0, 0.3), (4.0, 0.5), (6.0, 0.1)] {
        let (foot, along) = (DVec3::Y * 0.5, DVec3::new(f64::sin(lean), f64::cos(lean), 0.0));
        let falling = |body: Body, name: &str, at: DVec3| body.name(name).at(at).velocity([1.0, -speed, 0.0]);
        let scene = ground()
            .with(falling(Body::cuboid([0.2; 3]).mass(2.0), "foot", foot))
            .with(falling(Body::cuboid([0.4; 3]).mass(50.0), "load", foot + 0.6 * along))
            .link(Link::fixed(["foot", "load"]).pivot(foot + 0.25 * along));
        assert_near!(widest_gap(World::new(scene).watch(2.0)), 0.0, 0.005, "at {speed} m/s");
    }
}

/// Nothing acts on a ring in space but its joints, which do no work.
#[test]
fn a_ring_of_unlike_bodies_that_tumbles_in_space_gains_no_energy() {
    for seed in 0..60 {
        let (mut random, mut scene) = (StdRng::seed_from_u64(seed), space());
        let mut vector = |size: f64| DVec3::from_array([0; 3].map(|_| random.random_range(-size..size)));
        let round = |part: u32| DVec3::X.rotate_y(f64::from(part) * std::f64::consts::TAU / 5.0);
        let places: Vec<DVec3> = (0..5).map(|part| 0.7 * round(part) + vector(0.1)).collect();
        for (part, place) in places.iter().enumerate() {
            let cube = Body::cuboid([0.3; 3]).name(part.to_string()).mass(10_f64.powf(vector(0.8).x));
            let (next, pivot) = ((part + 1) % 5, place.midpoint(places[(part + 1) % 5]));
            let bodies = [part, next].map(|part| part.to_string());
            scene = scene.with(cube.at(*place).velocity(vector(1.0)).angular_velocity(vector(2.0)));
            scene = scene.link(match (vector(1.0).x * 1.5 + 1.5) as u32 {
                0 => Link::fixed(bodies).pivot(pivot),
                1 => Link::hinge(bodies, vector(1.0)).pivot(pivot),
                _ => Link::distance(bodies),
            });
        }
        let world = World::new(scene);
        let first = energy_of_cubes(&world.step(0), 0.0);
        for frame in world.watch(1.5) {
            assert!(energy_of_cubes(&frame, 0.0) <= 1.02 * first, "seed {seed}, frame {}", frame.number());
        }
    }
}

/// Nothing has restitution or a motor, so the weight cannot rise above where it was let go.
#[test]
fn a_weight_that_falls_on_a_taut_chain_or_a_cloth_is_not_thrown_higher() {
    let link = |number: u32| {
        let bone = Body::capsule(0.04, 0.12).name(number.to_string()).mass(0.2);
        bone.at([0.2 * f64::from(number) - 1.5, 3.0, 0.0]).rotation(DQuat::from_rotation_z(FRAC_PI_2))
    };
    let joint = |joint: u32| {
        let ends = (joint.saturating_sub(1)..=joint.min(15)).map(|end| end.to_string());
        Link::ball(ends).pivot([0.2 * f64::from(joint) - 1.6, 3.0, 0.0])
    };
    let chain = (0..=16).map(joint).fold((0..16).map(link).fold(ground(), Scene::with), Scene::link);
    let rim = (0..11).flat_map(|along| [[along, 0, 0], [along, 0, 10], [0, 0, along], [10, 0, along]]);
    let cloth = SoftBody::grid("cloth", [-1.0, 3.0, -1.0], [1.0, 3.0, 1.0], [11, 1, 11]).springs(1e4, 1.0);
    let cloth = ground().with_soft(&rim.fold(cloth, SoftBody::pin)).unwrap();
    let roller = Body::cylinder(0.3, 2.0).rotation(DQuat::from_rotation_x(FRAC_PI_2));
    for (scene, weight) in [(chain, roller), (cloth, Body::sphere(0.4))] {
        for frame in World::new(scene.with(weight.name("weight").mass(20.0).at([0.02, 3.6, 0.01]))).watch(1.5) {
            assert!((2.5..=3.6).contains(&frame.get("weight").position().y), "at {} s", frame.time());
        }
    }
}

/// Loops of welds and hinges on thin bodies of unlike mass are more than the substeps can follow. They may give way, but
/// nothing drives them.
#[test]
fn a_tangle_that_is_too_stiff_for_its_substeps_gains_no_energy() {
    for seed in 0..12 {
        let (mut random, mut scene) = (StdRng::seed_from_u64(seed), ground());
        let mut vector = |size: f64| DVec3::from_array([0; 3].map(|_| random.random_range(-size..size)));
        let places: Vec<DVec3> =
            (0..9).map(|part| DVec3::new(0.0, 0.3 + 0.02 * f64::from(part), 0.0) + vector(0.2)).collect();
        for (part, place) in places.iter().enumerate() {
            let plate = Body::cuboid(vector(1.0).to_array().map(|power| 0.02 * 4_f64.powf(power))).at(*place);
            scene = scene.with(plate.name(part.to_string()).mass(5_f64.powf(vector(1.0).x)).velocity([1.0, 0.0, 0.0]));
            for other in (0..part).rev().take(2) {
                let (bodies, axis) = ([part, other].map(|part| part.to_string()), vector(1.0));
                let link = if axis.x < 0.0 { Link::fixed(bodies) } else { Link::hinge(bodies, axis) };
                scene = scene.link(link.pivot(place.midpoint(places[other])));
            }
        }
        // It leaves out spin, of which there is none at the start.
        let energy = |frame: &stiction::Frame| {
            let each =
                |body: &stiction::BodyState| GRAVITY * body.position().y + body.velocity().length_squared() / 2.0;
            frame.bodies().map(|body| body.mass().unwrap_or(0.0) * each(body)).sum::<f64>()
        };
        let world = World::new(scene);
        let first = energy(&world.step(0));
        for frame in world.watch(1.0) {
            assert!(
                frame.bodies().len() == 10 && energy(&frame) <= 1.02 * first,
                "seed {seed}, frame {}",
                frame.number()
            );
        }
    }
}

/// Its motor stalls and races in turn, so it goes between the two solvers.
#[test]
fn the_pins_of_a_fast_crank_and_rocker_stay_together() {
    let [hub, pin, knee, foot] =
        [[0.0, 1.0], [0.0, 1.2], [0.742, 1.497], [0.8, 1.0]].map(|[x, y]| DVec3::new(x, y, 0.0));
    for strength in [100.0, 300.0, 1000.0] {
        let bar = |name: &str, from: DVec3, to: DVec3| {
            let rotation = DQuat::from_rotation_arc(DVec3::X, (to - from).normalize());
            Body::cuboid([from.distance(to), 0.04, 0.04]).name(name).mass(1.0).at(from.midpoint(to)).rotation(rotation)
        };
        let bars = [bar("crank", hub, pin), bar("coupler", pin, knee), bar("rocker", foot, knee)];
        let links = [
            Link::hinge(["crank"], DVec3::Z).pivot(hub).motor(40.0, strength),
            Link::hinge(["coupler", "crank"], DVec3::Z).pivot(pin),
            Link::hinge(["coupler", "rocker"], DVec3::Z).pivot(knee),
            Link::hinge(["rocker"], DVec3::Z).pivot(foot),
        ];
        let scene = links.into_iter().fold(bars.into_iter().fold(Scene::new(), Scene::with), Scene::link);
        for frame in World::new(scene).watch(4.0) {
            let end = |name: &str, x: f64| frame.get(name).position() + frame.get(name).rotation() * DVec3::X * x;
            let gaps = [end("crank", -0.1) - hub, end("crank", 0.1) - end("coupler", -pin.distance(knee) / 2.0)];
            assert!(gaps.iter().all(|gap| gap.length() < 0.02 * 0.2), "{gaps:?} at {strength} N·m");
        }
    }
}

#[test]
fn a_long_welded_ladder_bounces_as_one_body() {
    let mut scene = made_of(ground(), Material::new().restitution(0.8));
    for rung in 0..24 {
        let (name, x) = (|part: &str, rung: i32| format!("{part}{rung}"), 0.5 * f64::from(rung));
        scene = scene.with(Body::cuboid([0.05, 0.05, 0.45]).name(name("rung", rung)).mass(1.0).at([x, 0.525, 0.0]));
        for (side, z) in [("left", 0.25), ("right", -0.25)] {
            scene = scene.with(Body::cuboid([0.5, 0.05, 0.05]).name(name(side, rung)).mass(1.0).at([x, 0.525, z]));
            scene = scene.link(Link::fixed([name(side, rung), name("rung", rung)]));
            if rung > 0 {
                scene = scene.link(Link::fixed([name(side, rung), name(side, rung - 1)]));
            }
        }
    }
    let world = World::new(scene);
    world.run(0.4);
    let highest = world.watch(0.4).map(|frame| frame.get("rung12").position().y - 0.025).fold(0.0, f64::max);
    assert_near!(highest, 0.64 * 0.5, 0.05);
}

#[test]
fn a_welded_table_keeps_its_shape_under_a_heavy_blow() {
    let top = Body::cuboid([1.2, 0.04, 0.8]).name("top").mass(15.0).at([0.0, 0.82, 0.0]);
    let mut scene = ground().with(top).with(Body::cuboid([0.4; 3]).mass(80.0).at([0.1, 2.4, 0.05]));
    for (leg, [x, z]) in [[0.55, 0.35], [-0.55, 0.35], [0.55, -0.35], [-0.55, -0.35]].into_iter().enumerate() {
        scene = scene.with(Body::cuboid([0.04, 0.7, 0.04]).name(leg.to_string()).mass(0.5).at([x, 0.45, z]));
        scene = scene.link(Link::fixed([leg.to_string(), "top".to_owned()]));
    }
    for frame in World::new(scene).watch(1.5) {
        let (top, leg) = (frame.get("top"), frame.get("0"));
        assert_near!(top.rotation().inverse() * (leg.position() - top.position()), DVec3::new(0.55, -0.37, 0.35), 1e-3);
    }
}

/// Equal elastic balls trade velocities, so the last rises as high as the first was let go.
#[test]
fn a_cradle_on_hinges_passes_a_blow_along() {
    let mut scene = made_of(Scene::new(), Material::new().restitution(1.0).friction(0.0, 0.0));
    for place in 0..5 {
        let pivot = DVec3::new(0.0405 * f64::from(place), 0.3, 0.0);
        let arm = (DVec3::NEG_Y * 0.3).rotate_z(if place == 0 { -0.5 } else { 0.0 });
        scene = scene.with(Body::sphere(0.02).name(place.to_string()).at(pivot + arm));
        scene = scene.link(Link::hinge([place.to_string()], DVec3::Z).pivot(pivot));
    }
    let highest = World::new(scene).watch(1.0).map(|frame| frame.get("4").position().y).fold(0.0, f64::max);
    assert_near!(highest, 0.3 * (1.0 - 0.5_f64.cos()), 2e-3);
}
