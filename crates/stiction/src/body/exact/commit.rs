//! The end of an exact frame: the body keeps its answer, moves, and tells those who need to know.

use std::mem::discriminant;

use glam::{DVec3, Vec3Swizzles};

use super::{Before, ExactBody};
use crate::body::dig::bounds::Pace;
use crate::body::dig::motion::Motion;
use crate::body::ledger::{self, Step};
use crate::body::mode::{EXACT, Ending};
use crate::body::rest::Rest;
use crate::body::rigid::LEAST_PATIENCE;
use crate::body::{Outbox, Stage};
use crate::mechanics::contact::supports::Support;
use crate::mechanics::mass::inertia::ROUNDING;
use crate::mechanics::pose::Pose;
use crate::mechanics::spatial::Spatial;
use crate::mechanics::tolerance::BALANCE;
use crate::words::{Method, Source};

/// A support that bears less than this share of a body's weight only brushes it, and is no backing against a blow.
const LEAST_BEARING: f64 = 0.1;

impl ExactBody<'_> {
    pub fn commit(&mut self, post: &mut Outbox<'_>) {
        let frame = post.turn().frame;
        if self.exact.trial.frame != Some(frame) || self.body.last_step.frame == Some(frame) {
            return;
        }
        let (heat, before, start) = (self.body.heat, self.exact.before, self.body.shown_velocity());
        let poses = [self.body.boundary, self.body.pose];
        if self.exact.trial.is_solved {
            post.mark(EXACT);
        }
        if self.body.influences.is_some() {
            self.body.commit_influences();
        }
        let pushed_out = self.push_out();
        let pushed_out = pushed_out + Spatial::along(self.way_back(pushed_out));
        if self.exact.trial.is_solved || self.body.velocity != Spatial::ZERO || self.is_rubbed() {
            self.commit_contacts(post);
        }
        let changed = self.exact.trial.velocity != self.body.velocity;
        let step = self.step(pushed_out);
        if !self.body.end_step(frame, (poses[0], step), heat) {
            return;
        }
        let (is_still, Self { body, exact }) = (self.is_still(), &mut *self);
        body.changes.loads = !is_still && changed;
        body.changes.patches |= changed || pushed_out != Spatial::ZERO || exact.trial.impacts.count > 0;
        if !is_still && frame.is_multiple_of(body.patience.into()) {
            body.patience = (body.patience / 2).max(LEAST_PATIENCE);
        }
        if ledger::is_kept(post) {
            self.account(start, poses, post);
        }
        self.announce_if_news(frame + 1, post);
        self.plan_next_frame(frame, before, post);
    }

    /// Moves the body, and returns its step.
    fn step(&mut self, pushed_out: Spatial) -> Spatial {
        let tumbles = self.tumbles();
        let Self { body, exact } = self;
        let (seconds, impacts) = (body.laws.seconds, &exact.trial.impacts);
        let travel = exact.trial.velocity * seconds;
        let whole = travel + impacts.shift() + pushed_out;
        let step = body.confine(whole);
        let (rotation, velocity) = (body.pose.rotation, exact.trial.velocity);
        let fell = body.announced.falls && body.loaded().all(|other| !other.is_dynamic);
        // What it has moved shows that at once, so the body must too.
        let has_moved_another = body.loaded().any(|other| other.is_dynamic && !other.is_stationary());
        // A rebound is only foreseen, and one that the sweeps did not make must show no energy that the body never had.
        let is_possible = |late: &Spatial| {
            let before = exact.trial.start + body.announced.fall(&body.laws);
            let energy = |velocity: Spatial| body.inertia.energy(rotation, velocity);
            energy(velocity - *late) <= (1.0 + BALANCE) * energy(before).max(energy(velocity))
        };
        let to_come = impacts.still_to_come(velocity, fell, body.profile.radius);
        body.velocity_to_come = to_come.filter(|late| !has_moved_another && is_possible(late));
        // A bounce that users have yet to see pays for its push-out, so they do not see that either.
        let shown_out = if body.velocity_to_come.is_some() { Spatial::ZERO } else { pushed_out };
        let half = if step == whole { travel * 0.5 + impacts.boundary_shift() + shown_out } else { step * 0.5 };
        (body.boundary, body.pose, body.velocity) = (body.pose.moved(half), body.pose.moved(step), velocity);
        if body.profile.solid.is_point() {
            // Rounding leaves its contacts a trace of an arm.
            (body.velocity.angular, body.pose.rotation, body.boundary.rotation) = (DVec3::ZERO, rotation, rotation);
        }
        if tumbles {
            // An impact falls at another rotation than it is solved for, which must cost it no energy.
            let tumbled = |spin, turn, seconds| {
                let after = body.inertia.tumble_by(rotation, spin, turn, seconds, ROUNDING);
                if impacts.count > 0 { body.inertia.as_lively(after, (rotation, spin)) } else { after }
            };
            let (shown, spin) = tumbled(body.shown_velocity().angular, half.angular, seconds / 2.0);
            (body.pose.rotation, body.coming_spin) = tumbled(body.velocity.angular, step.angular, seconds);
            let late = body.velocity_to_come.as_ref().map_or(DVec3::ZERO, |late| late.angular);
            (body.boundary.rotation, body.velocity.angular) = (shown, spin + late);
        } else {
            if step.angular.distance_squared(travel.angular) > 1e-4 {
                body.velocity.angular = body.inertia.turned_spin(body.velocity.angular, [rotation, body.pose.rotation]);
            }
            body.coming_spin = body.inertia.precess(body.pose.rotation, body.velocity.angular, seconds);
        }
        if impacts.count > 0 && self.lowers().all(|lower| lower.is_stationary()) {
            self.pay_for_lift(pushed_out);
        }
        self.judge_stillness(step);
        step
    }

    /// Whether it turns as a free body does within its step. A link or a support that holds its axis keeps its spin steady.
    fn tumbles(&self) -> bool {
        let (velocity, body) = (self.exact.trial.velocity, &*self.body);
        let holds = |support: &Support| {
            let (relative, least) = (support.relative(velocity), body.profile.scale.slip() / body.profile.radius);
            support.is_loaded() && relative.normal.yz().length() <= least
        };
        velocity.angular != DVec3::ZERO
            && !body.inertia.is_even()
            && !body.is_linked()
            && !self.exact.supports.iter().any(holds)
    }

    /// Before the step it was shown with the velocity `shown` at the first of these poses, and solved at the `middle` one.
    #[cold]
    fn account(&self, shown: Spatial, [first, middle]: [Pose; 2], post: &Outbox<'_>) {
        let Self { body, exact } = self;
        let (start, end) = (body.momentum(first.rotation, shown), body.boundary.rotation);
        // A bounce is solved with the step that it falls in, which runs half a frame past the frame's end.
        let late = body.momentum(first.rotation, exact.trial.start - shown)
            - body.momentum(end, body.velocity - body.shown_velocity());
        let taken = if self.is_settled() {
            (Source::Rest, body.momentum(end, body.velocity - exact.trial.velocity))
        } else {
            (Source::Overlap, Spatial::along((body.velocity - exact.trial.velocity).linear * body.inertia.mass))
        };
        let method = if exact.trial.holds_fast && !self.is_settled() { Method::Held } else { exact.before.method() };
        let step = Step { method, start: (shown, start.angular), middle, changes: &[(Source::Bounce, late), taken] };
        body.account_for_step(step, &|index| body.met_at(index, middle, post.turn().frame), post);
    }

    fn announce_if_news(&mut self, frame: u64, post: &mut Outbox<'_>) {
        let (body, supports) = (&*self.body, &self.exact.supports);
        let (profile, laws, told) = (&*body.profile, &*body.laws, &*body.announced);
        let bearing: DVec3 =
            supports.iter().map(|support| support.patch.normal() * support.answer.impulse.normal.x).sum();
        let least = LEAST_BEARING * body.inertia.mass * body.gravity().length() * laws.seconds;
        let bearing = if bearing.length() < least { DVec3::ZERO } else { bearing };
        let motion = body.motion(frame);
        let motion = Motion {
            bearing: bearing.normalize_or_zero().as_vec3(),
            falls: motion.falls && !self.is_still(),
            is_piled: self.is_piled(),
            play: body.play(),
            ..motion
        };
        let velocity = told.velocity_at(frame, laws);
        let is_news = (motion.level, motion.falls, motion.is_piled) != (told.level, told.falls, told.is_piled)
            || discriminant(&motion.play) != discriminant(&told.play)
            || motion.bearing.distance_squared(told.bearing) > 0.1
            || motion.pose.distance(told.pose_at(frame, laws), profile.radius) > profile.scale.drift()
            || (motion.velocity - velocity).speed(profile.radius) > 1e-3 * profile.scale.stillness()
            || (motion.velocity == Spatial::ZERO) != (velocity == Spatial::ZERO);
        if is_news {
            self.body.announce(motion, post);
        }
    }

    /// Whether the frame just committed left its velocity and every contact as they were.
    fn is_steady(&self) -> bool {
        let body = &*self.body;
        body.laws.allows_rest
            && body.influences.is_none()
            && body.profile.magnet.is_none()
            && !body.changes.loads
            && !body.changes.patches
            && body.velocity.angular == DVec3::ZERO
            && body.velocity.linear != DVec3::ZERO
            && self.exact.terms.iter().all(|terms| terms.began_kinetic == terms.is_kinetic)
    }

    /// Rests or glides if it can, and books the next frame that it must take part in.
    fn plan_next_frame(&mut self, frame: u64, before: Before, post: &mut Outbox<'_>) {
        let pace = if self.is_still() {
            Pace::Still
        } else if self.is_steady() {
            Pace::Steady
        } else {
            Pace::Changing
        };
        let is_threatened = self.body.watch_bounds(frame + 1, pace, post);
        // On a spring it may only be at the end of a swing.
        let is_sprung = || self.body.is_linked() || self.exact.supports.iter().any(|support| support.give.is_some());
        let may_swing = self.exact.trial.start != Spatial::ZERO && !self.is_settled();
        let rests = self.is_still() && self.body.laws.allows_rest && !(may_swing && is_sprung());
        let is_watchful =
            self.is_rubbed() || !self.is_settled() && (self.body.changes.patches || self.body.is_watchful());
        let body = &mut *self.body;
        body.set_resting(rests);
        let is_due =
            is_threatened || body.changes.rank || body.neighbours.iter().any(|neighbour| neighbour.is_unranked);
        let mut next = Some(frame + 1);
        if rests && !is_watchful {
            let rest = Rest::new(body, self.exact.before, frame);
            next = if is_due || body.is_watchful() { next } else { rest.until };
            self.exact.ending = Some(Ending::Rests(rest));
        } else if pace == Pace::Steady
            && !is_due
            && let Some((glide, end)) = body.glide(frame + 1, before != Before::Glided)
        {
            (self.exact.ending, next) = (Some(Ending::Glides(glide)), Some(end));
        }
        next.into_iter().for_each(|next| post.book(Stage::Meet.during(next)));
        if body.knows_magnets {
            body.watch_magnets(body.last_step.travel > 0.0, post);
        }
    }
}
