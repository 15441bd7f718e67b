//! A world's journal, and the handles that read it and its events.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use stiction::{
    Action, Appending, Behaviour, Body, Command, Context, Coordinator, Error, EventKind, Grab, Journal, JournalEntry,
    Snapshot, Target, Value,
};

use crate::fixture::ground;

/// It keeps the entries since the last checkpoint, as JSON.
#[derive(Clone, Default)]
pub struct Notebook {
    lines: Arc<Mutex<Vec<String>>>,
    is_full: Arc<AtomicBool>,
}

impl Journal for Notebook {
    fn append<'a>(&'a self, entry: &'a JournalEntry) -> Appending<'a> {
        Box::pin(async {
            if self.is_full.load(Relaxed) {
                return Err(Error::Unstored("it is full".into()));
            }
            self.lines.lock().unwrap().push(serde_json::to_string(entry).unwrap());
            Ok(())
        })
    }

    fn checkpoint<'a>(&'a self, _: &'a Snapshot) -> Appending<'a> {
        self.lines.lock().unwrap().clear();
        Box::pin(async { Ok(()) })
    }
}

impl Notebook {
    fn entries(&self) -> Vec<JournalEntry> {
        self.lines.lock().unwrap().iter().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    pub async fn recover(&self, snapshot: &Snapshot, frame: u64) -> Coordinator {
        let world = Coordinator::restore(snapshot).unwrap();
        world.recover(snapshot, self.entries(), frame).await.unwrap();
        world
    }
}

/// Hops in every tenth frame that it has seen.
pub struct Hopper(pub u64);

impl Behaviour for Hopper {
    fn on_frame(&mut self, body: &mut Context<'_>) {
        self.0 += 1;
        if self.0.is_multiple_of(10) {
            body.apply(Action::impulse([0.1, 1.0, 0.0])).unwrap();
        }
    }

    fn save(&self) -> Value {
        self.0.into()
    }

    fn restore(&mut self, saved: Value) {
        self.0 = saved.as_u64().unwrap();
    }
}

pub fn cube(name: &str, x: f64) -> Body {
    Body::cuboid([1.0; 3]).name(name).mass(1.0).at([x, 0.5, 0.0])
}

async fn journaled() -> (Coordinator, Notebook) {
    let (world, notebook) = (Coordinator::start(ground().with(cube("held", 0.0))).unwrap(), Notebook::default());
    world.keep_journal(notebook.clone()).await.unwrap();
    (world, notebook)
}

#[tokio::test]
async fn a_recovered_world_goes_on_as_the_first_would_once_its_hands_had_let_go() {
    let (world, notebook) = journaled().await;
    world.add(cube("hopper", 5.0)).await.unwrap().attach("hop", Hopper(0)).await.unwrap();
    world.step(7).await.unwrap();
    let snapshot = world.checkpoint().await.unwrap();
    let hand = world.body("held").await.unwrap().grab(Grab::with_force(50.0)).await.unwrap();
    world.send([Command::add(cube("late", 9.0)).at(0.3)]).await.unwrap();
    for step in 0..26 {
        hand.move_to(Target::position([0.0, 0.5 + 0.05 * f64::from(step), 0.0])).unwrap();
        world.step(1).await.unwrap();
    }
    let recovered = notebook.recover(&snapshot, 33).await;
    recovered.body("hopper").await.unwrap().attach("hop", Hopper(0)).await.unwrap();
    drop(hand);
    for frames in [0, 40] {
        let [first, second] = [world.step(frames).await.unwrap(), recovered.step(frames).await.unwrap()];
        assert_eq!((first.number(), first.state_hash()), (second.number(), second.state_hash()));
    }
}

#[tokio::test]
async fn what_the_journal_refuses_has_no_effect() {
    let (world, notebook) = journaled().await;
    let (snapshot, body) = (world.checkpoint().await.unwrap(), world.body("held").await.unwrap());
    let hand = body.grab(Grab::with_force(50.0)).await.unwrap();
    notebook.is_full.store(true, Relaxed);
    assert!(matches!(body.remove().await, Err(Error::Unstored(_))));
    hand.move_to(Target::position([0.0, 2.0, 0.0])).unwrap();
    assert!(matches!(world.step(5).await, Err(Error::Unstored(_))));
    assert_eq!((world.status().frame, world.status().bodies), (0, 2));
    notebook.is_full.store(false, Relaxed);
    let hash = world.step(5).await.unwrap().state_hash();
    assert_eq!(notebook.recover(&snapshot, 5).await.look().await.unwrap().state_hash(), hash);
}

#[tokio::test]
async fn each_clone_of_a_handle_reads_every_event_once() {
    let first = Coordinator::start(ground().with(cube("box", 0.0).at([0.0, 0.6, 0.0]))).unwrap();
    let second = first.clone();
    let stepped = first.step(60).await.unwrap();
    assert!(stepped.events().iter().any(|event| event.kind() == EventKind::ContactBegan));
    assert!(second.look().await.unwrap().events().is_empty());
    assert_eq!(second.frame().await.unwrap().events(), stepped.events());
    for handle in [&first, &second, &first.clone()] {
        assert!(handle.frame().await.unwrap().events().is_empty());
    }
}

#[tokio::test]
async fn a_recording_that_reaches_its_cap_says_so_once() {
    let world = Coordinator::start(ground()).unwrap();
    world.record(1).await.unwrap();
    world.step(3).await.unwrap();
    let laden = Command::add(cube("laden", 0.0).data("x".repeat(60_000)));
    for _ in 0..stiction::limits::MAX_LOG_BYTES / 60_000 {
        let number = world.send([laden.clone().at(9.0)]).await.unwrap().waiting()[0];
        world.send([Command::cancel(number)]).await.unwrap();
    }
    let frame = world.step(3).await.unwrap();
    let told: Vec<_> = frame.events().iter().filter(|event| event.kind() == EventKind::RecordingFull).collect();
    assert!(told.len() == 1 && told[0].detail().unwrap().ends_with("ends with frame 3"), "{told:?}");
}

#[tokio::test]
async fn a_batch_whose_commands_rely_on_each_other_replays_from_a_journal_and_from_a_log() {
    let (world, notebook) = journaled().await;
    let snapshot = world.checkpoint().await.unwrap();
    world.record(1).await.unwrap();
    let number = world.send([Command::add(cube("late", 9.0)).at(0.1)]).await.unwrap().waiting()[0];
    let push = Command::act("late", Action::impulse([0.0, 0.0, 3.0])).at(0.3);
    world.send([Command::cancel(number), push, Command::add(cube("late", 9.0)).at(0.2)]).await.unwrap();
    let hash = world.step(30).await.unwrap().state_hash();
    assert_eq!(notebook.recover(&snapshot, 30).await.frame().await.unwrap().state_hash(), hash);
    let log = world.command_log().await.unwrap();
    assert_eq!(Coordinator::builder().replay(&log).await.unwrap().state_hash(), hash);
}

#[tokio::test]
async fn other_limits_never_change_what_a_journal_replays() {
    let scene =
        (1..=4).fold(ground(), |scene, place| scene.with_later(0.1, cube(&place.to_string(), 3.0 * f64::from(place))));
    let (world, notebook) = (Coordinator::builder().max_bodies(4).start(scene).unwrap(), Notebook::default());
    world.keep_journal(notebook.clone()).await.unwrap();
    let snapshot = world.checkpoint().await.unwrap();
    let hash = world.step(9).await.unwrap().state_hash();
    assert_eq!(notebook.recover(&snapshot, 9).await.frame().await.unwrap().state_hash(), hash);
    let smaller = Coordinator::builder().max_bodies(3).restore(&snapshot).unwrap();
    let refusal = smaller.recover(&snapshot, notebook.entries(), 9).await.unwrap_err();
    assert!(refusal.to_string().contains("at most 3 bodies"), "{refusal}");
}
