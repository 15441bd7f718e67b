//! `stiction serve` as a process: its flags, its signals, and being killed.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::net::SocketAddr;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use serde_json::{Value, json};
use stiction::{Coordinator, Crowd, CrowdKind, Snapshot};
use tempfile::tempdir;

use crate::client::{Client, id_of};
use crate::fixture::{SCENE, run, until};
use crate::saving::files;

fn stiction(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_stiction"));
    command.args(arguments).env_remove("RUST_LOG").env_remove("STICTION_TOKEN");
    command
}

/// It is killed when this is dropped.
struct Process {
    child: Child,
    address: SocketAddr,
}

impl Process {
    fn start(folder: &Path, interval: &str) -> Self {
        let mut command = stiction(&["serve", "--port", "0", "--threads", "1", "--checkpoint-seconds", interval]);
        let mut child =
            command.arg("--state-dir").arg(folder).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { child, address: line.strip_prefix("Listening on http://").unwrap().parse().unwrap() }
    }

    async fn client(&self) -> Client {
        Client::new(self.address).await.unwrap()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}

#[test]
fn a_restart_after_a_kill_at_any_moment_opens_the_last_whole_checkpoint() {
    run(async {
        let (folder, mut random) = (tempdir().unwrap(), StdRng::seed_from_u64(5));
        let scene = Crowd::new(CrowdKind::Sliders, 200).seconds(100.0).scene().unwrap();
        let solo = Coordinator::start(scene.clone()).unwrap();
        let mut process = Process::start(folder.path(), "0.001");
        let world = process.client().await.create(scene.to_json().unwrap()).await;
        let path = folder.path().join(format!("{}.snapshot", id_of(&world)));
        let on_disk = || Snapshot::from_bytes(std::fs::read(&path).unwrap()).unwrap().frame();
        let (mut kept, mut deleted) = (BTreeSet::new(), BTreeSet::new());
        for _ in 0..12 {
            let (mut client, before) = (process.client().await, on_disk());
            client.post(&format!("{world}/play"), json!({"speed": 10})).await;
            until("a checkpoint was written", async || on_disk() > before).await;
            // Worlds are made and removed meanwhile, so that the kill finds those under way too.
            let churn = async {
                loop {
                    let made = client.try_send("POST", "/worlds", SCENE).await.ok()?.json(201)["id"].take();
                    kept.insert(made.as_str()?.to_owned());
                    if let Some(id) = (kept.len() > 2).then(|| kept.pop_first()).flatten() {
                        assert_eq!(client.try_send("DELETE", &format!("/worlds/{id}"), ()).await.ok()?.status, 204);
                        deleted.insert(id);
                    }
                }
            };
            let delay = Duration::from_micros(random.random_range(0..40_000));
            let kill = tokio::task::spawn_blocking(move || (std::thread::sleep(delay), drop(process)));
            let (_, _): (Option<()>, _) = tokio::join!(churn, kill);

            let saved = on_disk();
            let idle = Process::start(folder.path(), "1000");
            assert!(files(folder.path()).keys().all(|name| !name.ends_with(".partial")));
            let mut client = idle.client().await;
            let (frame, listed) = (client.get(&world).await, client.get("/worlds").await);
            let expected = solo.step(saved - solo.status().frame).await.unwrap().state_hash();
            assert_eq!((&frame["frame"], &frame["state_hash"]), (&json!(saved), &json!(format!("{expected:016x}"))));
            let ids = listed["worlds"].as_array().unwrap().iter().map(|world| world["id"].as_str().unwrap().to_owned());
            let ids: BTreeSet<_> = ids.collect();
            assert!(kept.is_subset(&ids) && deleted.is_disjoint(&ids) && listed["unreadable"] == json!([]), "{listed}");
            drop(idle);
            process = Process::start(folder.path(), "0.001");
        }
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
        for signal in [Signal::SIGTERM, Signal::SIGINT] {
            let mut client = process.client().await;
            client.step(&world, 30).await;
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
