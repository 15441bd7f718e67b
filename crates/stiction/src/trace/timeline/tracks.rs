//! Which track each event goes on, and which receipt ends which arrow.

use std::collections::{BTreeMap, HashMap, HashSet};

use smol_str::SmolStr;

use super::chrome::{Chrome, Details, End, Track};
use crate::trace::record::Record;
use crate::trace::text::Plain;
use crate::words::{Deed, Name};

/// Mail that has waited this many frames counts as unread, which bounds what is held.
const LONGEST_WAIT: u64 = 1024;

/// The frame, the sender, its count of envelopes, and the kind.
type Key = (u64, u64, u64, SmolStr);

struct Arrow {
    id: u64,
    /// The send, with the recipient as its body and the sender as the other.
    receipt: Box<Record>,
    track: Track,
}

struct World {
    coordinator: Track,
    tracks: HashMap<SmolStr, Track>,
    /// Sent and not yet read, oldest first.
    arrows: BTreeMap<Key, Arrow>,
    /// The bodies that leave in this frame.
    leaving: HashSet<SmolStr>,
    frame_start: Option<u64>,
}

/// A slice that has begun.
pub(super) struct WakeUp {
    record: Record,
    track: Track,
    start: u64,
}

pub(super) struct Tracks {
    pub chrome: Chrome,
    worlds: BTreeMap<u64, World>,
    /// Tracks and arrows so far, which numbers them across all worlds.
    tracks: u64,
    arrows: u64,
}

impl Tracks {
    pub fn new(chrome: Chrome) -> Self {
        Self { chrome, worlds: BTreeMap::new(), tracks: 0, arrows: 0 }
    }

    /// A world that is read between frames opens the next frame's span too, so the last start counts.
    pub fn start_frame(&mut self, world: u64) {
        let start = self.chrome.now();
        self.world(world).frame_start = Some(start);
    }

    pub fn wake(&mut self, record: Record) -> WakeUp {
        WakeUp { track: self.track(record.world, &record.body), start: self.chrome.now(), record }
    }

    pub fn sleep(&mut self, WakeUp { record, track, start }: WakeUp) {
        self.chrome.slice(track, "wake_up", &record.stage, start, Details::of(&record));
    }

    /// `is_about` says whether the record names a chosen body.
    pub fn read(&mut self, record: &Record, is_about: bool) {
        match record.deed() {
            Some(Deed::Remove) => drop(self.world(record.world).leaving.insert(record.body.clone())),
            // A new body has taken the name, and takes the track with it.
            Some(Deed::Add) => drop(self.world(record.world).leaving.remove(&record.body)),
            _ => {}
        }
        match record.what {
            Name::Send => self.send(record),
            Name::Receive => self.receive(record),
            Name::Action | Name::Event if is_about => {
                let track = self.track(record.world, &record.body);
                let details = Details::of(record);
                self.chrome.instant(track, record.what.into_str(), &record.says, details);
            }
            Name::Duplicate => {
                let track = self.track(record.world, &record.other);
                self.chrome.instant(track, "duplicate", "duplicate", Details::of(&record.turned()));
            }
            Name::Barrier => self.barrier(record),
            Name::End => self.end_world(record.world),
            _ => {}
        }
    }

    pub fn end(&mut self) {
        while let Some(&identity) = self.worlds.keys().next() {
            self.end_world(identity);
        }
        self.chrome.end();
    }

    fn world(&mut self, identity: u64) -> &mut World {
        self.worlds.entry(identity).or_insert_with(|| {
            self.tracks += 1;
            // A process has the number of its first thread, as in the traces that viewers are made for.
            let coordinator = Track { pid: self.tracks, tid: self.tracks };
            self.chrome.name_world(coordinator, &format!("world {identity}"));
            self.chrome.name_track(coordinator, "coordinator");
            let (tracks, arrows, leaving) = Default::default();
            World { coordinator, tracks, arrows, leaving, frame_start: None }
        })
    }

    fn track(&mut self, identity: u64, name: &SmolStr) -> Track {
        let world = self.world(identity);
        if let Some(track) = world.tracks.get(name) {
            return *track;
        }
        let track = Track { pid: world.coordinator.pid, tid: self.tracks + 1 };
        self.tracks += 1;
        self.world(identity).tracks.insert(name.clone(), track);
        self.chrome.name_track(track, &Plain(name).to_string());
        track
    }

    fn send(&mut self, record: &Record) {
        self.arrows += 1;
        let (id, [from, to]) = (self.arrows, [&record.body, &record.other].map(|name| self.track(record.world, name)));
        self.chrome.arrow(from, End::Tail, [&record.kind; 2].map(SmolStr::as_str), id, Details::of(record));
        let receipt = Box::new(record.turned());
        let key = (record.frame, record.id, record.serial, record.kind.clone());
        self.world(record.world).arrows.insert(key, Arrow { id, receipt, track: to });
    }

    /// Mail that was sent before tracing began has no arrow.
    fn receive(&mut self, record: &Record) {
        let key = (record.sent_frame, record.id, record.serial, record.kind.clone());
        if let Some(Arrow { id, receipt, track }) = self.world(record.world).arrows.remove(&key) {
            self.chrome.arrow(track, End::Head, [&receipt.kind; 2].map(SmolStr::as_str), id, Details::of(&receipt));
        }
    }

    fn barrier(&mut self, record: &Record) {
        let world = self.world(record.world);
        let (track, start, leaving) = (world.coordinator, world.frame_start.take(), std::mem::take(&mut world.leaving));
        for name in &leaving {
            world.tracks.remove(name);
        }
        let is_lost = |(key, arrow): &(&Key, &Arrow)| {
            key.0 + LONGEST_WAIT < record.frame || leaving.contains(&arrow.receipt.body)
        };
        let lost: Vec<Key> = world.arrows.iter().filter(is_lost).map(|(key, _)| key.clone()).collect();
        let unread: Vec<Arrow> = lost.iter().filter_map(|key| world.arrows.remove(key)).collect();
        if let Some(start) = start {
            self.chrome.slice(track, "frame", "frame", start, Details::of(record));
        }
        self.chrome.instant(track, "frame", "barrier", Details::of(record));
        self.leave_unread(unread);
    }

    fn end_world(&mut self, identity: u64) {
        let world = self.worlds.remove(&identity);
        self.leave_unread(world.into_iter().flat_map(|world| world.arrows.into_values()));
    }

    fn leave_unread(&mut self, arrows: impl IntoIterator<Item = Arrow>) {
        for Arrow { id, receipt, track } in arrows {
            self.chrome.arrow(track, End::Head, [&receipt.kind, "unread"], id, Details::of(&receipt));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::output::Output;

    #[test]
    fn mail_is_not_held_for_a_body_that_has_left_or_for_ever() {
        let mut tracks = Tracks::new(Chrome::new(Output::new(std::io::sink())));
        let mut held_after = |record: Record| {
            tracks.read(&record, true);
            tracks.world(0).arrows.values().map(|arrow| arrow.receipt.body.to_string()).collect::<Vec<_>>()
        };
        let send =
            |serial, to: &str| Record { what: Name::Send, frame: 1, serial, other: to.into(), ..Record::default() };
        let barrier = |frame| Record { what: Name::Barrier, frame, ..Record::default() };
        held_after(send(1, "leaver"));
        held_after(send(2, "sleeper"));
        held_after(Record {
            what: Name::Action,
            says: Deed::Remove.into_str().into(),
            body: "leaver".into(),
            ..Record::default()
        });
        assert_eq!(held_after(barrier(1)), ["sleeper"]);
        assert!(held_after(barrier(2 + LONGEST_WAIT)).is_empty());
    }
}
