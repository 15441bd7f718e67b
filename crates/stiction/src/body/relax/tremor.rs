//! A body that rocks, spins or chatters on the spot, and does not slow down.
//!
//! Corners are found only to the slop. A body that falls that far gains several times its jitter, so each change of
//! corner can feed a rocking for ever. And a box that is held at two corners has nothing to stop its spin. The contacts of
//! such a body get a longer lever against rolling and twisting. That only takes energy, and none where nothing resists rolling.
//!
//! A pile can also ring on the give of its contacts, which rigid bodies cannot do. That is damped.

use serde::{Deserialize, Serialize};

use crate::body::rigid::RigidBody;
use crate::mechanics::pose::Pose;

/// The rolling radius of a trembling body, over the radius that bounds it.
pub(super) const LEVER: f64 = 4.0;

/// The substeps that it takes once the rest of its group is calm, in each spell and from then on. With fewer, friction can stick
/// and slip in turn for ever.
const SUBSTEPS: [f32; 3] = [16.0, 32.0, 64.0];

/// The share of its velocity that a body which rings keeps from pass to pass.
pub(super) const RINGING_KEPT: f32 = 0.8;

/// The seconds over which its path is added up.
const SPELL: f64 = 2.0;
/// It trembles if its path in one spell is this many times the shift of its centre, and this share of its path in the spell before.
const WINDING: f64 = 2.0;
const UNDAMPED: f64 = 0.97;
/// No error in a corner explains more than this many times its jitter.
const FASTEST: f64 = 16.0;

#[derive(Serialize, Deserialize)]
pub(super) struct Tremor {
    /// Where this spell began, and the seconds since.
    start: Pose,
    seconds: f64,
    /// How far it has gone in this spell and in the last.
    paths: [f64; 2],
    /// It has kept its group from resting in this spell.
    was_restless: bool,
    pub trembles: bool,
    /// The furthest that it has gone since it began to.
    reach: f64,
}

impl Tremor {
    pub fn new(body: &RigidBody) -> Self {
        Self {
            start: body.boundary,
            seconds: 0.0,
            paths: [0.0, f64::INFINITY],
            was_restless: false,
            trembles: false,
            reach: 0.0,
        }
    }

    pub fn substeps(&self) -> f32 {
        SUBSTEPS[((self.seconds / SPELL) as usize).min(SUBSTEPS.len() - 1)]
    }

    /// Whether it has trembled for a spell, and within less than its contacts give.
    pub fn rings(&self, body: &RigidBody) -> bool {
        self.trembles && self.seconds > SPELL && self.reach < body.profile.scale.margin() / 2.0
    }

    /// For a body that has ended a frame at this `speed`. One that `is_driven` has a cause to move.
    #[inline]
    pub fn follow(&mut self, body: &RigidBody, speed: f64, is_restless: bool, is_driven: bool) {
        let (scale, seconds) = (body.profile.scale, body.laws.seconds);
        if self.trembles {
            self.reach = self.reach.max(body.boundary.distance(self.start, body.profile.radius));
        }
        if is_driven || speed > FASTEST * scale.jitter() || self.reach > 2.0 * scale.margin() {
            *self = Self::new(body);
        } else if self.seconds < SPELL || self.trembles {
            (self.seconds, self.paths[0]) = (self.seconds + seconds, self.paths[0] + speed * seconds);
            self.was_restless |= is_restless;
        } else {
            let [path, last] = self.paths;
            let shift = body.boundary.position.distance(self.start.position);
            let trembles = self.was_restless && path > WINDING * shift && path > UNDAMPED * last;
            *self = Self { paths: [0.0, path], trembles, ..Self::new(body) };
        }
    }
}
