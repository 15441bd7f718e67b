//! As much of the scene format as the peers are given. Anything else is refused, so that no scene differs in silence.

use std::collections::HashMap;
use std::f64::consts::PI;

use serde::Deserialize;
use serde::de::IgnoredAny;
use stiction::{DQuat, DVec3, Scene};
use stiction_benchmarks::Result;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Description {
    pub world: Laws,
    pub bodies: Vec<Body>,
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
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    #[default]
    Dynamic,
    Fixed,
    Kinematic,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Shape {
    /// Full edge lengths.
    Box([f64; 3]),
    /// The radius.
    Sphere(f64),
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Rotation {
    About { axis: [f64; 3], degrees: f64 },
    Quaternion([f64; 4]),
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
        Ok(description)
    }

    pub fn substance(&self, body: &Body) -> Result<Substance> {
        let material = self.materials.get(&body.material).ok_or("the peers have no built-in materials")?;
        let volume = match body.shape {
            Shape::Box(edges) => edges.iter().product(),
            Shape::Sphere(radius) => 4.0 / 3.0 * PI * radius.powi(3),
        };
        let density = body.mass.map(|mass| mass / volume).or(material.density);
        let density = density.ok_or_else(|| format!("{} has neither a mass nor a density", body.name))?;
        Ok(Substance { friction: material.kinetic_friction as f32, density: density as f32 })
    }
}

impl Body {
    pub fn rotation(&self) -> DQuat {
        match self.rotation {
            Some(Rotation::About { axis, degrees }) => {
                DQuat::from_axis_angle(DVec3::from(axis).normalize(), degrees.to_radians())
            }
            Some(Rotation::Quaternion(parts)) => DQuat::from_array(parts).normalize(),
            None => DQuat::IDENTITY,
        }
    }
}
