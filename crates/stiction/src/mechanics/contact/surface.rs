//! Materials as bodies carry them, and the law of contact that two of them make.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::mechanics::effects::heat::Fade;

/// How two materials' friction coefficients make that of their contact.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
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
    /// Half their sum, as a material's rule that yields to any other material's. glTF's have it where they name none.
    WeakAverage,
}

impl Combine {
    /// The rule that holds where two materials each may ask for one. The order is glTF's.
    fn chosen(asked: [Option<Self>; 2]) -> Option<Self> {
        let ranked =
            [Self::Average, Self::Min, Self::Max, Self::Multiply, Self::GeometricMean, Self::Sum, Self::WeakAverage];
        if asked == [None; 2] { None } else { ranked.into_iter().find(|rule| asked.contains(&Some(*rule))) }
    }

    fn apply(self, first: f64, second: f64) -> f64 {
        match self {
            Self::GeometricMean if first == second => first,
            Self::GeometricMean => (first * second).sqrt(),
            Self::Min => first.min(second),
            Self::Max => first.max(second),
            Self::Average | Self::WeakAverage => (first + second) / 2.0,
            Self::Multiply => first * second,
            Self::Sum => first + second,
        }
    }
}

/// The shape of friction's limit. Where two materials differ, the later of these holds, or the pyramid of fewer facets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum FrictionLaw {
    /// Coulomb's: the coefficient times the normal load, in every direction.
    #[default]
    Cone,
    /// That, across each of this even number of facets, and so more toward their edges. One faces the world's x.
    Pyramid(u8),
    /// The coefficient is a force in newtons, whatever the load.
    ConstantLimit,
}

impl FrictionLaw {
    /// The word for it in scenes, such as `constant-limit`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Cone => "cone",
            Self::Pyramid(_) => "pyramid",
            Self::ConstantLimit => "constant-limit",
        }
    }

    fn with(self, other: Self) -> Self {
        match (self, other) {
            (Self::Pyramid(first), Self::Pyramid(second)) => Self::Pyramid(first.min(second)),
            (Self::Cone, law) | (_, law @ Self::ConstantLimit) | (law, _) => law,
        }
    }
}

/// A spring and a damper side by side.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Softness {
    pub stiffness: f64,
    pub damping: f64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Coefficients {
    pub static_friction: f64,
    pub kinetic_friction: f64,
    pub rolling_friction: f64,
    pub twisting_friction: f64,
    pub restitution: f64,
    /// With no stiffness if it is rigid.
    pub softness: Softness,
    pub friction_law: FrictionLaw,
    /// The newtons that friction on a patch stays within under any load, or zero for no such bound.
    pub most_friction: f32,
    /// The rules that a material asks for.
    pub friction_combine: Option<Combine>,
    pub restitution_combine: Option<Combine>,
}

impl Coefficients {
    pub fn most_friction(&self) -> f64 {
        if self.most_friction > 0.0 { self.most_friction.into() } else { f64::INFINITY }
    }

    /// With the coefficients that give the same limits under this `load` in newtons, and no other bound.
    pub fn under(self, load: f64) -> Self {
        let [static_friction, kinetic_friction] =
            [self.static_friction, self.kinetic_friction].map(|one| one.min(self.most_friction() / load));
        Self { static_friction, kinetic_friction, most_friction: 0.0, ..self }
    }

    pub fn softness(&self) -> Option<Softness> {
        (self.softness.stiffness > 0.0).then_some(self.softness)
    }
}

/// What a pair of materials sets in place of the combine rule.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Override {
    /// Static, then kinetic.
    pub friction: Option<(f64, f64)>,
    pub rolling_friction: Option<f64>,
    pub twisting_friction: Option<f64>,
    pub restitution: Option<f64>,
    pub friction_law: Option<FrictionLaw>,
    pub softness: Option<Softness>,
    pub conductance: Option<f64>,
}

impl Override {
    pub fn over(&self, base: Coefficients) -> Coefficients {
        let (static_friction, kinetic_friction) =
            self.friction.unwrap_or((base.static_friction, base.kinetic_friction));
        Coefficients {
            static_friction,
            kinetic_friction,
            rolling_friction: self.rolling_friction.unwrap_or(base.rolling_friction),
            twisting_friction: self.twisting_friction.unwrap_or(base.twisting_friction),
            restitution: self.restitution.unwrap_or(base.restitution),
            softness: self.softness.unwrap_or(base.softness),
            friction_law: self.friction_law.unwrap_or(base.friction_law),
            ..base
        }
    }
}

/// What a material is like inside.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Substance {
    pub density: f64,
    pub specific_heat: f64,
    pub conductivity: f64,
    pub sound_speed: f64,
    pub is_magnetic: bool,
    pub fade: Option<Fade>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub(crate) struct Surface {
    pub material: u32,
    /// The share of its friction that heat has taken.
    pub fading: f32,
    pub coefficients: Coefficients,
    pub substance: Substance,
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

    pub fn given(&self, first: &Surface, second: &Surface) -> Option<&Override> {
        self.overrides.get(&(first.material.min(second.material), first.material.max(second.material)))
    }

    pub fn between(&self, first: &Surface, second: &Surface) -> Coefficients {
        let combined = self.combined(&first.coefficients, &second.coefficients);
        let mut law = self.given(first, second).map_or(combined, |given| given.over(combined));
        let kept = 1.0 - f64::from(first.fading.max(second.fading));
        (law.static_friction, law.kinetic_friction) = (law.static_friction * kept, law.kinetic_friction * kept);
        if law.softness().is_some() {
            // Its own spring gives the bounce.
            law.restitution = 0.0;
        }
        law
    }

    fn combined(&self, first: &Coefficients, second: &Coefficients) -> Coefficients {
        let rule = Combine::chosen([first.friction_combine, second.friction_combine]).unwrap_or(self.combine);
        let bounce = Combine::chosen([first.restitution_combine, second.restitution_combine]);
        let restitutions = [first.restitution, second.restitution];
        // A force cannot be combined with a ratio.
        let combine =
            |own: f64, other: f64| match [first, second].map(|one| one.friction_law == FrictionLaw::ConstantLimit) {
                [true, false] => own,
                [false, true] => other,
                _ => rule.apply(own, other),
            };
        let softer = |one: Softness, other: Softness| {
            if (one.stiffness, -one.damping) <= (other.stiffness, -other.damping) { one } else { other }
        };
        Coefficients {
            static_friction: combine(first.static_friction, second.static_friction),
            kinetic_friction: combine(first.kinetic_friction, second.kinetic_friction),
            rolling_friction: first.rolling_friction.max(second.rolling_friction),
            twisting_friction: first.twisting_friction.max(second.twisting_friction),
            restitution: bounce.unwrap_or(Combine::Max).apply(restitutions[0], restitutions[1]).min(1.0),
            softness: first.softness().into_iter().chain(second.softness()).reduce(softer).unwrap_or_default(),
            friction_law: first.friction_law.with(second.friction_law),
            ..Coefficients::default()
        }
    }
}
