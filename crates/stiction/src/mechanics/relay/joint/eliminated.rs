//! The rows of a link that its assembly [eliminates](crate::mechanics::relay::front).
//!
//! Both ends pull at one point, half way between the anchors. The links then give the assembly as a whole no torque, and
//! a loop that stands a little open is still free to turn.

use glam::{DVec3, Vec3A};

use super::restraints::{self, CLOSING_RATE, Demand, PLACES};
use super::rows::{FRICTION, HIGH, LOW, MOTOR};
use super::{CLOSING, FASTEST_CLOSING, JointConstraint, Placing};
use crate::mechanics::contact::surface::FrictionLaw;
use crate::mechanics::link::LinkKind;
use crate::mechanics::relay::front::{Bounds, Front, GROUP, Law, Owner, RowEnd};
use crate::mechanics::relay::lock::Held;
use crate::mechanics::relay::{Mover, Pair, Substep, sinking};
use crate::mechanics::single::SpatialF32;
use crate::mechanics::spatial::Spatial;

/// The share of its size that a loaded joint may stay open by. To close a taut bridge any further would lift it by far more, and
/// through what lies on it.
const SLACK: f32 = 0.005;
/// A gap under this share of the size is no reason to close any.
const CLOSED: f32 = 1e-4;
/// A load that [swings](JointConstraint::swing) a body by more than this is damped.
const UNDAMPED_SWING: f32 = 0.5;

/// The share of its strength that a motor has lost at its full speed. Two that stall against each other would otherwise keep any
/// drift that the order of a pass gave them.
const DROOP: f32 = 2e-3;

/// The first row of each group after that which it [shares with a pass](super::rows).
const SHIFTS: u8 = GROUP;
const TURNS: u8 = 2 * GROUP;
const BALL_FRICTION: u8 = 3 * GROUP;
const RESTRAINTS: u8 = 4 * GROUP;

/// Where a link's rows go: to the body that solves it, and to the other if that is dynamic.
pub(crate) struct Ends<'a> {
    pub number: u32,
    pub own: &'a mut Vec<RowEnd>,
    pub other: Option<&'a mut Vec<RowEnd>>,
    /// The spins of the two in the last substep.
    pub spins: [Vec3A; 2],
}

struct Rows<'a> {
    ends: Ends<'a>,
    is_reversed: bool,
    arms: [DVec3; 2],
    /// That of a partner that is not dynamic.
    velocity: Spatial,
}

impl Rows<'_> {
    fn add(&mut self, row: u8, [first, second]: [Spatial; 2], law: Law) {
        let [own, other] = if self.is_reversed { [second, first] } else { [first, second] };
        let (name, is_shared) = ((Owner::Link(self.ends.number), row), self.ends.other.is_some());
        let law = Law { bias: law.bias + other.dot(self.velocity), ..law };
        self.ends.own.push(RowEnd { name, pull: own, law, is_shared });
        self.ends.other.iter_mut().for_each(|rows| rows.push(RowEnd { name, pull: other, law, is_shared }));
    }

    fn along(&self, direction: Vec3A) -> [Spatial; 2] {
        let direction = direction.as_dvec3();
        let [first, second] = self.arms.map(|arm| Spatial::new(direction, arm.cross(direction)));
        [first, -second]
    }
}

fn about([first, second]: [Vec3A; 2]) -> [Spatial; 2] {
    [first, -second].map(|axis| Spatial::new(DVec3::ZERO, axis.as_dvec3()))
}

/// How far a `turn` moves the end of an `arm`, beyond what its first velocity would. A joint stays closed only if it starts
/// inward by as much (SHAKE, of Ryckaert and others 1977).
fn arc_less_chord(arm: Vec3A, turn: Vec3A) -> Vec3A {
    let (square, ahead) = (turn.length_squared(), turn.cross(arm));
    // Rodrigues' formula, to the fourth power of the angle.
    turn.cross(ahead) * (6.0 / (12.0 + square)) - ahead * (square / (6.0 + 0.3 * square))
}

/// Three directions at right angles, of which as many at the start are `held`.
fn directions(held: Held) -> ([Vec3A; 3], usize) {
    match held {
        Held::None => (Vec3A::AXES, 0),
        Held::Across(axis) => {
            let (first, second) = axis.any_orthonormal_pair();
            ([first, second, axis], 2)
        }
        Held::All => (Vec3A::AXES, 3),
    }
}

impl JointConstraint {
    /// Gives both `ends` its rows for this pass, and returns whether it stands open.
    pub fn add_rows(&mut self, pair: Pair<'_>, ends: Ends<'_>, step: Substep) -> bool {
        let spins = self.ordered(ends.spins);
        let velocity = if ends.other.is_some() { Spatial::ZERO } else { pair[1].velocity.exact() };
        let movers: [&mut Mover; 2] = self.ordered(pair);
        let placing = self.placing(self.kind, &movers);
        let Placing { mut arms, span, axes, held, error, .. } = placing;
        if matches!(held[0], Held::All) {
            arms = [arms[0] - span / 2.0, arms[1] + span / 2.0];
        }
        let mut rows = Rows { ends, is_reversed: self.is_reversed, arms: arms.map(Vec3A::as_dvec3), velocity };
        let velocities = [0, 1].map(|end| SpatialF32 { angular: spins[end], ..movers[end].velocity });
        let chord = (arc_less_chord(arms[0], spins[0] * step.seconds)
            - arc_less_chord(arms[1], spins[1] * step.seconds))
            * step.rate;
        let stretch = if self.kind == LinkKind::Distance && !self.is_loose { span.length() - self.length } else { 0.0 };
        let demands = self.restraints.is_some().then(|| Box::new(self.demands(&movers, velocities, step)));
        let demands = demands.as_deref().map_or(&[][..], |demands| demands);
        let opened: f64 = demands.iter().filter_map(|demand| Some((demand.gap? * demand.reach).abs())).sum();
        let width = error.speed(self.size) + stretch.abs() + opened as f32;
        let share = self.closing(width, step);
        let closing = error * share;
        let (shifts, count) = directions(held[0]);
        for (row, shift) in (SHIFTS..).zip(&shifts[..count]) {
            rows.add(
                row,
                rows.along(*shift),
                Law { gap: Some(closing.linear.dot(*shift).into()), ..Law::rigid(chord.dot(*shift).into()) },
            );
        }
        let (turns, count) = directions(held[1]);
        let holds_a_point = !matches!(held[0], Held::None) || matches!(self.kind, LinkKind::Wheel | LinkKind::SixDof);
        let damping = if !holds_a_point || count == 3 { 0.0 } else { self.swing_damping(arms, &movers, step) };
        for (place, (row, turn)) in (TURNS..).zip(turns).enumerate() {
            if place < count {
                rows.add(row, about([turn; 2]), Law { gap: Some(closing.angular.dot(turn).into()), ..Law::rigid(0.0) });
            } else if damping > 0.0 {
                rows.add(row, about([turn; 2]), Law { compliance: f64::from(damping).recip(), ..Law::rigid(0.0) });
            }
        }

        match self.kind {
            LinkKind::Distance => self.add_rod(
                &mut rows,
                span,
                velocities,
                [chord.dot(span.normalize_or_zero()), stretch * share],
                &movers,
                step,
            ),
            LinkKind::Gear => rows.add(SHIFTS, about([axes[0] * self.ratio, -axes[1]]), Law::rigid(0.0)),
            LinkKind::Slider if self.is_loose => {
                let pulls = rows.along(axes[1]);
                self.add_drive(&mut rows, pulls, velocities);
                self.add_limits(&mut rows, pulls, [span.dot(axes[1]), 0.0, 1.0], step);
            }
            LinkKind::Hinge if self.is_loose => {
                self.add_drive(&mut rows, about([turns[2]; 2]), velocities);
                self.add_limits(&mut rows, about([turns[2]; 2]), [self.angle(placing.frames), 0.0, self.size], step);
            }
            LinkKind::Ball if self.is_loose => self.add_ball(&mut rows, axes, step),
            _ => {}
        }
        let last = self.restraints.as_ref().map_or(&[][..], |restraints| &restraints.impulses);
        for &Demand { place, pulls, bias, compliance, bounds, gap, .. } in demands {
            let bounds = if bounds[0].is_finite() { Bounds::Between(bounds) } else { Bounds::None };
            let guess = if matches!(bounds, Bounds::None) { 0.0 } else { last[place] };
            let law = Law { gap: gap.map(|gap| gap * f64::from(share)), compliance, bounds, guess, ..Law::rigid(bias) };
            rows.add(RESTRAINTS + place as u8, pulls, law);
        }
        self.wind(self.kind, spins, placing.frames, axes[0], step);
        self.gap = self.gap.max(width);
        width * share > CLOSED * self.size
    }

    /// The share that a pass closes of a gap this `wide`. As much as its load would open a spring by is left, up to [`SLACK`].
    fn closing(&self, wide: f32, step: Substep) -> f32 {
        let excess = wide - sinking(self.impulse.linear.length(), step).min(SLACK * self.size);
        if excess > 0.0 { (CLOSING * excess).min(FASTEST_CLOSING * self.size) / wide } else { 0.0 }
    }

    /// The damper on its free turns that keeps a loaded body from fluttering: `h F r` for a load `F` on an arm `r`, which is the
    /// geometric stiffness taken implicitly (Andrews, Teichmann and Kry 2017). It is zero while the substeps can follow the swing.
    fn swing_damping(&mut self, arms: [Vec3A; 2], movers: &[&mut Mover; 2], step: Substep) -> f32 {
        let turnings = [0, 1].map(|end| self.turning(arms[end], &movers[end].mobility));
        let (load, mut damping) = (self.impulse.linear.length() * step.seconds, 0.0_f32);
        for (end, other) in [(0, 1), (1, 0)].into_iter().filter(|(end, _)| turnings[*end] > 0.0) {
            // To turn, it must also move its centre or the other body's anchor.
            let giving = 1.0 + arms[other].length_squared() * turnings[other];
            let (stiffness, inertia) =
                (load * arms[end].length(), turnings[end].recip() + arms[end].length_squared() / giving);
            (self.error, damping) =
                (self.error.max(stiffness / inertia), damping.max(stiffness - UNDAMPED_SWING * inertia));
        }
        damping * self.unit
    }

    /// The most that its load has swung a body, and the widest that it has stood open as a share of the bodies' size, since
    /// this was last called.
    pub fn take_swing_and_gap(&mut self) -> (f32, f32) {
        (std::mem::take(&mut self.error), std::mem::take(&mut self.gap) / self.size)
    }

    fn add_rod(
        &mut self,
        rows: &mut Rows<'_>,
        span: Vec3A,
        velocities @ [first, second]: [SpatialF32; 2],
        [chord, closing]: [f32; 2],
        movers: &[&mut Mover; 2],
        step: Substep,
    ) {
        let (length, direction) = (span.length(), span.normalize_or(Vec3A::Y));
        let (pulls, arms) = (rows.along(direction), rows.arms.map(DVec3::as_vec3a));
        let bend = Self::bend(span, first.at(arms[0]) - second.at(arms[1]), step) + chord;
        if self.is_loose {
            self.add_drive(rows, pulls, velocities);
            self.add_limits(rows, pulls, [length, bend, 1.0], step);
        } else {
            rows.add(SHIFTS, pulls, Law { gap: Some(closing.into()), ..Law::rigid(bend.into()) });
        }
        // Its load swings its ends about each other, and each body about its end.
        let load = self.impulse.linear.length() * step.seconds / length.max(self.size * 1e-3);
        let damping = (load - UNDAMPED_SWING) * self.unit;
        self.error = self.error.max(load);
        let (across, _) = directions(Held::Across(direction));
        for (row, shift) in (SHIFTS + 1..).zip(&across[..2]).filter(|_| damping > 0.0) {
            rows.add(row, rows.along(*shift), Law { compliance: f64::from(damping).recip(), ..Law::rigid(0.0) });
        }
        let damping = self.swing_damping(arms, movers, step);
        for (row, turn) in (TURNS..).zip(Vec3A::AXES).filter(|_| damping > 0.0) {
            rows.add(row, about([turn; 2]), Law { compliance: f64::from(damping).recip(), ..Law::rigid(0.0) });
        }
    }

    /// A row that gives an impulse between `least` and `most`, in the link's units.
    fn bounded(&self, row: usize, bias: f32, [least, most]: [f32; 2]) -> Law {
        let [least, most, guess] = [least, most, self.rows[row]].map(|part| f64::from(part) * f64::from(self.unit));
        Law { bounds: Bounds::Between([least, most]), guess, ..Law::rigid(bias.into()) }
    }

    /// The motor and the friction of a coordinate.
    fn add_drive(&self, rows: &mut Rows<'_>, pulls: [Spatial; 2], velocities: [SpatialF32; 2]) {
        let [speed, strength, friction] = self.drive;
        let rate = (pulls[0].dot(velocities[0].exact()) + pulls[1].dot(velocities[1].exact())) as f32;
        let droop = if speed == 0.0 { 0.0 } else { DROOP * (rate / speed).clamp(-1.0, 1.0) };
        for (row, speed, most) in [(MOTOR, speed, strength * (1.0 - droop)), (FRICTION, 0.0, friction)] {
            if most > 0.0 {
                rows.add(row as u8, pulls, self.bounded(row, -speed, [-most, most]));
            }
        }
    }

    /// For a coordinate that stands at `value`, and grows by `bend` beyond its rate. `reach` turns it into metres.
    fn add_limits(&mut self, rows: &mut Rows<'_>, pulls: [Spatial; 2], [value, bend, reach]: [f32; 3], step: Substep) {
        for (row, (gap, sign)) in [LOW, HIGH].into_iter().zip(self.gaps(value).into_iter().zip([1.0, -1.0])) {
            // A blow may bring it to either from anywhere.
            if gap.is_finite() {
                let bias = gap * if gap > 0.0 { step.rate } else { CLOSING_RATE } + sign * bend;
                self.gap = self.gap.max(-gap * reach);
                let pulls = pulls.map(|pull| pull * f64::from(sign));
                rows.add(row as u8, pulls, self.bounded(row, bias, [0.0, f32::INFINITY]));
            }
        }
    }

    fn add_ball(&mut self, rows: &mut Rows<'_>, [own, axis]: [Vec3A; 2], step: Substep) {
        let [speed, strength, friction] = self.drive;
        if strength > 0.0 {
            rows.add(MOTOR as u8, about([axis; 2]), self.bounded(MOTOR, -speed, [-strength, strength]));
        }
        let bounds =
            Bounds::Friction { law: FrictionLaw::default(), per_load: None, most: (friction * self.unit).into() };
        for (row, turn) in (BALL_FRICTION..).zip(Vec3A::AXES).filter(|_| friction > 0.0) {
            let guess = (self.dry_friction.dot(turn) * self.unit).into();
            rows.add(row, about([turn; 2]), Law { bounds, guess, ..Law::rigid(0.0) });
        }
        if self.limits.is_some() {
            let (hinge, angle) = Self::cone(own, axis);
            self.add_limits(rows, about([hinge; 2]), [angle, 0.0, self.size], step);
        }
    }

    /// Takes the impulses that `front` has found for its `rows`, which are those of the body that solves it. Returns the
    /// joules of its friction.
    pub fn take_answers(&mut self, rows: &[RowEnd], front: &Front) -> f64 {
        let (sign, unit) = (if self.is_reversed { -1.0 } else { 1.0 }, f64::from(self.unit));
        let (mut load, mut heat) = (DVec3::ZERO, 0.0);
        (self.rows, self.dry_friction) = Default::default();
        for &RowEnd { name: name @ (_, row), pull, .. } in rows {
            let answer = front.answer(name);
            let on_first = pull * (sign * answer.impulse / unit);
            load += on_first.linear;
            if row < SHIFTS {
                self.rows[row.into()] = (answer.impulse / unit) as f32;
            }
            let place = row.checked_sub(RESTRAINTS).map(usize::from);
            if let (Some(place), Some(restraints)) = (place, &mut self.restraints) {
                restraints.impulses[place] = answer.impulse;
            }
            let is_ball_friction = (BALL_FRICTION..RESTRAINTS).contains(&row);
            if is_ball_friction {
                self.dry_friction += on_first.angular.as_vec3a();
            }
            let rubs = place.map_or(usize::from(row) == FRICTION, |place| place % PLACES == restraints::FRICTION);
            if is_ball_friction || rubs {
                heat -= answer.impulse * answer.speed;
            }
        }
        self.impulse = SpatialF32 { linear: load.as_vec3a(), angular: Vec3A::ZERO };
        heat.max(0.0)
    }
}
