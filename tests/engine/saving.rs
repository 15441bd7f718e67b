//! A scene that is written as JSON and read back runs to the same bits.

use std::time::Duration;

use stiction::{Action, Body, Combine, Crowd, CrowdKind, DQuat, Material, Scene, SceneFile};

use crate::fixture::run;

#[track_caller]
fn assert_survives(scene: Scene, seconds: f64) {
    let text = scene.to_json().unwrap();
    let read = SceneFile::parse("saved", &text).unwrap().scene().unwrap();
    assert_eq!(read.to_json().unwrap(), text);
    assert_eq!((read.description(), read.seconds()), (scene.description(), scene.seconds()));
    assert_eq!(run(read, seconds).state_hash(), run(scene, seconds).state_hash(), "{text}");
}

#[test]
fn every_built_in_scene() {
    for name in SceneFile::built_in_names() {
        assert_survives(SceneFile::built_in(name).unwrap().scene().unwrap(), 1.5);
    }
}

#[test]
fn every_crowd() {
    for kind in CrowdKind::all() {
        assert_survives(Crowd::new(kind, 40).resistance(0.05).scene().unwrap(), 1.5);
    }
}

#[test]
fn an_empty_scene() {
    assert_survives(Scene::new(), 0.1);
}

#[test]
fn every_shape_key_and_effect() {
    let odd = "\"$odd\"\n\\ 箱";
    let turn = DQuat::from_xyzw(0.1, 0.2, 0.3, 0.9);
    let tenth = Duration::from_millis(100);
    let grippy = Material::new().friction(0.9, 0.7).rolling_friction(0.01).twisting_friction(0.02).density(321.0);
    let scene = Scene::new()
        .gravity([0.1, -9.0, 0.0])
        .rate(90.0)
        .combine(Combine::Average)
        .rest(false)
        .material(odd, grippy)
        .material("bare", Material::new())
        .pair(odd, "steel", Material::new().restitution(0.4))
        .with(Body::ground().material("steel").surface_velocity([0.3, 0.0, 0.0]))
        .with(Body::plane().kinematic().at([0.0, -5.0, 0.0]).velocity([-0.0, 0.0, 0.0]))
        .with(Body::sphere(0.3).name(odd).material(odd).at([0.0, 0.5, 0.0]).angular_velocity([1.0, 2.0, 3.0]))
        .with(Body::capsule(0.1, 0.7).at([2.0, 0.6, 0.0]).rotation(turn).mass(1.0 / 3.0))
        .with(Body::cylinder(0.2, 0.3).name("drum").at([4.0, 0.4, 0.0]).turned([1.0, 0.0, 2.0], 33.3))
        .with(Body::sphere(0.1).name("doomed").at([8.0, 0.1, 0.0]))
        .with_later(0.1, Body::cuboid([0.1, 0.2, 0.3]).name("late").at([6.0, 0.3, 0.0]).velocity([1.0, 0.0, 0.0]))
        .action(0.0, odd, Action::impulse([1.0, 0.0, 0.0]).at_point([0.0, 0.1, 0.0]))
        .action(0.1, odd, Action::angular_impulse([0.0, 0.5, 0.0]))
        .action(0.2, "late", Action::force([1.0, 0.0, 0.0]).force_ramp([0.0, 0.0, 9.0]).lasting(tenth))
        .action(0.2, odd, Action::torque([1.0, 0.0, 0.0]).torque_ramp([0.0, 0.0, 9.0]))
        .action(0.4, odd, Action::clear_forces())
        .action(0.3, "drum", Action::set_position([4.0, 0.5, 1.0]))
        .action(0.3, "drum", Action::set_rotation(turn))
        .action(0.3, "drum", Action::set_velocity([0.0, -1.0, 1.0]))
        .action(0.3, "drum", Action::set_angular_velocity([0.0, 1.0, 0.0]))
        .action(0.3, "drum", Action::set_material("bare"))
        .action(0.5, "doomed", Action::remove());
    assert_survives(scene, 1.0);
}

#[test]
fn a_scene_that_could_not_be_read_back_is_not_written() {
    let error = Scene::new().with(Body::sphere(f64::NAN).name("ball")).to_json().unwrap_err();
    assert_eq!(error.to_string(), "body \"ball\": shape.sphere: must be a finite number, not NaN");
}
