//! Which links there are. The coordinator hands each body its own, and works out none of their loads.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use glam::DVec3;

use super::crowding::Cell;
use super::world::World;
use crate::body::{LinkReading, Order, Tie};
use crate::error::{Error, InputError, hint};
use crate::mail::Id;
use crate::mechanics::link::{Joint, LinkKind};
use crate::mechanics::pose::Pose;
use crate::scene::{Action, Drive, Link, Standing, free_name};

#[derive(Debug)]
pub(super) struct Entry {
    pub name: Arc<str>,
    /// It has been placed.
    pub link: Link,
    pub joint: Joint,
    /// None for the world.
    pub bodies: [Option<Id>; 2],
}

impl Entry {
    /// Its description, with the whole turns that a body has `read` for it.
    pub fn as_it_stands(&self, read: Option<&LinkReading>) -> Link {
        let mut link = self.link.clone();
        let turns = read.map(|read| read.turns).filter(|turns| self.joint.winds() && turns.is_finite());
        if let Some(turns) = turns.filter(|turns| (*turns - self.joint.turns).abs().max_element() > 1.0) {
            link.turns = Some(turns.to_array().map(f64::to_degrees));
        }
        link
    }
}

/// The links themselves are in the register.
#[derive(Default)]
pub(super) struct Links {
    /// The number of the next.
    pub next: u32,
    named: HashMap<Arc<str>, u32>,
    on_body: HashMap<Id, BTreeSet<u32>>,
    /// Bodies that have yet to hear of a change in theirs.
    pub stale: BTreeSet<Id>,
    /// Where commands for the next frame put bodies.
    placings: HashMap<Id, Pose>,
}

/// What a keyframe keeps of [`Links`]. The rest follows from the register.
#[derive(Clone)]
pub(super) struct KeptLinks(u32, BTreeSet<Id>, HashMap<Id, Pose>);

type Entries = Arc<BTreeMap<u32, Arc<Entry>>>;

impl Links {
    pub fn keep(&self) -> KeptLinks {
        KeptLinks(self.next, self.stale.clone(), self.placings.clone())
    }

    /// Goes back from the entries that there are `now` to those that there were `then`.
    pub fn rewind(&mut self, kept: KeptLinks, now: &Entries, then: &Entries) {
        KeptLinks(self.next, self.stale, self.placings) = kept;
        if Arc::ptr_eq(now, then) {
            return;
        }
        let lacks = |all: &Entries, number: &u32, entry| !all.get(number).is_some_and(|own| Arc::ptr_eq(own, entry));
        now.iter()
            .filter(|(number, entry)| lacks(then, number, entry))
            .for_each(|(number, entry)| self.remove(*number, entry));
        then.iter()
            .filter(|(number, entry)| lacks(now, number, entry))
            .for_each(|(number, entry)| self.insert(*number, entry));
    }

    fn insert(&mut self, number: u32, entry: &Entry) {
        self.named.insert(entry.name.clone(), number);
        entry.bodies.iter().flatten().for_each(|id| _ = self.on_body.entry(*id).or_default().insert(number));
    }

    fn remove(&mut self, number: u32, entry: &Entry) {
        self.named.remove(&entry.name);
        for id in entry.bodies.iter().flatten() {
            if self.on_body.get_mut(id).is_some_and(|numbers| numbers.remove(&number) && numbers.is_empty()) {
                self.on_body.remove(id);
            }
        }
    }
}

impl World {
    pub fn link_named(&self, name: &str) -> Option<&Link> {
        Some(&self.register.links.get(self.links.named.get(name)?)?.link)
    }

    pub fn no_such_link(&self, name: &str) -> InputError {
        let near = hint(name, self.register.links.values().take(2000).map(|entry| &*entry.name));
        InputError::new(format!("there is no link named {name:?}{near}"))
    }

    /// How many the body of this name has.
    pub fn links_on(&self, name: &str) -> usize {
        self.register.named(name).and_then(|body| self.links.on_body.get(&body.id)).map_or(0, BTreeSet::len)
    }

    /// Notes where an admitted action puts a body, for the links and the bodies that follow it.
    pub fn note_placing(&mut self, id: Id, action: &Action) {
        let rotation = action.new_rotation().ok().flatten();
        if let Some(body) = self.register.get(id).filter(|_| action.position.is_some() || rotation.is_some()) {
            let pose = self.links.placings.entry(id).or_insert(body.state.pose);
            *pose = pose.with(action.position, rotation, -body.template.solid.centre());
            self.placed.put(Some(id), action.position.and_then(|_| Cell::of(&body.template, pose.position)));
        }
    }

    /// Adds links that have been checked. The register must be up to date.
    pub fn link(&mut self, links: Vec<Link>) -> Result<(), Error> {
        let taken: HashSet<String> = links.iter().filter_map(|link| link.name.clone()).collect();
        let mut numbered: Vec<(u32, Link)> = (self.links.next..).zip(links).collect();
        self.links.next += numbered.len() as u32;
        // A gear takes its axes from hinges.
        numbered.sort_by_key(|(_, link)| link.kind == LinkKind::Gear);
        for (number, mut link) in numbered {
            let mut standings = [Standing::default(); 2];
            for (standing, name) in standings.iter_mut().zip(&link.bodies) {
                let body = self.register.find(name)?;
                let pose = *self.links.placings.get(&body.id).unwrap_or(&body.state.pose);
                let axle = (link.kind == LinkKind::Gear).then(|| self.axle(body.id)).flatten();
                *standing = Standing::of(&body.template.solid, pose, axle);
            }
            let is_taken = |name: &str| taken.contains(name) || self.links.named.contains_key(name);
            link.name.get_or_insert_with(|| free_name("link", number, is_taken));
            self.enter_link(number, link.placed(standings))?;
        }
        Ok(())
    }

    /// The axis of a body's first hinge, in its own axes.
    fn axle(&self, id: Id) -> Option<DVec3> {
        let (_, hinge) = self.entries_on(id).find(|(_, entry)| entry.joint.kind == LinkKind::Hinge)?;
        Some(hinge.joint.frames[usize::from(hinge.bodies[1] == Some(id))] * DVec3::X)
    }

    /// For one that has been placed.
    pub fn enter_link(&mut self, number: u32, link: Link) -> Result<(), Error> {
        let (mut bodies, mut centres) = ([None; 2], [DVec3::ZERO; 2]);
        for (side, name) in link.bodies.iter().enumerate() {
            let body = self.register.find(name)?;
            (bodies[side], centres[side]) = (Some(body.id), body.template.solid.centre());
            self.links.stale.insert(body.id);
        }
        let name =
            link.name.clone().unwrap_or_else(|| free_name("link", number, |name| self.links.named.contains_key(name)));
        let entry = Entry { name: name.as_str().into(), joint: link.joint(centres), link: link.name(name), bodies };
        self.links.insert(number, &entry);
        Arc::make_mut(&mut Arc::make_mut(&mut self.register).links).insert(number, Arc::new(entry));
        Ok(())
    }

    pub fn unlink(&mut self, name: &str) {
        if let Some(&number) = self.links.named.get(name) {
            self.drop_link(number);
        }
    }

    pub fn drop_link(&mut self, number: u32) {
        let Some(entry) = Arc::make_mut(&mut Arc::make_mut(&mut self.register).links).remove(&number) else { return };
        self.links.remove(number, &entry);
        self.links.stale.extend(entry.bodies.into_iter().flatten());
    }

    pub fn set_drive(&mut self, drive: &Drive) -> Result<(), Error> {
        let link = self.link_named(&drive.link).ok_or_else(|| self.no_such_link(&drive.link))?.driven(drive)?;
        self.enter_link(self.links.named[&*drive.link], link)
    }

    /// Removes those of a body that leaves.
    pub fn cut_links(&mut self, id: Id) {
        self.links.on_body.remove(&id).into_iter().flatten().for_each(|number| self.drop_link(number));
    }

    pub fn entries_on(&self, id: Id) -> impl Iterator<Item = (u32, &Entry)> {
        self.links.on_body.get(&id).into_iter().flatten().map(|number| (*number, &*self.register.links[number]))
    }

    /// For a body that is frozen or thawed, since its partners must take it for what it now is. They start its links anew, so
    /// those must know their turns. The register must be up to date.
    pub fn renew_links(&mut self, id: Id) {
        let wound = |(number, entry): (u32, &Entry)| {
            let read = entry.bodies.iter().flatten().find_map(|id| self.register.get(*id)?.reading(number));
            (number, entry.as_it_stands(read))
        };
        for (number, link) in self.entries_on(id).map(wound).collect::<Vec<_>>() {
            // Its bodies are both there.
            self.enter_link(number, link).ok();
        }
        self.links.stale.extend(self.lock_of(id).map(|_| id));
    }

    /// The number and the joint of the link that holds a dynamic body's locked axes. It is in no list.
    pub fn lock_of(&self, id: Id) -> Option<(u32, Joint)> {
        Some((u32::MAX - id, self.register.get(id)?.template.locks().joint()?))
    }

    fn has_magnet(&self, entry: &Entry) -> bool {
        entry
            .bodies
            .iter()
            .flatten()
            .any(|id| self.register.get(*id).is_some_and(|body| body.template.magnet.is_some()))
    }

    /// Keeps a body out of the search with those that its links say it does not collide with, unless either is a magnet.
    pub fn keep_apart(&mut self, id: Id) {
        let is_apart = |entry: &Entry| !entry.link.collides() && !self.has_magnet(entry);
        let others = self.entries_on(id).filter(|(_, entry)| is_apart(entry)).flat_map(|(_, entry)| entry.bodies);
        let others = others.flatten().filter(|other| *other != id).filter_map(|other| self.slots.get(&other).copied());
        if let Some(&slot) = self.slots.get(&id) {
            self.proximity.keep_apart(slot, others.collect());
        }
    }

    /// As a frame starts.
    pub fn send_links(&mut self) {
        self.links.placings.clear();
        let stale = std::mem::take(&mut self.links.stale);
        for &id in &stale {
            self.keep_apart(id);
            let tie = |(number, entry): (u32, &Entry)| {
                let side = usize::from(entry.bodies[1] == Some(id));
                let partner = entry.bodies[1 - side].and_then(|other| self.member(other));
                let is_dynamic = partner.is_some_and(|partner| partner.is_dynamic);
                let mass = entry.bodies[1 - side].and_then(|other| self.register.get(other)?.mass).unwrap_or_default();
                let partner = partner.map(|partner| partner.address.clone());
                Tie { number, name: entry.name.clone(), joint: entry.joint.clone(), side, partner, is_dynamic, mass }
            };
            let lock = self.lock_of(id).map(|(number, joint)| Tie {
                number,
                name: "".into(),
                joint,
                side: 0,
                partner: None,
                is_dynamic: false,
                mass: 0.0,
            });
            // The search keeps all but magnets apart, so the bodies need not know.
            let known =
                self.entries_on(id).filter(|(_, entry)| entry.joint.kind != LinkKind::Apart || self.has_magnet(entry));
            self.order(id, Order::SetLinks(known.map(tie).chain(lock).collect()));
        }
        self.send_branches(&stale);
    }
}
