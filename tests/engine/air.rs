//! Drag and wind.

use stiction::{Body, Command, DQuat, DVec3, Drag, Scene, SoftBody};

use crate::fixture::*;

#[test]
fn a_fall_nears_its_terminal_speed_as_it_should() {
    // v = (mg/b)(1 - e^(-bt/m)), and v = √(mg/c) tanh(t √(gc/m)).
    for strength in [0.5, 20.0, 1e5] {
        let linear = |time: f64| GRAVITY / strength * -f64::exp_m1(-strength * time);
        let quadratic = |time: f64| f64::sqrt(GRAVITY / strength) * f64::tanh(time * f64::sqrt(GRAVITY * strength));
        for (drag, speed) in [
            (Drag::new().linear(strength), &linear as &dyn Fn(f64) -> f64),
            (Drag::new().quadratic(strength), &quadratic),
        ] {
            let world = World::new(Scene::new().with(ball().drag(drag)));
            assert_near!(-world.run(0.5).get("ball").velocity().y, speed(0.5), 0.005 * speed(0.5), "with {drag:?}");
            assert_near!(-world.run(19.5).get("ball").velocity().y, speed(20.0), 1e-6 * speed(20.0), "with {drag:?}");
        }
    }
}

#[test]
fn a_body_takes_up_the_winds_velocity_and_loses_its_spin() {
    let spinning = ball().drag(Drag::new().linear(2.0).angular(0.1)).angular_velocity(DVec3::Y);
    let frame = run(space().wind([3.0, 0.0, 0.0]).with(spinning), 1.0);
    assert_near!(frame.get("ball").velocity(), DVec3::X * -3.0 * f64::exp_m1(-2.0), 1e-9);
    assert_near!(frame.get("ball").angular_velocity().y, f64::exp(-0.1 / 0.1), 1e-9);
}

#[test]
fn wind_moves_a_resting_block_when_its_drag_passes_static_friction() {
    let (world, limit) =
        (World::new(ground().with(block().drag(Drag::new().quadratic(1.0)))), f64::sqrt(STATIC * WEIGHT));
    world.send(Command::wind(DVec3::X * 0.999 * limit));
    let held = world.run(1.0);
    assert_near!(held.contact("block", "ground").unwrap().friction(), 0.998 * STATIC * WEIGHT, 1e-3);
    assert_eq!(world.run(1.0).statistics().wake_ups(), held.statistics().wake_ups());
    world.send(Command::wind(DVec3::X * 1.001 * limit));
    assert_near!(world.run(8.0).get("block").velocity().x, 1.001 * limit - f64::sqrt(KINETIC * WEIGHT), 1e-4);
}

#[test]
fn a_cloth_falls_at_the_terminal_speed_of_its_whole_mass() {
    let cloth = SoftBody::grid("cloth", DVec3::ZERO, [1.0, 0.0, 1.0], [3, 1, 3])
        .mass(0.1)
        .springs(10.0, 0.0)
        .drag(Drag::new().quadratic(0.5));
    let frame = run(Scene::new().with_soft(&cloth).unwrap(), 2.0);
    assert_near!(-frame.get("cloth-1-0-1").velocity().y, f64::sqrt(0.1 * GRAVITY / 0.5), 1e-4);
}

/// Drag of `c` lets a force `F` move a body no faster than `F / c`, in a relaxing crowd as anywhere else.
#[test]
fn strong_drag_holds_a_body_that_a_heap_falls_against() {
    let post =
        Body::cuboid([0.4; 3]).name("post").mass(1.0).at([0.0, 0.5, 0.0]).drag(Drag::new().linear(1e6).angular(1e6));
    let heap = (0..12).map(|place| {
        let place = f64::from(place);
        Body::cuboid([0.2; 3]).mass(1.0).at([0.15 * place.sin(), 0.85 + 0.25 * place, 0.15 * place.cos()])
    });
    let frame = run(heap.fold(ground().with(post), Scene::with), 2.0);
    // At most, it has had to stop all that falls: 13 kg for 2 s.
    let furthest = 13.0 * GRAVITY * 2.0 / 1e6;
    assert!(frame.statistics().relaxed_solves() > 0);
    assert!(frame.get("post").position().distance(DVec3::Y * 0.5) < furthest + 1e-3);
    assert!(frame.get("post").rotation().angle_between(DQuat::IDENTITY) < 1e-3);
}
