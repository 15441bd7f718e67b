//! Making a world from a snapshot. Its description is checked as a scene is, and no task starts until all has been read.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use serde_json::value::RawValue;

use super::description::{BodyEntry, Description, Solver, Whole};
use super::{Snapshot, corrupt};
use crate::body::{Address, Profile, Resident, Stage, Warmth};
use crate::coordinator::Builder;
use crate::coordinator::admit::Pending;
use crate::coordinator::bulk::Bulk;
use crate::coordinator::crowding::Cell;
use crate::coordinator::world::World;
use crate::error::{Error, InputError};
use crate::limits::MAX_SECONDS;
use crate::mail::{Id, OUTSIDE, serve};
use crate::scene::{Body, Command, CommandKind, Link, LinkTally, Nature, Rules, SceneFile};

type Directory = HashMap<Id, (Address, Arc<Profile>)>;

impl World {
    pub fn restore(snapshot: &Snapshot, settings: &Builder) -> Result<Self, Error> {
        Self::restore_into(snapshot, settings.most, |rules| Self::empty(rules, settings))
    }

    /// Takes the place of all that it holds, and keeps its handles.
    pub fn start_over(&mut self, snapshot: &Snapshot) -> Result<(), Error> {
        let mut spare = None;
        let mut world = Self::restore_into(snapshot, self.most, |rules| {
            self.members.drain(..).flatten().for_each(|member| self.scheduler.close(&member.address));
            self.scheduler.cancel_bookings();
            let mut world = Self::empty(rules, &Builder::default());
            spare = Some((world.identity, std::mem::replace(&mut world.board, self.board.clone())));
            (world.identity, world.scheduler, world.most) = (self.identity, self.scheduler.clone(), self.most);
            world.behaviours = self.behaviours.emptied();
            world
        })?;
        (world.journaling, world.log) = (self.journaling.take(), self.log.take());
        world.set_rules(world.rules.clone());
        // A world that is dropped ends its board.
        spare.into_iter().for_each(|spare| (self.identity, self.board) = spare);
        *self = world;
        Ok(())
    }

    fn restore_into(snapshot: &Snapshot, most: Bulk, empty: impl FnOnce(Rules) -> Self) -> Result<Self, Error> {
        let (description, solver) = snapshot.sections();
        let description: Description = serde_json::from_slice(description).map_err(corrupt)?;
        let bodies = description.bodies.iter().filter(|body| !body.is_departing).count();
        Bulk { bodies, links: description.links.len(), triangles: 0 }.check(Bulk::default(), most)?;
        let rules =
            SceneFile::parse("its rules", description.rules.get()).and_then(|file| file.scene()).map_err(corrupt)?;
        let mut world = empty(rules.rules()?);
        (world.frame, world.next_id, world.departed_heat) =
            (snapshot.frame(), description.next_id, description.departed_heat);
        let ids: Vec<Id> = description.bodies.iter().map(|body| body.id).chain([description.next_id]).collect();
        if !ids.is_sorted_by(|left, right| left < right) || description.next_id == OUTSIDE || world.time() > MAX_SECONDS
        {
            return Err(corrupt("its numbers are out of order or range"));
        }
        let solver: Option<Solver<'_>> =
            snapshot.is_exact().then(|| postcard::from_bytes(solver)).transpose().map_err(corrupt)?;
        if solver.as_ref().is_some_and(|solver| solver.bodies.len() != description.bodies.len()) {
            return Err(corrupt("its two sections have different bodies"));
        }
        let has_state = |(whole, body): (&Whole<'_>, &BodyEntry)| body.is_departing || !whole.state.is_empty();
        let solver = solver.filter(|solver| solver.bodies.iter().zip(&description.bodies).all(has_state));

        let (mut directory, mut residents) = (Directory::new(), Vec::new());
        for (place, entry) in description.bodies.into_iter().enumerate() {
            let (id, whole) = (entry.id, solver.as_ref().map(|solver| solver.bodies[place].state));
            residents.extend(
                world.restore_body(entry, whole, &mut directory).map_err(corrupt)?.map(|resident| (id, resident)),
            );
        }
        world.register.bulk().check(Bulk::default(), most)?;
        world.restore_links(description.links, description.next_link).map_err(corrupt)?;
        if let Some(solver) = &solver {
            // The bodies have their links already, but for those that had yet to hear.
            std::mem::replace(&mut world.links.stale, description.relinked.into_iter().collect())
                .into_iter()
                .for_each(|id| world.keep_apart(id));
            world
                .restore_solver(solver, &ids, &mut residents, &directory)
                .ok_or_else(|| corrupt("its bodies do not fit together"))?;
        }
        for (body, json) in description.pending {
            let Command { at, kind, .. } = Command::from_json(json.get()).map_err(corrupt)?;
            world.restore_pending(Pending { at: at.unwrap_or_default(), body, kind }).map_err(corrupt)?;
        }
        let mut numbers = description.timeline_numbers.into_iter();
        for json in description.timeline {
            let command = Command::from_json(json.get()).map_err(corrupt)?;
            command.check_time().map_err(corrupt)?;
            world.timeline.skip_to(numbers.next().map_or(0, |number| number.saturating_sub(1)));
            world.schedule(command.at.unwrap_or_default(), command.kind);
        }
        world.timeline.skip_to(description.last_command);
        for (id, resident) in residents {
            if let Some(body) = Arc::make_mut(&mut world.register).get_mut(id) {
                body.state = Arc::new(resident.state(world.frame));
            }
            world.reports.changed.extend(resident.is_census_due().then_some(id));
            tokio::spawn(serve(resident, directory[&id].0.clone(), world.scheduler.clone()));
        }
        Ok(world)
    }

    /// `whole` is its state, if the snapshot is exact. Returns None for a body that needs no task.
    fn restore_body(
        &mut self,
        entry: BodyEntry,
        whole: Option<&[u8]>,
        directory: &mut Directory,
    ) -> Result<Option<Resident>, Error> {
        let BodyEntry { id, is_frozen, is_departing, .. } = entry;
        if is_departing && whole.is_none() {
            self.departed_heat += entry.heat;
            return Ok(None);
        }
        let body = entry.data.into_iter().fold(Body::from_json(entry.body.get())?, Body::data);
        let name = body.name.as_deref().filter(|name| is_departing || self.register.named(name).is_none());
        let name = name.ok_or_else(|| Error::Unreadable(format!("body {id} has no name of its own")))?;
        let (mut resident, profile, mut state) = self.build(id, &body, name)?;
        state.first_frame = entry.first_frame;
        let is_faded = whole.is_some() && entry.fading > 0.0;
        let profile = if is_faded { profile.faded(entry.fading.min(1.0)) } else { profile };
        if let Some(temperature) = state.temperature() {
            resident.warm(Warmth { temperature, gained: entry.warmth[0], leaked: entry.warmth[1] }, self.frame);
        }
        let address = self.enrol(&state, state.mass.is_some() && !is_frozen);
        directory.insert(id, (address.clone(), if is_frozen { profile.frozen() } else { profile }));
        self.fresh.extend((entry.is_fresh || whole.is_none()).then_some(id));
        let is_placed = !is_departing && (entry.is_fresh || whole.is_none());
        self.placed.put(Some(id), Cell::of(&body, state.centre()).filter(|_| is_placed));
        if is_departing {
            self.departing.insert(id, state);
        } else {
            Arc::make_mut(&mut self.register).insert(state);
            let hands = entry.hands.into_iter().map(|(name, is_owned)| (name, is_owned.then(Weak::new)));
            self.hands.extend((hands.len() > 0).then(|| (id, hands.collect())));
            self.behaviours.dormant.extend((!entry.behaviours.is_empty()).then_some((id, entry.behaviours)));
        }
        match whole {
            // Mail to a task that does not exist would never be read.
            Some([]) => address.close(),
            Some(bytes) => {
                let unreadable = || Error::Unreadable(format!("the state of {name:?} cannot be read"));
                return Resident::decode(bytes, id, self.frame).ok_or_else(unreadable).map(Some);
            }
            None => {
                let pushes = entry.forces.into_iter().map(|force| force.push(self.frame)).collect();
                resident.resume(pushes, entry.heat, is_frozen, self.frame);
                if let Some(json) = entry.target {
                    let kind = Command::from_json(json.get())?.kind;
                    self.restore_pending(Pending { at: self.time(), body: Some(id), kind })?;
                }
                return Ok(Some(resident));
            }
        }
        Ok(None)
    }

    fn restore_links(&mut self, links: Vec<(u32, Box<RawValue>)>, next: u32) -> Result<(), Error> {
        let mut tally = LinkTally::default();
        for (number, json) in links {
            let link = Link::from_json(json.get())?;
            let find = |name: &str| self.register.find(name).map_err(|error| InputError::new(error.to_string()));
            link.check(|name| Ok(Nature::of(&find(name)?.template)))?;
            tally.add(&link, [0, self.most.links], |name| find(name).ok()?.mass.map(|_| 0))?;
            if !(self.links.next..next).contains(&number)
                || link.name.as_ref().is_some_and(|name| self.link_named(name).is_some())
            {
                return Err(Error::Unreadable(format!("link {number} is out of order, or has no name of its own")));
            }
            self.links.next = number + 1;
            self.enter_link(number, link)?;
        }
        self.links.next = next;
        Ok(())
    }

    fn restore_solver(
        &mut self,
        solver: &Solver<'_>,
        ids: &[Id],
        residents: &mut [(Id, Resident)],
        directory: &Directory,
    ) -> Option<()> {
        residents
            .iter_mut()
            .try_for_each(|(_, resident)| resident.link(&self.laws, &|id| directory.get(&id).cloned()))?;
        for (whole, id) in solver.bodies.iter().zip(ids) {
            let slot = *self.slots.get(id)?;
            if let Some(bounds) = whole.bounds {
                (bounds.low.is_finite() && bounds.high.is_finite()).then(|| self.proximity.set_bounds(slot, bounds))?;
            }
            for other in &whole.near {
                self.proximity.pair(slot, *self.slots.get(other)?);
            }
        }
        for (turn, due) in &solver.bookings {
            let is_to_come =
                (Stage::Orders.during(self.frame)..).contains(turn) && *turn <= Stage::Behave.during(turn.frame);
            is_to_come.then(|| self.scheduler.book(*turn, due))?;
        }
        Some(())
    }

    fn restore_pending(&mut self, pending: Pending) -> Result<(), Error> {
        match (&pending.kind, pending.body.and_then(|id| self.register.get(id).or(self.departing.get(&id)))) {
            (CommandKind::Act(_, action), Some(body)) => {
                action.check(Nature::of(&body.template), pending.at, &self.rules.materials)?
            }
            (CommandKind::Freeze(region) | CommandKind::Thaw(region), _) => region.check()?,
            _ => {}
        }
        if let (Some(id), CommandKind::Act(_, action)) = (pending.body, &pending.kind) {
            self.note_placing(id, action);
        }
        self.pending.push(pending);
        Ok(())
    }
}
