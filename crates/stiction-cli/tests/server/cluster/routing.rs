//! Any node answers for any world.

use axum::{Extension, Router};
use serde_json::json;
use stiction::Coordinator;
use stiction_server::{Access, Error, Limits, Nats, Server};
use tokio::net::TcpListener;

use super::nats::Brokers;
use super::nodes::{balls, blow};
use crate::client::{Client, id_of};
use crate::fixture::{SCENE, Served, run, scene, until};
use crate::socket::Socket;

/// A node that has room for no world, and so passes on every request.
async fn doorway(brokers: &Brokers) -> Served {
    Served::new(Server::builder().nats(brokers.url()).limits(Limits::default().worlds(0))).await
}

#[test]
#[ignore = "needs nats-server"]
fn another_node_answers_as_a_single_server_does() {
    run(async {
        let brokers = Brokers::start(1, "").await;
        let (_owner, door, alone) =
            (Served::new(Server::builder().nats(brokers.url())).await, doorway(&brokers).await, Served::plain().await);
        let mut both = [door.with_world().await, alone.with_world().await];
        for (method, route, body) in [
            ("POST", "/keep", r#"{"frames": 9}"#),
            ("PUT", "/history", ""),
            ("POST", "/step", r#"{"frames": 30}"#),
            ("POST", "/actions?as_of=25", r#"{"body": "crate", "impulse": [0, 0, 1]}"#),
            ("POST", "/actions", r#"{"body": "nobody", "impulse": [0, 0, 1]}"#),
            ("POST", "/bodies", r#"{"name": "é b", "shape": {"sphere": 1}, "position": [9, 1, 0]}"#),
            ("GET", "/bodies/%C3%A9%20b", ""),
            ("POST", "/queries/ray", r#"{"origin": [9, 9, 0], "direction": [0, -1, 0]}"#),
            ("POST", "/rewind", r#"{"frame": 24}"#),
            ("POST", "/step", "nonsense"),
            ("PATCH", "", ""),
            ("HEAD", "", ""),
            ("GET", "", ""),
            ("GET", "/snapshot", ""),
            ("POST", "/reset", ""),
            ("DELETE", "", ""),
            ("GET", "", ""),
        ] {
            let mut answers = Vec::new();
            for (client, world) in &mut both {
                let answer = client.send(method, &format!("{world}{route}"), body).await;
                let text = if route == "/snapshot" {
                    String::new()
                } else {
                    String::from_utf8_lossy(&answer.bytes).replace(id_of(world), "id")
                };
                answers.push((answer.status, answer.headers.get("content-type").cloned(), text));
            }
            assert_eq!(answers[0], answers[1], "{method} {route}");
        }
        both[0].0.send("POST", "/worlds", "[[bodies]]\nmass = -1").await.is_error(400, "");
        both[0].0.send("GET", "/worlds/no.such.id", ()).await.is_error(404, "no world");
        assert_eq!(both[0].0.get("/worlds").await, json!({"worlds": [], "unreadable": []}));
    });
}

#[test]
#[ignore = "needs nats-server"]
fn a_socket_through_another_node_keeps_its_window_its_hands_and_its_ending() {
    run(async {
        let brokers = Brokers::start(1, "").await;
        let (_owner, door) = (Served::new(Server::builder().nats(brokers.url())).await, doorway(&brokers).await);
        let (mut client, world) = door.with_world().await;
        assert_eq!(Socket::try_open(door.address, "/worlds/none", "", &[]).await.err(), Some(404));
        let mut socket = Socket::open(door.address, &world, "format=binary&window=1").await;
        assert!(socket.binary().await.is_full());
        socket.order(json!({"type": "grab", "hand": "left", "body": "crate", "force": 99})).await;
        assert_eq!(socket.ask(json!({"type": "dance", "id": 7})).await["id"], 7);
        client.step(&world, 3).await;
        for frame in 1..=3 {
            socket.send(json!({"type": "ack"})).await;
            assert_eq!(socket.binary().await.frame(), frame);
        }
        drop(socket);
        until("its hand lets go", async || {
            client.step(&world, 1).await;
            client.get(&format!("{world}/hands")).await["hands"] == json!([])
        })
        .await;
        let mut socket = Socket::open(door.address, &world, "").await;
        client.delete(&world).await;
        while socket.state().await != "deleted" {}
        assert_eq!(socket.close_code().await, 1000);
    });
}

#[test]
#[ignore = "needs nats-server"]
fn the_node_that_is_called_asks_its_own_hook_and_applies_its_own_limits() {
    run(async {
        let brokers = Brokers::start(1, "").await;
        let owner = Server::builder().nats(brokers.url()).authorise(async |_| Err(Error::forbidden("not here")));
        let owner = owner.build().await.unwrap();
        owner.insert("lobby", Coordinator::start(scene()).unwrap()).await.unwrap();
        let door = Server::builder().nats(brokers.url()).limits(Limits::default().request_bytes(99));
        let door = door.authorise(async |attempt| {
            let may = attempt.request().extensions.get() == Some(&"guest")
                && matches!(attempt.access(), Access::Read | Access::Act);
            if may { Ok(()) } else { Err(Error::forbidden("guests may only watch and push")) }
        });
        let (door, listener) = (door.build().await.unwrap(), TcpListener::bind("127.0.0.1:0").await.unwrap());
        assert_eq!(door.insert("lobby", Coordinator::start(scene()).unwrap()).await.unwrap_err().code(), "conflict");
        let (address, path) = (listener.local_addr().unwrap(), "/physics/worlds/lobby");
        tokio::spawn(
            axum::serve(listener, Router::new().nest("/physics", door.router()).layer(Extension("guest")))
                .into_future(),
        );

        let (mut client, push) = (Client::new(address).await.unwrap(), json!({"body": "crate", "impulse": [0, 0, 4]}));
        client.post(&format!("{path}/actions"), push.clone()).await;
        client.send("POST", &format!("{path}/actions?as_of=0"), push.to_string()).await.is_error(403, "guests");
        client.send("POST", &format!("{path}/actions"), " ".repeat(100)).await.is_error(413, "99 bytes");
        client.send("DELETE", "/physics/worlds/none", ()).await.is_error(403, "guests");
        let mut socket = Socket::open(address, path, "").await;
        assert_eq!(socket.ask(json!({"type": "step", "frames": 1})).await["status"], 403);
        socket.order(json!({"type": "act", "action": push})).await;
        door.remove("lobby").await.unwrap();
        assert_eq!(door.remove("lobby").await.unwrap_err().code(), "not_found");
        assert!(owner.list().is_empty());
    });
}

#[test]
#[ignore = "needs nats-server"]
fn worlds_go_to_nodes_with_room_in_their_own_cluster() {
    run(async {
        let brokers = Brokers::start(1, "authorization { user: me, password: \"p@ss\" }").await;
        let refused =
            Server::builder().nats(format!("me:secret@{}", brokers.url())).build().await.unwrap_err().to_string();
        assert!(refused.contains("authorization") && !refused.contains("secret"), "{refused}");
        let unread = Server::builder().nats(Nats::new(brokers.url()).root_certificate("lost.pem")).build().await;
        assert!(unread.unwrap_err().to_string().contains("cannot read lost.pem"));
        let alone = Nats::new(format!("me:p%40ss@{}", brokers.url())).replicas(3);
        assert!(
            Server::builder().nats(alone).build().await.unwrap_err().to_string().contains("cannot keep 3 replicas")
        );
        let join = async |cluster: &str, name: &str, most: usize| {
            let nats = Nats::new(format!("nats://me:p%40ss@{}", brokers.url())).cluster(cluster).node(name);
            Served::new(Server::builder().nats(nats).limits(Limits::default().worlds(most))).await
        };
        let (small, large, other) =
            (join("red", "small", 1).await, join("red", "large", 3).await, join("blue", "other", 9).await);
        let (mut client, world) = large.with_world().await;
        for _ in 1..4 {
            client.create(SCENE).await;
        }
        client.send("POST", "/worlds", SCENE).await.is_error(429, "limit of worlds");
        assert_eq!([&small, &large, &other].map(|node| node.server.list().len()), [1, 3, 0]);
        assert_eq!(small.client().await.get("/worlds").await["worlds"].as_array().unwrap().len(), 4);
        let listed = client.get("/nodes").await;
        let mut rows: Vec<_> = listed["nodes"]
            .as_array()
            .unwrap()
            .iter()
            .map(|node| format!("{} {}", node["name"], node["worlds"]))
            .collect();
        rows.sort();
        assert_eq!(rows, ["\"large\" 3", "\"small\" 1"]);
        other.client().await.send("GET", &world, ()).await.is_error(404, "no world");
    });
}

#[test]
#[ignore = "needs nats-server"]
fn a_request_with_a_key_applies_once_through_checkpoints_and_moves() {
    run(async {
        let brokers = Brokers::start(1, "").await;
        let (first, door) = (Served::new(Server::builder().nats(brokers.url())).await, doorway(&brokers).await);
        let mut client = door.client().await;
        let with_key = |client: &mut Client, key: &str| client.headers = vec![("idempotency-key", key.to_owned())];
        with_key(&mut client, "make");
        let world = client.create(balls(30)).await;
        assert_eq!(client.create(balls(30)).await, world);
        let actions = format!("{world}/actions");
        with_key(&mut client, "blow");
        let receipt = client.post(&actions, blow(0)).await;
        client.send("POST", &actions, blow(1).to_string()).await.is_error(422, "another request");
        with_key(&mut client, "step");
        let stepped = client.step(&world, 5).await;

        first.server.save().await.unwrap();
        let _second = Served::new(Server::builder().nats(brokers.url())).await;
        first.server.shutdown().await.unwrap();
        assert_eq!(client.step(&world, 5).await["state_hash"], stepped["state_hash"]);
        with_key(&mut client, "blow");
        let repeat = client.send("POST", &actions, blow(0).to_string()).await;
        assert!(repeat.json(200) == receipt && repeat.headers["idempotent-replayed"] == "true");
        client.headers.clear();
        let last = client.step(&world, 1).await;
        assert!(last["frame"] == 6 && last["bodies"]["0"]["velocity"][0] == 1.0, "{last}");

        client.delete(&world).await;
        with_key(&mut client, "make");
        assert_eq!(client.create(balls(30)).await, world);
        client.send("GET", &world, ()).await.is_error(404, "no world");
    });
}
