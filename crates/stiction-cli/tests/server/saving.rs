//! The state directory.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::time::Duration;

use serde_json::json;
use stiction::Coordinator;
use stiction_server::{Builder, Limits, Server};
use tempfile::tempdir;

use crate::client::id_of;
use crate::fixture::{SCENE, Served, run, scene, solo_hash, until};

/// It saves only when it is told to.
pub fn keeping(folder: &Path) -> Builder {
    Server::builder().state_dir(folder).checkpoint_interval(Duration::from_secs(3600))
}

pub fn files(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap).filter(|entry| entry.file_name() != "server.lock");
    entries.map(|entry| (entry.file_name().into_string().unwrap(), fs::read(entry.path()).unwrap())).collect()
}

#[test]
fn worlds_come_back_with_their_waiting_actions_and_first_states() {
    run(async {
        let folder = tempdir().unwrap();
        let served = Served::new(keeping(folder.path())).await;
        let (mut client, world) = served.with_world().await;
        assert_eq!(files(folder.path()).len(), 2, "it is saved before its creation is answered");
        assert!(keeping(folder.path()).build().await.unwrap_err().to_string().contains("another server"));
        client.step(&world, 10).await;
        for _ in 0..3 {
            served.server.save().await.unwrap();
        }
        assert_eq!(client.get("/statistics").await["saves"], 1, "only a change is written");
        client.post(&format!("{world}/actions"), json!({"body": "crate", "impulse": [0, 0, 3]})).await;
        served.server.shutdown().await.unwrap();

        let mut client = Served::new(keeping(folder.path())).await.client().await;
        let pushed = scene().action(10.0 / 60.0, "crate", stiction::Action::impulse([0.0, 0.0, 3.0]));
        assert_eq!(client.step(&world, 10).await["state_hash"], solo_hash(pushed, 20).await);
        client.post(&format!("{world}/reset"), json!({})).await;
        assert_eq!(client.step(&world, 20).await["state_hash"], solo_hash(scene(), 20).await);
    });
}

#[test]
fn a_checkpoint_never_brings_back_a_deleted_world() {
    run(async {
        let folder = tempdir().unwrap();
        let served = Served::new(keeping(folder.path()).checkpoint_interval(Duration::ZERO)).await;
        for _ in 0..20 {
            let (mut client, world) = served.with_world().await;
            let saves = client.get("/statistics").await["saves"].take();
            client.post(&format!("{world}/play"), json!({"speed": 1000})).await;
            until("it was being saved", async || client.get("/statistics").await["saves"] != saves).await;
            client.delete(&world).await;
            assert!(files(folder.path()).is_empty());
        }
        served.server.shutdown().await.unwrap();
        assert!(files(folder.path()).is_empty());
    });
}

#[test]
fn bad_files_are_named_and_never_touched() {
    run(async {
        let folder = tempdir().unwrap();
        let whole = Coordinator::start(scene()).unwrap().snapshot().await.unwrap().as_bytes().to_vec();
        let changed = |place: usize| {
            let mut bytes = whole.clone();
            bytes[place] ^= 0x40;
            bytes
        };
        let bad = [
            ("cut", whole[..whole.len() / 2].to_vec(), "cut short"),
            ("empty", Vec::new(), "cut short"),
            ("corrupt", changed(whole.len() / 2), "checksum"),
            ("newer", changed(12), "newer release"),
        ];
        let write = |name: &str, bytes: &[u8]| fs::write(folder.path().join(name), bytes).unwrap();
        bad.iter().for_each(|(id, bytes, _)| write(&format!("{id}.snapshot"), bytes));
        write("cut.first", &whole);
        write("half.first", &changed(99));
        write("notes.partial", b"someone else's");
        let before = files(folder.path());
        for name in ["good.snapshot", "half.snapshot", "young.first", "good.snapshot.partial"] {
            write(name, &whole);
        }

        let served = Served::new(keeping(folder.path())).await;
        let mut client = served.client().await;
        assert_eq!(
            (served.server.list(), served.server.unreadable().len()),
            (["good", "half", "young"].map(String::from).into(), 5)
        );
        assert_eq!(client.get("/worlds").await["unreadable"].as_array().unwrap().len(), 5);
        for (id, _, words) in bad {
            client.send("GET", &format!("/worlds/{id}"), ()).await.is_error(409, words);
            client.send("DELETE", &format!("/worlds/{id}"), ()).await.is_error(409, &format!("{id}.snapshot"));
            assert!(served.server.insert(id, Coordinator::start(scene()).unwrap()).await.is_err());
        }
        client.send("POST", "/worlds/half/reset", ()).await.is_error(409, "half.first");
        for world in ["/worlds/good", "/worlds/half", "/worlds/young"] {
            assert_eq!(client.step(world, 5).await["state_hash"], solo_hash(scene(), 5).await);
            served.server.save().await.unwrap();
            client.delete(world).await;
        }
        served.server.shutdown().await.unwrap();
        assert!(files(folder.path()) == before, "{:?}", files(folder.path()).keys());
    });
}

#[test]
fn a_world_past_a_lowered_limit_keeps_its_files() {
    run(async {
        let folder = tempdir().unwrap();
        let served = Served::new(keeping(folder.path())).await;
        served.with_world().await;
        served.server.shutdown().await.unwrap();
        let before = files(folder.path());
        for limits in [Limits::default().bodies(1), Limits::default().worlds(0)] {
            let server = keeping(folder.path()).limits(limits).build().await.unwrap();
            assert_eq!((server.list().len(), server.unreadable().len()), (0, 1));
            server.shutdown().await.unwrap();
            assert!(files(folder.path()) == before);
        }
    });
}

#[test]
fn a_failed_save_is_told_and_tried_again() {
    run(async {
        let folder = tempdir().unwrap();
        let served = Served::new(keeping(folder.path())).await;
        let mut client = served.client().await;
        let world = client.create(SCENE).await;
        let (before, obstacle) =
            (files(folder.path()), folder.path().join(format!("{}.snapshot.partial", id_of(&world))));
        client.step(&world, 5).await;
        fs::create_dir(&obstacle).unwrap();
        assert!(served.server.save().await.unwrap_err().to_string().contains("cannot write"));
        assert_eq!(client.get("/statistics").await["failed_saves"], 1);
        fs::remove_dir(&obstacle).unwrap();
        assert!(before.iter().all(|(name, bytes)| files(folder.path())[name] == *bytes));
        served.server.save().await.unwrap();
        assert!(files(folder.path()).keys().eq(before.keys()) && files(folder.path()) != before);
    });
}
