//! Hands, and kinematic bodies that follow targets.

use std::f64::consts::FRAC_PI_2;
use std::time::Duration;

use stiction::{Action, Body, DQuat, DVec3, Error, Grab, Hand, Target};

use crate::fixture::*;

fn grab(world: &World, name: &str, grab: Grab) -> Hand {
    world.wait(world.body(name).grab(grab))
}

#[test]
fn a_hand_lifts_a_body_of_any_mass_to_its_target_without_overshoot() {
    for mass in [1e-3, 2.0, 1e5] {
        let world = World::new(ground().with(block().mass(mass)));
        let hand = grab(&world, "block", Grab::with_force(3.0 * mass * GRAVITY));
        hand.move_to(Target::position([1.0, 2.0, 0.0])).unwrap();
        let highest = world.watch(3.0).map(|frame| frame.get("block").position().y).fold(0.0, f64::max);
        assert_near!(highest, 2.0, 1e-3, "at {mass} kg");
        assert_near!(world.step(1).get("block").position(), DVec3::new(1.0, 2.0, 0.0), 1e-6);
    }
}

#[test]
fn a_hand_pulls_no_harder_than_its_limit() {
    let world = World::new(ground().with(block()));
    let hand = grab(&world, "block", Grab::with_force(WEIGHT / 2.0));
    hand.move_to(Target::position([0.0, 5.0, 0.0])).unwrap();
    assert_near!(world.run(1.0).load("block", "ground"), WEIGHT / 2.0, 1e-6);

    // a = F / m, while the target is far.
    let world = World::new(space().with(ball()));
    let hand = grab(&world, "ball", Grab::with_force(3.0));
    hand.move_to(Target::position([1000.0, 0.5, 0.0])).unwrap();
    assert_near!(world.run(1.0).get("ball").velocity(), DVec3::X * 3.0, 1e-6);
}

#[test]
fn a_body_hangs_below_the_point_that_is_held() {
    let world = World::new(ground().with(Body::cuboid([1.0, 0.1, 0.1]).name("rod").mass(1.0).at([0.0, 2.0, 0.0])));
    let _hand = grab(&world, "rod", Grab::with_force(100.0).at_point([0.5, 0.0, 0.0]));
    assert_near!(world.run(15.0).get("rod").position(), DVec3::new(0.5, 1.5, 0.0), 0.01);
}

#[test]
fn a_hand_holds_a_pose_by_an_end() {
    let world = World::new(ground().with(Body::cuboid([1.0, 0.1, 0.1]).name("rod").mass(1.0).at([0.0, 2.0, 0.0])));
    let hand = grab(&world, "rod", Grab::with_force(100.0).at_point([-0.5, 0.0, 0.0]));
    let turn = DQuat::from_rotation_y(FRAC_PI_2);
    hand.move_to(Target::pose([0.0, 1.0, 0.0], turn)).unwrap();
    let frame = world.run(3.0);
    assert_near!(frame.get("rod").position(), DVec3::new(0.0, 1.0, -0.5), 1e-5);
    assert_near!(frame.get("rod").rotation().angle_between(turn), 0.0, 1e-5);
}

#[test]
fn two_hands_lift_what_one_cannot() {
    let world = World::new(ground().with(block()));
    let hands = [-0.5, 0.5].map(|x| {
        let hand = grab(&world, "block", Grab::with_force(0.8 * WEIGHT).at_point([x, 0.0, 0.0]));
        hand.move_to(Target::position([x, 1.0, 0.0])).unwrap();
        hand
    });
    assert_near!(world.run(3.0).get("block").position(), DVec3::Y, 1e-3);
    let [left, _right] = hands;
    drop(left);
    assert!(world.run(3.0).contact("block", "ground").is_some());
}

#[test]
fn a_throw_keeps_the_speed_of_the_hand_and_the_latest_target_wins() {
    let world = World::new(ground().with(ball().at([0.0, 5.0, 0.0])));
    let hand = grab(&world, "ball", Grab::with_force(1000.0));
    for frame in 1..=40 {
        hand.move_to(Target::position([-100.0, 0.0, 0.0])).unwrap();
        hand.move_to(Target::position([3.0 * FRAME * f64::from(frame), 5.0, 0.0])).unwrap();
        world.step(1);
    }
    assert_eq!(world.wait(hand.release()).frame(), 41);
    assert_near!(world.run(0.5).get("ball").velocity(), DVec3::new(3.0, -GRAVITY / 2.0, 0.0), 1e-6);
}

#[tokio::test]
async fn a_grab_ends_with_its_task_or_its_body() -> Result<(), Error> {
    let world = stiction::Coordinator::start(ground().with(ball().at([0.0, 5.0, 0.0])))?;
    let body = world.body("ball").await?;
    let hand = body.grab(Grab::with_force(100.0)).await?;
    let owner = tokio::spawn(async move { (std::future::pending::<()>().await, hand) });
    assert_near!(world.step(30).await?.get("ball").position().y, 5.0, 1e-9);
    owner.abort();
    assert!(owner.await.is_err());
    assert_near!(world.step(30).await?.get("ball").velocity().y, -GRAVITY / 2.0, 1e-9);

    let hand = body.grab(Grab::with_force(100.0)).await?;
    assert!(matches!(hand.move_to(Target::position([f64::NAN; 3])), Err(Error::Input(_))));
    body.remove().await?;
    assert!(matches!(hand.move_to(Target::position(DVec3::ZERO)), Err(Error::StaleHandle { .. })));
    assert!(world.body("ground").await?.grab(Grab::with_force(1.0)).await.unwrap_err().to_string().contains("dynamic"));
    Ok(())
}

fn tray() -> World {
    World::new(
        space()
            .gravity([0.0, -GRAVITY, 0.0])
            .with(Body::cuboid([9.0, 1.0, 9.0]).name("tray").kinematic().at([0.0, -0.5, 0.0]))
            .with(block()),
    )
}

#[test]
fn a_kinematic_body_reaches_its_latest_target_and_stops() {
    let (world, turn) = (tray(), DQuat::from_rotation_y(0.3));
    // More than the queue holds.
    world.wait(async {
        let tray = world.coordinator.body("tray").await?;
        for step in 0..=stiction::limits::MAX_COMMANDS {
            tray.apply(Action::move_to(Target::position([step as f64, 0.0, 0.0]))).await?;
        }
        Ok(())
    });
    world.act("tray", Action::move_to(Target::position([1.0, -0.5, 0.0])));
    world.act("tray", Action::move_to(Target::rotation(turn)).lasting(Duration::from_secs(2)));
    assert_near!(world.run(1.0).get("tray").position().x, 0.5, 1e-12);
    let frame = world.run(2.0);
    assert_eq!((frame.get("tray").position(), frame.get("tray").velocity()), (DVec3::new(1.0, -0.5, 0.0), DVec3::ZERO));
    assert_near!(frame.get("tray").rotation().angle_between(turn), 0.0, 1e-7);
}

#[test]
fn targets_drag_a_body_by_static_friction_up_to_its_limit() {
    let speed_after = |acceleration: f64| {
        let world = tray();
        world.step(5);
        let frames = (1..=30).map(|frame| {
            let x = acceleration * (f64::from(frame) * FRAME).powi(2) / 2.0;
            world.act("tray", Action::move_to(Target::position([x, -0.5, 0.0])));
            world.step(1).get("block").velocity().x
        });
        frames.collect::<Vec<_>>()
    };
    let gain = |speeds: Vec<f64>| (speeds[29] - speeds[9]) / (20.0 * FRAME);
    assert_near!(gain(speed_after(0.95 * STATIC * GRAVITY)), 0.95 * STATIC * GRAVITY, 1e-4);
    assert_near!(gain(speed_after(1.05 * STATIC * GRAVITY)), KINETIC * GRAVITY, 1e-4);
}

#[test]
fn a_ramp_that_is_tilted_gently_lets_go_at_the_angle_of_repose() {
    let world = World::new(ground().with(block()));
    let tilt = |angle: f64, seconds: u64| {
        let target = Target::rotation(DQuat::from_rotation_z(angle));
        world.act("ground", Action::move_to(target).lasting(Duration::from_secs(seconds)).eased());
        world.run(seconds as f64 + 1.0)
    };
    let held = tilt(STATIC.atan() - 0.005, 4);
    assert_near!(held.get("ground").rotation().to_scaled_axis().z, STATIC.atan() - 0.005, 1e-12);
    assert_near!(held.get("block").position().length(), 0.1, 1e-3);
    assert!(held.get("block").is_resting());
    assert!(tilt(STATIC.atan() + 0.005, 1).get("block").velocity().length() > 0.5);
}
