//! The joints that the peers are given.

use std::collections::HashMap;

use serde::Deserialize;
use stiction::{DQuat, DVec3};

use super::{Description, Frame};

/// A link as a scene writes it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Link {
    pub kind: LinkKind,
    /// With one, the other end is the world.
    bodies: Vec<String>,
    pivot: [f64; 3],
    axis: Option<[f64; 3]>,
    limits: Option<[f32; 2]>,
    pub motor: Option<Motor>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LinkKind {
    Hinge,
    Ball,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Motor {
    pub speed: f32,
    pub strength: f32,
}

impl Link {
    /// In radians. A ball's bound its swing away from its axis.
    pub fn limits(&self) -> Option<[f32; 2]> {
        self.limits.map(|limits| limits.map(f32::to_radians))
    }

    /// Whether both peers can do as it says.
    pub fn is_supported(&self) -> bool {
        let is_cone = self.limits.is_none_or(|[least, _]| least == 0.0 && self.axis.is_some());
        self.kind == LinkKind::Hinge || self.motor.is_none() && is_cone
    }
}

/// A link with its bodies found.
pub struct Joint<'a> {
    pub link: &'a Link,
    pub bodies: (usize, Option<usize>),
    scene: &'a Description,
}

impl Joint<'_> {
    /// Each body, or None for the world, with the joint's frame in it. The frames turn `along` to the link's axis.
    ///
    /// The link's second body comes first, since a peer measures angles the other way round.
    pub fn ends(&self, along: DVec3) -> [(Option<usize>, Frame); 2] {
        let axis = self.link.axis.map_or(along, |axis| DVec3::from(axis).normalize());
        let frame = Frame { position: self.link.pivot.into(), rotation: DQuat::from_rotation_arc(along, axis) };
        let own = |body: usize| frame.seen_from(self.scene.bodies[body].frame());
        [self.bodies.1, Some(self.bodies.0)].map(|body| (body, body.map_or(frame, own)))
    }
}

impl Description {
    pub fn joints(&self) -> impl Iterator<Item = Joint<'_>> {
        let numbers: HashMap<&str, usize> = self.bodies.iter().map(|body| body.name.as_str()).zip(0..).collect();
        self.links.iter().map(move |link| {
            let number = |name: &String| numbers[name.as_str()];
            Joint { link, bodies: (number(&link.bodies[0]), link.bodies.get(1).map(number)), scene: self }
        })
    }
}
