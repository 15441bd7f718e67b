//! Convex hulls: their mass, their faces and an arch of them.

use std::f64::consts::TAU;

use rand::SeedableRng;
use stiction::{Action, Material};

use super::*;
use crate::fixture::*;

#[test]
fn a_hull_has_the_mass_and_centre_of_its_solid() {
    // A pyramid has a third of its box's volume, and its centre a quarter of the way up.
    let base = [[-1.0, 0.0, -1.0], [1.0, 0.0, -1.0], [1.0, 0.0, 1.0], [-1.0, 0.0, 1.0]];
    let pyramid = Body::hull(base.into_iter().chain([[0.0, 3.0, 0.0], [0.1, 1.0, 0.2]])).name("pyramid");
    let frame = run(made_of(ground(), Material::new().density(500.0)).with(pyramid), 0.5);
    let pyramid = frame.get("pyramid");
    assert_near!(pyramid.mass().unwrap(), 500.0 * 4.0, 1e-9);
    assert_near!(pyramid.centre(), DVec3::Y * 0.75, 1e-9);
    assert_near!(pyramid.position(), DVec3::ZERO, 1e-9);
    assert_near!(frame.load("pyramid", "ground"), 2000.0 * GRAVITY, 1e-3);
}

#[test]
fn a_hull_described_askew_tumbles_as_the_box_that_it_is() {
    let (edges, turn, shift) =
        ([0.4, 1.0, 1.7], DQuat::from_scaled_axis(DVec3::new(0.9, -2.0, 0.4)), DVec3::new(3.0, 1.0, -2.0));
    let hull = Body::hull(corners(edges).into_iter().map(|corner| turn * corner + shift)).name("hull");
    let scene = space()
        .with(hull.mass(MASS))
        .with(Body::cuboid(edges).name("box").mass(MASS).rotation(turn).at([20.0, 0.0, 0.0]));
    let blow = || Action::angular_impulse([1.0, 2.0, -0.5]);
    let frame = run(scene.action(0.0, "hull", blow()).action(0.0, "box", blow()), 2.0);
    let (hull, cuboid) = (frame.get("hull"), frame.get("box"));
    assert!(cuboid.angular_velocity().length() > 3.0);
    assert_near!(hull.angular_velocity(), cuboid.angular_velocity(), 1e-9);
    assert_near!(hull.rotation() * turn * DVec3::X, cuboid.rotation() * DVec3::X, 1e-9);
    assert_near!(hull.centre(), shift, 1e-12);
}

#[test]
fn points_inside_a_hull_or_on_its_faces_are_not_corners() {
    let mut random = StdRng::seed_from_u64(1);
    for edges in [DVec3::ONE, DVec3::new(5.0, 0.002, 3.0), DVec3::splat(0.01)].into_iter().cycle().take(30) {
        let turn = any_rotation(&mut random);
        let grid = (0..216).map(|index| DVec3::from([1, 6, 36].map(|step| f64::from(index / step % 6) / 5.0)));
        let hull = Hull::new(grid.map(|point| turn * (point * edges))).unwrap();
        assert_eq!((hull.vertices().len(), hull.triangles().len()), (8, 12));
        assert_near!(Shape::from(hull).centre(), turn * edges / 2.0, 1e-9);
    }
}

#[test]
fn hulls_stack_and_rest_as_boxes_do() {
    let scene = (0..6).fold(ground(), |scene, level| {
        let shape = if level == 3 { Shape::Cuboid([1.0, 0.5, 1.0].into()) } else { brick([1.0, 0.5, 1.0]) };
        let place = [0.03 * f64::from(level), 0.25 + 0.5 * f64::from(level), 0.0];
        scene.with(
            Body::shaped(shape)
                .name(level.to_string())
                .mass(1.0)
                .at(place)
                .turned(DVec3::Y, 20.0 * f64::from(level / 2)),
        )
    });
    let frame = run(scene, 0.1);
    assert!(frame.bodies().skip(1).all(|body| body.is_resting()));
    assert_near!(frame.get("5").position(), DVec3::new(0.15, 2.75, 0.0), 1e-9);
    assert_near!(frame.load("0", "ground"), 6.0 * GRAVITY, 1e-5);
    assert_near!(frame.load("3", "4"), 2.0 * GRAVITY, 1e-5);
}

#[test]
fn every_shape_rests_near_the_rim_of_a_face_with_many_corners() {
    let rim = |step: u32| DQuat::from_rotation_y(TAU * f64::from(step) / 48.0) * DVec3::X * 5.0;
    let drum = Body::hull((0..48).flat_map(|step| [rim(step), rim(step) - DVec3::Y])).name("drum").fixed();
    let coin = Hull::new((0..48).flat_map(|step| [-0.1, 0.1].map(|y| rim(step) / 50.0 + DVec3::Y * y))).unwrap();
    let lying = DQuat::from_rotation_z(TAU / 4.0);
    let shapes = [
        (Shape::Cuboid(DVec3::splat(0.2)), DQuat::IDENTITY),
        (coin.into(), DQuat::IDENTITY),
        (Shape::Sphere(0.1), DQuat::IDENTITY),
        (Shape::Cylinder { radius: 0.1, height: 0.2 }, DQuat::IDENTITY),
        (Shape::Cylinder { radius: 0.1, height: 0.2 }, lying),
        (Shape::Capsule { radius: 0.1, height: 0.1 }, lying),
    ];
    for (step, (shape, rotation)) in (1..).zip(shapes) {
        let place = rim(step) * 0.96 + DVec3::Y * 0.1;
        let body = Body::shaped(shape).name("body").mass(MASS).at(place + DVec3::Y * 0.05).rotation(rotation);
        let frame = run(Scene::new().with(drum.clone()).with(body), 0.5);
        assert_near!(frame.get("body").position(), place, 1e-4, "shape {step}");
        assert_near!(frame.load("body", "drum"), WEIGHT, 1e-4, "shape {step}");
    }
}

#[test]
fn rocks_that_are_thrown_down_come_to_rest_on_the_surface() {
    let mut random = StdRng::seed_from_u64(2);
    for floor in [
        Body::ground(),
        Body::shaped(brick([30.0, 1.0, 30.0])).fixed().at([0.0, -0.5, 0.0]),
        field(30.0, 60, |_, _| 0.0),
    ] {
        for _ in 0..3 {
            let hull = Hull::new((0..20).map(|_| within_cube(&mut random) * 0.4)).unwrap();
            let rock = Body::shaped(hull.clone())
                .name("rock")
                .at([0.0, 1.5, 0.0])
                .angular_velocity(within_cube(&mut random) * 5.0);
            let frame = run(Scene::new().with(floor.clone()).with(rock), 4.0);
            let rock = frame.get("rock");
            let heights = hull.vertices().iter().map(|vertex| (rock.position() + rock.rotation() * *vertex).y);
            assert!(rock.is_resting());
            // The slop is 0.06% of its size.
            assert_near!(heights.fold(f64::INFINITY, f64::min), 0.0, 4e-4);
        }
    }
}

#[test]
fn a_dry_stone_arch_stands_and_falls_if_friction_is_too_low() {
    // The feet hold if 3 μ tan(30° + atan μ) ≥ 1, which is from μ = 0.31.
    let drop = |friction: &str| {
        let world =
            World::new(scene(include_str!("../../../crates/stiction/scenes/arch.toml"), &[("friction", friction)]));
        let start = world.step(0).get("keystone").centre().y;
        start - world.run(3.0).get("keystone").centre().y
    };
    for friction in ["0.6", "0.35"] {
        assert_near!(drop(friction), 0.0, 0.005, "at {friction}");
    }
    for friction in ["0.27", "0.1"] {
        assert!(drop(friction) > 0.5, "at {friction}");
    }
}

/// A half circle of radius 1 after 3 s: the furthest that a wedge has moved, and whether all rest.
fn round_arch(wedges: u32, thickness: f64) -> (f64, bool) {
    let wedge = |index: u32| {
        let angles = [index, index + 1].map(|joint| TAU / 2.0 * f64::from(joint) / f64::from(wedges));
        let ends = angles.into_iter().flat_map(|angle| {
            [-0.5, 0.5].map(|side| DVec3::new(angle.cos(), angle.sin(), 0.0) * (1.0 + side * thickness))
        });
        Body::hull(ends.flat_map(|end| [end.with_z(-0.25), end.with_z(0.25)]))
    };
    let frame = run((0..wedges).map(wedge).fold(ground(), stiction::Scene::with), 3.0);
    let moved = frame.bodies().map(|body| body.position().length()).fold(0.0, f64::max);
    (moved, frame.bodies().all(|body| body.is_resting()))
}

#[test]
fn a_round_arch_stands_exactly_however_it_is_cut() {
    for (wedges, thickness) in [(8, 0.2), (12, 0.12), (21, 0.2), (27, 0.2)] {
        let (moved, rests) = round_arch(wedges, thickness);
        assert!(moved < 1e-6 && rests, "{wedges} wedges moved {moved}");
    }
}

/// The sweeps do not find the joints of these that open, so they relax.
#[test]
fn an_arch_that_relaxes_stands_too() {
    for (wedges, thickness) in [(13, 0.3), (29, 0.2), (35, 0.12)] {
        let (moved, rests) = round_arch(wedges, thickness);
        assert!(moved < 1e-3 && rests, "{wedges} wedges moved {moved}");
    }
}

#[test]
fn a_thin_arch_settles_above_the_least_thickness_and_falls_below_it() {
    // The least is 0.107 of the radius (Milankovitch 1907). A gap of 0.02% of a body's size counts as touching.
    let (moved, rests) = round_arch(16, 0.12);
    assert!(moved < 2e-4 * 0.12 && rests, "{moved}");
    assert!(round_arch(16, 0.09).0 > 0.1);
}
