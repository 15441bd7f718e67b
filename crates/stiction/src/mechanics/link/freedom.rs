//! A coordinate that a link locks, limits or drives by itself, beside what its kind holds as a block.
//!
//! A link's turns are taken in the order y, z, x: about the second body's y, and last about the first body's x. So a wheel
//! can steer and spin without end, and the turn about z must stay short of a right angle. Where that one is not locked and another
//! is, the axes are renamed in a cycle, so that the locked turn is the middle one. Where nothing keeps it short, each turn is a
//! [roll](Coordinate::Roll).

use std::f64::consts::TAU;

use glam::{DQuat, DVec2, DVec3};
use serde::{Deserialize, Serialize};

use super::gauge::Gauge;
use super::{Joint, LinkKind};
use crate::mechanics::contact::surface::Softness;
use crate::mechanics::pose::Pose;
use crate::mechanics::spatial::Spatial;

/// The least that `1 - cos²` or `1 + cos` counts as, where two axes come into line and an angle has no gradient.
const IN_LINE: f64 = 1e-4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Coordinate {
    /// Along and about one of the link's axes.
    Shift(u8),
    Turn(u8),
    /// The turn about the link's axis, and a part of the swing away from that.
    Twist,
    Swing(u8),
    Length,
    /// The twist about one of the link's axes, whatever the swing.
    Roll(u8),
    /// The distance from one of the link's axes, the angle away from one, and the whole angle that it has turned through.
    Radius(u8),
    Cone(u8),
    Angle,
    /// The slide along its axis that the turn about that leaves over, at [`Joint::ratio`] metres a radian.
    Screw,
    /// The first body's motion along and about one of the world's axes. These have a rate and no value.
    Drift(u8),
    Spin(u8),
}

impl Coordinate {
    pub fn is_angle(self) -> bool {
        !matches!(self, Self::Shift(_) | Self::Length | Self::Radius(_) | Self::Screw | Self::Drift(_))
    }

    pub fn has_value(self) -> bool {
        !matches!(self, Self::Drift(_) | Self::Spin(_))
    }
}

/// A spring and a damper that pull a coordinate toward `target`, with at most `strength`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Seeking {
    pub target: f64,
    pub spring: Softness,
    pub strength: f64,
    /// The speed that its damper seeks, and the most that its spring asks for.
    pub speed: f64,
    pub top_speed: f64,
    /// It is idle within this of its target.
    pub play: f64,
}

impl Seeking {
    /// A spring and a damper that act outside these `limits`.
    pub fn outside([low, high]: [f64; 2], spring: Softness) -> Self {
        let (target, play) = (low.midpoint(high), (high - low) / 2.0);
        Self { target, spring, strength: f64::INFINITY, speed: 0.0, top_speed: f64::INFINITY, play }
    }

    /// Whether it is more than a damper or a soft limit.
    pub fn drives(&self) -> bool {
        self.play == 0.0 && (self.spring.stiffness > 0.0 || self.speed != 0.0)
    }

    /// How far its spring is stretched by a coordinate that stands at `value` and is about to `travel`, unless it is idle.
    pub fn stretch(&self, value: f64, travel: f64) -> Option<f64> {
        let error = value - self.target;
        if self.strength == 0.0 || self.spring == Softness::default() {
            return None;
        }
        let outside = [error, error + travel].into_iter().find(|error| error.abs() >= self.play)?;
        Some(error - self.play.copysign(outside))
    }
}

/// In metres and radians.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Restraint {
    pub coordinate: Coordinate,
    pub is_locked: bool,
    pub limits: Option<[f64; 2]>,
    /// The speed that it seeks, and its greatest force or torque.
    pub motor: Option<(f64, f64)>,
    pub friction: f64,
    pub servo: Option<Seeking>,
}

impl Restraint {
    pub fn free(coordinate: Coordinate) -> Self {
        Self { coordinate, is_locked: false, limits: None, motor: None, friction: 0.0, servo: None }
    }

    pub fn locked(coordinate: Coordinate) -> Self {
        Self { is_locked: true, ..Self::free(coordinate) }
    }

    /// Whether it holds a value, which bends as the bodies turn.
    pub fn bends(&self) -> bool {
        self.is_locked && self.coordinate.has_value()
    }

    pub fn bounded_rows(&self) -> usize {
        let rows = [self.motor.is_some(), self.friction > 0.0, self.servo.is_some()];
        2 * usize::from(self.limits.is_some()) + rows.into_iter().map(usize::from).sum::<usize>()
    }
}

/// `angle`, with the whole turns that bring it nearest to `near`.
pub(crate) fn unwound(angle: f64, near: f64) -> f64 {
    angle + TAU * ((near - angle) / TAU).round()
}

impl Joint {
    /// Whether it counts whole turns.
    pub fn winds(&self) -> bool {
        matches!(self.kind, LinkKind::Hinge | LinkKind::Wheel | LinkKind::SixDof)
    }

    /// The axis of its last turn.
    fn last_axis(&self) -> u8 {
        let is_locked =
            |axis: &u8| self.restraints.iter().any(|one| one.is_locked && one.coordinate == Coordinate::Turn(*axis));
        [2, 0, 1].into_iter().find(is_locked).map_or(0, |middle| (middle + 1) % 3)
    }

    /// Its axes in each body, with that of the last turn as x.
    fn turning_axes(&self, poses: [Pose; 2]) -> [DQuat; 2] {
        let cycle = DQuat::from_xyzw(0.5, 0.5, 0.5, 0.5);
        self.axes(poses).map(|axes| (0..self.last_axis()).fold(axes, |axes, _| axes * cycle))
    }

    /// Its turns about x and y lie within half a turn of those that it is `near`.
    pub fn gauge(&self, coordinate: Coordinate, poses: [Pose; 2], near: DVec2) -> Gauge {
        let world = |axis: u8| DVec3::AXES[usize::from(axis)];
        let ([first, second], coordinate) = match coordinate {
            Coordinate::Turn(axis) => (self.turning_axes(poses), Coordinate::Turn((axis + 3 - self.last_axis()) % 3)),
            _ => (self.axes(poses), coordinate),
        };
        let (own, theirs, turn) = (first * DVec3::X, second * DVec3::X, second.conjugate() * first);
        let (pivot, steered) = (second * DVec3::Y, turn * DVec3::X);
        let dual = |axis: DVec3, other: DVec3| (axis - other * steered.y) / (1.0 - steered.y * steered.y).max(IN_LINE);
        let roll = |axis: DVec3, near: f64| {
            let (own, theirs) = (first * axis, second * axis);
            let angle = 2.0 * turn.xyz().dot(axis).atan2(turn.w);
            Gauge::about((own + theirs) / (1.0 + own.dot(theirs)).max(IN_LINE), unwound(angle, near))
        };
        match coordinate {
            Coordinate::Shift(axis) => self.slide(poses, world(axis)),
            Coordinate::Length => self.length_gauge(poses),
            Coordinate::Drift(axis) => Gauge::along(world(axis), [DVec3::ZERO; 2], 0.0),
            Coordinate::Spin(axis) => Gauge::about(world(axis), 0.0),
            Coordinate::Twist => roll(DVec3::X, near.x),
            Coordinate::Roll(axis) => roll(world(axis), 0.0),
            Coordinate::Radius(axis) => {
                let across = (second.conjugate() * self.span(poses).1).reject_from_normalized(world(axis));
                self.slide(poses, across.normalize_or(world((axis + 1) % 3)))
            }
            Coordinate::Cone(axis) => {
                let (own, theirs) = (first * world(axis), second * world(axis));
                let across = theirs.cross(own);
                Gauge::about(
                    across.normalize_or(second * world((axis + 1) % 3)),
                    across.length().atan2(theirs.dot(own)),
                )
            }
            Coordinate::Angle => {
                let turn = if turn.w < 0.0 { -turn } else { turn };
                Gauge::about(second * turn.xyz().normalize_or(DVec3::X), 2.0 * turn.xyz().length().atan2(turn.w))
            }
            Coordinate::Screw => {
                let slide = self.slide(poses, DVec3::X);
                let twist = roll(DVec3::X, slide.value / self.ratio);
                let pulls = [0, 1].map(|end| slide.pulls[end] - twist.pulls[end] * self.ratio);
                Gauge { value: slide.value - twist.value * self.ratio, pulls }
            }
            Coordinate::Swing(axis) => {
                let (across, axis) = (theirs.cross(own), second * world(axis));
                Gauge::about(axis, across.length().atan2(theirs.dot(own)) * across.normalize_or_zero().dot(axis))
            }
            Coordinate::Turn(0) => {
                let upright = turn.conjugate() * DVec3::Y;
                Gauge::about(dual(own, pivot), unwound((-upright.z).atan2(upright.y), near.x))
            }
            Coordinate::Turn(1) => Gauge::about(dual(pivot, own), unwound((-steered.z).atan2(steered.x), near.y)),
            Coordinate::Turn(_) => {
                Gauge::about(own.cross(pivot).normalize_or(second * DVec3::Z), steered.y.clamp(-1.0, 1.0).asin())
            }
        }
    }

    /// The turns about x and y that lie `near` these, and their rates. Both are zero unless it [winds](Self::winds).
    pub fn winding(&self, poses: [Pose; 2], velocities: [Spatial; 2], near: DVec2) -> [DVec2; 2] {
        let gauges = match self.kind {
            LinkKind::Hinge => [Some(self.twist(poses, near.x)), None],
            _ => [0, 1].map(|axis| {
                self.winds().then(|| self.gauge(Coordinate::Turn((axis + self.last_axis()) % 3), poses, near))
            }),
        };
        let each = |part: &dyn Fn(Gauge) -> f64| DVec2::from(gauges.map(|gauge| gauge.map_or(0.0, part)));
        [each(&|gauge| gauge.value), each(&|gauge| gauge.rate(velocities))]
    }

    /// About where those turns stand, `seconds` after the frame's start at these `velocities`.
    pub fn turns_after(&self, poses: [Pose; 2], velocities: [Spatial; 2], seconds: f64) -> DVec2 {
        if !self.winds() {
            return DVec2::ZERO;
        }
        let ([first, second], spin) = (self.turning_axes(poses), velocities[0].angular - velocities[1].angular);
        self.turns + DVec2::new(spin.dot(first * DVec3::X), spin.dot(second * DVec3::Y)) * seconds
    }

    /// Its servos, each with the coordinate that it drives.
    pub fn servos(&self) -> impl Iterator<Item = (Coordinate, Seeking)> {
        self.restraints.iter().filter_map(|restraint| Some((restraint.coordinate, restraint.servo?)))
    }

    /// Its motors, each with whether it turns.
    pub fn motors(&self) -> impl Iterator<Item = (bool, (f64, f64))> {
        let own = self.motor.map(|motor| (!matches!(self.kind, LinkKind::Slider | LinkKind::Distance), motor));
        own.into_iter().chain(self.restraints.iter().filter_map(|one| Some((one.coordinate.is_angle(), one.motor?))))
    }
}
