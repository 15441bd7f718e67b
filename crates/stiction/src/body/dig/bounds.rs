//! The box that a body promises the coordinator to stay in, so that its neighbours are known before it meets them.

use glam::{DMat3, DVec3};

use crate::body::dig::neighbour::{Neighbour, Range};
use crate::body::dig::rank::shuffled;
use crate::body::report::Report;
use crate::body::rigid::RigidBody;
use crate::body::{Outbox, Profile};
use crate::mail::Id;
use crate::mechanics::collision::collide::Placed;
use crate::mechanics::collision::ray;
use crate::mechanics::pose::{Bounds, Pose};
use crate::mechanics::shape::solid::Solid;
use crate::mechanics::spatial::Spatial;

/// The box for a body at `pose` that may make `step` in a frame and stray by `leeway`, unless `old` will do.
/// `behind` leads back to where it starts from, if its way here has not been searched. A new box has `room` to
/// move on.
pub(crate) fn renewed(
    old: Option<&Bounds>,
    profile: &Profile,
    pose: Pose,
    behind: DVec3,
    step: Spatial,
    leeway: f64,
    room: DVec3,
) -> Option<Bounds> {
    let extent = profile.solid.extent(&DMat3::from_quat(pose.rotation));
    let turned = (extent + step.angular.length() * profile.swing).min(DVec3::splat(profile.radius));
    let here = Bounds::around(pose.position, turned, profile.radius).grown(profile.scale.margin() + leeway);
    let here = profile.magnet.map_or(here, |magnet| {
        Bounds::around(pose.position, DVec3::splat(magnet.range), magnet.range).grown(profile.scale.margin() + leeway)
    });
    let needed = here.swept(step.linear * frames_ahead(profile, step.linear)).swept(behind);
    // Room to spare saves a report in most frames.
    let spare = if step == Spatial::ZERO { 0.0 } else { 0.05 * profile.scale.size };
    let roomy = needed.swept(room).grown(spare);
    old.is_none_or(|old| !old.contains(&needed) || old.girth() > 1.3 * roomy.girth()).then_some(roomy)
}

/// The frames that a box must cover. A fast body is seen coming a frame early, so that what it may strike has time to
/// look further.
fn frames_ahead(profile: &Profile, step: DVec3) -> f64 {
    if profile.is_fast(step) { 2.0 } else { 1.0 }
}

/// How a body is expected to move, which says how much room its box needs.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Pace {
    Still,
    Steady,
    Changing,
}

impl Pace {
    /// How far beyond its next `step` a new box lets the body go.
    pub fn room(self, id: Id, profile: &Profile, step: DVec3) -> DVec3 {
        if self != Self::Steady {
            return (step * 6.0).clamp_length_max(profile.scale.size / 4.0);
        }
        // Each glider takes a share of its own, so those that start together do not run out of room together.
        let share = 0.5 + f64::from(shuffled(id)) / f64::from(u32::MAX);
        (step * 48.0).clamp_length_max(profile.scale.size) * share
    }
}

impl RigidBody {
    /// Renews the box for `frame` if need be. Returns whether a neighbour is about to strike the body hard.
    pub fn watch_bounds(&mut self, frame: u64, pace: Pace, post: &mut Outbox<'_>) -> bool {
        let influence =
            if self.influences.is_some() { self.influence().linear.length() / self.inertia.mass } else { 0.0 };
        let thrown = self.expect_blows(frame, post);
        let is_jolted = self.announced.is_jolted_in(frame);
        let behind = if is_jolted { self.boundary.position - self.pose.position } else { DVec3::ZERO };
        self.renew_bounds(frame, pace, influence, thrown, behind);
        thrown > 0.0
    }

    /// For a body whose influences add this speed in a frame, and that may be `thrown` this far. See [`renewed`].
    pub fn renew_bounds(&mut self, frame: u64, pace: Pace, influence: f64, thrown: f64, behind: DVec3) {
        let laws = &*self.laws;
        let pushed: f64 = self.pushes.iter().map(|push| push.most(frame, laws.seconds, self.pose.rotation)).sum();
        let falling = if pace == Pace::Still { 0.0 } else { self.gravity().length() * laws.seconds };
        let gain = (pushed / self.inertia.mass + 2.0 * influence + falling) * laws.seconds;
        let step = self.velocity * laws.seconds;
        let deflected = if pace == Pace::Changing { self.furthest_deflection(step.linear.length()) } else { 0.0 };
        let leeway = gain.min(self.profile.scale.size) + thrown.max(deflected);
        let room = pace.room(self.id, &self.profile, step.linear);
        // A glide that began in the box of a changing body would end with those of all that began beside it.
        let is_cramped = pace == Pace::Steady && !self.bounds.contains(&self.present_box().swept(room / 2.0));
        let old = (!is_cramped).then_some(&self.bounds);
        if let Some(bounds) = renewed(old, &self.profile, self.pose, behind, step, leeway, room) {
            self.bounds = bounds;
            laws.report(Report::Bounds(self.id, Box::new(bounds)));
        }
    }

    /// How far what it may meet in a step of this `length` could turn it from its path, if [`Self::confine`] would stop that.
    /// A slope turns half of the step aside, and a bounce sends it back.
    #[inline]
    fn furthest_deflection(&self, length: f64) -> f64 {
        if length <= self.profile.thickness / 2.0 {
            return 0.0;
        }
        let is_near =
            |other: &&Neighbour| !matches!(other.range, Range::Beyond(clear) if f64::from(clear) > 3.0 * length);
        let share = |other: &Neighbour| if self.laws.has_bounces { self.restitution(other).max(0.5) } else { 0.5 };
        length * self.neighbours.iter().filter(is_near).map(share).fold(0.0, f64::max)
    }

    pub(super) fn present_box(&self) -> Bounds {
        let extent = self.profile.solid.extent(&DMat3::from_quat(self.pose.rotation));
        Bounds::around(self.pose.position, extent, self.profile.radius).grown(self.profile.scale.margin())
    }

    /// How many frames it can make `step` in before it must look at its box again.
    pub fn frames_in_bounds(&self, step: DVec3) -> u64 {
        // The frame that it wakes for is searched too.
        (self.bounds.room(&self.present_box(), step) - frames_ahead(&self.profile, step)).max(0.0) as u64
    }

    /// Shortens a step that would leave the searched box by enough to pass through something unseen.
    pub fn confine(&self, step: Spatial) -> Spatial {
        let allowed = self.profile.thickness / 2.0;
        // Falling short would tear a link open.
        if step.linear.length_squared() <= allowed * allowed || self.is_linked() {
            return step;
        }
        let extent = self.profile.solid.extent(&DMat3::from_quat(self.pose.rotation));
        let edge = DVec3::select(
            step.linear.cmpgt(DVec3::ZERO),
            self.bounds.high - self.pose.position,
            self.pose.position - self.bounds.low,
        );
        let room = (edge - extent).max(DVec3::ZERO) + allowed;
        Spatial::new(step.linear * (room / step.linear.abs()).min_element().min(1.0), step.angular)
    }

    /// If a `shift` from `start` takes its centre through `other`, a mesh that stands still: the way back in front of that.
    /// A few corners cannot stand for all of a body that tumbles across a crease, and once its centre is through, so is the rest.
    pub fn way_back(&self, other: &Neighbour, start: DVec3, shift: DVec3) -> DVec3 {
        let (solid @ Solid::Mesh(_), pose) = (&other.profile.solid, other.motion.pose) else { return DVec3::ZERO };
        let crossing = ray::crossing(shift, &Placed::new(solid, pose.position - start, pose.rotation));
        crossing.map_or(DVec3::ZERO, |(normal, depth)| normal * (depth + self.profile.solid.core_radius()))
    }
}
