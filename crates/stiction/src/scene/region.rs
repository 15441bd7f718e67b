//! A part of space.

use glam::DVec3;

use super::check;
use crate::error::InputError;

/// The farthest that a region's bounds may lie, which keeps their squares finite.
const FARTHEST: f64 = 1e100;

/// A box along the world's axes, a ball, or all of space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Region(pub(super) Extent);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Extent {
    Everywhere,
    Between(DVec3, DVec3),
    Around(DVec3, f64),
}

impl Region {
    /// All of space.
    pub fn everywhere() -> Self {
        Self(Extent::Everywhere)
    }

    /// The box with these opposite corners.
    pub fn between(from: impl Into<DVec3>, to: impl Into<DVec3>) -> Self {
        Self(Extent::Between(from.into(), to.into()))
    }

    /// A ball.
    pub fn around(centre: impl Into<DVec3>, radius: f64) -> Self {
        Self(Extent::Around(centre.into(), radius))
    }

    /// Whether it comes within `reach` of `point`.
    pub(crate) fn reaches(&self, point: DVec3, reach: f64) -> bool {
        match self.0 {
            Extent::Everywhere => true,
            Extent::Between(from, to) => point.distance(point.max(from.min(to)).min(from.max(to))) <= reach,
            Extent::Around(centre, radius) => point.distance(centre) <= radius + reach,
        }
    }

    pub(crate) fn check(&self) -> Result<(), InputError> {
        match self.0 {
            Extent::Everywhere => Ok(()),
            Extent::Between(from, to) => check::vector("from", from, FARTHEST).and(check::vector("to", to, FARTHEST)),
            Extent::Around(centre, radius) => check::vector("centre", centre, FARTHEST)
                .and(check::within("radius", radius, &(0.0..=FARTHEST)).map(drop)),
        }
    }
}
