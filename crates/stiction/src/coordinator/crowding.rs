//! Bodies that are put inside one another. Their pairs grow as the square of their number, so only so many fit in one place.
//!
//! Each body falls in a cell that is no wider than it is thick. Solids that do not overlap then have at most 64 centres
//! in a block of three cells each way.

use std::collections::HashMap;
use std::hash::Hash;

use glam::{DVec3, I64Vec3};

use super::reports::Happening;
use super::world::World;
use crate::body::EventKind;
use crate::error::{Error, InputError};
use crate::limits::{MAX_IN_ONE_PLACE, max_pairs};
use crate::mail::Id;
use crate::scene::{Body, BodyKind};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Cell {
    /// Its edge is two to this power, in metres.
    level: i8,
    index: I64Vec3,
}

/// The level of a body's cell. None for one that cannot meet its like.
pub(super) fn level(body: &Body) -> Option<i8> {
    let meets_its_like =
        body.kind == BodyKind::Dynamic && !body.solid.is_point() && body.groups & body.collides_with != 0;
    meets_its_like.then(|| body.solid.thickness().log2().floor() as i8)
}

impl Cell {
    pub fn of(body: &Body, centre: DVec3) -> Option<Self> {
        level(body).map(|level| Self::at(level, centre))
    }

    pub fn at(level: i8, centre: DVec3) -> Self {
        Self { level, index: (centre / f64::from(level).exp2()).floor().as_i64vec3() }
    }

    fn block(self) -> impl Iterator<Item = Self> {
        (0..27).map(move |place| Self {
            index: self.index + I64Vec3::new(place % 3, place / 3 % 3, place / 9) - 1,
            ..self
        })
    }
}

/// Where bodies have last been put for one frame, by their numbers or their names.
#[derive(Clone, Default)]
pub(super) struct Placed<Key = Id> {
    cells: HashMap<Key, Cell>,
    counts: HashMap<Cell, usize>,
}

impl<Key: Eq + Hash> Placed<Key> {
    pub fn remove(&mut self, body: &Key) {
        self.cells.remove(body).into_iter().for_each(|cell| *self.counts.entry(cell).or_default() -= 1);
    }

    /// A body with no name yet cannot be moved again.
    pub fn put(&mut self, body: Option<Key>, cell: Option<Cell>) {
        let Some(cell) = cell else { return };
        body.iter().for_each(|body| self.remove(body));
        self.cells.extend(body.map(|body| (body, cell)));
        *self.counts.entry(cell).or_default() += 1;
    }

    fn around(&self, cell: Cell) -> usize {
        if self.counts.is_empty() { 0 } else { cell.block().filter_map(|cell| self.counts.get(&cell)).sum() }
    }

    /// Puts a body among these, unless its place is full with them and any that the `world` has there.
    pub fn admit(&mut self, body: Option<Key>, cell: Option<Cell>, world: Option<&World>) -> Result<(), InputError> {
        body.iter().for_each(|body| self.remove(body));
        let count = |cell: Cell| self.around(cell) + world.map_or(0, |world| world.count_around(cell));
        if cell.is_some_and(|cell| count(cell) >= MAX_IN_ONE_PLACE) {
            let message = format!("{MAX_IN_ONE_PLACE} bodies already lie inside one another there, and no more fit");
            return Err(InputError::new(message).in_field("position"));
        }
        self.put(body, cell);
        Ok(())
    }

    /// Refuses a scene of so many `bodies` if those that share a cell already make too many pairs.
    pub fn check_pairs(&self, bodies: usize) -> Result<(), Error> {
        let (pairs, limit) =
            (self.counts.values().map(|count| count * count.saturating_sub(1) / 2).sum::<usize>(), max_pairs(bodies));
        if pairs <= limit { Ok(()) } else { Err(Error::TooCrowded { limit }) }
    }
}

impl World {
    fn count_around(&self, cell: Cell) -> usize {
        let [low, high] = [-1, 2].map(|cells| (cell.index + cells).as_dvec3() * f64::from(cell.level).exp2());
        let is_alike =
            |slot: u32| self.members[slot as usize].as_ref().is_some_and(|body| body.level == Some(cell.level));
        self.placed.around(cell) + self.proximity.count_within(low, high, is_alike)
    }

    /// For a search that has found too many pairs, as magnets or great speeds can make: takes out the newest bodies that do not fit.
    pub async fn thin_out(&mut self) {
        let mut bodies: Vec<_> = self.slots.iter().map(|(id, slot)| (*id, *slot)).collect();
        bodies.sort_unstable();
        for id in self.proximity.thin_out(bodies).await {
            self.reports.happened.push(Happening::of(EventKind::CrowdedOut, id, None));
        }
    }
}
