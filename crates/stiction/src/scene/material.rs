//! Materials: those that a scene defines, and the built-in ones.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::Scene;
use super::check::{self, fault};
use crate::error::{Error, InputError, hint};
use crate::limits::MAX_FRICTION;
use crate::mechanics::surface::{Coefficients, Combine, Override, Pairing, Surface};

/// The material of a body that names none.
pub(crate) const DEFAULT: &str = "default";

/// Name, static and kinetic friction, and density. Each has the friction of its pair in [`BUILT_IN_PAIRS`].
const BUILT_IN: [(&str, f64, f64, f64); 10] = [
    (DEFAULT, 0.6, 0.5, 1000.0),
    ("steel", 0.7, 0.6, 7850.0),
    ("brass", 0.5, 0.4, 8500.0),
    ("copper", 1.1, 0.3, 8960.0),
    ("cast-iron", 1.1, 0.3, 7200.0),
    ("glass", 0.9, 0.4, 2500.0),
    ("teflon", 0.04, 0.04, 2200.0),
    ("rubber", 1.0, 0.8, 1100.0),
    ("concrete", 1.0, 0.8, 2400.0),
    ("wet-concrete", 0.3, 0.25, 2400.0),
];

/// Static, kinetic and rolling friction, from the table in DeCesare (2004), whose headings are swapped.
const BUILT_IN_PAIRS: [(&str, &str, f64, f64, Option<f64>); 8] = [
    ("steel", "steel", 0.7, 0.6, None),
    ("brass", "steel", 0.5, 0.4, None),
    ("copper", "cast-iron", 1.1, 0.3, None),
    ("glass", "glass", 0.9, 0.4, None),
    ("teflon", "teflon", 0.04, 0.04, None),
    ("teflon", "steel", 0.04, 0.04, None),
    ("rubber", "concrete", 1.0, 0.8, Some(0.04)),
    ("rubber", "wet-concrete", 0.3, 0.25, None),
];

/// How a surface grips and bounces, and how dense its solid is.
///
/// What is not set is as for the `default` material: friction of 0.6 and 0.5, 1000 kg/m³, and all else zero.
/// It serialises as a scene writes it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Material {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) static_friction: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) kinetic_friction: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) rolling_friction: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) twisting_friction: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) restitution: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) density: Option<f64>,
}

impl Material {
    /// A material with nothing set.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the static coefficient, and the kinetic one, which may not be larger.
    #[must_use]
    pub fn friction(self, static_friction: f64, kinetic_friction: f64) -> Self {
        Self { static_friction: Some(static_friction), kinetic_friction: Some(kinetic_friction), ..self }
    }

    /// The torque that resists rolling is this, times the normal load, times the round body's radius.
    #[must_use]
    pub fn rolling_friction(self, coefficient: f64) -> Self {
        Self { rolling_friction: Some(coefficient), ..self }
    }

    /// The torque that resists a round body's spin about the normal is this, times the load, times its radius.
    #[must_use]
    pub fn twisting_friction(self, coefficient: f64) -> Self {
        Self { twisting_friction: Some(coefficient), ..self }
    }

    /// The speed at which surfaces part after an impact, as a share of that at which they met.
    #[must_use]
    pub fn restitution(self, restitution: f64) -> Self {
        Self { restitution: Some(restitution), ..self }
    }

    /// In kg/m³, for bodies that give no mass.
    #[must_use]
    pub fn density(self, density: f64) -> Self {
        Self { density: Some(density), ..self }
    }

    fn of(values: Coefficients) -> Self {
        Self::new()
            .friction(values.static_friction, values.kinetic_friction)
            .rolling_friction(values.rolling_friction)
            .twisting_friction(values.twisting_friction)
            .restitution(values.restitution)
    }

    /// With what `changes` sets in place of its own. One coefficient given alone is kept in order with the other.
    pub(super) fn changed(self, changes: &Self) -> Self {
        let old = self.static_friction.or(self.kinetic_friction).zip(self.kinetic_friction.or(self.static_friction));
        let (static_friction, kinetic_friction) = match (changes.static_friction, changes.kinetic_friction, old) {
            (Some(at_rest), None, Some((_, sliding))) => (Some(at_rest), Some(sliding.min(at_rest))),
            (None, Some(sliding), Some((at_rest, _))) => (Some(at_rest.max(sliding)), Some(sliding)),
            (None, None, _) => (self.static_friction, self.kinetic_friction),
            (at_rest, sliding, _) => (at_rest, sliding),
        };
        Self {
            static_friction,
            kinetic_friction,
            rolling_friction: changes.rolling_friction.or(self.rolling_friction),
            twisting_friction: changes.twisting_friction.or(self.twisting_friction),
            restitution: changes.restitution.or(self.restitution),
            density: changes.density.or(self.density),
        }
    }

    fn checked(&self) -> Result<Override, InputError> {
        for (field, value, range) in [
            ("static_friction", self.static_friction, 0.0..=MAX_FRICTION),
            ("kinetic_friction", self.kinetic_friction, 0.0..=MAX_FRICTION),
            ("rolling_friction", self.rolling_friction, 0.0..=MAX_FRICTION),
            ("twisting_friction", self.twisting_friction, 0.0..=MAX_FRICTION),
            ("restitution", self.restitution, 0.0..=1.0),
            ("density", self.density, 1e-6..=1e12),
        ] {
            value.map(|value| check::within(field, value, &range)).transpose()?;
        }
        let friction =
            self.static_friction.or(self.kinetic_friction).zip(self.kinetic_friction.or(self.static_friction));
        if let Some((at_rest, sliding)) = friction.filter(|(at_rest, sliding)| sliding > at_rest) {
            return fault(
                "kinetic_friction",
                format!("must not be above static_friction, but {sliding} is above {at_rest}"),
            );
        }
        let Self { rolling_friction, twisting_friction, restitution, .. } = *self;
        Ok(Override { friction, rolling_friction, twisting_friction, restitution })
    }
}

impl Scene {
    /// Every material that it starts with, the built-in ones too, by name and with every value set.
    pub fn effective_materials(&self) -> Result<Vec<(String, Material)>, Error> {
        let named = Materials::new(&self.materials, &self.pairs, self.combine)?.named.into_iter();
        Ok(named
            .map(|(name, (surface, density))| (name, Material::of(surface.coefficients).density(density)))
            .collect())
    }

    /// The values that a contact has, for each pair that it defines and for each two of the materials in `among`.
    pub fn effective_pairs(&self, among: &[&str]) -> Result<Vec<([String; 2], Material)>, Error> {
        let materials = Materials::new(&self.materials, &self.pairs, self.combine)?;
        let defined = self.pairs.iter().map(|(names, _)| names.each_ref().map(String::as_str));
        let asked = among.iter().flat_map(|first| among.iter().map(move |second| [*first, *second]));
        let mut pairs = BTreeMap::new();
        for names in defined.chain(asked) {
            let values = materials.pairing.between(&materials.find(names[0])?.0, &materials.find(names[1])?.0);
            let mut names = names.map(|name| materials.proper_name(name).unwrap_or(name).to_owned());
            names.sort();
            pairs.insert(names, Material::of(values));
        }
        Ok(pairs.into_iter().collect())
    }
}

/// A world's materials by name, each with its density.
#[derive(Clone, Debug)]
pub(crate) struct Materials {
    named: BTreeMap<String, (Surface, f64)>,
    pub pairing: Pairing,
}

impl Materials {
    pub(super) fn new(
        defined: &[(String, Material)],
        pairs: &[([String; 2], Material)],
        combine: Combine,
    ) -> Result<Self, InputError> {
        let mut materials = Self { named: BTreeMap::new(), pairing: Pairing::default() };
        materials.pairing.combine = combine;
        for (material, (name, static_friction, kinetic_friction, density)) in (0..).zip(BUILT_IN) {
            let coefficients = Coefficients { static_friction, kinetic_friction, ..Coefficients::default() };
            materials.named.insert(name.to_owned(), (Surface { material, coefficients }, density));
        }
        for (first, second, at_rest, sliding, rolling_friction) in BUILT_IN_PAIRS {
            materials.set_pair(
                [first, second],
                Override { friction: Some((at_rest, sliding)), rolling_friction, ..Override::default() },
            )?;
        }
        let built_in = materials.clone();
        for (number, (name, material)) in (BUILT_IN.len() as u32..).zip(defined) {
            let locate = |error: InputError| error.in_item(format!("material {name:?}"), &[&"materials", name]);
            let given = material.checked().map_err(locate)?;
            let (base, density) = built_in.find(name).or_else(|_| built_in.find(DEFAULT))?;
            let base = base.coefficients;
            let (static_friction, kinetic_friction) =
                given.friction.unwrap_or((base.static_friction, base.kinetic_friction));
            let coefficients = Coefficients {
                static_friction,
                kinetic_friction,
                rolling_friction: given.rolling_friction.unwrap_or(0.0),
                twisting_friction: given.twisting_friction.unwrap_or(0.0),
                restitution: given.restitution.unwrap_or(0.0),
            };
            let entry = (Surface { material: number, coefficients }, material.density.unwrap_or(density));
            if materials
                .named
                .insert(name.clone(), entry)
                .is_some_and(|(old, _)| old.material as usize >= BUILT_IN.len())
            {
                return Err(locate(InputError::new("another material has this name")));
            }
        }
        let mut paired = BTreeSet::new();
        for (index, ([first, second], values)) in pairs.iter().enumerate() {
            let locate =
                |error: InputError| error.in_item(format!("pair of {first:?} and {second:?}"), &[&"pairs", &index]);
            if values.density.is_some() {
                return fault("density", "a pair has no density").map_err(locate);
            }
            let key = materials.set_pair([first, second], values.checked().map_err(locate)?);
            if !paired.insert(key.map_err(|error| locate(error.in_field("materials")))?) {
                return fault("materials", "another pair has these two materials").map_err(locate);
            }
        }
        Ok(materials)
    }

    fn set_pair(&mut self, names: [&str; 2], values: Override) -> Result<(u32, u32), InputError> {
        let (first, second) = (self.find(names[0])?.0.material, self.find(names[1])?.0.material);
        self.pairing.set(first, second, values);
        Ok((first.min(second), first.max(second)))
    }

    /// A scene's own names are exact. Built-in ones take any letter case, and a space or `_` for `-`.
    pub fn proper_name(&self, name: &str) -> Option<&str> {
        let built_in = || {
            let plain = name.to_lowercase().replace([' ', '_'], "-");
            self.named.get_key_value(&plain).filter(|_| BUILT_IN.iter().any(|entry| entry.0 == plain))
        };
        self.named.get_key_value(name).or_else(built_in).map(|(name, _)| name.as_str())
    }

    /// Its surface and its density.
    pub fn find(&self, name: &str) -> Result<(Surface, f64), InputError> {
        self.proper_name(name).map(|name| self.named[name]).ok_or_else(|| {
            InputError::new(format!(
                "there is no material named {name:?}{}",
                hint(name, self.named.keys().map(String::as_str))
            ))
        })
    }

    /// The friction that a material has, as values that would set it.
    pub(super) fn friction_of(&self, name: &str) -> Material {
        self.find(name).map_or_else(
            |_| Material::new(),
            |(Surface { coefficients, .. }, _)| {
                Material::new().friction(coefficients.static_friction, coefficients.kinetic_friction)
            },
        )
    }
}
