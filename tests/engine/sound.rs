//! Sound events.

use stiction::{Action, DVec3, Frame, Material, Scene, Sound, SoundKind};

use crate::fixture::*;

fn sounds(frame: &Frame, kind: SoundKind) -> Vec<Sound> {
    frame.events().iter().filter_map(|event| event.sound()).filter(|sound| sound.kind() == kind).collect()
}

#[test]
fn rest_is_silent_and_so_is_a_world_without_sound() {
    let stack = run(with_stack(ground().sound(true), "slab", 4, 0.0), 1.0);
    let slide = run(ground().with(block().velocity(DVec3::X)), 1.0);
    assert!(stack.events().iter().chain(slide.events()).all(|event| event.sound().is_none()));
}

#[test]
fn a_slide_twice_as_fast_has_twice_the_power_and_pitch_in_every_frame() {
    let [slow, fast] = [1.0, 2.0].map(|speed| {
        let scene = ground().sound(true).with(block().velocity(DVec3::X * speed));
        sounds(&run(scene.action(0.0, "block", Action::force(DVec3::X * KINETIC * WEIGHT)), 2.0), SoundKind::Slide)
    });
    assert_eq!((slow.len(), fast.len()), (120, 120));
    for (slow, fast) in slow.iter().zip(&fast) {
        assert_near!(fast.loudness() - slow.loudness(), 10.0 * 2.0_f64.log10(), 1e-6);
        assert_near!(fast.pitch() / slow.pitch(), 2.0, 1e-6);
    }
}

#[test]
fn an_impact_is_as_loud_as_its_energy_and_a_small_body_rings_higher() {
    let drop = |scene: Scene, radius: f64, height: f64| {
        let ball = stiction::Body::sphere(radius).mass(1.0).at([0.0, radius + height, 0.0]);
        sounds(&run(scene.rate(1000.0).sound(true).with(ball), 1.0), SoundKind::Impact)
    };
    let bouncy = || made_of(ground(), Material::new().restitution(0.5));
    let (low, high) = (drop(bouncy(), 0.1, 0.2), drop(bouncy(), 0.2, 2.0));
    assert_near!(high[0].loudness() - low[0].loudness(), 10.0, 0.1);
    assert_near!(low[0].pitch() / high[0].pitch(), 2.0, 1e-9);
    // It comes back with a quarter of its energy.
    assert_near!(low[0].loudness() - low[1].loudness(), 10.0 * 4.0_f64.log10(), 0.1);
    let dead: f64 = drop(ground(), 0.1, 0.2).iter().map(|sound| 10_f64.powf(sound.loudness() / 10.0)).sum();
    assert_near!(10.0 * dead.log10(), low[0].loudness(), 1.5);
}

#[test]
fn stick_slip_creaks_once_at_each_slip() {
    let frame = run(built_in("stick-slip").sound(true), 4.0);
    assert_eq!(sounds(&frame, SoundKind::Slip).len(), 5);
}

#[test]
fn one_landing_is_one_sound_at_the_contact_with_all_its_energy() {
    for drop in [0.3, 0.4, 0.5, 0.6] {
        let pillar = stiction::Body::cuboid([1.0, 4.0, 1.0]).mass(1.0).at([3.0, 2.0 + drop, 0.0]);
        let heard = sounds(&run(ground().sound(true).with(pillar), 1.0), SoundKind::Impact);
        assert_eq!(heard.len(), 1, "from {drop} m");
        assert_near!(heard[0].position(), DVec3::X * 3.0, 1e-6);
        assert_near!(heard[0].loudness(), 10.0 * (1e-4 * GRAVITY * drop / 0.05 / 1e-12).log10(), 1.0);
    }
}
