//! What must hold in every frame of any scene, tried on seeded random ones.

use std::collections::BTreeSet;
use std::f64::consts::PI;

use rand::prelude::*;
use stiction::{Action, Body, BodyState, DVec3, Frame, Material, Scene};

use crate::fixture::*;

const SEEDS: std::ops::Range<u64> = 0..12;

/// Bodies of every shape that start apart, on a lattice above the origin, and fly together.
struct Crowd {
    scene: Scene,
    /// Each body's principal moments for one kilogram, in the order of the dynamic bodies.
    moments: Vec<DVec3>,
}

impl Crowd {
    fn new(scene: Scene, count: u32, seed: u64) -> Self {
        let mut random = StdRng::seed_from_u64(seed);
        let restitution = [0.0, 0.4, 0.8][seed as usize % 3];
        let mut crowd = Self { scene: made_of(scene, Material::new().restitution(restitution)), moments: Vec::new() };
        for number in 0..count {
            let (body, moments) = solid(&mut random);
            let mut vector = || DVec3::from_array(std::array::from_fn(|_| random.random_range(-1.0..1.0)));
            let place =
                DVec3::new(f64::from(number % 2) - 0.5, f64::from(number / 4) + 0.5, f64::from(number / 2 % 2) - 0.5);
            let inwards = 2.0 * (DVec3::Y * f64::from(count) / 8.0 - place);
            let body = body.at(place * 1.5).velocity(inwards + vector()).angular_velocity(3.0 * vector());
            let body = body.turned(vector(), random.random_range(0.0..360.0)).mass(random.random_range(1.0..10.0));
            crowd.scene = crowd.scene.with(body.name(number.to_string()));
            crowd.moments.push(moments);
        }
        crowd
    }

    /// The first frame, and each of those that follow for `seconds`.
    fn frames(&self, seconds: f64) -> Vec<Frame> {
        let world = World::new(self.scene.clone());
        std::iter::once(world.step(0)).chain(world.watch(seconds)).collect()
    }

    /// Each dynamic body with its mass and its angular momentum about its own centre.
    fn bodies<'a>(&'a self, frame: &'a Frame) -> impl Iterator<Item = (&'a BodyState, f64, DVec3)> {
        let dynamic = frame.bodies().filter_map(|body| Some((body, body.mass()?)));
        assert_eq!(frame.bodies().filter_map(BodyState::mass).count(), self.moments.len(), "a body was taken out");
        dynamic.zip(&self.moments).map(|((body, mass), moments)| {
            (body, mass, body.rotation() * (mass * moments * (body.rotation().inverse() * body.angular_velocity())))
        })
    }

    fn energy(&self, frame: &Frame, gravity: f64) -> f64 {
        let energies = self.bodies(frame).map(|(body, mass, spin)| {
            let kinetic = (mass * body.velocity().length_squared() + spin.dot(body.angular_velocity())) / 2.0;
            kinetic + mass * gravity * body.position().y
        });
        energies.sum()
    }
}

/// One that fits in a ball of radius 0.75 m, with its principal moments for one kilogram.
fn solid(random: &mut StdRng) -> (Body, DVec3) {
    let (radius, height): (f64, f64) = (random.random_range(0.25..0.4), random.random_range(0.3..0.7));
    let (along, across) = (radius * radius / 2.0, (3.0 * radius * radius + height * height) / 12.0);
    match random.random_range(0..4) {
        0 => (Body::sphere(radius), DVec3::splat(0.4 * radius * radius)),
        1 => (Body::cylinder(radius, height), DVec3::new(across, along, across)),
        2 => {
            let (tube, caps) = (PI * radius * radius * height, 4.0 / 3.0 * PI * radius.powi(3));
            let offset = height * height / 4.0 + 3.0 * height * radius / 8.0;
            let of_caps = DVec3::new(offset, 0.0, offset) + 0.4 * radius * radius;
            (Body::capsule(radius, height), (tube * DVec3::new(across, along, across) + caps * of_caps) / (tube + caps))
        }
        _ => {
            let edges = DVec3::new(2.0 * radius, height, random.random_range(0.3..0.8));
            (Body::cuboid(edges), (edges.length_squared() - edges * edges) / 12.0)
        }
    }
}

/// The largest `measure` in any frame of each seed's crowd is within `tolerance`. It sees the frames up to that one.
#[track_caller]
fn assert_always(scene: &Scene, tolerance: f64, measure: impl Fn(&Crowd, &[Frame]) -> f64) {
    let mut misses = Vec::new();
    for seed in SEEDS {
        let crowd = Crowd::new(scene.clone(), 12, seed);
        let frames = crowd.frames(3.0);
        assert!(frames.last().unwrap().friction_heat() > 0.0, "the bodies of seed {seed} never met");
        let measures = (1..frames.len()).map(|last| (measure(&crowd, &frames[..=last]), last));
        let (worst, frame) = measures.max_by(|first, second| first.0.total_cmp(&second.0)).unwrap();
        if worst > tolerance || worst.is_nan() {
            misses.push(format!("seed {seed}, frame {frame}: {worst:.3e}"));
        }
    }
    assert!(misses.is_empty(), "over {tolerance:e}: {misses:#?}");
}

/// Both ends of a contact take the same impulse, but a change under a millionth of it is not sent.
#[test]
fn momentum_is_conserved() {
    assert_always(&space(), 1e-5, |crowd, frames| {
        let momenta = |frame| crowd.bodies(frame).map(|(body, mass, _)| mass * body.velocity());
        let change = momenta(&frames[0]).sum::<DVec3>() - momenta(frames.last().unwrap()).sum::<DVec3>();
        change.length() / momenta(&frames[0]).map(DVec3::length).sum::<f64>()
    });
}

/// Push-out moves bodies without changing their velocities, which shifts `r × p` by the overlap: under 1% of `r`.
#[test]
fn angular_momentum_is_conserved() {
    assert_always(&space(), 1e-2, |crowd, frames| {
        let momenta =
            |frame| crowd.bodies(frame).map(|(body, mass, spin)| spin + mass * body.position().cross(body.velocity()));
        let change = momenta(&frames[0]).sum::<DVec3>() - momenta(frames.last().unwrap()).sum::<DVec3>();
        change.length() / momenta(&frames[0]).map(DVec3::length).sum::<f64>()
    });
}

/// How far the energy is above its lowest so far, as a share of what there was at the start.
fn energy_gain(crowd: &Crowd, frames: &[Frame], gravity: f64) -> f64 {
    let energies: Vec<f64> = frames.iter().map(|frame| crowd.energy(frame, gravity)).collect();
    (energies[energies.len() - 1] - energies.iter().copied().fold(f64::INFINITY, f64::min)) / energies[0]
}

/// Relaxation stops unconverged, so after a hit from several sides one frame may give back some of what the last took.
/// No frame has more than the start, to rounding.
#[test]
fn energy_never_grows_without_gravity() {
    assert_always(&space(), 1e-9, |crowd, frames| {
        crowd.energy(frames.last().unwrap(), 0.0) / crowd.energy(&frames[0], 0.0) - 1.0
    });
    assert_always(&space(), 2e-2, |crowd, frames| energy_gain(crowd, frames, 0.0));
}

/// Push-out lifts bodies against gravity for nothing. The allowance is that of lifting them all by about 1 cm.
#[test]
fn energy_never_grows_in_a_falling_heap() {
    assert_always(&ground(), 4e-3, |crowd, frames| energy_gain(crowd, frames, GRAVITY));
}

/// The excess is a share of the weight of 1 kg. The allowance is for rounding.
#[test]
fn friction_stays_inside_its_cone() {
    assert_always(&ground(), 1e-4, |_, frames| {
        let contacts = frames.last().unwrap().contacts();
        contacts.map(|contact| (contact.friction() - STATIC * contact.normal_load()) / GRAVITY).fold(0.0, f64::max)
    });
}

#[test]
fn neighbour_lists_are_symmetric_and_hold_every_contact() {
    for seed in SEEDS {
        let mut crowd = Crowd::new(ground(), 12, seed);
        crowd.scene = crowd.scene.action(0.7, "0", Action::remove()).with_later(1.0, ball().at([0.0, 4.0, 0.0]));
        crowd.scene = crowd.scene.action(1.2, "1", Action::set_position([6.0, 1.0, 0.0]));
        let mut contacts = 0;
        for frame in crowd.frames(3.0) {
            let edges = frame.bodies().flat_map(|body| frame.neighbours(body).map(|other| [body.name(), other]));
            let (edges, number): (BTreeSet<_>, _) = (edges.collect(), frame.number());
            for &[first, second] in &edges {
                assert!(edges.contains(&[second, first]), "only {first} lists {second}: seed {seed}, frame {number}");
            }
            for contact in frame.contacts() {
                assert!(edges.contains(&contact.bodies()), "{contact:?}: seed {seed}, frame {number}");
                contacts += 1;
            }
        }
        assert!(contacts > 0);
    }
}

#[test]
fn the_state_is_the_same_on_any_number_of_threads() {
    for seed in 0..3 {
        let scene = Crowd::new(ground(), 40, seed).scene.action(1.0, "0", Action::remove());
        let [one, two, seven] = [1, 2, 7].map(|threads| World::on_threads(scene.clone(), threads).run(2.0));
        for frame in [two, seven] {
            assert_eq!(frame.state_hash(), one.state_hash(), "seed {seed}");
            assert_eq!(frame.events(), one.events(), "seed {seed}");
            assert_eq!(frame.statistics().messages(), one.statistics().messages(), "seed {seed}");
        }
    }
}

#[test]
fn reading_a_world_does_not_change_it() {
    let crowd = Crowd::new(ground(), 12, 1);
    assert_eq!(crowd.frames(3.0).last().unwrap().state_hash(), run(crowd.scene, 3.0).state_hash());
}
