//! Bodies that meet several faces at once.

use rand::SeedableRng;
use stiction::Material;

use super::*;
use crate::fixture::*;

#[test]
fn a_heap_in_a_bowl_comes_to_rest() {
    let mut random = StdRng::seed_from_u64(1);
    let scene = (0..12).fold(Scene::new().with(field(16.0, 32, |x, z| 0.1 * (x * x + z * z))), |scene, index| {
        let rock = Body::hull((0..16).map(|_| within_cube(&mut random) * 0.4));
        let body = if index % 2 == 0 { Body::cuboid([1.0, 0.2, 0.7]) } else { rock };
        scene.with(body.at([0.0, 1.0 + 1.3 * f64::from(index), 0.0]).rotation(any_rotation(&mut random)))
    });
    assert!(run(scene, 8.0).bodies().skip(1).all(|body| body.is_resting()));
}

#[test]
fn a_ball_that_starts_fast_on_a_floor_is_stopped_by_a_wall_of_the_same_mesh() {
    let ball = Body::sphere(0.1).name("ball").at([2.8, -2.9, 0.0]).velocity([100.0, 0.0, 0.0]);
    let frame = run(Scene::new().with(shell(corners([6.0; 3]))).with(ball), 0.1);
    assert_near!(frame.get("ball").position(), DVec3::new(2.9, -2.9, 0.0), 1e-3);
}

#[test]
fn a_point_that_flies_into_the_corner_of_two_thin_walls_stays_in_it() {
    let walls =
        [Body::cuboid([0.01, 6.1, 6.1]).at([3.0, 0.0, 0.0]), Body::cuboid([6.1, 6.1, 0.01]).at([0.0, 0.0, 3.0])];
    let scene = walls
        .into_iter()
        .fold(made_of(space(), Material::new().friction(0.0, 0.0)), |scene, wall| scene.with(wall.fixed()));
    let point = Body::point().name("point").mass(1.0).at([2.42, 0.0, 2.32]).velocity([13.2, 0.0, 12.7]);
    assert_near!(run(scene.with(point), 0.2).get("point").position(), DVec3::new(2.995, 0.0, 2.995), 1e-3);
}
