//! Limits of a six-dof joint that are soft, or that take in several freedoms.

use super::Freedom;
use super::drive::check_limits;
use crate::error::InputError;
use crate::limits::{MAX_DISTANCE, MAX_FORCE};
use crate::mechanics::contact::surface::Softness;
use crate::mechanics::link::{Coordinate, Restraint, Seeking};
use crate::scene::check::{self, fault};
use crate::scene::fields::{Fields, Read, keyword, list, number, two};
use crate::scene::tree::Node;
use crate::scene::write::Table;

/// A limit on one freedom, or on several together. Two slides bound the distance from the third axis, and three the distance.
/// Two turns bound a cone about the third axis, and three the whole angle.
///
/// ```
/// use stiction::{Bound, Freedom, Link, Travel};
///
/// let puck = Link::six_dof(["puck"]).allow(Freedom::X, Travel::free()).allow(Freedom::Z, Travel::free());
/// let in_a_rink = puck.bound(Bound::on([Freedom::X, Freedom::Z], 0.0, 5.0));
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bound {
    on: [bool; 6],
    limits: [f64; 2],
    spring: Option<Softness>,
}

impl Bound {
    /// From `least` to `most` metres or degrees.
    pub fn on(freedoms: impl IntoIterator<Item = Freedom>, least: f64, most: f64) -> Self {
        let mut on = [false; 6];
        freedoms.into_iter().for_each(|freedom| on[freedom as usize] = true);
        Self { on, limits: [least, most], spring: None }
    }

    /// Lets the joint pass it, against a spring and a damper in the units of a [servo](crate::Servo)'s.
    #[must_use]
    pub fn soft(self, stiffness: f64, damping: f64) -> Self {
        Self { spring: Some(Softness { stiffness, damping }), ..self }
    }

    pub(super) fn freedoms(&self) -> impl Iterator<Item = Freedom> {
        Freedom::ALL.into_iter().filter(|freedom| self.on[*freedom as usize])
    }

    /// None if it has no freedoms, or both slides and turns.
    fn coordinate(&self) -> Option<Coordinate> {
        let (slides, turns) = self.on.split_at(3);
        let count = |axes: &[bool]| axes.iter().filter(|is_on| **is_on).count();
        let first = |axes: &[bool], wanted: bool| axes.iter().position(|is_on| *is_on == wanted).map(|axis| axis as u8);
        match [slides, turns].map(count) {
            [1, 0] => first(slides, true).map(Coordinate::Shift),
            [2, 0] => first(slides, false).map(Coordinate::Radius),
            [3, 0] => Some(Coordinate::Length),
            [0, 1] => first(turns, true).map(Coordinate::Roll),
            [0, 2] => first(turns, false).map(Coordinate::Cone),
            [0, 3] => Some(Coordinate::Angle),
            _ => None,
        }
    }

    pub(super) fn check(&self) -> Result<(), InputError> {
        let Some(coordinate) = self.coordinate() else {
            return fault("freedoms", "must name one to three slides, or one to three turns");
        };
        let Softness { stiffness, damping } = self.spring.unwrap_or_default();
        check::within("stiffness", stiffness, &(0.0..=MAX_FORCE))?;
        check::within("damping", damping, &(0.0..=MAX_FORCE))?;
        let furthest = if coordinate.is_angle() { 180.0 } else { MAX_DISTANCE };
        check_limits("limits", Some(self.limits), if self.is_signed() { -furthest } else { 0.0 }, furthest)
    }

    fn is_signed(&self) -> bool {
        self.freedoms().count() == 1
    }

    pub(super) fn restraint(&self) -> Option<Restraint> {
        let coordinate = self.coordinate()?;
        let [low, high] = self.limits.map(|limit| if coordinate.is_angle() { limit.to_radians() } else { limit });
        // A size passes through zero, where a floor would stop it.
        let limits = [if low == 0.0 && !self.is_signed() { -high - MAX_DISTANCE.sqrt() } else { low }, high];
        Some(match self.spring {
            Some(spring) => Restraint { servo: Some(Seeking::outside(limits, spring)), ..Restraint::free(coordinate) },
            None => Restraint { limits: Some(limits), ..Restraint::free(coordinate) },
        })
    }

    pub(super) fn read(node: &Node) -> Read<Self> {
        let fields = Fields::of(node, &["freedoms", "limits", "stiffness", "damping"])?;
        let one = |node: &Node| keyword(node, &Freedom::ALL.map(|freedom| (freedom.as_str(), freedom)));
        let freedoms: Vec<Freedom> = fields.need("freedoms", |node| list(node)?.iter().map(one).collect())?;
        let [least, most] = fields.need("limits", |node| two(node, number, "numbers"))?;
        match (fields.get("stiffness", number)?, fields.get("damping", number)?) {
            (Some(stiffness), damping) => Ok(Self::on(freedoms, least, most).soft(stiffness, damping.unwrap_or(0.0))),
            (None, Some(_)) => fault("damping", "needs a stiffness"),
            (None, None) => Ok(Self::on(freedoms, least, most)),
        }
    }

    pub(super) fn write(&self) -> Table {
        Table::default()
            .with("freedoms", Some(self.freedoms().map(Freedom::as_str).collect::<Vec<_>>()))
            .with("limits", Some(self.limits))
            .with("stiffness", self.spring.map(|spring| spring.stiffness))
            .with("damping", self.spring.map(|spring| spring.damping))
    }
}
