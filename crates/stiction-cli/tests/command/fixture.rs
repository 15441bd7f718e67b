//! Runs the binary and reads what it prints.

use std::path::PathBuf;
use std::process::{Command, Output};

use serde_json::Value;
use stiction::{Crowd, CrowdKind, DVec3};
use tempfile::TempDir;

pub const GRAVITY: f64 = 9.81;

/// A crate that is struck and slides. The tests of bad input count on its line numbers.
pub const TOML: &str = r#"[materials.wood]
static_friction = 0.5
kinetic_friction = 0.3
[[bodies]]
name = "ground"
shape = "plane"
material = "wood"
[[bodies]]
name = "crate"
kind = "dynamic"
shape = { box = [1.0, 0.2, 1.0] }
material = 'wood'
mass = 2.0
position = [0.0, 0.1, 0.0]
rotation = { axis = [0.0, 1.0, 0.0], degrees = 0.0 }
[[actions]]
body = 'crate'
impulse = [4.0, 0.0, 0.0]
"#;

/// The same scene, line for line.
pub const JSON: &str = r#"{"materials": {"wood": {
"static_friction": 0.5,
"kinetic_friction": 0.3}},
"bodies": [{
"name": "ground",
"shape": "plane",
"material":"wood"},
{
"name": "crate",
"kind": "dynamic",
"shape": { "box": [1.0, 0.2, 1.0] },
"material": "wood",
"mass": 2.0,
"position": [0.0, 0.1, 0.0],
"rotation": { "axis": [0.0, 1.0, 0.0], "degrees": 0.0 }}],
"actions": [{
"body": "crate",
"impulse": [4.0, 0.0, 0.0]}]}
"#;

/// How far that crate slides: v² / 2μg.
pub const SLIDE: f64 = 2.0 * 2.0 / (2.0 * 0.3 * GRAVITY);

/// A file in a folder of its own, which goes when this is dropped.
pub struct Saved {
    path: PathBuf,
    _folder: TempDir,
}

impl Saved {
    pub fn new(name: &str, contents: impl AsRef<[u8]>) -> Self {
        let folder = TempDir::new().unwrap();
        let path = folder.path().join(name);
        std::fs::write(&path, contents).unwrap();
        Self { path, _folder: folder }
    }

    pub fn path(&self) -> &str {
        self.path.to_str().unwrap()
    }

    pub fn text(&self) -> String {
        std::fs::read_to_string(&self.path).unwrap()
    }
}

/// Boxes and balls that fall in a heap, which relaxes.
pub fn heap() -> Saved {
    Saved::new("heap.json", Crowd::new(CrowdKind::Rain, 60).seconds(2.0).scene().unwrap().to_json().unwrap())
}

pub fn command(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_stiction"));
    command.args(arguments).env_remove("RUST_LOG");
    command
}

/// The exit code, standard output and standard error.
pub fn outcome(command: &mut Command) -> (Option<i32>, String, String) {
    let Output { status, stdout, stderr } = command.output().unwrap();
    (status.code(), String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap())
}

/// The output of a command that must succeed with no warning.
#[track_caller]
pub fn printed(arguments: &[&str]) -> String {
    let (code, output, errors) = outcome(&mut command(arguments));
    assert_eq!((code, errors.as_str()), (Some(0), ""), "{arguments:?}");
    output
}

/// The message of a command that must be refused as bad input.
#[track_caller]
pub fn refusal(arguments: &[&str]) -> String {
    let (code, output, errors) = outcome(&mut command(arguments));
    assert_eq!((code, output.as_str()), (Some(2), ""), "{arguments:?}: {errors}");
    errors
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

#[track_caller]
pub fn assert_near(measured: f64, expected: f64, tolerance: f64) {
    assert!((measured - expected).abs() <= tolerance, "measured {measured}, expected {expected} within {tolerance}");
}

pub fn json_lines(output: &str) -> Vec<Value> {
    output.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The summary of `stiction run` with these arguments.
#[track_caller]
pub fn summary_of(arguments: &[&str]) -> Value {
    json_lines(&printed(&[&["run", "--json"], arguments].concat())).pop().unwrap()["summary"].take()
}

/// Every frame of a run, and its summary.
pub struct Run {
    pub frames: Vec<Frame>,
    pub summary: Value,
}

impl Run {
    #[track_caller]
    pub fn of(scene: &str, settings: &[&str]) -> Self {
        let mut arguments = vec!["run", scene, "--json", "--every", "1"];
        arguments.extend(settings.iter().flat_map(|setting| ["--set", setting]));
        let mut lines = json_lines(&printed(&arguments));
        let summary = lines.pop().unwrap()["summary"].take();
        Self { frames: lines.into_iter().map(Frame).collect(), summary }
    }

    pub fn last(&self) -> &Frame {
        self.frames.last().unwrap()
    }

    pub fn at(&self, seconds: f64) -> &Frame {
        self.frames.iter().find(|frame| frame.time() > seconds - 1e-9).unwrap()
    }

    /// The first frame with this event. A pair's bodies may come in either order.
    pub fn first(&self, kind: &str, bodies: &[&str]) -> Option<&Frame> {
        let is_wanted = |event: &Value| event["kind"] == kind && is_about(event, bodies);
        self.frames.iter().find(|frame| frame.0["events"].as_array().unwrap().iter().any(is_wanted))
    }
}

fn is_about(row: &Value, bodies: &[&str]) -> bool {
    bodies.iter().all(|body| row["bodies"].as_array().unwrap().iter().any(|name| name == body))
}

pub struct Frame(pub Value);

impl Frame {
    pub fn time(&self) -> f64 {
        self.0["time"].as_f64().unwrap()
    }

    pub fn vector(&self, body: &str, key: &str) -> DVec3 {
        DVec3::from_array(serde_json::from_value(self.0["bodies"][body][key].clone()).unwrap())
    }

    pub fn position(&self, body: &str) -> DVec3 {
        self.vector(body, "position")
    }

    pub fn velocity(&self, body: &str) -> DVec3 {
        self.vector(body, "velocity")
    }

    /// The sum of `key` over the contacts that have all of `bodies`.
    pub fn force(&self, key: &str, bodies: &[&str]) -> f64 {
        let contacts = self.0["contacts"].as_array().unwrap().iter().filter(|contact| is_about(contact, bodies));
        contacts.map(|contact| contact[key].as_f64().unwrap()).sum()
    }
}
