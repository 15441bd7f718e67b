//! A fixed or kinematic body's DIG list. A floor's is long, so copies share it piece by piece.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::DVec3;
use serde::{Deserialize, Serialize};

use crate::body::Address;
use crate::mail::Id;

/// Visitors with this many ids in a row share a piece.
const PIECE: Id = 128;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Visitor {
    pub id: Id,
    #[serde(skip, default = "crate::body::saving::no_address")]
    pub address: Address,
    /// What it last sent, as impulses over a frame.
    pub normal: DVec3,
    pub friction: DVec3,
}

/// Each piece is in order of id, and none is empty.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Visitors(BTreeMap<Id, Arc<Vec<Visitor>>>);

fn place(piece: &[Visitor], id: Id) -> Result<usize, usize> {
    piece.binary_search_by_key(&id, |visitor| visitor.id)
}

impl Visitors {
    /// In order of id.
    pub fn iter(&self) -> impl Iterator<Item = &Visitor> {
        self.0.values().flat_map(|piece| piece.iter())
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Visitor> {
        self.0.values_mut().flat_map(|piece| Arc::make_mut(piece).iter_mut())
    }

    pub fn get(&self, id: Id) -> Option<&Visitor> {
        let piece = self.0.get(&(id / PIECE))?;
        piece.get(place(piece, id).ok()?)
    }

    pub fn get_mut(&mut self, id: Id) -> Option<&mut Visitor> {
        let piece = self.0.get_mut(&(id / PIECE))?;
        let place = place(piece, id).ok()?;
        Arc::make_mut(piece).get_mut(place)
    }

    /// It bears no load yet.
    pub fn insert(&mut self, address: Address) {
        let piece = Arc::make_mut(self.0.entry(address.id / PIECE).or_default());
        let visitor = Visitor { id: address.id, address, normal: DVec3::ZERO, friction: DVec3::ZERO };
        match place(piece, visitor.id) {
            Ok(place) => piece[place] = visitor,
            Err(place) => piece.insert(place, visitor),
        }
    }

    pub fn remove(&mut self, id: Id) {
        let Some(piece) = self.0.get_mut(&(id / PIECE)) else { return };
        if let Ok(place) = place(piece, id) {
            Arc::make_mut(piece).remove(place);
        }
        if piece.is_empty() {
            self.0.remove(&(id / PIECE));
        }
    }
}
