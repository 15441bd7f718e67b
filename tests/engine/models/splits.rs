//! Concave meshes on dynamic bodies.

use stiction::{Body, BodyKind, Compound, DQuat, DVec3, Mesh, Part, Scene, SceneFile, Shape};

use super::{cup, folder, obj};
use crate::fixture::*;

/// What the cup's walls fill, in m³.
const VOLUME: f64 = 1.0 - 0.8 * 0.8 * 0.9;

#[test]
fn a_cup_holds_a_ball_and_has_the_mass_of_its_walls() {
    let text = "[[bodies]]\nname = 'ground'\nshape = 'plane'\n[[bodies]]\nname = 'cup'\nkind = 'dynamic'\nshape = { mesh = { file = 'cup.obj' } }";
    let files = folder(&[("cup.obj", obj(&cup()).as_bytes()), ("scene.toml", text.as_bytes())]);
    let scene = Scene::load(files.path().join("scene.toml"))
        .unwrap()
        .with(Body::sphere(0.2).name("ball").mass(5.0).at([0.0, 1.5, 0.0]));
    let frame = run(scene.clone(), 2.0);
    assert_near!(frame.get("ball").position().y, 0.3, 0.03);
    assert_near!(frame.get("cup").centre_of_mass(), DVec3::Y * (0.5 - (1.0 - VOLUME) * 0.55) / VOLUME, 1e-6);
    assert_near!(frame.load("cup", "ground"), (1000.0 * VOLUME + 5.0) * GRAVITY, 1.0);
    let written = SceneFile::parse("written", scene.to_json().unwrap()).unwrap().scene().unwrap();
    assert_eq!(run(written, 2.0).state_hash(), frame.state_hash());
    assert_resumes(scene, 0.4);
}

#[test]
fn an_open_sheet_is_given_a_thickness() {
    let sheet = Mesh::new([[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [1.0, 0.0, 1.0], [0.0, 0.0, 1.0]], [[0, 2, 1], [0, 3, 2]])
        .unwrap();
    assert_eq!(sheet.split().unwrap().parts().len(), 1);
    let frame = run(
        ground().with(Body::shaped(sheet).name("sheet").kind(BodyKind::Dynamic).mass(1.0).at([0.0, 0.2, 0.0])),
        1.0,
    );
    assert_near!(frame.load("sheet", "ground"), GRAVITY, 0.01);
}

fn moving(triangles: &[[[f32; 3]; 3]], mass: f64) -> Body {
    let vertices = triangles.as_flattened().iter().map(|corner| corner.map(f64::from));
    let mesh = Mesh::new(vertices, (0..triangles.len() as u32).map(|first| [0, 1, 2].map(|corner| 3 * first + corner)));
    Body::shaped(mesh.unwrap()).name("vessel").kind(BodyKind::Dynamic).mass(mass)
}

/// What a `profile` of radii and heights sweeps about y, in this many `steps`.
fn revolved(profile: &[(f32, f32)], steps: usize) -> Vec<[[f32; 3]; 3]> {
    let corner = |(radius, y): (f32, f32), step: usize| {
        let (sine, cosine) = (std::f32::consts::TAU * (step % steps) as f32 / steps as f32).sin_cos();
        [radius * cosine + 0.0, y, 0.0 - radius * sine]
    };
    let triangles = profile.windows(2).flat_map(|rings| {
        let halves = [[(0, 0), (0, 1), (1, 1)], [(0, 0), (1, 1), (1, 0)]];
        (0..steps).flat_map(move |step| halves.map(|half| half.map(|(ring, next)| corner(rings[ring], step + next))))
    });
    triangles.filter(|[first, second, third]| first != second && second != third && third != first).collect()
}

#[test]
fn a_wide_sheet_is_given_a_thickness_too() {
    let sheet = moving(&revolved(&[(5.0, 0.0), (0.0, 0.0)], 4), 1.0).at([0.0, 0.2, 0.0]);
    assert_near!(run(ground().with(sheet), 1.0).get("vessel").position().y, 0.0, 0.01);
}

#[test]
fn a_sealed_cavity_holds_a_ball() {
    let outside = revolved(&[(0.0, 0.0), (0.5, 0.0), (0.5, 1.0), (0.0, 1.0)], 4);
    let inside = revolved(&[(0.0, 0.9), (0.4, 0.9), (0.4, 0.1), (0.0, 0.1)], 4);
    let ball = Body::sphere(0.1).name("ball").mass(1.0).at([0.0, 0.5, 0.0]);
    let frame = run(ground().with(moving(&[outside, inside].concat(), 10.0)).with(ball), 2.0);
    assert_near!(frame.get("ball").position().y, 0.2, 0.03);
    assert_near!(frame.get("vessel").position(), DVec3::ZERO, 5e-3);
}

#[test]
fn a_light_ball_does_not_shift_the_bowl_that_it_rolls_in() {
    let profile = [(0.0, 0.0), (0.05, 0.0), (0.1, 0.08), (0.09, 0.08), (0.05, 0.02), (0.0, 0.01)];
    let ball = Body::sphere(0.01).name("ball").mass(0.02).at([0.05, 0.06, 0.01]);
    let frame = run(ground().with(moving(&revolved(&profile, 24), 1.0)).with(ball), 3.0);
    assert_near!(frame.get("vessel").position(), DVec3::ZERO, 5e-4);
}

#[test]
fn a_bottle_with_a_ball_in_it_stops_wobbling() {
    for (sides, height) in [(32, 0.2), (64, 0.3)] {
        let profile = [(0.0, 0.0), (0.04, 0.0), (0.04, height), (0.037, height), (0.037, 0.003), (0.0, 0.003)];
        let ball = Body::sphere(0.01).name("ball").mass(0.02).at([0.001, 0.08, 0.0]);
        let bottle = moving(&revolved(&profile, sides), 1.0).angular_velocity([0.5, 0.0, 0.2]);
        let frame = run(ground().with(bottle).with(ball), 4.0);
        assert_near!(frame.get("vessel").angular_velocity(), DVec3::ZERO, 0.02);
    }
}

#[test]
fn a_ball_lies_on_the_floor_of_a_thin_tapered_cup() {
    let profile = [(0.0, 0.0), (0.025, 0.0), (0.04, 0.1), (0.038, 0.1), (0.0235, 0.004), (0.0, 0.004)];
    let ball = Body::sphere(0.02).name("ball").mass(0.003).at([0.0, 0.1, 0.0]);
    let frame = run(ground().with(moving(&revolved(&profile, 32), 0.05)).with(ball), 1.5);
    assert_near!(frame.get("ball").position().y, 0.024, 5e-4);
}

#[test]
fn a_ball_that_lies_below_the_centre_of_its_trough_meets_both_sides() {
    let slab = |size: [f64; 3], place: [f64; 3]| Part::new(Shape::Cuboid(size.into())).at(place);
    let side = |way: f64| slab([0.2, 0.02, 0.3], [0.09 * way, 0.06, 0.0]).rotation(DQuat::from_rotation_z(0.4 * way));
    let posts = [-0.18, 0.18].map(|x| slab([0.02, 0.6, 0.3], [x, 0.3, 0.0]));
    let trough = Compound::new([side(-1.0), side(1.0)].into_iter().chain(posts)).unwrap();
    let ball = Body::sphere(0.04).name("ball").mass(1.0).at([0.03, 0.09, 0.0]);
    let world = World::new(ground().with(Body::shaped(trough).mass(2.0)).with(ball));
    // The sides' faces meet over the middle, and its centre stays a radius from each.
    let lowest = 0.06 - 0.09 * 0.4_f64.tan() + (0.01 + 0.04) / 0.4_f64.cos();
    for frame in world.watch(3.0) {
        let place = frame.get("ball").position();
        assert!(place.y > lowest + place.x.abs() * 0.4_f64.tan() - 1e-3, "{place} at {} s", frame.time());
    }
}
