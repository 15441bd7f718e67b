//! The arguments that say which scene to run, and for how long.

use std::path::{Path, PathBuf};

use clap::Args;
use stiction::limits::MAX_SECONDS;
use stiction::{Scene, SceneFile};

use crate::Failure;
use crate::simulate::frames_in;

const DEFAULT_SECONDS: f64 = 5.0;

#[derive(Args)]
pub struct Source {
    /// A TOML or JSON file, or a name from `stiction scenes`
    scene: PathBuf,
    /// Simulated seconds to run [default: the scene's own, or 5]
    #[arg(long, value_name = "T", allow_negative_numbers = true, value_parser = seconds)]
    seconds: Option<f64>,
    /// Change a value of the scene: one of its parameters, or a path such as bodies.crate.mass=3
    #[arg(long = "set", value_name = "KEY=VALUE", value_parser = setting)]
    settings: Vec<(String, String)>,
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

    /// A file of that name wins over a built-in scene.
    pub fn load(&self) -> Result<Scene, Failure> {
        let path = &self.scene;
        let name = path.to_str().filter(|name| !path.is_file() && !name.contains(['/', '\\', '.']));
        let mut file = match name {
            Some(name) => SceneFile::built_in(name).map_err(|error| {
                Failure::Usage(format!(
                    "{error}\nNor is there such a file. `stiction scenes` lists the built-in scenes."
                ))
            })?,
            None => SceneFile::read(path)?,
        };
        for (key, value) in &self.settings {
            file.set(key, value)?;
        }
        Ok(file.scene()?)
    }

    pub fn frames(&self, scene: &Scene) -> u64 {
        frames_in(self.seconds.or(scene.seconds()).unwrap_or(DEFAULT_SECONDS), scene)
    }

    /// Refuses a `--body` that the scene never has.
    pub fn check_body(scene: &Scene, name: &str) -> Result<(), Failure> {
        scene.first_frame_of(name).map(drop).map_err(|error| Failure::Usage(format!("--body: {error}")))
    }

    /// Refuses as well one that is added only after `last_frame`.
    pub fn check_body_by(scene: &Scene, name: &str, last_frame: u64) -> Result<(), Failure> {
        Self::check_body(scene, name)?;
        match scene.first_frame_of(name)? {
            first if first > last_frame => Err(Failure::Usage(format!(
                "--body: {name:?} is added in frame {first}, and the run ends with frame {last_frame}"
            ))),
            _ => Ok(()),
        }
    }
}
