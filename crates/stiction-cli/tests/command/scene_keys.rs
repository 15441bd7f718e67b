//! Sensors, groups, hands, targets, freezing and definitions, as a scene file gives them.

use crate::fixture::*;

const BALL: &str = "[[bodies]]\nname = 'ball'\nshape = { sphere = 0.5 }\nmass = 1\nposition = [0, 10, 0]\n";

fn run(seconds: f64, text: &str) -> Run {
    Run::of(Saved::new("scene.toml", format!("seconds = {seconds}\n{text}")).path(), &[])
}

fn fall(seconds: f64) -> f64 {
    GRAVITY * seconds * seconds / 2.0
}

#[test]
fn a_ball_falls_through_a_sensor_and_a_floor_of_another_group() {
    let rest = "groups = [1]\ncollides_with = [2]\ndata = { model = 'ball.glb' }
        [[bodies]]\nname = 'gate'\nkind = 'fixed'\nshape = { box = [4, 1, 4] }\nposition = [0, 5, 0]\nsensor = true\ngroups = [2]
        [[bodies]]\nshape = 'plane'";
    let run = run(2.0, &format!("{BALL}{rest}"));
    for (kind, depth) in [("entered", 4.0), ("exited", 6.0)] {
        assert_near(run.first(kind, &["ball", "gate"]).unwrap().time(), (2.0 * depth / GRAVITY).sqrt(), 1.0 / 60.0);
    }
    assert_near(run.last().position("ball").y, 10.0 - fall(2.0), 1e-6);
    let report = printed(&["run", Saved::new("scene.toml", format!("{BALL}{rest}")).path()]);
    assert_has(&report, "ball entered gate");
    assert_has(&report, "ball exited gate");
}

#[test]
fn a_hand_carries_and_lets_go_and_a_kinematic_body_reaches_its_target() {
    let rest = "[[bodies]]\nname = 'lift'\nkind = 'kinematic'\nshape = { box = [1, 1, 1] }
        [[actions]]\nbody = 'lift'\ntarget = { position = [0, 0, 4] }\nduration = 2
        [[actions]]\nbody = 'ball'\nhand = 'left'\ngrab = { force = 50 }\ntarget = { position = [2, 10, 0] }
        [[actions]]\nat = 2\nbody = 'ball'\nhand = 'left'\nrelease = true";
    let run = run(3.0, &format!("{BALL}{rest}"));
    assert_near(run.at(2.0).position("ball").x, 2.0, 1e-2);
    assert_near(run.last().position("ball").y, 10.0 - fall(1.0), 2e-2);
    assert_near(run.at(1.0).position("lift").z, 2.0, 1e-9);
    assert_near(run.last().position("lift").z, 4.0, 1e-9);
}

#[test]
fn a_frozen_fall_goes_on_when_it_is_thawed() {
    let rest = "[[actions]]\nat = 0.5\nfreeze = { centre = [0, 9, 0], radius = 1 }\n[[actions]]\nat = 1.5\nthaw = 'everywhere'";
    let run = run(2.0, &format!("{BALL}{rest}"));
    assert_near(run.at(1.5).position("ball").y, 10.0 - fall(0.5), 1e-9);
    assert_near(run.last().position("ball").y, 10.0 - fall(1.0), 1e-9);
}

#[test]
fn a_definition_changes_friction_in_mid_slide() {
    for definition in ["define_material = { name = 'wood'", "define_pair = { materials = ['wood', 'wood']"] {
        let run = run(1.0, &format!("{TOML}[[actions]]\nat = 0.5\n{definition}, kinetic_friction = 0.05 }}"));
        // v - μ g t, for each half.
        assert_near(run.last().velocity("crate").x, 2.0 - (0.3 + 0.05) * GRAVITY * 0.5, 1e-6);
    }
}

#[test]
fn a_shape_is_read_from_a_file_beside_the_scene() {
    let floor = Saved::new("floor.obj", "v -2 1 -2\nv -2 1 2\nv 2 1 2\nv 2 1 -2\nf 1 2 3 4\n");
    let path = std::path::Path::new(floor.path()).with_file_name("on-a-file.toml");
    let name = std::path::Path::new(floor.path()).file_name().unwrap().to_str().unwrap();
    let text = format!(
        "bodies = [{{ shape.mesh.file = '{name}' }}, {{ name = 'ball', shape.sphere = 0.1, position = [0, 3, 0] }}]"
    );
    std::fs::write(&path, text).unwrap();
    for (settings, height) in [(&[][..], 1.1), (&["bodies.0.shape.mesh.scale=2"], 2.1)] {
        assert_near(Run::of(path.to_str().unwrap(), settings).last().position("ball").y, height, 1e-6);
    }
    std::fs::remove_file(path).unwrap();
}
