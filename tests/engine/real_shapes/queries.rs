//! Rays, sweeps, overlaps and sensors with the shapes that have many faces or parts.

use rand::SeedableRng;
use stiction::{Compound, EventKind, Filter, Frame};

use super::*;
use crate::fixture::*;

fn frame_of(body: Body) -> Frame {
    World::new(space().with(body.name("target").fixed())).step(0)
}

const EDGES: DVec3 = DVec3::new(1.0, 0.6, 1.4);

fn halves() -> Shape {
    Compound::new([-0.25, 0.25].map(|x| cuboid(EDGES.with_x(0.5)).at([x, 0.0, 0.0]))).unwrap().into()
}

#[test]
fn a_box_is_met_at_the_same_place_as_a_hull_a_compound_or_a_mesh() {
    let (mut random, filter, mut hits) = (StdRng::seed_from_u64(4), Filter::new(), 0);
    let turn = any_rotation(&mut random);
    let frames = [Body::cuboid(EDGES), Body::shaped(brick(EDGES)), Body::shaped(halves()), shell(corners(EDGES))]
        .map(|body| frame_of(body.rotation(turn)));
    let tubes = [Shape::Capsule { radius: 0.2, height: 0.6 }, Shape::Cylinder { radius: 0.3, height: 0.5 }];
    let mut probes = vec![[Shape::Cuboid(EDGES), brick(EDGES)], [Shape::Cuboid(EDGES), halves()]];
    probes.extend(tubes.into_iter().chain([Shape::Sphere(0.3), Shape::Point]).map(|shape| [shape.clone(), shape]));
    for [plain, probe] in probes.iter().cycle().take(180) {
        let (start, rotation) = (within_cube(&mut random).normalize() * 4.0, any_rotation(&mut random));
        let heading = within_cube(&mut random) - start;
        let ray = |frame: &Frame| {
            frame.cast_ray(start, heading, 9.0, &filter).unwrap().map(|hit| (hit.distance(), hit.normal()))
        };
        let sweep = |frame: &Frame, shape| {
            frame.cast_shape(shape, start, rotation, heading, 9.0, &filter).unwrap().map(|hit| hit.distance())
        };
        let (seen, swept) = (ray(&frames[0]).unwrap_or_default(), sweep(&frames[0], plain));
        for (number, frame) in frames.iter().enumerate() {
            assert_near!(ray(frame).unwrap_or_default().0, seen.0, 1e-9);
            assert_near!(ray(frame).unwrap_or_default().1, seen.1, 1e-9);
            assert_near!(
                sweep(frame, probe).unwrap_or(-1.0),
                swept.unwrap_or(-1.0),
                1e-5,
                "{plain:?} at target {number}"
            );
            for (past, count) in
                swept.filter(|_| *probe != Shape::Point).into_iter().flat_map(|at| [(at - 1e-3, 0), (at + 1e-3, 1)])
            {
                let found = frame.overlapping(probe, start + heading.normalize() * past, rotation, &filter).unwrap();
                assert_eq!(found.len(), count, "{plain:?} at target {number}");
                hits += count;
            }
        }
    }
    assert!(hits > 400);
}

#[test]
fn a_ray_finds_a_height_field_at_its_vertices_and_between_them() {
    let frame = frame_of(field(4.0, 8, |x, z| 0.5 * x - 0.25 * z));
    for (x, z) in (-15..16).flat_map(|x| (-15..16).map(move |z| (f64::from(x) / 8.0, f64::from(z) / 8.0))) {
        let hit = frame.cast_ray([x, 5.0, z], DVec3::NEG_Y, 9.0, &Filter::new()).unwrap().unwrap();
        assert_near!(hit.point().y, 0.5 * x - 0.25 * z, 1e-12);
        assert_near!(hit.normal(), DVec3::new(-0.5, 1.0, 0.25).normalize(), 1e-12);
    }
}

#[test]
fn a_point_that_is_swept_straight_at_flat_ground_meets_it() {
    let sheet = Body::mesh([[-2.0, 0.0, -2.0], [0.0, 0.0, 2.0], [2.0, 0.0, -2.0]], [[0, 1, 2]]);
    for frame in [sheet, field(4.0, 8, |_, _| 0.0)].map(frame_of) {
        for start in [[0.0, 3.0, 0.0], [0.3, 3.0, -0.1]] {
            let hit = frame.cast_shape(&Shape::Point, start, DQuat::IDENTITY, DVec3::NEG_Y, 9.0, &Filter::new());
            assert_near!(hit.unwrap().unwrap().distance(), 3.0, 1e-6);
        }
    }
}

#[test]
fn a_shape_that_is_swept_along_a_mesh_meets_the_wall_and_no_inner_edge() {
    let frame = frame_of(shell(corners([10.0; 3])).at([0.0, 5.0, 0.0]));
    for shape in
        [Shape::Sphere(0.5), Shape::Cuboid(DVec3::ONE), Shape::Cylinder { radius: 0.5, height: 1.0 }, brick([1.0; 3])]
    {
        let hit = frame
            .cast_shape(&shape, [-4.0, 0.5, 3.0], DQuat::IDENTITY, DVec3::X, 99.0, &Filter::new())
            .unwrap()
            .unwrap();
        assert_near!(hit.distance(), 8.5, 1e-6);
        assert_near!(hit.normal(), DVec3::NEG_X, 1e-6);
    }
}

#[test]
fn queries_pass_between_a_tables_legs_and_place_a_hull_by_its_origin() {
    let (frame, filter) = (frame_of(table()), Filter::new());
    assert!(frame.cast_ray([0.0, 0.2, -3.0], DVec3::Z, 9.0, &filter).unwrap().is_none());
    assert!(frame.overlapping(&Shape::Sphere(0.2), [0.0, 0.2, 0.0], DQuat::IDENTITY, &filter).unwrap().is_empty());
    let high = Shape::from(Hull::new(corners([0.2; 3]).into_iter().map(|corner| corner + DVec3::Y * 2.0)).unwrap());
    let hit = frame.cast_shape(&high, DVec3::ZERO, DQuat::IDENTITY, DVec3::NEG_Y, 9.0, &filter).unwrap().unwrap();
    assert_near!(hit.distance(), 1.9 - 0.5, 1e-9);
    assert_near!(hit.point(), DVec3::Y * 0.5, 1e-9);
}

#[test]
fn sensors_of_any_solid_shape_see_bodies_of_any_shape() {
    let gate = Body::compound([-1.0, 1.0].map(|z| cuboid([1.0; 3]).at([0.0, 0.0, z])));
    let sheet = Body::mesh([[-0.5, 0.0, -0.2], [-0.5, 0.0, 0.2], [0.5, 0.0, 0.0]], [[0, 1, 2]]).kinematic();
    let movers = [
        (Body::point().mass(1.0), 0.0),
        (Body::shaped(halves()), 0.5),
        (Body::shaped(brick([1.0; 3])), 0.5),
        (sheet, 0.5),
    ];
    for (mover, half) in movers {
        for sensor in [gate.clone(), Body::shaped(brick([1.0; 3])).at([0.0, 0.0, 1.0])] {
            let scene = space()
                .with(sensor.sensor())
                .with(mover.clone().name("mover").at([-2.0, 0.0, 1.0]).velocity(DVec3::X * 2.0));
            let frame = run(scene, 2.0);
            for (kind, place) in [(EventKind::Entered, -0.5 - half), (EventKind::Exited, 0.5 + half)] {
                let times = frame.times(kind, "mover");
                assert_eq!(times.len(), 1);
                assert_near!(times[0], (place + 2.0) / 2.0, 1.5 * FRAME);
            }
        }
    }
    let frame = run(
        space()
            .with(gate.sensor())
            .with(Body::sphere(0.3).name("between").at([-2.0, 0.0, 0.0]).velocity(DVec3::X * 2.0)),
        2.0,
    );
    assert!(frame.times(EventKind::Entered, "between").is_empty());
}
