//! Scenes, servers to test, and ways to wait.

use std::net::SocketAddr;
use std::sync::{PoisonError, RwLock};
use std::time::Duration;

use stiction::{Coordinator, Scene, SceneFile};
use stiction_server::{Builder, Limits, Server};
use tokio::net::TcpListener;

use crate::client::Client;

/// A crate that is struck and slides.
pub const SCENE: &str = r#"
[materials.wood]
static_friction = 0.5
kinetic_friction = 0.3
[[bodies]]
name = "ground"
shape = "plane"
material = "wood"
[[bodies]]
name = "crate"
shape = { box = [1.0, 0.2, 1.0] }
material = "wood"
mass = 2.0
position = [0.0, 0.1, 0.0]
data = { model = "crate.glb" }
[[actions]]
body = "crate"
impulse = [4.0, 0.0, 0.0]
"#;

/// Only a test that hangs waits this long.
const DEADLINE: Duration = Duration::from_secs(180);

/// A test that counts the process's memory writes this, and all others read it.
static PROCESS: RwLock<()> = RwLock::new(());

fn run_to_end(test: impl Future<Output = ()>) {
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build().unwrap();
    runtime.block_on(async { tokio::time::timeout(DEADLINE, test).await.expect("the test hangs") });
}

pub fn run(test: impl Future<Output = ()>) {
    let _shared = PROCESS.read().unwrap_or_else(PoisonError::into_inner);
    run_to_end(test);
}

pub fn run_alone(test: impl Future<Output = ()>) {
    let _alone = PROCESS.write().unwrap_or_else(PoisonError::into_inner);
    rlimit::increase_nofile_limit(4096).unwrap();
    run_to_end(test);
}

pub async fn until(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    let wait = async {
        while !holds().await {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    };
    tokio::time::timeout(DEADLINE / 6, wait).await.unwrap_or_else(|_| panic!("it never held that {what}"));
}

pub fn scene() -> Scene {
    SceneFile::parse("scene", SCENE).unwrap().scene().unwrap()
}

/// The hash of a run with no server.
pub async fn solo_hash(scene: Scene, frames: u64) -> String {
    let world = Coordinator::start(scene).unwrap();
    let hash = world.step(frames).await.unwrap().state_hash();
    world.shutdown().await;
    format!("{hash:016x}")
}

pub struct Served {
    pub server: Server,
    pub address: SocketAddr,
}

impl Served {
    pub async fn new(builder: Builder) -> Self {
        let (server, listener) = (builder.build().await.unwrap(), TcpListener::bind("127.0.0.1:0").await.unwrap());
        let (address, serving) = (listener.local_addr().unwrap(), server.clone());
        tokio::spawn(async move { serving.serve(listener, std::future::pending()).await });
        Self { server, address }
    }

    pub async fn plain() -> Self {
        Self::new(Server::builder()).await
    }

    pub async fn within(limits: Limits) -> Self {
        Self::new(Server::builder().limits(limits)).await
    }

    pub async fn client(&self) -> Client {
        Client::new(self.address).await.unwrap()
    }

    /// A client, and the path of a new world of [`SCENE`].
    pub async fn with_world(&self) -> (Client, String) {
        let mut client = self.client().await;
        let world = client.create(SCENE).await;
        (client, world)
    }
}
