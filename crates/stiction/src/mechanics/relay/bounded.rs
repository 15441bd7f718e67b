//! The limits, motors, friction and contacts of an assembly, once its root has eliminated all other rows.
//!
//! Their impulses minimise `λᵀ A λ / 2 + λᵀ u` within their bounds. Each round makes a Gauss-Seidel pass, which frees the rows
//! that should leave a bound. It then solves the free rows exactly, and goes toward that answer as far as the bounds
//! allow (Moré and Toraldo 1991).

use glam::{DMat3, DVec2, DVec3};

use super::front::{Bounds, Front, GROUP, Owner, Unknown};

/// The share of its [scale](Unknown::scale) by which a row gives. Two that work against each other would otherwise have no answer.
const GIVE: f64 = 1e-6;
/// The rounds end once a pass changes the energy by less than this share of what the impulses stand for.
const SETTLED: f64 = 1e-8;
const MOST_ROUNDS: usize = 16;
/// An exact step costs the cube of the free rows. Once that adds up to this, the rounds only make passes.
const MOST_WORK: usize = 500_000;

pub(super) fn solve(whole: &mut Front, corner_give: f64) {
    let (left, count) = (whole.left, whole.unknowns.len());
    let mut order: Vec<usize> = (0..left).collect();
    order.sort_unstable_by_key(|place| whole.unknowns[*place].name);
    let matrix = order.iter().flat_map(|row| order.iter().map(move |column| row * count + column));
    let matrix = matrix.map(|place| whole.matrix[place]).collect();
    let mut rows = Front { unknowns: order.iter().map(|place| whole.unknowns[*place]).collect(), matrix, left };
    for place in 0..left {
        let (row, diagonal) = (&mut rows.unknowns[place], &mut rows.matrix[place * (left + 1)]);
        // The links hold it already, as hinges do a door that touches the floor. They take the load.
        if *diagonal < GIVE * row.scale() && matches!(row.bounds, Bounds::Between([0.0, _])) {
            row.bounds = Bounds::Between([0.0; 2]);
        }
        let is_sprung = matches!(row.name, (Owner::Contact(..), ..GROUP)) && row.rebound == 0.0;
        let give = if is_sprung { diagonal.max(0.0) * corner_give } else { 0.0 };
        // It stiffens under its load. If it sank on, it would be pushed out in every pass, and a robot would creep on its feet.
        let give = give / (1.0 + give * row.impulse / row.fastest_give);
        *diagonal = diagonal.max(0.0) + give + GIVE * row.scale() + f64::MIN_POSITIVE;
    }
    let unloaded: Vec<f64> = rows.unknowns.iter().map(|row| row.speed).collect();
    let guesses: Vec<f64> = rows.unknowns.iter_mut().map(|row| std::mem::take(&mut row.impulse)).collect();
    guesses.into_iter().enumerate().for_each(|(place, guess)| _ = set(&mut rows, place, guess));
    settle(&mut rows);
    // Friction that jams may never settle. The share of the impulses that leaves the least energy adds none.
    hold_back(&mut rows, &unloaded, 1.0);
    // Poisson's bounce: a row that has stopped a blow gives a share more.
    if rows.unknowns.iter().any(|row| row.rebound * row.impulse > 0.0) {
        for row in rows.unknowns.iter_mut().filter(|row| row.rebound > 0.0) {
            row.bounds = Bounds::Between([row.impulse * (1.0 + row.rebound), f64::INFINITY]);
        }
        settle(&mut rows);
        // With friction that can add energy (Kane 1984). Twice that share leaves as much as there was.
        hold_back(&mut rows, &unloaded, 2.0);
    }
    order.into_iter().zip(rows.unknowns).for_each(|(place, row)| whole.unknowns[place] = row);
}

/// Scales all impulses down, if they are more than this many `times` those that would leave the least energy. The rows have
/// these `unloaded` speeds.
fn hold_back(rows: &mut Front, unloaded: &[f64], times: f64) {
    let works =
        rows.unknowns.iter().zip(unloaded).map(|(row, unloaded)| DVec2::new(*unloaded, row.speed) * row.impulse);
    let [before, after] = works.sum::<DVec2>().to_array();
    let share = (times * before / (before - after)).max(0.0);
    for place in (0..rows.left).filter(|_| after > 0.0 && share < 1.0) {
        let row = &mut rows.unknowns[place];
        if row.rebound > 0.0 {
            row.bounds = Bounds::Between([0.0, f64::INFINITY]);
        }
        set(rows, place, rows.unknowns[place].impulse * share);
    }
}

/// Friction's limits follow the loads, and the two can chase each other for ever. With the limits held, the rows have one answer.
/// A pass leaves a light body far out of balance until they have settled, so an exact step comes last.
fn settle(rows: &mut Front) {
    if !make_rounds(rows, true) && !make_rounds(rows, false) {
        step_to_bounds(rows, &mut 0);
    }
}

/// Returns whether the rows have settled.
fn make_rounds(rows: &mut Front, limits_follow: bool) -> bool {
    let (mut change, mut work) = (pass(rows, limits_follow), 0);
    for _ in 0..MOST_ROUNDS {
        let whole: f64 = rows.unknowns.iter().map(|row| row.scale() * row.impulse * row.impulse).sum();
        if change <= SETTLED * whole {
            return true;
        }
        step_to_bounds(rows, &mut work);
        change = pass(rows, limits_follow);
    }
    false
}

fn step_to_bounds(rows: &mut Front, work: &mut usize) {
    while *work < MOST_WORK {
        *work += rows.unknowns.iter().filter(|row| row.is_free).count().pow(3) + rows.left.pow(2);
        if step_freely(rows) {
            break;
        }
    }
}

/// Twice the energy of an `impulse` on one row alone.
fn energy(rows: &Front, place: usize, impulse: f64) -> f64 {
    rows.matrix[place * (rows.left + 1)] * impulse * impulse
}

/// Returns the [`energy`] of its changes.
fn pass(rows: &mut Front, limits_follow: bool) -> f64 {
    let (mut place, mut change) = (0, 0.0);
    while let Some(&Unknown { name, bounds, speed, impulse, .. }) = rows.unknowns.get(place) {
        let Bounds::Friction { law, per_load, most } = bounds else {
            change += set(rows, place, impulse - speed / rows.matrix[place * (rows.left + 1)]);
            place += 1;
            continue;
        };
        let is_in = |row: &&Unknown, group: u8| row.name.0 == name.0 && row.name.1 / GROUP == group;
        let count = rows.unknowns[place..].iter().take_while(|row| is_in(row, name.1 / GROUP)).count();
        let earlier = rows.unknowns[..place].iter().rev().take_while(|row| row.name.0 == name.0);
        let load: f64 = earlier.filter(|row| is_in(row, 0)).map(|row| row.impulse).sum();
        // A direction that it lacks gets any response, and no slip.
        let mut response = DMat3::IDENTITY * rows.matrix[place * (rows.left + 1)];
        let [mut slip, mut last] = [DVec3::ZERO; 2];
        for axis in 0..count {
            (slip[axis], last[axis]) = (rows.unknowns[place + axis].speed, rows.unknowns[place + axis].impulse);
            (0..count).for_each(|other| {
                response.col_mut(axis)[other] = rows.matrix[(place + axis) * rows.left + place + other]
            });
        }
        let followed = per_load.map_or(most, |per_load| (per_load * load).min(most));
        let limit = if limits_follow { followed } else { rows.unknowns[place].limit };
        let (friction, sticks) = law.bounded(&response, slip - response * last, limit, 1e-9);
        for axis in 0..count {
            change += set(rows, place + axis, friction[axis]);
            (rows.unknowns[place + axis].is_free, rows.unknowns[place + axis].limit) = (sticks, limit);
        }
        place += count;
    }
    change
}

/// Sets the impulse of one row, within its bounds, and returns the [`energy`] of the change.
fn set(rows: &mut Front, place: usize, mut impulse: f64) -> f64 {
    let row = &mut rows.unknowns[place];
    if let Bounds::Between([least, most]) = row.bounds {
        (impulse, row.is_free) = (impulse.max(least).min(most), least < impulse && impulse < most);
    }
    let change = impulse - std::mem::replace(&mut row.impulse, impulse);
    if change != 0.0 {
        let couplings = &rows.matrix[place * rows.left..];
        rows.unknowns.iter_mut().zip(couplings).for_each(|(row, coupling)| row.speed += coupling * change);
    }
    energy(rows, place, change)
}

/// Returns whether the free rows have reached their answer. If not, one of them has reached a bound.
fn step_freely(rows: &mut Front) -> bool {
    let free: Vec<usize> = (0..rows.left).filter(|place| rows.unknowns[*place].is_free).collect();
    let (count, mut steps) = (free.len(), Vec::from_iter(free.iter().map(|place| -rows.unknowns[*place].speed)));
    // Cholesky's factor, which the give keeps from being singular.
    let mut factor = vec![0.0; count * count];
    let dot = |left: &[f64], right: &[f64]| left.iter().zip(right).map(|(left, right)| left * right).sum::<f64>();
    for row in 0..count {
        for column in 0..=row {
            let earlier = dot(&factor[row * count..][..column], &factor[column * count..]);
            let rest = rows.matrix[free[row] * rows.left + free[column]] - earlier;
            let least = GIVE * rows.unknowns[free[row]].scale() / 2.0;
            factor[row * count + column] =
                if column < row { rest / factor[column * (count + 1)] } else { rest.max(least).sqrt() };
        }
        steps[row] = (steps[row] - dot(&factor[row * count..][..row], &steps)) / factor[row * (count + 1)];
    }
    for row in (0..count).rev() {
        let step = steps[row] / factor[row * (count + 1)];
        steps[..row].iter_mut().zip(&factor[row * count..]).for_each(|(earlier, term)| *earlier -= term * step);
        steps[row] = step;
    }

    // Each corner, limit or motor is a block, as are the rows of one friction.
    let is_one = |left: &(usize, f64), right: &(usize, f64)| {
        let [left, right] = [left.0, right.0].map(|place| &rows.unknowns[place]);
        matches!(left.bounds, Bounds::Friction { .. }) && left.is_grouped_with(right)
    };
    let steps: Vec<(usize, f64)> = free.into_iter().zip(steps).collect();
    let rooms: Vec<(&[(usize, f64)], f64)> = steps.chunk_by(is_one).map(|block| (block, room(rows, block))).collect();
    let share = rooms.iter().map(|(_, room)| *room).fold(1.0, f64::min);
    for (block, room) in rooms {
        for &(place, step) in block {
            set(rows, place, rows.unknowns[place].impulse + step * share);
            rows.unknowns[place].is_free &= room > share;
        }
    }
    share == 1.0
}

/// How many times it could take these `steps` of its rows before a block reaches its bounds.
fn room(rows: &Front, steps: &[(usize, f64)]) -> f64 {
    let (first, step) = (&rows.unknowns[steps[0].0], steps[0].1);
    if let Bounds::Between(bounds) = first.bounds {
        return if step == 0.0 { f64::INFINITY } else { (bounds[usize::from(step > 0.0)] - first.impulse) / step };
    }
    let terms = |&(place, step): &(usize, f64)| {
        let impulse = rows.unknowns[place].impulse;
        DVec3::new(step * step, step * impulse, impulse * impulse)
    };
    let [square, along, size] = steps.iter().map(terms).sum::<DVec3>().to_array();
    let spare = (first.limit * first.limit - size).max(0.0);
    if square == 0.0 { f64::INFINITY } else { ((along * along + square * spare).sqrt() - along) / square }
}
