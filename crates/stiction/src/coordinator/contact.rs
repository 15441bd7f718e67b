//! One contact, as a frame shows it. Where it lies is worked out only when that is asked for.

use glam::DVec3;

use super::BodyState;
use crate::body::{ContactState, Touch};
use crate::mechanics::collision::collide::Placed;
use crate::mechanics::collision::manifold::exact;
use crate::mechanics::contact::footprint::Footprint;
use crate::mechanics::tolerance::Scale;

/// Two bodies that touch.
#[derive(Clone, Copy, Debug)]
pub struct Contact<'a> {
    pub(super) bodies: [&'a BodyState; 2],
    pub(super) touch: &'a Touch,
}

impl<'a> Contact<'a> {
    /// Their names, the upper one first.
    pub fn bodies(&self) -> [&'a str; 2] {
        self.bodies.map(BodyState::name)
    }

    /// In newtons, over the last frame.
    pub fn normal_load(&self) -> f64 {
        self.touch.normal_load
    }

    /// In newtons, over the last frame.
    pub fn friction(&self) -> f64 {
        self.touch.friction
    }

    /// How deep they lay in each other in the middle of the last frame, in metres.
    pub fn overlap(&self) -> f64 {
        self.touch.overlap
    }

    /// How they move on each other.
    pub fn state(&self) -> ContactState {
        self.touch.state
    }

    /// The speed at which the two surfaces slide on each other, in m/s. It is zero unless they are [sliding](ContactState::Sliding).
    pub fn slip(&self) -> f64 {
        if self.touch.state == ContactState::Sliding { self.touch.slip } else { 0.0 }
    }

    /// The centre of pressure, in the world. With no load, it is the middle of what touches.
    pub fn point(&self) -> DVec3 {
        self.place().0
    }

    /// The unit vector along which it presses the first body.
    pub fn normal(&self) -> DVec3 {
        self.touch.press.linear.try_normalize().unwrap_or_else(|| self.place().1) + 0.0
    }

    fn place(&self) -> (DVec3, DVec3) {
        let (centre, press) = (self.bodies[0].centre(), self.touch.press);
        let [upper, lower] =
            self.bodies.map(|body| Placed::new(&body.template.solid, body.centre() - centre, body.rotation()));
        let pair = ([&upper, &lower], self.bodies.map(|body| body.template.masks()));
        let scale = || Scale::of(upper.solid.size().min(lower.solid.size()));
        let loaded = press.linear.try_normalize().and_then(|normal| {
            // A convex solid is pressed where it reaches furthest, on the line about which the load has no moment.
            let line = press.linear.cross(press.angular) / press.linear.length_squared();
            let point = match () {
                () if upper.solid.is_convex() && lower.solid.is_convex() => line - normal * upper.top(-normal),
                () => Footprint::of(pair, press, scale())?.centre_of_pressure,
            };
            Some((point, normal))
        });
        let touching = || {
            let nearest = exact::as_they_lie(pair, DVec3::ZERO, scale().size, scale()).into_iter().next()?;
            let least = nearest.deepest().gap + scale().slop();
            let points = || nearest.points.iter().filter(|point| point.gap <= least).map(|point| point.position);
            Some((points().sum::<DVec3>() / points().count() as f64, nearest.normal))
        };
        let (arm, normal) = loaded.or_else(touching).unwrap_or((DVec3::ZERO, -lower.centre.normalize_or(DVec3::NEG_Y)));
        (centre + arm, normal)
    }
}
