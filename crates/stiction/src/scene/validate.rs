//! Checking a whole scene.

use std::collections::{HashMap, HashSet};

use super::{Body, BodyKind, Cue, Rules, Scene, check};
use crate::error::{InputError, hint};
use crate::limits::{MAX_BODIES, MAX_GRAVITY, MAX_SECONDS, RATE};

/// Each name's kind, and whether its body has been added yet.
type Named<'a> = HashMap<&'a str, (BodyKind, bool)>;

impl Scene {
    pub(crate) fn validate(&self) -> Result<(), InputError> {
        let world = |error: InputError| error.in_item("world", &[&"world"]);
        check::vector("gravity", self.gravity, MAX_GRAVITY).map_err(world)?;
        check::within("rate", self.rate, &RATE).map_err(world)?;
        check::within("seconds", self.seconds.unwrap_or(0.0), &(0.0..=MAX_SECONDS))?;
        let (mut rules, mut named) = (self.rules()?, Named::new());
        for (index, body) in self.bodies.iter().enumerate() {
            let locate = |error: InputError| error.in_item(body.label(index), &[&"bodies", &index]);
            body.blueprint(&rules.materials).map_err(locate)?;
            enrol(&mut named, body, index, true).map_err(locate)?;
        }
        let later = self.timeline.iter().enumerate().filter_map(|(index, (_, cue))| match cue {
            Cue::Add(body) => Some((index, body)),
            _ => None,
        });
        for (count, (index, body)) in (self.bodies.len()..).zip(later) {
            enrol(&mut named, body, count, false)
                .map_err(|error| error.in_item(body.label(index), &[&"actions", &index, &"add"]))?;
        }
        let mut order: Vec<usize> = (0..self.timeline.len()).collect();
        order.sort_by_key(|index| self.frame_at(self.timeline[*index].0));
        let mut hands = HashSet::new();
        order.into_iter().try_for_each(|index| self.validate_cue(index, &mut rules, &mut named, &mut hands))
    }

    /// `hands` are those that hold a body by then, each with that body's name.
    fn validate_cue<'a>(
        &'a self,
        index: usize,
        rules: &mut Rules,
        named: &mut Named<'a>,
        hands: &mut HashSet<(&'a str, &'a str)>,
    ) -> Result<(), InputError> {
        let (at, cue) = &self.timeline[index];
        let label = || match cue {
            Cue::Act(name, _) => format!("action on {name:?}"),
            Cue::Add(body) => body.label(index),
            _ => format!("action {}", index + 1),
        };
        let locate = |error: InputError| error.in_item(label(), &[&"actions", &index]);
        check::within("at", *at, &(0.0..=MAX_SECONDS)).map_err(locate)?;
        match cue {
            Cue::Add(body) => {
                body.blueprint(&rules.materials)
                    .map_err(|error| error.in_item(label(), &[&"actions", &index, &"add"]))?;
                named.extend(body.name.as_deref().map(|name| (name, (body.kind, true))));
            }
            Cue::Act(name, action) => {
                let Some(&(kind, is_added)) = named.get(name.as_str()) else {
                    let message = format!("there is no body named {name:?}{}", hint(name, named.keys().copied()));
                    return check::fault("body", message).map_err(locate);
                };
                if !is_added {
                    return check::fault("at", "the body is added only later").map_err(locate);
                }
                action.check(kind, *at, &rules.materials).map_err(locate)?;
                let Some(hand) = action.hand.as_deref() else { return Ok(()) };
                hands.extend(action.grab.as_ref().map(|_| (name.as_str(), hand)));
                if !hands.contains(&(name.as_str(), hand)) {
                    return check::fault("hand", format!("{hand:?} does not hold the body by then")).map_err(locate);
                }
            }
            Cue::Freeze(region) => region.check().map_err(|error| locate(error.in_field("freeze")))?,
            Cue::Thaw(region) => region.check().map_err(|error| locate(error.in_field("thaw")))?,
            Cue::DefineMaterial(..) | Cue::DefinePair(_) => {
                if let Some(changed) = rules.after(cue).map_err(locate)? {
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
    match body.name.as_deref().and_then(|name| named.insert(name, (body.kind, is_added))) {
        Some(_) => check::fault("name", "another body has this name"),
        None => Ok(()),
    }
}
