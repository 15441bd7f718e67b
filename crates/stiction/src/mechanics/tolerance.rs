//! Every physical tolerance, as a multiple of the body's size. Constants made for metres fail at centimetres.

use serde::{Deserialize, Serialize};

/// The gravity that speeds are scaled by, whatever the scene's own.
const GRAVITY: f64 = 9.81;

/// Neighbours are told of a change in load or velocity above this share of it.
pub(crate) const AGREEMENT: f64 = 1e-6;

/// A body's own solve stops at this share: well under [`AGREEMENT`], or its noise would be sent as news.
pub(crate) const PRECISION: f64 = 1e-9;

/// A body that came to rest from relaxation stays so while its loads balance to this share of them.
pub(crate) const BALANCE: f64 = 0.01;

/// Relaxation takes the substeps that keep a joint's gap, or the overlaps along a load's path, under this share of the size.
pub(crate) const SAG: f32 = 0.025;

/// Seconds that a relaxing body must stay slow before it rests, so that the top of a swing is not taken for rest.
pub(crate) const DROWSY_SECONDS: f64 = 0.25;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Scale {
    pub size: f64,
    /// The speed gained in falling half its own size. Speeds of similar motions scale with it (Froude).
    pub speed: f64,
}

impl Scale {
    /// [`Self::spring_back`] over [`Self::push_out`].
    pub const SPRING_BACK: f64 = 0.015;

    /// A relaxed joint whose gap is under this share of the size is closed.
    pub const CLOSED: f64 = 1e-3;

    pub fn of(size: f64) -> Self {
        Self { size, speed: (GRAVITY * size).sqrt() }
    }

    pub fn smaller(self, other: Self) -> Self {
        if other.size < self.size { other } else { self }
    }

    /// A gap under this counts as touching. Without it, a face that is level to rounding rocks for ever.
    pub fn skin(self) -> f64 {
        2e-4 * self.size
    }

    /// Overlap under this is left alone, so that push-out ends.
    pub fn slop(self) -> f64 {
        6e-4 * self.size
    }

    /// Surfaces nearer than this get a patch even when they are not approaching.
    pub fn margin(self) -> f64 {
        0.02 * self.size
    }

    /// A relaxed contact's corners are found again once its bodies have drifted this far. Its gaps err by about the square.
    pub fn stale(self) -> f64 {
        0.005 * self.size
    }

    /// A pose this near to what neighbours predict is not news.
    pub fn drift(self) -> f64 {
        1e-9 * self.size
    }

    /// An exact solve cannot tell a speed under this from none.
    pub fn stillness(self) -> f64 {
        1e-7 * self.speed
    }

    /// Slip under this leaves static friction in force.
    pub fn slip(self) -> f64 {
        1e-5 * self.speed
    }

    /// Relaxation cannot tell a speed under this from its own jitter.
    pub fn jitter(self) -> f64 {
        8e-3 * self.speed
    }

    /// A relaxing body that moves less than this in [`DROWSY_SECONDS`] may rest.
    pub fn creep(self) -> f64 {
        3.0 * self.slop()
    }

    /// Impacts slower than this do not bounce, which ends a series of bounces in rest.
    pub fn bounce(self) -> f64 {
        0.03 * self.speed
    }

    /// The fastest that overlap is pushed out.
    pub fn push_out(self) -> f64 {
        self.speed
    }

    /// The fastest that a relaxed contact parts. Any faster, and an overlap would throw bodies.
    pub fn spring_back(self) -> f64 {
        Self::SPRING_BACK * self.speed
    }
}
