//! What a contact sounds like. The laws are rough: a fixed share of the energy that it loses is radiated.

use std::ops::RangeInclusive;

use glam::DVec3;

/// The shares of an impact's energy and of friction's work that become sound.
const STRUCK_SHARE: f64 = 1e-4;
const RUBBED_SHARE: f64 = 1e-6;

/// Seconds over which a single blow's sound is spread.
const RING: f64 = 0.05;

/// Metres between the bumps of a surface. A slide's pitch is the rate at which they pass.
const GRAIN: f64 = 1e-3;

const PITCH: RangeInclusive<f64> = 40.0..=12_000.0;

/// What made a [`Sound`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum SoundKind {
    /// Two bodies struck each other.
    Impact,
    /// A contact that stuck broke loose.
    Slip,
    /// A contact slid, for the whole of one frame.
    Slide,
}

impl SoundKind {
    /// The word for it in output: `impact`, `slip` or `slide`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Impact => "impact",
            Self::Slip => "slip",
            Self::Slide => "slide",
        }
    }
}

/// The sound of one contact in one frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sound {
    kind: SoundKind,
    watts: f64,
    pitch: f64,
    position: DVec3,
}

impl Sound {
    /// None if it is under 0 dB.
    fn new(kind: SoundKind, watts: f64, pitch: f64) -> Option<Self> {
        let pitch = pitch.clamp(*PITCH.start(), *PITCH.end());
        (watts >= 1e-12).then_some(Self { kind, watts, pitch, position: DVec3::ZERO })
    }

    /// Of `joules` lost by a body that rings at `pitch`.
    pub(crate) fn impact(joules: f64, pitch: f64) -> Option<Self> {
        Self::new(SoundKind::Impact, STRUCK_SHARE * joules / RING, pitch)
    }

    /// Of friction that falls by `newtons` within one grain.
    pub(crate) fn slip(newtons: f64, pitch: f64) -> Option<Self> {
        Self::new(SoundKind::Slip, STRUCK_SHARE * newtons * GRAIN / RING, pitch / 4.0)
    }

    pub(crate) fn slide(watts: f64, speed: f64) -> Option<Self> {
        Self::new(SoundKind::Slide, RUBBED_SHARE * watts, speed / GRAIN)
    }

    pub(crate) fn at(self, position: DVec3) -> Self {
        Self { position, ..self }
    }

    /// What made it.
    pub fn kind(&self) -> SoundKind {
        self.kind
    }

    /// Its power, in decibels above a picowatt.
    pub fn loudness(&self) -> f64 {
        10.0 * (self.watts / 1e-12).log10()
    }

    /// In hertz.
    pub fn pitch(&self) -> f64 {
        self.pitch
    }

    /// The centre of the upper body.
    pub fn position(&self) -> DVec3 {
        self.position
    }
}
