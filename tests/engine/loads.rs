//! Normal loads, by statics.

use stiction::{Body, DVec3, Scene};

use crate::fixture::*;

#[test]
fn each_contact_of_a_tower_bears_all_that_is_above_it_from_the_first_frame() {
    let frame = World::new(with_stack(ground(), "slab", 50, 0.0)).step(1);
    assert_near!(frame.load("slab-0", "ground"), 50.0 * GRAVITY, 1e-3);
    for level in 1..50 {
        let load = frame.load(&format!("slab-{level}"), &format!("slab-{}", level - 1));
        assert_near!(load, f64::from(50 - level) * GRAVITY, 1e-3);
    }
}

#[test]
fn a_light_block_bears_100_000_times_its_mass() {
    for ratio in [1e-5, 10.0, 1e3, 1e5] {
        for allows_rest in [true, false] {
            let upper = block().name("upper").mass(ratio * MASS).at([0.1, 0.3, 0.0]);
            let frame = run(ground().rest(allows_rest).with(block()).with(upper), 5.0);
            assert_near!(frame.get("upper").position(), DVec3::new(0.1, 0.3, 0.0), 1e-5, "at {ratio} to 1");
            assert_near!(frame.load("block", "ground") / WEIGHT, 1.0 + ratio, 1e-5 * (1.0 + ratio));
        }
    }
}

#[test]
fn a_light_block_stops_100_000_times_its_mass_dropped_on_it() {
    let upper = block().name("upper").mass(1e5 * MASS).at([0.0, 0.8, 0.0]);
    let frame = run(ground().with(block()).with(upper), 2.0);
    assert_near!(frame.get("block").position(), DVec3::Y * 0.1, 1e-3);
    assert_near!(frame.get("upper").position(), DVec3::Y * 0.3, 1e-3);
}

#[test]
fn two_supports_share_a_load_by_the_lever_rule() {
    let support =
        |name: &str, x: f64| Body::capsule(0.25, 1.0).name(name).fixed().turned(DVec3::X, 90.0).at([x, -0.25, 0.0]);
    let plank = Body::cuboid([5.0, 0.2, 0.8]).name("plank").mass(MASS).at([0.0, 0.1, 0.0]);
    let frame = run(Scene::new().with(support("near", -1.0)).with(support("far", 2.0)).with(plank), 1.0);
    assert_near!(frame.load("plank", "near"), WEIGHT * 2.0 / 3.0, 1e-3);
    assert_near!(frame.load("plank", "far"), WEIGHT / 3.0, 1e-3);
}

#[test]
fn one_body_carries_2000_others() {
    let tray = Body::cuboid([52.0, 1.0, 42.0]).name("tray").mass(500.0).at([24.5, 0.5, 19.5]);
    let parcel =
        |number: u32| Body::cuboid([0.5; 3]).mass(1.0).at([f64::from(number % 50), 1.25, f64::from(number / 50)]);
    let world = World::on_threads((0..2000).map(parcel).fold(ground().with(tray), Scene::with), 2);
    let frame = world.step(10);
    assert_near!(frame.load("tray", "ground"), 2500.0 * GRAVITY, 0.1);
    assert_eq!(frame.neighbours(frame.get("tray")).count(), 2001);

    world.act("ground", stiction::Action::remove());
    for body in world.step(1).bodies() {
        assert_near!(body.velocity(), DVec3::NEG_Y * GRAVITY * FRAME, 1e-4, "for {}", body.name());
    }
}

#[test]
fn a_light_block_slides_with_one_a_million_times_heavier_on_it() {
    let slab = |name: &str, height: f64| {
        Body::cuboid([1.0, 0.2, 1.0]).name(name).at([0.0, height, 0.0]).velocity([3.0, 0.0, 0.0])
    };
    let frame = run(ground().with(slab("light", 0.1).mass(1.0)).with(slab("heavy", 0.3).mass(1e6)), 1.0);
    for name in ["light", "heavy"] {
        assert_near!(frame.get(name).position().x, stopping_distance(3.0, KINETIC), 1e-3);
    }
}

/// Two faces grip, so the box hangs while `2 μs × push` is above its weight.
#[test]
fn a_heavy_pad_clamps_a_light_box_down_to_the_least_push() {
    for (share, hangs) in [(1.01, true), (0.99, false)] {
        let scene = stiction::Scene::new()
            .material("ice", stiction::Material::new().friction(0.0, 0.0))
            .with(Body::ground().material("ice"))
            .with(Body::cuboid([1.0; 3]).fixed().at([0.6, 0.5, 0.0]))
            .with(Body::cuboid([1.0; 3]).name("pad").mass(10.0 * MASS).at([-0.6, 0.5, 0.0]))
            .with(Body::cuboid([0.2; 3]).name("box").mass(MASS).at([0.0, 0.7, 0.0]))
            .action(0.0, "pad", stiction::Action::force([share * WEIGHT / (2.0 * STATIC), 0.0, 0.0]));
        assert_near!(run(scene, 2.0).get("box").position().y, if hangs { 0.7 } else { 0.1 }, 1e-3);
    }
}
