//! The mail layer's guarantees, shown with actors that only pass on rumours.

use std::sync::Arc;

use parking_lot::Mutex;
use rand::prelude::*;
use tracing::Span;

use super::{
    Actor, Awaited, Batons, Delivery, Envelope, Id, Mailbox, Message, Part, Post, Scheduler, Seen, Stamp, Tracer, Turn,
    serve,
};

const DEADLINE: u16 = 5;

#[derive(Clone, Debug)]
enum Note {
    /// Start a flood under a stamp of your own.
    Start,
    /// Start a flood under the stamp that all share.
    StartShared,
    Rumour,
    /// Wait for a baton that no one will send.
    Wait,
    Panic,
}

impl Message for Note {
    type Baton = ();

    fn is_relay(turn: Turn) -> bool {
        turn.stage == DEADLINE - 1
    }

    fn parts(&self, _: f64, mut visit: impl FnMut(Part)) {
        visit(Part { number: 0, kind: "Note", says: "rumour", value: None });
    }

    fn stage(_: Turn) -> &'static str {
        "gossip"
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Diary {
    /// Each stamp acted on, with the neighbour that brought it first.
    heard: Vec<(Stamp, Id)>,
    failures: u32,
    deadlines: u32,
}

struct Gossip {
    neighbours: Vec<Arc<Mailbox<Note>>>,
    seen: Seen,
    awaited: u32,
    diary: Arc<Mutex<Diary>>,
}

impl Actor for Gossip {
    type Message = Note;

    fn receive(&mut self, envelope: &Envelope<Note>, post: &mut Post<'_, Note>) {
        let stamp = match envelope.message {
            Note::Start => post.new_stamp(),
            Note::StartShared => post.shared_stamp(0),
            Note::Rumour => envelope.stamp,
            Note::Wait => {
                self.awaited = 2;
                return post.book(Turn { stage: DEADLINE - 1, ..post.turn() });
            }
            Note::Panic => panic!("as the test asked"),
        };
        if self.seen.has(stamp) {
            return post.drop_duplicate(envelope.from, stamp);
        }
        self.seen.insert(stamp);
        self.diary.lock().heard.push((stamp, envelope.from));
        for neighbour in &self.neighbours {
            post.forward(neighbour, Delivery::NextRound, stamp, Note::Rumour);
        }
    }

    fn act(&mut self, post: &mut Post<'_, Note>) {
        if post.turn().stage == DEADLINE {
            self.diary.lock().deadlines += 1;
            self.awaited = 0;
        }
    }

    fn awaited(&self) -> Awaited {
        Awaited::InTray(self.awaited)
    }

    fn fail(&mut self) {
        self.diary.lock().failures += 1;
    }
}

struct Network {
    scheduler: Arc<Scheduler<Note>>,
    mailboxes: Vec<Arc<Mailbox<Note>>>,
    diaries: Vec<Arc<Mutex<Diary>>>,
    edges: usize,
    frame: u64,
}

impl Network {
    /// A ring, which stays connected if one actor fails, with `chords` more edges at random.
    fn new(size: usize, chords: usize, seed: u64) -> Self {
        let mut random = StdRng::seed_from_u64(seed);
        let scheduler = Arc::new(Scheduler::new(Tracer::new(0, 60.0)));
        let mailboxes: Vec<_> = (0..size).map(|id| scheduler.open(id as Id, id.to_string().into())).collect();
        let mut neighbours = vec![Vec::new(); size];
        for edge in 0..size + chords {
            let first = edge % size;
            let second = (first + if edge < size { 1 } else { random.random_range(1..size) }) % size;
            neighbours[first].push(mailboxes[second].clone());
            neighbours[second].push(mailboxes[first].clone());
        }
        let mut diaries = Vec::new();
        for (mailbox, neighbours) in mailboxes.iter().zip(neighbours) {
            let gossip = Gossip { neighbours, seen: Seen::default(), awaited: 0, diary: Arc::default() };
            diaries.push(gossip.diary.clone());
            tokio::spawn(serve(gossip, mailbox.clone(), scheduler.clone()));
        }
        Self { scheduler, mailboxes, diaries, edges: size + chords, frame: 0 }
    }

    /// Sends `notes`, runs to the barrier, and takes what each actor wrote meanwhile.
    async fn run_frame(&mut self, notes: &[(usize, Note)]) -> Vec<Diary> {
        for (actor, note) in notes {
            self.scheduler.send(&self.mailboxes[*actor], Turn { frame: self.frame, ..Turn::default() }, note.clone());
        }
        self.frame += 1;
        self.scheduler.run_until(Turn { frame: self.frame, ..Turn::default() }, &Span::none()).await;
        self.diaries.iter().map(|diary| std::mem::take(&mut *diary.lock())).collect()
    }
}

fn origins(diary: &Diary) -> Vec<usize> {
    let mut origins: Vec<_> = diary.heard.iter().map(|(stamp, _)| stamp.origin as usize).collect();
    origins.sort_unstable();
    origins
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn a_flood_reaches_each_actor_exactly_once() {
    for seed in 0..20 {
        let size = 3 + 10 * seed as usize;
        let mut network = Network::new(size, 2 * size, seed);
        for diary in network.run_frame(&[(1, Note::Start)]).await {
            assert_eq!(origins(&diary), [1], "seed {seed}");
        }
        // Each edge carries it once each way, and all but the first to reach each other actor are duplicates.
        let (tally, sent) = (network.scheduler.tally(), 2 * network.edges as u64);
        assert_eq!((tally.sent[0], tally.duplicates), (sent, sent - (size as u64 - 1)), "seed {seed}");
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn crossing_floods_each_reach_each_actor_once_in_every_frame() {
    for seed in 0..10 {
        let mut network = Network::new(60, 40, seed);
        // One actor starts two floods, and the same actors start again in each frame.
        let starters = [0, 7, 7, 8, 31, 59];
        for _ in 0..3 {
            for diary in network.run_frame(&starters.map(|actor| (actor, Note::Start))).await {
                assert_eq!(origins(&diary), starters, "seed {seed}");
            }
        }
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn floods_under_a_shared_stamp_merge() {
    let mut network = Network::new(100, 50, 1);
    let diaries = network.run_frame(&[3, 40, 77].map(|actor| (actor, Note::StartShared))).await;
    assert!(diaries.iter().all(|diary| diary.heard.len() == 1));
    assert_eq!(network.scheduler.tally().sent[0], 2 * network.edges as u64);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn the_order_of_hearing_does_not_depend_on_the_order_of_arrival() {
    let notes = [2, 20, 41].map(|actor| (actor, Note::Start));
    let expected = Network::new(50, 100, 5).run_frame(&notes).await;
    for seed in 0..10 {
        let mut network = Network::new(50, 100, 5);
        let random = Mutex::new(StdRng::seed_from_u64(seed));
        let repeat_and_shuffle = move |mail: &mut Vec<Box<Envelope<Note>>>, _: &mut Batons<Note>| {
            mail.extend_from_within(..);
            mail.shuffle(&mut *random.lock());
        };
        assert!(network.scheduler.interference.set(Box::new(repeat_and_shuffle)).is_ok());
        assert_eq!(network.run_frame(&notes).await, expected, "seed {seed}");
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn a_panicking_actor_does_not_hang_the_barrier() {
    let mut network = Network::new(30, 10, 2);
    let first = network.run_frame(&[(0, Note::Start), (9, Note::Panic)]).await;
    let second = network.run_frame(&[(0, Note::Start), (9, Note::Panic)]).await;
    for (mut diaries, failures) in [(first, 1), (second, 0)] {
        assert_eq!(diaries.remove(9), Diary { failures, ..Diary::default() });
        assert!(diaries.iter().all(|diary| origins(diary) == [0] && diary.failures == 0));
    }
}

#[tokio::test]
async fn a_closed_mailbox_does_not_hang_the_barrier() {
    let mut network = Network::new(10, 5, 3);
    network.scheduler.close(&network.mailboxes[4]);
    let mut diaries = network.run_frame(&[(0, Note::Start), (4, Note::Start)]).await;
    assert_eq!(diaries.remove(4), Diary::default());
    assert!(diaries.iter().all(|diary| origins(diary) == [0]));
}

#[tokio::test]
async fn an_actor_that_waits_in_vain_is_woken_at_its_deadline() {
    let mut network = Network::new(10, 5, 3);
    for waiter in [4, 7] {
        let diaries = network.run_frame(&[(0, Note::Start), (waiter, Note::Wait)]).await;
        for (actor, diary) in diaries.iter().enumerate() {
            assert_eq!(diary.deadlines, u32::from(actor == waiter));
        }
    }
}

#[test]
fn stamps_are_forgotten_when_a_later_frame_brings_one() {
    let stamp = |origin, frame| Stamp { origin, frame, sequence: 1 };
    let mut seen = Seen::default();
    seen.insert(stamp(2, 0));
    seen.insert(stamp(1, 0));
    assert!(seen.has(stamp(1, 0)) && seen.has(stamp(2, 0)) && !seen.has(stamp(1, 1)));
    seen.insert(stamp(1, 1));
    assert!(seen.has(stamp(1, 1)) && !seen.has(stamp(1, 0)) && !seen.has(stamp(2, 0)));
}
