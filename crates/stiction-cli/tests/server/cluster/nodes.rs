//! Nodes as processes, and a client that tries again.

use std::io::{BufRead, BufReader};
use std::net::SocketAddr;
use std::process::Stdio;
use std::time::Duration;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::{Value, json};

use super::nats::Running;
use crate::client::{Answer, Client};
use crate::process::stiction;

pub struct Node {
    pub process: Running,
    pub address: SocketAddr,
}

impl Node {
    pub async fn start(url: &str, flags: &[&str]) -> Self {
        let mut command = stiction(&["serve", "--port", "0", "--threads", "1", "--nats", url]);
        let mut process = Running(command.args(flags).stdout(Stdio::piped()).spawn().unwrap());
        let output = BufReader::new(process.0.stdout.take().unwrap());
        let line = tokio::task::spawn_blocking(|| output.lines().next().unwrap().unwrap()).await.unwrap();
        Self { process, address: line.strip_prefix("Listening on http://").unwrap().parse().unwrap() }
    }

    pub async fn client(&self) -> Client {
        Client::new(self.address).await.unwrap()
    }

    pub fn signal(&self, signal: Signal) {
        kill(Pid::from_raw(self.process.0.id() as i32), signal).unwrap();
    }

    pub async fn figure(&self, key: &str) -> u64 {
        self.client().await.get("/statistics").await[key].as_u64().unwrap()
    }

    /// Ends once it has left, and gives whether it did so cleanly.
    pub async fn terminate(mut self) -> bool {
        self.signal(Signal::SIGTERM);
        tokio::task::spawn_blocking(move || self.process.0.wait().unwrap().success()).await.unwrap()
    }
}

/// Sends a request with this `key`, to whichever node `pick` gives, until it has an answer other than 503.
pub async fn insist(mut pick: impl FnMut() -> SocketAddr, key: &str, method: &str, path: &str, body: &str) -> Answer {
    loop {
        let attempt = async {
            let mut client = Client::new(pick()).await.ok()?;
            client.headers.push(("idempotency-key", key.to_owned()));
            client.try_send(method, path, body.to_owned()).await.ok()
        };
        // It gives up sooner than a node does, so that its tries cross.
        match tokio::time::timeout(Duration::from_secs(2), attempt).await.ok().flatten() {
            Some(answer) if answer.status != 503 => return answer,
            Some(answer) => assert_eq!(answer.headers["retry-after"], "1"),
            None => {}
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

/// Balls of 1 kg in free space, so that each one's speed counts the blows that it has had.
pub fn balls(count: usize) -> String {
    let ball = |number: usize| json!({"name": number.to_string(), "shape": {"sphere": 1}, "mass": 1, "position": [0, 9 * number, 0]});
    json!({"world": {"gravity": [0, 0, 0]}, "bodies": (0..count).map(ball).collect::<Value>()}).to_string()
}

pub fn blow(ball: usize) -> Value {
    json!({"body": ball.to_string(), "impulse": [1, 0, 0]})
}
