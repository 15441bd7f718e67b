//! The shapes that the peers are given, and where they lie.

use std::f64::consts::PI;

use serde::Deserialize;
use stiction::{DQuat, DVec3};

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Shape {
    /// Full edge lengths.
    Box([f64; 3]),
    /// The radius.
    Sphere(f64),
    /// Along y. The height is that of the straight part.
    Capsule {
        radius: f64,
        height: f64,
    },
    Cylinder {
        radius: f64,
        height: f64,
    },
    Hull(Vec<[f64; 3]>),
    Compound(Vec<Part>),
    Mesh {
        vertices: Vec<[f64; 3]>,
        triangles: Vec<[u32; 3]>,
    },
}

#[derive(PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Part {
    shape: Shape,
    position: [f64; 3],
    rotation: Option<Rotation>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(untagged)]
pub enum Rotation {
    About { axis: [f64; 3], degrees: f64 },
    Quaternion([f64; 4]),
}

/// An origin and axes.
#[derive(Clone, Copy, Default)]
pub struct Frame {
    pub position: DVec3,
    pub rotation: DQuat,
}

impl Frame {
    pub fn new(position: [f64; 3], rotation: Option<Rotation>) -> Self {
        let rotation = match rotation {
            Some(Rotation::About { axis, degrees }) => {
                DQuat::from_axis_angle(DVec3::from(axis).normalize(), degrees.to_radians())
            }
            Some(Rotation::Quaternion(parts)) => DQuat::from_array(parts).normalize(),
            None => DQuat::IDENTITY,
        };
        Self { position: position.into(), rotation }
    }

    pub fn seen_from(self, other: Self) -> Self {
        let back = other.rotation.conjugate();
        Self { position: back * (self.position - other.position), rotation: back * self.rotation }
    }
}

impl Shape {
    /// A compound's parts, or else the shape itself, each with its frame in the body. None is a compound.
    pub fn parts(&self) -> Vec<(Frame, &Self)> {
        match self {
            Self::Compound(parts) => {
                parts.iter().map(|part| (Frame::new(part.position, part.rotation), &part.shape)).collect()
            }
            _ => vec![(Frame::default(), self)],
        }
    }

    /// Whether it can roll, and so may need to spin faster than a peer would let it.
    pub fn is_round(&self) -> bool {
        matches!(self, Self::Sphere(_) | Self::Capsule { .. } | Self::Cylinder { .. })
    }

    /// For the shapes that have a formula.
    pub fn volume(&self) -> Option<f64> {
        match *self {
            Self::Box(edges) => Some(edges.iter().product()),
            Self::Sphere(radius) => Some(4.0 / 3.0 * PI * radius.powi(3)),
            Self::Capsule { radius, height } => Some(PI * radius.powi(2) * (height + 4.0 / 3.0 * radius)),
            Self::Cylinder { radius, height } => Some(PI * radius.powi(2) * height),
            Self::Hull(_) | Self::Compound(_) | Self::Mesh { .. } => None,
        }
    }
}
