//! A world whose node dies or leaves, and a NATS that goes away.

use nix::sys::signal::Signal;
use serde_json::json;
use stiction::{Behaviour, Context};
use stiction_server::Server;

use super::nats::Brokers;
use super::nodes::{Node, balls, blow, insist};
use crate::client::assert_near;
use crate::fixture::{SCENE, Served, run, until};
use crate::socket::Socket;

struct Lift;

impl Behaviour for Lift {
    fn on_frame(&mut self, context: &mut Context<'_>) {
        let _ = context.force([0.0, 4.0 * 9.81, 0.0]);
    }
}

#[test]
#[ignore = "needs nats-server"]
fn a_dead_nodes_world_plays_on_with_its_behaviours_and_its_sockets() {
    run(async {
        let brokers = Brokers::start(1, "").await;
        let first = Node::start(&brokers.url(), &[]).await;
        let world = first.client().await.create(SCENE).await;
        first.client().await.post(&format!("{world}/play"), json!({"speed": 2})).await;
        let builder = Server::builder().nats(brokers.url());
        let second = Served::new(
            builder.prepare(|_, world| async move { world.body("crate").await?.attach("lift", Lift).await.map(drop) }),
        )
        .await;
        let mut socket = Socket::open(second.address, &world, "").await;
        assert_eq!(socket.frame().await["full"], true);
        let answered = socket.order(json!({"type": "view", "contacts": true, "every": 5})).await["frame"].as_u64();

        drop(first);
        let mut frame = socket.frame().await;
        while second.server.list().is_empty() || frame["full"] != true {
            frame = socket.frame().await;
        }
        assert!(frame["frame"].as_u64() >= answered && frame["appeared"].as_array().unwrap().len() == 2, "{frame}");
        let (before, after) = (socket.frame().await, socket.frame().await);
        assert_eq!(after["frame"].as_u64().unwrap() % 5, 0);
        let seconds = after["time"].as_f64().unwrap() - before["time"].as_f64().unwrap();
        let rising = before["bodies"]["crate"]["velocity"][1].as_f64().unwrap();
        assert_near(&after["bodies"]["crate"]["velocity"][1], rising + 9.81 * seconds, 1e-6);
        let status = second.client().await.get(&format!("{world}/status")).await;
        assert!(status["state"] == "playing" && status["speed"] == 2.0, "{status}");
    });
}

#[test]
#[ignore = "needs nats-server"]
fn a_node_that_leaves_refuses_no_command_through_another() {
    run(async {
        let brokers = Brokers::start(1, "").await;
        let first = Node::start(&brokers.url(), &[]).await;
        let mut worlds = Vec::new();
        for _ in 0..10 {
            worlds.push(first.client().await.create(balls(2)).await);
        }
        let second = Node::start(&brokers.url(), &[]).await;
        let (mut client, mut socket, mut blows) =
            (second.client().await, Socket::open(second.address, &worlds[0], "").await, 0);
        let leaving = tokio::spawn(first.terminate());
        while !leaving.is_finished() || blows < 3 {
            socket.order(json!({"type": "act", "action": blow(1)})).await;
            for world in &worlds {
                client.post(&format!("{world}/actions"), blow(0)).await;
            }
            blows += 1;
        }
        assert!(leaving.await.unwrap());
        for world in &worlds {
            assert_eq!(client.step(world, 1).await["bodies"]["0"]["velocity"][0], f64::from(blows));
        }
        assert_eq!(client.get(&worlds[0]).await["bodies"]["1"]["velocity"][0], f64::from(blows));
        assert_eq!((second.figure("takeovers").await, second.figure("leases_revoked").await), (10, 0));
    });
}

#[test]
#[ignore = "needs nats-server"]
fn a_node_that_was_paused_past_its_lease_shows_and_writes_nothing_of_its_old_copy() {
    run(async {
        let brokers = Brokers::start(1, "").await;
        let first = Node::start(&brokers.url(), &[]).await;
        let (mut reader, mut writer) = (first.client().await, first.client().await);
        let world = reader.create(balls(1)).await;
        let (second, step) = (Node::start(&brokers.url(), &[]).await, format!("{world}/step"));
        first.signal(Signal::SIGSTOP);
        assert_eq!(
            insist(|| second.address, "first", "POST", &step, r#"{"frames": 100}"#).await.json(200)["frame"],
            100
        );
        let resume = async {
            tokio::time::sleep(std::time::Duration::from_millis(100)).await;
            first.signal(Signal::SIGCONT);
        };
        let (read, stepped, ()) = tokio::join!(reader.get(&world), writer.step(&world, 1), resume);
        assert!(read["frame"].as_u64() >= Some(100) && stepped["frame"] == 101, "{read} {stepped}");
        until("it has let go", async || first.figure("worlds").await == 0).await;
    });
}

#[test]
#[ignore = "needs nats-server"]
fn a_node_that_wakes_leaves_no_checkpoint_of_a_world_that_has_gone() {
    run(async {
        let brokers = Brokers::start(1, "").await;
        let first = Node::start(&brokers.url(), &["--checkpoint-seconds", "2"]).await;
        let world = first.client().await.create(balls(1)).await;
        first.client().await.post(&format!("{world}/play"), json!({})).await;
        let second = Node::start(&brokers.url(), &[]).await;
        until("it has played", async || first.client().await.get(&world).await["frame"] != 0).await;
        first.signal(Signal::SIGSTOP);
        insist(|| second.address, "read", "GET", &world, "").await.json(200);
        second.client().await.delete(&world).await;
        first.signal(Signal::SIGCONT);
        until("it has let go", async || first.figure("worlds").await == 0).await;
        until("no object is left", async || brokers.stream("OBJ_stiction_default").await["state"]["messages"] == 0)
            .await;
    });
}

#[test]
#[ignore = "needs nats-server"]
fn a_node_shares_what_it_has_inherited_but_for_the_worlds_that_are_watched() {
    run(async {
        let brokers = Brokers::start(1, "").await;
        let founder = Served::new(Server::builder().nats(brokers.url())).await;
        let (mut client, mut worlds) = (founder.client().await, Vec::new());
        for _ in 0..8 {
            worlds.push(client.create(balls(1)).await);
        }
        founder.server.shutdown().await.unwrap();
        let heir = Served::new(Server::builder().nats(brokers.url())).await;
        until("it has all", async || heir.server.list().len() == 8).await;
        let mut sockets = Vec::new();
        for world in &worlds[..4] {
            sockets.push(Socket::open(heir.address, world, "").await);
        }
        let late = Served::new(Server::builder().nats(brokers.url())).await;
        until("it has half", async || late.server.list().len() == 4).await;
        assert!(worlds[..4].iter().all(|world| heir.server.get(world.strip_prefix("/worlds/").unwrap()).is_some()));
    });
}

#[test]
#[ignore = "needs nats-server"]
fn nothing_is_answered_as_done_while_nats_is_away_and_all_goes_on_when_it_returns() {
    run(async {
        let mut brokers = Brokers::start(1, "").await;
        let nodes = [Node::start(&brokers.url(), &[]).await, Node::start(&brokers.url(), &[]).await];
        let mut client = nodes[0].client().await;
        let worlds = [client.create(balls(1)).await, client.create(balls(1)).await, client.create(balls(1)).await];
        brokers.kill(0);
        let actions = worlds.each_ref().map(|world| format!("{world}/actions"));
        let refused = async |node: &Node, path: &str| {
            let mut client = node.client().await;
            client.headers.push(("idempotency-key", "blow".to_owned()));
            let answer = client.send("POST", path, blow(0).to_string()).await;
            answer.is_error(503, "");
            assert_eq!(answer.headers["retry-after"], "1");
        };
        futures_util::future::join_all(nodes.iter().flat_map(|node| actions.iter().map(|path| refused(node, path))))
            .await;
        client.send("GET", "/health", ()).await.is_error(503, "lease");

        brokers.revive(0).await;
        for (world, path) in worlds.iter().zip(&actions) {
            insist(|| nodes[1].address, "blow", "POST", path, &blow(0).to_string()).await.json(200);
            assert_eq!(client.step(world, 1).await["bodies"]["0"]["velocity"][0], 1.0);
        }
        assert_eq!(nodes[0].figure("takeovers").await + nodes[1].figure("takeovers").await, 0);
    });
}
