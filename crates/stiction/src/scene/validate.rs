//! Checking a whole scene.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use super::{Body, BodyKind, CommandKind, Known, Link, LinkTally, Nature, Routine, Rules, Scene, check, free_name};
use crate::error::{InputError, hint};
use crate::limits::{MAX_BODIES, MAX_GRAVITY, MAX_LINKS, MAX_SECONDS, MAX_SPEED, RATE, TEMPERATURE};

/// Each name's nature, and whether its body has been added yet.
type Named<'a> = HashMap<&'a str, (Nature, bool)>;

/// The links that there are by then.
#[derive(Default)]
struct Links<'a> {
    named: HashMap<String, Cow<'a, Link>>,
    added: usize,
    tally: LinkTally,
}

impl<'a> Links<'a> {
    fn add(&mut self, link: &'a Link, bodies: &Named<'_>) -> Result<(), InputError> {
        link.check(|name| match bodies.get(name) {
            Some((nature, true)) => Ok(*nature),
            Some(_) => Err(InputError::new(format!("{name:?} is added only later"))),
            None => {
                Err(InputError::new(format!("there is no body named {name:?}{}", hint(name, bodies.keys().copied()))))
            }
        })?;
        self.tally.add(link, [0, MAX_LINKS], |name| (bodies[name].0.kind == BodyKind::Dynamic).then_some(0))?;
        let name = link
            .name
            .clone()
            .unwrap_or_else(|| free_name("link", self.added as u32, |name| self.named.contains_key(name)));
        self.added += 1;
        self.named
            .insert(name, Cow::Borrowed(link))
            .map_or(Ok(()), |_| check::fault("name", "another link has this name"))
    }

    fn find(&self, name: &str) -> Result<Link, InputError> {
        let near = || hint(name, self.named.keys().map(String::as_str));
        self.named
            .get(name)
            .map(|link| Link::clone(link))
            .ok_or_else(|| InputError::new(format!("there is no link named {name:?} by then{}", near())))
    }
}

impl Known for (&Named<'_>, &Links<'_>) {
    fn body(&mut self, name: &str) -> Result<Nature, InputError> {
        let missing =
            || InputError::new(format!("there is no body named {name:?}{}", hint(name, self.0.keys().copied())));
        self.0.get(name).map(|(nature, _)| *nature).ok_or_else(missing)
    }

    fn link(&mut self, name: &str) -> Result<Link, InputError> {
        self.1.find(name)
    }
}

impl Scene {
    pub(crate) fn validate(&self) -> Result<(), InputError> {
        let world = |error: InputError| error.in_item("world", &[&"world"]);
        check::vector("gravity", self.gravity, MAX_GRAVITY).map_err(world)?;
        check::within("rate", self.rate, &RATE).map_err(world)?;
        check::vector("wind", self.wind, MAX_SPEED).map_err(world)?;
        check::kept_frames(self.kept_frames).map_err(world)?;
        if let Some(air) = self.climate {
            check::within("air_temperature", air.temperature, &TEMPERATURE).map_err(world)?;
            check::within("cooling", air.cooling, &(0.0..=1e9)).map_err(world)?;
        }
        check::within("seconds", self.seconds.unwrap_or(0.0), &(0.0..=MAX_SECONDS))?;
        self.check_splits()?;
        let (mut rules, mut named) = (self.rules()?, Named::new());
        for (index, body) in self.bodies.iter().enumerate() {
            let locate = |error: InputError| error.in_item(body.label(index), &[&"bodies", &self.listed(index, 0)]);
            body.blueprint(&rules).map_err(locate)?;
            enrol(&mut named, body, index, true).map_err(locate)?;
        }
        let later = self.timeline.iter().enumerate().filter_map(|(index, (_, kind))| match kind {
            CommandKind::Add(body) => Some((index, body)),
            _ => None,
        });
        for (count, (index, body)) in (self.bodies.len()..).zip(later) {
            enrol(&mut named, body, count, false)
                .map_err(|error| error.in_item(body.label(index), &[&"actions", &self.listed(index, 2), &"add"]))?;
        }
        let mut links = Links::default();
        for (index, link) in self.links.iter().enumerate() {
            links
                .add(link, &named)
                .map_err(|error| error.in_item(link.label(index), &[&"links", &self.listed(index, 1)]))?;
        }
        let mut order: Vec<usize> = (0..self.timeline.len()).collect();
        order.sort_by_key(|index| self.frame_at(self.timeline[*index].0));
        let mut hands = HashSet::new();
        let routines = self.timeline.iter().filter_map(|(at, kind)| match kind {
            CommandKind::Routine(routine) => Some((*at, &**routine)),
            _ => None,
        });
        let routines: Vec<(f64, &Routine)> = routines.collect();
        order.into_iter().try_for_each(|index| {
            self.enrol_supplied(index, &routines, &mut named);
            self.validate_command(index, &mut rules, &mut named, &mut hands, &mut links)
        })
    }

    /// The place in its file of an item of one of the lists that are [`Self::imported`] into. A model's has none.
    fn listed(&self, index: usize, list: usize) -> usize {
        index.checked_sub(self.imported[list]).unwrap_or(usize::MAX)
    }

    /// Takes the names in a command that `routines` give. Such a body can be named from the frame after it is added.
    fn enrol_supplied<'a>(&'a self, index: usize, routines: &[(f64, &Routine)], named: &mut Named<'a>) {
        let (at, names) = match &self.timeline[index] {
            (at, CommandKind::Act(name, _)) => (at, std::slice::from_ref(name)),
            (at, CommandKind::Link(link)) => (at, &link.bodies[..]),
            _ => return,
        };
        for name in names {
            let supply = || routines.iter().find_map(|(start, routine)| routine.time_of_adding(name, *start));
            if let Some((time, nature)) = (!named.contains_key(name.as_str())).then(supply).flatten() {
                named.insert(name, (nature, self.frame_at(time) < self.frame_at(*at)));
            }
        }
    }

    /// `hands` are those that hold a body by then, each with that body's name.
    fn validate_command<'a>(
        &'a self,
        index: usize,
        rules: &mut Rules,
        named: &mut Named<'a>,
        hands: &mut HashSet<(&'a str, &'a str)>,
        links: &mut Links<'a>,
    ) -> Result<(), InputError> {
        let (at, kind) = &self.timeline[index];
        let label = || match kind {
            CommandKind::Act(name, _) => format!("action on {name:?}"),
            CommandKind::Add(body) => body.label(index),
            _ => format!("action {}", index + 1),
        };
        let locate = |error: InputError| error.in_item(label(), &[&"actions", &self.listed(index, 2)]);
        check::within("at", *at, &(0.0..=MAX_SECONDS)).map_err(locate)?;
        match kind {
            CommandKind::Add(body) => {
                body.blueprint(rules)
                    .map_err(|error| error.in_item(label(), &[&"actions", &self.listed(index, 2), &"add"]))?;
                named.extend(body.name.as_deref().map(|name| (name, (Nature::of(body), true))));
            }
            CommandKind::Act(name, action) => {
                let Some(&(nature, is_added)) = named.get(name.as_str()) else {
                    let message = format!("there is no body named {name:?}{}", hint(name, named.keys().copied()));
                    return check::fault("body", message).map_err(locate);
                };
                if !is_added {
                    return check::fault("at", "the body is added only later").map_err(locate);
                }
                action.check(nature, *at, &rules.materials).map_err(locate)?;
                let Some(hand) = action.hand.as_deref() else { return Ok(()) };
                hands.extend(action.grab.as_ref().map(|_| (name.as_str(), hand)));
                if !hands.contains(&(name.as_str(), hand)) {
                    return check::fault("hand", format!("{hand:?} does not hold the body by then")).map_err(locate);
                }
            }
            CommandKind::Freeze(region) => region.check().map_err(|error| locate(error.in_field("freeze")))?,
            CommandKind::Thaw(region) => region.check().map_err(|error| locate(error.in_field("thaw")))?,
            CommandKind::Link(link) => links.add(link, named).map_err(|error| locate(error.in_field("link")))?,
            CommandKind::Unlink(name) => {
                links.tally.remove(&links.find(name).map_err(|error| locate(error.in_field("unlink")))?);
                links.named.remove(name);
            }
            CommandKind::Drive(drive) => {
                let driven = links.find(&drive.link).and_then(|link| link.driven(drive));
                links.named.insert(
                    drive.link.clone(),
                    Cow::Owned(driven.map_err(|error| locate(error.in_field(drive.verb())))?),
                );
            }
            CommandKind::Routine(routine) => routine.check(rules, *at, &mut (&*named, &*links)).map_err(locate)?,
            CommandKind::Cancel(_) => return check::fault("cancel", "is for a world that runs").map_err(locate),
            CommandKind::DefineMaterial(..) | CommandKind::DefinePair(_) | CommandKind::Wind(_) => {
                if let Some(changed) = rules.after(kind).map_err(locate)? {
                    *rules = changed;
                }
            }
        }
        Ok(())
    }
}

/// Takes the name of the body that has `count` before it.
fn enrol<'a>(named: &mut Named<'a>, body: &'a Body, count: usize, is_added: bool) -> Result<(), InputError> {
    if count == MAX_BODIES {
        return Err(InputError::new(format!("a world holds at most {MAX_BODIES} bodies")));
    }
    match body.name.as_deref().and_then(|name| named.insert(name, (Nature::of(body), is_added))) {
        Some(_) => check::fault("name", "another body has this name"),
        None => Ok(()),
    }
}
