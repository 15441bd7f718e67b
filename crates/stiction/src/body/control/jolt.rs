//! A pose or velocity that a command sets.
//!
//! The half step to the middle of the frame is otherwise one that the last solve has checked. After a jolt it is not,
//! so a dynamic body stops short of what is in its way, and makes way for what cannot stop. One that rides on a driven body
//! goes along with it.

use glam::DVec3;

use crate::body::contact::closing;
use crate::body::dig::bounds::Pace;
use crate::body::dig::motion::{Motion, level, place};
use crate::body::dig::neighbour::Neighbour;
use crate::body::rigid::RigidBody;
use crate::body::{Outbox, Stage};
use crate::mechanics::collision::collide::Placed;
use crate::mechanics::collision::manifold::exact;
use crate::mechanics::pose::Pose;
use crate::mechanics::single::SpatialF32;
use crate::mechanics::spatial::Spatial;
use crate::mechanics::tolerance::Scale;

/// A body caught between two that cannot stop would be passed to and fro for ever.
const MOST_DETOURS: u8 = 4;

impl RigidBody {
    /// Starts the frame from a pose and velocity that the body's own motion did not lead to.
    pub fn jolt(&mut self, pose: Pose, velocity: Spatial, post: &mut Outbox<'_>) {
        let (frame, is_start) = (post.turn().frame, (pose, velocity) == (self.boundary, self.velocity));
        let velocity = self.unlocked(pose.rotation, velocity);
        let level = level(pose.position, self.profile.thickness, self.announced.level, &self.laws);
        let Motion { bearing, falls, gravity_scale, substeps, play, place: last, .. } = *self.announced;
        let is_put = pose != self.boundary || is_start;
        let place = if is_put { place(pose.position, self.profile.thickness, last) } else { last };
        let kept = if pose == self.boundary { self.pose.position } else { pose.position };
        // Its springs would take up the half step as energy, so the change waits for the middle of the frame.
        let waits = !is_start && substeps == 0 && self.is_stiffly_sprung();
        (self.boundary, self.velocity) = (pose, velocity);
        self.take_half_step();
        let start = Motion::starting(frame, pose, velocity, &self.laws);
        let mut motion =
            Motion { level, place, bearing, falls, gravity_scale, substeps, play, pose: self.pose, ..start };
        if waits {
            (motion.detour, motion.pose.position, self.pose.position) =
                ((kept - self.pose.position).as_vec3(), kept, kept);
        }
        if !self.is_linked() && substeps == 0 {
            motion.velocity.angular = self.coming_spin;
        }
        (self.changes.footing, self.changes.patches) = (true, true);
        self.announce(motion, post);
        self.watch_bounds(frame, Pace::Changing, post);
        if velocity != Spatial::ZERO {
            post.book(Stage::Jolt.during(frame));
        }
    }

    /// Changes the half step, if it would carry the body into a neighbour or a neighbour into it.
    pub fn check_half_step(&mut self, post: &mut Outbox<'_>) {
        let frame = post.turn().frame;
        let old = self.announced.at(frame, &self.laws);
        // Relaxation starts from the frame's start, and so checks the half step itself.
        if old.detours < MOST_DETOURS && old.substeps == 0 {
            let (half, had) = (self.laws.seconds / 2.0, old.lurch.exact());
            let lurch = if had == Spatial::ZERO { self.lurch_to_follow(frame) } else { had };
            let (whole, follows) = (self.velocity * half, (lurch - had) * half);
            let last = Spatial::new(self.pose.position - self.boundary.position, whole.angular + had.angular * half);
            let step = self.clear_half_step(last + follows, old.is_jolted, frame, Scale::skin);
            if step != last {
                self.pose = if step == last + follows { self.pose.moved(follows) } else { self.boundary.moved(step) };
                (self.changes.footing, self.changes.patches) = (true, true);
                let (detour, lurch) = ((step.linear - whole.linear).as_vec3(), SpatialF32::of(lurch).packed());
                let motion =
                    Motion { pose: self.pose, detour, detours: old.detours + 1, is_jolted: true, lurch, ..old };
                self.announce(motion, post);
            }
        }
        self.watch_bounds(frame, Pace::Changing, post);
    }

    /// The lurch of the driven body that bears most of it, if it rides on that and friction could take it along.
    ///
    /// The sweeps change its velocity in the middle of the frame, half a frame after that body's. It would fall behind so.
    fn lurch_to_follow(&self, frame: u64) -> Spatial {
        let press = |other: &Neighbour| other.load().normal.linear.length();
        let driven = self.loaded().filter(|other| !other.is_dynamic || other.motion.lurch_in(frame) != Spatial::ZERO);
        let Some(bearer) = driven.max_by(|left, right| press(left).total_cmp(&press(right))) else {
            return Spatial::ZERO;
        };
        let (motion, normal) = (&*bearer.motion, bearer.load().normal.linear.normalize());
        let arm = self.pose.position - motion.pose_at(frame, &self.laws).position;
        let here = |velocity: Spatial| Spatial::new(velocity.at(arm), velocity.angular);
        let lurch = here(motion.lurch_in(frame));
        let lacking = here(motion.velocity) + if bearer.is_dynamic { lurch } else { Spatial::ZERO } - self.velocity;
        let pressing =
            self.loaded().filter(|other| other.load().normal.linear.dot(normal) > 0.0).map(press).sum::<f64>()
                / self.inertia.mass
                + lacking.linear.dot(normal);
        let sliding =
            Spatial::new(lacking.linear.reject_from_normalized(normal), lacking.angular).speed(self.profile.radius);
        if sliding <= self.traction(bearer).static_friction * pressing { lurch } else { Spatial::ZERO }
    }

    /// Whether its half step to the middle of `frame` takes it well into a neighbour, or through one.
    pub fn has_run_into_another(&self, frame: u64) -> bool {
        let step = self.velocity * (self.laws.seconds / 2.0);
        step.speed(self.profile.radius) > self.profile.scale.slop()
            && self.clear_half_step(step, true, frame, Scale::margin) != step
    }

    /// What is left of `step` once it takes the body no deeper into any neighbour than is `allowed`.
    fn clear_half_step(&self, mut step: Spatial, is_jolted: bool, frame: u64, allowed: fn(Scale) -> f64) -> Spatial {
        let own = Placed::new(&self.profile.solid, DVec3::ZERO, self.boundary.rotation);
        let meet = |index: usize| {
            let neighbour = &self.neighbours[index];
            let motion = neighbour.motion.at(frame, &self.laws);
            let (start, scale) = (motion.start(&self.laws), self.profile.scale.smaller(neighbour.profile.scale));
            let other = Placed::new(&neighbour.profile.solid, start.position - self.boundary.position, start.rotation);
            let theirs = motion.velocity * (self.laws.seconds / 2.0);
            let travel = theirs.linear + motion.detour.as_dvec3() - step.linear;
            let reach = closing(&self.profile, step, &neighbour.profile, theirs).max(travel.length()) + scale.slop();
            exact::as_they_lie(([&own, &other], [self.profile.masks, neighbour.profile.masks]), travel, reach, scale)
                .into_iter()
                .map(move |manifold| {
                    let touching = manifold.points.iter().find(|point| point.gap <= scale.slop());
                    let level = touching.map(|point| point.position.dot(manifold.normal) - point.gap);
                    (other, manifold, level, motion, scale, neighbour.is_dynamic)
                })
        };
        let mut met: Vec<_> = (0..self.neighbours.len())
            .filter(|index| !self.passes_through(&self.neighbours[*index]) && !self.neighbours[*index].relaxes())
            .flat_map(meet)
            .collect();
        // Those that cannot stop have the last word. The others make way in turn.
        met.sort_by_key(|(_, manifold, _, motion, _, is_dynamic)| {
            !is_dynamic || motion.detour.as_dvec3().dot(manifold.normal) > 0.0
        });
        let floors: Vec<_> =
            met.iter().filter_map(|(_, manifold, level, ..)| Some((manifold.normal, (*level)?))).collect();
        // Twice, since keeping off one neighbour may lead into another.
        for (other, manifold, _, motion, scale, is_dynamic) in met.iter().chain(&met) {
            let (normal, allowed, detour) = (manifold.normal, allowed(*scale), motion.detour.as_dvec3());
            let is_seam =
                floors.iter().any(|&(up, level)| up.dot(normal) < 1.0 - 1e-6 && other.top(up) <= level + scale.slop());
            if is_seam || !(is_jolted || motion.is_jolted) {
                continue;
            }
            for point in &manifold.points {
                let theirs = motion.velocity.at(point.position - other.centre) * (self.laws.seconds / 2.0) + detour;
                let excess = |step: Spatial| (theirs - step.at(point.position)).dot(normal) - point.gap.max(0.0);
                if excess(step) <= allowed || !self.reaches(other, point.position, theirs - step.linear) {
                    continue;
                }
                if excess(Spatial::along(step.linear)) < excess(step) - allowed {
                    step.angular = DVec3::ZERO;
                }
                // A dynamic neighbour takes back its own approach, but not one that was forced on it.
                let forced = if *is_dynamic { detour.dot(normal).max(0.0) } else { f64::INFINITY };
                step.linear += normal * excess(step).min(forced - step.linear.dot(normal)).max(0.0);
            }
        }
        step
    }

    /// Whether `other`, moving by `step` from the body's view, comes anywhere near. Its plane alone does not tell.
    fn reaches(&self, other: &Placed, point: DVec3, step: DVec3) -> bool {
        let along = ((point - other.centre).dot(step) / step.length_squared().max(f64::MIN_POSITIVE)).clamp(0.0, 1.0);
        (other.centre + step * along).length() <= other.solid.radius() + 2.0 * self.profile.radius
    }
}
