//! What a run starts from, a scene or a snapshot, and the frames that it covers.

use std::io::{self, Write};
use std::path::PathBuf;

use stiction::{Coordinator, Error, Frame, Scene, Snapshot};

use crate::Failure;

pub struct Start {
    /// For a snapshot, its rules alone.
    pub scene: Scene,
    /// The number of frames that have run before, and by the end.
    pub done: u64,
    pub last: u64,
    /// The files of shapes and models that the scene names.
    pub models: Vec<PathBuf>,
    resumed: Option<Resumed>,
}

struct Resumed {
    snapshot: Snapshot,
    world: Coordinator,
    frame: Frame,
}

impl Start {
    pub fn of(scene: Scene, models: Vec<PathBuf>) -> Self {
        Self { scene, done: 0, last: 0, models, resumed: None }
    }

    pub async fn resume(snapshot: Snapshot) -> Result<Self, Error> {
        let world = Coordinator::restore(&snapshot)?;
        let (scene, frame, done) = (world.rules().await?, world.frame().await?, snapshot.frame());
        Ok(Self { scene, done, last: done, models: Vec::new(), resumed: Some(Resumed { snapshot, world, frame }) })
    }

    pub fn is_resumed(&self) -> bool {
        self.resumed.is_some()
    }

    /// Refuses a `--body` that the run never has. For one that is there already, the frame may be any that is past.
    pub fn first_frame_of(&self, name: &str) -> Result<u64, Failure> {
        let first = match &self.resumed {
            Some(resumed) if resumed.frame.body(name).is_ok() => Ok(0),
            Some(resumed) => resumed.snapshot.first_frame_of(name),
            None => self.scene.first_frame_of(name),
        };
        first.map_err(|error| Failure::Usage(format!("--body: {error}")))
    }

    /// Refuses as well one that is added only after `last_frame`.
    pub fn check_body_by(&self, name: &str, last_frame: u64) -> Result<(), Failure> {
        match self.first_frame_of(name)? {
            first if first > last_frame => Err(Failure::Usage(format!(
                "--body: {name:?} is added in frame {first}, and the run ends with frame {last_frame}"
            ))),
            _ => Ok(()),
        }
    }

    pub async fn into_world(self) -> Result<Coordinator, Error> {
        let Some(Resumed { snapshot, world, .. }) = self.resumed else { return Coordinator::start(self.scene) };
        if !snapshot.is_exact() {
            let _ = writeln!(
                io::stderr(),
                "warning: another release saved this snapshot, so it does not go on bit for bit"
            );
        }
        if let unattached @ [(body, name), ..] = &world.unattached_behaviours().await?[..] {
            let count = crate::text::counted(unattached.len() as u64, "behaviour", "behaviours");
            let _ =
                writeln!(io::stderr(), "warning: it runs without {count} of its host's, such as {name:?} of {body:?}");
        }
        Ok(world)
    }
}
