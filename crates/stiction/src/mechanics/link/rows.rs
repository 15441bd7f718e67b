//! The law of each of a link's coordinates over one step.

use glam::{DVec2, DVec3};

use super::gauge::Gauge;
use super::steps::Steps;
use super::{End, Joint, LinkKind, Restraint, Seeking, crowded_response};
use crate::mechanics::contact::surface::Softness;
use crate::mechanics::spatial::Spatial;

/// The share of a joint's error that an exact step undoes.
const RECOVERY: f64 = 0.5;

/// A joint that is far out closes at this many metres or radians a second, and this share of its error. Any faster, and
/// a taut chain that had stretched would throw its load.
const SLOWEST_RECOVERY: f64 = 0.02;
const RECOVERY_RATE: f64 = 5.0;

#[derive(Clone, Copy)]
pub(crate) struct Step {
    pub seconds: f64,
    pub attempt: Attempt,
}

/// How an exact step is tried. A later way sorts after an earlier one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Attempt {
    /// Joints only hold their velocities. See [`super::audit`].
    pub is_plain: bool,
    /// How often it has been worked out again from a better guess.
    pub refinements: u8,
}

/// What is known of a link's load.
#[derive(Clone, Copy)]
pub(crate) struct Last<'a> {
    /// Of each row.
    pub forces: &'a [f64],
    /// The largest force on the first body.
    pub pull: DVec3,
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
        /// It gives under its whole load, and not only under a change in it.
        springs: bool,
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
    /// The speed at which it closes its error, if it is rigid.
    pub(super) closing: f64,
}

impl Row {
    /// The work of its dry friction, if the step ends at `velocities`.
    pub fn heat(&self, velocities: [Spatial; 2]) -> f64 {
        self.friction * (self.first_speed + Gauge { value: 0.0, pulls: self.pulls }.rate(velocities)).abs() / 2.0
    }
}

/// Adds the rows of one link.
pub(super) struct Builder<'a> {
    rows: &'a mut Vec<Row>,
    first: usize,
    pub ends: &'a [End; 2],
    pub step: Step,
    /// Each row's force as the last frame ended.
    forces: &'a [f64],
}

impl Builder<'_> {
    pub fn rate(&self, gauge: &Gauge) -> f64 {
        gauge.rate(self.ends.each_ref().map(|end| end.velocity))
    }

    fn earlier(&self) -> f64 {
        self.forces.get(self.rows.len() - self.first).map_or(0.0, |force| force * self.step.seconds)
    }

    pub fn add(&mut self, gauge: &Gauge, law: Law, friction: f64) {
        let (earlier, first_speed) = (self.earlier(), self.rate(gauge));
        let closing = if matches!(law, Law::Rigid { .. }) { self.recovery(gauge.value).abs() } else { 0.0 };
        self.rows.push(Row { pulls: gauge.pulls, law, impulse: earlier, earlier, friction, first_speed, closing });
    }

    /// The speed at which it undoes an `error`.
    fn recovery(&self, error: f64) -> f64 {
        let share = if self.step.attempt.is_plain { 0.0 } else { RECOVERY };
        let most = SLOWEST_RECOVERY + RECOVERY_RATE * error.abs();
        (-error * share / self.step.seconds).max(-most).min(most)
    }

    /// `bends` are those of the last step and of this one.
    fn spring(&mut self, gauge: &Gauge, spring: Softness, bends: [f64; 2]) {
        let (response, seconds, rate) = (crowded_response(self.ends, gauge.pulls), self.step.seconds, self.rate(gauge));
        let rule = spring.rule(response, seconds);
        let target = -(rule.per_stretch * gauge.value + rule.per_speed * (rate - bends[0])) - bends[1];
        self.add(gauge, Law::Sprung { target, compliance: rule.compliance }, 0.0);
    }

    fn servo(&mut self, gauge: &Gauge, servo @ Seeking { spring, strength, .. }: Seeking) {
        let (seconds, guess) = (self.step.seconds, gauge.rate(self.ends.each_ref().map(|end| end.guess)));
        let Some(stretch) = servo.stretch(gauge.value, guess * seconds) else {
            return self.add(gauge, Law::Given(0.0), 0.0);
        };
        let rule = spring.rule(crowded_response(self.ends, gauge.pulls), seconds);
        let most = servo.top_speed * (1.0 + rule.per_speed);
        let sought = rule.compliance * spring.damping * servo.speed * seconds;
        let speed = sought - ((rule.per_stretch * stretch).clamp(-most, most) + rule.per_speed * self.rate(gauge));
        let steps = Steps::yielding((speed, strength * seconds), rule.compliance, self.earlier(), guess);
        self.add(gauge, Law::Stepped(steps), 0.0);
    }

    /// The speed at which it may close this `gap` to a limit: all of it within the step, and no more.
    fn closing(&self, gap: f64) -> f64 {
        if gap > 0.0 { gap / self.step.seconds } else { -self.recovery(gap) }
    }

    /// For one that does not bend.
    fn restrain(&mut self, gauge: &Gauge, &Restraint { is_locked, limits, motor, friction, servo, .. }: &Restraint) {
        if is_locked {
            // It has no value to come back to, so its give must not add up.
            return self.add(gauge, Law::Rigid { target: 0.0, springs: false }, 0.0);
        }
        let stops = limits.map_or([None; 2], |[low, high]| {
            [Some(-self.closing(gauge.value - low)), Some(self.closing(high - gauge.value))]
        });
        self.stepped(gauge, stops, motor, friction);
        servo.into_iter().for_each(|servo| self.servo(gauge, servo));
    }

    fn stepped(&mut self, gauge: &Gauge, stops: [Option<f64>; 2], motor: Option<(f64, f64)>, friction: f64) {
        let ((speed, strength), seconds) = (motor.unwrap_or_default(), self.step.seconds);
        let drags = [(0.0, friction * seconds), (speed, strength * seconds)];
        let is_idle = stops == [None, None] && friction + strength == 0.0;
        let steps = || {
            Law::Stepped(Steps::new(
                stops,
                drags,
                self.earlier(),
                gauge.rate(self.ends.each_ref().map(|end| end.guess)),
            ))
        };
        self.add(gauge, if is_idle { Law::Given(0.0) } else { steps() }, friction * seconds);
    }
}

impl Joint {
    /// Adds its rows, which but for those of [`Self::brace`] are the same in number at each step.
    pub fn add_rows(&self, ends: &[End; 2], step: Step, last: Last<'_>, rows: &mut Vec<Row>) {
        let mut builder = Builder { first: rows.len(), rows, ends, step, forces: last.forces };
        let (poses, [velocities, guesses]) =
            (ends.each_ref().map(|end| end.pose), [ends.map(|end| end.velocity), ends.map(|end| end.guess)]);
        let gauges = self.bending(poses);
        let mut bends = self.bends(&gauges, poses, guesses, step.seconds);
        if let Some(tilts @ [first, second]) = gauges.get(3..) {
            let wanted = DVec2::from([first, second].map(|tilt| builder.recovery(tilt.value)));
            if let Some(rates) = self.untwisted(ends, tilts, wanted, step.seconds) {
                [bends[3], bends[4]] = (wanted - rates).to_array();
            }
        }
        if step.attempt.is_plain && self.kind != LinkKind::Spring {
            bends.fill(0.0);
        }
        let is_new = self.kind == LinkKind::Spring && guesses != velocities;
        let earlier = if is_new { self.bends(&gauges, poses, velocities, step.seconds) } else { bends.clone() };
        for ((gauge, &bend), earlier) in gauges.iter().zip(&bends).zip(earlier) {
            match self.kind {
                LinkKind::Spring => builder.spring(gauge, self.spring, [earlier, bend]),
                LinkKind::Distance if self.is_loose() => self.add_free_rows(gauge, bend, &mut builder),
                _ => {
                    // With no recovery, the give would add up for as long as it was loaded.
                    let (target, springs) = (builder.recovery(gauge.value) - bend, !step.attempt.is_plain);
                    builder.add(gauge, Law::Rigid { target, springs }, 0.0);
                }
            }
        }
        let near = self.turns_after(poses, velocities, step.seconds / 2.0);
        self.free(poses, near).iter().for_each(|gauge| self.add_free_rows(gauge, 0.0, &mut builder));
        for restraint in self.restraints.iter().filter(|restraint| !restraint.bends()) {
            builder.restrain(&self.gauge(restraint.coordinate, poses, near), restraint);
        }
        self.brace(last.pull, &mut builder);
    }

    fn add_free_rows(&self, gauge: &Gauge, bend: f64, builder: &mut Builder<'_>) {
        let closing = |gap: f64| builder.closing(gap);
        let has_floor = |low: &f64| *low > 0.0 || matches!(self.kind, LinkKind::Hinge | LinkKind::Slider);
        let stops = [
            self.limits.map(|[low, _]| low).filter(has_floor).map(|low| -closing(gauge.value - low) - bend),
            self.limits.map(|[_, high]| closing(high - gauge.value) - bend),
        ];
        match self.kind {
            LinkKind::Gear => builder.stepped(gauge, stops, Some((0.0, f64::INFINITY)), 0.0),
            LinkKind::Ball => {
                builder.stepped(gauge, stops, None, 0.0);
                builder.stepped(
                    &self.twist(builder.ends.each_ref().map(|end| end.pose), 0.0),
                    [None; 2],
                    self.motor,
                    0.0,
                );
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
}
