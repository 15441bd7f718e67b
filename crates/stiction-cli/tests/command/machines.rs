//! The built-in scenes that have characters, servos, wheels and sensors.

use crate::fixture::{GRAVITY, Run, assert_near};

#[test]
fn the_hero_climbs_the_steps_and_pushes_the_crate() {
    let run = Run::of("playground", &[]);
    assert_near(run.at(2.4).position("hero").y, 0.9 + 0.6, 1e-3);
    assert!(run.last().position("crate").x > 9.0);
}

#[test]
fn the_car_sags_rolls_and_turns_left() {
    let run = Run::of("car", &[]);
    // v = ω r, and the sag is m g / 4 k.
    assert_near(run.at(2.95).velocity("car").x, 15.0 * 0.35, 0.02);
    assert_near(run.last().position("car").y, 0.6 - 800.0 * GRAVITY / 120e3, 2e-3);
    assert!(run.last().position("car").z < -5.0);
}

#[test]
fn the_arm_puts_the_part_down_a_quarter_turn_away() {
    assert_near(Run::of("arm", &[]).last().position("part").distance([0.0, 0.05, -1.0].into()), 0.0, 2e-3);
}

#[test]
fn the_conveyor_sends_to_the_tall_bin_what_the_beam_sees() {
    let run = Run::of("sorting", &[]);
    let entered = |sensor| {
        [1, 2, 3, 4, 5, 6, 7].map(|count| run.first("entered", &[&format!("parcel-{count}"), sensor]).is_some())
    };
    let tall = entered("beam");
    assert!(tall.contains(&true) && tall.contains(&false));
    assert_eq!((entered("tall-bin"), entered("low-bin")), (tall, tall.map(|is_tall| !is_tall)));
}
