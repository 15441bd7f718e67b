//! The names that a scene's bodies will have once it runs.

use std::collections::{HashMap, HashSet};

use super::{CommandKind, Scene};
use crate::error::{Error, hint};

/// The name that the body or link with this `number` gets if it has none.
pub(crate) fn free_name(what: &str, number: u32, is_taken: impl Fn(&str) -> bool) -> String {
    let mut name = format!("{what}-{}", u64::from(number) + 1);
    while is_taken(&name) {
        name.push('\'');
    }
    name
}

impl Scene {
    /// The number of the first frame that the named body takes part in, from 1.
    ///
    /// It knows the bodies that the scene adds later, and the names that unnamed ones will get.
    ///
    /// ```
    /// use stiction::{Body, Scene};
    ///
    /// let scene = Scene::new().with(Body::ground()).with_later(0.5, Body::sphere(0.1));
    /// assert_eq!(scene.first_frame_of("body-2")?, 31);
    /// assert!(scene.first_frame_of("body-3").is_err());
    /// # Ok::<(), stiction::Error>(())
    /// ```
    pub fn first_frame_of(&self, name: &str) -> Result<u64, Error> {
        let frames = self.first_frames();
        let unknown =
            || Error::UnknownBody { name: name.to_owned(), hint: hint(name, frames.keys().map(String::as_str)) };
        let supplied = self.timeline.iter().filter_map(|(at, kind)| match kind {
            CommandKind::Routine(routine) => {
                Some(self.frame_at(routine.time_of_adding(name, *at)?.0).saturating_add(1))
            }
            _ => None,
        });
        supplied.chain(frames.get(name).copied()).min().ok_or_else(unknown)
    }

    /// Names the bodies in the order, and by the rule, that the coordinator does.
    fn first_frames(&self) -> HashMap<String, u64> {
        let mut kinds: Vec<_> = self.timeline.iter().map(|(at, kind)| (self.frame_at(*at), kind)).collect();
        kinds.sort_by_key(|(frame, _)| *frame);
        let free_name =
            |count: usize, taken: &HashSet<String>| free_name("body", count as u32, |name| taken.contains(name));
        let mut present: HashSet<String> = self.bodies.iter().filter_map(|body| body.name.clone()).collect();
        let unnamed = self.bodies.iter().enumerate().filter(|(_, body)| body.name.is_none());
        present.extend(unnamed.map(|(count, _)| free_name(count, &present)).collect::<Vec<_>>());
        let mut frames: HashMap<String, u64> = present.iter().map(|name| (name.clone(), 1)).collect();
        let mut count = self.bodies.len();
        for (frame, kind) in kinds {
            match kind {
                CommandKind::Add(body) => {
                    let name = body.name.clone().unwrap_or_else(|| free_name(count, &present));
                    count += usize::from(present.insert(name.clone()));
                    frames.entry(name).or_insert(frame.saturating_add(1));
                }
                CommandKind::Act(name, action) if action.removes => drop(present.remove(name)),
                _ => {}
            }
        }
        frames
    }
}
