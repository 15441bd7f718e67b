//! The latest account of each body, put together from the ledger's events.

use std::collections::{BTreeMap, HashMap, HashSet};

use glam::DVec3;
use smol_str::SmolStr;

use super::record::Record;
use crate::ContactState;
use crate::words::{Deed, Name, Source};

/// One contact, as one of its two bodies knows it. Forces are in newtons.
pub(super) struct Load {
    pub other: SmolStr,
    /// Only the upper body gives one, and only while the two touch.
    pub state: Option<ContactState>,
    pub normal: f64,
    pub friction: f64,
    pub static_friction: f64,
    pub kinetic_friction: f64,
}

/// A link to another body, or a magnet's pull, as one of the two knows it.
pub(super) struct Pull {
    pub other: SmolStr,
    pub source: Source,
    pub link: SmolStr,
    pub force: f64,
    pub twist: f64,
}

#[derive(Default)]
pub(super) struct Account {
    pub loads: Vec<Load>,
    pub pulls: Vec<Pull>,
    pub push: DVec3,
    pub speed: f64,
    pub spin: f64,
    /// Zero for a fixed or kinematic body, which lists no loads.
    pub mass: f64,
}

/// One world's. An account stands until its body gives another, or leaves.
#[derive(Default)]
pub(super) struct Accounts {
    pub standing: BTreeMap<SmolStr, Account>,
    /// Those whose last line has not come.
    drafts: HashMap<SmolStr, Account>,
    /// A body may still give an account in the frame in which it leaves.
    leaving: HashSet<SmolStr>,
}

impl Accounts {
    pub fn read(&mut self, record: Record) {
        match (record.what, record.source()) {
            (Name::Contact, _) => self.drafts.entry(record.body.clone()).or_default().loads.push(Load {
                state: record.state(),
                other: record.other,
                normal: record.vector.length(),
                friction: record.friction.length(),
                static_friction: record.static_friction,
                kinetic_friction: record.kinetic_friction,
            }),
            (_, Some(Source::Push)) => self.drafts.entry(record.body).or_default().push += record.vector,
            (_, Some(source @ (Source::Magnet | Source::Link(_)))) if !record.other.is_empty() => {
                let Record { body, other, link, vector, twist, .. } = record;
                self.drafts.entry(body).or_default().pulls.push(Pull {
                    other,
                    source,
                    link,
                    force: vector.length(),
                    twist,
                });
            }
            (Name::Balance, _) => {
                let draft = self.drafts.remove(&record.body).unwrap_or_default();
                let account =
                    Account { speed: record.vector.length(), spin: record.spin.length(), mass: record.mass, ..draft };
                self.standing.insert(record.body, account);
            }
            _ if record.deed() == Some(Deed::Remove) || record.loss().is_some() => {
                self.leaving.insert(record.body);
            }
            _ if record.deed() == Some(Deed::Add) => _ = self.leaving.remove(&record.body),
            (Name::Barrier, _) => {
                for name in self.leaving.drain() {
                    self.drafts.remove(&name);
                    self.standing.remove(&name);
                }
            }
            _ => {}
        }
    }
}
