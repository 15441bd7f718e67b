//! Capsules that walk.

use stiction::{Action, Body, Character, DVec3, Material, Scene};

use crate::fixture::*;

fn hero(speed: f64) -> Body {
    let character = Character::new().walk([speed, 0.0, 0.0]);
    Body::capsule(0.3, 1.2).name("hero").mass(80.0).at([0.0, 0.9, 0.0]).character(character)
}

#[test]
fn it_walks_upright_and_its_weight_shows() {
    let frame = run(ground().with(hero(1.5)), 2.0);
    let hero = frame.get("hero");
    assert!(hero.is_grounded() && hero.velocity().distance(DVec3::X * 1.5) < 1e-3, "{}", hero.velocity());
    assert!((hero.rotation() * DVec3::Y).distance(DVec3::Y) < 1e-4);
    assert!((frame.load("hero", "ground") / (80.0 * GRAVITY) - 1.0).abs() < 0.005);
}

#[test]
fn it_climbs_a_step_up_to_its_height() {
    for (height, climbs) in [(0.05, true), (0.29, true), (0.31, false)] {
        let step = Body::cuboid([10.0, height, 4.0]).at([6.0, height / 2.0, 0.0]).fixed();
        let scene = ground().with(step).with(hero(1.5));
        let position = run(scene.clone(), 3.0).get("hero").position();
        let expected = if climbs { 0.9 + height } else { 0.9 };
        assert!((position.y - expected).abs() < 2e-3 && (position.x > 2.0) == climbs, "{height}: {position}");
        assert_resumes(scene, 0.6);
    }
}

#[test]
fn it_keeps_to_slopes_up_to_its_angle() {
    for (degrees, stays) in [(44.0_f64, true), (46.0, false)] {
        let slope = Slope::new(degrees.to_radians());
        let start = slope.normal * 0.3 + DVec3::Y * 0.6;
        let travel = run(slope.scene().with(hero(0.0).at(start)), 2.0).get("hero").position().distance(start);
        assert!(if stays { travel < 1e-3 } else { travel > 0.5 }, "{degrees}: {travel}");
    }
}

#[test]
fn it_jumps_as_high_as_its_speed_allows() {
    let world = World::new(ground().with(hero(0.0)).action(0.5, "hero", Action::jump(4.0)));
    let top =
        world.watch(2.0).max_by(|a, b| a.get("hero").position().y.total_cmp(&b.get("hero").position().y)).unwrap();
    // v² / 2 g.
    let rise = top.get("hero").position().y - 0.9;
    assert!((rise - 8.0 / GRAVITY).abs() < 0.01 && !top.get("hero").is_grounded(), "{rise}");
}

#[test]
fn it_keeps_its_place_on_a_platform() {
    let velocity = [1.0, 0.2, 0.5];
    let platform = Body::cuboid([2.0, 0.2, 2.0]).name("platform").at([0.0, -0.1, 0.0]).kinematic().velocity(velocity);
    let frame = run(Scene::new().with(platform).with(hero(0.0).velocity(velocity)), 5.0);
    let offset = frame.get("hero").position() - frame.get("platform").position();
    assert!(offset.distance(DVec3::Y) < 1e-3, "{offset}");
}

#[test]
fn it_pushes_only_what_its_strength_can_move() {
    // Its 800 N overcome μ m g up to 136 kg.
    for (mass, moves) in [(100.0, true), (200.0, false)] {
        let load = Body::cuboid([2.0, 1.0, 2.0]).name("crate").mass(mass).at([1.3, 0.5, 0.0]);
        let travel = run(ground().with(load).with(hero(1.0)), 3.0).get("crate").position().x - 1.3;
        assert!(if moves { travel > 1.0 } else { travel < 1e-3 }, "{mass}: {travel}");
    }
}

#[test]
fn it_climbs_at_any_pace_but_not_into_a_ceiling() {
    for (speed, height) in [(0.1, 0.15), (0.1, 0.29), (0.5, 0.29), (5.0, 0.29)] {
        let scene =
            ground().with(Body::cuboid([20.0, height, 4.0]).at([10.5, height / 2.0, 0.0]).fixed()).with(hero(speed));
        let position = run(scene.clone(), 2.0 + 1.0 / speed).get("hero").position();
        assert!((position.y - 0.9 - height).abs() < 2e-3 && position.x > 0.5, "{speed}, {height}: {position}");
        let ceiling = Body::cuboid([20.0, 0.2, 4.0]).at([0.0, 2.0, 0.0]).fixed();
        let frame = run(scene.with(ceiling), 2.0 + 1.0 / speed);
        assert!((frame.get("hero").position().y - 0.9).abs() < 1e-3, "{speed}, {height}");
    }
}

#[test]
fn a_wall_does_not_speed_it_up_in_the_air() {
    let wall = Body::cuboid([1.0, 400.0, 400.0]).at([0.8, 0.0, 0.0]).fixed();
    let scene = Scene::new().with(wall).with(hero(0.0)).action(0.0, "hero", Action::walk([2.0, 0.0, 1.0]));
    assert!((run(scene, 3.0).get("hero").velocity().z - 1.0).abs() < 1e-3);
}

#[test]
fn a_wide_foot_does_not_hop_onto_a_step_that_is_too_high() {
    for speed in [1.5, 6.0] {
        let wide = Body::capsule(0.5, 0.8)
            .name("hero")
            .at([0.0, 0.9, 0.0])
            .character(Character::new().walk([speed, 0.0, 0.0]));
        let step = Body::cuboid([10.0, 0.31, 4.0]).at([6.0, 0.155, 0.0]).fixed();
        assert!(run(ground().with(step).with(wide), 3.0).get("hero").position().x < 1.0, "{speed}");
    }
}

#[test]
fn a_step_bears_all_that_lifts_it() {
    let step = Body::cuboid([10.0, 0.29, 4.0]).name("step").at([6.0, 0.145, 0.0]).fixed();
    for frame in World::new(ground().with(step).with(hero(1.0))).watch(2.0).collect::<Vec<_>>().windows(2) {
        let [before, after] = [0, 1].map(|place| frame[place].get("hero"));
        let on = |name| frame[1].get(name).contact_force().y;
        // Its clinging, of a fifth of its weight, is in no contact.
        let needed = 80.0 * (GRAVITY + (after.velocity() - before.velocity()).y / FRAME);
        assert_near!(-on("step") - on("ground"), needed, 0.2 * 80.0 * GRAVITY);
    }
}

#[test]
fn it_makes_no_momentum_on_ice() {
    // It walks along one sled and climbs onto another, which is light.
    let sled = |length: f64, x: f64, height: f64, mass: f64| {
        Body::cuboid([length, height, 2.0]).at([x, height / 2.0, 0.0]).mass(mass).material("slick")
    };
    let scene = ground().material("slick", Material::new().friction(0.0, 0.0)).with(sled(4.0, -1.0, 0.1, 400.0));
    let scene = scene.with(sled(20.0, 11.0, 0.35, 20.0)).with(hero(1.0).at([0.0, 1.0, 0.0]));
    let frame = run(scene, 3.0);
    assert_near!(frame.get("hero").position().y, 1.25, 0.01);
    assert_near!(momentum(&frame).x, 0.0, 0.5);
}

#[test]
fn a_jump_from_what_falls_with_it_parts_them_at_its_speed() {
    for mass in [0.5, 80.0] {
        let plank = Body::cuboid([2.0, 0.2, 2.0]).name("plank").mass(mass).at([0.0, -0.1, 0.0]);
        let frame = run(space().with(plank).with(hero(0.0)).action(0.1, "hero", Action::jump(4.0)), 0.5);
        assert_near!(frame.get("hero").velocity().y - frame.get("plank").velocity().y, 4.0, 0.2, "{mass}");
        assert_near!(momentum(&frame).y, 0.0, 0.01, "{mass}");
    }
}

#[test]
fn a_jump_does_not_speed_up_its_walk() {
    let frame = run(ground().with(hero(5.0)).action(0.0, "hero", Action::jump(4.0)), 0.1);
    assert!(frame.get("hero").velocity().x <= 10.0 * 0.1 && frame.get("hero").velocity().y > 3.0);
}

#[test]
fn a_landing_gives_it_no_more_grip_than_its_strength() {
    // From a fall of 1 m, and then v² / 2 a.
    let travel =
        run(ground().with(hero(0.0).at([0.0, 1.9, 0.0]).velocity([5.0, 0.0, 0.0])), 1.5).get("hero").position().x;
    assert_near!(travel, 5.0 * (2.0 / GRAVITY).sqrt() + 25.0 / 20.0, 0.1);
}

#[test]
fn it_cannot_wedge_itself_under_what_is_too_heavy() {
    let ball = Body::sphere(4.0).name("ball").mass(5000.0).at([4.0, 4.0, 0.0]).lock_rotation([true; 3]);
    let frame = run(ground().with(ball).with(hero(1.5)), 2.0);
    assert_near!(frame.get("ball").position().x, 4.0, 1e-3);
}

#[test]
fn it_jumps_as_high_from_a_floor_that_gives_a_little() {
    for rate in [30.0, 60.0, 480.0] {
        let scene = Scene::new().rate(rate).material("mat", Material::new().soft(1e6, 1e4));
        let scene = scene.with(Body::ground().material("mat")).with(hero(0.0)).action(0.5, "hero", Action::jump(4.0));
        let top = World::new(scene).watch(1.2).map(|frame| frame.get("hero").position().y).fold(0.0, f64::max);
        assert_near!(top - 0.9, 8.0 / GRAVITY, 0.02, "{rate}");
    }
}

#[test]
fn it_climbs_a_bevelled_kerb_and_a_pipe() {
    let corners = [[1.0, 0.0], [1.12, 0.2], [9.0, 0.2], [9.0, 0.0]];
    let kerb = Body::hull(corners.into_iter().flat_map(|[x, y]| [[x, y, -2.0], [x, y, 2.0]]));
    let pipe = Body::cylinder(0.14, 4.0).turned([1.0, 0.0, 0.0], 90.0).at([1.0, 0.14, 0.0]);
    for step in [kerb, pipe] {
        assert!(run(ground().with(step.fixed()).with(hero(1.5)), 3.0).get("hero").position().x > 3.0);
    }
}

#[test]
fn it_stays_on_the_floor_at_a_ledge_too_narrow_to_stand_on() {
    let ledge = Body::cuboid([1.0, 0.25, 9.0]).at([1.5, 0.125, 0.0]).fixed();
    let wall = Body::cuboid([1.0, 3.0, 9.0]).at([1.55, 1.5, 0.0]).fixed();
    assert_near!(run(ground().with(ledge).with(wall).with(hero(1.5)), 2.0).get("hero").position().y, 0.9, 1e-3);
}

#[test]
fn a_turn_in_the_air_takes_it_no_faster_than_it_wants() {
    let falling = hero(0.0).at([0.0, 50.0, 0.0]).velocity([0.0, 0.0, 3.0]);
    let frame = run(ground().with(falling).action(0.0, "hero", Action::walk([3.0, 0.0, 0.0])), 1.0);
    assert_near!(frame.get("hero").velocity().with_y(0.0).distance(DVec3::X * 3.0), 0.0, 1e-3);
}
