//! `--set`, and `stiction scenes`.

use crate::fixture::{GRAVITY, Run, SLIDE, Saved, TOML, assert_has, assert_near, printed, refusal};

#[test]
fn parameters_can_be_set() {
    let run = Run::of("1-impulse", &["push=2", "kinetic = 0.1"]);
    assert_near(run.last().position("box").x, 1.0 / (2.0 * 0.1 * GRAVITY), 1e-3);
    assert_has(&printed(&["run", "1-impulse", "--set", "push=2"]), "push=2 static=0.5");
}

#[test]
fn any_value_can_be_set_by_its_path() {
    let file = Saved::new("scene.toml", TOML);
    for (setting, scale) in [
        ("bodies.crate.mass=4", 0.25),
        ("actions.0.impulse.x=8", 4.0),
        ("materials.wood.kinetic_friction=0.15", 2.0),
        ("world.gravity=[0, -19.62, 0]", 0.5),
    ] {
        assert_near(Run::of(file.path(), &[setting]).last().position("crate").x, scale * SLIDE, 1e-3);
    }
    assert_eq!(std::fs::read_to_string(file.path()).unwrap(), TOML);
}

#[test]
fn a_bad_setting_is_refused() {
    for (setting, expected) in [
        ("psuh=3", r#"did you mean "push"?"#),
        ("colour=3", "give one of push, static, kinetic"),
        ("push=hard", r#"parameter "push": must be a number, not the text "hard""#),
        ("push=nan", r#"parameter "push": must be a finite number"#),
        ("kinetic=0.9", "must not be above static_friction"),
        ("bodies.bx.mass=3", r#"did you mean "box"?"#),
        ("bodies.box.mas=3", r#"did you mean "mass"?"#),
    ] {
        assert_has(&refusal(&["run", "1-impulse", "--set", setting]), expected);
    }
}

#[test]
fn every_listed_scene_prints_as_a_file_that_runs_the_same() {
    let list = printed(&["scenes"]);
    let rows: Vec<_> = list.lines().map_while(|line| line.split_once("  ")).collect();
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../stiction/scenes");
    assert_eq!(rows.len(), std::fs::read_dir(folder).unwrap().count());
    for (name, description) in rows {
        assert!(!description.trim().is_empty(), "{name}");
        let copy = Saved::new("copy.toml", printed(&["scenes", name]));
        assert_eq!(Run::of(copy.path(), &[]).summary["state_hash"], Run::of(name, &[]).summary["state_hash"], "{name}");
    }
}
