//! Which bodies a snapshot has, or is to add.

use super::description::Description;
use super::{Snapshot, corrupt};
use crate::error::{Error, hint};
use crate::scene::{Body, Command, CommandKind, SceneFile};

impl Snapshot {
    /// The number of the first frame that the body of this name takes part in, whether it is present or a command that
    /// waits will add it. This reads the whole description, so ask a [`crate::Frame`] first.
    pub fn first_frame_of(&self, name: &str) -> Result<u64, Error> {
        let description: Description = serde_json::from_slice(self.sections().0).map_err(corrupt)?;
        let rules = SceneFile::parse("its rules", description.rules.get()).and_then(|file| file.scene());
        let (rules, mut bodies) = (rules.map_err(corrupt)?, Vec::new());
        for entry in description.bodies.iter().filter(|entry| !entry.is_departing) {
            let body = Body::from_json(entry.body.get()).map_err(corrupt)?;
            bodies.extend(body.name.map(|name| (name, entry.first_frame)));
        }
        let mut count = u64::from(description.next_id);
        for json in &description.timeline {
            let Command { at, kind, .. } = Command::from_json(json.get()).map_err(corrupt)?;
            let (at, frame_after) = (at.unwrap_or_default(), |time: f64| rules.frame_at(time).saturating_add(1));
            match kind {
                CommandKind::Add(body) => {
                    count += 1;
                    bodies.push((body.name.unwrap_or_else(|| format!("body-{count}")), frame_after(at)));
                }
                CommandKind::Routine(routine) => {
                    bodies
                        .extend(routine.time_of_adding(name, at).map(|(time, _)| (name.to_owned(), frame_after(time))));
                }
                _ => {}
            }
        }
        let near = || hint(name, bodies.iter().map(|(known, _)| known.as_str()));
        let found = bodies.iter().find(|(known, _)| known == name).map(|(_, frame)| *frame);
        found.ok_or_else(|| Error::UnknownBody { name: name.to_owned(), hint: near() })
    }
}
