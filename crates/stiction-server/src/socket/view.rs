//! What a client has chosen to see.

use std::num::{NonZeroU32, NonZeroU64};

use serde::{Deserialize, Serialize};
use stiction::{BodyState, DVec3, Event, Interest, Region};

use crate::{Error, json};

/// Metres, for any number in a region. The engine takes more, and no body lies as far.
const FARTHEST: f64 = 1e12;

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Format {
    #[default]
    Json,
    Binary,
}

/// A region as a scene writes it.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(untagged, deny_unknown_fields)]
#[serde(expecting = "a region must be \"everywhere\", or have from and to, or centre and radius")]
pub(crate) enum Extent {
    All(Everywhere),
    Between { from: DVec3, to: DVec3 },
    Around { centre: DVec3, radius: f64 },
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Everywhere {
    Everywhere,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct View {
    pub format: Format,
    pub every: u64,
    pub region: Extent,
    pub bodies: bool,
    pub contacts: bool,
    pub events: bool,
    /// Unless it is given, sounds go with the other events.
    pub sounds: Option<bool>,
    pub latest: bool,
}

/// What it leaves out stays as it was.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Change {
    every: Option<NonZeroU64>,
    region: Option<Extent>,
    bodies: Option<bool>,
    contacts: Option<bool>,
    events: Option<bool>,
    sounds: Option<bool>,
    latest: Option<bool>,
}

/// The query that opens a WebSocket.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Opening {
    #[serde(default)]
    format: Format,
    window: Option<NonZeroU32>,
    every: Option<NonZeroU64>,
    /// As JSON.
    region: Option<String>,
    bodies: Option<bool>,
    contacts: Option<bool>,
    events: Option<bool>,
    sounds: Option<bool>,
    latest: Option<bool>,
    /// The guard has checked it.
    #[serde(rename = "token")]
    _token: Option<String>,
}

impl Opening {
    /// The first view, and the window.
    pub fn settle(self) -> Result<(View, Option<u32>), Error> {
        let Self { format, window, every, region, bodies, contacts, events, sounds, latest, .. } = self;
        let region = region.filter(|region| region != "everywhere").as_deref().map(json::read).transpose();
        let region = region.map_err(|error| error.about("region"))?;
        let everywhere = Extent::All(Everywhere::Everywhere);
        let usual = View {
            format,
            every: 1,
            region: everywhere,
            bodies: true,
            contacts: false,
            events: true,
            sounds: None,
            latest: false,
        };
        Ok((
            usual.after(Change { every, region, bodies, contacts, events, sounds, latest })?,
            window.map(NonZeroU32::get),
        ))
    }
}

impl View {
    pub fn after(self, change: Change) -> Result<Self, Error> {
        Ok(Self {
            format: self.format,
            every: change.every.map_or(self.every, NonZeroU64::get),
            region: change.region.unwrap_or(self.region).checked()?,
            bodies: change.bodies.unwrap_or(self.bodies),
            contacts: change.contacts.unwrap_or(self.contacts),
            events: change.events.unwrap_or(self.events),
            sounds: change.sounds.or(self.sounds),
            latest: change.latest.unwrap_or(self.latest),
        })
    }

    pub fn tells_of(&self, event: &Event) -> bool {
        event.sound().and(self.sounds).unwrap_or(self.events)
    }

    pub fn interest(&self) -> Interest {
        Interest::every(self.every).within(self.region.region())
    }
}

impl Extent {
    fn checked(self) -> Result<Self, Error> {
        let is_sound = match self {
            Self::All(_) => true,
            Self::Between { from, to } => from.abs().max(to.abs()).max_element() <= FARTHEST,
            Self::Around { centre, radius } => radius >= 0.0 && centre.abs().max_element().max(radius) <= FARTHEST,
        };
        let refusal = || Error::invalid(format!("region: must lie within {FARTHEST:e} m, with no radius below zero"));
        if is_sound { Ok(self) } else { Err(refusal()) }
    }

    pub fn region(&self) -> Region {
        match *self {
            Self::All(_) => Region::everywhere(),
            Self::Between { from, to } => Region::between(from, to),
            Self::Around { centre, radius } => Region::around(centre, radius),
        }
    }

    /// Whether the body's bounding sphere reaches into it, as for the events of an [`Interest`].
    pub fn shows(&self, body: &BodyState) -> bool {
        let place = body.centre();
        let gap = match *self {
            Self::All(_) => return true,
            Self::Between { from, to } => place.distance(place.max(from.min(to)).min(from.max(to))),
            Self::Around { centre, radius } => place.distance(centre) - radius,
        };
        gap <= body.shape().radius()
    }
}
