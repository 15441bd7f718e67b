//! Gaussian elimination of an assembly's links by the frontal method (Irons 1970), one body at a time.
//!
//! The impulses `λ` of the links' rows solve `(Σ J M⁻¹ Jᵀ + C) λ + Σ J v + b = 0`. Each body adds one term to each sum,
//! from its own mobility `M⁻¹`, its velocity `v` and its ends `J` of the rows. `C` is a row's compliance and `b` its bias.
//!
//! A body's *front* is its own terms and those that its children have left open. A row that has both its ends there is
//! eliminated, and the rest go on to the parent. So a loop is solved by the body where it closes. Rows whose impulses
//! have bounds go on to the root, which [solves them together](super::bounded).

use super::bounded;
use crate::mechanics::contact::surface::FrictionLaw;
use crate::mechanics::mass::inertia::Mobility;
use crate::mechanics::spatial::Spatial;

/// A row that the others leave less than this share of its response, or less again if its body is light, holds nothing new, and bears no load. Rounding in
/// its arms would otherwise lock a mechanism that is held twice, such as a door with two hinges.
const REDUNDANT: f64 = 1e-8;

/// The least share of a row's own response that counts as its scale. Any less, and the shares of that would be rounding.
const LIGHTEST: f64 = 1e-5;

/// The share of its response by which a row gives as it is closed (Levenberg 1944). Near a dead point, a slight gap would
/// otherwise ask for a leap.
const CLOSING_GIVE: f64 = 1e-3;

/// Rows are numbered in groups of this many. The first group of a contact is its corners.
pub(super) const GROUP: u8 = 4;

/// What a row belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Owner {
    Link(u32),
    /// A body, and the number of the contact among its own.
    Contact(u32, u32),
}

/// With the row's number within that.
pub(super) type Name = (Owner, u8);

#[derive(Clone, Copy, Debug)]
pub(super) enum Bounds {
    None,
    Between([f64; 2]),
    /// Together with the rest of its group: `per_load` times the load on its owner's corners if it says, and `most` at most.
    Friction {
        law: FrictionLaw,
        per_load: Option<f64>,
        most: f64,
    },
}

/// What a row asks of its speed `u`: `u + bias + compliance λ = 0`, as far as an impulse `λ` within `bounds` can give that.
#[derive(Clone, Copy, Debug)]
pub(super) struct Law {
    pub bias: f64,
    /// How far it is to be [closed](RowEnd::closing), if it is rigid.
    pub gap: Option<f64>,
    pub compliance: f64,
    /// For a contact's corner: the fastest that it may give, which is all that its overlap can make up for.
    pub fastest_give: f64,
    pub bounds: Bounds,
    /// If it has bounds: the impulse to start from, and its restitution in this pass.
    pub guess: f64,
    pub rebound: f64,
}

/// One body's end of a row. Both ends name it alike.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RowEnd {
    pub name: Name,
    /// What a unit impulse gives the body, about its centre.
    pub pull: Spatial,
    /// Each end of a shared row adds half of its bias and its compliance.
    pub(super) law: Law,
    /// The other end is on a dynamic body.
    pub(super) is_shared: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Unknown {
    pub name: Name,
    is_open: bool,
    /// Its impulse lies within its bounds, so that it meets its law.
    pub is_free: bool,
    pub bounds: Bounds,
    /// That of friction, under the load so far.
    pub limit: f64,
    pub rebound: f64,
    pub fastest_give: f64,
    /// With no impulse on any row that is left, and in the end by how much it misses its law.
    pub speed: f64,
    /// What a unit impulse would add to that if there were no other rows, and if its bodies were laden too.
    response: f64,
    laden_response: f64,
    pub impulse: f64,
}

#[derive(Clone, Default)]
pub(crate) struct Front {
    pub(super) unknowns: Vec<Unknown>,
    /// Square and symmetric. The row of an eliminated unknown is as it was then, with its pivot inverted.
    pub(super) matrix: Vec<f64>,
    /// As many unknowns at the start have not been eliminated.
    pub(super) left: usize,
}

impl Law {
    pub fn rigid(bias: f64) -> Self {
        Self {
            bias,
            gap: None,
            compliance: 0.0,
            fastest_give: f64::INFINITY,
            bounds: Bounds::None,
            guess: 0.0,
            rebound: 0.0,
        }
    }
}

impl RowEnd {
    pub fn is_rigid(&self) -> bool {
        self.law.gap.is_some()
    }

    /// The row that closes its gap by moving a body with this `mobility`, if it is a rigid one.
    pub fn closing(&self, mobility: &Mobility) -> Option<Self> {
        let compliance =
            CLOSING_GIVE * self.pull.dot(mobility.apply(self.pull)) * if self.is_shared { 2.0 } else { 1.0 };
        self.law.gap.map(|gap| Self { law: Law { compliance, ..Law::rigid(gap) }, ..*self })
    }
}

impl Unknown {
    /// The response beside which another is slight. That of a light body alone would hide all that it carries.
    pub fn scale(&self) -> f64 {
        self.laden_response.max(LIGHTEST * self.response).min(self.response)
    }

    pub fn is_grouped_with(&self, other: &Self) -> bool {
        (self.name.0, self.name.1 / GROUP) == (other.name.0, other.name.1 / GROUP)
    }
}

impl Front {
    /// Adds up the terms of a body that has these `rows`, and those that its `children` have left. It has this
    /// `mobility`, and would have a `laden` one with all the mass that its rows lead to.
    pub fn assemble<'a>(
        &mut self,
        rows: &[RowEnd],
        ([mobility, laden], velocity): ([&Mobility; 2], Spatial),
        children: impl Iterator<Item = &'a Self> + Clone,
    ) {
        let share = |row: &RowEnd| if row.is_shared { 0.5 } else { 1.0 };
        self.unknowns.clear();
        self.unknowns.extend(rows.iter().map(|row| Unknown {
            name: row.name,
            is_open: row.is_shared,
            is_free: false,
            limit: 0.0,
            bounds: row.law.bounds,
            rebound: row.law.rebound,
            fastest_give: row.law.fastest_give,
            speed: row.pull.dot(velocity) + row.law.bias * share(row),
            response: row.pull.dot(mobility.apply(row.pull)),
            laden_response: row.pull.dot(laden.apply(row.pull)),
            impulse: row.law.guess,
        }));
        let mut places = smallvec::SmallVec::<[usize; 32]>::new();
        for theirs in children.clone().flat_map(|child| &child.unknowns[..child.left]) {
            let place = self.find(theirs.name);
            places.push(place.unwrap_or(self.unknowns.len()));
            match place.map(|place| &mut self.unknowns[place]) {
                Some(own) => {
                    (own.is_open, own.speed) = (false, own.speed + theirs.speed);
                    own.response += theirs.response;
                    own.laden_response += theirs.laden_response;
                }
                None => self.unknowns.push(*theirs),
            }
        }

        let count = self.unknowns.len();
        self.left = count;
        self.matrix.clear();
        self.matrix.resize(count * count, 0.0);
        for (place, row) in rows.iter().enumerate() {
            let moved = mobility.apply(row.pull);
            for (other, earlier) in rows[..=place].iter().enumerate() {
                let coupling = earlier.pull.dot(moved);
                (self.matrix[place * count + other], self.matrix[other * count + place]) = (coupling, coupling);
            }
            self.matrix[place * (count + 1)] += row.law.compliance * share(row);
        }
        let mut places = &places[..];
        for child in children {
            let (theirs, rest) = places.split_at(child.left);
            for (row, place) in theirs.iter().enumerate() {
                let couplings = &child.matrix[row * child.unknowns.len()..];
                theirs.iter().zip(couplings).for_each(|(other, term)| self.matrix[place * count + other] += term);
            }
            places = rest;
        }
    }

    fn find(&self, name: Name) -> Option<usize> {
        self.unknowns.iter().position(|unknown| unknown.name == name)
    }

    /// Eliminates each row that is whole and has no bounds. The most independent goes first, so that those which are left
    /// over as redundant are truly so.
    pub fn eliminate(&mut self) {
        let is_ready = |unknown: &Unknown| !unknown.is_open && matches!(unknown.bounds, Bounds::None);
        let count = self.unknowns.len();
        loop {
            let ready = self.unknowns[..self.left].iter().enumerate().filter(|(_, unknown)| is_ready(unknown));
            let shares = ready.map(|(place, unknown)| (place, self.matrix[place * (count + 1)] / unknown.response));
            let Some((place, share)) = shares.max_by(|left, right| left.1.total_cmp(&right.1)) else { return };
            self.left -= 1;
            let last = self.left;
            self.swap(place, last);
            let Unknown { speed, response, .. } = self.unknowns[last];
            // Tikhonov's inverse. It only adds compliance, so the answer never adds energy.
            let least = REDUNDANT * REDUNDANT * self.unknowns[last].scale() / response;
            let inverse = (share / (share * share + least) / response).max(0.0);
            let (above, pivot) = self.matrix.split_at_mut(last * count);
            for ((row, unknown), coupling) in above.chunks_exact_mut(count).zip(&mut self.unknowns).zip(&*pivot) {
                let factor = coupling * inverse;
                row[..last].iter_mut().zip(&*pivot).for_each(|(term, coupling)| *term -= factor * coupling);
                unknown.speed -= factor * speed;
            }
            pivot[last] = inverse;
        }
    }

    fn swap(&mut self, first: usize, second: usize) {
        let count = self.unknowns.len();
        if first != second {
            self.unknowns.swap(first, second);
            self.matrix.chunks_exact_mut(count).for_each(|row| row.swap(first, second));
            let (above, below) = self.matrix.split_at_mut(second * count);
            above[first * count..][..count].swap_with_slice(&mut below[..count]);
        }
    }

    /// For the root: finds the impulses of the rows that are left.
    /// Contacts' corners give by this share of the response that is left to them.
    pub fn solve_left(&mut self, corner_give: f64) {
        if self.left > 0 {
            bounded::solve(self, corner_give);
        }
    }

    /// For any other: takes them from the front of its `parent`, with the speeds that they leave.
    pub fn take_left(&mut self, parent: &Self) {
        for unknown in &mut self.unknowns[..self.left] {
            *unknown = parent.find(unknown.name).map_or(*unknown, |place| parent.unknowns[place]);
        }
    }

    /// Finds the impulses of the eliminated rows from those that were left.
    pub fn substitute(&mut self) {
        let count = self.unknowns.len();
        for place in self.left..count {
            let row = &self.matrix[place * count..];
            let added: f64 = self.unknowns[..place].iter().zip(row).map(|(other, term)| other.impulse * term).sum();
            let unknown = &mut self.unknowns[place];
            (unknown.impulse, unknown.speed) = (-(unknown.speed + added) * row[place], 0.0);
        }
    }

    pub(super) fn answer(&self, name: Name) -> &Unknown {
        &self.unknowns[self.find(name).unwrap_or_default()]
    }

    /// What one of its rows gives the body.
    pub fn impulse(&self, row: &RowEnd) -> Spatial {
        row.pull * self.answer(row.name).impulse
    }
}
