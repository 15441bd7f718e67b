//! Models as scenes, `stiction convert` and `--gltf`.

use crate::fixture::{Saved, assert_has, command, outcome, printed, refusal, summary_of};

const ARM: &str = r#"<robot name="arm"><link name="world"/>
<link name="rod"><inertial><origin xyz="1 0 0"/><mass value="2"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>
<visual><geometry><mesh filename="gone.obj"/></geometry></visual><collision><geometry><box size="1 1 1"/></geometry></collision></link>
<joint name="pin" type="continuous"><parent link="world"/><child link="rod"/><axis xyz="0 1 0"/></joint></robot>"#;

#[test]
fn a_robot_runs_with_its_warnings_and_is_explained() {
    let arm = Saved::new("arm.urdf", ARM);
    let (code, _, errors) = outcome(&mut command(&["run", arm.path()]));
    assert_eq!(code, Some(0));
    assert_has(&errors, "warning: arm.urdf: link \"rod\": a visual is left out");
    assert_has(&outcome(&mut command(&["why", arm.path(), "--body", "rod", "--at", "1"])).1, "hinge \"pin\"");
    assert_has(&refusal(&["run", arm.path(), "--set", "models.0.joints={ pim = 3 }"]), "did you mean \"pin\"");
}

#[test]
fn a_converted_robot_runs_to_the_same_state() {
    let arm = Saved::new("arm.urdf", ARM.replace("<mesh filename=\"gone.obj\"/>", "<sphere radius=\"1\"/>"));
    let (converted, limp) = (Saved::new("arm.json", ""), ["--set", "models.0.servos=false"]);
    printed(&[&["convert", arm.path(), converted.path()], &limp[..]].concat());
    assert_eq!(
        summary_of(&[converted.path()])["state_hash"],
        summary_of(&[arm.path(), limp[0], limp[1]])["state_hash"]
    );
    assert_has(&refusal(&["convert", converted.path(), converted.path()]), "the scene's own file");
}

#[test]
fn an_animation_plays_back_and_does_not_replace_its_scene() {
    let animation = Saved::new("books.glb", "");
    printed(&["run", "books", "--gltf", animation.path()]);
    assert_has(&printed(&["run", animation.path()]), "book-5");
    assert_has(&refusal(&["run", animation.path(), "--gltf", animation.path()]), "the scene's own file");
}
