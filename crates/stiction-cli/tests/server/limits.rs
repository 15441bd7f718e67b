//! Each limit, at it and past it.

use std::time::Duration;

use axum::body::{Body, Bytes};
use serde_json::json;
use stiction::{Crowd, CrowdKind};
use stiction_server::Limits;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::client::Client;
use crate::fixture::{SCENE, Served, run, scene, until};
use crate::socket::Socket;

/// Sends `text`, and reads until the server hangs up.
async fn raw(served: &Served, text: &str) -> String {
    let (mut stream, mut answer) = (TcpStream::connect(served.address).await.unwrap(), Vec::new());
    stream.write_all(text.as_bytes()).await.unwrap();
    // A reset is hanging up too.
    let _ = stream.read_to_end(&mut answer).await;
    String::from_utf8(answer).unwrap()
}

/// Whether a new connection is served.
async fn has_room(served: &Served) -> bool {
    let Ok(mut client) = Client::new(served.address).await else { return false };
    client.try_send("GET", "/health", ()).await.is_ok_and(|answer| answer.status == 200)
}

#[test]
fn a_large_request_is_refused_before_it_is_read() {
    run(async {
        let served = Served::within(Limits::default().request_bytes(SCENE.len()).snapshot_bytes(100_000)).await;
        let (mut client, world) = served.with_world().await;
        client.send("POST", "/worlds", format!("{SCENE} ")).await.is_error(413, "over the limit");
        client.send("POST", &format!("{world}/actions"), " ".repeat(4 << 20)).await.is_error(413, "over the limit");
        let chunks =
            futures_util::stream::iter((0..100).map(|_| std::io::Result::Ok(Bytes::from_static(&[b' '; 100]))));
        client.send("POST", "/worlds", Body::from_stream(chunks)).await.is_error(413, "over the limit");
        let mut snapshot = client.send("GET", &format!("{world}/snapshot"), ()).await.bytes.to_vec();
        assert!(snapshot.len() > SCENE.len());
        client.create(snapshot.clone()).await;
        snapshot.resize(100_001, 0);
        client.send("POST", "/worlds", snapshot).await.is_error(413, "100000 for a snapshot");
        let head =
            "POST /worlds HTTP/1.1\r\nhost: localhost\r\nexpect: 100-continue\r\ncontent-length: 9999999999\r\n\r\n";
        assert!(raw(&served, head).await.starts_with("HTTP/1.1 413"));
    });
}

#[test]
fn unfinished_requests_share_a_bounded_memory() {
    run(async {
        let served = Served::within(Limits::default().request_bytes(1000).snapshot_bytes(1000)).await;
        let unfinished = format!("POST /worlds HTTP/1.1\r\nhost: localhost\r\ncontent-length: 1000\r\n\r\n{:999}", "");
        let (mut held, mut client) = (Vec::new(), served.client().await);
        let mut status = async || client.send("POST", "/worlds", "not a scene").await.status;
        until("memory ran out", async || {
            held.push(TcpStream::connect(served.address).await.unwrap());
            held.last_mut().unwrap().write_all(unfinished.as_bytes()).await.unwrap();
            status().await == 503
        })
        .await;
        assert!(held.len() >= 4);
        drop(held);
        until("it came back", async || status().await == 400).await;
    });
}

#[test]
fn deep_nesting_is_refused() {
    run(async {
        let served = Served::plain().await;
        let (mut client, world) = served.with_world().await;
        let deep = "[".repeat(50_000) + &"]".repeat(50_000);
        for (path, body) in [
            ("/worlds".to_owned(), format!("{{\"bodies\": {deep}}}")),
            ("/worlds".to_owned(), format!("bodies = {deep}")),
            ("/worlds".to_owned(), format!("{}a = 1", "a.".repeat(50_000))),
            ("/worlds".to_owned(), format!("[{}a]", "a.".repeat(50_000))),
            (format!("{world}/actions"), deep.clone()),
            (format!("{world}/play"), format!("{{\"speed\": {deep}}}")),
        ] {
            client.send("POST", &path, body).await.is_error(400, "not valid");
        }
        let mut socket = Socket::open(served.address, &world, "").await;
        futures_util::SinkExt::send(&mut socket.stream, format!("{{\"id\": {deep}}}").into()).await.unwrap();
        assert_eq!(socket.next(&["error"]).await["status"], 400);
    });
}

#[test]
fn counts_stop_at_their_limits() {
    run(async {
        let served =
            Served::within(Limits::default().bodies(3).worlds(2).frames_a_step(10).batch(2).histories(1)).await;
        let (mut client, world) = served.with_world().await;
        let ball = || stiction::Body::sphere(0.1).at([5.0, 5.0, 5.0]);
        let late = scene().with(ball()).with_later(9.0, ball());
        client.send("POST", "/worlds", late.to_json().unwrap()).await.is_error(400, "at most 3 bodies");
        let large = stiction::Coordinator::start(scene().with(ball()).with(ball())).unwrap().snapshot().await.unwrap();
        client.send("POST", "/worlds", large.as_bytes().to_vec()).await.is_error(400, "at most 3 bodies");
        client.send("POST", "/crowds/rain/worlds", r#"{"bodies": 1000000}"#).await.is_error(400, "at most 3");
        client.send("POST", &format!("{world}/bodies"), ball().to_json()).await.json(201);
        client.send("POST", &format!("{world}/bodies"), ball().to_json()).await.is_error(400, "at most 3 bodies");

        client.send("POST", &format!("{world}/step"), r#"{"frames": 11}"#).await.is_error(400, "at most 10");
        assert_eq!(client.step(&world, 10).await["frame"], 10);
        let push = json!({"body": "crate", "impulse": [1, 0, 0]});
        client.post(&format!("{world}/actions"), json!([push, push])).await;
        client
            .send("POST", &format!("{world}/actions"), json!([push, push, push]).to_string())
            .await
            .is_error(400, "at most 2");
        let mut socket = Socket::open(served.address, &world, "").await;
        assert_eq!(socket.ask(json!({"type": "step", "frames": 11})).await["status"], 400);
        assert_eq!(socket.ask(json!({"type": "act", "action": [push, push, push]})).await["status"], 400);

        let other = client.create(SCENE).await;
        client.send("POST", "/worlds", SCENE).await.is_error(429, "2 worlds");
        assert_eq!(client.send("PUT", &format!("{world}/history"), ()).await.status, 204);
        client.send("PUT", &format!("{other}/history"), ()).await.is_error(429, "history on");
        client.delete(&world).await;
        assert_eq!(client.send("PUT", &format!("{other}/history"), ()).await.status, 204);
        client.create(SCENE).await;
    });
}

#[test]
fn websockets_their_messages_and_their_hands_are_limited() {
    run(async {
        let served = Served::within(Limits::default().sockets(1).message_bytes(200).hands(1)).await;
        let (_, world) = served.with_world().await;
        let mut socket = Socket::open(served.address, &world, "").await;
        assert_eq!(Socket::try_open(served.address, &world, "", &[]).await.err(), Some(503));
        let grab = |hand| json!({"type": "grab", "hand": hand, "body": "crate", "force": 1});
        socket.order(grab("left")).await;
        assert_eq!(socket.ask(grab("right")).await["status"], 429);
        socket.order(grab("left")).await;
        socket.send(json!({"type": "pause", "id": "x".repeat(200)})).await;
        assert_eq!(socket.close_code().await, 1009);
        until("its place was free", async || Socket::try_open(served.address, &world, "", &[]).await.is_ok()).await;
    });
}

#[test]
fn a_websocket_keeps_its_place_among_the_connections() {
    run(async {
        let served = Served::within(Limits::default().connections(2)).await;
        let (_client, world) = served.with_world().await;
        let mut socket = Socket::open(served.address, &world, "").await;
        socket.frame().await;
        let answer = raw(&served, "GET /health HTTP/1.1\r\nhost: localhost\r\n\r\n").await;
        assert!(answer.starts_with("HTTP/1.1 503") && answer.contains("limit of 2 connections"), "{answer}");
        drop(socket);
        until("its place was free", async || has_room(&served).await).await;
    });
}

#[test]
fn peers_that_stall_lose_their_places() {
    run(async {
        let served = Served::within(Limits::default().patience(Duration::from_millis(500)).connections(1)).await;
        let freed = async || until("its place was free", async || has_room(&served).await).await;
        assert_eq!(raw(&served, "GET /health HTTP/1.1\r\nhost: loc").await, "");
        let slow_body = "POST /worlds HTTP/1.1\r\nhost: localhost\r\ncontent-length: 9\r\n\r\n{";
        until("it timed out", async || raw(&served, slow_body).await.starts_with("HTTP/1.1 408")).await;

        let crowd = Crowd::new(CrowdKind::Sliders, 1000).scene().unwrap();
        served.server.insert("crowd", stiction::Coordinator::start(crowd).unwrap()).await.unwrap();
        let open = async |query| loop {
            if let Ok(socket) = Socket::try_open(served.address, "/worlds/crowd", query, &[]).await {
                break socket;
            }
        };
        assert_eq!(
            open("window=1&bodies=false").await.close_code().await,
            1008,
            "it answers pings, and never acknowledges"
        );
        let _silent = open("").await;
        freed().await;

        // The answers are far more than the system's buffers hold.
        let _never_reads = loop {
            let (mut stream, mut start) = (TcpStream::connect(served.address).await.unwrap(), [0; 12]);
            let requests = "GET /worlds/crowd HTTP/1.1\r\nhost: localhost\r\n\r\n".repeat(500);
            let sent =
                stream.write_all(requests.as_bytes()).await.is_ok() && stream.read_exact(&mut start).await.is_ok();
            if sent && start.ends_with(b"200") {
                break stream;
            }
        };
        freed().await;
    });
}
