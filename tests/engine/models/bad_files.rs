//! Models that are cut, cyclic, oversized or corrupt, or that name what they may not.

use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use serde_json::{Value, json};
use stiction::{Animation, Scene};

use super::{asset, folder, joint, link, node, opened, robot, shape, with};
use crate::fixture::*;

fn sound() -> Value {
    let limits =
        json!([{"linearAxes": [0, 1], "min": 0, "max": 1, "stiffness": 5}, {"angularAxes": [2], "min": -1, "max": 1}]);
    let drives = json!([{"type": "angular", "mode": "acceleration", "axis": 0, "damping": 1, "velocityTarget": 1}]);
    let motion = json!({"mass": 1, "centerOfMass": [0, 0.1, 0], "inertiaDiagonal": [1, 1, 1], "inertiaOrientation": [0, 0, 0, 1]});
    let collider = json!({"geometry": {"mesh": 0, "convexHull": true}, "physicsMaterial": 0, "collisionFilter": 0});
    let nodes = json!([
        with(
            node("cup", [0.0; 3], json!({"motion": motion, "collider": collider})),
            json!({"mesh": 0, "children": [1], "scale": [1, 2, 1], "rotation": [0, 0, 0, 1]})
        ),
        node("feeler", [1.0, 0.0, 0.0], json!({"trigger": shape(3)})),
        node("hook", [0.0; 3], json!({"joint": {"connectedNode": 0, "joint": 0}, "collider": shape(2)})),
    ]);
    asset(
        nodes,
        json!({"physicsJoints": [{"limits": limits, "drives": drives}], "physicsMaterials": [{"staticFriction": 1}], "collisionFilters": [{"collisionSystems": ["a"]}]}),
    )
}

fn assert_refused(name: &str, bytes: impl Into<Vec<u8>>, cause: &str) {
    let error = opened(name, bytes).map(drop).unwrap_err().to_string();
    assert!(error.starts_with(name) && error.contains(cause), "{error}");
}

#[test]
fn a_bad_gltf_file_is_refused_with_its_cause() {
    let cases = [
        ("/nodes/0/children", json!([0]), "cycle"),
        ("/nodes/0/children", json!([1, 1]), "child twice"),
        ("/nodes/0/mesh", json!(7), "nodes[0].mesh"),
        ("/meshes/0/primitives/0/attributes/POSITION", json!(7), "accessor 7"),
        ("/accessors/0/count", json!(4_000_000_000_u32), "reaches past its data"),
        ("/buffers/0/byteLength", json!(99_999), "cut short"),
        ("/buffers/0/uri", json!("../secret.bin"), "must hold all its data"),
        ("/buffers/0/uri", json!("https://example.invalid/a.bin"), "nothing is fetched"),
        ("/extensionsRequired", json!(["KHR_draco_mesh_compression"]), "without compression"),
        ("/nodes/2/extensions/KHR_physics_rigid_bodies/joint/joint", json!(3), "node \"hook\""),
        ("/nodes", vec![json!({}); 100_001].into(), "limit of 100000 nodes"),
    ];
    for (pointer, value, cause) in cases {
        let mut file = sound();
        *file.pointer_mut(pointer).unwrap() = value;
        assert_refused("test.gltf", file.to_string(), cause);
    }
    assert_refused("test.gltf", &sound().to_string()[..200], "cut short");
}

#[test]
fn a_glb_file_that_is_cut_anywhere_is_refused() {
    let mut animation = Animation::new(&ground());
    animation.record(&run(ground(), 0.0)).unwrap();
    let whole = animation.to_glb().unwrap();
    (4..whole.len()).for_each(|length| assert_refused("test.glb", &whole[..length], "cut short"));
}

#[test]
fn a_file_beside_it_is_read_and_an_address_never_is() {
    use base64::prelude::{BASE64_STANDARD, Engine};
    let mut file = sound();
    let bytes = BASE64_STANDARD.decode(file["buffers"][0]["uri"].as_str().unwrap().split_once(',').unwrap().1).unwrap();
    for (uri, is_read) in [("my%20cup.bin", true), ("http://example.invalid/my%20cup.bin", false)] {
        file["buffers"][0]["uri"] = uri.into();
        let files = folder(&[("test.gltf", format!("\u{feff}{file}").as_bytes()), ("my cup.bin", &bytes)]);
        assert_eq!(Scene::load(files.path().join("test.gltf")).is_ok(), is_read);
    }
}

fn pointers(value: &Value, path: String, all: &mut Vec<String>) {
    match value {
        Value::Object(entries) => entries.iter().for_each(|(key, inner)| pointers(inner, format!("{path}/{key}"), all)),
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(index, inner)| pointers(inner, format!("{path}/{index}"), all))
        }
        _ => {}
    }
    all.push(path);
}

#[test]
fn no_wrong_value_in_a_gltf_file_causes_a_panic() {
    let (mut random, mut all, mut refused) = (StdRng::seed_from_u64(1), Vec::new(), 0);
    let values = [
        json!(0),
        json!(1),
        json!(2),
        json!(-1),
        json!(1e-30),
        json!(1e38),
        json!(1e300),
        json!(u32::MAX),
        json!(u64::MAX),
        json!(null),
        json!("x"),
        json!([]),
        json!({}),
    ];
    pointers(&sound(), String::new(), &mut all);
    for _ in 0..1500 {
        let mut file = sound();
        *file.pointer_mut(&all[random.random_range(0..all.len())]).unwrap() =
            values[random.random_range(0..values.len())].clone();
        refused += usize::from(opened("test.gltf", file.to_string()).is_err());
    }
    assert!((100..1400).contains(&refused), "{refused}");
}

#[test]
fn a_bad_urdf_file_is_refused_with_its_cause() {
    let (first, second) = (link("a", 1.0, "0 0 0", 1.0, ""), link("b", 1.0, "0 0 0", 1.0, ""));
    let hinge = |name: &str, ends: [&str; 2], more: &str| joint(name, "continuous", ends, ["0 0 0", "0 0 1"], more);
    let mesh = r#"<collision><geometry><mesh filename="http://example.invalid/a.stl"/></geometry></collision>"#;
    let cases = [
        (vec![first.clone(), second.clone(), hinge("j", ["a", "b"], ""), hinge("k", ["b", "a"], "")], "cycle"),
        (vec![first.clone(), hinge("j", ["a", "c"], "")], "\"c\", which there is not"),
        (vec![first.clone(), first.clone()], "two links are named \"a\""),
        (vec![first.clone(), hinge("j", ["world", "a"], r#"<mimic joint="j"/>"#)], "in a cycle"),
        (vec![link("a", -1.0, "0 0 0", 1.0, ""), hinge("j", ["world", "a"], "")], "mass"),
        (vec![link("a", 1.0, "0 0 0", 1.0, mesh)], "nothing is fetched"),
        (vec![first.clone(), hinge("j", ["world", "a"], r#"<limit effort="1"/>"#)], "joint \"j\""),
        (vec!["<xacro:include/>".to_owned()], "run xacro"),
        (vec!["<a>".repeat(100_000)], "deep"),
    ];
    for (parts, cause) in cases {
        assert_refused("test.urdf", robot(&parts), cause);
    }
    assert_refused("test.urdf", robot(&[first]).replace("</robot>", ""), "cut short");
}

#[test]
fn no_wrong_number_in_a_urdf_file_causes_a_panic() {
    let limit = r#"<limit lower="-1" upper="1" effort="1" velocity="1"/><dynamics damping="1" friction="1"/>"#;
    let shape = r#"<collision><origin rpy="0 0 1"/><geometry><cylinder radius="1" length="1"/></geometry></collision>"#;
    let text = robot(&[
        link("a", 1.0, "0 0 1", 1.0, shape),
        link("b", 1.0, "0 0 1", 1.0, ""),
        joint("j", "revolute", ["world", "a"], ["0 0 1", "0 0 1"], limit),
        joint(
            "k",
            "prismatic",
            ["a", "b"],
            ["0 0 1", "0 0 1"],
            &format!(r#"{limit}<mimic joint="j" multiplier="1" offset="1"/>"#),
        ),
    ]);
    let changed = |(place, _): (usize, &str)| {
        ["0", "-1", "1e-300", "1e300", "nan", "inf"]
            .map(|number| format!("{}{number}{}", &text[..place], &text[place + 1..]))
    };
    let refused =
        text.match_indices('1').flat_map(changed).filter(|text| opened("test.urdf", text.clone()).is_err()).count();
    assert!(refused > 20 && opened("test.urdf", text).is_ok());
}
