//! Chains of causes. Bodies share their common past, which lives for as long as any chain leads to it.

use std::mem::discriminant;
use std::sync::Arc;

use glam::DVec3;
use smol_str::SmolStr;

use super::account::Entry;
use super::topple::Topple;
use crate::words::{Deed, MessageKind, Source, Subject};
use crate::{EventKind, LinkKind};

/// A longer chain skips to its first cause, which bounds its memory.
const LONGEST_CHAIN: u32 = 256;

pub(super) type Chain = Option<Arc<Step>>;

#[derive(Clone, Debug)]
pub(super) struct Sent {
    pub round: u64,
    pub from_id: u64,
    pub from: SmolStr,
    pub to: SmolStr,
    pub kind: MessageKind,
    pub subject: Subject,
    pub stamp: SmolStr,
    pub vector: DVec3,
    pub unit: SmolStr,
}

#[derive(Clone, Debug)]
pub(super) struct Acted {
    pub deed: Deed,
    /// For a removal or a change of links that no command asked for: why it came about.
    pub loss: Option<EventKind>,
    pub vector: DVec3,
    pub unit: SmolStr,
}

impl Acted {
    pub fn is_push(&self) -> bool {
        matches!(self.deed, Deed::Force | Deed::Torque | Deed::ForceRamp | Deed::TorqueRamp)
    }

    pub fn is_removal(&self) -> bool {
        self.deed == Deed::Remove
    }

    pub fn has_size(&self) -> bool {
        self.is_push() || matches!(self.deed, Deed::Impulse | Deed::AngularImpulse)
    }

    /// Newtons, or as many as one frame's impulse comes to. What has no size outweighs the rest.
    pub fn weight(&self, rate: f64) -> f64 {
        match self.deed {
            _ if self.is_push() => self.vector.length(),
            Deed::Impulse | Deed::AngularImpulse => self.vector.length() * rate,
            _ => f64::MAX,
        }
    }

    /// Whether it only does again what `other` did, as a client that drives a body does in every frame.
    fn repeats(&self, other: &Self) -> bool {
        let is_by_hand = |action: &Self| matches!(action.deed, Deed::Grab | Deed::MoveHand | Deed::Release);
        let is_alike =
            !self.has_size() || self.vector.normalize_or_zero().distance(other.vector.normalize_or_zero()) < 1.0;
        self.deed == other.deed && is_alike || is_by_hand(self) && is_by_hand(other)
    }
}

/// What happened to a step's body. A name is that of the other body.
#[derive(Clone, Debug)]
pub(super) enum What {
    Action(Acted),
    /// The scene starts it with a speed, a spin or a belt's speed.
    Started([f64; 3]),
    Gravity(f64),
    /// It was already so when the history began.
    Earlier,
    PushEnded,
    /// With the sender's spin, which its value leaves out.
    Message(Box<Sent>, f64),
    /// It struck the other at this speed.
    Impact(SmolStr, f64),
    /// Static friction, with this limit, gave way.
    Slipped(SmolStr, f64),
    Stuck(SmolStr),
    Stopped(SmolStr),
    Met(SmolStr),
    Parted(SmolStr),
    /// The other drove it with this force.
    Driven(SmolStr, f64),
    /// The other's load on it fell to this force.
    Eased(SmolStr, f64),
    /// The other presses on it with this force.
    Pressed(SmolStr, f64),
    Toppled(Arc<Topple>),
    /// A link or a magnet pulled it, and this message told of that.
    Pulled(Box<Entry>, Option<Box<Sent>>),
    /// The motor of this link drives it or brakes it.
    Motor(Box<Entry>),
    Linked(Box<Entry>),
    Unlinked(Box<Entry>),
    /// The link broke under this load.
    Broke(Box<Entry>),
    /// The wind blows on it at this speed.
    Wind(f64),
}

impl What {
    pub fn is_stored(&self) -> bool {
        matches!(self, Self::Pulled(pull, _) if matches!(pull.source, Source::Magnet | Source::Link(LinkKind::Spring)))
    }
}

#[derive(Debug)]
pub(super) struct Step {
    pub frame: u64,
    pub body: SmolStr,
    pub what: What,
    pub earlier: Chain,
    /// Steps left out between this one and `earlier`.
    pub skipped: u64,
    /// The chain's first step, unless this is that.
    root: Chain,
    /// How many steps the chain holds, and how many it would with none left out.
    depth: u32,
    length: u64,
}

impl Step {
    pub fn after(frame: u64, body: &SmolStr, what: What, earlier: &Chain) -> Chain {
        let root = earlier.as_ref().map(|step| step.root.as_ref().unwrap_or(step).clone());
        let length = earlier.as_ref().map_or(1, |step| step.length + 1);
        let is_long = earlier.as_ref().is_some_and(|step| step.depth >= LONGEST_CHAIN);
        let (earlier, skipped) = if is_long { (root.clone(), length - 2) } else { (earlier.clone(), 0) };
        let depth = earlier.as_ref().map_or(1, |step| step.depth + 1);
        Some(Arc::new(Self { frame, body: body.clone(), what, earlier, skipped, root, depth, length }))
    }

    pub fn root(&self) -> &Self {
        self.root.as_deref().unwrap_or(self)
    }

    /// Whether its chain begins with what was always there, which explains a motion only while nothing else does.
    pub fn is_background(&self) -> bool {
        matches!(self.root().what, What::Gravity(_) | What::Earlier)
    }

    /// Whether the two chains begin with one cause.
    pub fn shares_root(&self, other: &Self) -> bool {
        let (own, other) = (self.root(), other.root());
        match (&own.what, &other.what) {
            (What::Gravity(_), What::Gravity(_)) | (What::Earlier, What::Earlier) | (What::Wind(_), What::Wind(_)) => {
                true
            }
            (What::Motor(first), What::Motor(second)) | (What::Unlinked(first), What::Unlinked(second)) => {
                first.link == second.link
            }
            (What::Action(first), What::Action(second)) => own.body == other.body && first.repeats(second),
            (first, second) => own.body == other.body && discriminant(first) == discriminant(second),
        }
    }
}

/// Latest first.
pub(super) fn steps(chain: &Chain) -> impl Iterator<Item = &Step> {
    std::iter::successors(chain.as_deref(), |step| step.earlier.as_deref())
}
