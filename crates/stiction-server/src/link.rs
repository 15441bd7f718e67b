//! Links and magnets in JSON.

use serde::Serialize;
use serde_json::{Map, Value};
use stiction::{BodyState, DVec3, Frame, LinkState, Magnet, Pole};

/// What a link is: a scene's form of it, as it was placed.
#[derive(Serialize)]
pub(crate) struct LinkDescription {
    number: u32,
    #[serde(flatten)]
    form: Map<String, Value>,
}

impl LinkDescription {
    pub fn of(link: &LinkState<'_>) -> Self {
        Self { number: link.number(), form: serde_json::from_str(&link.to_link().to_json()).unwrap_or_default() }
    }
}

/// The names of its one or two bodies.
pub(crate) fn ends<'a>(link: &LinkState<'a>) -> impl Iterator<Item = &'a str> + use<'a> {
    [link.bodies().0].into_iter().chain(link.bodies().1)
}

/// A magnet as a scene writes it.
#[derive(Serialize)]
pub(crate) struct MagnetForm {
    pull: f64,
    range: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pole: Option<&'static str>,
}

impl MagnetForm {
    pub fn of(magnet: Magnet) -> Self {
        let pole =
            [(Pole::North, "north"), (Pole::South, "south")].into_iter().find(|(pole, _)| magnet.pole() == Some(*pole));
        Self { pull: magnet.pull(), range: magnet.range(), pole: pole.map(|(_, word)| word) }
    }
}

/// A magnetic force on the first of two bodies.
#[derive(PartialEq, Serialize)]
pub(crate) struct PullRow<'a> {
    pub bodies: [&'a str; 2],
    force: DVec3,
}

impl<'a> PullRow<'a> {
    pub fn on(frame: &'a Frame, body: &'a BodyState) -> impl Iterator<Item = Self> {
        frame.magnetic_forces(body).map(|(other, force)| Self { bodies: [body.name(), other], force })
    }

    /// Two dynamic bodies give a row each.
    pub fn all(frame: &'a Frame) -> impl Iterator<Item = Self> {
        frame.bodies().flat_map(|body| Self::on(frame, body))
    }
}
