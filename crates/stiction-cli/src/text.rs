//! Figures and tables, as a person reads them.

use std::io::{self, Write};
use std::time::Duration;

/// What a table's last column holds. The first holds words, and those between hold figures.
#[derive(Clone, Copy, PartialEq)]
pub enum Last {
    Words,
    Figures,
}

pub fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

pub fn counted(count: u64, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

/// With a comma between thousands.
pub fn grouped(count: u64) -> String {
    if count < 1000 { count.to_string() } else { format!("{},{:03}", grouped(count / 1000), count % 1000) }
}

/// Writes a blank line and `header`, and under it the rows, each as long as `header`, in aligned columns.
pub fn columns(
    output: &mut impl Write,
    header: &[&str],
    rows: impl IntoIterator<Item = Vec<String>>,
    last: Last,
) -> io::Result<()> {
    let mut lines = vec![header.iter().map(ToString::to_string).collect::<Vec<_>>()];
    for mut row in rows {
        row[0].insert_str(0, "  ");
        lines.push(row);
    }
    let width = |column: usize| lines.iter().map(|line| line[column].chars().count()).max().unwrap_or(0);
    writeln!(output)?;
    for line in &lines {
        let pad = |(column, cell): (usize, &String)| match width(column).min(60) {
            width if column == 0 || (column + 1 == header.len() && last == Last::Words) => format!("{cell:<width$}"),
            width => format!("{cell:>width$}"),
        };
        let cells: Vec<String> = line.iter().enumerate().map(pad).collect();
        writeln!(output, "{}", cells.join("   ").trim_end())?;
    }
    Ok(())
}
