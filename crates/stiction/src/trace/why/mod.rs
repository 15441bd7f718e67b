//! Why a body moved, or did not.
//!
//! **A topple** is a turn about an edge, of one contact or of several in a line, that gives a body most of its support. The body and all that it carries and turns with, up to 128, are
//! taken as one. The answer says how far their centre of mass lies past that edge or short of it: they *topple*, *tip up* against their weight, *fall flat* again, or *swing back*.
//!
//! **The chain** explains the latest notable change in the body's motion or loads: one of over 5% of its largest force if it
//! moves, and of over 0.1% if it stands. From there each step is the message from the neighbour whose force changed most,
//! and then what had reached that sender by the round before. A step's value is that of the first message, which a later sweep may have corrected.
//! It ends at an action, a motor or a servo, the wind or gravity, or at a pull whose other end nothing drives. A chain of over 256 steps skips to its first. The text only counts the messages and contacts in the middle of a long one, and JSON has them all.
//!
//! **Several causes.** Each body's momentum is shared among up to four causes. A cause crosses a contact or a link from a body that it has moved or reached, by
//! as much as that force changed or drives the other body on. Gravity counts only where it began the motion: a block that falls when a ball knocks out its support leads to the ball.
//! Every cause with a quarter of the largest share gets a chain, under `Also` or in `other_causes`. So does the action or the blow that let the body go from rest, and a push or a stalled motor that presses on the body with a quarter of its
//! largest force, directly or through others, as a gripper's fingers do.

mod account;
mod causes;
mod chain;
mod display;
mod explain;
mod history;
mod judge;
mod news;
mod pressers;
mod pulls;
mod pushes;
mod recorder;
mod roots;
mod spread;
mod store;
mod summary;
mod topple;
mod warmth;

use glam::DVec3;
pub use history::History;
use serde::{Serialize, Serializer};

use crate::FrictionLaw;
use crate::body::ContactState;
pub use crate::words::{Method, Source};

/// One body in one frame. It displays as the text of `stiction why`, and serialises as its JSON.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Why {
    /// The body's name.
    pub body: String,
    /// The frame's number, from 1.
    pub frame: u64,
    /// When the frame starts and ends, in seconds.
    pub time: [f64; 2],
    /// The answer in a sentence.
    pub summary: String,
    /// How the frame was solved, which says how well the ledger closes.
    pub method: Method,
    /// In kilograms, if it is dynamic.
    pub mass: Option<f64>,
    /// In °C at the frame's end, if its world has heat.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub temperature: Option<f64>,
    /// At the frame's end.
    pub velocity: DVec3,
    /// The change in its velocity over the frame, for each second.
    pub acceleration: DVec3,
    /// The ledger: each force's mean over the frame.
    pub forces: Vec<Force>,
    /// Mass times acceleration, less the sum of the forces. Zero for a body that is not dynamic.
    pub residual: DVec3,
    /// Its spin at the frame's end, in rad/s.
    pub angular_velocity: DVec3,
    /// The change in its angular momentum over the frame, for each second. Moments are about its centre of mass, in N·m.
    pub turning: DVec3,
    /// That change, less the sum of the moments. Zero for a body that is not dynamic.
    pub moment_residual: DVec3,
    /// Its contacts, by the other body's name.
    pub contacts: Vec<Grip>,
    /// The chain of causes, latest first.
    pub causes: Vec<Cause>,
    /// A chain for each other cause that matters, the weightiest first.
    pub other_causes: Vec<Vec<Cause>>,
    /// The metres by which its moments compare with its forces.
    #[serde(skip)]
    size: f64,
}

/// A line of the ledger.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Force {
    /// What kind of force it is.
    pub source: Source,
    /// The body that it comes from.
    pub other: Option<String>,
    /// The name of the link that it comes through.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub link: Option<String>,
    /// In newtons.
    pub force: DVec3,
    /// About the body's centre of mass, in N·m. Zero on a body that is not dynamic.
    pub moment: DVec3,
    /// For a link: the size of its moment about the body's centre, in N·m.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub twist: Option<f64>,
}

impl Source {
    fn is_push(self) -> bool {
        matches!(self, Self::Push | Self::Hand)
    }

    /// Whether it joins two bodies that need not touch.
    fn is_pull(self) -> bool {
        matches!(self, Self::Link(_) | Self::Magnet)
    }

    fn is_lasting(self) -> bool {
        self.is_push() || self.is_pull() || self == Self::Air
    }
}

fn name_of_law<Output: Serializer>(law: &FrictionLaw, output: Output) -> Result<Output::Ok, Output::Error> {
    output.serialize_str(law.as_str())
}

/// A contact's friction against its limit, in newtons.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Grip {
    /// The other body's name.
    pub other: String,
    /// How the two move on each other.
    pub state: ContactState,
    /// The size of the normal load.
    pub normal_load: f64,
    /// The size of the friction.
    pub friction: f64,
    /// The one in force: the kinetic limit once it slides, and otherwise the static one.
    pub limit: f64,
    /// What static friction can hold, by its law and along the friction that there is.
    pub static_limit: f64,
    /// The same for kinetic friction.
    pub kinetic_limit: f64,
    /// Friction's moment about the normal through the body's centre, in N·m. It draws on the same limit.
    pub twist: f64,
    /// Where the normal load acts, in the world's axes. There is none without a load.
    pub centre_of_pressure: Option<DVec3>,
    /// The metres from there to the nearest edge of the area that touches: at zero, one tips on the other. There is none
    /// for a round surface, or for a contact in several planes.
    pub tipping_margin: Option<f64>,
    /// The shape of the limit.
    #[serde(serialize_with = "name_of_law")]
    pub law: FrictionLaw,
    /// In N/m, if the contact is soft.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stiffness: Option<f64>,
    /// The share of its friction that heat has taken, if any. The limits allow for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fading: Option<f64>,
}

/// One step in a chain of causes.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Cause {
    /// The frame in which it happened.
    pub frame: u64,
    /// When that frame starts, in seconds.
    pub time: f64,
    /// What kind of thing happened.
    pub kind: CauseKind,
    /// The body that it happened to: a message's recipient, or the one that struck.
    pub body: String,
    /// The message's sender, or the other body of a contact.
    pub other: Option<String>,
    /// What happened, in words.
    pub text: String,
    /// The message's stamp.
    pub stamp: Option<String>,
    /// The round of its frame in which the message was sent.
    pub round: Option<u64>,
}

/// What kind of thing a [`Cause`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CauseKind {
    /// An action or its end, or the motion that the scene starts a body with.
    Action,
    /// A body's weight.
    Gravity,
    /// One body struck another.
    Impact,
    /// A message from a neighbour.
    Message,
    /// A contact began, slipped, stuck, drove the body, stopped it or ended.
    Contact,
    /// A centre of mass passed the edge that bore it.
    Topple,
    /// A link or a magnet pulled the body.
    Pull,
    /// A motor or the wind drives the body.
    Drive,
    /// Steps that are not known: those from before the history began, or those left out of a very long chain.
    Gap,
}
