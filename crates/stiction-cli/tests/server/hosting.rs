//! The router inside a host's application, with the host's hooks.

use std::sync::{Arc, Mutex};

use axum::routing::get;
use axum::{Extension, Router};
use serde_json::json;
use stiction::{Behaviour, Context, Coordinator};
use stiction_server::{Access, Error, Server};
use tokio::net::TcpListener;

use crate::client::{Client, assert_near};
use crate::fixture::{Served, run, scene};
use crate::socket::Socket;

#[test]
fn a_nested_router_serves_the_hosts_worlds_as_its_hook_allows() {
    run(async {
        let seen = Arc::new(Mutex::new(Vec::new()));
        let log = seen.clone();
        let builder = Server::builder().authorise(move |attempt| {
            log.lock().unwrap().push((attempt.world().map(str::to_owned), attempt.access()));
            let is_known = attempt.request().extensions.get::<&str>() == Some(&"guest");
            let may = is_known && matches!(attempt.access(), Access::Read | Access::Act);
            async move { if may { Ok(()) } else { Err(Error::forbidden("guests may only watch and push")) } }
        });
        let (server, world) = (builder.build().await.unwrap(), Coordinator::start(scene()).unwrap());
        server.insert("lobby", world.clone()).await.unwrap();
        assert_eq!(server.insert("lobby", world.clone()).await.unwrap_err().status(), 409);
        assert_eq!(server.insert("../lobby", world.clone()).await.unwrap_err().status(), 400);
        let application = Router::new().route("/", get(async || "home")).nest("/{world}/physics", server.router());
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (address, path) = (listener.local_addr().unwrap(), "/earth/physics/worlds/lobby");
        tokio::spawn(axum::serve(listener, application.layer(Extension("guest"))).into_future());

        let mut client = Client::new(address).await.unwrap();
        assert_eq!(client.send("GET", "/", ()).await.bytes, "home");
        let root = client.send("GET", "/earth/physics", ()).await;
        assert_eq!(root.headers["location"], "./physics/viewer/");
        assert!(client.send("GET", "/earth/physics/viewer/", ()).await.bytes.starts_with(b"<!doctype html>"));
        assert!(client.send("GET", "/earth/physics/viewer/main.js", ()).await.bytes.starts_with(b"//"));
        client.send("GET", "/earth/physics/nowhere", ()).await.is_error(404, "no route");
        client.send("DELETE", path, ()).await.is_error(403, "guests");
        client.send("GET", "/earth/physics/worlds", ()).await.is_error(403, "guests");
        let mut socket = Socket::open(address, path, "").await;
        assert_eq!(socket.ask(json!({"type": "step", "frames": 1})).await["status"], 403);
        socket.order(json!({"type": "act", "action": {"body": "crate", "impulse": [0, 0, 4]}})).await;
        let lobby = |access| (Some("lobby".to_owned()), access);
        let expected = [
            lobby(Access::Delete),
            (None, Access::List),
            lobby(Access::Read),
            lobby(Access::Control),
            lobby(Access::Act),
        ];
        assert_eq!(*seen.lock().unwrap(), expected);

        world.play().await.unwrap();
        while socket.frame().await["frame"] == 0 {}
        world.pause().await.unwrap();
        assert!(client.get(path).await["bodies"]["crate"]["position"][2].as_f64() > Some(0.0));
        assert!(
            !world.frame().await.unwrap().events().is_empty(),
            "a client's reading takes none of the host's events"
        );
        server.remove("lobby").await.unwrap();
        assert!(server.list().is_empty() && server.get("lobby").is_none() && world.failure().is_some());
    });
}

struct Lift;

impl Behaviour for Lift {
    fn on_frame(&mut self, context: &mut Context<'_>) {
        let _ = context.force([0.0, 4.0 * 9.81, 0.0]);
    }
}

#[test]
fn behaviours_are_attached_on_creating_resetting_and_restoring() {
    run(async {
        let folder = tempfile::tempdir().unwrap();
        let builder = Server::builder().state_dir(folder.path());
        let builder =
            builder.prepare(|_, world| async move { world.body("crate").await?.attach("lift", Lift).await.map(drop) });
        let assert_rises = async |client: &mut Client, world: &str| {
            let before = client.step(world, 5).await["bodies"]["crate"]["velocity"][1].as_f64().unwrap();
            assert_near(&client.step(world, 60).await["bodies"]["crate"]["velocity"][1], before + 9.81, 1e-6);
        };
        let served = Served::new(builder.clone()).await;
        let (mut client, world) = served.with_world().await;
        assert_rises(&mut client, &world).await;
        client.post(&format!("{world}/reset"), json!({})).await;
        assert_rises(&mut client, &world).await;
        client.send("POST", "/worlds", "[world]").await.is_error(404, "no body named \"crate\"");
        assert_eq!(served.server.list().len(), 1);
        served.server.shutdown().await.unwrap();
        assert_rises(&mut Served::new(builder).await.client().await, &world).await;
    });
}
