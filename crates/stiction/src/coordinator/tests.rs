//! Whole worlds whose mail is tampered with on its way to the bodies.

use parking_lot::Mutex;
use rand::prelude::*;

use super::world::World;
use super::{Coordinator, Frame};
use crate::body::Letter;
use crate::mail::{Batons, Envelope};
use crate::scene::{Action, Body, Material, Scene};

type Mail = Vec<Box<Envelope<Letter>>>;

async fn run(
    scene: &Scene,
    frames: u64,
    interfere: impl Fn(&mut Mail, &mut Batons<Letter>) + Send + Sync + 'static,
) -> Frame {
    let world = World::new(scene.clone(), &Coordinator::builder()).unwrap();
    assert!(world.scheduler.interference.set(Box::new(interfere)).is_ok());
    Coordinator::serve(world, None).step(frames).await.unwrap()
}

/// Four slabs of 1 kg, with `slab-0` on the ground.
fn stack() -> Scene {
    (0..4).fold(Scene::new().with(Body::ground()), |scene, level| {
        let height = 0.25 + 0.5 * f64::from(level);
        scene.with(Body::cuboid([1.0, 0.5, 1.0]).name(format!("slab-{level}")).mass(1.0).at([0.0, height, 0.0]))
    })
}

async fn assert_unchanged_by_disorder(scene: Scene) {
    const FRAMES: u64 = 120;
    let expected = run(&scene, FRAMES, |_, _| {}).await;
    for (seed, share_repeated) in [(1, 0.0), (2, 0.3), (3, 1.0)] {
        let random = Mutex::new(StdRng::seed_from_u64(seed));
        let disorder = move |mail: &mut Mail, batons: &mut Batons<Letter>| {
            let mut random = random.lock();
            let repeats: Mail = mail.iter().filter(|_| random.random_bool(share_repeated)).cloned().collect();
            mail.extend(repeats);
            mail.shuffle(&mut *random);
            batons.shuffle(&mut *random);
        };
        let frame = run(&scene, FRAMES, disorder).await;
        assert_eq!(frame.state_hash(), expected.state_hash(), "with a share of {share_repeated} repeated");
        assert_eq!(frame.events(), expected.events());
        assert_eq!(frame.friction_heat(), expected.friction_heat());
        assert_eq!(frame.statistics().messages(), expected.statistics().messages());
        let has_more_duplicates = frame.statistics().duplicates_dropped() > expected.statistics().duplicates_dropped();
        assert_eq!(has_more_duplicates, share_repeated > 0.0);
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_stack_is_unchanged_by_shuffled_and_repeated_mail() {
    let struck = stack().action(0.2, "slab-2", Action::impulse([2.0, 0.0, 0.5]));
    assert_unchanged_by_disorder(struck.action(1.0, "slab-0", Action::remove())).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn bouncing_balls_are_unchanged_by_shuffled_and_repeated_mail() {
    let ground = Scene::new().material("lively", Material::new().restitution(0.8)).with(Body::ground());
    let scene = (0..12).map(f64::from).fold(ground, |scene, number| {
        let position = [0.1 * number.cos(), 0.5 + 0.6 * number, 0.1 * number.sin()];
        scene.with(Body::sphere(0.25).material("lively").at(position))
    });
    assert_unchanged_by_disorder(scene).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_tumbling_heap_is_unchanged_by_shuffled_and_repeated_mail() {
    let shapes =
        [Body::cuboid([0.5, 0.4, 0.3]), Body::sphere(0.25), Body::capsule(0.15, 0.4), Body::cylinder(0.25, 0.4)];
    let scene = (0..24).zip(shapes.iter().cycle()).fold(Scene::new().with(Body::ground()), |scene, (number, shape)| {
        let position =
            [f64::from(number % 3) * 0.75, 0.5 + f64::from(number / 3) * 0.75, 0.1 * f64::from(number).sin()];
        scene.with(shape.clone().at(position).turned([1.0, 2.0, 3.0], 37.0 * f64::from(number)))
    });
    assert_unchanged_by_disorder(scene).await;
}

#[tokio::test]
async fn without_normal_load_messages_the_base_feels_only_its_own_weight() {
    let withhold = |mail: &mut Mail, _: &mut Batons<Letter>| {
        for envelope in mail {
            match &mut envelope.message {
                Letter::Load(load) => load.0.impulse = Default::default(),
                Letter::Sweep(sweep) => sweep.0.impulse = Default::default(),
                _ => {}
            }
        }
    };
    let load = |frame: Frame| frame.contact("slab-0", "ground").unwrap().normal_load();
    let (whole, alone) = (load(run(&stack(), 10, |_, _| {}).await), load(run(&stack(), 10, withhold).await));
    assert!((whole - 4.0 * 9.81).abs() < 1e-4, "with the messages: {whole} N");
    assert!((alone - 9.81).abs() < 1e-4, "without them: {alone} N");
}

#[tokio::test]
async fn without_the_loads_on_its_batons_the_base_of_a_relaxing_heap_bears_another_weight() {
    // A pyramid that is put down unevenly is past the sweeps.
    let cube = |(row, column): (u32, u32)| {
        let [row, column, odd] = [row, column, column % 2].map(f64::from);
        Body::cuboid([1.0; 3]).mass(1.0).at([1.05 * (column + row / 2.0), 1.002 * row + 0.502 + 0.001 * odd, 0.0])
    };
    let places = (0..12).flat_map(|row| (0..12 - row).map(move |column| (row, column)));
    let scene = places.map(cube).fold(Scene::new().rest(false).with(Body::ground()), Scene::with);
    let withhold = |_: &mut Mail, batons: &mut Batons<Letter>| {
        for baton in batons {
            (baton.mover.normal, baton.mover.friction, baton.mover.moment) = Default::default();
        }
    };
    // The heap still sways, so the ground bears its weight and whatever changes its momentum.
    let momentum = |frame: &Frame| frame.bodies().map(|body| body.velocity().y).sum::<f64>();
    let weight = |before: Frame, frame: Frame| {
        assert!(frame.statistics().relaxed_solves() > 39 * frame.number());
        let owed = 78.0 * 9.81 + 60.0 * (momentum(&frame) - momentum(&before));
        -frame.body("ground").unwrap().contact_force().y / owed
    };
    let whole = weight(run(&scene, 39, |_, _| {}).await, run(&scene, 40, |_, _| {}).await);
    let withheld = -run(&scene, 15, withhold).await.body("ground").unwrap().contact_force().y / (78.0 * 9.81);
    assert!((whole - 1.0).abs() < 0.02, "with the messages, the ground bears {whole} of the weight");
    assert!((withheld - 1.0).abs() > 0.3, "without them, it bears {withheld}");
}
