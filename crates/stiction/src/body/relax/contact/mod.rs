//! What solves the [contact](crate::body::contact) of an edge, from when the two bodies come within reach until they part.
//!
//! Its corners are found once, and serve until the bodies have drifted from where they then were. Only the gaps follow.

mod rebound;
mod rows;

use glam::{DVec3, Quat, Vec3A};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::baton::Totals;
use super::edge::{Partner, Pass};
use super::substeps::{self, Sag};
use super::tremor;
use crate::body::contact::{Outcome, Touching, clash, rolling_radius};
use crate::body::dig::neighbour::Neighbour;
use crate::body::ledger::Meeting;
use crate::body::report::ContactState;
use crate::body::rigid::RigidBody;
use crate::body::{Outbox, Profile};
use crate::cache::{self, Extent};
use crate::mail::Id;
use crate::mechanics::collision::collide::Placed;
use crate::mechanics::collision::manifold::{Manifold, ManifoldCache, Manifolds};
use crate::mechanics::contact::footprint::is_round;
use crate::mechanics::pose::Pose;
use crate::mechanics::relay::{ContactConstraint, Mover, Pair, Terms, kick};
use crate::mechanics::single::{LoadF32, SpatialF32};
use crate::mechanics::tolerance::{BALANCE, Scale};

/// The most times its net load that a contact's presses may add up to, and all count toward its sag.
const LEVERAGE: f32 = 16.0;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct ContactSolver {
    /// How far it sinks the upper body toward the ground, and the load with which it holds that up. The load is negative
    /// if that body is the second.
    sag: [f32; 2],
    constraints: Box<[ContactConstraint]>,
    history: Box<History>,
}

/// What only the first pass and the last read.
#[derive(Default, Serialize, Deserialize)]
struct History {
    /// Where its corners were found: the two rotations, and the second body's centre from the first one's.
    rotations: [Quat; 2],
    offset: DVec3,
    /// None that then lay within this distance was left out. It is zero if they must be found again.
    range: f32,
    scale: Scale,
    /// On the first body over the frame, or over the passes before its corners were last found.
    load: LoadF32,
    heat: f32,
    /// The sag under the load that lasts, and the speed at which the two closed as this frame started.
    lasting_sag: f32,
    closing: f32,
    /// The whole sag of the last two frames.
    sags: [f32; 2],
    /// As the last frame left it.
    state: Option<ContactState>,
    overlap: f32,
    was_loaded: bool,
    /// A turn on each other would be a roll.
    is_round: bool,
    /// It has yet to take over the load that the two bore before they relaxed together.
    is_inherited: bool,
    /// The impulse that a fixed or kinematic partner has been told of.
    told: Vec3A,
    cache: ManifoldCache,
    compression: Option<Box<rebound::Compression>>,
    /// The number of its first constraint among the body's in this pass, if they are eliminated.
    #[serde(skip)]
    first_number: Option<u32>,
    /// They were in some pass of the last frame, so the light body adds nothing to its sag.
    was_eliminated: bool,
}

/// How the preparation of a [`ContactSolver`] ends.
#[derive(PartialEq)]
pub(super) enum Found {
    Something,
    /// A new search has found nothing within reach, or else an earlier one did.
    Nothing,
    StillNothing,
}

impl ContactSolver {
    /// For a neighbour that has only now become a partner, if the two already touch.
    pub fn inherited(neighbour: &Neighbour) -> Option<Self> {
        (neighbour.contact.is_some() || neighbour.is_loaded()).then(|| {
            let (state, told) = (neighbour.touch().map(|touch| touch.state), neighbour.agreed_load().linear.as_vec3a());
            let history =
                History { state, told, was_loaded: neighbour.is_loaded(), is_inherited: true, ..History::default() };
            Self { sag: [0.0; 2], constraints: Box::default(), history: Box::new(history) }
        })
    }

    /// The memory that the next pass reads, and the most that any does.
    #[inline(always)]
    pub fn rows(&self) -> Extent {
        if let [only] = &*self.constraints { Extent::start_of(only, only.bytes_in_use()) } else { self.all_rows() }
    }

    #[inline(always)]
    pub fn all_rows(&self) -> Extent {
        Extent::of(&*self.constraints)
    }

    #[inline(always)]
    pub fn fetch_history(&self) {
        cache::fetch::<4>(&*self.history);
    }

    /// Where the two lay when its corners were found.
    pub fn met_at(&self) -> Meeting {
        Meeting {
            rotations: self.history.rotations.map(|rotation| rotation.as_dquat().normalize()),
            offset: self.history.offset,
        }
    }

    pub fn was_loaded(&self) -> bool {
        self.history.was_loaded
    }

    /// The least gap that its contacts would have after `seconds` at these `velocities`, if it has any.
    pub fn gap_after(&self, velocities: [SpatialF32; 2], seconds: f32) -> Option<f32> {
        let gaps = self
            .constraints
            .iter()
            .map(|constraint| constraint.gap - constraint.closing(velocities).max(0.0) * seconds);
        gaps.reduce(f32::min)
    }

    /// The partner has been moved by a command, or has changed.
    pub fn forget_shape(&mut self) {
        self.history.range = 0.0;
    }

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
        self.history.cache.find([&own, &other], travel.as_dvec3(), self.history.range.into(), scale, &mut manifolds);
        if travel.length() > scale.stale() as f32 {
            // Its corners are those of a path, which the next frame may not take.
            self.history.range = 0.0;
        }
        if let Some(floor) = pass.floor.filter(|(floor, _)| profile.inertia.is_none() && *floor != partner.id) {
            manifolds.retain(|manifold| !body.is_seam(floor, &other, pose.position, manifold.normal.as_vec3a(), scale));
        }
        if manifolds.is_empty() && self.constraints.is_empty() && !self.history.is_inherited {
            return;
        }
        let spin = (pass.baton.mover.velocity.angular - partner.mover.velocity.angular).as_dvec3();
        self.history.is_round = manifolds.first().is_some_and(|first| is_round([&own, &other], first.normal, spin));
        let trembling = [(pass.baton.stance.trembles, &*body.profile), (partner.trembles, profile)];
        let lever = trembling.into_iter().filter(|end| end.0).map(|end| tremor::LEVER * end.1.radius).reduce(f64::min);
        let terms = Terms {
            law: body.laws.pairing.between(&body.profile.surface, &profile.surface),
            scale,
            step: pass.step,
            offset: self.history.offset.as_vec3a(),
            belt: if profile.belt == DVec3::ZERO { Vec3A::ZERO } else { (other.axes * profile.belt).as_vec3a() },
            rolling_radius: manifolds.first().map_or(0.0, |Manifold { normal, points, .. }| {
                lever.unwrap_or_else(|| {
                    rolling_radius([&body.profile, profile], *normal, points[0].position, other.centre)
                }) as f32
            }),
            gravity: body.laws.gravity.as_vec3a(),
            count: manifolds.len(),
        };
        if pass.stretch() != 1.0 {
            self.constraints.iter_mut().for_each(|constraint| constraint.rescale(pass.stretch()));
        }
        let (mut inherited, is_first) = (SmallVec::new(), self.history.is_inherited && pass.number == 0);
        if let Some(index) = is_first.then(|| body.find(partner.id)).flatten() {
            let parts = body.neighbours[index].steady_parts().filter(|load| !load.is_zero());
            inherited.extend(parts.map(|load| (load.scaled(f32::from(pass.substeps).recip()).unpacked(), 0.0)));
        }
        self.take_manifolds(&manifolds, inherited, &terms, &mut [&mut pass.baton.mover, partner.mover]);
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
        terms: &Terms,
        pair: &mut Pair<'_>,
    ) {
        let (mut renewed, has_pushed) = (0_u32, self.constraints.iter().any(ContactConstraint::has_pushed));
        let before = loads.iter().fold(self.last_load(), |sum, (load, _)| sum + load.total());
        for (place, constraint) in self.constraints.iter_mut().enumerate() {
            let goes_on = |manifold: &Manifold| {
                (constraint.is_loaded() || constraint.is_parting()) && constraint.is_like(manifold, terms.scale)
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
            .for_each(|(constraint, manifold)| constraint.prepare(manifold, terms, pair));
        // A body that another presses against it would else bounce in every pass, and come back harder each time.
        self.constraints.iter_mut().filter(|_| has_pushed).for_each(ContactConstraint::forgo_bounce);
        for (load, preload) in &loads {
            let open = self.constraints.iter_mut().enumerate().filter(|(place, _)| renewed & 1 << place == 0);
            let fits = open
                .map(|(_, constraint)| (if manifolds.len() > 1 { constraint.misfit(load) } else { 0.0 }, constraint));
            if let Some((_, constraint)) = fits.min_by(|left, right| left.0.total_cmp(&right.0)) {
                constraint.bear(load, terms.scale);
                constraint.preload_by(*preload);
            }
        }
        // The bodies' velocities hold the old loads. Even a slight change in an arm would spin a slender body.
        kick(pair, self.last_load() - before, [Vec3A::ZERO, -terms.offset]);
    }

    /// The impulse of the last pass on the first body.
    pub fn last_load(&self) -> SpatialF32 {
        self.last_loads().total()
    }

    pub fn last_loads(&self) -> LoadF32 {
        let loaded = self.constraints.iter().filter(|constraint| constraint.is_loaded());
        loaded.fold(LoadF32::default(), |sum, constraint| sum + constraint.last_load())
    }

    /// The next pass starts from no load.
    pub fn unload(&mut self) {
        self.constraints.iter_mut().for_each(ContactConstraint::unload);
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
        if body.laws.has_sound {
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

    /// One pass. Returns whether it bears a load, and adds the impulse of any bounce on the partner to `bounce`. The partner
    /// has sunk by `sag`.
    #[inline(always)]
    pub fn solve(
        &mut self,
        pass: &mut Pass<'_>,
        (other, sag): (&mut Mover, f32),
        bounce: &mut Option<SpatialF32>,
    ) -> bool {
        let (own, mut is_loaded) = (&mut *pass.baton, false);
        for constraint in &mut self.constraints {
            let followed = if constraint.is_parting() {
                constraint.follow_through([&mut own.mover, other], [own.sag.get() > 0.0, sag > 0.0], pass.up, pass.step)
            } else {
                None
            };
            if let Some(load) = followed.or_else(|| constraint.solve([&mut own.mover, other], pass.step))
                && !load.is_zero()
            {
                own.note_bounce(load.total());
                *bounce = Some(bounce.unwrap_or_default() + load.reaction(self.history.offset.as_vec3a()).total());
                is_loaded = true;
            }
            is_loaded |= constraint.is_loaded();
        }
        is_loaded
    }

    /// For a body that nothing presses against the partner.
    pub fn allow_bounce(&mut self) {
        self.constraints.iter_mut().for_each(ContactConstraint::allow_bounce);
    }

    /// Its sag adds to that beneath the lower body, for the upper one.
    #[inline(always)]
    pub fn pass_sag(&self, own: &mut Sag, theirs: &mut Sag) {
        match self.sag {
            [more, lift] if lift > 0.0 => own.add(theirs, more, lift),
            [more, lift] if lift < 0.0 => theirs.add(own, more, -lift),
            _ => {}
        }
    }

    /// See [`ContactConstraint::keep_out`].
    pub fn keep_out(&self, own: &mut Mover, other: SpatialF32, deepest: f32) {
        self.constraints.iter().for_each(|constraint| constraint.keep_out(own, other, deepest));
    }

    #[inline]
    fn add_up(&mut self) {
        for (load, heat) in self.constraints.iter_mut().filter_map(ContactConstraint::take_sums) {
            (self.history.load, self.history.heat) = (self.history.load + load, self.history.heat + heat);
        }
    }

    /// After the last pass: gives both ends the frame's load, and the body its heat and the contact's state. An anchor
    /// keeps no `totals`.
    #[inline]
    pub fn conclude(
        &mut self,
        pass: &mut Pass<'_>,
        body: &mut RigidBody,
        (id, other, totals): (Id, &Mover, Option<&mut Totals>),
        post: &mut Outbox<'_>,
    ) {
        self.add_up();
        let (load, is_loaded, offset) = (self.history.load, !self.history.load.is_zero(), self.history.offset);
        let (mut outcome, bearer) = self.outcome(pass, body, other);
        pass.needs.note_contact(self.history.lasting_sag);
        if is_loaded {
            pass.baton.totals.press(&load, outcome.normal, totals.is_some());
        }
        if let (Some(constraint), None) = (bearer.map(|place| &self.constraints[place]), &totals) {
            let has_belt = || body.find(id).is_some_and(|index| body.neighbours[index].profile.belt != DVec3::ZERO);
            let moves = other.velocity.linear != Vec3A::ZERO || other.velocity.angular != Vec3A::ZERO || has_belt();
            pass.baton.outlook.note_support(body, moves, !outcome.slides && constraint.grips());
            pass.baton.totals.is_carried |= moves;
            *pass.floor = Some((id, constraint.normal()));
        }
        if std::mem::replace(&mut self.history.was_loaded, is_loaded) != is_loaded {
            pass.baton.outlook.unsettle(body.patience);
        }

        let (state, total) = (outcome.state(), load.total().linear);
        let is_news = std::mem::replace(&mut self.history.state, state) != state || body.laws.hears_rubs();
        self.history.overlap = outcome.overlap;
        match (is_news | std::mem::take(&mut self.history.is_inherited)).then(|| body.find(id)).flatten() {
            Some(index) => {
                outcome.friction = load.friction.linear.as_dvec3().length();
                body.conclude(index, outcome);
            }
            None => body.heat += outcome.heat,
        }
        match totals {
            Some(totals) if is_loaded => {
                let reaction = load.reaction(offset.as_vec3a());
                totals.press(&reaction, outcome.normal, true);
                totals.loads.push((body.id, None, reaction.packed()));
            }
            None if total.as_dvec3().distance(self.history.told.as_dvec3())
                > BALANCE * self.history.told.as_dvec3().length() =>
            {
                body.find(id)
                    .into_iter()
                    .for_each(|index| body.tell_anchor(index, load.packed().exact(), offset, 0.0, post));
                self.history.told = total;
            }
            _ => {}
        }
    }

    /// What the frame did, and the place of the contact that bears most.
    #[inline]
    fn outcome(&mut self, pass: &mut Pass<'_>, body: &RigidBody, other: &Mover) -> (Outcome, Option<usize>) {
        let (own, scale, is_loaded) = (&mut *pass.baton, self.history.scale, !self.history.load.is_zero());
        let turning = f64::from((own.mover.velocity.angular - other.velocity.angular).length()) * scale.size;
        let (mut outcome, mut bearer) = (Outcome::default(), None::<usize>);
        // One that touched before may part a little further.
        let touching = if self.history.state.is_some() { scale.slop() } else { scale.skin() };
        for (place, constraint) in self.constraints.iter().enumerate() {
            let [gap, slip, closing] = constraint.state([&own.mover, other]).map(f64::from);
            if constraint.is_loaded() || is_loaded && self.constraints.len() == 1 || gap <= touching {
                let (slides, turns) = (slip > scale.jitter(), turning > scale.jitter());
                let (normal, overlap) = (f64::from(u8::from(constraint.is_loaded())), (-gap).max(0.0) as f32);
                let rolls = self.history.is_round;
                outcome.add(Outcome {
                    touches: true,
                    slides,
                    turns,
                    rolls,
                    normal,
                    overlap,
                    slip,
                    ..Outcome::default()
                });
            }
            if constraint.is_loaded() {
                pass.needs.note_churn(slip.max(turning) as f32);
                bearer = bearer.filter(|bearer| self.constraints[*bearer].press() > constraint.press()).or(Some(place));
            } else if closing * body.laws.seconds > gap + scale.slop() {
                // It is about to be struck.
                own.outlook.unsettle(body.patience);
            }
        }
        // Rocking from foot to foot, it would soon make and break contacts, and cost the sweeps ten times as much.
        if turning > scale.slip()
            && self.constraints.iter().filter(|constraint| constraint.is_loaded()).nth(1).is_some()
        {
            own.outlook.unsettle(body.patience);
        }
        (outcome.touches, outcome.heat) = (outcome.touches || is_loaded, std::mem::take(&mut self.history.heat).into());
        outcome.normal = if is_loaded { self.history.load.press().into() } else { 0.0 };
        if body.laws.has_sound {
            outcome.clash = clash(outcome.normal, [self.history.closing.into(), 0.0], scale);
        }
        (outcome, bearer)
    }

    /// See [`super::Relaxing::record_loads`].
    pub fn record_load(&self, neighbour: &mut Neighbour, seconds: f64) {
        let load = self.history.load.packed();
        let [normal_load, friction] =
            [load.normal, load.friction].map(|part| part.linear.as_dvec3().length() / seconds);
        if let Some(touch) = neighbour.touch() {
            neighbour.set_touch(Some(Touching { normal_load, friction, overlap: self.history.overlap, ..touch }));
        }
        neighbour.set_steady(load);
        neighbour.bond.iter_mut().for_each(|bond| bond.set_load(load.exact()));
    }
}

impl RigidBody {
    /// Whether `other`, as seen from `centre`, lies wholly below the plane of the `floor` that the body stands on, as the
    /// next tile does. Its `normal` is then that of an edge which cannot be met.
    fn is_seam(&self, (floor, up): (Id, Vec3A), other: &Placed, centre: DVec3, normal: Vec3A, scale: Scale) -> bool {
        let Some(floor) = self.find(floor).map(|floor| &self.neighbours[floor]) else { return false };
        let (frame, solid) = (self.last_step.frame.map_or(0, |frame| frame + 1), &floor.profile.solid);
        let level = || {
            let pose = floor.motion.start_of(frame, &self.laws);
            Placed::new(solid, pose.position - centre, pose.rotation).top(up.as_dvec3())
        };
        normal.dot(up) < 0.99 && solid.is_convex() && other.top(up.as_dvec3()) <= level() + scale.slop()
    }
}
