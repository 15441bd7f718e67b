//! Moments in the ledger, centres of pressure, and why a body tips.

use std::f64::consts::FRAC_PI_2;

use stiction::trace::{CauseKind, Source};
use stiction::{Action, Body, ContactState, DQuat, DVec3, Material, Part, Scene, Shape};

use crate::fixture::*;
use crate::why::{Watched, why};

/// Of 2 kg, 0.2 m wide and 0.6 m tall, on ground that it cannot slide on.
fn post(shape: Body) -> Scene {
    made_of(ground(), Material::new().friction(2.0, 2.0)).with(shape.name("post").mass(2.0).at([0.0, 0.3, 0.0]))
}

#[test]
fn a_push_moves_the_centre_of_pressure_toward_the_edge() {
    for push in [0.0, 2.0, 6.0] {
        let scene = post(Body::cuboid([0.2, 0.6, 0.2])).action(0.0, "post", Action::force([push, 0.0, 0.0]));
        // The normal load's moment balances friction's: N x = F h.
        let (shift, watched) = (push * 0.3 / (2.0 * GRAVITY), Watched::new(scene));
        watched.world.run(0.5);
        for body in ["post", "ground"] {
            let grip = &watched.now(body).contacts[0];
            assert_near!(grip.centre_of_pressure.unwrap(), DVec3::X * shift, 1e-6, "{body}");
            assert_near!(grip.tipping_margin.unwrap(), 0.1 - shift, 1e-6, "{body}");
        }
        let friction = watched.now("post").forces.into_iter().filter(|force| force.source == Source::Friction);
        assert_near!(friction.map(|force| force.moment).sum::<DVec3>(), DVec3::NEG_Z * push * 0.3, 1e-5);
    }
}

#[test]
fn a_hard_push_tips_a_post_up_and_then_its_weight_topples_it() {
    for shape in [Body::cuboid([0.2, 0.6, 0.2]), Body::cylinder(0.1, 0.6)] {
        let watched = Watched::new(post(shape).action(0.0, "post", Action::force([8.0, 0.0, 0.0])));
        let frame = watched.world.run(0.2);
        assert_eq!(frame.contact("post", "ground").unwrap().state(), ContactState::Tipping);
        let early = watched.now("post");
        assert!(early.summary.starts_with("It tips up") && early.summary.contains("the push does most"), "{early}");
        assert_near!(early.contacts[0].tipping_margin.unwrap(), 0.0, 1e-3);
        watched.world.act("post", Action::clear_forces());
        watched.world.act("post", Action::impulse([1.5, 0.0, 0.0]));
        let said = |_| watched.now("post").summary;
        assert!(
            watched.world.watch(1.0).map(said).any(|summary| summary.starts_with("It topples: its centre of mass"))
        );
    }
}

#[test]
fn what_is_round_rolls_and_has_no_margin() {
    let lying = DQuat::from_rotation_x(FRAC_PI_2);
    let ends = [-0.3, 0.3].map(|z| Part::new(Shape::Sphere(0.1)).at([0.0, 0.0, z]));
    let bodies = [
        Body::sphere(0.1),
        Body::cylinder(0.1, 0.3).rotation(lying),
        Body::capsule(0.1, 0.3).rotation(lying),
        Body::compound(ends),
    ];
    for body in bodies {
        let body =
            body.name("roller").at([0.0, 0.1, 0.0]).velocity([1.0, 0.0, 0.0]).angular_velocity([0.0, 0.0, -10.0]);
        let why = why(ground().with(body), "roller", 0.5);
        assert_eq!((why.contacts[0].state, why.contacts[0].tipping_margin), (ContactState::Rolling, None), "{why}");
    }
}

#[test]
fn each_block_of_a_leaning_stack_topples_for_the_centre_of_mass_of_all_that_the_edge_bears() {
    let watched = Watched::new(built_in("leaning-stack"));
    watched.world.run(2.0);
    for block in (2..=5).map(|number| format!("block-{number}")) {
        // The mean of 1, 2, 3 and 4 steps of 44 mm, less half a block.
        let first = watched.ask(&block, 0.0).unwrap();
        assert!(first.summary.ends_with("is 10.0 mm past the edge where block-1 bears block-2."), "{first}");
        let last = watched.now(&block);
        let toppled = last.causes.iter().rfind(|cause| cause.kind == CauseKind::Topple);
        assert_eq!(toppled.map(|cause| (cause.frame, cause.other.as_deref())), Some((1, Some("block-1"))), "{last}");
    }
}

#[test]
fn a_blow_off_the_centre_has_its_moment() {
    let blow = Action::impulse([0.0, 0.0, 2.0]).at_point([0.5, 0.0, 0.0]);
    let why = why(space().with(block()).action(0.5, "block", blow), "block", 0.5);
    // r × J over a frame.
    assert_near!(why.turning, DVec3::NEG_Y * 0.5 * 2.0 * 60.0, 1e-6);
    assert_near!(why.moment_residual, DVec3::ZERO, 1e-6);
}

#[test]
fn a_post_that_is_tilted_short_of_its_balance_falls_flat_and_never_topples() {
    let tilt = 10_f64.to_radians();
    let place = DVec3::Y * (0.3 * tilt.cos() + 0.1 * tilt.sin());
    let watched = Watched::new(
        ground().with(Body::cuboid([0.2, 0.6, 0.2]).name("post").at(place).rotation(DQuat::from_rotation_z(tilt))),
    );
    watched.world.run(3.0);
    // w cos θ / 2 - h sin θ / 2.
    let first = watched.ask("post", 0.0).unwrap();
    assert!(first.summary.starts_with("It falls flat: its centre of mass is 46.4 mm short of"), "{first}");
    let last = watched.now("post");
    assert!(last.causes.iter().all(|cause| cause.kind != CauseKind::Topple), "{last}");
}

#[test]
fn an_edge_may_be_that_of_two_rails() {
    let rail = |z: f64| Body::cuboid([1.0, 1.0, 0.2]).fixed().at([0.0, 0.5, z]);
    let scene = Scene::new()
        .with(rail(-0.3))
        .with(rail(0.3))
        .with(Body::cuboid([0.4, 0.2, 0.8]).name("box").at([0.53, 1.1, 0.0]));
    let why = why(scene, "box", 0.0);
    assert!(why.summary.starts_with("It topples: its centre of mass is 30.0 mm past"), "{why}");
}

#[test]
fn real_dominoes_fall_on_each_other_and_not_through() {
    let size = DVec3::new(0.008, 0.048, 0.024);
    let domino = |place: u32| Body::cuboid(size).name(place.to_string()).at([0.03 * f64::from(place), 0.024, 0.0]);
    let first = domino(0).velocity([0.12, 0.0, 0.0]).angular_velocity([0.0, 0.0, -5.0]);
    let scene =
        (1..12).map(domino).fold(made_of(ground(), Material::new().friction(0.4, 0.3)).with(first), Scene::with);
    let world = World::new(scene);
    for frame in world.watch(1.5) {
        for [striker, struck] in (0..11).map(|place| [place, place + 1].map(|place| frame.get(&place.to_string()))) {
            let edge = striker.position() + striker.rotation() * size.with_z(0.0) / 2.0;
            let depth = (struck.rotation().inverse() * (edge - struck.position())).x + size.x / 2.0;
            assert!(depth < size.x / 2.0, "{depth} m in frame {}", frame.number());
        }
    }
    assert!(world.step(0).get("11").position().y < 0.005);
}
