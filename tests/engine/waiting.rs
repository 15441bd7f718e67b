//! Commands that wait for their time, and commands that would not fit.

use stiction::limits::{MAX_IN_ONE_PLACE, max_pairs};
use stiction::{Action, Body, Command, Coordinator, DVec3, Error, EventKind, Frame, Grab, Link, Magnet, Scene};

fn space() -> Scene {
    Scene::new().gravity([0.0; 3]).with(Body::sphere(0.5).name("ball").mass(1.0).at([0.0, 9.0, 0.0]))
}

fn count(frame: &Frame, kind: EventKind) -> usize {
    frame.events().iter().filter(|event| event.kind() == kind).count()
}

fn push(at: f64) -> Command {
    Command::act("ball", Action::impulse([1.0, 0.0, 0.0])).at(at)
}

#[tokio::test]
async fn they_are_listed_and_cancelled_by_numbers_that_a_snapshot_keeps() {
    let world = Coordinator::start(space().command(push(3.0))).unwrap();
    let receipt = world.send([push(2.0), push(0.0), push(1.0), push(4.0)]).await.unwrap();
    assert_eq!(receipt.waiting(), [2, 3, 4]);
    world.send([Command::cancel(2), Command::cancel(4)]).await.unwrap();
    assert!(matches!(world.send([Command::cancel(3), Command::cancel(3)]).await, Err(Error::NotWaiting { .. })));

    let world = Coordinator::restore(&world.snapshot().await.unwrap()).unwrap();
    assert_eq!(world.send([push(5.0)]).await.unwrap().waiting(), [5]);
    let listed = async |after, most| {
        world
            .waiting(after, most)
            .await
            .unwrap()
            .iter()
            .map(|waiting| (waiting.number, waiting.frame))
            .collect::<Vec<_>>()
    };
    assert_eq!((listed(0, 9).await, listed(1, 1).await), (vec![(1, 181), (3, 61), (5, 301)], vec![(3, 61)]));
    assert_eq!(world.step(400).await.unwrap().body("ball").unwrap().velocity().x, 4.0);
    assert!(listed(0, 9).await.is_empty());
}

#[tokio::test]
async fn they_count_toward_every_limit_until_they_are_cancelled() {
    let tetrahedron = || Body::hull([DVec3::ZERO, DVec3::X, DVec3::Y, DVec3::Z]);
    let builder = Coordinator::builder;
    for (builder, command, words) in [
        (builder().max_bodies(2), Command::add(tetrahedron()), "at most 2 bodies"),
        (builder().max_triangles(7), Command::add(tetrahedron()), "at most 7 triangles"),
        (builder().max_links(1), Command::link(Link::ball(["ball"])), "at most 1 links"),
    ] {
        let first = builder.start(space().command(command.clone().at(1.0))).unwrap();
        let world = builder.restore(&first.snapshot().await.unwrap()).unwrap();
        for more in [command.clone(), command.clone().at(2.0)] {
            assert!(world.send([more]).await.unwrap_err().to_string().contains(words));
        }
        world.send([Command::cancel(1), command.at(2.0)]).await.unwrap();
        assert_eq!(count(&world.step(130).await.unwrap(), EventKind::Skipped), 0);
    }
}

#[tokio::test]
async fn one_that_has_become_impossible_gives_an_event() {
    let world = Coordinator::start(space()).unwrap();
    world.send([push(0.5), Command::act("ball", Action::remove())]).await.unwrap();
    let frame = world.step(60).await.unwrap();
    let event = frame.events().iter().find(|event| event.kind() == EventKind::Skipped).unwrap();
    assert_eq!((event.frame(), event.body()), (31, "ball"));
    assert_eq!(event.detail(), Some("command 1: there is no body named \"ball\""));
}

#[tokio::test]
async fn bodies_that_do_not_fit_in_one_place_are_refused_or_skipped() {
    let (world, add) = (Coordinator::start(space()).unwrap(), Command::add(Body::sphere(0.5)));
    for at in [0.0, 0.1] {
        let refusal = world.send(vec![add.clone().at(at); 400]).await.unwrap_err();
        assert!(refusal.to_string().contains("inside one another"), "{refusal}");
    }
    for _ in 0..400 {
        world.send([add.clone().at(0.1)]).await.unwrap();
    }
    let frame = world.step(7).await.unwrap();
    assert_eq!(
        (frame.bodies().len(), count(&frame, EventKind::Skipped)),
        (1 + MAX_IN_ONE_PLACE, 400 - MAX_IN_ONE_PLACE)
    );
    let restored = Coordinator::restore(&world.snapshot().await.unwrap()).unwrap();
    for world in [world, restored] {
        assert!(world.send([add.clone()]).await.is_err());
        assert!(world.send([Command::act("ball", Action::set_position([0.0; 3]))]).await.is_err());
    }
}

#[tokio::test]
async fn a_tight_bundle_of_rods_fits() {
    let rod = |place: u32| {
        Body::capsule(0.008, 1.0).at([f64::from(place % 20) * 0.0161, 0.0, f64::from(place / 20) * 0.0161])
    };
    let receipt = Coordinator::start(space()).unwrap().send((0..400).map(rod).map(Command::add)).await.unwrap();
    assert_eq!(receipt.added().len(), 400);
}

/// Each of these is near every other, so `n (n - 1) / 2` pairs must fit.
#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn magnets_that_all_reach_each_other_leave_the_newest_out_and_the_world_running() {
    let world = Coordinator::start(Scene::new().gravity([0.0; 3])).unwrap();
    let magnet = |place: u32| Body::sphere(0.1).magnet(Magnet::new(1e-3, 1000.0)).at(DVec3::X * f64::from(place));
    world.send((0..400).map(magnet).map(Command::add)).await.unwrap();
    let fitting = (1..).take_while(|count| count * (count - 1) / 2 <= max_pairs(*count)).count();
    let frame = world.step(2).await.unwrap();
    assert_eq!((frame.bodies().len(), count(&frame, EventKind::CrowdedOut)), (fitting, 400 - fitting));
    assert_eq!(frame.bodies().last().unwrap().number() as usize, fitting - 1);
}

#[tokio::test]
async fn every_hand_is_listed() {
    let (world, grab) = (Coordinator::start(space()).unwrap(), Grab::with_force(9.0));
    world.send([Command::act("ball", Action::grab("clamp", grab))]).await.unwrap();
    let _hand = world.body("ball").await.unwrap().grab(grab).await.unwrap();
    let hands = world.hands().await.unwrap();
    let listed: Vec<_> = hands.iter().map(|hold| (&*hold.body, &*hold.hand, hold.has_owner)).collect();
    assert_eq!(listed, [("ball", "clamp", false), ("ball", "hand-1", true)]);
}

#[tokio::test]
async fn a_body_counts_only_where_it_was_last_put() {
    let world = Coordinator::start(space()).unwrap();
    let put = |name: &str| Command::act(name, Action::set_position([0.0, 50.0, 0.0]));
    let add =
        |number: usize| Command::add(Body::sphere(0.5).name(number.to_string()).at([9.0 * number as f64, 99.0, 0.0]));
    world.send(vec![put("ball"); 2 * MAX_IN_ONE_PLACE]).await.unwrap();
    for _ in 0..2 * MAX_IN_ONE_PLACE {
        world.send([put("ball"), add(0)]).await.unwrap();
        world.send([Command::act("0", Action::remove())]).await.unwrap();
    }
    let gathered = (0..2 * MAX_IN_ONE_PLACE).flat_map(|number| [add(number), put(&number.to_string())]);
    assert!(world.send(gathered).await.unwrap_err().to_string().contains("inside one another"));
}
