//! Fixing a link to its bodies as they lie.

use glam::{DQuat, DVec3};

use super::Link;
use crate::mechanics::contact::surface::Softness;
use crate::mechanics::link::{Joint, LinkKind};
use crate::mechanics::pose::Pose;
use crate::mechanics::shape::solid::Solid;
use crate::scene::check::Rotation;

/// A body as a link is added. The world is the default one.
#[derive(Clone, Copy, Default)]
pub(crate) struct Standing {
    /// That of its shape's origin.
    pose: Pose,
    centre: DVec3,
    radius: Option<f64>,
    /// What it turns about, in its own axes.
    axle: Option<DVec3>,
}

impl Standing {
    /// `pose` is that of its centre of mass.
    pub fn of(solid: &Solid, pose: Pose, axle: Option<DVec3>) -> Self {
        Self { pose: pose.shifted(-solid.centre()), centre: solid.centre(), radius: solid.rolling_radius(), axle }
    }

    fn own(&self, point: DVec3) -> DVec3 {
        self.pose.rotation.conjugate() * (point - self.pose.position)
    }
}

impl Link {
    /// The same checked link, with all that it left to the bodies' poses filled in. It no longer depends on them.
    pub(crate) fn placed(mut self, bodies: [Standing; 2]) -> Self {
        let centre = bodies[0].pose.shifted(bodies[0].centre).position;
        let anchors = self.anchors.unwrap_or_else(|| match (self.spans(), self.pivot) {
            (true, pivot) => [bodies[0].centre, pivot.unwrap_or(bodies[1].centre)],
            (false, pivot) => bodies.map(|body| body.own(pivot.unwrap_or(centre))),
        });
        let points = [0, 1].map(|side| bodies[side].pose.shifted(anchors[side]).position);

        if self.kind == LinkKind::Spring || self.is_rod() {
            self.length.get_or_insert(points[0].distance(points[1]));
        }
        let toward = |axis: DVec3| DQuat::from_rotation_arc(DVec3::X, axis.normalize_or(DVec3::X));
        let mut axes = [self.axis.unwrap_or(centre - points[0]); 2];
        if self.kind == LinkKind::Gear {
            let radii = bodies[0].radius.zip(bodies[1].radius);
            self.ratio.get_or_insert(radii.map_or(1.0, |(first, second)| (first / second).clamp(1e-6, 1e6)));
            let [first, second] =
                bodies.map(|body| self.axis.unwrap_or(body.pose.rotation * body.axle.unwrap_or(DVec3::Y)));
            axes = [first, if first.dot(second) < -1e-9 { -second } else { second }];
        } else {
            self.anchors = Some(anchors);
        }
        if !self.spans() {
            let frame = |side: usize| Rotation::Quaternion(bodies[side].pose.rotation.conjugate() * toward(axes[side]));
            self.frames.get_or_insert([0, 1].map(frame));
        }
        Self { pivot: None, axis: None, ..self }
    }

    /// The mechanics of one that has been [placed](Self::placed), for bodies with these centres of mass.
    pub(crate) fn joint(&self, centres: [DVec3; 2]) -> Joint {
        let is_angular = matches!(self.kind, LinkKind::Hinge | LinkKind::Ball);
        Joint {
            kind: self.kind,
            anchors: self.anchors.map_or([DVec3::ZERO; 2], |anchors| [0, 1].map(|side| anchors[side] - centres[side])),
            frames: self
                .frames
                .map_or([DQuat::IDENTITY; 2], |frames| frames.map(|frame| frame.resolve().unwrap_or_default())),
            spring: Softness { stiffness: self.stiffness.unwrap_or(0.0), damping: self.damping.unwrap_or(0.0) },
            length: self.length.unwrap_or(0.0),
            ratio: self.ratio.unwrap_or(1.0),
            limits: self.limits.map(|limits| if is_angular { limits.map(f64::to_radians) } else { limits }),
            motor: self.motor,
            friction: self.friction.unwrap_or(0.0),
            collides: self.collides(),
        }
    }
}
