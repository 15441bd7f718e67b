//! What NATS holds: large messages, trimming, and copies to and from a state directory.

use std::time::Duration;

use serde_json::{Value, json};
use stiction_server::Server;

use super::nats::Brokers;
use super::nodes::{Node, balls, blow, insist};
use crate::fixture::{Served, run, until};
use crate::process::stiction;

#[test]
#[ignore = "needs nats-server"]
fn what_is_larger_than_a_message_is_stored_and_passed_on_whole() {
    run(async {
        let brokers = Brokers::start(1, "max_payload: 8192").await;
        let owner = Node::start(&brokers.url(), &[]).await;
        let world = owner.client().await.create(balls(2000)).await;
        let other = Node::start(&brokers.url(), &[]).await;
        let mut client = other.client().await;
        client.post(&format!("{world}/actions"), (0..2000).map(blow).collect::<Value>()).await;
        let stepped = client.step(&world, 2).await;
        assert_eq!(stepped["bodies"]["1999"]["velocity"][0], 1.0);
        drop(owner);
        assert_eq!(
            insist(|| other.address, "read", "GET", &world, "").await.json(200)["state_hash"],
            stepped["state_hash"]
        );
    });
}

#[test]
#[ignore = "needs nats-server"]
fn a_journal_is_trimmed_behind_its_checkpoint_and_a_removed_world_leaves_nothing() {
    run(async {
        let brokers = Brokers::start(1, "").await;
        let served = Served::new(Server::builder().nats(brokers.url())).await;
        let (mut client, world) = served.with_world().await;
        let messages = async |stream| brokers.stream(stream).await["state"]["messages"].as_u64().unwrap();
        for _ in 0..3 {
            for _ in 0..10 {
                client.step(&world, 1).await;
            }
            served.server.save().await.unwrap();
        }
        // The first snapshot and the last have a chunk and a description each.
        until("it is trimmed", async || messages("journal").await == 1 && messages("OBJ_stiction_default").await == 4)
            .await;
        client.send("POST", "/worlds", "nonsense").await.is_error(400, "");
        client.delete(&world).await;
        assert_eq!((messages("journal").await, messages("OBJ_stiction_default").await), (0, 0));
        until("only the charter and a lease are left", async || messages("KV_stiction_default").await == 2).await;
    });
}

#[test]
#[ignore = "needs nats-server"]
fn frames_that_would_take_long_to_replay_call_for_a_checkpoint() {
    run(async {
        let brokers = Brokers::start(1, "").await;
        let served =
            Served::new(Server::builder().nats(brokers.url()).checkpoint_interval(Duration::from_secs(3600))).await;
        let mut client = served.client().await;
        let world = client.create(balls(500)).await;
        client.post(&format!("{world}/actions"), (0..500).map(blow).collect::<Value>()).await;
        let coordinator = served.server.get(world.strip_prefix("/worlds/").unwrap()).unwrap();
        while coordinator.status().busy_time < Duration::from_secs(3) {
            coordinator.step(10).await.unwrap();
        }
        until("it has a checkpoint", async || client.get("/statistics").await["saves"] != 0).await;
    });
}

#[test]
#[ignore = "needs nats-server"]
fn a_state_directory_goes_into_a_cluster_and_comes_out_again() {
    run(async {
        let (brokers, [before, after]) = (Brokers::start(1, "").await, [(); 2].map(|()| tempfile::tempdir().unwrap()));
        let copy = |verb: &str, folder: &tempfile::TempDir| {
            let output = stiction(&[verb, folder.path().to_str().unwrap(), "--nats", &brokers.url()]).output().unwrap();
            (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
        };
        let single = crate::process::Process::start(before.path(), "1000");
        let mut client = single.client().await;
        let world = client.create(balls(1)).await;
        client.post(&format!("{world}/actions"), blow(0)).await;
        let stepped = client.step(&world, 7).await;
        drop(single);
        assert!(copy("export", &after).1.contains("no cluster \"default\""));
        assert_eq!(copy("import", &before), (0, "Copied 1 of 1 worlds\n".to_owned()));

        let node = Node::start(&brokers.url(), &[]).await;
        let mut client = node.client().await;
        assert_eq!(client.get(&world).await["state_hash"], stepped["state_hash"]);
        client.post(&format!("{world}/actions"), blow(0)).await;
        let stepped = client.step(&world, 7).await;
        assert!(matches!(copy("import", &before), (1, text) if text.contains("already has a world")));
        assert_eq!(copy("export", &after).0, 0);
        assert!(matches!(copy("export", &after), (1, text) if text.contains("already has a world")));

        let mut client = Served::new(Server::builder().state_dir(after.path())).await.client().await;
        assert_eq!(client.get(&world).await["state_hash"], stepped["state_hash"]);
        assert_eq!(client.post(&format!("{world}/reset"), json!({})).await["frame"], 0);
    });
}

#[test]
#[ignore = "needs nats-server"]
fn trimmed_journals_outlast_a_crash_of_every_nats_server() {
    run(async {
        let mut brokers = Brokers::start(3, "").await;
        let node = Node::start(&brokers.url(), &["--checkpoint-seconds", "1"]).await;
        let (mut client, mut worlds) = (node.client().await, Vec::new());
        for _ in 0..10 {
            let world = client.create(balls(1)).await;
            client.post(&format!("{world}/actions"), blow(0)).await;
            worlds.push((client.step(&world, 5).await, world));
        }
        let removed = client.create(balls(1)).await;
        client.delete(&removed).await;
        until("all are trimmed", async || brokers.stream("journal").await["state"]["messages"] == 10).await;
        drop(node);
        (0..3).for_each(|number| brokers.kill(number));
        for number in 0..3 {
            brokers.revive(number).await;
        }
        let node = Node::start(&brokers.url(), &[]).await;
        for (stepped, world) in worlds {
            let read = insist(|| node.address, "read", "GET", &world, "").await.json(200);
            assert_eq!(read["state_hash"], stepped["state_hash"]);
        }
    });
}

#[test]
#[ignore = "needs nats-server"]
fn a_world_whose_journal_is_lost_says_so_and_keeps_its_checkpoints() {
    run(async {
        let brokers = Brokers::start(1, "").await;
        let mut node = Node::start(&brokers.url(), &[]).await;
        let world = node.client().await.create(balls(1)).await;
        assert!(node.terminate().await);
        brokers.lose("stiction_default_journal").await;
        for _ in 0..2 {
            node = Node::start(&brokers.url(), &[]).await;
            insist(|| node.address, "read", "GET", &world, "").await.is_error(409, "has lost a message");
            assert!(node.terminate().await);
        }
        assert_eq!(brokers.stream("OBJ_stiction_default").await["state"]["messages"], 2);
    });
}

#[test]
#[ignore = "needs nats-server"]
fn a_full_nats_refuses_a_new_world_and_a_removal_makes_room() {
    run(async {
        let brokers = Brokers::start(1, "jetstream { max_file_store: 600KB }").await;
        let node = Node::start(&brokers.url(), &["--checkpoint-seconds", "1000"]).await;
        let mut client = node.client().await;
        let (large, small) = (client.create(balls(300)).await, client.create(balls(1)).await);
        client.send("POST", "/worlds", balls(3000)).await.is_error(507, "storage is full");

        let (actions, blows) = (format!("{small}/actions"), vec![blow(0); 100]);
        let mut answered = 0.0;
        let refusal = loop {
            match client.send("POST", &actions, json!(blows).to_string()).await {
                answer if answer.status == 200 => answered += 100.0,
                answer => break answer,
            }
            client.send("POST", &format!("{small}/step"), "{}").await;
        };
        refusal.is_error(503, "storage is full");
        client.delete(&large).await;
        assert!(
            answered > 0.0 && client.step(&small, 1).await["bodies"]["0"]["velocity"][0].as_f64() >= Some(answered)
        );
    });
}
