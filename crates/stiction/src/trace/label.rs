//! Names in pictures.

use super::text::Plain;

/// More letters than this would push the rest of a picture aside.
const LONGEST: usize = 40;

/// A name on one short line. It still needs the escapes of the picture's own format.
pub(super) fn label(name: &str) -> String {
    // XML has no place for these two.
    let whole = Plain(name).to_string().replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    if whole.chars().count() <= LONGEST { whole } else { whole.chars().take(LONGEST - 1).chain(['…']).collect() }
}
