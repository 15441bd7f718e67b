//! How causes spread in one frame: each body's motion is shared among the causes that gave it momentum.
//!
//! A cause begins at an action, a motor or the wind. It crosses a contact or a link from a body that it moves or has just
//! reached, by as much as that force changed or drives the other body on. The strongest crossings come first, so a blow goes
//! through a whole pile within its frame. Gravity only adds to a motion, unless nothing else began that.

use std::collections::{BTreeMap, BinaryHeap, HashMap};

use glam::DVec3;
use smol_str::SmolStr;

use super::account::{Account, Entry, Touch};
use super::chain::{Acted, Chain, What};
use super::news::News;
use super::roots::Roots;
use super::{Method, Source};
use crate::LinkKind;
use crate::words::Deed;

/// An action that has no size, such as a set pose, weighs this many times all that came before it.
const OVERRIDING: f64 = 8.0;

/// What is left of a cause that is passed on by the jitter of relaxation.
const ECHO: f64 = 1e-3;

/// One body in the frame.
#[derive(Default)]
struct Bearer {
    /// The causes that it began the frame with, and those that have come since.
    old: Roots,
    fresh: Roots,
    /// Its greatest speed in the frame, and whether that is more than jitter.
    pace: f64,
    is_lively: bool,
    /// It began the frame with any speed, and with more than jitter.
    was_moving: bool,
    was_lively: bool,
    /// A cause begins at it.
    is_source: bool,
    /// The crossings from it that wait until it has a cause to pass on.
    waiting: Vec<usize>,
}

/// A way for causes to go from one body to another.
struct Crossing<'a> {
    from: &'a SmolStr,
    to: &'a SmolStr,
    /// In N·s.
    weight: f64,
    pull: Option<&'a Entry>,
}

impl Bearer {
    fn has_news(&self) -> bool {
        self.was_moving || self.fresh.total() > 0.0
    }

    /// The causes that it passes on, with their shares.
    fn shares(&self) -> Vec<(Chain, f64)> {
        let old = self.old.iter().filter(|root| self.was_moving && (self.was_lively || !root.chain.is_background()));
        let old = old.map(|root| (root, if self.is_lively { 1.0 } else { ECHO }));
        let all = old.chain(self.fresh.iter().map(|root| (root, 1.0)));
        let total = self.fresh.total() + if self.was_moving { self.old.total() } else { 0.0 };
        let passed = all.filter(|(root, _)| root.weight > 0.0 && (self.is_lively || !root.chain.is_background()));
        passed.map(|(root, left)| (Some(root.chain.clone()), left * root.weight / total)).collect()
    }
}

/// The part of a force and its moment that drives a body on, as a force.
fn driving(account: &Account, force: DVec3, moment: DVec3) -> f64 {
    let power = force.dot(account.end) + moment.dot(account.angular_velocity);
    if account.moves() { power / account.paces()[1] } else { 0.0 }
}

impl News<'_> {
    /// The causes of each body that gave an account, as the frame ends.
    pub fn spread(&self) -> HashMap<SmolStr, Roots> {
        let crossings: Vec<Crossing<'_>> =
            self.accounts.iter().flat_map(|(body, now)| self.crossings_to(body, now)).collect();
        let mut bearers = BTreeMap::new();
        for body in self.accounts.keys().chain(crossings.iter().map(|crossing| crossing.from)) {
            bearers.entry(body).or_insert_with(|| self.bearer(body));
        }
        // The bits of a positive number sort as it does.
        let entry = |place: usize| (crossings[place].weight.to_bits(), place);
        let mut open = BinaryHeap::new();
        for (place, crossing) in crossings.iter().enumerate() {
            match bearers.get_mut(crossing.from).filter(|sender| !sender.has_news()) {
                Some(sender) => sender.waiting.push(place),
                None => open.push(entry(place)),
            }
        }
        while let Some((_, place)) = open.pop() {
            let crossing @ Crossing { from, to, weight, .. } = &crossings[place];
            // A new body may have taken the name of one that was removed.
            let (removal, own) = (self.action(from, Acted::is_removal), &bearers[from]);
            let shares = if removal.is_some() { vec![(removal, 1.0)] } else { own.shares() };
            // Of two that move, each has changed the force between them by its share of their speeds.
            let paces = own.pace + bearers[to].pace;
            let weight = weight * if own.is_source || own.pace == 0.0 { 1.0 } else { own.pace / paces };
            let Some(recipient) = bearers.get_mut(to) else { continue };
            for (chain, share) in shares {
                // What began at a body comes back to it only as an echo.
                let Some(like) = chain.as_ref().filter(|chain| chain.is_background() || chain.root().body != **to)
                else {
                    continue;
                };
                recipient.fresh.add(like, weight * share, || self.step(to, self.crossed(crossing), &chain));
            }
            if recipient.has_news() {
                open.extend(recipient.waiting.drain(..).map(entry));
            }
        }
        let ended = |(body, now): (&SmolStr, &Account)| Some((body.clone(), Self::ended(now, bearers.remove(body)?)));
        self.accounts.iter().filter_map(ended).collect()
    }

    fn bearer(&self, body: &SmolStr) -> Bearer {
        let (Some(account), before) = (self.account(body), self.before(body)) else { return Bearer::default() };
        let old = before.map(|before| before.reasons.roots.clone()).unwrap_or_default();
        let (is_present, [start, end]) = (self.accounts.contains_key(body), account.paces());
        let pace = if is_present { start.max(end) } else { end };
        // A fixed or kinematic body has no momentum, and only the shares of its causes count.
        let (mut fresh, least) = (Roots::default(), (account.largest() / self.rate).max(f64::MIN_POSITIVE));
        if before.is_none() {
            let first = self.standing(body);
            let is_background = first.as_ref().is_some_and(|first| first.is_background());
            fresh.add_chain(first, (account.mass * pace).max(if is_background { 0.0 } else { least }));
        }
        let actions =
            self.actions.get(body).into_iter().flatten().filter(|action| action.has_size() && !action.is_push());
        for blow in actions {
            fresh.add_chain(self.step(body, What::Action(blow.clone()), &None), blow.weight(self.rate) / self.rate);
        }
        if let Some(deed) = self.deed(body) {
            let changed = |touch: &Touch| self.change(body, &touch.other).into_iter().sum::<DVec3>().length();
            let weight = match &deed.what {
                // Those that have a size count by that.
                What::Action(action) if action.has_size() => 0.0,
                What::Action(action) if action.deed == Deed::Material && account.mass > 0.0 => {
                    OVERRIDING * account.touches.iter().map(changed).sum::<f64>() / self.rate
                }
                _ => OVERRIDING * (old.total() + least),
            };
            fresh.add_chain(Some(deed).filter(|_| weight > 0.0), weight);
        }
        if is_present {
            self.add_drives(account, &mut fresh);
        }
        Bearer {
            is_source: !fresh.has_only_background(),
            is_lively: account.method != Method::Relaxed && pace > 0.0 || pace > account.jitter(),
            was_moving: before.is_some_and(|before| before.moves() || before.belt > 0.0),
            was_lively: before.is_none_or(|before| before.paces()[1] > before.jitter()),
            old,
            fresh,
            pace,
            waiting: Vec::new(),
        }
    }

    /// The pushes, motors, wind and walk that go on acting on it.
    fn add_drives(&self, now: &Account, fresh: &mut Roots) {
        // A character's soles hold it to its pace by as much as they could grip, though they need not.
        let grip: f64 = now.touches.iter().map(|touch| touch.static_friction * touch.normal.length()).sum();
        fresh.add_chain(now.walking.clone().filter(|_| grip > 0.0), grip / self.rate);
        for entry in &now.entries {
            let along = driving(now, entry.force, entry.moment);
            let (force, chain) = match entry.source {
                Source::Push | Source::Hand => {
                    (if now.moves() { along.abs() } else { entry.size() }, entry.action.clone())
                }
                Source::Air if now.wind > 0.0 && along > 0.0 => (along, entry.action.clone()),
                Source::Link(kind) if entry.drives() && now.moves() => {
                    // A motor works only as far as its two ends move on each other.
                    let velocity = |account: &Account| {
                        if matches!(kind, LinkKind::Hinge | LinkKind::Wheel) {
                            account.angular_velocity
                        } else {
                            account.end
                        }
                    };
                    let (own, theirs) = (velocity(now), self.account(&entry.other).map_or(DVec3::ZERO, velocity));
                    let power = entry.effort.dot(own - theirs).abs();
                    let least = if now.method == Method::Relaxed { now.jitter() * entry.effort.length() } else { 0.0 };
                    let is_driven_end = power > least && entry.effort.dot(own).abs() >= entry.effort.dot(theirs).abs();
                    (if is_driven_end { power / now.paces()[1] } else { 0.0 }, entry.action.clone())
                }
                _ => continue,
            };
            if force > 0.0 {
                fresh.add_chain(chain, force / self.rate);
            }
        }
    }

    fn crossings_to<'a>(&'a self, to: &'a SmolStr, now: &'a Account) -> Vec<Crossing<'a>> {
        let struck = now.entries.iter().filter(|entry| entry.source == Source::Impact).map(|entry| &entry.other);
        let touches = now.touches.iter().chain(self.before(to).into_iter().flat_map(|before| &before.touches));
        let mut touched: Vec<&SmolStr> = touches.map(|touch| &touch.other).chain(struck).collect();
        touched.sort_unstable();
        touched.dedup();
        let contacts = touched.into_iter().map(|from| {
            let [normal, friction] = self.change(to, from);
            let along = now
                .touch(from)
                .map_or(0.0, |touch| driving(now, touch.normal + touch.friction, touch.moments[0] + touch.moments[1]));
            Crossing { from, to, weight: (normal + friction).length().max(along) / self.rate, pull: None }
        });
        let pulls = now.pulls().filter(|pull| !pull.other.is_empty()).map(|pull| {
            let force = self.pull_change(to, pull).max(driving(now, pull.force, pull.moment));
            Crossing { from: &pull.other, to, weight: force / self.rate, pull: Some(pull) }
        });
        contacts.chain(pulls).filter(|crossing| crossing.weight > 0.0).collect()
    }

    fn crossed(&self, &Crossing { from, to, pull, .. }: &Crossing<'_>) -> What {
        if let Some(pull) = pull {
            return What::Pulled(Box::new(pull.clone()), None);
        }
        let before = self.before(to).and_then(|before| before.touch(from));
        let before = before.map_or(DVec3::ZERO, |touch| touch.normal + touch.friction);
        match (before + self.change(to, from).into_iter().sum::<DVec3>()).length() {
            force if force <= 1e-9 * before.length() => What::Parted(from.clone()),
            force if force < before.length() => What::Eased(from.clone(), force),
            force => What::Driven(from.clone(), force),
        }
    }

    fn ended(now: &Account, Bearer { mut old, fresh, was_moving, .. }: Bearer) -> Roots {
        if !was_moving && now.moves() {
            // It had come to rest, so something else has set it off.
            old.scale_background(0.0);
        } else if !fresh.has_only_background() && now.launch != DVec3::ZERO {
            // A fall explains no motion that another cause has turned aside, as a belt does.
            old.scale_background(now.launch.normalize().dot(now.end.normalize_or_zero()).max(0.0).powi(2));
        }
        // What it has lost of its motion, its old causes have lost.
        if now.mass > 0.0 {
            old.scale_to(old.total().min(now.mass * now.paces()[1].max(now.jitter())));
        }
        fresh.iter().for_each(|root| old.add_chain(Some(root.chain.clone()), root.weight));
        // One that has stopped remembers why it moved, as firmly as if it still crept.
        let remembered = old.total().min(now.mass * now.jitter());
        old.scale_to(if now.mass > 0.0 { remembered.max(now.mass * now.paces()[1]) } else { 1.0 });
        old
    }
}
