//! A linear axis with round ticks.

pub(super) struct Axis {
    values: [f64; 2],
    pub pixels: [f64; 2],
    /// Between ticks: 1, 2 or 5 times a power of ten.
    step: f64,
}

impl Axis {
    /// With at most `steps` steps between `values`, which must differ.
    pub fn new(values: [f64; 2], pixels: [f64; 2], steps: f64) -> Self {
        let least = (values[1] - values[0]) / steps;
        let power = 10_f64.powf(least.log10().floor());
        let step = [1.0, 2.0, 5.0].into_iter().map(|digit| digit * power).find(|step| *step >= least);
        Self { values, pixels, step: step.unwrap_or(10.0 * power) }
    }

    /// From zero to the first tick above `peak`.
    pub fn up_to(peak: f64, pixels: [f64; 2], steps: f64) -> Self {
        let axis = Self::new([0.0, peak], pixels, steps);
        Self { values: [0.0, (peak / axis.step * 1.02).ceil() * axis.step], ..axis }
    }

    pub fn place(&self, value: f64) -> f64 {
        let ([low, high], [start, end]) = (self.values, self.pixels);
        start + (end - start) * (value - low) / (high - low)
    }

    /// Each one's pixel and label.
    pub fn ticks(&self) -> impl Iterator<Item = (f64, String)> {
        // The allowance keeps a tick at either end despite rounding.
        let [low, high] = self.values.map(|value| value / self.step);
        ((low - 1e-6).ceil() as u64..=(high + 1e-6) as u64).map(|count| {
            let (value, decimals) = (count as f64 * self.step, (-self.step.log10() - 1e-6).ceil().max(0.0) as usize);
            let label = match self.step {
                _ if count == 0 => "0".to_owned(),
                1e-4..1e6 => format!("{value:.decimals$}"),
                _ => format!("{value:.1e}"),
            };
            (self.place(value), label)
        })
    }
}
