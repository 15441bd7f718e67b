//! Where a body is, and the box that bounds it.

use glam::{DQuat, DVec3};
use serde::{Deserialize, Serialize};

use crate::mechanics::spatial::Spatial;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Pose {
    pub position: DVec3,
    pub rotation: DQuat,
}

impl Pose {
    /// Moves the centre by `step.linear` and turns about it by the rotation vector `step.angular`.
    pub fn moved(self, step: Spatial) -> Self {
        Self { position: self.position + step.linear, rotation: Self::turned(self.rotation, step.angular) }
    }

    /// `rotation`, turned by the rotation vector `turn`.
    #[inline]
    pub fn turned(rotation: DQuat, turn: DVec3) -> DQuat {
        if turn == DVec3::ZERO {
            return rotation;
        }
        let square = turn.length_squared() / 4.0;
        let turn = if square < 1e-3 {
            // The series of the half angle's sine and cosine are exact to rounding here, and much quicker.
            let sine = 1.0 - square * (1.0 / 6.0 - square * (1.0 / 120.0 - square * (1.0 / 5040.0)));
            let cosine = 1.0 - square * (0.5 - square * (1.0 / 24.0 - square * (1.0 / 720.0)));
            DQuat::from_vec4((turn * (sine / 2.0)).extend(cosine))
        } else {
            DQuat::from_scaled_axis(turn)
        };
        let rotation = turn * rotation;
        // One step of Newton's method keeps a unit length against rounding.
        rotation * (1.5 - rotation.length_squared() / 2.0)
    }

    /// The pose of the `point` that is given in its own axes.
    pub fn shifted(self, point: DVec3) -> Self {
        // Adding zero would turn -0 into 0.
        if point == DVec3::ZERO { self } else { Self { position: self.position + self.rotation * point, ..self } }
    }

    /// The pose of what has this `local` one in its own axes.
    pub fn then(self, local: Self) -> Self {
        Self {
            position: self.position + self.rotation * local.position,
            rotation: (self.rotation * local.rotation).normalize(),
        }
    }

    /// The pose in its own axes of what has this `other` one.
    pub fn to(self, other: Self) -> Self {
        let back = self.rotation.conjugate();
        Self { position: back * (other.position - self.position), rotation: (back * other.rotation).normalize() }
    }

    /// With a new `position` for its own point `origin`, a new `rotation` about that point, or both.
    pub fn with(self, position: Option<DVec3>, rotation: Option<DQuat>, origin: DVec3) -> Self {
        let position = position.unwrap_or(self.shifted(origin).position);
        Self { position, rotation: rotation.unwrap_or(self.rotation) }.shifted(-origin)
    }

    /// The rotation vector of the shortest turn to `rotation`.
    pub fn turn_to(self, rotation: DQuat) -> DVec3 {
        let turn = rotation * self.rotation.conjugate();
        if turn.w < 0.0 { -turn } else { turn }.to_scaled_axis()
    }

    /// The distance between the same material point in two poses, `radius` from the centre, to first order.
    pub fn distance(self, other: Self, radius: f64) -> f64 {
        let turn = (self.rotation * other.rotation.conjugate()).xyz() * 2.0;
        Spatial::new(self.position - other.position, turn).speed(radius)
    }
}

/// The space inside both an axis-aligned box and a ball. The ball cuts off the corners of a turned body's box.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Bounds {
    pub low: DVec3,
    pub high: DVec3,
    centre: DVec3,
    radius: f64,
}

impl Bounds {
    pub fn around(centre: DVec3, half: DVec3, radius: f64) -> Self {
        Self { low: centre - half, high: centre + half, centre, radius }
    }

    pub fn swept(self, step: DVec3) -> Self {
        let (low, high) = (self.low + step.min(DVec3::ZERO), self.high + step.max(DVec3::ZERO));
        Self { low, high, centre: self.centre + step / 2.0, radius: self.radius + step.length() / 2.0 }
    }

    pub fn grown(self, margin: f64) -> Self {
        Self { low: self.low - margin, high: self.high + margin, radius: self.radius + margin, ..self }
    }

    pub fn contains(&self, other: &Self) -> bool {
        self.low.cmple(other.low).all()
            && self.high.cmpge(other.high).all()
            && self.centre.distance(other.centre) + other.radius <= self.radius
    }

    /// How many times `other`, which is inside, can make `step` and stay so.
    pub fn room(&self, other: &Self, step: DVec3) -> f64 {
        let gaps = DVec3::select(step.cmpgt(DVec3::ZERO), self.high - other.high, other.low - self.low);
        let (apart, spare, square) = (other.centre - self.centre, self.radius - other.radius, step.length_squared());
        // The larger root of |apart + n step| = spare.
        let along = apart.dot(step);
        let root =
            ((along * along + square * (spare * spare - apart.length_squared())).max(0.0).sqrt() - along) / square;
        (gaps / step.abs()).min_element().min(root)
    }

    /// For two whose boxes meet: whether each one's ball reaches the other's ball and box.
    pub fn balls_meet(&self, other: &Self) -> bool {
        let reaches = |ball: &Self, to: &Self| {
            ball.centre.distance_squared(ball.centre.max(to.low).min(to.high)) <= ball.radius * ball.radius
        };
        self.centre.distance_squared(other.centre) <= (self.radius + other.radius).powi(2)
            && reaches(self, other)
            && reaches(other, self)
    }

    /// Whether the two would meet if each were grown by a share of the smaller one's radius. Either may be asked, as
    /// the order of their reports has it, so both must answer alike.
    pub fn nearly_meets(&self, other: &Self) -> bool {
        let [own, other] = [self, other].map(|one| one.grown(0.15 * self.radius.min(other.radius)));
        own.low.cmple(other.high).all() && own.high.cmpge(other.low).all() && own.balls_meet(&other)
    }

    /// The sum of the three edge lengths.
    pub fn girth(&self) -> f64 {
        (self.high - self.low).element_sum()
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn two_bounds_agree_on_whether_they_nearly_meet() {
        let mut random = StdRng::seed_from_u64(1);
        let mut bounds = || {
            let [centre, half] = [3.0, 1.0].map(|size| DVec3::from(random.random::<[f64; 3]>()) * size);
            Bounds::around(centre, half, half.length() * 0.8)
        };
        for (first, second) in (0..10_000).map(|_| (bounds(), bounds())) {
            assert_eq!(first.nearly_meets(&second), second.nearly_meets(&first));
        }
    }
}
