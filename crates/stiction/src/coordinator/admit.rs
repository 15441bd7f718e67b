//! Admitting commands: a batch is checked whole, and then held until its frame starts.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};

use tracing::warn;

use super::TARGET;
use super::members::free_name;
use super::world::World;
use crate::error::{Error, InputError};
use crate::limits::{MAX_COMMANDS, MAX_HANDS, MAX_LATER_COMMANDS};
use crate::mail::{Id, OUTSIDE};
use crate::scene::{Action, Body, BodyKind, Command, Cue, Rules};

/// An admitted command, with the time that it was asked for and the body that it acts on.
#[derive(Clone)]
pub(super) struct Pending {
    pub at: f64,
    pub body: Option<Id>,
    pub cue: Cue,
}

/// The world as it would be after the commands checked so far.
struct Rehearsal<'a> {
    world: &'a World,
    rules: Cow<'a, Rules>,
    /// The kind of each body that they add, and None for each that they remove.
    names: HashMap<String, Option<BodyKind>>,
    hands: HashMap<String, BTreeSet<String>>,
    bodies: usize,
    next_id: Id,
    /// Made when first needed, since that reads every command that waits.
    expected: Option<Expected>,
}

/// The bodies that commands for later frames will add.
#[derive(Default)]
struct Expected {
    count: usize,
    kinds: HashMap<String, BodyKind>,
}

impl Expected {
    fn add(&mut self, body: &Body) {
        self.count += 1;
        self.kinds.extend(body.name.clone().map(|name| (name, body.kind)));
    }
}

impl Rehearsal<'_> {
    fn kind(&self, name: &str) -> Option<BodyKind> {
        self.names.get(name).copied().unwrap_or_else(|| self.world.register.named(name).map(|body| body.kind()))
    }

    fn expected(&mut self) -> &mut Expected {
        self.expected.get_or_insert_with(|| {
            let mut expected = Expected::default();
            for (_, cue) in self.world.timeline.values().flatten() {
                if let Cue::Add(body) = cue {
                    expected.add(body);
                }
            }
            expected
        })
    }

    /// One for a later frame is checked as far as it can be now, and changes nothing.
    fn check(&mut self, command: &mut Command, is_later: bool) -> Result<(), Error> {
        let is_to_come = |at: &f64| self.world.rules.scene.frame_at(*at) >= self.world.frame;
        let at = command.at.filter(is_to_come).unwrap_or(self.world.time());
        match &mut command.cue {
            Cue::Add(body) => {
                let label = body.label(self.next_id as usize);
                self.add(body, is_later).map_err(|error| error.in_item(label, &[]))?;
            }
            Cue::Act(name, action) => {
                let is_own = |(world, id)| world == self.world.identity && self.world.register.get(id).is_some();
                if command.handle.is_some_and(|handle| !is_own(handle) || self.names.contains_key(name)) {
                    return Err(Error::StaleHandle { name: name.clone() });
                }
                let unknown = || Error::UnknownBody { name: name.clone(), hint: String::new() };
                let kind = self.kind(name).or_else(|| is_later.then(|| self.expected().kinds.get(name).copied())?);
                let kind = kind.ok_or_else(|| self.world.register.find(name).err().unwrap_or_else(unknown))?;
                let locate = |error: InputError| error.in_item(format!("action on {name:?}"), &[]);
                action.check(kind, at, &self.rules.materials).map_err(locate)?;
                if !is_later {
                    self.act(name, action).map_err(locate)?;
                }
            }
            Cue::Freeze(region) => region.check().map_err(|error| error.in_field("freeze"))?,
            Cue::Thaw(region) => region.check().map_err(|error| error.in_field("thaw"))?,
            cue @ (Cue::DefineMaterial(..) | Cue::DefinePair(_)) => {
                if let Some(rules) = self.rules.after(cue)?.filter(|_| !is_later) {
                    self.rules = Cow::Owned(rules);
                }
            }
        }
        Ok(())
    }

    /// It gives the body a name if it has none.
    fn add(&mut self, body: &mut Body, is_later: bool) -> Result<(), InputError> {
        body.blueprint(&self.rules.materials)?;
        let count = if is_later { self.expected().count } else { self.bodies };
        if count >= self.world.max_bodies || self.next_id == OUTSIDE {
            return Err(InputError::new(format!("this world holds at most {} bodies", self.world.max_bodies)));
        }
        if is_later {
            self.expected().add(body);
            return Ok(());
        }
        let name = body.name.get_or_insert_with(|| free_name(self.next_id, |name| self.kind(name).is_some()));
        if self.kind(name).is_some() {
            return Err(InputError::new("another body has this name").in_field("name"));
        }
        self.hands.insert(name.clone(), BTreeSet::new());
        self.names.insert(name.clone(), Some(body.kind));
        (self.bodies, self.next_id) = (self.bodies + 1, self.next_id + 1);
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
            self.bodies -= 1;
        }
        Ok(())
    }
}

impl World {
    /// Admits commands from outside, all or none. Returns the number of the last frame that any of them is for, and the
    /// bodies added.
    pub fn admit(&mut self, commands: Vec<Command>) -> Result<(u64, Vec<Id>), Error> {
        commands.iter().try_for_each(Command::check_time)?;
        commands.iter().try_for_each(|command| self.check_owner(command))?;
        let later = commands.iter().filter(|command| self.frame_of(command) > self.frame).count();
        let adds = commands.iter().filter(|command| matches!(command.cue, Cue::Add(_))).count();
        if self.pending.len() + commands.len().saturating_sub(later + adds) > MAX_COMMANDS {
            return Err(Error::QueueFull { limit: MAX_COMMANDS });
        }
        if later > 0 && self.later + later > MAX_LATER_COMMANDS {
            return Err(Error::QueueFull { limit: MAX_LATER_COMMANDS });
        }
        self.accept(commands, true)
    }

    /// Admits a command of the world's own. A body that has left is past acting on.
    pub fn follow(&mut self, command: Command, is_logged: bool) {
        if matches!(&command.cue, Cue::Act(name, _) if self.register.named(name).is_none()) {
            return;
        }
        match self.accept(vec![command], is_logged) {
            Ok(_) | Err(Error::StaleHandle { .. }) => {}
            Err(error) => warn!(target: TARGET, %error, "an action was skipped"),
        }
    }

    fn frame_of(&self, command: &Command) -> u64 {
        command.at.map_or(0, |at| self.rules.scene.frame_at(at)).max(self.frame)
    }

    fn accept(&mut self, mut commands: Vec<Command>, is_logged: bool) -> Result<(u64, Vec<Id>), Error> {
        let (rules, names, hands) = (Cow::Borrowed(&self.rules), HashMap::new(), HashMap::new());
        let mut rehearsal = Rehearsal {
            world: self,
            rules,
            names,
            hands,
            bodies: self.register.len(),
            next_id: self.next_id,
            expected: None,
        };
        for command in &mut commands {
            rehearsal.check(command, self.frame_of(command) > self.frame)?;
        }
        let (mut last, mut added) = (self.frame, Vec::new());
        for command in commands {
            if let Some(log) = self.log.as_mut().filter(|_| is_logged) {
                log.add_command(self.frame + 1, &command);
            }
            let (frame, at) = (self.frame_of(&command), command.at.unwrap_or(self.time()));
            last = last.max(frame);
            match command.cue {
                cue if frame > self.frame => self.schedule(at, cue),
                Cue::Add(body) => added.push(self.add(&body, body.name.as_deref().unwrap_or_default())?),
                Cue::Act(name, action) => self.hold_action(self.register.find(&name)?.id, at, name, action),
                cue => {
                    if let Some(rules) = self.rules.after(&cue)? {
                        self.rules = rules;
                    }
                    self.pending.push(Pending { at, body: None, cue });
                }
            }
        }
        Ok((last + 1, added))
    }

    pub fn schedule(&mut self, at: f64, cue: Cue) {
        self.timeline.entry(self.rules.scene.frame_at(at).max(self.frame)).or_default().push((at, cue));
        self.later += 1;
    }

    pub fn hold_action(&mut self, id: Id, at: f64, name: String, mut action: Box<Action>) {
        if let Some(target) = action.only_target() {
            // The latest wins, and takes the earlier one's place so that the queue does not grow.
            let places = self.targets.entry(id).or_default();
            let place = *places.entry(action.hand.clone()).or_insert(self.pending.len());
            if let Some(Pending { at: earlier_at, cue: Cue::Act(_, earlier), .. }) = self.pending.get_mut(place) {
                action.target = earlier.only_target().map(|earlier| Box::new(target.after(earlier)));
                (*earlier_at, *earlier) = (at, action);
                return;
            }
        } else {
            self.targets.remove(&id);
            self.note_hand(id, &action);
        }
        if action.removes {
            self.strike_off(id);
        }
        self.pending.push(Pending { at, body: Some(id), cue: Cue::Act(name, action) });
    }
}
