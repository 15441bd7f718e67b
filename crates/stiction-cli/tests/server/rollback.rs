//! Rewinding a served world, with its sockets open and its journal kept.

use serde_json::json;
use stiction_server::{Access, Error, Server};
use tempfile::tempdir;

use crate::fixture::{Served, run};
use crate::journal::{copy, restarted};
use crate::saving::keeping;
use crate::socket::Socket;

#[test]
fn a_late_action_gives_the_hash_of_a_prompt_one_and_a_restart_finds_that() {
    run(async {
        let (folder, push) = (tempdir().unwrap(), json!({"body": "crate", "impulse": [0, 0, 3]}));
        let served = Served::new(keeping(folder.path())).await;
        let ((mut client, prompt), (_, world)) = (served.with_world().await, served.with_world().await);
        client.step(&prompt, 12).await;
        client.post(&format!("{prompt}/actions"), push.clone()).await;
        let [early, expected] = [client.step(&prompt, 3).await, client.step(&prompt, 15).await];

        client.send("POST", &format!("{world}/rewind"), r#"{"frame": 0}"#).await.is_error(400, "keeps no frames");
        assert_eq!(client.post(&format!("{world}/keep"), json!({"frames": 20})).await["earliest_frame"], 0);
        client.step(&world, 30).await;
        assert_eq!(client.post(&format!("{world}/actions?as_of=12"), push).await["frame"], 13);
        assert_eq!(client.get(&world).await["state_hash"], expected["state_hash"]);
        assert_eq!(restarted(copy(folder.path()).path(), &world).await["state_hash"], expected["state_hash"]);

        assert_eq!(client.post(&format!("{world}/rewind"), json!({"frame": 15})).await["undone"], json!([]));
        let back = restarted(copy(folder.path()).path(), &world).await;
        assert_eq!((&back["frame"], &back["state_hash"]), (&json!(15), &early["state_hash"]));
        let undone = client.post(&format!("{world}/rewind"), json!({"frame": 10})).await["undone"].take();
        assert_eq!((&undone[0]["frame"], &undone[0]["action"]["body"]), (&json!(12), &json!("crate")));
    });
}

#[test]
fn a_socket_is_told_of_a_rewind_and_keeps_its_hand() {
    run(async {
        let served = Served::plain().await;
        let (mut client, world) = served.with_world().await;
        client.post(&format!("{world}/keep"), json!({"frames": 60})).await;
        let mut socket = Socket::open(served.address, &world, "").await;
        socket.order(json!({"type": "grab", "hand": "left", "body": "crate", "force": 500})).await;
        socket.order(json!({"type": "step", "frames": 5})).await;
        let add = |name: &str| json!({"add": {"name": name, "shape": {"sphere": 0.1}, "position": [5, 5, 5]}});
        socket.order(json!({"type": "act", "action": add("first")})).await;
        socket.order(json!({"type": "step", "frames": 5})).await;
        while socket.frame().await["frame"] != 10 {}

        socket.order(json!({"type": "rewind", "frame": 3})).await;
        let frame = socket.frame().await;
        assert_eq!((&frame["frame"], &frame["gone"]), (&json!(3), &json!(["first"])));
        assert_eq!(frame["events"][0]["kind"], "rewound");
        socket.order(json!({"type": "act", "action": add("second")})).await;
        socket.order(json!({"type": "move", "id": 1, "hand": "left", "position": [0, 2, 0]})).await;
        socket.order(json!({"type": "step", "frames": 57})).await;
        while socket.frame().await["frame"] != 60 {}

        // The late body takes the number that the client knows as the other's.
        socket.order(json!({"type": "act", "action": add("late"), "as_of": 1})).await;
        let frame = socket.frame().await;
        assert_eq!((&frame["frame"], &frame["full"]), (&json!(60), &json!(true)));
        assert_eq!(frame["bodies"].as_object().unwrap().len(), 4);
        crate::client::assert_near(&frame["bodies"]["crate"]["position"][1], 2.0, 1e-3);
    });
}

#[test]
fn a_client_that_may_only_act_cannot_change_the_past() {
    run(async {
        let hook = |attempt: stiction_server::Attempt| async move {
            if attempt.access() == Access::Rewind { Err(Error::forbidden("no second chances")) } else { Ok(()) }
        };
        let (mut client, world) = Served::new(Server::builder().authorise(hook)).await.with_world().await;
        for path in ["actions?as_of=0", "rewind", "keep"] {
            client.send("POST", &format!("{world}/{path}"), "{}").await.is_error(403, "second chances");
        }
    });
}
