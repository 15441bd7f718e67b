//! Rewinding a world in place. The states to expect are those of a world that was never rewound.

use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use stiction::trace::History;
use stiction::{
    Action, Body, Command, Coordinator, DVec3, Error, EventKind, Grab, Interest, Link, Region, Scene, Target,
};
use tracing_subscriber::layer::SubscriberExt;

use crate::fixture::*;
use crate::journal::{Hopper, Notebook, cube};
use crate::whole_world;

/// What is sent once `frame` has run. Some are refused, as when their body has gone.
fn commands(seed: u64, frame: u64) -> Vec<Command> {
    let random = &mut StdRng::seed_from_u64(seed << 16 | frame);
    let [name, other] = [0; 2].map(|_| format!("guest-{}", random.random_range(0..4)));
    let place = DVec3::from(random.random::<[f64; 3]>()) * 2.0 + DVec3::Y * 0.5;
    let around = Region::around(place, 1.5);
    let command = match random.random_range(0..24) {
        0..=3 => Command::add(Body::cuboid([0.4; 3]).name(name).at(place)),
        4 => Command::add(Body::cuboid([0.6; 3]).name(name).fixed().at(place)),
        5 => Command::act(name, Action::remove()),
        6 | 7 => Command::act(name, Action::impulse(place * 20.0)),
        8 => Command::act(name, Action::impulse(place * 20.0)).at((frame + 12) as f64 * FRAME),
        9 | 10 => Command::link(Link::distance([name, other]).name("rod")),
        11 => Command::unlink("rod"),
        12 => Command::freeze(around),
        13 => Command::thaw(Region::everywhere()),
        14 => Command::act("bob", Action::remove()),
        _ => return Vec::new(),
    };
    vec![command]
}

fn hashes(world: &World, seed: u64, frames: std::ops::Range<u64>) -> Vec<u64> {
    let run = |frame: u64| {
        let _ = world.runtime.block_on(world.coordinator.send(commands(seed, frame)));
        world.step(1).state_hash()
    };
    frames.map(run).collect()
}

#[test]
fn with_the_same_commands_it_runs_on_to_the_same_states_wherever_it_is_rewound_to() {
    for seed in 0..6 {
        let expected = hashes(&World::new(whole_world::scene()), seed, 0..150);
        let world = World::on_threads(whole_world::scene().keep_frames(40), 1 + seed as usize % 2);
        let (random, mut frame) = (&mut StdRng::seed_from_u64(seed), 0);
        while frame < 150 {
            let end = (frame + random.random_range(5..45)).min(150);
            assert_eq!(
                hashes(&world, seed, frame..end),
                expected[frame as usize..end as usize],
                "seed {seed}, from {frame}"
            );
            let earliest = world.coordinator.status().earliest_frame.unwrap();
            frame = if end < 150 { random.random_range(earliest.max(1)..=end) } else { end };
            world.wait(world.coordinator.rewind(frame));
            assert_eq!(world.step(0).state_hash(), expected[frame as usize - 1], "seed {seed}, back to {frame}");
        }
    }
}

#[test]
fn a_late_command_gives_the_world_that_it_would_have_on_time() {
    for seed in 0..4 {
        let late = || Command::act("cushion", Action::impulse([0.3, 0.0, 0.2]));
        let [prompt, amended] = [0, 30].map(|kept| World::new(whole_world::scene().keep_frames(kept)));
        let sent = 3 + seed;
        [&prompt, &amended].into_iter().for_each(|world| drop(world.step(sent)));
        prompt.send(late());
        let [expected, first] = [&prompt, &amended].map(|world| hashes(world, seed, sent..30));
        assert_ne!(first.last(), expected.last());
        assert_eq!(amended.wait(amended.coordinator.amend(sent, [late()])).frame(), sent + 1);
        assert_eq!(hashes(&amended, seed, 30..60), hashes(&prompt, seed, 30..60), "seed {seed}");
    }
}

fn two_cubes() -> Scene {
    ground().with(cube("held", 0.0)).with(cube("hopper", 5.0)).keep_frames(60)
}

#[tokio::test]
async fn handles_hands_behaviours_and_subscribers_go_on_and_are_told() {
    let world = Coordinator::start(two_cubes()).unwrap();
    let (held, hopper) = (world.body("held").await.unwrap(), world.body("hopper").await.unwrap());
    hopper.attach("hop", Hopper(0)).await.unwrap();
    let hand = held.grab(Grab::with_force(50.0)).await.unwrap();
    let mut updates = world.subscribe(Interest::every(1000).within(Region::around(DVec3::ZERO, 50.0))).await.unwrap();
    updates.next().await.unwrap();
    world.step(15).await.unwrap();
    hand.move_to(Target::position([0.0, 1.0, 0.0])).unwrap();
    hopper.remove().await.unwrap();
    let guest = world.add(cube("guest", 9.0)).await.unwrap();
    world.step(30).await.unwrap();

    let undone = world.rewind(13).await.unwrap();
    assert_eq!(undone.iter().map(|undone| undone.frame).collect::<Vec<_>>(), [15; 3]);
    let update = updates.next().await.unwrap();
    assert!(update.is_rewound() && update.frame().number() == 13);
    assert!(update.frame().events().iter().any(|event| event.kind() == EventKind::Rewound));
    assert!(matches!(guest.remove().await, Err(Error::StaleHandle { .. })));

    hand.move_to(Target::position([0.0, 2.0, 0.0])).unwrap();
    let frame = world.step(87).await.unwrap();
    assert_near!(frame.body(&held).unwrap().position().y, 2.0, 1e-3);
    let alone = Coordinator::start(two_cubes()).unwrap();
    alone.body("hopper").await.unwrap().attach("hop", Hopper(0)).await.unwrap();
    assert_eq!(frame.body(&hopper).unwrap().position(), alone.step(100).await.unwrap().get("hopper").position());
}

#[tokio::test]
async fn the_journal_and_the_log_replay_what_stands_after_rewinds() {
    for checkpoint_at in [0, 12, 25] {
        let (world, notebook) = (Coordinator::start(two_cubes()).unwrap(), Notebook::default());
        world.keep_journal(notebook.clone()).await.unwrap();
        world.record(1).await.unwrap();
        world.body("hopper").await.unwrap().attach("hop", Hopper(0)).await.unwrap();
        let push = |x: f64| [Command::act("held", Action::impulse([x, 2.0, 0.0]))];
        let mut snapshot = None;
        for frame in 0..30 {
            if frame == checkpoint_at {
                snapshot = Some(world.checkpoint().await.unwrap());
            }
            if frame % 5 == 0 {
                world.send(push(0.5)).await.unwrap();
            }
            world.step(1).await.unwrap();
        }
        world.rewind(20).await.unwrap();
        world.step(4).await.unwrap();
        world.amend(17, push(-1.0)).await.unwrap();
        let hash = world.step(9).await.unwrap().state_hash();
        let recovered = notebook.recover(&snapshot.unwrap(), 33).await;
        assert_eq!(recovered.frame().await.unwrap().state_hash(), hash, "from {checkpoint_at}");
        let log = world.command_log().await.unwrap();
        assert_eq!(Coordinator::builder().replay(&log).await.unwrap().state_hash(), hash);
    }
}

#[tokio::test]
async fn why_forgets_what_was_undone() {
    let (world, history) = (Coordinator::start(two_cubes()).unwrap(), History::new(100));
    world.trace_to(tracing_subscriber::registry().with(history.layer())).await.unwrap();
    world.step(12).await.unwrap();
    world.send([Command::act("held", Action::impulse([7.0, 0.0, 0.0]))]).await.unwrap();
    world.step(5).await.unwrap();
    let story = || history.why_now(&world, "held").unwrap().to_string();
    assert!(story().contains("7.00"), "{}", story());
    world.rewind(12).await.unwrap();
    world.send([Command::act("held", Action::impulse([0.0, 0.0, 3.0]))]).await.unwrap();
    world.step(5).await.unwrap();
    assert!(story().contains("3.00") && !story().contains("7.00"), "{}", story());
}

#[tokio::test]
async fn a_frame_that_is_not_kept_is_refused_and_so_is_a_bad_late_command() {
    let world = Coordinator::start(ground().with(cube("box", 0.0).velocity([9.0, 0.0, 0.0]))).unwrap();
    assert!(world.rewind(0).await.unwrap_err().to_string().contains("keeps no frames"));
    world.keep_frames(20).await.unwrap();
    let hash = world.step(50).await.unwrap().state_hash();
    for frame in [29, 51] {
        assert!(world.rewind(frame).await.unwrap_err().to_string().contains("frames 30 to 50"));
    }
    assert!(world.amend(40, [Command::act("nobody", Action::remove())]).await.is_err());
    let frame = world.frame().await.unwrap();
    assert_eq!((frame.number(), frame.state_hash()), (50, hash));
}

#[test]
fn characters_servos_and_routines_run_on_to_the_same_states() {
    for name in ["playground", "car", "arm", "sorting"] {
        let scene = stiction::SceneFile::built_in(name).unwrap().scene().unwrap();
        let expected: Vec<u64> = World::new(scene.clone()).watch(8.0).map(|frame| frame.state_hash()).collect();
        let world = World::new(scene.keep_frames(40));
        for frame in (10..440).step_by(10) {
            world.step(35);
            world.wait(world.coordinator.rewind(frame - 1));
            assert_eq!(world.step(1).state_hash(), expected[frame as usize - 1], "{name}, frame {frame}");
        }
    }
}
