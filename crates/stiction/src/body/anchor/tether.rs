//! The dynamic bodies that links join to a fixed or kinematic one. It tells them how it moves, and they do the rest.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::body::anchor::Anchor;
use crate::body::link::{LinkNews, Tie};
use crate::body::{Address, Letter, Outbox, Stage};
use crate::mail::{Delivery, Id};

#[derive(Serialize, Deserialize)]
pub(crate) struct Tether {
    #[serde(skip, default = "crate::body::saving::no_address")]
    pub address: Address,
}

impl Anchor {
    pub fn set_links(&mut self, ties: &[Tie], post: &mut Outbox<'_>) {
        let partners = ties.iter().filter(|tie| tie.is_dynamic).filter_map(|tie| tie.partner.clone());
        let tethers: BTreeMap<Id, Tether> = partners.map(|address| (address.id, Tether { address })).collect();
        let old = std::mem::replace(&mut self.tethers, tethers);
        self.tell_tethered(|id| !old.contains_key(&id), post);
    }

    pub fn tell_tethered(&self, is_wanted: impl Fn(Id) -> bool, post: &mut Outbox<'_>) {
        let delivery = Delivery::At(Stage::Meet.during(post.turn().frame));
        for (_, Tether { address }) in self.tethers.iter().filter(|(id, _)| is_wanted(**id)) {
            post.send(address, delivery, Letter::Link(LinkNews::Moves(self.motion.clone())));
        }
    }
}
