//! Chains of causes. Bodies share their common past, which lives for as long as any chain leads to it.

use std::sync::Arc;

use glam::DVec3;
use smol_str::SmolStr;

use super::account::Entry;
use crate::trace::record::takes_out;

/// A longer chain skips to its first cause, which bounds its memory.
const LONGEST_CHAIN: u32 = 256;

pub(super) type Chain = Option<Arc<Step>>;

#[derive(Clone, Debug)]
pub(super) struct Sent {
    pub round: u64,
    pub from_id: u64,
    pub from: SmolStr,
    pub to: SmolStr,
    pub kind: SmolStr,
    pub says: SmolStr,
    pub stamp: SmolStr,
    pub vector: DVec3,
    pub unit: SmolStr,
}

#[derive(Clone, Debug)]
pub(super) struct Acted {
    pub says: SmolStr,
    pub vector: DVec3,
    pub unit: SmolStr,
}

impl Acted {
    pub fn is_push(&self) -> bool {
        self.says.starts_with("force") || self.says.starts_with("torque")
    }

    pub fn is_removal(&self) -> bool {
        self.says == "remove" || takes_out(&self.says)
    }

    /// Newtons, or as many as one frame's impulse comes to. What has no size outweighs the rest.
    pub fn weight(&self, rate: f64) -> f64 {
        match &*self.says {
            _ if self.is_push() => self.vector.length(),
            "impulse" | "angular_impulse" => self.vector.length() * rate,
            _ => f64::MAX,
        }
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
    /// A link or a magnet pulled it, and this message told of that.
    Pulled(Box<Entry>, Option<Box<Sent>>),
    /// The motor of this link drives it or brakes it.
    Motor(Box<Entry>),
    Linked(Box<Entry>),
    Unlinked(Box<Entry>),
    /// The wind blows on it at this speed.
    Wind(f64),
}

#[derive(Debug)]
pub(super) struct Step {
    pub frame: u64,
    pub body: SmolStr,
    pub what: What,
    pub earlier: Chain,
    /// Steps left out between this one and `earlier`.
    pub skipped: u64,
    depth: u32,
}

impl Step {
    pub fn after(frame: u64, body: &SmolStr, what: What, earlier: &Chain) -> Chain {
        let (mut earlier, mut skipped) = (earlier.clone(), 0);
        if earlier.as_ref().is_some_and(|step| step.depth >= LONGEST_CHAIN) {
            while let Some((next, more)) = earlier.as_ref().and_then(|step| Some((step.earlier.clone()?, step.skipped)))
            {
                (earlier, skipped) = (Some(next), skipped + more + 1);
            }
        }
        let depth = earlier.as_ref().map_or(1, |step| step.depth + 1);
        Some(Arc::new(Self { frame, body: body.clone(), what, earlier, skipped, depth }))
    }
}

/// Latest first.
pub(super) fn steps(chain: &Chain) -> impl Iterator<Item = &Step> {
    std::iter::successors(chain.as_deref(), |step| step.earlier.as_deref())
}
