//! The start and the end of a relaxed frame: patches become soft ones, and their answers become the contacts' state.

use std::ops::Range;

use glam::{DVec3, Vec3A, Vec3Swizzles};
use smallvec::SmallVec;

use super::Outbox;
use super::dynamic::Dynamic;
use super::hold::send_to_holder;
use super::neighbour::Neighbour;
use super::patches::{Contact, Meeting, SEAM};
use super::relax::SoftContact;
use super::touch::{Outcome, clash};
use crate::mechanics::patch::{Load, Patch};
use crate::mechanics::rough::{Packed, PackedLoad, Rough, RoughMobility};
use crate::mechanics::soft::{Groups, SoftPatch, Terms};
use crate::mechanics::spatial::Spatial;
use crate::mechanics::tolerance::{AGREEMENT, SHARED};

/// A body with less [`Dynamic::purchase`] than this does not rest from relaxation.
const ADRIFT: f64 = 0.02;

impl Dynamic {
    pub(super) fn soften(&mut self, patch: &Patch, contact: &Contact) {
        let neighbour = &self.neighbours[contact.neighbour];
        let terms = Terms {
            grip: contact.grip(contact.began_kinetic, patch, self.laws.seconds),
            scale: contact.scale,
            reduced_mass: self.inertia.mass / (1.0 + self.inertia.mass / neighbour.profile.mass()),
            carry: contact.carry,
            // Kept up for a whole frame, it would wind up the springs of relaxed joints.
            rebound: if self.is_linked() || neighbour.motion.is_linked { 0.0 } else { neighbour.blows().rebound },

            is_anchored: !neighbour.is_dynamic,
            is_rigid: contact.was_struck,
            softness: contact.law.softness(),
            seconds: self.laws.seconds,
        };
        let part = (contact.patches > 1).then(|| PackedLoad::of(neighbour.part_on(patch)));
        self.relaxation.contacts.push(SoftContact {
            place: contact.neighbour as u32,
            id: self.ids[contact.neighbour],
            earlier_press: 0.0,
            is_partner: false,
            patches: contact.patches,
            sharing: 0,
            settles: false,
            is_driven: false,
            began_kinetic: contact.began_kinetic,
            was_struck: contact.was_struck,
            first_slip: contact.first_slip.as_vec3(),
            patch: SoftPatch::new(patch, &terms, part.as_ref().unwrap_or(neighbour.steady())),
        });
    }

    /// Adds soft patches on the `wanted` lower neighbours that have none, and that `course` brings within reach.
    pub(super) fn soften_more(&mut self, course: Spatial, leeway: f64, wanted: impl Fn(&Neighbour) -> bool) {
        let meetings = self.find_meetings(course, leeway, self.trial.impacts.time, |_, neighbour| {
            neighbour.clearance.is_finite() && wanted(neighbour)
        });
        self.relaxation.make_room(meetings.len());
        for Meeting { patch, contact } in &meetings {
            self.soften(patch, contact);
        }
    }

    /// Discards what the sweeps tried, and starts from the loads of the frame before.
    pub(super) fn start_passes(&mut self, frame: u64) {
        let (share, start) = (f64::from(self.relaxation.substeps).recip(), self.velocity + self.trial.impacts.change());
        if self.announced.substeps == 0 {
            self.take_over_contacts();
        }
        let (is_calm, state) = (self.is_calm(), &mut self.relaxation);
        (state.velocity, state.gain) = (start, (self.trial.free - start) * share);
        (state.displacement, state.load_sum, state.own_load) = (Spatial::ZERO, DVec3::ZERO, Rough::default());
        (state.mobility, state.linear_mobility) =
            (RoughMobility::of(&self.trial.mobility, share), share / self.inertia.mass);
        (state.step, state.radius, state.is_calm) = (self.laws.seconds * share, self.profile.radius, is_calm);
        self.start_contacts(0, frame);
    }

    /// Uppers that stand still have ceded their contacts to a body that gave up in this frame.
    fn take_over_contacts(&mut self) {
        for index in 0..self.neighbours.len() {
            let upper = &self.neighbours[index];
            if !upper.is_lower && upper.substeps == 0 && upper.speed == 0.0 {
                self.cede(index);
            }
        }
        self.soften_more(self.trial.impacts.course, self.leeway(), |lower| lower.is_unranked && lower.substeps == 0);
    }

    /// Readies the contacts from place `first` on.
    fn start_contacts(&mut self, first: usize, frame: u64) {
        let share = f64::from(self.relaxation.substeps).recip();
        for place in first..self.relaxation.contacts.len() {
            let (state, laws) = (&mut self.relaxation, &*self.laws);
            let contact = &mut state.contacts[place];
            let lower = &self.neighbours[contact.neighbour()];
            contact.is_partner = lower.substeps > 0;
            let announced = || {
                let motion = &*lower.motion;
                motion.expected(frame, laws) - motion.fall(laws) * (1.0 - share)
            };
            contact.patch.lower = match lower.agreed_velocity() {
                Some(velocity) if contact.is_partner => Rough::of(velocity),
                _ if contact.is_partner && !lower.motion.falls => Rough::of(announced()) + lower.motion.lead.rough(),
                _ if contact.is_partner || !lower.is_dynamic => Rough::of(announced()),
                _ => Rough::default(),
            }
            .packed();
            contact.is_driven = !lower.is_dynamic && !lower.is_stationary();
            contact.settles = !contact.is_partner && !contact.is_driven;
            if contact.patch.is_loaded() {
                state.own_load = state.own_load + contact.patch.loads()[0].total();
            }
            let sharing = lower.loaded.saturating_add(u8::from(!contact.patch.is_loaded())).max(1);
            let sharing = if contact.is_partner { sharing } else { 0 };
            self.share(place, sharing, frame);
        }
        let anchors = self.neighbours.iter().filter(|neighbour| !neighbour.is_dynamic);
        self.relaxation.anchor_clearance = anchors
            .map(|anchor| anchor.clearance)
            .filter(|clearance| *clearance != SEAM)
            .fold(f32::INFINITY, f32::min)
            .into();
    }

    /// Divides the lower body's mass among `sharing` contacts.
    pub(super) fn share(&mut self, place: usize, sharing: u8, frame: u64) {
        let state = &mut self.relaxation;
        let contact = &mut state.contacts[place];
        let lower = &self.neighbours[contact.neighbour()];
        let mobility = lower.profile.inertia.map(|inertia| {
            let rotation = lower.motion.pose_at(frame, &self.laws).rotation;
            RoughMobility::of(&inertia.mobility(rotation), f64::from(state.substeps).recip())
        });
        contact.sharing = sharing;
        // Its links take half of its mass.
        let shares = contact.patches.saturating_mul(1 + u8::from(lower.motion.is_linked));
        contact.patch.set_masses(&state.mobility, mobility.as_ref(), sharing.saturating_mul(shares), state.substeps);
    }

    /// A body that was struck on the way must still not pass through a wall.
    pub(super) fn look_for_walls(&mut self) {
        let state = &self.relaxation;
        if state.velocity.speed(state.radius) * state.step * f64::from(state.substeps) > state.anchor_clearance {
            let first = state.contacts.len();
            self.soften_more(state.velocity, 0.0, |neighbour| !neighbour.is_dynamic);
            self.start_contacts(first, self.frame());
        }
    }

    /// What the first substep of a frame would add to the velocity, under the steady loads.
    pub(super) fn lead(&self, substeps: u8) -> Spatial {
        let load = self.neighbours.iter().fold(Rough::default(), |sum, neighbour| sum + neighbour.steady().total());
        let gain = self.trial.free - self.trial.start - self.trial.impacts.change();
        let load = if self.influences.is_some() { load.exact() + self.influence() } else { load.exact() };
        (gain + self.trial.mobility.apply(load)) * f64::from(substeps).recip()
    }

    /// As [`Self::lead`], for neighbours.
    pub(super) fn first_velocity(&self, substeps: u8) -> Packed {
        Packed::of(self.velocity + self.trial.impacts.change() + self.lead(substeps))
    }

    /// Keeps the last loads to start the next frame from, and commits the mean ones.
    pub(super) fn end_passes(&mut self, post: &mut Outbox<'_>) {
        self.trial.velocity = self.relaxation.velocity;
        let mut first = 0;
        while let Some(contact) = self.relaxation.contacts.get(first) {
            let places = first..first + usize::from(contact.patches);
            first = places.end;
            self.commit_soft_contact(places, post);
        }
        for upper in &self.relaxation.uppers {
            let neighbour = &mut self.neighbours[upper.neighbour as usize];
            neighbour.keep_steady(upper.load, Some(upper.earlier_press));
            neighbour.bond = None;
        }
        for index in 0..self.neighbours.len() {
            let neighbour = &self.neighbours[index];
            let has_patch = if neighbour.is_lower { neighbour.has_patch() } else { neighbour.is_paired };
            if !has_patch && (neighbour.record.is_some() || neighbour.bond.is_some() || neighbour.is_inherited) {
                self.let_go(index, post);
            }
        }
        // On ice, nothing would stop a slow drift.
        let is_slick = |contact: &SoftContact| contact.patch.is_loaded() && contact.patch.friction() < ADRIFT;
        let is_adrift = self.relaxation.contacts.iter().any(is_slick) && self.purchase() < ADRIFT;
        let is_pushed = !self.pushes.is_empty() || self.is_driven_by_links();
        let state = &mut self.relaxation;
        state.is_calm &= !is_adrift;
        state.is_driven = is_pushed
            || is_adrift
            || state.contacts.iter().any(|contact| contact.is_driven && contact.patch.is_loaded());
    }

    /// Ends a contact that has no patch in this frame.
    fn let_go(&mut self, index: usize, post: &mut Outbox<'_>) {
        if self.neighbours[index].is_lower {
            self.conclude(index, Outcome::default());
            self.tell_holder(index, Load::default(), DVec3::ZERO, post);
        }
        let neighbour = &mut self.neighbours[index];
        neighbour.keep_steady(PackedLoad::ZERO, None);
        if neighbour.substeps > 0 || !neighbour.is_lower {
            neighbour.bond = None;
        }
    }

    /// `places` are those of all the patches on one neighbour.
    fn commit_soft_contact(&mut self, places: Range<usize>, post: &mut Outbox<'_>) {
        let first = &self.relaxation.contacts[places.start];
        let (index, is_partner, offset) = (first.neighbour(), first.is_partner, first.patch.offset());
        let (mut last, mut earlier_press, mut outcome) = (SmallVec::<[PackedLoad; 1]>::new(), 0.0, Outcome::default());
        for place in places.clone() {
            let contact = &mut self.relaxation.contacts[place];
            last.push(if contact.patch.is_loaded() { contact.patch.loads()[0] } else { PackedLoad::ZERO });
            earlier_press += contact.earlier_press;
            contact.patch.average(self.relaxation.substeps);
            outcome.add(self.soft_outcome(&self.relaxation.contacts[place]));
        }
        if !is_partner {
            let loads = self.relaxation.contacts[places].iter().map(|contact| contact.patch.loads()[0].exact());
            self.tell_holder(index, loads.reduce(|sum, load| sum + load).unwrap_or_default(), offset, post);
        }
        self.conclude(index, outcome);
        let lower = &mut self.neighbours[index];
        lower.keep_steady(last.iter().copied().reduce(|sum, load| sum + load).unwrap_or_default(), Some(earlier_press));
        lower.keep_parts(last.into_iter());
        if is_partner {
            lower.bond = None;
        }
    }

    fn soft_outcome(&self, contact: &SoftContact) -> Outcome {
        let (lower, patch) = (&self.neighbours[contact.neighbour()], &contact.patch);
        let scale = self.profile.scale.smaller(lower.profile.scale);
        let relative = patch.relative(Rough::of(self.relaxation.velocity), patch.lower.rough(), 1.0);
        let gap = f64::from(patch.gap_after(relative.normal * self.laws.seconds as f32));
        if !patch.is_loaded() && !lower.is_touched_at(gap, scale) {
            return Outcome::default();
        }
        let slip = patch.slip(relative);
        let slides = !(patch.is_loaded() && patch.sticks) && slip > scale.jitter();
        let (sliding, rolling) =
            patch.work(Groups { tangent: (Vec3A::from(contact.first_slip) + relative.tangent) / 2.0, ..relative });
        let turning = Vec3A::from((relative.normal.yz(), relative.tangent.z)).length();
        let (normal, friction) = patch.sizes();
        let closing = || {
            let theirs = Rough::of(lower.motion.velocity_at(self.frame(), &self.laws));
            [patch.relative(Rough::of(self.velocity), theirs, 1.0), relative]
                .map(|motion| -patch.gap_rate(motion.normal))
        };
        Outcome {
            touches: true,
            slides,
            turns: f64::from(turning) * scale.size > scale.jitter(),
            normal,
            friction,
            overlap: if contact.was_struck { 0.0 } else { (-patch.gap).max(0.0) },
            heat: if slides || contact.began_kinetic { sliding.max(0.0) } else { 0.0 } + rolling.max(0.0),
            slip,
            clash: if self.laws.has_sound { clash(normal, closing(), scale) } else { 0.0 },
        }
    }

    /// Gives a frame's load to a lower neighbour that did not relax. A slight change is not worth waking it for.
    fn tell_holder(&mut self, index: usize, load: Load, offset: DVec3, post: &mut Outbox<'_>) {
        let lower = &mut self.neighbours[index];
        if !lower.is_dynamic {
            return self.tell_anchor(index, load, offset, SHARED / 4.0, post);
        }
        if lower.substeps > 0 {
            return;
        }
        let (told, radius) = (lower.bond().load.total(), self.profile.radius);
        let share = if lower.motion.is_wedged { SHARED / 4.0 } else { 100.0 * AGREEMENT };
        if (load.total() - told).strength(radius) > share * told.linear.length() {
            send_to_holder(lower, load, offset, post);
        }
    }
}
