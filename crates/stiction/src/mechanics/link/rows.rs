//! The law of each of a link's coordinates over one step.

use glam::DVec3;

use super::gauge::Gauge;
use super::steps::Steps;
use super::{End, Joint, LinkKind, crowded_response};
use crate::mechanics::spatial::Spatial;
use crate::mechanics::surface::Softness;

/// Relaxation takes a spring's force as a substep starts, which is stable while `k h² w + 2 c h w < 4`. These bound the
/// two terms, so a spring that is stiffer than its substeps can follow acts as a softer, damped one.
pub(super) const STIFFEST: f64 = 2.0;
pub(super) const MOST_DAMPED: f64 = 0.75;

/// The share of a joint's error that an exact step undoes, and that a substep does.
const RECOVERY: f64 = 0.5;
const RELAXED_RECOVERY: f64 = 0.1;

/// A joint that is far out closes at this many metres or radians a second, or in a tenth of a second if that is faster.
const FASTEST_RECOVERY: f64 = 2.0;

/// The share of its speed that a swing too fast for the step loses in each. See [`Joint::brace`].
const BRACE_DAMPING: f64 = 0.05;

#[derive(Clone, Copy)]
pub(crate) struct Step {
    pub seconds: f64,
    /// It is a substep of relaxation.
    pub is_relaxed: bool,
}

#[derive(Clone, Debug)]
pub(super) enum Law {
    Given(f64),
    /// `speed + compliance · impulse = target`.
    Sprung {
        target: f64,
        compliance: f64,
    },
    Rigid {
        target: f64,
    },
    Stepped(Steps),
}

#[derive(Clone, Debug)]
pub(crate) struct Row {
    pub pulls: [Spatial; 2],
    pub(super) law: Law,
    /// The best answer so far, and the one that the last frame ended with.
    pub impulse: f64,
    pub earlier: f64,
    /// The impulse of its dry friction, and its speed as the step starts.
    pub(super) friction: f64,
    pub(super) first_speed: f64,
}

impl Row {
    /// The work of its dry friction, if the step ends at `velocities`.
    pub fn heat(&self, velocities: [Spatial; 2]) -> f64 {
        self.friction * (self.first_speed + Gauge { value: 0.0, pulls: self.pulls }.rate(velocities)).abs() / 2.0
    }
}

/// Adds the rows of one link.
struct Builder<'a> {
    rows: &'a mut Vec<Row>,
    first: usize,
    ends: &'a [End; 2],
    step: Step,
    /// Each row's force as the last frame ended.
    forces: &'a [f64],
}

impl Builder<'_> {
    fn rate(&self, gauge: &Gauge) -> f64 {
        gauge.rate(self.ends.each_ref().map(|end| end.velocity))
    }

    fn earlier(&self) -> f64 {
        self.forces.get(self.rows.len() - self.first).map_or(0.0, |force| force * self.step.seconds)
    }

    fn add(&mut self, gauge: &Gauge, law: Law, friction: f64) {
        let (earlier, first_speed) = (self.earlier(), if friction > 0.0 { self.rate(gauge) } else { 0.0 });
        self.rows.push(Row { pulls: gauge.pulls, law, impulse: earlier, earlier, friction, first_speed });
    }

    /// The speed at which it undoes `error`.
    fn recovery(&self, error: f64) -> f64 {
        if self.step.is_relaxed {
            return -error * RELAXED_RECOVERY / self.step.seconds;
        }
        let most = FASTEST_RECOVERY.max(10.0 * error.abs());
        (-error * RECOVERY / self.step.seconds).clamp(-most, most)
    }

    /// `bend` is the speed at which it would grow with no rate, because the bodies turn.
    fn spring(&mut self, gauge: &Gauge, spring: Softness, bend: f64) {
        let (response, seconds, rate) = (crowded_response(self.ends, gauge.pulls), self.step.seconds, self.rate(gauge));
        if self.step.is_relaxed {
            let stiffness = spring.stiffness.min(STIFFEST / (seconds * seconds * response));
            let most = MOST_DAMPED / (seconds * response);
            let damping = (spring.damping + (spring.stiffness - stiffness) * seconds).min(most);
            let impulse = -(stiffness * gauge.value + damping * (rate - bend)) * seconds;
            return self.add(gauge, Law::Given(impulse), 0.0);
        }
        let rule = spring.rule(response, seconds);
        let target = -(rule.per_stretch * gauge.value + rule.per_speed * (rate - bend)) - bend;
        self.add(gauge, Law::Sprung { target, compliance: rule.compliance }, 0.0);
    }

    fn stepped(&mut self, gauge: &Gauge, stops: [Option<f64>; 2], motor: Option<(f64, f64)>, friction: f64) {
        let ((speed, strength), seconds) = (motor.unwrap_or_default(), self.step.seconds);
        let drags = [(0.0, friction * seconds), (speed, strength * seconds)];
        let is_idle = stops == [None, None] && friction + strength == 0.0;
        let steps = || Law::Stepped(Steps::new(stops, drags, self.earlier(), self.rate(gauge)));
        self.add(gauge, if is_idle { Law::Given(0.0) } else { steps() }, friction * seconds);
    }

    /// Adds inertia to a swing of this `stiffness` and `response`, if it is too fast for the step.
    fn brace(&mut self, gauge: &Gauge, stiffness: f64, response: f64) {
        let square = stiffness * self.step.seconds.powi(2);
        if square * response > 1.0 {
            let inertia = 0.35 * (square - response.recip());
            let target = self.rate(gauge) * (1.0 - BRACE_DAMPING);
            self.add(gauge, Law::Sprung { target, compliance: inertia.recip() }, 0.0);
        }
    }
}

impl Joint {
    /// Adds its rows, which but for those of [`Self::brace`] are the same in number at each step.
    pub fn add_rows(&self, ends: &[End; 2], step: Step, forces: &[f64], rows: &mut Vec<Row>) {
        let mut builder = Builder { first: rows.len(), rows, ends, step, forces };
        let (poses, seconds) = (ends.each_ref().map(|end| end.pose), step.seconds);
        let next = ends.each_ref().map(|end| end.pose.moved(end.velocity * seconds));
        // A step is a chord, so a joint stays closed only if it starts inward (as in SHAKE). The last velocity tells by
        // how much, unless a body turns so far in a step that feeding this back would make it ring.
        let turn = ends.iter().map(|end| end.velocity.angular.length_squared()).fold(0.0, f64::max) * seconds * seconds;
        let bend = |builder: &Builder<'_>, gauge: &Gauge, next: &Gauge| {
            ((next.value - gauge.value) / seconds - builder.rate(gauge)) / (1.0 + turn * turn)
        };
        for (gauge, next) in self.held(poses).iter().zip(&self.held(next)) {
            let bend = bend(&builder, gauge, next);
            match self.kind {
                LinkKind::Spring => builder.spring(gauge, self.spring, bend),
                _ => builder.add(gauge, Law::Rigid { target: builder.recovery(gauge.value) - bend }, 0.0),
            }
        }
        if self.kind != LinkKind::Spring
            && let Some((gauge, next)) = self.free(poses).zip(self.free(next))
        {
            let bend = if self.kind == LinkKind::Distance { bend(&builder, &gauge, &next) } else { 0.0 };
            self.add_free_rows(&gauge, bend, &mut builder);
        }
        if !step.is_relaxed {
            self.brace(&mut builder);
        }
    }

    fn add_free_rows(&self, gauge: &Gauge, bend: f64, builder: &mut Builder<'_>) {
        // It may close its gap to a limit within the step, and no more.
        let closing = |gap: f64| if gap > 0.0 { gap / builder.step.seconds } else { -builder.recovery(gap) };
        let has_floor = |low: &f64| *low > 0.0 || matches!(self.kind, LinkKind::Hinge | LinkKind::Slider);
        let stops = [
            self.limits.map(|[low, _]| low).filter(has_floor).map(|low| -closing(gauge.value - low) - bend),
            self.limits.map(|[_, high]| closing(high - gauge.value) - bend),
        ];
        match self.kind {
            LinkKind::Gear => builder.stepped(gauge, stops, Some((0.0, f64::INFINITY)), 0.0),
            LinkKind::Ball => {
                builder.stepped(gauge, stops, None, 0.0);
                builder.stepped(&self.twist(builder.ends.each_ref().map(|end| end.pose)), [None; 2], self.motor, 0.0);
                self.add_ball_friction(builder);
            }
            _ => builder.stepped(gauge, stops, self.motor, self.friction),
        }
    }

    /// One limit is shared among three rows: along the spin if it turns, and else by what the other two leave.
    fn add_ball_friction(&self, builder: &mut Builder<'_>) {
        if self.friction == 0.0 {
            return;
        }
        let spin = builder.ends[0].velocity.angular - builder.ends[1].velocity.angular;
        let last = builder.forces.get(builder.rows.len() - builder.first..).and_then(|forces| forces.first_chunk());
        let squares = last.map_or(DVec3::ZERO, |last| DVec3::from_array(*last).powf(2.0));
        let left = (self.friction.powi(2) - squares.element_sum() + squares).max(DVec3::ZERO).map(f64::sqrt);
        let limits = if spin.length() > 1e-4 { spin.normalize().abs() * self.friction } else { left };
        for (axis, limit) in DVec3::AXES.into_iter().zip(limits.to_array()) {
            builder.stepped(&Gauge::about(axis, 0.0), [None; 2], None, limit);
        }
    }

    /// Tension makes a light body swing sideways faster than a step can follow, which would shake a loaded chain apart.
    /// That stiffness is taken implicitly where it must be (Tournier, Nesme, Gilles and Faure 2015).
    fn brace(&self, builder: &mut Builder<'_>) {
        let (ends, seconds) = (builder.ends, builder.step.seconds);
        let pull: DVec3 = builder.rows[builder.first..].iter().map(|row| row.pulls[0].linear * row.earlier).sum();
        let ((arms, span), force) = (self.span(ends.each_ref().map(|end| end.pose)), pull.length() / seconds);
        let across = |line: DVec3| <[DVec3; 2]>::from(line.normalize().any_orthonormal_pair());
        if matches!(self.kind, LinkKind::Spring | LinkKind::Distance) && self.length > 0.0 && pull.dot(span) < 0.0 {
            for gauge in across(span).map(|direction| Gauge::along(direction, arms, 0.0)) {
                builder.brace(&gauge, force / span.length(), crowded_response(ends, gauge.pulls));
            }
        }
        for (side, end) in
            ends.iter().enumerate().filter(|(side, end)| end.mobility.linear > 0.0 && arms[*side].length() > 1e-12)
        {
            for axis in across(arms[side]) {
                let mut gauge = Gauge::about(axis, 0.0);
                gauge.pulls[1 - side] = Spatial::ZERO;
                // With no other link to turn against, a body that a joint holds turns about that.
                let is_pinned = end.links == 1.0 && self.kind != LinkKind::Spring;
                let beyond = if is_pinned { arms[side].length_squared() / end.mobility.linear } else { 0.0 };
                let inertia = end.response(gauge.pulls[side]).recip() + beyond;
                builder.brace(&gauge, force * arms[side].length(), end.links / inertia);
            }
        }
    }
}
