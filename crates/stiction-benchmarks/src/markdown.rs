//! The output. A row is printed as soon as it is known, since a table can take minutes.

use std::io::{self, Write};

const LINE_WIDTH: usize = 120;

pub fn heading(text: &str) -> io::Result<()> {
    writeln!(io::stdout(), "\n## {text}")
}

pub fn paragraph(text: &str) -> io::Result<()> {
    let (mut output, mut column) = (io::stdout(), LINE_WIDTH);
    for word in text.split_whitespace() {
        let length = word.chars().count();
        let is_new_line = column + 1 + length > LINE_WIDTH;
        column = if is_new_line { length } else { column + 1 + length };
        write!(output, "{}{word}", if is_new_line { '\n' } else { ' ' })?;
    }
    writeln!(output)
}

pub fn table<'a>(columns: impl IntoIterator<Item = &'a str>) -> io::Result<()> {
    let columns: Vec<String> = columns.into_iter().map(str::to_owned).collect();
    let rule = vec!["---".to_owned(); columns.len()];
    writeln!(io::stdout())?;
    row(columns).and_then(|()| row(rule))
}

pub fn row(cells: impl IntoIterator<Item = String>) -> io::Result<()> {
    writeln!(io::stdout(), "| {} |", cells.into_iter().collect::<Vec<_>>().join(" | "))
}

/// A whole number as it is, and any other to at least three significant digits.
pub fn number(value: f64) -> String {
    if !value.is_normal() || value.fract() == 0.0 {
        return value.to_string();
    }
    let decimals = (2.0 - value.abs().log10().floor()).max(0.0) as usize;
    format!("{value:.decimals$}")
}

/// With commas between the thousands.
pub fn count(value: usize) -> String {
    if value < 1000 { value.to_string() } else { format!("{},{:03}", count(value / 1000), value % 1000) }
}
