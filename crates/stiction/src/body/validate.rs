//! What the modes promise, as debug builds check it. The coordinator compares the two ends of each edge.

use glam::DVec3;

use super::report::Report;
use super::rigid::RigidBody;
use crate::mail::Id;
use crate::mechanics::tolerance::BALANCE;

/// What one end says of a contact that was relaxed in this frame.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Claim {
    pub partner: Id,
    pub solves_it: bool,
    pub impulse: DVec3,
}

impl RigidBody {
    /// For a body that ends a relaxed frame.
    pub(super) fn claim_edges(&self) {
        let paired = self.neighbours.iter().zip(&self.ids).filter(|(other, _)| other.relaxes());
        let claims = paired.map(|(other, id)| Claim {
            partner: *id,
            solves_it: other.is_lower,
            impulse: other.steady().exact().total().linear,
        });
        self.laws.report(Report::Edges(self.id, claims.collect()));
    }

    /// Whether a body may rest under its loads of `frame`. One that has stalled may still have been trembling.
    pub(super) fn is_in_balance(&self, frame: u64) -> bool {
        let (imbalance, borne) = self.balance(frame);
        imbalance.linear.length() <= 2.0 * (BALANCE * borne + self.inertia.mass * self.profile.scale.jitter())
    }
}
