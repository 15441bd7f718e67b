//! The message that a relaxing body sends round in each pass.

use std::sync::Arc;

use glam::{DVec2, DVec3};
use serde::{Deserialize, Serialize};

use super::elimination::Equations;
use super::outlook::Outlook;
use super::substeps::Sag;
use crate::body::rigid::RigidBody;
use crate::body::saving::{no_address, no_profile};
use crate::body::{Address, Profile};
use crate::cache;
use crate::mail::Id;
use crate::mechanics::pose::Pose;
use crate::mechanics::relay::Mover;
use crate::mechanics::single::{LoadF32, PackedLoad, SpatialF32};

/// A `StateChange` that says how its body would move under the loads so far, and gathers those loads as `NormalLoad` and
/// `Friction`. Only the body commits them. What every pass reads comes first.
#[derive(Serialize, Deserialize)]
#[repr(C)]
pub(crate) struct Baton {
    pub mover: Mover,
    pub(super) outlook: Outlook,
    pub(super) body: Id,
    pub(super) sag: Sag,
    /// The body has taken a new stance for this pass.
    pub(super) has_new_stance: bool,
    pub(super) has_bounced: bool,
    pub(super) leg: Leg,
    pub(super) route: Route,
    pub(super) stance: Stance,
    pub(super) totals: Totals,
    /// The impulse of the bounces in this pass, which the next must not start from.
    pub(super) bounce: SpatialF32,
    /// While its assembly [eliminates](super::elimination) its links.
    #[serde(skip)]
    pub(super) equations: Option<Box<Equations>>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum Leg {
    /// It goes round its holders, and that ends the pass.
    Only,
    /// It goes round its holders, and its links are then eliminated.
    Round,
    /// It goes to the body's parent and back.
    Tree,
}

/// Who gets the baton, in order of priority, before it goes home.
#[derive(Serialize, Deserialize)]
pub(super) struct Route {
    pub holders: Vec<Holder>,
    /// How many of them have had it, or been passed over, in this pass.
    passed: usize,
    #[serde(skip, default = "no_address")]
    pub home: Address,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Holder {
    #[serde(skip, default = "no_address")]
    pub address: Address,
    pub id: Id,
    priority: u64,
    pub is_linked: bool,
    /// It has found in the first pass that it is only near, and is passed over in the others.
    pub is_idle: bool,
}

/// What its holders need to work out their edges.
#[derive(Serialize, Deserialize)]
pub(super) struct Stance {
    /// The pose that the baton's displacement is taken from.
    pub pose: Pose,
    #[serde(skip, default = "no_profile")]
    pub profile: Arc<Profile>,
    /// The furthest that turning has moved its surface since the last frame started.
    pub swung: f32,
    /// The furthest that a blow may [throw](crate::body::dig::throw) it in this frame.
    pub thrown: f32,
    /// The same, with the shift of its centre.
    pub travel: f32,
    /// How many links it has.
    pub links: f32,
    /// The substeps that it means to take in the next frame.
    pub next_substeps: u8,
    /// Its material, or a law of the world, has changed.
    pub has_new_terms: bool,
    /// See [`super::tremor`].
    pub trembles: bool,
}

/// What the frame comes to, over all the body's edges.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Totals {
    /// Both ends of an edge add the same number, so momentum is conserved to the last bit.
    pub impulse: DVec3,
    /// The sums of the sizes of the impulses of its contacts and of its links.
    pub pressed: f64,
    pub pulled: f64,
    /// How many dynamic bodies load it.
    pub degree: u32,
    /// A surface that moves bears it.
    pub is_carried: bool,
    /// The most substeps that a partner means to take in the next frame.
    pub next_substeps: u8,
    /// The load of each contact, and of each link by its number, that a holder has solved.
    pub loads: Vec<(Id, Option<u32>, PackedLoad)>,
    /// Likewise the turns of each link that has wound on.
    pub turns: Vec<(Id, u32, DVec2)>,
}

impl Baton {
    pub(super) fn new(body: &RigidBody, home: &Address) -> Box<Self> {
        let (pose, profile) = (body.boundary, body.profile.clone());
        Box::new(Self {
            mover: Mover::default(),
            outlook: Outlook::new(body),
            body: body.id,
            sag: Sag::default(),
            has_new_stance: false,
            has_bounced: false,
            leg: Leg::Only,
            equations: None,
            route: Route { holders: Vec::new(), passed: 0, home: home.clone() },
            stance: Stance {
                pose,
                profile,
                swung: 0.0,
                thrown: 0.0,
                travel: 0.0,
                links: 0.0,
                next_substeps: 0,
                has_new_terms: false,
                trembles: false,
            },
            totals: Totals::default(),
            bounce: SpatialF32::default(),
        })
    }

    /// Those that an elimination waits for come aside, since the next pass's may come first.
    #[inline(always)]
    pub fn is_aside(&self, to: Id) -> bool {
        match self.leg {
            Leg::Only => false,
            Leg::Round => to == self.body,
            Leg::Tree => true,
        }
    }

    pub(super) fn note_bounce(&mut self, impulse: SpatialF32) {
        (self.bounce, self.has_bounced) = (self.bounce + impulse, true);
    }
}

impl Totals {
    pub fn clear(&mut self) {
        self.loads.clear();
        let (loads, turns) = (std::mem::take(&mut self.loads), std::mem::take(&mut self.turns));
        *self = Self { loads, turns, ..Self::default() };
    }

    /// Adds the `load` of a contact with a partner that `is_dynamic` or not.
    #[inline]
    pub fn press(&mut self, load: &LoadF32, size: f64, is_dynamic: bool) {
        self.impulse += load.normal.linear.as_dvec3() + load.friction.linear.as_dvec3();
        (self.pressed, self.degree) = (self.pressed + size, self.degree + u32::from(is_dynamic));
    }

    #[inline]
    pub fn pull(&mut self, impulse: DVec3, size: f64, is_dynamic: bool) {
        self.impulse += impulse;
        (self.pulled, self.degree) = (self.pulled + size, self.degree + u32::from(is_dynamic));
    }
}

impl Route {
    /// For the present holder in the first pass: asks the cache for its place on the route, and then for the next tray.
    pub fn fetch(&self) {
        self.holders.get(self.passed).into_iter().for_each(cache::fetch::<1>);
    }

    pub fn fetch_next(&self) {
        self.holders.get(self.passed).map_or(&self.home, |next| &next.address).fetch_tray();
    }

    /// Makes `id` a holder, with its address, its priority and whether a link leads to it, or else takes it off the route.
    pub fn set(&mut self, id: Id, holder: Option<(&Address, u64, bool)>) {
        match (self.holders.iter().position(|holder| holder.id == id), holder) {
            (Some(place), Some((.., is_linked))) => self.holders[place].is_linked = is_linked,
            (Some(place), None) => drop(self.holders.remove(place)),
            (None, Some((address, priority, is_linked))) => {
                let place = self.holders.partition_point(|holder| holder.priority < priority);
                self.holders
                    .insert(place, Holder { address: address.clone(), id, priority, is_linked, is_idle: false });
            }
            (None, None) => {}
        }
    }

    /// For the body itself, as a frame starts.
    pub fn reopen(&mut self) {
        self.holders.iter_mut().for_each(|holder| holder.is_idle = false);
    }

    /// For the body itself: the first to get the baton.
    pub fn first(&mut self) -> &Address {
        self.passed = 0;
        self.next(false)
    }

    /// For the present holder, which may have found that it `is_idle`: the next to get the baton.
    #[inline(always)]
    pub fn next(&mut self, is_idle: bool) -> &Address {
        if is_idle {
            self.holders[self.passed - 1].is_idle = true;
        }
        let place = (self.passed..self.holders.len()).find(|place| !self.holders[*place].is_idle);
        self.passed = place.map_or(self.holders.len(), |place| place + 1);
        place.map_or(&self.home, |place| &self.holders[place].address)
    }
}
