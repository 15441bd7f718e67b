//! The constraint of a manifold of up to four corners, which lasts from frame to frame, and its normal load.
//!
//! Vectors are in the two groups of a [patch](crate::mechanics::contact::patch). Impulses are those of one substep, in units of
//! the pair's reduced mass, so that every number is near 1 whatever the masses.

use std::mem::offset_of;

use glam::{BVec4A, Mat3A, Mat4, Vec3A, Vec3Swizzles, Vec4};
use serde::{Deserialize, Serialize};

use super::bounce::{BOUNCE_PASSES, Parting};
use super::friction::Friction;
use super::{FIRMNESS, Mover, PROJECTION, Pair, RECOVERY, RETAINED, SPRING_BACK_RATE, Substep, kick, sinking};
use crate::mechanics::collision::manifold::Manifold;
use crate::mechanics::contact::surface::{Coefficients, FrictionLaw};
use crate::mechanics::single::{LoadF32, MobilityF32, SpatialF32};
use crate::mechanics::tolerance::Scale;
use crate::wide::wide;

/// Further Gauss-Seidel passes over the corners, for a landing with no bounce.
const LANDING_PASSES: usize = 3;

/// `r` of [`ContactConstraint::blow_lost`]. With less a blow comes back, and with more it sinks deeper.
const BLOW_DAMPING: f32 = 5.0;

/// The cosine of the most that a normal may turn and keep its impulses.
const ALIKE: f32 = 0.998;

const LANES: [BVec4A; 4] = [
    BVec4A::new(true, false, false, false),
    BVec4A::new(false, true, false, false),
    BVec4A::new(false, false, true, false),
    BVec4A::new(false, false, false, true),
];

/// What a contact takes from its two bodies.
pub(crate) struct Terms {
    pub law: Coefficients,
    pub scale: Scale,
    pub step: Substep,
    /// The second body's centre, from the first one's.
    pub offset: Vec3A,
    /// The velocity of the second body's surface, beyond that of the body.
    pub belt: Vec3A,
    pub rolling_radius: f32,
    pub gravity: Vec3A,
    /// How many of the pair's contacts share its stiffness, or its limit of friction.
    pub count: usize,
}

/// A motion, or an impulse, in a contact's directions.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Groups {
    pub tangent: Vec3A,
    pub normal: Vec3A,
}

/// A pass reads only as far as `presses` of one that bears nothing, and as far as `friction` of any.
#[derive(Clone, Default, Serialize, Deserialize)]
#[repr(C)]
pub(crate) struct ContactConstraint {
    /// Rows: two tangents, then the normal, which points at the first body.
    to_local: Mat3A,
    /// From each body's centre to the contact's origin.
    pub(super) arms: [Vec3A; 2],
    /// A unit push at a corner is `(1, tilts[0], tilts[1])` in the `normal` group.
    pub(super) tilts: [Vec4; 2],
    /// With the bodies not yet displaced, and less what the preload would sink.
    pub(super) gaps: Vec4,
    pub(super) unit: f32,
    /// The fastest that overlap parts the bodies, and the overlap past which it moves them instead.
    pub(super) spring_back: f32,
    pub(super) tolerance: f32,
    /// [`SPRING_BACK_RATE`], unless it [may be wedged](Self::forgo_spring_back).
    spring_back_rate: f32,
    /// The most load that overlap holds up, as the speed that it adds in a substep. See [`Self::hold_up_to`].
    most_held: f32,
    /// For how many passes its load has been more than that.
    blow_passes: f32,
    /// The restitution, the slowest impact that bounces, and what gravity adds to the closing speed in a substep.
    pub(super) bounce: [f32; 3],
    /// The smallest of `first_gaps`.
    pub gap: f32,
    pub(super) count: u8,
    /// It bore a load, or bounced, in the last pass.
    pub(super) is_loaded: bool,
    /// For how many more passes it may [follow through](Self::follow_through).
    pub(super) parting_passes: u8,
    pub(super) presses: Vec4,
    /// Each corner's effective mass, and what a unit push at it adds to the speed of each.
    pub(super) masses: Vec4,
    pub(super) couplings: [Vec4; 4],
    /// `s` and `β / h` for each corner that touches.
    pub(super) retained: Vec4,
    pub(super) recovery: Vec4,
    /// The whole of `presses`, and its sum over the passes.
    pub(super) load: Vec3A,
    pub(super) load_sum: Vec3A,
    pub(super) friction: Friction,
    /// As it was prepared.
    pub(super) first_gaps: Vec4,
    /// The part of each press that needs no overlap, since the bodies already bore it when they were rigid.
    pub(super) preloads: Vec4,
    pub(super) parting: Parting,
    /// See [`Manifold::spare_tilt`].
    pub(super) spare_tilt: f32,
}

impl ContactConstraint {
    /// The bytes that a pass reads.
    pub fn bytes_in_use(&self) -> usize {
        if self.is_loaded { offset_of!(Self, first_gaps) } else { offset_of!(Self, presses) }
    }

    /// Whether its corners are about those of `manifold`, so that their impulses still fit.
    pub fn is_like(&self, manifold: &Manifold, scale: Scale) -> bool {
        let [along, across] = self.coordinates(&lanes(manifold).0, self.arms[0]);
        let errors = (across - self.tilts[0]).abs() + (along + self.tilts[1]).abs();
        manifold.points.len() == usize::from(self.count)
            && (self.to_local * manifold.normal.as_vec3a()).z > ALIKE
            && errors.cmplt(Vec4::splat(4.0 * scale.margin() as f32)).all()
    }

    /// Along its two tangents, from `origin`.
    #[inline(always)]
    fn coordinates(&self, points: &[Vec3A; 4], origin: Vec3A) -> [Vec4; 2] {
        let [first, second, third, fourth] = points.map(|point| (self.to_local * (point - origin)).extend(0.0));
        let places = Mat4::from_cols(first, second, third, fourth).transpose();
        [places.x_axis, places.y_axis]
    }

    /// Takes in a new place and new terms. Its impulses stay as they are. It must then [`Self::follow`] the bodies.
    pub fn prepare(&mut self, manifold: &Manifold, terms: &Terms, pair: &Pair<'_>) {
        let (normal, (points, gaps), count) =
            (manifold.normal.as_vec3a(), lanes(manifold), manifold.points.len() as u8);
        let origin = points[gaps.min_position()];
        let (first, second) = match terms.law.friction_law {
            FrictionLaw::Pyramid(_) => {
                let first = if normal.x.abs() < 0.999 { Vec3A::X } else { Vec3A::Z }.reject_from(normal).normalize();
                (first, normal.cross(first))
            }
            _ => normal.any_orthonormal_pair(),
        };
        let last = self.axes();
        self.to_local = Mat3A::from_cols(first, second, normal).transpose();
        let [along, across] = self.coordinates(&points, origin);
        self.tilts = [across, -along];
        let moved = self.to_local * (origin - self.arms[0]);
        (self.arms, self.count, self.gap) = ([origin, origin - terms.offset], count, gaps.min_element());
        self.unit = (pair[0].mobility.linear + pair[1].mobility.linear).recip();

        let [tangent, cross, pressing] = self.response([&pair[0].mobility, &pair[1].mobility]);
        self.couplings = std::array::from_fn(|corner| self.along(pressing * self.row(corner)));
        self.masses = Vec4::from_array(std::array::from_fn(|corner| self.couplings[corner][corner])).recip();
        self.friction.prepare(terms, self.unit, [self.to_local, last], moved, [tangent, cross, pressing]);
        self.set_springs(gaps, terms, pair[1].mobility.linear > 0.0);
        (self.first_gaps, self.load, self.spare_tilt) = (gaps, self.whole(self.presses), manifold.spare_tilt as f32);
    }

    /// Goes on from new poses, which lie `drifts` from those that it was prepared for. Gaps follow to first order. A slip
    /// under the `slowest` is none.
    #[inline]
    pub fn follow(&mut self, [own, other]: [SpatialF32; 2], pair: &Pair<'_>, slowest: f32) {
        self.gaps = self.first_gaps + self.along(self.relative(own, other).normal);
        // A preload never exceeds the load, or it would hold the bodies apart.
        if self.preloads != Vec4::ZERO {
            self.preloads = self.preloads.min(self.presses);
            self.gaps -= self.preloads * self.compliances();
        }
        let slip = self.relative(pair[0].velocity, pair[1].velocity).tangent;
        self.friction.start_from(slip, slowest);
    }

    /// Lets it be a spring only to this `depth`. Any greater load is a [blow](Self::blow_lost).
    #[inline]
    pub fn hold_up_to(&mut self, depth: f32, step: Substep) {
        self.most_held = if self.is_rigid() { depth * FIRMNESS * step.rate } else { f32::INFINITY };
    }

    /// Leaves its overlap to be undone by moving the bodies. If the two are wedged together, by links or by their own parts, springing back would
    /// only wind up its load, and the energy in that would come out when the wedge slips.
    pub fn forgo_spring_back(&mut self) {
        self.spring_back_rate = 0.0;
    }

    fn set_springs(&mut self, gaps: Vec4, Terms { law, scale, step, gravity, count, .. }: &Terms, is_dynamic: bool) {
        let near = gaps.cmple(Vec4::splat(self.gap.max(0.0) + scale.margin() as f32 / 2.0));
        let touching = Vec4::select(near, Vec4::ONE, Vec4::ZERO);
        // Corners that lie close together hold one motion, and share the stiffness that a pass can give it.
        let crowding = (Vec4::from_array(self.couplings.map(|row| row.dot(touching))) * self.masses).max(Vec4::ONE);
        (self.retained, self.spring_back_rate) = (Vec4::splat(RETAINED), SPRING_BACK_RATE);
        self.recovery = RECOVERY * step.rate / crowding;
        (self.spring_back, self.tolerance) = (scale.spring_back() as f32, scale.margin() as f32 / 4.0);
        // Of two dynamic bodies, the lower may be held up.
        let (fall, toward) = (gravity.length() * step.seconds, -gravity.dot(self.normal()) * step.seconds);
        let toward = if is_dynamic { toward.abs() } else { toward.max(0.0) };
        self.bounce = [law.restitution as f32, scale.bounce() as f32 + 2.0 * fall, toward];
        // A material's own spring `k` and damper `c` give `β = k h / D` and `s = D h / (D h + m)`, with `D = c + k h`.
        // Its step is also scaled by `s`.
        let Some(softness) = law.softness() else { return };
        let share = f64::from(self.unit * touching.element_sum().max(1.0) * *count as f32).recip();
        let seconds = f64::from(step.seconds);
        let stiffness = (softness.stiffness * seconds * seconds * share) as f32;
        let resistance = stiffness + (softness.damping * seconds * share) as f32;
        if stiffness < (FIRMNESS * self.masses / crowding).min_element() {
            self.retained = resistance / (resistance + self.masses);
            self.recovery = Vec4::splat(stiffness / resistance * step.rate);
            (self.spring_back, self.tolerance) = (f32::INFINITY, f32::INFINITY);
        }
    }

    /// The pair's response to a unit impulse, as `[tangent cross; crossᵀ normal]`.
    fn response(&self, mobilities: [&MobilityF32; 2]) -> [Mat3A; 3] {
        let (axes, mut sum) = (self.axes(), [(Vec3A::ZERO, Vec3A::ZERO); 6]);
        for (mobility, arm) in mobilities.into_iter().zip(self.arms).filter(|(mobility, _)| mobility.linear > 0.0) {
            let (turning, lever) = (self.to_local * (mobility.angular * self.unit * axes), self.to_local * arm);
            for (axis, unit) in Vec3A::AXES.into_iter().enumerate() {
                // The spin from a push along this axis and from a moment about it, each with the origin's velocity.
                let (pushed, turned) = (turning * lever.cross(unit), turning.col(axis));
                sum[axis] = (sum[axis].0 + pushed.cross(lever), sum[axis].1 + pushed);
                sum[axis + 3] = (sum[axis + 3].0 + turned.cross(lever), sum[axis + 3].1 + turned);
            }
        }
        // In these units a push alone gives a speed of 1.
        (0..3).for_each(|axis| sum[axis].0 += Vec3A::AXES[axis]);
        let [x, y, z, about_x, about_y, about_z] = sum.map(|(linear, angular)| Groups::of(linear, angular));
        [
            Mat3A::from_cols(x.tangent, y.tangent, about_z.tangent),
            Mat3A::from_cols(z.tangent, about_x.tangent, about_y.tangent),
            Mat3A::from_cols(z.normal, about_x.normal, about_y.normal),
        ]
    }

    /// One pass. Returns the impulse of a bounce, which the next pass must not start from.
    #[inline(always)]
    pub fn solve(&mut self, pair: Pair<'_>, step: Substep) -> Option<LoadF32> {
        wide!(self.solve_inlined::<false>(pair, self.bounce[0] > 0.0, step))
    }

    /// One pass from no load at all, which can add no energy.
    #[cold]
    fn solve_afresh(&mut self, mut pair: Pair<'_>, step: Substep) {
        self.withdraw(&mut pair);
        self.unload();
        self.solve_inlined::<false>(pair, false, step);
    }

    /// One pass of a blow that its caller will end before it can spring back. It has no bounce, no leak and no spring.
    pub fn compress(&mut self, pair: Pair<'_>, step: Substep) {
        self.solve_inlined::<true>(pair, false, step);
    }

    #[inline(always)]
    fn solve_inlined<const COMPRESSES: bool>(
        &mut self,
        [own, other]: Pair<'_>,
        bounces: bool,
        step: Substep,
    ) -> Option<LoadF32> {
        let pair = &mut [own, other];
        let [own, other] = &*pair;
        let motion = self.relative(own.velocity, other.velocity);
        let gaps = self.gaps + self.along(self.relative(own.displacement(), other.displacement()).normal);
        let mut speeds = self.along(motion.normal);
        if !self.is_loaded {
            let arrivals = gaps * step.rate + speeds;
            if arrivals.cmpge(Vec4::ZERO).all() {
                self.blow_passes = 0.0;
                return None;
            }
            self.friction.note_slip(motion.tangent);
            let strikes = arrivals.cmplt(Vec4::ZERO) & speeds.cmplt(Vec4::splat(-self.bounce[1]));
            if bounces && strikes.any() {
                return Some(self.rebound(pair.each_mut().map(|one| &mut **one), motion, gaps, step));
            }
        }

        // A corner that is apart may close its gap within the substep, and no more. Overlap may hold up the load that
        // there is, but not throw the bodies apart.
        let is_apart = gaps.cmpgt(Vec4::ZERO);
        let leak = (self.presses / self.masses).min(Vec4::splat(self.most_held)) * (RECOVERY / FIRMNESS);
        let excess = gaps + leak / self.recovery;
        let (retained, gains, sprung) = if COMPRESSES {
            (Vec4::ONE, Vec4::ONE, Vec4::ZERO)
        } else if self.is_rigid() {
            let slowest = (excess * self.spring_back_rate).max(Vec4::splat(-self.spring_back)) - leak;
            (Vec4::select(is_apart, Vec4::ONE, self.retained), Vec4::ONE, (gaps * self.recovery).max(slowest))
        } else {
            (self.retained, self.retained, gaps * self.recovery)
        };
        speeds += Vec4::select(is_apart, gaps * step.rate, sprung);
        // A blow ends at what cannot move, and need not sink into it.
        let ends_here = other.mobility.linear == 0.0;
        let lost = if COMPRESSES || ends_here { Vec4::ZERO } else { self.blow_lost(retained) };
        let (gains, kept) = (gains * self.masses, retained * self.presses - lost);
        let (last, mut presses) = (self.presses, self.presses);
        // All lanes work out their press, and one keeps it, so that the numbers never leave the vector registers.
        for (corner, lane) in LANES.into_iter().enumerate().take(self.count.into()) {
            let new = (kept - gains * speeds).max(Vec4::ZERO);
            speeds += self.couplings[corner] * (new - last)[corner];
            presses = Vec4::select(lane, new, presses);
        }
        // That blow is over. One sweep would leave some of it and of its friction, which would throw the bodies apart.
        let is_over = || {
            let (left, slowest) = (presses.element_sum(), self.bounce[1]);
            self.load.x - 2.0 * left > slowest || presses.dot(speeds.min(Vec4::splat(1e6))) > slowest * left
        };
        if !COMPRESSES && ends_here && self.load.x > self.bounce[1] && self.is_rigid() && is_over() {
            self.solve_afresh(pair.each_mut().map(|one| &mut **one), step);
            return None;
        }
        // A face that lands on one corner would else swing the others deep.
        let lands = !self.is_loaded && self.count > 1 && self.is_rigid();
        for _ in 0..if COMPRESSES { 4 * BOUNCE_PASSES } else { usize::from(lands) * LANDING_PASSES } {
            for (corner, lane) in LANES.into_iter().enumerate().take(self.count.into()) {
                let new = (presses - gains * speeds).max(Vec4::ZERO);
                speeds += self.couplings[corner] * (new - presses)[corner];
                presses = Vec4::select(lane, new, presses);
            }
        }
        self.presses = without_traces(presses);
        let before = Groups { tangent: self.friction.impulse, normal: self.load + self.friction.rolling };
        let (load, last) = (self.whole(self.presses), self.load);
        (self.load, self.load_sum, self.is_loaded) = (load, self.load_sum + load, load.x > 0.0);
        self.friction.solve(motion, load - last, load, self.spread(self.presses, load));
        self.apply(pair, load, before);

        if excess.cmplt(Vec4::splat(-self.tolerance)).any() {
            self.push_out(pair.each_mut().map(|one| &mut **one), -excess.min_element() - self.tolerance, step);
        }
        None
    }

    /// What the warm start loses of a blow, beyond the share that is not `retained` of any load.
    ///
    /// Kept whole, a blow would spring back. In its `k`th pass `k / (k + r)` of it is kept (Nesterov 1983), which damps
    /// it almost critically at any ratio of masses: what comes back falls as `k^(−r/2)` (Su, Boyd and Candès 2016).
    #[inline(always)]
    fn blow_lost(&mut self, retained: Vec4) -> Vec4 {
        let blow = self.presses - self.masses * self.most_held;
        if !blow.cmpgt(Vec4::ZERO).any() {
            // A steady push that it has only just let go of is the same blow, or it would be let go in every other pass.
            if self.is_loaded() {
                self.blow_passes = 0.0;
            }
            return Vec4::ZERO;
        }
        self.blow_passes += 1.0;
        blow.max(Vec4::ZERO) * (retained - self.blow_passes / (self.blow_passes + BLOW_DAMPING))
    }

    /// The bodies' velocities hold the impulse `before`. This gives them the present one, and enters it in their loads.
    #[inline(always)]
    pub(super) fn apply(&self, pair: &mut Pair<'_>, load: Vec3A, before: Groups) {
        let (axes, now) =
            (self.axes(), Groups { tangent: self.friction.impulse, normal: load + self.friction.rolling });
        let change = Groups { tangent: now.tangent - before.tangent, normal: now.normal - before.normal };
        kick(pair, change.in_world(&axes) * self.unit, self.arms);
        let (whole, normal) = (now.in_world(&axes) * self.unit, axes.z_axis * (load.x * self.unit));
        let [own, other] = pair;
        (own.normal, other.normal) = (own.normal + normal, other.normal - normal);
        (own.friction, other.friction) =
            (own.friction + (whole.linear - normal), other.friction - (whole.linear - normal));
        own.moment += whole.acting_at(self.arms[0]).angular;
        other.moment -= whole.acting_at(self.arms[1]).angular;
    }

    #[cold]
    pub(super) fn push_out(&self, pair: Pair<'_>, depth: f32, step: Substep) {
        let most = self.spring_back / Scale::SPRING_BACK as f32 * step.seconds;
        let apart = self.normal() * ((PROJECTION * depth).min(most) * self.unit);
        pair[0].shift += apart * pair[0].mobility.linear;
        pair[1].shift -= apart * pair[1].mobility.linear;
    }

    /// Moves the first body back until it lies no deeper in the second than `deepest`, or than it did when prepared.
    pub fn keep_out(&self, own: &mut Mover, other: SpatialF32, deepest: f32) {
        let gaps = self.gaps + self.along(self.relative(own.displacement(), other).normal);
        let excess = -gaps.min_element() - deepest.max(-self.gap);
        if excess > 0.0 && self.is_rigid() {
            own.shift += self.normal() * excess;
        }
    }

    /// The first body's motion less the second one's.
    #[inline(always)]
    pub(super) fn relative(&self, own: SpatialF32, other: SpatialF32) -> Groups {
        let linear = own.at(self.arms[0]) - other.at(self.arms[1]);
        Groups::of(self.to_local * linear, self.to_local * (own.angular - other.angular))
    }

    /// Each corner's share of a motion in the `normal` group.
    #[inline(always)]
    pub(super) fn along(&self, motion: Vec3A) -> Vec4 {
        self.tilts[0] * motion.y + self.tilts[1] * motion.z + motion.x
    }

    pub(super) fn row(&self, corner: usize) -> Vec3A {
        Vec3A::new(1.0, self.tilts[0][corner], self.tilts[1][corner])
    }

    /// The sum of `presses`, in the `normal` group.
    #[inline(always)]
    pub(super) fn whole(&self, presses: Vec4) -> Vec3A {
        let columns = Mat4::from_cols(presses, presses * self.tilts[0], presses * self.tilts[1], Vec4::ZERO);
        let rows = columns.transpose();
        Vec3A::from_vec4((rows.x_axis + rows.y_axis) + (rows.z_axis + rows.w_axis))
    }

    /// The mean distance of the pressure from its centre. Spread evenly over a square or a line, it lies a little over
    /// half as far out as the corners do.
    #[inline(always)]
    pub(super) fn spread(&self, presses: Vec4, load: Vec3A) -> f32 {
        if self.count == 1 {
            return 0.0;
        }
        let centre = load / load.x;
        let [across, along] = [self.tilts[0] - centre.y, self.tilts[1] - centre.z];
        0.54 * (presses.dot(across * across + along * along) / load.x).sqrt()
    }

    #[inline(always)]
    pub(super) fn axes(&self) -> Mat3A {
        self.to_local.transpose()
    }

    pub fn normal(&self) -> Vec3A {
        self.axes().z_axis
    }

    /// How much each corner sinks under a unit press.
    pub(super) fn compliances(&self) -> Vec4 {
        (1.0 - self.retained) / (if self.is_rigid() { Vec4::ONE } else { self.retained } * self.masses * self.recovery)
    }

    /// How deep its load sinks it for being relaxed. A soft material's own give is no error.
    pub fn sag(&self, step: Substep) -> f32 {
        if self.is_loaded && self.is_rigid() { sinking((self.presses / self.masses).max_element(), step) } else { 0.0 }
    }

    /// It is no soft material's, or one that is stiffer than a pass can follow.
    #[inline(always)]
    pub fn is_rigid(&self) -> bool {
        self.tolerance < f32::INFINITY
    }

    /// The normal impulse of the last pass.
    pub fn press(&self) -> f32 {
        self.load.x * self.unit
    }

    pub fn is_loaded(&self) -> bool {
        self.load.x > 0.0
    }

    /// These impulses as a load on the first body, about its centre.
    #[inline]
    fn in_world(&self, load: Vec3A, friction: Vec3A, rolling: Vec3A) -> LoadF32 {
        let axes = self.axes() * self.unit;
        LoadF32 {
            normal: Groups { tangent: Vec3A::ZERO, normal: load }.in_world(&axes).acting_at(self.arms[0]),
            friction: Groups { tangent: friction, normal: rolling }.in_world(&axes).acting_at(self.arms[0]),
        }
    }

    /// That of the last pass.
    pub fn last_load(&self) -> LoadF32 {
        self.in_world(self.load, self.friction.impulse, self.friction.rolling)
    }

    /// The load of all passes since this was last called, and the joules of their friction.
    #[inline]
    pub fn take_sums(&mut self) -> Option<(LoadF32, f32)> {
        (self.load_sum.x > 0.0).then(|| {
            let (load, (friction, rolling, work)) = (std::mem::take(&mut self.load_sum), self.friction.take_sums());
            (self.in_world(load, friction, rolling), work * self.unit)
        })
    }

    /// For bodies that lie as the two say.
    #[inline]
    pub(super) fn true_gaps(&self, [own, other]: [&Mover; 2]) -> Vec4 {
        let gaps = self.gaps + self.along(self.relative(own.displacement(), other.displacement()).normal);
        if self.preloads == Vec4::ZERO { gaps } else { gaps + self.preloads * self.compliances() }
    }

    /// For bodies that move as the two say: the smallest gap, the speed of the slip, and that at which it closes.
    #[inline]
    pub fn state(&self, [own, other]: [&Mover; 2]) -> [f32; 3] {
        let motion = self.relative(own.velocity, other.velocity);
        [self.true_gaps([own, other]).min_element(), self.friction.slip(motion.tangent), -motion.normal.x]
    }

    /// If the two bodies are about to strike: its restitution, the speed at which they close, and what gravity adds
    /// to that in a substep.
    pub fn strike(&self, [own, other]: [&Mover; 2], step: Substep) -> Option<[f32; 3]> {
        let ([restitution, slowest, fall], speeds) =
            (self.bounce, self.along(self.relative(own.velocity, other.velocity).normal));
        let (_, closing) = arrival(self.true_gaps([own, other]), speeds, step);
        (self.is_rigid() && !self.is_loaded && closing > slowest).then_some([restitution, closing, fall])
    }

    /// The speed at which its centre of pressure closes, if it has one.
    pub fn loaded_closing(&self, [own, other]: [&Mover; 2]) -> Option<f32> {
        self.is_loaded().then(|| -self.relative(own.velocity, other.velocity).normal.dot(self.load) / self.load.x)
    }

    /// Whether its surfaces have static friction.
    pub fn grips(&self) -> bool {
        self.friction.grips()
    }

    /// The speed at which its nearest corner closes.
    pub fn closing(&self, [own, other]: [SpatialF32; 2]) -> f32 {
        -self.relative(own, other).normal.x
    }
}

/// A load can die away without ever being zero. It would end in underflow, where its centre is no number.
#[inline(always)]
pub(super) fn without_traces(presses: Vec4) -> Vec4 {
    Vec4::select(presses.cmpgt(Vec4::splat(1e-12)), presses, Vec4::ZERO)
}

/// Which corners with these `gaps` and `speeds` arrive within a substep, and the fastest that any of those closes.
pub(super) fn arrival(gaps: Vec4, speeds: Vec4, step: Substep) -> (BVec4A, f32) {
    let arrives = (gaps * step.rate + speeds).cmplt(Vec4::ZERO);
    (arrives, -Vec4::select(arrives, speeds, Vec4::ZERO).min_element())
}

/// The points and the gaps of a manifold that has at most four. Unused lanes repeat the first point, far apart.
#[inline(always)]
fn lanes(Manifold { points, .. }: &Manifold) -> ([Vec3A; 4], Vec4) {
    let gap = |lane: usize| points.get(lane).map_or(1e20, |point| point.gap as f32);
    let position = |lane: usize| points.get(lane).unwrap_or(&points[0]).position.as_vec3a();
    (std::array::from_fn(position), Vec4::from_array(std::array::from_fn(gap)))
}

impl Groups {
    #[inline(always)]
    pub fn of(linear: Vec3A, angular: Vec3A) -> Self {
        Self { tangent: linear.with_z(angular.z), normal: angular.zxy().with_x(linear.z) }
    }

    #[inline(always)]
    pub fn in_world(self, axes: &Mat3A) -> SpatialF32 {
        SpatialF32 {
            linear: *axes * self.tangent.with_z(self.normal.x),
            angular: *axes * self.normal.yzx().with_z(self.tangent.z),
        }
    }
}
