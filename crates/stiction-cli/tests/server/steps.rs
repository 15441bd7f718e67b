//! Long steps, and what comes before and after them.

use serde_json::{Value, json};

use crate::client::id_of;
use crate::fixture::{Served, run, until};
use crate::socket::Socket;

/// Frames of a rain, which take far longer than any of these tests.
const LONG: u64 = 100_000;

async fn busy_world(served: &Served) -> String {
    served.client().await.create_at("/crowds/rain/worlds", json!({"bodies": 3000}).to_string()).await
}

#[test]
fn a_pause_cuts_a_step_short() {
    run(async {
        let served = Served::plain().await;
        let (world, mut stepper, mut pauser) =
            (busy_world(&served).await, served.client().await, served.client().await);
        let coordinator = served.server.get(id_of(&world)).unwrap();
        let pause = async {
            until("the step has begun", async || coordinator.status().frame > 0).await;
            pauser.post(&format!("{world}/pause"), json!({})).await
        };
        let (stepped, paused) = tokio::join!(stepper.step(&world, LONG), pause);
        assert!(stepped["frame"].as_u64().unwrap() < LONG);
        assert_eq!((&stepped["frame"], &paused["frame"]), (&paused["frame"], &pauser.get(&world).await["frame"]));
    });
}

#[test]
fn a_client_that_hangs_up_with_its_queue_full_loses_its_step() {
    run(async {
        let served = Served::plain().await;
        let (world, mut client) = (busy_world(&served).await, served.client().await);
        let mut socket = Socket::open(served.address, &world, &format!("every={LONG}")).await;
        socket.frame().await;
        for _ in 0..30 {
            socket.send(json!({"type": "step", "frames": LONG})).await;
        }
        let coordinator = served.server.get(id_of(&world)).unwrap();
        until("the step has begun", async || coordinator.status().frame > 0).await;
        drop(socket);
        // Steps take turns, so this one ends only after those.
        assert!(client.step(&world, 1).await["frame"].as_u64().unwrap() < LONG);
    });
}

#[test]
fn a_step_has_its_own_events_after_a_play_that_had_too_many() {
    run(async {
        let served = Served::plain().await;
        let sensors = (0..500).map(|_| json!({"kind": "fixed", "sensor": true, "shape": {"sphere": 1}}));
        let ball = json!({"name": "ball", "shape": {"sphere": 1}, "position": [9, 0, 0]});
        let jump = |frame: u32| json!({"at": f64::from(frame) / 60.0, "body": "ball", "position": [9 * (frame / 2 % 2), 0, 0]});
        let (bodies, actions): (Value, Value) =
            (sensors.chain([ball]).collect(), (0..420).step_by(2).map(jump).collect());
        let mut client = served.client().await;
        let world = client
            .create(json!({"world": {"gravity": [0, 0, 0]}, "bodies": bodies, "actions": actions}).to_string())
            .await;
        let coordinator = served.server.get(id_of(&world)).unwrap();
        client.post(&format!("{world}/play"), json!({"speed": "flat-out"})).await;
        until("210 jumps have given 500 events each", async || coordinator.status().frame > 420).await;
        client.post(&format!("{world}/pause"), json!({})).await;
        client.post(&format!("{world}/actions"), json!({"body": "ball", "position": [0, 0, 0]})).await;
        let stepped = client.step(&world, 2).await;
        let entered = stepped["events"].as_array().unwrap().iter().filter(|event| event["kind"] == "entered");
        assert_eq!((entered.count(), &stepped["events_missed"]), (500, &Value::Null));
    });
}
