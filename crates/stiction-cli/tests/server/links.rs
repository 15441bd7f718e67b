//! Links, magnets, heat, sound and wind, over HTTP and WebSocket.

use serde_json::{Value, json};
use stiction_server::Limits;

use crate::client::assert_near;
use crate::fixture::{Served, run};
use crate::socket::Socket;

const WHEEL: &str = r#"{"bodies": [{"name": "wheel", "shape": {"sphere": 0.5}, "mass": 2, "drag": {"linear": 1}}]}"#;

fn axle() -> Value {
    json!({"link": {"name": "axle", "kind": "hinge", "bodies": ["wheel"], "axis": [0, 0, 1]}})
}

#[test]
fn a_link_is_added_driven_and_removed_and_is_told_of_only_then() {
    run(async {
        let served = Served::plain().await;
        let mut client = served.client().await;
        let world = client.create(WHEEL).await;
        let mut socket = Socket::open(served.address, &world, "").await;
        assert!(socket.frame().await.get("linked").is_none());
        client.post(&format!("{world}/actions"), axle()).await;
        let linked = socket.frame().await["linked"].take();
        assert_eq!(
            (&linked[0]["name"], &linked),
            (&json!("axle"), &client.get(&format!("{world}/links")).await["links"])
        );

        let motor = json!({"set_motor": {"link": "axle", "speed": 3, "strength": 1000}});
        socket.order(json!({"type": "act", "action": [motor, {"wind": [4, 0, 0]}]})).await;
        assert_eq!(socket.frame().await["linked"][0]["motor"]["speed"], 3.0);
        let stepped = client.step(&world, 5).await;
        assert_near(&stepped["bodies"]["wheel"]["angular_velocity"][2], 3.0, 1e-3);
        assert_near(&stepped["links"][0]["force"][0], -4.0, 1e-3);
        assert_near(&stepped["links"][0]["force"][1], 2.0 * 9.81, 1e-3);
        assert_eq!(client.get(&format!("{world}/bodies/wheel")).await["links"], stepped["links"]);
        assert_eq!(client.get(&format!("{world}/rules")).await["world"]["wind"][0], 4.0);
        for _ in 0..5 {
            assert!(socket.frame().await.get("linked").is_none());
        }

        socket.order(json!({"type": "act", "action": {"unlink": "axle"}})).await;
        assert_eq!(socket.frame().await["unlinked"], json!(["axle"]));
        assert!(client.step(&world, 1).await.get("links").is_none());
        client.send("POST", &format!("{world}/actions"), r#"{"unlink": "axle"}"#).await.is_error(400, "no link named");
    });
}

#[test]
fn magnets_temperatures_and_sounds_are_in_the_frames() {
    run(async {
        let served = Served::plain().await;
        let mut client = served.client().await;
        let world = client.create_at("/scenes/magnets/worlds", ()).await;
        let stepped = client.step(&world, 2).await;
        let first = Socket::open(served.address, &world, "").await.frame().await;
        assert_eq!(first["appeared"][2]["magnet"], json!({"pull": 14.1, "range": 0.4}));
        assert_eq!((&first["pulls"], &first["pulls"][0]["bodies"]), (&stepped["pulls"], &json!(["strong", "wall"])));
        assert_near(&first["pulls"][0]["force"][2], -14.1, 1e-6);

        let world = client.create_at("/scenes/brake/worlds", ()).await;
        let pad = client.step(&world, 30).await["bodies"]["pad"]["temperature"].take();
        let bytes = Socket::open(served.address, &world, "format=binary").await.binary().await.0;
        assert_eq!((bytes[2], bytes.len()), (3, 40 + 3 * 44));
        assert_near(&pad, f32::from_le_bytes(*bytes.last_chunk().unwrap()).into(), 1e-4);
        assert!(pad.as_f64().unwrap() > 25.0);

        let world = client.create_at("/scenes/sounds/worlds", ()).await;
        let mut socket = Socket::open(served.address, &world, "bodies=false&events=false&sounds=true").await;
        socket.frame().await;
        let mut events = client.step(&world, 30).await["events"].take();
        events.as_array_mut().unwrap().retain(|event| event["sound"]["kind"] == "impact");
        assert_eq!(socket.frame().await["events"], events);
    });
}

#[test]
fn links_are_limited_in_scenes_snapshots_and_actions_that_wait() {
    run(async {
        let served = Served::within(Limits::default().links(2)).await;
        let mut client = served.client().await;
        client.send("POST", "/scenes/soft-bodies/worlds", ()).await.is_error(400, "at most 2 links");
        let chain =
            stiction::Coordinator::start(stiction::SceneFile::built_in("chain").unwrap().scene().unwrap()).unwrap();
        client
            .send("POST", "/worlds", chain.snapshot().await.unwrap().as_bytes().to_vec())
            .await
            .is_error(400, "this makes 11");

        let world = client.create(WHEEL).await;
        let spring =
            json!({"at": 0.1, "link": {"kind": "spring", "bodies": ["wheel"], "pivot": [0, 1, 0], "stiffness": 1}});
        let actions = format!("{world}/actions");
        client.post(&actions, json!([axle(), spring])).await;
        client.send("POST", &actions, spring.to_string()).await.is_error(400, "this makes 3");
        assert_eq!(client.step(&world, 10).await["links"].as_array().unwrap().len(), 2);
        let refusal =
            Socket::open(served.address, &world, "").await.ask(json!({"type": "act", "action": spring})).await;
        assert!(refusal["error"].as_str().unwrap().ends_with("this makes 3"), "{refusal}");
        client.post(&actions, json!({"unlink": "axle"})).await;
        client.post(&actions, spring).await;
    });
}

#[test]
fn a_servo_is_aimed_and_its_link_breaks() {
    run(async {
        let mut client = Served::plain().await.client().await;
        let world = client.create(WHEEL).await;
        let (actions, mut link) = (format!("{world}/actions"), axle());
        (link["link"]["servo"], link["link"]["break_force"]) = (json!({"stiffness": 100}), json!(50));
        client.post(&actions, json!([link, {"set_servo": {"link": "axle", "target": 400}}])).await;
        assert_near(&client.step(&world, 180).await["links"][0]["extent"], 400.0, 0.01);
        client.post(&actions, json!({"body": "wheel", "force": [0, -31, 0]})).await;
        assert_eq!(client.step(&world, 1).await["events"].as_array().unwrap().last().unwrap()["kind"], "link_broke");
    });
}
