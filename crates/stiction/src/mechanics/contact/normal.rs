//! The normal load on a patch: corners push, never pull, and do not close faster than they may.
//!
//! With `e` a corner's row, `b` its allowance, `W` the response and `u` the free velocity, find `λ = Σ xᵢ eᵢ` with
//! `0 ≤ xᵢ ⊥ eᵢ·(u + W λ) + bᵢ ≥ 0`. At most three corners are needed. The method is the dual active set of
//! Goldfarb and Idnani (1983), which also copes with four corners in one plane.

use glam::{DMat3, DVec3};
use serde::{Deserialize, Deserializer, Serialize};
use smallvec::SmallVec;

use crate::mechanics::spatial::invert;

/// One corner's constraint.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limit {
    pub row: DVec3,
    /// The speed at which it may close. Negative, if it must open.
    pub allowance: f64,
}

impl Limit {
    /// How much faster than it must the corner opens.
    pub fn slack(&self, velocity: DVec3) -> f64 {
        self.row.dot(velocity) + self.allowance
    }
}

pub(crate) type Limits = SmallVec<[Limit; 4]>;

/// The corners that bear load. The last answer's are tried first.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Bearing {
    corners: [u8; 3],
    #[serde(deserialize_with = "at_most_three")]
    count: u8,
}

fn at_most_three<'a, Source: Deserializer<'a>>(source: Source) -> Result<u8, Source::Error> {
    let count = u8::deserialize(source)?;
    if count <= 3 { Ok(count) } else { Err(serde::de::Error::custom("more than three corners bear a load")) }
}

impl Bearing {
    fn indices(&self) -> &[u8] {
        &self.corners[..usize::from(self.count)]
    }

    fn rows(&self, limits: &[Limit]) -> DMat3 {
        let row = |slot: usize| self.indices().get(slot).map_or(DVec3::ZERO, |&index| limits[usize::from(index)].row);
        DMat3::from_cols(row(0), row(1), row(2))
    }

    /// `(Eᵀ W E)⁻¹`, given `E` and `W E`, padded with the identity.
    fn inverse(&self, rows: &DMat3, moved: &DMat3) -> DMat3 {
        let mut matrix = rows.transpose() * *moved;
        for slot in usize::from(self.count)..3 {
            matrix.col_mut(slot)[slot] = 1.0;
        }
        invert(&matrix)
    }
}

/// The impulse that stops `free` from breaking any of `limits`.
pub(crate) fn solve(limits: &[Limit], response: &DMat3, free: DVec3, bearing: &mut Bearing) -> DVec3 {
    let (mut deepest, worst) = tightest(limits, free);
    if worst >= 0.0 {
        return DVec3::ZERO;
    }
    let tolerance = 1e-11 * worst;
    if let Some(impulse) = reuse(limits, response, free, bearing, tolerance) {
        return impulse;
    }
    let row = limits[deepest].row;
    let mut loads = DVec3::X * (-worst / row.dot(*response * row));
    *bearing = Bearing { corners: [deepest as u8, 0, 0], count: 1 };
    let mut impulse = row * loads.x;
    for _ in 0..2 * limits.len() - 2 {
        let slack;
        (deepest, slack) = tightest(limits, free + *response * impulse);
        if slack >= tolerance || bearing.indices().contains(&(deepest as u8)) {
            break;
        }
        admit(limits, response, deepest, slack, bearing, &mut loads);
        impulse = bearing.rows(limits) * loads;
    }
    impulse
}

fn tightest(limits: &[Limit], velocity: DVec3) -> (usize, f64) {
    let slacks = limits.iter().map(|limit| limit.slack(velocity)).enumerate();
    slacks.fold((0, f64::INFINITY), |least, next| if next.1 < least.1 { next } else { least })
}

/// The answer, if the corners that bore the last one bear this one too.
fn reuse(limits: &[Limit], response: &DMat3, free: DVec3, bearing: &Bearing, tolerance: f64) -> Option<DVec3> {
    if bearing.count < 2 || bearing.indices().iter().any(|&index| usize::from(index) >= limits.len()) {
        return None;
    }
    let rows = bearing.rows(limits);
    let moved = *response * rows;
    let mut slacks = DVec3::ZERO;
    for (slot, &index) in bearing.indices().iter().enumerate() {
        slacks[slot] = limits[usize::from(index)].slack(free);
    }
    let loads = -(bearing.inverse(&rows, &moved) * slacks);
    let velocity = free + moved * loads;
    let closed = |&index: &u8| limits[usize::from(index)].slack(velocity) <= -tolerance;
    let valid = loads.cmpge(DVec3::ZERO).all()
        && tightest(limits, velocity).1 >= tolerance
        && bearing.indices().iter().all(closed);
    valid.then(|| rows * loads)
}

/// Raises the load on corner `index` until its `slack` is gone, and drops the corners that this unloads.
fn admit(limits: &[Limit], response: &DMat3, index: usize, mut slack: f64, bearing: &mut Bearing, loads: &mut DVec3) {
    let row = limits[index].row;
    let alone = row.dot(*response * row);
    let mut own = 0.0;
    loop {
        let rows = bearing.rows(limits);
        let moved = *response * rows;
        let relief = bearing.inverse(&rows, &moved) * moved.mul_transpose_vec3(row);
        let opening = alone - row.dot(moved * relief);
        let independent = bearing.count < 3 && opening > 1e-12 * alone;
        let full = if independent { -slack / opening } else { f64::INFINITY };
        let count = usize::from(bearing.count);
        let unloaded = (0..count)
            .filter(|&slot| relief[slot] > 0.0)
            .map(|slot| (slot, loads[slot] / relief[slot]))
            .min_by(|left, right| left.1.total_cmp(&right.1))
            .filter(|&(_, step)| step < full);
        let Some((slot, step)) = unloaded else {
            if independent {
                *loads -= relief * full;
                loads[count] = own + full;
                bearing.corners[count] = index as u8;
                bearing.count += 1;
            }
            return;
        };
        *loads -= relief * step;
        own += step;
        slack += opening.max(0.0) * step;
        bearing.corners[slot] = bearing.corners[count - 1];
        loads[slot] = loads[count - 1];
        loads[count - 1] = 0.0;
        bearing.count -= 1;
    }
}
