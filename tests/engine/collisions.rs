//! Impacts, overlap, seams and fast bodies.

use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use stiction::{Body, DQuat, DVec3, Link, Material, Scene};

use crate::fixture::*;

fn bouncy(scene: Scene, restitution: f64) -> Scene {
    made_of(scene, Material::new().restitution(restitution))
}

/// The height of the ball's underside at the top of its first bounce.
fn rebound(world: &World) -> f64 {
    let rising = world.watch(3.0).skip_while(|frame| frame.get("ball").velocity().y <= 0.0);
    let flight = rising.take_while(|frame| frame.get("ball").velocity().y > -0.2);
    flight.map(|frame| frame.get("ball").position().y - 0.5).fold(0.0, f64::max)
}

#[test]
fn a_ball_rebounds_to_restitution_squared_of_its_height() {
    for (restitution, height) in [(0.3, 2.0), (0.8, 1.0), (0.8, 2.1), (1.0, 5.0)] {
        let world = World::new(bouncy(ground(), restitution).with(ball().at([0.0, 0.5 + height, 0.0])));
        let expected = restitution * restitution * height;
        assert_near!(rebound(&world), expected, 0.01 * expected);
    }
}

#[test]
fn the_frame_of_a_bounce_lies_on_the_path_that_leaves_it() {
    let world = World::new(bouncy(ground(), 0.3).with(ball().at([0.0, 2.5, 0.0])));
    let frame = world.watch(1.0).find(|frame| frame.get("ball").velocity().y > 0.0).unwrap();
    let (height, speed) = (frame.get("ball").position().y - 0.5, frame.get("ball").velocity().y);
    assert_near!(height + speed * speed / (2.0 * GRAVITY), 0.3 * 0.3 * 2.0, 2e-3);
}

#[test]
fn a_ball_rebounds_from_a_resting_crate_as_from_the_ground() {
    let scene = ground().material("lively", Material::new().restitution(0.8)).with(block());
    let world = World::new(scene.with(ball().material("lively").at([0.0, 2.7, 0.0])));
    assert_near!(rebound(&world) - 0.2, 0.8 * 0.8 * 2.0, 0.01);
    assert_near!(world.step(6).get("block").position(), DVec3::Y * 0.1, 1e-3);
}

#[test]
fn two_balls_part_by_newtons_law_of_impact() {
    for restitution in [0.0, 0.5, 1.0] {
        let scene = bouncy(space(), restitution).with(ball().velocity([4.0, 0.0, 0.0]));
        let frame = run(scene.with(ball().name("heavy").mass(3.0).at([2.1, 0.5, 0.0])), 1.0);
        // Their centre of mass moves at 1 m/s, and about it each velocity is reversed and scaled.
        assert_near!(frame.get("ball").velocity(), DVec3::X * (1.0 - 3.0 * restitution), 1e-3);
        assert_near!(frame.get("heavy").velocity(), DVec3::X * (1.0 + restitution), 1e-3);
    }
}

#[test]
fn an_elastic_impact_passes_through_touching_balls() {
    let striker = bouncy(space(), 1.0).with(ball().at([-1.53, 0.5, 0.0]).velocity([2.0, 0.0, 0.0]));
    let row = (0..4)
        .fold(striker, |scene, place| scene.with(ball().name(place.to_string()).at([f64::from(place), 0.5, 0.0])));
    let frame = run(row, 1.0);
    for (name, speed) in [("ball", 0.0), ("0", 0.0), ("1", 0.0), ("2", 0.0), ("3", 2.0)] {
        assert_near!(frame.get(name).velocity(), DVec3::X * speed, 1e-3, "for {name}");
    }
}

#[test]
fn bounces_end_in_rest() {
    for restitution in [0.5, 0.9] {
        // The bounces take a finite time: that of the first fall, times (1 + e) / (1 - e).
        let seconds = (2.0 / GRAVITY).sqrt() * (1.0 + restitution) / (1.0 - restitution);
        let world = World::new(bouncy(ground(), restitution).with(ball().at([0.0, 1.5, 0.0])));
        assert!(!world.run(0.8 * seconds).get("ball").is_resting());
        let frame = world.run(0.2 * seconds + 0.5);
        assert!(frame.get("ball").is_resting(), "with a restitution of {restitution}");
        assert_near!(frame.get("ball").position().y, 0.5, 1e-3);
    }
}

#[test]
fn a_sunken_body_is_pushed_out_without_being_thrown() {
    for (body, height) in [(block().at([0.0, 0.02, 0.0]), 0.1), (ball().name("block").at([0.0, 0.1, 0.0]), 0.5)] {
        let world = World::new(bouncy(ground(), 0.9).with(body));
        for frame in world.watch(2.0) {
            assert_near!(frame.get("block").velocity(), DVec3::ZERO, 1e-6);
            assert!(frame.get("block").position().y < height + 1e-3);
        }
        assert_near!(world.step(0).get("block").position(), DVec3::Y * height, 1e-3);
    }
}

#[test]
fn overlapping_bodies_part_with_no_kinetic_energy() {
    let cube = |name: &str, x: f64| Body::cuboid([1.0; 3]).name(name).at([x, 0.0, 0.0]);
    let frame = run(space().with(cube("left", -0.35)).with(cube("right", 0.35)), 2.0);
    assert_near!(frame.get("right").position() - frame.get("left").position(), DVec3::X, 2e-3);
    for body in frame.bodies() {
        assert_near!(body.velocity().length() + body.angular_velocity().length(), 0.0, 1e-6);
    }
}

fn tiled_floor() -> Scene {
    let tile = |place| Body::cuboid([1.0, 1.0, 4.0]).fixed().at([f64::from(place), -0.5, 0.0]);
    (-1..14).map(tile).fold(Scene::new(), Scene::with)
}

#[test]
fn a_block_slides_over_seams_as_over_one_floor() {
    let frame = run(tiled_floor().with(block().at([0.25, 0.1, 0.0]).velocity([10.0, 0.0, 0.0])), 3.0);
    assert_near!(frame.get("block").position(), DVec3::new(0.25 + stopping_distance(10.0, KINETIC), 0.1, 0.0), 1e-3);
}

#[test]
fn a_block_that_starts_at_a_seam_does_not_catch_on_it() {
    let frame = run(tiled_floor().with(block().velocity([10.0, 0.0, 0.0])), 3.0);
    assert_near!(frame.get("block").position(), DVec3::new(stopping_distance(10.0, KINETIC), 0.1, 0.0), 0.02);
}

#[test]
fn a_ball_rolls_over_seams_without_a_bump() {
    let world = World::new(tiled_floor().with(ball().velocity([4.0, 0.0, 0.0]).angular_velocity([0.0, 0.0, -8.0])));
    for frame in world.watch(3.0) {
        assert_near!(frame.get("ball").velocity(), DVec3::X * 4.0, 1e-2, "in frame {}", frame.number());
    }
}

#[test]
fn a_fast_ball_stops_at_a_thin_wall() {
    let wall = Body::cuboid([0.01, 4.0, 4.0]).fixed().at([12.0, 0.0, 0.0]);
    let frame = run(space().with(wall).with(Body::sphere(0.05).name("shot").velocity([500.0, 0.0, 0.0])), 0.5);
    assert_near!(frame.get("shot").position(), DVec3::X * (12.0 - 0.005 - 0.05), 1e-3);
}

#[test]
fn two_fast_dynamic_bodies_do_not_pass_through_each_other() {
    for shape in [Body::sphere(0.05), Body::cuboid([0.1; 3])] {
        for restitution in [0.0, 1.0] {
            // They close by 100 times their size in a frame.
            let shot = |name: &str, side: f64| {
                shape.clone().name(name).at(DVec3::X * 12.3 * side).velocity(DVec3::X * -300.0 * side)
            };
            let frame = run(bouncy(space(), restitution).with(shot("left", -1.0)).with(shot("right", 1.0)), 0.2);
            assert!(frame.get("right").position().x - frame.get("left").position().x > 0.099);
            assert_near!(frame.get("right").velocity(), DVec3::X * 300.0 * restitution, 0.3);
            assert_near!(frame.get("left").velocity(), DVec3::X * -300.0 * restitution, 0.3);
        }
    }
}

#[test]
fn a_body_buried_deep_comes_all_the_way_out() {
    let frame = run(ground().with(Body::cuboid([1.0; 3]).name("buried").at([0.0, -20.0, 0.0])), 10.0);
    assert_near!(frame.get("buried").position(), DVec3::Y * 0.5, 1e-3);
}

/// The blow lasts several substeps, and the last of them may fall in the next frame.
#[test]
fn a_box_that_clatters_onto_the_floor_gets_none_of_the_blow_back() {
    let size = DVec3::new(0.0865, 0.0432, 0.1441);
    for step in 0..48 {
        let thrown = Body::cuboid(size).name("box").turned([-0.48, -1.61, 0.66], 10.0).velocity([0.5, -2.8, -1.8]);
        let thrown = thrown.at([0.0, 0.12 + 0.001 * f64::from(step), 0.0]);
        let mut least = f64::INFINITY;
        for frame in World::new(bouncy(ground(), 0.3).with(thrown)).watch(0.3) {
            let energy = specific_energy(frame.get("box"), box_moments(size));
            assert!(energy < 1.02 * least + GRAVITY * 0.003, "{energy} after {least}, step {step}");
            least = least.min(energy);
        }
    }
}

/// The stack bears the blow as the ground would, so the ball comes back to `e²` of its height.
#[test]
fn a_ball_bounces_off_a_relaxing_stack_as_off_the_ground() {
    for (count, mass, height) in [(1_u32, 0.5, 1.0), (1, 1.0, 1.03), (2, 3.0, 1.05), (3, 0.1, 1.0), (6, 20.0, 1.04)] {
        let cube = |edge: f64, at: [f64; 3]| Body::cuboid([edge; 3]).at(at).mass(2.0 * edge);
        let top = 0.5 * f64::from(count) + 0.15;
        let ball = Body::sphere(0.15).name("ball").mass(mass).at([0.0, top + height, 0.0]);
        let stack = (0..count).map(|level| cube(0.5, [0.0, 0.25 + 0.5 * f64::from(level), 0.0]));
        // A loop of welds relaxes, and so does all that it touches.
        let scene = stack.fold(bouncy(ground(), 0.8).rest(false).with(ball), Scene::with);
        let scene = [("a", 0.3, 0.0), ("b", 0.4, 0.0), ("c", 0.3, 0.1)]
            .into_iter()
            .fold(scene, |scene, (name, x, z)| scene.with(cube(0.1, [x, 0.05, z]).name(name)));
        let world =
            World::new([["a", "b"], ["b", "c"], ["c", "a"]].map(Link::fixed).into_iter().fold(scene, Scene::link));
        assert!(world.run(0.6).statistics().relaxed_solves() > 30 * u64::from(count + 3));
        let highest = world.watch(0.6).map(|frame| frame.get("ball").position().y).fold(0.0, f64::max);
        assert_near!(highest - top, 0.64 * height, 0.06, "{mass} kg on {count}");
    }
}

#[test]
fn a_heavy_ball_bounces_off_a_light_assembly_that_the_ground_holds() {
    for mass in [3.0, 20.0, 200.0] {
        let slab = |name: &str, x: f64, z: f64| Body::cuboid([0.4, 0.2, 0.4]).name(name).mass(0.5).at([x, 0.1, z]);
        let ball = Body::sphere(0.15).name("ball").mass(mass).at([0.0, 1.35, 0.0]);
        let bodies = [ball, slab("a", 0.0, 0.0), slab("b", 0.4, 0.0), slab("c", 0.0, 0.4)];
        let scene = bodies.into_iter().fold(bouncy(ground(), 0.8).rest(false), Scene::with);
        let world =
            World::new([["a", "b"], ["b", "c"], ["c", "a"]].map(Link::fixed).into_iter().fold(scene, Scene::link));
        world.run(0.55);
        let highest = world.watch(0.6).map(|frame| frame.get("ball").position().y - 0.35).fold(0.0, f64::max);
        // Off the ground it would regain e² of its metre. The slabs hop, and take some of that.
        assert!((0.7 * 0.64..=0.64).contains(&highest), "{mass} kg rises {highest} m");
    }
}

#[test]
fn a_blow_that_runs_down_a_line_within_one_frame_passes_through_nothing() {
    let cases = [(30.0, 0.05, 1.0, 0.5), (30.0, 0.5, 1.0, 0.5), (300.0, 0.05, 0.0, 1.0), (300.0, 0.5, 0.0, 1.0)];
    for (speed, gap, restitution, lighter) in cases {
        let ball = |place: i32| {
            let ball = Body::sphere(0.05).name(place.to_string()).mass(f64::powi(lighter, place));
            ball.at([f64::from(place) * (gap + 0.1), 0.0, 0.0]).velocity([
                if place == 0 { speed } else { 0.0 },
                0.0,
                0.0,
            ])
        };
        let world = World::new((0..6).map(ball).fold(bouncy(space(), restitution), Scene::with));
        for frame in world.watch(0.2) {
            let places: Vec<_> = (0..6).map(|place| frame.get(&place.to_string()).position().x).collect();
            assert!(places.is_sorted(), "{places:?} at {speed} m/s, {gap} m apart");
        }
    }
}

/// Equal elastic balls trade velocities, so the last is as far ahead as the first would be, and the width of the others more.
#[test]
fn the_last_ball_of_a_struck_line_loses_no_travel() {
    let ball = |place: u32| Body::sphere(0.03).name(place.to_string()).at([0.07 * f64::from(place), 0.0, 0.0]);
    let cue = Body::sphere(0.03).at([-1.0, 0.0, 0.0]).velocity([12.0, 0.0, 0.0]);
    let scene = (0..8).map(ball).fold(bouncy(space(), 1.0).with(cue), Scene::with);
    assert_near!(World::new(scene).run(0.25).get("7").position().x, -1.0 + 12.0 * 0.25 + 8.0 * 0.06, 1e-3);
}

#[test]
fn balls_that_cross_a_thin_box_in_every_frame_stay_in_it() {
    for seed in 0..4 {
        let mut random = StdRng::seed_from_u64(seed);
        let wall = |side: usize| {
            let across = DVec3::AXES[side / 2];
            Body::cuboid(DVec3::splat(0.21) - across * 0.208).at(across * [-0.1, 0.1][side % 2]).fixed()
        };
        let ball = |place: u32| {
            let at = DVec3::from([place % 4, place / 4 % 4, place / 16].map(|step| (f64::from(step) - 1.5) * 0.04));
            Body::sphere(0.01).at(at).velocity([0; 3].map(|_| random.random_range(-10.0..10.0)))
        };
        let scene = (0..6).map(wall).chain((0..64).map(ball)).fold(bouncy(Scene::new(), 0.9), Scene::with);
        let frame = World::new(scene).run(0.2);
        assert!(frame.bodies().all(|body| body.position().abs().max_element() <= 0.1), "seed {seed}");
    }
}

/// The edge sticks, so it leaves straight up at `e` times its speed, and the moment of momentum about it is kept.
#[test]
fn a_cube_that_lands_on_an_edge_rebounds_with_the_friction_that_holds_that() {
    let (tilt, speed, restitution) = (20_f64.to_radians(), 4.0, 0.8);
    let arm = DQuat::from_rotation_z(tilt) * DVec3::new(0.05, 0.05, 0.0);
    let spin = -(1.0 + restitution) * speed * arm.x / (0.01 / 6.0 + arm.length_squared());
    for height in [0.1, 0.115, 0.13, 0.145] {
        let cube = Body::cuboid([0.1; 3]).name("cube").rotation(DQuat::from_rotation_z(tilt)).at([0.0, height, 0.0]);
        let scene = made_of(ground(), Material::new().restitution(restitution)).gravity(DVec3::ZERO);
        let frame = run(scene.with(cube.velocity([0.0, -speed, 0.0])), 0.1);
        assert_near!(frame.get("cube").angular_velocity().z, spin, 0.03 * -spin, "from {height} m");
    }
}
