//! Shapes that are degenerate, huge or misused.

use rand::SeedableRng;

use super::*;
use crate::fixture::*;

const TRIANGLE: [[f64; 3]; 3] = [[0.0, 0.0, 0.0], [0.0, 0.0, 1.0], [1.0, 0.0, 0.0]];

#[test]
fn a_bad_shape_is_refused_with_its_cause() {
    let mut random = StdRng::seed_from_u64(6);
    let line = (0..9).map(|step| DVec3::new(1.0, 2.0, 3.0) * f64::from(step));
    let nested = stiction::Compound::new([cuboid([1.0; 3])]).unwrap();
    let cases = [
        (Body::hull(TRIANGLE), "shape.hull: needs at least 4 different points, and has 3"),
        (Body::hull(line.clone()), "has no volume: its points lie on one line"),
        (Body::hull(corners([1.0, 1e-9, 1.0])), "has no volume: its points lie in one plane"),
        (Body::hull(corners([1.0, f64::NAN, 1.0])), "shape.hull.0: must be a finite number"),
        (Body::hull(corners([1e-6; 3])), "its thickness must be from"),
        (Body::hull(corners([1e5; 3])), "its thickness must be from"),
        (
            Body::hull((0..1100).map(|_| within_cube(&mut random).normalize())),
            "has 1100 corners, over the limit of 1024",
        ),
        (Body::hull((0..20_001).map(|_| within_cube(&mut random))), "more than the limit of 20000 different points"),
        (Body::compound([]), "shape.compound: needs at least one part"),
        (Body::compound(std::iter::repeat(cuboid([1.0; 3]))), "more than the limit of 256 parts"),
        (
            Body::compound([cuboid([1.0; 3]), cuboid([1.0, -1.0, 1.0])]),
            "shape.compound.1.shape.box: must be above zero",
        ),
        (
            Body::compound([cuboid([1.0; 3]).turned(DVec3::ZERO, 5.0)]),
            "shape.compound.0.rotation.axis: must not be zero",
        ),
        (Body::compound([Part::new(nested)]), "a part must be a box, sphere, capsule, cylinder or hull"),
        (Body::compound([Part::new(Shape::Plane)]), "a part must be"),
        (Body::mesh(TRIANGLE, []), "shape.mesh: has no triangles"),
        (Body::mesh(TRIANGLE, [[0, 1, 3]]), "shape.mesh.triangles.0: there is no vertex 3"),
        (Body::mesh(line, [[0, 1, 2], [3, 3, 4]]), "shape.mesh: has no area"),
        (Body::mesh([[f64::INFINITY; 3]; 3], [[0, 1, 2]]), "shape.mesh.vertices.0: must be a finite number"),
        (Body::mesh(TRIANGLE, std::iter::repeat([0, 1, 2])), "more than the limit of 1000000 triangles"),
        (Body::height_field([1.0; 2], [[0.0; 2]; 2]).kind(stiction::BodyKind::Dynamic), "must be fixed or kinematic"),
        (Body::mesh(TRIANGLE, [[0, 1, 2]]).sensor(), "has no inside"),
        (Body::height_field([1.0, 0.0], [[0.0; 2]; 2]), "shape.height_field.size: must be above zero"),
        (Body::height_field([1.0; 2], [[0.0; 2]]), "needs at least 2 rows of at least 2 heights"),
        (
            Body::height_field([1.0; 2], [vec![0.0; 3], vec![0.0; 2]]),
            "heights.1: has 2 heights, where the first row has 3",
        ),
        (Body::height_field([1.0; 2], [[0.0, 0.0], [0.0, f64::NAN]]), "heights.1.1: must be a finite number"),
        (Body::height_field([1.0; 2], std::iter::repeat([0.0; 999])), "more than the limit of 1000000 triangles"),
    ];
    for (body, cause) in cases {
        let error = space().with(body.name("odd")).check().unwrap_err().to_string();
        assert!(error.contains("body \"odd\"") && error.contains(cause), "{error:?} should have {cause:?}");
    }
}

#[test]
fn a_bad_shape_in_a_scene_is_named_with_its_line() {
    for (shape, line, cause) in [
        ("hull = [\n[0, 0, 0],\n[1, 0],\n]", 4, "shape.hull.1: must be a list of 3 numbers"),
        ("mesh = { vertices = [[0, 0, 0]], triangles = [[0, 0.5, -1]] }", 2, "must be the index of a vertex"),
        ("mesh = { file = \"a.obj\", vertices = [] }", 2, "but not both"),
        ("compound = [\n{ shape = { sphere = 1 }, postion = [0, 0, 0] }]", 3, "position"),
        ("height_field = { size = [1], heights = [] }", 2, "a list of 2 lengths"),
    ] {
        let read = SceneFile::parse("scene", format!("[[bodies]]\nshape.{shape}")).unwrap().scene();
        let Err(stiction::Error::Input(error)) = read else { panic!("{shape} was taken") };
        assert!(error.to_string().contains(cause) && error.line() == Some(line), "{error}");
    }
}

#[test]
fn clouds_that_are_all_but_degenerate_give_a_hull_that_holds_them() {
    let mut random = StdRng::seed_from_u64(7);
    for noise in [0.0, 1e-15, 1e-12, 1e-9, 1e-7, 1e-6, 3e-6, 1e-5, 1e-4].into_iter().cycle().take(90) {
        let turn = any_rotation(&mut random);
        let mut points = corners([2.0; 3]);
        points.extend((0..100).map(|_| (within_cube(&mut random) * 2.0).round() / 2.0));
        points.iter_mut().for_each(|point| *point = turn * *point + within_cube(&mut random) * noise);
        let body = Body::hull(points).name("cube");
        assert_eq!(Body::from_json(&body.to_json()).unwrap(), body, "with noise of {noise}");
        let frame = World::new(made_of(space(), stiction::Material::new().density(1.0)).with(body)).step(0);
        // Each of its six faces of 4 m² is out by no more than the noise and the tolerance of a face.
        assert_near!(frame.get("cube").mass().unwrap(), 8.0, 24.0 * (2.0 * noise + 4e-6), "with noise of {noise}");
    }
}
