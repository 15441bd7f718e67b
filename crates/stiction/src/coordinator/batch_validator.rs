//! Checking a batch of commands, each against the world as those before it would leave it.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};

use glam::DVec3;

use super::Identity;
use super::bulk::Bulk;
use super::crowding::{Cell, Placed, level};
use super::world::World;
use crate::error::{Error, InputError};
use crate::limits::MAX_HANDS;
use crate::mail::{Id, OUTSIDE};
use crate::scene::{Action, Body, BodyKind, Command, CommandKind, Known, Link, LinkTally, Nature, Rules, free_name};

/// The world as it would be after the commands checked so far.
pub(super) struct BatchValidator<'a> {
    world: &'a World,
    rules: Cow<'a, Rules>,
    /// Each body that they add, and None for each that they remove.
    names: HashMap<String, Option<Nature>>,
    /// Likewise for links, and the number of the next.
    links: HashMap<String, Option<Link>>,
    next_link: u32,
    tally: LinkTally,
    hands: HashMap<String, BTreeSet<String>>,
    /// With what waits for later frames, and the numbers of the commands that are to wait no more.
    held: Bulk,
    cancelled: BTreeSet<u64>,
    /// Where they put bodies, by the frame that they are for.
    placed: HashMap<u64, Placed<String>>,
    /// For each body that they add: its cell's level, and its centre from its position.
    sizes: HashMap<String, Option<(i8, DVec3)>>,
    /// They were admitted once, and found room then.
    is_replay: bool,
    next_id: Id,
    /// What they add later, and what the commands that wait do. That is made when first needed, since it reads them all.
    expected: Expected,
    awaited: Option<Expected>,
}

/// The bodies and named links that commands for later frames will add.
#[derive(Default)]
struct Expected {
    kinds: HashMap<String, Nature>,
    links: HashMap<String, Link>,
}

impl Expected {
    fn add(&mut self, kind: &CommandKind) {
        match kind {
            CommandKind::Add(body) => self.kinds.extend(body.name.clone().map(|name| (name, Nature::of(body)))),
            CommandKind::Link(link) => self.links.extend(link.name.clone().map(|name| (name, Link::clone(link)))),
            _ => {}
        }
    }
}

impl Known for BatchValidator<'_> {
    fn body(&mut self, name: &str) -> Result<Nature, InputError> {
        self.find(name, true).map_err(|error| InputError::new(error.to_string()))
    }

    fn link(&mut self, name: &str) -> Result<Link, InputError> {
        self.find_link(name, true)
    }
}

impl<'a> BatchValidator<'a> {
    /// Room is kept for what is `promised`.
    pub fn of(world: &'a World, promised: Bulk) -> Self {
        let (names, links, tally, hands, cancelled, placed, sizes, expected, awaited) = Default::default();
        let (held, next_id, next_link) = (world.register.bulk() + promised, world.next_id, world.links.next);
        let rules = Cow::Borrowed(&*world.rules);
        Self {
            world,
            rules,
            names,
            links,
            next_link,
            tally,
            hands,
            held,
            cancelled,
            placed,
            sizes,
            is_replay: false,
            next_id,
            expected,
            awaited,
        }
    }

    pub fn of_replay(world: &'a World) -> Self {
        Self { is_replay: true, ..Self::of(world, Bulk::default()) }
    }

    fn kind(&self, name: &str) -> Option<Nature> {
        self.names
            .get(name)
            .copied()
            .unwrap_or_else(|| self.world.register.named(name).map(|body| Nature::of(&body.template)))
    }

    /// What `find` finds among all that is to be added later.
    fn expected<Found>(&mut self, find: impl Fn(&Expected) -> Option<Found>) -> Option<Found> {
        let awaited = || {
            let mut awaited = Expected::default();
            self.world.timeline.iter().for_each(|(_, timed)| awaited.add(&timed.kind));
            awaited
        };
        find(&self.expected).or_else(|| find(self.awaited.get_or_insert_with(awaited)))
    }

    fn find(&mut self, name: &str, is_later: bool) -> Result<Nature, Error> {
        let unknown = || Error::UnknownBody { name: name.to_owned(), hint: String::new() };
        let nature = self.kind(name).or_else(|| is_later.then(|| self.expected(|all| all.kinds.get(name).copied()))?);
        nature.ok_or_else(|| self.world.register.find(name).err().unwrap_or_else(unknown))
    }

    /// One for a later frame is checked as far as it can be now, and changes nothing.
    pub fn check(&mut self, command: &mut Command, is_later: bool) -> Result<(), Error> {
        let is_to_come = |at: &f64| self.world.rules.scene.frame_at(*at) >= self.world.frame;
        let at = command.at.filter(is_to_come).unwrap_or(self.world.time());
        let frame = self.world.rules.scene.frame_at(at).max(self.world.frame);
        command.handle.iter().try_for_each(|handle| self.check_handle(handle))?;
        match &mut command.kind {
            CommandKind::Add(body) => {
                let label = body.label(self.next_id as usize);
                self.add(body, is_later.then_some(frame)).map_err(|error| error.in_item(label, &[]))?;
            }
            CommandKind::Act(name, action) => {
                let nature = self.find(name, is_later)?;
                let locate = |error: InputError| error.in_item(format!("action on {name:?}"), &[]);
                action.check(nature, at, &self.rules.materials).map_err(locate)?;
                if let Some(position) = action.position {
                    let cell = self.size(name).map(|(level, centre)| Cell::at(level, position + centre));
                    self.place(Some(name.clone()), cell, is_later.then_some(frame)).map_err(locate)?;
                }
                if !is_later {
                    self.act(name, action).map_err(locate)?;
                }
            }
            CommandKind::Freeze(region) => region.check().map_err(|error| error.in_field("freeze"))?,
            CommandKind::Thaw(region) => region.check().map_err(|error| error.in_field("thaw"))?,
            CommandKind::Link(link) => {
                link.handles.iter().try_for_each(|handle| self.check_handle(handle))?;
                let label = link.label(self.next_link as usize);
                self.add_link(link, is_later).map_err(|error| error.in_item(label, &[]))?;
            }
            CommandKind::Unlink(name) => {
                self.find_link(name, is_later).map_err(|error| error.in_field("unlink"))?;
                self.held.links -= usize::from(!is_later);
                self.links.extend((!is_later).then(|| (name.clone(), None)));
            }
            CommandKind::Drive(drive) => {
                let link = self.find_link(&drive.link, is_later).and_then(|link| link.driven(drive));
                let link = link.map_err(|error| error.in_field(drive.verb()))?;
                if is_later {
                    self.expected.links.insert(drive.link.clone(), link);
                } else {
                    self.links.insert(drive.link.clone(), Some(link));
                }
            }
            CommandKind::Routine(routine) => {
                let rules = self.rules.clone();
                routine.check(&rules, at, self)?;
            }
            CommandKind::Cancel(_) if is_later => {
                return Err(InputError::new("cannot go with cancel").in_field("at").into());
            }
            CommandKind::Cancel(number) => {
                let timed = self.world.timeline.get(*number).filter(|_| self.cancelled.insert(*number));
                self.held = self.held - Bulk::of(&timed.ok_or(Error::NotWaiting { number: *number })?.kind);
            }
            kind @ (CommandKind::DefineMaterial(..) | CommandKind::DefinePair(_) | CommandKind::Wind(_)) => {
                if let Some(rules) = self.rules.after(kind)?.filter(|_| !is_later) {
                    self.rules = Cow::Owned(rules);
                }
            }
        }
        if is_later {
            self.expected.add(&command.kind);
        }
        Ok(())
    }

    fn check_handle(&self, (world, key): &(u64, Identity)) -> Result<(), Error> {
        let is_own = *world == self.world.identity && self.world.register.identify(key).is_some();
        if is_own && !self.names.contains_key(&*key.name) {
            Ok(())
        } else {
            Err(Error::StaleHandle { name: key.name.to_string() })
        }
    }

    fn take_room(&mut self, more: Bulk) -> Result<(), InputError> {
        more.check(self.held, self.world.most)?;
        self.held = self.held + more;
        Ok(())
    }

    /// For a `later` frame, only the batch's own bodies are known to be there.
    fn place(&mut self, name: Option<String>, cell: Option<Cell>, later: Option<u64>) -> Result<(), InputError> {
        let placed = self.placed.entry(later.unwrap_or(self.world.frame)).or_default();
        placed.admit(name, cell.filter(|_| !self.is_replay), later.is_none().then_some(self.world))
    }

    fn size(&self, name: &str) -> Option<(i8, DVec3)> {
        self.sizes.get(name).copied().unwrap_or_else(|| {
            let body = self.world.register.named(name)?;
            Some((level(&body.template)?, body.centre() - body.position()))
        })
    }

    /// It gives the body a name if it has none, unless it is for a `later` frame.
    fn add(&mut self, body: &mut Body, later: Option<u64>) -> Result<(), InputError> {
        let pose = body.blueprint(&self.rules)?.pose;
        self.take_room(Bulk::of_body(body))?;
        let (cell, size) =
            (Cell::of(body, pose.position), level(body).map(|level| (level, pose.rotation * body.solid.centre())));
        if later.is_some() {
            return self.place(body.name.clone(), cell, later);
        }
        if self.next_id == OUTSIDE {
            return Err(InputError::new("this world has used up its bodies"));
        }
        let name = body.name.get_or_insert_with(|| free_name("body", self.next_id, |name| self.kind(name).is_some()));
        if self.kind(name).is_some() {
            return Err(InputError::new("another body has this name").in_field("name"));
        }
        self.place(Some(name.clone()), cell, None)?;
        self.sizes.insert(name.clone(), size);
        self.hands.insert(name.clone(), BTreeSet::new());
        self.names.insert(name.clone(), Some(Nature::of(body)));
        self.next_id += 1;
        Ok(())
    }

    /// The link of this name, unless it or one of its bodies has been removed.
    fn present_link(&self, name: &str) -> Option<&Link> {
        let old =
            || self.world.link_named(name).filter(|link| link.bodies.iter().all(|body| !self.names.contains_key(body)));
        self.links.get(name).map_or_else(old, Option::as_ref)
    }

    fn find_link(&mut self, name: &str, is_later: bool) -> Result<Link, InputError> {
        let link = (self.expected.links.get(name).filter(|_| is_later))
            .or(self.present_link(name))
            .cloned()
            .or_else(|| is_later.then(|| self.expected(|all| all.links.get(name).cloned()))?);
        link.ok_or_else(|| self.world.no_such_link(name))
    }

    /// It gives the link a name if it has none.
    fn add_link(&mut self, link: &mut Link, is_later: bool) -> Result<(), InputError> {
        link.check(|name| self.find(name, is_later).map_err(|error| InputError::new(error.to_string())))?;
        self.take_room(Bulk { links: 1, ..Bulk::default() })?;
        if is_later {
            return Ok(());
        }
        let name = link
            .name
            .get_or_insert_with(|| free_name("link", self.next_link, |name| self.present_link(name).is_some()))
            .clone();
        if self.present_link(&name).is_some() {
            return Err(InputError::new("another link has this name").in_field("name"));
        }
        let mut tally = std::mem::take(&mut self.tally);
        let is_dynamic = |name: &str| self.kind(name).is_some_and(|nature| nature.kind == BodyKind::Dynamic);
        tally.add(link, [0, usize::MAX], |name| is_dynamic(name).then(|| self.world.links_on(name)))?;
        self.next_link =
            self.next_link.checked_add(1).ok_or_else(|| InputError::new("this world has used up its links"))?;
        self.links.insert(name, Some(link.clone()));
        self.tally = tally;
        Ok(())
    }

    fn act(&mut self, name: &str, action: &Action) -> Result<(), InputError> {
        if let Some(hand) = &action.hand {
            let held = || {
                self.world.hands.get(&self.world.register.named(name)?.id).map(|hands| hands.keys().cloned().collect())
            };
            let hands = self.hands.entry(name.to_owned()).or_insert_with(|| held().unwrap_or_default());
            hands.extend(action.grab.as_ref().map(|_| hand.clone()));
            if hands.len() > MAX_HANDS {
                return Err(InputError::new(format!("at most {MAX_HANDS} hands can hold one body")).in_field("hand"));
            }
            if !(if action.releases { hands.remove(hand) } else { hands.contains(hand) }) {
                return Err(InputError::new(format!("{hand:?} does not hold the body")).in_field("hand"));
            }
        }
        if action.removes {
            self.names.insert(name.to_owned(), None);
            self.placed.entry(self.world.frame).or_default().remove(&name.to_owned());
            for link in self.links.values_mut() {
                link.take_if(|link| link.bodies.iter().any(|body| body == name));
            }
            let old = self.world.register.named(name).map(|body| Bulk::of_body(&body.template));
            self.held = self.held - old.unwrap_or(Bulk { bodies: 1, ..Bulk::default() });
        }
        Ok(())
    }
}
