//! Descriptions of worlds, their files, and their validation.

mod action;
mod body;
mod built_in;
mod character;
pub(crate) mod check;
mod command;
mod draw;
mod fields;
mod file;
mod hand;
mod link;
pub(crate) mod look;
mod mass;
mod material;
mod materials;
mod model;
mod names;
mod read;
mod read_command;
mod region;
mod routine;
mod rules;
pub(crate) mod shape;
mod soft_body;
mod survey;
mod tree;
mod validate;
mod write;

use std::path::Path;
use std::sync::Arc;

use glam::DVec3;

pub use action::Action;
pub(crate) use body::{Blueprint, nests_within};
pub use body::{Body, BodyKind};
pub use character::Character;
pub use command::Command;
pub(crate) use command::CommandKind;
pub use file::SceneFile;
pub use hand::{Grab, Target};
pub use link::{Bound, Freedom, Link, LinkEnd, Servo, Travel};
pub(crate) use link::{Drive, DriveChange, Nature, Standing, Tally as LinkTally};
pub use material::Material;
pub(crate) use materials::{DEFAULT as DEFAULT_MATERIAL, Materials};
pub use model::{Model, Placement};
pub(crate) use names::free_name;
pub use region::Region;
pub(crate) use routine::{Known, Routine};
pub(crate) use rules::Rules;
pub(crate) use shape::Shape;
pub use soft_body::SoftBody;

use crate::error::Error;
use crate::mechanics::contact::surface::Combine;
use crate::mechanics::effects::heat::Climate;

/// Is told of slow work that is about to be done.
type Progress<'a> = &'a dyn Fn(&str);

/// A world as it starts: its laws, materials and bodies, and the actions to come.
///
/// ```
/// use stiction::{Action, Body, Material, Scene};
///
/// let scene = Scene::new()
///     .material("wood", Material::new().friction(0.5, 0.3).density(600.0))
///     .with(Body::ground().material("wood"))
///     .with(Body::cuboid([1.0, 0.5, 1.0]).name("crate").material("wood").at([0.0, 0.25, 0.0]))
///     .action(0.5, "crate", Action::impulse([900.0, 0.0, 0.0]));
/// assert!(scene.check().is_ok());
/// ```
#[derive(Clone, Debug)]
pub struct Scene {
    pub(crate) gravity: DVec3,
    pub(crate) rate: f64,
    pub(crate) allows_rest: bool,
    pub(crate) wind: DVec3,
    pub(crate) climate: Option<Climate>,
    pub(crate) has_sound: bool,
    pub(crate) kept_frames: u64,
    combine: Combine,
    materials: Vec<(String, Material)>,
    pairs: Vec<([String; 2], Material)>,
    pub(crate) bodies: Vec<Body>,
    pub(crate) links: Vec<Link>,
    pub(crate) timeline: Vec<(f64, CommandKind)>,
    pub(crate) description: Option<String>,
    pub(crate) seconds: Option<f64>,
    parameters: Vec<(String, f64)>,
    pub(crate) looks: Arc<look::Looks>,
    /// The collision systems of its models, which stand for the groups from 31 down.
    systems: Vec<String>,
    warnings: Vec<String>,
    /// How many of its first bodies, links and actions come from its file's models.
    imported: [usize; 3],
}

impl Default for Scene {
    fn default() -> Self {
        Self::new()
    }
}

impl Scene {
    /// An empty scene at 60 frames a second, with gravity of 9.81 m/s² along -y.
    pub fn new() -> Self {
        Self {
            gravity: DVec3::new(0.0, -9.81, 0.0),
            rate: 60.0,
            allows_rest: true,
            wind: DVec3::ZERO,
            climate: None,
            has_sound: false,
            kept_frames: 0,
            links: Vec::new(),
            combine: Combine::default(),
            materials: Vec::new(),
            pairs: Vec::new(),
            bodies: Vec::new(),
            timeline: Vec::new(),
            description: None,
            seconds: None,
            parameters: Vec::new(),
            looks: Arc::default(),
            systems: Vec::new(),
            warnings: Vec::new(),
            imported: [0; 3],
        }
    }

    /// Reads and checks a TOML or JSON scene file, or a [model](Model) by itself.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        SceneFile::read(path)?.scene()
    }

    /// Checks the scene, and gives the text of a JSON scene file that runs to exactly the same state.
    ///
    /// The values of its [`Self::parameters`] stand in their places, and their names are left out.
    ///
    /// ```
    /// # fn main() -> Result<(), stiction::Error> {
    /// use stiction::{Body, Scene, SceneFile};
    ///
    /// let text = Scene::new().rate(120.0).with(Body::ground()).to_json()?;
    /// assert_eq!(SceneFile::parse("saved", text)?.scene()?.frame_rate(), 120.0);
    /// # Ok(())
    /// # }
    /// ```
    pub fn to_json(&self) -> Result<String, Error> {
        self.check()?;
        Ok(write::Json(self).to_string())
    }

    /// Sets gravity, in m/s².
    #[must_use]
    pub fn gravity(self, gravity: impl Into<DVec3>) -> Self {
        Self { gravity: gravity.into(), ..self }
    }

    /// Sets the frames in a simulated second.
    #[must_use]
    pub fn rate(self, rate: f64) -> Self {
        Self { rate, ..self }
    }

    /// Sets how two materials' friction combines where no pair is given.
    #[must_use]
    pub fn combine(self, combine: Combine) -> Self {
        Self { combine, ..self }
    }

    /// With false, every body is solved in every frame.
    #[must_use]
    pub fn rest(self, allows_rest: bool) -> Self {
        Self { allows_rest, ..self }
    }

    /// Sets the velocity of the air, which bodies with a [`crate::Drag`] feel.
    #[must_use]
    pub fn wind(self, wind: impl Into<DVec3>) -> Self {
        Self { wind: wind.into(), ..self }
    }

    /// Gives bodies temperatures. They start at the air's, in °C, and lose `cooling` W/(m²·K) to it. Still air takes about 10.
    #[must_use]
    pub fn heat(self, air_temperature: f64, cooling: f64) -> Self {
        Self { climate: Some(Climate { temperature: air_temperature, cooling }), ..self }
    }

    /// With true, contacts give [sound events](crate::Event::sound).
    #[must_use]
    pub fn sound(self, has_sound: bool) -> Self {
        Self { has_sound, ..self }
    }

    /// Whether contacts give sound events.
    pub fn has_sound(&self) -> bool {
        self.has_sound
    }

    /// Has its world keep this many of its last frames, to [rewind](crate::Coordinator::rewind) to.
    #[must_use]
    pub fn keep_frames(self, frames: u64) -> Self {
        Self { kept_frames: frames, ..self }
    }

    /// Adds a spring, a joint or a gear.
    #[must_use]
    pub fn link(mut self, link: Link) -> Self {
        self.links.push(link);
        self
    }

    /// How many links it has, with those that it adds later.
    pub fn link_count(&self) -> usize {
        self.links.len() + self.timeline.iter().filter(|(_, kind)| matches!(kind, CommandKind::Link(_))).count()
    }

    /// Defines a material. One with a built-in name takes the place of that one and of its pairs.
    #[must_use]
    pub fn material(mut self, name: impl Into<String>, material: Material) -> Self {
        self.materials.push((name.into(), material));
        self
    }

    /// Gives the contact of two materials whatever `values` sets, in place of the combine rule.
    #[must_use]
    pub fn pair(mut self, first: impl Into<String>, second: impl Into<String>, values: Material) -> Self {
        self.pairs.push(([first.into(), second.into()], values));
        self
    }

    /// Adds a body.
    #[must_use]
    pub fn with(mut self, body: Body) -> Self {
        self.bodies.push(body);
        self
    }

    /// Adds a body at the start of the first frame that begins at or after `at` seconds.
    #[must_use]
    pub fn with_later(mut self, at: f64, body: Body) -> Self {
        self.timeline.push((at, CommandKind::Add(Box::new(body))));
        self
    }

    /// Acts on the named body at the start of the first frame that begins at or after `at` seconds.
    #[must_use]
    pub fn action(mut self, at: f64, body: impl Into<String>, action: Action) -> Self {
        self.timeline.push((at, CommandKind::Act(body.into(), Box::new(action))));
        self
    }

    /// Carries out a command at its time, or at the start if it has none.
    #[must_use]
    pub fn command(mut self, command: Command) -> Self {
        self.timeline.push((command.at.unwrap_or(0.0), command.kind));
        self
    }

    /// The frames in a simulated second.
    pub fn frame_rate(&self) -> f64 {
        self.rate
    }

    /// How many bodies it has, with those that it adds later.
    pub fn body_count(&self) -> usize {
        self.bodies.len() + self.timeline.iter().filter(|(_, kind)| matches!(kind, CommandKind::Add(_))).count()
    }

    /// What the scene's file or [`crate::Crowd`] says that it shows.
    pub fn description(&self) -> Option<&str> {
        self.description.as_deref()
    }

    /// How long the scene's file or [`crate::Crowd`] says that it should run.
    pub fn seconds(&self) -> Option<f64> {
        self.seconds
    }

    /// The names and values in the `parameters` of the scene's file, after any [`SceneFile::set`].
    pub fn parameters(&self) -> impl Iterator<Item = (&str, f64)> {
        self.parameters.iter().map(|(name, value)| (name.as_str(), *value))
    }

    /// What its models ask for and it cannot honour. Each names its file and its node, link or joint.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Without the meshes and pictures that its models are drawn with, which can be large. Its bodies are drawn as their shapes.
    #[must_use]
    pub fn without_looks(mut self) -> Self {
        let later = self
            .timeline
            .iter_mut()
            .filter_map(|(_, kind)| if let CommandKind::Add(body) = kind { Some(&mut **body) } else { None });
        self.bodies.iter_mut().chain(later).for_each(|body| body.look = None);
        Self { looks: Arc::default(), ..self }
    }

    /// Finds the first fault, if there is one. [`crate::Coordinator::start`] does so too.
    pub fn check(&self) -> Result<(), Error> {
        Ok(self.validate()?)
    }

    /// Whether any contact can have restitution. No built-in material has any.
    pub(crate) fn has_bounces(&self) -> bool {
        let given =
            self.materials.iter().map(|(_, material)| material).chain(self.pairs.iter().map(|(_, values)| values));
        given.into_iter().any(|material| material.restitution > Some(0.0))
    }

    /// The frame at whose start something set for `seconds` happens.
    pub(crate) fn frame_at(&self, seconds: f64) -> u64 {
        // The allowance keeps 0.1 x 60 in frame 6 despite rounding.
        (seconds * self.rate - 1e-6).ceil() as u64
    }
}
