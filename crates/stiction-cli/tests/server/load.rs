//! Many worlds, and many clients. Each step waits for the last, so no outcome depends on the machine's speed.

use std::collections::HashSet;
use std::time::Duration;

use futures_util::future::join_all;
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use serde_json::json;
use stiction::{Body, Crowd, CrowdKind, Scene};
use stiction_server::Limits;
use tokio::runtime::Handle;

use crate::ALLOCATOR;
use crate::fixture::{Served, run_alone, solo_hash, until};
use crate::socket::{Mirror, Socket};

const PATIENT: Duration = Duration::from_secs(3600);

/// The ground, and 19 boxes that slide on it and on each other.
fn twenty_bodies(seed: u64) -> Scene {
    let mut random = StdRng::seed_from_u64(seed);
    (0..19).fold(Scene::new().with(Body::ground()), |scene, index| {
        let place = [3.0 * f64::from(index / 2), 0.25 + 0.5 * f64::from(index % 2), 0.0];
        scene.with(Body::cuboid([1.0, 0.5, 1.0]).at(place).velocity([
            random.random_range(-1.0..1.0),
            0.0,
            random.random(),
        ]))
    })
}

#[test]
fn a_thousand_worlds_match_their_solo_runs_and_leave_nothing() {
    const FRAMES: u64 = 8;
    run_alone(async {
        let served = Served::within(Limits::default().patience(PATIENT)).await;
        let tasks = || Handle::current().metrics().num_alive_tasks();
        let idle_tasks = tasks();
        // Gives the bytes in use with all of them there.
        let round = async |count: usize| {
            let mut worlds = Vec::new();
            for seed in 0..count as u64 {
                let mut client = served.client().await;
                worlds.push((client.create(twenty_bodies(seed).to_json().unwrap()).await, client));
            }
            let stepped =
                worlds.iter_mut().map(async |(world, client)| client.step(world, FRAMES).await["state_hash"].take());
            let (hashes, busy) = (join_all(stepped).await, ALLOCATOR.allocated());
            assert!(tasks() > 20 * count);
            join_all(worlds.iter_mut().map(|(world, client)| client.delete(world))).await;
            for (seed, hash) in (0..).zip(&hashes) {
                assert_eq!(*hash, solo_hash(twenty_bodies(seed), FRAMES).await, "world {seed}");
            }
            assert_eq!(hashes.iter().collect::<HashSet<_>>().len(), count);
            drop(worlds);
            until("every task ended", async || tasks() == idle_tasks).await;
            busy
        };
        // Whatever is made once is made here.
        round(10).await;
        let before = ALLOCATOR.allocated();
        let busy = round(1000).await;
        // The runtime frees closed sockets' entries only when it next polls.
        let is_freed = async || ALLOCATOR.allocated() < before + 100_000;
        until("under 100 bytes were left for each world", is_freed).await;
        println!("bytes: {before} before, {busy} with the worlds, {} after", ALLOCATOR.allocated());
        assert!(busy > before + 10_000_000);
    });
}

#[test]
fn two_hundred_clients_miss_nothing_while_some_stall_or_are_cut_off() {
    const BACKLOG: u64 = 16;
    const ROUNDS: u64 = 25;
    const QUERY: &str = "format=binary";
    run_alone(async {
        let served = Served::within(Limits::default().patience(PATIENT).backlog(BACKLOG as usize)).await;
        let mut client = served.client().await;
        let world =
            client.create(Crowd::new(CrowdKind::Sliders, 1000).seconds(10.0).scene().unwrap().to_json().unwrap()).await;
        let open = async |count: usize, query: &str| {
            let mut sockets = Vec::new();
            for _ in 0..count {
                let (mut socket, mut mirror) = (Socket::open(served.address, &world, query).await, Mirror::default());
                mirror.apply(&socket.binary().await);
                sockets.push((socket, mirror));
            }
            sockets
        };
        // Half of the stalled ones stop reading, and half stop acknowledging.
        let (mut reading, mut unread) = (open(180, QUERY).await, open(10, QUERY).await);
        let mut unacknowledged = open(10, &format!("{QUERY}&window=1")).await;
        let mut memory = Vec::new();
        for round in 0..ROUNDS {
            // Dropped with frames unread, which resets the connection.
            let cut_off = (round < 10).then(|| reading.pop());
            client.step(&world, BACKLOG).await;
            drop(cut_off);
            for number in round * BACKLOG + 1..=(round + 1) * BACKLOG {
                let frames = join_all(reading.iter_mut().map(|(socket, _)| socket.binary())).await;
                assert_eq!((frames[0].frame(), frames[0].missed()), (number, 0));
                assert!(frames[0].counts()[0] >= 1000, "all are moving");
                assert!(frames.iter().all(|frame| frame.0 == frames[0].0));
                reading[0].1.apply(&frames[0]);
            }
            memory.push(ALLOCATOR.allocated());
        }
        // Frames kept for the stalled would add 80 MB over these rounds, and their bytes alone 8 MB.
        let (settled, last) = (&memory[10..13], &memory[memory.len() - 3..]);
        println!("bytes after each round: {memory:?}");
        assert!(*last.iter().min().unwrap() < settled.iter().max().unwrap() + 1_000_000, "{memory:?}");
        let (statistics, frames) = (client.get("/statistics").await, ROUNDS * BACKLOG);
        assert!(statistics["frames_encoded"].as_u64().unwrap() < 2 * frames, "{statistics}");
        until("those cut off had gone", async || client.get("/statistics").await["sockets"] == 190).await;

        let expected = Mirror::afresh(served.address, &world, QUERY).await;
        assert!(reading[0].1 == expected);
        for (socket, mirror) in unread.iter_mut().chain(&mut unacknowledged) {
            let (mut number, mut missed) = (0, 0);
            socket.send(json!({"type": "ack"})).await;
            while number < frames {
                let frame = socket.binary().await;
                assert_eq!(frame.frame(), number + frame.missed() + 1);
                (number, missed) = (frame.frame(), missed + frame.missed());
                mirror.apply(&frame);
            }
            assert!(missed > 0 && *mirror == expected, "one that stalled is told what it missed, and catches up");
        }
    });
}
