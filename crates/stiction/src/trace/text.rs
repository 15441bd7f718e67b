//! Names and figures in traces and explanations.

use std::fmt::{self, Display, Formatter, Write};

/// A name on one line: what would move the cursor or reorder the line is written as an escape.
pub(super) struct Plain<'a>(pub &'a str);

impl Display for Plain<'_> {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        let is_hidden =
            |letter: char| letter.is_control() || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        let mut text = String::with_capacity(self.0.len());
        for letter in self.0.chars() {
            if is_hidden(letter) { write!(text, "{}", letter.escape_default())? } else { text.push(letter) }
        }
        formatter.pad(&text)
    }
}

/// A number to three significant digits, and to the unit if it has more than three.
pub(super) struct Figure(pub f64);

impl Display for Figure {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        // Rounded first, so that 9.9999 has as many digits as 10.
        let size = self.0.abs() * 1.0005;
        formatter.pad(&match size {
            0.0 => "0".to_owned(),
            1e-3..1e9 => format!("{:.*}", (2.0 - size.log10().floor()).max(0.0) as usize, self.0),
            _ => format!("{:.2e}", self.0),
        })
    }
}
