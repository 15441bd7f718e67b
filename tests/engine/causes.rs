//! A chain leads to what changed the outcome, however long the way, and there is one for each cause that matters.

use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use stiction::trace::{Cause, CauseKind, Why};
use stiction::{Action, Body, BodyKind, Command, DQuat, DVec3, Link, Material, Scene};

use crate::fixture::*;
use crate::why::{Watched, why};

/// When the one disturbance comes.
const DISTURBED: f64 = 1.0;

fn roots(why: &Why) -> Vec<&Cause> {
    [&why.causes].into_iter().chain(&why.other_causes).filter_map(|chain| chain.last()).collect()
}

/// Rough stacks, dominoes and a hanging chain in a row, all of which stand. The first stack's blocks are `0-0`, `0-1` and so on.
fn standing_things(random: &mut StdRng) -> Scene {
    let mut scene = made_of(ground(), Material::new().restitution([0.0, 0.4][random.random_range(0..2)]));
    let mut x = 0.0;
    for thing in 0..4 {
        let name = |part: usize| format!("{thing}-{part}");
        match if thing == 0 { 0 } else { random.random_range(0..3) } {
            0 => {
                for level in 0..random.random_range(3..8) {
                    let place = [x + random.random_range(-0.01..0.01), 0.05 + 0.1 * level as f64, 0.0];
                    let block = Body::cuboid([0.2, 0.1, 0.2]).name(name(level)).mass(random.random_range(0.3..3.0));
                    let turn = DQuat::from_rotation_y(random.random_range(-0.1..0.1));
                    scene = scene.with(block.at(place).rotation(turn));
                }
            }
            1 => {
                for place in 0..4 {
                    scene = scene.with(Body::cuboid([0.04, 0.3, 0.15]).name(name(place)).mass(0.3).at([x, 0.15, 0.0]));
                    x += 0.15;
                }
            }
            _ => {
                for bead in 0..3 {
                    let top = 0.65 - 0.2 * bead as f64;
                    let ends = if bead == 0 { vec![name(0)] } else { vec![name(bead), name(bead - 1)] };
                    let body = Body::sphere(0.06).name(name(bead)).mass(0.5).at([x, top - 0.1, 0.0]);
                    scene = scene.with(body).link(Link::ball(ends).pivot([x, top, 0.0]));
                }
            }
        }
        x += 0.32;
    }
    scene
}

/// Also returns the body that is acted on.
fn disturbed(scene: Scene, seed: u64, random: &mut StdRng) -> (Scene, &'static str) {
    let speed = random.random_range(3.0..8.0);
    let ball = Body::sphere(0.05).name("ball").mass(2.0).at([-1.0, 0.05, random.random_range(-0.05..0.05)]);
    let ram = Body::cuboid([0.2, 0.3, 0.3]).name("ram").kinematic().at([-0.3, 0.3, 0.0]);
    match seed % 6 {
        0 => (scene.with(ball).action(DISTURBED, "ball", Action::impulse([2.0 * speed, 0.0, 0.0])), "ball"),
        1 => (scene.action(DISTURBED, "0-0", Action::remove()), "0-0"),
        2 => (
            scene.action(
                DISTURBED,
                "0-1",
                Action::force([15.0 * speed, 0.0, 0.0]).lasting(std::time::Duration::from_millis(100)),
            ),
            "0-1",
        ),
        3 => (scene.with(ram).action(DISTURBED, "ram", Action::set_velocity([0.1 * speed, 0.0, 0.0])), "ram"),
        4 => (scene.with_later(DISTURBED, ball.at([-0.5, 0.3, 0.0]).velocity([speed, 0.0, 0.0])), "ball"),
        _ => (scene.action(DISTURBED, "0-2", Action::impulse([speed, 0.0, 0.3])), "0-2"),
    }
}

#[test]
fn one_disturbance_is_named_for_every_body_that_it_moved() {
    let mut questions = 0;
    for seed in 0..36 {
        let random = &mut StdRng::seed_from_u64(seed);
        let (scene, culprit) = disturbed(standing_things(random), seed, random);
        let watched = Watched::new(scene);
        let before = watched.world.run(DISTURBED);
        for _ in 0..12 {
            let frame = watched.world.run(0.25);
            for body in frame.bodies().filter(|body| body.kind() == BodyKind::Dynamic) {
                if before.body(body.name()).is_ok_and(|earlier| earlier.position().distance(body.position()) > 1e-3) {
                    let why = watched.now(body.name());
                    let named: Vec<_> = roots(&why).iter().map(|root| (root.kind, &*root.body, root.time)).collect();
                    assert_eq!(named, [(CauseKind::Action, culprit, DISTURBED)], "seed {seed}\n{why}");
                    questions += 1;
                }
            }
        }
    }
    assert!(questions > 1000, "{questions}");
}

/// The fingers close at once, and the palm rises from 1 s.
fn gripper() -> Scene {
    let mut scene = ground()
        .with(Body::cuboid([0.1; 3]).name("cube").mass(0.5).at([0.0, 0.05, 0.0]))
        .with(Body::cuboid([0.3, 0.04, 0.1]).name("palm").mass(1.0).at([0.0, 0.2, 0.0]))
        .link(Link::slider(["palm"], DVec3::Y).name("lift").motor(0.0, 500.0))
        .command(Command::set_motor("lift", 0.2, 500.0).at(1.0));
    for (name, side) in [("left", -1.0), ("right", 1.0)] {
        let finger = Body::cuboid([0.02, 0.1, 0.08]).name(name).mass(0.1).at([0.07 * side, 0.07, 0.0]);
        scene = scene.with(finger).link(Link::slider([name, "palm"], DVec3::X * -side).name(name).motor(0.1, 30.0));
    }
    scene
}

#[test]
fn a_squeeze_leads_to_the_fingers_and_a_rise_to_the_lift() {
    let watched = Watched::new(gripper());
    assert!(watched.world.run(2.0).get("cube").position().y > 0.2);
    let motors = |body: &str, seconds: f64| {
        let why = watched.ask(body, seconds).unwrap();
        roots(&why).iter().map(|root| root.text.split('"').nth(1).unwrap_or(&root.text).to_owned()).collect::<Vec<_>>()
    };
    let sorted = |mut names: Vec<String>| {
        names.sort();
        names
    };
    assert_eq!(sorted(motors("cube", 0.8)), ["left", "right"]);
    assert_eq!(sorted(motors("left", 0.8)), ["left", "right"]);
    for body in ["cube", "left"] {
        let rising = motors(body, 1.8);
        assert_eq!(
            (&*rising[0], sorted(rising[1..].to_vec())),
            ("lift", vec!["left".into(), "right".into()]),
            "{body}"
        );
    }
}

#[test]
fn two_blows_that_both_matter_are_both_named_and_a_slight_one_is_not() {
    let shot = |name: &str, from: DVec3, mass: f64| ball().name(name).mass(mass).at(from).velocity(-from);
    let scene = made_of(space(), Material::new().restitution(1.0))
        .with(ball().name("target").at(DVec3::ZERO).mass(10.0))
        .with(shot("first", DVec3::X * 3.0, 1.0))
        .with(shot("second", DVec3::Z * 3.2, 1.0))
        .with(shot("speck", DVec3::Y * 3.5, 0.01));
    let why = why(scene, "target", 2.0);
    let mut named: Vec<&str> = roots(&why).iter().map(|root| &*root.body).collect();
    named.sort_unstable();
    assert_eq!(named, ["first", "second"], "{why}");
}

#[test]
fn a_push_on_a_stack_is_named_by_a_slab_that_another_push_slides_out() {
    let scene = with_stack(ground(), "slab", 3, 0.0).action(0.2, "slab-2", Action::force([0.0, -100.0, 0.0]));
    let why = why(scene.action(0.5, "slab-0", Action::force([200.0, 0.0, 0.0])), "slab-0", 0.52);
    assert_eq!(roots(&why).iter().map(|root| &*root.body).collect::<Vec<_>>(), ["slab-0", "slab-2"], "{why}");
}

#[test]
fn what_let_a_pushed_block_go_is_named_beside_the_push() {
    let pushed = ground().with(block()).action(0.2, "block", Action::force([10.0, 0.0, 0.0]));
    let harder = pushed.clone().action(0.5, "block", Action::force([5.0, 0.0, 0.0]));
    let load = Body::cuboid([0.2; 3]).name("load").mass(6.0).at([0.0, 0.3, 0.0]);
    let unloaded = pushed.with(load).action(0.0, "block", Action::force([0.0, 5.0, 0.0]));
    for scene in [harder, unloaded.action(0.5, "load", Action::remove())] {
        let why = why(scene, "block", 1.5);
        let times: Vec<f64> = roots(&why).iter().map(|root| root.time).collect();
        assert!(times.contains(&0.2) && times.contains(&0.5), "{why}");
    }
}

#[test]
fn a_negligible_action_does_not_explain_a_fall() {
    let post = Body::cuboid([0.05, 0.4, 0.05]).name("post").mass(0.2).at([0.0, 0.2, 0.0]);
    let scene = ground().with(post).with(Body::sphere(0.1).name("rock").mass(2.0).at([0.08, 3.0, 0.0]));
    let why = why(scene.action(0.1, "post", Action::impulse([0.0, 0.0, 1e-4])), "post", 3.0);
    assert_eq!(
        roots(&why).iter().map(|root| (root.kind, &*root.body)).collect::<Vec<_>>(),
        [(CauseKind::Gravity, "rock")],
        "{why}"
    );
}

fn root(why: &Why) -> &str {
    &why.causes.last().unwrap().text
}

#[test]
fn what_a_character_pushes_is_moved_by_its_walk() {
    for (body, seconds) in [("hero", 0.3), ("hero", 0.75), ("hero", 4.5), ("crate", 6.0)] {
        let why = why(built_in("playground"), body, seconds);
        assert_eq!(root(&why), "hero was told to walk at 1.50 m/s", "{why}");
    }
    assert_eq!(root(&why(built_in("playground"), "hero", 2.8)), "hero was told to jump at 3.00 m/s");
}

#[test]
fn a_fall_leads_back_through_a_break_to_what_broke_the_link() {
    let lamp = Body::sphere(0.1).name("lamp").mass(1.0);
    let scene = Scene::new().with(lamp).link(Link::fixed(["lamp"]).name("hook").break_force(15.0));
    let why = why(scene.action(0.5, "lamp", Action::force([0.0, -10.0, 0.0])), "lamp", 0.55);
    assert_eq!(why.causes[0].text, "fixed joint \"hook\" broke, as it pulled lamp with 19.8 N", "{why}");
    assert_eq!(root(&why), "lamp was pushed with 10.0 N");
}

#[test]
fn a_servo_and_a_belt_are_causes() {
    assert!(root(&why(built_in("car"), "car", 4.0)).contains("servo of wheel"));
    assert!(root(&why(built_in("sorting"), "parcel-2", 4.0)).contains("as a belt that runs at 1.00 m/s"));
}
