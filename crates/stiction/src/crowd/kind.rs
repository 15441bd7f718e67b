//! The kinds of crowd, and their names.

use std::fmt::{self, Display, Formatter};
use std::str::FromStr;

use crate::error::{Error, InputError, hint};

/// What a [`crate::Crowd`] is made of. It is displayed and parsed as its name, such as `big-pyramid`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CrowdKind {
    /// Separate stacks of ten boxes, which find their loads and rest.
    Stacks,
    /// Pyramids of 55 boxes that ride a moving platform.
    Pyramids,
    /// One tall pyramid, which finds its loads and rests.
    BigPyramid,
    /// The tall pyramid, hit low down by a light ball.
    Knock,
    /// Boxes and balls poured into a bin.
    Rain,
    /// Boxes pushed along the ground, each on its own.
    Sliders,
    /// A block of crates at rest, with ten pucks driven to and fro on top.
    Warehouse,
    /// Cubes that tumble in a turning drum with paddles, and never rest.
    Drum,
    /// Convex hulls of 20 corners, poured into a bin.
    Hulls,
    /// Ragdolls of 11 capsules, which fall onto hills.
    Ragdolls,
    /// Cars with four driven wheels, which cross hills.
    Cars,
    /// A square net of balls on ball joints, which swings from one edge.
    Net,
}

impl CrowdKind {
    /// Every kind.
    pub fn all() -> impl Iterator<Item = Self> {
        [
            Self::Stacks,
            Self::Pyramids,
            Self::BigPyramid,
            Self::Knock,
            Self::Rain,
            Self::Sliders,
            Self::Warehouse,
            Self::Drum,
            Self::Hulls,
            Self::Ragdolls,
            Self::Cars,
            Self::Net,
        ]
        .into_iter()
    }

    /// Its name.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Stacks => "stacks",
            Self::Pyramids => "pyramids",
            Self::BigPyramid => "big-pyramid",
            Self::Knock => "knock",
            Self::Rain => "rain",
            Self::Sliders => "sliders",
            Self::Warehouse => "warehouse",
            Self::Drum => "drum",
            Self::Hulls => "hulls",
            Self::Ragdolls => "ragdolls",
            Self::Cars => "cars",
            Self::Net => "net",
        }
    }

    /// What it shows, in one line.
    pub fn description(self) -> &'static str {
        match self {
            Self::Stacks => "Separate stacks of ten boxes find their loads and rest",
            Self::Pyramids => "Pyramids of 55 boxes ride a moving platform",
            Self::BigPyramid => "One tall pyramid finds its loads and rests",
            Self::Knock => "A light ball hits a tall pyramid low down",
            Self::Rain => "Boxes and balls pour into a bin",
            Self::Sliders => "Boxes are pushed along the ground, each on its own",
            Self::Warehouse => "Pucks are driven to and fro on a block of resting crates",
            Self::Drum => "Cubes tumble in a turning drum",
            Self::Hulls => "Rocks of 20 corners pour into a bin",
            Self::Ragdolls => "Ragdolls of 11 bones fall onto hills",
            Self::Cars => "Cars with four driven wheels cross hills",
            Self::Net => "A net of jointed balls swings from one edge",
        }
    }

    pub(super) fn usual_seconds(self) -> f64 {
        match self {
            Self::Net => 3.0,
            Self::Stacks | Self::Pyramids | Self::Sliders | Self::Ragdolls | Self::Cars => 5.0,
            Self::Drum | Self::Hulls => 6.0,
            Self::Rain => 8.0,
            Self::BigPyramid => 10.0,
            Self::Knock | Self::Warehouse => 20.0,
        }
    }
}

impl Display for CrowdKind {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        formatter.pad(self.as_str())
    }
}

impl FromStr for CrowdKind {
    type Err = Error;

    /// Takes any letter case, and `_` for `-`.
    fn from_str(name: &str) -> Result<Self, Error> {
        let plain = name.replace('_', "-");
        Self::all().find(|kind| kind.as_str().eq_ignore_ascii_case(&plain)).ok_or_else(|| {
            let near = hint(name, Self::all().map(Self::as_str));
            InputError::new(format!("there is no kind of crowd named {name:?}{near}")).into()
        })
    }
}
