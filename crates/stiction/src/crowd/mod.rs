//! Generated scenes of any size, for stress tests and benchmarks.

mod bin;
mod cars;
mod drum;
mod hills;
mod kind;
mod layout;
mod net;
mod ragdolls;
mod random;

pub(crate) use random::Random;

pub use kind::CrowdKind;

use crate::error::{Error, InputError};
use crate::limits::{MAX_BODIES, MAX_CROWD_SECONDS, MAX_FRICTION};
use crate::scene::{Scene, check};

/// A recipe for a large scene. The same recipe always gives the same scene.
///
/// ```
/// # fn main() -> Result<(), stiction::Error> {
/// use stiction::{Crowd, CrowdKind};
///
/// let scene = Crowd::new(CrowdKind::Rain, 500).seed(7).resistance(0.05).scene()?;
/// assert_eq!(scene.seconds(), Some(8.0));
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Debug)]
pub struct Crowd {
    kind: CrowdKind,
    bodies: usize,
    seed: u64,
    seconds: f64,
    resistance: f64,
}

impl Crowd {
    /// A crowd of this many dynamic bodies, with seed 1.
    ///
    /// The ground and walls are extra, except where they would take the scene past [`MAX_BODIES`].
    pub fn new(kind: CrowdKind, bodies: usize) -> Self {
        Self { kind, bodies, seed: 1, seconds: kind.usual_seconds(), resistance: 0.0 }
    }

    /// Sets the seed of all that is left to chance.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets [`Scene::seconds`], in place of the kind's own. The ground is wide enough, and forces last, for that long.
    #[must_use]
    pub fn seconds(self, seconds: f64) -> Self {
        Self { seconds, ..self }
    }

    /// Sets the coefficient of both rolling and twisting friction. Without any, a ball may never rest.
    #[must_use]
    pub fn resistance(self, coefficient: f64) -> Self {
        Self { resistance: coefficient, ..self }
    }

    /// Finds a value that is past its limit, without generating anything.
    pub fn check(&self) -> Result<(), Error> {
        if !(1..=MAX_BODIES).contains(&self.bodies) {
            let message = format!("must be from 1 to {MAX_BODIES}, not {}", self.bodies);
            return Err(InputError::new(message).in_field("bodies").into());
        }
        check::within("seconds", self.seconds, &(0.0..=MAX_CROWD_SECONDS))?;
        check::within("resistance", self.resistance, &(0.0..=MAX_FRICTION))?;
        Ok(())
    }

    /// Checks the recipe, and generates its scene.
    pub fn scene(&self) -> Result<Scene, Error> {
        self.check()?;
        Ok(layout::scene(self))
    }
}
