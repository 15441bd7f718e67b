//! Users' code in bodies' tasks.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use stiction::{Action, Behaviour, Body, Context, Coordinator, DVec3, Error, EventKind, SceneFile, Signal, Value};

use crate::fixture::*;

struct EachFrame<Call>(Call);

impl<Call: FnMut(&mut Context<'_>) + Send + 'static> Behaviour for EachFrame<Call> {
    fn on_frame(&mut self, body: &mut Context<'_>) {
        self.0(body);
    }
}

fn attach(world: &World, name: &str, call: impl FnMut(&mut Context<'_>) + Send + 'static) {
    world.wait(world.body(name).attach("test", EachFrame(call)));
}

/// Tells the test of each event and each number that it is sent.
struct Listener(Sender<String>);

impl Behaviour for Listener {
    fn on_event(&mut self, kind: EventKind, other: Option<&str>, body: &mut Context<'_>) {
        self.0.send(format!("{} {} {}", body.name(), kind.as_str(), other.unwrap_or("-"))).unwrap();
    }

    fn on_signal(&mut self, signal: &Signal, body: &mut Context<'_>) {
        let number = signal.get::<u8>().unwrap();
        self.0.send(format!("{} heard {number} from {} in {}", body.name(), signal.origin(), body.frame())).unwrap();
    }
}

fn listen(world: &World, names: &[&str]) -> Receiver<String> {
    let (sender, heard) = channel();
    for name in names {
        world.wait(world.body(name).attach("ear", Listener(sender.clone())));
    }
    heard
}

fn sorted(heard: &Receiver<String>) -> Vec<String> {
    let mut all: Vec<String> = heard.try_iter().collect();
    all.sort();
    all
}

#[test]
fn a_force_acts_in_the_next_frame() {
    let world = World::new(space().with(ball()));
    attach(&world, "ball", |body| body.force([6.0, 0.0, 0.0]).unwrap());
    assert_near!(world.step(61).get("ball").velocity(), DVec3::X * 6.0, 1e-9);
}

#[test]
fn a_plate_that_waits_costs_nothing_and_feels_each_change_of_load() {
    let (world, (sender, loads)) = (World::new(with_stack(ground(), "slab", 3, 0.0)), channel());
    attach(&world, "ground", move |body| {
        sender.send(body.normal_load()).unwrap();
        body.wait();
    });
    let wake_ups = world.step(5).statistics().wake_ups();
    assert_near!(loads.try_iter().last().unwrap(), 3.0 * GRAVITY, 1e-6);
    assert_eq!((world.step(100).statistics().wake_ups(), loads.try_iter().count()), (wake_ups, 0));
    world.act("slab-2", Action::remove());
    world.step(1);
    assert_near!(loads.try_iter().last().unwrap(), 2.0 * GRAVITY, 1e-6);
}

#[test]
fn both_bodies_of_a_pair_see_its_events() {
    let world = World::new(ground().with(ball().at([0.0, 1.0, 0.0])));
    let heard = listen(&world, &["ball", "ground"]);
    world.run(1.0);
    assert_eq!(sorted(&heard), ["ball contact_began ground", "ball rested -", "ground contact_began ball"]);
}

#[test]
fn crossing_floods_reach_each_body_once_within_the_frame_and_stop_at_the_ground() {
    let pyramid = SceneFile::built_in("pyramid").unwrap().scene().unwrap();
    let world = World::on_threads(pyramid.with(Body::sphere(0.5).name("apart").at([9.0, 0.5, 0.0])), 2);
    let before = world.step(9).statistics().duplicates_dropped();
    let heard = listen(&world, &["a4", "d1", "apart", "ground"]);
    attach(&world, "a1", |body| body.flood(1_u8).unwrap());
    attach(&world, "b3", |body| body.flood_by_touch(2_u8).unwrap());
    assert!(world.step(1).statistics().duplicates_dropped() > before);
    let both = |name| [format!("{name} heard 1 from a1 in 10"), format!("{name} heard 2 from b3 in 10")];
    assert_eq!(sorted(&heard), ["a4", "d1", "ground"].map(both).concat());
}

#[test]
fn a_flood_by_touch_does_not_cross_a_gap() {
    let placed = |name: &str, x: f64| block().name(name).at([x, 0.1, 0.0]);
    let world =
        World::new(ground().with(placed("first", 0.0)).with(placed("touching", 1.0)).with(placed("near", 2.01)));
    world.step(5);
    let heard = listen(&world, &["touching", "near"]);
    attach(&world, "first", |body| {
        body.flood_by_touch(1_u8).and(body.flood(2_u8)).and(body.send("touching", 3_u8)).unwrap()
    });
    world.step(1);
    let line = |name: &str, number: u8| format!("{name} heard {number} from first in 6");
    assert_eq!(sorted(&heard), [line("near", 2), line("touching", 1), line("touching", 2), line("touching", 3)]);
}

#[test]
fn behaviours_that_answer_each_other_cannot_keep_a_frame_from_ending() {
    struct Echo;
    impl Behaviour for Echo {
        fn on_frame(&mut self, body: &mut Context<'_>) {
            body.flood(()).unwrap();
        }
        fn on_signal(&mut self, signal: &Signal, body: &mut Context<'_>) {
            assert!(matches!(body.send(signal.origin(), ()), Ok(()) | Err(Error::QueueFull { .. })));
        }
    }
    let world = World::new(with_stack(ground(), "slab", 2, 0.0));
    for name in ["slab-0", "slab-1"] {
        world.wait(world.body(name).attach("echo", Echo));
    }
    // Each sends its fill, and each flood also goes from both slabs to the ground.
    assert_eq!(world.step(1).statistics().signal_messages(), 2 * stiction::limits::MAX_BEHAVIOUR_SENDS as u64 + 4);
}

#[test]
fn one_that_panics_is_removed_and_reported_and_the_frame_completes() {
    let scene = ground().with(block().velocity([2.0, 0.0, 0.0]));
    let world = World::new(scene.clone());
    attach(&world, "block", |body| {
        if body.frame() == 3 {
            body.force([0.0, 1e3, 0.0]).unwrap();
            panic!("on purpose");
        }
    });
    let frame = world.run(1.0);
    let failures: Vec<_> = frame.events().iter().filter(|event| event.kind() == EventKind::BehaviourFailed).collect();
    assert_eq!(
        failures.iter().map(|event| (event.frame(), event.body(), event.detail())).collect::<Vec<_>>(),
        [(3, "block", Some("\"test\" panicked: on purpose"))]
    );
    assert_eq!(frame.state_hash(), run(scene, 1.0).state_hash());
}

#[tokio::test]
async fn one_that_never_returns_fails_its_own_world_by_name() -> Result<(), Error> {
    let world = Coordinator::builder().threads(1).watchdog(Duration::from_millis(50)).start(ground().with(block()))?;
    let (_held, never) = channel::<()>();
    world
        .body("block")
        .await?
        .attach("spin", EachFrame(move |_: &mut Context<'_>| never.recv().unwrap_or_default()))
        .await?;
    let error = world.step(1).await.unwrap_err();
    assert!(
        matches!(&error, Error::Stuck { body, behaviour, .. } if body == "block" && behaviour == "spin"),
        "{error}"
    );
    assert!(matches!(world.frame().await, Err(Error::Stuck { .. })));
    world.shutdown().await;
    Ok(())
}

#[test]
fn one_that_is_attached_again_goes_on_from_what_it_saved() {
    struct Ramp(u64);
    impl Behaviour for Ramp {
        fn on_frame(&mut self, body: &mut Context<'_>) {
            self.0 += 1;
            body.force([self.0 as f64, 0.0, 0.0]).unwrap();
        }
        fn save(&self) -> Value {
            self.0.into()
        }
        fn restore(&mut self, saved: Value) {
            self.0 = saved.as_u64().unwrap();
        }
    }
    let world = World::new(ground().with(block()));
    world.wait(world.body("block").attach("ramp", Ramp(0)));
    world.step(20);
    // What is not attached again outlives another save.
    let copy = World::restored(&World::restored(&world.snapshot(), 1).snapshot(), 2);
    assert_eq!(copy.wait(copy.coordinator.unattached_behaviours()), [("block".to_owned(), "ramp".to_owned())]);
    copy.wait(copy.body("block").attach("ramp", Ramp(0)));
    assert_eq!(copy.step(40).state_hash(), world.step(40).state_hash());
}
