//! Characters, belts and supplies, over HTTP.

use serde_json::json;

use crate::client::assert_near;
use crate::fixture::{Served, run};

#[test]
fn a_character_is_told_to_walk_and_to_jump() {
    run(async {
        let mut client = Served::plain().await.client().await;
        let world = client.create_at("/scenes/playground/worlds", ()).await;
        let actions = format!("{world}/actions");
        client.post(&actions, json!({"body": "hero", "walk": [-1, 0, 0]})).await;
        let hero = client.step(&world, 30).await["bodies"]["hero"].take();
        assert_near(&hero["velocity"][0], -1.0, 1e-3);
        assert_eq!(hero["grounded"], true);
        client.post(&actions, json!({"body": "hero", "jump": 3})).await;
        assert_eq!(client.step(&world, 5).await["bodies"]["hero"]["grounded"], false);
        client.send("POST", &actions, r#"{"body": "crate", "jump": 3}"#).await.is_error(400, "character");
    });
}

#[test]
fn a_supply_onto_a_belt_goes_on_until_it_is_cancelled() {
    run(async {
        let mut client = Served::plain().await.client().await;
        let world = client.create(r#"{"bodies": [{"name": "belt", "shape": "plane"}]}"#).await;
        let (actions, parcel) = (
            format!("{world}/actions"),
            json!({"name": "parcel", "shape": {"box": [0.2, 0.1, 0.2]}, "position": [0, 0.05, 0]}),
        );
        client.post(&actions, json!({"body": "belt", "surface_velocity": [1, 0, 0]})).await;
        let number = client.post(&actions, json!({"every": 1, "add": parcel})).await["waiting"][0].take();
        let frame = client.step(&world, 90).await;
        assert_near(&frame["bodies"]["parcel-2"]["velocity"][0], 1.0, 1e-6);
        client.post(&actions, json!({"cancel": number})).await;
        assert_eq!(client.step(&world, 120).await["bodies"].as_object().unwrap().len(), 3);
    });
}
