//! Which coefficients a contact gets from its two materials.

use stiction::{Action, Body, Material, Scene};

use crate::fixture::*;

/// Pushes a block of `upper` on ground of `lower` just under and just over the static limit.
#[track_caller]
fn assert_friction(scene: &Scene, upper: &str, lower: &str, at_rest: f64, sliding: f64) {
    let tile = Body::cuboid([1.0, 0.1, 1.0]).name("tile").mass(MASS).material(upper).at([0.0, 0.05, 0.0]);
    for (share, acceleration) in [(0.995, 0.0), (1.005, (1.005 * at_rest - sliding) * GRAVITY)] {
        let scene = scene.clone().with(Body::ground().material(lower)).with(tile.clone());
        let frame = run(scene.action(0.0, "tile", Action::force([share * at_rest * WEIGHT, 0.0, 0.0])), 1.0);
        assert_near!(frame.get("tile").velocity().x, acceleration, 1e-4, "for {upper} on {lower}");
    }
}

fn wood_and_felt() -> Scene {
    Scene::new()
        .material("wood", Material::new().friction(0.8, 0.5))
        .material("felt", Material::new().friction(0.2, 0.08))
}

#[test]
fn a_pair_overrides_the_rule_for_those_two_materials_alone() {
    let scene = wood_and_felt().pair("wood", "felt", Material::new().friction(0.9, 0.7));
    assert_friction(&scene, "wood", "felt", 0.9, 0.7);
    assert_friction(&scene, "felt", "wood", 0.9, 0.7);
    assert_friction(&scene, "wood", "wood", 0.8, 0.5);
}

#[test]
fn a_pair_overrides_a_built_in_one() {
    let scene = Scene::new().pair("steel", "brass", Material::new().friction(0.2, 0.1));
    assert_friction(&scene, "brass", "steel", 0.2, 0.1);
}

#[test]
fn density_gives_the_mass_of_each_shape() {
    let pi = std::f64::consts::PI;
    for (body, volume) in [
        (Body::cuboid([1.0, 2.0, 3.0]), 6.0),
        (Body::sphere(1.0), 4.0 / 3.0 * pi),
        (Body::cylinder(1.0, 2.0), 2.0 * pi),
        (Body::capsule(1.0, 2.0), 2.0 * pi + 4.0 / 3.0 * pi),
    ] {
        let frame = run(made_of(space(), Material::new().density(600.0)).with(body.name("solid")), 0.0);
        assert_near!(frame.get("solid").mass().unwrap(), 600.0 * volume, 1e-6);
    }
}
