//! The description of a material, or of a pair of them.

use std::ops::RangeInclusive;

use serde::{Serialize, Serializer};
use serde_json::Value;

use super::check::{self, fault};
use super::fields::{Fields, Read, flag, keyword, mismatch, number};
use super::read::RULES;
use super::tree::Node;
use crate::error::InputError;
use crate::limits::{MAX_FACETS, MAX_FORCE, MAX_FRICTION, TEMPERATURE};
use crate::mechanics::contact::surface::{Combine, FrictionLaw, Override, Softness};

/// How a surface grips, bounces and gives, and what its solid is like.
///
/// What is not set is as for the `default` material: friction of 0.6 and 0.5 in a cone, rigid, and 1000 kg/m³.
/// It serialises as a scene writes it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Material {
    pub(super) static_friction: Option<f64>,
    pub(super) kinetic_friction: Option<f64>,
    pub(super) rolling_friction: Option<f64>,
    pub(super) twisting_friction: Option<f64>,
    pub(super) restitution: Option<f64>,
    pub(super) stiffness: Option<f64>,
    pub(super) damping: Option<f64>,
    pub(super) conductance: Option<f64>,
    pub(super) density: Option<f64>,
    pub(super) specific_heat: Option<f64>,
    pub(super) conductivity: Option<f64>,
    pub(super) fade_from: Option<f64>,
    pub(super) fade_to: Option<f64>,
    pub(super) fade_share: Option<f64>,
    pub(super) sound_speed: Option<f64>,
    pub(super) friction_law: Option<FrictionLaw>,
    pub(super) is_magnetic: Option<bool>,
    pub(super) friction_combine: Option<Combine>,
    pub(super) restitution_combine: Option<Combine>,
}

/// Which of the two may give a key.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Holder {
    Material,
    Pair,
    Both,
}

type Number = (&'static str, fn(&mut Material) -> &mut Option<f64>, RangeInclusive<f64>, Holder);

const NUMBERS: [Number; 15] = [
    ("static_friction", |values| &mut values.static_friction, 0.0..=MAX_FRICTION, Holder::Both),
    ("kinetic_friction", |values| &mut values.kinetic_friction, 0.0..=MAX_FRICTION, Holder::Both),
    ("rolling_friction", |values| &mut values.rolling_friction, 0.0..=MAX_FRICTION, Holder::Both),
    ("twisting_friction", |values| &mut values.twisting_friction, 0.0..=MAX_FRICTION, Holder::Both),
    ("restitution", |values| &mut values.restitution, 0.0..=1.0, Holder::Both),
    ("stiffness", |values| &mut values.stiffness, 1e-12..=MAX_FORCE, Holder::Both),
    ("damping", |values| &mut values.damping, 0.0..=MAX_FORCE, Holder::Both),
    ("conductance", |values| &mut values.conductance, 0.0..=1e12, Holder::Pair),
    ("density", |values| &mut values.density, 1e-6..=1e12, Holder::Material),
    ("specific_heat", |values| &mut values.specific_heat, 1e-3..=1e9, Holder::Material),
    ("conductivity", |values| &mut values.conductivity, 1e-6..=1e9, Holder::Material),
    ("fade_from", |values| &mut values.fade_from, TEMPERATURE, Holder::Material),
    ("fade_to", |values| &mut values.fade_to, TEMPERATURE, Holder::Material),
    ("fade_share", |values| &mut values.fade_share, 0.0..=1.0, Holder::Material),
    ("sound_speed", |values| &mut values.sound_speed, 1.0..=1e5, Holder::Material),
];

const LAWS: &[(&str, FrictionLaw)] = &[
    ("cone", FrictionLaw::Cone),
    ("pyramid", FrictionLaw::Pyramid(4)),
    ("constant-limit", FrictionLaw::ConstantLimit),
];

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
    /// It is the [`Self::rolling_friction`] unless it is set.
    #[must_use]
    pub fn twisting_friction(self, coefficient: f64) -> Self {
        Self { twisting_friction: Some(coefficient), ..self }
    }

    /// The speed at which surfaces part after an impact, as a share of that at which they met.
    #[must_use]
    pub fn restitution(self, restitution: f64) -> Self {
        Self { restitution: Some(restitution), ..self }
    }

    /// Sets how its friction combines with another material's, in place of the [scene's rule](crate::Scene::combine). Where both
    /// set one, the first of average, min, max and multiply holds.
    #[must_use]
    pub fn friction_combine(self, rule: Combine) -> Self {
        Self { friction_combine: Some(rule), ..self }
    }

    /// Likewise for its restitution, of which the larger holds otherwise.
    #[must_use]
    pub fn restitution_combine(self, rule: Combine) -> Self {
        Self { restitution_combine: Some(rule), ..self }
    }

    /// In kg/m³, for bodies that give no mass.
    #[must_use]
    pub fn density(self, density: f64) -> Self {
        Self { density: Some(density), ..self }
    }

    /// Chooses the shape of friction's limit.
    #[must_use]
    pub fn friction_law(self, law: FrictionLaw) -> Self {
        Self { friction_law: Some(law), ..self }
    }

    /// Makes its contacts soft: they push with `stiffness` N/m of depth, and `damping` N·s/m of closing speed.
    #[must_use]
    pub fn soft(self, stiffness: f64, damping: f64) -> Self {
        Self { stiffness: Some(stiffness), damping: Some(damping), ..self }
    }

    /// Sets whether magnets attract it.
    #[must_use]
    pub fn magnetic(self, is_magnetic: bool) -> Self {
        Self { is_magnetic: Some(is_magnetic), ..self }
    }

    /// In J/(kg·K).
    #[must_use]
    pub fn specific_heat(self, specific_heat: f64) -> Self {
        Self { specific_heat: Some(specific_heat), ..self }
    }

    /// Of heat, in W/(m·K).
    #[must_use]
    pub fn conductivity(self, conductivity: f64) -> Self {
        Self { conductivity: Some(conductivity), ..self }
    }

    /// For a pair: the watts that cross its contact for each kelvin of difference.
    #[must_use]
    pub fn conductance(self, conductance: f64) -> Self {
        Self { conductance: Some(conductance), ..self }
    }

    /// Makes friction fall in a straight line as its body warms `from` one temperature `to` another, to this `share`.
    #[must_use]
    pub fn fade(self, from: f64, to: f64, share: f64) -> Self {
        Self { fade_from: Some(from), fade_to: Some(to), fade_share: Some(share), ..self }
    }

    /// The speed of sound in it, in m/s, which sets the pitch at which its bodies ring.
    #[must_use]
    pub fn sound_speed(self, speed: f64) -> Self {
        Self { sound_speed: Some(speed), ..self }
    }

    /// Static, then kinetic. Where only one is given, both take it.
    fn coefficients(&self) -> Option<(f64, f64)> {
        self.static_friction.or(self.kinetic_friction).zip(self.kinetic_friction.or(self.static_friction))
    }

    /// With what `changes` sets in place of its own. One coefficient given alone is kept in order with the other.
    pub(super) fn changed(mut self, changes: &Self) -> Self {
        let (old, mut new) = (self.coefficients(), *changes);
        for (_, field, ..) in NUMBERS {
            *field(&mut self) = field(&mut new).or(*field(&mut self));
        }
        match (changes.static_friction, changes.kinetic_friction, old) {
            (Some(at_rest), None, Some((_, sliding))) => self.kinetic_friction = Some(sliding.min(at_rest)),
            (None, Some(sliding), Some((at_rest, _))) => self.static_friction = Some(at_rest.max(sliding)),
            _ => {}
        }
        let (friction_law, is_magnetic) =
            (new.friction_law.or(self.friction_law), new.is_magnetic.or(self.is_magnetic));
        let friction_combine = new.friction_combine.or(self.friction_combine);
        let restitution_combine = new.restitution_combine.or(self.restitution_combine);
        Self { friction_law, is_magnetic, friction_combine, restitution_combine, ..self }
    }

    /// What it sets of a contact, if all its values suit `holder`.
    pub(super) fn checked(mut self, holder: Holder) -> Result<Override, InputError> {
        let refusal =
            |key: &str| format!("a {} has no {key}", if holder == Holder::Pair { "pair" } else { "material" });
        for (place, (key, field, range, allowed)) in NUMBERS.into_iter().enumerate() {
            let is_a_force = place < 2 && self.friction_law == Some(FrictionLaw::ConstantLimit);
            let Some(value) = *field(&mut self) else { continue };
            check::within(key, value, &if is_a_force { 0.0..=MAX_FORCE } else { range })?;
            if ![holder, Holder::Both].contains(&allowed) {
                return fault(key, refusal(key));
            }
        }
        let friction = self.coefficients();
        if let Some((at_rest, sliding)) = friction.filter(|(at_rest, sliding)| sliding > at_rest) {
            return fault(
                "kinetic_friction",
                format!("must not be above static_friction, but {sliding} is above {at_rest}"),
            );
        }
        self.check_extras(holder)?;
        let softness =
            self.stiffness.map(|stiffness| Softness { stiffness, damping: self.damping.unwrap_or_default() });
        let Self { rolling_friction, twisting_friction, restitution, friction_law, conductance, .. } = self;
        // A contact that resists rolling has a width, and so resists twisting too.
        let twisting_friction = twisting_friction.or(rolling_friction);
        Ok(Override { friction, rolling_friction, twisting_friction, restitution, friction_law, softness, conductance })
    }

    fn check_extras(&self, holder: Holder) -> Result<(), InputError> {
        match (self.fade_from, self.fade_to, self.fade_share) {
            (Some(from), Some(to), Some(_)) if to <= from => return fault("fade_to", "must be above fade_from"),
            (Some(_), Some(_), Some(_)) | (None, None, None) => {}
            _ => return fault("fade_from", "fade_from, fade_to and fade_share go together"),
        }
        match self.friction_law {
            Some(FrictionLaw::Pyramid(facets)) if facets % 2 == 1 || !(4..=MAX_FACETS).contains(&facets) => {
                fault("facets", format!("must be an even number from 4 to {MAX_FACETS}, not {facets}"))
            }
            _ if self.damping.is_some() && self.stiffness.is_none() => fault("damping", "needs a stiffness"),
            _ if self.is_magnetic.is_some() && holder == Holder::Pair => {
                fault("magnetic", "is for a material, not a pair")
            }
            _ => match self.rules().next().filter(|_| holder == Holder::Pair) {
                Some((key, _)) => fault(key, "is for a material, not a pair"),
                None => Ok(()),
            },
        }
    }

    /// Those that it sets, with their keys.
    fn rules(&self) -> impl Iterator<Item = (&'static str, Combine)> {
        let all = [("friction_combine", self.friction_combine), ("restitution_combine", self.restitution_combine)];
        all.into_iter().filter_map(|(key, rule)| Some((key, rule?)))
    }

    /// `extra` is a key that the table may have besides.
    pub(super) fn read<'a>(node: &'a Node, extra: Option<&str>) -> Read<(Self, Fields<'a>)> {
        let words = ["friction_law", "facets", "magnetic", "friction_combine", "restitution_combine"];
        let keys = NUMBERS.iter().map(|entry| entry.0).chain(words).chain(extra);
        let fields = Fields::of(node, &keys.collect::<Vec<_>>())?;
        let mut values = Self { is_magnetic: fields.get("magnetic", flag)?, ..Self::default() };
        for (key, field, ..) in NUMBERS {
            *field(&mut values) = fields.get(key, number)?;
        }
        values.friction_combine = fields.get("friction_combine", |node| keyword(node, RULES))?;
        values.restitution_combine = fields.get("restitution_combine", |node| keyword(node, RULES))?;
        let count = |node: &Node| match number(node)? {
            count if count == f64::from(count as u8) => Ok(count as u8),
            _ => mismatch(node, &format!("an even number from 4 to {MAX_FACETS}")),
        };
        values.friction_law =
            match (fields.get("friction_law", |node| keyword(node, LAWS))?, fields.get("facets", count)?) {
                (Some(FrictionLaw::Pyramid(_)), Some(facets)) => Some(FrictionLaw::Pyramid(facets)),
                (_, Some(_)) => return fault("facets", "needs friction_law = \"pyramid\""),
                (law, None) => law,
            };
        Ok((values, fields))
    }

    /// What it sets, as a scene writes it.
    pub(super) fn entries(mut self) -> Vec<(&'static str, Value)> {
        let mut entries: Vec<_> =
            NUMBERS.into_iter().filter_map(|(key, field, ..)| Some((key, (*field(&mut self))?.into()))).collect();
        entries.extend(self.friction_law.map(|law| ("friction_law", law.as_str().into())));
        if let Some(FrictionLaw::Pyramid(facets)) = self.friction_law {
            entries.push(("facets", facets.into()));
        }
        entries.extend(self.is_magnetic.map(|is_magnetic| ("magnetic", is_magnetic.into())));
        entries.extend(self.rules().map(|(key, rule)| (key, super::write::keyword(RULES, rule).into())));
        entries
    }
}

impl Serialize for Material {
    fn serialize<Output: Serializer>(&self, output: Output) -> Result<Output::Ok, Output::Error> {
        output.collect_map(self.entries())
    }
}
