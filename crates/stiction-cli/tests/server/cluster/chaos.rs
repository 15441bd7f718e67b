//! Every kind of fault, under load.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use futures_util::future::join_all;
use nix::sys::signal::Signal;
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use serde_json::{Value, json};
use stiction::{Command, Coordinator, SceneFile};
use tokio::time::sleep;

use super::nats::Brokers;
use super::nodes::{Node, balls, blow, insist};
use crate::fixture::{run_alone, until};

const WORLDS: usize = 300;
const CLIENTS: usize = 8;

/// What the clients were told of one world.
#[derive(Default)]
struct Told {
    /// Each one's frame and ball.
    blows: Vec<(u64, usize)>,
    stepped: u64,
    hashes: Vec<(u64, Value)>,
}

struct Shared {
    addresses: Mutex<Vec<SocketAddr>>,
    worlds: Vec<(String, Mutex<Told>)>,
    is_over: AtomicBool,
}

/// One in ten plays, and the rest are stepped.
fn plays(world: usize) -> bool {
    world.is_multiple_of(10)
}

impl Shared {
    async fn ask(&self, random: &mut StdRng, method: &str, path: &str, body: Value) -> Value {
        let key = random.random::<u128>().to_string();
        let pick = || self.addresses.lock().unwrap()[random.random_range(0..3)];
        insist(pick, &key, method, path, &body.to_string()).await.json(200)
    }

    async fn pester(&self, client: usize) {
        let mut random = StdRng::seed_from_u64(client as u64);
        while !self.is_over.load(Relaxed) {
            let number = random.random_range(0..WORLDS);
            let (world, told) = &self.worlds[number];
            let (method, route, body) = match random.random_range(0..4) {
                0 => ("GET", "", json!({})),
                1 if !plays(number) => ("POST", "/step", json!({"frames": 2})),
                _ => ("POST", "/actions", blow(client)),
            };
            let mut answer = self.ask(&mut random, method, &format!("{world}{route}"), body).await;
            {
                let (frame, mut told) = (answer["frame"].as_u64().unwrap(), told.lock().unwrap());
                told.stepped += if route == "/step" { 2 } else { 0 };
                match route {
                    "/actions" => told.blows.push((frame, client)),
                    _ => told.hashes.push((frame, answer["state_hash"].take())),
                }
            }
            sleep(Duration::from_millis(10)).await;
        }
    }
}

/// Two writers would have given two histories, and so some hash that this one does not have.
async fn assert_replays(world: &str, told: Told) {
    let solo = Coordinator::start(SceneFile::parse("scene", balls(CLIENTS)).unwrap().scene().unwrap()).unwrap();
    let timed = |(frame, ball): &(u64, usize)| {
        Command::from_json(&blow(*ball).to_string()).unwrap().at((frame - 1) as f64 / 60.0)
    };
    solo.send(told.blows.iter().map(timed)).await.unwrap();
    let mut hashes = BTreeMap::<u64, Vec<Value>>::new();
    told.hashes.into_iter().for_each(|(frame, hash)| hashes.entry(frame).or_default().push(hash));
    for (frame, hashes) in hashes {
        let expected = stiction::json::hash(solo.step(frame - solo.status().frame).await.unwrap().state_hash());
        assert!(hashes.iter().all(|hash| *hash == expected), "{world} in frame {frame}: {hashes:?}, not {expected}");
    }
    solo.shutdown().await;
}

#[test]
#[ignore = "needs nats-server"]
fn no_fault_loses_an_answered_command_or_applies_one_twice() {
    run_alone(async {
        let mut brokers = Brokers::start(3, "").await;
        let links = join_all((0..3).map(|number| brokers.link(number))).await;
        let start = async |number: usize| Node::start(&links[number].url, &["--checkpoint-seconds", "15"]).await;
        let mut nodes = join_all((0..3).map(start)).await;
        let addresses = Mutex::new(nodes.iter().map(|node| node.address).collect());
        let (mut shared, mut random) =
            (Shared { addresses, worlds: Vec::new(), is_over: false.into() }, StdRng::seed_from_u64(99));
        for number in 0..WORLDS {
            let made =
                insist(|| nodes[number % 3].address, &number.to_string(), "POST", "/worlds", &balls(CLIENTS)).await;
            let world = format!("/worlds/{}", made.json(201)["id"].as_str().unwrap());
            if plays(number) {
                shared.ask(&mut random, "POST", &format!("{world}/play"), json!({})).await;
            }
            shared.worlds.push((world, Mutex::default()));
        }

        let settle = async |node: &Node, count: u64| {
            let is_settled = async || {
                let figures = node.client().await.get("/statistics").await;
                figures["nodes"] == count && figures["unowned_worlds"] == 0 && figures["lease_held"] == 1
            };
            until("every world has a node", is_settled).await;
            sleep(Duration::from_secs(1)).await;
        };
        let faults = async {
            settle(&nodes[0], 3).await;
            nodes[0].signal(Signal::SIGKILL);
            settle(&nodes[1], 2).await;
            nodes[0] = start(0).await;
            shared.addresses.lock().unwrap()[0] = nodes[0].address;

            nodes[1].signal(Signal::SIGSTOP);
            settle(&nodes[0], 2).await;
            nodes[1].signal(Signal::SIGCONT);
            settle(&nodes[1], 3).await;

            links[2].is_cut.send_replace(true);
            settle(&nodes[0], 2).await;
            links[2].is_cut.send_replace(false);
            settle(&nodes[2], 3).await;

            let leader = brokers.stream("journal").await["cluster"]["leader"].as_str().unwrap()[1..].parse().unwrap();
            brokers.kill(leader);
            sleep(Duration::from_secs(5)).await;
            settle(&nodes[0], 3).await;
            brokers.revive(leader).await;

            assert!(nodes.remove(0).terminate().await);
            nodes.insert(0, start(0).await);
            shared.addresses.lock().unwrap()[0] = nodes[0].address;
            settle(&nodes[0], 3).await;
            shared.is_over.store(true, Relaxed);
        };
        tokio::join!(faults, join_all((0..CLIENTS).map(|client| shared.pester(client))));
        assert!(nodes[1].figure("leases_lost").await > 0 && nodes[2].figure("leases_lost").await > 0);

        let mut answered = 0;
        for (number, (world, told)) in shared.worlds.iter().enumerate() {
            let (status, mut told) = (
                shared.ask(&mut random, "GET", &format!("{world}/status"), json!({})).await,
                std::mem::take(&mut *told.lock().unwrap()),
            );
            assert!(
                if plays(number) { status["state"] == "playing" } else { status["frame"] == told.stepped },
                "{status}"
            );
            shared.ask(&mut random, "POST", &format!("{world}/pause"), json!({})).await;
            let mut last = shared.ask(&mut random, "POST", &format!("{world}/step"), json!({"frames": 1})).await;
            told.hashes.push((last["frame"].as_u64().unwrap(), last["state_hash"].take()));
            answered += told.blows.len();
            assert_replays(world, told).await;
        }
        assert!(answered > WORLDS, "{answered}");
        assert_eq!(nodes[0].figure("cluster_worlds").await, WORLDS as u64);
    });
}
