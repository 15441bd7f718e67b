//! Every kind of interaction in one scene.

use stiction::{Action, Command, Scene, SceneFile};

use crate::fixture::*;

pub fn scene() -> Scene {
    SceneFile::parse("whole world", include_str!("../fixtures/whole-world.toml")).unwrap().scene().unwrap()
}

/// The hash, and what it leaves out: temperatures, sounds and the links' loads.
fn outcome(world: &World, frames: u64) -> (u64, Vec<Option<f64>>, Vec<stiction::Event>, Vec<stiction::DVec3>) {
    let frame = world.step(frames);
    let temperatures = frame.bodies().map(|body| body.temperature()).collect();
    (frame.state_hash(), temperatures, frame.events().to_vec(), frame.links().map(|link| link.force()).collect())
}

#[test]
fn it_runs_alike_on_any_thread_count_and_from_its_own_json() {
    let world = World::new(scene());
    let expected = outcome(&world, 150);
    for threads in [2, 5] {
        assert_eq!(outcome(&World::on_threads(scene(), threads), 150), expected);
    }
    let written = SceneFile::parse("written", scene().to_json().unwrap()).unwrap().scene().unwrap();
    assert_eq!(outcome(&World::new(written), 150), expected);
    let counts = *world.step(0).statistics();
    assert!(
        [counts.link_messages(), counts.magnet_messages(), counts.heat_messages(), counts.relaxed_solves()]
            .iter()
            .all(|count| *count > 0)
    );
    assert!(
        expected
            .2
            .iter()
            .all(|event| !matches!(event.kind(), stiction::EventKind::Failed | stiction::EventKind::OutOfBounds))
    );
}

#[test]
fn it_goes_on_from_a_snapshot_bit_for_bit() {
    for frames in [0, 1, 17, 30, 31, 61, 100] {
        let world = World::new(scene());
        world.step(frames);
        // Changes that are admitted, and that no body has heard of yet.
        world.send(Command::unlink("weld"));
        world.send(Command::act("bob", Action::remove()));
        let restored = World::restored(&world.snapshot(), 2);
        assert_eq!(outcome(&restored, 50), outcome(&world, 50), "from frame {frames}");
    }
}
