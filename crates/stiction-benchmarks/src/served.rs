//! `stiction serve` itself, so that the threads and the allocator are those that a user has.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use serde_json::Value;
use ureq::Agent;

use crate::Result;

/// The stiction command, from a release build.
pub const PROGRAM: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../target/release/stiction");

/// So many are kept open for the threads that ask.
const CONNECTIONS: usize = 1024;

/// A server on loopback. It is killed when this is dropped.
pub struct Served {
    child: Child,
    address: String,
    agent: Agent,
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}

impl Served {
    /// Starts `program` with these `flags` besides.
    pub fn start(program: &Path, flags: &[&OsStr]) -> Result<Self> {
        let child = Command::new(program)
            .args(["serve", "--port", "0"])
            .args(flags)
            .env_remove("STICTION_TOKEN")
            .stdout(Stdio::piped())
            .spawn();
        let child = child.map_err(|error| format!("cannot run {}: {error}", program.display()))?;
        let mut served = Self {
            child,
            address: String::new(),
            agent: Agent::config_builder()
                .proxy(None)
                .max_idle_connections(CONNECTIONS)
                .max_idle_connections_per_host(CONNECTIONS)
                .build()
                .into(),
        };
        let line = served.child.stdout.take().and_then(|output| BufReader::new(output).lines().next());
        served.address = line.ok_or("the server did not start")??.trim_start_matches("Listening on ").to_owned();
        Ok(served)
    }

    /// Posts `body`, or with none gets.
    pub fn ask(&self, path: &str, body: Option<Value>) -> Result<Value> {
        let address = format!("{}{path}", self.address);
        let mut answer = match body {
            Some(body) => self.agent.post(address).send(body.to_string())?,
            None => self.agent.get(address).call()?,
        };
        Ok(serde_json::from_str(&answer.body_mut().read_to_string()?)?)
    }
}
