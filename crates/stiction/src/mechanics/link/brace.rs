//! What keeps a joint closed, and a loaded chain calm, when its bodies turn within a step.
//!
//! A step is a chord, so a joint stays closed only if it starts inward by the *bend* (SHAKE, of Ryckaert, Ciccotti and
//! Berendsen 1977). The bend depends on the answer, so a step that turns out otherwise than was guessed is refined.

use arrayvec::ArrayVec;
use glam::{DMat2, DVec2, DVec3};

use super::gauge::Gauge;
use super::rows::{Builder, Law};
use super::{Coordinate, End, Joint, LinkKind, crowded_response};
use crate::mechanics::pose::Pose;
use crate::mechanics::spatial::Spatial;

/// The share of its speed that a swing too fast for the step loses in each. It doubles with every refinement but the
/// first, so that a whip whose refinements would never agree is damped until they do.
const DAMPING: f64 = 0.04;

/// Radians in a step.
const FAST_TURN: f64 = 0.3;

impl Joint {
    /// For each of its `gauges`, the speed at which it grows over a step at `velocities`, beyond its rate.
    pub fn bends(
        &self,
        gauges: &[Gauge],
        poses: [Pose; 2],
        velocities: [Spatial; 2],
        seconds: f64,
    ) -> ArrayVec<f64, 6> {
        self.whole_bends(gauges, poses, velocities, seconds).map(|(bend, share)| bend * share).collect()
    }

    /// Each with the share of it that is fed back. Past a radian in a step, all of it would make the joint ring.
    fn whole_bends(
        &self,
        gauges: &[Gauge],
        poses: [Pose; 2],
        velocities: [Spatial; 2],
        seconds: f64,
    ) -> impl Iterator<Item = (f64, f64)> {
        let next = [0, 1].map(|end| poses[end].moved(velocities[end] * seconds));
        gauges.iter().zip(self.bending(next)).map(move |(gauge, next)| {
            let spin = |end: usize| {
                if gauge.pulls[end].angular == DVec3::ZERO { 0.0 } else { velocities[end].angular.length_squared() }
            };
            let swing =
                || velocities[0].linear.distance_squared(velocities[1].linear) / (gauge.value + self.length).powi(2);
            let has_line = matches!(self.kind, LinkKind::Spring | LinkKind::Distance) && gauges.len() == 1;
            let turn = spin(0).max(spin(1)).max(if has_line { swing() } else { 0.0 }) * seconds * seconds;
            ((next.value - gauge.value) / seconds - gauge.rate(velocities), (1.0 + turn.powi(4)).recip())
        })
    }

    /// How far a step at `velocities` opens a rigid one by turning too fast, as a share of its reach.
    pub fn whirl(&self, poses: [Pose; 2], velocities: [Spatial; 2], size: f64, seconds: f64) -> f64 {
        if !self.is_rigid() {
            return 0.0;
        }
        // A spin turns the rates of the other turns within the step, which is put right for a hinge alone.
        let holds_turn = self
            .restraints
            .iter()
            .any(|restraint| matches!(restraint.coordinate, Coordinate::Turn(1..) | Coordinate::Roll(_)));
        if holds_turn && velocities.iter().any(|velocity| velocity.angular.length() * seconds > FAST_TURN) {
            return f64::INFINITY;
        }
        let gauges = self.bending(poses);
        let bends = self.whole_bends(&gauges, poses, velocities, seconds).zip(&gauges);
        let lost = bends
            .filter(|(_, gauge)| gauge.pulls[0].linear != DVec3::ZERO)
            .map(|((bend, share), _)| bend * (1.0 - share));
        lost.fold(0.0, |most: f64, lost| most.max(lost.abs())) * seconds / self.reach(poses, size)
    }

    fn is_rigid(&self) -> bool {
        self.kind != LinkKind::Spring && !(self.kind == LinkKind::Distance && self.is_loose())
    }

    /// From one centre to the other through the anchors, and at least `size`.
    fn reach(&self, poses: [Pose; 2], size: f64) -> f64 {
        let (arms, span) = self.span(poses);
        (arms[0].length() + arms[1].length() + span.length()).max(size)
    }

    /// For a hinge with a body that turns far in a step: the rates of its two `tilts` that move them at the `wanted` speeds.
    ///
    /// The spin turns a tilt's rate as the step goes, by half of its own turn, so this takes a step of Newton's method.
    pub(super) fn untwisted(&self, ends: &[End; 2], tilts: &[Gauge], wanted: DVec2, seconds: f64) -> Option<DVec2> {
        let guesses = ends.map(|end| end.guess);
        let fast = usize::from(guesses[1].angular.length() > guesses[0].angular.length());
        if self.kind != LinkKind::Hinge || guesses[fast].angular.length() * seconds < FAST_TURN {
            return None;
        }
        let speeds = |nudge: Spatial| {
            let step = |end: usize| if end == fast { guesses[end] + nudge } else { guesses[end] } * seconds;
            let next = self.bending([0, 1].map(|end| ends[end].pose.moved(step(end))));
            DVec2::new(next[3].value - tilts[0].value, next[4].value - tilts[1].value) / seconds
        };
        let (guessed, nudge) = (speeds(Spatial::ZERO), 1e-4 / seconds);
        let [first, second] = [0, 1].map(|row| (speeds(tilts[row].pulls[fast] * nudge) - guessed) / nudge);
        // Damped, since a whole turn in a step leaves no rate with any effect.
        let effect = DMat2::from_cols(first, second);
        let change = (effect.transpose() * effect + DMat2::IDENTITY * 0.01).inverse()
            * (effect.transpose() * (wanted - guessed));
        Some(DVec2::new(tilts[0].rate(guesses), tilts[1].rate(guesses)) + change)
    }

    /// How far it stands beyond its limits, in radians or as a share of its `reach`.
    fn overrun(&self, ends: &[End; 2], reach: f64, seconds: f64) -> f64 {
        let poses = ends.map(|end| end.pose);
        let near = || self.turns_after(poses, ends.map(|end| end.velocity), seconds / 2.0);
        let own = self.limits.and_then(|limits| Some((self.extent(poses, near())?, limits)));
        let others = self.restraints.iter().filter_map(|restraint| {
            restraint.limits.map(|limits| (self.gauge(restraint.coordinate, poses, near()), limits))
        });
        let beyond = |(gauge, [low, high]): (Gauge, [f64; 2])| {
            (low - gauge.value).max(gauge.value - high) / if gauge.pulls[0].linear == DVec3::ZERO { 1.0 } else { reach }
        };
        own.into_iter().chain(others).map(beyond).fold(0.0, f64::max)
    }

    /// How far a step at `velocities` would open it, because they are not those guessed, as a share of its reach.
    /// With no velocities, how far it stands open.
    pub fn misfit(&self, ends: &[End; 2], velocities: Option<[Spatial; 2]>, size: f64, seconds: f64) -> f64 {
        let poses = ends.map(|end| end.pose);
        let (gauges, reach) = (self.bending(poses), self.reach(poses, size));
        let is_stiff =
            |gauge: &Gauge| self.spring.stiffness * seconds * seconds * crowded_response(ends, gauge.pulls) > 1.0;
        if self.kind == LinkKind::Spring && !gauges.iter().any(is_stiff) {
            return 0.0;
        }
        // A tilt moves less than a gap does.
        let scale = |gauge: &Gauge| if gauge.pulls[0].linear == DVec3::ZERO { 10.0 } else { reach };
        let Some(velocities) = velocities else {
            return gauges
                .iter()
                .filter(|_| self.is_rigid())
                .map(|gauge| gauge.value.abs() / scale(gauge))
                .fold(self.overrun(ends, reach, seconds), f64::max);
        };
        let [guessed, found] =
            [ends.map(|end| end.guess), velocities].map(|velocities| self.bends(&gauges, poses, velocities, seconds));
        (0..gauges.len())
            .map(|row| (found[row] - guessed[row]).abs() * seconds / scale(&gauges[row]))
            .fold(0.0, f64::max)
    }

    /// Tension makes a light body swing sideways faster than a step can follow, which would shake a loaded chain apart.
    /// That stiffness is taken implicitly where it must be (Tournier, Nesme, Gilles and Faure 2015).
    pub(super) fn brace(&self, pull: DVec3, builder: &mut Builder<'_>) {
        let (ends, force) = (builder.ends, pull.length());
        let (arms, span) = self.span(ends.each_ref().map(|end| end.pose));
        let across = |line: DVec3| <[DVec3; 2]>::from(line.normalize().any_orthonormal_pair());
        let has_line = self.kind == LinkKind::Distance || self.kind == LinkKind::Spring && self.length > 0.0;
        if has_line && pull.dot(span) < 0.0 && span.length() > 1e-12 {
            for gauge in across(span).map(|direction| Gauge::along(direction, arms, 0.0)) {
                builder.brace(&gauge, force / span.length(), crowded_response(ends, gauge.pulls));
            }
        }
        for side in (0..2).filter(|side| ends[*side].mobility.linear > 0.0 && arms[*side].length() > 1e-12) {
            for axis in across(arms[side]) {
                let (mut gauge, end) = (Gauge::about(axis, 0.0), &ends[side]);
                gauge.pulls[1 - side] = Spatial::ZERO;
                // With no other link to turn against, a body that a joint holds turns about that.
                let is_pinned = end.links == 1.0 && !matches!(self.kind, LinkKind::Spring | LinkKind::Distance);
                let beyond = if is_pinned { arms[side].length_squared() / end.mobility.linear } else { 0.0 };
                let inertia = end.response(gauge.pulls[side]).recip() + beyond;
                builder.brace(&gauge, force * arms[side].length(), end.links / inertia);
            }
        }
    }
}

impl Builder<'_> {
    /// Adds inertia to a swing of this `stiffness` and `response`, if it is too fast for the step.
    fn brace(&mut self, gauge: &Gauge, stiffness: f64, response: f64) {
        let inertia = stiffness * self.step.seconds.powi(2) - response.recip();
        if inertia > 0.0 {
            let damping = DAMPING * f64::from(1 << self.step.attempt.refinements.saturating_sub(1));
            let target = self.rate(gauge) * (1.0 - damping);
            self.add(gauge, Law::Sprung { target, compliance: inertia.recip() }, 0.0);
        }
    }
}
