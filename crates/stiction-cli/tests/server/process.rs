//! `stiction serve` as a process.

use std::io::{BufRead, BufReader};
use std::net::SocketAddr;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use crate::client::Client;

pub fn stiction(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_stiction"));
    command.args(arguments).env_remove("RUST_LOG").env_remove("STICTION_TOKEN").env_remove("STICTION_NATS");
    command
}

/// It is killed when this is dropped.
pub struct Process {
    pub child: Child,
    pub address: SocketAddr,
}

impl Process {
    pub fn start(folder: &Path, interval: &str) -> Self {
        let mut command = stiction(&["serve", "--port", "0", "--threads", "1", "--checkpoint-seconds", interval]);
        let mut child =
            command.arg("--state-dir").arg(folder).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { child, address: line.strip_prefix("Listening on http://").unwrap().parse().unwrap() }
    }

    pub async fn client(&self) -> Client {
        Client::new(self.address).await.unwrap()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}
