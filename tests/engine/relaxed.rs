//! Servos, masses, characters and belts keep their closed forms in relaxation too.

use std::f64::consts::TAU;

use stiction::{Action, Body, Character, DVec3, EventKind, Link, Material, Scene, Servo};

use crate::fixture::*;

const Z: [f64; 3] = [0.0, 0.0, 1.0];

/// The longest substep. A relaxed flight is out by less than its travel in one.
const SUBSTEP: f64 = FRAME / 4.0;

/// Adds a body named `it`, with a loop of welds at its centre that weighs next to nothing and makes it relax.
pub fn relaxing(scene: Scene, body: Body) -> Scene {
    let scene = scene.with(body.name("it"));
    let start = World::new(scene.clone()).step(0);
    let it = start.get("it");
    let speck = |name: &str| {
        let speck = Body::sphere(0.05).name(name).mass(1e-4 * it.mass().unwrap()).collides_with(0);
        speck.at(it.centre()).velocity(it.velocity())
    };
    let welds = [["it", "a"], ["a", "b"], ["b", "it"]].map(Link::fixed);
    let scene = welds.into_iter().fold(scene.with(speck("a")).with(speck("b")), Scene::link);
    assert!(run(scene.clone(), FRAME).statistics().relaxed_solves() > 0);
    scene
}

fn weight() -> Body {
    Body::sphere(0.1).mass(2.0).at([1.0, 0.0, 0.0])
}

fn hero(speed: f64) -> Body {
    Body::capsule(0.3, 1.2).mass(80.0).at([0.0, 0.9, 0.0]).character(Character::new().walk([speed, 0.0, 0.0]))
}

#[test]
fn a_servo_droops_by_its_torque_over_its_stiffness() {
    for stiffness in [500.0, 1e4, 1e8] {
        let elbow = Link::hinge(["it"], Z).name("elbow").pivot([0.0; 3]).servo(Servo::to(0.0).stiffness(stiffness));
        let droop =
            -run(relaxing(Scene::new(), weight()).link(elbow), 4.0).link("elbow").unwrap().extent().to_radians();
        let expected = 2.0 * GRAVITY * droop.cos() / stiffness;
        assert_near!(droop, expected, 0.01 * expected + 1e-5);
    }
}

#[test]
fn a_critically_damped_servo_follows_its_step_response() {
    let slider = Link::slider(["it"], Z).servo(Servo::to(1.0).stiffness(18.0).damping(12.0));
    for frame in World::new(relaxing(space(), weight()).link(slider)).watch(2.0) {
        let phase = 3.0 * frame.time();
        assert_near!(frame.get("it").position().z, 1.0 - (1.0 + phase) * (-phase).exp(), 0.01);
    }
}

#[test]
fn a_link_breaks_within_a_hundredth_of_its_limit() {
    for (share, breaks) in [(0.99, true), (1.01, false)] {
        let link = Link::fixed(["it"]).break_force(share * 2.0 * GRAVITY);
        let frame = run(relaxing(Scene::new(), weight()).link(link), 1.0);
        assert_eq!(frame.times(EventKind::LinkBroke, "it").len(), usize::from(breaks), "{share}");
    }
}

#[test]
fn a_ball_joint_and_a_reel_stop_at_their_limits() {
    let ball = Link::ball(["it"]).pivot([0.0; 3]).twist_limits(-30.0, 30.0);
    let frame = run(relaxing(space(), weight().angular_velocity([2.0, 0.0, 0.0])).link(ball), 1.0);
    assert_near!(frame.get("it").rotation().to_scaled_axis().x.to_degrees(), 30.0, 0.1);
    let reel = Link::hinge(["it"], Z).name("reel").limits(0.0, 900.0).motor(10.0, 1.0);
    assert_near!(run(relaxing(space(), weight()).link(reel), 3.0).link("reel").unwrap().extent(), 900.0, 0.1);
}

#[test]
fn a_pendulum_swings_about_its_own_centre_of_mass() {
    let bob = Body::sphere(1.0).mass(2.0).centre_of_mass([0.02, -0.5, 0.0]).inertia([0.3; 3]);
    let world = World::new(relaxing(Scene::new(), bob).link(Link::hinge(["it"], Z).pivot([0.0; 3])));
    let spins: Vec<f64> = world.watch(8.0).map(|frame| frame.get("it").angular_velocity().z).collect();
    let arm = 0.5_f64.hypot(0.02);
    assert_near!(period(&spins, FRAME) / (TAU * ((0.3 + 2.0 * arm * arm) / (2.0 * GRAVITY * arm)).sqrt()), 1.0, 0.005);
}

#[test]
fn a_low_slung_crate_tips_when_its_weight_passes_its_edge() {
    for (share, tips) in [(0.98, false), (1.02, true)] {
        let slope = Slope::new(share * (0.2_f64 / 0.4).atan());
        let body = Body::cuboid([0.4, 2.0, 1.0]).centre_of_mass([0.0, -0.6, 0.0]).mass(10.0).inertia([1.0; 3]);
        let scene = made_of(slope.scene(), Material::new().friction(1.0, 0.9));
        let frame = run(relaxing(scene, body.rotation(slope.rotation).at(slope.normal)), 2.0);
        assert_eq!(frame.get("it").rotation().angle_between(slope.rotation) > 0.05, tips);
    }
}

#[test]
fn a_lock_and_a_gravity_scale_shape_a_fall() {
    let ball = Body::sphere(0.1).gravity_scale(0.5).lock_translation([true, false, false]);
    let frame = run(relaxing(Scene::new().gravity([4.0, -8.0, 0.0]), ball), 1.0);
    assert_near!(frame.get("it").position(), DVec3::Y * -2.0, 4.0 * SUBSTEP);
}

#[test]
fn a_character_climbs_up_to_its_height_and_jumps() {
    for (height, top) in [(0.29, 0.29), (0.31, 0.0)] {
        let step = Body::cuboid([10.0, height, 4.0]).at([6.0, height / 2.0, 0.0]).fixed();
        assert_near!(run(relaxing(ground().with(step), hero(1.5)), 3.0).get("it").position().y, 0.9 + top, 2e-3);
    }
    let world = World::new(relaxing(ground(), hero(0.0)).action(0.1, "it", Action::jump(4.0)));
    let top = world.watch(1.0).map(|frame| frame.get("it").position().y).fold(0.0, f64::max);
    assert_near!(top, 0.9 + 8.0 / GRAVITY, 4.0 * SUBSTEP);
}

#[test]
fn a_character_keeps_its_place_on_a_platform() {
    let velocity = [1.0, 0.2, 0.5];
    let platform = Body::cuboid([2.0, 0.2, 2.0]).name("platform").at([0.0, -0.1, 0.0]).kinematic().velocity(velocity);
    let frame = run(relaxing(Scene::new().with(platform), hero(0.0).velocity(velocity)), 5.0);
    assert_near!(frame.get("it").position() - frame.get("platform").position(), DVec3::Y, 1e-3);
}
