//! The law of each of a link's coordinates over one step.

use glam::{DVec2, DVec3};

use super::gauge::Gauge;
use super::steps::Steps;
use super::system::RELAXED_GIVE;
use super::{End, Joint, LinkKind, crowded_response};
use crate::mechanics::spatial::Spatial;
use crate::mechanics::surface::Softness;

/// The share of a joint's error that an exact step undoes, and that a substep does.
const RECOVERY: f64 = 0.5;
const RELAXED_RECOVERY: f64 = 0.06;

/// A joint that is far out closes at this many metres or radians a second, and this share of its error. Any faster, and
/// a taut chain that had stretched would throw its load.
const SLOWEST_RECOVERY: f64 = 0.02;
const RECOVERY_RATE: f64 = 5.0;

/// What relaxation adds to that speed, since its joints must give and take like springs.
const RELAXED_SPEED: f64 = 2.0;

#[derive(Clone, Copy)]
pub(crate) struct Step {
    pub seconds: f64,
    /// The length of the frame, if it is a substep of relaxation.
    pub within: Option<f64>,
    pub attempt: Attempt,
}

impl Step {
    pub fn exact(seconds: f64, attempt: Attempt) -> Self {
        Self { seconds, within: None, attempt }
    }

    pub fn relaxed(seconds: f64, frame: f64) -> Self {
        Self { seconds, within: Some(frame), attempt: Attempt::default() }
    }

    pub(super) fn is_relaxed(&self) -> bool {
        self.within.is_some()
    }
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
    /// The place of its link's first row.
    pub(super) link: usize,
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
        let closing = if matches!(law, Law::Rigid { .. }) && !self.step.is_relaxed() {
            self.recovery(gauge.value, gauge.pulls).abs()
        } else {
            0.0
        };
        self.rows.push(Row {
            pulls: gauge.pulls,
            law,
            link: self.first,
            impulse: earlier,
            earlier,
            friction,
            first_speed,
            closing,
        });
    }

    /// The speed at which it undoes the `error` of the next row, which has these `pulls`.
    fn recovery(&self, error: f64, pulls: [Spatial; 2]) -> f64 {
        let (share, most) = match self.step.is_relaxed() {
            // A relaxed row needs some error to bear its load.
            true => (
                RELAXED_RECOVERY,
                RELAXED_SPEED + RELAXED_GIVE * crowded_response(self.ends, pulls) * self.earlier().abs(),
            ),
            false => (if self.step.attempt.is_plain { 0.0 } else { RECOVERY }, 0.0),
        };
        let most = most + SLOWEST_RECOVERY + RECOVERY_RATE * error.abs();
        (-error * share / self.step.seconds).max(-most).min(most)
    }

    /// `bends` are those of the last step and of this one.
    fn spring(&mut self, gauge: &Gauge, spring: Softness, bends: [f64; 2]) {
        let (response, seconds, rate) = (crowded_response(self.ends, gauge.pulls), self.step.seconds, self.rate(gauge));
        if let Some(frame) = self.step.within {
            let Softness { stiffness, damping } = spring.relaxed(self.ends, gauge.pulls, seconds, frame);
            let impulse = -(stiffness * gauge.value + damping * (rate - bends[0])) * seconds;
            return self.add(gauge, Law::Given(impulse), 0.0);
        }
        let rule = spring.rule(response, seconds);
        let target = -(rule.per_stretch * gauge.value + rule.per_speed * (rate - bends[0])) - bends[1];
        self.add(gauge, Law::Sprung { target, compliance: rule.compliance }, 0.0);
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
        let mut gauges = self.bending(poses);
        let mut bends = self.bends(&gauges, poses, guesses, step.seconds);
        if let Some(tilts @ [first, second]) = gauges.get(3..).filter(|_| !step.is_relaxed()) {
            let wanted = DVec2::from([first, second].map(|tilt| builder.recovery(tilt.value, tilt.pulls)));
            if let Some(rates) = self.untwisted(ends, tilts, wanted, step.seconds) {
                [bends[3], bends[4]] = (wanted - rates).to_array();
            }
        }
        if step.attempt.is_plain && self.kind != LinkKind::Spring {
            bends.fill(0.0);
        }
        if step.is_relaxed() {
            self.meet_at_one_point(ends, &mut gauges);
        }
        let is_new = self.kind == LinkKind::Spring && guesses != velocities;
        let earlier = if is_new { self.bends(&gauges, poses, velocities, step.seconds) } else { bends.clone() };
        for ((gauge, &bend), earlier) in gauges.iter().zip(&bends).zip(earlier) {
            match self.kind {
                LinkKind::Spring => builder.spring(gauge, self.spring, [earlier, bend]),
                LinkKind::Distance if self.is_loose() => self.add_free_rows(gauge, bend, &mut builder),
                _ => {
                    // With no recovery, the give would add up for as long as it was loaded.
                    let (target, springs) = (builder.recovery(gauge.value, gauge.pulls) - bend, !step.attempt.is_plain);
                    builder.add(gauge, Law::Rigid { target, springs }, 0.0);
                }
            }
        }
        self.free(poses).iter().for_each(|gauge| self.add_free_rows(gauge, 0.0, &mut builder));
        if !step.is_relaxed() {
            self.brace(last.pull, &mut builder);
        }
    }

    /// A relaxed joint stands a little open, and is stiffer along the arm of its lighter body than across. Its force must
    /// then act at the other's anchor, or it would do work as they turn, and flutter.
    fn meet_at_one_point(&self, ends: &[End; 2], gauges: &mut [Gauge]) {
        if !matches!(self.kind, LinkKind::Ball | LinkKind::Hinge | LinkKind::Fixed) {
            return;
        }
        let ((arms, span), gauges) = (self.span(ends.map(|end| end.pose)), &mut gauges[..3]);
        // Far open, it would flutter all the same, so from there on it is much softer.
        let near = 0.05 * (arms[0].length() + arms[1].length());
        if near > 0.0 && span.length() > near {
            gauges.iter_mut().for_each(|gauge| gauge.value *= 0.1 + 0.9 * near / span.length());
        }
        let ease = [0, 1]
            .map(|end| gauges.iter().map(|gauge| ends[end].response(gauge.pulls[end])).sum::<f64>() * ends[end].links);
        for (gauge, end) in (0..3).flat_map(|gauge| [(gauge, 0), (gauge, 1)]) {
            let turn = span.cross(gauges[gauge].pulls[0].linear);
            gauges[gauge].pulls[end].angular -= turn * (ease[end] / (ease[0] + ease[1]));
        }
    }

    fn add_free_rows(&self, gauge: &Gauge, bend: f64, builder: &mut Builder<'_>) {
        // It may close its gap to a limit within the step, and no more.
        let closing =
            |gap: f64| if gap > 0.0 { gap / builder.step.seconds } else { -builder.recovery(gap, gauge.pulls) };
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
}
