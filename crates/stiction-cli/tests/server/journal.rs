//! A world's journal as a restart finds it, and worlds beside one that is in a long frame.

use std::fs;
use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;

use serde_json::{Value, json};
use stiction::{Behaviour, Context, Coordinator};
use stiction_server::Server;
use tempfile::{TempDir, tempdir};

use crate::client::id_of;
use crate::fixture::{SCENE, Served, run, scene, until};
use crate::saving::{files, keeping};
use crate::socket::Socket;

/// The files as a kill would leave them now.
pub fn copy(folder: &Path) -> TempDir {
    let copy = tempdir().unwrap();
    files(folder).into_iter().for_each(|(name, bytes)| fs::write(copy.path().join(name), bytes).unwrap());
    copy
}

pub async fn restarted(folder: &Path, path: &str) -> Value {
    Served::new(keeping(folder)).await.client().await.get(path).await
}

fn push() -> Value {
    json!({"body": "crate", "impulse": [0, 0, 3]})
}

#[test]
fn a_torn_last_record_is_dropped_and_a_corrupt_earlier_one_is_named_and_kept() {
    run(async {
        let folder = tempdir().unwrap();
        let (mut client, world) = Served::new(keeping(folder.path())).await.with_world().await;
        client.post(&format!("{world}/actions"), push()).await;
        let earlier = client.step(&world, 5).await;
        client.step(&world, 5).await;
        let name = format!("{}.journal", id_of(&world));
        let whole = fs::read(folder.path().join(&name)).unwrap();
        let last = whole[..whole.len() - 1].iter().rposition(|byte| *byte == b'\n').unwrap() + 1;

        let zeros = [&whole[..last + 4], &[0; 99][..]].concat();
        for torn in [&whole[..whole.len() - 1], &whole[..last + 1], &zeros] {
            let copy = copy(folder.path());
            fs::write(copy.path().join(&name), torn).unwrap();
            assert_eq!(restarted(copy.path(), &world).await["state_hash"], earlier["state_hash"]);
            assert_eq!(fs::read(copy.path().join(&name)).unwrap(), whole[..last]);
        }
        let (twice, mut spoilt) = (copy(folder.path()), whole[..whole.len() - 1].to_vec());
        spoilt[last - 3] ^= 1;
        fs::write(twice.path().join(&name), spoilt).unwrap();
        assert_eq!(keeping(twice.path()).build().await.unwrap().unreadable().len(), 1);
        for place in 0..last {
            let (copy, mut spoilt) = (copy(folder.path()), whole.clone());
            spoilt[place] ^= 1;
            fs::write(copy.path().join(&name), spoilt).unwrap();
            let (before, server) = (files(copy.path()), keeping(copy.path()).build().await.unwrap());
            assert!(server.list().is_empty() && server.unreadable()[0].to_string().contains(&name), "at {place}");
            server.shutdown().await.unwrap();
            assert!(files(copy.path()) == before);
        }
    });
}

#[test]
fn a_reset_a_hand_and_the_hosts_own_commands_outlast_a_kill() {
    run(async {
        let folder = tempdir().unwrap();
        let hook =
            |_, world: Coordinator| async move { world.body("crate").await?.impulse([0.0, 1.0, 0.0]).await.map(drop) };
        let served = Served::new(keeping(folder.path()).prepare(hook)).await;
        let (mut client, world) = served.with_world().await;
        client.step(&world, 30).await;
        served.server.save().await.unwrap();
        client.post(&format!("{world}/reset"), json!({})).await;
        let mut socket = Socket::open(served.address, &world, "").await;
        socket.order(json!({"type": "grab", "hand": "left", "body": "crate", "force": 90})).await;
        socket.order(json!({"type": "move", "id": 1, "hand": "left", "position": [0, 2, 0]})).await;
        let host = served.server.get(id_of(&world)).unwrap();
        host.body("crate").await.unwrap().impulse([1.0, 0.0, 0.0]).await.unwrap();
        host.step(9).await.unwrap();
        let read = client.get(&world).await;
        assert_eq!(restarted(copy(folder.path()).path(), &world).await, read);
    });
}

#[test]
fn a_journal_that_has_grown_is_cut_back_before_its_interval_has_passed() {
    run(async {
        let folder = tempdir().unwrap();
        let (mut client, world) = Served::new(keeping(folder.path())).await.with_world().await;
        let laden = json!({"at": 99, "add": {"shape": {"sphere": 1}, "data": "x".repeat(60_000)}});
        client.post(&format!("{world}/actions"), vec![laden; 80].into()).await;
        until("only the snapshots are left", async || fs::read_dir(folder.path()).unwrap().count() == 3).await;
        let waiting = restarted(copy(folder.path()).path(), &format!("{world}/actions")).await;
        assert_eq!(waiting["waiting"].as_array().unwrap().len(), 81);
    });
}

/// Holds its world in its third frame until the sender is dropped.
struct Stall(mpsc::Receiver<()>);

impl Behaviour for Stall {
    fn on_frame(&mut self, body: &mut Context<'_>) {
        if body.frame() == 3 {
            let _ = self.0.recv();
        }
    }
}

#[test]
fn worlds_in_a_long_frame_can_be_read_and_hold_up_no_other() {
    run(async {
        let folder = tempdir().unwrap();
        let served = Served::new(Server::builder().state_dir(folder.path()).checkpoint_interval(Duration::ZERO)).await;
        let (mut client, mut releases) = (served.client().await, Vec::new());
        for id in ["a", "b", "c", "d", "e"] {
            let world = Coordinator::builder().threads(1).watchdog(Duration::MAX).start(scene()).unwrap();
            let (release, stall) = mpsc::channel();
            world.body("crate").await.unwrap().attach("stall", Stall(stall)).await.unwrap();
            served.server.insert(id, world.clone()).await.unwrap();
            let last = client.step(&format!("/worlds/{id}"), 2).await;
            world.set_pace(stiction::Pace::flat_out()).await.unwrap();
            world.play().await.unwrap();
            assert_eq!(client.get(&format!("/worlds/{id}")).await["state_hash"], last["state_hash"]);
            client.get(&format!("/worlds/{id}/materials")).await;
            releases.push(release);
        }
        let (light, doomed) = (client.create(SCENE).await, client.create(SCENE).await);
        let (stepped, path) = (client.step(&light, 9).await, folder.path().join(format!("{}.snapshot", id_of(&light))));
        until("it was saved", async || stiction::Snapshot::from_bytes(fs::read(&path).unwrap()).unwrap().frame() == 9)
            .await;
        client.delete(&doomed).await;
        served.server.shutdown().await.unwrap();
        let mut client = Served::new(keeping(folder.path())).await.client().await;
        assert_eq!(client.get(&light).await["state_hash"], stepped["state_hash"]);
        assert_eq!(client.get("/worlds/e").await["frame"], 2);
    });
}

#[test]
fn a_long_frame_leaves_another_runtime_to_other_worlds() {
    run(async {
        let make = |()| tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let physics = [(); 2].map(make);
        let served = Served::new(Server::builder().runtimes(physics.iter().map(|one| one.handle().clone()))).await;
        let (mut client, heavy) = served.with_world().await;
        let (world, (_release, stall)) = (served.server.get(id_of(&heavy)).unwrap(), mpsc::channel());
        world.body("crate").await.unwrap().attach("stall", Stall(stall)).await.unwrap();
        client.step(&heavy, 2).await;
        world.set_pace(stiction::Pace::flat_out()).await.unwrap();
        world.play().await.unwrap();
        let light = client.create(SCENE).await;
        assert_eq!(client.step(&light, 60).await["frame"], 60);
        assert_eq!((world.status().frame, world.failure().is_some()), (2, false));
        physics.into_iter().for_each(tokio::runtime::Runtime::shutdown_background);
    });
}

#[test]
fn a_world_that_is_slow_to_come_back_holds_up_only_its_own_requests() {
    run(async {
        let folder = tempdir().unwrap();
        let mut client = Served::new(keeping(folder.path())).await.client().await;
        let (slow, quick) = (client.create(SCENE).await, client.create(SCENE).await);
        let (copy, gate, id) =
            (copy(folder.path()), std::sync::Arc::new(tokio::sync::Notify::new()), id_of(&slow).to_owned());
        let (waits, slow_id) = (gate.clone(), id.clone());
        let hook = move |id: String, _| {
            let waits = (id == slow_id).then(|| waits.clone());
            async move {
                if let Some(waits) = waits {
                    waits.notified().await;
                }
                Ok(())
            }
        };
        let served = Served::new(keeping(copy.path()).prepare(hook).replay_patience(Duration::ZERO)).await;
        let (mut client, mut other) = (served.client().await, served.client().await);
        let (waited, ()) = tokio::join!(other.get(&slow), async {
            assert_eq!(client.step(&quick, 3).await["frame"], 3);
            assert_eq!(client.get("/worlds").await["restoring"], json!([id]));
            gate.notify_one();
        });
        assert_eq!(waited["frame"], 0);
    });
}

#[test]
fn a_move_that_was_answered_is_in_the_journal() {
    run(async {
        let folder = tempdir().unwrap();
        let served = Served::new(keeping(folder.path())).await;
        let (_, world) = served.with_world().await;
        let mut socket = Socket::open(served.address, &world, "").await;
        socket.order(json!({"type": "grab", "hand": "a", "body": "crate", "force": 99})).await;
        socket.order(json!({"type": "move", "id": 1, "hand": "a", "position": [0, 7.25, 0]})).await;
        assert!(fs::read_to_string(folder.path().join(format!("{}.journal", id_of(&world)))).unwrap().contains("7.25"));
    });
}
