//! The values that a sweep gives to a scene's keys.

/// The most runs of one sweep.
pub const MAX_RUNS: usize = 10_000;

#[derive(Clone)]
pub struct Variation {
    pub key: String,
    pub values: Vec<String>,
}

impl Variation {
    pub fn parse(text: &str) -> Result<Self, String> {
        let (key, values) = text.split_once('=').ok_or("must have the form KEY=A,B,C or KEY=FROM..TO:COUNT")?;
        let values = match values.split_once("..") {
            Some((from, rest)) => range(from, rest).ok_or_else(|| {
                format!("a range is FROM..TO:COUNT, with two numbers and a count from 2 to {MAX_RUNS}")
            })?,
            None => list(values),
        };
        if values.iter().any(String::is_empty) {
            return Err("has an empty value".to_owned());
        }
        Ok(Self { key: key.trim().to_owned(), values })
    }
}

fn range(from: &str, rest: &str) -> Option<Vec<String>> {
    let number = |text: &str| text.trim().parse().ok().filter(|number: &f64| number.is_finite());
    let (to, count) = rest.split_once(':')?;
    let (from, to) = (number(from)?, number(to)?);
    let count = count.trim().parse().ok().filter(|count| (2..=MAX_RUNS).contains(count))?;
    let value = |place: usize| {
        let share = place as f64 / (count - 1) as f64;
        // Twelve digits give 0.3, where the sum gives 0.30000000000000004.
        number(&format!("{:.11e}", from * (1.0 - share) + to * share)).map(|value| value.to_string())
    };
    (0..count).map(value).collect()
}

/// A comma inside brackets belongs to its value, such as a vector.
fn list(text: &str) -> Vec<String> {
    let mut depth = 0_i64;
    let is_separator = |letter: char| {
        depth += i64::from("[{".contains(letter)) - i64::from("]}".contains(letter));
        letter == ',' && depth == 0
    };
    text.split(is_separator).map(|value| value.trim().to_owned()).collect()
}

/// Every combination of values, with the last variation changing fastest. None if there are too many.
pub fn combinations(variations: &[Variation]) -> Option<Vec<Vec<&str>>> {
    variations.iter().try_fold(vec![Vec::new()], |before: Vec<Vec<&str>>, Variation { values, .. }| {
        let all = before.iter().flat_map(|head| values.iter().map(move |value| [head, &[value.as_str()][..]].concat()));
        (before.len() * values.len() <= MAX_RUNS).then(|| all.collect())
    })
}
