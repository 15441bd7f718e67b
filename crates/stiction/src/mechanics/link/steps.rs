//! Limits, motors and dry friction on one coordinate, as a staircase: the impulse falls in steps as the speed grows.

use arrayvec::ArrayVec;

/// At `speed` the impulse may be anything from `below` to that of the step before.
#[derive(Clone, Copy, Debug)]
struct Riser {
    speed: f64,
    below: f64,
    springs: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Steps {
    /// The impulse at the lowest speeds.
    top: f64,
    risers: ArrayVec<Riser, 4>,
    /// Even on a tread, where the impulse is known, and odd on a riser, where the speed is.
    place: usize,
    /// The speed that a unit impulse takes from that of a riser. It is zero but for a servo.
    pub compliance: f64,
}

/// What is known of a row.
#[derive(Clone, Copy)]
pub(super) enum Known {
    Impulse(f64),
    /// A speed. A row that `springs` gives a little under its whole load, and any other only under a change in it.
    Speed {
        speed: f64,
        springs: bool,
    },
}

impl Steps {
    /// `stops` are the least and the greatest speed. Each of the `drags` pushes toward its speed with at most its impulse.
    /// It starts where the `last` impulse, and the `speed` that came of it, suggest.
    pub fn new(stops: [Option<f64>; 2], drags: [(f64, f64); 2], last: f64, speed: f64) -> Self {
        let [low, high] = [stops[0].unwrap_or(f64::NEG_INFINITY), stops[1].unwrap_or(f64::INFINITY)];
        let mut level = drags[0].1 + drags[1].1;
        let mut steps = Self {
            top: if stops[0].is_some() { f64::INFINITY } else { level },
            risers: ArrayVec::new(),
            place: 0,
            compliance: 0.0,
        };
        steps.risers.extend(stops[0].map(|speed| Riser { speed, below: level, springs: true }));
        let ordered = if drags[0].0 <= drags[1].0 { drags } else { [drags[1], drags[0]] };
        for (speed, most) in ordered.into_iter().filter(|(_, most)| *most > 0.0) {
            level = if most.is_finite() { level - 2.0 * most } else { f64::NEG_INFINITY };
            // What drives against a limit is part of that limit's step.
            match steps.risers.last_mut() {
                _ if speed >= high => {}
                Some(riser) if speed <= riser.speed.max(low) => riser.below = level,
                _ => steps.risers.push(Riser { speed, below: level, springs: false }),
            }
        }
        steps.risers.extend(stops[1].map(|speed| Riser {
            speed: speed.max(low),
            below: f64::NEG_INFINITY,
            springs: true,
        }));
        let is_inside = |riser: usize| {
            let slack = 1e-9 * last.abs();
            steps.risers[riser].below + slack < last && last < steps.above(riser) - slack
        };
        let tread = 2 * steps.risers.iter().filter(|riser| riser.speed < speed).count();
        let place = (0..steps.risers.len()).find(|riser| is_inside(*riser)).map_or(tread, |riser| 2 * riser + 1);
        let count = 2 * steps.risers.len();
        steps.place = place
            .clamp(usize::from(steps.top.is_infinite()), count - usize::from(steps.above(count / 2).is_infinite()));
        steps
    }

    /// One `drag` alone, which gives under its load.
    pub fn yielding(drag: (f64, f64), compliance: f64, last: f64, speed: f64) -> Self {
        let mut steps = Self { compliance, ..Self::new([None; 2], [(0.0, 0.0), drag], last, speed) };
        steps.risers.iter_mut().for_each(|riser| riser.springs = true);
        steps
    }

    /// The impulse on the tread before `riser`.
    fn above(&self, riser: usize) -> f64 {
        riser.checked_sub(1).map_or(self.top, |before| self.risers[before].below)
    }

    pub fn known(&self) -> Known {
        match self.risers.get(self.place / 2).filter(|_| self.place % 2 == 1) {
            Some(riser) => Known::Speed { speed: riser.speed, springs: riser.springs },
            None => Known::Impulse(self.above(self.place / 2)),
        }
    }

    /// Moves one place if an answer breaks the law, and says whether it did. `speed` gives the solved speed, with the
    /// give of a row that springs or of one that does not.
    pub fn revise(&mut self, impulse: f64, speed: impl Fn(bool) -> f64) -> bool {
        let (next, before) = (self.place / 2, self.place);
        if self.place % 2 == 1 {
            self.place += usize::from(impulse < self.risers[next].below);
            self.place -= usize::from(impulse > self.above(next));
        } else {
            let excess = |riser: &Riser| speed(riser.springs) - riser.speed;
            if self.risers.get(next).is_some_and(|riser| excess(riser) > 1e-12) {
                self.place += 1;
            } else if next > 0 && excess(&self.risers[next - 1]) < -1e-12 {
                self.place -= 1;
            }
        }
        self.place != before
    }
}
