//! The bodies' last reports. Frames share it piece by piece, so a copy costs in proportion to what has changed.

use std::collections::{BTreeMap, HashMap};
use std::hash::Hasher;
use std::sync::Arc;

use fnv::FnvHasher;

use super::bulk::{Bulk, triangles};
use super::links::Entry;
use super::query::Index;
use super::{BodyState, Identity};
use crate::error::{Error, hint};
use crate::mail::Id;

/// Bodies with this many ids in a row share a piece.
const PIECE: Id = 64;

type Shelf = HashMap<Arc<str>, Id>;

#[derive(Clone, Debug, Default)]
pub(super) struct Register {
    /// Each in order of id, and none empty.
    pieces: BTreeMap<Id, Arc<Vec<BodyState>>>,
    /// By the [`shelf`] of the name.
    names: Arc<BTreeMap<u8, Arc<Shelf>>>,
    count: usize,
    triangles: usize,
    /// By number.
    pub links: Arc<BTreeMap<u32, Arc<Entry>>>,
    /// How often its world has been rewound.
    pub rewinds: u64,
    /// Any change to a body resets it.
    pub index: Index,
}

fn fnv(bytes: impl Iterator<Item = u8>) -> u64 {
    let mut hasher = FnvHasher::default();
    bytes.for_each(|byte| hasher.write_u8(byte));
    hasher.finish()
}

fn shelf(name: &str) -> u8 {
    fnv(name.bytes()) as u8
}

impl Register {
    pub fn len(&self) -> usize {
        self.count
    }

    pub fn bulk(&self) -> Bulk {
        Bulk { bodies: self.count, links: self.links.len(), triangles: self.triangles }
    }

    /// What a copy costs, in units of about one body's report.
    pub fn copy_weight(&self) -> usize {
        self.pieces.len() / 8
    }

    pub fn bodies(&self) -> impl ExactSizeIterator<Item = &BodyState> {
        let mut all = self.pieces.values().flat_map(|piece| piece.iter());
        (0..self.count).map(move |_| all.next().expect("the count is that of the pieces"))
    }

    pub fn get(&self, id: Id) -> Option<&BodyState> {
        let piece = self.pieces.get(&(id / PIECE))?;
        Some(&piece[piece.binary_search_by_key(&id, |body| body.id).ok()?])
    }

    pub fn get_mut(&mut self, id: Id) -> Option<&mut BodyState> {
        self.index = Index::default();
        let piece = self.pieces.get_mut(&(id / PIECE))?;
        let place = piece.binary_search_by_key(&id, |body| body.id).ok()?;
        Some(&mut Arc::make_mut(piece)[place])
    }

    pub fn named(&self, name: &str) -> Option<&BodyState> {
        self.get(*self.names.get(&shelf(name))?.get(name)?)
    }

    /// A rewind gives numbers out again, and a body that is added again may get another.
    pub fn identify(&self, key: &Identity) -> Option<&BodyState> {
        if self.rewinds == 0 {
            return self.get(key.id);
        }
        self.named(&key.name).filter(|body| body.first_frame == key.first_frame)
    }

    pub fn find(&self, name: &str) -> Result<&BodyState, Error> {
        // A hint from every name of a large world would hold up its frames.
        let near = || hint(name, self.bodies().take(2000).map(BodyState::name));
        self.named(name).ok_or_else(|| Error::UnknownBody { name: name.to_owned(), hint: near() })
    }

    /// Its id is above all others, and its name is free.
    pub fn insert(&mut self, body: BodyState) {
        self.index = Index::default();
        let names = Arc::make_mut(&mut self.names).entry(shelf(&body.name)).or_default();
        Arc::make_mut(names).insert(body.name.clone(), body.id);
        self.triangles += triangles(&body.template.solid);
        Arc::make_mut(self.pieces.entry(body.id / PIECE).or_default()).push(body);
        self.count += 1;
    }

    pub fn remove(&mut self, id: Id) -> Option<BodyState> {
        self.index = Index::default();
        let piece = self.pieces.get_mut(&(id / PIECE))?;
        let place = piece.binary_search_by_key(&id, |body| body.id).ok()?;
        let body = Arc::make_mut(piece).remove(place);
        if piece.is_empty() {
            self.pieces.remove(&(id / PIECE));
        }
        Arc::make_mut(Arc::make_mut(&mut self.names).get_mut(&shelf(&body.name))?).remove(&body.name);
        (self.count, self.triangles) = (self.count - 1, self.triangles - triangles(&body.template.solid));
        Some(body)
    }

    /// Its bodies that `other` may have otherwise or not at all.
    pub fn apart_from<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a BodyState> {
        let is_shared = |key: &Id, piece| other.pieces.get(key).is_some_and(|theirs| Arc::ptr_eq(piece, theirs));
        self.pieces.iter().filter(move |(key, piece)| !is_shared(key, piece)).flat_map(|(_, piece)| piece.iter())
    }

    pub fn hash(&self) -> u64 {
        let numbers = self.bodies().flat_map(|body| {
            let vectors = [body.position(), body.velocity(), body.angular_velocity()];
            vectors.into_iter().flat_map(|vector| vector.to_array()).chain(body.rotation().to_array())
        });
        fnv(numbers.flat_map(f64::to_le_bytes))
    }
}
