//! A `.glb` as a world.

use serde_json::{Value, json};

use crate::client::assert_near;
use crate::fixture::{Served, run};

/// A falling ball that is drawn as a triangle, whose corners are at this `uri`.
fn glb(uri: &str) -> Vec<u8> {
    let physics = json!({"motion": {"drag": 1}, "collider": {"geometry": {"shape": 0}}});
    let corners =
        json!({"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3", "min": [0, 0, 0], "max": [2, 2, 0]});
    let mut text = json!({
        "asset": {"version": "2.0"},
        "shapes": [{"type": "sphere"}],
        "nodes": [{"name": "ball", "mesh": 0, "extensions": {"KHR_physics_rigid_bodies": physics}}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [corners],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "buffers": [{"byteLength": 36, "uri": uri}],
    })
    .to_string()
    .into_bytes();
    text.resize(text.len().next_multiple_of(4), b' ');
    let word = |number: usize| (number as u32).to_le_bytes();
    [b"glTF", &word(2), &word(20 + text.len()), &word(text.len()), b"JSON", &text[..]].concat()
}

#[test]
fn a_glb_becomes_a_world_with_its_warnings_and_its_looks() {
    run(async {
        let mut client = Served::plain().await.client().await;
        let uri = "data:application/octet-stream;base64,AAAAAAAAAAAAAAAAAAAAQAAAAAAAAAAAAAAAAAAAAEAAAAAA";
        let answer: Value = client.send("POST", "/worlds", glb(uri)).await.json(201);
        assert!(answer["warnings"][0].as_str().unwrap().contains("node \"ball\": \"drag\""));
        let world = format!("/worlds/{}", answer["id"].as_str().unwrap());
        assert_near(&client.step(&world, 60).await["bodies"]["ball"]["velocity"][1], -9.81, 1e-6);
        assert_eq!(client.get(&format!("{world}/bodies/ball")).await["look"], "ball");
        let looks = client.get(&format!("{world}/looks")).await;
        assert_eq!(
            (&looks["looks"]["ball"][0]["skins"], &looks["skins"][0]["vertices"][1]),
            (&json!([0]), &json!([2.0, 0.0, 0.0]))
        );
    });
}

#[test]
fn one_that_names_a_file_or_an_address_is_refused() {
    run(async {
        let mut client = Served::plain().await.client().await;
        client.send("POST", "/worlds", glb("Cargo.toml")).await.is_error(400, "must hold all its data");
        client.send("POST", "/worlds", glb("http://example.invalid/a.bin")).await.is_error(400, "nothing is fetched");
        client.send("POST", "/worlds", r#"{"models": [{"file": "a.glb"}]}"#).await.is_error(400, "read from a file");
        client.send("POST", "/worlds", r#"{"asset": {"version": "2.0"}}"#).await.is_error(400, "as a .glb");
        client.send("POST", "/worlds", "<robot name='arm'/>").await.is_error(400, "ends in .urdf");
    });
}
