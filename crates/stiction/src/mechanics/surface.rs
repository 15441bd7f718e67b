//! Materials as bodies carry them, and the law of contact that two of them make.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// How two materials' friction coefficients make that of their contact.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Combine {
    /// The square root of their product.
    #[default]
    GeometricMean,
    /// The smaller one.
    Min,
    /// The larger one.
    Max,
    /// Half their sum.
    Average,
    /// Their product.
    Multiply,
    /// Their sum.
    Sum,
}

impl Combine {
    fn apply(self, first: f64, second: f64) -> f64 {
        match self {
            Self::GeometricMean if first == second => first,
            Self::GeometricMean => (first * second).sqrt(),
            Self::Min => first.min(second),
            Self::Max => first.max(second),
            Self::Average => (first + second) / 2.0,
            Self::Multiply => first * second,
            Self::Sum => first + second,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Coefficients {
    pub static_friction: f64,
    pub kinetic_friction: f64,
    pub rolling_friction: f64,
    pub twisting_friction: f64,
    pub restitution: f64,
}

/// What a pair of materials sets in place of the combine rule.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Override {
    /// Static, then kinetic.
    pub friction: Option<(f64, f64)>,
    pub rolling_friction: Option<f64>,
    pub twisting_friction: Option<f64>,
    pub restitution: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Surface {
    pub material: u32,
    pub coefficients: Coefficients,
}

/// The scene's rules for pairs of materials.
#[derive(Clone, Debug, Default)]
pub(crate) struct Pairing {
    pub combine: Combine,
    overrides: BTreeMap<(u32, u32), Override>,
}

impl Pairing {
    pub fn set(&mut self, first: u32, second: u32, values: Override) {
        self.overrides.insert((first.min(second), first.max(second)), values);
    }

    pub fn between(&self, first: &Surface, second: &Surface) -> Coefficients {
        let key = (first.material.min(second.material), first.material.max(second.material));
        let given = self.overrides.get(&key).copied().unwrap_or_default();
        let (first, second) = (first.coefficients, second.coefficients);
        let (static_friction, kinetic_friction) = given.friction.unwrap_or_else(|| {
            (
                self.combine.apply(first.static_friction, second.static_friction),
                self.combine.apply(first.kinetic_friction, second.kinetic_friction),
            )
        });
        Coefficients {
            static_friction,
            kinetic_friction,
            rolling_friction: given.rolling_friction.unwrap_or(first.rolling_friction.max(second.rolling_friction)),
            twisting_friction: given.twisting_friction.unwrap_or(first.twisting_friction.max(second.twisting_friction)),
            restitution: given.restitution.unwrap_or(first.restitution.max(second.restitution)),
        }
    }
}
