//! The front for synchronous programs.

use std::sync::mpsc;
use std::time::{Duration, Instant};

use stiction::blocking::Coordinator;
use stiction::{Behaviour, Body, Command, Context, Error, Grab, Interest, Scene, Target};

use crate::fixture::{GRAVITY, KINETIC, MASS, WEIGHT};

fn scene() -> Scene {
    Scene::new().with(Body::ground()).with(Body::cuboid([1.0, 0.2, 1.0]).name("block").mass(MASS).at([0.0, 0.1, 0.0]))
}

/// A frame at a time, which is many more calls than a tokio task's budget allows.
fn slide() {
    let world = Coordinator::start(scene()).unwrap();
    let block = world.body("block").unwrap();
    assert_eq!(block.impulse([4.0 * MASS, 0.0, 0.0]).unwrap().frame(), 1);
    (1..=300).for_each(|number| assert_eq!(world.step(1).unwrap().number(), number));
    let last = world.frame().unwrap();
    // v² / 2μg
    assert!((last.body(&block).unwrap().position().x - 16.0 / (2.0 * KINETIC * GRAVITY)).abs() < 1e-3);
    world.shutdown().unwrap();
    assert!(matches!(world.frame(), Err(Error::Stopped)));
}

#[test]
fn calls_work_with_no_runtime_and_inside_any_task() {
    let (done, results) = mpsc::channel();
    std::thread::spawn(move || {
        slide();
        for mut builder in [tokio::runtime::Builder::new_current_thread(), tokio::runtime::Builder::new_multi_thread()]
        {
            let runtime = builder.worker_threads(1).build().unwrap();
            runtime.block_on(async { slide() });
            runtime.block_on(runtime.spawn(async { slide() })).unwrap();
        }
        done.send(()).unwrap();
    });
    results.recv_timeout(Duration::from_secs(60)).unwrap();
}

#[test]
fn a_call_from_a_behaviour_is_refused() {
    struct Caller(Coordinator, mpsc::Sender<Result<u64, Error>>);
    impl Behaviour for Caller {
        fn on_frame(&mut self, _: &mut Context<'_>) {
            self.1.send(self.0.pause()).unwrap();
        }
    }
    let (world, (sender, answers)) = (Coordinator::start(scene()).unwrap(), mpsc::channel());
    world.body("block").unwrap().attach("caller", Caller(world.clone(), sender)).unwrap();
    assert_eq!(world.step(1).unwrap().number(), 1);
    assert!(answers.try_recv().unwrap().unwrap_err().to_string().contains("a world's own thread"));
    world.shutdown().unwrap();
}

#[test]
fn a_wait_for_an_update_times_out_and_loses_nothing() {
    let world = Coordinator::start(scene()).unwrap();
    let mut updates = world.subscribe(Interest::every(1)).unwrap();
    assert_eq!(updates.next_timeout(Duration::ZERO).unwrap().unwrap().changed().count(), 2);
    let (began, timeout) = (Instant::now(), Duration::from_millis(30));
    assert!(updates.next_timeout(timeout).unwrap().is_none() && began.elapsed() >= timeout);
    world.step(3).unwrap();
    assert_eq!(updates.next().unwrap().frame().number(), 1);
    assert_eq!(updates.latest_timeout(Duration::ZERO).unwrap().unwrap().frame().number(), 3);
    world.play().unwrap();
    assert_eq!(updates.next_timeout(Duration::MAX).unwrap().unwrap().frame().number(), 4);
    drop(world);
    let end = std::iter::repeat_with(|| updates.next()).find_map(Result::err);
    assert!(matches!(end, Some(Error::Stopped)));
}

#[test]
fn a_hand_lifts_and_its_world_restores_and_replays() {
    let world = Coordinator::start(scene()).unwrap();
    world.record(1).unwrap();
    let receipt = world.send([Command::add(Body::sphere(0.1).mass(MASS).at([3.0, 0.1, 0.0]))]).unwrap();
    let hand = receipt.added()[0].grab(Grab::with_force(5.0 * WEIGHT)).unwrap();
    hand.move_to(Target::position([3.0, 2.0, 0.0])).unwrap();
    assert!((world.step(180).unwrap().body(hand.body()).unwrap().position().y - 2.0).abs() < 1e-2);
    assert_eq!(hand.release().unwrap().frame(), 181);
    let (snapshot, last) = (world.snapshot().unwrap(), world.step(30).unwrap());
    // g t² / 2
    assert!((last.body(&receipt.added()[0]).unwrap().position().y - (2.0 - GRAVITY / 8.0)).abs() < 2e-2);
    let other = Coordinator::builder().threads(2);
    assert_eq!(other.restore(&snapshot).unwrap().step(30).unwrap().state_hash(), last.state_hash());
    assert_eq!(other.replay(&world.command_log().unwrap()).unwrap().state_hash(), last.state_hash());
}
