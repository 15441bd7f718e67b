//! Saved worlds, and command logs.

use std::time::Duration;

use base64::prelude::*;
use rand::prelude::*;
use stiction::{
    Action, Body, Command, CommandLog, Coordinator, Crowd, CrowdKind, DVec3, Error, Frame, Grab, Material, Region,
    Scene, SceneFile, Snapshot, Target,
};

use crate::fixture::*;

/// Saves before each frame in `stops`, and checks that the copy goes on as the original does, and as one never saved.
fn assert_continues(name: &str, scene: Scene, stops: impl IntoIterator<Item = u64>, end: u64) {
    let (world, plain) = (World::new(scene.clone()), World::new(scene).step(end));
    let summary = |frame: &Frame| (frame.number(), frame.state_hash(), frame.friction_heat(), frame.contacts().count());
    for stop in stops {
        let now = world.step(stop - world.coordinator.status().frame);
        let copy = World::restored(&world.snapshot(), 1 + stop as usize % 2);
        assert_eq!(summary(&copy.step(0)), summary(&now), "{name}, as saved at {stop}");
        let last = copy.step(end - stop);
        assert_eq!(summary(&last), summary(&plain), "{name}, saved at {stop}");
        let later: Vec<_> = plain.events().iter().filter(|event| event.frame() > stop).cloned().collect();
        assert_eq!(last.events(), later, "{name}, saved at {stop}");
    }
    assert_eq!(summary(&world.step(end - world.coordinator.status().frame)), summary(&plain), "{name}");
}

#[test]
fn every_built_in_scene_continues_bit_for_bit() {
    for name in SceneFile::built_in_names() {
        assert_continues(name, SceneFile::built_in(name).unwrap().scene().unwrap(), [0, 1, 31, 45, 62, 66, 150], 200);
    }
}

#[test]
fn crowds_continue_bit_for_bit() {
    for kind in [CrowdKind::Rain, CrowdKind::Knock, CrowdKind::Sliders, CrowdKind::Warehouse, CrowdKind::Pyramids] {
        assert_continues(&format!("{kind:?}"), Crowd::new(kind, 60).scene().unwrap(), [17, 80, 131, 290], 300);
    }
}

/// Something of everything that a world can hold.
fn medley() -> Scene {
    let scene = with_stack(ground().material("lively", Material::new().restitution(0.7)), "slab", 3, -5.0)
        .with(block().velocity([6.0, 0.0, 0.0]).data("crate.glb"))
        .with(ball().material("lively").at([0.0, 3.0, 5.0]))
        .with(ball().name("held").at([0.0, 0.5, -5.0]))
        .with(ball().name("chilled").at([10.0, 30.0, 0.0]))
        .with(ball().name("runaway").at([9.9e6, 5.0, 0.0]).velocity([1e5, 0.0, 0.0]))
        .with(Body::cuboid([1.0, 1.0, 3.0]).name("gate").sensor().at([2.0, 0.5, 0.0]))
        .with(Body::cuboid([2.0, 0.2, 2.0]).name("lift").kinematic().at([-10.0, 1.0, 0.0]))
        .with(ball().name("rider").at([-10.0, 1.6, 0.0]));
    scene
        .action(0.1, "lift", Action::move_to(Target::position([-10.0, 2.0, 0.0])).lasting(Duration::from_secs(1)))
        .action(0.1, "held", Action::grab("left", Grab::with_force(50.0)))
        .action(0.2, "held", Action::move_hand("left", Target::position([0.0, 2.0, -5.0])))
        .action(
            0.0,
            "slab-2",
            Action::force([0.5, 0.0, 0.0]).force_ramp([1.0, 0.0, 0.0]).lasting(Duration::from_secs(2)),
        )
        .command(Command::freeze(Region::around([10.0, 30.0, 0.0], 5.0)).at(0.25))
        .command(Command::define_material("lively", Material::new().restitution(0.5)).at(0.9))
        .command(Command::thaw(Region::everywhere()).at(1.0))
        .action(1.2, "slab-0", Action::remove())
        .with_later(1.5, ball().name("late").at([-5.0, 4.0, 0.0]))
}

#[test]
fn a_world_with_everything_continues_from_any_frame() {
    assert_continues("medley", medley(), 0..100, 130);
}

#[test]
fn commands_that_wait_are_saved() {
    let world = World::new(medley());
    world.step(30);
    world.act("slab-1", Action::remove());
    world.add(ball().name("slab-1").at([20.0, 2.0, 0.0]));
    world.act("slab-1", Action::impulse(DVec3::X));
    world.act("block", Action::set_material("teflon"));
    world.send(Command::define_pair("teflon", "default", Material::new().friction(0.1, 0.1)));
    world.send(Command::freeze(Region::around([0.0, 2.0, 5.0], 3.0)));
    let copy = World::restored(&world.snapshot(), 2);
    assert_eq!(copy.step(100).state_hash(), world.step(100).state_hash());
}

#[test]
fn a_hand_whose_owner_is_gone_lets_go_unless_it_is_taken_over() {
    let world = World::new(ground().with(ball().at([0.0, 9.0, 0.0])));
    let hand = world.wait(world.body("ball").grab(Grab::with_force(100.0)));
    world.step(10);
    let [orphaned, adopted] = [1, 1].map(|threads| World::restored(&world.snapshot(), threads));
    let _owner = adopted.wait(adopted.body("ball").hand(hand.name()));
    assert_eq!(adopted.step(30).state_hash(), world.step(30).state_hash());
    assert_near!(orphaned.step(30).get("ball").velocity().y, -GRAVITY / 2.0, 1e-9);
}

/// `bytes` with `change` made, and a checksum that fits.
fn altered(bytes: &[u8], change: impl FnOnce(&mut [u8])) -> Vec<u8> {
    let mut bytes = bytes[..bytes.len() - 4].to_vec();
    change(&mut bytes);
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

/// A snapshot as a release with another solver would have saved it. No release has layout 0.
fn in_another_layout(bytes: &[u8]) -> Vec<u8> {
    altered(bytes, |bytes| bytes[16..20].fill(0))
}

/// A stored world, opened as it is, and from what this release saves of its description.
fn opened_twice(bytes: &[u8]) -> [World; 2] {
    let world = World::restored(&Snapshot::from_bytes(in_another_layout(bytes)).unwrap(), 1);
    let again = world.snapshot();
    assert!(again.is_exact());
    [World::restored(&Snapshot::from_bytes(bytes).unwrap(), 1), World::restored(&again, 1)]
}

/// `fixtures/medley-1.snapshot` is [`medley`] after 0.5 s, in format 1, with a behaviour on the gate and the rider just
/// removed. Never save it or the log again.
const FIXTURE: &[u8] = include_bytes!("../fixtures/medley-1.snapshot");

#[test]
fn the_first_format_opens_whole_and_saves_again() {
    for world in opened_twice(FIXTURE) {
        let frame = world.step(0);
        assert_eq!((frame.number(), frame.bodies().len()), (30, 10));
        assert_eq!(world.wait(world.coordinator.unattached_behaviours()), [("gate".to_owned(), "counter".to_owned())]);
        assert_eq!(frame.get("block").data(), Some(&"crate.glb".into()));
        assert!(frame.get("chilled").is_frozen() && frame.get("gate").is_sensor());
        let frame = world.run(0.6);
        assert_near!(frame.get("held").position(), DVec3::new(0.0, 2.0, -5.0), 1e-3);
        assert_near!(frame.get("lift").position().y, 2.0, 1e-9);
        assert_near!(frame.contact("slab-0", "ground").unwrap().friction(), 0.5 + 1.1 - FRAME / 2.0, 1e-4);
        // It fell for 0.25 s before it was frozen, and 0.1 s since.
        assert_near!(frame.get("chilled").velocity().y, -0.35 * GRAVITY, 1e-9);
        let frame = world.run(0.5);
        assert_near!(frame.get("block").position().x, stopping_distance(6.0, KINETIC), 1e-3);
        assert!(frame.friction_heat() > 0.999 * MASS * 36.0 / 2.0);
        assert!(frame.body("slab-0").is_err() && frame.body("late").is_ok());
    }
}

/// `fixtures/whole-world.toml` after 0.25 s. Never save it again.
const WHOLE_WORLD: &[u8] = include_bytes!("../fixtures/whole-world-1.snapshot");

#[test]
fn links_magnets_heat_and_shapes_open_whole_and_save_again() {
    for world in opened_twice(WHOLE_WORLD) {
        let frame = world.step(0);
        // The jelly has 8 points on 12 edges and 12 diagonals, and the rope has 5 points.
        assert_eq!((frame.bodies().len(), frame.links().len()), (18 + 8 + 5, 9 + 24 + 4));
        assert_eq!(
            frame.get("magnet").magnet(),
            Some(stiction::Magnet::new(20.0, 1.0).with_pole(stiction::Pole::North))
        );
        assert!(frame.get("slider").temperature().unwrap() > 21.0 && frame.get("slider").heat_gained() != 0.0);
        let frame = world.run(0.2);
        assert_near!(frame.get("small").angular_velocity().y, -2.0 * 4.0, 1e-3);
        assert_near!(frame.get("limited").velocity().x, 3.0 - 2.0 * 0.45, 1e-6);
        let frame = world.run(0.75);
        assert_near!(frame.get("small").angular_velocity().y, 4.0, 1e-3);
        assert_near!(frame.get("bob").position().distance(DVec3::new(0.0, 2.0, 3.0)), 1.0, 2e-3);
        assert!(frame.link("spring").is_none() && frame.link("weld").is_some());
        assert!(frame.events().iter().any(|event| event.sound().is_some()));
        assert!(frame.get("hammer").position().y > 0.1);
    }
}

#[tokio::test]
async fn the_first_format_of_logs_opens_whole_and_plays() {
    let text = include_str!("../fixtures/throw-1.log");
    let log = CommandLog::from_text(text).unwrap();
    assert_eq!((log.last_frame(), log.to_text().lines().count()), (20, text.lines().count()));
    assert!(!log.is_exact());
    assert_eq!(Coordinator::builder().replay(&log).await.unwrap().number(), 20);
}

#[test]
fn a_log_from_another_solver_plays_every_command_that_it_can_and_compares_no_hash() {
    let world = World::new(ground().with(block()).with(ball().at([9.9e6, 5.0, 0.0])));
    world.wait(world.coordinator.record(1));
    world.step(1);
    world.act("ball", Action::set_velocity([3.25, 0.0, 0.0]));
    world.step(80);
    world.act("ball", Action::impulse(DVec3::Y));
    world.act("block", Action::impulse([8.0, 0.0, 0.0]));
    let last = world.step(10);
    let log = world.wait(world.coordinator.command_log());
    assert!(log.is_exact());

    // In this telling, the ball has left the world before its second command.
    let text = log.to_text().replace("[3.25,", "[9e4,");
    let head: serde_json::Value = serde_json::from_str(text.lines().next().unwrap()).unwrap();
    let start = head["snapshot"].as_str().unwrap();
    let other = BASE64_STANDARD.encode(in_another_layout(&BASE64_STANDARD.decode(start).unwrap()));
    let log = CommandLog::from_text(&text.replace(start, &other)).unwrap();
    assert!(!log.is_exact());
    let replayed = world.wait(Coordinator::builder().replay(&log));
    assert_eq!(replayed.number(), last.number());
    assert!(replayed.body("ball").is_err());
    assert_near!(replayed.get("block").position(), last.get("block").position(), 1e-6);
}

#[test]
fn a_cut_corrupt_or_newer_snapshot_is_named_as_such() {
    let refusal = |bytes: &[u8]| Snapshot::from_bytes(bytes).unwrap_err().to_string();
    for length in (0..60).chain([FIXTURE.len() / 2, FIXTURE.len() - 1]) {
        assert!(refusal(&FIXTURE[..length]).contains("cut short"), "at {length}");
    }
    for place in (0..FIXTURE.len()).step_by(97).skip(1) {
        let mut bytes = FIXTURE.to_vec();
        bytes[place] ^= 4;
        assert!(refusal(&bytes).contains("checksum"), "at {place}");
    }
    assert!(refusal(&altered(FIXTURE, |bytes| bytes[12] = 200)).contains("newer release"));
    assert!(refusal(b"[world]").contains("not a snapshot"));
}

#[tokio::test]
async fn a_damaged_snapshot_with_a_good_checksum_is_refused_or_runs() {
    let (mut random, mut refused) = (StdRng::seed_from_u64(1), 0);
    for _ in 0..400 {
        let bytes = altered(FIXTURE, |bytes| bytes[random.random_range(0..bytes.len())] = random.random());
        match Snapshot::from_bytes(bytes).and_then(|snapshot| Coordinator::restore(&snapshot)) {
            Ok(world) => assert!(matches!(world.step(10).await, Ok(_) | Err(Error::TooCrowded { .. }))),
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 40);
}

#[test]
fn a_log_replays_to_the_same_hashes_and_names_the_first_frame_that_differs() {
    let world = World::new(medley());
    world.step(10);
    let early = world.wait(world.body("rider").grab(Grab::with_force(30.0)));
    world.wait(world.coordinator.record(1));
    world.step(10);
    world.act("block", Action::impulse([0.0, 0.0, 3.25]));
    early.move_to(Target::position([-10.0, 4.0, 0.0])).unwrap();
    world.add(Body::sphere(0.2).at([-5.0, 3.0, 0.0]));
    world.step(20);
    drop(early);
    let last = world.step(60);
    world.act("ball", Action::remove());
    let text = world.wait(world.coordinator.command_log()).to_text();

    let replay = |text: &str| {
        world.runtime.block_on(async { Coordinator::builder().threads(2).replay(&CommandLog::from_text(text)?).await })
    };
    assert_eq!(replay(&text).unwrap().state_hash(), last.state_hash());
    assert!(matches!(replay(&text.replace("3.25]", "3.26]")), Err(Error::Diverged { frame: 21, .. })));
    assert!(replay(&text[..text.len() - 30]).unwrap_err().to_string().contains("log is"));
    assert!(replay(&text.replacen("\"version\":1", "\"version\":2", 1)).unwrap_err().to_string().contains("format 2"));
}
