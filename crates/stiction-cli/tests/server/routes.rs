//! What each route answers.

use serde_json::{Value, json};
use stiction::SceneFile;
use stiction_server::Limits;

use crate::client::{assert_near, id_of};
use crate::fixture::{SCENE, Served, run, scene, solo_hash, until};

#[test]
fn a_world_from_toml_json_or_a_snapshot_has_the_hash_of_its_solo_run() {
    run(async {
        let (mut client, world) = Served::plain().await.with_world().await;
        assert!(id_of(&world).len() == 32 && id_of(&world).bytes().all(|byte| byte.is_ascii_hexdigit()));
        assert_eq!(client.get(&world).await["frame"], 0);
        let frame = client.step(&world, 10).await;
        assert_eq!(frame["contacts"][0]["bodies"], json!(["crate", "ground"]));
        assert_eq!(frame["contacts"][0]["state"], "sliding");
        assert_near(&frame["contacts"][0]["friction"], 0.3 * 2.0 * 9.81, 1e-6);
        assert_near(&frame["bodies"]["crate"]["velocity"][0], 2.0 - 0.3 * 9.81 / 6.0, 1e-6);
        assert!(!frame["events"].as_array().unwrap().is_empty());
        assert_eq!(client.get(&world).await["state_hash"], frame["state_hash"]);

        let snapshot = client.send("GET", &format!("{world}/snapshot"), ()).await;
        assert_eq!(snapshot.headers["content-type"], "application/octet-stream");
        client.headers.push(("content-type", "application/x-www-form-urlencoded".into()));
        let (copy, from_json) = (client.create(snapshot.bytes).await, client.create(scene().to_json().unwrap()).await);
        let expected = solo_hash(scene(), 30).await;
        for (world, frames) in [(&world, 20), (&copy, 20), (&from_json, 30)] {
            assert_eq!(client.step(world, frames).await["state_hash"], expected);
        }
        client.delete(&world).await;
        client.send("GET", &world, ()).await.is_error(404, "there is no world");
        assert_eq!(client.get("/worlds").await["worlds"].as_array().unwrap().len(), 2);
    });
}

#[test]
fn an_action_says_its_frame_and_a_batch_is_all_or_nothing() {
    run(async {
        let (mut client, world) = Served::plain().await.with_world().await;
        let (actions, lift) = (format!("{world}/actions"), json!({"body": "crate", "impulse": [0, 10, 0]}));
        client.step(&world, 5).await;
        let batch = json!([lift, {"body": "crater", "remove": true}]).to_string();
        client.send("POST", &actions, batch).await.is_error(404, "did you mean \"crate\"");
        assert_eq!(client.step(&world, 1).await["state_hash"], solo_hash(scene(), 6).await);
        assert_eq!(client.post(&actions, lift).await["frame"], 7);
        assert_near(&client.step(&world, 1).await["bodies"]["crate"]["velocity"][1], 5.0 - 9.81 / 60.0, 1e-6);
        assert_eq!(client.post(&actions, json!({"at": 1, "body": "crate", "remove": true})).await["frame"], 61);
        assert!(client.step(&world, 53).await["bodies"]["crate"].is_object());
        assert!(client.step(&world, 1).await["bodies"]["crate"].is_null());
    });
}

#[test]
fn a_world_plays_pauses_and_resets() {
    run(async {
        let (mut client, world) = Served::plain().await.with_world().await;
        let playing = client.post(&format!("{world}/play"), json!({"speed": "flat-out"})).await;
        assert_eq!((&playing["state"], &playing["speed"]), (&json!("playing"), &json!("flat-out")));
        until("it ran", async || client.get(&format!("{world}/status")).await["frame"].as_u64() > Some(20)).await;
        let paused = client.post(&format!("{world}/pause"), json!({})).await;
        assert_eq!(paused["state"], "paused");
        assert_eq!(client.get(&world).await["frame"], paused["frame"]);
        assert_eq!(client.post(&format!("{world}/reset"), json!({})).await["frame"], 0);
        assert_eq!(client.step(&world, 20).await["state_hash"], solo_hash(scene(), 20).await);
        let statistics = client.get(&format!("{world}/statistics")).await;
        assert_eq!([&statistics["frames"], &statistics["bodies"], &statistics["contacts"]], [20, 2, 1]);
    });
}

#[test]
fn bodies_are_listed_added_and_removed() {
    run(async {
        let (mut client, world) = Served::plain().await.with_world().await;
        let ball = json!({"name": "a ball/1", "shape": {"sphere": 0.5}, "position": [5, 0.5, 0], "mass": 3});
        let added = client.send("POST", &format!("{world}/bodies"), ball.to_string()).await.json(201);
        assert_eq!(added, json!({"frame": 1, "name": "a ball/1"}));
        client.step(&world, 5).await;
        let listed = &client.get(&format!("{world}/bodies")).await["bodies"][1];
        let described = ["number", "kind", "shape", "material", "mass", "data"].map(|key| listed[key].clone());
        assert_eq!(
            json!(described),
            json!([1, "dynamic", {"box": [1.0, 0.2, 1.0]}, "wood", 2.0, {"model": "crate.glb"}])
        );
        let path = format!("{world}/bodies/a%20ball%2F1");
        let ball = client.get(&path).await;
        assert_eq!(ball["neighbours"], json!(["ground"]));
        assert_near(&ball["contacts"][0]["normal_load"], 3.0 * 9.81, 1e-6);
        assert_eq!(client.send("DELETE", &path, ()).await.json(200)["frame"], 6);
        client.send("GET", &path, ()).await.is_error(404, "no body named");
    });
}

#[test]
fn materials_show_the_coefficients_that_contacts_have() {
    run(async {
        let (mut client, world) = Served::plain().await.with_world().await;
        let changes = json!([
            {"define_material": {"name": "wood", "kinetic_friction": 0.15}},
            {"body": "crate", "material": "steel"},
        ]);
        client.post(&format!("{world}/actions"), changes).await;
        let contact = client.step(&world, 5).await["contacts"][0].take();
        let listed = client.get(&format!("{world}/materials")).await;
        assert_eq!(listed["in_use"], json!(["steel", "wood"]));
        assert_eq!(listed["materials"]["wood"]["kinetic_friction"], 0.15);
        assert_eq!(listed["materials"]["steel"]["density"], 7850.0);
        assert_eq!(listed["pairs"][1]["materials"], json!(["steel", "wood"]));
        let measured = contact["friction"].as_f64().unwrap() / contact["normal_load"].as_f64().unwrap();
        assert_near(&listed["pairs"][1]["kinetic_friction"], measured, 1e-6);
        assert_eq!(client.get(&format!("{world}/rules")).await["world"]["gravity"][1], -9.81);
    });
}

#[test]
fn built_in_scenes_and_crowds_are_made_by_name() {
    run(async {
        let mut client = Served::plain().await.client().await;
        let listed = client.get("/scenes").await;
        assert_eq!(listed["scenes"].as_array().unwrap().len(), SceneFile::built_in_names().count());
        assert!(listed["scenes"].as_array().unwrap().iter().all(|scene| scene["description"].is_string()));
        let mut file = SceneFile::built_in("2-slope").unwrap();
        file.set("angle", "35").unwrap();
        let world = client.create_at("/scenes/2-slope/worlds", r#"{"parameters": {"angle": 35}}"#).await;
        assert_eq!(client.step(&world, 9).await["state_hash"], solo_hash(file.scene().unwrap(), 9).await);
        let world = client.create_at("/crowds/sliders/worlds", r#"{"bodies": 30}"#).await;
        assert_eq!(client.get(&format!("{world}/status")).await["bodies"], 31);
        client.send("POST", "/scenes/..%2FCargo.toml/worlds", ()).await.is_error(404, "no built-in scene");
        let unknown = r#"{"parameters": {"bodies.box.mass": 1}}"#;
        client.send("POST", "/scenes/2-slope/worlds", unknown).await.is_error(400, "no parameter");
    });
}

#[test]
fn queries_find_bodies() {
    run(async {
        let (mut client, world) = Served::plain().await.with_world().await;
        let mut ask = async |kind: &str, query: Value| client.post(&format!("{world}/queries/{kind}"), query).await;
        let hits = ask("ray", json!({"origin": [0, 3, 0], "direction": [0, -1, 0], "all": true})).await["hits"].take();
        assert_eq!([&hits[0]["body"], &hits[1]["body"]], ["crate", "ground"]);
        assert_near(&hits[0]["distance"], 2.8, 1e-9);
        let short = json!({"origin": [0, 3, 0], "direction": [0, -1, 0], "max_distance": 2.9, "filter": {"without": ["crate"]}});
        assert_eq!(ask("ray", short).await["hits"], json!([]));
        let turned = json!({"axis": [0, 0, 1], "degrees": 90});
        let cast = json!({"shape": {"box": [2, 0.2, 0.2]}, "position": [0, 3, 0], "rotation": turned, "direction": [0, -1, 0]});
        assert_near(&ask("shape", cast).await["hits"][0]["distance"], 1.8, 1e-6);
        assert_eq!(
            ask("overlap", json!({"shape": {"sphere": 0.1}, "position": [0, 0.25, 0]})).await["bodies"],
            json!(["crate"])
        );
    });
}

#[test]
fn history_is_on_only_while_it_is_asked_for() {
    run(async {
        let (mut client, world) = Served::plain().await.with_world().await;
        let (why, statistics) = (format!("{world}/bodies/crate/why"), format!("{world}/statistics"));
        assert_eq!(client.get(&statistics).await["history"], false);
        client.send("GET", &why, ()).await.is_error(409, "no frame");
        for _ in 0..2 {
            client.step(&world, 10).await;
            assert_near(&client.get(&why).await["contacts"][0]["friction"], 0.3 * 2.0 * 9.81, 1e-6);
            assert_eq!(client.get(&format!("{why}?time=0.04")).await["frame"], 3);
            let first = client.get(&format!("{world}/messages?frames=100")).await["frames"][0].take();
            let is_load = |row: &Value| row["kind"] == "normal_load" && row["round"].is_u64() && row["to"] == "ground";
            assert!(first["frame"] == 1 && first["messages"].as_array().unwrap().iter().any(is_load), "{first}");
            client.post(&format!("{world}/reset"), json!({})).await;
        }
        client.delete(&format!("{world}/history")).await;
        assert_eq!(client.get(&statistics).await["history"], false);

        let served = Served::within(Limits::default().history_idle(std::time::Duration::from_millis(50))).await;
        let (mut client, world) = served.with_world().await;
        assert_eq!(client.send("PUT", &format!("{world}/history"), ()).await.status, 204);
        until("it went off", async || client.get(&format!("{world}/statistics")).await["history"] == false).await;
    });
}

#[test]
fn bad_requests_get_json_errors_and_change_nothing() {
    run(async {
        let (mut client, world) = Served::plain().await.with_world().await;
        let negative = SCENE.replace("mass = 2.0", "mass = -2.0");
        for (method, path, body, status, words) in [
            ("GET", "/nowhere", "", 404, "no route /nowhere"),
            ("GET", "/worlds/any/nowhere", "", 404, "no route"),
            ("PATCH", "/worlds", "", 405, "does not take PATCH"),
            ("GET", "/worlds/..%2F..", "", 404, "no world"),
            ("GET", "/worlds/%FF", "", 400, "UTF-8"),
            ("POST", "/worlds", "", 400, "is empty"),
            ("POST", "/worlds", "{", 400, "not valid JSON"),
            ("POST", "/worlds", "Cargo.toml", 400, "not valid TOML"),
            ("POST", "/worlds", &negative, 400, "body \"crate\": mass"),
            ("POST", "W/step", "", 400, "frames"),
            ("POST", "W/step", r#"{"frames": -1}"#, 400, "-1"),
            ("POST", "W/step", r#"{"frame": 1}"#, 400, "unknown field"),
            ("POST", "W/play", r#"{"speed": 0}"#, 400, "speed"),
            ("POST", "W/play", r#"{"speed": "fast"}"#, 400, "flat-out"),
            ("POST", "W/actions", r#"{"body": "crate", "impulse": [NaN, 0, 0]}"#, 400, "impulse"),
            ("POST", "W/actions", r#"[{"body": "crate", "remove": true}, 7]"#, 400, "action 2"),
            ("POST", "W/bodies", r#"{"name": "crate", "shape": "plane"}"#, 400, "has this name"),
            ("POST", "W/queries/ray", r#"{"origin": [0, 0, 0], "direction": [0, 0, 0]}"#, 400, "direction"),
            (
                "POST",
                "W/queries/overlap",
                r#"{"shape": {"sphere": 1}, "position": [0, 0, 0], "filter": {"groups": [32]}}"#,
                400,
                "0 to 31",
            ),
            ("GET", "W/messages?frames=x", "", 400, "frames"),
            ("GET", "W/socket", "", 400, "WebSocket"),
        ] {
            let path = path.strip_prefix('W').map_or(path.to_owned(), |rest| format!("{world}{rest}"));
            client.send(method, &path, body.to_owned()).await.is_error(status, words);
        }
        let whole = client.send("GET", &format!("{world}/snapshot"), ()).await.bytes;
        client.send("POST", "/worlds", whole.slice(..whole.len() / 2)).await.is_error(400, "cut short");
        client.send("POST", "/worlds", vec![0xff, 0x00]).await.is_error(400, "not UTF-8");
        assert_eq!(client.get("/statistics").await["worlds"], 1);
        assert_eq!(client.step(&world, 9).await["state_hash"], solo_hash(scene(), 9).await);
    });
}
