//! The command line.

use clap::builder::RangedU64ValueParser;
use clap::{Parser, ValueEnum};
use stiction::limits::{MAX_BODIES, MAX_CROWD_SECONDS};
use stiction::{Crowd, CrowdKind, Scene};
use stiction_benchmarks::Result;

use crate::scaling::Figure;

const USUAL_BODIES: usize = 5000;

/// For the kinds with hulls, meshes, compounds or joints, which cost every engine more.
const USUAL_COSTLY_BODIES: usize = 2000;

/// The largest scene of the scaling figures, as a multiple of `--bodies`.
pub const LARGEST_MULTIPLE: usize = 20;

/// Measures Stiction beside Rapier and Box3D, and how it scales. Prints Markdown.
///
/// The exit code is not 0 only if something could not be measured.
#[derive(Parser)]
pub struct Options {
    /// The parts to run [default: all, or only scaling if --figures is given]
    parts: Vec<Part>,
    /// The scenes for speed, and for the growth and memory figures [default: all]
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    scenes: Vec<CrowdKind>,
    /// The scaling figures to measure [default: all]
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    figures: Vec<Figure>,
    /// Bodies in a scene. The scaling figures use from a fifth of this to 20 times it [default: 5000, and 2000
    /// for the speed and growth of drum, hulls, ragdolls, cars and net]
    #[arg(long, value_name = "N", value_parser = count(50, MAX_BODIES / LARGEST_MULTIPLE))]
    bodies: Option<usize>,
    /// Threads that simulate, in every engine
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = count(1, 32))]
    pub threads: usize,
    /// Runs behind each time
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = count(1, 1000))]
    pub repeats: usize,
    /// The seed of the generated scenes
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub seed: u64,
    /// Simulated seconds for speed and scaling, for a quick look [default: each scene's own]
    #[arg(long, value_name = "T", value_parser = seconds)]
    pub seconds: Option<f64>,
    /// Measure the figures in this process, and print their rows as JSON
    #[arg(long, hide = true)]
    pub child: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Part {
    /// Frame times of the three engines on the same large scenes
    Speed,
    /// Errors of the three engines against closed forms
    Friction,
    /// How Stiction's costs change with size, threads, rest and tracing
    Scaling,
}

fn count(least: usize, most: usize) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(least as u64..=most as u64)
}

fn seconds(text: &str) -> std::result::Result<f64, String> {
    let valid = text.parse().ok().filter(|seconds| (0.1..=MAX_CROWD_SECONDS).contains(seconds));
    valid.ok_or_else(|| format!("must be a number from 0.1 to {MAX_CROWD_SECONDS}"))
}

impl Options {
    pub fn parts(&self) -> Vec<Part> {
        match (&self.parts[..], &self.figures[..]) {
            ([], []) => Part::value_variants().to_vec(),
            ([], _) => vec![Part::Scaling],
            (parts, _) => parts.to_vec(),
        }
    }

    pub fn bodies(&self) -> usize {
        self.bodies.unwrap_or(USUAL_BODIES)
    }

    pub fn bodies_in(&self, kind: CrowdKind) -> usize {
        use CrowdKind::{Cars, Drum, Hulls, Net, Ragdolls};
        let is_costly = matches!(kind, Drum | Hulls | Ragdolls | Cars | Net);
        self.bodies.unwrap_or(if is_costly { USUAL_COSTLY_BODIES } else { USUAL_BODIES })
    }

    pub fn scenes(&self) -> Vec<CrowdKind> {
        if self.scenes.is_empty() { CrowdKind::all().collect() } else { self.scenes.clone() }
    }

    pub fn figures(&self) -> &[Figure] {
        if self.figures.is_empty() { Figure::value_variants() } else { &self.figures }
    }

    pub fn crowd(&self, kind: CrowdKind, bodies: usize) -> Crowd {
        let crowd = Crowd::new(kind, bodies).seed(self.seed);
        match self.seconds {
            Some(seconds) => crowd.seconds(seconds),
            None => crowd,
        }
    }

    pub fn scene(&self, kind: CrowdKind, bodies: usize) -> Result<Scene> {
        Ok(self.crowd(kind, bodies).scene()?)
    }

    /// The settings behind a table, as sentences.
    pub fn summary(&self) -> String {
        let Self { threads, repeats, seed, .. } = self;
        let mut text = format!("Threads: {threads}. Repeats: {repeats}. Seed: {seed}.");
        if let Some(seconds) = self.seconds {
            text += &format!(" Runs last {seconds} s, in place of their own lengths.");
        }
        text
    }
}
