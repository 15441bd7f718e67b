//! The arguments that say which scene or snapshot to run, and for how long.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Instant;

use clap::Args;
use stiction::limits::{MAX_FILE_BYTES, MAX_SECONDS, MAX_SNAPSHOT_BYTES};
use stiction::{Scene, SceneFile, Snapshot};
use tokio::runtime::Runtime;

use crate::simulate::{PROGRESS_DELAY, frames_in};
use crate::start::Start;
use crate::{Failure, input};

const DEFAULT_SECONDS: f64 = 5.0;

#[derive(Args)]
pub struct Source {
    /// A TOML or JSON scene, a glTF or URDF model, a name from `stiction scenes`, or a snapshot to resume
    scene: PathBuf,
    /// Simulated seconds to run, or to go on from a snapshot [default: the scene's own, or 5]
    #[arg(long, value_name = "T", allow_negative_numbers = true, value_parser = seconds)]
    seconds: Option<f64>,
    /// Change a value of the scene: one of its parameters, or a path such as bodies.crate.mass=3
    #[arg(long = "set", value_name = "KEY=VALUE", value_parser = setting)]
    settings: Vec<(String, String)>,
}

enum Opened {
    Scene(SceneFile),
    Snapshot(Vec<u8>),
}

pub fn seconds(text: &str) -> Result<f64, String> {
    let valid = text.parse().ok().filter(|seconds| (0.0..=MAX_SECONDS).contains(seconds));
    valid.ok_or_else(|| format!("must be a number from 0 to {MAX_SECONDS:e}"))
}

fn setting(text: &str) -> Result<(String, String), String> {
    let (key, value) = text.split_once('=').ok_or("must have the form KEY=VALUE")?;
    Ok((key.trim().to_owned(), value.trim().to_owned()))
}

impl Source {
    /// The scene's file or name, as it was given.
    pub fn path(&self) -> &Path {
        &self.scene
    }

    /// A snapshot's world is made on `runtime`.
    pub fn load(&self, runtime: &Runtime) -> Result<Start, Failure> {
        let mut start = match self.open()? {
            Opened::Scene(file) => Start::of(build(&file)?, file.models()),
            Opened::Snapshot(bytes) => Snapshot::from_bytes(bytes)
                .and_then(|snapshot| runtime.block_on(Start::resume(snapshot)))
                .map_err(|error| input::in_file(&self.scene, &error))?,
        };
        start.last = start.done + self.frames(&start.scene);
        if start.is_resumed() && start.last as f64 > MAX_SECONDS * start.scene.frame_rate() {
            return Err(Failure::Usage(format!("--seconds: a world runs for at most {MAX_SECONDS:e} s in all")));
        }
        Ok(start)
    }

    /// How many to run.
    pub fn frames(&self, scene: &Scene) -> u64 {
        frames_in(self.seconds.or(scene.seconds()).unwrap_or(DEFAULT_SECONDS), scene)
    }

    /// With the values of `--set`.
    pub fn scene_file(&self) -> Result<SceneFile, Failure> {
        match self.open()? {
            Opened::Scene(file) => Ok(file),
            Opened::Snapshot(_) => {
                Err(Failure::Usage(format!("{} is a snapshot, and this needs a scene", self.scene.display())))
            }
        }
    }

    /// A file of that name wins over a built-in scene.
    fn open(&self) -> Result<Opened, Failure> {
        let path = &self.scene;
        if let Some(name) = path.to_str().filter(|name| !path.is_file() && !name.contains(['/', '\\', '.'])) {
            let advice = "Nor is there such a file. `stiction scenes` lists the built-in scenes.";
            let file = SceneFile::built_in(name).map_err(|error| Failure::Usage(format!("{error}\n{advice}")))?;
            return self.with_settings(file);
        }
        let limit =
            |head: &[u8]| Some(if Snapshot::is_start_of_one(head) { MAX_SNAPSHOT_BYTES } else { MAX_FILE_BYTES });
        let bytes = input::read(path, limit)?;
        if !Snapshot::is_start_of_one(&bytes) {
            return self.with_settings(SceneFile::from_bytes(path.display().to_string(), bytes)?);
        }
        if !self.settings.is_empty() {
            return Err(Failure::Usage(format!("--set: changes only a scene, and {} is a snapshot", path.display())));
        }
        Ok(Opened::Snapshot(bytes))
    }

    fn with_settings(&self, mut file: SceneFile) -> Result<Opened, Failure> {
        for (key, value) in &self.settings {
            file.set(key, value)?;
        }
        Ok(Opened::Scene(file.in_folder(self.scene.parent().unwrap_or(Path::new("")))))
    }
}

/// Once the work has taken a while, prints each step that is `told` of, until that is closed.
fn show_progress(told: &Receiver<String>) {
    let (due, mut latest) = (Instant::now() + PROGRESS_DELAY, None);
    loop {
        match told.recv_timeout(due.saturating_duration_since(Instant::now())) {
            Ok(step) => latest = Some(step),
            Err(RecvTimeoutError::Timeout) => break,
            Err(RecvTimeoutError::Disconnected) => return,
        }
    }
    latest.into_iter().chain(told).for_each(|step| _ = writeln!(io::stderr(), "{step}…"));
}

/// Prints the file's progress, hints and warnings too.
pub fn build(file: &SceneFile) -> Result<Scene, Failure> {
    let scene = std::thread::scope(|scope| {
        let (tell, told) = mpsc::channel();
        std::thread::Builder::new().spawn_scoped(scope, move || show_progress(&told)).ok();
        file.scene_with_progress(move |step| _ = tell.send(step.to_owned()))
    });
    // A slip of size may be why the scene is refused.
    file.hints().iter().for_each(|hint| _ = writeln!(io::stderr(), "hint: {hint}"));
    scene.iter().flat_map(Scene::warnings).for_each(|warning| _ = writeln!(io::stderr(), "warning: {warning}"));
    Ok(scene?)
}
