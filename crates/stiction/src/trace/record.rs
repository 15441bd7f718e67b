//! Reading the engine's tracing events back from their fields.

use std::fmt::Debug;

use glam::DVec3;
use serde::Serialize;
use smol_str::{SmolStr, format_smolstr};
use tracing::field::{Field, Visit};
use tracing::{Event, Level, Metadata, Subscriber};
use tracing_subscriber::Layer;
use tracing_subscriber::filter::filter_fn;
use tracing_subscriber::registry::LookupSpan;

use crate::words::{Deed, MessageKind, Name, Source, Subject, named};
use crate::{ContactState, EventKind};

/// The fields of any of the engine's events and spans. One that it lacks is empty or zero.
#[derive(Clone, Debug, Default)]
pub(super) struct Record {
    pub what: Name,
    pub world: u64,
    pub frame: u64,
    pub round: u64,
    pub stage: SmolStr,
    /// `from`, `body` or `name`.
    pub body: SmolStr,
    /// `to` or `other`.
    pub other: SmolStr,
    /// `from_id` or `to_id`: the number of the body that sent, or that dropped or followed.
    pub id: u64,
    pub serial: u64,
    /// `sent_frame`, or `since`: the first frame of a push.
    pub sent_frame: u64,
    pub kind: SmolStr,
    /// `says`, `source`, `state` or `method`.
    pub says: SmolStr,
    pub stamp: SmolStr,
    /// `x`, `y` and `z`, or a contact's normal load.
    pub vector: DVec3,
    pub unit: SmolStr,
    pub rate: f64,
    pub friction: DVec3,
    /// That of `vector`, and that of `friction`.
    pub moment: DVec3,
    pub friction_moment: DVec3,
    pub twist: f64,
    /// A contact's centre of pressure, from the body's centre, and its margin against tipping.
    pub arm: Option<DVec3>,
    pub margin: Option<f64>,
    /// From that centre to the middle of the faces that meet.
    pub inward: DVec3,
    pub size: f64,
    pub centre: DVec3,
    pub turning: DVec3,
    pub static_friction: f64,
    pub kinetic_friction: f64,
    pub mass: f64,
    pub start: DVec3,
    pub gravity: DVec3,
    pub start_spin: f64,
    pub spin: DVec3,
    pub belt: f64,
    pub walk: f64,
    pub wind: f64,
    pub link: SmolStr,
    /// The speed that a link's motor seeks, and its strength.
    pub motor: f64,
    pub strength: f64,
    /// The target of its servo.
    pub servo: Option<f64>,
    pub servo_strength: Option<f64>,
    pub effort: DVec3,
    pub law: SmolStr,
    pub facets: u64,
    pub stiffness: f64,
    pub fading: f64,
    pub temperature: f64,
    pub warming: f64,
    pub loudness: f64,
    pub pitch: f64,
}

/// A sound event's fields.
#[derive(Clone, Copy, Serialize)]
pub(super) struct Noise<'a> {
    pub kind: &'a str,
    pub loudness: f64,
    pub pitch: f64,
}

/// A message's or an action's value.
#[derive(Clone, Copy, Serialize)]
#[serde(untagged)]
pub(super) enum Quantity {
    Scalar(f64),
    Vector([f64; 3]),
}

impl Record {
    pub fn of(event: &Event<'_>) -> Self {
        let mut record = Self { what: Name::of(event.metadata()), ..Self::default() };
        event.record(&mut record);
        record
    }

    /// As the other body sees it.
    pub fn turned(&self) -> Self {
        Self { body: self.other.clone(), other: self.body.clone(), ..self.clone() }
    }

    pub fn message(&self) -> Option<MessageKind> {
        self.kind.parse().ok().filter(|_| self.what == Name::Send)
    }

    /// None for a signal, which says the name of its type.
    pub fn subject(&self) -> Option<Subject> {
        self.message().filter(|kind| *kind != MessageKind::Signal).and_then(|_| self.says.parse().ok())
    }

    pub fn deed(&self) -> Option<Deed> {
        (self.what == Name::Action).then(|| self.says.parse().ok())?
    }

    pub fn source(&self) -> Option<Source> {
        (self.what == Name::Force).then(|| named(&self.says))?
    }

    /// For a contact. Other records are not tried, since each failure builds an error's text.
    pub fn state(&self) -> Option<ContactState> {
        if self.what == Name::Contact { named(&self.says) } else { None }
    }

    /// For an event that takes its body out.
    pub fn loss(&self) -> Option<EventKind> {
        EventKind::TAKING_OUT
            .into_iter()
            .chain([EventKind::LinkBroke])
            .find(|kind| self.what == Name::Event && kind.as_str() == self.says)
    }

    /// The vector whose parts are named by this `stem` and an axis.
    fn vector(&mut self, stem: &str) -> Option<&mut DVec3> {
        Some(match stem {
            "" | "normal_" => &mut self.vector,
            "friction_" => &mut self.friction,
            "moment_" => &mut self.moment,
            "friction_moment_" => &mut self.friction_moment,
            "arm_" => self.arm.get_or_insert_default(),
            "inward_" => &mut self.inward,
            "effort_" => &mut self.effort,
            "start_" => &mut self.start,
            "spin_" => &mut self.spin,
            "turning_" => &mut self.turning,
            "centre_" => &mut self.centre,
            "gravity_" => &mut self.gravity,
            _ => return None,
        })
    }

    pub fn quantity(&self) -> Option<Quantity> {
        let is_scalar = self.message() == Some(MessageKind::Heat);
        let quantity =
            if is_scalar { Quantity::Scalar(self.vector.x) } else { Quantity::Vector(self.vector.to_array()) };
        (!self.unit.is_empty()).then_some(quantity)
    }

    pub fn sound(&self) -> Option<Noise<'_>> {
        let Self { kind, loudness, pitch, .. } = self;
        (self.what == Name::Event && self.says == EventKind::Sound.as_str()).then_some(Noise {
            kind,
            loudness: *loudness,
            pitch: *pitch,
        })
    }
}

impl Visit for Record {
    fn record_u64(&mut self, field: &Field, value: u64) {
        *match field.name() {
            "world" => &mut self.world,
            "frame" => &mut self.frame,
            "round" => &mut self.round,
            "from_id" | "to_id" => &mut self.id,
            "serial" => &mut self.serial,
            "facets" => &mut self.facets,
            "sent_frame" | "since" => &mut self.sent_frame,
            _ => return,
        } = value;
    }

    fn record_f64(&mut self, field: &Field, value: f64) {
        // Adding zero turns -0 into 0.
        *match field.name() {
            "rate" => &mut self.rate,
            "twist" => &mut self.twist,
            "static_friction" => &mut self.static_friction,
            "kinetic_friction" => &mut self.kinetic_friction,
            "mass" => &mut self.mass,
            "start_spin" => &mut self.start_spin,
            "size" => &mut self.size,
            "margin" => self.margin.insert(0.0),
            "belt" => &mut self.belt,
            "walk" => &mut self.walk,
            "wind" => &mut self.wind,
            "servo" => self.servo.insert(0.0),
            "servo_strength" => self.servo_strength.insert(0.0),
            "motor" => &mut self.motor,
            "strength" => &mut self.strength,
            "stiffness" => &mut self.stiffness,
            "fading" => &mut self.fading,
            "temperature" => &mut self.temperature,
            "warming" => &mut self.warming,
            "loudness" => &mut self.loudness,
            "pitch" => &mut self.pitch,
            name => {
                let Some((stem, axis)) = name.split_at_checked(name.len().saturating_sub(1)) else { return };
                match (self.vector(stem), "xyz".find(axis)) {
                    (Some(vector), Some(axis)) => &mut vector[axis],
                    _ => return,
                }
            }
        } = value + 0.0;
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        *match field.name() {
            "from" | "body" | "name" => &mut self.body,
            "to" | "other" => &mut self.other,
            "says" | "source" | "state" | "method" => &mut self.says,
            "kind" => &mut self.kind,
            "stage" => &mut self.stage,
            "unit" => &mut self.unit,
            "link" => &mut self.link,
            "law" => &mut self.law,
            _ => return,
        } = SmolStr::new(value);
    }

    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        if field.name() == "stamp" {
            self.stamp = format_smolstr!("{value:?}");
        }
    }
}

/// Shows `layer` only what is under `targets`, down to `level`. Other layers of the subscriber are not affected.
pub(super) fn listening<S>(layer: impl Layer<S>, targets: &'static [&'static str], level: Level) -> impl Layer<S>
where
    S: Subscriber + for<'a> LookupSpan<'a>,
{
    let is_wanted = move |metadata: &Metadata<'_>| *metadata.level() <= level && targets.contains(&metadata.target());
    layer.with_filter(filter_fn(is_wanted).with_max_level_hint(level))
}
