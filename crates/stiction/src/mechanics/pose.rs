//! Where a body is, and the box that bounds it.

use glam::{DQuat, DVec3};

use super::spatial::Spatial;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Pose {
    pub position: DVec3,
    pub rotation: DQuat,
}

impl Pose {
    /// Moves the centre by `step.linear` and turns about it by the rotation vector `step.angular`.
    pub fn moved(self, step: Spatial) -> Self {
        let position = self.position + step.linear;
        if step.angular == DVec3::ZERO {
            return Self { position, rotation: self.rotation };
        }
        Self { position, rotation: (DQuat::from_scaled_axis(step.angular) * self.rotation).normalize() }
    }

    /// The distance between the same material point in two poses, `radius` from the centre, to first order.
    pub fn distance(self, other: Self, radius: f64) -> f64 {
        let turn = (self.rotation * other.rotation.conjugate()).xyz() * 2.0;
        Spatial::new(self.position - other.position, turn).speed(radius)
    }
}

/// An axis-aligned box.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Bounds {
    pub low: DVec3,
    pub high: DVec3,
}

impl Bounds {
    pub fn around(centre: DVec3, half: DVec3) -> Self {
        Self { low: centre - half, high: centre + half }
    }

    pub fn swept(self, step: DVec3) -> Self {
        Self { low: self.low + step.min(DVec3::ZERO), high: self.high + step.max(DVec3::ZERO) }
    }

    pub fn grown(self, margin: f64) -> Self {
        Self { low: self.low - margin, high: self.high + margin }
    }

    pub fn contains(&self, other: &Self) -> bool {
        self.low.cmple(other.low).all() && self.high.cmpge(other.high).all()
    }

    /// The sum of the three edge lengths.
    pub fn girth(&self) -> f64 {
        (self.high - self.low).element_sum()
    }
}
