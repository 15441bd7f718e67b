//! `nats-server` processes, and a link to them that can be cut.

use std::net::{SocketAddr, TcpListener};
use std::process::{Child, Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use tokio::sync::watch;

use crate::client::Client;
use crate::fixture::until;

/// It is killed when this is dropped.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

pub struct Brokers {
    folder: TempDir,
    /// For each one: those of its clients, its peers and its monitor.
    addresses: Vec<[SocketAddr; 3]>,
    running: Vec<Option<Running>>,
}

impl Brokers {
    /// Each has these `settings` besides.
    pub async fn start(count: usize, settings: &str) -> Self {
        let free: Vec<_> = (0..count).map(|_| [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap())).collect();
        let addresses: Vec<_> = free.into_iter().map(|three| three.map(|one| one.local_addr().unwrap())).collect();
        let routes: Vec<_> = addresses.iter().map(|[_, peers, _]| format!("nats://{peers}")).collect();
        let mut brokers = Self { folder: tempfile::tempdir().unwrap(), addresses, running: Vec::new() };
        for (number, [clients, peers, monitor]) in brokers.addresses.iter().enumerate() {
            let store = brokers.folder.path().join(number.to_string());
            let mut text = format!(
                "server_name: n{number}\nlisten: {clients}\nhttp: {monitor}\nstore_dir: {store:?}\n{settings}\n"
            );
            if count > 1 {
                // A node that knew the others' addresses would go round a link that is cut.
                text += &format!("cluster {{ name: test, listen: {peers}, no_advertise: true, routes: {routes:?} }}");
            }
            std::fs::write(store.with_extension("conf"), text).unwrap();
            brokers.running.push(None);
        }
        for number in 0..count {
            brokers.revive(number).await;
        }
        brokers
    }

    pub async fn revive(&mut self, number: usize) {
        let settings = self.folder.path().join(format!("{number}.conf"));
        let child =
            Command::new("nats-server").args(["--jetstream", "--config"]).arg(settings).stderr(Stdio::null()).spawn();
        self.running[number] = Some(Running(child.expect("nats-server must be on the PATH")));
        until("NATS listens", async || TcpStream::connect(self.addresses[number][0]).await.is_ok()).await;
    }

    pub fn kill(&mut self, number: usize) {
        self.running[number] = None;
    }

    pub fn url(&self) -> String {
        self.addresses.iter().map(|[clients, ..]| clients.to_string()).collect::<Vec<_>>().join(",")
    }

    /// What the first says of the stream whose name ends so.
    pub async fn stream(&self, ending: &str) -> Value {
        let report = Client::new(self.addresses[0][2]).await.unwrap().send("GET", "/jsz?streams=true", ()).await;
        let report: Value = serde_json::from_slice(&report.bytes).unwrap();
        let streams = report["account_details"][0]["stream_detail"].as_array().unwrap();
        streams.iter().find(|stream| stream["name"].as_str().unwrap().ends_with(ending)).unwrap().clone()
    }

    /// Empties the stream with this `name`, as a fault of NATS might.
    pub async fn lose(&self, name: &str) {
        let mut connection = TcpStream::connect(self.addresses[0][0]).await.unwrap();
        let request = format!("CONNECT {{}}\r\nPUB $JS.API.STREAM.PURGE.{name} nobody 0\r\n\r\n");
        connection.write_all(request.as_bytes()).await.unwrap();
        until("it is empty", async || self.stream(name).await["state"]["messages"] == 0).await;
    }

    /// It leads to the first of them that is up, from the one with this `number` on.
    pub async fn link(&self, number: usize) -> Link {
        let mut targets: Vec<_> = self.addresses.iter().map(|[clients, ..]| *clients).collect();
        targets.rotate_left(number % self.addresses.len());
        let (listener, is_cut) =
            (tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap(), watch::Sender::new(false));
        let (url, cut) = (listener.local_addr().unwrap().to_string(), is_cut.subscribe());
        tokio::spawn(async move {
            while let Ok((near, _)) = listener.accept().await {
                tokio::spawn(carry(near, targets.clone(), cut.clone()));
            }
        });
        Link { url, is_cut }
    }
}

pub struct Link {
    pub url: String,
    pub is_cut: watch::Sender<bool>,
}

/// A cut is silent, as a lost cable is. What was on its way arrives when it is mended.
async fn carry(mut near: TcpStream, targets: Vec<SocketAddr>, mut cut: watch::Receiver<bool>) -> Option<()> {
    let mut far = TcpStream::connect(&targets[..]).await.ok()?;
    near.set_nodelay(true).and(far.set_nodelay(true)).ok()?;
    let mut copy = std::pin::pin!(tokio::io::copy_bidirectional(&mut near, &mut far));
    loop {
        cut.wait_for(|is_cut| !is_cut).await.ok()?;
        tokio::select! {
            _ = &mut copy => return None,
            _ = cut.changed() => {}
        }
    }
}
