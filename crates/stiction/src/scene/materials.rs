//! A world's materials: those that its scene defines, and the built-in ones.

use std::collections::{BTreeMap, BTreeSet};

use super::check::fault;
use super::material::Holder;
use super::{Material, Scene};
use crate::error::{Error, InputError, hint};
use crate::mechanics::contact::surface::{Coefficients, Combine, FrictionLaw, Override, Pairing, Substance, Surface};
use crate::mechanics::effects::heat::Fade;

/// The material of a body that names none.
pub(crate) const DEFAULT: &str = "default";

/// Static and kinetic friction, as for its pair in [`BUILT_IN_PAIRS`]. Then round values for its density, specific heat,
/// conductivity and speed of sound.
const BUILT_IN: [(&str, [f64; 6]); 10] = [
    (DEFAULT, [0.6, 0.5, 1000.0, 1000.0, 1.0, 2000.0]),
    ("steel", [0.7, 0.6, 7850.0, 470.0, 50.0, 5100.0]),
    ("brass", [0.5, 0.4, 8500.0, 380.0, 110.0, 3500.0]),
    ("copper", [1.1, 0.3, 8960.0, 385.0, 400.0, 3700.0]),
    ("cast-iron", [1.1, 0.3, 7200.0, 460.0, 55.0, 4000.0]),
    ("glass", [0.9, 0.4, 2500.0, 840.0, 1.0, 5200.0]),
    ("teflon", [0.04, 0.04, 2200.0, 1000.0, 0.25, 500.0]),
    ("rubber", [1.0, 0.8, 1100.0, 1900.0, 0.15, 60.0]),
    ("concrete", [1.0, 0.8, 2400.0, 880.0, 1.5, 3400.0]),
    ("wet-concrete", [0.3, 0.25, 2400.0, 880.0, 1.5, 3400.0]),
];

const MAGNETIC: [&str; 2] = ["steel", "cast-iron"];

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

impl Material {
    fn of(values: Coefficients) -> Self {
        Self {
            friction_law: Some(values.friction_law).filter(|law| *law != FrictionLaw::Cone),
            stiffness: values.softness().map(|softness| softness.stiffness),
            damping: values.softness().map(|softness| softness.damping),
            friction_combine: values.friction_combine,
            restitution_combine: values.restitution_combine,
            ..Self::new()
        }
        .friction(values.static_friction, values.kinetic_friction)
        .rolling_friction(values.rolling_friction)
        .twisting_friction(values.twisting_friction)
        .restitution(values.restitution)
    }

    fn of_surface(Surface { coefficients, substance, .. }: Surface) -> Self {
        let Substance { density, specific_heat, conductivity, sound_speed, is_magnetic, fade } = substance;
        let values = fade
            .into_iter()
            .fold(Self::of(coefficients), |values, Fade { from, to, share }| values.fade(from, to, share));
        values
            .density(density)
            .specific_heat(specific_heat)
            .conductivity(conductivity)
            .sound_speed(sound_speed)
            .magnetic(is_magnetic)
    }

    /// `base`, with what it sets.
    fn substance(&self, base: Substance) -> Substance {
        Substance {
            density: self.density.unwrap_or(base.density),
            specific_heat: self.specific_heat.unwrap_or(base.specific_heat),
            conductivity: self.conductivity.unwrap_or(base.conductivity),
            sound_speed: self.sound_speed.unwrap_or(base.sound_speed),
            is_magnetic: self.is_magnetic.unwrap_or(base.is_magnetic),
            fade: self.fade_from.zip(self.fade_to).zip(self.fade_share).map(|((from, to), share)| Fade {
                from,
                to,
                share,
            }),
        }
    }
}

impl Scene {
    /// Every material that it starts with, the built-in ones too, by name and with every value set.
    pub fn effective_materials(&self) -> Result<Vec<(String, Material)>, Error> {
        let named = Materials::new(&self.materials, &self.pairs, self.combine)?.named.into_iter();
        Ok(named.map(|(name, surface)| (name, Material::of_surface(surface))).collect())
    }

    /// The values that a contact has, for each pair that it defines and for each two of the materials in `among`.
    pub fn effective_pairs(&self, among: &[&str]) -> Result<Vec<([String; 2], Material)>, Error> {
        let materials = Materials::new(&self.materials, &self.pairs, self.combine)?;
        let defined = self.pairs.iter().map(|(names, _)| names.each_ref().map(String::as_str));
        let asked = among.iter().flat_map(|first| among.iter().map(move |second| [*first, *second]));
        let mut pairs = BTreeMap::new();
        for names in defined.chain(asked) {
            let values = materials.pairing.between(&materials.find(names[0])?, &materials.find(names[1])?);
            let mut names = names.map(|name| materials.proper_name(name).unwrap_or(name).to_owned());
            names.sort();
            pairs.insert(names, Material::of(values));
        }
        Ok(pairs.into_iter().collect())
    }
}

/// A world's materials by name.
#[derive(Clone, Debug)]
pub(crate) struct Materials {
    named: BTreeMap<String, Surface>,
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
        for (material, (name, values)) in (0..).zip(BUILT_IN) {
            let [static_friction, kinetic_friction, density, specific_heat, conductivity, sound_speed] = values;
            let coefficients = Coefficients { static_friction, kinetic_friction, ..Coefficients::default() };
            let is_magnetic = MAGNETIC.contains(&name);
            let substance = Substance { density, specific_heat, conductivity, sound_speed, is_magnetic, fade: None };
            materials.named.insert(name.to_owned(), Surface { material, coefficients, substance, fading: 0.0 });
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
            let given = material.checked(Holder::Material).map_err(locate)?;
            let base = built_in.find(name).or_else(|_| built_in.find(DEFAULT))?;
            let Material { friction_combine, restitution_combine, .. } = *material;
            let coefficients = Coefficients { friction_combine, restitution_combine, ..given.over(base.coefficients) };
            let substance = material.substance(base.substance);
            let surface = Surface { material: number, coefficients, substance, fading: 0.0 };
            if materials.named.insert(name.clone(), surface).is_some_and(|old| old.material as usize >= BUILT_IN.len())
            {
                return Err(locate(InputError::new("another material has this name")));
            }
        }
        let mut paired = BTreeSet::new();
        for (index, ([first, second], values)) in pairs.iter().enumerate() {
            let locate =
                |error: InputError| error.in_item(format!("pair of {first:?} and {second:?}"), &[&"pairs", &index]);
            let key = materials.set_pair([first, second], values.checked(Holder::Pair).map_err(locate)?);
            if !paired.insert(key.map_err(|error| locate(error.in_field("materials")))?) {
                return fault("materials", "another pair has these two materials").map_err(locate);
            }
        }
        Ok(materials)
    }

    fn set_pair(&mut self, names: [&str; 2], values: Override) -> Result<(u32, u32), InputError> {
        let (first, second) = (self.find(names[0])?.material, self.find(names[1])?.material);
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

    pub fn find(&self, name: &str) -> Result<Surface, InputError> {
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
            |Surface { coefficients, .. }| {
                Material::new().friction(coefficients.static_friction, coefficients.kinetic_friction)
            },
        )
    }
}
