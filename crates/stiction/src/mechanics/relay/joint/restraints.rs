//! A link's [restraints](Restraint) in relaxation. Each gives a few [`Demand`]s, for a pass or for an elimination to meet.

use arrayvec::ArrayVec;
use glam::DVec2;
use serde::{Deserialize, Serialize};

use super::{JointConstraint, Pass};
use crate::limits::MAX_BOUNDS;
use crate::mechanics::contact::elastic::excess;
use crate::mechanics::link::{Gauge, Joint, Restraint, Seeking};
use crate::mechanics::pose::Pose;
use crate::mechanics::relay::{Mover, Substep};
use crate::mechanics::single::SpatialF32;
use crate::mechanics::spatial::Spatial;

/// The places of one restraint's rows. The first is also that of a lock.
const LOW: usize = 0;
const HIGH: usize = 1;
const MOTOR: usize = 2;
pub(super) const FRICTION: usize = 3;
const SERVO: usize = 4;
pub(super) const PLACES: usize = 5;

/// The share by which a limit that has been passed comes back in a second. Any faster would throw the bodies.
pub(super) const CLOSING_RATE: f32 = 10.0;

/// The least share of a servo's spring that is taken at the substep's end. With none, its row would have no speed in it.
const LEAST_IMPLICIT: f64 = 0.02;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Restraints {
    pub joint: Joint,
    /// Those that the pair's displacements are taken from, in the link's order.
    pub poses: [Pose; 2],
    /// Of each row in the last pass, in N·s or N·m·s.
    pub impulses: Vec<f64>,
}

/// `rate + bias + compliance · impulse = 0`, as far as an impulse within `bounds` can give that.
#[derive(Clone, Copy)]
pub(super) struct Demand {
    pub place: usize,
    pub pulls: [Spatial; 2],
    pub bias: f64,
    pub compliance: f64,
    pub bounds: [f64; 2],
    /// How far a lock stands open.
    pub gap: Option<f64>,
    /// The metres that a unit of its coordinate stands for.
    pub reach: f64,
}

pub(super) type Demands = ArrayVec<Demand, { 6 * PLACES + 2 * MAX_BOUNDS }>;

impl Restraints {
    pub fn new(joint: &Joint) -> Self {
        let impulses = vec![0.0; PLACES * joint.restraints.len()];
        Self { joint: joint.clone(), poses: Default::default(), impulses }
    }
}

/// A servo's impulse is `−h k (x + γ h u) − h c u`. `γ` tends to 1 as the spring outruns the substep, which keeps it stable.
fn servo(servo @ Seeking { spring, strength, .. }: Seeking, stretch: f64, response: f64, seconds: f64) -> [f64; 3] {
    let implicit = excess(spring.stiffness * seconds * seconds * response).max(LEAST_IMPLICIT);
    let resistance = spring.stiffness * implicit * seconds + spring.damping;
    let bias = (spring.stiffness * stretch / resistance).clamp(-servo.top_speed, servo.top_speed);
    [bias - spring.damping * servo.speed / resistance, (resistance * seconds).recip(), strength * seconds]
}

impl JointConstraint {
    /// For `movers` that go at these `velocities`.
    pub(super) fn demands(&mut self, movers: &[&mut Mover; 2], velocities: [SpatialF32; 2], step: Substep) -> Demands {
        let (mut demands, near) = (Demands::new(), self.turns());
        let Some(Restraints { joint, poses, .. }) = self.restraints.as_deref() else { return demands };
        let (poses, seconds) = ([0, 1].map(|end| movers[end].pose(poses[end])), f64::from(step.seconds));
        let locks = if joint.restraints.iter().any(Restraint::bends) { joint.bending(poses) } else { ArrayVec::new() };
        let bends = joint.bends(&locks, poses, velocities.map(SpatialF32::exact), seconds);
        let mut locks = locks.into_iter().zip(bends);
        for (first, restraint) in (0..).step_by(PLACES).zip(&joint.restraints) {
            let lock = restraint.bends().then(|| locks.next()).flatten();
            let (Gauge { value, pulls }, bend) =
                lock.unwrap_or_else(|| (joint.gauge(restraint.coordinate, poses, near), 0.0));
            let reach = if restraint.coordinate.is_angle() { self.size.into() } else { 1.0 };
            let within = |place: usize, bias: f64, most: f64| Demand {
                place: first + place,
                pulls,
                bias,
                compliance: 0.0,
                bounds: [-most, most],
                gap: None,
                reach,
            };
            if restraint.is_locked {
                demands.push(Demand { gap: Some(value), ..within(LOW, bend, f64::INFINITY) });
            }
            let gaps = restraint.limits.map(|[low, high]| [(LOW, value - low, 1.0), (HIGH, high - value, -1.0)]);
            for (place, gap, sign) in gaps.into_iter().flatten() {
                let bias = gap * f64::from(if gap > 0.0 { step.rate } else { CLOSING_RATE });
                let (pulls, bounds) = (pulls.map(|pull| pull * sign), [0.0, f64::INFINITY]);
                demands.push(Demand { pulls, bounds, ..within(place, bias, 0.0) });
                self.gap = self.gap.max((-gap * reach) as f32);
            }
            let (speed, strength) = restraint.motor.unwrap_or_default();
            for (place, speed, most) in [(MOTOR, speed, strength), (FRICTION, 0.0, restraint.friction)] {
                demands.extend((most > 0.0).then(|| within(place, -speed, most * seconds)));
            }
            let response = |end: usize| pulls[end].dot(movers[end].mobility.exact().apply(pulls[end]));
            let crowded = || (response(0) + response(1)) * f64::from(self.crowding);
            let travel = || Gauge { value, pulls }.rate(velocities.map(SpatialF32::exact)) * seconds;
            if let Some([bias, compliance, most]) =
                restraint.servo.and_then(|one| Some(servo(one, one.stretch(value, travel())?, crowded(), seconds)))
            {
                demands.push(Demand { compliance, ..within(SERVO, bias, most) });
            }
        }
        demands
    }

    /// About where its turns about x and y stand.
    pub fn turns(&self) -> DVec2 {
        self.wound + self.turned.as_dvec2()
    }

    /// Gives the bodies the last pass's impulses, for the other rows to start from.
    #[inline(never)]
    pub(super) fn warm_restraints(&mut self, pass: &mut Pass, movers: &[&mut Mover; 2]) -> Box<Demands> {
        let demands = self.demands(movers, pass.velocities, pass.step);
        let last = self.restraints.as_ref().map_or(&[][..], |restraints| &restraints.impulses);
        for demand in &demands {
            pass.pull(demand.pulls.map(SpatialF32::of), last[demand.place] as f32 / self.unit);
        }
        Box::new(demands)
    }

    #[inline(never)]
    pub(super) fn solve_restraints(&mut self, pass: &mut Pass, demands: &Demands) {
        let Some(mut restraints) = self.restraints.take() else { return };
        let (unit, mut impulses) = (f64::from(self.unit), vec![0.0; restraints.impulses.len()]);
        for &Demand { place, pulls, bias, compliance, bounds: [least, most], gap, reach } in demands {
            let (row, last) = (pass.row(pulls.map(SpatialF32::of)), restraints.impulses[place]);
            impulses[place] = if let Some(gap) = gap {
                self.gap = self.gap.max((gap.abs() * reach) as f32);
                f64::from(self.stretch(pass, &row, (last / unit) as f32, gap as f32, bias as f32)) * unit
            } else {
                let lack = f64::from(pass.rate(&row)) + bias + compliance * last;
                let new = (last - lack / (f64::from(row.response) / unit + compliance)).max(least).min(most);
                pass.pull(row.pulls, ((new - last) / unit) as f32);
                self.heat +=
                    if place % PLACES == FRICTION { (new / unit) as f32 * -pass.rate(&row) } else { 0.0 }.max(0.0);
                new
            };
        }
        restraints.impulses = impulses;
        self.restraints = Some(restraints);
    }
}
