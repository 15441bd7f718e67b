//! Meshes and height fields as ground.

use std::f64::consts::FRAC_PI_2;

use rand::SeedableRng;
use stiction::Material;

use super::*;
use crate::fixture::*;

fn slick() -> Scene {
    made_of(Scene::new(), Material::new().friction(0.0, 0.0))
}

/// Level ground in strips that share no vertex, and whose corners lie on each other's edges.
fn strips() -> Body {
    let tile = |index: u32| {
        let (x, z) =
            (f64::from(index / 12) * 0.5 - 2.0, f64::from(index % 12) * 0.9 - 4.0 + 0.13 * f64::from(index / 12 % 5));
        [[x, 0.0, z], [x, 0.0, z + 0.9], [x + 0.5, 0.0, z + 0.9], [x + 0.5, 0.0, z]]
    };
    let halves = |index: u32| [[0, 1, 2], [0, 2, 3]].map(|half| half.map(|corner| 4 * index + corner));
    Body::mesh((0..192).flat_map(tile), (0..192).flat_map(halves))
}

/// Each lies on the plane y = 0, and is too flat to tip.
fn sliders() -> [Body; 5] {
    let puck = Body::cylinder(0.4, 0.1).at([0.0, 0.05, 0.0]);
    [
        block().turned(DVec3::Y, 25.0),
        Body::shaped(brick([1.0, 0.2, 0.6])).at([0.0, 0.1, 0.0]),
        puck,
        table(),
        Body::point(),
    ]
    .map(|body| body.name("body").mass(MASS))
}

#[test]
fn nothing_that_slides_catches_on_inner_edges() {
    for (number, floor) in [field(10.0, 25, |_, _| 0.0), strips()].into_iter().enumerate() {
        for (shape, body) in sliders().into_iter().enumerate() {
            for heading in [DVec3::X, DVec3::new(0.8, 0.0, 0.6)] {
                let world = World::new(Scene::new().with(floor.clone()).with(body.clone().velocity(heading * 5.0)));
                let start = world.step(0).get("body").position();
                let moved = world.run(1.2).get("body").position() - start;
                assert_near!(moved, heading * stopping_distance(5.0, KINETIC), 1e-3, "floor {number}, shape {shape}");
            }
        }
    }
}

#[test]
fn round_bodies_roll_down_a_mesh_as_down_a_plane() {
    // g sin θ / (1 + I / m r²), where I / m r² is 2/5 for a ball and 1/2 for a cylinder.
    let slope = Slope::new(0.2);
    let log = Body::cylinder(0.5, 1.0).rotation(DQuat::from_rotation_x(FRAC_PI_2));
    for (body, share) in [(ball(), 0.4), (log, 0.5)] {
        let hill = field(12.0, 31, |x, _| x * 0.2_f64.tan());
        let frame = run(Scene::new().with(hill).with(body.name("body").at(slope.normal * 0.5)), 2.0);
        let speed = 2.0 * GRAVITY * slope.angle.sin() / (1.0 + share);
        assert_near!(frame.get("body").velocity(), -slope.uphill * speed, 1e-4);
    }
}

#[test]
fn round_bodies_do_not_hop_on_ground_that_is_all_but_flat() {
    let ground = field(16.0, 55, |x, z| 1e-4 * (97.0 * x + 61.0 * z * z).sin());
    for body in [Body::sphere(0.2), Body::capsule(0.2, 1.0), Body::cylinder(0.2, 1.0)] {
        let body = body.name("body").turned(DVec3::X, 90.0).at([-6.0, 0.2001, 0.1]).velocity([5.0, 0.0, 0.0]);
        let world = World::new(Scene::new().with(ground.clone()).with(body.angular_velocity([0.0, 0.0, -25.0])));
        // No slope is over 1e-3, which at 5 m/s throws a body by v² / 2g: a micron.
        world.watch(2.0).for_each(|frame| assert_near!(frame.get("body").position().y, 0.2, 3e-4));
    }
}

#[test]
fn a_fast_point_does_not_leave_a_room_by_its_corners() {
    let (mut random, walls) = (StdRng::seed_from_u64(1), Hull::new(corners([6.0; 3])).unwrap());
    let inward = walls.triangles().iter().map(|&[first, second, third]| [first, third, second]);
    let room =
        made_of(Scene::new(), Material::new().friction(0.2, 0.2)).with(Body::mesh(walls.vertices().to_vec(), inward));
    for _ in 0..40 {
        let point = Body::point().name("point").mass(1.0).velocity(within_cube(&mut random).normalize() * 150.0);
        let place = run(room.clone().with(point), 0.5).get("point").position();
        assert!(place.abs().max_element() < 3.0 + 1e-4, "it is at {place}");
    }
}

#[test]
fn what_slides_onto_a_ramp_loses_only_its_speed_into_the_ramp() {
    // It leaves the foot at v cos θ, and rises by the square of that over 2g. The box loses less, as it turns by stages.
    let rise = (4.0 * 0.2_f64.cos()).powi(2) / (2.0 * GRAVITY);
    let small = Body::cuboid([0.2, 0.1, 0.2]).at([-1.0, 0.05, 0.1]);
    for (number, body) in
        [Body::point().at([-1.0, 0.0, 0.1]), ball().at([-1.0, 0.5, 0.0]), small].into_iter().enumerate()
    {
        let ramp = field(12.0, 24, |x, _| x.max(0.0) * 0.2_f64.tan());
        let world = World::new(slick().with(ramp).with(body.name("body").mass(MASS).velocity([4.0, 0.0, 0.0])));
        let start = world.step(0).get("body").position().y;
        let highest = world.watch(2.5).map(|frame| frame.get("body").position().y).fold(0.0, f64::max);
        assert_near!(highest - start, rise, 0.03 * rise, "shape {number}");
    }
}

#[test]
fn a_groove_holds_a_ball_by_both_sides() {
    let frame = run(slick().with(field(4.0, 8, |x, _| x.abs())).with(ball().at([0.0, 0.8, 0.1])), 1.0);
    // Each side is at 45°, so the centre is r √2 above the bottom.
    assert_near!(frame.get("ball").position(), DVec3::new(0.0, 0.5 * 2.0_f64.sqrt(), 0.1), 1e-3);
    assert_near!(frame.get("ball").contact_force(), DVec3::Y * GRAVITY, 1e-4);
}

#[test]
fn a_step_stops_a_box_and_does_not_lift_it() {
    let step = shell(corners([2.0, 0.1, 4.0])).at([2.0, 0.05, 0.0]);
    let world = World::new(slick().with(Body::ground()).with(step).with(block().mass(MASS).velocity([1.0, 0.0, 0.0])));
    assert!(world.watch(1.0).all(|frame| frame.get("block").position().y < 0.101));
    assert_near!(world.step(0).get("block").position().x, 0.5, 1e-3);
}

#[test]
fn fast_bodies_pass_through_neither_side_of_a_mesh() {
    let sheet = Body::mesh([[-9.0, 0.0, -9.0], [0.0, 0.0, 9.0], [9.0, 0.0, -9.0]], [[0, 1, 2]]);
    let shapes = [
        Shape::Sphere(0.05),
        Shape::Cuboid(DVec3::splat(0.1)),
        brick([0.1; 3]),
        Shape::Capsule { radius: 0.05, height: 0.1 },
    ];
    let solids =
        shapes.into_iter().map(Body::shaped).chain([table()]).flat_map(|body| [(body.clone(), 1.0), (body, -1.0)]);
    for (number, (body, side)) in solids.chain([(Body::point(), 1.0)]).enumerate() {
        for wall in [Some(sheet.clone()), (side > 0.0).then(|| field(18.0, 90, |_, _| 0.0))].into_iter().flatten() {
            let shot =
                body.clone().name("shot").mass(1.0).at([0.0, 7.3 * side, 0.0]).velocity([3.0, -200.0 * side, 0.0]);
            let world = World::new(space().with(wall).with(shot));
            assert!(world.watch(0.15).all(|frame| frame.get("shot").centre().y * side > -1e-4), "shot {number}");
        }
    }
}

#[test]
fn a_fast_body_that_clears_a_ridge_is_not_deflected() {
    for body in [Body::sphere(0.1), Body::cuboid([0.2; 3]), Body::shaped(brick([0.2; 3])), Body::point()] {
        let shot = body.name("shot").mass(1.0).at([-5.3, 1.11, 0.1]).velocity([60.0, 0.0, 0.0]);
        let frame = run(space().with(field(8.0, 16, |x, _| (1.0 - x.abs()).max(0.0))).with(shot), 0.2);
        assert_eq!(frame.get("shot").velocity(), DVec3::X * 60.0);
    }
}

#[test]
fn a_height_field_lifts_out_what_starts_mostly_under_it() {
    for body in [ball(), Body::cuboid([1.0; 3])] {
        let frame =
            run(Scene::new().with(field(6.0, 20, |_, _| 0.0)).with(body.name("body").at([0.1, -0.2, 0.0])), 2.0);
        assert_near!(frame.get("body").position().y, 0.5, 1e-3);
    }
}

#[test]
fn a_kinematic_mesh_turns_about_its_origin_and_carries_its_load() {
    let corner = Body::mesh([[0.0, 0.0, 0.0], [0.0, 0.0, 6.0], [6.0, 0.0, 0.0]], [[0, 1, 2]]).name("deck");
    let deck = corner.kinematic().angular_velocity([0.0, 0.5, 0.0]);
    let world = World::new(Scene::new().with(deck).with(block().at([1.5, 0.1, 1.5])));
    let on_deck = |frame: stiction::Frame| frame.get("deck").rotation().inverse() * frame.get("block").position();
    assert_near!(on_deck(world.run(0.5)), on_deck(world.run(2.0)), 1e-4);
    assert_eq!(world.step(0).get("deck").position(), DVec3::ZERO);
}

#[test]
fn bodies_thrown_on_rough_ground_stay_above_it_and_gain_no_energy() {
    let mut random = StdRng::seed_from_u64(3);
    let rough = field(16.0, 40, |x, z| 0.06 * (x * x + z * z) + 0.12 * (3.1 * x).sin() * (2.3 * z).cos());
    let rock = Body::hull((0..16).map(|_| within_cube(&mut random) * 0.4));
    let shapes = [block(), ball(), rock, table(), Body::capsule(0.15, 0.8), Body::cylinder(0.3, 0.4), Body::point()];
    for (number, body) in shapes.into_iter().enumerate() {
        let start = within_cube(&mut random).with_y(0.0) * 3.0 + DVec3::Y * 3.0;
        let body = body.name("body").mass(1.0).at(start).rotation(any_rotation(&mut random));
        let world = World::new(Scene::new().with(rough.clone()).with(body));
        let most = GRAVITY * world.step(0).get("body").centre().y;
        for frame in world.watch(4.0) {
            let body = frame.get("body");
            assert!(
                GRAVITY * body.centre().y + body.velocity().length_squared() / 2.0 < 1.001 * most,
                "shape {number}"
            );
            let down = frame.cast_ray(
                body.centre().with_y(20.0),
                DVec3::NEG_Y,
                99.0,
                &stiction::Filter::new().without("body"),
            );
            assert!(down.unwrap().unwrap().point().y < body.centre().y + 1e-3, "shape {number} at {}", frame.time());
        }
    }
}

#[test]
fn everything_in_the_terrain_scene_comes_to_rest_in_the_hollow() {
    let frame = run(scene(include_str!("../../../crates/stiction/scenes/terrain.toml"), &[]), 10.0);
    for body in frame.bodies().skip(1) {
        assert!(body.is_resting() && body.centre().y > 0.0 && body.centre().length() < 3.5, "{body:?}");
    }
}

#[test]
fn a_light_body_that_is_run_down_by_a_lively_heavy_one_stays_above_a_mesh() {
    use rand::Rng;
    for seed in 0..40 {
        let random = &mut rand::rngs::StdRng::seed_from_u64(seed);
        let mut between = |low: f64, high: f64| random.random_range(low..high);
        let gem =
            Body::hull(DVec3::AXES.into_iter().flat_map(|axis| [axis * 0.03, axis * -0.03])).name("gem").mass(0.015);
        let block = Body::cuboid([0.03, 0.05, 0.05]).mass(0.15).at([between(0.05, 0.08), 0.025, between(-0.03, 0.03)]);
        let striker =
            Body::sphere(0.055).name("striker").mass(4.0).at([-between(0.1, 0.13), 0.055, between(-0.02, 0.02)]);
        let scene = made_of(Scene::new(), Material::new().friction(0.4, 0.36).restitution(0.6));
        let world =
            World::new([strips(), gem.at([0.0, 0.031, 0.0]), block, striker].into_iter().fold(scene, Scene::with));
        world.run(1.5);
        world.act("striker", stiction::Action::set_velocity([between(2.0, 4.0), 0.0, 0.0]));
        assert!(world.watch(0.3).all(|frame| frame.get("gem").position().y > 0.0), "seed {seed}");
    }
}
