//! A frozen body is an anchor that remembers how it was moving. Its neighbours forget it, and then meet it anew.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::body::anchor::Anchor;
use crate::body::rigid::RigidBody;
use crate::body::{Profile, Push};
use crate::mechanics::mass::inertia::Inertia;
use crate::mechanics::spatial::Spatial;

#[derive(Serialize, Deserialize)]
pub(crate) struct Frozen {
    /// The first frame that it sat out.
    pub since: u64,
    pub inertia: Inertia,
    pub velocity: Spatial,
    pub pushes: Vec<Push>,
    pub heat: f64,
}

impl Frozen {
    /// Its pushes, put off so that they go on in `frame` from where they were.
    pub fn pushes_from(&self, frame: u64) -> Vec<Push> {
        let put_off = |push: &Push| Push { first_frame: push.first_frame + (frame - self.since), ..push.clone() };
        self.pushes.iter().map(put_off).collect()
    }
}

impl Profile {
    pub fn frozen(&self) -> Arc<Self> {
        Arc::new(Self { inertia: None, ..self.clone() })
    }
}

impl RigidBody {
    pub fn frozen(&self, frame: u64) -> Anchor {
        self.end_contacts();
        let mut anchor =
            Anchor::new(self.id, self.laws.clone(), self.profile.frozen(), frame, self.boundary, Spatial::ZERO);
        let (velocity, pushes) = (self.shown_velocity(), self.pushes.clone());
        anchor.frozen =
            Some(Box::new(Frozen { since: frame, inertia: self.inertia, velocity, pushes, heat: self.heat }));
        anchor.is_census_due = self.is_census_due;
        anchor
    }
}

impl Anchor {
    pub fn thawed(&self, frame: u64) -> Option<RigidBody> {
        let frozen = self.frozen.as_deref()?;
        let profile = Arc::new(Profile { inertia: Some(frozen.inertia), ..Profile::clone(&self.profile) });
        let mut body =
            RigidBody::new(self.id, self.laws.clone(), profile, frozen.inertia, self.pose(frame), frozen.velocity);
        (body.pushes, body.heat, body.is_census_due) = (frozen.pushes_from(frame), frozen.heat, self.is_census_due);
        Some(body)
    }
}
