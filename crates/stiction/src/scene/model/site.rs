//! One placement of a model, as it is being added to a scene. It takes names and poses as the model has them.

use std::collections::{HashMap, HashSet};
use std::fmt::Display;
use std::sync::Arc;

use super::Placement;
use super::reading::Allowance;
use crate::error::InputError;
use crate::limits::MAX_DISTANCE;
use crate::mechanics::pose::Pose;
use crate::scene::check::{self, fault};
use crate::scene::look::{Figure, Look};
use crate::scene::{Body, CommandKind, Link, Material, Progress, Scene, free_name};

/// Group 0 is for what has no system.
const MOST_SYSTEMS: usize = 31;

pub(super) struct Site<'a> {
    pub scene: &'a mut Scene,
    pub placement: &'a Placement,
    /// The model's, in the world.
    pub pose: Pose,
    pub allowance: &'a mut Allowance,
    pub progress: Progress<'a>,
    model: &'a str,
    taken: HashSet<String>,
    warned: HashSet<String>,
    materials: HashMap<String, Material>,
}

impl<'a> Site<'a> {
    pub fn new(
        scene: &'a mut Scene,
        placement: &'a Placement,
        model: &'a str,
        allowance: &'a mut Allowance,
        progress: Progress<'a>,
    ) -> Result<Self, InputError> {
        check::vector("position", placement.position, MAX_DISTANCE)?;
        let pose = Pose { position: placement.position, rotation: placement.rotation.resolve()? };
        let taken = scene
            .bodies
            .iter()
            .filter_map(|body| body.name.clone())
            .filter(|name| name.starts_with(&placement.prefix))
            .collect();
        let (warned, materials) = (scene.warnings.iter().cloned().collect(), scene.materials.iter().cloned().collect());
        Ok(Self { scene, placement, pose, allowance, progress, model, taken, warned, materials })
    }

    /// The `warning` starts with the node, the link or the joint that it is about.
    pub fn warn(&mut self, warning: impl Display) {
        let warning = format!("{}: {warning}", self.model.escape_debug());
        if self.warned.insert(warning.clone()) {
            self.scene.warnings.push(warning);
        }
    }

    pub fn name(&self, own: &str) -> String {
        format!("{}{own}", self.placement.prefix)
    }

    /// Defines a material unless an earlier placement has, and returns its name.
    pub fn material(&mut self, own: &str, values: Material) -> String {
        let mut name = format!("{}/{own}", self.model.rsplit_once('.').map_or(self.model, |parts| parts.0));
        if self.materials.get(&name).is_some_and(|known| *known != values) {
            name = free_name(&name, self.materials.len() as u32, |name| self.materials.contains_key(name));
        }
        if self.materials.insert(name.clone(), values).is_none() {
            self.scene.materials.push((name.clone(), values));
        }
        name
    }

    /// The bit of the group that stands for a collision `system`, unless there are too many.
    pub fn group(&mut self, system: &str) -> Option<u32> {
        let systems = &mut self.scene.systems;
        if systems.len() < MOST_SYSTEMS && !systems.iter().any(|known| known == system) {
            systems.push(system.to_owned());
        }
        systems.iter().position(|known| known == system).map(|place| 1 << (MOST_SYSTEMS - place))
    }

    /// With its name, at this `pose` in the world, and drawn as its `figures` or else as its shape.
    pub fn finished(
        &mut self,
        body: Body,
        own: &str,
        pose: Pose,
        figures: Option<Vec<Figure>>,
    ) -> Result<Body, InputError> {
        let name = self.name(own);
        if self.taken.contains(&name) {
            return fault(
                "prefix",
                format!("the scene has a body named {name:?} already; give each placement a prefix of its own"),
            );
        }
        self.allowance.spend_body()?;
        let looks = Arc::make_mut(&mut self.scene.looks);
        let look = figures.map(|figures| {
            let free = if looks.contains_key(&name) {
                free_name(&name, 0, |name| looks.contains_key(name))
            } else {
                name.clone()
            };
            looks.insert(free.clone(), Look(figures));
            free
        });
        Ok(Body { look, ..body.name(name).at(pose.position).rotation(pose.rotation) })
    }

    pub fn add(&mut self, body: Body, own: &str, pose: Pose, figures: Option<Vec<Figure>>) -> Result<(), InputError> {
        let body = self.finished(body, own, pose, figures)?;
        self.scene.bodies.push(body);
        Ok(())
    }

    pub fn link(&mut self, link: Link, own: &str) {
        let bodies = link.bodies.iter().map(|body| self.name(body)).collect();
        let mut link = link.name(self.name(own));
        link.bodies = bodies;
        self.scene.links.push(link);
    }

    pub fn at(&mut self, seconds: f64, command: CommandKind) -> Result<(), InputError> {
        self.scene.timeline.push((seconds, command));
        self.allowance.spend_action()
    }
}

/// Names that no two share.
#[derive(Default)]
pub(super) struct Names(HashSet<String>);

impl Names {
    /// `wanted` if that is free, and otherwise with this `number` after it.
    pub fn claim(&mut self, wanted: &str, number: usize) -> String {
        let mut name = if self.0.contains(wanted) { format!("{wanted}-{number}") } else { wanted.to_owned() };
        while !self.0.insert(name.clone()) {
            name.push('\'');
        }
        name
    }
}
