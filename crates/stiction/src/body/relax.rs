//! Relaxation: a bounded number of passes, for contacts that the sweeps could not settle.
//!
//! Contacts become [`SoftPatch`]es, with one pass in each of several substeps, which is worth more than several passes
//! in one (Macklin and others 2019). A pass runs from the top down: a body takes its turn once it has this pass's loads
//! from above and the last pass's velocities from below. Bodies that load one support at once each see its mass
//! divided among them (Tonge, Benevolenski and Voroshilov 2012). Two neighbours that relax on a patch are *partners*.

use glam::{DVec3, Vec3};
use serde::{Deserialize, Serialize};

use super::dynamic::Dynamic;
use super::message::{Letter, Progress, StateChange};
use super::{Outbox, Stage};
use crate::mail::{Delivery, Id};
use crate::mechanics::rough::{PackedLoad, Rough, RoughMobility};
use crate::mechanics::soft::SoftPatch;
use crate::mechanics::spatial::Spatial;

/// A contact with a lower neighbour.
#[derive(Serialize, Deserialize)]
#[repr(C)]
pub(super) struct SoftContact {
    /// Its place in the DIG list.
    pub place: u32,
    pub id: Id,
    /// The normal impulse of the pass before the last.
    pub earlier_press: f32,
    pub is_partner: bool,
    /// See [`super::patches::Contact::patches`].
    pub patches: u8,
    /// Among how many contacts the lower body's mass is divided, or zero if it does not yield.
    pub sharing: u8,
    /// The lower body stands still, or means to from the end of this frame.
    pub settles: bool,
    pub is_driven: bool,
    pub began_kinetic: bool,
    pub was_struck: bool,
    /// At the start of the frame, in the `tangent` group.
    pub first_slip: Vec3,
    pub patch: SoftPatch,
}

impl SoftContact {
    pub fn neighbour(&self) -> usize {
        self.place as usize
    }
}

/// An upper partner, with its latest load and the normal impulse of the one before.
#[derive(Serialize, Deserialize)]
pub(super) struct Upper {
    pub neighbour: u32,
    pub id: Id,
    pub load: PackedLoad,
    pub earlier_press: f32,
}

/// All that a pass reads, but for the DIG list.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Relaxation {
    pub contacts: Vec<SoftContact>,
    /// By id.
    pub uppers: Vec<Upper>,
    /// Zero unless the body has given up in this frame.
    pub substeps: u8,
    /// Passes made so far.
    pub pass: u8,
    pub is_calm: bool,
    /// A command or a moving support drives it, or a body beneath it.
    pub is_driven: bool,
    /// How many contacts loaded it in the last pass.
    pub loaded: u8,
    /// The partners that must speak before its next pass.
    pub awaited: u32,
    /// The distance to the nearest fixed or kinematic neighbour that has no patch.
    pub anchor_clearance: f64,
    pub radius: f64,
    /// The length of a substep.
    pub step: f64,
    pub velocity: Spatial,
    pub displacement: Spatial,
    /// What gravity and commands add in a substep.
    pub gain: Spatial,
    /// The loads of `contacts`, and the sum of all loads over the passes.
    pub own_load: Rough,
    pub load_sum: DVec3,
    /// A substep's.
    pub mobility: RoughMobility,
    pub linear_mobility: f64,
}

impl Relaxation {
    pub fn has_joined(&self) -> bool {
        self.substeps > 0
    }

    pub fn has_partners(&self) -> bool {
        !self.uppers.is_empty() || self.contacts.iter().any(|contact| contact.is_partner)
    }

    /// Contacts are most of a body's memory, so the list has little room to spare.
    pub fn make_room(&mut self, more: usize) {
        if self.contacts.is_empty() && more > 0 && !(more..=more + 1).contains(&self.contacts.capacity()) {
            self.contacts = Vec::with_capacity(more);
        }
        self.contacts.reserve_exact(more);
    }

    pub fn is_between_passes(&self) -> bool {
        self.pass > 0 && self.pass + 1 < self.substeps
    }

    /// What a substep under `load` adds to the velocity. The linear part is in full precision, to conserve momentum.
    fn change(&self, load: Spatial) -> Spatial {
        let angular = self.mobility.angular * load.angular.as_vec3a();
        self.gain + Spatial::new(load.linear * self.linear_mobility, angular.as_dvec3())
    }
}

impl Dynamic {
    /// Makes the passes whose mail is in. At the deadline, which only a failed partner lets come, it makes all.
    pub(super) fn relax(&mut self, is_deadline: bool, post: &mut Outbox<'_>) {
        while self.relaxation.pass < self.relaxation.substeps {
            let has_all = (self.influences.is_none() || self.exchange_strides(post)) && self.relaxation.awaited == 0;
            if !has_all && !is_deadline {
                return;
            }
            self.run_pass(post);
            if self.relaxation.pass == self.relaxation.substeps {
                self.commit(post);
            }
        }
    }

    pub(super) fn take_pass(&mut self, from: Id, load: PackedLoad) {
        let state = &mut self.relaxation;
        let Ok(place) = state.uppers.binary_search_by_key(&from, |upper| upper.id) else { return };
        let upper = &mut state.uppers[place];
        if state.pass + 1 == state.substeps {
            upper.earlier_press = upper.load.press();
        }
        upper.load = load;
        state.awaited = state.awaited.saturating_sub(1);
    }

    pub(super) fn note_pass(&mut self, from: Id, progress: &Progress) {
        let state = &mut self.relaxation;
        let Some(place) = state.contacts.iter().position(|contact| contact.id == from) else { return };
        state.awaited = state.awaited.saturating_sub(1);
        for place in place..place + usize::from(state.contacts[place].patches) {
            let contact = &mut self.relaxation.contacts[place];
            (contact.patch.lower, contact.patch.lower_shift) = (progress.velocity, progress.displacement);
            (contact.settles, contact.is_driven) = (progress.settles, progress.is_driven);
            let sharing = progress.loaded.saturating_add(u8::from(!contact.patch.is_loaded())).max(1);
            if sharing != contact.sharing {
                self.share(place, sharing, self.trial.frame.unwrap_or_default());
            }
        }
    }

    fn run_pass(&mut self, post: &mut Outbox<'_>) {
        if self.relaxation.pass == 0 {
            self.start_passes(post.turn().frame);
        } else if self.relaxation.anchor_clearance.is_finite() {
            self.look_for_walls();
        }
        let influence = if self.influences.is_some() { self.relax_influences() } else { Spatial::ZERO };
        let (state, neighbours) = (&mut self.relaxation, &self.neighbours);
        let (mut load, mut loaded) = (influence, 0_u8);
        for upper in state.uppers.iter().map(|upper| &upper.load) {
            load += upper.total().exact();
            loaded = loaded.saturating_add(u8::from(!upper.is_zero()));
        }
        let mut velocity =
            Rough::of(state.velocity + state.gain) + state.mobility.apply(Rough::of(load) + state.own_load);
        let (moved, step) = (Rough::of(state.displacement), state.step as f32);
        let (elapsed, rate) = (f32::from(state.pass) * step, step.recip());
        state.pass += 1;
        (state.own_load, state.loaded, state.awaited) = (Rough::default(), loaded, state.uppers.len() as u32);
        let (mut reaction, mut done) = (PackedLoad::ZERO, 0);
        for contact in &mut state.contacts {
            if state.pass == state.substeps {
                contact.earlier_press = contact.patch.sizes().0 as f32;
            }
            if !contact.is_partner {
                contact.patch.lower_shift = (contact.patch.lower.rough() * elapsed).packed();
            }

            if let Some(change) = contact.patch.relax(velocity, moved, elapsed, rate) {
                velocity = velocity + state.mobility.apply(change);
                let [own, theirs] = contact.patch.loads();
                reaction = if done == 0 { theirs } else { reaction + theirs };
                let total = own.total();
                (load, state.own_load) = (load + total.exact(), state.own_load + total);
            }
            done += 1;
            if done < contact.patches {
                continue;
            }
            if contact.is_partner {
                post.send(&neighbours[contact.neighbour()].address, Delivery::Counted, Letter::pass(reaction));
                state.awaited += 1;
            }
            (reaction, done) = (PackedLoad::ZERO, 0);
        }
        let change = state.change(load);
        state.velocity += change;
        state.displacement += state.velocity * state.step;
        state.load_sum += load.linear - influence.linear;
        if self.influences.is_some() {
            self.note_change(change);
        }
        let state = &self.relaxation;
        if state.pass < state.substeps && state.awaited > 0 {
            self.send_progress(change, post);
        }
    }

    /// `change` is what the next substep will add if the loads stay as they are.
    fn send_progress(&self, change: Spatial, post: &mut Outbox<'_>) {
        let state = &self.relaxation;
        let progress = Progress {
            velocity: Rough::of(state.velocity + change).packed(),
            displacement: Rough::of(state.displacement).packed(),
            loaded: state.loaded,
            settles: !state.is_driven && self.settles(),
            is_driven: state.is_driven,
        };
        for upper in &state.uppers {
            let upper = &self.neighbours[upper.neighbour as usize];
            post.send(&upper.address, Delivery::Counted, Letter::State(StateChange::Passed(progress)));
        }
        post.wait_for(state.awaited as usize, Stage::Commit.during(post.turn().frame));
    }
}
