//! The pull of a magnet, taken as one pole at its centre.
//!
//! It acts along the line to the nearest point of a magnetic body, or to the centre of another magnet. It is whole at any
//! distance at which the two could touch, and falls from there to nothing at its range, as the square of the way left. It
//! depends on that distance alone, so it conserves energy.

use glam::DVec3;

use crate::mechanics::collision::collide::{Placed, separate};
use crate::mechanics::spatial::Spatial;

/// Magnets with the same pole repel. Any others attract.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pole {
    /// Repels north.
    North,
    /// Repels south.
    South,
}

/// What makes a body attract magnetic ones, such as those of `steel`, and other magnets.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Magnet {
    pub(crate) pull: f64,
    pub(crate) range: f64,
    pub(crate) pole: Option<Pole>,
}

impl Magnet {
    /// One that pulls with `pull` newtons on what it touches, and not at all `range` metres from its centre.
    pub fn new(pull: f64, range: f64) -> Self {
        Self { pull, range, pole: None }
    }

    /// Gives it a pole, so that it repels its like.
    #[must_use]
    pub fn with_pole(self, pole: Pole) -> Self {
        Self { pole: Some(pole), ..self }
    }

    /// None unless it was given one.
    pub fn pole(&self) -> Option<Pole> {
        self.pole
    }

    /// In newtons.
    pub fn pull(&self) -> f64 {
        self.pull
    }

    /// In metres.
    pub fn range(&self) -> f64 {
        self.range
    }

    /// The force on the magnet at `own` from `other`, which is magnetic or has this magnet, about the magnet's centre.
    pub(crate) fn force(&self, own: &Placed, other: &Placed, theirs: Option<&Self>) -> Spatial {
        let radius = own.solid.radius();
        let (point, near, far, pull) = match theirs {
            Some(theirs) => {
                let sign = if self.pole.is_some() && self.pole == theirs.pole { -1.0 } else { 1.0 };
                let far = (self.range + other.solid.radius()).max(theirs.range + radius);
                (other.centre, radius + other.solid.radius(), far, sign * (self.pull * theirs.pull).sqrt())
            }
            None => (other.nearest(own.centre), radius, self.range, self.pull),
        };
        let way: DVec3 = point - own.centre;
        let share = ((far - way.length()) / (far - near)).clamp(0.0, 1.0);
        // A point that touches has no way left to go.
        let touches = theirs.is_none() && own.solid.is_point() && way.length() < 1e-9 * radius;
        let direction = if touches { -separate(own, other, 0.0).normal } else { way.normalize_or_zero() };
        Spatial::along(direction * (pull * share * share))
    }
}
