//! Drag and wind.

use stiction::{Command, DVec3, Drag, Scene, SoftBody};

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
