//! Names in pictures.

use super::text::Plain;

/// More letters than this would push the rest of a picture aside.
const LONGEST: usize = 40;

/// Words on one line. They still need the escapes of the picture's own format.
pub(super) fn plain(words: &str) -> String {
    // XML has no place for these two.
    Plain(words).to_string().replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

/// Likewise, and short.
pub(super) fn label(name: &str) -> String {
    let whole = plain(name);
    if whole.chars().count() <= LONGEST { whole } else { whole.chars().take(LONGEST - 1).chain(['…']).collect() }
}
