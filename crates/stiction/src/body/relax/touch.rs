//! The contact of an edge, from when the two bodies come within reach until they part.

use std::cell::RefCell;

use glam::{DVec3, Vec3A};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::{Baton, Slip, outlook};
use crate::body::Outbox;
use crate::body::contact::{Outcome, clash, closing, rolling_radius};
use crate::body::dig::neighbour::{Neighbour, Range};
use crate::body::rigid::RigidBody;
use crate::cache::Extent;
use crate::mechanics::collision::collide::Placed;
use crate::mechanics::collision::manifold::{Manifold, ManifoldCache};
use crate::mechanics::pose::Pose;
use crate::mechanics::relay::{Contact, Mover, Pair, Substep, Terms};
use crate::mechanics::single::{PackedLoad, SpatialF32};
use crate::mechanics::tolerance::{BALANCE, Scale};

/// A pair with no contact stays an edge until it is this many times its reach apart, so that it does not come and go.
const PARTING: f64 = 1.5;

/// The fields that every pass reads come first.
#[derive(Default, Serialize, Deserialize)]
#[repr(C)]
pub(super) struct Touch {
    /// How far it sinks the first body and the second toward the ground. See [`super::outlook`].
    sags: [f32; 2],
    contacts: SmallVec<[Contact; 1]>,
    cache: ManifoldCache,
    /// The loads on the two bodies, and the heat, of the passes before it was last prepared.
    loads: [PackedLoad; 2],
    heat: f32,
    /// The sag under the load that lasts, and the speed at which the two closed as this one started.
    lasting_sag: f32,
    closing: f32,
    /// The second body's centre from the first one's.
    offset: Vec3A,
    has_started: bool,
    has_parted: bool,
}

/// Where a frame stands. See [`super::edge::Near`].
pub(super) struct Timing {
    pub step: Substep,
    pub pass: u8,
    pub substeps: u8,
    pub stretch: f32,
    pub leeway: f64,
}

thread_local! {
    static MANIFOLDS: RefCell<Vec<Manifold>> = const { RefCell::new(Vec::new()) };
}

impl Touch {
    pub fn extent(&self, is_between_passes: bool) -> Extent {
        Extent::start_of(self, if is_between_passes { std::mem::offset_of!(Self, cache) } else { usize::MAX })
    }

    /// For neighbour `index`. `bases` are the poses that the pair's displacements are taken from.
    pub fn prepare(&mut self, body: &RigidBody, index: usize, bases: [Pose; 2], pair: &mut Pair<'_>, timing: &Timing) {
        let (neighbour, profile) = (&body.neighbours[index], &*body.profile);
        let [pose, theirs] = [0, 1].map(|end| pair.movers[end].pose(bases[end]));
        let [velocity, their_velocity] = [0, 1].map(|end| pair.movers[end].velocity.exact());
        let own = Placed::new(&profile.solid, DVec3::ZERO, pose.rotation);
        let other = Placed::new(&neighbour.profile.solid, theirs.position - pose.position, theirs.rotation);
        let (scale, left) = (profile.scale.smaller(neighbour.profile.scale), f32::from(timing.substeps - timing.pass));
        let seconds = f64::from(left * timing.step.seconds);
        let reach =
            closing(profile, velocity, &neighbour.profile, their_velocity) * seconds + timing.leeway + scale.margin();
        let travel = (their_velocity.linear - velocity.linear) * seconds;
        self.offset = other.centre.as_vec3a();
        if timing.pass > 0 {
            self.add_up();
        }
        MANIFOLDS.with_borrow_mut(|manifolds| {
            manifolds.clear();
            let mut is_kept = self.cache.update(&own, &other, travel, reach, scale, manifolds);
            if !neighbour.is_dynamic {
                manifolds.retain(|manifold| !body.is_seam(index, &other, pose.position, manifold.normal, scale));
            }
            is_kept &= manifolds.len() == self.contacts.len();
            let terms = Terms {
                law: body.law(neighbour),
                scale,
                step: timing.step,
                offset: self.offset,
                belt: if neighbour.profile.belt == DVec3::ZERO {
                    Vec3A::ZERO
                } else {
                    (other.axes * neighbour.profile.belt).as_vec3a()
                },
                rolling_radius: rolling_radius(profile, &neighbour.profile) as f32,
                gravity: body.laws.gravity.length() as f32,
                count: manifolds.len(),
            };
            if timing.stretch != 1.0 {
                self.contacts.iter_mut().for_each(|contact| contact.rescale(timing.stretch));
            }
            if is_kept {
                self.contacts
                    .iter_mut()
                    .zip(&*manifolds)
                    .for_each(|(contact, manifold)| contact.prepare(manifold, &terms, pair));
            } else {
                self.rebuild(manifolds, neighbour, &terms, pair, timing);
            }
        });
        self.contacts.iter_mut().for_each(Contact::settle_preload);
        self.has_parted =
            self.contacts.is_empty() && { neighbour.axis }.clearance(&own, &other, PARTING * reach, scale).is_some();
        if timing.pass == 0 {
            self.foresee(body, pair, scale, timing);
        }
        self.has_started = true;
    }

    /// Makes contacts for new `manifolds`, and hands them the loads of the old ones, or those of the sweeps.
    fn rebuild(
        &mut self,
        manifolds: &[Manifold],
        neighbour: &Neighbour,
        terms: &Terms,
        pair: &mut Pair<'_>,
        timing: &Timing,
    ) {
        let last = |contact: &Contact| (contact.last_loads()[0], contact.preload());
        let mut loads: SmallVec<[_; 4]> =
            self.contacts.iter().filter(|contact| contact.is_loaded()).map(last).collect();
        if !self.has_started {
            let share = f32::from(timing.substeps).recip();
            loads.extend(neighbour.steady_parts().filter(|load| !load.is_zero()).map(|load| (load.scaled(share), 0.0)));
        }
        self.contacts.resize_with(manifolds.len(), Contact::default);
        for (contact, manifold) in self.contacts.iter_mut().zip(manifolds) {
            contact.unload();
            contact.prepare(manifold, terms, pair);
        }
        if loads.is_empty() {
            return;
        }
        let mut change = SpatialF32::default();
        for (load, preload) in &loads {
            let fit = |contact: &&mut Contact| contact.misfit(load);
            if let Some(contact) = self.contacts.iter_mut().min_by(|left, right| fit(left).total_cmp(&fit(right))) {
                contact.bear(load, terms.scale);
                contact.preload_by(*preload);
            }
            change = change - load.total();
        }
        for contact in self.contacts.iter_mut().filter(|contact| contact.is_loaded()) {
            if !self.has_started {
                contact.preload_as_it_lies();
            }
            change = change + contact.last_loads()[0].total();
        }
        // The bodies' velocities hold the old loads.
        pair.kick(change, [Vec3A::ZERO, -self.offset]);
    }

    /// Notes the sag that its load calls for. One that has only just come is a blow, and calls for none.
    fn foresee(&mut self, body: &RigidBody, pair: &Pair<'_>, scale: Scale, timing: &Timing) {
        let (up, mut deepest, mut upright) = (-body.laws.gravity.normalize_or_zero().as_vec3a(), 0.0, 0.0_f32);
        self.closing = 0.0;
        for contact in &self.contacts {
            let sag = contact.sag(timing.step) * f32::from(timing.substeps).powi(2) / scale.size as f32;
            (deepest, upright) = if sag > deepest { (sag, contact.normal().dot(up)) } else { (deepest, upright) };
            if body.laws.has_sound {
                self.closing = self.closing.max(contact.closing([pair.movers[0].velocity, pair.movers[1].velocity]));
            }
        }
        self.lasting_sag = if self.has_started { outlook::lasting(deepest, self.lasting_sag, body) } else { deepest };
        let lasting = self.lasting_sag;
        // Heights give the paths an order, so that no sag goes round in a circle.
        let (rises, is_anchored) = (-self.offset.dot(up), pair.mobilities[1].linear == 0.0);
        self.sags = match () {
            () if is_anchored => [lasting, 0.0],
            () if upright * rises <= 0.0 => [0.0; 2],
            () if rises > 0.0 => [lasting * upright, 0.0],
            () => [0.0, lasting * -upright],
        };
    }

    /// Adds its sag to that beneath the lower body, for the upper one.
    #[inline(always)]
    pub fn spread_sag(&self, own: &mut Baton, other: &mut Baton) {
        match self.sags {
            [sag, _] if sag > 0.0 => own.sag[1] = own.sag[1].max(other.sag[0] + sag),
            [_, sag] if sag > 0.0 => other.sag[1] = other.sag[1].max(own.sag[0] + sag),
            _ => {}
        }
    }

    /// One pass. Returns whether it bears a load, and adds the impulses of any bounce on the two bodies to `bounces`.
    #[inline(always)]
    pub fn solve(&mut self, pair: &mut Pair<'_>, step: Substep, bounces: &mut [SpatialF32; 2]) -> bool {
        let mut is_loaded = false;
        for contact in &mut self.contacts {
            if let Some(loads) = contact.solve(pair, step) {
                (*bounces, is_loaded) = ([0, 1].map(|end| bounces[end] + loads[end].total()), true);
            }
            is_loaded |= contact.is_loaded();
        }
        is_loaded
    }

    /// See [`Contact::keep_out`].
    pub fn keep_out(&self, own: &mut Mover, other: SpatialF32, deepest: f32) {
        self.contacts.iter().for_each(|contact| contact.keep_out(own, other, deepest));
    }

    fn add_up(&mut self) {
        for (loads, heat) in self.contacts.iter_mut().filter_map(Contact::take_sums) {
            (self.loads, self.heat) = ([0, 1].map(|end| self.loads[end] + loads[end]), self.heat + heat);
        }
    }

    /// After the last pass: keeps the frame's load, heat and state, and tells neighbour `index` of its own load.
    pub fn conclude(&mut self, body: &mut RigidBody, index: usize, batons: [&mut Baton; 2], post: &mut Outbox<'_>) {
        self.add_up();
        let ([load, theirs], heat) = (std::mem::take(&mut self.loads), std::mem::take(&mut self.heat));
        let (neighbour, [own, other]) = (&body.neighbours[index], batons);
        let (scale, was_loaded) = (body.profile.scale.smaller(neighbour.profile.scale), !neighbour.steady().is_zero());
        let (mut outcome, mut bearer) = (Outcome::default(), None::<&Contact>);
        for contact in &self.contacts {
            let [gap, slip, turning] = contact.state([&own.mover, &other.mover]).map(f64::from);
            if contact.is_loaded() || !load.is_zero() && self.contacts.len() == 1 || neighbour.is_touched_at(gap, scale)
            {
                let (slides, turns) = (slip > scale.jitter(), turning * scale.size > scale.jitter());
                if contact.is_loaded() {
                    own.outlook.note_speed(body, slip.max(turning * scale.size));
                }
                let (normal, overlap) = (f64::from(u8::from(contact.is_loaded())), (-gap).max(0.0) as f32);
                outcome.add(Outcome { touches: true, slides, turns, normal, overlap, slip, ..Outcome::default() });
            }
            bearer = bearer
                .filter(|bearer| bearer.press() > contact.press())
                .or(Some(contact))
                .filter(|one| one.is_loaded());
            // It is about to be struck.
            if !contact.is_loaded()
                && f64::from(contact.closing([own.mover.velocity, other.mover.velocity])) * body.laws.seconds
                    > gap + scale.slop()
            {
                own.outlook.unsettle(body.patience);
            }
        }
        let friction = load.friction.linear.as_dvec3().length();
        (outcome.touches, outcome.normal, outcome.friction) =
            (outcome.touches || !load.is_zero(), load.press().into(), friction);
        outcome.heat = heat.into();
        if body.laws.has_sound {
            outcome.clash = clash(outcome.normal, [self.closing.into(), 0.0], scale);
        }
        own.note_error(self.lasting_sag);
        if was_loaded == load.is_zero() {
            own.outlook.unsettle(body.patience);
        }
        if let Some(contact) = bearer.filter(|_| !neighbour.is_dynamic) {
            own.outlook.note_support(body, index, !outcome.slides);
            body.floor = Some((body.ids[index], contact.normal().as_dvec3()));
        }

        body.conclude(index, outcome);
        let neighbour = &mut body.neighbours[index];
        neighbour.set_steady(load);
        if !neighbour.is_dynamic {
            body.tell_anchor(index, load.exact(), self.offset.as_dvec3(), BALANCE, post);
        } else if was_loaded || !load.is_zero() {
            post.pass_slip(&neighbour.address, Slip::Load(body.id, theirs));
        }
        if self.has_parted && load.is_zero() {
            let neighbour = &mut body.neighbours[index];
            (neighbour.is_paired, neighbour.range, body.changes.edges) = (false, Range::UNKNOWN, true);
            if neighbour.is_dynamic {
                post.pass_slip(&neighbour.address, Slip::Parts(body.id));
            }
        }
    }
}

impl RigidBody {
    /// Whether fixed or kinematic neighbour `index`, which is `other` as seen from `centre`, lies wholly below the plane
    /// that the body stands on, as the next tile does. Its `normal` is then that of an edge which cannot be met.
    fn is_seam(&self, index: usize, other: &Placed, centre: DVec3, normal: Vec3A, scale: Scale) -> bool {
        let Some((floor, up)) = self.floor.filter(|(floor, _)| *floor != self.ids[index]) else { return false };
        let Some(floor) = self.find(floor).map(|floor| &self.neighbours[floor]).filter(|floor| floor.is_loaded())
        else {
            return false;
        };
        let (frame, solid) = (self.last_step.frame.map_or(0, |frame| frame + 1), &floor.profile.solid);
        let pose = floor.motion.start_of(frame, &self.laws);
        let level = || Placed::new(solid, pose.position - centre, pose.rotation).top(up);
        normal.as_dvec3().dot(up) < 0.99 && solid.is_convex() && other.top(up) <= level() + scale.slop()
    }
}
