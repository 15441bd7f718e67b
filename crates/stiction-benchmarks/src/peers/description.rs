//! As much of the scene format as the peers are given. Anything else is refused, so that no scene differs in silence.

use std::collections::HashMap;

use serde::Deserialize;
use serde::de::IgnoredAny;
use stiction::Scene;
use stiction_benchmarks::Result;

use super::joint::Link;
use super::shape::{Frame, Rotation, Shape};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Description {
    pub world: Laws,
    pub bodies: Vec<Body>,
    #[serde(default)]
    pub links: Vec<Link>,
    pub actions: Vec<Push>,
    materials: HashMap<String, Material>,
    pairs: Vec<IgnoredAny>,
    #[serde(rename = "format")]
    _format: IgnoredAny,
    #[serde(rename = "description")]
    _description: Option<IgnoredAny>,
    #[serde(rename = "seconds")]
    _seconds: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Laws {
    pub gravity: [f64; 3],
    pub rate: f64,
    pub rest: bool,
    combine: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Material {
    #[serde(rename = "static_friction")]
    _static_friction: IgnoredAny,
    kinetic_friction: f64,
    density: Option<f64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Body {
    pub name: String,
    #[serde(default)]
    pub kind: Kind,
    pub shape: Shape,
    pub position: [f64; 3],
    #[serde(default)]
    pub velocity: [f64; 3],
    #[serde(default)]
    pub angular_velocity: [f64; 3],
    rotation: Option<Rotation>,
    material: String,
    mass: Option<f64>,
    groups: Option<Vec<u32>>,
    collides_with: Option<Vec<u32>>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    #[default]
    Dynamic,
    Fixed,
    Kinematic,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Push {
    pub body: String,
    pub force: [f64; 3],
    pub at: f64,
    pub until: Option<f64>,
}

/// What a peer needs to know of a body's material.
pub struct Substance {
    /// The kinetic coefficient, since a peer has only one.
    pub friction: f32,
    pub density: f32,
}

impl Description {
    pub fn of(scene: &Scene) -> Result<Self> {
        let description: Self = serde_json::from_str(&scene.to_json()?)
            .map_err(|error| format!("the peers cannot be given this scene: {error}"))?;
        if description.world.combine != "min" || !description.pairs.is_empty() {
            return Err("the peers are set up for scenes in which a contact takes the smaller coefficient".into());
        }
        if !description.links.iter().all(Link::is_supported) {
            return Err("the peers' ball joints have no motor, and no limits but a cone about a given axis".into());
        }
        Ok(description)
    }

    pub fn substance(&self, body: &Body) -> Result<Substance> {
        let material = self.materials.get(&body.material).ok_or("the peers have no built-in materials")?;
        let density = body.mass.map_or(material.density, |mass| Some(mass / body.shape.volume()?));
        let density = density.ok_or_else(|| format!("{} needs a density, or a mass and a simple shape", body.name))?;
        Ok(Substance { friction: material.kinetic_friction as f32, density: density as f32 })
    }
}

impl Body {
    pub fn frame(&self) -> Frame {
        Frame::new(self.position, self.rotation)
    }

    /// A bit for each group that it is in.
    pub fn groups(&self) -> u32 {
        self.groups.as_deref().map_or(1, bits)
    }

    pub fn collides_with(&self) -> u32 {
        self.collides_with.as_deref().map_or(u32::MAX, bits)
    }
}

fn bits(groups: &[u32]) -> u32 {
    groups.iter().fold(0, |bits, group| bits | 1 << group)
}
