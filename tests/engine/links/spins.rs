//! Joints on bodies that turn far in a frame.

use stiction::{Body, DVec3, Link, Scene};

use crate::fixture::*;

#[test]
fn a_gyroscope_precesses_at_its_rate_and_does_not_sink() {
    let (spin, arm, axial, across) = (200.0, 0.2, 0.005, 0.0025 + 0.04);
    let rate = GRAVITY * arm / (axial * spin);
    let disc = Body::cylinder(0.1, 0.02).name("disc").mass(1.0).turned(DVec3::X, 90.0).at([0.0, 0.0, arm]);
    let disc = disc.velocity([rate * arm, 0.0, 0.0]).angular_velocity([0.0, rate, spin]);
    // Let go with no precession, it would nod by this much.
    let nod = 2.0 * arm * across * rate / (axial * spin);
    for frames in [60.0, 240.0, 1000.0] {
        let scene = Scene::new().rate(frames).with(disc.clone()).link(Link::ball(["disc"]).pivot(DVec3::ZERO));
        for frame in World::new(scene).watch(2.0) {
            let (place, angle) = (frame.get("disc").position(), rate * frame.time());
            assert_near!(place.length(), arm, 0.01 * arm, "at {frames} Hz");
            assert_near!(place, DVec3::new(angle.sin(), 0.0, angle.cos()) * arm, nod, "at {frames} Hz");
        }
    }
}

#[test]
fn a_slender_blade_off_its_axis_reaches_the_speed_of_its_motor() {
    for speed in [50.0, 314.0] {
        let blade = Body::cuboid([0.4, 0.04, 0.01]).name("blade").mass(1.0).at([0.05, 0.0, 0.0]);
        let hinge = Link::hinge(["blade"], DVec3::Z).pivot(DVec3::ZERO).motor(speed, 10.0);
        let frame = run(Scene::new().with(blade).link(hinge), 2.0);
        assert_near!(frame.get("blade").angular_velocity(), DVec3::Z * speed, 1e-3 * speed);
        assert_near!(frame.get("blade").position().length(), 0.05, 1e-3);
    }
}

#[test]
fn a_ball_that_whirls_on_a_hinge_keeps_its_speed() {
    let ball =
        Body::sphere(0.05).name("ball").at(DVec3::X).velocity([0.0, 20.0, 0.0]).angular_velocity([0.0, 0.0, 20.0]);
    let frame = run(space().with(ball).link(Link::hinge(["ball"], DVec3::Z).pivot(DVec3::ZERO)), 10.0);
    assert_near!(frame.get("ball").velocity().length(), 20.0, 0.2);
}

#[test]
fn a_wide_gyroscope_whose_nod_keeps_time_with_the_frames_stays_level() {
    for spin in [300.0, 400.0] {
        let rate = GRAVITY * 0.1 / (0.02 * spin);
        let disc = Body::cylinder(0.2, 0.04).name("disc").mass(1.0).turned(DVec3::X, 90.0).at([0.0, 0.0, 0.1]);
        let scene = Scene::new().with(disc.angular_velocity([0.0, rate, spin]));
        let frame = run(scene.link(Link::ball(["disc"]).pivot(DVec3::ZERO)), 5.0);
        assert_near!(frame.get("disc").position(), DVec3::new((5.0 * rate).sin(), 0.0, (5.0 * rate).cos()) * 0.1, 1e-3);
    }
}
