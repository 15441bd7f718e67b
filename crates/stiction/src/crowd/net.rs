//! A net of balls on ball joints, which hangs from one edge.

use glam::DVec3;

use super::layout::{MAIN, cell, name};
use crate::scene::{Body, Link, Scene};

/// From one ball to the next. The net starts on a slant, so that it swings.
const ACROSS: DVec3 = DVec3::new(0.5, 0.0, 0.0);
const DOWN: DVec3 = DVec3::new(0.0, -0.4, 0.3);

/// The balls meet what is in the usual group, and not each other.
const USUAL_GROUP: u32 = 1;
const NET_GROUP: u32 = 2;

/// It has fewer than two links for each ball, and so is within the limit on links at any size.
pub(super) fn net(mut scene: Scene, count: usize) -> Scene {
    let side = (count - 1).isqrt() + 1;
    scene.links.reserve_exact(2 * count);
    for number in 0..count {
        let (column, row) = cell(number, side);
        let centre = column * ACROSS + row * DOWN;
        let ball = Body::sphere(0.2).name(name(number)).material(MAIN).groups(NET_GROUP).collides_with(USUAL_GROUP);
        // The top row hangs from the world.
        let above = Link::ball([number].into_iter().chain(number.checked_sub(side)).map(name));
        scene = scene.with(ball.at(centre)).link(above.pivot(centre - DOWN / 2.0));
        if column > 0.0 {
            scene = scene.link(Link::ball([number, number - 1].map(name)).pivot(centre - ACROSS / 2.0));
        }
    }
    scene
}
