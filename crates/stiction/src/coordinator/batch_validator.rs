//! Checking a batch of commands, each against the world as those before it would leave it.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};

use super::world::World;
use crate::error::{Error, InputError};
use crate::limits::MAX_HANDS;
use crate::mail::{Id, OUTSIDE};
use crate::scene::{Action, Body, BodyKind, Command, CommandKind, Link, LinkTally, Nature, Rules, free_name};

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
    bodies: usize,
    next_id: Id,
    /// Made when first needed, since that reads every command that waits.
    expected: Option<Expected>,
}

/// The bodies and named links that commands for later frames will add.
#[derive(Default)]
struct Expected {
    count: usize,
    kinds: HashMap<String, Nature>,
    links: HashMap<String, Link>,
}

impl Expected {
    fn add(&mut self, body: &Body) {
        self.count += 1;
        self.kinds.extend(body.name.clone().map(|name| (name, Nature::of(body))));
    }
}

impl<'a> BatchValidator<'a> {
    pub fn of(world: &'a World) -> Self {
        let (names, links, tally, hands, expected) = Default::default();
        let (bodies, next_id, next_link) = (world.register.len(), world.next_id, world.links.next);
        Self {
            world,
            rules: Cow::Borrowed(&world.rules),
            names,
            links,
            next_link,
            tally,
            hands,
            bodies,
            next_id,
            expected,
        }
    }

    fn kind(&self, name: &str) -> Option<Nature> {
        self.names
            .get(name)
            .copied()
            .unwrap_or_else(|| self.world.register.named(name).map(|body| Nature::of(&body.template)))
    }

    fn expected(&mut self) -> &mut Expected {
        self.expected.get_or_insert_with(|| {
            let mut expected = Expected::default();
            for (_, kind) in self.world.timeline.values().flatten() {
                match kind {
                    CommandKind::Add(body) => expected.add(body),
                    CommandKind::Link(link) => {
                        expected.links.extend(link.name.clone().map(|name| (name, Link::clone(link))))
                    }
                    _ => {}
                }
            }
            expected
        })
    }

    fn find(&mut self, name: &str, is_later: bool) -> Result<Nature, Error> {
        let unknown = || Error::UnknownBody { name: name.to_owned(), hint: String::new() };
        let nature = self.kind(name).or_else(|| is_later.then(|| self.expected().kinds.get(name).copied())?);
        nature.ok_or_else(|| self.world.register.find(name).err().unwrap_or_else(unknown))
    }

    /// One for a later frame is checked as far as it can be now, and changes nothing.
    pub fn check(&mut self, command: &mut Command, is_later: bool) -> Result<(), Error> {
        let is_to_come = |at: &f64| self.world.rules.scene.frame_at(*at) >= self.world.frame;
        let at = command.at.filter(is_to_come).unwrap_or(self.world.time());
        match &mut command.kind {
            CommandKind::Add(body) => {
                let label = body.label(self.next_id as usize);
                self.add(body, is_later).map_err(|error| error.in_item(label, &[]))?;
            }
            CommandKind::Act(name, action) => {
                let is_own = |(world, id)| world == self.world.identity && self.world.register.get(id).is_some();
                if command.handle.is_some_and(|handle| !is_own(handle) || self.names.contains_key(name)) {
                    return Err(Error::StaleHandle { name: name.clone() });
                }
                let nature = self.find(name, is_later)?;
                let locate = |error: InputError| error.in_item(format!("action on {name:?}"), &[]);
                action.check(nature, at, &self.rules.materials).map_err(locate)?;
                if !is_later {
                    self.act(name, action).map_err(locate)?;
                }
            }
            CommandKind::Freeze(region) => region.check().map_err(|error| error.in_field("freeze"))?,
            CommandKind::Thaw(region) => region.check().map_err(|error| error.in_field("thaw"))?,
            CommandKind::Link(link) => {
                let label = link.label(self.next_link as usize);
                self.link(link, is_later).map_err(|error| error.in_item(label, &[]))?;
            }
            CommandKind::Unlink(name) => {
                self.find_link(name, is_later).map_err(|error| error.in_field("unlink"))?;
                self.links.extend((!is_later).then(|| (name.clone(), None)));
            }
            CommandKind::SetMotor(name, motor) => {
                let link = self.find_link(name, is_later).and_then(|link| link.driven(*motor));
                link.map_err(|error| error.in_field("set_motor"))?;
            }
            kind @ (CommandKind::DefineMaterial(..) | CommandKind::DefinePair(_) | CommandKind::Wind(_)) => {
                if let Some(rules) = self.rules.after(kind)?.filter(|_| !is_later) {
                    self.rules = Cow::Owned(rules);
                }
            }
        }
        Ok(())
    }

    /// It gives the body a name if it has none.
    fn add(&mut self, body: &mut Body, is_later: bool) -> Result<(), InputError> {
        body.blueprint(&self.rules)?;
        let count = if is_later { self.expected().count } else { self.bodies };
        if count >= self.world.max_bodies || self.next_id == OUTSIDE {
            return Err(InputError::new(format!("this world holds at most {} bodies", self.world.max_bodies)));
        }
        if is_later {
            self.expected().add(body);
            return Ok(());
        }
        let name = body.name.get_or_insert_with(|| free_name("body", self.next_id, |name| self.kind(name).is_some()));
        if self.kind(name).is_some() {
            return Err(InputError::new("another body has this name").in_field("name"));
        }
        self.hands.insert(name.clone(), BTreeSet::new());
        self.names.insert(name.clone(), Some(Nature::of(body)));
        (self.bodies, self.next_id) = (self.bodies + 1, self.next_id + 1);
        Ok(())
    }

    /// The link of this name, unless it or one of its bodies has been removed.
    fn present_link(&self, name: &str) -> Option<&Link> {
        let old =
            || self.world.link_named(name).filter(|link| link.bodies.iter().all(|body| !self.names.contains_key(body)));
        self.links.get(name).map_or_else(old, Option::as_ref)
    }

    fn find_link(&mut self, name: &str, is_later: bool) -> Result<Link, InputError> {
        let link =
            self.present_link(name).cloned().or_else(|| is_later.then(|| self.expected().links.get(name).cloned())?);
        link.ok_or_else(|| self.world.no_such_link(name))
    }

    /// It gives the link a name if it has none.
    fn link(&mut self, link: &mut Link, is_later: bool) -> Result<(), InputError> {
        link.check(|name| self.find(name, is_later).map_err(|error| InputError::new(error.to_string())))?;
        if is_later {
            self.expected().links.extend(link.name.clone().map(|name| (name, link.clone())));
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
        tally.add(link, [self.world.register.links.len(), self.world.max_links], |name| {
            is_dynamic(name).then(|| self.world.links_on(name))
        })?;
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
            for link in self.links.values_mut() {
                link.take_if(|link| link.bodies.iter().any(|body| body == name));
            }
            self.bodies -= 1;
        }
        Ok(())
    }
}
