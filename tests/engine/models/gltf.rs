//! glTF's physics.

use std::f64::consts::{FRAC_1_SQRT_2, PI};

use serde_json::{Value, json};
use stiction::{Body, BodyKind, DVec3, EventKind, LinkKind, Model, Placement, Scene, SceneFile, Shape};

use super::{asset, folder, loaded, node, shape, with};
use crate::fixture::*;

fn floor(more: Value) -> Value {
    node("floor", [0.0; 3], json!({"collider": with(shape(2), more)}))
}

#[test]
fn shapes_take_their_scale_and_their_mass_from_it() {
    let scaled = |name: &str, index: usize, scale: [f64; 3]| {
        with(
            node(name, [10.0 * index as f64, 0.0, 0.0], json!({"motion": {}, "collider": shape(index)})),
            json!({"scale": scale}),
        )
    };
    let nodes =
        json!([scaled("box", 0, [1.0, -2.0, 3.0]), scaled("egg", 1, [1.0, 2.0, 1.0]), scaled("cone", 3, [1.0; 3])]);
    let frame = World::new(loaded(&asset(nodes, json!({})))).step(0);
    assert_eq!(frame.get("box").shape(), Shape::Cuboid(DVec3::new(1.0, 2.0, 3.0)));
    // A hull of 32 sides is within 2% of what it stands for.
    for (name, volume) in [("box", 6.0), ("egg", PI / 3.0), ("cone", PI / 3.0)] {
        assert_near!(frame.get(name).mass().unwrap(), 1000.0 * volume, 20.0 * volume, "{name}");
    }
    assert_near!(frame.get("cone").centre_of_mass(), DVec3::NEG_Y / 4.0, 1e-9);
}

#[test]
fn colliders_belong_to_the_nearest_motion_above_them_whose_values_are_in_its_own_axes() {
    let motion = json!({"mass": 4, "centerOfMass": [1, 0, 0], "linearVelocity": [0, 0, 2], "gravityFactor": 0});
    let turned = json!({"rotation": [0, FRAC_1_SQRT_2, 0, FRAC_1_SQRT_2], "children": [1, 2]});
    let part = |name: &str, x: f64| node(name, [x, 0.0, 0.0], json!({"collider": shape(0)}));
    let nodes =
        json!([with(node("bar", [0.0; 3], json!({"motion": motion})), turned), part("left", -1.0), part("right", 1.0)]);
    let frame = run(loaded(&asset(nodes, json!({}))), 1.0);
    assert_eq!((frame.bodies().len(), frame.get("bar").mass()), (1, Some(4.0)));
    assert_near!(frame.get("bar").centre(), DVec3::new(2.0, 0.0, -1.0), 1e-6);
}

#[test]
fn both_coefficients_combine_by_the_mode_that_ranks_first() {
    let cases = [
        (None, None, 0.3),
        (None, Some("multiply"), 0.08),
        (Some("maximum"), Some("multiply"), 0.4),
        (Some("maximum"), Some("minimum"), 0.2),
        (Some("average"), Some("minimum"), 0.3),
    ];
    for (first, second, sliding) in cases {
        let material = |friction: f64, mode: Option<&str>| json!({"staticFriction": 1, "dynamicFriction": friction, "frictionCombine": mode});
        let slab = |name: &str, z: f64, speed: f64| {
            let physics = json!({"motion": {"mass": 1, "linearVelocity": [speed, 0, 0]}, "collider": with(shape(0), json!({"physicsMaterial": 1}))});
            with(node(name, [0.0, 0.1, z], physics), json!({"scale": [1, 0.2, 1]}))
        };
        let nodes = json!([floor(json!({"physicsMaterial": 0})), slab("thrown", 0.0, 1.0), slab("pushed", 5.0, 0.0)]);
        let scene = loaded(&asset(nodes, json!({"physicsMaterials": [material(0.2, first), material(0.4, second)]})));
        let frame = run(scene.action(0.0, "pushed", stiction::Action::force([0.95 * GRAVITY, 0.0, 0.0])), 2.0);
        assert_near!(frame.get("thrown").position().x, stopping_distance(1.0, sliding), 2e-3, "{first:?} {second:?}");
        assert_near!(frame.get("pushed").position().x, 0.0, 1e-6);
    }
}

#[test]
fn restitution_has_a_mode_of_its_own() {
    for (mode, bounce) in [(Some("maximum"), 0.8), (Some("minimum"), 0.4), (None, 0.6)] {
        let physics = json!({"motion": {"linearVelocity": [0, -5, 0], "gravityFactor": 0}, "collider": with(shape(1), json!({"physicsMaterial": 1}))});
        let nodes = json!([floor(json!({"physicsMaterial": 0})), node("ball", [0.0, 1.0, 0.0], physics)]);
        let materials = json!([{"restitution": 0.4}, {"restitution": 0.8, "restitutionCombine": mode}]);
        let frame = run(loaded(&asset(nodes, json!({"physicsMaterials": materials}))), 0.5);
        assert_near!(frame.get("ball").velocity().y, 5.0 * bounce, 0.01);
    }
}

#[test]
fn a_filter_lets_through_what_it_does_not_meet() {
    let ball = |name: &str, x: f64, filter: Option<usize>| {
        node(name, [x, 0.5, 0.0], json!({"motion": {}, "collider": with(shape(1), json!({"collisionFilter": filter}))}))
    };
    let nodes = json!([
        floor(json!({"collisionFilter": 0})),
        ball("met", 0.0, Some(1)),
        ball("shy", 2.0, Some(2)),
        ball("other", 4.0, Some(3)),
        ball("plain", 6.0, None)
    ]);
    let filters = json!([
        {"collisionSystems": ["land"], "collideWithSystems": ["debris"]},
        {"collisionSystems": ["debris"]},
        {"collisionSystems": ["debris"], "notCollideWithSystems": ["land"]},
        {"collisionSystems": ["smoke"]},
    ]);
    let frame = run(loaded(&asset(nodes, json!({"collisionFilters": filters}))), 1.0);
    assert_eq!(
        ["met", "shy", "other", "plain"].map(|name| frame.get(name).position().y > 0.0),
        [true, false, false, true]
    );
}

#[test]
fn a_trigger_stays_or_goes_with_its_body() {
    let falling = node("probe", [5.0, 6.0, 0.0], json!({"motion": {}, "collider": shape(1)}));
    let nodes = json!([
        node("gate", [0.0; 3], json!({"trigger": shape(0)})),
        node("ball", [0.0, 6.0, 0.0], json!({"motion": {}, "collider": shape(1)})),
        with(falling, json!({"children": [3]})),
        node("feeler", [3.0, 0.0, 0.0], json!({"trigger": shape(0)})),
        node("post", [8.0, 0.0, 0.0], json!({"motion": {"isKinematic": true}, "collider": shape(0)})),
    ]);
    let frame = run(loaded(&asset(nodes, json!({}))), 2.0);
    for sensor in ["gate", "feeler"] {
        // A fall of 5 m.
        assert_near!(frame.times(EventKind::Entered, sensor)[0], (10.0 / GRAVITY).sqrt(), 2.0 * FRAME, "{sensor}");
    }
}

#[test]
fn a_mass_or_a_moment_of_zero_is_infinite() {
    let body =
        |name: &str, x: f64, motion: Value| node(name, [x, 0.0, 0.0], json!({"motion": motion, "collider": shape(0)}));
    let nodes = json!([
        body("wheel", 0.0, json!({"mass": 0, "inertiaDiagonal": [0, 2, 0]})),
        body("stiff", 5.0, json!({"mass": 1, "inertiaDiagonal": [0, 0, 0]}))
    ]);
    let twist = || stiction::Action::angular_impulse([1.0, 1.0, 1.0]);
    let frame = run(loaded(&asset(nodes, json!({}))).action(0.0, "wheel", twist()).action(0.0, "stiff", twist()), 1.0);
    assert_near!(frame.get("wheel").position(), DVec3::ZERO, 1e-6);
    assert_near!(frame.get("wheel").angular_velocity(), DVec3::Y / 2.0, 1e-6);
    assert_near!(frame.get("stiff").angular_velocity(), DVec3::ZERO, 1e-6);
    assert_near!(frame.get("stiff").velocity().y, -GRAVITY, 1e-3);
}

/// A ball of 2 kg at the origin, joined to the world there.
fn joined(limits: Value, drives: Value) -> Scene {
    let nodes = json!([
        node("joint", [0.0; 3], json!({"joint": {"connectedNode": 1, "joint": 0}})),
        node("ball", [0.0; 3], json!({"motion": {"mass": 2}, "collider": shape(1)}))
    ]);
    loaded(&asset(nodes, json!({"physicsJoints": [{"limits": limits, "drives": drives}]})))
}

fn locked(key: &str, axes: &[usize]) -> Value {
    json!({key: axes, "min": 0, "max": 0})
}

#[test]
fn a_joint_becomes_the_plainest_link_that_has_its_limits() {
    let (point, upright) = (locked("linearAxes", &[0, 1, 2]), locked("angularAxes", &[0, 1, 2]));
    let cases = [
        (json!([point, upright]), LinkKind::Fixed, 0.0),
        (json!([point, {"angularAxes": [0, 2], "max": 0.5}]), LinkKind::Ball, 0.0),
        (json!([point, locked("angularAxes", &[0, 1])]), LinkKind::Hinge, 0.0),
        (json!([upright, locked("linearAxes", &[0, 2]), {"linearAxes": [1], "min": -0.3}]), LinkKind::Slider, -0.3),
        (json!([{"linearAxes": [0, 1, 2], "max": 0.4}]), LinkKind::Distance, -0.4),
        (json!([upright, {"linearAxes": [0, 1], "max": 0.2}]), LinkKind::SixDof, -0.2),
        (
            json!([upright, {"linearAxes": [0, 1, 2], "max": 0, "stiffness": 200, "damping": 40}]),
            LinkKind::SixDof,
            -2.0 * GRAVITY / 200.0,
        ),
    ];
    for (limits, kind, height) in cases {
        let frame = run(joined(limits, json!([])), 3.0);
        assert_eq!(frame.link("joint").unwrap().kind(), kind);
        assert_near!(frame.get("ball").position().y, height, 1e-3, "{kind:?}");
    }
}

#[test]
fn a_drive_pulls_with_a_force_or_with_an_acceleration() {
    let rail = json!([locked("angularAxes", &[0, 1, 2]), locked("linearAxes", &[0, 2])]);
    for (mode, mass) in [("force", 2.0), ("acceleration", 1.0)] {
        let drive =
            json!([{"type": "linear", "mode": mode, "axis": 1, "positionTarget": 1, "stiffness": 100, "damping": 25}]);
        assert_near!(
            run(joined(rail.clone(), drive), 4.0).get("ball").position().y,
            1.0 - mass * GRAVITY / 100.0,
            1e-3
        );
    }
    let axle = json!([locked("linearAxes", &[0, 1, 2]), locked("angularAxes", &[0, 1])]);
    let drive =
        json!([{"type": "angular", "mode": "force", "axis": 2, "velocityTarget": 10, "damping": 100, "maxForce": 0.4}]);
    // τ t / I, with I = 0.2 kg·m².
    assert_near!(run(joined(axle, drive), 1.0).get("ball").angular_velocity(), DVec3::Z * 2.0, 0.01);
}

#[test]
fn a_plain_file_is_fixed_ground_and_can_be_a_shape() {
    let plain = asset(json!([{"name": "cup", "mesh": 0, "translation": [3, 1, 0], "scale": [2, 2, 2]}]), json!({}));
    let text = "[[bodies]]\nname = 'cup'\nshape = { mesh = { file = 'cup.gltf' } }";
    let files = folder(&[("cup.gltf", plain.to_string().as_bytes()), ("scene.toml", text.as_bytes())]);
    for name in ["cup.gltf", "scene.toml"] {
        let frame = run(Scene::load(files.path().join(name)).unwrap().with(ball().at([3.0, 2.5, 0.0])), 2.0);
        assert_eq!(frame.get("cup").kind(), BodyKind::Fixed);
        assert_near!(frame.get("ball").position().y, 1.0 + 0.2 + 0.5, 1e-3);
    }
}

#[test]
fn each_draft_names_its_meshes_and_its_shapes_in_its_own_way() {
    for geometry in
        [json!({"mesh": 0, "convexHull": true}), json!({"node": 1, "convexHull": true}), json!({"shape": 0})]
    {
        let mut file = asset(
            json!([node("it", [0.0; 3], json!({"motion": {}, "collider": {"geometry": geometry}})), {"mesh": 0}]),
            json!({}),
        );
        (file["shapes"], file["scenes"]) =
            (file["extensions"]["KHR_implicit_shapes"]["shapes"].take(), json!([{"nodes": [0]}]));
        assert_near!(World::new(loaded(&file)).step(0).get("it").mass().unwrap(), 1000.0, 1e-6);
    }
}

#[test]
fn what_is_not_honoured_is_named_by_its_node() {
    let mut file =
        asset(json!([node("odd", [0.0; 3], json!({"motion": {"buoyancy": 1}, "collider": shape(4)}))]), json!({}));
    file["extensions"]["KHR_implicit_shapes"]["shapes"].as_array_mut().unwrap().push(json!({"type": "torus"}));
    file["nodes"][0]["extensions"]["EXT_wobble"] = json!({});
    let scene = loaded(&file);
    for part in ["EXT_wobble", "buoyancy", "no shape of a known type"] {
        assert!(
            scene
                .warnings()
                .iter()
                .any(|warning| warning.starts_with("test.gltf: node \"odd\"") && warning.contains(part)),
            "{part}"
        );
    }
}

#[test]
fn a_model_is_placed_many_times_and_converts_to_the_same_run() {
    let nodes = json!([with(
        node("cup", [1.0, 0.0, 0.0], json!({"motion": {"linearVelocity": [1, 0, 0]}, "collider": shape(0)})),
        json!({"mesh": 0})
    )]);
    let model = Model::from_bytes("cup.gltf", asset(nodes, json!({})).to_string().as_bytes()).unwrap();
    let turned = Placement::new().prefix("b/").at([0.0, 5.0, 0.0]).turned([0.0, 1.0, 0.0], 90.0);
    let scene = space().place(&model, &Placement::new()).unwrap().place(&model, &turned).unwrap();
    let scene = scene.with(Body::sphere(0.1).name("twin").look("cup").at([9.0; 3]));
    let frame = run(scene.clone(), 1.0);
    assert_near!(frame.get("b/cup").position(), DVec3::new(0.0, 5.0, -2.0), 1e-9);
    let converted = SceneFile::parse("converted", scene.to_json().unwrap()).unwrap().scene().unwrap();
    assert_eq!(converted.to_json().unwrap(), scene.to_json().unwrap());
    assert_eq!(run(converted, 1.0).state_hash(), frame.state_hash());
    assert!(scene.place(&model, &turned).unwrap_err().to_string().contains("prefix of its own"));
}

#[test]
fn a_mirrored_node_moves_as_its_mirror_image() {
    let (velocity, spin) = (DVec3::new(1.0, 2.0, 3.0), DVec3::new(0.1, 0.2, 0.3));
    let slide = json!({"type": "linear", "axis": 2, "positionTarget": 2, "stiffness": 100, "damping": 25});
    let twist = json!({"type": "angular", "axis": 0, "positionTarget": 1, "stiffness": 100, "damping": 10});
    let limits =
        json!([locked("linearAxes", &[0, 1]), {"linearAxes": [2], "min": 0, "max": 1}, locked("angularAxes", &[1, 2])]);
    for scale in [[-1.0, 1.0, 1.0], [1.0, -1.0, 1.0], [1.0, 1.0, -1.0], [-1.0; 3]] {
        let nodes = json!([
            {"scale": scale, "children": [1, 2, 3]},
            node("thrown", [9.0, 0.0, 0.0], json!({"motion": {"linearVelocity": velocity.to_array(), "angularVelocity": spin.to_array(), "gravityFactor": 0}, "collider": shape(1)})),
            node("joint", [0.0; 3], json!({"joint": {"connectedNode": 3, "joint": 0}})),
            node("driven", [0.0; 3], json!({"motion": {"mass": 2}, "collider": shape(1)})),
        ]);
        let scene = loaded(&asset(nodes, json!({"physicsJoints": [{"limits": limits, "drives": [slide, twist]}]})));
        let (first, last, scale) = (run(scene.clone(), 0.0), run(scene, 4.0), DVec3::from(scale));
        assert_near!(last.get("thrown").velocity(), velocity * scale, 1e-6, "{scale}");
        assert_near!(last.get("thrown").angular_velocity(), -spin * scale, 1e-6, "{scale}");
        assert_near!(last.get("driven").position(), DVec3::Z * scale, 2e-3, "{scale}");
        let turn = last.get("driven").rotation() * first.get("driven").rotation().conjugate();
        assert!(turn.angle_between(stiction::DQuat::from_rotation_x(-scale.x)) < 0.01, "{scale}");
    }
}

#[test]
fn a_trigger_takes_in_nested_ones_and_may_be_an_endless_plane() {
    let nodes = json!([
        node("outer", [0.0; 3], json!({"trigger": {"nodes": [1]}})),
        node("middle", [0.0; 3], json!({"trigger": {"nodes": [2]}})),
        node("inner", [0.0; 3], json!({"trigger": shape(0)})),
        node("abyss", [0.0, -5.0, 0.0], json!({"trigger": shape(2)})),
        node("ball", [0.0, 6.0, 0.0], json!({"motion": {}, "collider": shape(1)})),
    ]);
    let frame = run(loaded(&asset(nodes, json!({}))), 2.0);
    for (sensor, fall) in [("outer", 5.0), ("abyss", 10.5)] {
        assert_near!(
            frame.times(EventKind::Entered, sensor)[0],
            (2.0 * fall / GRAVITY).sqrt(),
            2.0 * FRAME,
            "{sensor}"
        );
    }
}

#[test]
fn a_joint_that_starts_beyond_a_limit_goes_to_it() {
    for (key, other, unit) in [("linearAxes", "angularAxes", 1.0), ("angularAxes", "linearAxes", 1.0_f64.to_degrees())]
    {
        let limits = json!([locked(other, &[0, 1, 2]), locked(key, &[1, 2]), {key: [0], "min": 0.5, "max": 0.5001}]);
        assert_near!(run(joined(limits, json!([])), 3.0).link("joint").unwrap().extent() / unit, 0.5, 2e-3, "{key}");
    }
}
