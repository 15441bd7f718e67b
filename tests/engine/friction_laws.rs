//! The pyramid and the constant limit.

use std::f64::consts::{FRAC_PI_4, PI};

use stiction::{Action, DVec3, EventKind, FrictionLaw, Link, Material, Scene};

use crate::fixture::*;

fn with_law(law: FrictionLaw, coefficient: f64) -> Scene {
    ground().pair("default", "default", Material::new().friction(coefficient, coefficient).friction_law(law))
}

#[test]
fn on_a_tilting_ramp_each_law_lets_go_at_its_angle() {
    let frame = run(built_in("friction-laws"), 16.0);
    let constant = f64::asin(1.0 / (frame.get("constant-limit").mass().unwrap() * GRAVITY));
    for (name, angle) in
        [("cone", FRAC_PI_4), ("pyramid", FRAC_PI_4), ("pyramid-12", FRAC_PI_4), ("constant-limit", constant)]
    {
        assert_near!(0.05 * frame.times(EventKind::Slipped, name)[0], angle, 0.002, "for {name}");
    }
}

#[test]
fn a_pyramid_holds_most_toward_its_edges() {
    for facets in [4, 6, 12] {
        let half = PI / f64::from(facets);
        for (angle, limit) in [(0.0, 1.0), (half / 2.0, (half / 2.0).cos().recip()), (3.0 * half, half.cos().recip())] {
            for (share, moves) in [(0.995, false), (1.005, true)] {
                let push = DVec3::new(angle.cos(), 0.0, angle.sin()) * (share * limit * 0.5 * WEIGHT);
                let scene =
                    with_law(FrictionLaw::Pyramid(facets), 0.5).with(block()).action(0.0, "block", Action::force(push));
                assert_eq!(!run(scene, 0.2).get("block").is_resting(), moves, "with {facets} facets at {angle}");
            }
        }
    }
}

#[test]
fn four_facets_stop_each_direction_by_itself_whether_exact_or_relaxed() {
    let mut scene = with_law(FrictionLaw::Pyramid(4), 0.5).with(block().velocity([4.0, 0.0, 2.0]));
    for (name, next, x) in [("a", "b", 10.0), ("b", "c", 20.0), ("c", "a", 30.0)] {
        scene = scene
            .with(block().name(name).at([x, 0.1, 0.0]).velocity([4.0, 0.0, 2.0]))
            .link(Link::spring([name, next], 1.0));
    }
    let (frame, expected) =
        (run(scene, 1.5), DVec3::new(stopping_distance(4.0, 0.5), 0.1, stopping_distance(2.0, 0.5)));
    assert_near!(frame.get("block").position(), expected, 1e-3);
    assert_near!(frame.get("a").position() - DVec3::X * 10.0, expected, 0.01);
}

#[test]
fn a_constant_limit_takes_no_heed_of_the_load() {
    for mass in [2000.0, 4000.0] {
        let scene = with_law(FrictionLaw::ConstantLimit, 5000.0).with(block().mass(mass).velocity([2.0, 0.0, 0.0]));
        assert_near!(run(scene, 2.0).get("block").position().x, mass * 4.0 / (2.0 * 5000.0), 1e-3);
    }
}

#[test]
fn bad_laws_are_refused() {
    for (keys, cause) in [
        ("friction_law = \"pyramid\", facets = 5", "must be an even number"),
        ("friction_law = \"pyramid\", facets = 1e9", "an even number"),
        ("facets = 8", "needs friction_law"),
        ("friction_law = \"piramid\"", "did you mean \"pyramid\""),
        ("damping = 3", "needs a stiffness"),
        ("fade_from = 3", "go together"),
    ] {
        let error = refusal(&format!("materials.odd = {{ {keys} }}"));
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_constant_limit_is_for_the_whole_contact_however_many_patches_it_has() {
    let vertices = [[0.0, 0.0], [1.0, 3.0], [1.0, -3.0]].into_iter().flat_map(|[y, z]| [[-20.0, y, z], [20.0, y, z]]);
    let groove = stiction::Body::mesh(vertices, [[0, 2, 1], [1, 2, 3], [0, 1, 4], [1, 5, 4]]);
    let law = Material::new().friction(2.0, 2.0).friction_law(FrictionLaw::ConstantLimit);
    let sled = stiction::Body::cuboid([0.5, 0.1, 0.5]).name("sled").mass(1.0).at([0.0, 0.05 + 0.25 / 3.0, 0.0]);
    let scene = Scene::new().pair("default", "default", law).with(groove).with(sled.velocity([4.0, 0.0, 0.0]));
    assert_near!(run(scene, 3.0).get("sled").position().x, 16.0 / (2.0 * 2.0), 0.04);
}
