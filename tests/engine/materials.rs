//! Which coefficients a contact gets from its two materials.

use stiction::{Action, Body, Combine, Material, Scene};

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
fn built_in_pairs_have_their_published_coefficients_whatever_the_combine_rule() {
    let scene = Scene::new().combine(Combine::Sum);
    for (first, second, at_rest, sliding) in [
        ("steel", "steel", 0.7, 0.6),
        ("brass", "steel", 0.5, 0.4),
        ("copper", "cast iron", 1.1, 0.3),
        ("glass", "glass", 0.9, 0.4),
        ("teflon", "teflon", 0.04, 0.04),
        ("teflon", "steel", 0.04, 0.04),
        ("rubber", "concrete", 1.0, 0.8),
        ("rubber", "wet-concrete", 0.3, 0.25),
    ] {
        assert_friction(&scene, first, second, at_rest, sliding);
        assert_friction(&scene, second, first, at_rest, sliding);
    }
}

#[test]
fn every_combine_rule_applies_to_both_coefficients() {
    for (rule, at_rest, sliding) in [
        (Combine::GeometricMean, 0.4, 0.2),
        (Combine::Min, 0.2, 0.08),
        (Combine::Max, 0.8, 0.5),
        (Combine::Average, 0.5, 0.29),
        (Combine::Multiply, 0.16, 0.04),
        (Combine::Sum, 1.0, 0.58),
    ] {
        assert_friction(&wood_and_felt().combine(rule), "wood", "felt", at_rest, sliding);
    }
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
