//! The built-in scenes, against what mechanics gives in closed form.

use crate::fixture::{GRAVITY, Run, assert_near, json_lines, printed};

const FRAME: f64 = 1.0 / 60.0;

/// Within 0.5%.
#[track_caller]
fn assert_close(measured: f64, expected: f64) {
    assert_near(measured, expected, 0.005 * expected.abs());
}

/// How far `mass` goes when shoved for half a second against kinetic friction, and then left to stop.
fn shoved_distance(push: f64, mass: f64, kinetic: f64) -> f64 {
    let speed = (push / mass - kinetic * GRAVITY) * 0.5;
    speed * 0.5 / 2.0 + speed * speed / (2.0 * kinetic * GRAVITY)
}

#[test]
fn a_struck_box_always_slips_and_its_energy_becomes_heat() {
    for push in [1.0, 4.0, 8.0] {
        let run = Run::of("1-impulse", &[&format!("push={push}")]);
        let speed: f64 = push / 2.0;
        assert_close(run.last().position("box").x, speed.powi(2) / (2.0 * 0.3 * GRAVITY));
        assert_close(run.summary["friction_heat"].as_f64().unwrap(), 2.0 * speed.powi(2) / 2.0);
    }
}

#[test]
fn static_friction_matches_a_weak_shove() {
    let run = Run::of("1-weak-shove", &[]);
    assert_close(run.at(0.75).force("friction", &["box"]), 9.0);
    assert_near(run.last().position("box").x, 0.0, 1e-9);
}

#[test]
fn a_hard_shove_meets_only_kinetic_friction() {
    assert_close(Run::of("1-hard-shove", &[]).last().position("box").x, shoved_distance(15.0, 2.0, 0.3));
}

#[test]
fn a_shove_moves_the_box_from_static_friction_times_its_weight() {
    assert_near(Run::of("1-weak-shove", &["push=9.8"]).last().position("box").x, 0.0, 1e-9);
    assert_close(Run::of("1-weak-shove", &["push=9.82"]).last().position("box").x, shoved_distance(9.82, 2.0, 0.3));
}

#[test]
fn a_box_slips_when_the_slope_reaches_the_angle_of_friction() {
    let run = Run::of("2-tilting-slope", &[]);
    assert_near(run.first("slipped", &["box"]).unwrap().time(), 0.5_f64.atan() / 0.05, 2.0 * FRAME);
}

#[test]
fn a_box_stays_on_a_gentle_slope_and_slides_down_a_steep_one() {
    let travel = |run: &Run| run.last().position("box").distance(run.at(0.0).position("box"));
    assert_near(travel(&Run::of("2-slope", &["angle=26.5"])), 0.0, 1e-9);
    for angle in [26.6_f64, 30.0, 45.0] {
        let (sine, cosine) = angle.to_radians().sin_cos();
        let run = Run::of("2-slope", &[&format!("angle={angle}")]);
        assert_close(travel(&run), GRAVITY * (sine - 0.3 * cosine) * 2.0 * 2.0 / 2.0);
        assert_close(run.last().force("normal_load", &["box"]), 2.0 * GRAVITY * cosine);
    }
}

const FLOORS: [(&str, f64); 2] = [("rougher", 0.4), ("slicker", 0.1)];

#[test]
fn a_crossing_box_takes_on_each_floors_acceleration() {
    for (drive, push) in [("coasting", 0.0), ("driven", 4.0)] {
        for (floor, second) in FLOORS {
            let run = Run::of(&format!("3-{drive}-{floor}"), &[]);
            let gain = |from: f64| (run.at(from + 0.2).velocity("box").x - run.at(from).velocity("box").x) / 0.2;
            let [before, after] = [0.2, second].map(|kinetic| push / 2.0 - kinetic * GRAVITY);
            assert_close(gain(0.0), before);
            assert_close(gain(0.6), after);

            // Work and energy give the place where friction changed. Rigid floors may share the load in any way, so
            // mechanics only puts it within half the box's length of the seam.
            let (end, speed) = (run.last().position("box").x, run.last().velocity("box").x);
            let change = ((speed * speed - 3.0 * 3.0) / 2.0 - before - after * end) / (before - after);
            assert_near(change, 0.0, 0.1);
        }
    }
}

#[test]
fn a_box_that_coasts_obliquely_yaws_and_barely_bends() {
    for (floor, second) in FLOORS {
        let run = Run::of(&format!("3-coasting-{floor}-oblique"), &[]);
        let velocity = run.at(0.6).velocity("box");
        assert_near(velocity.z.atan2(velocity.x), 2.0_f64.atan2(3.0), 0.5_f64.to_radians());
        // The front, at +x, is dragged towards -z more than the back on a rougher floor: a torque along +y.
        let yaw = run.last().0["bodies"]["box"]["rotation"][1].as_f64().unwrap();
        assert!(yaw * (second - 0.2_f64).signum() > 1e-3, "{floor}: {yaw}");
    }
}

#[test]
fn a_box_that_is_driven_obliquely_bends_towards_the_push() {
    for (floor, second) in FLOORS {
        let run = Run::of(&format!("3-driven-{floor}-oblique"), &[]);
        // With the path at θ to the push F, m dv/dt = F cos θ - μmg and m v dθ/dt = -F sin θ.
        // So on one floor v sin θ / tan(θ/2)^(μmg/F) is constant.
        let heading = |seconds: f64| run.at(seconds).velocity("box").z.atan2(run.at(seconds).velocity("box").x);
        let constant = |seconds: f64| {
            run.at(seconds).velocity("box").z / (heading(seconds) / 2.0).tan().powf(second * 2.0 * GRAVITY / 4.0)
        };
        assert_near(constant(1.2) / constant(0.7), 1.0, 0.01);
        assert!(heading(1.2) < heading(0.7) - 3.0_f64.to_radians());
    }
}

#[test]
fn a_box_that_is_knocked_off_lands_and_slides_on() {
    let run = Run::of("4-knocked-off", &[]);
    let landing = run.first("contact_began", &["small", "ground"]).unwrap();
    assert!(run.last().position("small").x > landing.position("small").x + 0.1);
    assert_near(run.last().position("small").y, 0.025, 1e-3);
    assert_near(run.last().position("large").x, 0.0, 1e-6);
    // It leaves the edge at v, falls for t, loses μgt on landing, and slides to rest. This treats it as a point.
    let braking = 0.3 * GRAVITY;
    let (speed, fall) = ((3.0 * 3.0 - 2.0 * braking * 0.5).sqrt(), (2.0 * 0.3 / GRAVITY).sqrt());
    let distance = 0.5 + speed * fall + (speed - braking * fall).powi(2) / (2.0 * braking);
    assert_near(run.last().position("small").x, distance, 0.05 * distance);
}

#[test]
fn two_boxes_that_are_shoved_weakly_move_as_one() {
    for (scene, push) in [("5-lower-weak", 16.0), ("5-upper-weak", 14.0)] {
        let run = Run::of(scene, &[]);
        assert_close(run.last().position("lower").x, shoved_distance(push, 4.0, 0.2));
        assert_near(run.last().position("upper").x, run.last().position("lower").x, 1e-4);
        assert!(run.first("slipped", &["upper", "lower"]).is_none());
    }
}

#[test]
fn a_hard_shove_slides_the_upper_box_off() {
    let (grip, ground) = (0.6 * 2.0 * GRAVITY, 0.2 * 4.0 * GRAVITY);
    for (scene, on_upper, on_lower) in
        [("5-lower-hard", grip, 45.0 - grip - ground), ("5-upper-hard", 30.0 - grip, grip - ground)]
    {
        let run = Run::of(scene, &[]);
        assert_close(run.at(0.7).velocity("upper").x, on_upper / 2.0 * 0.2);
        assert_close(run.at(0.7).velocity("lower").x, on_lower / 2.0 * 0.2);
        let offset = run.last().position("upper") - run.last().position("lower");
        assert!(offset.x * f64::signum(on_upper - on_lower) > 0.3, "{scene}: {offset}");
        assert_near(run.last().position("upper").y, 0.02, 1e-3);
    }
}

#[test]
fn a_clamp_holds_while_its_two_faces_can_carry_the_weight() {
    let held = Run::of("clamp", &[]);
    assert_near(held.last().position("box").y, 0.7, 1e-4);
    assert_close(held.last().force("friction", &["box"]), 2.0 * GRAVITY);
    assert_close(held.last().force("normal_load", &["box", "fixed-wall"]), 25.0);
    let loose = Run::of("clamp", &["push=18"]);
    let gain = (loose.at(0.4).velocity("box").y - loose.at(0.2).velocity("box").y) / 0.2;
    assert_close(gain, 2.0 * 0.3 * 18.0 / 2.0 - GRAVITY);
}

#[test]
fn books_fall_together_and_then_carry_those_above() {
    let run = Run::of("books", &[]);
    for number in 2..=5 {
        let book = format!("book-{number}");
        assert_close(run.at(1.0 + FRAME).velocity(&book).y, -GRAVITY * FRAME);
        assert_near(run.at(0.0).position(&book).y - run.last().position(&book).y, 0.04, 1e-3);
    }
    assert_close(run.at(0.5).force("normal_load", &["table"]), 5.0 * GRAVITY);
    assert_close(run.last().force("normal_load", &["table"]), 4.0 * GRAVITY);
}

#[test]
fn news_of_a_lost_support_reaches_all_that_it_carried_and_duplicates_are_dropped() {
    let run = Run::of("pyramid", &[]);
    let mail =
        json_lines(&printed(&["trace", "pyramid", "--frames", "61", "--kind", "state-change", "--format", "jsonl"]));
    for carried in ["b1", "b2", "c1", "c2", "d1"] {
        assert!(mail.iter().any(|row| row["to"] == carried && row["stamp"] == "a2@61.1"), "{carried}");
        assert_near(run.last().position(carried).distance(run.at(0.5).position(carried)), 0.0, 1e-6);
    }
    let duplicates = |run: &Run| run.summary["duplicates_dropped"].as_u64().unwrap();
    assert!(duplicates(&run) > duplicates(&Run::of("pyramid", &["when=100"])));
    assert_close(run.at(0.5).force("normal_load", &["ground"]), 10.0 * 10.0 * GRAVITY);
    assert_close(run.last().force("normal_load", &["ground"]), 9.0 * 10.0 * GRAVITY);
}

#[test]
fn round_bodies_roll_down_by_their_inertia_while_one_box_slides_and_one_stays() {
    let (run, (sine, cosine)) = (Run::of("rolling", &["seconds=1"]), 15_f64.to_radians().sin_cos());
    let speed = |name: &str| run.last().velocity(name).length();
    assert_close(speed("ball"), GRAVITY * sine / 1.4);
    assert_close(speed("cylinder"), GRAVITY * sine / 1.5);
    assert_close(speed("slick-box"), GRAVITY * (sine - 0.1 * cosine));
    assert_eq!(speed("box"), 0.0);
}
