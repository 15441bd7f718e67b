//! The rows of a contact that is solved [together with others](super::front): one of an assembly with the ground, or one
//! that pinches a light body. A pass would meet only the light body's mass, where it must stop all that it carries.

use glam::{BVec4A, DVec3, Vec3A, Vec3Swizzles, Vec4};

use super::contact::{ContactConstraint, Groups, arrival, without_traces};
use super::front::{Bounds, Front, GROUP, Law, Owner, RowEnd};
use super::{FIRMNESS, Mover, Pair, RECOVERY, Substep, kick, sinking};
use crate::mechanics::single::SpatialF32;

/// The first row of each group after that of the corners.
const SLIDING: u8 = GROUP;
const ROLLING: u8 = 2 * GROUP;

/// A press that moves nothing.
const SLIGHTEST: f32 = 1e-9;

/// The rows of the body that solves a contact, and those of the other if it is dynamic.
pub(crate) type RowLists<'a> = (&'a mut Vec<RowEnd>, Option<&'a mut Vec<RowEnd>>);

impl ContactConstraint {
    /// Each corner's gap and speed, and which could bear a load in this pass. Other rows may yet speed the body up.
    fn approach(&self, [own, other]: [&Mover; 2], step: Substep) -> (Vec4, Vec4, BVec4A) {
        let (gaps, speeds) =
            (self.true_gaps([own, other]), self.along(self.relative(own.velocity, other.velocity).normal));
        let reach = 2.0 * ((own.velocity.linear - other.velocity.linear).length() + speeds.abs());
        (gaps, speeds, gaps.cmplt(reach * step.seconds + 4.0 * self.tolerance))
    }

    /// Whether it bears a load or is about to, if it could in this pass.
    pub fn presses(&self, pair: [&Mover; 2], step: Substep) -> Option<bool> {
        let (gaps, speeds, is_near) = self.approach(pair, step);
        is_near.any().then(|| self.is_loaded || arrival(gaps, speeds, step).0.any())
    }

    /// Adds its `rows` for this pass. Returns whether it is struck.
    pub fn add_rows(
        &mut self,
        pair: Pair<'_>,
        owner: Owner,
        (rows, mut their_rows): RowLists<'_>,
        step: Substep,
    ) -> bool {
        let [own, other] = &pair;
        let (gaps, speeds, is_near) = self.approach([own, other], step);
        if !self.is_loaded {
            self.friction.note_slip(self.relative(own.velocity, other.velocity).tangent);
        }
        // It needs no overlap to bear a load.
        (self.gaps, self.preloads) = (self.gaps + self.preloads * self.compliances(), Vec4::ZERO);
        if !is_near.any() {
            return false;
        }

        let (arrives, closing) = arrival(gaps, speeds, step);
        let is_struck = !self.is_loaded && closing > self.bounce[1];
        let rebound = if is_struck { f64::from(self.share_returned(closing)) } else { 0.0 };
        let (axes, unit, is_shared) = (self.axes(), f64::from(self.unit), their_rows.is_some());
        let mut theirs =
            self.relative(SpatialF32::default(), if is_shared { SpatialF32::default() } else { other.velocity });
        theirs.tangent -= self.friction.belt;
        let mut add = |row: u8, direction: Groups, law: Law| {
            let bias =
                law.bias + f64::from(direction.tangent.dot(theirs.tangent) + direction.normal.dot(theirs.normal));
            let [pull, reaction] = self.arms.map(|arm| direction.in_world(&axes).exact().about(-arm.as_dvec3()));
            let row = RowEnd { name: (owner, row), pull, law: Law { bias, ..law }, is_shared };
            rows.push(row);
            their_rows.iter_mut().for_each(|rows| rows.push(RowEnd { pull: -reaction, ..row }));
        };
        let within = |bounds: Bounds, guess: f32| Law { bounds, guess: f64::from(guess) * unit, ..Law::rigid(0.0) };
        // It leaks as it would in a pass if it had the heavy body's mass. Without that, a pile would ring up.
        let compliance = other.mobility.linear * RECOVERY / FIRMNESS;
        let fastest = self.presses * (self.unit * compliance) + self.spring_back;
        let biases = (gaps * step.rate).max((gaps * (RECOVERY * step.rate)).max(-fastest));
        let fastest_give = (self.tolerance * RECOVERY * step.rate).min(self.spring_back).into();
        for corner in (0..4).filter(|corner| is_near.test(*corner)) {
            let law = within(Bounds::Between([0.0, f64::INFINITY]), self.presses[corner]);
            let law = if rebound > 0.0 && arrives.test(corner) {
                Law { rebound, ..law }
            } else {
                Law { bias: biases[corner].into(), compliance: compliance.into(), fastest_give, ..law }
            };
            add(corner as u8, Groups { tangent: Vec3A::ZERO, normal: self.row(corner) }, law);
        }

        // Friction acts where the last load did, or else at the corners that come first.
        let ahead = gaps + speeds * step.seconds;
        let first = Vec4::select(ahead.cmple(Vec4::splat(ahead.min_element() + self.tolerance)), Vec4::ONE, Vec4::ZERO);
        let presses = if self.is_loaded() { self.presses } else { first };
        let load = self.whole(presses);
        let (lever, arm) = (load.yzx() * -load.x.recip(), self.friction.arm(self.spread(presses, load)));
        let ([sliding, rolling], last) = (self.friction.bounds(unit), self.friction.impulse);
        let slides = [(Vec3A::X.with_z(lever.x), last.x), (Vec3A::Y.with_z(lever.y), last.y)];
        let twist = (arm > 0.0).then(|| (Vec3A::Z * arm, (last.z - last.xy().dot(lever.xy())) / arm));
        for (row, (tangent, guess)) in (SLIDING..).zip(slides.into_iter().chain(twist)) {
            sliding
                .into_iter()
                .for_each(|bounds| add(row, Groups { tangent, normal: Vec3A::ZERO }, within(bounds, guess)));
        }
        for (row, axis) in (ROLLING..).zip([1, 2]) {
            let (normal, guess) = (Vec3A::AXES[axis], self.friction.rolling[axis]);
            rolling
                .into_iter()
                .for_each(|bounds| add(row, Groups { tangent: Vec3A::ZERO, normal }, within(bounds, guess)));
        }
        let excess = -gaps.min_element() - self.sag_into(other.mobility.linear, step) - self.tolerance;
        if excess > 0.0 {
            self.push_out(pair, excess, step);
        }
        is_struck
    }

    /// How deep its load sinks its rows into a body with this `mobility`.
    pub fn sag_into(&self, mobility: f32, step: Substep) -> f32 {
        sinking(self.presses.max_element() * self.unit * mobility, step)
    }

    /// Takes the impulse of the last pass out of the two bodies' velocities.
    pub fn withdraw(&self, pair: &mut Pair<'_>) {
        let last = Groups { tangent: self.friction.impulse, normal: self.load + self.friction.rolling };
        kick(pair, last.in_world(&self.axes()) * -self.unit, self.arms);
    }

    /// Gives them the impulse that it has taken since. It keeps none of one that `is_a_blow`.
    pub fn apply_answer(&mut self, pair: &mut Pair<'_>, is_a_blow: bool) {
        self.apply(pair, self.load, Groups::default());
        if is_a_blow {
            self.rescale(0.0);
        }
    }

    /// Takes the impulses that `front` has found for its `rows`.
    pub fn take_answers<'a>(&mut self, rows: impl Iterator<Item = &'a RowEnd>, front: &Front) {
        let (mut presses, mut friction, mut slip) = (Vec4::ZERO, SpatialF32::default(), DVec3::ZERO);
        let (mut sticks, mut work) = (false, 0.0);
        for &RowEnd { name: name @ (_, row), pull, .. } in rows {
            let answer = front.answer(name);
            let impulse = answer.impulse / f64::from(self.unit);
            if row < SLIDING {
                presses[row.into()] = impulse as f32;
                continue;
            }
            friction = friction + SpatialF32::of(pull.about(self.arms[0].as_dvec3()) * impulse);
            if row < ROLLING {
                (slip[(row - SLIDING).into()], sticks) = (answer.speed, answer.is_free);
            }
            work += (impulse * answer.speed) as f32;
        }
        presses = without_traces(presses);
        // In a jam, friction can outlast its load for a substep. A contact with no load at all would not count it.
        if presses == Vec4::ZERO && friction.linear.length_squared() + friction.angular.length_squared() > 0.0 {
            presses[self.gaps.min_position()] = SLIGHTEST;
        }
        let to_local = self.axes().transpose();
        (self.presses, self.load) = (presses, self.whole(presses));
        (self.load_sum, self.is_loaded) = (self.load_sum + self.load, self.load.x > 0.0);
        let friction = Groups::of(to_local * friction.linear, to_local * friction.angular);
        self.friction.take_answer(friction, sticks, slip.length() as f32, work);
    }
}
