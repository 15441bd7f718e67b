//! A command that is carried out again and again: at an interval, or whenever a body enters a sensor.

use super::check::{self, fault};
use super::draw::{self, Dice};
use super::fields::{Fields, Read, data, entries, number, text, whole};
use super::read::Placed;
use super::tree::{Node, Value, is_keyword};
use super::write::{self, Table};
use super::{Action, BodyKind, Command, CommandKind, Link, Nature, Rules, read_command};
use crate::error::InputError;
use crate::limits::MAX_SECONDS;

const KEYS: [&str; 6] = ["every", "on_enter", "delay", "times", "seed", "done"];

/// How many draws are checked beforehand, besides the lowest and the highest. Any other that is refused is skipped.
const CHECKED_DRAWS: u64 = 8;

#[derive(Clone, Debug)]
enum Recipe {
    Fixed(CommandKind),
    /// An action's table, with ranges in it.
    Drawn(Node),
}

#[derive(Clone, Debug)]
pub(crate) struct Routine {
    recipe: Recipe,
    pub every: Option<f64>,
    pub sensor: Option<String>,
    pub delay: Option<f64>,
    times: Option<u64>,
    seed: u64,
    /// How often it has been carried out.
    pub done: u64,
}

/// What there is for a routine to name.
pub(crate) trait Known {
    fn body(&mut self, name: &str) -> Result<Nature, InputError>;
    fn link(&mut self, name: &str) -> Result<Link, InputError>;
}

impl Routine {
    fn of(recipe: Recipe) -> Self {
        Self { recipe, every: None, sensor: None, delay: None, times: None, seed: 0, done: 0 }
    }

    /// None for an action that has none of its keys.
    pub(super) fn read(fields: &Fields<'_>, placed: &Placed) -> Read<Option<Self>> {
        let is_own = |key: &str| KEYS.iter().any(|own| is_keyword(key, own));
        if !fields.0.iter().any(|(key, _)| is_own(key)) {
            return Ok(None);
        }
        let rest: Vec<_> = fields.0.iter().filter(|(key, _)| !is_own(key) && !is_keyword(key, "at")).cloned().collect();
        let (sensor, mut table) = (fields.get("on_enter", text)?, Node { value: Value::Table(rest), offset: None });
        let recipe = if draw::has_ranges(&mut table) {
            // As a snapshot will give it back, which is with no folder to find files in.
            let plain = Node::from_json(&data(&table)?.to_string()).map_err(|(message, _)| InputError::new(message))?;
            Recipe::Drawn(plain)
        } else {
            let mut placed = if table.child("add").is_some_and(|body| body.child("relative_to").is_some()) {
                placed.clone()
            } else {
                Placed::new()
            };
            Recipe::Fixed(read_command::once(&Fields(entries(&table)?), &mut placed, sensor.is_some())?)
        };
        let count = |key: &str| fields.get(key, |node| whole(node, "a whole number"));
        Ok(Some(Self {
            every: fields.get("every", number)?,
            sensor,
            delay: fields.get("delay", number)?,
            times: count("times")?,
            seed: count("seed")?.unwrap_or(0),
            done: count("done")?.unwrap_or(0),
            recipe,
        }))
    }

    pub(super) fn write(&self) -> Table {
        let Self { recipe, every, sensor, delay, times, seed, done } = self;
        let table = Table::default()
            .with("every", *every)
            .with("on_enter", sensor.as_deref())
            .with("delay", *delay)
            .with("times", *times)
            .with("seed", Some(*seed).filter(|seed| *seed > 0))
            .with("done", Some(*done).filter(|done| *done > 0));
        match recipe {
            Recipe::Fixed(kind) => table.and(write::command(None, kind)),
            Recipe::Drawn(node) => {
                let add = |table: Table, (key, value): &(String, Node)| table.with(key, data(value).ok());
                entries(node).unwrap_or_default().iter().fold(table, add)
            }
        }
    }

    pub fn is_over(&self) -> bool {
        self.times.is_some_and(|times| self.done >= times)
    }

    fn drawn(&self, dice: Dice) -> Result<CommandKind, InputError> {
        match &self.recipe {
            Recipe::Fixed(kind) => Ok(kind.clone()),
            Recipe::Drawn(table) => {
                let table = draw::fill(table, dice)?;
                read_command::once(&Fields(entries(&table)?), &mut Placed::new(), self.sensor.is_some())
            }
        }
    }

    /// Its next command, for the `entrant` of its sensor if it has one. The bodies that it adds are numbered from 1.
    pub fn next(&mut self, entrant: &str) -> Result<CommandKind, InputError> {
        let drawn = self.drawn(Dice::seeded(self.seed, self.done));
        self.done = self.done.saturating_add(1);
        Ok(match drawn? {
            CommandKind::Act(name, action) if name.is_empty() => CommandKind::Act(entrant.to_owned(), action),
            CommandKind::Add(mut body) => {
                body.name = body.name.map(|name| format!("{name}-{}", self.done));
                CommandKind::Add(body)
            }
            kind => kind,
        })
    }

    /// The earliest time at which it can add a body of this name, if it is next due `at` this time, and the nature of that body.
    pub fn time_of_adding(&self, name: &str, at: f64) -> Option<(f64, Nature)> {
        let (stem, count) = name.rsplit_once('-')?;
        let count: u64 = count.parse().ok().filter(|number: &u64| number.to_string() == count)?;
        let CommandKind::Add(body) = self.drawn(Dice::seeded(self.seed, count.checked_sub(1)?)).ok()? else {
            return None;
        };
        let nature = Nature::of(&body);
        let Some(own) = body.name else { return (stem == "body").then_some((at, nature)) };
        let before = (count - 1).checked_sub(self.done)?;
        let time = at + before as f64 * self.every.unwrap_or(0.0);
        (own == stem && self.times.is_none_or(|times| count <= times) && time <= MAX_SECONDS).then_some((time, nature))
    }

    /// For one that starts `at` this time.
    pub fn check(&self, rules: &Rules, at: f64, known: &mut impl Known) -> Result<(), InputError> {
        check::within("delay", self.delay.unwrap_or(0.0), &(0.0..=MAX_SECONDS))?;
        match (self.every, &self.sensor) {
            (Some(_), Some(_)) => return fault("every", "give either this or on_enter"),
            (None, None) => return fault("every", "is missing; times, seed and delay go with this or with on_enter"),
            (Some(_), None) if self.delay.is_some() => return fault("delay", "goes with on_enter; use at"),
            (Some(every), None) if check::within("every", every, &(0.0..=MAX_SECONDS))? * rules.scene.rate < 0.999 => {
                return fault("every", "must be at least a frame");
            }
            (None, Some(name)) if !known.body(name).map_err(|error| error.in_field("on_enter"))?.is_sensor => {
                return fault("on_enter", format!("{name:?} is not a sensor"));
            }
            _ => {}
        }
        let draws = if matches!(self.recipe, Recipe::Drawn(_)) { CHECKED_DRAWS } else { 0 };
        let seeded = (0..draws).map(|count| Dice::seeded(self.seed, count));
        [Dice::Loaded(0.0), Dice::Loaded(1.0)].into_iter().chain(seeded).try_for_each(|dice| {
            match self.drawn(dice)? {
                CommandKind::Add(body) => body.blueprint(rules).map(drop).map_err(|error| error.in_field("add")),
                CommandKind::Act(_, action) if action.until.is_some() => fault("until", "would pass; give a duration"),
                CommandKind::Act(name, action) if name.is_empty() && self.sensor.is_some() => {
                    let entrant =
                        Nature { kind: BodyKind::Dynamic, is_point: false, is_sensor: false, is_character: true };
                    action.check(entrant, at, &rules.materials)
                }
                CommandKind::Act(name, action) => {
                    action.check(known.body(&name).map_err(|error| error.in_field("body"))?, at, &rules.materials)
                }
                CommandKind::Drive(drive) => known
                    .link(&drive.link)
                    .and_then(|link| link.driven(&drive))
                    .map(drop)
                    .map_err(|error| error.in_field(drive.verb())),
                CommandKind::Unlink(name) => known.link(&name).map(drop).map_err(|error| error.in_field("unlink")),
                CommandKind::Freeze(region) | CommandKind::Thaw(region) => region.check(),
                CommandKind::Link(_) => fault("link", "cannot go with every or on_enter"),
                CommandKind::Cancel(_) | CommandKind::Routine(_) => fault("cancel", "cannot go with every or on_enter"),
                kind => rules.after(&kind).map(drop),
            }
        })
    }
}

impl Command {
    fn into_routine(self, change: impl FnOnce(&mut Routine)) -> Self {
        let mut routine = match self.kind {
            CommandKind::Routine(routine) => routine,
            kind => Box::new(Routine::of(Recipe::Fixed(kind))),
        };
        change(&mut routine);
        Self { kind: CommandKind::Routine(routine), ..self }
    }

    /// Repeats it at this interval, until it is [cancelled](Self::cancel). A body that it adds as `name` is `name-1`, and so on.
    ///
    /// [`Self::from_json`] also takes seeded ranges in place of its values.
    #[must_use]
    pub fn every(self, seconds: f64) -> Self {
        self.into_routine(|routine| routine.every = Some(seconds))
    }

    /// Carries it out whenever a dynamic body enters the sensor of this name, until it is [cancelled](Self::cancel).
    #[must_use]
    pub fn on_enter(self, sensor: impl Into<String>) -> Self {
        self.into_routine(|routine| routine.sensor = Some(sensor.into()))
    }

    /// Acts on each dynamic body that enters the sensor of this name.
    pub fn act_on_entrants(sensor: impl Into<String>, action: Action) -> Self {
        Self::act("", action).on_enter(sensor)
    }

    /// Makes one that a sensor sets off wait this long.
    #[must_use]
    pub fn delay(self, seconds: f64) -> Self {
        self.into_routine(|routine| routine.delay = Some(seconds))
    }

    /// Ends one that repeats, or that a sensor sets off, after this many times.
    #[must_use]
    pub fn times(self, count: u64) -> Self {
        self.into_routine(|routine| routine.times = Some(count))
    }
}
