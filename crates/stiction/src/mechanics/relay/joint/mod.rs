//! A link in relaxation: the directions that it [locks](super::lock), and up to four rows on what it leaves free.
//!
//! Impulses are those of one substep on the link's first body, in units of the pair's reduced mass.

use glam::{DVec2, DVec3, Quat, Vec2, Vec3A, Vec4};
use serde::{Deserialize, Serialize};

use super::lock::{Held, Lock};
use super::{Mover, Pair, Substep};
use crate::mechanics::link::{Joint, LinkKind, unwound};
use crate::mechanics::pose::Pose;
use crate::mechanics::single::{MobilityF32, SpatialF32};
use crate::mechanics::tolerance::Scale;
use crate::wide::wide;

mod eliminated;
mod errors;
mod restraints;
mod rows;

pub(crate) use eliminated::Ends;
use restraints::Restraints;

/// The share of a joint's gap that a pass closes, by moving its bodies, and the most that this may be of their size.
const CLOSING: f32 = 0.8;
const FASTEST_CLOSING: f32 = 0.3;
/// The share of its impulse that a lock loses from pass to pass. Joints that hold the same thing twice would otherwise
/// strain against each other without bound.
pub(crate) const LOCK_LEAK: f32 = 1e-4;
/// Joints that a blow is slow to cross answer each other in a ring, which a warm start turns into a growing swirl. Their
/// impulses leak by up to this share toward a running mean, which follows by this share. It makes them a third as stiff.
const DAMPING: f32 = 0.03;
const MEAN_RATE: f32 = 0.015;
/// A swirl that outgrows that opens the joints, and so raises the substeps. As they run out, an impulse that is far from
/// its mean leaks by up to this share more. That loses accuracy, and gains no energy.
const SWIRL_DAMPING: f32 = 0.2;

#[derive(Clone, Serialize, Deserialize)]
#[repr(C)]
pub(crate) struct JointConstraint {
    /// With the bodies not yet displaced: the way to each anchor, the link's axes in each body, and the way from the
    /// second anchor to the first.
    arms: [Vec3A; 2],
    frames: [Quat; 2],
    span: Vec3A,
    /// What it locks, at the anchor.
    impulse: SpatialF32,
    /// Those of its [`rows`].
    rows: Vec4,
    dry_friction: Vec3A,
    /// On each body about its centre: the impulse of the last pass, and the sum of all.
    applied: [SpatialF32; 2],
    sums: [SpatialF32; 2],
    heat: f32,
    unit: f32,
    /// How far its spring, rod or rope was stretched in the last pass, and the share of that which is a spring's own give.
    strain: [f32; 2],
    /// The stretch that bears no load, since it was made with longer substeps. See [`Self::rescale`].
    slack: f32,
    /// The square of the largest impulse that its lock may give in a pass. See [`Self::set_strength`].
    strength: f32,
    /// A gear's teeth have slipped by this many radians.
    slip: f32,
    limits: Option<[f32; 2]>,
    /// The speed that a motor seeks, the most impulse that it gives, and the most that friction does.
    drive: [f32; 3],
    /// `k h²` and `c h`.
    spring: [f32; 2],
    /// How many links the busier of the two bodies has.
    crowding: f32,
    length: f32,
    ratio: f32,
    size: f32,
    /// The fastest that its error speeds the bodies.
    spring_back: f32,
    /// The most that a row has given in the passes so far, and that the lock has stood open, in metres.
    error: f32,
    gap: f32,
    /// See [`DAMPING`] and [`SWIRL_DAMPING`].
    damping: [f32; 2],
    kind: LinkKind,
    /// The body that solves it is the link's second.
    is_reversed: bool,
    /// It has limits, a motor or friction.
    is_loose: bool,
    /// How far it has turned about x and y since it was placed, and where those turns then stood.
    turned: Vec2,
    restraints: Option<Box<Restraints>>,
    wound: DVec2,
    /// The link's anchors and axes, in each body's own axes.
    anchors: [DVec3; 2],
    own_frames: [Quat; 2],
    /// The running mean of `impulse`, while it is damped.
    mean: SpatialF32,
}

/// How a link lies in one pass.
#[derive(Clone, Copy)]
struct Placing {
    arms: [Vec3A; 2],
    span: Vec3A,
    frames: [Quat; 2],
    axes: [Vec3A; 2],
    /// The shifts and the turns that it locks, and how far they stand open.
    held: [Held; 2],
    error: SpatialF32,
}

/// A constraint's bodies in one pass, in the link's order.
struct Pass {
    velocities: [SpatialF32; 2],
    /// In units of the reduced mass.
    mobilities: [MobilityF32; 2],
    arms: [Vec3A; 2],
    lock: Lock,
    /// What the locked speeds must be, with the sign changed.
    bias: SpatialF32,
    total: [SpatialF32; 2],
    step: Substep,
}

impl JointConstraint {
    pub fn new(joint: &Joint, is_reversed: bool) -> Self {
        Self {
            kind: joint.kind,
            turned: Vec2::ZERO,
            restraints: None,
            wound: joint.turns,
            is_reversed,
            is_loose: false,
            arms: Default::default(),
            frames: Default::default(),
            span: Vec3A::ZERO,
            impulse: SpatialF32::default(),
            rows: Vec4::ZERO,
            dry_friction: Vec3A::ZERO,
            applied: Default::default(),
            sums: Default::default(),
            heat: 0.0,
            unit: 1.0,
            strain: [0.0; 2],
            slack: 0.0,
            strength: f32::MAX,
            slip: 0.0,
            limits: None,
            drive: [0.0; 3],
            spring: [0.0; 2],
            crowding: 1.0,
            length: 0.0,
            ratio: 0.0,
            size: 1.0,
            spring_back: 0.0,
            error: 0.0,
            gap: 0.0,
            damping: [0.0; 2],
            mean: SpatialF32::default(),
            anchors: Default::default(),
            own_frames: Default::default(),
        }
    }

    /// In the link's order from the pair's, or the other way round.
    #[inline(always)]
    fn ordered<Item>(&self, [first, second]: [Item; 2]) -> [Item; 2] {
        if self.is_reversed { [second, first] } else { [first, second] }
    }

    /// `poses` are those that the pair's displacements are taken from.
    #[inline]
    pub fn place(&mut self, poses: [Pose; 2]) {
        let [first, second] = self.ordered(poses);
        let arms = [first.rotation * self.anchors[0], second.rotation * self.anchors[1]];
        self.span = (first.position - second.position + arms[0] - arms[1]).as_vec3a();
        self.arms = [arms[0].as_vec3a(), arms[1].as_vec3a()];
        self.frames = [first.rotation.as_quat() * self.own_frames[0], second.rotation.as_quat() * self.own_frames[1]];
        let near = self.turns();
        if let Some(restraints) = &mut self.restraints {
            restraints.poses = [first, second];
            (self.wound, self.turned) =
                (restraints.joint.winding([first, second], Default::default(), near)[0], Vec2::ZERO);
        } else if self.kind == LinkKind::Hinge {
            (self.wound.x, self.turned) = (unwound(rows::twist(self.frames).into(), near.x), Vec2::ZERO);
        }
    }

    /// Follows its turns through a substep with these `spins`.
    #[inline(always)]
    fn wind(&mut self, kind: LinkKind, spins: [Vec3A; 2], frames: [Quat; 2], own: Vec3A, step: Substep) {
        let turn = (spins[0] - spins[1]) * step.seconds;
        if matches!(kind, LinkKind::Hinge | LinkKind::Wheel | LinkKind::SixDof) {
            self.turned.x += turn.dot(own);
        }
        if matches!(kind, LinkKind::Wheel | LinkKind::SixDof) {
            self.turned.y += turn.dot(frames[1] * Vec3A::Y);
        }
    }

    /// Takes in how many `links` each body has.
    #[inline]
    pub fn set_crowding(&mut self, links: [f32; 2]) {
        self.crowding = links[0].max(links[1]);
    }

    /// Takes in the most [passes](Joint::passes_to_cross) that a blow needs to cross it, either way, and its
    /// substeps as a `share` of the most.
    pub fn set_damping(&mut self, passes: f32, share: f32) {
        if self.damping == [0.0; 2] {
            self.mean = self.impulse;
        }
        self.damping = [DAMPING * (1.0 - passes.max(1.0).recip()), SWIRL_DAMPING * (2.0 * share - 1.0).max(0.0)];
    }

    /// `unit` is the pair's reduced mass.
    pub fn set_terms(&mut self, joint: &Joint, unit: f32, scale: Scale, step: Substep) {
        (self.anchors, self.own_frames, self.unit) = (joint.anchors, joint.frames.map(|frame| frame.as_quat()), unit);
        let (seconds, (speed, strength)) = (f64::from(step.seconds), joint.motor.unwrap_or_default());
        let per_pass = |force: f64| (force * seconds / f64::from(self.unit)).min(1e18) as f32;
        self.drive = [speed as f32, per_pass(strength), per_pass(joint.friction)];
        self.spring = [per_pass(joint.spring.stiffness * seconds), per_pass(joint.spring.damping)];
        self.limits = joint.limits.map(|limits| limits.map(|limit| limit as f32));
        let is_winch = joint.kind == LinkKind::Distance && joint.is_loose();
        self.is_loose = self.limits.is_some() || self.drive[1] + self.drive[2] > 0.0 || is_winch;
        match self.restraints.as_deref_mut().filter(|old| old.joint.restraints.len() == joint.restraints.len()) {
            Some(old) => old.joint.clone_from(joint),
            None => self.restraints = (!joint.restraints.is_empty()).then(|| Box::new(Restraints::new(joint))),
        }
        (self.length, self.ratio) = (joint.length as f32, joint.ratio as f32);
        (self.size, self.spring_back) = (scale.size as f32, 4.0 * scale.spring_back() as f32);
    }

    /// For substeps that are `factor` times as long as the last.
    ///
    /// Shorter ones make it stiffer, and the same stretch would then hold more energy than was put in. So it keeps its
    /// force, and the rest of the stretch is slack that is taken up slowly.
    pub fn rescale(&mut self, factor: f32) {
        let [stretch, own] = self.strain;
        self.slack += stretch * (1.0 - own.max(factor * factor)).max(0.0);
        (self.impulse, self.mean, self.rows) = (self.impulse * factor, self.mean * factor, self.rows * factor);
        (self.dry_friction, self.applied) = (self.dry_friction * factor, self.applied.map(|load| load * factor));
        self.restraints.iter_mut().flat_map(|all| &mut all.impulses).for_each(|impulse| *impulse *= f64::from(factor));
    }

    /// Starts from `load`, an impulse in one substep on the body that solves it, about its centre.
    pub fn bear(&mut self, load: SpatialF32) {
        let (own, sign) = if self.is_reversed { (1, -1.0) } else { (0, 1.0) };
        self.impulse = (load * (sign / self.unit)).acting_at(-self.arms[own]);
        self.applied = [self.impulse.acting_at(self.arms[0]), self.impulse.acting_at(self.arms[1]) * -1.0];
        self.mean = self.impulse;
        self.rows.x = if self.has_line() && !self.is_loose {
            self.impulse.linear.dot(self.span.normalize_or_zero())
        } else {
            0.0
        };
    }

    fn has_line(&self) -> bool {
        self.kind == LinkKind::Distance || self.kind == LinkKind::Spring && self.length > 0.0
    }

    /// One pass. The commonest kinds get code of their own, which takes half the time.
    #[inline(always)]
    pub fn solve(&mut self, pair: Pair<'_>, step: Substep) {
        match self.kind {
            LinkKind::Ball if self.is_loose => wide!(self.solve_as(LinkKind::Ball, true, pair, step)),
            LinkKind::Ball => wide!(self.solve_as(LinkKind::Ball, false, pair, step)),
            LinkKind::Hinge => wide!(self.solve_as(LinkKind::Hinge, self.is_loose, pair, step)),
            kind => wide!(self.solve_as(kind, self.is_loose, pair, step)),
        }
    }

    #[inline(always)]
    fn placing(&self, kind: LinkKind, movers: &[&mut Mover; 2]) -> Placing {
        let mut arms = [movers[0].turn * self.arms[0], movers[1].turn * self.arms[1]];
        let span =
            self.span + (movers[0].shift - movers[1].shift) + (arms[0] - self.arms[0]) - (arms[1] - self.arms[1]);
        let frames = [movers[0].turn * self.frames[0], movers[1].turn * self.frames[1]];
        let axes = [x_axis(frames[0]), x_axis(frames[1])];
        let misturn = frames[0] * frames[1].conjugate();
        let misturn = Vec3A::from_vec4(misturn.into()) * 2.0_f32.copysign(misturn.w);
        let (held, tilt) = match kind {
            LinkKind::Ball => ([Held::All, Held::None], Vec3A::ZERO),
            LinkKind::Hinge => {
                let [first, second] = axes;
                ([Held::All, Held::Across((first + second).normalize_or(second))], second.cross(first))
            }
            LinkKind::Fixed => ([Held::All, Held::All], misturn),
            LinkKind::Slider => ([Held::Across(axes[1]), Held::All], misturn),
            _ => ([Held::None; 2], Vec3A::ZERO),
        };
        if kind == LinkKind::Slider {
            arms[1] += span;
        }
        Placing { arms, span, frames, axes, held, error: SpatialF32 { linear: held[0].part_of(span), angular: tilt } }
    }

    #[inline(always)]
    fn solve_as(&mut self, kind: LinkKind, is_loose: bool, pair: Pair<'_>, step: Substep) {
        let movers: [&mut Mover; 2] = self.ordered(pair);
        let mobilities = [movers[0].mobility.scaled(self.unit), movers[1].mobility.scaled(self.unit)];
        let Placing { arms, span, frames, axes, held, error } = self.placing(kind, &movers);
        let velocities = [movers[0].velocity, movers[1].velocity];
        let lock = Lock::new(held, arms, &mobilities);
        let mut pass =
            Pass { velocities, mobilities, arms, lock, bias: Default::default(), total: Default::default(), step };
        self.impulse = SpatialF32 {
            linear: if kind == LinkKind::Spring && !self.has_line() {
                self.impulse.linear
            } else {
                held[0].part_of(self.impulse.linear)
            },
            angular: held[1].part_of(self.impulse.angular),
        };
        let width = error.speed(self.size);
        self.gap = self.gap.max(width);
        pass.bias.linear = Self::chord(arms, [velocities[0].angular, velocities[1].angular], step);
        let has_rows = is_loose || matches!(held[0], Held::None);
        // The velocities hold the last pass's impulse, whose arms have turned since.
        let warm_start = pass.at_anchors(self.impulse);
        pass.add([warm_start[0] - self.applied[0], warm_start[1] - self.applied[1]]);
        pass.total = warm_start;
        let demands = self.restraints.is_some().then(|| self.warm_restraints(&mut pass, &movers));
        if has_rows {
            self.solve_rows(kind, &mut pass, span, frames, axes);
        }
        if let Some(demands) = demands {
            self.solve_restraints(&mut pass, &demands);
        }
        if !matches!(held[0], Held::None) {
            let last = self.impulse;
            self.impulse = last * (1.0 - LOCK_LEAK) + pass.lock.stop(pass.relative(&pass.velocities) + pass.bias);
            if self.damping != [0.0; 2] {
                let unsteady = last - self.mean;
                let [swirl, steady] = [unsteady, self.mean].map(|part| part.linear.length_squared());
                let damping = self.damping[0] + self.damping[1] * swirl / (swirl + steady + f32::MIN_POSITIVE);
                (self.impulse, self.mean) = (self.impulse - unsteady * damping, self.mean + unsteady * MEAN_RATE);
            }
            let square = self.impulse.linear.length_squared();
            if square > self.strength {
                self.impulse = self.impulse * (self.strength / square).sqrt();
            }
            pass.push(self.impulse - last);
        }

        self.wind(kind, pass.velocities.map(|velocity| velocity.angular), frames, axes[0], step);
        let [first, second] = movers;
        if width > Scale::CLOSED as f32 * self.size {
            let share = CLOSING.min(FASTEST_CLOSING * self.size / width);
            let shifts = pass.moved(pass.at_anchors(pass.lock.stop(error * share)));
            first.nudge(shifts[0]);
            second.nudge(shifts[1]);
        }
        let loads = [pass.total[0] * self.unit, pass.total[1] * self.unit];
        (first.velocity, second.velocity) = (pass.velocities[0], pass.velocities[1]);
        (first.normal, first.moment) = (first.normal + loads[0].linear, first.moment + loads[0].angular);
        (second.normal, second.moment) = (second.normal + loads[1].linear, second.moment + loads[1].angular);
        self.sums = [self.sums[0] + loads[0], self.sums[1] + loads[1]];
        self.applied = pass.total;
    }

    /// A step is a chord, so a joint stays closed only if it starts inward by this speed (SHAKE, of Ryckaert and others 1977).
    #[inline(always)]
    fn chord(arms: [Vec3A; 2], spins: [Vec3A; 2], Substep { seconds, rate }: Substep) -> Vec3A {
        let (first, second) = (spins[0] * seconds, spins[1] * seconds);
        let shares = 0.5 * rate / (Vec2::new(first.length_squared(), second.length_squared()) + 1.0);
        first.cross(first.cross(arms[0])) * shares.x - second.cross(second.cross(arms[1])) * shares.y
    }

    /// The joules of its friction since the sums were started.
    pub fn heat(&self) -> f32 {
        self.heat * self.unit
    }

    pub fn start_sums(&mut self) {
        (self.sums, self.heat) = Default::default();
    }

    /// The impulses on the body that solves it and on the other since the sums were started.
    pub fn sums(&self) -> [SpatialF32; 2] {
        self.ordered(self.sums)
    }
}

/// Where `turn` takes the x axis.
#[inline(always)]
fn x_axis(turn: Quat) -> Vec3A {
    let (own, w) = (Vec3A::from_vec4(turn.into()), turn.w);
    (own * own.x + Vec3A::new(w, own.z, -own.y) * w) * 2.0 - Vec3A::X
}

impl Pass {
    #[inline(always)]
    fn relative(&self, [first, second]: &[SpatialF32; 2]) -> SpatialF32 {
        SpatialF32 { linear: first.at(self.arms[0]) - second.at(self.arms[1]), angular: first.angular - second.angular }
    }

    /// An `impulse` at the joint, as one on each body about its centre.
    #[inline(always)]
    fn at_anchors(&self, impulse: SpatialF32) -> [SpatialF32; 2] {
        [impulse.acting_at(self.arms[0]), impulse.acting_at(self.arms[1]) * -1.0]
    }

    #[inline(always)]
    fn moved(&self, impulses: [SpatialF32; 2]) -> [SpatialF32; 2] {
        [self.mobilities[0].apply(impulses[0]), self.mobilities[1].apply(impulses[1])]
    }

    #[inline(always)]
    fn add(&mut self, impulses: [SpatialF32; 2]) {
        let moved = self.moved(impulses);
        self.velocities = [self.velocities[0] + moved[0], self.velocities[1] + moved[1]];
        self.total = [self.total[0] + impulses[0], self.total[1] + impulses[1]];
    }

    #[inline(always)]
    fn push(&mut self, impulse: SpatialF32) {
        self.add(self.at_anchors(impulse));
    }
}
