//! The rows of all the links of one pair, solved together.
//!
//! For the rows whose speed is known, `speed + R λ + C (λ - λ₀) = target`, where `R` is the bodies' response. `C` is a
//! slight give, which shares a load among rows that hold the same thing, and bounds it if they disagree.

use smallvec::SmallVec;

use super::End;
use super::rows::{Law, Row};
use super::steps::Known;
use crate::mechanics::spatial::{Spatial, Symmetric};

/// The give of an exact row, as a share of its free response. A joint between bodies of 1 kg stretches 5 µm under 10 t.
const GIVE: f64 = 1e-7;

type Numbers = SmallVec<[f64; 8]>;

/// The body at the far end of a pair: its velocity with no impulse from these links, and how it yields to one.
#[derive(Clone, Debug)]
pub(crate) struct Base {
    pub velocity: Spatial,
    pub mobility: Symmetric,
}

/// Square matrices are stored by rows.
#[derive(Debug, Default)]
pub(crate) struct System {
    pub rows: Vec<Row>,
    response: Vec<f64>,
    give: Vec<f64>,
    /// Each row's speed with no impulse, and with the near body still.
    speeds: Numbers,
    /// The rows whose speed is known, their matrix as `L D Lᵀ`, and `L⁻¹` times what their speeds lack.
    held: SmallVec<[usize; 8]>,
    factors: Vec<f64>,
    lack: Numbers,
}

impl Row {
    /// That of a spring or a servo, and zero for any other.
    pub(super) fn compliance(&self) -> f64 {
        match &self.law {
            Law::Sprung { compliance, .. } => *compliance,
            Law::Stepped(steps) => steps.compliance,
            Law::Given(_) | Law::Rigid { .. } => 0.0,
        }
    }

    pub(super) fn known(&self) -> Known {
        match &self.law {
            Law::Given(impulse) => Known::Impulse(*impulse),
            Law::Sprung { target, .. } => Known::Speed { speed: *target, springs: true },
            Law::Rigid { target, springs } => Known::Speed { speed: *target, springs: *springs },
            Law::Stepped(steps) => steps.known(),
        }
    }
}

impl System {
    /// Readies an exact solve for end `near`, with its own velocity left open.
    pub fn against(&mut self, ends: &[End; 2], near: usize, base: &Base) {
        let (count, far) = (self.rows.len(), 1 - near);
        self.response.clear();
        self.give.clear();
        self.give.resize(count * count, 0.0);
        self.speeds = self.rows.iter().map(|row| row.pulls[far].dot(base.velocity)).collect();
        for (place, row) in self.rows.iter().enumerate() {
            let moved = base.mobility.apply(row.pulls[far]);
            self.response.extend(self.rows.iter().map(|other| other.pulls[far].dot(moved)));
            self.give[place * (count + 1)] = match row.law {
                Law::Sprung { compliance, .. } => compliance,
                _ => row.compliance().max(GIVE * (ends[0].response(row.pulls[0]) + ends[1].response(row.pulls[1]))),
            };
        }
        self.factor();
    }

    fn take_given(&mut self) {
        for row in &mut self.rows {
            if let Known::Impulse(impulse) = row.known() {
                row.impulse = impulse;
            }
        }
    }

    fn factor(&mut self) {
        let count = self.rows.len();
        let known: SmallVec<[Known; 8]> = self.rows.iter().map(Row::known).collect();
        self.held = (0..count).filter(|place| matches!(known[*place], Known::Speed { .. })).collect();
        let size = self.held.len();
        self.factors.clear();
        self.factors.resize(size * size, 0.0);
        self.lack.clear();
        for (slot, &place) in self.held.iter().enumerate() {
            let mut lack = -self.speeds[place];
            for (other, known) in known.iter().enumerate() {
                lack += match *known {
                    Known::Impulse(impulse) => -self.response[place * count + other] * impulse,
                    Known::Speed { speed, springs } => {
                        let eased =
                            if springs { 0.0 } else { self.give[place * count + other] * self.rows[other].earlier };
                        eased + if other == place { speed } else { 0.0 }
                    }
                };
            }
            for (column, &other) in self.held[..=slot].iter().enumerate() {
                let whole = self.response[place * count + other] + self.give[place * count + other];
                let factor = |row: usize, inner: usize| self.factors[row * size + inner];
                let done: f64 =
                    (0..column).map(|inner| factor(slot, inner) * factor(column, inner) * factor(inner, inner)).sum();
                self.factors[slot * size + column] = if column < slot {
                    lack -= (whole - done) / factor(column, column) * self.lack[column];
                    (whole - done) / factor(column, column)
                } else {
                    // Rounding can leave a body that contacts hold with a response below zero, and a row can vanish, as
                    // when a hinge is a right angle out.
                    (whole - done).abs().max(1e-3 * self.give[place * (count + 1)]).max(1e-13 * whole).max(1e-100)
                };
            }
            self.lack.push(lack);
        }
    }

    /// The impulse on end `near` is `momentum - inertia · velocity`. Returns those two.
    pub fn lean(&self, near: usize) -> (Spatial, Symmetric) {
        let (mut momentum, mut inertia, size) = (Spatial::ZERO, Symmetric::ZERO, self.held.len());
        for row in &self.rows {
            if let Known::Impulse(impulse) = row.known() {
                momentum += row.pulls[near] * impulse;
            }
        }
        let mut reduced = SmallVec::<[Spatial; 8]>::new();
        for (slot, &place) in self.held.iter().enumerate() {
            let factors = &self.factors[slot * size..];
            let pull = reduced
                .iter()
                .zip(factors)
                .fold(self.rows[place].pulls[near], |rest, (pull, factor)| rest - *pull * *factor);
            momentum += pull * (self.lack[slot] / factors[slot]);
            inertia.add_outer(pull, factors[slot].recip());
            reduced.push(pull);
        }
        (momentum, inertia)
    }

    /// Sets the impulses for end `near` at `velocity`. Returns true if a row has moved to another step, so that they no
    /// longer hold.
    pub fn solve(&mut self, near: usize, velocity: Spatial) -> bool {
        let (count, size, mut values) = (self.rows.len(), self.held.len(), Numbers::new());
        self.take_given();
        for (slot, &place) in self.held.iter().enumerate() {
            let done: f64 = values.iter().zip(&self.factors[slot * size..]).map(|(value, factor)| value * factor).sum();
            values.push(self.rows[place].pulls[near].dot(velocity) - done);
        }
        for slot in (0..size).rev() {
            let later: f64 = (slot + 1..size).map(|later| self.factors[later * size + slot] * values[later]).sum();
            values[slot] = (self.lack[slot] - values[slot]) / self.factors[slot * (size + 1)] - later;
            self.rows[self.held[slot]].impulse = values[slot];
        }
        let impulses: Numbers = self.rows.iter().map(|row| row.impulse).collect();
        for (place, row) in self.rows.iter_mut().enumerate() {
            let Law::Stepped(steps) = &mut row.law else { continue };
            let yielded: f64 = impulses
                .iter()
                .zip(&self.response[place * count..])
                .map(|(impulse, response)| impulse * response)
                .sum();
            let (speed, give) =
                (self.speeds[place] + row.pulls[near].dot(velocity) + yielded, self.give[place * (count + 1)]);
            // One row at a time, since several together can go round in a circle.
            if steps
                .revise(row.impulse, |springs| speed + give * (row.impulse - if springs { 0.0 } else { row.earlier }))
            {
                self.factor();
                return true;
            }
        }
        false
    }
}
