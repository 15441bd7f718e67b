//! Each kind of event comes once, in the frame that mechanics gives.

use stiction::{Action, Body, Crowd, CrowdKind, EventKind, Frame, Interest, Scene, limits};

use crate::fixture::*;

/// The body has one event of this kind, at most a frame early and `late` seconds late.
#[track_caller]
fn assert_once(frame: &Frame, kind: EventKind, name: &str, time: f64, late: f64) {
    let times = frame.times(kind, name);
    let is_on_time = matches!(times[..], [only] if (time - FRAME..=time + late + 1e-9).contains(&only));
    assert!(is_on_time, "{kind:?} came at {times:?}, not once at {time}");
}

#[test]
fn a_dropped_block_touches_and_rests() {
    let frame = run(ground().with(block().at([0.0, 1.1, 0.0])), 2.0);
    let landing = (2.0 / GRAVITY).sqrt();
    assert_once(&frame, EventKind::ContactBegan, "block", landing, 2.0 * FRAME);
    assert_once(&frame, EventKind::Rested, "block", landing, 0.5);
    assert_eq!(frame.events().len(), 2, "{:#?}", frame.events());
    assert_eq!((frame.events()[0].body(), frame.events()[0].other()), ("block", Some("ground")));
}

#[test]
fn a_tossed_block_wakes_parts_and_lands() {
    let world = World::new(ground().with(block()));
    world.run(1.0);
    world.act("block", Action::set_velocity([0.0, 3.0, 0.0]));
    let frame = world.run(2.0);
    assert_once(&frame, EventKind::Woke, "block", 1.0, FRAME);
    assert_once(&frame, EventKind::ContactEnded, "block", 1.0, 2.0 * FRAME);
    assert_once(&frame, EventKind::ContactBegan, "block", 1.0 + 2.0 * 3.0 / GRAVITY, 2.0 * FRAME);
}

#[test]
fn a_struck_block_slips_and_sticks() {
    let frame = run(ground().with(block()).action(1.0, "block", Action::impulse([4.0 * MASS, 0.0, 0.0])), 3.0);
    assert_once(&frame, EventKind::Slipped, "block", 1.0, FRAME);
    assert_once(&frame, EventKind::Stuck, "block", 1.0 + 4.0 / (KINETIC * GRAVITY), 2.0 * FRAME);
}

#[test]
fn a_growing_push_slips_a_block_as_it_reaches_the_static_limit() {
    let frame =
        run(ground().with(block()).action(0.0, "block", Action::force([0.0; 3]).force_ramp([4.0, 0.0, 0.0])), 4.0);
    assert_once(&frame, EventKind::Slipped, "block", STATIC * WEIGHT / 4.0, 2.0 * FRAME);
}

#[test]
fn removing_a_body_ends_its_contacts() {
    let frame = run(ground().with(block()).action(1.0, "block", Action::remove()), 2.0);
    assert_once(&frame, EventKind::ContactEnded, "block", 1.0, FRAME);
    assert_eq!(frame.contacts().count(), 0);
}

#[test]
fn a_body_that_leaves_the_bounds_is_taken_out_and_the_rest_go_on() {
    let stray = ball().at([limits::MAX_DISTANCE - 100.0, 50.0, 0.0]).velocity([100.0, 0.0, 0.0]);
    let frame = run(ground().with(stray).with(block().velocity([8.0, 0.0, 0.0])), 2.0);
    assert_once(&frame, EventKind::OutOfBounds, "ball", 1.0, 2.0 * FRAME);
    assert!(frame.body("ball").is_err());
    assert_near!(frame.get("block").position().x, stopping_distance(8.0, KINETIC), 1e-3);
}

#[test]
fn an_event_is_read_only_once() {
    let world = World::new(ground().with(block()));
    assert_eq!(world.run(1.0).times(EventKind::ContactBegan, "block"), [FRAME]);
    assert_eq!(world.run(1.0).events(), []);
}

#[test]
fn events_are_the_same_however_late_they_are_read() {
    let scene = Crowd::new(CrowdKind::Rain, 30).scene().unwrap().action(1.2, "b1", Action::remove());
    let [eager, late, watched] = [(); 3].map(|()| World::new(scene.clone()));
    let events: Vec<_> = eager.watch(2.0).flat_map(|frame| frame.events().to_vec()).collect();
    assert_eq!(late.run(2.0).events(), events);
    let _subscription = watched.wait(watched.coordinator.subscribe(Interest::default()));
    assert_eq!(watched.run(2.0).events(), events);
}

#[test]
fn events_past_the_limit_are_counted() {
    const EACH: usize = 100;
    const CROSSINGS: usize = 12;
    let mut scene = Scene::new();
    for number in 0..EACH {
        let name = format!("b{number}");
        scene = scene.with(Body::sphere(1.0).sensor()).with(Body::sphere(0.1).name(&name).kinematic());
        for crossing in 1..CROSSINGS {
            let place = [10.0 * (crossing % 2) as f64, 0.0, 0.0];
            scene = scene.action(0.05 * crossing as f64, &name, Action::set_position(place));
        }
    }
    let frame = run(scene, 1.0);
    assert_eq!(frame.events().len(), limits::MAX_EVENTS);
    assert_eq!(frame.events_missed() as usize, CROSSINGS * EACH * EACH - limits::MAX_EVENTS);
}
