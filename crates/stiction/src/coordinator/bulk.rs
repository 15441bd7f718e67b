//! What counts toward a world's limits.

use std::ops::{Add, Sub};

use crate::error::InputError;
use crate::mechanics::shape::solid::Solid;
use crate::scene::{Body, CommandKind};

/// Each part of a compound counts for at least the triangles of a box.
const PLAIN_PART: usize = 12;

/// A mesh that has yet to be split counts for this many more, which bounds the time that one batch of commands can take.
const SPLITTING: usize = 20_000;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Bulk {
    pub bodies: usize,
    pub links: usize,
    pub triangles: usize,
}

pub(super) fn triangles(solid: &Solid) -> usize {
    match solid {
        Solid::Hull(hull) => hull.triangles.len(),
        Solid::Compound(compound) => compound.parts.iter().map(|part| triangles(&part.solid).max(PLAIN_PART)).sum(),
        Solid::Mesh(mesh) => mesh.triangles.len(),
        _ => 0,
    }
}

impl Bulk {
    pub fn of_body(body: &Body) -> Self {
        let splitting = if body.mesh_to_split().is_some_and(|mesh| mesh.split.get().is_none()) { SPLITTING } else { 0 };
        Self { bodies: 1, links: 0, triangles: triangles(&body.solid) + splitting }
    }

    /// What a command adds.
    pub fn of(kind: &CommandKind) -> Self {
        match kind {
            CommandKind::Add(body) => Self::of_body(body),
            CommandKind::Link(_) => Self { links: 1, ..Self::default() },
            _ => Self::default(),
        }
    }

    /// Refuses to add this to what is `held`, if that would pass one of the limits in `most` that this counts toward.
    pub fn check(self, held: Self, most: Self) -> Result<(), InputError> {
        let counts = [
            (self.bodies, held.bodies, most.bodies, "bodies"),
            (self.links, held.links, most.links, "links"),
            (self.triangles, held.triangles, most.triangles, "triangles in its shapes"),
        ];
        match counts.into_iter().find(|(more, held, most, _)| *more > 0 && more + held > *most) {
            Some((more, held, most, what)) => {
                Err(InputError::new(format!("this world holds at most {most} {what}, and this makes {}", more + held)))
            }
            None => Ok(()),
        }
    }

    fn zip(self, other: Self, join: fn(usize, usize) -> usize) -> Self {
        Self {
            bodies: join(self.bodies, other.bodies),
            links: join(self.links, other.links),
            triangles: join(self.triangles, other.triangles),
        }
    }
}

impl Add for Bulk {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.zip(other, usize::saturating_add)
    }
}

impl Sub for Bulk {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.zip(other, usize::saturating_sub)
    }
}
