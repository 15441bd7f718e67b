//! `stiction serve` as a process: its flags, its signals, being killed, and a disk that is full.

use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddr;
use std::time::Duration;

use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use serde_json::{Value, json};
use stiction::{Command, Coordinator, Snapshot};
use tempfile::tempdir;

use crate::client::Client;
use crate::fixture::{SCENE, run, until};
use crate::process::{Process, stiction};
use crate::saving::files;

const CLIENTS: usize = 3;

/// Each client has a ball of 1 kg in free space, so that its speed counts the blows that it has had.
fn balls() -> String {
    let ball = |client: usize| json!({"name": client.to_string(), "shape": {"sphere": 1}, "mass": 1, "position": [0, 9 * client, 0]});
    json!({"world": {"gravity": [0, 0, 0]}, "bodies": (0..CLIENTS).map(ball).collect::<Value>()}).to_string()
}

fn blow(client: usize) -> String {
    json!({"body": client.to_string(), "impulse": [1, 0, 0]}).to_string()
}

/// What a client was told before the kill.
#[derive(Default)]
struct Told {
    /// The frame of each blow, and whether one more was sent.
    blows: Vec<u64>,
    is_unanswered: bool,
    /// Frames that were read or stepped to, with their hashes.
    hashes: BTreeMap<u64, Value>,
}

async fn pester(address: SocketAddr, world: &str, number: usize, seed: u64) -> Told {
    let (mut told, mut random) = (Told::default(), StdRng::seed_from_u64(seed));
    let Ok(mut client) = Client::new(address).await else { return told };
    loop {
        let (method, route, body) = match random.random_range(0..4) {
            0 => ("GET", "", String::new()),
            1 => ("POST", "/step", json!({"frames": 2}).to_string()),
            _ => ("POST", "/actions", blow(number)),
        };
        let Ok(answer) = client.try_send(method, &format!("{world}{route}"), body).await else {
            return Told { is_unanswered: route == "/actions", ..told };
        };
        let mut answer = answer.json(200);
        match (answer["frame"].as_u64().unwrap(), route) {
            (frame, "/actions") => told.blows.push(frame),
            (frame, _) => drop(told.hashes.insert(frame, answer["state_hash"].take())),
        }
    }
}

/// A copy of the world that gets each blow in the frame that its answer named.
async fn replayed(start: &Snapshot, told: &[Told]) -> Coordinator {
    let solo = Coordinator::restore(start).unwrap();
    for (number, told) in told.iter().enumerate() {
        let timed = |frame: &u64| Command::from_json(&blow(number)).unwrap().at((frame - 1) as f64 / 60.0);
        solo.send(told.blows.iter().map(timed)).await.unwrap();
    }
    solo
}

/// Worlds are made and removed meanwhile, so that the kill finds those under way too.
async fn churn(address: SocketAddr, [kept, deleted]: [&mut BTreeSet<String>; 2]) -> Option<()> {
    let mut client = Client::new(address).await.ok()?;
    loop {
        let made = client.try_send("POST", "/worlds", SCENE).await.ok()?.json(201)["id"].as_str()?.to_owned();
        client.try_send("POST", &format!("/worlds/{made}/step"), r#"{"frames": 1}"#).await.ok()?;
        kept.insert(made);
        if let Some(id) = (kept.len() > 2).then(|| kept.pop_first()).flatten() {
            assert_eq!(client.try_send("DELETE", &format!("/worlds/{id}"), ()).await.ok()?.status, 204);
            deleted.insert(id);
        }
    }
}

#[test]
fn a_kill_at_any_moment_loses_no_answered_command_and_applies_none_twice() {
    run(async {
        let (folder, mut random) = (tempdir().unwrap(), StdRng::seed_from_u64(5));
        let mut process = Process::start(folder.path(), "1000");
        let world = process.client().await.create(balls()).await;
        let (mut kept, mut deleted, mut answered) = (BTreeSet::new(), BTreeSet::new(), 0);
        for round in 0..200 {
            let (address, mut client) = (process.address, process.client().await);
            if round % 25 == 0 {
                client.post(&format!("{world}/reset"), json!({})).await;
            }
            let start = Snapshot::from_bytes(client.send("GET", &format!("{world}/snapshot"), ()).await.bytes).unwrap();
            if round % 2 == 0 {
                client.post(&format!("{world}/play"), json!({"speed": 10})).await;
            }
            let delay = Duration::from_micros(random.random_range(0..60_000));
            let kill = tokio::task::spawn_blocking(move || (std::thread::sleep(delay), drop(process)));
            let clients = futures_util::future::join_all(
                (0..CLIENTS).map(|number| pester(address, &world, number, random.random())),
            );
            let (mut told, ..) = tokio::join!(clients, churn(address, [&mut kept, &mut deleted]), kill);

            process = Process::start(folder.path(), ["0.001", "0.02", "1000"][round % 3]);
            let mut client = process.client().await;
            let (back, listed) = (client.get(&world).await, client.get("/worlds").await);
            let ids = listed["worlds"].as_array().unwrap().iter().map(|world| world["id"].as_str().unwrap().to_owned());
            let ids: BTreeSet<_> = ids.collect();
            assert!(kept.is_subset(&ids) && deleted.is_disjoint(&ids) && listed["unreadable"] == json!([]), "{listed}");
            for id in ids.difference(&kept).filter(|id| !world.ends_with(*id)) {
                client.delete(&format!("/worlds/{id}")).await;
            }

            // A blow with no answer may have been taken. The ball's lead over one without it then tells in which frame.
            let (frame, after) = (back["frame"].as_u64().unwrap(), client.step(&world, 1).await);
            let without = replayed(&start, &told).await.step(frame + 1 - start.frame()).await.unwrap();
            for (number, told) in told.iter_mut().enumerate() {
                let (ball, without) =
                    (&after["bodies"][number.to_string()], without.body(&number.to_string()).unwrap());
                let more = (ball["velocity"][0].as_f64().unwrap() - without.velocity().x).round();
                assert!(more == 0.0 || more == 1.0 && told.is_unanswered, "round {round}: {more} blows more");
                let lead = (60.0 * (ball["position"][0].as_f64().unwrap() - without.position().x)).round() as u64;
                answered += told.blows.len();
                told.blows.extend((more == 1.0).then(|| frame + 2 - lead));
            }
            let (solo, named) = (replayed(&start, &told).await, told.iter().flat_map(|told| &told.hashes));
            let later = frame + 1;
            let ends = [(&frame, &back["state_hash"]), (&later, &after["state_hash"])];
            for (named, hash) in named.collect::<BTreeMap<_, _>>().into_iter().chain(ends) {
                let frames = named.checked_sub(solo.status().frame).expect("it is back before a frame that was named");
                let expected = stiction::json::hash(solo.step(frames).await.unwrap().state_hash());
                assert_eq!(*hash, expected, "round {round}, frame {named}");
            }
        }
        assert!(answered > 200 && !deleted.is_empty(), "{answered}");
    });
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_refuses_commands_and_steps_with_no_effect_until_there_is_room() {
    run(async {
        let folder = tempdir().unwrap();
        let process = Process::start(folder.path(), "1000");
        let limit = |bytes| {
            rlimit::prlimit(process.child.id() as i32, rlimit::Resource::FSIZE, Some((bytes, rlimit::INFINITY)), None)
        };
        let mut client = process.client().await;
        let world = client.create(balls()).await;
        let (actions, step, reset) = ["actions", "step", "reset"].map(|route| format!("{world}/{route}")).into();
        limit(1000).unwrap();
        let (mut frames, mut blows) = (0, 0);
        while client.send("POST", &step, r#"{"frames": 1}"#).await.status == 200 {
            frames += 1;
        }
        while client.send("POST", &actions, blow(0)).await.status == 200 {
            blows += 1;
        }
        let before = files(folder.path());
        limit(before.values().map(Vec::len).min().unwrap() as u64 + 5).unwrap();
        for (route, body) in [(&actions, blow(0)), (&step, r#"{"frames": 1}"#.into()), (&reset, String::new())] {
            client.send("POST", route, body).await.is_error(507, "cannot write");
        }
        assert!(files(folder.path()) == before && client.get(&world).await["frame"] == frames);

        limit(rlimit::INFINITY).unwrap();
        let stepped = client.step(&world, 1).await;
        assert_eq!(stepped["bodies"]["0"]["velocity"][0], f64::from(blows));
        drop(process);
        let process = Process::start(folder.path(), "1000");
        assert_eq!(process.client().await.get(&world).await["state_hash"], stepped["state_hash"]);
    });
}

#[cfg(unix)]
#[test]
fn a_signal_saves_everything_and_the_hash_is_that_of_run() {
    use nix::sys::signal::{Signal, kill};
    run(async {
        let folder = tempdir().unwrap();
        std::fs::write(folder.path().join("bad.snapshot"), "nonsense").unwrap();
        let mut process = Process::start(folder.path(), "1000");
        let world = process.client().await.create_at("/scenes/1-impulse/worlds", ()).await;
        for signal in [Signal::SIGTERM, Signal::SIGINT, Signal::SIGHUP] {
            let mut client = process.client().await;
            client.step(&world, 20).await;
            kill(nix::unistd::Pid::from_raw(process.child.id() as i32), signal).unwrap();
            until("it ended", async || process.child.try_wait().unwrap().is_some()).await;
            assert!(process.child.wait().unwrap().success());
            let errors = std::io::read_to_string(process.child.stderr.take().unwrap()).unwrap();
            assert!(errors.contains("bad.snapshot: this is not a snapshot"), "{errors}");
            process = Process::start(folder.path(), "1000");
        }
        let printed =
            String::from_utf8(stiction(&["run", "1-impulse", "--seconds", "1", "--json"]).output().unwrap().stdout)
                .unwrap();
        let summary: Value = serde_json::from_str(printed.lines().last().unwrap()).unwrap();
        assert_eq!(process.client().await.get(&world).await["state_hash"], summary["summary"]["state_hash"]);
    });
}

#[test]
fn it_refuses_to_start_where_it_should_not() {
    run(async {
        let folder = tempdir().unwrap();
        let process = Process::start(folder.path(), "1000");
        let port = process.address.port().to_string();
        for (arguments, code, words) in [
            (&["--port", "0", "--host", "0.0.0.0"][..], 2, "needs --token"),
            (&["--port", "0", "--token", ""], 2, "a token must be"),
            (&["--port", "0", "--allow-origin", "app.example"], 2, "not an origin"),
            (&["--port", "0", "--checkpoint-seconds", "1"], 2, "--state-dir"),
            (&["--port", "0", "--state-dir", folder.path().to_str().unwrap()], 1, "another server"),
            (&["--port", &port], 1, "cannot listen on"),
        ] {
            let output = stiction(&["serve"]).args(arguments).output().unwrap();
            let errors = String::from_utf8(output.stderr).unwrap();
            assert!(output.status.code() == Some(code) && errors.contains(words), "{arguments:?}: {errors}");
        }
    });
}
