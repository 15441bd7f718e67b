//! Shapes that are written as text, and worlds of them that are saved.

use rand::SeedableRng;

use super::*;
use crate::fixture::*;

fn medley() -> Vec<Body> {
    let mut random = StdRng::seed_from_u64(5);
    let rock = Hull::new((0..40).map(|_| within_cube(&mut random) * 0.3)).unwrap();
    let parts = [
        Part::new(rock.clone()).rotation(any_rotation(&mut random) * 3.0),
        Part::new(Shape::Capsule { radius: 0.1, height: 0.7 }).turned([1.0, 2.0, 3.0], 40.0).at([0.3, 0.1, -0.0]),
    ];
    vec![
        field(8.0, 9, |x, z| 0.1 * (x * z).sin()),
        shell(corners([1.0, 0.3, 1.0])).name("step").at([2.0, 0.2, 0.0]),
        Body::shaped(rock).name("rock").at([1.6, 1.0, 0.1]),
        Body::compound(parts).name("club").at([-1.0, 1.0, 0.0]).angular_velocity([1.0, 2.0, 3.0]),
        Body::point().name("point").mass(1.0).at([0.3, 0.5, 2.0]),
    ]
}

#[test]
fn every_shape_is_read_back_as_it_was_written() {
    for body in medley() {
        let again = Body::from_json(&body.to_json()).unwrap();
        assert_eq!(again, body);
        assert_eq!(again.to_json(), body.to_json());
    }
}

#[test]
fn a_saved_world_of_them_goes_on_to_the_same_bits() {
    let world = World::new(medley().into_iter().fold(Scene::new(), Scene::with));
    world.run(0.6);
    let restored = World::restored(&world.snapshot(), 2);
    assert_eq!(restored.run(1.0).state_hash(), world.run(1.0).state_hash());
}

#[test]
fn equal_hulls_share_their_data() {
    let [first, second] = [(); 2].map(|()| Hull::new(corners([0.123; 3])).unwrap());
    assert!(std::ptr::eq(first.vertices(), second.vertices()));
}
