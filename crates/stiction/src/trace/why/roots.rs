//! The few causes that a body's motion goes back to, each with its share of that motion.

use std::sync::Arc;

use smallvec::SmallVec;

use super::chain::{Chain, Step};

const MOST: usize = 4;

/// A cause with less than this share of the weightiest one's weight is not worth a word.
const NOTABLE: f64 = 0.25;

/// A cause is said to come by a new way only if that brings this many times its weight. Bodies that rock hand it to and fro.
const NEW_WAY: f64 = 4.0;

#[derive(Clone, Debug)]
pub(super) struct Root {
    /// The way by which it reached the body.
    pub chain: Arc<Step>,
    /// The momentum that it accounts for, in N·s.
    pub weight: f64,
}

/// The weightiest first.
#[derive(Clone, Debug, Default)]
pub(super) struct Roots(SmallVec<[Root; 2]>);

impl Roots {
    pub fn iter(&self) -> impl Iterator<Item = &Root> {
        self.0.iter()
    }

    pub fn main(&self) -> Chain {
        self.0.first().map(|root| root.chain.clone())
    }

    pub fn total(&self) -> f64 {
        self.iter().map(|root| root.weight).sum()
    }

    pub fn notable(&self) -> impl Iterator<Item = &Arc<Step>> {
        self.iter().filter(|root| root.weight >= NOTABLE * self.0[0].weight).map(|root| &root.chain)
    }

    /// The one that begins as `chain` does.
    pub fn find(&mut self, chain: &Step) -> Option<&mut Root> {
        self.0.iter_mut().find(|root| root.chain.shares_root(chain))
    }

    /// Adds `weight` to the cause that `like` begins with. It takes the new `way` if that brings far more than it had,
    /// or a later word from that cause.
    pub fn add(&mut self, like: &Step, weight: f64, way: impl FnOnce() -> Chain) {
        match self.find(like) {
            Some(root) => {
                if let Some(chain) =
                    (weight > NEW_WAY * root.weight || like.root().frame > root.chain.root().frame).then(way).flatten()
                {
                    root.chain = chain;
                }
                root.weight += weight;
            }
            None => self.0.extend(way().map(|chain| Root { chain, weight })),
        }
        self.0.sort_by(|left, right| right.weight.total_cmp(&left.weight));
        self.0.truncate(MOST);
    }

    pub fn add_chain(&mut self, chain: Chain, weight: f64) {
        if let Some(like) = &chain {
            self.add(like, weight, || chain.clone());
        }
    }

    pub fn has_only_background(&self) -> bool {
        self.iter().all(|root| root.chain.is_background())
    }

    pub fn scale_background(&mut self, share: f64) {
        self.0.iter_mut().filter(|root| root.chain.is_background()).for_each(|root| root.weight *= share);
        self.0.sort_by(|left, right| right.weight.total_cmp(&left.weight));
    }

    /// Gravity and friction change how much motion there is, and not whose it is.
    pub fn scale_to(&mut self, total: f64) {
        let sum = self.total().max(f64::MIN_POSITIVE);
        self.0.iter_mut().for_each(|root| root.weight = total * (root.weight / sum));
    }
}
