//! How one sight of a world differs from another.
//!
//! The engine's own updates follow frames alone. A client is also shown bodies that come and go in a pause.

use std::cmp::Ordering;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use stiction::{BodyState, Frame, LinkState};

use super::view::{Extent, View};
use crate::json::{ContactRow, Motion};
use crate::link::{PullRow, ends};

/// Tells a frame from all others since its world was last rewound, without comparing them.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stamp {
    /// As it was when it had just run.
    Published(u64),
    /// Between frames bodies only come and go, and a new one has the highest number, so these fix which there are.
    Read { frame: u64, bodies: usize, highest: Option<u32> },
    /// A motor can change between frames with no sign, so each reading of a world with links has its own number.
    Linked(u64),
}

/// A frame as one view shows it.
#[derive(Clone)]
pub(super) struct Sight {
    pub frame: Frame,
    pub stamp: Stamp,
    pub view: View,
}

/// A contact, with the numbers of its bodies.
pub(super) type Edge<'a> = ([u32; 2], ContactRow<'a>);

#[derive(Default)]
pub(super) struct Difference<'a> {
    /// New to the view, or of a new material or belt speed. Each is in `changed` too.
    pub appeared: Vec<&'a BodyState>,
    pub changed: Vec<&'a BodyState>,
    pub gone: Vec<&'a BodyState>,
    pub contacts: Vec<Edge<'a>>,
    pub parted: Vec<Edge<'a>>,
    /// New to the view, or with a new motor.
    pub linked: Vec<LinkState<'a>>,
    pub unlinked: Vec<&'a str>,
    /// All of them, if any has changed.
    pub pulls: Option<Vec<PullRow<'a>>>,
}

/// A frame that came later has a greater one.
pub(super) fn age(frame: &Frame) -> (u64, u64) {
    (frame.rewinds(), frame.number())
}

impl Sight {
    pub fn published(frame: Frame, view: View) -> Self {
        Self { stamp: Stamp::Published(frame.number()), frame, view }
    }

    pub fn read(frame: Frame, view: View) -> Self {
        static READINGS: AtomicU64 = AtomicU64::new(0);
        let (bodies, highest) = (frame.bodies().len(), frame.bodies().last().map(BodyState::number));
        let stamp = match frame.links().len() {
            0 => Stamp::Read { frame: frame.number(), bodies, highest },
            _ => Stamp::Linked(READINGS.fetch_add(1, Relaxed)),
        };
        Self { stamp, frame, view }
    }

    pub fn key(&self) -> (u64, Stamp, View) {
        (self.frame.rewinds(), self.stamp, self.view)
    }

    /// Whether each number that both have names the same body or link. After a rewind, another may have been given it.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let is_same = |(_, own, theirs): (u32, Option<&str>, Option<&str>)| {
            own.zip(theirs).is_none_or(|(own, theirs)| own == theirs)
        };
        let [bodies, their_bodies] =
            [self, other].map(|sight| sight.bodies().map(|(number, body)| (number, body.name())));
        let [links, their_links] = [self, other].map(|sight| sight.links().map(|(number, link)| (number, link.name())));
        self.frame.rewinds() == other.frame.rewinds()
            || merge(bodies, their_bodies).chain(merge(links, their_links)).all(is_same)
    }

    fn bodies(&self) -> impl Iterator<Item = (u32, &BodyState)> {
        let shown = self.frame.bodies().take_while(|_| self.view.bodies).filter(|body| self.view.region.shows(body));
        shown.map(|body| (body.number(), body))
    }

    fn shows(&self, name: &str) -> bool {
        matches!(self.view.region, Extent::All(_))
            || self.frame.body(name).is_ok_and(|body| self.view.region.shows(body))
    }

    /// Those with all their bodies in view.
    fn links(&self) -> impl Iterator<Item = (u32, LinkState<'_>)> {
        let all = self.frame.links().take_while(|_| self.view.bodies);
        all.filter(|link| ends(link).all(|end| self.shows(end))).map(|link| (link.number(), link))
    }

    fn pulls(&self) -> Vec<PullRow<'_>> {
        let all = self.bodies().flat_map(|(_, body)| PullRow::on(&self.frame, body));
        all.filter(|pull| self.shows(pull.bodies[1])).collect()
    }

    /// Those with both bodies in view, in order of their numbers.
    fn edges(&self) -> Vec<Edge<'_>> {
        if !self.view.contacts {
            return Vec::new();
        }
        let number =
            |name: &str| self.frame.body(name).ok().filter(|body| self.view.region.shows(body)).map(BodyState::number);
        let rows = self.frame.contacts().map(ContactRow::of);
        let mut edges: Vec<_> =
            rows.filter_map(|row| Some(([number(row.bodies[0])?, number(row.bodies[1])?], row))).collect();
        edges.sort_unstable_by_key(|(numbers, _)| *numbers);
        edges
    }
}

/// Goes through two lists that are in order of their keys, with each key's old and new value.
fn merge<Key: Ord + Copy, Value>(
    old: impl Iterator<Item = (Key, Value)>,
    new: impl Iterator<Item = (Key, Value)>,
) -> impl Iterator<Item = (Key, Option<Value>, Option<Value>)> {
    let (mut old, mut new) = (old.peekable(), new.peekable());
    std::iter::from_fn(move || {
        let order = match (old.peek(), new.peek()) {
            (Some(old), Some(new)) => old.0.cmp(&new.0),
            (Some(_), None) => Ordering::Less,
            (None, _) => Ordering::Greater,
        };
        let (old, new) = (old.next_if(|_| order.is_le()), new.next_if(|_| order.is_ge()));
        Some((old.as_ref().or(new.as_ref())?.0, old.map(|old| old.1), new.map(|new| new.1)))
    })
}

impl<'a> Difference<'a> {
    pub fn between(before: Option<&'a Sight>, now: &'a Sight) -> Self {
        let mut difference = Self::default();
        for (_, old, new) in merge(before.into_iter().flat_map(Sight::bodies), now.bodies()) {
            match (old, new) {
                // One that is added again after a rewind has a name of its own, and may have another shape.
                (Some(old), Some(new))
                    if std::ptr::eq(old.name(), new.name())
                        && old.material() == new.material()
                        && old.surface_velocity() == new.surface_velocity() =>
                {
                    difference.changed.extend((Motion::of(old) != Motion::of(new)).then_some(new));
                }
                (_, Some(new)) => {
                    difference.appeared.push(new);
                    difference.changed.push(new);
                }
                (old, None) => difference.gone.extend(old),
            }
        }
        for (numbers, old, new) in merge(before.into_iter().flat_map(Sight::edges), now.edges().into_iter()) {
            match new {
                Some(row) => difference.contacts.extend((old != new).then_some((numbers, row))),
                None => difference.parted.extend(old.map(|row| (numbers, row))),
            }
        }
        for (_, old, new) in merge(before.into_iter().flat_map(Sight::links), now.links()) {
            match (old, new) {
                // Frames share the very name of a link that has not changed, which spares comparing the rest.
                (Some(old), Some(new)) if std::ptr::eq(old.name(), new.name()) || old.to_link() == new.to_link() => {}
                (_, Some(new)) => difference.linked.push(new),
                (old, None) => difference.unlinked.extend(old.map(|old| old.name())),
            }
        }
        difference.pulls = Some(now.pulls()).filter(|pulls| *pulls != before.map(Sight::pulls).unwrap_or_default());
        difference
    }

    pub fn is_empty(&self) -> bool {
        self.changed.is_empty() && self.gone.is_empty() && self.contacts.is_empty() && self.parted.is_empty()
    }
}
