//! URDF robots.

use std::f64::consts::TAU;

use stiction::{Action, Body, Command, DVec3, Frame, Model, Placement, Scene, Servo};

use super::{cup, folder, joint, link, obj, robot};
use crate::fixture::*;

const STRONG: &str = r#"<limit lower="-2" upper="2" effort="100" velocity="10"/>"#;

fn placed(scene: Scene, parts: &[String], placement: Placement) -> Scene {
    scene.place(&Model::from_bytes("test.urdf", robot(parts).as_bytes()).unwrap(), &placement).unwrap()
}

fn extent(frame: &Frame, name: &str) -> f64 {
    frame.link(name).unwrap().extent()
}

fn solid(shape: &str) -> String {
    format!("<collision><geometry>{shape}</geometry></collision>")
}

/// Two links of 1 m along x, of 3 and 2 kg, 1 m up. A massless frame lies between them.
fn arm(shoulder: &str) -> [String; 6] {
    [
        link("upper", 3.0, "0.5 0 0", 0.1, ""),
        r#"<link name="flange"/>"#.to_owned(),
        link("fore", 2.0, "0.5 0 0", 0.1, ""),
        joint("shoulder", "revolute", ["world", "upper"], ["0 0 1", "0 1 0"], shoulder),
        joint("bolt", "fixed", ["upper", "flange"], ["0.6 0 0", "1 0 0"], ""),
        joint("elbow", "revolute", ["flange", "fore"], ["0.4 0 0", "0 1 0"], STRONG),
    ]
}

#[test]
fn an_arm_stands_with_y_up_and_holds_its_pose_with_the_torques_of_statics() {
    let frame = run(placed(Scene::new(), &arm(STRONG), Placement::new().joint("elbow", -60.0)), 2.0);
    assert!(frame.body("flange").is_err() && frame.get("fore").is_resting());
    assert_near!(frame.get("fore").centre(), DVec3::new(1.25, 1.0 + 0.75_f64.sqrt() / 2.0, 0.0), 1e-3);
    for (name, moment) in [("shoulder", 3.0 * 0.5 + 2.0 * 1.25), ("elbow", 2.0 * 0.25)] {
        assert_near!(frame.link(name).unwrap().torque().z, moment * GRAVITY, 0.002 * moment * GRAVITY, "{name}");
    }
}

#[test]
fn a_joint_keeps_to_its_effort_its_speed_and_its_limits() {
    let weak = r#"<limit lower="-1" upper="0.5" effort="10" velocity="10"/>"#;
    assert_near!(
        extent(&run(placed(Scene::new(), &arm(weak), Placement::new()), 3.0), "shoulder"),
        0.5_f64.to_degrees(),
        0.05
    );
    let slow = r#"<limit lower="-2" upper="2" effort="500" velocity="0.2"/>"#;
    let scene = placed(space(), &arm(slow), Placement::new()).command(Command::set_servo("shoulder", Servo::to(90.0)));
    assert_near!(run(scene, 2.0).link("shoulder").unwrap().speed(), 0.2, 2e-3);
}

#[test]
fn a_free_joint_has_its_damping_and_its_friction() {
    let dynamics = format!(r#"{STRONG}<dynamics damping="40" friction="5"/>"#);
    let parts = [
        link("weight", 2.0, "0 0 0", 0.1, ""),
        joint("rail", "prismatic", ["world", "weight"], ["0 0 0", "0 0 1"], &dynamics),
    ];
    let frame = run(placed(Scene::new(), &parts, Placement::new().servos(false)), 1.0);
    assert_near!(frame.get("weight").velocity().y, -(2.0 * GRAVITY - 5.0) / 40.0, 1e-3);
}

#[test]
fn a_cart_and_pole_has_the_period_of_its_equations() {
    let parts = [
        link("cart", 1.0, "0 0 0", 1.0, ""),
        link("pole", 4.0, "0 0 -0.5", 0.3, ""),
        joint("rail", "prismatic", ["world", "cart"], ["0 0 0", "1 0 0"], STRONG),
        joint("pin", "continuous", ["cart", "pole"], ["0 0 0", "0 1 0"], ""),
    ];
    let world = World::new(placed(Scene::new(), &parts, Placement::new().servos(false).joint("pin", 2.0)));
    let angles: Vec<f64> = world.watch(6.0).map(|frame| extent(&frame, "pin")).collect();
    // 2π √((I + μ l²) / m g l), with the reduced mass μ.
    assert_near!(period(&angles, FRAME), TAU * ((0.3 + 0.8 * 0.25) / (4.0 * GRAVITY * 0.5)).sqrt(), 3e-3);
}

#[test]
fn a_mimic_follows_and_passes_its_load_back() {
    let kinds = ["revolute", "prismatic"];
    for (leader, follower, parent) in kinds
        .into_iter()
        .flat_map(|one| kinds.map(|other| (one, other)))
        .flat_map(|(one, other)| ["world", "first"].map(|parent| (one, other, parent)))
    {
        let mimic = format!(r#"{STRONG}<mimic joint="leader" multiplier="-0.5" offset="0.1"/>"#);
        let parts = [
            link("first", 1.0, "0 0 0", 0.01, ""),
            link("second", 1.0, "0 0 0", 0.01, ""),
            joint("leader", leader, ["world", "first"], ["0 0 0", "1 0 0"], STRONG),
            joint("follower", follower, [parent, "second"], ["0.3 0 0", "1 0 0"], &mimic),
        ];
        let unit = |kind: &str| if kind == "revolute" { 1.0_f64.to_degrees() } else { 1.0 };
        let scene = placed(Scene::new(), &parts, Placement::new())
            .command(Command::set_servo("leader", Servo::to(0.4 * unit(leader))));
        let frame = run(scene, 2.0);
        assert_near!(
            extent(&frame, "follower") / unit(follower),
            -0.5 * 0.4 + 0.1,
            1e-3,
            "{leader} {follower} {parent}"
        );
        let push =
            if follower == "revolute" { Action::torque([2.0, 0.0, 0.0]) } else { Action::force([2.0, 0.0, 0.0]) };
        let sprung = Placement::new().servo(
            "leader",
            Some(Servo::to(0.0).stiffness(100.0).damping(if leader == "revolute" { 10.0 } else { 25.0 })),
        );
        // By virtual work, the push acts on the leader at the rate at which that moves the second body.
        let rate = if parent == "first" && leader == follower { 0.5 } else { -0.5 };
        let frame = run(placed(space(), &parts, sprung).action(0.0, "second", push), 3.0);
        assert_near!(extent(&frame, "leader") / unit(leader), 2.0 * rate / 100.0, 3e-4, "{leader} {follower} {parent}");
    }
}

#[test]
fn a_gripper_lifts_a_cube() {
    let (pad, grip) =
        (solid(r#"<box size="0.02 0.06 0.06"/>"#), r#"<limit lower="0" upper="0.1" effort="40" velocity="0.2"/>"#);
    let parts = [
        link("hand", 1.0, "0 0 0", 0.01, ""),
        link("left", 0.2, "0 0 0", 0.001, &pad),
        link("right", 0.2, "0 0 0", 0.001, &pad),
        joint(
            "lift",
            "prismatic",
            ["world", "hand"],
            ["0 0 0.05", "0 0 1"],
            r#"<limit upper="1" effort="100" velocity="0.5"/>"#,
        ),
        joint("grip", "prismatic", ["hand", "left"], ["0.01 0 0", "1 0 0"], grip),
        joint(
            "twin",
            "prismatic",
            ["hand", "right"],
            ["-0.01 0 0", "-1 0 0"],
            &format!(r#"{grip}<mimic joint="grip"/>"#),
        ),
    ];
    let scene = ground().with(Body::cuboid([0.08; 3]).name("cube").mass(0.5).at([0.01, 0.04, 0.0]));
    let scene =
        placed(scene, &parts, Placement::new().joint("grip", 0.07)).command(Command::set_servo("grip", Servo::to(0.0)));
    let frame = run(scene.command(Command::set_servo("lift", Servo::to(0.3)).at(0.5)), 2.5);
    assert_near!(frame.get("cube").position(), DVec3::Y * 0.34, 3e-3);
    assert_near!(frame.load("cube", "left"), 20.0, 0.5);
}

#[test]
fn a_robot_on_a_free_base_drives_at_the_speed_of_its_wheels() {
    let tyre = r#"<collision><origin rpy="1.5707963267949 0 0"/><geometry><cylinder radius="0.1" length="0.05"/></geometry></collision>"#;
    let mut parts = vec![
        link("body", 10.0, "0 0 0", 0.5, &solid(r#"<box size="0.8 0.6 0.1"/>"#)),
        joint("stand", "fixed", ["world", "body"], ["0 0 0.1", "1 0 0"], ""),
    ];
    let mut placement = Placement::new().free_base();
    for (index, place) in ["0.3 0.3 0", "0.3 -0.3 0", "-0.3 0.3 0", "-0.3 -0.3 0"].into_iter().enumerate() {
        let name = format!("wheel{index}");
        parts.extend([
            link(&name, 1.0, "0 0 0", 0.005, tyre),
            joint(&name, "continuous", ["body", &name], [place, "0 1 0"], ""),
        ]);
        placement = placement.motor(name, 10.0, 1.0);
    }
    assert_near!(run(placed(ground(), &parts, placement), 3.0).get("body").velocity(), DVec3::X, 0.01);
}

#[test]
fn its_bodies_meet_each_other_only_if_told_to() {
    let ball = solid(r#"<sphere radius="0.1"/>"#);
    let parts = [
        link("upper", 1.0, "0 0 0", 0.01, &ball),
        link("lower", 1.0, "0 0 0", 0.01, &ball),
        joint("rail", "prismatic", ["world", "upper"], ["0 0 1", "0 0 1"], STRONG),
        joint("post", "prismatic", ["world", "lower"], ["0 0 0", "1 0 0"], STRONG),
    ];
    for (collides, height) in [(false, -1.0), (true, 0.2)] {
        let frame =
            run(placed(Scene::new(), &parts, Placement::new().servo("rail", None).self_collision(collides)), 2.0);
        assert_near!(frame.get("upper").position().y, height, 2e-3);
    }
}

#[test]
fn planar_floating_and_spherical_joints_leave_what_they_say() {
    for (kind, expected) in [("planar", DVec3::X), ("floating", DVec3::new(1.0, 1.0, 0.0)), ("spherical", DVec3::ZERO)]
    {
        let parts = [link("it", 1.0, "0 0 0", 0.01, ""), joint("joint", kind, ["world", "it"], ["0 0 0", "0 0 1"], "")];
        let frame = run(
            placed(space(), &parts, Placement::new().servos(false)).action(0.0, "it", Action::impulse([1.0, 1.0, 0.0])),
            1.0,
        );
        assert_near!(frame.get("it").velocity(), expected, 1e-4, "{kind}");
    }
}

#[test]
fn a_scene_file_places_a_robot_whose_meshes_are_in_a_package() {
    let mesh = |name: &str| {
        format!(r#"<geometry><mesh filename="package://kit/meshes/{name}" scale="0.1 0.1 0.1"/></geometry>"#)
    };
    let shapes = format!("<collision>{}</collision><visual>{}</visual>", mesh("cup.obj"), mesh("gone.dae"));
    let parts = [
        link("cup", 1.0, "0 0 0", 0.01, &shapes),
        joint("turn", "revolute", ["world", "cup"], ["0 0 0", "0 0 1"], STRONG),
    ];
    let text = "[[models]]\nfile = 'kit/urdf/it.urdf'\nprefix = 'a/'\nposition = [0, 2, 0]\njoints = { turn = 30 }\n\
                [[models]]\nfile = 'kit/urdf/it.urdf'\nprefix = 'b/'\nbase = 'free'";
    let files = folder(&[
        ("kit/meshes/cup.obj", obj(&cup()).as_bytes()),
        ("kit/urdf/it.urdf", robot(&parts).as_bytes()),
        ("scene.toml", text.as_bytes()),
    ]);
    let scene = Scene::load(files.path().join("scene.toml")).unwrap();
    assert!(scene.warnings()[0].contains("link \"cup\": a visual is left out"), "{:?}", scene.warnings());
    let frame = run(scene, 0.5);
    assert_near!(extent(&frame, "a/turn"), 30.0, 1e-3);
    assert!((frame.get("a/cup").position().y - 2.0).abs() < 1e-4 && frame.get("b/cup").position().y < -1.0);
}

#[test]
fn limits_of_zero_and_a_mimic_of_nothing_lock_a_joint() {
    let mimic = format!(r#"{STRONG}<mimic joint="elbow" multiplier="0" offset="0.2"/>"#);
    for (shoulder, angle) in [(r#"<limit lower="0" upper="0" effort="1" velocity="1"/>"#, 0.0_f64), (&mimic, 0.2)] {
        let frame = run(placed(Scene::new(), &arm(shoulder), Placement::new().servos(false)), 0.5);
        assert_near!(extent(&frame, "shoulder"), angle.to_degrees(), 0.3);
    }
}

#[test]
fn what_is_not_read_within_a_joint_and_a_mimic_with_no_room_are_named() {
    let shoulder = format!(r#"{STRONG}<dynamics spring_stiffness="3"/><mimic joint="elbow" offset="5"/>"#);
    let warnings = placed(Scene::new(), &arm(&shoulder), Placement::new()).warnings().join("\n");
    assert!(warnings.contains("spring_stiffness") && warnings.contains("no room to mimic"), "{warnings}");
}

#[test]
fn a_robot_that_lands_on_small_feet_stands_still() {
    let mut parts =
        vec![link("trunk", 6.0, "0 0 0", 0.06, ""), joint("base", "fixed", ["world", "trunk"], ["0 0 0", "1 0 0"], "")];
    for (leg, hip) in ["0.18 0.13 0", "0.18 -0.13 0", "-0.18 0.13 0", "-0.18 -0.13 0"].into_iter().enumerate() {
        let [thigh, calf, foot] = ["thigh", "calf", "foot"].map(|part| format!("{part}{leg}"));
        parts.extend([
            link(&thigh, 1.7, "0 0 0", 0.005, ""),
            link(&calf, 0.17, "0.07 0 -0.07", 0.003, ""),
            link(&foot, 0.06, "0 0 0", 1e-5, &solid(r#"<sphere radius="0.02"/>"#)),
            joint(&format!("hip{leg}"), "revolute", ["trunk", &thigh], [hip, "0 1 0"], STRONG),
            joint(&format!("knee{leg}"), "revolute", [&thigh, &calf], ["-0.14 0 -0.14", "0 1 0"], STRONG),
            joint(&format!("ankle{leg}"), "fixed", [&calf, &foot], ["0.14 0 -0.14", "1 0 0"], ""),
        ]);
    }
    let scene = placed(ground(), &parts, Placement::new().free_base().at([0.0, 0.4, 0.0]));
    let [early, late] = [2.0, 5.0].map(|seconds| run(scene.clone(), seconds).get("trunk").position());
    assert_near!(late, early, 2e-4);
}
