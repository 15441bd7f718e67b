//! The coordinates that links hold, and how fast each changes.

use arrayvec::ArrayVec;
use glam::{DQuat, DVec2, DVec3};

use super::{Coordinate, Joint, LinkKind, unwound};
use crate::mechanics::pose::Pose;
use crate::mechanics::spatial::Spatial;

/// A coordinate. Its rate is `Σ pull · velocity`, and a unit impulse along it gives each body its pull.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Gauge {
    pub value: f64,
    pub pulls: [Spatial; 2],
}

impl Gauge {
    /// Of points at `arms`, along the unit vector `direction`.
    pub fn along(direction: DVec3, arms: [DVec3; 2], value: f64) -> Self {
        let [first, second] = arms.map(|arm| Spatial::new(direction, arm.cross(direction)));
        Self { value, pulls: [first, -second] }
    }

    pub fn about(axis: DVec3, value: f64) -> Self {
        Self { value, pulls: [axis, -axis].map(|axis| Spatial::new(DVec3::ZERO, axis)) }
    }

    pub fn rate(&self, velocities: [Spatial; 2]) -> f64 {
        self.pulls[0].dot(velocities[0]) + self.pulls[1].dot(velocities[1])
    }
}

impl Joint {
    /// From each centre to its anchor.
    pub(super) fn arms(&self, poses: [Pose; 2]) -> [DVec3; 2] {
        [0, 1].map(
            |end| if self.anchors[end] == DVec3::ZERO { DVec3::ZERO } else { poses[end].rotation * self.anchors[end] },
        )
    }

    /// The arms, and the way from the second anchor to the first.
    pub fn span(&self, poses: [Pose; 2]) -> ([DVec3; 2], DVec3) {
        let arms = self.arms(poses);
        (arms, poses[0].position - poses[1].position + arms[0] - arms[1])
    }

    pub fn axes(&self, poses: [Pose; 2]) -> [DQuat; 2] {
        [0, 1].map(|end| poses[end].rotation * self.frames[end])
    }

    /// Of the stretch beyond its length.
    pub(super) fn length_gauge(&self, poses: [Pose; 2]) -> Gauge {
        let (arms, span) = self.span(poses);
        let length = span.length();
        Gauge::along(if length > 1e-100 { span / length } else { DVec3::Y }, arms, length - self.length)
    }

    /// A distance link with none of these is a rod.
    pub fn is_loose(&self) -> bool {
        self.limits.is_some() || self.motor.is_some() || self.friction > 0.0 || !self.restraints.is_empty()
    }

    /// Those that it holds at zero, or else its length. They are the ones that bend as the bodies turn.
    pub fn bending(&self, poses: [Pose; 2]) -> ArrayVec<Gauge, 6> {
        let mut gauges = ArrayVec::new();
        match self.kind {
            LinkKind::Spring if self.length > 0.0 => gauges.push(self.length_gauge(poses)),
            LinkKind::Distance => gauges.push(self.length_gauge(poses)),
            LinkKind::Gear | LinkKind::Apart | LinkKind::Lock => {}
            LinkKind::Wheel | LinkKind::SixDof => {
                let locked = self.restraints.iter().filter(|restraint| restraint.bends());
                gauges.extend(locked.map(|restraint| self.gauge(restraint.coordinate, poses, DVec2::ZERO)));
            }
            LinkKind::Slider => gauges.extend([DVec3::Y, DVec3::Z].map(|axis| self.slide(poses, axis))),
            LinkKind::Spring | LinkKind::Ball | LinkKind::Hinge | LinkKind::Fixed => {
                let (arms, span) = self.span(poses);
                gauges.extend(DVec3::AXES.map(|axis| Gauge::along(axis, arms, span.dot(axis))));
            }
        }
        if matches!(self.kind, LinkKind::Hinge | LinkKind::Fixed | LinkKind::Slider) {
            let [first, second] = self.axes(poses);
            if self.kind == LinkKind::Hinge {
                let (axis, across) = (first * DVec3::X, [second * DVec3::Y, second * DVec3::Z]);
                gauges.extend(across.map(|across| Gauge::about(axis.cross(across), axis.dot(across))));
            } else {
                // q' = ω q / 2 for the turn q from the second's axes to the first's.
                let turn = second.conjugate() * first;
                let gauge = |axis: DVec3| {
                    Gauge::about(second * (axis * turn.w + turn.xyz().cross(axis)), 2.0 * turn.xyz().dot(axis))
                };
                gauges.extend(DVec3::AXES.map(gauge));
            }
        }
        gauges
    }

    /// Along one of the second body's axes, at the first one's anchor.
    pub(super) fn slide(&self, poses: [Pose; 2], axis: DVec3) -> Gauge {
        let ((arms, span), direction) = (self.span(poses), self.axes(poses)[1] * axis);
        Gauge::along(direction, [arms[0], arms[1] + span], span.dot(direction))
    }

    /// The turn about its axis, within half a turn of one that it is `near`.
    pub(super) fn twist(&self, poses: [Pose; 2], near: f64) -> Gauge {
        let [first, second] = self.axes(poses);
        let turn = second.conjugate() * first;
        Gauge::about(second * DVec3::X, unwound(2.0 * turn.x.atan2(turn.w), near))
    }

    /// The other one that it leaves free, and that its limits bound. For a ball, that is the angle between the two axes.
    pub(super) fn free(&self, poses: [Pose; 2], near: DVec2) -> Option<Gauge> {
        let axes = || self.axes(poses).map(|axes| axes * DVec3::X);
        Some(match self.kind {
            LinkKind::Hinge => self.twist(poses, near.x),
            LinkKind::Slider => self.slide(poses, DVec3::X),
            LinkKind::Ball => {
                let [first, second] = axes();
                let across = second.cross(first);
                let axis = across.try_normalize().unwrap_or_else(|| second.any_orthonormal_vector());
                Gauge::about(axis, across.length().atan2(second.dot(first)))
            }
            LinkKind::Gear => {
                let [first, second] = axes();
                Gauge { value: 0.0, pulls: [first * self.ratio, second].map(|axis| Spatial::new(DVec3::ZERO, axis)) }
            }
            _ => return None,
        })
    }

    /// The length or the angle by which it is said to stand, if it has one.
    pub fn extent(&self, poses: [Pose; 2], near: DVec2) -> Option<Gauge> {
        match self.kind {
            LinkKind::Spring | LinkKind::Distance => {
                Some(Gauge { value: self.span(poses).1.length(), ..self.length_gauge(poses) })
            }
            LinkKind::Wheel => Some(self.gauge(Coordinate::Turn(0), poses, near)),
            LinkKind::Gear => None,
            _ => self.free(poses, near),
        }
    }
}
