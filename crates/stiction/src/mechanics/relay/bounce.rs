//! An elastic impact of two relaxing bodies.
//!
//! It is first taken as one of two free bodies. If the one that is struck lies on others, they stop it at once, and the
//! striker would be left with almost no bounce. So the contact then presses on, until the two part at `e` times the speed at
//! which they met while those beneath stay together (Moreau 1988). It never gives the striker more than a fixed body would.

use glam::{BVec4A, Mat4, Vec3A, Vec4};
use serde::{Deserialize, Serialize};

use super::contact::{ContactConstraint, Groups, arrival};
use super::{Pair, Substep};
use crate::mechanics::single::LoadF32;

/// Gauss-Seidel passes over the corners, so that a face that lands flat leaves flat.
pub(super) const BOUNCE_PASSES: usize = 6;
/// Friction and the presses agree once it changes the corners' speeds by less than this share.
const SETTLED: f32 = 0.01;
/// The most times that a face's corners strike in one substep.
const MOST_STRIKES: usize = 4;
/// The most passes for which it presses on. One in which it waits for the struck body to be stopped counts as this many.
const FOLLOWING_PASSES: u8 = 96;
const IDLE_PASS: u8 = 24;
/// The cosine within which a blow drives a body down onto what it lies on.
const DOWNWARD: f32 = 0.5;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Parting {
    /// How the corners share a unit load.
    shares: Vec4,
    /// The end that strikes, once that is known.
    striker: Option<usize>,
    /// The speed at which the two should part, and that at which they met.
    speed: f32,
    closing: f32,
    /// The impulse that it has given, and the furthest that the two can have parted, since they met.
    given: f32,
    distance: f32,
    /// The impulse that a fixed body would give the striker.
    most: f32,
}

impl ContactConstraint {
    /// The share of the speed of `closing` that a bounce gives back. That speed holds a substep's gravity, which the bodies have
    /// yet to fall for, and they then rise against it for that substep.
    pub(super) fn share_returned(&self, closing: f32) -> f32 {
        let [restitution, _, fall] = self.bounce;
        (restitution - (1.0 + restitution) * fall / closing).max(0.0)
    }

    /// What `presses` add to the speed of each corner.
    fn speeds_from(&self, presses: Vec4) -> Vec4 {
        Mat4::from_cols_array_2d(&self.couplings.map(Into::into)) * presses
    }

    fn friction_of(&mut self, presses: Vec4, slip: Vec3A) -> Vec3A {
        let load = self.whole(presses);
        self.friction.of_blow(slip, load, self.spread(presses, load))
    }

    /// The presses that stop the corners that `arrive` at these `speeds` and with this `slip`.
    ///
    /// Friction at a corner that is off the centre's line swings it down or up, so the two are solved together.
    fn stop(&mut self, speeds: Vec4, slip: Vec3A, arrive: BVec4A) -> Vec4 {
        let (mut presses, mut friction, mut left) = (Vec4::ZERO, Vec3A::ZERO, speeds);
        for _ in 0..BOUNCE_PASSES {
            for corner in (0..4).cycle().take(4 * BOUNCE_PASSES).filter(|corner| arrive.test(*corner)) {
                let change = (-self.masses[corner] * left[corner]).max(-presses[corner]);
                (presses[corner], left) = (presses[corner] + change, left + self.couplings[corner] * change);
            }
            let last = std::mem::replace(&mut friction, self.friction_of(presses, slip));
            let lift = self.along(self.friction.lift(friction - last));
            left += lift;
            if presses.dot(lift.abs()) <= -SETTLED * presses.dot(speeds) {
                break;
            }
        }
        // Twice an impulse adds no energy only if once does not yet part them, which passes that were cut short may not ensure.
        let (load, slip) = (self.whole(presses), slip - self.friction.belt);
        let before = presses.dot(speeds) + friction.dot(slip);
        let after = presses.dot(left) + friction.dot(self.friction.slip_after(slip, load, friction));
        if after > 0.0 && before < 0.0 { presses * (before / (before - after)) } else { presses }
    }

    /// `1 + e` times the impulse that stops two free bodies (Poisson), which cannot add energy. Their corners have these `gaps`.
    #[cold]
    pub(super) fn rebound(&mut self, mut pair: Pair<'_>, motion: Groups, gaps: Vec4, step: Substep) -> LoadF32 {
        let first = self.along(motion.normal);
        let (arrive, closing) = arrival(gaps, first, step);
        let presses = self.stop(first, motion.tangent, arrive);
        let (stopping, share) = (self.whole(presses), self.share_returned(closing));
        if pair[1].mobility.linear > 0.0 && stopping.x > 0.0 {
            let (closing, given) = (-motion.normal.dot(stopping) / stopping.x, stopping.x * (1.0 + share));
            let distance = 2.0 * closing * step.seconds;
            self.parting = Parting {
                striker: None,
                shares: presses / stopping.x,
                speed: share * closing,
                closing,
                given,
                distance,
                most: 0.0,
            };
            self.parting_passes = FOLLOWING_PASSES;
        }
        // A bounce on one corner swings another down, which may strike within the same substep.
        let (mut whole, mut last) = (Vec4::ZERO, presses * (1.0 + share));
        for _ in 0..MOST_STRIKES {
            whole += last;
            let friction = self.friction_of(whole, motion.tangent);
            let speeds = first + self.speeds_from(whole) + self.along(self.friction.lift(friction));
            let (arrive, closing) = arrival(gaps, speeds, step);
            if closing <= self.bounce[1] {
                break;
            }
            let slip = self.friction.slip_after(motion.tangent, self.whole(whole), friction);
            last = self.stop(speeds, slip, arrive) * (1.0 + self.bounce[0]);
        }
        self.press_with(whole, &mut pair, motion);
        self.keep(0.0)
    }

    /// Follows through from its present load, for a blow from the `striker` end that began at the speed `closing`. It has `given`
    /// this impulse so far.
    pub fn press_on(&mut self, striker: usize, restitution: f32, closing: f32, given: f32, step: Substep) {
        let (shares, speed, given) = (self.presses / self.load.x, restitution * closing, given / self.unit);
        self.parting = Parting {
            striker: Some(striker),
            shares,
            speed,
            closing,
            given,
            distance: 2.0 * closing * step.seconds,
            most: 0.0,
        };
        self.parting_passes = FOLLOWING_PASSES;
    }

    /// Whether it has just bounced, and may have to press on.
    #[inline(always)]
    pub fn is_parting(&self) -> bool {
        self.parting_passes > 0
    }

    /// The furthest that the two can have parted since they met.
    pub fn parted(&self) -> f32 {
        self.parting.distance
    }

    /// One pass of that, if either body `lies` on others and is the lower. If it does press on, it returns the impulse that the
    /// next pass must not start from.
    #[cold]
    pub fn follow_through(&mut self, mut pair: Pair<'_>, lies: [bool; 2], up: Vec3A, step: Substep) -> Option<LoadF32> {
        let (rise, passes) = (self.normal().dot(up), std::mem::take(&mut self.parting_passes));
        let upper = usize::from(rise < 0.0);
        let striker = self.parting.striker.or((lies[1 - upper] && rise.abs() >= DOWNWARD).then_some(upper))?;
        self.parting.striker = Some(striker);
        let Parting { shares, speed, closing, given, .. } = self.parting;
        let (row, motion) = (self.whole(shares), self.relative(pair[0].velocity, pair[1].velocity));
        let pushes =
            self.arms.map(|arm| Groups { tangent: Vec3A::ZERO, normal: row }.in_world(&self.axes()).acting_at(arm));
        let responses = [0, 1].map(|end| pair[end].mobility.apply(pushes[end] * self.unit).dot(pushes[end]));
        if passes == FOLLOWING_PASSES {
            // Only the striker's own share of the speed can come back to it. The rest was the other's, which a third may have thrown.
            let leaving = pair[striker].velocity.dot(pushes[striker]) * [1.0, -1.0][striker];
            let own = ((given + self.load.x) * responses[striker] - leaving).clamp(0.0, closing);
            self.parting.most = own * (1.0 + speed / closing) / responses[striker];
        }
        let wanted = self.load.x + (speed - motion.normal.dot(row)) / (responses[0] + responses[1]);
        let left = (self.parting.most - given).max(0.0);
        let load = wanted.min(left).max(0.0);
        self.press_with(shares * load, &mut pair, motion);
        (self.parting.given, self.parting.distance) =
            (given + load, self.parting.distance + 2.0 * speed * step.seconds);
        // Once it has given all, the supports' warm starts make the struck body seem to rise for one pass more.
        self.parting_passes = if load < left {
            passes.saturating_sub(if load > 0.0 { 1 } else { IDLE_PASS })
        } else {
            u8::from(load > 0.0)
        };
        // Those beneath would answer a load that it then took back, and throw the struck body.
        let next = if self.is_parting() { load.min(left - load) } else { 0.0 };
        Some(self.keep(next / load.max(f32::MIN_POSITIVE)))
    }

    /// Sets the `presses` and their friction, for bodies that have this `motion`.
    fn press_with(&mut self, presses: Vec4, pair: &mut Pair<'_>, motion: Groups) {
        let before = Groups { tangent: self.friction.impulse, normal: self.load + self.friction.rolling };
        let (load, last) = (self.whole(presses), self.load);
        (self.presses, self.load, self.load_sum, self.is_loaded) = (presses, load, self.load_sum + load, true);
        self.friction.solve(motion, load - last, load, self.spread(presses, load));
        self.apply(pair, load, before);
    }

    /// Keeps this `share` of its impulse for the next pass, and returns the rest.
    fn keep(&mut self, share: f32) -> LoadF32 {
        let LoadF32 { normal, friction } = self.last_load();
        self.rescale(share);
        LoadF32 { normal: normal * (1.0 - share), friction: friction * (1.0 - share) }
    }
}
