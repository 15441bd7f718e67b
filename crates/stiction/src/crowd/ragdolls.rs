//! Ragdolls that fall onto hills.

use glam::{DVec2, DVec3};

use super::hills::hills;
use super::layout::{MAIN, cell, name};
use super::random::Random;
use crate::scene::{Body, Link, Scene};

const DOLLS_ON_A_SPOT: usize = 3;

/// An upright capsule, in a doll that stands at the origin and faces along z.
#[derive(Clone, Copy)]
struct Bone {
    centre: DVec2,
    radius: f64,
    height: f64,
    /// The bone that it hangs from, which comes before it, and how high their joint is.
    parent: Option<(usize, f64, Joint)>,
}

/// With its limits, in degrees.
#[derive(Clone, Copy)]
enum Joint {
    Ball(f64),
    Hinge(f64, f64),
}

fn skeleton() -> Vec<Bone> {
    let bone = |x, y, radius, height, parent| Bone { centre: DVec2::new(x, y), radius, height, parent };
    let (hips, chest) = (0, 1);
    let mut bones = vec![
        bone(0.0, 1.0, 0.13, 0.04, None),
        bone(0.0, 1.35, 0.14, 0.1, Some((hips, 1.16, Joint::Ball(25.0)))),
        bone(0.0, 1.68, 0.1, 0.04, Some((chest, 1.55, Joint::Ball(35.0)))),
    ];
    for side in [-1.0, 1.0] {
        let (thigh, arm) = (bones.len(), bones.len() + 2);
        bones.extend([
            bone(0.1 * side, 0.66, 0.07, 0.26, Some((hips, 0.88, Joint::Ball(50.0)))),
            bone(0.1 * side, 0.23, 0.055, 0.3, Some((thigh, 0.45, Joint::Hinge(-5.0, 120.0)))),
            bone(0.24 * side, 1.32, 0.05, 0.2, Some((chest, 1.48, Joint::Ball(80.0)))),
            bone(0.24 * side, 1.0, 0.04, 0.22, Some((arm, 1.16, Joint::Hinge(-130.0, 5.0)))),
        ]);
    }
    bones
}

pub(super) fn ragdolls(mut scene: Scene, count: usize, random: &mut Random) -> Scene {
    let bones = skeleton();
    let side = (count.div_ceil(DOLLS_ON_A_SPOT * bones.len()) - 1).isqrt() + 1;
    let reach = 2 * side + 10;
    scene = scene.with(hills(reach as f64, reach, 0.4));
    for (doll, first) in (0..count).step_by(bones.len()).enumerate() {
        let (column, row) = cell(doll / DOLLS_ON_A_SPOT, side);
        let [x, z] = [column, row].map(|place| 4.0 * (place - side as f64 / 2.0) + random.between(-0.2, 0.2));
        let feet = DVec3::new(x, 1.0 + 2.2 * (doll % DOLLS_ON_A_SPOT) as f64, z);
        let velocity = [random.between(-0.5, 0.5), 0.0, random.between(-0.5, 0.5)];
        for (number, &Bone { centre, radius, height, parent }) in (first..count).zip(&bones) {
            let body = Body::capsule(radius, height).name(name(number)).material(MAIN);
            scene = scene.with(body.at(feet + centre.extend(0.0)).velocity(velocity));
            let Some((parent, level, joint)) = parent else { continue };
            let ends = [number, first + parent].map(name);
            let link = match joint {
                Joint::Ball(swing) => Link::ball(ends).axis(DVec3::Y).limits(0.0, swing),
                Joint::Hinge(least, most) => Link::hinge(ends, DVec3::X).limits(least, most),
            };
            scene = scene.link(link.pivot(feet + DVec3::new(centre.x, level, 0.0)));
        }
    }
    scene
}
