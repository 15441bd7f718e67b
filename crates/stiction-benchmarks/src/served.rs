//! `stiction serve` itself, so that the threads and the allocator are those that a user has.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};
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
            .env_remove("STICTION_NATS")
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

    /// Asks it to stop, and waits for that.
    pub fn terminate(&mut self) -> Result<()> {
        Command::new("kill").arg(self.child.id().to_string()).status()?;
        Ok(self.child.wait().map(drop)?)
    }

    /// Makes a world of this `scene`, and gives its path.
    pub fn create(&self, scene: Value) -> Result<String> {
        Ok(format!("/worlds/{}", self.ask("/worlds", Some(scene))?["id"].as_str().ok_or("the answer has no id")?))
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

/// A crate that can be knocked to and fro, beside a stack of eight.
pub fn room() -> Value {
    let cube = |x: f64, level: u32| json!({"shape": {"box": [1, 1, 1]}, "mass": 1, "position": [x, f64::from(level) + 0.5, 0]});
    let bodies = [json!({"shape": "plane"}), cube(0.0, 0)].into_iter().chain((0..8).map(|level| cube(9.0, level)));
    json!({"bodies": bodies.collect::<Value>()})
}

/// The command for that crate in this `turn`.
pub fn knock(turn: u32) -> Value {
    json!({"body": "body-2", "impulse": [0, 0, if (turn / 10).is_multiple_of(2) { 0.3 } else { -0.3 }]})
}

/// The median of these `times`, and their 99th percentile.
pub fn percentiles(mut times: Vec<f64>) -> [f64; 2] {
    times.sort_by(f64::total_cmp);
    [times.len() / 2, times.len() / 100].map(|slower| times[times.len() - 1 - slower])
}
