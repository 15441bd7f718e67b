//! Bodies entering and leaving the coordinator's tables.

use std::collections::VecDeque;
use std::hash::BuildHasher;
use std::sync::Arc;

use fnv::FnvBuildHasher;

use super::BodyState;
use super::crowding::{self, Cell};
use super::proximity::{Class, Slot};
use super::world::World;
use crate::body::{Address, Profile, Resident, Warmth};
use crate::error::InputError;
use crate::mail::{Id, serve};
use crate::mechanics::collision::masks::Masks;
use crate::mechanics::mass::locks::Locks;
use crate::mechanics::shape::solid::Solid;
use crate::scene::{Blueprint, Body, BodyKind};

/// How many profiles, and how many templates, are kept for the next body to share.
const RECENT: usize = 16;

pub(super) struct Member {
    /// It is in the address too, but other threads write there, so reading that misses the cache.
    pub name: Arc<str>,
    pub address: Address,
    /// And not frozen.
    pub is_dynamic: bool,
    pub is_magnet: bool,
    /// See [`crowding::level`].
    pub level: Option<i8>,
}

/// Bodies that are alike share one value, which then stays in the cache.
pub(super) fn shared<Value: PartialEq>(recent: &mut VecDeque<Arc<Value>>, value: Value) -> Arc<Value> {
    if let Some(known) = recent.iter().find(|known| ***known == value) {
        return known.clone();
    }
    let value = Arc::new(value);
    recent.truncate(RECENT - 1);
    recent.push_front(value.clone());
    value
}

impl World {
    pub fn member(&self, id: Id) -> Option<&Member> {
        self.members[*self.slots.get(&id)? as usize].as_ref()
    }

    /// Spawns the task of a body that has been checked. It takes part from the next frame.
    pub fn add(&mut self, body: &Body, name: &str) -> Result<Id, InputError> {
        let id = self.next_id;
        let (resident, _, entry) = self.build(id, body, name)?;
        let address = self.enrol(&entry, entry.mass.is_some());
        tokio::spawn(serve(resident, address, self.scheduler.clone()));
        self.placed.put(Some(id), Cell::of(body, entry.centre()));
        Arc::make_mut(&mut self.register).insert(entry);
        self.fresh.push(id);
        self.next_id += 1;
        Ok(id)
    }

    pub fn build(
        &mut self,
        id: Id,
        body: &Body,
        name: &str,
    ) -> Result<(Resident, Arc<Profile>, BodyState), InputError> {
        let body = &*body.weighed(&self.rules.materials)?;
        let blueprint = body.blueprint(&self.rules)?;
        self.links.stale.extend((blueprint.locks != Locks::NONE).then_some(id));
        let Blueprint { inertia, thermal, pose, velocity, .. } = blueprint;
        let profile = shared(&mut self.profiles, Profile::of(&blueprint, body.is_sensor));
        let mut resident = Resident::new(id, self.laws.clone(), profile.clone(), self.frame, pose, velocity);
        if let Some((_, temperature)) = thermal {
            resident.warm(Warmth { temperature, ..Warmth::default() }, self.frame);
        }
        let entry = BodyState {
            id,
            name: name.into(),
            template: shared(&mut self.templates, body.template()),
            first_frame: self.frame + 1,
            mass: inertia.map(|inertia| inertia.mass),
            state: Arc::new(resident.state(self.frame)),
        };
        Ok((resident, profile, entry))
    }

    /// Gives a body a mailbox, and a place in the search for neighbours.
    pub fn enrol(&mut self, body: &BodyState, is_dynamic: bool) -> Address {
        let Body { kind, ref solid, is_sensor, .. } = *body.template;
        let Masks { groups, collides_with } = solid.widest(body.template.masks());
        let (address, is_plane) = (self.scheduler.open(body.id, body.name.clone()), *solid == Solid::Plane);
        let slot = self.free_slots.pop().unwrap_or_else(|| {
            self.members.push(None);
            (self.members.len() - 1) as Slot
        });
        let is_sensed = kind != BodyKind::Fixed && !is_sensor && !is_plane;
        self.slots.insert(body.id, slot);
        self.proximity.add(
            slot,
            Class {
                is_dynamic,
                is_sensor,
                is_sensed,
                is_point: solid.is_point() && body.template.magnet.is_none(),
                groups,
                collides_with,
                family: body.template.family.as_ref().map_or(0, |name| FnvBuildHasher::default().hash_one(name) | 1),
            },
            is_plane,
        );
        self.members[slot as usize] = Some(Member {
            name: body.name.clone(),
            address: address.clone(),
            is_dynamic,
            is_magnet: body.template.magnet.is_some(),
            level: crowding::level(&body.template),
        });
        address
    }

    /// Takes a body out of the register. It says goodbye in the next frame.
    pub fn strike_off(&mut self, id: Id) {
        self.cut_links(id);
        self.placed.remove(&id);
        self.departing.extend(Arc::make_mut(&mut self.register).remove(id).map(|body| (id, body)));
        self.hands.remove(&id);
        self.behaviours.forget(id);
    }

    /// Takes a departing body out of the search, as its last frame starts.
    pub fn see_off(&mut self, id: Id) {
        self.departing.remove(&id);
        if let Some(leaving) = self.disenrol(id) {
            self.leaving.insert(id, leaving);
        }
    }

    /// Returns its address, and those of the bodies that it was near.
    pub fn disenrol(&mut self, id: Id) -> Option<(Address, Vec<Address>)> {
        let slot = self.slots.remove(&id)?;
        let Member { address, .. } = self.members[slot as usize].take()?;
        let near = self.proximity.remove(slot);
        self.free_slots.push(slot);
        Some((address, self.addresses(&near)))
    }

    pub fn addresses(&self, slots: &[Slot]) -> Vec<Address> {
        slots.iter().filter_map(|slot| Some(self.members[*slot as usize].as_ref()?.address.clone())).collect()
    }
}
