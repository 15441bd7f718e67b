//! Every pairing of shapes comes to rest at the height that geometry gives.

use stiction::{Body, DVec3, Material, Scene};

use crate::fixture::*;

/// Each has its top and its underside 0.5 m from its centre.
fn solids() -> [(&'static str, Body); 6] {
    [
        ("box", Body::cuboid([1.2, 1.0, 1.4])),
        ("sphere", Body::sphere(0.5)),
        ("lying capsule", Body::capsule(0.5, 1.0).turned(DVec3::X, 90.0)),
        ("crossed capsule", Body::capsule(0.5, 1.0).turned(DVec3::Z, 90.0)),
        ("standing cylinder", Body::cylinder(0.6, 1.0)),
        ("lying cylinder", Body::cylinder(0.5, 1.0).turned(DVec3::X, 90.0)),
    ]
}

/// Drops each solid from 5 cm onto `support`, whose top is at y = 1.
fn assert_all_rest_on(support: &str, scene: &Scene) {
    let mut misses = Vec::new();
    for (name, solid) in solids() {
        // Rolling resistance makes one round body on another a stable balance.
        let scene = made_of(scene.clone(), Material::new().rolling_friction(0.05));
        let frame = run(scene.with(solid.name("upper").mass(MASS).at([0.0, 1.55, 0.0])), 2.0);
        let upper = frame.get("upper");
        let (position, force) = (upper.position(), upper.contact_force());
        let is_right = position.distance(DVec3::Y * 1.5) < 2e-3 && force.distance(DVec3::Y * WEIGHT) < 0.01 * WEIGHT;
        if !(is_right && upper.is_resting()) {
            misses.push(format!(
                "{name} on {support}: at {position:.4}, borne by {force:.3} N, resting: {}",
                upper.is_resting()
            ));
        }
    }
    assert!(misses.is_empty(), "{misses:#?}");
}

#[test]
fn every_solid_rests_on_a_plane() {
    assert_all_rest_on("a plane", &Scene::new().with(Body::plane().at([0.0, 1.0, 0.0])));
}

#[test]
fn every_solid_rests_on_every_fixed_solid() {
    for (name, solid) in solids() {
        assert_all_rest_on(name, &Scene::new().with(solid.fixed().at([0.0, 0.5, 0.0])));
    }
}

#[test]
fn every_solid_rests_on_every_dynamic_solid() {
    for (name, solid) in solids() {
        assert_all_rest_on(name, &ground().with(solid.mass(MASS).at([0.0, 0.5, 0.0])));
    }
}

#[test]
fn a_tilted_solid_falls_onto_its_side() {
    for (solid, height) in
        [(Body::cuboid([0.4, 2.0, 0.4]), 0.2), (Body::capsule(0.2, 1.6), 0.2), (Body::cylinder(0.2, 2.0), 0.2)]
    {
        let frame = run(ground().with(solid.name("rod").turned(DVec3::Z, 50.0).at([0.0, 1.0, 0.0])), 4.0);
        assert_near!(frame.get("rod").position().y, height, 1e-3);
        assert_near!((frame.get("rod").rotation() * DVec3::Y).y, 0.0, 1e-3);
    }
}
