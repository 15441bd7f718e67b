//! Repeated measurements, and what is made of them.

use stiction_benchmarks::Result;

/// Measures each subject `repeats` times, taking turns, so that a slow spell of the machine falls on all alike.
pub fn interleaved<Subject, Value, const COUNT: usize>(
    repeats: usize,
    subjects: &[Subject; COUNT],
    mut measure: impl FnMut(&Subject) -> Result<Value>,
) -> Result<[Vec<Value>; COUNT]> {
    let mut values = [const { Vec::new() }; COUNT];
    for repeat in 0..repeats {
        // Nor does the same one always go first.
        for index in (0..COUNT).map(|turn| (turn + repeat) % COUNT) {
            values[index].push(measure(&subjects[index])?);
        }
    }
    Ok(values)
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let values = sorted(values);
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
}

/// The least value that 99 in 100 stay within, as in Stiction's own statistics.
pub fn p99(values: impl IntoIterator<Item = f64>) -> f64 {
    let values = sorted(values);
    values[values.len() - 1 - values.len() / 100]
}

fn sorted(values: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values
}
