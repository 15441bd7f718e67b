//! An axis with round ticks.

/// A logarithmic axis has no zero, so less is drawn as this.
const LEAST: f64 = 1e-4;

/// The values along one side of a [`super::Panel`].
#[derive(Clone, Copy, Debug)]
pub struct Axis {
    ends: [f64; 2],
    is_logarithmic: bool,
}

/// The series 1, 2, 5, 10 and so on, in which 1 is at place 0.
fn round_number(place: i32) -> f64 {
    [1.0, 2.0, 5.0][place.rem_euclid(3) as usize] * 10_f64.powi(place.div_euclid(3))
}

/// The place of the first round number that is at least `value`.
fn place_above(value: f64) -> i32 {
    let first = 3 * value.log10().floor().clamp(-300.0, 300.0) as i32;
    (first..first + 3).find(|place| round_number(*place) >= value * (1.0 - 1e-9)).unwrap_or(first + 3)
}

/// For a value that is a multiple of the round number at `place`.
fn label(value: f64, place: i32) -> String {
    match place.div_euclid(3) {
        _ if value == 0.0 => "0".to_owned(),
        power @ -4..7 => format!("{value:.*}", (-power).max(0) as usize),
        _ => format!("{value:.1e}"),
    }
}

impl Axis {
    /// From `low` to `high`, which must be greater.
    pub fn between(low: f64, high: f64) -> Self {
        Self { ends: [low, high], is_logarithmic: false }
    }

    /// From zero to a round number above `peak`, which must be above zero.
    pub fn up_to(peak: f64) -> Self {
        let step = round_number(place_above(peak / 5.0));
        Self::between(0.0, (peak / step * 1.02).ceil() * step)
    }

    /// Logarithmic, between round numbers that take in all `values`.
    pub fn logarithmic(values: impl IntoIterator<Item = f64>) -> Self {
        let (least, most) =
            values.into_iter().fold((f64::MAX, LEAST), |(least, most), value| (least.min(value), most.max(value)));
        let low = place_above(least.clamp(LEAST, most) * (1.0 + 1e-6)) - 1;
        Self { ends: [low, place_above(most).max(low + 1)].map(round_number), is_logarithmic: true }
    }

    /// How far along it `value` lies, from 0 to 1.
    pub(super) fn share(&self, value: f64) -> f64 {
        let [low, high, value] = [self.ends[0], self.ends[1], value]
            .map(|value| if self.is_logarithmic { value.max(LEAST).ln() } else { value });
        (value - low) / (high - low)
    }

    /// About `most` at the most, each with its share and its label.
    pub(super) fn ticks(&self, most: f64) -> Vec<(f64, String)> {
        let tick = |value: f64, place: i32| (self.share(value), label(value, place));
        if self.is_logarithmic {
            let [low, high] = self.ends.map(place_above);
            let stride = [1, 3].into_iter().find(|stride| f64::from((high - low) / stride) <= most).unwrap_or(6);
            return (low..=high)
                .filter(|place| place % stride == 0)
                .map(|place| tick(round_number(place), place))
                .collect();
        }
        let place = place_above((self.ends[1] - self.ends[0]) / most);
        // The allowance keeps a tick at either end despite rounding.
        let [low, high] = self.ends.map(|end| end / round_number(place));
        ((low - 1e-6).ceil() as i64..=(high + 1e-6).floor() as i64)
            .map(|count| tick(count as f64 * round_number(place), place))
            .collect()
    }
}
