//! A world between two frames, kept so that it shares all that has not changed since.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, Weak};

use super::{Deed, Past};
use crate::body::{Address, Kept, Laws, Order, Parcel, Profile, Resident};
use crate::coordinator::BodyState;
use crate::coordinator::admit::Pending;
use crate::coordinator::crowding::Placed;
use crate::coordinator::hand::Owner;
use crate::coordinator::id_map::IdMap;
use crate::coordinator::links::KeptLinks;
use crate::coordinator::proximity::Slot;
use crate::coordinator::register::Register;
use crate::coordinator::timeline::Timed;
use crate::coordinator::world::World;
use crate::mail::{Id, Turn, serve};
use crate::mechanics::pose::Bounds;
use crate::scene::{BodyKind, Rules};

pub(super) struct KeptBody {
    /// None if its task has failed.
    state: Option<Box<Kept>>,
    profile: Arc<Profile>,
    is_dynamic: bool,
    groups: u32,
    bounds: Option<Bounds>,
    /// None for a fixed body, whose list may be long. Each of its pairs is in the other body's.
    near: Option<Vec<Id>>,
}

pub(super) struct Keyframe {
    pub frame: u64,
    next_id: Id,
    departed_heat: f64,
    rules: Arc<Rules>,
    laws: Arc<Laws>,
    register: Arc<Register>,
    links: KeptLinks,
    fresh: Vec<Id>,
    departing: BTreeMap<Id, BodyState>,
    pending: Vec<Pending>,
    targets: HashMap<Id, HashMap<Option<String>, usize>>,
    placed: Placed,
    /// With no owners that are alive, since a hand knows by their count that it holds.
    hands: BTreeMap<Id, BTreeMap<String, Owner>>,
    bookings: Vec<(Turn, Vec<Id>)>,
    last_command: u64,
    /// What has been done since, each with the frames that had run.
    pub deeds: Vec<(u64, Deed)>,
    /// Until the next keyframe: the commands that ceased to wait, and the bodies that changed, as they were in this one.
    removed: Vec<(u64, Timed)>,
    changed: Vec<(Id, Option<KeptBody>)>,
    pub bytes: usize,
}

impl World {
    /// Only the bodies that have been `stirred` differ from the last one.
    pub(super) async fn take_keyframe(&mut self, mut stirred: Vec<Id>) {
        // Each reads its mail first, so none is left in flight.
        self.order_between_frames(stirred.iter().map(|id| (*id, Order::Keep))).await;
        self.scheduler.begin_epoch(true);
        let mut states: IdMap<Box<Kept>> = self.reports.kept.drain(..).collect();
        let Some(mut past) = self.past.take() else { return };
        let mut changed = Vec::with_capacity(stirred.len());
        // A body whose task has failed leaves with no word.
        stirred.extend(past.keyframes.back().into_iter().flat_map(|last| last.departing.keys()));
        stirred.sort_unstable();
        stirred.dedup();
        for id in stirred {
            let before = match self.kept_body(id, states.remove(&id)) {
                Some(body) => past.bodies.insert(id, body),
                None => past.bodies.remove(&id),
            };
            changed.push((id, before));
        }
        let removed = self.timeline.removed.replace(Vec::new()).unwrap_or_default();
        if let Some(last) = past.keyframes.back_mut() {
            let states = changed.iter().filter_map(|(_, body)| body.as_ref()?.state.as_deref());
            last.bytes = states.map(|state| size_of::<KeptBody>() + state.bytes()).sum();
            (last.changed, last.removed, past.bytes) = (changed, removed, past.bytes + last.bytes);
        }
        let unowned = |hands: &BTreeMap<String, Owner>| {
            hands.iter().map(|(name, owner)| (name.clone(), owner.as_ref().map(|_| Weak::new()))).collect()
        };
        past.keyframes.push_back(Keyframe {
            frame: self.frame,
            next_id: self.next_id,
            departed_heat: self.departed_heat,
            rules: self.rules.clone(),
            laws: self.laws.clone(),
            register: self.register.clone(),
            links: self.links.keep(),
            fresh: self.fresh.clone(),
            departing: self.departing.clone(),
            pending: self.pending.clone(),
            targets: self.targets.clone(),
            placed: self.placed.clone(),
            hands: self.hands.iter().map(|(id, hands)| (*id, unowned(hands))).collect(),
            bookings: self.scheduler.bookings(),
            last_command: self.timeline.last,
            deeds: Vec::new(),
            removed: Vec::new(),
            changed: Vec::new(),
            bytes: 0,
        });
        self.past = Some(past);
    }

    fn entry(&self, id: Id) -> Option<&BodyState> {
        self.register.get(id).or(self.departing.get(&id))
    }

    /// None if it has left.
    fn kept_body(&self, id: Id, state: Option<Box<Kept>>) -> Option<KeptBody> {
        let slot = *self.slots.get(&id)?;
        let (bounds, near) = self.proximity.entry(slot);
        let ids = || near.iter().filter_map(|slot| Some(self.members[*slot as usize].as_ref()?.address.id)).collect();
        let is_dynamic = self.member(id)?.is_dynamic;
        let near = (is_dynamic || self.entry(id)?.kind() != BodyKind::Fixed).then(ids);
        let profile = match &state {
            Some(state) => state.profile.clone(),
            None => {
                let body = self.entry(id)?.template.as_ref().clone().mass(self.entry(id)?.mass.unwrap_or(1.0));
                Arc::new(Profile::of(&body.blueprint(&self.rules).ok()?, body.is_sensor))
            }
        };
        Some(KeptBody { state, profile, is_dynamic, groups: self.proximity.groups(slot), bounds, near })
    }

    /// Makes the last keyframe at or before `frame` the newest, and puts the world back to it. Returns the deeds since, or
    /// None if a state cannot be read.
    pub(super) async fn return_to_keyframe(&mut self, past: &mut Past, frame: u64) -> Option<Vec<(u64, Deed)>> {
        let mut changed: BTreeSet<Id> = self.scheduler.stirred().into_iter().collect();
        let (mut deeds, mut removed) = (Vec::new(), self.timeline.removed.take().unwrap_or_default());
        let place = past.keyframes.partition_point(|keyframe| keyframe.frame <= frame).checked_sub(1)?;
        for keyframe in past.keyframes.range_mut(place..).rev() {
            for (id, before) in keyframe.changed.drain(..) {
                changed.insert(id);
                match before {
                    Some(body) => past.bodies.insert(id, body),
                    None => past.bodies.remove(&id),
                };
            }
            removed.append(&mut keyframe.removed);
            deeds.splice(..0, keyframe.deeds.drain(..));
            past.bytes -= std::mem::take(&mut keyframe.bytes);
        }
        past.keyframes.truncate(place + 1);
        let keyframe = past.keyframes.back()?;
        self.timeline.rewind(keyframe.last_command, removed.into_iter());

        // The task of one that is leaving may have failed. It gets a new one, as those that have left do.
        let leaving: Vec<Id> = self.departing.keys().copied().chain(keyframe.next_id..self.next_id).collect();
        for (address, _) in leaving.iter().filter_map(|id| self.disenrol(*id)).collect::<Vec<_>>() {
            self.scheduler.close(&address);
        }
        changed.extend(leaving.into_iter().chain(keyframe.departing.keys().copied()));
        changed.retain(|id| past.bodies.contains_key(id));
        let (present, frame_now) = (self.register.clone(), self.frame);
        self.take_tables(keyframe);
        self.links.rewind(keyframe.links.clone(), &present.links, &keyframe.register.links);
        let returned = self.enrol_again(past, &mut changed)?;
        let residents = self.take_states(past, &changed, &returned)?;

        // Their letters are for the present frame.
        self.frame = frame_now;
        self.order_between_frames(residents.into_iter().map(|(id, former)| (id, Order::Become(Parcel::of(former)))))
            .await;
        self.frame = keyframe.frame;
        self.scheduler.cancel_bookings();
        keyframe.bookings.iter().for_each(|(turn, due)| self.scheduler.book(*turn, due));
        self.scheduler.begin_epoch(true);
        self.reports.changed.extend(changed);
        Some(deeds)
    }

    fn take_tables(&mut self, keyframe: &Keyframe) {
        let (rewinds, kept_frames) = (self.register.rewinds + 1, self.rules.scene.kept_frames);
        if !Arc::ptr_eq(&self.rules, &keyframe.rules) {
            self.rules = keyframe.rules.clone();
            self.set_kept_frames(kept_frames);
        }
        (self.frame, self.next_id, self.departed_heat) = (keyframe.frame, keyframe.next_id, keyframe.departed_heat);
        (self.laws, self.register) = (keyframe.laws.clone(), keyframe.register.clone());
        Arc::make_mut(&mut self.register).rewinds = rewinds;
        (self.fresh, self.departing) = (keyframe.fresh.clone(), keyframe.departing.clone());
        (self.pending, self.targets) = (keyframe.pending.clone(), keyframe.targets.clone());
        (self.placed, self.hands) = (keyframe.placed.clone(), keyframe.hands.clone());
    }

    /// Gives the `changed` bodies that have no mailboxes new ones, and returns those. All that know them count as changed.
    fn enrol_again(&mut self, past: &Past, changed: &mut BTreeSet<Id>) -> Option<Vec<Address>> {
        let (gone, mut returned): (Vec<Id>, _) =
            (changed.iter().copied().filter(|id| self.member(*id).is_none()).collect(), Vec::new());
        for id in gone {
            let (entry, body) = (self.entry(id)?.clone(), past.bodies.get(&id)?);
            returned.push(self.enrol(&entry, body.is_dynamic));
            changed.extend(self.entries_on(id).flat_map(|(_, link)| link.bodies).flatten());
            match &body.near {
                Some(near) => changed.extend(near),
                None => {
                    let knows = |other: &KeptBody| other.near.as_ref().is_some_and(|near| near.contains(&id));
                    changed.extend(past.bodies.iter().filter(|(_, other)| knows(other)).map(|(other, _)| *other));
                }
            }
        }
        Some(returned)
    }

    /// Puts the `changed` bodies back in the search, and starts the tasks of those that have `returned`. Returns the others' states.
    fn take_states(
        &mut self,
        past: &Past,
        changed: &BTreeSet<Id>,
        returned: &[Address],
    ) -> Option<Vec<(Id, Resident)>> {
        for &id in changed {
            let (slot, KeptBody { is_dynamic, groups, bounds, near, .. }) =
                (*self.slots.get(&id)?, past.bodies.get(&id)?);
            let slots = |near: &Vec<Id>| near.iter().filter_map(|other| self.slots.get(other).copied()).collect();
            let near: Option<Vec<Slot>> = near.as_ref().map(slots);
            self.members[slot as usize].as_mut()?.is_dynamic = *is_dynamic;
            self.proximity.rewind(slot, (*is_dynamic, *groups), *bounds, near.as_deref());
            self.keep_apart(id);
        }
        let directory = |id: Id| Some((self.member(id)?.address.clone(), past.bodies.get(&id)?.profile.clone()));
        let mut residents = Vec::new();
        for &id in changed {
            let (address, state) = (&self.member(id)?.address, past.bodies.get(&id)?.state.as_ref());
            let Some(state) = state else {
                address.close();
                continue;
            };
            let resident = state.resident((id, self.frame), &self.laws, &directory, returned)?;
            if returned.binary_search_by_key(&id, |address| address.id).is_ok() {
                tokio::spawn(serve(resident, address.clone(), self.scheduler.clone()));
            } else {
                residents.push((id, resident));
            }
        }
        Some(residents)
    }
}
