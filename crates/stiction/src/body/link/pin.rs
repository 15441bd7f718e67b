//! Contacts on the pin of a joint, between bodies that collide.
//!
//! The joint holds such points together already. As contacts they would strain against it with any load, and their friction would seize it.

use glam::{DQuat, DVec3};

use crate::body::rigid::RigidBody;
use crate::mail::Id;
use crate::mechanics::collision::manifold::Manifold;
use crate::mechanics::link::LinkKind;
use crate::mechanics::tolerance::Scale;

impl RigidBody {
    /// Drops those points of a `manifold` with `other`, for a body at this `rotation`. Returns whether any are left.
    #[inline]
    pub fn spare_pins(&self, other: Id, rotation: DQuat, scale: Scale, manifold: &mut Manifold) -> bool {
        let edge = self.links().and_then(|links| Some(&links.edges[links.find(other)?]));
        for link in edge.iter().flat_map(|edge| &edge.links) {
            let end = usize::from(link.is_on_second());
            let axis = match link.joint.kind {
                LinkKind::Hinge => rotation * link.joint.frames[end] * DVec3::X,
                LinkKind::Ball => DVec3::ZERO,
                _ => continue,
            };
            let pivot = rotation * link.joint.anchors[end];
            let off = |arm: DVec3| (arm - axis * arm.dot(axis)).length();
            manifold.points.retain(|point| off(point.position - pivot) > scale.margin());
        }
        !manifold.points.is_empty()
    }
}
