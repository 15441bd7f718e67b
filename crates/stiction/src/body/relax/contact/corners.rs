//! A contact's corners are found once, and serve until the bodies have drifted from where they then were. Only the gaps follow.

use glam::{DQuat, DVec3, Vec3A};
use smallvec::SmallVec;

use super::ContactSolver;
use crate::body::Profile;
use crate::body::contact::rolling_radius;
use crate::body::relax::edge::{Partner, Pass};
use crate::body::relax::{substeps, tremor};
use crate::body::rigid::RigidBody;
use crate::mail::Id;
use crate::mechanics::collision::collide::Placed;
use crate::mechanics::collision::manifold::{Manifold, Manifolds};
use crate::mechanics::contact::footprint::is_round;
use crate::mechanics::contact::surface::FrictionLaw;
use crate::mechanics::pose::Pose;
use crate::mechanics::relay::{ContactConstraint, Mover, Pair, Terms, kick};
use crate::mechanics::single::{LoadF32, SpatialF32};
use crate::mechanics::tolerance::Scale;

/// The most times its net load that a contact's presses may add up to, and all count toward its sag.
const LEVERAGE: f32 = 16.0;

/// How the preparation of a [`ContactSolver`] ends.
#[derive(PartialEq)]
pub(in crate::body::relax) enum Found {
    Something,
    /// A new search has found nothing within reach, or else an earlier one did.
    Nothing,
    StillNothing,
}

impl ContactSolver {
    /// `profile` is the partner's, and the two may close by `reach` in what is left of the frame.
    #[inline]
    pub fn prepare(
        &mut self,
        pass: &mut Pass<'_>,
        body: &RigidBody,
        partner: &mut Partner<'_>,
        profile: &Profile,
        reach: f32,
    ) -> Found {
        let parting = self.constraints.iter().filter(|constraint| constraint.is_parting());
        let reach = reach + parting.map(|constraint| constraint.parted()).fold(0.0, f32::max);
        let bases = [pass.baton.stance.pose, partner.pose];
        let mut drifts = self.drifts(bases);
        let swung = |drift: SpatialF32, profile: &Profile| {
            if drift.angular == Vec3A::ZERO { 0.0 } else { drift.angular.length() * profile.swing as f32 }
        };
        let drift = drifts[0].linear.length() + swung(drifts[0], &body.profile) + swung(drifts[1], profile);
        let has_new_terms = pass.stretch() != 1.0 || pass.baton.stance.has_new_terms || partner.has_new_terms;
        let is_kept = pass.number == 0
            && !has_new_terms
            && drift < self.history.scale.stale() as f32
            && drift + reach < self.history.range;
        if pass.number == 0 {
            self.history.load = LoadF32::default();
        } else {
            self.add_up();
        }
        if !is_kept {
            self.find_corners(pass, body, partner, profile, reach);
            drifts = self.drifts(bases);
        }
        let pair = [&mut pass.baton.mover, &mut *partner.mover];
        // A lurch leaves it behind for a moment, which is no reason to lose its static friction.
        // Nor is the fall of one substep, which no load has yet held back.
        let fall = if self.history.was_loaded {
            0.0
        } else {
            body.laws.fall / (body.laws.seconds as f32 * f32::from(pass.substeps))
        };
        let slowest = self.history.scale.jitter() as f32 + partner.lurch + fall;
        self.constraints.iter_mut().for_each(|constraint| constraint.follow(drifts, &pair, slowest));
        self.follow_rims(pass, partner.mover, is_kept);
        if pass.number == 0 {
            self.foresee(pass, body, partner.mover);
        }
        let depth = substeps::most_lasting(self.history.lasting_sag, body) * self.history.scale.size as f32
            / f32::from(pass.substeps).powi(2);
        self.constraints.iter_mut().for_each(|constraint| constraint.hold_up_to(depth, pass.step));
        // One that has just parted has yet to say so.
        let has_news = self.history.state.is_some()
            || self.history.was_loaded
            || self.history.is_inherited
            || !self.history.load.is_zero();
        match () {
            () if has_news || !self.constraints.is_empty() => Found::Something,
            () if is_kept => Found::StillNothing,
            () => Found::Nothing,
        }
    }

    /// Notes the pass by which it will have rolled off its corners, and shares its load among those that are new.
    #[inline]
    fn follow_rims(&mut self, pass: &mut Pass<'_>, other: &mut Mover, is_kept: bool) {
        let (spin, mut soonest) = (pass.baton.mover.velocity.angular - other.velocity.angular, u8::MAX);
        for constraint in &mut self.constraints {
            let bears = constraint.is_rigid() && (self.history.was_loaded || constraint.is_loaded());
            let Some(seconds) = constraint.seconds_on_corners(spin).filter(|_| bears) else { continue };
            soonest = soonest.min((seconds * pass.step.rate) as u8);
            if !is_kept {
                constraint.hand_load_on(&mut [&mut pass.baton.mover, other], pass.step);
            }
        }
        self.rolled_off_in = pass.number.saturating_add(soonest.max(1));
    }

    /// How far the two `poses` lie from those in which its corners were found, with the second body's centre held.
    #[inline]
    fn drifts(&self, poses: [Pose; 2]) -> [SpatialF32; 2] {
        // The difference is exactly zero for one that has not turned, however long its arm.
        let turn = |end: usize| {
            let last = self.history.rotations[end];
            Vec3A::from_vec4(((poses[end].rotation.as_quat() - last) * last.conjugate()).into()) * 2.0
        };
        let shift = (self.history.offset - (poses[1].position - poses[0].position)).as_vec3a();
        [SpatialF32 { linear: shift, angular: turn(0) }, SpatialF32 { linear: Vec3A::ZERO, angular: turn(1) }]
    }

    #[inline(never)]
    fn find_corners(
        &mut self,
        pass: &mut Pass<'_>,
        body: &RigidBody,
        partner: &mut Partner<'_>,
        profile: &Profile,
        reach: f32,
    ) {
        let (pose, theirs) = (pass.baton.mover.pose(pass.baton.stance.pose), partner.mover.pose(partner.pose));
        let own = Placed::new(&body.profile.solid, DVec3::ZERO, pose.rotation);
        let other = Placed::new(&profile.solid, theirs.position - pose.position, theirs.rotation);
        let scale = body.profile.scale.smaller(profile.scale);
        let travel = (partner.mover.velocity.linear - pass.baton.mover.velocity.linear) * pass.seconds_left();
        (self.history.offset, self.history.rotations) =
            (other.centre, [pose.rotation.as_quat(), theirs.rotation.as_quat()]);
        (self.history.range, self.history.scale) = (reach + scale.stale() as f32, scale);
        let mut manifolds = Manifolds::new();
        self.history.cache.find(
            ([&own, &other], [body.profile.masks, profile.masks]),
            travel.as_dvec3(),
            self.history.range.into(),
            scale,
            &mut manifolds,
        );
        if travel.length() > scale.stale() as f32 {
            // Its corners are those of a path, which the next frame may not take.
            self.history.range = 0.0;
        }
        if let Some(floor) = pass.floor.filter(|(floor, _)| profile.inertia.is_none() && *floor != partner.id) {
            manifolds.retain(|manifold| !body.is_seam(floor, &other, pose, manifold.normal.as_vec3a(), scale));
        }
        manifolds.retain(|manifold| body.spare_pins(partner.id, pose.rotation, scale, manifold));
        if manifolds.is_empty() && self.constraints.is_empty() && !self.history.is_inherited {
            return;
        }
        let spin = (pass.baton.mover.velocity.angular - partner.mover.velocity.angular).as_dvec3();
        self.history.is_round = manifolds.first().is_some_and(|first| is_round([&own, &other], first.normal, spin));
        let trembling = [(pass.baton.stance.trembles, &*body.profile), (partner.trembles, profile)];
        let lever = trembling.into_iter().filter(|end| end.0).map(|end| tremor::LEVER * end.1.radius).reduce(f64::min);
        let belt = if profile.belt == DVec3::ZERO { DVec3::ZERO } else { other.axes * profile.belt };
        let rolling_radius = manifolds.first().map_or(0.0, |Manifold { normal, points, .. }| {
            lever.unwrap_or_else(|| rolling_radius([&body.profile, profile], *normal, points[0].position, other.centre))
                as f32
        });
        let (step, offset, gravity) = (pass.step, self.history.offset.as_vec3a(), body.gravity().as_vec3a());
        let law_at = |manifold: &Manifold| body.laws.law_at([&body.profile, profile], manifold.coats, manifold.normal);
        let has_limit = |manifold: &&Manifold| law_at(manifold).0.friction_law == FrictionLaw::ConstantLimit;
        let terms = |manifold: &Manifold| {
            let (law, walk) = law_at(manifold);
            let shares_limit = law.friction_law == FrictionLaw::ConstantLimit;
            Terms {
                law,
                scale,
                step,
                offset,
                belt: (belt + walk).as_vec3a(),
                rolling_radius,
                gravity,
                count: if shares_limit { manifolds.iter().filter(has_limit).count() } else { manifolds.len() },
            }
        };
        if pass.stretch() != 1.0 {
            self.constraints.iter_mut().for_each(|constraint| constraint.rescale(pass.stretch()));
        }
        let (mut inherited, is_first) = (SmallVec::new(), self.history.is_inherited && pass.number == 0);
        if let Some(index) = is_first.then(|| body.find(partner.id)).flatten() {
            let parts = body.neighbours[index].steady_parts().filter(|load| !load.is_zero());
            inherited.extend(parts.map(|load| (load.scaled(f32::from(pass.substeps).recip()).unpacked(), 0.0)));
        }
        self.take_manifolds(&manifolds, inherited, terms, &mut [&mut pass.baton.mover, partner.mover]);
        if is_first {
            self.constraints
                .iter_mut()
                .filter(|constraint| constraint.is_loaded())
                .for_each(ContactConstraint::preload_as_it_lies);
        }
    }

    /// Makes contacts for new `manifolds`. Those that are not as before share the last `loads`, each with its preload.
    fn take_manifolds(
        &mut self,
        manifolds: &[Manifold],
        mut loads: SmallVec<[(LoadF32, f32); 2]>,
        terms: impl Fn(&Manifold) -> Terms,
        pair: &mut Pair<'_>,
    ) {
        let (scale, offset) = (self.history.scale, self.history.offset.as_vec3a());
        let (mut renewed, has_pushed) = (0_u32, self.constraints.iter().any(ContactConstraint::has_pushed));
        let before = loads.iter().fold(self.last_load(), |sum, (load, _)| sum + load.total());
        for (place, constraint) in self.constraints.iter_mut().enumerate() {
            let goes_on = |manifold: &Manifold| {
                (constraint.is_loaded() || constraint.is_parting()) && constraint.is_like(manifold, scale)
            };
            if manifolds.get(place).is_some_and(goes_on) {
                renewed |= 1 << place;
                continue;
            }
            loads.extend(constraint.is_loaded().then(|| (constraint.last_load(), constraint.preload())));
            constraint.unload();
        }
        if self.constraints.len() != manifolds.len() {
            let mut contacts = std::mem::take(&mut self.constraints).into_vec();
            contacts.reserve_exact(manifolds.len().saturating_sub(contacts.len()));
            contacts.resize_with(manifolds.len(), ContactConstraint::default);
            self.constraints = contacts.into_boxed_slice();
        }
        self.constraints
            .iter_mut()
            .zip(manifolds)
            .for_each(|(constraint, manifold)| constraint.prepare(manifold, &terms(manifold), pair));
        // A body that another presses against it would else bounce in every pass, and come back harder each time.
        self.constraints.iter_mut().filter(|_| has_pushed).for_each(ContactConstraint::forgo_bounce);
        for (load, preload) in &loads {
            let open = self.constraints.iter_mut().enumerate().filter(|(place, _)| renewed & 1 << place == 0);
            let fits = open
                .map(|(_, constraint)| (if manifolds.len() > 1 { constraint.misfit(load) } else { 0.0 }, constraint));
            if let Some((_, constraint)) = fits.min_by(|left, right| left.0.total_cmp(&right.0)) {
                constraint.bear(load, scale);
                constraint.preload_by(*preload);
            }
        }
        // The bodies' velocities hold the old loads. Even a slight change in an arm would spin a slender body.
        kick(pair, self.last_load() - before, [Vec3A::ZERO, -offset]);
    }

    /// Notes the sag that its load calls for. One that has only just come is a blow, and calls for none.
    #[inline]
    fn foresee(&mut self, pass: &Pass<'_>, body: &RigidBody, other: &Mover) {
        let (up, mut deepest, mut upright) = (body.laws.up, 0.0, 0.0_f32);
        let (mut lift, mut gross) = (0.0, 0.0);
        let is_exact = std::mem::take(&mut self.history.was_eliminated)
            || other.mobility.linear == 0.0 && pass.eliminates_contacts();
        for constraint in &self.constraints {
            let sag = if is_exact {
                constraint.sag_into(other.mobility.linear, pass.step)
            } else {
                constraint.sag(pass.step)
            } * f32::from(pass.substeps).powi(2)
                / self.history.scale.size as f32;
            (lift, gross) = (lift + constraint.normal().dot(up) * constraint.press(), gross + constraint.press());
            (deepest, upright) = if sag > deepest { (sag, constraint.normal().dot(up)) } else { (deepest, upright) };
        }
        // Two that are wedged into each other press ever harder with more substeps, and part no further.
        let passed = if self.constraints.len() > 1 { LEVERAGE * self.last_load().linear.length() } else { gross };
        if passed < gross {
            deepest *= passed / gross;
            self.constraints.iter_mut().for_each(ContactConstraint::forgo_spring_back);
        }
        if body.laws.has_sound || self.history.state.is_none() {
            let closing =
                |constraint: &ContactConstraint| constraint.closing([pass.baton.mover.velocity, other.velocity]);
            self.history.closing = self.constraints.iter().map(closing).fold(0.0, f32::max);
        }
        self.history.lasting_sag = if self.history.is_inherited {
            deepest
        } else {
            substeps::lasting_sag(deepest, self.history.lasting_sag, &mut self.history.sags, pass.baton, body)
        };
        // Heights give the paths an order, so that no sag goes round in a circle.
        let (lasting, rises) = (self.history.lasting_sag, -self.history.offset.as_vec3a().dot(up));
        self.sag = match () {
            () if other.mobility.linear == 0.0 => [lasting, lift.abs()],
            () if lift * rises <= 0.0 => [0.0; 2],
            () => [lasting * upright.abs(), lift],
        };
    }
}

impl RigidBody {
    /// Whether `other`, as seen from the body's `pose`, lies wholly below the plane of the `floor` that the whole body stands on, as the
    /// next tile does. Its `normal` is then that of an edge which cannot be met.
    fn is_seam(&self, (floor, up): (Id, Vec3A), other: &Placed, pose: Pose, normal: Vec3A, scale: Scale) -> bool {
        let Some(floor) = self.find(floor).map(|floor| &self.neighbours[floor]) else { return false };
        let (frame, solid) = (self.last_step.frame.map_or(0, |frame| frame + 1), &floor.profile.solid);
        let is_parted = |up: DVec3| {
            let theirs = floor.motion.start_of(frame, &self.laws);
            let level = Placed::new(solid, theirs.position - pose.position, theirs.rotation).top(up);
            other.top(up) <= level + scale.slop() && self.lies_above(pose.rotation, up, level - 4.0 * scale.margin())
        };
        normal.dot(up) < 0.99 && solid.is_convex() && is_parted(up.as_dvec3())
    }

    /// For a body that touches a plane at this `level` from its centre: whether none of it hangs below that, as a bowl's wall does round a ball.
    pub(in crate::body) fn lies_above(&self, rotation: DQuat, up: DVec3, level: f64) -> bool {
        let solid = &self.profile.solid;
        solid.is_convex() || -solid.reach(rotation.conjugate() * -up) >= level
    }
}
