//! The order in which bodies and links are listed changes no outcome that mechanics determines.

use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use stiction::{Body, DVec3, Link, Material, Scene};

use crate::fixture::*;

/// Each body ends `within` this distance of where it does in the order given, after these `seconds`.
fn assert_any_order_agrees(scene: &Scene, mut bodies: Vec<Body>, mut links: Vec<Link>, seconds: f64, within: f64) {
    let end = |bodies: &[Body], links: &[Link]| {
        let scene = bodies.iter().cloned().fold(scene.clone(), Scene::with);
        run(links.iter().cloned().fold(scene, Scene::link), seconds)
    };
    let first = end(&bodies, &links);
    for seed in 0..6 {
        let random = &mut StdRng::seed_from_u64(seed);
        bodies.shuffle(random);
        links.shuffle(random);
        let frame = end(&bodies, &links);
        for body in first.bodies() {
            assert_near!(frame.get(body.name()).position(), body.position(), within, "{}, seed {seed}", body.name());
        }
    }
}

fn cube(place: u32, at: [f64; 3]) -> Body {
    Body::cuboid([0.4; 3]).name(place.to_string()).mass(1.0 + f64::from(place % 3)).at(at)
}

#[test]
fn a_stack_that_is_pulled_from_under_slides_alike() {
    let level = |place: u32| cube(place, [0.0, 0.2 + 0.4 * f64::from(place), 0.0]);
    let bodies = vec![level(0).velocity([1.0, 0.0, 0.0]), level(1), level(2)];
    assert_any_order_agrees(&ground(), bodies, Vec::new(), 1.0, 1e-6);
}

#[test]
fn a_blow_on_a_row_ends_alike() {
    for restitution in [0.0, 1.0] {
        let row = (1..6).map(|place| cube(place, [0.4 * f64::from(place), 0.0, 0.0]));
        let bodies = row.chain([cube(0, [-0.5, 0.0, 0.0]).velocity([3.0, 0.0, 0.0])]).collect();
        let scene = made_of(space(), Material::new().restitution(restitution));
        assert_any_order_agrees(&scene, bodies, Vec::new(), 1.0, 4e-3);
    }
}

#[test]
fn a_chain_swings_alike() {
    let bodies = (0..5).map(|place| cube(place, [0.25 + 0.5 * f64::from(place), 0.0, 0.0])).collect();
    let joint = |place: u32| {
        Link::ball((place.saturating_sub(1)..=place).map(|end| end.to_string())).pivot([
            0.5 * f64::from(place),
            0.0,
            0.0,
        ])
    };
    assert_any_order_agrees(&Scene::new(), bodies, (0..5).map(joint).collect(), 0.7, 4e-3);
}

#[test]
fn a_welded_ring_that_is_thrown_lands_alike() {
    let corner = |place: u32| DVec3::new(0.5, 1.0, 0.0).rotate_y(f64::from(place) * std::f64::consts::TAU / 6.0);
    let bodies = (0..6).map(|place| cube(place, corner(place).to_array()).velocity([2.0, 0.0, 0.0])).collect();
    let links = (0..6).map(|place| Link::fixed([place, (place + 1) % 6].map(|end| end.to_string()))).collect();
    assert_any_order_agrees(&ground(), bodies, links, 1.5, 4e-3);
}

#[test]
fn a_wall_that_is_dropped_settles_alike() {
    let brick = |place: u32| {
        let (row, column) = (f64::from(place / 4), f64::from(place % 4));
        cube(place, [0.42 * column + 0.1 * (row % 2.0), 0.22 + 0.42 * row, 0.0])
    };
    assert_any_order_agrees(&ground(), (0..16).map(brick).collect(), Vec::new(), 2.0, 1e-4);
}

#[test]
fn an_inelastic_blow_moves_a_row_as_one_however_it_is_listed() {
    for seed in 0..12 {
        let random = &mut StdRng::seed_from_u64(seed);
        let crate_at = |place: u32| {
            let body = Body::cuboid([0.8, 0.4, 0.4]).mass([1.0, 2.0, 10.0][random.random_range(0..3)]);
            body.at([0.8 * f64::from(place), 0.2, 0.0])
        };
        let mut bodies: Vec<Body> = (0..30)
            .map(crate_at)
            .chain([Body::cuboid([0.4; 3]).mass(2.0).at([-1.0, 0.2, 0.0]).velocity([3.0, 0.0, 0.0])])
            .collect();
        bodies.shuffle(random);
        let frame =
            run(bodies.into_iter().fold(made_of(ground(), Material::new().friction(0.0, 0.0)), Scene::with), 1.0);
        let speed = 6.0 / frame.bodies().filter_map(|body| body.mass()).sum::<f64>();
        for body in frame.bodies().filter(|body| body.mass().is_some()) {
            assert_near!(body.velocity(), DVec3::X * speed, 0.01 * speed, "seed {seed}");
        }
    }
}

#[test]
fn a_ball_that_crosses_several_in_a_frame_moves_their_row_as_one() {
    let ball = |x: f64| Body::sphere(0.05).at([x, 0.05, 0.0]);
    let scene = made_of(ground(), Material::new().friction(0.0, 0.0)).with(ball(-0.3).velocity([10.0, 0.0, 0.0]));
    let frame = run((0..20).map(|place| ball(0.1 * f64::from(place))).fold(scene, Scene::with), 0.5);
    for body in frame.bodies().filter(|body| body.mass().is_some()) {
        assert_near!(body.velocity(), DVec3::X * 10.0 / 21.0, 1e-3);
    }
}
