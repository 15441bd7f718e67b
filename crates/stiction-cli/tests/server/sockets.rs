//! The WebSocket's frames and commands.

use futures_util::SinkExt;
use serde_json::{Value, json};
use stiction::{Body, Crowd, CrowdKind};

use crate::client::{assert_near, id_of};
use crate::fixture::{Served, run, until};
use crate::socket::{Mirror, Socket};

fn names(frame: &Value) -> Vec<&str> {
    frame["bodies"].as_object().unwrap().keys().map(String::as_str).collect()
}

#[test]
fn frames_carry_what_has_changed_at_the_chosen_rate() {
    run(async {
        let served = Served::plain().await;
        let (mut client, world) = served.with_world().await;
        let mut socket = Socket::open(served.address, &world, "every=5&contacts=true").await;
        let first = socket.frame().await;
        assert_eq!((&first["full"], names(&first)), (&json!(true), vec!["crate", "ground"]));
        assert_eq!(first["appeared"][0]["shape"], "plane");
        let stepped = client.step(&world, 5).await;
        let frame = socket.frame().await;
        assert_eq!((&frame["frame"], &frame["full"], &frame["appeared"]), (&json!(5), &json!(false), &json!([])));
        assert_eq!(frame["bodies"]["crate"], stepped["bodies"]["crate"]);
        assert_eq!((&frame["contacts"], &frame["events"]), (&stepped["contacts"], &stepped["events"]));
        assert_eq!(socket.order(json!({"type": "step", "frames": 197, "id": "a"})).await["id"], "a");
        let mut numbers = Vec::new();
        let last = loop {
            let frame = socket.frame().await;
            numbers.push(frame["frame"].as_u64().unwrap());
            if frame["frame"] == 202 {
                break frame;
            }
        };
        assert!((10..=200).step_by(5).all(|number| numbers.contains(&number)) && numbers.is_sorted(), "{numbers:?}");
        assert_eq!((&last["bodies"], &last["contacts"]), (&json!({}), &json!([])), "all is at rest");
    });
}

#[test]
fn bodies_that_come_and_go_in_a_pause_are_shown() {
    run(async {
        let served = Served::plain().await;
        let (_, world) = served.with_world().await;
        let mut socket = Socket::open(served.address, &world, "").await;
        socket.frame().await;
        let swap = json!([{"body": "crate", "remove": true}, {"add": {"name": "crate", "shape": {"sphere": 1}}}]);
        assert_eq!(socket.order(json!({"type": "act", "action": swap})).await["added"], json!(["crate"]));
        let frame = socket.frame().await;
        assert_eq!(
            (&frame["frame"], &frame["gone"], &frame["appeared"][0]["number"]),
            (&json!(0), &json!(["crate"]), &json!(2))
        );
        let hosted = served.server.get(id_of(&world)).unwrap();
        hosted.add(Body::sphere(1.0).name("host's").at([9.0, 1.0, 0.0])).await.unwrap();
        assert_eq!(names(&socket.frame().await), ["host's"]);
    });
}

#[test]
fn a_region_shows_only_its_bodies_and_can_be_moved() {
    run(async {
        let served = Served::plain().await;
        let (_, world) = served.with_world().await;
        let far = "region=%7B%22centre%22:[50,0,0],%22radius%22:1%7D";
        let mut socket = Socket::open(served.address, &world, far).await;
        assert_eq!(names(&socket.frame().await), ["ground"]);
        socket.order(json!({"type": "view", "region": {"from": [0.6, 0, 0], "to": [2, 1, 1]}})).await;
        assert_eq!(socket.frame().await["appeared"][0]["name"], "crate");
        socket.order(json!({"type": "view", "region": {"centre": [50, 0, 0], "radius": 1}})).await;
        assert_eq!(socket.frame().await["gone"], json!(["crate"]));
        assert_eq!(
            socket.ask(json!({"type": "view", "region": {"centre": [0, 0, 0], "radius": -1}})).await["status"],
            400
        );
        assert_eq!(Socket::try_open(served.address, &world, "every=0", &[]).await.err(), Some(400));
    });
}

#[test]
fn binary_frames_add_up_to_the_world() {
    run(async {
        let (served, query) = (Served::plain().await, "format=binary&contacts=true");
        let mut client = served.client().await;
        let world = client.create(Crowd::new(CrowdKind::Rain, 40).scene().unwrap().to_json().unwrap()).await;
        let (mut socket, mut mirror, mut parted) =
            (Socket::open(served.address, &world, query).await, Mirror::default(), 0);
        let described = socket.next(&["details"]).await["appeared"].take();
        mirror.apply(&socket.binary().await);
        let last = client.step(&world, 90).await;
        for number in 1..=90 {
            let frame = socket.binary().await;
            assert_eq!((frame.frame(), frame.time(), frame.is_full()), (number, number as f64 / 60.0, false));
            parted += frame.counts()[3];
            mirror.apply(&frame);
        }
        assert!(parted > 0);
        assert_eq!(mirror, Mirror::afresh(served.address, &world, query).await);
        let name = |number: u32| &described[number as usize]["name"];
        let single = |value: &Value| value.as_f64().unwrap() as f32;
        for (number, (flags, values)) in &mirror.bodies {
            let body = &last["bodies"][name(*number).as_str().unwrap()];
            let expected =
                ["position", "rotation"].iter().flat_map(|key| body[key].as_array().unwrap()).chain([&body["heat"]]);
            assert_eq!((*flags == 1, values.to_vec()), (body["resting"] == true, expected.map(single).collect()));
        }
        let contacts = last["contacts"].as_array().unwrap();
        assert_eq!(mirror.contacts.len(), contacts.len());
        for (numbers, (state, values)) in &mirror.contacts {
            let contact = contacts.iter().find(|contact| contact["bodies"] == json!(numbers.map(name))).unwrap();
            assert_eq!(contact["state"], ["sticking", "sliding", "rolling", "tipping"][*state as usize]);
            assert_eq!(*values, [&contact["normal_load"], &contact["friction"]].map(single));
        }
    });
}

#[test]
fn a_client_with_a_window_skips_to_the_newest_frame() {
    run(async {
        let served = Served::plain().await;
        let (mut client, world) = served.with_world().await;
        let mut socket = Socket::open(served.address, &world, "latest=true&window=1").await;
        socket.frame().await;
        let stepped = client.step(&world, 30).await;
        socket.send(json!({"type": "ack"})).await;
        let frame = socket.frame().await;
        assert_eq!([&frame["frame"], &frame["missed_frames"]], [30, 29]);
        assert_eq!((&frame["bodies"]["crate"], &frame["events"]), (&stepped["bodies"]["crate"], &stepped["events"]));
    });
}

#[test]
fn changes_of_status_are_pushed() {
    run(async {
        let served = Served::plain().await;
        let (mut client, world) = served.with_world().await;
        let mut socket = Socket::open(served.address, &world, "").await;
        assert_eq!(socket.state().await, "paused");
        socket.frame().await;
        socket.order(json!({"type": "play", "speed": 0.001})).await;
        while socket.state().await != "playing" {}
        served.server.get(id_of(&world)).unwrap().pause().await.unwrap();
        assert_eq!(socket.state().await, "paused");
        served.server.get(id_of(&world)).unwrap().shutdown().await;
        assert_eq!(socket.state().await, "failed");
        socket.order(json!({"type": "reset"})).await;
        assert_eq!([socket.state().await, socket.state().await], ["reset", "paused"]);
        while socket.frame().await["full"] == false {}
        client.delete(&world).await;
        assert_eq!((socket.state().await, socket.close_code().await), (json!("deleted"), 1000));

        let mut socket = Socket::open(served.address, &client.create("[world]").await, "").await;
        served.server.shutdown().await.unwrap();
        assert_eq!(socket.close_code().await, 1001);
    });
}

#[test]
fn a_hand_holds_a_body_until_its_connection_ends() {
    run(async {
        let served = Served::plain().await;
        let (mut client, world) = served.with_world().await;
        let mut socket = Socket::open(served.address, &world, "bodies=false").await;
        for ends_by_release in [true, false] {
            socket.order(json!({"type": "grab", "hand": "left", "body": "crate", "force": 200})).await;
            socket.send(json!({"type": "move", "hand": "left", "position": [0, 2, 0]})).await;
            socket.order(json!({"type": "step", "frames": 90})).await;
            assert_near(&client.get(&world).await["bodies"]["crate"]["position"][1], 2.0, 1e-3);
            if ends_by_release {
                socket.order(json!({"type": "release", "hand": "left"})).await;
                assert_near(&client.step(&world, 6).await["bodies"]["crate"]["velocity"][1], -0.981, 1e-2);
            }
        }
        drop(socket);
        until("the socket ended", async || client.get("/statistics").await["sockets"] == 0).await;
        assert_near(&client.step(&world, 6).await["bodies"]["crate"]["velocity"][1], -0.981, 1e-2);
    });
}

#[test]
fn a_bad_command_is_answered_and_the_last_before_closing_counts() {
    run(async {
        let served = Served::plain().await;
        let (mut client, world) = served.with_world().await;
        let mut socket = Socket::open(served.address, &world, "").await;
        for (command, status, words) in [
            (json!({"type": "fly", "id": 1}), 400, "unknown variant `fly`"),
            (json!({"type": "pause", "now": true}), 400, "unknown field"),
            (json!([1]), 400, "expected a map"),
            (json!({"type": "act", "action": {"body": "crate", "impulse": 3}}), 400, "impulse"),
            (json!({"type": "grab", "hand": "left", "body": "ground", "force": 1}), 400, "ground"),
            (json!({"type": "move", "hand": "left", "position": [0, 0, 0]}), 404, "no hand"),
        ] {
            let reply = socket.ask(command.clone()).await;
            assert!(reply["status"] == status && reply["error"].as_str().unwrap().contains(words), "{reply}");
            assert_eq!(reply["id"], command["id"]);
        }
        socket.send(json!({"type": "act", "action": {"body": "crate", "remove": true}})).await;
        SinkExt::close(&mut socket.stream).await.unwrap();
        until("the crate left", async || client.get(&world).await["bodies"]["crate"].is_null()).await;
    });
}
