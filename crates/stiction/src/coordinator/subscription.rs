//! A stream of what changes in a world.

use std::sync::Arc;

use super::board::{Board, Unread};
use super::{BodyState, Event, Frame};
use crate::body::EventKind;
use crate::error::{Error, InputError};
use crate::scene::Region;

/// What a [`Subscription`] delivers. The default is every frame, for all of space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interest {
    pub(super) every: Option<u64>,
    region: Region,
}

impl Default for Interest {
    fn default() -> Self {
        Self::every(1)
    }
}

impl Interest {
    /// Each frame whose number is a multiple of `frames`, with the events since the last.
    pub fn every(frames: u64) -> Self {
        Self { every: Some(frames), region: Region::everywhere() }
    }

    /// Only the frames that have events.
    pub fn events() -> Self {
        Self { every: None, ..Self::default() }
    }

    /// Only the bodies whose bounding spheres reach into `region`, the events that they have while there, and all
    /// that enters or leaves a sensor among them.
    #[must_use]
    pub fn within(self, region: Region) -> Self {
        Self { region, ..self }
    }

    fn has_region(&self) -> bool {
        self.region != Region::everywhere()
    }

    pub(super) fn check(&self) -> Result<(), InputError> {
        if self.every == Some(0) {
            return Err(InputError::new("must be at least 1").in_field("every"));
        }
        self.region.check().map_err(|error| error.in_field("region"))
    }
}

fn shows(region: &Region, body: &BodyState) -> bool {
    region.reaches(body.centre(), body.template.solid.radius())
}

/// See [`crate::Coordinator::subscribe`]. It does not keep its world alive.
pub struct Subscription {
    board: Arc<Board>,
    key: u64,
    interest: Interest,
    /// The world as it was on subscribing, until that is delivered.
    first: Option<Frame>,
    /// The frame last delivered, and the region that it was cut to.
    shown: Option<(Frame, Region)>,
    gathered: Unread,
    events_seen: u64,
}

impl Subscription {
    pub(super) fn new(board: Arc<Board>, interest: Interest, first: Frame) -> Self {
        let (key, events_seen) = board.feed.join(interest.every, interest.has_region());
        Self { board, key, interest, first: Some(first), shown: None, gathered: Unread::default(), events_seen }
    }

    /// Waits for the next update. The first has every body, and comes at once.
    ///
    /// One that has fallen past the world's [backlog](crate::Builder::backlog) goes straight to the newest frame, and
    /// its update says what it missed. It is cancel-safe, and gives the world's error once that has ended.
    pub async fn next(&mut self) -> Result<Update, Error> {
        self.wait(false).await
    }

    /// As [`Self::next`], but it always goes to the newest frame, for a reader that only draws the present.
    pub async fn latest(&mut self) -> Result<Update, Error> {
        self.wait(true).await
    }

    /// Looks at another region from the next update on.
    pub fn set_region(&mut self, region: Region) -> Result<(), Error> {
        let interest = self.interest.within(region);
        interest.check()?;
        self.interest = interest;
        self.board.feed.set_has_region(self.key, interest.has_region());
        Ok(())
    }

    async fn wait(&mut self, skips: bool) -> Result<Update, Error> {
        let board = self.board.clone();
        let mut signal = board.feed.signal.subscribe();
        loop {
            let fate = board.fate();
            if let Some(frame) = self.first.take().or_else(|| self.next_frame(skips)) {
                return Ok(self.deliver(frame));
            }
            fate.map_or(Ok(()), Err)?;
            tokio::select! {
                biased;
                _ = signal.changed() => {}
                _ = board.ended(|_| true) => {}
            }
        }
    }

    fn next_frame(&mut self, mut skips: bool) -> Option<Frame> {
        let (shown, _) = self.shown.as_ref()?;
        let (since, rewinds, mut is_due) = (shown.number, shown.rewinds(), false);
        loop {
            let (entry, is_newest, has_lagged) = self.board.feed.next(self.key)?;
            let frame = &entry.frame;
            self.gathered.missed += entry.events_before - self.events_seen;
            self.events_seen = entry.events_before + frame.events.len() as u64;
            // A body that has left is nowhere, and its last events go to all.
            let is_shown =
                |name: &str| frame.register.named(name).is_none_or(|body| shows(&self.interest.region, body));
            let is_of_a_sensor = |event: &Event| matches!(event.kind, EventKind::Entered | EventKind::Exited);
            let is_near =
                |event: &Event| is_shown(&event.body) || is_of_a_sensor(event) && event.other().is_some_and(is_shown);
            let is_rewound = frame.rewinds() > rewinds;
            let is_wanted =
                |event: &&Event| (is_rewound || event.frame > since) && (!self.interest.has_region() || is_near(event));
            frame.events.iter().filter(is_wanted).for_each(|event| self.gathered.add(event.clone()));
            let has_news = !self.gathered.events.is_empty() || self.gathered.missed > 0;
            is_due |= is_rewound || self.interest.every.map_or(has_news, |every| frame.number / every > since / every);
            skips |= has_lagged;
            if is_due && (is_newest || !skips) {
                return Some(Frame { events: Vec::new(), register: frame.register.clone(), ..*frame });
            }
        }
    }

    fn deliver(&mut self, frame: Frame) -> Update {
        let before = self.shown.replace((frame.clone(), self.interest.region));
        let due =
            |(before, every): (&(Frame, Region), u64)| (frame.number / every).saturating_sub(before.0.number / every);
        let missed_frames = before.as_ref().zip(self.interest.every).map_or(0, due).saturating_sub(1);
        let Unread { events, missed } = std::mem::take(&mut self.gathered);
        Update {
            frame: Frame { events, events_missed: missed, ..frame },
            region: self.interest.region,
            before,
            missed_frames,
        }
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        self.board.feed.leave(self.key);
    }
}

impl std::fmt::Debug for Subscription {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Subscription").field("interest", &self.interest).finish_non_exhaustive()
    }
}

/// How a subscriber's view differs from its last update, however many frames lie between.
#[derive(Clone, Debug)]
pub struct Update {
    frame: Frame,
    region: Region,
    before: Option<(Frame, Region)>,
    missed_frames: u64,
}

/// The bodies in `view` that are not in `other` as they are now.
fn differences<'a>(
    view: (&'a Frame, &'a Region),
    other: Option<(&'a Frame, &'a Region)>,
    is_alike: impl Fn(&BodyState, &BodyState) -> bool,
) -> impl Iterator<Item = &'a BodyState> {
    let alike = other.filter(|(_, region)| *region == view.1);
    let some = alike.into_iter().flat_map(move |(other, _)| view.0.register.apart_from(&other.register));
    let all = view.0.bodies().take(if alike.is_some() { 0 } else { usize::MAX });
    some.chain(all).filter(move |body| {
        let counterpart = other.and_then(|(frame, region)| {
            frame.register.get(body.id).filter(|old| old.name == body.name && shows(region, old))
        });
        shows(view.1, body) && !counterpart.is_some_and(|counterpart| is_alike(body, counterpart))
    })
}

impl Update {
    /// The whole world at that frame. Its events are this subscriber's since its last update.
    pub fn frame(&self) -> &Frame {
        &self.frame
    }

    /// The number of the frame that it differs from. None for the first update.
    pub fn since(&self) -> Option<u64> {
        self.before.as_ref().map(|(frame, _)| frame.number)
    }

    /// Whether the world has been [rewound](crate::Coordinator::rewind) since the last update. The differences still lead from that one.
    pub fn is_rewound(&self) -> bool {
        self.before.as_ref().is_some_and(|(frame, _)| frame.rewinds() != self.frame.rewinds())
    }

    /// How many frames that the subscriber asked for were passed over. [`Frame::events_missed`] counts lost events.
    pub fn missed_frames(&self) -> u64 {
        self.missed_frames
    }

    fn before(&self) -> Option<(&Frame, &Region)> {
        self.before.as_ref().map(|(frame, region)| (frame, region))
    }

    /// The bodies in view whose motion, loads or material have changed, and those that are new to it.
    pub fn changed(&self) -> impl Iterator<Item = &BodyState> {
        let is_alike = |now: &BodyState, old: &BodyState| {
            Arc::ptr_eq(&now.state, &old.state) && Arc::ptr_eq(&now.template, &old.template)
        };
        differences((&self.frame, &self.region), self.before(), is_alike)
    }

    /// Those of [`Self::changed`] that are new to the view or of a new material, and so need describing.
    pub fn appeared(&self) -> impl Iterator<Item = &BodyState> {
        differences((&self.frame, &self.region), self.before(), |now, old| Arc::ptr_eq(&now.template, &old.template))
    }

    /// The bodies that have left the view or the world, as they were last shown.
    pub fn gone(&self) -> impl Iterator<Item = &BodyState> {
        self.before().into_iter().flat_map(|before| differences(before, Some((&self.frame, &self.region)), |_, _| true))
    }
}
