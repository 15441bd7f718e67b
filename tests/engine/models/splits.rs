//! Concave meshes on dynamic bodies.

use stiction::{Body, BodyKind, DVec3, Mesh, Scene, SceneFile};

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
