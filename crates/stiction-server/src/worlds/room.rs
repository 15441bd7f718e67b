//! Keeps a world's links and shapes within the server's limits. The engine itself counts the bodies.

use serde::Deserialize;
use serde::de::IgnoredAny;
use stiction::{Command, Frame};

use crate::shape::{self, ShapeForm};
use crate::{Error, Limits};

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Bulk {
    pub links: usize,
    pub triangles: usize,
}

impl Bulk {
    pub fn of(frame: &Frame) -> Self {
        Self { links: frame.links().len(), triangles: frame.bodies().map(|body| shape::triangles(&body.shape())).sum() }
    }

    fn with(self, other: Self) -> Self {
        Self { links: self.links + other.links, triangles: self.triangles + other.triangles }
    }

    /// Refuses to add this to what is `held`, if that would pass a limit that this counts toward.
    pub fn check(self, held: Self, limits: &Limits) -> Result<(), Error> {
        let counts = [
            (self.links, held.links, limits.links, "links"),
            (self.triangles, held.triangles, limits.triangles, "triangles in its shapes"),
        ];
        match counts.into_iter().find(|(more, held, most, _)| *more > 0 && more + held > *most) {
            Some((more, held, most, what)) => {
                Err(Error::invalid(format!("a world holds at most {most} {what}, and this makes {}", more + held)))
            }
            None => Ok(()),
        }
    }
}

/// Commands, with the time and the bulk of each that has any.
pub(crate) struct Batch {
    pub(super) commands: Vec<Command>,
    pub(super) additions: Vec<(f64, Bulk)>,
}

#[derive(Deserialize)]
struct CommandForm {
    #[serde(default)]
    at: f64,
    link: Option<IgnoredAny>,
    add: Option<BodyForm>,
}

#[derive(Deserialize)]
struct BodyForm {
    shape: ShapeForm,
}

impl Batch {
    /// It takes about as long as reading them did.
    pub fn of(commands: Vec<Command>) -> Self {
        let addition = |command: &Command| {
            // One that cannot be read back has a bad value, for which the engine refuses it.
            let CommandForm { at, link, add } = serde_json::from_str(&command.to_json()).ok()?;
            let bulk =
                Bulk { links: link.iter().count(), triangles: add.map_or(0, |body| body.shape.most_triangles()) };
            (bulk != Bulk::default()).then_some((at, bulk))
        };
        Self { additions: commands.iter().filter_map(addition).collect(), commands }
    }
}

/// What a world has admitted and may not show yet, each with the last frame that can lack it.
#[derive(Default)]
pub(super) struct Promised {
    resets: u64,
    additions: Vec<(u64, Bulk)>,
}

impl Promised {
    pub fn check(&mut self, batch: &Batch, frame: &Frame, resets: u64, limits: &Limits) -> Result<(), Error> {
        let is_reset = std::mem::replace(&mut self.resets, resets) != resets;
        self.additions.retain(|(last, _)| !is_reset && *last >= frame.number());
        let held = self.additions.iter().fold(Bulk::of(frame), |sum, (_, bulk)| sum.with(*bulk));
        batch.additions.iter().fold(Bulk::default(), |sum, (_, bulk)| sum.with(*bulk)).check(held, limits)
    }

    /// For `additions` that were admitted as `frame` stood, in a world of this `rate`.
    pub fn add(&mut self, additions: Vec<(f64, Bulk)>, frame: &Frame, rate: f64) {
        let timed = additions.into_iter().filter(|(at, _)| *at > frame.time());
        self.additions.extend(timed.map(|(at, bulk)| ((at * rate).ceil() as u64, bulk)));
    }
}
