//! A shared room in an axum application: three guests join by WebSocket, and each throws a thing and walks after it.
//! Their steps reach the room late, so it rewinds to take them in.

use std::net::SocketAddr;

use axum::Router;
use axum::routing::get;
use futures_util::future::try_join_all;
use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use stiction::{Body, Character, Coordinator, DVec3, Scene};
use stiction_server::{Access, Error, Server};
use tokio::net::{TcpListener, TcpStream};
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::{WebSocketStream, client_async};

type Outcome<Value> = Result<Value, Box<dyn std::error::Error>>;

/// Each guest, what it throws, and how far its hand moves in a frame.
const GUESTS: [(&str, &str, f64); 3] = [("Ada", "book", 0.04), ("Bo", "brick", 0.06), ("Cy", "tin", 0.08)];

/// Frames from taking hold to letting go.
const SWING: u32 = 20;

/// Frames by which a guest's link to the room lags.
const LAG: u32 = 5;

#[tokio::main]
async fn main() -> Outcome<()> {
    let players = GUESTS.iter().zip([-1.0, 0.0, 1.0]).map(|((guest, ..), z)| {
        Body::capsule(0.3, 1.2).name(*guest).mass(70.0).at([-2.0, 0.9, z]).character(Character::new())
    });
    let room = Coordinator::start(
        players
            .fold(Scene::new().keep_frames(120), Scene::with)
            .with(Body::ground())
            .with(Body::cuboid([0.3, 0.05, 0.2]).name("book").mass(0.5).at([0.0, 0.025, -1.0]))
            .with(Body::cuboid([0.2, 0.1, 0.1]).name("brick").mass(2.0).at([0.0, 0.05, 0.0]))
            .with(Body::cuboid([0.2, 0.08, 0.2]).name("tin").mass(0.3).at([0.0, 0.04, 1.0])),
    )?;
    let server = Server::builder()
        .authorise(|attempt| async move {
            match attempt.access() {
                Access::Read | Access::Act | Access::Rewind => Ok(()),
                _ => Err(Error::forbidden("guests may only watch, walk and handle things")),
            }
        })
        .build()
        .await?;
    server.insert("room", room.clone()).await?;
    room.play().await?;

    let application = Router::new().route("/", get(async || "The host's own page")).nest("/physics", server.router());
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let address = listener.local_addr()?;
    tokio::spawn(axum::serve(listener, application).into_future());
    println!("The room is at http://{address}/physics/worlds/room");

    try_join_all(GUESTS.map(|(guest, thing, stride)| throw(address, guest, thing, stride))).await?;
    for body in room.frame().await?.bodies().filter(|body| body.mass().is_some()) {
        println!("The host finds {} at x = {:.1} m", body.name(), body.position().x);
    }
    Ok(server.shutdown().await?)
}

/// All that a client does. It needs nothing of Stiction's but the protocol.
async fn throw(address: SocketAddr, guest: &str, thing: &str, stride: f64) -> Outcome<()> {
    let stream = TcpStream::connect(address).await?;
    stream.set_nodelay(true)?;
    let mut socket = Socket(client_async(format!("ws://{address}/physics/worlds/room/socket"), stream).await?.0);
    let mut hand: DVec3 = serde_json::from_value(socket.frame().await?["bodies"][thing]["position"].take())?;

    socket.send(json!({ "type": "grab", "hand": "right", "body": thing, "force": 300 })).await?;
    for _ in 0..SWING {
        hand += DVec3::new(stride, stride, 0.0);
        socket.send(json!({ "type": "move", "hand": "right", "position": hand })).await?;
        socket.frame().await?;
    }
    socket.send(json!({ "type": "release", "hand": "right" })).await?;
    println!("{guest} throws the {thing}");

    // A frame has only the bodies that changed, so the last to show it is the one in which it comes to rest.
    while socket.frame().await?["bodies"][thing]["resting"] != true {}
    println!("{guest} sees the {thing} come to rest");

    for velocity in [[1.5, 0.0, 0.0], [0.0; 3]] {
        // The key is pressed in the frame that the guest sees, and the room has gone on by the time that it hears.
        let seen = socket.frame().await?["frame"].take();
        for _ in 0..LAG {
            socket.frame().await?;
        }
        socket.send(json!({ "type": "act", "action": { "body": guest, "walk": velocity }, "as_of": seen })).await?;
        for _ in 0..SWING {
            socket.frame().await?;
        }
    }
    println!("{guest} has walked, and the room has rewound for each step");
    Ok(())
}

struct Socket(WebSocketStream<TcpStream>);

impl Socket {
    async fn send(&mut self, command: Value) -> Outcome<()> {
        Ok(self.0.send(Message::text(command.to_string())).await?)
    }

    async fn frame(&mut self) -> Outcome<Value> {
        loop {
            let Message::Text(text) = self.0.next().await.ok_or("the server hung up")?? else { continue };
            let message: Value = serde_json::from_str(&text)?;
            match message["type"].as_str() {
                Some("frame") => return Ok(message),
                Some("error") => return Err(message["error"].to_string().into()),
                _ => {}
            }
        }
    }
}
