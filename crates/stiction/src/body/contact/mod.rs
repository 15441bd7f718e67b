//! The contact of two neighbours, from their first touch until they part, in whatever modes they are.
//!
//! Each solver prepares its own constraints from the pair's [manifolds](crate::mechanics::collision::manifold), starts them
//! from the contact's load, and gives it an [`Outcome`] and a new load. So a contact outlasts any change of solver.

mod bond;
mod law;
mod outcome;

use serde::{Deserialize, Serialize};

use super::dig::neighbour::Neighbour;
use super::report::ContactState;
use crate::mechanics::contact::patch::{Load, Patch};
use crate::mechanics::single::PackedLoad;
use crate::mechanics::tolerance::{BALANCE, Scale};
pub(crate) use bond::{Blows, Bond, Memory};
pub(crate) use outcome::{Outcome, Rub, blow_to_come, clash, closing, rolling_radius};

/// Both ends keep one.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Contact {
    /// The whole of the last normal impulse, and the least of it and of the one before.
    earlier_press: f32,
    least_press: f32,
    /// The most normal impulse that is known to be no blow. The sweeps spread one over two frames: the first closes the gap.
    lasting_press: f32,
    /// The last load, less any sudden rise in it.
    pub steady: PackedLoad,
    /// Kept by the upper body.
    pub touch: Option<Touching>,
    /// The load of each patch, if there were several.
    #[allow(clippy::box_collection, reason = "few contacts have any, and this is a third of the size")]
    pub parts: Option<Box<Vec<PackedLoad>>>,
}

/// A contact as it was committed. Loads are in newtons.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Touching {
    pub state: ContactState,
    pub normal_load: f64,
    pub friction: f64,
    /// Metres, and metres a second.
    pub overlap: f32,
    pub slip: f32,
}

impl Neighbour {
    fn contact(&mut self) -> &mut Contact {
        self.contact.get_or_insert_default()
    }

    pub fn steady(&self) -> &PackedLoad {
        self.contact.as_ref().map_or(&PackedLoad::ZERO, |contact| &contact.steady)
    }

    /// The last load on about this `patch`, which is one of several.
    pub fn part_on(&self, patch: &Patch) -> Load {
        match self.contact.as_ref().and_then(|contact| contact.parts.as_deref()) {
            Some(parts) => patch.likest(parts.iter().map(PackedLoad::exact)),
            None => patch.likest([self.steady().exact()].into_iter()),
        }
    }

    /// The steady load, patch by patch.
    pub fn steady_parts(&self) -> impl Iterator<Item = &PackedLoad> {
        let parts = self.contact.as_ref().and_then(|contact| contact.parts.as_deref());
        parts.map_or(std::slice::from_ref(self.steady()), Vec::as_slice).iter()
    }

    /// Keeps each patch's share of the steady load, which has just been set.
    pub fn keep_parts(&mut self, parts: impl ExactSizeIterator<Item = PackedLoad>) {
        let Some(contact) = &mut self.contact else { return };
        let share = || (contact.steady.press() / contact.earlier_press).min(1.0);
        contact.parts = (parts.len() > 1).then(|| Box::new(parts.map(|part| part.scaled(share())).collect()));
    }

    pub fn touch(&self) -> Option<Touching> {
        self.contact.as_ref()?.touch
    }

    /// Whether an unloaded patch with this `gap` counts as touching. One that did so before may part a little further.
    pub fn is_touched_at(&self, gap: f64, scale: Scale) -> bool {
        self.blows().normal > 0.0 || gap <= if self.touch().is_some() { scale.slop() } else { scale.skin() }
    }

    /// Returns the touch that it replaces.
    pub fn set_touch(&mut self, touch: Option<Touching>) -> Option<Touching> {
        if touch.is_none() && self.contact.is_none() {
            return None;
        }
        std::mem::replace(&mut self.contact().touch, touch)
    }

    /// Keeps the `load` of an exact frame, but not a sudden rise in it. If the body `is_accelerating`, two equal loads may be
    /// the halves of one blow.
    pub fn keep_steady(&mut self, load: PackedLoad, is_accelerating: bool) {
        let earlier = |contact: &Contact| [contact.earlier_press, contact.least_press];
        let [last, least] = if self.has_started_together {
            [f32::INFINITY; 2]
        } else {
            self.contact.as_deref().map_or([0.0; 2], earlier)
        };
        self.set_steady(load);
        let (Some(contact), press) = (&mut self.contact, load.press()) else { return };
        if is_accelerating || (press - last).abs() > BALANCE as f32 * press {
            (contact.least_press, contact.lasting_press) = (press.min(last), press.min(least));
        }
        if press > 1.5 * last {
            contact.steady = load.scaled(1.5 * last / press);
        }
    }

    /// Leaves any blow out of the steady load, since relaxation starts from that and would give it again.
    pub fn forget_blow(&mut self) {
        if let Some(contact) = self.contact.as_mut().filter(|contact| contact.lasting_press < contact.steady.press()) {
            let share = contact.lasting_press / contact.steady.press();
            let parts = contact.parts.iter_mut().flat_map(|parts| parts.iter_mut());
            parts.chain([&mut contact.steady]).for_each(|load| *load = load.scaled(share));
        }
    }

    pub fn set_steady(&mut self, load: PackedLoad) {
        if load.is_zero() && self.touch().is_none() {
            self.contact = None;
        } else {
            let contact = self.contact();
            (contact.steady, contact.parts) = (load, None);
            [contact.earlier_press, contact.least_press, contact.lasting_press] = [load.press(); 3];
        }
    }
}
